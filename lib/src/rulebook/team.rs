//! Team rules beside the user's own. They add to those, and never take from them.

use std::time::Duration;

use anyhow::Result;

use super::Rulebook;
use crate::action::Step;
use crate::action::world::Scene;
use crate::base::files;
use crate::language::compare::{self, Relation};
use crate::rulebook::team_news::{News, Standing, Told};
use crate::rules::check::history::History;
use crate::rules::check::{Kind, Moment};
use crate::rules::rule::{Enforcement, Rule, ShelfKind, Status};
use crate::store::disk::Disk;
use crate::store::records::Failure;
use crate::store::session::Waiver;
use crate::store::team;
use crate::store::team::choices::{self, Choices};
use crate::store::transaction::Transaction;
use crate::verdict::Breach;

/// For all the team's checks on one tool call.
const JUDGING_TIME: Duration = Duration::from_secs(1);

impl Rulebook {
    /// A rule as it holds for this user: a team rule that contradicts one of their checks only reminds, and so
    /// does a promoted rule in a project where it is not accepted.
    pub fn as_held(&self, mut rule: Rule) -> Rule {
        if self.awaits_acceptance(&rule) {
            rule.enforcement = rule.enforcement.min(Enforcement::Warn);
        }
        if let Some(own) = self.contradicted_by(&rule) {
            rule.fingerprint.checks = Default::default();
            rule.condition = Some(format!("the user's own rule {} allows it", own.atomic_id));
        }
        rule
    }

    fn contradicted_by(&self, rule: &Rule) -> Option<Rule> {
        if rule.shelf != ShelfKind::Team || !rule.has_checks() {
            return None;
        }
        let keys = compare::keys_of_subjects(&rule.fingerprint);
        let mut own = self.own_shelves().flat_map(|shelf| shelf.find(&keys).unwrap_or_default());
        own.find(|own| {
            own.enforcement != Enforcement::Off
                && compare::contradict(&own.fingerprint, &rule.fingerprint)
                && !self.is_overruled(own).unwrap_or(false)
        })
    }

    /// Whether the user has switched a team rule off, or has a rule that does all it does, as after sharing one.
    pub(super) fn is_idle(&self, rule: &Rule) -> Result<bool> {
        let does_as_much = |own: &Rule| {
            let is_same = own.description == rule.description && own.fingerprint.checks == rule.fingerprint.checks;
            let covers = rule.has_checks()
                && own.has_checks()
                && compare::relate(&rule.description, &rule.fingerprint, own) == Relation::Covered;
            (is_same || covers)
                && (own.enforcement >= rule.enforcement || !rule.has_checks())
                && !self.is_overruled(own).unwrap_or(true)
        };
        let keys = compare::keys_of(&rule.description, &rule.fingerprint);
        Ok(choices::is_muted(rule) || self.own_candidates(&keys)?.iter().any(does_as_much))
    }

    /// How these team rules are broken. In a hook they have a time limit, or a slow one would use up the hook's
    /// time, and with it the verdict of the user's own rules.
    pub(super) fn team_breaches(
        &self,
        rules: Vec<Rule>,
        steps: &[Step],
        scene: &Scene,
        history: &History,
        waivers: &[Waiver],
    ) -> Result<Vec<Breach>> {
        let found = if rules.is_empty() || !self.store.is_impatient() {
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
                let _ = self.store.errors().append(&Failure { timestamp: self.now, source: "team".into(), message });
                Vec::new()
            })
        };
        let mut breaches = Vec::new();
        for breach in found {
            if !self.is_idle(&breach.rule)? && self.contradicted_by(&breach.rule).is_none() {
                breaches.push(breach);
            }
        }
        Ok(breaches)
    }

    /// Sets a team rule's level for this user alone.
    pub(super) fn choose(&self, transaction: &mut Transaction, rule: &Rule, level: Enforcement) -> Result<Rule> {
        Choices::set(transaction, &choices::path(&self.project), rule, level)?;
        Ok(Rule { enforcement: level, ..rule.clone() })
    }

    /// Fails for a team rule, with what can be done instead.
    pub fn ensure_own(&self, rule: &Rule) -> Result<()> {
        anyhow::ensure!(
            rule.shelf != ShelfKind::Team,
            "{id} is the team's, so it was left as it is. Change or delete {} and commit that, \
             or run `tellonce rule set {id} warn|off` for yourself",
            self.shelf(rule.shelf).path_of(rule).display(),
            id = rule.atomic_id
        );
        Ok(())
    }

    /// What has happened to the team's rules since the user was last told. Each thing is returned once.
    pub fn team_news(&self) -> Result<News> {
        let (shelf, path) = (self.shelf(ShelfKind::Team), self.project.folder.join("team_told.json"));
        let written = files::read_if_present(&path)?;
        if written.is_none() && shelf.stamp()? == 0 {
            return Ok(News::default());
        }
        let mut told: Told = written.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let stamps = self.gather(|shelf| Ok(vec![shelf.stamp()?]))?;
        let stamp = crate::base::text::hash(&stamps);
        if std::mem::replace(&mut told.stamp, stamp) == stamp {
            return Ok(News::default());
        }
        let chosen = Choices::read(&choices::path(&self.project)).unwrap_or_default();
        let standing = |rule: Rule| {
            let (is_idle, contradicts) = (self.is_idle(&rule)?, self.contradicted_by(&rule));
            Ok(Standing { has_own_level: chosen.has(&rule), is_idle, contradicts, rule })
        };
        let active = shelf.all()?.into_iter().filter(|rule| rule.status == Status::Active);
        let news = told.catch_up(&active.map(standing).collect::<Result<Vec<_>>>()?);
        files::replace_derived(&path, &serde_json::to_vec(&told)?)?;
        Ok(news)
    }
}

fn broken(rules: Vec<Rule>, steps: &[Step], scene: &Scene, history: &History, waivers: &[Waiver]) -> Vec<Breach> {
    let moments = if rules.is_empty() { Vec::new() } else { Moment::all(steps, scene, history) };
    rules.into_iter().filter_map(|rule| Breach::find(rule, &moments, waivers, |_, _| false)).collect()
}
