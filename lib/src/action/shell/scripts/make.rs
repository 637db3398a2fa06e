//! The plain rules and variables of a Makefile. What stands under a condition is left out.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use super::{Arguments, Task, UNKNOWN_VALUE, joined_lines, without_marks};

const MAX_DEPTH: usize = 8;
/// Variables that each name others many times would multiply without end.
const MAX_EXPANDED_BYTES: usize = 32 << 10;

#[derive(Default)]
struct Makefile {
    variables: BTreeMap<String, String>,
    rules: BTreeMap<String, Rule>,
    first_target: Option<String>,
    expanded: Cell<usize>,
}

#[derive(Default)]
struct Rule {
    needs: Vec<String>,
    recipe: Vec<String>,
}

/// A target that `exists` as a file may be up to date, so it is left out unless it is phony.
pub fn tasks(text: &str, arguments: &Arguments, environment: &[String], exists: &dyn Fn(&str) -> bool) -> Vec<Task> {
    let (settings, mut goals): (Vec<&str>, Vec<&str>) =
        arguments.operands_from(0).into_iter().partition(|it| it.contains('='));
    let mut makefile = Makefile::read(text, environment);
    let settings = settings.into_iter().filter_map(|it| it.split_once('='));
    makefile.variables.extend(settings.map(|(name, value)| (name.to_owned(), value.to_owned())));
    if goals.is_empty() {
        goals.extend(makefile.variables.get(".DEFAULT_GOAL").or(makefile.first_target.as_ref()).map(String::as_str));
    }
    let (mut tasks, mut seen) = (Vec::new(), BTreeSet::new());
    goals.into_iter().for_each(|goal| makefile.make(goal, 0, exists, &mut seen, &mut tasks));
    tasks
}

impl Makefile {
    fn read(text: &str, environment: &[String]) -> Self {
        let mut makefile = Self::default();
        let inherited = environment.iter().filter_map(|it| it.split_once('=')).chain([("MAKE", "make")]);
        makefile.variables.extend(inherited.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let (mut targets, mut open_blocks) = (Vec::<String>::new(), 0usize);
        for line in joined_lines(text) {
            if let Some(command) = line.strip_prefix('\t') {
                for target in targets.iter().filter(|_| open_blocks == 0) {
                    makefile.rules.entry(target.clone()).or_default().recipe.push(command.to_owned());
                }
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            match line.split([' ', '(']).next().unwrap_or_default() {
                "" | "else" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" | "define" => open_blocks += 1,
                "endif" | "endef" => open_blocks = open_blocks.saturating_sub(1),
                _ => targets = makefile.read_line(line, open_blocks == 0),
            }
        }
        makefile
    }

    /// Returns the targets whose recipe follows.
    fn read_line(&mut self, line: &str, is_certain: bool) -> Vec<String> {
        let (head, command) = line.split_once(';').map_or((line, None), |(head, command)| (head, Some(command)));
        if let Some((left, value)) = line.split_once('=').filter(|_| head.contains('=')) {
            let names = left.trim_end_matches([':', '?', '+', '!']);
            let name = names.split_whitespace().next_back().unwrap_or_default().to_owned();
            // After a colon it holds for one target only.
            let is_known = is_certain && !left.ends_with('!') && !names.contains(':');
            let value = if is_known { value.trim() } else { "$(?)" };
            let old = self.variables.entry(name).or_default();
            match left.chars().next_back() {
                Some('+') => old.extend([" ", value]),
                Some('?') if !old.is_empty() => {}
                _ => value.clone_into(old),
            }
            return Vec::new();
        }
        let head = self.expand(head, "", 0);
        let Some((targets, needs)) = head.split_once(':').filter(|_| is_certain) else { return Vec::new() };
        let targets: Vec<String> =
            targets.split_whitespace().filter(|it| !it.contains('%')).take(64).map(Into::into).collect();
        for target in &targets {
            let rule = self.rules.entry(target.clone()).or_default();
            rule.needs.extend(needs.trim_start_matches(':').split_whitespace().take(256).map(str::to_owned));
            rule.recipe.extend(command.map(str::to_owned));
        }
        self.first_target =
            self.first_target.take().or_else(|| targets.iter().find(|it| !it.starts_with('.')).cloned());
        targets
    }

    fn make(
        &self,
        target: &str,
        depth: usize,
        exists: &dyn Fn(&str) -> bool,
        seen: &mut BTreeSet<String>,
        tasks: &mut Vec<Task>,
    ) {
        let is_phony = || self.rules.get(".PHONY").is_some_and(|phony| phony.needs.iter().any(|it| it == target));
        let is_due = |_: &&Rule| depth < MAX_DEPTH && seen.insert(target.to_owned()) && (is_phony() || !exists(target));
        let Some(rule) = self.rules.get(target).filter(is_due) else { return };
        rule.needs.iter().for_each(|need| self.make(need, depth + 1, exists, seen, tasks));
        let mut pieces: Vec<String> =
            rule.recipe.iter().map(|line| without_marks(&self.expand(line, target, 0))).collect();
        if self.rules.contains_key(".ONESHELL") {
            pieces = vec![pieces.join("\n")];
        }
        tasks.push(Task { name: format!("make {target}"), pieces });
    }

    fn expand(&self, mut text: &str, target: &str, depth: usize) -> String {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once('$') {
            let name;
            (name, text) = reference(rest);
            expanded.push_str(before);
            match (name, self.variables.get(name)) {
                ("$", _) => expanded.push('$'),
                ("@", _) => expanded.push_str(target),
                (_, Some(value)) if depth < MAX_DEPTH && self.expanded.get() < MAX_EXPANDED_BYTES => {
                    self.expanded.update(|bytes| bytes + value.len() + 1);
                    expanded.push_str(&self.expand(value, target, depth + 1))
                }
                _ => expanded.push_str(UNKNOWN_VALUE),
            }
        }
        expanded + text
    }
}

/// The name that follows a `$`, and the text after it.
fn reference(text: &str) -> (&str, &str) {
    if !text.starts_with(['(', '{']) {
        return text.split_at(text.ceil_char_boundary(1));
    }
    let mut open = 0;
    let end = text.bytes().position(|byte| {
        open += i32::from(b"({".contains(&byte)) - i32::from(b")}".contains(&byte));
        open == 0
    });
    end.map_or(("", ""), |end| (&text[1..end], &text[end + 1..]))
}
