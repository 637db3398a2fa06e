//! `tellonce judge`, and what `pt-mode` and `dashboard` say about the judge.

use std::io::IsTerminal;

use anyhow::{Context as _, Result, ensure};
use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{Report, Usage};
use crate::base::environment::Environment;
use crate::base::text::count;
use crate::context::Context;
use crate::judge::{self, CHECK_SOURCE, Job, ledger};
use crate::store::records::Compliance;
use crate::store::settings::{Mode, Settings};

pub fn judge(env: &Environment) -> Result<Report> {
    let for_hooks =
        || Usage("the shadow-judge hook runs this with a turn on stdin; `pt-mode full` switches that on".into());
    ensure!(!std::io::stdin().is_terminal(), for_hooks());
    let job: Job = serde_json::from_reader(std::io::stdin().lock()).ok().with_context(for_hooks)?;
    judge::work(env, &job).map(|()| Report::plain(""))
}

/// Which rules are judged, or why none is.
pub(super) fn reach(settings: &Settings) -> String {
    let judging = &settings.judging;
    match () {
        () if !judging.shadow && settings.mode == Mode::Full => "off, by PT_SHADOW_DISABLED".to_owned(),
        () if !judging.shadow => "off".to_owned(),
        () if judging.daily_call_cap == 0 => "on, but its daily cap is 0".to_owned(),
        () if !judging.rule_ids.is_empty() => format!("on, for {}", judging.rule_ids.join(", ")),
        () if settings.judges() => "on, for the rules that have no check".to_owned(),
        () => "on, but for no rule: list some in PT_SHADOW_RULE_IDS, or use `pt-mode full`".to_owned(),
    }
}

/// The dashboard's line and object: today's calls, and the week's results in this project.
pub(super) fn summary(cx: &Context) -> (String, Value) {
    let mut lines: Vec<Compliance> = cx.project.compliance().recent(4 << 20, CHECK_SOURCE);
    lines.retain(|line| line.check_source == CHECK_SOURCE && cx.now - line.stamp.timestamp < TimeDelta::days(7));
    let with = |key: &str, values: &[&str]| {
        lines
            .iter()
            .filter(|line| line.details.get(key).is_some_and(|it| values.iter().any(|value| it == value)))
            .count()
    };
    let (judged, failed) =
        (with("shadow_judge_status", &["compliant", "violation"]), with("shadow_judge_status", &["judge_error"]));
    let entries = lines.iter().filter_map(|line| line.details.get("judged")?.as_array()).flatten();
    let findings = entries.filter(|entry| entry["outcome"] != "below_threshold").count();
    let compiled = with("compile_status", &["compiled"]);
    let (calls, cap) = (ledger::calls_today(cx), cx.settings.judging.daily_call_cap);

    let mut text = reach(&cx.settings);
    if cx.settings.judges() || !lines.is_empty() {
        text += &format!(
            "; {calls} of {} today. This week: {} judged, {failed} failed, {}, {} written",
            count(cap as usize, "call"),
            count(judged, "turn"),
            count(findings, "finding"),
            count(compiled, "check")
        );
    }
    let json = json!({
        "on": cx.settings.judges(),
        "calls_today": calls,
        "daily_call_cap": cap,
        "judged": judged,
        "failed": failed,
        "findings": findings,
        "compiled": compiled,
    });
    (text, json)
}
