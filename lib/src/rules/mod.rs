//! What a rule is, and how its checks judge a step.

pub mod check;
pub mod id;
pub mod key;
pub mod origin;
pub mod relation;
pub mod rule;
