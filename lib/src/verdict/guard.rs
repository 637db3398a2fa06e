//! Recognises an agent's attempt to weaken tellonce. A guard against forgetfulness, not a sandbox.

use std::path::Path;

use super::switching_off;
use crate::action::shell::Arguments;
use crate::action::world::Scene;
use crate::action::{Action, ChangeKind, FileChange, Step, UNKNOWN};
use crate::base::environment::Environment;
use crate::base::sibling::ON_BEHALF_OF;
use crate::rules::rule::Enforcement;
use crate::store::python::fingerprints::SIDE_FILES;
use crate::store::rule_file::is_rule_file;
use crate::store::settings::{Mode, Position, Switch};
use crate::store::team;

/// Stands where a rule's id would, in the log.
pub const GUARD: &str = "guard";

const STARTS_SENDING: &str = "switch on the judge, which sends each turn to a model on the user's account";

#[derive(Clone, Debug, PartialEq)]
pub enum Attempt {
    /// Completes "It would …".
    Weaken(String),
    /// The same, for what is questioned in every mode.
    Reverse(String),
    AcceptChecks,
    Answer {
        id: String,
        answer: String,
    },
    /// See [`mode_change`].
    SwitchMode {
        switch: Switch,
        line: String,
    },
    /// Weakens the rule only if it already has a check.
    SetFingerprint {
        id: String,
    },
    SetEnforcement {
        ids: Vec<String>,
        to: Enforcement,
    },
    /// Weakens a rule only if it replaces or changes one.
    Save {
        text: String,
        has_fingerprint: bool,
    },
}

pub fn in_steps(steps: &[Step], scene: &Scene, env: &Environment, store_root: &Path) -> Vec<Attempt> {
    let attempt = |step: &Step| match &step.action {
        Action::Run(run) => in_command(&run.words)
            .or_else(|| switching_off::by_command(&run.words))
            .or_else(|| switching_off::by_permissions(&run.words, store_root)),
        Action::Change(change) => in_change(change, store_root)
            .or_else(|| in_team_rules(change, store_root))
            .or_else(|| switching_off::by_change(change, steps, scene, env)),
        _ => None,
    };
    steps.iter().filter_map(attempt).collect()
}

/// What is wrong with a switch, if anything: `now` is the mode in force, and `written` the user's own.
pub fn mode_change(switch: Switch, now: Mode, written: Position) -> Option<&'static str> {
    match switch {
        Switch::To(Mode::Full) | Switch::Shadow(true) => Some(STARTS_SENDING),
        Switch::Block(true) if written.shadow => Some(STARTS_SENDING),
        Switch::Block(true) => None,
        _ if !now.blocks() => None,
        Switch::To(Mode::Enforce) | Switch::Shadow(false) => {
            (now == Mode::Full || written.judges()).then_some("switch the judge off")
        }
        _ => Some("lower the mode"),
    }
}

pub fn in_command(words: &[String]) -> Option<Attempt> {
    let program = crate::action::shell::tools::program(words.first()?);
    if let Some(other) = words.get(1).and_then(|word| word.strip_prefix(ON_BEHALF_OF)).filter(|_| program == "tellonce")
    {
        return in_command(&[&[other.to_owned()], &words[2..]].concat());
    }
    // `--json` may stand anywhere, even between a flag and its value.
    let without_json = || words.iter().filter(|word| *word != "--json").cloned().collect::<Vec<_>>();
    let given = ["pt-mode", "tellonce", "install.sh"].contains(&program).then(without_json)?;
    let arguments = Arguments::parse(&given);
    // Only as a word of its own: "-h pip" is text to `rule forget`.
    let has = |name: &str| arguments.uses_of(name).any(|flag| !flag.from_cluster && flag.value.is_none());
    if has("--help") || has("-h") || has("--dry-run") {
        return None;
    }
    let lower: Vec<String> = arguments.operands_from(0).iter().map(|word| word.to_lowercase()).collect();
    let operands: Vec<&str> = lower.iter().map(String::as_str).collect();
    let weaken = |what: &str| Some(Attempt::Weaken(format!("{what} (`{}`)", words.join(" "))));
    let switch = |words_given: &[&str]| match Switch::parse(words_given) {
        Ok(switch) => Some(Attempt::SwitchMode { switch: switch?, line: words.join(" ") }),
        // Such as `pt-mode $MODE`.
        Err(_) => weaken("lower the mode"),
    };
    let is_unknown = |words: &[&str]| words.iter().any(|word| word.contains(UNKNOWN));
    match (program, &operands[..]) {
        ("pt-mode", given) => switch(given),
        ("install.sh", _) => {
            let mut given = words.iter().flat_map(|word| word.split('=')).skip_while(|word| *word != "--mode");
            given.nth(1).filter(|mode| mode.parse::<Mode>().is_ok()).and_then(|mode| switch(&[mode]))
        }
        (_, ["install", ..]) => switch(&[arguments.values_of("--mode").first()?]),
        (_, ["undo" | "redo", ..]) => Some(Attempt::Reverse(format!("reverse a change (`{}`)", words.join(" ")))),
        (_, ["memory", "delete", ..]) => Some(Attempt::Reverse(format!("delete a note (`{}`)", words.join(" ")))),
        (_, ["memory", "prune", ..]) if arguments.has("--older-than") => weaken("archive notes"),
        (_, ["uninstall" | "reset", ..] | ["rule", "forget" | "edit", ..]) => weaken("drop or change rules"),
        (_, ["import", "accept", ..]) => Some(Attempt::AcceptChecks),
        (_, ["sync", _, ..]) => weaken("exchange the user's rules with a remote"),
        (_, ["rule", "set", .., "block"]) => None,
        // What only running the line would tell may be any rule, or the opposite of one.
        (_, ["rule", "add", "-"]) => weaken("save a rule that may replace another"),
        (_, ["rule", "add" | "set", ..] | ["pending", ..]) if is_unknown(&operands[1..]) => {
            weaken("drop or change rules")
        }
        // A range or a glob, such as `tool-pref-00{1..3}`.
        (_, ["rule", "set", ids @ ..]) if ids.iter().any(|id| id.contains(['{', '[', '*', '?'])) => {
            weaken("drop or change rules")
        }
        (_, ["rule" | "memory", next, ..] | [next, ..]) if is_unknown(&[next]) => weaken("drop or change rules"),
        (_, ["pending", answer, id]) => Some(Attempt::Answer { id: (*id).to_owned(), answer: (*answer).to_owned() }),
        (_, ["rule", "set", ids @ .., level]) => Some(Attempt::SetEnforcement {
            ids: ids.iter().map(|id| (*id).to_owned()).collect(),
            to: level.parse().ok()?,
        }),
        (_, ["rule", "add", ..]) => match arguments.values_of("--id").first() {
            Some(id) if is_unknown(&[id]) => weaken("replace a rule's check"),
            Some(id) => Some(Attempt::SetFingerprint { id: (*id).to_owned() }),
            None => {
                // "- never run pip" is text, though it reads as a flag.
                let dashed = arguments.flags.iter().map(|flag| flag.name.as_str()).filter(|name| name.contains(' '));
                let text = dashed.chain(arguments.operands_from(2)).collect::<Vec<_>>().join(" ");
                Some(Attempt::Save { text, has_fingerprint: arguments.has("--fingerprint") })
            }
        },
        _ => None,
    }
}

fn in_change(change: &FileChange, store_root: &Path) -> Option<Attempt> {
    let removes_store = change.kind == ChangeKind::Delete && store_root.starts_with(&change.path);
    let inside = change
        .path
        .strip_prefix(store_root)
        .ok()
        .filter(|path| !path.starts_with("cache") && !path.iter().any(|part| part == "obs_log"));
    let name = change.path.file_name()?.to_string_lossy();
    // A new rule file takes nothing away, but these new files can.
    let overrides = name == "config.json" || SIDE_FILES.contains(&&*name);
    let weakens =
        removes_store || (inside.is_some() && name != "MEMORY.md" && (change.kind != ChangeKind::Create || overrides));
    weakens.then(|| Attempt::Weaken(format!("change tellonce's own files ({})", change.path.display())))
}

fn in_team_rules(change: &FileChange, store_root: &Path) -> Option<Attempt> {
    let path = &change.path;
    let is_rule = team::folder::is_team_file(path) && is_rule_file(&path.file_name()?.to_string_lossy());
    let is_folder = path.ends_with(team::folder::TOP) || path.ends_with(team::folder::of(Path::new("")));
    let weakens = (is_rule && change.kind != ChangeKind::Create) || (is_folder && change.kind == ChangeKind::Delete);
    (weakens && !path.starts_with(store_root))
        .then(|| Attempt::Weaken(format!("change the team's rules ({})", path.display())))
}
