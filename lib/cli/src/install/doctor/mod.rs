//! Finds what keeps tellonce from working on this machine, and mends what needs no decision of the user's.

mod binaries;
mod duplicates;
mod git;
mod hosts;
mod round_trip;
mod store;
mod trust;

use std::path::PathBuf;

use anyhow::Result;
pub(super) use duplicates::project_root;
use serde::Serialize;

use super::layout::Layout;
use super::{Report, plugin};
use crate::base::environment::Environment;
use crate::base::files::private_dir;
use crate::base::host::Host;
use crate::install::registrar::registrar;

#[derive(Default, Serialize)]
pub struct Checkup {
    pub checks: Vec<Check>,
    pub problems: Vec<Problem>,
}

/// One part of the installation.
#[derive(Serialize)]
pub struct Check {
    pub subject: String,
    pub state: State,
    /// What was seen to work, or why nothing was tried.
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Absent,
    Ok,
    /// It works, and there is something to know.
    Warning,
    Problem,
}

#[derive(Clone, Serialize)]
pub struct Problem {
    /// The kind, for programs.
    pub code: &'static str,
    pub severity: State,
    pub subject: String,
    pub message: String,
    pub remedy: String,
    #[serde(rename = "fixable", serialize_with = "is_some")]
    pub mend: Option<Mend>,
}

#[derive(Clone, PartialEq)]
pub enum Mend {
    CopyBinaries {
        from: PathBuf,
    },
    Link,
    Register(Host),
    /// Take our hooks out of one of the user's own files.
    Unhook(PathBuf),
}

/// What `--fix` did.
#[derive(Default)]
pub struct Treatment {
    pub fixed: Vec<Problem>,
    pub done: Report,
}

/// What one part's examination came to.
#[derive(Default)]
struct Found {
    /// `None` for a part that is not there and need not be.
    detail: Option<String>,
    problems: Vec<Problem>,
}

pub fn examine(env: &Environment) -> Result<Checkup> {
    let layout = Layout::new(env)?;
    let mut checkup = Checkup::default();
    // In these two cases every other finding would mislead, and mending it would do harm.
    if let Some(problem) = hosts::other_store(&layout).or_else(|| binaries::newer_release(&layout)) {
        checkup.add("Installation", Found { detail: Some("not examined".into()), problems: vec![problem] });
        return Ok(checkup);
    }
    checkup.add("Binaries", binaries::examine(&layout));
    let mut found = Host::ALL.map(|host| hosts::examine(env, &layout, host));
    if found.iter().all(|it| it.detail.is_none()) {
        let remedy = format!("Install {}, then run `tellonce install --host HOST`.", Host::list(|host| host, "or"));
        let problem = Problem::new("no-host", "tellonce is registered with no host.", remedy);
        checkup.add("Hosts", Found { detail: Some("none".into()), problems: vec![problem] });
    } else {
        Host::ALL.iter().zip(&mut found).for_each(|(host, it)| checkup.add(&host.to_string(), std::mem::take(it)));
    }
    git::examine(env).into_iter().for_each(|found| checkup.add("Git", found));
    for (subject, found) in store::examine(env) {
        checkup.add(subject, found);
    }
    Ok(checkup)
}

/// Mends what it can, and examines again.
pub fn treat(env: &Environment) -> Result<(Treatment, Checkup)> {
    let layout = Layout::new(env)?;
    let (mut treatment, mut tried) = (Treatment::default(), Vec::new());
    let mut checkup = examine(env)?;
    // One problem can hide another, as a lost registration does a second one.
    loop {
        let tried_before = tried.len();
        for mend in checkup.problems.iter().filter_map(|problem| problem.mend.as_ref()) {
            if !tried.contains(mend) {
                tried.push(mend.clone());
                let failure = mend.apply(&layout, &mut treatment.done).err();
                treatment.done.errors.extend(failure.map(|error| format!("{error:#}")));
            }
        }
        if tried.len() == tried_before {
            return Ok((treatment, checkup));
        }
        let before = std::mem::replace(&mut checkup, examine(env)?).problems;
        let remains = |old: &Problem| checkup.problems.iter().any(|it| (it.code, &it.mend) == (old.code, &old.mend));
        treatment.fixed.extend(before.into_iter().filter(|old| old.mend.is_some() && !remains(old)));
    }
}

impl Mend {
    fn apply(&self, layout: &Layout, done: &mut Report) -> Result<()> {
        private_dir(&layout.store)?;
        let plan = match self {
            Mend::CopyBinaries { from } => super::binaries::install(layout, Some(from), super::Receipt::read(layout))?,
            Mend::Link => super::binaries::link(layout),
            Mend::Register(host) => {
                done.carry_out(plugin::write_folder(layout)?, layout)?;
                registrar(layout, *host).register()?
            }
            Mend::Unhook(path) => duplicates::unhook(path.clone())?,
        };
        done.carry_out(plan, layout)
    }
}

impl Checkup {
    pub fn is_healthy(&self) -> bool {
        self.problems.iter().all(|problem| problem.severity < State::Problem)
    }

    fn add(&mut self, subject: &str, found: Found) {
        let unharmed = if found.detail.is_some() { State::Ok } else { State::Absent };
        let state = found.problems.iter().map(|problem| problem.severity).max().unwrap_or(unharmed);
        let detail = found.detail.unwrap_or_else(|| "not installed, or left out by you".to_owned());
        self.checks.push(Check { subject: subject.to_owned(), state, detail });
        self.problems.extend(found.problems.into_iter().map(|it| Problem { subject: subject.to_owned(), ..it }));
    }
}

impl Problem {
    fn new(code: &'static str, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        let (message, remedy) = (message.into(), remedy.into());
        Self { code, severity: State::Problem, subject: String::new(), message, remedy, mend: None }
    }

    fn mendable(code: &'static str, message: impl Into<String>, mend: Mend) -> Self {
        let effect = match &mend {
            Mend::CopyBinaries { from } => format!("installs the binaries in {}", from.display()),
            Mend::Link => "makes the links".to_owned(),
            Mend::Register(_) => "writes the registration as `tellonce install` does".to_owned(),
            Mend::Unhook(_) => "takes them out of that file".to_owned(),
        };
        Self { mend: Some(mend), ..Self::new(code, message, format!("Run `tellonce doctor --fix`, which {effect}.")) }
    }

    fn only_a_warning(self) -> Self {
        Self { severity: State::Warning, ..self }
    }
}

fn is_some<S: serde::Serializer>(mend: &Option<Mend>, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_bool(mend.is_some())
}
