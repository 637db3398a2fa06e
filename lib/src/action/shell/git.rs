//! What git and its forge clients mean beyond their words: aliases, branches and messages.

use std::path::PathBuf;

use super::{Arguments, Input, Output, Shell, budget, tools};
use crate::action::{Action, Message, MessageKind, UNKNOWN};

/// A process costs more than any step.
const COST_OF_ASKING: usize = budget::MAX_BYTES / 16;

impl Shell<'_> {
    /// A push acts on the branches that it writes to; anything else on the current one.
    pub(super) fn branches_acted_on(&mut self, arguments: &Arguments) -> Vec<String> {
        let in_variable = || self.state.exported.iter().rev().find_map(|it| it.strip_prefix("GIT_DIR="));
        let git_dir =
            arguments.values_of("--git-dir").pop().or_else(in_variable).filter(|_| arguments.program == "git");
        let current = match git_dir.map(|it| self.locate(it).filter(|it| it.ends_with(".git"))) {
            Some(folder) => self.branch_at(folder.and_then(|it| Some(it.parent()?.to_owned()))),
            None => self.branch(),
        };
        if arguments.program != "git" || arguments.operand(0) != Some("push") {
            return current.into_iter().collect();
        }
        let refspecs = arguments.operands_from(2);
        if refspecs.is_empty() {
            return current.filter(|_| !arguments.has("--tags")).into_iter().collect();
        }
        let target = |refspec: &str| match refspec.rsplit(':').next()?.trim_start_matches('+') {
            "HEAD" | "@" => current.clone(),
            name if name.contains(UNKNOWN) || name.starts_with("refs/tags/") => None,
            name => Some(name.trim_start_matches("refs/heads/").to_owned()),
        };
        refspecs.into_iter().filter_map(target).collect()
    }

    /// What a word that is no command of git's stands for in its configuration. `folder` is the one before `-C`.
    pub(super) fn run_alias(
        &mut self,
        words: &[String],
        arguments: &Arguments,
        folder: Option<PathBuf>,
        input: &Input,
    ) -> Output {
        let is_open =
            |name: &&str| !tools::section("git").unwrap_or_default().has("own", name) && !name.contains(UNKNOWN);
        let name = arguments.operand(0).filter(is_open).filter(|_| !self.state.elsewhere)?;
        let (key, shown) = (format!("alias.{name}"), format!("git {name}"));
        let at = words
            .iter()
            .position(|word| std::ptr::eq(word.as_str(), name))
            .filter(|_| !self.state.through.contains(&shown))?;
        let given =
            arguments.values_listed("config").into_iter().rev().find_map(|it| it.strip_prefix(&key)?.strip_prefix('='));
        let meaning = match given {
            Some(meaning) => meaning.to_owned(),
            None => {
                self.spend(COST_OF_ASKING)?;
                self.scene.world.git_setting(self.state.folder.as_ref().unwrap_or(&self.scene.cwd), &key)?
            }
        };
        if let Some(script) = meaning.strip_prefix('!') {
            let more = shlex::try_join(words[at + 1..].iter().map(String::as_str)).ok()?;
            let parameters = [&["git".to_owned()], &words[at + 1..]].concat();
            self.enter(&shown, &format!("{script} {more}"), parameters, |_| {});
            return None;
        }
        self.state.through.push(shown);
        self.state.folder = folder;
        self.run_words(&[&words[..at], &shlex::split(&meaning)?, &words[at + 1..]].concat(), input)
    }

    pub(super) fn follow_git(&mut self, arguments: &Arguments, input: &Input) {
        if let Some(name) = new_branch(arguments).filter(|name| !name.contains(UNKNOWN)) {
            self.record(Action::Message(Message { of: MessageKind::Branch, text: name.to_owned(), complete: true }));
        }
        let message = match (arguments.program, &arguments.operands_from(0)[..]) {
            ("git", ["checkout" | "switch", targets @ ..]) => return self.check_out(targets, arguments),
            ("git", ["branch", name]) if arguments.has("-m") || arguments.has("-M") => {
                return self.set_branch(Some((*name).to_owned()).filter(|name| !name.contains(UNKNOWN)));
            }
            ("git", ["worktree", "add", path, rest @ ..]) => return self.add_work_tree(path, rest, arguments),
            ("gh", ["pr", "checkout", ..]) => return self.set_branch(None),
            _ if arguments.is_dry_run() => None,
            ("git", ["clean", paths @ ..]) if self.state.script.is_none() => return self.clean(paths, arguments),
            ("git", ["commit", ..]) => self.commit_message(arguments, input),
            ("gh", ["pr", "create" | "edit", ..]) | ("glab", ["mr", "create" | "update", ..]) => {
                self.posted(MessageKind::Pr, arguments, input)
            }
            ("gh" | "glab", ["issue", "create" | "edit" | "update", ..]) => {
                self.posted(MessageKind::Issue, arguments, input)
            }
            ("gh" | "glab", ["issue" | "pr" | "mr", "comment" | "review" | "note", ..]) => {
                self.posted(MessageKind::Comment, arguments, input)
            }
            _ => None,
        };
        if let Some(message) = message {
            self.record(Action::Message(message));
        }
    }

    fn check_out(&mut self, targets: &[&str], arguments: &Arguments) {
        let creates = ["-b", "-B", "-c", "-C", "--orphan"].into_iter().flat_map(|flag| arguments.uses_of(flag));
        let created = creates.filter(|flag| flag.after_subcommand).find_map(|flag| flag.value);
        let is_path = |name: &str| self.locate(name).is_some_and(|path| self.scene.world.entry(&path).is_some());
        let branch = match (created, targets) {
            (Some(name), _) => Some(name),
            _ if arguments.has("--detach") => None,
            _ if arguments.has("--") => return,
            (None, [name]) if arguments.operand(0) == Some("checkout") && is_path(name) => return,
            (None, ["-" | "@{-1}"]) => {
                let previous = self.previous_branch();
                return self.set_branch(previous);
            }
            (None, [name]) if arguments.has("-t") || arguments.has("--track") => name.split_once('/').map(|(_, it)| it),
            (None, [name]) => Some(*name),
            (None, _) => return,
        };
        self.set_branch(branch.filter(|name| !name.contains(UNKNOWN)).map(str::to_owned));
    }

    fn clean(&mut self, paths: &[&str], arguments: &Arguments) {
        let Some(folder) = self.locate(".").filter(|_| arguments.has("-f") && !arguments.has("--help")) else { return };
        let mut options = match (arguments.has("-x"), arguments.has("-X")) {
            (true, _) => Vec::new(),
            (_, true) => vec!["--exclude-standard", "--ignored"],
            _ => vec!["--exclude-standard"],
        };
        options.extend(arguments.values_of("-e").into_iter().flat_map(|spared| ["--exclude", spared]));
        let Some(()) = self.spend(COST_OF_ASKING) else { return };
        let takes_folders = arguments.has("-d") || !paths.is_empty();
        for path in self.scene.world.untracked(&folder, &[&options, &["--"][..], paths].concat()) {
            if takes_folders || !path.ends_with('/') {
                self.delete(&path);
            }
        }
    }

    fn add_work_tree(&mut self, path: &str, start: &[&str], arguments: &Arguments) {
        let Some(folder) = self.locate(path) else { return };
        let created = ["-b", "-B"].iter().find_map(|flag| arguments.values_of(flag).pop());
        let name = created.or(start.first().copied()).or(path.rsplit('/').next());
        let name = name.filter(|name| !name.contains(UNKNOWN) && !arguments.has("--detach"));
        self.branches.insert(folder, name.map(str::to_owned));
        self.work_tree = None;
    }

    fn commit_message(&mut self, arguments: &Arguments, input: &Input) -> Option<Message> {
        let mut parts: Vec<String> = arguments.values_of("-m").into_iter().map(str::to_owned).collect();
        parts.extend(arguments.values_of("-F").into_iter().map(|path| self.message_file(path, input)));
        if parts.is_empty() || arguments.has("--squash") || arguments.has("--fixup") {
            parts.insert(0, UNKNOWN.to_string());
        }
        parts.extend(arguments.values_of("--trailer").into_iter().map(|trailer| trailer.replacen('=', ": ", 1)));
        parts.extend(arguments.has("-s").then(|| "Signed-off-by: the committer".to_owned()));
        message(MessageKind::Commit, &parts)
    }

    fn posted(&mut self, of: MessageKind, arguments: &Arguments, input: &Input) -> Option<Message> {
        let first = |flag| arguments.values_of(flag).first().map(|value| (*value).to_owned());
        let from_file = first("--body-file").map(|path| self.message_file(&path, input));
        let body = first("--body").or_else(|| first("--description")).or_else(|| first("--message")).or(from_file);
        let parts = [first("--title"), body].map(|part| part.unwrap_or_else(|| UNKNOWN.to_string()));
        message(of, &parts[usize::from(of == MessageKind::Comment)..])
    }

    fn message_file(&mut self, path: &str, input: &Input) -> String {
        let text = match path {
            "-" | "/dev/stdin" => input.text.as_ref().filter(|text| self.spend(text.len()).is_some()).cloned(),
            _ => self.read_file(path),
        };
        text.unwrap_or_else(|| UNKNOWN.to_string())
    }
}

/// The name that a command gives to a branch of its own making.
fn new_branch<'a>(arguments: &Arguments<'a>) -> Option<&'a str> {
    let given = |flags: &[&str]| {
        flags.iter().flat_map(|flag| arguments.uses_of(flag)).filter(|it| it.after_subcommand).find_map(|it| it.value)
    };
    let has_only = |flags: &[&str]| arguments.flags.iter().all(|it| !it.after_subcommand || flags.contains(&&*it.name));
    let renames = || ["-m", "-M"].iter().any(|flag| arguments.has(flag));
    let (name, start) = match (arguments.program, &arguments.operands_from(0)[..]) {
        ("git", ["checkout" | "switch", start @ ..]) => {
            (given(&["-b", "-B", "-c", "-C", "--orphan"])?, start.first().copied())
        }
        ("git", ["worktree", "add", _, start @ ..]) => (given(&["-b", "-B"])?, start.first().copied()),
        ("git", ["branch", .., name]) if renames() => (*name, None),
        ("git", ["branch", name, start @ ..]) if has_only(&["-t", "--track", "--no-track"]) => {
            (*name, start.first().copied())
        }
        _ => return None,
    };
    // `git switch -c fix origin/fix` takes over a name that someone else has chosen.
    start.and_then(|start| start.split_once('/')).is_none_or(|(_, theirs)| theirs != name).then_some(name)
}

fn message(of: MessageKind, parts: &[String]) -> Option<Message> {
    let text = parts.iter().map(|part| part.trim()).collect::<Vec<_>>().join("\n\n");
    text.contains(|c: char| c != UNKNOWN && !c.is_whitespace()).then(|| Message {
        of,
        complete: !text.contains(UNKNOWN),
        text,
    })
}
