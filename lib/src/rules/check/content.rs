//! The `content` check: what a change adds to a file.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hunks::hunks;
use super::regions::{self, Region, Regions};
use super::text::{Demands, Text};
use super::{Fault, Judge, List, Moment, Role, Slot, Subject, TextTest, clause, globs, is_default, text};
use crate::action::{Action, ChangeKind, Content, Revision};

/// Looks at what a write, edit, patch or heredoc adds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `forbid` or `require`")]
pub struct ContentCheck {
    /// Globs; every file of the project if absent.
    #[serde(skip_serializing_if = "is_default")]
    pub files: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub except_files: List<String>,
    /// Where a forbidden match must start; anywhere if absent.
    #[serde(rename = "in", skip_serializing_if = "is_default")]
    pub regions: List<Region>,
    #[serde(skip_serializing_if = "is_default")]
    pub tests: Option<Tests>,
    #[serde(skip_serializing_if = "is_default")]
    pub forbid: List<TextTest>,
    #[serde(skip_serializing_if = "is_default")]
    pub require: List<TextTest>,
    #[serde(rename = "if", skip_serializing_if = "is_default")]
    pub condition: List<TextTest>,
    #[serde(skip_serializing_if = "is_default")]
    pub except: List<TextTest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tests {
    Only,
    Skip,
}

impl ContentCheck {
    fn demands(&self) -> Demands<'_> {
        Demands { forbid: &self.forbid, require: &self.require, condition: &self.condition, except: &self.except }
    }

    fn wants(&self, in_test: bool) -> bool {
        self.tests.is_none_or(|tests| in_test == (tests == Tests::Only))
    }

    /// A forbidden match that the change brings in.
    fn added(&self, path: &Path, revision: &Revision, is_test_file: bool) -> Option<String> {
        let path = revision.read_as.as_deref().unwrap_or(path);
        let [before, after] = [&revision.before, &revision.after].map(|text| {
            let regions = LazyCell::new(move || Regions::of(path, text));
            move |range: &Range<usize>| {
                // A pattern such as `^\s*x` starts at its first visible character.
                let start = range.end - text[range.clone()].trim_start().len();
                (self.regions.is_empty() || self.regions.contains(&regions.at(start)))
                    && (self.tests.is_none() || self.wants(is_test_file || regions.is_in_test(start)))
            }
        });
        let hunks = LazyCell::new(|| hunks(revision));
        let mut old: Option<(&TextTest, VecDeque<Range<usize>>)> = None;
        self.demands().forbidden(Text::plain(&revision.after, false), |test, range| {
            if !after(range) {
                return false;
            }
            let next = hunks.get(hunks.partition_point(|(_, is)| is.end <= range.start));
            let Some((was, _)) = next.filter(|(_, is)| touches(is, range)) else { return false };
            if old.as_ref().is_none_or(|(of, _)| *of != test) {
                let mut found = test.find(Text::plain(&revision.before, false)).unwrap_or_default();
                let hunk_from = |at| hunks.get(hunks.partition_point(|(was, _)| was.end <= at));
                found.retain(|range| {
                    before(range) && hunk_from(range.start).is_some_and(|(was, _)| touches(was, range))
                });
                old = self.forbid.iter().find(|own| *own == test).map(|own| (own, found.into()));
            }
            // Each match that was there excuses one: on a line that is reworded, or one that only moves.
            let Some((_, unclaimed)) = &mut old else { return true };
            let line = |text: &'_ str, at| text[Text::plain(text, false).line_around(at)].trim().to_owned();
            let is_same = |old: &Range<usize>| {
                touches(was, old) || line(&revision.before, old.start) == line(&revision.after, range.start)
            };
            unclaimed.iter().position(is_same).and_then(|at| unclaimed.remove(at)).is_none()
        })
    }

    fn lacking(&self, text: &str) -> Option<String> {
        let text = Text::plain(text, false);
        self.demands().apply_to(text).then(|| self.demands().lacking(text))?
    }
}

fn touches(hunk: &Range<usize>, found: &Range<usize>) -> bool {
    found.start < hunk.end && hunk.start < found.end.max(found.start + 1)
}

impl Judge for ContentCheck {
    fn subjects(&self) -> Vec<Subject> {
        vec![Subject::Change]
    }

    fn lists(&mut self) -> Vec<(Role, Slot<'_>)> {
        let mut lists = text::lists([&mut self.forbid, &mut self.require, &mut self.condition, &mut self.except]);
        lists.push((Role::Except, Slot::Names(&mut self.except_files)));
        lists
    }

    fn violation(&self, moment: &Moment) -> Option<String> {
        let Action::Change(change) = &moment.step.action else { return None };
        let (path, scene) = (&change.path, moment.scene);
        let cell = matches!(change.content, Content::Cell(_)).then(|| moment.revision()).flatten();
        let names = || std::iter::once(&**path).chain(cell.as_ref().and_then(|cell| cell.read_as.as_deref()));
        if !names().any(|name| globs::in_scope(&self.files, name, scene))
            || names().any(|name| globs::any_match(&self.except_files, name, false, scene))
        {
            return None;
        }
        let revision = &*moment.revision()?;
        let is_test_file = self.tests.is_some() && regions::is_test_file(path, scene);
        let applies = self.demands().apply_to(Text::plain(&revision.after, false));
        if let Some(found) = applies.then(|| self.added(path, revision, is_test_file)).flatten() {
            return Some(format!("it adds {found} to `{}`", scene.show(path)));
        }
        let wanted = (revision.whole && self.wants(is_test_file)).then(|| self.lacking(&revision.after))??;
        let is_new = revision.before.trim().is_empty()
            && (change.kind == ChangeKind::Create || !revision.after.trim().is_empty());
        (is_new || self.lacking(&revision.before).is_none())
            .then(|| format!("`{}` must have {wanted}", scene.show(path)))
    }

    fn describe(&self) -> String {
        let what = match self.regions[..] {
            [Region::Comments] => "comments",
            [Region::Code, ..] => "code",
            _ => "text",
        };
        let tests = self.tests.map_or("", |tests| if tests == Tests::Only { " in tests" } else { " outside tests" });
        let files = clause(" in", &self.files) + &clause(" except", &self.except_files);
        format!("new {what} {}{files}{tests}", self.demands().describe())
    }

    fn validate(&self) -> Result<(), Fault> {
        globs::validate(&[&self.files, &self.except_files])?;
        self.demands().validate("content")
    }
}
