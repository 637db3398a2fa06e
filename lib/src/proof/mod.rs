//! What tellonce proves of a call to its own tools: that the user said it, and what the check would stop.
//!
//! The hook sees a call first, and judges its standing. It leaves a ticket, by which the MCP server knows the
//! session. The server looks the quote up again, as the hook may not have run.

mod calls;
pub mod described;
mod said;
pub mod standing;

pub use calls::{ChangeRule, ForgetRule, Proposal, SaveRule, WaiveRule, as_yaml};
pub use said::{MID_TURN_LINES, Quote, Said, Within};
