//! From the rules that a step breaks to a verdict that never traps the user.

pub mod guard;
pub mod proviso;
pub mod request;
pub mod wording;

use crate::rule::{Enforcement, Rule};
use crate::settings::Mode;
use crate::store::records::Verdict;
use crate::store::session::Session;

#[derive(Clone, Debug)]
pub struct Breach {
    pub rule: Rule,
    /// How, as a phrase: "it runs `pip install x`".
    pub violation: String,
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
    let mut verdict = |Breach { rule, .. }: &Breach| {
        let id = &rule.atomic_id;
        let blocks_so_far = streaks.get(id).map_or(0, |count| count.saturating_sub(situation.is_repeat.into()));
        match rule.enforcement {
            _ if session.this_turn.waived.contains(id) => Verdict::Waived,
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
    let ids_with = |least: Verdict| {
        let stopped = breaches.iter().zip(&verdicts).filter(|(_, verdict)| **verdict >= least);
        stopped.map(|(breach, _)| breach.rule.atomic_id.clone()).collect::<Vec<_>>()
    };
    match verdicts.iter().max() {
        Some(Verdict::Block) => session.this_turn.stopped_by = ids_with(Verdict::Block),
        Some(Verdict::Ask) => {
            session.this_turn.stopped_by = ids_with(Verdict::Ask);
            session.this_turn.asked_to_waive = ids_with(Verdict::Ask);
        }
        _ => {}
    }
    verdicts
}
