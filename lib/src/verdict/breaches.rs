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
use crate::store::records::Failure;
use crate::store::session::Waiver;
use crate::store::team;

/// For all the team's checks on one tool call.
const JUDGING_TIME: Duration = Duration::from_secs(1);

pub fn find(cx: &Context, steps: &[Step], scene: &Scene, history: &History, waivers: &[Waiver]) -> Result<Vec<Breach>> {
    let moments = Moment::all(steps, scene, history);
    let mut rules = cx.rules.watching(steps)?;
    for rule in rules.iter_mut().filter(|rule| rule.is_redacted) {
        if let Ok(whole) = cx.rules.shelf(rule.shelf).load(rule) {
            rule.fingerprint = whole.rule.fingerprint;
        }
    }
    let (team, own): (Vec<Rule>, Vec<Rule>) = rules.into_iter().partition(|rule| rule.shelf == ShelfKind::Team);
    let mut breaches = Vec::new();
    for rule in own {
        let found = Breach::find(rule, &moments, waivers, |check, moment| cx.rules.gives_way(check, moment));
        let Some(breach) = found else { continue };
        if !cx.rules.is_overruled(&breach.rule)? {
            breaches.push(Breach { rule: cx.rules.as_held(breach.rule), ..breach });
        }
    }
    breaches.extend(team_breaches(cx, team, steps, scene, history, waivers)?);
    Ok(breaches)
}

/// How these team rules are broken. In a hook they have a time limit, or a slow one would use up the hook's
/// time, and with it the verdict of the user's own rules.
fn team_breaches(
    cx: &Context,
    rules: Vec<Rule>,
    steps: &[Step],
    scene: &Scene,
    history: &History,
    waivers: &[Waiver],
) -> Result<Vec<Breach>> {
    let found = if rules.is_empty() || !cx.store.is_impatient() {
        broken(rules, steps, scene, history, waivers)
    } else {
        let mut checks = rules.iter().flat_map(|rule| rule.fingerprint.checks.iter());
        let past = checks.any(|check| matches!(check.kind, Kind::Order(_))).then(|| history.past().clone());
        let (steps, root, cwd, home) = (steps.to_vec(), scene.root.clone(), scene.cwd.clone(), scene.home.clone());
        let waivers = waivers.to_vec();
        let judge = move || {
            let history = past.map_or_else(History::unknown, |past| History::from(move || past.clone()));
            broken(rules, &steps, &Scene { world: &Disk, root, cwd, home }, &history, &waivers)
        };
        team::within(JUDGING_TIME, judge).unwrap_or_else(|| {
            let message = "the team rules took too long, so a step was checked against your own only".to_owned();
            // The verdict matters more than this record of it.
            let _ = cx.store.errors().append(&Failure { timestamp: cx.now, source: "team".into(), message });
            Vec::new()
        })
    };
    let mut breaches = Vec::new();
    for breach in found {
        if !cx.rules.is_idle(&breach.rule)? && cx.rules.contradicted_by(&breach.rule).is_none() {
            breaches.push(breach);
        }
    }
    Ok(breaches)
}

fn broken(rules: Vec<Rule>, steps: &[Step], scene: &Scene, history: &History, waivers: &[Waiver]) -> Vec<Breach> {
    let moments = if rules.is_empty() { Vec::new() } else { Moment::all(steps, scene, history) };
    rules.into_iter().filter_map(|rule| Breach::find(rule, &moments, waivers, |_, _| false)).collect()
}
