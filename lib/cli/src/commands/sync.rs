//! `tellonce sync`.

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::{Report, Usage};
use crate::action::absolute;
use crate::base::environment::Environment;
use crate::base::platform::Platform;
use crate::base::redact::redact;
use crate::base::text::{clip, count, one_line};
use crate::rulebook::open;

pub fn sync(env: &Environment, remote: Option<&str>, project_name: Option<&str>) -> Result<Report> {
    let is_name = |name: &str| name.contains(char::is_alphanumeric);
    ensure!(project_name.is_none_or(is_name), Usage("the name after --as needs a letter or a digit".into()));
    ensure!(project_name.is_none_or(|name| redact(name) == name), "the name after --as holds what looks like a secret");
    let url = remote.map(|remote| url_of(env, remote)).transpose()?;
    let cx = open::to_change(env)?;
    let summary = crate::exchange::sync::sync(&cx, url.as_deref(), project_name)?
        .context(Usage("no remote is known yet; give a private git repository once: `tellonce sync REMOTE`".into()))?;
    let (received, sent) = (count(summary.received, "rule"), count(summary.sent, "rule"));
    let mut lines = vec![match (summary.received + summary.sent, &summary.not_sent) {
        (0, None) => format!("Already in step with {}.", summary.remote),
        (_, None) => format!("In step with {}: {received} changed here, {sent} sent.", summary.remote),
        (_, Some(_)) => format!("Took in {}: {received} changed here.", summary.remote),
    }];
    lines.extend(summary.renumbered.iter().map(|it| {
        let words = clip(&one_line(&it.description), 80);
        format!("Renumbered: \"{words}\" is now {}, as another machine had used {}.", it.to, it.from)
    }));
    lines.extend(summary.conflicts.iter().map(|conflict| format!("Conflict: {conflict}")));
    lines.extend(summary.left_out.iter().map(|why| format!("Left out: {why}.")));
    lines.extend(summary.notes.iter().cloned());
    let remedy = if summary.is_refused { "mend what git says, or give another remote" } else { "sync again later" };
    let not_sent = |why: &String| format!("your changes were not sent. They are safe here; {remedy}. {why}");
    Ok(Report { failure: summary.not_sent.as_ref().map(not_sent), ..Report::new(lines.join("\n"), json!(summary)) })
}

/// It is kept for later runs, so a path must hold from any folder, and a password has no place in it.
fn url_of(env: &Environment, remote: &str) -> Result<String> {
    ensure!(!remote.trim().is_empty() && !remote.starts_with('-'), Usage(format!("{remote:?} is not a git remote")));
    ensure!(
        redact(remote) == remote,
        "the remote holds a password or a token, which would be stored; leave it out and use a git credential helper"
    );
    let is_path = !Platform::CURRENT.is_remote(remote);
    Ok(if is_path { absolute(env.working_dir(), remote).to_string_lossy().into_owned() } else { remote.to_owned() })
}
