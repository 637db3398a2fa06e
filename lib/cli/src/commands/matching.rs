//! `tellonce match`: runs ast-grep for a syntax check. `base/matcher.rs` is the other end.

use std::borrow::Cow;
use std::io::{BufRead, Write};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use ast_grep_config::{DeserializeEnv, RuleCore, SerializableRuleCore};
use ast_grep_core::matcher::PatternBuilder;
use ast_grep_core::source::Edit;
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc, TSLanguage};
use ast_grep_core::{AstGrep, Language, Matcher, Node, Pattern, PatternError};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Report;
use crate::base::matcher::{Found, Refusal};

const MAX_MATCHES: usize = 2000;
/// Stands for `$` in a pattern, where that cannot start a name.
const SIGIL: char = 'µ';

#[derive(Deserialize)]
struct Query {
    language: String,
    rules: Vec<Value>,
    text: String,
}

#[derive(Clone)]
struct Grammar {
    tables: TSLanguage,
    sigil: char,
    /// TypeScript has two grammars, and one rule serves both.
    twin: Option<TSLanguage>,
    /// What opens a function, for a language that has no call outside one.
    body: Option<&'static str>,
}

type Tree = AstGrep<StrDoc<Grammar>>;

/// Answers queries until its input ends, or its `life` does.
pub fn serve(life: Duration) -> Result<Report> {
    std::thread::Builder::new().spawn(move || {
        std::thread::sleep(life);
        std::process::exit(1)
    })?;
    // Each check on a change asks about the same two texts.
    let mut trees: Vec<(String, Tree)> = Vec::new();
    for line in std::io::stdin().lock().lines() {
        let found =
            answer(serde_json::from_str(&line?)?, &mut trees).map_err(|error| Refusal::Invalid(format!("{error:#}")));
        writeln!(std::io::stdout(), "{}", json!(found))?;
    }
    // Freeing a tree takes a tenth as long as making it.
    std::mem::forget(trees);
    Ok(Report::plain(""))
}

fn answer(Query { language, rules, text }: Query, trees: &mut Vec<(String, Tree)>) -> Result<Found> {
    let grammar = Grammar::named(&language)?;
    let rules: Vec<RuleCore> = rules.into_iter().map(|rule| compile(rule, &grammar)).collect::<Result<_>>()?;
    let known = trees.iter().position(|(of, tree)| *of == language && tree.source() == text);
    let at = known.unwrap_or_else(|| {
        trees.drain(..trees.len().saturating_sub(1));
        let edited = trees.last().filter(|(of, _)| *of == language).and_then(|(_, tree)| edited_into(tree, &text));
        trees.push((language, edited.unwrap_or_else(|| grammar.ast_grep(text))));
        trees.len() - 1
    });
    let root = trees[at].1.root();
    let is_sound = !root.get_inner_node().has_error();
    // Around an error, the tree is a guess.
    let is_sure = |node: &Node<_>| is_sound || !(has_error(node) || node.ancestors().any(|it| it.is_error()));
    let found = rules.iter().flat_map(|rule| root.find_all(rule)).filter(|it| is_sure(it)).map(|it| it.range());
    let mut matches: Vec<_> = found.take(MAX_MATCHES).collect();
    matches.sort_by_key(|range| (range.start, range.end));
    matches.dedup();
    Ok(Found { matches, is_sound })
}

/// The tree of `text`, by parsing only where it differs. `None` at an error, from which a whole parse may recover
/// otherwise.
fn edited_into(tree: &Tree, text: &str) -> Option<Tree> {
    let old = Some(tree.source()).filter(|_| !has_error(&tree.root()))?;
    let shared = |(ours, theirs): (char, char)| (ours == theirs).then_some(ours.len_utf8());
    let position: usize = old.chars().zip(text.chars()).map_while(shared).sum();
    let ending: usize = old[position..].chars().rev().zip(text[position..].chars().rev()).map_while(shared).sum();
    let inserted_text = text[position..text.len() - ending].into();
    let mut edited = tree.clone();
    edited.edit(Edit { position, deleted_length: old.len() - position - ending, inserted_text }).ok()?;
    Some(edited).filter(|it| !has_error(&it.root()))
}

fn has_error(node: &Node<StrDoc<Grammar>>) -> bool {
    node.get_inner_node().has_error()
}

/// From a pattern or a rule object, which may have `constraints` and `utils` beside its keys or beside `rule`.
fn compile(written: Value, grammar: &Grammar) -> Result<RuleCore> {
    let mut written = if written.is_object() { written } else { json!({"pattern": written}) };
    grammar.body.into_iter().for_each(|opening| set_calls_in_a_body(&mut written, opening));
    let mut rule: Map<String, Value> = serde_json::from_value(written)?;
    let (constraints, utils) = (rule.remove("constraints"), rule.remove("utils"));
    let rule = if rule.len() == 1 { rule.remove("rule") } else { None }.unwrap_or(rule.into());
    let core: SerializableRuleCore =
        serde_json::from_value(json!({"rule": rule, "constraints": constraints, "utils": utils}))
            .context("this is no ast-grep rule")?;
    let matcher = core.get_matcher(DeserializeEnv::new(grammar.clone())).map_err(|error| {
        let causes: Vec<String> = anyhow::Error::new(error).chain().map(|it| it.to_string()).collect();
        anyhow!(
            "ast-grep refuses the rule: {}",
            causes[causes.len().saturating_sub(2)..].join(" ").trim_end_matches('.')
        )
    })?;
    ensure!(matcher.potential_kinds().is_some(), "an ast-grep rule needs a `kind` or a `pattern` at its top");
    Ok(matcher)
}

/// Alone, `f($A)` reads as a type in Go and C, and would match no call.
fn set_calls_in_a_body(rule: &mut Value, opening: &str) {
    let is_call = |code: &&str| {
        let name = code.split('(').next().filter(|it| code.ends_with(')') && !["", "func", "sizeof"].contains(it));
        name.is_some_and(|name| name.chars().all(|it| it.is_alphanumeric() || "_.$".contains(it)))
    };
    if let Some(call) = rule.get("pattern").and_then(Value::as_str).filter(is_call) {
        rule["pattern"] = json!({"context": format!("{opening} {{ {call}; }}"), "selector": "call_expression"});
    }
    match rule {
        Value::Object(fields) => fields.values_mut().for_each(|inner| set_calls_in_a_body(inner, opening)),
        Value::Array(items) => items.iter_mut().for_each(|inner| set_calls_in_a_body(inner, opening)),
        _ => {}
    }
}

impl Grammar {
    fn named(name: &str) -> Result<Self> {
        use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};
        let (tables, sigil, twin) = match name {
            "typescript" => (LANGUAGE_TYPESCRIPT, '$', Some(LANGUAGE_TSX)),
            "javascript" | "tsx" => (LANGUAGE_TSX, '$', Some(LANGUAGE_TYPESCRIPT)),
            "java" => (tree_sitter_java::LANGUAGE, '$', None),
            "python" => (tree_sitter_python::LANGUAGE, SIGIL, None),
            "rust" => (tree_sitter_rust::LANGUAGE, SIGIL, None),
            "go" => (tree_sitter_go::LANGUAGE, SIGIL, None),
            "kotlin" => (tree_sitter_kotlin_ng::LANGUAGE, SIGIL, None),
            "csharp" => (tree_sitter_c_sharp::LANGUAGE, SIGIL, None),
            "c" => (tree_sitter_c::LANGUAGE, SIGIL, None),
            "ruby" => (tree_sitter_ruby::LANGUAGE, SIGIL, None),
            "php" => (tree_sitter_php::LANGUAGE_PHP_ONLY, SIGIL, None),
            "lua" => (tree_sitter_lua::LANGUAGE, SIGIL, None),
            _ => return Err(anyhow!("this tellonce has no parser for {name}")),
        };
        let body = [("go", "func f()"), ("c", "void f()")].into_iter().find(|it| it.0 == name).map(|it| it.1);
        Ok(Self { tables: tables.into(), sigil, twin: twin.map(Into::into), body })
    }
}

impl Language for Grammar {
    /// Only before a capital or another `$`, so that PHP's `$this` stays.
    fn pre_process_pattern<'q>(&self, pattern: &'q str) -> Cow<'q, str> {
        let letter = |(at, letter): (usize, char)| {
            let opens_name =
                || pattern[at..].trim_start_matches('$').starts_with(|it: char| it.is_ascii_uppercase() || it == '_');
            let is_run = || pattern[at..].starts_with("$$") || pattern[..at].ends_with("$$");
            if letter == '$' && (opens_name() || is_run()) { self.sigil } else { letter }
        };
        pattern.char_indices().map(letter).collect()
    }

    fn expando_char(&self) -> char {
        self.sigil
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        let is_the_twins = || self.twin.as_ref().is_some_and(|twin| twin.id_for_node_kind(kind, true) != 0);
        match self.tables.id_for_node_kind(kind, true) {
            0 if is_the_twins() => self.tables.node_kind_count() as u16,
            id => id,
        }
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.tables.field_id_for_name(field).map(|id| id.get())
    }

    fn build_pattern(&self, builder: &PatternBuilder) -> Result<Pattern, PatternError> {
        builder.build(|source| {
            // A variable may stand where no name would fit, and a statement needs no semicolon.
            let is_variable = |word: &str| self.extract_meta_var(word).is_some();
            let is_broken = |node: Node<_>| match node.is_missing() {
                true => node.kind() != ";",
                false => {
                    node.is_error() && !node.text().split([' ', '\n', ',']).all(|it| it.is_empty() || is_variable(it))
                }
            };
            // Without its semicolon, a statement may be one error as a whole.
            let is_whole = |text: &str| !self.ast_grep(text).root().dfs().any(is_broken);
            if !is_whole(source) && !is_whole(&format!("{source};")) {
                let written = source.replace(self.sigil, "$");
                return Err(format!("{written}` is not whole code; complete it, or give `context` and `selector"));
            }
            StrDoc::try_new(source, self.clone())
        })
    }
}

impl LanguageExt for Grammar {
    fn get_ts_language(&self) -> TSLanguage {
        self.tables.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edited_tree_is_that_of_a_whole_parse() {
        let languages = [
            ("python", ["def f():\n    a('é')\n", "    b()\n", "c = 'è'\n", "# d\n", "\"\"\"\n"]),
            ("typescript", ["f(a!)\n", "(b)\n", "let c = 'é';\n", "/* è\n", "// */\n"]),
            ("ruby", ["def f\n  'é'\nend\n", "a = <<B\n", "B\n", "c 'è'\n", ".d\n"]),
        ];
        let outline = |tree: &Tree| tree.root().dfs().map(|it| (it.kind_id(), it.range())).collect::<Vec<_>>();
        let mut random = fastrand::Rng::with_seed(1);
        for (language, pieces) in languages {
            let grammar = Grammar::named(language).unwrap();
            let mut compared = 0;
            for _ in 0..300 {
                let mut lines: Vec<&str> = (0..random.usize(1..8)).map(|_| pieces[random.usize(..5)]).collect();
                let tree = grammar.ast_grep(lines.concat());
                let at = random.usize(..lines.len());
                lines.splice(at..at + random.usize(..2), [pieces[random.usize(..5)]].repeat(random.usize(..2)));
                let text = lines.concat();
                if let Some(edited) = edited_into(&tree, &text) {
                    assert_eq!(edited.source(), text);
                    assert_eq!(outline(&edited), outline(&grammar.ast_grep(&text)), "{text}");
                    compared += 1;
                }
            }
            assert!(compared > 30, "{language}: {compared}");
        }
    }
}
