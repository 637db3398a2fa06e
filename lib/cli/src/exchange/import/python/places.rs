//! Where the Python tool keeps things on each host, and whether its hooks are still registered.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::base::environment::Environment;
use crate::base::files;
use crate::base::host::Host;
use crate::exchange::import::{children, dashed, name_of, shown};
use crate::hosts::transcript;
use crate::store::python;

/// The first is its name before 1.2.0.
const STATE_FOLDERS: [&str; 3] =
    [".claude/preference-tracker-state", ".claude/tellonce-state", ".copilot/tellonce-state"];
const SCRIPTS: [&str; 7] = [
    "check-observation-log.sh",
    "memory-retrieve-inject.sh",
    "memory-deterministic-block.sh",
    "memory-pending-promote.sh",
    "userpromptsubmit-retrieve-inject.sh",
    "posttooluse-deterministic-block.sh",
    "_pt_managed",
];

/// What it kept for the sessions that started in one folder.
#[derive(Debug, Default)]
pub struct Place {
    /// `None` if the folder is not on this machine.
    pub root: Option<PathBuf>,
    pub memories: Vec<PathBuf>,
    pub logs: Vec<PathBuf>,
    pub states: Vec<PathBuf>,
}

pub struct Finder<'a> {
    env: &'a Environment,
    pub config_path: PathBuf,
    claude: PathBuf,
    copilot: PathBuf,
    codex: PathBuf,
}

impl<'a> Finder<'a> {
    pub fn new(env: &'a Environment) -> Result<Self> {
        let [claude, copilot, codex] = [Host::Claude, Host::Copilot, Host::Codex].map(|host| host.folder(env));
        let config_path = python::settings::config_path(env)?;
        Ok(Self { env, config_path, claude: claude?, copilot: copilot?, codex: codex? })
    }

    /// The first is the project's, whose root is given.
    pub fn places(&self, here: &Path) -> Vec<Place> {
        let mut roots = vec![here.to_owned()];
        let mut lost = Vec::new();
        let mut others = self.other_roots(here);
        for folder in self.claude_folders() {
            let name = dashed(&name_of(&folder));
            let is_it = |root: &PathBuf| dashed(&root.to_string_lossy()) == name;
            if !roots.iter().chain(&others).any(is_it) {
                match self.root_of(&folder) {
                    Some(root) => others.extend([root]),
                    None => lost.push(Place { memories: vec![folder.join("memory")], ..Place::default() }),
                }
            }
        }
        roots.extend(others.into_iter().filter(|root| root != here && root.is_dir()));
        let claude_folders = self.claude_folders();
        let mut places: Vec<Place> = roots.into_iter().map(|root| self.place_at(root, &claude_folders)).collect();
        let configured_root = self.moved("project_root").filter(|root| root.is_dir());
        let moved = places.iter().position(|place| place.root == configured_root).unwrap_or(0);
        places[moved].memories.extend(self.moved("memory_dir"));
        places[moved].logs.extend(self.moved("obs_log_dir"));
        places[moved].states.extend(self.moved("state_dir"));
        places.extend(lost);
        let mut seen = BTreeSet::new();
        for place in &mut places {
            for (kind, folders) in [&mut place.memories, &mut place.logs, &mut place.states].into_iter().enumerate() {
                folders.retain(|folder| folder.canonicalize().is_ok_and(|real| seen.insert((kind, real))));
            }
        }
        places
    }

    /// The Python tool always used `~/.claude`, wherever Claude Code's own folder had been moved.
    fn claude_homes(&self) -> BTreeSet<PathBuf> {
        [self.claude.clone(), self.config_path.with_file_name(".claude")].into()
    }

    fn claude_folders(&self) -> Vec<PathBuf> {
        self.claude_homes().iter().flat_map(|home| children(&home.join("projects"))).filter(|it| it.is_dir()).collect()
    }

    fn codex_stores(&self) -> Vec<(PathBuf, PathBuf)> {
        let with_root = |folder: PathBuf| {
            let registration = json_at(&folder.join("tellonce/registration.json"))?;
            Some((PathBuf::from(registration["project_root"].as_str()?), folder.join("tellonce")))
        };
        children(&self.codex.join("projects")).into_iter().filter_map(with_root).collect()
    }

    /// It took each hook's working folder for a project, so it has left state in subfolders too.
    fn other_roots(&self, here: &Path) -> BTreeSet<PathBuf> {
        let below =
            ignore::WalkBuilder::new(here).max_depth(Some(if here.join(".git").exists() { 4 } else { 0 })).build();
        let has_state = |folder: &PathBuf| STATE_FOLDERS.iter().any(|state| folder.join(state).is_dir());
        let mut roots: BTreeSet<PathBuf> = below
            .flatten()
            .filter(|it| it.path().is_dir())
            .map(ignore::DirEntry::into_path)
            .filter(has_state)
            .collect();
        for (host, folder) in [(Host::Copilot, &self.copilot), (Host::Codex, &self.codex)] {
            roots.extend(transcript::files(host, folder).iter().filter_map(|path| started_in(host, path)));
        }
        roots.extend(self.codex_stores().into_iter().map(|(root, _)| root));
        roots.extend(self.moved("project_root").into_iter().chain([self.env.working_dir().to_owned()]));
        roots
    }

    /// The folder that one of Claude Code's project folders is named after.
    fn root_of(&self, folder: &Path) -> Option<PathBuf> {
        let name = dashed(&name_of(folder));
        let transcripts = children(folder).into_iter().filter(|path| path.extension().is_some_and(|it| it == "jsonl"));
        let mut starts = transcripts.take(3).filter_map(|path| started_in(Host::Claude, &path));
        starts.find(|root| root.is_dir() && dashed(&root.to_string_lossy()) == name).or_else(|| {
            let top = self.config_path.ancestors().last()?;
            spelled(top, name.strip_prefix(&dashed(&top.to_string_lossy()))?)
        })
    }

    fn place_at(&self, root: PathBuf, claude_folders: &[PathBuf]) -> Place {
        let name = dashed(&root.to_string_lossy());
        let named = claude_folders.iter().filter(|folder| dashed(&name_of(folder)) == name);
        let mut memories: Vec<PathBuf> = named.map(|folder| folder.join("memory")).collect();
        memories.push(root.join(".copilot/tellonce/memory"));
        let fallbacks = self.codex_stores().into_iter().filter(|(of, _)| *of == root).map(|(_, store)| store);
        let codex: Vec<PathBuf> = fallbacks.chain([root.join(".codex/tellonce")]).collect();
        memories.extend(codex.iter().map(|store| store.join("memories/active")));
        let below = |name: &str| STATE_FOLDERS.map(|state| root.join(state).join(name)).to_vec();
        Place { memories, logs: [below("obs_log"), codex].concat(), states: below("runtime"), root: Some(root) }
    }

    /// A path that a variable or the config file sets.
    fn moved(&self, key: &str) -> Option<PathBuf> {
        let variable =
            ["PT_", "B5_"].iter().find_map(|prefix| self.env.var(&format!("{prefix}{}", key.to_uppercase())));
        let in_file = || Some(json_at(&self.config_path)?[key].as_str()?.to_owned());
        let path = variable.map(str::to_owned).or_else(in_file).filter(|path| !path.is_empty())?;
        let in_home = path.strip_prefix("~/").map(|rest| self.config_path.with_file_name(rest));
        Some(in_home.unwrap_or_else(|| self.env.working_dir().join(path)))
    }

    /// The folders that hold its `fingerprints.yaml`.
    pub fn libraries(&self) -> Vec<PathBuf> {
        let mut installs =
            vec![self.copilot.join("installed-plugins/tellonce/tellonce"), self.codex.join("skills/tellonce")];
        for home in self.claude_homes() {
            installs.extend(children(&home.join("plugins/cache/tellonce/tellonce")));
            installs.extend(["plugins/marketplaces/tellonce", "skills/tellonce"].map(|path| home.join(path)));
        }
        installs
            .iter()
            .flat_map(|install| ["lib", "shared_lib"].map(|name| install.join(name)))
            .filter(|it| it.is_dir())
            .collect()
    }

    /// The settings files that still start its hooks.
    pub fn registrations(&self, places: &[Place]) -> Vec<String> {
        let in_root =
            |root: &PathBuf| [".claude/settings.local.json", ".claude/settings.json"].map(|name| root.join(name));
        let mut settings: BTreeSet<PathBuf> =
            places.iter().filter_map(|place| place.root.as_ref()).flat_map(in_root).collect();
        settings.extend(self.claude_homes().iter().map(|home| home.join("settings.json")));
        settings.extend([self.codex.join("hooks.json"), self.copilot.join("config.json")]);
        let starts_it = |path: &PathBuf| {
            let config = json_at(path).unwrap_or_default();
            let hooks = config["hooks"].to_string();
            let is_it = |plugin: &Value| plugin["name"] == "tellonce" && plugin["marketplace"] != "tellonce-local";
            let is_in_copilot = config["installedPlugins"].as_array().is_some_and(|all| all.iter().any(is_it));
            let is_in_claude = config["enabledPlugins"]["tellonce@tellonce"] == true;
            SCRIPTS.iter().any(|script| hooks.contains(script)) || is_in_claude || is_in_copilot
        };
        settings.into_iter().filter(starts_it).map(|path| shown(&path, None, self.env)).collect()
    }
}

fn started_in(host: Host, path: &Path) -> Option<PathBuf> {
    transcript::folder(host, BufReader::new(File::open(path).ok()?))
}

/// The folder below `top` whose path is `name` once it is dashed.
fn spelled(top: &Path, name: &str) -> Option<PathBuf> {
    children(top).into_iter().find_map(|child| match name.strip_prefix(&dashed(&name_of(&child)))? {
        "" => child.is_dir().then_some(child),
        rest => spelled(&child, rest.strip_prefix('-')?),
    })
}

/// Copilot opens its own file with comment lines.
fn json_at(path: &Path) -> Option<Value> {
    let text = files::read_text(path, 16 << 20).ok()?;
    serde_json::from_str(&text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<String>()).ok()
}
