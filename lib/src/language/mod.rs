//! Reading sentences: noticing an order, compiling it, and comparing it with another.

pub mod compare;
pub mod compile;
pub mod instructions;
pub mod lex;
pub mod notice;
pub mod spelling;
pub mod tokens;
