//! What is concluded from many signals over time. `docs/rules.md` describes the behaviour.
//!
//! Nothing here touches a file or a clock: `store::learned` keeps the state, and `rulebook` joins the two.

pub mod correction;
pub mod kinship;
pub mod pattern;
pub mod profile;
pub mod reflection;
#[cfg(test)]
mod tests;

use chrono::{DateTime, TimeDelta, Utc};

/// After this long without being confirmed, what was only inferred is let go.
const STALE_AFTER: TimeDelta = TimeDelta::days(30);

pub fn is_stale(confirmed: DateTime<Utc>, now: DateTime<Utc>) -> bool {
    now - confirmed > STALE_AFTER
}
