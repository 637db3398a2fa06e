//! How Windows spells paths, programs and variables. The platform is a value, so that each case is tested on any machine.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Unix,
    Windows,
}

impl Platform {
    pub const CURRENT: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };

    /// The platform that an absolute path comes from.
    pub fn of_path(path: &str) -> Self {
        if drive(path).is_some() || path.starts_with(r"\\") { Self::Windows } else { Self::Unix }
    }

    /// The file name of one of our binaries.
    pub fn executable(self, name: &str) -> String {
        match self {
            Self::Unix => name.to_owned(),
            Self::Windows => format!("{name}.exe"),
        }
    }

    /// The first program of this name in `folders`. On Windows, npm installs a program as a `.cmd` script.
    pub fn find_program(self, name: &str, folders: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
        let endings: &[&str] = if self == Self::Windows { &[".exe", ".cmd"] } else { &[""] };
        let files_in = |folder: PathBuf| endings.iter().map(move |ending| folder.join(format!("{name}{ending}")));
        folders.into_iter().flat_map(files_in).find(|path| is_executable(path))
    }

    /// The name that a variable is looked up by. Windows ignores case, and spells one `Path`.
    pub fn variable_name(self, name: String) -> String {
        if self == Self::Windows { name.to_ascii_uppercase() } else { name }
    }

    /// Best first. On Windows only some shells set `HOME`, and hosts that are started from any must find one store.
    pub fn home_variables(self) -> [&'static str; 2] {
        if self == Self::Windows { ["USERPROFILE", "HOME"] } else { ["HOME", "USERPROFILE"] }
    }

    /// Text with paths in it, spelled so that no shell takes a separator for an escape.
    pub fn with_slashes(self, text: &str) -> String {
        if self == Self::Windows { text.replace('\\', "/") } else { text.to_owned() }
    }

    /// A path in a command line, as the system spells it: Git Bash writes `C:/src` as `/c/src`.
    pub fn native_path(self, path: &str) -> Cow<'_, str> {
        match (self, path.as_bytes()) {
            (Self::Windows, [b'/', letter] | [b'/', letter, b'/', ..]) if letter.is_ascii_alphabetic() => {
                format!("{}:/{}", letter.to_ascii_uppercase() as char, path.get(3..).unwrap_or_default()).into()
            }
            _ => path.into(),
        }
    }

    /// Whether a word is `host:path` or a URL to programs such as `rsync` and git.
    pub fn is_remote(self, word: &str) -> bool {
        let has_colon = word.split('/').next().is_some_and(|first| first.contains(':'));
        has_colon && !(self == Self::Windows && drive(word).is_some())
    }
}

/// The `C:/` or `C:\` that a path starts with, and the rest.
pub fn drive(path: &str) -> Option<(&str, &str)> {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
        .then(|| path.split_at(3))
}

/// With links resolved. On Windows without the `\\?\` of the standard library, which no host's path would start with.
pub fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    #[cfg(windows)]
    return dunce::canonicalize(path);
    #[cfg(not(windows))]
    path.canonicalize()
}

pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .metadata()
        .is_ok_and(|found| found.is_file() && std::os::unix::fs::MetadataExt::mode(&found) & 0o111 != 0);
    #[cfg(not(unix))]
    path.is_file()
}

/// Lets the user's own programs go before this one and its children.
pub fn give_way() {
    #[cfg(unix)]
    let _ = rustix::process::nice(10);
}

/// Keeps a child out of reach of the terminal's Ctrl-C, and on Windows from opening a window.
pub fn in_own_group(command: &mut std::process::Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
    }
}

/// Ends a child with its group, as a CLI is often a script that starts the real program. The child must not have been
/// reaped, so that the id is still its own.
pub fn end_group(child: &mut std::process::Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
    #[cfg(windows)]
    {
        let mut taskkill = std::process::Command::new("taskkill");
        in_own_group(taskkill.args(["/F", "/T", "/PID", &child.id().to_string()]));
        let _ = taskkill.output();
    }
    let _ = child.kill();
    let _ = child.wait();
}

#[cfg(test)]
mod tests {
    use super::Platform::{Unix, Windows};
    use super::*;

    #[test]
    fn a_path_tells_its_platform() {
        assert_eq!([r"C:\shop", "d:/shop", r"\\server\shop"].map(Platform::of_path), [Windows; 3]);
        assert_eq!(["/c/shop", "c:", "é:/", ""].map(Platform::of_path), [Unix; 4]);
    }

    #[test]
    fn git_bash_paths_get_their_drive_on_windows_only() {
        let paths = ["/c/Users/me", "/d", "/d/", "/cd/x", "c/x", "/é/x"];
        assert_eq!(paths.map(|path| Windows.native_path(path)), ["C:/Users/me", "D:/", "D:/", "/cd/x", "c/x", "/é/x"]);
        assert_eq!(paths.map(|path| Unix.native_path(path)), paths);
    }

    #[test]
    fn a_drive_is_not_a_remote_host() {
        let words = ["C:/backup", r"C:\backup", "box:/srv", "https://example.com/a", "logs/10:30"];
        assert_eq!(words.map(|word| Windows.is_remote(word)), [false, false, true, true, false]);
        assert_eq!(words.map(|word| Unix.is_remote(word)), [true, true, true, true, false]);
    }

    #[test]
    fn a_backslash_is_a_separator_on_windows_only() {
        assert_eq!([Windows, Unix].map(|it| it.with_slashes(r"C:\a b\c")), ["C:/a b/c", r"C:\a b\c"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_program_is_found_under_its_platforms_endings() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["codex", "codex.cmd", "claude.exe"] {
            let path = folder.path().join(name);
            std::fs::write(&path, "").unwrap();
            std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        }
        let find = |platform: Platform| ["codex", "claude"].map(|it| platform.find_program(it, [folder.path().into()]));
        let file = |name| Some(folder.path().join(name));
        assert_eq!(find(Windows), [file("codex.cmd"), file("claude.exe")]);
        assert_eq!(find(Unix), [file("codex"), None]);
    }
}
