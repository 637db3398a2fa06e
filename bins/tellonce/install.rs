//! The commands that set tellonce up, and show that it works.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tellonce_cli::commands::{Report, demo, doctor, setup, status};
use tellonce_cli::install::InstallOptions;
use tellonce_cli::{Environment, Host, Mode};

use crate::input;

#[derive(Subcommand)]
pub enum Command {
    /// Install the binaries, and register them with each host.
    ///
    /// Each host gets the hooks, the skill and the MCP server. The binaries go to ~/.tellonce/bin (TELLONCE_HOME moves
    /// that), with links in ~/.local/bin. A settings file is backed up to ~/.tellonce/backups before it is edited.
    /// Running this again is safe. `tellonce doctor` then shows that it works.
    Install {
        /// observe records and reminds, and enforce also blocks. Without it the mode stays as it is: observe, on a
        /// first install.
        #[arg(long, value_parser = mode(), ignore_case = true)]
        mode: Option<Mode>,
        /// Repeatable. Default: each one that is found. A host that you leave out, or uninstall, stays out until you name it.
        #[arg(long, value_parser = input::host(), ignore_case = true)]
        host: Vec<Host>,
        /// Where the built binaries are. Default: beside this one.
        #[arg(long, value_name = "DIR")]
        bin_dir: Option<PathBuf>,
        /// Do not fetch the 23 MB model that finds notes by their meaning. TELLONCE_MODEL_DIR names a folder that has it.
        #[arg(long)]
        no_model: bool,
        /// Show what would change, and change nothing.
        #[arg(long)]
        dry_run: bool,
    },
    /// Show that each host is wired, and name each problem with its remedy.
    ///
    /// It plays a correction and a violation through each host's registered commands, in a scratch store, and asks
    /// Codex whether it trusts the hooks. It also reads your settings, this project's and the global rule files, and
    /// the week's hook errors. Exits with 1 on a problem, and with 0 if there are only warnings.
    Doctor {
        /// Mend missing and outdated binaries, links and registrations, and hooks that are registered twice. It grants
        /// no trust, and edits no rule, no setting of tellonce's and no file of a project.
        #[arg(long)]
        fix: bool,
    },
    /// Watch a correction become a block on every host.
    ///
    /// Runs the real hook binaries in a throw-away store. It needs no host, and touches none of your files.
    Demo,
    /// Show where the files are, and the settings in force.
    ///
    /// A setting comes from the environment, else ~/.tellonce/config.json, else ~/.tellonce.config.json. TELLONCE_HOME
    /// moves ~/.tellonce.
    Paths,
    /// Remove tellonce from each host, and remove its binaries. Your rules stay.
    Uninstall {
        /// Only unregister this host, and keep the binaries; repeatable. It stays out until `tellonce install --host
        /// HOST`.
        #[arg(long, value_parser = input::host(), ignore_case = true)]
        host: Vec<Host>,
        /// Show what would change, and change nothing.
        #[arg(long)]
        dry_run: bool,
    },
}

fn mode() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["observe", "enforce", "full", "off"]).try_map(|name| name.parse::<Mode>())
}

impl Command {
    pub fn run(self, env: &Environment) -> Result<Report> {
        match self {
            Self::Install { mode, host, bin_dir, no_model, dry_run } => {
                setup::install(env, &InstallOptions { mode, hosts: host, bin_dir, no_model, dry_run })
            }
            Self::Doctor { fix } => doctor::doctor(env, fix),
            Self::Demo => demo::demo(),
            Self::Paths => status::paths(env),
            Self::Uninstall { host, dry_run } => setup::uninstall(env, &host, dry_run),
        }
    }
}
