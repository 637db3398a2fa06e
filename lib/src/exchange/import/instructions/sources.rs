//! The instruction files: where they are, which hosts load them, and where they hold.

use std::path::{Path, PathBuf};

use Host::{Claude, Codex, Copilot};

use crate::base::environment::Environment;
use crate::base::files;
use crate::base::frontmatter::Document;
use crate::base::host::Host;
use crate::exchange::import::{children, dashed, name_of, shown};
use crate::rulebook::cited::MAX_SOURCE_BYTES;
use crate::rules::rule::ShelfKind;

/// Files and folders below a project's root, each with the hosts that load it when a session starts.
const IN_PROJECT: [(&str, &[Host]); 11] = [
    ("CLAUDE.md", &[Claude, Copilot]),
    ("CLAUDE.local.md", &[Claude]),
    (".claude/CLAUDE.md", &[Claude]),
    (".claude/rules", &[Claude, Copilot]),
    ("AGENTS.md", &[Copilot, Codex]),
    ("AGENTS.override.md", &[Codex]),
    ("GEMINI.md", &[Copilot]),
    (".github/copilot-instructions.md", &[Copilot]),
    (".github/instructions", &[Copilot]),
    (".cursorrules", &[]),
    (".cursor/rules", &[]),
];
/// These may also stand in a subfolder, and then hold only there.
const NESTED: [&str; 2] = ["CLAUDE.md", "AGENTS.md"];
const CLAUDES_OWN: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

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
        let mut hosts: Vec<Host> = of_user.map(|(host, _)| host).collect();
        let shelf = if hosts.is_empty() { ShelfKind::Project } else { ShelfKind::Global };
        let places = IN_PROJECT.iter().filter(|(place, _)| is_within(path, &root.join(place)));
        hosts.extend(places.flat_map(|(_, hosts)| hosts.iter()));
        if is_within(path, &root.join("AGENTS.md")) && root.join("AGENTS.override.md").exists() {
            hosts.retain(|host| *host != Codex);
        }
        hosts.extend(is_drawn_in_by_claude(path, root, env).then_some(Claude));
        let mut limits = globs_of(header);
        let folder = path.parent().and_then(|folder| folder.strip_prefix(root).ok());
        let is_nested = hosts.is_empty() && NESTED.contains(&&*name_of(path));
        let folder = folder.filter(|folder| is_nested && !folder.as_os_str().is_empty());
        limits.extend(folder.map(|folder| format!("{}/", folder.to_string_lossy().replace('\\', "/"))));
        Self {
            name: shown(path, Some(root).filter(|_| shelf != ShelfKind::Global), env),
            shelf,
            // A host loads a limited file only once the agent gets there, if at all.
            loaded_by: Host::ALL.into_iter().filter(|host| limits.is_empty() && hosts.contains(host)).collect(),
            limits,
        }
    }
}

/// Through links too, as `CLAUDE.md` is often one to `AGENTS.md`.
fn is_within(path: &Path, place: &Path) -> bool {
    let real = path.canonicalize().ok().zip(place.canonicalize().ok());
    path.starts_with(place) || real.is_some_and(|(path, place)| path.starts_with(place))
}

/// Claude Code follows `@path` in its own files, reads `AGENTS.md` when it has none, and loads its notes' index.
fn is_drawn_in_by_claude(path: &Path, root: &Path, env: &Environment) -> bool {
    let own: Vec<PathBuf> = CLAUDES_OWN.iter().map(|name| root.join(name)).filter(|it| it.exists()).collect();
    let refers_to_it = |file: &PathBuf| {
        let text = files::read_text(file, MAX_SOURCE_BYTES).unwrap_or_default();
        let references = text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
        let mut targets = references.map(|name| file.with_file_name(name.trim_end_matches(['.', ','])));
        targets.any(|target| target.is_file() && is_within(path, &target))
    };
    (own.is_empty() && is_within(path, &root.join("AGENTS.md")))
        || own.iter().any(refers_to_it)
        || note_folders(root, env).iter().any(|folder| is_within(path, &folder.join("MEMORY.md")))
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

fn note_folders(root: &Path, env: &Environment) -> Vec<PathBuf> {
    let projects = Claude.folder(env).map(|folder| children(&folder.join("projects")));
    let names = [root, env.working_dir()].map(|folder| dashed(&folder.to_string_lossy()));
    let own = projects.unwrap_or_default().into_iter().filter(|folder| names.contains(&dashed(&name_of(folder))));
    own.map(|folder| folder.join("memory")).collect()
}

/// A file itself, or the Markdown below a folder.
pub fn files_at(place: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(place).follow_links(true).sort_by_file_name().into_iter().flatten();
    let is_markdown = |path: &Path| path.extension().is_some_and(|ending| ending == "md" || ending == "mdc");
    let files =
        entries.filter(|entry| entry.file_type().is_file() && (entry.depth() == 0 || is_markdown(entry.path())));
    files.map(walkdir::DirEntry::into_path).collect()
}

/// The project's own instruction files, then Claude Code's notes on it.
pub fn of_project(root: &Path, env: &Environment) -> Vec<PathBuf> {
    let notes = note_folders(root, env);
    in_repository(root).into_iter().chain(notes.iter().flat_map(|folder| files_at(folder))).collect()
}

/// The name of the project's first instruction file, from a look at its root alone.
pub fn main_file(root: &Path) -> Option<&'static str> {
    IN_PROJECT.iter().map(|(place, _)| *place).find(|place| root.join(place).exists())
}

pub fn in_repository(root: &Path) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = IN_PROJECT.iter().flat_map(|(place, _)| files_at(&root.join(place))).collect();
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
