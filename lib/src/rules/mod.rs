//! What a rule is, and how its checks judge a step.

pub mod check;
pub mod origin;
pub mod rule;
