//! The parts of a file that a content check is confined to.

use std::collections::BTreeSet;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::Text;
use super::{Fault, TextTest, is_default};

const MAX_PARTS: usize = 5000;

/// Each part starts at a line that passes `from`. It ends before the next such line, or one that passes `to`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `from`, and perhaps `to`")]
pub struct Part {
    pub from: TextTest,
    #[serde(default, skip_serializing_if = "is_default")]
    pub to: Option<TextTest>,
}

impl Part {
    pub fn ranges(&self, raw: &str) -> Vec<Range<usize>> {
        let text = Text::plain(raw, false);
        let lines = |test: &TextTest| {
            let found = test.find(text).unwrap_or_default().into_iter().take(MAX_PARTS);
            let starts: BTreeSet<usize> = found.map(|it| text.line_around(it.start).start).collect();
            Vec::from_iter(starts)
        };
        let (starts, ends) = (lines(&self.from), self.to.as_ref().map(lines).unwrap_or_default());
        let next = |places: &[usize], start| {
            places.get(places.partition_point(|at| *at <= start)).copied().unwrap_or(raw.len())
        };
        starts.iter().map(|start| *start..next(&starts, *start).min(next(&ends, *start))).collect()
    }

    /// The first part of `before` that `after` no longer has. A part may move, and a new one may come.
    pub fn changed<'t>(&self, before: &'t str, after: &str) -> Option<&'t str> {
        let kept: BTreeSet<&str> = self.ranges(after).into_iter().map(|part| after[part].trim_end()).collect();
        self.ranges(before).into_iter().map(|part| before[part].trim_end()).find(|part| !kept.contains(part))
    }

    pub fn describe(&self) -> String {
        let end = self.to.as_ref().map(|to| format!(" to {}", to.describe())).unwrap_or_default();
        format!("the part from {}{end}", self.from.describe())
    }

    pub fn validate(&self) -> Result<(), Fault> {
        [&self.from].into_iter().chain(&self.to).try_for_each(|test| test.validate("part"))
    }
}
