//! The `syntax` check: the shapes of code that a change brings in, in ast-grep's terms.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::hunks::hunks;
use super::regions::{self, Regions};
use super::{Fault, Judge, List, Moment, Role, Slot, Subject, Tests, clause, globs, is_default};
use crate::action::Revision;
use crate::base::matcher::{self, Found, Language, Matcher, Query, Refusal};
use crate::base::text::{clip, one_line};

/// What an edit changed: the bytes before it, and after.
type Hunk = (Range<usize>, Range<usize>);

/// Looks at the syntax tree of a file that is written or edited.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `language` and `forbid`")]
pub struct SyntaxCheck {
    pub language: List<String>,
    /// Globs; every file of the language if absent.
    #[serde(skip_serializing_if = "is_default")]
    pub files: List<String>,
    #[serde(alias = "except", skip_serializing_if = "is_default")]
    pub except_files: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub tests: Option<Tests>,
    /// ast-grep patterns or rule objects.
    pub forbid: List<Value>,
}

impl SyntaxCheck {
    fn languages(&self) -> impl Iterator<Item = &'static Language> {
        self.language.iter().filter_map(|name| Language::named(name))
    }

    /// The matches in the new text that the old one did not have.
    fn brought_in(&self, language: &str, revision: &Revision, moment: &Moment) -> Result<Vec<Range<usize>>, Refusal> {
        let find = |text: &str| moment.matcher().find(&Query { language, rules: &self.forbid, text });
        let mut new = find(&revision.after)?.matches;
        if new.is_empty() || revision.before.trim().is_empty() {
            return Ok(new);
        }
        let (Found { matches: mut old, is_sound }, hunks) = (find(&revision.before)?, hunks(revision));
        // Where a match starts, in terms that hold on both sides: in a hunk, or so far behind one.
        let place = |at: usize, side: fn(&Hunk) -> &Range<usize>| {
            let begun = hunks.partition_point(|hunk| side(hunk).start <= at);
            (begun, at.checked_sub(begun.checked_sub(1).map_or(0, |last| side(&hunks[last]).end)))
        };
        let (was, is) =
            (|it: &Range<usize>| place(it.start, |hunk| &hunk.0), |it: &Range<usize>| place(it.start, |hunk| &hunk.1));
        let words = |text: &str| text.split_whitespace().collect::<String>();
        let mut excuse = |of_old: &dyn Fn(&Range<usize>) -> String, of_new: &dyn Fn(&Range<usize>) -> String| {
            let mut keys: Vec<String> = old.iter().map(of_old).collect();
            new.retain(|found| {
                let key = of_new(found);
                let at = keys.iter().position(|it| *it == key);
                at.map(|at| (keys.remove(at), old.remove(at))).is_none()
            })
        };
        // Each old match excuses one: where it stood, or where it has moved to.
        excuse(&|it| format!("{:?}", was(it)), &|it| format!("{:?}", is(it)));
        excuse(&|it| words(&revision.before[it.clone()]), &|it| words(&revision.after[it.clone()]));
        // A text that did not parse may have hidden some.
        new.retain(|found| is_sound || is(found).1.is_none());
        Ok(new)
    }
}

impl Judge for SyntaxCheck {
    fn subjects(&self) -> Vec<Subject> {
        vec![Subject::Change]
    }

    fn lists(&mut self) -> Vec<(Role, Slot<'_>)> {
        vec![(Role::Except, Slot::Names(&mut self.except_files))]
    }

    fn violation(&self, moment: &Moment) -> Option<String> {
        let (change, scene) = (moment.change_among(&self.files, &self.except_files)?, moment.scene);
        let cell = moment.cell().and_then(|it| it.read_as.clone());
        let path = cell.as_ref().unwrap_or(&change.path);
        let language = self.languages().find_map(|it| it.grammar_for(path))?;
        let is_test_file = self.tests.is_some() && regions::is_test_file(path, scene);
        let revision = moment.revision().filter(|_| !(is_test_file && self.tests == Some(Tests::Skip)))?;
        let found = match revision.whole || cell.is_some() {
            true => self.brought_in(language, &revision, moment),
            false => Err(Refusal::Failed("the edit could not be placed in it".to_owned())),
        };
        let mut found = found
            .inspect_err(|why| {
                moment.leave_unread(format!("the syntax of {} was not checked, as {why}", scene.show(path)))
            })
            .ok()?;
        if let Some(tests) = self.tests.filter(|_| !found.is_empty()) {
            let regions = Regions::of(path, &revision.after);
            found.retain(|it| (is_test_file || regions.is_in_test(it.start)) == (tests == Tests::Only));
        }
        let told = |range: &Range<usize>| {
            let code = revision.after[range.clone()].lines().next().unwrap_or_default();
            (range.start, format!("it adds `{}` to `{}`", clip(code.trim(), 80), scene.show(&change.path)))
        };
        moment.point_at(&revision, found.iter().map(told))
    }

    fn describe(&self) -> String {
        let pattern = |rule: &Value| rule.as_str().or(rule["pattern"].as_str()).map(|it| clip(&one_line(it), 60));
        let shape = match self.forbid.iter().map(pattern).collect::<Option<Vec<_>>>() {
            Some(patterns) => clause("like", &patterns),
            None => "of a forbidden shape".to_owned(),
        };
        let files = clause(" in", &self.files) + &clause(" except", &self.except_files);
        format!("new {} code {shape}{files}{}", self.language.join(" or "), Tests::describe(self.tests))
    }

    fn validate(&self) -> Result<(), Fault> {
        if self.language.is_empty() || self.forbid.is_empty() {
            return Err(Fault::new("syntax", "a syntax check needs `language` and `forbid`"));
        }
        if let Some(name) = self.language.iter().find(|name| Language::named(name).is_none()) {
            let known = matcher::LANGUAGES.map(|it| it.names[0]).join(", ");
            return Err(Fault::new(
                name,
                format!("`{name}` is not a known language; use a content check, or one of {known}"),
            ));
        }
        globs::validate(&[&self.files, &self.except_files])?;
        let mut matcher = Matcher::default();
        self.languages().try_for_each(|language| {
            match matcher.find(&Query { language: language.names[0], rules: &self.forbid, text: "" }) {
                Ok(_) => Ok(()),
                Err(Refusal::Invalid(reason)) => Err(Fault::new("syntax", reason)),
                Err(Refusal::Failed(why)) => Err(Fault::untested(&format!("its syntax rule was not read, as {why}"))),
            }
        })
    }
}
