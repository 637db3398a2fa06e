//! The rules that the steps of a call break.

use std::time::Duration;

use anyhow::Result;

use super::Breach;
use crate::action::Step;
use crate::action::world::Scene;
use crate::context::Context;
use crate::rules::check::history::History;
use crate::rules::check::{Kind, Moment};
use crate::rules::rule::{Rule, ShelfKind};
use crate::store::disk::Disk;
use crate::store::session::Waiver;
use crate::store::team;

/// For all the team's checks on one tool call.
const JUDGING_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Findings {
    pub breaches: Vec<Breach>,
    /// Why a check could not tell, and so passed.
    pub unread: Vec<String>,
}

pub fn find(cx: &Context, steps: &[Step], scene: &Scene, history: &History, waivers: &[Waiver]) -> Result<Findings> {
    let moments = Moment::all(steps, scene, history);
    let rules = cx.rules.watching(steps)?.into_iter().map(|rule| whole(cx, rule));
    let (team, own): (Vec<Rule>, Vec<Rule>) = rules.partition(|rule| rule.shelf == ShelfKind::Team);
    let mut breaches = Vec::new();
    for rule in own {
        let found = Breach::find(&rule, &moments, waivers, |check, moment| cx.rules.gives_way(check, moment));
        let Some(breach) = found else { continue };
        if !cx.rules.is_overruled(&breach.rule)? {
            breaches.push(Breach { rule: cx.rules.as_held(breach.rule), ..breach });
        }
    }
    let of_team = in_time(cx, team, steps, scene, history, waivers);
    for breach in of_team.breaches {
        if !cx.rules.is_idle(&breach.rule)? && cx.rules.contradicted_by(&breach.rule).is_none() {
            breaches.push(breach);
        }
    }
    Ok(Findings { breaches, unread: [Moment::unread(&moments), of_team.unread].concat() })
}

/// With its checks as its file has them, where the index holds them redacted.
pub fn whole(cx: &Context, mut rule: Rule) -> Rule {
    if let Some(Ok(loaded)) = rule.is_redacted.then(|| cx.rules.shelf(rule.shelf).load(&rule)) {
        rule.fingerprint = loaded.rule.fingerprint;
    }
    rule
}

/// How these team rules are broken. In a hook they have a time limit, or a slow one would use up the hook's
/// time, and with it the verdict of the user's own rules.
fn in_time(
    cx: &Context,
    rules: Vec<Rule>,
    steps: &[Step],
    scene: &Scene,
    history: &History,
    waivers: &[Waiver],
) -> Findings {
    if rules.is_empty() || !cx.store.is_impatient() {
        return broken(&rules, steps, scene, history, waivers);
    }
    let mut checks = rules.iter().flat_map(|rule| rule.fingerprint.checks.iter());
    let past = checks.any(|check| matches!(check.kind, Kind::Order(_))).then(|| history.past().clone());
    let (steps, root, cwd, home) = (steps.to_vec(), scene.root.clone(), scene.cwd.clone(), scene.home.clone());
    let waivers = waivers.to_vec();
    let judge = move || {
        let history = past.map_or_else(History::unknown, |past| History::from(move || past.clone()));
        broken(&rules, &steps, &Scene { world: &Disk, root, cwd, home }, &history, &waivers)
    };
    team::within(JUDGING_TIME, judge).unwrap_or_else(|| Findings {
        unread: vec!["the team rules took too long, so a step was checked against your own only".to_owned()],
        ..Findings::default()
    })
}

/// By just these rules, whatever others there are.
pub fn broken(rules: &[Rule], steps: &[Step], scene: &Scene, history: &History, waivers: &[Waiver]) -> Findings {
    let moments = if rules.is_empty() { Vec::new() } else { Moment::all(steps, scene, history) };
    let breaches = rules.iter().filter_map(|rule| Breach::find(rule, &moments, waivers, |_, _| false)).collect();
    Findings { breaches, unread: Moment::unread(&moments) }
}
