//! Running the `tellonce` that lies beside this binary: in the background, for an answer, or in its place.
//!
//! A job inherits no handle but those that it is given. A host reads a hook's output until its last copy is closed,
//! and throws it away if that takes longer than the hook may.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
#[cfg(unix)]
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
// The standard library's passes on every handle that can be inherited.
#[cfg(windows)]
use windows_spawn::{Command, CreationFlags, SpawnOptions, Stdio};

use crate::base::platform::{Platform, real_path};

fn path() -> Result<PathBuf> {
    path_of("tellonce")
}

fn path_of(binary: &str) -> Result<PathBuf> {
    // On macOS it is the path of the link that we were started by.
    let own = std::env::current_exe()?;
    Ok(real_path(&own).unwrap_or(own).with_file_name(Platform::CURRENT.executable(binary)))
}

/// Opens the first argument of a `tellonce` that is to act as another of our commands.
pub const ON_BEHALF_OF: &str = "--on-behalf-of=";

/// For a command that needs most of what `tellonce` holds, and would otherwise be a second copy of it.
pub fn hand_over(name: &str) -> ExitCode {
    let run = || -> Result<ExitCode> {
        let mut command = std::process::Command::new(path()?);
        command.arg(format!("{ON_BEHALF_OF}{name}")).args(std::env::args_os().skip(1));
        #[cfg(unix)]
        let ended = Err(std::os::unix::process::CommandExt::exec(&mut command));
        #[cfg(not(unix))]
        let ended = command.status().map(|status| ExitCode::from(status.code().unwrap_or(1) as u8));
        ended.with_context(|| format!("cannot start {}", command.get_program().display()))
    };
    run().unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "{name}: {error:#}. Install tellonce again.");
        ExitCode::FAILURE
    })
}

/// With a pipe at each end.
pub fn converse(arguments: &[&str]) -> Result<std::process::Child> {
    converse_with("tellonce", arguments)
}

pub fn converse_with(binary: &str, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Result<std::process::Child> {
    let (program, piped) = (path_of(binary)?, std::process::Stdio::piped);
    let started =
        std::process::Command::new(&program).args(arguments).stdin(piped()).stdout(piped()).stderr(piped()).spawn();
    started.with_context(|| format!("cannot start {}", program.display()))
}

/// What `subcommand` prints when it is given `input`.
pub fn ask(subcommand: &str, input: &[u8]) -> Result<Vec<u8>> {
    let mut child = converse(&[subcommand])?;
    child.stdin.take().context("it takes no input")?.write_all(input)?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

pub fn start(arguments: &[&str], folder: &Path) -> Result<()> {
    spawn(command(arguments, folder)?.stdin(Stdio::null()))
}

/// As [`start`], for a job that works in the store and reads `input`.
pub fn start_with_input(arguments: &[&str], store: &Path, input: File) -> Result<()> {
    spawn(command(arguments, store)?.env("TELLONCE_HOME", store).stdin(input))
}

fn command(arguments: &[&str], folder: &Path) -> Result<Command> {
    let mut command = Command::new(path()?);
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
