//! The one thing most worth doing now.

use serde::Serialize;

use super::status::Status;
use crate::base::text::count;
use crate::install;
use crate::rules::rule::Enforcement;
use crate::store::settings::Mode;

#[derive(Serialize)]
pub struct NextStep {
    pub reason: String,
    /// `None` where there is nothing to run.
    pub command: Option<String>,
}

fn run(reason: impl Into<String>, command: impl Into<String>) -> NextStep {
    NextStep { reason: reason.into(), command: Some(command.into()) }
}

fn say(reason: impl Into<String>) -> NextStep {
    NextStep { reason: reason.into(), command: None }
}

/// First what keeps it from working, then what keeps it from helping, then the rest.
pub fn of(status: &Status) -> NextStep {
    let steps = [switch_on, mend, enforce, answer, stop_repeating, look_at_errors, wake_host, add_host, accept, begin];
    steps.iter().find_map(|step| step(status)).unwrap_or_else(|| say("Nothing needs you."))
}

/// The command that has an effect, given where the mode comes from.
fn switch(status: &Status, reason: String, to: Mode) -> NextStep {
    match status.cx.settings.mode_source {
        "project" => run(reason, format!("pt-mode {to} --project")),
        variable if variable.ends_with("_ENFORCE") => say(format!("{reason}: unset {variable}, which sets the mode")),
        _ => run(reason, format!("pt-mode {to}")),
    }
}

fn switch_on(status: &Status) -> Option<NextStep> {
    let settings = &status.cx.settings;
    if settings.mode == Mode::Off {
        return Some(switch(status, "tellonce is off".to_owned(), Mode::Observe));
    }
    if !status.is_in_use && !status.hosts.iter().any(|host| host.registered) {
        return Some(run("No host runs the hooks yet", "tellonce install"));
    }
    if status.lacks_binaries {
        return Some(run("A binary is missing, so not all hooks run", "tellonce doctor --fix"));
    }
    settings.deterministic_disabled.then(|| say("No check runs while PT_DETERMINISTIC_DISABLED is set"))
}

fn mend(status: &Status) -> Option<NextStep> {
    let problems = status.problems.len();
    (problems > 0)
        .then(|| run(format!("{} with the store or the settings", count(problems, "problem")), "tellonce doctor"))
}

fn enforce(status: &Status) -> Option<NextStep> {
    let missed = status.week().would_block;
    (missed > 0 && !status.cx.settings.mode.blocks())
        .then(|| switch(status, count(missed, "would-be block"), Mode::Enforce))
}

fn answer(status: &Status) -> Option<NextStep> {
    if !status.pending.is_empty() {
        return Some(run(format!("{} to answer", count(status.pending.len(), "question")), "tellonce pending"));
    }
    // One by one, and only once it has been broken: many imported checks are wrong, and the user should look.
    let is_broken = |id: &str| status.activity.by_rule.get(id).is_some_and(|it| it.week(status.today).total() > 0);
    let rule = status.unaccepted().find(|rule| is_broken(&rule.atomic_id))?;
    let (id, group) = (&rule.atomic_id, if rule.awaits_acceptance() { "import" } else { "pending" });
    Some(run("A rule was broken, and only warns so far", format!("tellonce {group} accept {id}")))
}

fn stop_repeating(status: &Status) -> Option<NextStep> {
    status.repeated_this_week().find_map(|correction| {
        let rule = status.rules.iter().find(|rule| Some(&rule.atomic_id) == correction.rule.as_ref())?;
        let (id, said) = (&rule.atomic_id, format!("Said {} times", correction.times));
        match rule.enforcement {
            _ if !rule.has_checks() => Some(say(format!("{said}: ask your agent to write a check for {id}"))),
            Enforcement::Warn if status.cx.rules.awaits_acceptance(rule) => {
                Some(run(format!("{said}, and it only warns"), format!("tellonce pending accept {id}")))
            }
            Enforcement::Warn => {
                Some(run(format!("{said}, and it only warns"), format!("tellonce rule set {id} block")))
            }
            Enforcement::Off => None,
            _ if status.cx.settings.mode.blocks() => None,
            _ => Some(switch(status, format!("{said}, and {id} could stop it"), Mode::Enforce)),
        }
    })
}

fn look_at_errors(status: &Status) -> Option<NextStep> {
    (!status.errors.is_empty()).then(|| run("Something went wrong this week", "tellonce doctor"))
}

fn wake_host(status: &Status) -> Option<NextStep> {
    let host = status.hosts.iter().find(|it| it.switched_off)?.host;
    Some(run(format!("{host} does not run the hooks"), "tellonce doctor"))
}

fn add_host(status: &Status) -> Option<NextStep> {
    let left_out = install::left_out(&status.cx.env);
    let host = status.hosts.iter().find(|it| it.on_path && !it.registered && !left_out.contains(&it.host))?.host;
    Some(run(format!("{host} is not registered"), "tellonce install"))
}

fn accept(status: &Status) -> Option<NextStep> {
    let is_imported = status.unaccepted().next()?.awaits_acceptance();
    let reason = format!("{} to accept, or to leave warning", count(status.unaccepted().count(), "check"));
    Some(run(reason, if is_imported { "tellonce import accept --dry-run" } else { "tellonce pending" }))
}

fn begin(status: &Status) -> Option<NextStep> {
    status.rules.is_empty().then(|| run("Correct your agent, or bring in CLAUDE.md", "tellonce import"))
}
