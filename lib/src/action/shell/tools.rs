//! The vocabulary of programs in `data/tools.txt`.

use std::sync::LazyLock;

use fnv::FnvHashMap;

use crate::base::table::{Section, Table};

const TOOLS: Table = Table(include_str!("../../../data/tools.txt"));

pub const VOCABULARY_BYTES: usize = TOOLS.0.len();

static SECTIONS: LazyLock<FnvHashMap<&'static str, Section>> = LazyLock::new(|| {
    let mut sections = FnvHashMap::with_capacity_and_hasher(200, Default::default());
    sections.extend(TOOLS.sections().map(|section| (section.name, section)));
    sections
});

/// The `means` lines of `@names`, which are asked about for every pattern that meets a command.
static USUAL_NAMES: LazyLock<FnvHashMap<&'static str, &'static str>> =
    LazyLock::new(|| meanings(section("@names").unwrap_or_default()).collect());

/// What is known of a program, or of `program subcommand`.
pub fn section(name: &str) -> Option<Section> {
    SECTIONS.get(name).copied()
}

/// The long form of a word, from a section's `means` lines.
pub fn meaning(section: Section, word: &str) -> Option<&'static str> {
    section.mentions(word).then(|| section.list("means"))?.find_map(|item| item.strip_prefix(word)?.strip_prefix(" = "))
}

fn meanings(section: Section) -> impl Iterator<Item = (&'static str, &'static str)> {
    section
        .list("means")
        .filter_map(|item| item.split_once('='))
        .map(|(word, means)| (word.trim_end(), means.trim_start()))
}

/// A program's usual name, with no folder, `.exe` or version. It may be two words: `docker compose`.
pub fn usual_name(word: &str) -> &str {
    if word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return USUAL_NAMES.get(word).copied().unwrap_or(word);
    }
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = [".exe", ".cmd", ".bat", ".EXE"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    let is_versioned = |name| section("@names").is_some_and(|names| names.has("versioned", name));
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let name = if unversioned != name && is_versioned(unversioned) { unversioned } else { name };
    USUAL_NAMES.get(name).copied().unwrap_or(name)
}

/// The first word of [`usual_name`].
pub fn program(word: &str) -> &str {
    let name = usual_name(word);
    &name[..name.bytes().position(|byte| byte == b' ').unwrap_or(name.len())]
}

/// Which of its operands a program takes for files to read.
#[derive(Clone, Copy)]
pub enum Reading {
    All,
    First,
    AfterScript,
    AfterFilter,
}

pub fn way_of_reading(word: &str) -> Option<Reading> {
    let (readers, program) = (section("@readers")?, program(word).to_ascii_lowercase());
    let ways = [
        ("all", Reading::All),
        ("first", Reading::First),
        ("after_script", Reading::AfterScript),
        ("after_filter", Reading::AfterFilter),
    ];
    readers.mentions(&program).then(|| ways.into_iter().find(|(key, _)| readers.has(key, &program)))?.map(|it| it.1)
}

/// The command patterns behind `@tests` and its like; none for an unknown role.
pub fn role<'a>(name: &str) -> Vec<&'a str> {
    section("@roles").unwrap_or_default().list(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_known_under_its_other_names() {
        let names = ["/usr/bin/pip3.11", r"C:\Python\pip.exe", "./pip", "pip3"];
        assert_eq!(names.map(usual_name), ["pip"; 4]);
        assert_eq!(["base64", "tool12", "docker-compose"].map(usual_name), ["base64", "tool12", "docker compose"]);
    }

    #[test]
    fn no_section_hides_another() {
        let hidden: Vec<_> =
            TOOLS.sections().filter(|a| TOOLS.sections().filter(|b| b.name == a.name).count() > 1).collect();
        assert!(hidden.is_empty(), "{hidden:?}");
    }
}
