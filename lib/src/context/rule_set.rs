//! The rules that one project sees, to be read only.

use anyhow::{Result, bail, ensure};

use crate::action::Step;
use crate::base::text::clip;
use crate::rules::check::Pattern;
use crate::rules::key::{self, Key, Subject};
use crate::rules::rule::{Rule, ShelfKind, Status, TEAM_PREFIX, word};
use crate::store::Store;
use crate::store::project::Project;
use crate::store::shelf::{SKIPPED, Shelf};
use crate::store::team::choices;

/// A search reads at most about this many rules, taking the rarest keys first.
pub(super) const MAX_CANDIDATES: usize = 60;

pub struct RuleSet {
    /// The one that wins first: project, global, team.
    pub shelves: Vec<Shelf>,
    pub(super) project_key: String,
}

impl RuleSet {
    pub fn of(store: &Store, project: &Project) -> Self {
        let folders = [(ShelfKind::Project, &*project.folder), (ShelfKind::Global, store.root())];
        let own = folders.map(|(kind, folder)| Shelf::new(store, kind, folder.join("memory")));
        let shelves = own.into_iter().chain([Shelf::of_team(store, project)]).collect();
        Self { shelves, project_key: project.key.clone() }
    }

    pub fn revalidate(&self) -> Result<()> {
        self.shelves.iter().try_for_each(Shelf::revalidate)
    }

    pub fn shelf(&self, kind: ShelfKind) -> &Shelf {
        self.shelves.iter().find(|shelf| shelf.kind == kind).expect("there is a shelf of every kind")
    }

    /// The user's own shelves, which are the only ones to change.
    pub fn own_shelves(&self) -> impl Iterator<Item = &Shelf> {
        self.shelves.iter().filter(|shelf| shelf.kind != ShelfKind::Team)
    }

    fn gather<T>(&self, from: impl Fn(&Shelf) -> Result<Vec<T>>) -> Result<Vec<T>> {
        Ok(self.shelves.iter().map(from).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Every rule, whatever its status, the team's too.
    pub fn all(&self) -> Result<Vec<Rule>> {
        Ok(self.gather(Shelf::all)?.into_iter().map(|rule| self.as_held(rule)).collect())
    }

    pub fn active(&self) -> Result<Vec<Rule>> {
        Ok(self.all()?.into_iter().filter(|rule| rule.status == Status::Active).collect())
    }

    /// The rule with an id or a `uid`; an active one if there is one.
    pub fn by_id(&self, id: &str) -> Result<Rule> {
        let mut found = self.gather(|shelf| shelf.with_id(id))?;
        if found.iter().any(|rule| rule.status == Status::Active) {
            found.retain(|rule| rule.status == Status::Active);
        }
        match &found[..] {
            [] if !self.shelf(ShelfKind::Team).with_id(&format!("{TEAM_PREFIX}{id}"))?.is_empty() => {
                bail!("you have no rule with the id {id:?}; the team's is {TEAM_PREFIX}{id}")
            }
            [] => {
                let mut skipped = self.problems()?;
                skipped.retain(|problem| problem.ends_with(SKIPPED));
                let cause = skipped.iter().take(5).fold(String::new(), |text, problem| text + "\n" + problem);
                bail!("no rule has the id {id:?} here; `tellonce rule list` shows them{cause}")
            }
            [first, _, ..] if first.status == Status::Active => {
                let name = |rule: &Rule| match rule.shelf {
                    ShelfKind::Team => choices::name(rule),
                    _ => rule.uid.clone().unwrap_or_else(|| rule.file.clone()),
                };
                let named = |rule: &Rule| format!("{} (\"{}\")", name(rule), clip(&rule.description, 60));
                let names: Vec<String> = found.iter().take(5).map(named).collect();
                bail!("several rules have the id {id}; name one as {}", names.join(" or "))
            }
            [first, ..] => Ok(self.as_held(first.clone())),
        }
    }

    pub fn active_by_id(&self, id: &str) -> Result<Rule> {
        let rule = self.by_id(id)?;
        ensure!(
            rule.status == Status::Active,
            "{id} is {}; `tellonce rule list` shows the active rules",
            word(&rule.status)
        );
        Ok(rule)
    }

    /// The active rules under the rarer of these keys, with those of the team's that add to the user's own.
    pub fn candidates(&self, keys: &[Key]) -> Result<Vec<Rule>> {
        let mut team = rarer(self.shelf(ShelfKind::Team), keys)?;
        team.retain(|rule| !self.is_idle(rule).unwrap_or(false));
        Ok(self.own_candidates(keys)?.into_iter().chain(team.into_iter().map(|rule| self.as_held(rule))).collect())
    }

    /// As [`Self::candidates`], without the team's: what the user says is kept whatever a repository holds.
    pub fn own_candidates(&self, keys: &[Key]) -> Result<Vec<Rule>> {
        Ok(self.own_shelves().map(|shelf| rarer(shelf, keys)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// What is wrong with the rule files.
    pub fn problems(&self) -> Result<Vec<String>> {
        self.gather(Shelf::problems)
    }

    /// Changes whenever a rule file does.
    pub fn stamps(&self) -> Result<Vec<u64>> {
        self.shelves.iter().map(Shelf::stamp).collect()
    }

    /// The rules with a check that these steps could break.
    pub fn watching(&self, steps: &[Step]) -> Result<Vec<Rule>> {
        let keys = key::watching(steps);
        self.gather(|shelf| shelf.find(&keys))
    }

    /// The commands that order checks wait for or hold back, and those that the checks on `steps` name.
    pub fn watched_commands(&self, steps: &[Step]) -> Result<Vec<Pattern>> {
        let mut keys = key::watching(steps);
        keys.retain(|key| matches!(key, Key::Watches(Subject::Program(_) | Subject::AnyProgram)));
        keys.insert(Key::HasOrderCheck);
        Ok(self.gather(|shelf| shelf.find(&keys))?.iter().flat_map(|rule| rule.fingerprint.commands()).collect())
    }

    pub fn has(&self, key: &Key) -> Result<bool> {
        self.shelves.iter().try_fold(false, |has, shelf| Ok(has || shelf.count(key)? > 0))
    }

    /// Fails for a team rule, with what can be done instead.
    pub fn ensure_own(&self, rule: &Rule) -> Result<()> {
        ensure!(
            rule.shelf != ShelfKind::Team,
            "{id} is the team's, so it was left as it is. Change or delete {} and commit that, \
             or run `tellonce rule set {id} warn|off` for yourself",
            self.shelf(rule.shelf).path_of(rule).display(),
            id = rule.atomic_id
        );
        Ok(())
    }
}

/// The rules of one shelf under the rarer of these keys.
pub fn rarer(shelf: &Shelf, keys: &[Key]) -> Result<Vec<Rule>> {
    if shelf.stamp()? == 0 {
        return Ok(Vec::new());
    }
    let mut counted = keys.iter().map(|key| Ok((shelf.count(key)?, key))).collect::<Result<Vec<_>>>()?;
    counted.retain(|(count, _)| *count > 0);
    counted.sort();
    let mut total = 0;
    counted.retain(|(count, _)| {
        total += count;
        total <= MAX_CANDIDATES || (total == *count && total <= 5 * MAX_CANDIDATES)
    });
    shelf.find(counted.iter().map(|(_, key)| *key))
}
