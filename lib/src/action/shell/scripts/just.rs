//! The recipes of a justfile.

use std::collections::{BTreeMap, BTreeSet};

use super::{Arguments, Task, UNKNOWN_VALUE, first_line_names_shell, joined_lines, without_marks};

const MAX_DEPTH: usize = 8;
const MAX_VALUE_BYTES: usize = 1000;
/// A recipe with one of these is for some systems only, or is no shell.
const DOUBTFUL: [&str; 6] = ["windows", "macos", "linux", "unix", "script", "openbsd"];

#[derive(Default)]
struct Justfile {
    variables: BTreeMap<String, String>,
    aliases: BTreeMap<String, String>,
    recipes: Vec<Recipe>,
}

#[derive(Default)]
struct Recipe {
    name: String,
    /// As written: `env`, `env=dev` or `*rest`.
    parameters: Vec<String>,
    /// Those that take no arguments, with `&&` before the ones that run afterwards.
    needs: Vec<String>,
    body: Vec<String>,
}

pub fn tasks(text: &str, words: &[String], arguments: &Arguments) -> Option<Vec<Task>> {
    let mut justfile = Justfile::read(text);
    let operands = arguments.operands_from(0);
    let settings = operands.iter().map_while(|word| word.split_once('='));
    justfile.variables.extend(settings.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let first = operands.into_iter().find(|word| !word.contains('='));
    let mut rest = first.map_or(&[][..], |first| &words[words.iter().position(|it| it == first).unwrap_or(0)..]);
    let (mut tasks, mut seen) = (Vec::new(), BTreeSet::new());
    if rest.is_empty() {
        justfile.run(justfile.recipes.first()?, &[], 0, &mut seen, &mut tasks);
    }
    while let [name, after @ ..] = rest {
        let recipe = justfile.recipe(name)?;
        let takes_all = recipe.parameters.last().is_some_and(|it| it.starts_with(['*', '+']));
        let given;
        (given, rest) = after.split_at(if takes_all { after.len() } else { recipe.parameters.len().min(after.len()) });
        justfile.run(recipe, given, 0, &mut seen, &mut tasks);
    }
    Some(tasks)
}

impl Justfile {
    fn read(text: &str) -> Self {
        let (mut justfile, mut takes_body, mut is_doubtful) = (Self::default(), false, false);
        for line in joined_lines(text).iter().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
            if line.starts_with([' ', '\t']) {
                justfile
                    .recipes
                    .last_mut()
                    .filter(|_| takes_body)
                    .into_iter()
                    .for_each(|it| it.body.push(line.trim().to_owned()));
                continue;
            }
            takes_body = false;
            if line.starts_with('[') {
                is_doubtful |= line.split(['[', ']', '(', ',', ' ']).any(|word| DOUBTFUL.contains(&word));
            } else if let Some((left, value)) = line.split_once(":=") {
                let name = left.split_whitespace().next_back().unwrap_or_default().to_owned();
                match left.starts_with("alias ") {
                    true => drop(justfile.aliases.insert(name, value.trim().to_owned())),
                    false => justfile.variables.extend(literal(value.trim()).map(|value| (name, value.to_owned()))),
                }
            } else if let Some(recipe) = Recipe::read(line) {
                takes_body = !std::mem::take(&mut is_doubtful);
                justfile.recipes.push(Recipe { needs: if takes_body { recipe.needs } else { Vec::new() }, ..recipe });
            }
        }
        justfile
    }

    fn recipe(&self, name: &str) -> Option<&Recipe> {
        let name = self.aliases.get(name).map_or(name, String::as_str);
        self.recipes.iter().find(|recipe| recipe.name == name)
    }

    fn run(&self, recipe: &Recipe, given: &[String], depth: usize, seen: &mut BTreeSet<String>, tasks: &mut Vec<Task>) {
        if depth > MAX_DEPTH || !seen.insert(recipe.name.clone()) {
            return;
        }
        let mut needs = recipe.needs.iter();
        for need in needs.by_ref().take_while(|it| *it != "&&").filter_map(|name| self.recipe(name)) {
            self.run(need, &[], depth + 1, seen, tasks);
        }
        let lines = recipe.body.iter().map(|line| self.fill(line, recipe, given));
        let pieces = match recipe.body.first().filter(|line| line.starts_with("#!")) {
            Some(first) => {
                first_line_names_shell(first).map(|_| lines.collect::<Vec<_>>().join("\n")).into_iter().collect()
            }
            None => lines.map(|line| without_marks(&line)).collect(),
        };
        tasks.push(Task { name: format!("just {}", recipe.name), pieces });
        needs.filter_map(|name| self.recipe(name)).for_each(|need| self.run(need, &[], depth + 1, seen, tasks));
    }

    fn fill(&self, line: &str, recipe: &Recipe, given: &[String]) -> String {
        let value = |name: &str| {
            let is_it =
                |(_, it): &(usize, &String)| it.trim_start_matches(['*', '+', '$']).split('=').next() == Some(name);
            let Some((at, parameter)) = recipe.parameters.iter().enumerate().find(is_it) else {
                return self.variables.get(name).cloned();
            };
            match (given.get(at..).filter(|rest| !rest.is_empty()), parameter.split_once('=')) {
                (Some(rest), _) if parameter.starts_with(['*', '+']) => Some(rest.join(" ")),
                (Some(rest), _) => rest.first().cloned(),
                (None, Some((_, default))) => literal(default).map(str::to_owned),
                (None, None) => Some(String::new()),
            }
        };
        let mut parts = line.split("{{");
        let opening = parts.next().unwrap_or_default().to_owned();
        parts.fold(opening, |text, part| {
            let (name, rest) = part.split_once("}}").unwrap_or(("", part));
            let value =
                value(name.trim()).filter(|it| it.len() <= MAX_VALUE_BYTES && text.len() <= 64 * MAX_VALUE_BYTES);
            text + value.as_deref().unwrap_or(UNKNOWN_VALUE) + rest
        })
    }
}

impl Recipe {
    fn read(line: &str) -> Option<Self> {
        let (mut words, mut quote) = (vec![String::new()], None);
        let colon = line.find(|letter: char| {
            if "'\"`".contains(letter) && quote.is_none_or(|open| open == letter) {
                quote = quote.xor(Some(letter));
            }
            match letter {
                ':' if quote.is_none() => return true,
                ' ' if quote.is_none() => words.push(String::new()),
                _ => words.last_mut().into_iter().for_each(|word| word.push(letter)),
            }
            false
        })?;
        let mut words = words.into_iter().filter(|word| !word.is_empty());
        let needs = line[colon + 1..].split('#').next()?.split(['(', ')']).step_by(2).flat_map(str::split_whitespace);
        Some(Self {
            name: words.next()?.trim_start_matches('@').to_owned(),
            parameters: words.collect(),
            needs: needs.map(str::to_owned).collect(),
            body: Vec::new(),
        })
    }
}

/// The inside of one quoted string.
fn literal(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|mark| text.strip_prefix(mark)?.strip_suffix(mark).filter(|it| !it.contains(mark)))
}
