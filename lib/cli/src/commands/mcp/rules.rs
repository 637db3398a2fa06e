//! The tools by which the agent saves, changes, waives and forgets a rule, each on proof.

use anyhow::{Result, anyhow, ensure};

use super::{Caller, Request};
use crate::base::text::{clip, one_line};
use crate::base::yaml;
use crate::commands::mcp::trial::Trial;
use crate::commands::{Report, import};
use crate::context::Context;
use crate::exchange::import::instructions::{Citation, InstructionFiles};
use crate::exchange::import::quoted;
use crate::proof::{ChangeRule, ForgetRule, SaveRule, WaiveRule, Within, described};
use crate::rulebook::{Draft, amend, change, cite, confirmation, learning, open, queue, save};
use crate::rules::check::Fingerprint;
use crate::rules::rule::{Resolution, ShelfKind};
use crate::store::pending::Question;
use crate::store::session::Session;

const IF_TOO_WIDE: &str = "If the rule allows any of that, narrow the check with `change_rule`.";

impl Request for SaveRule {
    const NAME: &str = "save_rule";
    const KEEPS: bool = true;
    const IS_ALWAYS_LOADED: bool = true;

    fn description() -> String {
        described::SAVE_RULE.trim_end().into()
    }

    fn run(self, caller: &Caller) -> Result<Report> {
        let cx = open::to_change(&caller.env)?;
        let (said, files) = (caller.said(&cx.store), InstructionFiles::of(&cx));
        let trial = Trial::of(&cx, &files);
        let (mut lines, mut cited, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
        let proposals = self.each()?;
        for proposal in &proposals {
            let quote = proposal.quote.as_deref().unwrap_or_default();
            let state = caller.state(&cx.store);
            let done = proposal.draft(&cx, &state.this_turn).and_then(|draft| {
                if said.has(quote, Within::Session) {
                    lines.push(save_stated(&cx, caller, &state, &draft)?);
                    lines.extend(tried(&trial, &draft.fingerprint, quote));
                } else if let Some(citation) = files.find(quote) {
                    cited.push((draft, citation));
                } else {
                    return Err(hold_back(&cx, &draft, quote));
                }
                Ok(())
            });
            refusals.extend(done.err().map(|error| (proposal.text.clone().unwrap_or_default(), error)));
        }
        if !cited.is_empty() {
            lines.extend(save_cited(&cx, caller, &trial, cited)?);
        }
        if proposals.len() == 1
            && let Some((_, error)) = refusals.pop()
        {
            return Err(error);
        }
        let refusal = |(text, error): &(String, anyhow::Error)| {
            crate::base::redact::redact(&format!("Not saved: \"{}\", as {error:#}.", clip(&one_line(text), 80)))
        };
        let refusals: Vec<String> = refusals.iter().map(refusal).collect();
        let failure = (!refusals.is_empty()).then(|| "Send only these again, mended.".to_owned());
        let text: Vec<String> = lines.into_iter().chain(refusals).chain(failure.clone()).collect();
        Ok(Report { failure, ..Report::plain(&text.join("\n")) })
    }
}

fn save_stated(cx: &Context, caller: &Caller, state: &Session, draft: &Draft) -> Result<String> {
    let mut saving = save::save(cx, draft)?;
    let (id, is_new) = (saving.rule.atomic_id.clone(), saving.is_new());
    caller.update(&cx.store, |session| {
        session.note_stated(&id, is_new, cx.now);
        session.this_turn.created_by_hook.retain(|own| *own != id);
    })?;
    if let Some(first) = draft.first_reading.as_ref().filter(|first| first.atomic_id == id) {
        let is_as_shown = confirmation::effect(cx, first) == confirmation::effect(cx, &saving.rule)
            && first.shelf == saving.rule.shelf;
        saving.resolution = Resolution::Update;
        let line = confirmation::confirmation(cx, &saving);
        return Ok(if is_as_shown { line } else { caller.tell(cx, line, false) });
    }
    // Once in a turn, or the hook and the agent together would count as a repeat.
    if state.this_turn.stated.contains(&id) && saving.resolution == Resolution::Noop {
        return Ok(confirmation::confirmation(cx, &saving));
    }
    let stamp = cx.stamp(caller.host, &caller.session, state.turn);
    cx.project.observations().append(&confirmation::observation(cx, stamp.clone(), draft, &saving))?;
    let is_second = learning::learn_from(cx, stamp, draft, &saving, state.this_turn.follows.as_ref())?;
    let line = caller.tell(
        cx,
        confirmation::confirmation_of_stated(cx, &saving, is_second),
        saving.resolution == Resolution::Supersede,
    );
    let keeps_its_own = saving.resolution == Resolution::Noop
        && draft.has_checks()
        && saving.rule.fingerprint.checks != draft.fingerprint.illustrated().checks;
    Ok(line + if keeps_its_own { " It keeps its own check, which `change_rule` replaces." } else { "" })
}

fn save_cited(cx: &Context, caller: &Caller, trial: &Trial, cited: Vec<(Draft, Citation)>) -> Result<Vec<String>> {
    let fates = quoted::save(cx, cited, true)?;
    let saved: Vec<_> = fates.iter().filter_map(quoted::Fate::saved).collect();
    caller.update(&cx.store, |session| {
        saved.iter().for_each(|(rule, _)| session.this_turn.note_change(&rule.atomic_id, true, cx.now));
        session.this_turn.offers_checks |= saved.iter().any(|(rule, _)| rule.awaits_acceptance());
    })?;
    let mut lines = Vec::new();
    if !saved.is_empty() {
        let accept = "say \"accept them\" or run `tellonce import accept`";
        let screen = import::screen(saved.iter().map(|(rule, _)| *rule), accept);
        lines.push(caller.tell(cx, format!("tellonce: {screen} Undo: `tellonce undo`"), true));
        lines.push("If they agree in other words, call `manage_rules` with `accept`.".to_owned());
    }
    for (rule, quote) in saved {
        lines.extend(tried(trial, &rule.fingerprint, quote).map(|found| format!("{}: {found}", rule.atomic_id)));
    }
    lines.extend(fates.iter().filter_map(quoted::Fate::remark));
    Ok(lines)
}

fn tried(trial: &Trial, fingerprint: &Fingerprint, quote: &str) -> Option<String> {
    let found = trial.report(fingerprint, quote);
    (!found.is_empty()).then(|| format!("{} {IF_TOO_WIDE}", found.join(" ")))
}

/// Queues a rule that the user may not have said, and returns the error for the agent.
fn hold_back(cx: &Context, draft: &Draft, quote: &str) -> anyhow::Error {
    let fingerprint = draft.has_checks().then(|| yaml::write(&draft.fingerprint));
    let question = Question::Unproven { fingerprint, everywhere: draft.shelf == ShelfKind::Global };
    let fault =
        if quote.is_empty() { "is missing" } else { "is in no message of the user's and in no instruction file" };
    match queue::ask_later(cx, question, &draft.statement) {
        Ok(id) => anyhow!(
            "`quote` {fault}, so the rule is not in force. If the user said it, call again with two or more of their \
            words in a row, unchanged and untranslated. Otherwise it waits for them as {id} in `tellonce pending`"
        ),
        Err(error) => error,
    }
}

impl Request for ChangeRule {
    const NAME: &str = "change_rule";
    const KEEPS: bool = true;
    const IS_ALWAYS_LOADED: bool = true;

    fn description() -> String {
        described::CHANGE_RULE.trim_end().into()
    }

    fn run(self, caller: &Caller) -> Result<Report> {
        let cx = open::to_change(&caller.env)?;
        let state = caller.state(&cx.store);
        let (rule, mut amendment) = self.amendment(&cx, &state.this_turn)?;
        let is_new = state.this_turn.created.contains(&rule.atomic_id);
        if let Err(error) = caller.said(&cx.store).ensure_in_turn(self.quote.as_deref(), state.turn) {
            ensure!(is_new || caller.is_approved, error);
            amendment.quote.clear();
        }
        let saving = amend::amend(&cx, &rule, &amendment, is_new)?;
        caller.update(&cx.store, |session| {
            session.this_turn.created_by_hook.retain(|own| *own != rule.atomic_id);
            [&rule, &saving.rule].iter().for_each(|it| session.this_turn.note_change(&it.atomic_id, false, cx.now));
            session.this_turn.offers_checks |= saving.rule.awaits_acceptance();
        })?;
        let mut lines = vec![caller.tell(&cx, confirmation::confirmation(&cx, &saving), amendment.may_weaken(&rule))];
        match &amendment.fingerprint {
            Some(new) => {
                lines.extend(tried(&Trial::of(&cx, &InstructionFiles::of(&cx)), new, &saving.rule.description))
            }
            None if rule.has_checks() => {
                lines.push("Its check is as it was; give `fingerprint` to change that.".to_owned())
            }
            None => {}
        }
        Ok(Report::plain(&lines.join("\n")))
    }
}

impl Request for WaiveRule {
    const NAME: &str = "waive_rule";
    const KEEPS: bool = true;
    const IS_ALWAYS_LOADED: bool = true;

    fn description() -> String {
        described::WAIVE_RULE.trim_end().into()
    }

    fn run(self, caller: &Caller) -> Result<Report> {
        let cx = open::to_change(&caller.env)?;
        let (state, (rule, waiver)) = (caller.state(&cx.store), self.waiver(&cx)?);
        if !caller.is_approved {
            caller.said(&cx.store).ensure_in_turn(self.quote.as_deref(), state.turn)?;
            self.ensure_called_for(&rule, &state.this_turn)?;
        }
        let line = confirmation::waiver_line(&rule, &waiver);
        caller.update(&cx.store, |session| session.waivers.push(waiver))?;
        learning::note_waiver(&cx, &caller.session, &rule.atomic_id)?;
        Ok(Report::plain(&caller.tell(&cx, line, true)))
    }
}

impl Request for ForgetRule {
    const NAME: &str = "forget_rule";
    const KEEPS: bool = true;

    fn description() -> String {
        "Archive rules. The user is asked first, unless they were made in this turn.".into()
    }

    fn run(self, caller: &Caller) -> Result<Report> {
        let cx = open::to_change(&caller.env)?;
        let rules = self.ids().map(|id| cx.rules.active_by_id(id)).collect::<Result<Vec<_>>>()?;
        ensure!(!rules.is_empty(), "`id` is empty; `list_rules` shows the ids");
        let created = caller.state(&cx.store).this_turn.created;
        let (new, old): (Vec<_>, Vec<_>) = rules.iter().cloned().partition(|rule| created.contains(&rule.atomic_id));
        new.iter().try_for_each(|rule| amend::withdraw(&cx, rule))?;
        change::archive(&cx, &old)?;
        caller.update(&cx.store, |it| {
            rules.iter().for_each(|rule| it.this_turn.note_change(&rule.atomic_id, false, cx.now))
        })?;
        let cited: Vec<String> = rules.iter().map(cite).collect();
        let line = format!("tellonce: forgot {}. Undo: `tellonce undo`", cited.join(", "));
        Ok(Report::plain(&caller.tell(&cx, line, true)))
    }
}
