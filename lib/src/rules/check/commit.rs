//! The `commit` check: the text that git or a forge is given.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::{Demands, Text};
use super::{Fault, Judge, List, Moment, Role, Slot, Subject, TextTest, is_default, text};
use crate::action::{Action, MessageKind, UNKNOWN};

/// Looks at the message of a commit, the title and body of a pull request or issue, a comment, or a new branch's name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `forbid` or `require`")]
pub struct CommitCheck {
    /// By default `commit`.
    #[serde(skip_serializing_if = "is_default")]
    pub of: List<MessageKind>,
    #[serde(skip_serializing_if = "is_default")]
    pub forbid: List<TextTest>,
    #[serde(skip_serializing_if = "is_default")]
    pub require: List<TextTest>,
    #[serde(rename = "if", skip_serializing_if = "is_default")]
    pub condition: List<TextTest>,
    #[serde(skip_serializing_if = "is_default")]
    pub except: List<TextTest>,
}

impl CommitCheck {
    fn demands(&self) -> Demands<'_> {
        Demands { forbid: &self.forbid, require: &self.require, condition: &self.condition, except: &self.except }
    }

    fn kinds(&self) -> &[MessageKind] {
        if self.of.is_empty() { &[MessageKind::Commit] } else { &self.of }
    }
}

fn name(kind: MessageKind) -> &'static str {
    match kind {
        MessageKind::Commit => "commit message",
        MessageKind::Pr => "pull request",
        MessageKind::Issue => "issue",
        MessageKind::Comment => "comment",
        MessageKind::Branch => "branch name",
    }
}

impl Judge for CommitCheck {
    fn subjects(&self) -> Vec<Subject> {
        vec![Subject::Message]
    }

    fn lists(&mut self) -> Vec<(Role, Slot<'_>)> {
        text::lists([&mut self.forbid, &mut self.require, &mut self.condition, &mut self.except])
    }

    fn violation(&self, moment: &Moment) -> Option<String> {
        let Action::Message(message) = &moment.step.action else { return None };
        if !self.kinds().contains(&message.of) {
            return None;
        }
        // A known first line can be judged even when the rest is not known.
        let subject_known = !message.text.lines().next().unwrap_or_default().contains(UNKNOWN);
        let is_complete = message.complete || (subject_known && self.require.iter().all(TextTest::is_about_first_line));
        let known = message.text.replace(UNKNOWN, "\u{1}");
        let fault = self.demands().violation(Text::plain(&known, message.of != MessageKind::Branch), is_complete)?;
        Some(format!("the {} {fault}", name(message.of)))
    }

    fn describe(&self) -> String {
        let names: Vec<String> = self.kinds().iter().map(|kind| format!("{}s", name(*kind))).collect();
        format!("{} {}", names.join(" and "), self.demands().describe())
    }

    fn validate(&self) -> Result<(), Fault> {
        self.demands().validate("commit")
    }
}
