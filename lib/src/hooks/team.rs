//! Tells the user, and in mid-session the agent, when the repository's rules have changed.

use anyhow::Result;

use crate::hosts::EventKind;
use crate::rulebook::recall::{self, Budget};
use crate::rulebook::team_news;
use crate::rules::id::RuleId;
use crate::rules::rule::{ShelfKind, Status};
use crate::runner::Call;

/// After a pull or a branch switch. Any others are shown when they are relevant.
const MAX_SHOWN: usize = 10;

pub fn announce(call: &mut Call) {
    let news = call.tolerate(team_news::take(&call.cx)).unwrap_or_default();
    call.outcome.notices.extend(news.notices);
    let briefed = brief_agent(call, &news.gone);
    call.tolerate(briefed);
}

fn brief_agent(call: &mut Call, gone: &[RuleId]) -> Result<()> {
    let is_wanted = matches!(call.event.kind, EventKind::Prompt(_)) && !call.cx.settings.inject_disabled;
    if is_wanted && !gone.is_empty() {
        let ids = gone[..gone.len().min(MAX_SHOWN)].join(", ");
        call.outcome.context.push(format!("No longer among this repository's rules: {ids}."));
    }
    let stamp = call.cx.rules.shelf(ShelfKind::Team).stamp()?;
    if stamp == 0 || !call.update_session(|session| session.is_news(&format!("team {stamp}"))) || !is_wanted {
        return Ok(());
    }
    let (cx, mut budget) = (&call.cx, Budget::LATER);
    let mut rules = cx.rules.shelf(ShelfKind::Team).all()?;
    rules.retain(|rule| rule.status == Status::Active && !cx.rules.is_overruled(rule).unwrap_or(false));
    let unseen =
        rules.into_iter().map(|it| cx.rules.as_held(it)).filter(|it| !call.session.shown.contains(&recall::mark(it)));
    let rules: Vec<_> = unseen.take(MAX_SHOWN).take_while(|rule| budget.take(&recall::line(rule))).collect();
    if !rules.is_empty() {
        call.update_session(|session| session.shown.extend(rules.iter().map(recall::mark)));
        let lines: Vec<String> = rules.iter().map(recall::line).collect();
        call.outcome.context.push(format!("This repository's rules now include:\n{}", lines.join("\n")));
    }
    Ok(())
}
