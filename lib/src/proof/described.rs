//! What the agent is told of the tools that write rules.

pub const SAVE_RULE: &str = include_str!("../../data/agent/save_rule.txt");
pub const CHANGE_RULE: &str = include_str!("../../data/agent/change_rule.txt");
pub const WAIVE_RULE: &str = include_str!("../../data/agent/waive_rule.txt");
pub const REVIEW: &str = include_str!("../../data/agent/review.txt");
