//! `tellonce read`, for a hook that has no sentence reader of its own.

use std::io::{Read, Write};

use anyhow::Result;

use super::Report;
use crate::base::environment::Environment;
use crate::hooks::answers;

pub fn read(env: &Environment) -> Result<Report> {
    let mut request = Vec::new();
    std::io::stdin().read_to_end(&mut request)?;
    std::io::stdout().write_all(&answers::serve(env, &request)?)?;
    Ok(Report::plain(""))
}
