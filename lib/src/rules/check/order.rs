//! The `order` check: what must have succeeded before a command, or before finishing.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::history::Deed;
use super::pattern::{self, Pattern};
use super::{Fault, Judge, List, Moment, Role, Slot, Subject, clause, either, globs, is_default, regions};
use crate::action::world::Scene;
use crate::action::{Action, Invocation};

/// Follows a violation, for the agent.
pub const HOW_TO_PROVE: &str = ". A run counts once it has ended and shown its success: wait for one in the \
    background, start a line that has a pipe with `set -o pipefail;`, and go on with `&&`, not with `;` or `||`";

/// Looks at what has succeeded since the last edit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `require`, `require_edit` or `require_read`")]
pub struct OrderCheck {
    /// Command patterns, one of which must have succeeded since the last edit.
    #[serde(skip_serializing_if = "is_default")]
    pub require: List<String>,
    /// Globs, one of which must have been edited.
    #[serde(skip_serializing_if = "is_default")]
    pub require_edit: List<String>,
    /// Globs, one of which must exist for each new file of `after_editing`, with its `{dir}` and `{name}`.
    #[serde(skip_serializing_if = "is_default")]
    pub require_file: List<String>,
    /// Globs, one of which must have been read in this session.
    #[serde(skip_serializing_if = "is_default")]
    pub require_read: List<String>,
    /// The commands that wait for it; finishing the turn if nothing else does.
    #[serde(skip_serializing_if = "is_default")]
    pub before: List<String>,
    /// The files whose changes wait for `require_read`.
    #[serde(skip_serializing_if = "is_default")]
    pub before_editing: List<String>,
    /// Only edits of these files count.
    #[serde(skip_serializing_if = "is_default")]
    pub after_editing: List<String>,
    #[serde(alias = "except", skip_serializing_if = "is_default")]
    pub except_files: List<String>,
    /// Command patterns that take the place of an edit.
    #[serde(skip_serializing_if = "is_default")]
    pub after: List<String>,
}

/// The check with its patterns parsed, as they meet every deed of the session.
struct Reading<'a> {
    check: &'a OrderCheck,
    scene: &'a Scene<'a>,
    require: Vec<Pattern>,
    before: Vec<Pattern>,
    after: Vec<Pattern>,
}

fn runs(patterns: &[Pattern], run: &Invocation) -> bool {
    patterns.iter().any(|pattern| pattern.is_carried_out(run))
}

fn any_of<const N: usize>(parts: [String; N]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" or ")
}

impl Reading<'_> {
    fn settles(&self, deed: &Deed) -> bool {
        match deed {
            Deed::Ran(run) => {
                let wants_tests = || {
                    self.check.require.iter().any(|it| ["test", "verify", "check"].iter().any(|word| it.contains(word)))
                };
                runs(&self.require, run) && !(pattern::skips_tests(&run.words) && wants_tests())
            }
            Deed::Edited(path) => globs::any_match(&self.check.require_edit, path, false, self.scene),
            Deed::Turn | Deed::Unproven(_) | Deed::Failed(_) | Deed::Read(_) => false,
        }
    }

    /// Whether the deed makes the requirement due again.
    fn unsettles(&self, deed: &Deed) -> bool {
        match deed {
            Deed::Ran(run) | Deed::Unproven(run) => runs(&self.after, run),
            Deed::Edited(_) if !self.after.is_empty() && self.check.after_editing.is_empty() => false,
            Deed::Edited(path) => {
                globs::in_scope(&self.check.after_editing, path, self.scene)
                    && !globs::any_match(&self.check.except_files, path, false, self.scene)
                    && !(self.check.after_editing.is_empty() && regions::is_byproduct(path, self.scene))
            }
            Deed::Turn | Deed::Failed(_) | Deed::Read(_) => false,
        }
    }

    /// `deeds` run from the latest back. `None` if the answer lies before them.
    fn is_unmet<'d>(&self, deeds: impl Iterator<Item = &'d Deed>, is_whole: bool) -> Option<bool> {
        let only_some_edits = !self.check.after_editing.is_empty() || !self.check.except_files.is_empty();
        let needs_cause = self.before.is_empty() || !self.after.is_empty() || only_some_edits;
        let wants_edit = !self.check.require_edit.is_empty();
        let (mut has_cause, mut in_this_turn) = (false, true);
        let mut failed = Vec::new();
        for deed in deeds {
            if let Deed::Failed(run) = deed {
                failed.extend(run.words.first().filter(|_| runs(&self.require, run)));
            }
            let is_outdated =
                || deed.command().and_then(|run| run.words.first()).is_some_and(|it| failed.contains(&it));
            if self.settles(deed) && !is_outdated() {
                return Some(false);
            }
            // A turn that changed nothing owes nothing.
            if self.before.is_empty() && !in_this_turn && !has_cause {
                return Some(false);
            }
            in_this_turn &= *deed != Deed::Turn;
            has_cause |= (in_this_turn || !self.before.is_empty()) && self.unsettles(deed);
            // A file may be edited before or after the code that it goes with, within the same round.
            let round_began = match deed {
                Deed::Ran(run) | Deed::Unproven(run) => runs(&self.before, run),
                other => self.before.is_empty() && *other == Deed::Turn,
            };
            if (has_cause && !wants_edit) || (round_began && wants_edit) {
                return Some(has_cause);
            }
        }
        is_whole.then_some(has_cause || !(needs_cause || wants_edit))
    }
}

impl OrderCheck {
    fn requirement(&self) -> String {
        let running = clause("running", &self.require);
        any_of([
            running,
            clause("editing", &self.require_edit),
            clause("writing", &self.require_file),
            clause("reading", &self.require_read),
        ])
    }

    fn holds_back_finishing(&self) -> bool {
        self.before.is_empty() && self.before_editing.is_empty()
    }

    /// True too where the session's start is out of sight.
    fn may_have_read(&self, moment: &Moment) -> bool {
        let is_wanted = |path: &PathBuf| globs::match_read(&self.require_read, path, moment.scene);
        let past = moment.history.past();
        !past.is_whole
            || past.deeds.iter().any(|deed| matches!(deed, Deed::Read(path) if is_wanted(path)))
            || moment
                .earlier
                .iter()
                .chain([moment.step])
                .any(|step| step.paths_read(moment.scene).iter().any(is_wanted))
    }

    fn cause(&self) -> String {
        clause(" after editing", &self.after_editing) + &clause(" after", &self.after)
    }
}

impl Judge for OrderCheck {
    fn subjects(&self) -> Vec<Subject> {
        let others = [
            (Subject::Stop, self.holds_back_finishing()),
            (Subject::Change, !self.before_editing.is_empty()),
            (Subject::Read, !self.require_read.is_empty()),
        ];
        pattern::subjects(&self.before).into_iter().chain(others.into_iter().filter(|it| it.1).map(|it| it.0)).collect()
    }

    fn lists(&mut self) -> Vec<(Role, Slot<'_>)> {
        vec![
            (Role::Require, Slot::Names(&mut self.require)),
            (Role::Require, Slot::Names(&mut self.require_edit)),
            (Role::Require, Slot::Names(&mut self.require_file)),
            (Role::Require, Slot::Names(&mut self.require_read)),
            (Role::Except, Slot::Names(&mut self.except_files)),
        ]
    }

    fn violation(&self, moment: &Moment) -> Option<String> {
        let parse = |texts| Pattern::all(texts).collect::<Vec<_>>();
        let before = parse(&self.before);
        let what = match &moment.step.action {
            Action::Reply(_) if self.holds_back_finishing() => "the turn ends".to_owned(),
            Action::Run(run) if before.iter().any(|it| it.is_carried_out(run) && it.reaches(run)) => run.told(),
            Action::Change(change) => {
                let is_listed = |globs| globs::any_match(globs, &change.path, change.is_folder, moment.scene);
                let must_wait = is_listed(&self.before_editing) && !is_listed(&self.except_files);
                return (must_wait && !self.may_have_read(moment)).then(|| {
                    format!("it changes `{}` without {}", moment.scene.show(&change.path), self.requirement())
                });
            }
            _ => return None,
        };
        if !self.require_read.is_empty() && self.may_have_read(moment) {
            return None;
        }
        if self.is_about_pairs() {
            return self.unpaired(&before, moment).map(|lacking| format!("{what} without {lacking}"));
        }
        let reading = Reading {
            check: self,
            scene: moment.scene,
            require: parse(&self.require),
            before,
            after: parse(&self.after),
        };
        // The command may be the very one that is required, as `terraform apply --dry-run` before `terraform apply`.
        if Deed::of(moment.step).is_some_and(|deed| reading.settles(&deed)) {
            return None;
        }
        let in_this_call: Vec<Deed> =
            moment.earlier.iter().filter_map(|step| Deed::before(step, moment.step)).collect();
        let since = if self.require.is_empty() { "" } else { " successfully since the last change" };
        let mut known = moment.history.deepening().filter(|past| past.is_whole || !past.deeds.is_empty());
        let (unmet, past) = known.find_map(|past| {
            Some((reading.is_unmet(past.deeds.iter().chain(&in_this_call).rev(), past.is_whole)?, past))
        })?;
        unmet.then(|| {
            let mut due = past.deeds.iter().chain(&in_this_call).rev().take_while(|deed| !reading.unsettles(deed));
            let was_tried = due.any(|deed| matches!(deed, Deed::Unproven(run) if runs(&reading.require, run)));
            format!("{what} without {}{since}{}", self.requirement(), if was_tried { HOW_TO_PROVE } else { "" })
        })
    }

    fn describe(&self) -> String {
        let finishing = if self.holds_back_finishing() { "finishing" } else { "" };
        let waiting = any_of([finishing.to_owned(), either(&self.before), clause("editing", &self.before_editing)]);
        let excused = clause(", except for edits of", &self.except_files);
        format!("{waiting}{} without first {}{excused}", self.cause(), self.requirement())
    }

    fn validate(&self) -> Result<(), Fault> {
        if self.requirement().is_empty() {
            return Err(Fault::new(
                "order",
                "an order check needs `require`, `require_edit`, `require_file` or `require_read`",
            ));
        }
        if !self.before_editing.is_empty() && self.require.len() + self.require_edit.len() > 0 {
            return Err(Fault::new("before_editing", "`before_editing` goes with `require_read` only"));
        }
        if self.is_about_pairs() && (self.after_editing.is_empty() || !self.require.is_empty()) {
            return Err(Fault::new(
                "order",
                "a file's partner needs `after_editing`, and goes in a check without `require`",
            ));
        }
        pattern::validate(&[&self.require, &self.before, &self.after])?;
        globs::validate(&[
            &self.require_edit,
            &self.require_file,
            &self.require_read,
            &self.before_editing,
            &self.after_editing,
            &self.except_files,
        ])
    }
}
