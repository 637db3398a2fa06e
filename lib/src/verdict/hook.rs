//! `deterministic-block`: the verdict on a tool call before it runs, and on a turn before it ends.

use anyhow::Result;

use super::{Breach, Occasion, Situation, breaches, guard, ours, wording};
use crate::action::world::Scene;
use crate::action::{Action, ChangeKind, LastAction, Step, ToolCall};
use crate::base::redact::redact;
use crate::base::text;
use crate::hosts::{EventKind, Ruling, Tool, transcript};
use crate::rules::check::outline::Outliner;
use crate::rules::check::success::Claim;
use crate::rules::key::{Key, Subject};
use crate::runner::Call;
use crate::runner::reader::{self, Question};
use crate::store::records::{Compliance, Finding, Verdict};
use crate::store::trail::Mark;

const MAX_NOTED_READS: usize = 50;

pub fn handle(call: &mut Call) -> Result<()> {
    call.pass_on_lines();
    match &call.event.kind {
        EventKind::BeforeTool(Tool::Ours { name, input, .. }) => {
            ours::before_tool(call, name, input);
            Ok(())
        }
        _ if call.cx.settings.deterministic_disabled => Ok(()),
        EventKind::BeforeTool(Tool::Call(tool @ ToolCall::Read(_))) => before_other_tool(call, Some(tool)),
        EventKind::BeforeTool(Tool::Call(tool)) => before_tool(call, tool),
        EventKind::BeforeTool(Tool::Other) => before_other_tool(call, None),
        // A subagent replies to the agent, not to the user.
        EventKind::Stop { sent_back, .. } if call.event.subagent.is_none() => at_stop(call, *sent_back),
        _ => Ok(()),
    }
}

/// A call that changes nothing, as far as we know. It ends no streak, as an agent that is stuck looks around too.
fn before_other_tool(call: &mut Call, reading: Option<&ToolCall>) -> Result<()> {
    let scene = call.cx.scene(&call.cwd);
    let is_watched = reading.is_some() && call.cx.rules.has(&Key::Watches(Subject::Read))?;
    let mut steps = reading.filter(|_| is_watched).map(|tool| tool.plan(&scene).steps).unwrap_or_default();
    steps.extend(the_call_itself(call, &scene)?);
    if steps.is_empty() {
        return Ok(());
    }
    let breaches = breaches_of(call, &steps, &scene)?;
    if !breaches.is_empty() {
        let verdicts = decide(call, &breaches, Occasion::BeforeTool);
        rule_on_tool(call, &breaches, &verdicts);
    }
    note_reads(call, &steps, &scene)
}

fn breaches_of(call: &Call, steps: &[Step], scene: &Scene) -> Result<Vec<Breach>> {
    let found = breaches::find(&call.cx, steps, scene, &call.trail().history(), &call.session.waivers)?;
    call.failures.borrow_mut().extend(found.unread);
    Ok(found.breaches)
}

fn the_call_itself(call: &Call, scene: &Scene) -> Result<Option<Step>> {
    let is_watched = call.cx.rules.has(&Key::Watches(Subject::Tool))?;
    Ok(call.event.tool_use.as_ref().filter(|_| is_watched).map(|tool| Step::new(Action::Use(tool.clone()), scene)))
}

/// For an order check that requires one.
fn note_reads(call: &Call, steps: &[Step], scene: &Scene) -> Result<()> {
    let is_denied = matches!(call.outcome.ruling, Some(Ruling::Deny(_)));
    if is_denied || !call.cx.rules.has(&Key::Watches(Subject::Read))? {
        return Ok(());
    }
    let read = steps.iter().flat_map(|step| step.paths_read(scene)).take(MAX_NOTED_READS);
    let marks: Vec<Mark> = read.map(|path| Mark::read(&path)).collect();
    if marks.is_empty() { Ok(()) } else { call.trail().add(&marks) }
}

fn before_tool(call: &mut Call, tool: &ToolCall) -> Result<()> {
    let scene = call.cx.scene(&call.cwd);
    let mut plan = tool.plan(&scene);
    let unread = plan.unread.iter().map(|reason| format!("a command went through unchecked, as {reason}"));
    call.failures.borrow_mut().extend(unread);
    if let Some(action) = last_action(&plan.steps, &scene) {
        let creating = |step: &Step| match &step.action {
            Action::Change(change) if change.kind == ChangeKind::Create => Some(Mark::creating(&change.path)),
            _ => None,
        };
        let marks: Vec<Mark> = plan.steps.iter().filter_map(creating).take(20).chain([Mark::Tried(action)]).collect();
        call.tolerate(call.trail().add(&marks));
    }
    plan.steps.extend(the_call_itself(call, &scene)?);
    let breaches = breaches_of(call, &plan.steps, &scene)?;
    // The usual call breaks nothing and has no streak to end, and then takes no lock.
    if !breaches.is_empty() || !call.session.tool_streaks.is_empty() {
        let verdicts = decide(call, &breaches, Occasion::BeforeTool);
        rule_on_tool(call, &breaches, &verdicts);
    }
    if !matches!(call.outcome.ruling, Some(Ruling::Deny(_))) {
        let attempts = guard::in_steps(&plan.steps, &scene, &call.cx.env, call.cx.store.root());
        ours::question_attempts(call, attempts);
    }
    if matches!(tool, ToolCall::Shell { .. }) && !matches!(call.outcome.ruling, Some(Ruling::Deny(_))) {
        note_launch(call, &plan.steps, &scene)?;
    }
    note_reads(call, &plan.steps, &scene)
}

/// For a command that an order check cares about, and that no later hook may hear of.
fn note_launch(call: &Call, steps: &[Step], scene: &Scene) -> Result<()> {
    let Some(job) = call.event.unreported_job() else { return Ok(()) };
    let outliner = Outliner::new(scene, steps, call.cx.rules.watched_commands(&[])?);
    let is_watched = steps.iter().any(|step| matches!(&step.action, Action::Run(run) if outliner.is_watched(run)));
    if is_watched { call.trail().add(&[Mark::Launched { job, claims: Claim::all(steps, &outliner) }]) } else { Ok(()) }
}

fn last_action(steps: &[Step], scene: &Scene) -> Option<LastAction> {
    let outliner = Outliner::new(scene, steps, Vec::new());
    let outermost = |step: &Step| match &step.action {
        Action::Run(run) if run.via.is_empty() => Some(outliner.of(run, &step.folder).text()),
        _ => None,
    };
    let commands: Vec<String> = steps.iter().filter_map(outermost).take(8).collect();
    match &steps.last()?.action {
        Action::Change(change) if commands.is_empty() => Some(LastAction::Changed(redact(&scene.show(&change.path)))),
        _ => Some(LastAction::Ran(commands.join(" && "))),
    }
}

/// Decides, and logs the result unless this event has been seen before.
fn decide(call: &mut Call, breaches: &[Breach], occasion: Occasion) -> Vec<Verdict> {
    let (binary, identity, settings) = (call.binary, call.event.identity, &call.cx.settings);
    let mut situation =
        Situation { mode: settings.mode, occasion, streak_limit: settings.streak_bypass, is_repeat: false };
    let transcript = call.event.transcript.clone().filter(|_| occasion != Occasion::BeforeTool);
    let verdicts = call.update_session(|session| {
        session.transcript = transcript.or(session.transcript.take());
        situation.is_repeat = !session.is_first_delivery(binary, identity);
        super::decide(breaches, situation, session)
    });
    let finding = |(breach, verdict): (&Breach, &Verdict)| Finding {
        rule: breach.rule.atomic_id.clone(),
        verdict: *verdict,
        violation: breach.record.clone(),
    };
    let findings: Vec<Finding> = breaches.iter().zip(&verdicts).map(finding).collect();
    if !situation.is_repeat && (occasion != Occasion::BeforeTool || !findings.is_empty()) {
        log(call, if occasion == Occasion::BeforeTool { "PreToolUse" } else { "Stop" }, findings);
    }
    verdicts
}

pub(super) fn log(call: &Call, event: &str, findings: Vec<Finding>) {
    call.tolerate(call.cx.project.compliance().append(&Compliance { findings, ..call.compliance(event) }));
}

fn with<'a>(wanted: Verdict, breaches: &'a [Breach], verdicts: &[Verdict]) -> Vec<&'a Breach> {
    breaches.iter().zip(verdicts).filter(|(_, verdict)| **verdict == wanted).map(|(breach, _)| breach).collect()
}

pub(super) fn ask(call: &mut Call, question: String) {
    let (host, transcript) = (call.event.host, call.transcript().filter(|path| path.is_file()));
    let length = transcript.as_ref().and_then(|path| path.metadata().ok()).map_or(0, |it| it.len());
    call.update_session(|session| session.this_turn.asked_at = length);
    if !call.can_remember() {
        // Then only the transcript can show that the user has said yes in chat. Without one, nothing could.
        let is_yes = |answer: String| reader::ask(call, Question::IsYes(answer)).unwrap_or(true);
        match &transcript {
            Some(path) if transcript::answer_to(host, path, &question).is_some_and(is_yes) => return,
            None if !host.adapter().can_ask() => return call.outcome.context.push(wording::unasked(&question)),
            _ => {}
        }
    }
    let ruling = if host.adapter().can_ask() { Ruling::Ask } else { Ruling::Deny };
    call.outcome.ruling = Some(ruling(question));
}

fn rule_on_tool(call: &mut Call, breaches: &[Breach], verdicts: &[Verdict]) {
    match verdicts.iter().max() {
        Some(Verdict::Block) if !call.can_remember() => {
            ask(call, wording::question_for_block(&with(Verdict::Block, breaches, verdicts)))
        }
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

fn at_stop(call: &mut Call, sent_back: bool) -> Result<()> {
    let scene = call.cx.scene(&call.cwd);
    // On Copilot the reply has to be waited for, so it is fetched only when something will look at it.
    let has_asked = !call.session.this_turn.asked_to_waive.is_empty();
    let is_needed = has_asked || call.cx.rules.has(&Key::Watches(Subject::Stop))?;
    let reply = is_needed.then(|| call.event.reply()).flatten().unwrap_or_default();
    // A yes answers this reply, so it waives only what that names.
    if let Some(asked) = has_asked.then(|| reader::ask(call, Question::NamedIn(reply.clone()))).flatten() {
        call.update_session(|session| session.this_turn.asked_to_waive = asked);
    }
    let steps = [Step::new(Action::Reply(reply), &scene)];
    let breaches = breaches_of(call, &steps, &scene)?;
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
