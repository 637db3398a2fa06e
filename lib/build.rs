//! Finds the files that the installer embeds.

fn main() {
    // A package can hold nothing from outside its folder, so `hooks` is a link, which packaging turns into a copy.
    // Git on Windows checks a link out as a plain file.
    let folder = if std::path::Path::new("hooks").is_dir() { "hooks" } else { "../hooks" };
    println!("cargo::rustc-env=HOOKS_FOLDER={folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
