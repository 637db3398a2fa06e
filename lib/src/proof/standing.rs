//! Whether a call to one of our tools may run unasked.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ChangeRule, ForgetRule, Said, SaveRule, WaiveRule, Within};
use crate::base::text::{clip, one_line};
use crate::context::Context;
use crate::rulebook::{Amendment, Draft, cite, queue, save};
use crate::rules::check::gate;
use crate::rules::rule::{Rule, ShelfKind};
use crate::store::pending::Question;
use crate::store::session::Session;
use crate::verdict::doubts;
use crate::verdict::doubts::Standing;
use crate::verdict::guard::{self, Attempt};

pub struct Court<'a> {
    pub cx: &'a Context,
    pub session: &'a Session,
    pub said: Said,
}

fn parse<T: DeserializeOwned>(input: &Value) -> Result<T> {
    Ok(serde_json::from_value(input.clone())?)
}

impl Court<'_> {
    pub fn of_tool(&self, name: &str, input: &Value) -> Standing {
        let text = |key: &str| input[key].as_str().unwrap_or_default();
        let granted_unless =
            |doubt: Result<Option<String>>| doubt.ok().flatten().map_or(Standing::Granted, Standing::Doubtful);
        let unjudged_unless = |doubt: Option<String>| doubt.map_or(Standing::Unjudged, Standing::Doubtful);
        match name {
            "list_rules" | "show" | "read_notes" => Standing::Granted,
            // No text is lost by these, and the user is told.
            "save_note" | "retire_note" => Standing::Granted,
            "save_rule" => granted_unless(parse(input).and_then(|call| self.saving(call))),
            "change_rule" => granted_unless(parse(input).and_then(|call| self.changing(&call))),
            "waive_rule" => granted_unless(parse(input).and_then(|call| self.waiving(&call))),
            "forget_rule" => parse(input).map_or(Standing::Granted, |call| self.forgetting(&call)),
            "set_fingerprint" | "set_enforcement" if self.is_new(text("id")) => Standing::Granted,
            "set_fingerprint" => unjudged_unless(doubts::replacing_check(self.cx, text("id"))),
            "set_enforcement" => unjudged_unless(
                text("enforcement").parse().ok().and_then(|to| doubts::lowering(self.cx, text("id"), to)),
            ),
            "answer_pending" => unjudged_unless(self.answering(text("id"), text("answer"))),
            "manage_rules" => match text("command") {
                command @ ("undo" | "redo") => Standing::Doubtful(format!("{command} the last change")),
                "accept" => granted_unless(Ok(doubts::accepting(&self.session.this_turn))),
                _ => Standing::Unjudged,
            },
            "manage_notes" => match text("command") {
                "delete" => Standing::Doubtful(format!("delete note {}", input["id"])),
                "prune" if !input["older_than_days"].is_null() && input["dry_run"] != true => {
                    Standing::Doubtful("archive notes".to_owned())
                }
                _ => Standing::Unjudged,
            },
            "set_mode" => unjudged_unless(match guard::in_command(&["pt-mode".to_owned(), text("mode").to_owned()]) {
                Some(Attempt::SwitchMode { switch, line }) => doubts::switching(self.cx, switch, &line),
                Some(Attempt::Weaken(what)) if self.cx.settings.mode.blocks() => Some(what),
                _ => None,
            }),
            _ => Standing::Unjudged,
        }
    }

    pub fn of_saving(&self, text: &str, has_fingerprint: bool) -> Option<String> {
        let draft = Draft::from_text(text).ok()?;
        // The fingerprint is in a file, and may have any exception.
        let related = || save::relatives(self.cx, &draft).ok()?.into_iter().map(|it| it.1).find(Rule::has_checks);
        let old = save::weakened_by(self.cx, &draft).ok()?.or_else(|| related().filter(|_| has_fingerprint))?;
        Some(format!("replace or change the rule {}", cite(&old)))
    }

    fn is_new(&self, id: &str) -> bool {
        self.session.this_turn.created.iter().any(|own| own == id)
    }

    fn saving(&self, call: SaveRule) -> Result<Option<String>> {
        let mut doubts = Vec::new();
        for proposal in call.each()? {
            let Ok(draft) = proposal.draft(self.cx, &self.session.this_turn) else { continue };
            // A rule that the user did not type replaces nothing.
            let is_typed = || self.said.has(proposal.quote.as_deref().unwrap_or_default(), Within::Session);
            match save::weakened_by(self.cx, &draft) {
                Ok(None) => {}
                Ok(Some(old)) if self.is_new(&old.atomic_id) || !is_typed() => {}
                Ok(Some(old)) => doubts.push(format!("put \"{}\" in the place of {}", draft.statement, cite(&old))),
                Err(_) => doubts.push(format!("save \"{}\", which may replace a rule", draft.statement)),
            }
        }
        Ok((!doubts.is_empty()).then(|| doubts.join(", and ")))
    }

    fn changing(&self, call: &ChangeRule) -> Result<Option<String>> {
        let turn = &self.session.this_turn;
        let (rule, amendment) = call.amendment(self.cx, turn)?;
        let is_quoted = || self.said.ensure_in_turn(call.quote.as_deref(), self.session.turn).is_ok();
        let is_harmless =
            || !amendment.may_weaken(&rule) || rule.awaits_acceptance() || self.only_mends(&rule, &amendment);
        if self.is_new(&rule.atomic_id) || (is_harmless() && is_quoted()) {
            return Ok(None);
        }
        let words = amendment.text.as_ref().map(|text| format!(" to \"{text}\"")).unwrap_or_default();
        let effect = match &amendment.fingerprint {
            None => String::new(),
            Some(new) if new.checks.is_empty() => ", so that it blocks nothing".to_owned(),
            Some(new) => format!(", so that it blocks {}", clip(&one_line(&new.illustrated().describe_briefly()), 300)),
        };
        let place = if amendment.is_local(&rule) { " in this project" } else { everywhere(&rule) };
        Ok(Some(format!("change {}{place}{words}{effect}", cite(&rule))))
    }

    /// The user has said that its block was wrong, and the new check still stops all the old one's other examples.
    fn only_mends(&self, rule: &Rule, amendment: &Amendment) -> bool {
        let turn = &self.session.this_turn;
        let Some(block) = turn.answered.iter().find(|it| it.rule == rule.atomic_id && turn.disputes_block) else {
            return false;
        };
        let (Some(new), Ok(old)) = (&amendment.fingerprint, self.cx.rules.shelf(rule.shelf).load(rule)) else {
            return false;
        };
        let mut others = old.rule.fingerprint.examples.block.iter().filter(|it| Some(*it) != block.example.as_ref());
        !new.checks.is_empty() && others.all(|example| gate::play(new, &[], &example.0).is_some())
    }

    fn waiving(&self, call: &WaiveRule) -> Result<Option<String>> {
        let (rule, waiver) = call.waiver(self.cx)?;
        let proof = self.said.ensure_in_turn(call.quote.as_deref(), self.session.turn);
        let proof = proof.and_then(|()| call.ensure_called_for(&rule, &self.session.this_turn));
        Ok(proof.err().map(|_| format!("waive {} {}", cite(&rule), waiver.extent())))
    }

    fn forgetting(&self, call: &ForgetRule) -> Standing {
        if call.ids().all(|id| self.is_new(id)) {
            return Standing::Granted;
        }
        let name = |id: &str| match self.cx.rules.by_id(id) {
            Ok(rule) => format!("{}{}", cite(&rule), everywhere(&rule)),
            Err(_) => format!("the rule {id}"),
        };
        Standing::Doubtful(format!("forget {}", call.ids().map(name).collect::<Vec<_>>().join("; ")))
    }

    pub fn answering(&self, id: &str, answer: &str) -> Option<String> {
        if ["dismiss", "supersede"].contains(&answer) {
            return Some(format!("drop or change rules (answering {id} with {answer})"));
        }
        let entry = queue::pending(self.cx).into_iter().find(|entry| entry.queue_entry_id == id)?;
        matches!(entry.question, Question::Unproven { .. }).then(|| format!("save \"{}\" as your rule", entry.content))
    }
}

fn everywhere(rule: &Rule) -> &'static str {
    if rule.shelf == ShelfKind::Global { " in all projects" } else { "" }
}
