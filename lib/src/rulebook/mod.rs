//! One user's rules as one project sees them. Hooks and commands both work through this.

mod amend;
pub mod audit;
mod background;
mod change;
pub mod cited;
mod confirmation;
mod consolidation;
mod draft;
pub mod findings;
mod knowledge;
mod learning;
mod naming;
mod promotion;
pub mod pruning;
mod queue;
pub mod recall;
mod rewording;
mod save;
mod share;
mod team;
pub mod team_news;
mod undo;

use std::path::Path;

use anyhow::{Result, bail};
use chrono::{DateTime, Local, Utc};

pub use amend::Amendment;
pub use confirmation::cite;
pub use draft::Draft;
pub use naming::bans_on;
pub use queue::Answer;
pub use save::Outcome as Saving;
pub use share::Shared;

use crate::action::Step;
use crate::action::world::Scene;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::text::clip;
use crate::knowledge::memory::Notebook;
use crate::language::{compare, notice};
use crate::rules::check::history::History;
use crate::rules::check::{self, Check, Moment, Pattern};
use crate::rules::rule::{Enforcement, Rule, ShelfKind, Status, TEAM_PREFIX};
use crate::store::Store;
use crate::store::backlog::Backlog;
use crate::store::disk::Disk;
use crate::store::project::Project;
use crate::store::records::Stamp;
use crate::store::session::Waiver;
use crate::store::settings::{self, Settings};
use crate::store::shelf::{ORDERED, SKIPPED, Shelf};
use crate::verdict::Breach;

/// A search by words reads at most about this many rules, taking the rarest words first.
const MAX_CANDIDATES: usize = 60;

pub struct Rulebook {
    pub env: Environment,
    pub store: Store,
    pub project: Project,
    pub settings: Settings,
    pub now: DateTime<Utc>,
    /// The one that wins first: project, global, team.
    pub shelves: Vec<Shelf>,
}

impl Rulebook {
    /// For a command run by hand, in the working folder. It works on a store that cannot be written to, or on none.
    pub fn open(env: &Environment) -> Result<Self> {
        let has_store = env.store_root().is_ok();
        let mut book =
            Self::at(env, if has_store { Store::open(env) } else { Store::nowhere() }?, env.working_dir(), None);
        book.settings.problems.retain(|_| has_store);
        // So that half a change is never shown. It cannot be helped in a store that cannot be written to.
        let _ = book.store.recover();
        book.revalidate()?;
        Ok(book)
    }

    pub fn open_to_change(env: &Environment) -> Result<Self> {
        let mut book = Self::at(env, Store::open(env)?, env.working_dir(), None);
        book.settle()?;
        book.revalidate()?;
        book.follow_rewordings()?;
        Ok(book)
    }

    /// As [`Self::open`], with the checks of rules that were reworded by hand brought up to date.
    pub fn open_current(env: &Environment) -> Result<Self> {
        let book = Self::open(env)?;
        // On a store that cannot be written to, their old checks are still out of force.
        let _ = book.follow_rewordings();
        Ok(book)
    }

    /// Reads no rule yet, and writes nothing.
    pub fn at(env: &Environment, store: Store, cwd: &Path, session_start: Option<&Path>) -> Self {
        let project = Project::locate(&store, env, cwd, session_start);
        let settings = Settings::load(env, Some(&project.key));
        Self { env: env.clone(), shelves: shelves(&store, &project), store, project, settings, now: env.now() }
    }

    /// Follows a change of the project's remote, and completes any change that a crash cut short.
    pub fn settle(&mut self) -> Result<()> {
        self.store.establish()?;
        // First, as the change names its files by where they were.
        self.store.recover()?;
        let old_key = self.project.settle(&self.store)?;
        let backlog = Backlog::of_old_keys(&self.project);
        for item in backlog.abandoned() {
            // Its failure was reported the first time, and must not stop every later command.
            let _ = self.follow(&item.text).and_then(|()| backlog.strike_off(item));
        }
        let Some(old_key) = old_key else { return Ok(()) };
        self.shelves = shelves(&self.store, &self.project);
        let written_down = backlog.add(old_key.clone());
        self.follow(&old_key)?;
        backlog.strike_off(written_down?)
    }

    /// Takes over what is kept outside the project's folder, under its earlier key.
    fn follow(&self, old_key: &str) -> Result<()> {
        let adopt = |notebook: &Notebook| notebook.adopt(old_key);
        let moved = [
            settings::move_project_mode(&self.env, old_key, &self.project.key).map(drop),
            self.rekey_acceptances(old_key),
            self.rekey_learned(old_key),
            self.store.rekey_history(old_key, &self.project.key),
            Notebook::if_present(&self.store, &self.project.key, self.now, adopt).map(drop),
        ];
        moved.into_iter().collect()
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

    pub fn scene(&self, cwd: &Path) -> Scene<'static> {
        Scene { world: &Disk, root: self.project.root.clone(), cwd: cwd.to_owned(), home: self.env.user_home().ok() }
    }

    pub fn today(&self) -> String {
        self.now.with_timezone(&Local).date_naive().to_string()
    }

    pub fn stamp(&self, host: Option<Host>, session: &str, turn: u32) -> Stamp {
        Stamp { timestamp: self.now, host, session_id: session.to_owned(), turn, project: self.project.key.clone() }
    }

    /// `team`, `global` or `project:<name>`.
    pub fn scope(&self, shelf: ShelfKind) -> String {
        match shelf {
            ShelfKind::Team => "team".to_owned(),
            ShelfKind::Global => "global".to_owned(),
            ShelfKind::Project => format!("project:{}", self.project.name),
        }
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

    /// What is wrong with the settings and the rule files.
    pub fn problems(&self) -> Result<Vec<String>> {
        Ok([self.settings.problems.clone(), self.gather(Shelf::problems)?].concat())
    }

    /// The rule with an id or a `uid`; an active one if there is one.
    pub fn rule(&self, id: &str) -> Result<Rule> {
        let mut found = self.gather(|shelf| shelf.with_id(id))?;
        if found.iter().any(|rule| rule.status == Status::Active) {
            found.retain(|rule| rule.status == Status::Active);
        }
        match &found[..] {
            [] if !self.shelf(ShelfKind::Team).with_id(&format!("{TEAM_PREFIX}{id}"))?.is_empty() => {
                bail!("you have no rule with the id {id:?}; the team's is {TEAM_PREFIX}{id}")
            }
            [] => {
                let mut skipped = self.gather(Shelf::problems)?;
                skipped.retain(|problem| problem.ends_with(SKIPPED));
                let cause = skipped.iter().take(5).fold(String::new(), |text, problem| text + "\n" + problem);
                bail!("no rule has the id {id:?} here; `tellonce rule list` shows them{cause}")
            }
            [first, _, ..] if first.status == Status::Active => {
                let name = |rule: &Rule| match rule.shelf {
                    ShelfKind::Team => crate::store::team::choices::name(rule),
                    _ => rule.uid.clone().unwrap_or_else(|| rule.file.clone()),
                };
                let named = |rule: &Rule| format!("{} (\"{}\")", name(rule), clip(&rule.description, 60));
                let names: Vec<String> = found.iter().take(5).map(named).collect();
                bail!("several rules have the id {id}; name one as {}", names.join(" or "))
            }
            [first, ..] => Ok(self.as_held(first.clone())),
        }
    }

    pub fn active_rule(&self, id: &str) -> Result<Rule> {
        let rule = self.rule(id)?;
        anyhow::ensure!(
            rule.status == Status::Active,
            "{id} is {}; `tellonce rule list` shows the active rules",
            crate::rules::rule::word(&rule.status)
        );
        Ok(rule)
    }

    /// The active rules under the rarer of these keys, with those of the team's that add to the user's own.
    pub fn candidates(&self, keys: &[String]) -> Result<Vec<Rule>> {
        let mut team = rarer(self.shelf(ShelfKind::Team), keys)?;
        team.retain(|rule| !self.is_idle(rule).unwrap_or(false));
        Ok(self.own_candidates(keys)?.into_iter().chain(team.into_iter().map(|rule| self.as_held(rule))).collect())
    }

    /// As [`Self::candidates`], without the team's: what the user says is kept whatever a repository holds.
    pub fn own_candidates(&self, keys: &[String]) -> Result<Vec<Rule>> {
        Ok(self.own_shelves().map(|shelf| rarer(shelf, keys)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The active rules that a text such as "the pip rule" refers to.
    pub fn matching(&self, text: &str) -> Result<Vec<Rule>> {
        let parts: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').collect();
        let in_full = |id: &&str| {
            if text.contains(&format!("{TEAM_PREFIX}{id}")) { format!("{TEAM_PREFIX}{id}") } else { (*id).to_owned() }
        };
        let ids = parts.iter().filter(|word| word.matches('-').count() == 2).map(in_full);
        let cited: Vec<Rule> = ids.filter_map(|id| self.active_rule(&id).ok()).collect();
        if !cited.is_empty() {
            return Ok(cited);
        }
        let words = notice::topic_words(text);
        Ok(compare::best_matches(&words, self.candidates(&compare::word_keys(&words))?))
    }

    /// The commands that order checks wait for or hold back, and those that the checks on `steps` name.
    pub fn watched_commands(&self, steps: &[Step]) -> Result<Vec<Pattern>> {
        let mut keys = check::keys_of(steps);
        keys.retain(|key| key.starts_with("run:"));
        keys.insert(ORDERED.to_owned());
        Ok(self.gather(|shelf| shelf.find(&keys))?.iter().flat_map(|rule| rule.fingerprint.commands()).collect())
    }

    pub fn has_checks_for(&self, steps: &[Step]) -> Result<bool> {
        let counts = self.gather(|shelf| check::keys_of(steps).iter().map(|key| shelf.count(key)).collect())?;
        Ok(counts.iter().any(|count| *count > 0))
    }

    /// The rules that these steps break.
    pub fn breaches(
        &self,
        steps: &[Step],
        scene: &Scene,
        history: &History,
        waivers: &[Waiver],
    ) -> Result<Vec<Breach>> {
        let keys = check::keys_of(steps);
        let moments = Moment::all(steps, scene, history);
        let mut rules = self.gather(|shelf| shelf.find(&keys))?;
        rules.retain(|rule| rule.enforcement != Enforcement::Off);
        for rule in rules.iter_mut().filter(|rule| rule.is_redacted) {
            if let Ok(whole) = self.shelf(rule.shelf).load(rule) {
                rule.fingerprint = whole.rule.fingerprint;
            }
        }
        let (team, own): (Vec<Rule>, Vec<Rule>) = rules.into_iter().partition(|rule| rule.shelf == ShelfKind::Team);
        let mut breaches = Vec::new();
        for rule in own {
            let found = Breach::find(rule, &moments, waivers, |check, moment| self.gives_way(check, moment));
            let Some(breach) = found else { continue };
            if !self.is_overruled(&breach.rule)? {
                breaches.push(Breach { rule: self.as_held(breach.rule), ..breach });
            }
        }
        breaches.extend(self.team_breaches(team, steps, scene, history, waivers)?);
        Ok(breaches)
    }

    /// Beside "in legacy/ use npm, not pnpm", the ban on npm does not hold there, or both would be forbidden.
    fn gives_way(&self, check: &Check, moment: &Moment) -> bool {
        let keys: Vec<String> = check.kind.judge().keys().iter().map(|key| format!("about:{key}")).collect();
        let asks_for_it = |other: &Check| compare::asks_in_place(other, check) && other.when.holds(moment);
        matches!(&check.kind, check::Kind::Command(command) if !command.prefer.is_empty())
            && self
                .own_candidates(&keys)
                .unwrap_or_default()
                .iter()
                .any(|rule| rule.fingerprint.checks.iter().any(asks_for_it))
    }

    /// On the same subject the project's rule beats the global one, and the user's own makes the team's needless.
    pub fn is_overruled(&self, rule: &Rule) -> Result<bool> {
        let project = self.shelf(ShelfKind::Project);
        match rule.shelf {
            ShelfKind::Project => return Ok(false),
            ShelfKind::Team => return self.is_idle(rule),
            ShelfKind::Global => {}
        }
        let contradicts = |other: &Rule| {
            other.enforcement > Enforcement::Warn && compare::contradict(&other.fingerprint, &rule.fingerprint)
        };
        let mut keys = compare::keys_of_subjects(&rule.fingerprint);
        keys.retain(|key| project.count(key).is_ok_and(|count| count <= MAX_CANDIDATES));
        Ok(project.count(&format!("overrides:{}", rule.atomic_id))? > 0 || project.find(&keys)?.iter().any(contradicts))
    }
}

fn shelves(store: &Store, project: &Project) -> Vec<Shelf> {
    let folders = [(ShelfKind::Project, &*project.folder), (ShelfKind::Global, store.root())];
    let own = folders.map(|(kind, folder)| Shelf::new(store, kind, folder.join("memory")));
    own.into_iter().chain([Shelf::of_team(store, project)]).collect()
}

fn rarer(shelf: &Shelf, keys: &[String]) -> Result<Vec<Rule>> {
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
