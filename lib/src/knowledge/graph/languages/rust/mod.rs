//! Rust. A file imports the modules that it declares with `mod`, and those that its paths lead through last,
//! whether in a `use` or in the code.

mod crates;
mod manifest;

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{Import, Language, Outline, Resolver, Syntax};
use crate::knowledge::graph::layout::Layout;

const MAX_NESTING: usize = 32;

pub struct Rust;

/// A `mod` item.
#[derive(Debug, Serialize, Deserialize)]
struct Declaration {
    /// The inline modules around it, and last its own name.
    name: Vec<String>,
    is_inline: bool,
    /// From `#[path = "..."]`.
    path: Option<String>,
}

impl Language for Rust {
    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_rust::LANGUAGE.into()
    }

    fn outline(&self, _: &str, file: Syntax) -> Outline {
        let mut reader = Reader::default();
        reader.module(file, &[], Visibility::Public);
        let Reader { mut outline, declarations } = reader;
        outline.declarations = serde_json::to_string(&declarations).ok().filter(|_| !declarations.is_empty());
        outline
    }

    fn resolver<'a>(&self, layout: &'a Layout<'a>) -> Box<dyn Resolver + 'a> {
        Box::new(crates::Crates::new(layout))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Public,
    Private,
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    declarations: Vec<Declaration>,
}

/// The paths that one module spells out, and the names that its `use` items give them.
#[derive(Default)]
struct Paths<'a> {
    written: BTreeSet<Vec<&'a str>>,
    aliases: HashMap<&'a str, Vec<&'a str>>,
}

impl Reader {
    fn module(&mut self, body: Syntax, scope: &[String], visibility: Visibility) {
        let (mut paths, mut attributes) = (Paths::default(), Vec::new());
        for item in body.children() {
            if item.kind() == "attribute_item" {
                attributes.extend(item.children());
                continue;
            }
            let is_test = attributes.iter().any(|attribute| marks_test(attribute.text()));
            if is_test {
                self.outline.mentions.extend(item.names());
            } else if visibility == Visibility::Public {
                self.add_exports(item);
            }
            self.outline.holds_tests |= is_test && item.kind() == "function_item" && !attributes.iter().any(is_cfg);
            if item.kind() == "mod_item" && scope.len() < MAX_NESTING {
                let path = attributes.iter().find(|it| it.text().starts_with("path")).and_then(|it| it.field("value"));
                let name = self.declare(scope, item.field_text("name"), item.field("body").is_some(), path);
                let inner = if is_public(item) && !is_test { visibility } else { Visibility::Private };
                item.field("body").into_iter().for_each(|body| self.module(body, &name, inner));
            } else {
                self.gather(item, scope, &mut paths);
            }
            attributes.clear();
        }
        for path in &paths.written {
            let alias = paths.aliases.get(path[0]).map_or(&path[..1], Vec::as_slice);
            let path = [alias, &path[1..]].concat().join("::").replace("r#", "");
            self.outline.imports.insert(Import { path, scope: scope.to_vec() });
        }
    }

    fn declare(&mut self, scope: &[String], name: &str, is_inline: bool, path: Option<Syntax>) -> Vec<String> {
        let own = name.trim_start_matches("r#");
        let name = [scope, &[own.to_owned()]].concat();
        self.outline.imports.insert(Import { path: format!("self::{own}"), scope: scope.to_vec() });
        let path = path.map(|path| path.unquoted().to_owned());
        self.declarations.push(Declaration { name: name.clone(), is_inline, path });
        name
    }

    fn gather<'a>(&mut self, item: Syntax<'a>, scope: &[String], paths: &mut Paths<'a>) {
        item.visit(|node| {
            match node.kind() {
                "use_declaration" => {
                    for (path, name) in node.field("argument").map(used).unwrap_or_default() {
                        paths.aliases.insert(name, path.clone());
                        paths.written.insert(path);
                    }
                }
                "extern_crate_declaration" => drop(paths.written.insert(vec![node.field_text("name")])),
                "visibility_modifier" => {}
                "scoped_identifier" | "scoped_type_identifier" if !node.text().contains('<') => {
                    paths.written.extend(Some(segments(node)).filter(|path| !path.is_empty()));
                }
                "token_tree" => {
                    self.gather_in_macro(&node.tokens(), scope, paths);
                    return true;
                }
                "macro_definition" => {}
                _ => return true,
            }
            false
        });
    }

    /// A macro's input is not parsed, yet it holds paths, and in macros such as `cfg_if!` whole `mod` items.
    fn gather_in_macro<'a>(&mut self, tokens: &[Syntax<'a>], scope: &[String], paths: &mut Paths<'a>) {
        let words: Vec<&str> = tokens.iter().map(|token| token.text()).collect();
        for window in words.windows(3) {
            if let ["mod", name, ";"] = window {
                self.declare(scope, name, false, None);
            }
        }
        let runs = words.chunk_by(|left, right| *left == "::" || *right == "::");
        let is_name = |word: &&str| word.starts_with(|letter: char| letter.is_alphabetic() || letter == '_');
        let found = runs.map(|run| run.iter().step_by(2).copied().take_while(is_name).collect::<Vec<_>>());
        paths.written.extend(found.filter(|path| path.len() > 1));
    }

    fn add_exports(&mut self, item: Syntax) {
        match item.kind() {
            "impl_item" => {
                let members = item.field("body").map(Syntax::children).unwrap_or_default();
                for method in members.into_iter().filter(|it| it.kind() == "function_item" && is_public(*it)) {
                    self.outline.export(method.field_text("name"), true);
                }
            }
            _ if !is_public(item) => {}
            "use_declaration" => {
                let names = item.field("argument").map(used).unwrap_or_default().into_iter().map(|(_, name)| name);
                names.filter(|name| !["*", "_"].contains(name)).for_each(|name| self.outline.export(name, false));
            }
            kind => self.outline.export(item.field_text("name"), kind == "function_item"),
        }
    }
}

fn is_public(item: Syntax) -> bool {
    item.children().first().is_some_and(|first| first.kind() == "visibility_modifier")
}

fn is_cfg(attribute: &Syntax) -> bool {
    attribute.text().replace(' ', "") == "cfg(test)"
}

/// `test`, `tokio::test`, `rstest`, `test_case(1)`, `cfg(test)` and `cfg(all(test, unix))`.
fn marks_test(attribute: &str) -> bool {
    let attribute = attribute.replace(' ', "");
    let name = attribute.split(['(', '=']).next().unwrap_or_default();
    name.ends_with("test") || name == "test_case" || attribute == "cfg(test)" || attribute.starts_with("cfg(all(test,")
}

fn segments(path: Syntax<'_>) -> Vec<&str> {
    path.text().split("::").map(str::trim).filter(|segment| !segment.is_empty()).collect()
}

/// Each path of a `use` tree, with the name that it gets.
fn used(tree: Syntax<'_>) -> Vec<(Vec<&str>, &str)> {
    let (mut found, mut open) = (Vec::new(), vec![(Vec::new(), tree)]);
    while let Some((prefix, node)) = open.pop() {
        let (path, alias) = match node.kind() {
            "use_list" => {
                open.extend(node.children().into_iter().rev().map(|child| (prefix.clone(), child)));
                continue;
            }
            "scoped_use_list" => {
                let inner = [prefix.clone(), node.field("path").map(segments).unwrap_or_default()].concat();
                open.extend(node.field("list").filter(|_| prefix.len() < MAX_NESTING).map(|list| (inner, list)));
                continue;
            }
            "use_as_clause" => (node.field("path"), node.field("alias").map(Syntax::text)),
            "use_wildcard" => (node.children().first().copied(), Some("*")),
            _ => (Some(node), None),
        };
        let mut path = [prefix, path.map(segments).unwrap_or_default()].concat();
        if path.len() > 1 && path.last() == Some(&"self") {
            path.pop();
        }
        found.extend(path.last().copied().map(|last| (path, alias.unwrap_or(last))));
    }
    found
}
