//! Judges files and commits, each file alone so that every one that breaks a rule is named.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::git::{self, Changed};
use super::{Outcome, Violation};
use crate::action::world::{Entry, Scene, World};
use crate::action::{Action, ChangeKind, Invocation, Message, MessageKind, Step, absolute};
use crate::base::files;
use crate::context::Context;
use crate::rules::check::Kind;
use crate::rules::check::history::History;
use crate::rules::rule::{Enforcement, Rule, Status};
use crate::store::disk::Disk;
use crate::store::team::choices::{self, Choices};
use crate::store::team::reading;
use crate::verdict::{Breach, breaches, proviso, wording};

pub struct Review<'a> {
    cx: &'a Context,
    rules: Vec<Rule>,
    outcome: &'a mut Outcome,
}

impl<'a> Review<'a> {
    pub fn new(cx: &'a Context, outcome: &'a mut Outcome) -> Result<Self> {
        let mut review = Self { cx, rules: Vec::new(), outcome };
        cx.rules.active()?.into_iter().try_for_each(|rule| review.take(breaches::whole(cx, rule)))?;
        Ok(review)
    }

    fn take(&mut self, rule: Rule) -> Result<()> {
        let is_in_force = rule.status == Status::Active && rule.enforcement != Enforcement::Off && rule.has_checks();
        if is_in_force && !self.cx.rules.is_overruled(&rule)? {
            self.rules.push(self.cx.rules.as_held(rule));
        }
        Ok(())
    }

    /// A commit does not show who made it, or with what. So a rule that a person or a tool may break only warns.
    pub fn by_anyone(mut self) -> Self {
        for rule in &mut self.rules {
            let is_on_edits = rule.fingerprint.checks.iter().all(|check| match &check.kind {
                Kind::Content(content) => content.part.is_some(),
                other => matches!(other, Kind::Path(_)),
            });
            if proviso::is_for_agents(rule) || (is_on_edits && proviso::allows_tools(rule)) {
                rule.enforcement = Enforcement::Warn;
            }
        }
        self
    }

    pub fn file(mut self, path: &Path) -> Result<()> {
        let text = files::decode_for_search(&files::read_regular(path, 64 << 20)?);
        let change = git::change(absolute(self.cx.env.working_dir(), path), ChangeKind::Create, Some(text));
        self.change((change, None), false, &|_, _| None);
        Ok(())
    }

    pub fn staged(self) -> Result<()> {
        let mut review = self.by_anyone();
        git::staged(&review.cx.project.root)?
            .into_iter()
            .for_each(|changed| review.change(changed, true, &|_, _| None));
        Ok(())
    }

    pub fn branch(mut self, reference: &str) -> Result<()> {
        let (root, base) = (&self.cx.project.root, git::Base::named(&self.cx.project.root, reference)?);
        // Or a branch could delete the rule that it breaks.
        let choices = Choices::read(&choices::path(&self.cx.project)).unwrap_or_default();
        for (name, source) in base.team_files()? {
            match reading::read(&source, &name) {
                Ok(mut loaded) => {
                    choices.apply(&mut loaded.rule);
                    let is_same = |own: &Rule| {
                        own.file == name
                            && own.shelf == loaded.rule.shelf
                            && own.fingerprint.checks == loaded.rule.fingerprint.checks
                            && own.enforcement == loaded.rule.enforcement
                            && proviso::is_for_agents(own) == proviso::is_for_agents(&loaded.rule)
                            && own.description == loaded.rule.description
                    };
                    if !self.rules.iter().any(is_same) {
                        self.take(loaded.rule)?;
                    }
                }
                Err(error) => self.outcome.notes.push(format!("{name} of {reference} was not read: {error:#}")),
            }
        }
        let mut review = self.by_anyone();
        for changed in base.changes()? {
            let blame = LazyCell::new({
                let path = changed.0.path.clone();
                move || git::blame(root, &path)
            });
            review.change(changed, true, &|path, line| match line {
                Some(line) => blame.get(line - 1)?.clone(),
                None => base.last_commit_of(path),
            });
        }
        base.messages()?.into_iter().for_each(|(commit, text)| review.message(&text, Some(commit)));
        Ok(())
    }

    pub fn tree(self) -> Result<()> {
        let mut review = self.by_anyone();
        // That a file must not be made or changed says nothing against one that is there.
        for check in review.rules.iter_mut().flat_map(|rule| rule.fingerprint.checks.iter_mut()) {
            if let Kind::Path(path) = &mut check.kind {
                path.forbid.clear();
            }
        }
        let root = &review.cx.project.root;
        for path in git::all_files(root)?.into_iter().filter(|path| path.is_file() && !path.is_symlink()) {
            let blame = LazyCell::new(|| git::blame(root, &path));
            let change = git::change(path.clone(), ChangeKind::Create, Disk.read(&path));
            review.change((change, None), true, &|_, line| blame.get(line? - 1)?.clone());
        }
        Ok(())
    }

    /// The hook never sees the messages that git writes by itself, so they are not judged here either.
    pub fn message(&mut self, text: &str, commit: Option<String>) {
        let by_git = ["Merge ", "Revert \"", "fixup! ", "squash! ", "amend! "].iter().any(|it| text.starts_with(it));
        if !text.is_empty() && !by_git {
            let message = Message { of: MessageKind::Commit, text: text.to_owned(), complete: true };
            for breach in self.broken_by(Action::Message(message), &Disk) {
                self.note(Violation { commit: commit.clone(), ..breach.into() });
            }
        }
    }

    fn change(
        &mut self,
        (change, before): Changed,
        is_added: bool,
        commit_of: &dyn Fn(&Path, Option<usize>) -> Option<String>,
    ) {
        let (path, world) = (change.path.clone(), Before { path: change.path.clone(), text: before });
        let file = self.cx.scene(&self.cx.project.root).show(&path);
        let mut found = if is_added && change.kind != ChangeKind::Delete {
            self.broken_by_adding(&file, &world)
        } else {
            Vec::new()
        };
        found.extend(self.broken_by(Action::Change(change), &world));
        for mut breach in found {
            let mut places: Vec<_> =
                breach.places.drain(..).map(|it| (Some(it.line), wording::fit(&it.violation))).collect();
            if places.is_empty() {
                places.push((None, wording::violation(&breach)));
            }
            for (line, how) in places {
                self.note(Violation {
                    rule: breach.rule.clone(),
                    how,
                    file: Some(file.clone()),
                    line,
                    commit: commit_of(&path, line),
                });
            }
        }
    }

    /// "Never commit .env" is a check on a git command. One that any path breaks is not about this file.
    fn broken_by_adding(&mut self, file: &str, world: &Before) -> Vec<Breach> {
        let run = |verb, file| {
            Action::Run(Invocation { words: ["git", verb, file].map(String::from).into(), ..Invocation::default() })
        };
        let mut found = Vec::new();
        for verb in ["add", "commit"] {
            let mut broken = self.broken_by(run(verb, file), world);
            if !broken.is_empty() {
                let other = Before { path: self.cx.project.root.join(OTHER_FILE), text: None };
                let regardless = self.broken_by(run(verb, OTHER_FILE), &other);
                broken.retain(|it| regardless.iter().all(|other| other.rule.atomic_id != it.rule.atomic_id));
            }
            found.extend(broken);
        }
        found
    }

    fn broken_by(&mut self, action: Action, world: &dyn World) -> Vec<Breach> {
        let scene = Scene { world, ..self.cx.scene(&self.cx.project.root) };
        let found = breaches::broken(&self.rules, &[Step::new(action, &scene)], &scene, &History::unknown(), &[]);
        self.outcome.notes.extend(found.unread);
        found.breaches
    }

    /// Once for each rule and place, where the base and the branch both have the rule. The stricter one counts.
    fn note(&mut self, new: Violation) {
        let place = |it: &Violation| (it.rule.shelf, it.rule.file.clone(), it.file.clone(), it.line, it.commit.clone());
        match self
            .outcome
            .violations
            .iter_mut()
            .rev()
            .take_while(|it| it.file == new.file)
            .find(|it| place(it) == place(&new))
        {
            Some(old) if old.rule.enforcement < new.rule.enforcement => *old = new,
            Some(_) => {}
            None => self.outcome.violations.push(new),
        }
    }
}

const OTHER_FILE: &str = "any/other-file";

/// The disk, with one file as it was before its change.
struct Before {
    path: PathBuf,
    text: Option<String>,
}

impl World for Before {
    fn entry(&self, path: &Path) -> Option<Entry> {
        if path == self.path { self.text.as_ref().map(|_| Entry::File) } else { Disk.entry(path) }
    }

    fn read(&self, path: &Path) -> Option<String> {
        if path == self.path { self.text.clone() } else { Disk.read(path) }
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        Disk.list(folder)
    }

    fn branch(&self, folder: &Path) -> Option<String> {
        Disk.branch(folder)
    }

    fn git_files(&self, _folder: &Path, _command: &[&str], _among: &[&str]) -> Vec<PathBuf> {
        vec![self.path.clone()]
    }
}
