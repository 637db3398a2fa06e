//! The `reply` check: the agent's final words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::{Demands, Text};
use super::{Fault, Judge, List, Moment, Role, Slot, Subject, TextTest, is_default, prose_of, text};
use crate::action::Action;

/// Looks at the final reply, outside its code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `forbid` or `require`")]
pub struct ReplyCheck {
    #[serde(skip_serializing_if = "is_default")]
    pub forbid: List<TextTest>,
    #[serde(skip_serializing_if = "is_default")]
    pub require: List<TextTest>,
    #[serde(rename = "if", skip_serializing_if = "is_default")]
    pub condition: List<TextTest>,
    #[serde(skip_serializing_if = "is_default")]
    pub except: List<TextTest>,
}

impl ReplyCheck {
    fn demands(&self) -> Demands<'_> {
        Demands { forbid: &self.forbid, require: &self.require, condition: &self.condition, except: &self.except }
    }
}

impl Judge for ReplyCheck {
    fn subjects(&self) -> Vec<Subject> {
        vec![Subject::Stop]
    }

    fn lists(&mut self) -> Vec<(Role, Slot<'_>)> {
        text::lists([&mut self.forbid, &mut self.require, &mut self.condition, &mut self.except])
    }

    fn violation(&self, moment: &Moment) -> Option<String> {
        let Action::Reply(reply) = &moment.step.action else { return None };
        // An empty reply is one that the host did not hand over.
        let raw = Some(reply.trim_end()).filter(|reply| !reply.is_empty())?;
        let text = Text { raw, visible: &prose_of(raw), is_prose: true };
        self.demands().violation(text, true).map(|fault| format!("the reply {fault}"))
    }

    fn describe(&self) -> String {
        format!("replies {}", self.demands().describe())
    }

    fn validate(&self) -> Result<(), Fault> {
        self.demands().validate("reply")
    }
}
