//! Starting slow work in the background.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::platform::{self, Platform};

/// Starts the `tellonce` that lies beside this binary, with nothing that the host would wait on.
pub fn start(arguments: &[&str], folder: &Path) -> Result<()> {
    let mut command = command(arguments, folder)?;
    command.spawn().map(drop).with_context(|| format!("cannot start {}", command.get_program().display()))
}

/// The command that [`start`] starts, for a caller that has more to give it.
pub fn command(arguments: &[&str], folder: &Path) -> Result<Command> {
    let program = std::env::current_exe()?.with_file_name(Platform::CURRENT.executable("tellonce"));
    let mut command = Command::new(&program);
    command.args(arguments).current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    platform::in_own_group(&mut command);
    Ok(command)
}
