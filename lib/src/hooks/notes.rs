//! Puts notes into the model's context, each once a session.

use anyhow::Result;

use super::Call;
use crate::memory::database;

pub fn about_prompt(call: &mut Call) -> Result<()> {
    database::open_if_present(&call.book.store)?;
    call.outcome.notices.extend(database::take_news(&call.book.store).map(|news| format!("tellonce: {news}.")));
    Ok(())
}
