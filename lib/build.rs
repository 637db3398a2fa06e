//! Indexes each language's phrases, for `notice/phrases`, and finds the files that the installer embeds.

#[path = "src/ideographs.rs"]
mod ideographs;
#[path = "src/notice/phrases/key.rs"]
mod key;
#[allow(dead_code, reason = "the library uses the rest")]
#[path = "src/table.rs"]
mod table;

use std::path::PathBuf;
use std::{env, fs};

use key::{Key, LINE_BITS};
use table::{Section, Table};

const GRAMMAR: Table = Table(include_str!("data/notice/grammar.txt"));
const CUES: Table = Table(include_str!("data/notice/cues.txt"));
const SUBJECTS: Table = Table(include_str!("data/notice/subjects.txt"));

fn main() -> std::io::Result<()> {
    // A package can hold nothing from outside its folder, so `hooks` is a link, which packaging turns into a copy.
    // Git on Windows checks a link out as a plain file.
    println!("cargo::rustc-env=HOOKS_FOLDER={}", if PathBuf::from("hooks").is_dir() { "hooks" } else { "../hooks" });

    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let mut indexes = Vec::new();
    for language in GRAMMAR.sections().map(|section| section.name) {
        let cues = CUES.section(language).into_iter().flat_map(Section::entries);
        let subjects = SUBJECTS.sections().filter(|it| ["any", language].contains(&it.name)).flat_map(Section::entries);
        let cues = cues.map(|(key, list)| (format!("Line::Cue({key:?})"), list));
        let subjects = subjects.map(|(key, list)| (format!("Line::Subject({key:?})"), list));
        let (lines, lists): (Vec<String>, Vec<&str>) = cues.chain(subjects).unzip();
        fs::write(folder.join(language), slots(&lists).into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>())?;
        let (slots, lines) = (format!("include_bytes!({language:?}).as_chunks().0"), lines.join(", "));
        indexes.push(format!("Phrases {{ language: {language:?}, slots: {slots}, lines: &[{lines}] }}"));
    }
    // The files above are part of this program, so cargo builds and runs it again when they change.
    println!("cargo::rerun-if-changed=build.rs");
    fs::write(folder.join("phrases.rs"), format!("[{}]", indexes.join(",\n")))
}

/// A table of the phrases of these lines, three quarters full.
fn slots(lists: &[&'static str]) -> Vec<u64> {
    assert!(lists.len() as u64 <= LINE_BITS, "a language has at most {LINE_BITS} lines of phrases");
    let mut entries = Vec::new();
    for (line, list) in (1..).zip(lists) {
        for phrase in table::items(list) {
            expand(Key::START, phrase, &mut |hash| entries.push(hash & !LINE_BITS | line));
        }
    }
    let mut slots = vec![0; entries.len() * 4 / 3 + 1];
    for entry in entries {
        let free =
            key::probe(entry, slots.len()).find(|&at| slots[at] == 0).expect("there are more slots than entries");
        slots[free] = entry;
    }
    slots
}

/// Calls `found` with the hash of each spelling of a phrase such as `in {this,our} repo`.
fn expand(key: Key, phrase: &str, found: &mut impl FnMut(u64)) {
    let group = phrase.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    let Some((before, (choices, after))) = group else {
        return found(key.with(phrase).finish());
    };
    for choice in choices.split(',') {
        expand(key.with(before).with(choice), after, found);
    }
}
