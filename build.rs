//! Linker options for the binaries. They are set here so that `cargo install` gets them too.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The C libraries that Rust's own library asks for, each with the archives that stand in for it.
const ARCHIVES: [(&str, &[&str]); 7] = [
    ("gcc_s", &["gcc_eh"]),
    ("util", &["util"]),
    ("rt", &["rt"]),
    ("pthread", &["pthread"]),
    ("m", &["m"]),
    ("dl", &["dl"]),
    ("c", &["c", "gcc", "gcc_eh"]),
];

fn main() {
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let options = match (target("OS").as_str(), target("ENV").as_str()) {
        // Loading shared libraries and relocating tables is a large part of a hook's time.
        ("linux", "gnu") if !target("FEATURE").contains("crt-static") => {
            static_options().unwrap_or_else(|| vec!["-no-pie".to_owned()])
        }
        // The shell parser recurses, and the main thread has 1 MB here where it has 8 MB elsewhere.
        ("windows", "msvc") => vec!["/STACK:8388608".to_owned()],
        _ => Vec::new(),
    };
    for entry in fs::read_to_string("Cargo.toml").unwrap_or_default().split("[[bin]]").skip(1) {
        let name = entry.split('"').nth(1).unwrap_or_default();
        // A copy of the C library would be most of these two.
        let options = options.iter().filter(|_| !["pt-mode", "dashboard"].contains(&name));
        options.for_each(|option| println!("cargo::rustc-link-arg-bin={name}={option}"));
    }
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rerun-if-env-changed=TELLONCE_LINK");
}

/// Links glibc statically, if this machine has its archives and a program linked with them runs.
///
/// `-C target-feature=+crt-static` cannot be set by a package, and breaks procedural macros unless the user also
/// passes `--target`. So the linker is given a folder in which each library's name leads to its archive.
fn static_options() -> Option<Vec<String>> {
    if env::var_os("HOST") != env::var_os("TARGET") || env::var("TELLONCE_LINK").is_ok_and(|how| how == "dynamic") {
        return None;
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR")?);
    for (library, archives) in ARCHIVES {
        let paths = archives.iter().map(|name| Some(format!("\"{}\"", archive(name)?))).collect::<Option<Vec<_>>>()?;
        fs::write(folder.join(format!("lib{library}.a")), format!("GROUP({})\n", paths.join(" "))).ok()?;
    }
    let options = vec![format!("-L{}", folder.to_str()?), "-static".to_owned(), "-no-pie".to_owned()];
    // Only some linkers can fold identical functions.
    let folding = [&options[..], &["-Wl,--icf=all".to_owned()]].concat();
    [folding, options].into_iter().find(|options| trial_runs(&folder, options) == Some(true))
}

fn linker() -> String {
    env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".to_owned())
}

fn archive(name: &str) -> Option<String> {
    let answer = Command::new(linker()).arg(format!("-print-file-name=lib{name}.a")).output().ok()?;
    Some(String::from_utf8(answer.stdout).ok()?.trim().to_owned()).filter(|path| Path::new(path).is_absolute())
}

/// A hook depends on threads, and a debug build on unwinding.
fn trial_runs(folder: &Path, options: &[String]) -> Option<bool> {
    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    fs::write(&source, "fn main() { assert!(std::thread::spawn(|| panic!()).join().is_err()) }").ok()?;
    let users_flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.arg(&source).arg("-o").arg(&program).arg(format!("-Clinker={}", linker()));
    rustc.args(users_flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(options.iter().map(|option| format!("-Clink-arg={option}")));
    Some(rustc.output().ok()?.status.success() && Command::new(program).output().ok()?.status.success())
}
