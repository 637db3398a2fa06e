//! Of one rule: the user's own words, who wrote its check, and how often it is broken.

use anyhow::Result;
use serde::Serialize;

use super::status::Status;
use crate::base::files;
use crate::base::frontmatter::Document;
use crate::base::redact::redact;
use crate::base::text::{clip, from_markdown};
use crate::context::Context;
use crate::rules::id::RuleId;
use crate::rules::rule::{Rule, ShelfKind};
use crate::store::rule_file;
use crate::store::wording::{self, Writer};

const LONGEST_BODY: usize = 4000;
const LABELS: [&str; 2] = ["Why", "How to apply"];

#[derive(Serialize)]
pub struct Story<'a> {
    id: &'a RuleId,
    text: &'a str,
    /// As they were typed, with what was added later.
    words: String,
    /// `None` without a check, and for one from before that was recorded.
    check_by: Option<Writer>,
    trend: Trend,
    /// The reason and the advice, each with its label.
    #[serde(skip)]
    pub labelled: Vec<(&'static str, String)>,
    #[serde(skip)]
    pub document: Document,
}

/// The calls that broke it.
#[derive(Default, Serialize)]
struct Trend {
    week: usize,
    week_before: usize,
    change: i64,
    ever: usize,
}

impl<'a> Story<'a> {
    pub fn is_compiled(&self) -> bool {
        self.check_by == Some(Writer::Compiler)
    }

    pub fn of(status: &Status, rule: &'a Rule) -> Self {
        let document = document(status.cx, rule).unwrap_or_default();
        let body = clip(&redact(&document.body), LONGEST_BODY).replace("\r\n", "\n");
        let (mut words, mut labelled) = (Vec::new(), Vec::new());
        for paragraph in body.split("\n\n").map(|it| it.trim_matches('\n')).filter(|it| !it.trim().is_empty()) {
            let after = |label| Some((label, paragraph.strip_prefix(&format!("**{label}:**"))?));
            match LABELS.into_iter().find_map(after) {
                Some((label, text)) => labelled.push((label, from_markdown(text.trim()))),
                None => words.push(from_markdown(paragraph)),
            }
        }
        let check_by =
            if rule.shelf == ShelfKind::Team { Some(Writer::Repository) } else { wording::writer(&document) };
        let trend = status.activity.by_rule.get(&rule.atomic_id).map_or_else(Trend::default, |days| {
            let (week, week_before) = (days.week(status.today).total(), days.week_before(status.today).total());
            Trend { week, week_before, change: week as i64 - week_before as i64, ever: days.ever().total() }
        });
        Self {
            id: &rule.atomic_id,
            text: &rule.description,
            words: if words.is_empty() { rule.description.clone() } else { words.join("\n\n") },
            check_by: check_by.filter(|_| rule.has_checks()),
            trend,
            labelled,
            document,
        }
    }
}

fn document(cx: &Context, rule: &Rule) -> Result<Document> {
    let shelf = cx.rules.shelf(rule.shelf);
    match rule.shelf {
        // A stranger's file is read only with the shelf's precautions.
        ShelfKind::Team => Ok(shelf.load(rule)?.document),
        // Loading would test every fingerprint again.
        _ => Ok(Document::parse(&files::read_text(&shelf.path_of(rule), rule_file::MAX_FILE_BYTES)?)),
    }
}
