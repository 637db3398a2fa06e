//! From the rules that a step breaks to a verdict that never traps the user.

pub mod breaches;
pub mod doubts;
pub mod guard;
pub mod hook;
mod ours;
pub mod proviso;
mod switching_off;
pub mod ticket;
pub mod wording;

use crate::action::Action;
use crate::base::text;
use crate::rules::check::{Check, Example, HOW_TO_PROVE, Moment, Place, When};
use crate::rules::rule::{Enforcement, Rule};
use crate::store::records::Verdict;
use crate::store::session::{Blocked, Session, Waiver};
use crate::store::settings::Mode;

#[derive(Clone, Debug)]
pub struct Breach {
    pub rule: Rule,
    /// How, as a phrase: "it runs `pip install x`".
    pub violation: String,
    /// The same, as it may be written down.
    pub record: String,
    /// Every step that breaks it has been waived.
    pub is_waived: bool,
    pub example: Option<Example>,
    pub places: Vec<Place>,
}

impl Breach {
    /// The first step that breaks the rule and is not waived, or else the first that is.
    pub fn find(
        rule: &Rule,
        moments: &[Moment],
        waivers: &[Waiver],
        gives_way: impl Fn(&Check, &Moment) -> bool,
    ) -> Option<Self> {
        let mut waived = None;
        for (moment, check) in
            moments.iter().flat_map(|it| rule.fingerprint.checks.iter().map(move |check| (it, check)))
        {
            let (violation, places) = (check.violation(moment), moment.take_places());
            let Some(violation) = violation.filter(|_| !gives_way(check, moment) && !is_named_way(rule, moment)) else {
                continue;
            };
            let covers = |waiver: &Waiver| {
                waiver.rule == rule.atomic_id
                    && (waiver.only.is_empty() || moment.is_among(&waiver.only))
                    && waiver.violation.as_ref().is_none_or(|it| *it == mark(&violation))
            };
            let is_waived = waivers.iter().any(covers);
            if is_waived && waived.is_some() {
                continue;
            }
            let record = wording::fit(&moment.as_record(&violation, &rule.fingerprint));
            let example = moment.as_example(&record, &rule.fingerprint, check.when != When::default());
            let breach = Self { rule: rule.clone(), violation, record, is_waived, example, places };
            if !is_waived {
                return Some(breach);
            }
            waived = Some(breach);
        }
        waived
    }
}

/// Whether the step is in a script that the rule itself gives as the thing to run.
fn is_named_way(rule: &Rule, moment: &Moment) -> bool {
    let Action::Run(run) = &moment.step.action else { return false };
    let is_named = |script: &String| {
        let spellings = [script.clone(), script.replacen(" run ", " ", 1)];
        rule.fingerprint
            .instead
            .iter()
            .chain([&rule.description])
            .any(|text| spellings.iter().any(|it| text.contains(it)))
    };
    run.is_projects && run.through.iter().any(is_named)
}

/// Tells one way to break a rule from another, and is too short to give a value in it away.
fn mark(violation: &str) -> String {
    format!("{:x}", text::short_hash(violation.trim_end_matches(HOW_TO_PROVE)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    BeforeTool,
    Stop,
    /// A Stop after the agent has already been sent back in this turn.
    LastStop,
}

#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub mode: Mode,
    pub occasion: Occasion,
    pub streak_limit: u32,
    /// The host has delivered this event before, and it has been counted.
    pub is_repeat: bool,
}

/// One verdict for each breach. Counts the streaks, and notes what a "yes" from the user would waive.
pub fn decide(breaches: &[Breach], situation: Situation, session: &mut Session) -> Vec<Verdict> {
    let at_stop = situation.occasion != Occasion::BeforeTool;
    let streaks = if at_stop { &mut session.stop_streaks } else { &mut session.tool_streaks };
    let mut verdict = |Breach { rule, is_waived, .. }: &Breach| {
        let id = &rule.atomic_id;
        let blocks_so_far = streaks.get(id).map_or(0, |count| count.saturating_sub(situation.is_repeat.into()));
        match rule.enforcement {
            _ if *is_waived => Verdict::Waived,
            Enforcement::Off | Enforcement::Warn => Verdict::Warn,
            _ if !situation.mode.blocks() => Verdict::WouldBlock,
            Enforcement::Ask if at_stop => Verdict::Warn,
            Enforcement::Ask => Verdict::Ask,
            Enforcement::Block if situation.occasion == Occasion::LastStop => Verdict::Unmet,
            Enforcement::Block => {
                streaks.insert(id.clone(), blocks_so_far.saturating_add(1));
                match blocks_so_far < situation.streak_limit {
                    true => Verdict::Block,
                    false if at_stop => Verdict::StreakBypass,
                    false => Verdict::Ask,
                }
            }
        }
    };
    let verdicts: Vec<Verdict> = breaches.iter().map(&mut verdict).collect();
    if verdicts.iter().all(|verdict| matches!(verdict, Verdict::Waived | Verdict::Warn)) {
        streaks.clear();
    }
    let turn = &mut session.this_turn;
    let strictest = verdicts.iter().max().copied().filter(|verdict| *verdict >= Verdict::Ask);
    for (breach, _) in breaches.iter().zip(&verdicts).filter(|(_, verdict)| Some(**verdict) == strictest) {
        let rule = breach.rule.atomic_id.clone();
        if strictest == Some(Verdict::Ask) && !turn.asked_to_waive.contains(&rule) {
            turn.asked_to_waive.push(rule.clone());
        }
        turn.blocked.retain(|earlier| earlier.rule != rule);
        let (violation, example) = (breach.record.clone(), breach.example.clone());
        turn.blocked.push(Blocked { rule, violation, mark: mark(&breach.violation), example });
    }
    verdicts
}
