//! Linker options for the binaries. They are set here so that `cargo install` gets them too.

fn main() {
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_static = target("FEATURE").contains("crt-static");
    match (target("OS").as_str(), target("ENV").as_str()) {
        // At a fixed address the loader has no tables to relocate, which is a large part of a hook's start.
        ("linux", "gnu") if !is_static => println!("cargo::rustc-link-arg-bins=-no-pie"),
        // The shell parser recurses, and the main thread has 1 MB here where it has 8 MB elsewhere.
        ("windows", "msvc") => println!("cargo::rustc-link-arg-bins=/STACK:8388608"),
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}
