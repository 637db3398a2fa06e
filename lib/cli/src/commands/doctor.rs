//! `tellonce doctor`, as the user reads it.

use anyhow::Result;
use serde_json::json;

use super::{Report, setup, table};
use crate::base::environment::Environment;
use crate::base::text::{count, one_line};
use crate::install::doctor::{self, Checkup, State, Treatment};
use crate::rules::rule::word;

pub fn doctor(env: &Environment, fix: bool) -> Result<Report> {
    let (Treatment { fixed, done }, checkup) =
        if fix { doctor::treat(env)? } else { (Treatment::default(), doctor::examine(env)?) };
    let mut mended: Vec<_> =
        fixed.iter().map(|it| format!("Fixed ({}). It was: {}", it.subject, one_line(&it.message))).collect();
    mended.extend(setup::change_lines(&done));
    mended.extend((!done.changes.is_empty()).then(|| "Open sessions need a restart.".to_owned()));

    let present = checkup.checks.iter().filter(|it| it.state != State::Absent);
    let checks = table(present.map(|it| [it.subject.clone(), word(&it.state), it.detail.clone()]));
    let problems = checkup.problems.iter().map(|it| {
        let label = if it.severity == State::Problem { "Problem" } else { "Warning" };
        format!("{label} ({}): {}\n  {}", it.subject, one_line(&it.message), one_line(&it.remedy))
    });
    let parts = [mended.join("\n"), checks].into_iter().chain(problems).chain([verdict(&checkup)]);
    let text = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
    let json = json!({
        "healthy": checkup.is_healthy(),
        "checks": checkup.checks,
        "problems": checkup.problems,
        "fixed": fixed,
        "changes": serde_json::to_value(&done.changes)?,
    });
    let failure = (!done.errors.is_empty()).then(|| done.errors.join("\n"));
    Ok(Report { is_clean: checkup.is_healthy(), failure, ..Report::new(text, json) })
}

fn verdict(checkup: &Checkup) -> String {
    let number_of = |severity| checkup.problems.iter().filter(|it| it.severity == severity).count();
    match (number_of(State::Problem), number_of(State::Warning)) {
        (0, 0) => "All is well.".to_owned(),
        (0, warnings) => format!("No problems, and {}.", count(warnings, "warning")),
        (problems, 0) => format!("{}.", count(problems, "problem")),
        (problems, warnings) => format!("{}, and {}.", count(problems, "problem"), count(warnings, "warning")),
    }
}
