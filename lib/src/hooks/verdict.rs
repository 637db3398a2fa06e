//! `deterministic-block`: the verdict on a tool call before it runs, and on a turn before it ends.

use anyhow::Result;

use super::Call;
use crate::action::world::Scene;
use crate::action::{Action, ChangeKind, Step, ToolCall};
use crate::enforce::guard::{self, Attempt, GUARD};
use crate::enforce::{self, Breach, Occasion, Situation, wording};
use crate::host::{EventKind, Ruling, Tool};
use crate::notice::LastAction;
use crate::redact::redact;
use crate::resolve::Relation;
use crate::rulebook::Draft;
use crate::store::calls::fit_to_store;
use crate::store::records::{Compliance, Finding, Verdict};
use crate::store::trail::Mark;
use crate::text;

pub fn handle(call: &mut Call) -> Result<()> {
    match &call.event.kind {
        _ if call.book.settings.deterministic_disabled => Ok(()),
        EventKind::BeforeTool(Tool::Call(tool)) => before_tool(call, tool),
        EventKind::BeforeTool(Tool::Ours { name, input }) => {
            question_attempts(call, guard::in_our_tool(name, input));
            Ok(())
        }
        // A subagent replies to the agent, not to the user.
        EventKind::Stop { sent_back, .. } if call.event.subagent.is_none() => at_stop(call, *sent_back),
        _ => Ok(()),
    }
}

fn before_tool(call: &mut Call, tool: &ToolCall) -> Result<()> {
    let scene = call.book.scene(&call.cwd);
    let plan = tool.plan(&scene);
    let unread = plan.unread.iter().map(|reason| format!("a command went through unchecked, as {reason}"));
    call.failures.borrow_mut().extend(unread);
    if let Some(action) = last_action(&plan.steps, &scene) {
        let creating = |step: &Step| match &step.action {
            Action::Change(change) if change.kind == ChangeKind::Create => Some(Mark::Creating(change.path.clone())),
            _ => None,
        };
        let marks: Vec<Mark> = plan.steps.iter().filter_map(creating).take(20).chain([Mark::Tried(action)]).collect();
        call.tolerate(call.trail().add(&marks));
    }
    let breaches = call.book.breaches(&plan.steps, &scene, &call.trail().history())?;
    // The usual call breaks nothing and has no streak to end, and then takes no lock.
    if !breaches.is_empty() || !call.session.tool_streaks.is_empty() {
        let verdicts = decide(call, &breaches, Occasion::BeforeTool);
        rule_on_tool(call, &breaches, &verdicts);
    }
    if !matches!(call.outcome.ruling, Some(Ruling::Deny(_))) {
        let attempts: Vec<Attempt> =
            plan.steps.iter().filter_map(|step| guard::in_step(step, call.book.store.root())).collect();
        question_attempts(call, attempts);
    }
    Ok(())
}

fn last_action(steps: &[Step], scene: &Scene) -> Option<LastAction> {
    let outermost = steps.iter().filter_map(|step| if let Action::Run(run) = &step.action { Some(run) } else { None });
    let commands: Vec<String> =
        outermost.filter(|run| run.via.is_empty()).take(8).map(|run| fit_to_store(run).text()).collect();
    match &steps.last()?.action {
        Action::Change(change) if commands.is_empty() => Some(LastAction::Changed(redact(&scene.show(&change.path)))),
        _ => Some(LastAction::Ran(commands.join(" && "))),
    }
}

/// Decides, and logs the result unless this event has been seen before.
fn decide(call: &mut Call, breaches: &[Breach], occasion: Occasion) -> Vec<Verdict> {
    let (binary, identity, settings) = (call.binary, call.event.identity, &call.book.settings);
    let mut situation =
        Situation { mode: settings.mode, occasion, streak_limit: settings.streak_bypass, is_repeat: false };
    let transcript = call.event.transcript.clone().filter(|_| occasion != Occasion::BeforeTool);
    let verdicts = call.update_session(|session| {
        session.transcript = transcript.or(session.transcript.take());
        situation.is_repeat = !session.is_first_delivery(binary, identity);
        enforce::decide(breaches, situation, session)
    });
    let finding = |(breach, verdict): (&Breach, &Verdict)| Finding {
        rule: breach.rule.atomic_id.clone(),
        verdict: *verdict,
        violation: wording::violation(breach),
    };
    let findings: Vec<Finding> = breaches.iter().zip(&verdicts).map(finding).collect();
    if !situation.is_repeat && (occasion != Occasion::BeforeTool || !findings.is_empty()) {
        log(call, if occasion == Occasion::BeforeTool { "PreToolUse" } else { "Stop" }, findings);
    }
    verdicts
}

fn log(call: &Call, event: &str, findings: Vec<Finding>) {
    call.tolerate(call.book.project.compliance().append(&Compliance { findings, ..call.compliance(event) }));
}

fn with<'a>(wanted: Verdict, breaches: &'a [Breach], verdicts: &[Verdict]) -> Vec<&'a Breach> {
    breaches.iter().zip(verdicts).filter(|(_, verdict)| **verdict == wanted).map(|(breach, _)| breach).collect()
}

fn ask(call: &mut Call, question: String) {
    let ruling = if call.event.host.adapter().can_ask() { Ruling::Ask } else { Ruling::Deny };
    call.outcome.ruling = Some(ruling(question));
}

fn rule_on_tool(call: &mut Call, breaches: &[Breach], verdicts: &[Verdict]) {
    match verdicts.iter().max() {
        Some(Verdict::Block) => {
            call.outcome.ruling = Some(Ruling::Deny(wording::denial(&with(Verdict::Block, breaches, verdicts))))
        }
        Some(Verdict::Ask) => ask(call, wording::question(&with(Verdict::Ask, breaches, verdicts))),
        Some(Verdict::Warn | Verdict::WouldBlock) => {
            let mut broken =
                [Verdict::Warn, Verdict::WouldBlock].map(|verdict| with(verdict, breaches, verdicts)).concat();
            call.update_session(|session| {
                broken.retain(|breach| session.this_turn.warned.insert(breach.rule.atomic_id.clone()))
            });
            call.outcome.context.extend((!broken.is_empty()).then(|| wording::reminder(&broken)));
        }
        _ => {}
    }
}

fn question_attempts(call: &mut Call, attempts: impl IntoIterator<Item = Attempt>) {
    if call.session.this_turn.waived.contains(GUARD) {
        return;
    }
    let Some(weakening) = attempts.into_iter().find_map(|attempt| weakening(call, attempt)) else { return };
    call.update_session(|session| {
        session.this_turn.asked_to_waive.push(GUARD.to_owned());
        session.this_turn.stopped_by.push(GUARD.to_owned());
    });
    let violation = text::clip(&text::one_line(&redact(&format!("it would {weakening}"))), 240);
    log(call, "PreToolUse", vec![Finding { rule: GUARD.to_owned(), verdict: Verdict::Ask, violation }]);
    ask(call, wording::guard_question(&weakening));
}

fn weakening(call: &Call, attempt: Attempt) -> Option<String> {
    let mode = call.book.settings.mode;
    match attempt {
        // In `observe` too: starting to send the user's words is not the agent's to decide.
        Attempt::SwitchMode { switch, line } => {
            let change = guard::mode_change(switch, mode, crate::settings::written_position(&call.book.env))?;
            Some(format!("{change} (`{line}`)"))
        }
        _ if !mode.blocks() => None,
        Attempt::Weaken(what) => Some(what),
        Attempt::SetFingerprint { id } => {
            call.book.active_rule(&id).ok()?.has_checks().then(|| format!("replace the check of {id}"))
        }
        Attempt::SetEnforcement { id, to } => {
            (to < call.book.active_rule(&id).ok()?.enforcement).then(|| format!("set {id} to {to}"))
        }
        Attempt::Save { text, has_fingerprint } => {
            let draft = Draft::from_text(&text).ok()?;
            if let Some(rule) = call.book.excepted(&draft, &[]).ok()?.1.first() {
                return Some(format!("make an exception to the rule {}", crate::rulebook::cite(rule)));
            }
            let may_excuse =
                has_fingerprint || serde_json::json!(draft.fingerprint.checks).to_string().contains("\"except");
            let changes =
                |relation: Relation| relation == Relation::Opposes || (relation >= Relation::Extends && may_excuse);
            let (_, old) = call
                .book
                .relatives(&draft)
                .ok()?
                .into_iter()
                .find(|(relation, old)| changes(*relation) && old.has_checks())?;
            Some(format!("replace or change the rule {}", crate::rulebook::cite(&old)))
        }
    }
}

fn at_stop(call: &mut Call, sent_back: bool) -> Result<()> {
    let scene = call.book.scene(&call.cwd);
    let as_steps = |reply: String| [Step::new(Action::Reply(reply), &scene)];
    // On Copilot the reply has to be waited for, so it is fetched only when something will look at it.
    let awaited = super::waivers::AwaitedReply::of(call)?;
    let is_needed = awaited.is_some() || call.book.has_checks_for(&as_steps(String::new()))?;
    let reply = is_needed.then(|| call.event.reply()).flatten().unwrap_or_default();
    if let Some(awaited) = awaited {
        awaited.note_question(call, &reply);
    }
    let breaches = call.book.breaches(&as_steps(reply), &scene, &call.trail().history())?;
    let verdicts = decide(call, &breaches, if sent_back { Occasion::LastStop } else { Occasion::Stop });
    let blocked = with(Verdict::Block, &breaches, &verdicts);
    if !blocked.is_empty() {
        let reason = wording::send_back(&blocked);
        call.update_session(|session| session.sent_back_with = Some(text::hash(&reason.trim())));
        call.outcome.ruling = Some(Ruling::SendBack(reason));
        return Ok(());
    }
    let remarks = [
        (Verdict::Unmet, "The agent was sent back once."),
        (Verdict::StreakBypass, "It was let through, after several blocks in a row."),
        (Verdict::Warn, "That rule only warns."),
    ];
    for (verdict, remark) in remarks {
        call.outcome
            .notices
            .extend(with(verdict, &breaches, &verdicts).iter().map(|breach| wording::notice(breach, remark)));
    }
    Ok(())
}
