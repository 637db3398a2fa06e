//! `dashboard`: is it on, what has it learned, and is it helping?
//!
//! `status` gathers the facts, which `screen` and `page` show. `line` runs too often for that, and gathers less.

mod activity;
mod line;
mod next_step;
mod page;
mod repeats;
mod screen;
mod status;
mod story;
mod terminal;

use std::io::Write;

use anyhow::Result;
pub use line::line;
pub use page::page;
use status::Status;
use terminal::Terminal;

use super::Report;
use crate::base::environment::Environment;
use crate::rulebook::open;

/// The screen as plain text, and its facts as JSON.
pub fn dashboard(env: &Environment) -> Result<Report> {
    let cx = open::to_read(env)?;
    let status = Status::gather(&cx)?;
    let mut json = status.json();
    json["each_rule"] = status.rules.iter().map(|rule| serde_json::json!(story::Story::of(&status, rule))).collect();
    Ok(Report::new(screen::draw(&status, Terminal::PIPE), json))
}

/// Prints the screen itself, as a report's text can hold no colour. With `all`, nothing is left out for lack of room.
pub fn print(env: &Environment, all: bool) -> Result<Report> {
    let cx = open::to_read(env)?;
    let terminal = Terminal::of_stdout(env);
    let terminal = if all { terminal.endless() } else { terminal };
    writeln!(std::io::stdout().lock(), "{}", screen::draw(&Status::gather(&cx)?, terminal))?;
    Ok(Report::plain(""))
}
