//! The `content` check: what a change adds to a file, or takes from it.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::file_part::Part;
use super::hunks::hunks;
use super::regions::{self, Region, Regions};
use super::text::{Demands, Text};
use super::{Fault, Judge, List, Moment, Role, Slot, Subject, TextTest, clause, globs, is_default, text};
use crate::action::{ChangeKind, Revision};
use crate::base::text::clip;

/// Looks at what a write, edit, patch or heredoc adds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `forbid`, `require`, `removes` or `part`")]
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
    /// What an edit must not take out.
    #[serde(skip_serializing_if = "is_default")]
    pub removes: List<TextTest>,
    /// Where the tests apply. With none, it must not change.
    #[serde(skip_serializing_if = "is_default")]
    pub part: Option<Box<Part>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tests {
    Only,
    Skip,
}

impl Tests {
    pub(super) fn describe(tests: Option<Self>) -> &'static str {
        tests.map_or("", |tests| if tests == Self::Only { " in tests" } else { " outside tests" })
    }
}

impl ContentCheck {
    fn demands(&self) -> Demands<'_> {
        Demands { forbid: &self.forbid, require: &self.require, condition: &self.condition, except: &self.except }
    }

    fn wants(&self, in_test: bool) -> bool {
        self.tests.is_none_or(|tests| in_test == (tests == Tests::Only))
    }

    fn has_demands(&self) -> bool {
        !self.forbid.is_empty() || !self.require.is_empty()
    }

    /// The matches of `forbid` that the change brings in.
    fn added(&self, forbid: &[TextTest], path: &Path, revision: &Revision, is_test_file: bool) -> Vec<(usize, String)> {
        let path = revision.read_as.as_deref().unwrap_or(path);
        let [before, after] = [&revision.before, &revision.after].map(|text| {
            let regions = LazyCell::new(move || Regions::of(path, text));
            let parts = self.part.as_ref().map(|part| part.ranges(text));
            move |range: &Range<usize>| {
                // A pattern such as `^\s*x` starts at its first visible character.
                let start = range.end - text[range.clone()].trim_start().len();
                (self.regions.is_empty() || self.regions.contains(&regions.at(start)))
                    && (self.tests.is_none() || self.wants(is_test_file || regions.is_in_test(start)))
                    && parts.as_ref().is_none_or(|parts| parts.iter().any(|part| part.contains(&start)))
            }
        });
        let hunks = LazyCell::new(|| hunks(revision));
        let mut old: Option<(&TextTest, VecDeque<Range<usize>>)> = None;
        Demands { forbid, ..self.demands() }.forbidden(Text::plain(&revision.after, false), |test, range| {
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
                old = forbid.iter().find(|own| *own == test).map(|own| (own, found.into()));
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
        let lacking = |part: Range<usize>| self.demands().lacking(Text::plain(&text[part], false));
        match &self.part {
            _ if self.require.is_empty() || !self.demands().apply_to(Text::plain(text, false)) => None,
            Some(part) => {
                part.ranges(text).into_iter().find_map(lacking).map(|it| format!("{it} in {}", part.describe()))
            }
            None => lacking(0..text.len()),
        }
    }

    /// What the change takes out or alters, that must stay.
    fn lost(&self, path: &Path, revision: &Revision, is_test_file: bool) -> Option<String> {
        if let Some(part) = self.part.as_ref().filter(|_| !self.has_demands() && self.removes.is_empty()) {
            let opening = part.changed(&revision.before, &revision.after)?.lines().next()?;
            return Some(format!("it changes the part at `{}` in", clip(opening.trim(), 80)));
        }
        let Revision { before, after, .. } = (!self.removes.is_empty()).then(|| revision.clone())?;
        let undoing =
            Revision { before: after, after: before, read_as: revision.read_as.clone(), whole: revision.whole };
        self.added(&self.removes, path, &undoing, is_test_file)
            .first()
            .map(|(_, found)| format!("it removes {found} from"))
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
        lists.push((Role::Condition, Slot::Tests(&mut self.removes)));
        lists.push((Role::Except, Slot::Names(&mut self.except_files)));
        lists
    }

    fn violation(&self, moment: &Moment) -> Option<String> {
        let change = moment.change_among(&self.files, &self.except_files)?;
        let (path, scene) = (&change.path, moment.scene);
        // Fragments do not show which part they are in.
        let revision = &*moment.revision().filter(|revision| revision.whole || self.part.is_none())?;
        let is_test_file = self.tests.is_some() && regions::is_test_file(path, scene);
        if self.demands().apply_to(Text::plain(&revision.after, false)) {
            let told = |(at, found)| (at, format!("it adds {found} to `{}`", scene.show(path)));
            let added =
                moment.point_at(revision, self.added(&self.forbid, path, revision, is_test_file).into_iter().map(told));
            let lost = || self.lost(path, revision, is_test_file).map(|lost| format!("{lost} `{}`", scene.show(path)));
            if let Some(violation) = added.or_else(lost) {
                return Some(violation);
            }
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
        let files = clause(" in", &self.files) + &clause(" except", &self.except_files);
        let new = self.has_demands().then(|| format!("new {what} {}", self.demands().describe()));
        let removing = (!self.removes.is_empty()).then(|| format!("removing {}", text::describe_all(&self.removes)));
        let changes = new.into_iter().chain(removing).reduce(|new, removing| format!("{new}, or {removing}"));
        let part = self.part.as_ref().map(|part| format!(" in {}", part.describe())).unwrap_or_default();
        format!("{}{part}{files}{}", changes.as_deref().unwrap_or("changes"), Tests::describe(self.tests))
    }

    fn validate(&self) -> Result<(), Fault> {
        globs::validate(&[&self.files, &self.except_files])?;
        self.part.iter().try_for_each(|part| part.validate())?;
        self.removes.iter().try_for_each(|test| test.validate("content"))?;
        let stands_alone = !self.has_demands() && (self.part.is_some() || !self.removes.is_empty());
        if stands_alone { Ok(()) } else { self.demands().validate("content") }
    }
}
