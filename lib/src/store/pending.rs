//! The pending queue: what waits for the user's word.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::log::Log;
use super::project::Project;
use super::transaction::Transaction;
use crate::rules::id::RuleId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    /// Short, as the user types it.
    pub queue_entry_id: String,
    pub timestamp: DateTime<Utc>,
    /// The user's words, redacted.
    #[serde(default)]
    pub content: String,
    #[serde(flatten)]
    pub question: Question,
    /// Answered. It is kept so that the same observation is not queued again.
    #[serde(default)]
    pub closed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Question {
    /// Is this rule meant to last?
    Confirm { rule: RuleId },
    /// A signal that is in no rule yet.
    Unsaved { observation: String },
    /// A rule that the agent proposed with no proof that the user said it.
    Unproven { fingerprint: Option<String>, everywhere: bool },
    /// Which of these rules was withdrawn?
    Retraction { candidates: Vec<RuleId> },
    /// Does the new rule add to the old one, replace it, or stand beside it?
    Conflict { rule: RuleId, other: RuleId },
}

impl Question {
    /// About a turn's outright request to remember something.
    pub fn of_request(session: &str, turn: u32) -> Self {
        Self::Unsaved { observation: format!("request {session} {turn}") }
    }
}

pub struct Queue {
    pub path: PathBuf,
}

impl Queue {
    pub fn of(project: &Project) -> Self {
        Self { path: project.folder.join("obs_log/pending_queue.jsonl") }
    }

    pub fn all(&self) -> Vec<Pending> {
        Log::new(self.path.clone()).all().collect()
    }

    pub fn add(
        &self,
        transaction: &mut Transaction,
        question: Question,
        content: &str,
        now: DateTime<Utc>,
    ) -> Result<String> {
        let text = transaction.read(&self.path)?.unwrap_or_default();
        let entries = text.lines().filter_map(|line| serde_json::from_str::<Pending>(line).ok());
        let highest = entries.filter_map(|entry| entry.queue_entry_id.strip_prefix('p')?.parse::<u32>().ok()).max();
        let id = format!("p{}", highest.unwrap_or(0) + 1);
        let entry = Pending {
            queue_entry_id: id.clone(),
            timestamp: now,
            content: crate::base::text::clip(content, super::rule_file::MAX_DESCRIPTION),
            question,
            closed: false,
        };
        let line = serde_json::to_string(&entry)?;
        transaction.write(&self.path, text.lines().chain([line.as_str()]).flat_map(|line| [line, "\n"]).collect())?;
        Ok(id)
    }

    /// Closes the entries that `is_answered` accepts, and drops their words.
    pub fn close(&self, transaction: &mut Transaction, is_answered: impl Fn(&Pending) -> bool) -> Result<()> {
        let Some(text) = transaction.read(&self.path)? else { return Ok(()) };
        let line = |line: &str| match serde_json::from_str::<Pending>(line).ok().filter(&is_answered) {
            Some(mut entry) => {
                if let Question::Unproven { fingerprint, .. } = &mut entry.question {
                    *fingerprint = None;
                }
                Ok(serde_json::to_string(&Pending { closed: true, content: String::new(), ..entry })? + "\n")
            }
            None => Ok(format!("{line}\n")),
        };
        transaction.write(&self.path, text.lines().map(line).collect::<Result<String>>()?)
    }
}

impl Pending {
    /// The rules that it is about.
    pub fn rules(&self) -> Vec<&RuleId> {
        match &self.question {
            Question::Confirm { rule } => vec![rule],
            Question::Conflict { rule, other } => vec![rule, other],
            Question::Retraction { candidates } => candidates.iter().collect(),
            Question::Unsaved { .. } | Question::Unproven { .. } => Vec::new(),
        }
    }
}
