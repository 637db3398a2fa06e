//! Starting slow work in the background.
//!
//! A job inherits no handle but those that it is given. A host reads a hook's output until its last copy is closed,
//! and throws it away if that takes longer than the hook may.

use std::fs::File;
use std::path::Path;
#[cfg(unix)]
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
// The standard library's passes on every handle that can be inherited.
#[cfg(windows)]
use windows_spawn::{Command, CreationFlags, SpawnOptions, Stdio};

use crate::base::platform::Platform;

/// Starts the `tellonce` that lies beside this binary.
pub fn start(arguments: &[&str], folder: &Path) -> Result<()> {
    spawn(command(arguments, folder)?.stdin(Stdio::null()))
}

/// As [`start`], for a job that works in the store and reads `input`.
pub fn start_with_input(arguments: &[&str], store: &Path, input: File) -> Result<()> {
    spawn(command(arguments, store)?.env("TELLONCE_HOME", store).stdin(input))
}

fn command(arguments: &[&str], folder: &Path) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name(Platform::CURRENT.executable("tellonce")));
    command.args(arguments).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command)
}

fn spawn(command: &mut Command) -> Result<()> {
    #[cfg(unix)]
    let started = {
        close_fds::set_fds_cloexec_threadsafe(3, &[]);
        crate::base::platform::in_own_group(command);
        command.spawn()
    };
    #[cfg(windows)]
    let started = command
        .spawn_with(SpawnOptions::new().creation_flags(CreationFlags::NEW_PROCESS_GROUP | CreationFlags::NO_WINDOW));
    started.map(drop).with_context(|| format!("cannot start {}", command.get_program().display()))
}
