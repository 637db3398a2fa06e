//! How a host starts one of our hooks: by a line for the shell that it uses, or with no shell.
//!
//! Each form keeps a missing or killed binary harmless: on Copilot any failure denies the tool.

use anyhow::Result;
use serde_json::{Value, json};

use super::layout::{Layout, STORE_VARIABLE, as_text};
use crate::action::shell::Dialect;
use crate::base::host::Host;
use crate::base::platform::Platform;
use crate::hosts::setup::{Hooks, OwnFiles, Registration};

pub enum Launch {
    Line(String),
    /// It sets no variable, so a moved store is named beside it.
    Direct {
        program: String,
        arguments: [&'static str; 2],
    },
}

impl Launch {
    /// `store` is given if the user has moved it.
    pub fn new(layout: &Layout, host: Host, binary: &str, store: Option<&str>) -> Result<Self> {
        let path = layout.binary(binary);
        let is_scripted =
            matches!(host.setup().registration, Registration::Own(OwnFiles { hooks: Hooks::Script { .. }, .. }));
        Ok(if is_scripted || layout.needs_no_shell(host) {
            // With slashes, a release that ignores the arguments and hands this to a shell still starts it.
            Self::Direct { program: layout.platform.with_slashes(as_text(&path)?), arguments: ["--host", host.name()] }
        } else {
            Self::Line(write(layout.platform, host, as_text(&path)?, store)?)
        })
    }

    /// Its part of a handler.
    pub fn fields(&self) -> Value {
        match self {
            Self::Line(line) => json!({"command": line}),
            Self::Direct { program, arguments } => json!({"command": program, "args": arguments}),
        }
    }
}

fn write(platform: Platform, host: Host, binary: &str, store: Option<&str>) -> Result<String> {
    let (binary, store) = (platform.with_slashes(binary), store.map(|store| platform.with_slashes(store)));
    let name = host.name();
    Ok(match host.shell(platform) {
        Dialect::Posix => {
            let store = store.as_deref().map(shlex::try_quote).transpose()?;
            let setting = store.map(|store| format!("{STORE_VARIABLE}={store} ")).unwrap_or_default();
            format!("{setting}{} --host {name} 2>/dev/null || true", shlex::try_quote(&binary)?)
        }
        // Windows PowerShell 5.1 has no `||`.
        Dialect::PowerShell => {
            let setting =
                store.map(|store| format!("$env:{STORE_VARIABLE} = {}; ", literal(&store))).unwrap_or_default();
            format!("try {{ {setting}& {} --host {name} }} catch {{}}; exit 0", literal(&binary))
        }
    })
}

/// PowerShell also ends a string at a typographic quote.
fn literal(text: &str) -> String {
    let copies = |letter| std::iter::repeat_n(letter, if "'‘’‚‛".contains(letter) { 2 } else { 1 });
    format!("'{}'", text.chars().flat_map(copies).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_gets_its_own_shell_on_windows() {
        let (binary, store) = (r"D:\O'Neil’s $x\bin\observe-tool.exe", r"D:\my store");
        assert_eq!(
            write(Platform::Windows, Host::Claude, r"C:\Users\A B\bin\observe-tool.exe", Some(store)).unwrap(),
            "TELLONCE_HOME='D:/my store' 'C:/Users/A B/bin/observe-tool.exe' --host claude 2>/dev/null || true"
        );
        assert_eq!(
            write(Platform::Windows, Host::Copilot, binary, None).unwrap(),
            "try { & 'D:/O''Neil’’s $x/bin/observe-tool.exe' --host copilot } catch {}; exit 0"
        );
        assert_eq!(
            write(Platform::Windows, Host::Codex, r"C:\bin\a.exe", Some(store)).unwrap(),
            "try { $env:TELLONCE_HOME = 'D:/my store'; & 'C:/bin/a.exe' --host codex } catch {}; exit 0"
        );
    }

    #[test]
    fn hooks_file_are_known_as_ours_in_either_shell() {
        for (platform, binary) in
            [(Platform::Windows, r"C:\O'Neil’s\bin\observe-tool.exe"), (Platform::Unix, "/O'Neil/bin/observe-tool")]
        {
            let command = write(platform, Host::Codex, binary, Some("it's here")).unwrap();
            let file = serde_json::json!({"hooks": {"Stop": [{"hooks": [{"command": command}]}]}});
            assert!(crate::install::hooks_file::are_present(file.as_object().unwrap()), "{command}");
        }
    }

    #[cfg(unix)]
    #[test]
    #[ignore = "needs PowerShell 7 on PATH"]
    fn powershell_passes_the_event_through_and_never_fails() {
        let folder = tempfile::Builder::new().prefix("O'Neil’s $x `n (规则) ").tempdir().unwrap();
        let (binary, event) = (folder.path().join("hook"), folder.path().join("event"));
        std::fs::write(&event, "{\"prompt\": \"别用 pip\"}\n").unwrap();
        let store = folder.path().to_str().unwrap();
        let line = write(Platform::Windows, Host::Copilot, binary.to_str().unwrap(), Some(store)).unwrap();
        let fire = || {
            let mut shell = std::process::Command::new("pwsh");
            shell.args(["-NoProfile", "-Command", &line]).env("HOME", store).env("POWERSHELL_TELEMETRY_OPTOUT", "1");
            let output = shell.stdin(std::fs::File::open(&event).unwrap()).output().unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        assert_eq!(fire(), "");
        std::fs::write(&binary, "#!/bin/sh\ncat; printf '%s\\n' \"$* $TELLONCE_HOME\"; exit 2\n").unwrap();
        std::fs::set_permissions(&binary, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        assert_eq!(fire(), format!("{{\"prompt\": \"别用 pip\"}}\n--host copilot {store}\n"));
    }
}
