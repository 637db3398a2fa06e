//! The files that `find` deletes, and the commands that it starts on them.

use std::path::Path;

use super::{Input, Output, Shell};
use crate::action::UNKNOWN;
use crate::action::world::{is_generated, with_slashes};
use crate::base::wildcard;

const RUNS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];
const MAX_FOUND: usize = 2000;

impl Shell<'_> {
    pub(super) fn run_find(&mut self, words: &[String]) -> Output {
        let found = stand_in(words);
        let mut deletes = false;
        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            if word == "-delete" {
                self.delete(&found);
                deletes = true;
            } else if RUNS.contains(&word.trim()) {
                let command = rest.by_ref().take_while(|word| !matches!(word.as_str(), ";" | "+"));
                let filled = |word: &String| {
                    self.spend(word.matches("{}").count().saturating_mul(found.len()))?;
                    Some(word.replace("{}", &found))
                };
                let command: Vec<String> = command.map(filled).collect::<Option<_>>()?;
                deletes |= command.first().is_some_and(|program| program == "rm") && command.contains(&found);
                self.run_words(&command, &Input::default());
            }
        }
        for path in deletes.then(|| self.found_on_disk(words)).flatten().unwrap_or_default() {
            self.delete(&path);
        }
        None
    }

    /// For an `rm` that is given what these commands print.
    pub(super) fn delete_found(&mut self, commands: &[Vec<String>]) {
        let [words] = commands else { return };
        let as_find = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["find", ..] => [&words[..], &["-print".to_owned()]].concat(),
            ["git", "ls-files", paths @ ..] if paths.iter().all(|it| !it.starts_with('-')) => {
                [&["find"], paths, &["-type", "f"]].concat().into_iter().map(str::to_owned).collect()
            }
            _ => return,
        };
        self.found_on_disk(&as_find).unwrap_or_default().iter().for_each(|path| self.delete(path));
    }

    /// `None` unless a name and a type are all that it goes by.
    fn found_on_disk(&mut self, words: &[String]) -> Option<Vec<String>> {
        let (starts, tests) = words[1..].split_at(words[1..].iter().position(|word| word.starts_with('-'))?);
        let mut tests = tests.iter().map(String::as_str).take_while(|word| *word != "-delete" && !RUNS.contains(word));
        let (mut name, mut kind) = (None, None);
        while let Some(test) = tests.next() {
            match test {
                "-name" if name.is_none() => name = tests.next(),
                "-type" if kind.is_none() => kind = tests.next(),
                "-depth" | "-print" | "-print0" | "-prune" => {}
                _ => return None,
            }
        }
        if starts.iter().any(|start| start == "!" || start == "(")
            || kind.is_some_and(|kind| kind != "f" && (kind != "d" || name.is_none()))
        {
            return None;
        }
        let starts = starts.iter().map(String::as_str).chain(starts.is_empty().then_some("."));
        let mut found = Vec::new();
        for start in starts.filter_map(|start| self.locate(start)).collect::<Vec<_>>() {
            for path in self.scene.files_below(&start, |folder| !is_generated(folder)) {
                self.spend(path.as_os_str().len())?;
                let with_folders = path.ancestors().take_while(|it| *it != start).enumerate();
                let of_kind = with_folders.filter(|(at, _)| kind.is_none_or(|kind| (kind == "f") == (*at == 0)));
                let is_named = |it: &&Path| {
                    wildcard::matches(name.unwrap_or("*"), &it.file_name().unwrap_or_default().to_string_lossy())
                };
                let named = of_kind.map(|(_, it)| it).find(is_named).map(with_slashes);
                found.extend(named.filter(|it| found.len() < MAX_FOUND && found.last() != Some(it)));
            }
        }
        Some(found)
    }
}

/// For the files that `find` would name, such as `src/?.ts`. With a negation, nothing is known.
fn stand_in(words: &[String]) -> String {
    let start = words.get(1).map(String::as_str).filter(|word| !word.starts_with(['-', '(', '!'])).unwrap_or(".");
    let negated = words.iter().any(|word| ["!", "-not", "-prune"].contains(&word.as_str()));
    let name = words.windows(2).find(|pair| pair[0] == "-name" && !negated).map_or("*", |pair| &pair[1]);
    format!("{start}/{UNKNOWN}/{}", name.replace('*', &UNKNOWN.to_string()))
}
