//! Has a model find the rules in a text; and in `full` mode, in a message that the agent was nudged about and left.

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::ledger::Ledger;
use super::{Job, ask, inbox, log};
use crate::context::Context;
use crate::proof::{Proposal, Quote};
use crate::rulebook::{confirmation, save};
use crate::rules::check::FINGERPRINT_HELP;
use crate::rules::rule::Confidence;
use crate::store::session::Turn;
use crate::store::settings::Mode;

pub const FILE: &str = include_str!("../../data/agent/read_file.txt");
pub const MESSAGES: &str = include_str!("../../data/agent/read_messages.txt");
const ANSWER: &str = include_str!("../../data/agent/answer.txt");
const MAX_RULES_IN_A_MESSAGE: usize = 5;

/// `task` is [`FILE`] or [`MESSAGES`], and `text` is redacted.
pub fn question(task: &str, text: &str) -> String {
    format!("{task}\n{ANSWER}\n{FINGERPRINT_HELP}\nThe text:\n{text}\n")
}

/// `None` if the answer holds no list of rules. It is data: a key that does not fit is dropped.
pub fn proposals(answer: &str) -> Option<Vec<Proposal>> {
    let proposal = |rule: &Value| Proposal {
        quote: rule["quote"].as_str().map(str::to_owned),
        text: rule["text"].as_str().map(str::to_owned),
        fingerprint: Some(rule["fingerprint"].clone()).filter(|it| !it.is_null()),
        everywhere: rule["everywhere"].as_bool(),
        ..Proposal::default()
    };
    Some(super::verdicts::list_in(answer, "rules")?.iter().map(proposal).collect())
}

pub(super) fn run(cx: &Context, job: &Job) -> Result<()> {
    let message = &job.exhibit.user_message;
    if !job.is_unread || cx.settings.mode != Mode::Full || message.is_empty() {
        return Ok(());
    }
    job.host.program(&cx.env)?;
    if !Ledger::book_one(cx)? {
        return Ok(());
    }
    let answer = ask::ask(cx, job.host, &question(MESSAGES, message))?;
    let unreadable = || format!("`{}` answered with no list of rules; try another `judge_model`", job.host.name());
    let mut saved = Vec::new();
    for proposal in proposals(&answer).with_context(unreadable)?.into_iter().take(MAX_RULES_IN_A_MESSAGE) {
        // Its words are worth keeping even if its check is not.
        let without_check = || Proposal { fingerprint: None, ..proposal.clone() }.draft(cx, &Turn::default());
        let is_quoted = Quote::of(proposal.quote.as_deref().unwrap_or_default()).is_in(&Quote::of(message));
        let draft = proposal.draft(cx, &Turn::default()).or_else(|_| without_check());
        let Some(mut draft) = draft.ok().filter(|_| is_quoted) else { continue };
        // Nobody can be asked here, so the conflict goes to the pending queue.
        if save::weakened_by(cx, &draft)?.is_some() {
            draft.confidence = Confidence::Medium;
        }
        let saving = save::save(cx, &draft)?;
        cx.project.observations().append(&confirmation::observation(
            cx,
            cx.stamp(Some(job.host), &job.session, job.turn),
            &draft,
            &saving,
        ))?;
        if saving.is_new() {
            inbox::post_rule(cx, &saving.rule)?;
            saved.push(saving.rule.atomic_id);
        }
    }
    log(cx, job, json!({"reading_status": "read", "saved": saved}))
}
