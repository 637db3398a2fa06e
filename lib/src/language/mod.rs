//! Reading sentences: noticing an order, compiling it, and comparing it with another.

pub mod compare;
pub mod compile;
pub mod notice;
pub mod spelling;
pub mod tokens;
