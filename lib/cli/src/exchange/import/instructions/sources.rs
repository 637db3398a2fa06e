//! The instruction files: where they are, which hosts load them, and where they hold.

use std::path::{Path, PathBuf};

use crate::base::environment::Environment;
use crate::base::files::is_within;
use crate::base::frontmatter::Document;
use crate::base::host::Host;
use crate::exchange::import::{name_of, shown};
use crate::hosts;
use crate::rules::rule::ShelfKind;

/// These may also stand in a subfolder, and then hold only there.
const NESTED: [&str; 4] = ["CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md"];

#[derive(Clone)]
pub struct Source {
    /// As it is cited.
    pub name: String,
    pub shelf: ShelfKind,
    pub loaded_by: Vec<Host>,
    /// The folder or the globs that it is limited to.
    pub limits: Vec<String>,
}

impl Source {
    pub fn of(path: &Path, header: &Document, root: &Path, env: &Environment) -> Self {
        let of_user = user_places(env).into_iter().filter(|(_, place)| is_within(path, place));
        let hosts: Vec<Host> = of_user.map(|(host, _)| host).collect();
        let shelf = if hosts.is_empty() { ShelfKind::Project } else { ShelfKind::Global };
        let is_listed = |host: Host| host.spec().project_instructions.iter().any(|it| is_within(path, &root.join(it)));
        let loads =
            |host: &Host| (host.setup().loads)(path, root, env).unwrap_or(hosts.contains(host) || is_listed(*host));
        let hosts: Vec<Host> = Host::ALL.into_iter().filter(loads).collect();
        let mut limits = globs_of(header);
        let folder = path.parent().and_then(|folder| folder.strip_prefix(root).ok());
        let is_nested = hosts.is_empty() && NESTED.contains(&&*name_of(path));
        let folder = folder.filter(|folder| is_nested && !folder.as_os_str().is_empty());
        limits.extend(folder.map(|folder| format!("{}/", folder.to_string_lossy().replace('\\', "/"))));
        Self {
            name: shown(path, Some(root).filter(|_| shelf != ShelfKind::Global), env),
            shelf,
            // A host loads a limited file only once the agent gets there, if at all.
            loaded_by: if limits.is_empty() { hosts } else { Vec::new() },
            limits,
        }
    }
}

/// Cursor's `globs`, Copilot's `applyTo` and Claude Code's `paths`.
fn globs_of(header: &Document) -> Vec<String> {
    let is_everywhere = header.word("alwaysapply").is_some_and(|word| word.eq_ignore_ascii_case("true"));
    let written = ["globs", "applyto", "paths"].iter().find_map(|key| header.text(key)).unwrap_or_default();
    let mut depth = 0;
    let parts = written.split(|c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0 && (c.is_whitespace() || ",[]\"'".contains(c))
    });
    let globs: Vec<String> = parts.filter(|part| !["", "-"].contains(part)).map(str::to_owned).collect();
    let matches_all = |glob: &String| glob.chars().all(|c| "*/.".contains(c));
    if is_everywhere || globs.iter().any(matches_all) { Vec::new() } else { globs }
}

/// These hold in every project.
fn user_places(env: &Environment) -> Vec<(Host, PathBuf)> {
    let places = |host: Host| {
        host.spec().user_instructions.iter().filter_map(move |it| Some((host, host.folder(env).ok()?.join(it))))
    };
    Host::ALL.into_iter().flat_map(places).collect()
}

/// A file itself, or the Markdown below a folder.
pub fn files_at(place: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(place).follow_links(true).sort_by_file_name().into_iter().flatten();
    let is_markdown = |path: &Path| path.extension().is_some_and(|ending| ending == "md" || ending == "mdc");
    let files =
        entries.filter(|entry| entry.file_type().is_file() && (entry.depth() == 0 || is_markdown(entry.path())));
    files.map(walkdir::DirEntry::into_path).collect()
}

/// The project's own instruction files, then the hosts' own notes on it.
pub fn of_project(root: &Path, env: &Environment) -> Vec<PathBuf> {
    let notes = Host::ALL.into_iter().flat_map(|host| (host.setup().note_folders)(root, env));
    in_repository(root).into_iter().chain(notes.flat_map(|folder| files_at(&folder))).collect()
}

pub fn in_repository(root: &Path) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> =
        hosts::project_instructions().iter().flat_map(|place| files_at(&root.join(place))).collect();
    // Outside a repository, what lies below may be a whole home folder of other projects.
    if root.join(".git").exists() {
        let is_own = |entry: &ignore::DirEntry| entry.depth() == 0 || !entry.path().join(".git").exists();
        let walk = ignore::WalkBuilder::new(root).filter_entry(is_own).sort_by_file_name(Ord::cmp).build();
        let nested = walk.flatten().filter(|entry| entry.depth() > 1 && NESTED.contains(&&*name_of(entry.path())));
        found.extend(nested.map(ignore::DirEntry::into_path));
    }
    found
}

pub fn of_user(env: &Environment) -> Vec<PathBuf> {
    user_places(env).iter().flat_map(|(_, place)| files_at(place)).collect()
}
