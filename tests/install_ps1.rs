//! `install.ps1` under PowerShell 7, in a scratch HOME. `.ci/run` provides `pwsh` and runs these.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A folder that holds the script, a HOME and a PATH. Its name is one that careless PowerShell trips over.
struct Unpacked(TempDir);

impl Unpacked {
    fn new() -> Self {
        let root = Self(tempfile::Builder::new().prefix("O'Neil [1] $x 规则 ").tempdir().unwrap());
        fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/install.ps1"), root.path("install.ps1")).unwrap();
        fs::create_dir(root.path("home")).unwrap();
        // conda-forge's `pwsh` is a script that needs it.
        fs::create_dir(root.path("path")).unwrap();
        symlink(on_path("dirname"), root.path("path/dirname")).unwrap();
        root
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    /// A program that prints its name and each argument, then exits with `code`.
    fn stand_in(&self, name: &str, code: u8) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/bin/sh\nprintf '%s|' '{name}' \"$@\"; echo; exit {code}\n")).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }

    /// The exit code, and all that was printed with this folder as `ROOT/`.
    fn install(&self, options: &[&str]) -> (i32, String) {
        let mut command = Command::new(on_path("pwsh"));
        command.args(["-NoProfile", "-NonInteractive", "-File"]).arg(self.path("install.ps1")).args(options);
        command.current_dir(self.path("home")).env_clear().env("POWERSHELL_TELEMETRY_OPTOUT", "1");
        let output = command.env("HOME", self.path("home")).env("PATH", self.path("path")).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), printed.replace(self.path("").to_str().unwrap(), "ROOT/"))
    }
}

fn on_path(program: &str) -> PathBuf {
    let search_path = std::env::var_os("PATH").unwrap();
    let found = std::env::split_paths(&search_path).find_map(|folder| folder.join(program).canonicalize().ok());
    found.unwrap_or_else(|| panic!("{program} is not on PATH"))
}

#[test]
#[ignore = "needs PowerShell 7 on PATH"]
fn powershell_installs_from_an_archive_with_no_rust() {
    let archive = Unpacked::new();
    symlink(Path::new(env!("CARGO_BIN_EXE_tellonce")).parent().unwrap(), archive.path("bin")).unwrap();
    archive.stand_in("path/codex", 1);
    let (code, printed) = archive.install(&["-Mode", "enforce"]);
    assert_eq!(code, 0, "{printed}");
    let read = |name: &str| fs::read_to_string(archive.path(name)).unwrap();
    assert!(read("home/.tellonce/config.json").contains("enforce"));
    assert!(read("home/.codex/hooks.json").contains(".tellonce/bin/deterministic-block"));
    assert!(archive.path("home/.tellonce/bin/deterministic-block").is_file());

    let (code, printed) = archive.install(&["-Mode", "loud"]);
    assert!(code != 0 && printed.contains("loud"), "{printed}");
}

#[test]
#[ignore = "needs PowerShell 7 on PATH"]
fn powershell_passes_options_on_and_plays_the_demo_only_without_a_host() {
    let archive = Unpacked::new();
    let (code, printed) = archive.install(&[]);
    assert!(code == 1 && printed.starts_with("install.ps1: there is no ROOT/bin/tellonce."), "{printed}");
    archive.stand_in("bin/tellonce", 0);
    assert_eq!(archive.install(&[]), (0, "bin/tellonce|install|\n\nbin/tellonce|demo|\n".into()));
    archive.stand_in("home/my build/tellonce", 0);
    assert_eq!(
        archive.install(&["-BinDir", "my build/", "-Host", "claude,codex", "-DryRun", "-Json"]),
        (0, "home/my build/tellonce|install|--host|claude|--host|codex|--dry-run|--json|\n".into())
    );
    archive.stand_in("path/copilot", 1);
    assert_eq!(archive.install(&[]), (0, "bin/tellonce|install|\n".into()));
}

#[test]
#[ignore = "needs PowerShell 7 on PATH"]
fn powershell_builds_a_checkout_and_stops_at_a_failure() {
    let checkout = Unpacked::new();
    fs::write(checkout.path("Cargo.toml"), "").unwrap();
    let (code, printed) = checkout.install(&[]);
    assert!(code == 1 && printed.contains("needs cargo"), "{printed}");
    let built = "path/cargo|build|--release|--locked|--manifest-path|ROOT/Cargo.toml|--target-dir|ROOT/target|\n";
    checkout.stand_in("target/release/tellonce", 3);
    checkout.stand_in("path/cargo", 101);
    assert_eq!(checkout.install(&[]), (101, built.into()));
    checkout.stand_in("path/cargo", 0);
    assert_eq!(
        checkout.install(&["-Mode", "full"]),
        (3, format!("{built}target/release/tellonce|install|--mode|full|\n"))
    );
}
