//! Each property on its samples, and on seeded changes to them. `TELLONCE_ROUNDS` sets how many.

use std::fs;
use std::path::{Path, PathBuf};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The samples of `fuzz/seeds/NAME.txt`, which lines of `%%` part.
fn written(name: &str) -> Vec<Vec<u8>> {
    let text = fs::read_to_string(in_repository(&format!("fuzz/seeds/{name}.txt"))).unwrap();
    text.split("\n%%\n").map(Vec::from).collect()
}

/// What the real hosts sent or wrote.
fn recorded(ending: &str) -> Vec<Vec<u8>> {
    let entries = walkdir::WalkDir::new(in_repository("tests/hosts/payloads")).sort_by_file_name().into_iter();
    let paths =
        entries.map(|entry| entry.unwrap().into_path()).filter(|it| it.extension().is_some_and(|it| it == ending));
    paths.map(|path| fs::read(path).unwrap()).collect()
}

fn changed(sample: &[u8], samples: &[Vec<u8>], random: &mut fastrand::Rng) -> Vec<u8> {
    const ODDITIES: [&str; 20] = [
        "\"", "'", "`", "\\", "\n", "\r", "\0", "\t", " ", "(", ")", "[", "{", "}", "$", "#", ": ", "界", "\u{1b}",
        "\\ud83d",
    ];
    let mut bytes = sample.to_vec();
    for _ in 0..random.usize(1..4) {
        let other = &samples[random.usize(..samples.len())];
        let from = random.usize(..other.len());
        let inserted = match random.u8(..8) {
            0 => &[random.u8(..)][..],
            1 | 2 => &[],
            3 | 4 => ODDITIES[random.usize(..ODDITIES.len())].as_bytes(),
            _ => &other[from..other.len().min(from + random.usize(1..30))],
        };
        let at = random.usize(..=bytes.len());
        let end = bytes.len().min(at + if random.bool() { 0 } else { random.usize(..8) });
        bytes.splice(at..end, inserted.iter().copied());
    }
    bytes
}

/// Also holds the fuzz target of that name to the one line that is known to compile.
fn holds(name: &str, property: fn(&[u8]), samples: &[Vec<u8>], usual_rounds: usize) {
    let target = fs::read_to_string(in_repository(&format!("fuzz/targets/{name}.rs"))).unwrap();
    let line = format!("libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tellonce_core::properties::{name}(bytes));");
    assert_eq!(target, format!("#![no_main]\n\n{line}\n"));

    let rounds = std::env::var("TELLONCE_ROUNDS").map_or(usual_rounds, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(6);
    let changes = samples.iter().cycle().take(rounds).map(|sample| changed(sample, samples, &mut random));
    for input in samples.iter().cloned().chain(changes) {
        let result = std::panic::catch_unwind(|| property(&input));
        assert!(result.is_ok(), "on {:?}", String::from_utf8_lossy(&input));
    }
}

macro_rules! properties {
    ($($name:ident: $samples:expr, $rounds:expr;)*) => {
        $(#[test]
        fn $name() {
            holds(stringify!($name), super::$name, &$samples, $rounds);
        })*
    };
}

properties! {
    payload: recorded("json"), 1000;
    patch: written("patch"), 2000;
    frontmatter: written("frontmatter"), 500;
    sentence: written("sentence"), 300;
    shell: written("shell"), 2000;
    transcript: recorded("jsonl"), 100;
}
