//! TypeScript and JavaScript, as ES modules and as CommonJS.

mod packages;
mod resolve;
mod tsconfig;

use std::collections::BTreeSet;

use super::{Import, Language, Outline, Resolver, Syntax};
use crate::knowledge::graph::layout::Layout;

pub struct Script;

impl Language for Script {
    /// TSX covers JavaScript with JSX and most of Flow, which saves building a third grammar.
    fn grammar(&self, path: &str) -> tree_sitter::Language {
        use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};
        if path.ends_with("ts") { LANGUAGE_TYPESCRIPT } else { LANGUAGE_TSX }.into()
    }

    fn outline(&self, _: &str, file: Syntax) -> Outline {
        let mut outline = Outline::default();
        file.visit(|node| {
            match node.kind() {
                "import_statement" | "export_statement" | "import_require_clause" => {
                    outline.imports.extend(node.field("source").and_then(literal).map(Import::new));
                }
                "call_expression" => match node.field_text("function") {
                    "require" | "import" => {
                        let first = node.field("arguments").and_then(|it| it.children().first().copied());
                        outline.imports.extend(first.and_then(literal).map(Import::new));
                    }
                    "it" | "test" | "describe" | "suite" | "Deno.test" => outline.holds_tests = true,
                    _ => {}
                },
                "comment" => outline.imports.extend(referenced_path(node.text()).map(Import::new)),
                _ => {}
            }
            true
        });
        let mut exports = Exports::default();
        file.children().into_iter().for_each(|statement| exports.read(statement));
        for (name, local) in &exports.named {
            outline.export(name, exports.functions.contains(local));
        }
        outline
    }

    fn resolver<'a>(&self, layout: &'a Layout<'a>) -> Box<dyn Resolver + 'a> {
        Box::new(resolve::Modules::new(layout))
    }
}

fn literal(node: Syntax<'_>) -> Option<&str> {
    let is_fixed = node.kind() == "string" || (node.kind() == "template_string" && !node.text().contains("${"));
    is_fixed.then(|| node.unquoted())
}

/// `/// <reference path="globals.d.ts" />`
fn referenced_path(comment: &str) -> Option<String> {
    let rest = comment.strip_prefix("///")?.trim_start().strip_prefix("<reference path")?;
    Some(format!("./{}", rest.split(['"', '\'']).nth(1)?))
}

fn is_function(value: Syntax) -> bool {
    value.kind().contains("function") || value.kind() == "method_definition"
}

#[derive(Default)]
struct Exports<'a> {
    /// Each exported name, with the name that it has inside the file.
    named: Vec<(&'a str, &'a str)>,
    functions: BTreeSet<&'a str>,
}

impl<'a> Exports<'a> {
    fn read(&mut self, statement: Syntax<'a>) {
        match (statement.kind(), statement.children().first()) {
            ("export_statement", _) => self.read_export(statement),
            ("expression_statement", Some(first)) => self.read_assignment(*first),
            _ => drop(self.declared(statement)),
        }
    }

    /// The names that a statement declares. It notes those that are functions.
    fn declared(&mut self, statement: Syntax<'a>) -> Vec<&'a str> {
        let mut names = Vec::new();
        statement.visit(|node| {
            let Some(name) = node.field("name") else {
                return ["lexical_declaration", "variable_declaration", "ambient_declaration"].contains(&node.kind());
            };
            if is_function(node.field("value").unwrap_or(node)) {
                self.functions.insert(name.text());
            }
            name.visit(|part| {
                let kinds = ["identifier", "type_identifier", "shorthand_property_identifier_pattern"];
                names.extend(kinds.contains(&part.kind()).then(|| part.text()));
                true
            });
            false
        });
        names
    }

    fn read_export(&mut self, statement: Syntax<'a>) {
        if let Some(declaration) = statement.field("declaration") {
            let names = self.declared(declaration);
            self.named.extend(names.into_iter().map(|name| (name, name)));
        } else if let Some(value) = statement.field("value") {
            self.add_default(value);
        }
        for part in statement.children() {
            match part.kind() {
                "export_clause" => self.named.extend(part.children().into_iter().map(|specifier| {
                    let local = specifier.field_text("name");
                    (
                        specifier.field("alias").map(Syntax::unquoted).filter(|it| *it != "default").unwrap_or(local),
                        local,
                    )
                })),
                "namespace_export" => self.named.extend(part.children().iter().map(|name| (name.text(), ""))),
                _ => {}
            }
        }
    }

    /// `module.exports = ...` and `exports.name = ...`
    fn read_assignment(&mut self, assignment: Syntax<'a>) {
        let (Some(target), Some(value)) = (assignment.field("left"), assignment.field("right")) else { return };
        let Some(rest) = target.text().trim_start_matches("module.").strip_prefix("exports") else { return };
        match rest.strip_prefix('.') {
            Some(name) if !name.contains(['.', '[']) => self.add(name, value),
            None if rest.is_empty() && value.kind() == "object" => {
                for member in value.children().into_iter().filter(|member| member.kind() != "spread_element") {
                    let key = member.field("key").or_else(|| member.field("name")).unwrap_or(member);
                    self.add(key.unquoted(), member.field("value").unwrap_or(member));
                }
            }
            None if rest.is_empty() => self.add_default(value),
            _ => {}
        }
    }

    /// By its own name if it has one, as that is what importers and tests mostly call it.
    fn add_default(&mut self, value: Syntax<'a>) {
        let name = Some(value).filter(|value| value.kind() == "identifier").or_else(|| value.field("name"));
        self.add(name.map_or("default", Syntax::text), value);
    }

    fn add(&mut self, name: &'a str, value: Syntax<'a>) {
        if is_function(value) {
            self.functions.insert(name);
        }
        self.named.push((name, if value.kind() == "identifier" { value.text() } else { name }));
    }
}
