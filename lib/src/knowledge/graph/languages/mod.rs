//! Reads source files and resolves their imports. The only module that names a grammar; no hook may reach it.

mod go;
mod python;
mod rust;
mod script;
mod syntax;

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use syntax::Syntax;

use super::kind::{Kind, Role};
use super::layout::Layout;
use super::{Export, Skip};
use crate::base::files;

const MAX_SOURCE_BYTES: u64 = 1 << 20;
/// Recovery from errors can take very long on text that is not the language at all.
const PARSE_PATIENCE: Duration = Duration::from_secs(20);

trait Language {
    fn grammar(&self, path: &str) -> tree_sitter::Language;

    fn outline(&self, path: &str, file: Syntax) -> Outline;

    fn resolver<'a>(&self, layout: &'a Layout<'a>) -> Box<dyn Resolver + 'a>;
}

trait Resolver {
    /// The unit that an import names, if it is in the project.
    fn resolve(&mut self, importer: &str, import: &Import) -> Option<String>;
}

fn language(kind: Kind) -> &'static dyn Language {
    match kind {
        Kind::Rust => &rust::Rust,
        Kind::Python => &python::Python,
        Kind::TypeScript | Kind::JavaScript => &script::Script,
        Kind::Go => &go::Go,
    }
}

/// An import as it is written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Import {
    path: String,
    /// The inline modules around it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    scope: Vec<String>,
}

impl Import {
    fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), scope: Vec::new() }
    }
}

/// All that the graph keeps of a file's text.
#[derive(Debug, Default)]
pub struct Outline {
    pub lines: usize,
    pub skipped: Option<Skip>,
    pub exports: Vec<Export>,
    pub imports: BTreeSet<Import>,
    /// What an import of this file names, where that is not the file itself: in Go, its package.
    pub unit: Option<String>,
    /// See [`Layout::declarations`].
    pub declarations: Option<String>,
    pub holds_tests: bool,
    /// The names that its tests use.
    pub mentions: BTreeSet<String>,
}

impl Outline {
    fn skipped(reason: Skip, lines: usize) -> Self {
        Self { skipped: Some(reason), lines, ..Self::default() }
    }

    fn export(&mut self, name: &str, is_function: bool) {
        self.exports.push(Export { name: name.to_owned(), is_function });
    }
}

pub fn read(root: &Path, path: &str, kind: Kind) -> Outline {
    let file = root.join(path);
    let mut outline = if std::fs::metadata(&file).is_ok_and(|metadata| metadata.len() > MAX_SOURCE_BYTES) {
        Outline::skipped(Skip::Huge, 0)
    } else {
        match files::read_regular(&file, MAX_SOURCE_BYTES).map(|bytes| files::decode_for_search(&bytes)) {
            Err(_) => Outline::skipped(Skip::Unreadable, 0),
            Ok(text) if text.bytes().take(8000).any(|byte| byte == 0) => Outline::skipped(Skip::Binary, 0),
            Ok(text) => parse(path, kind, &text),
        }
    };
    if kind == Kind::Go && outline.skipped.is_some() {
        outline.unit = go::package_of(path);
    }
    outline
}

fn parse(path: &str, kind: Kind, text: &str) -> Outline {
    let (language, lines, started) = (language(kind), text.lines().count(), Instant::now());
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&language.grammar(path)).expect("the grammars are built for this version of tree-sitter");
    let mut progress = |_: &tree_sitter::ParseState| {
        if started.elapsed() > PARSE_PATIENCE { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = tree_sitter::ParseOptions::new().progress_callback(&mut progress);
    let tree =
        parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options));
    let Some(file) = tree.as_ref().map(|tree| Syntax::root(tree, text)) else {
        return Outline::skipped(Skip::Unparsable, lines);
    };
    let mut outline = Outline { lines, ..language.outline(path, file) };
    if file.is_mostly_broken() {
        // The imports mostly come before the trouble, and without them this file would be missing among importers.
        let Outline { imports, declarations, .. } = outline;
        return Outline { imports, declarations, ..Outline::skipped(Skip::Unparsable, lines) };
    }
    let mut seen = BTreeSet::new();
    outline.exports.retain(|export| !export.name.is_empty() && seen.insert(export.name.clone()));
    if Role::of(path, outline.holds_tests) == Role::Test {
        outline.mentions = file.names();
    }
    outline
}

/// Resolves imports against one layout, setting up each language when it is first needed.
pub struct Linker<'a> {
    layout: &'a Layout<'a>,
    resolvers: HashMap<Kind, Box<dyn Resolver + 'a>>,
}

impl<'a> Linker<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Self {
        Self { layout, resolvers: HashMap::new() }
    }

    pub fn targets(&mut self, importer: &str, imports: &[Import]) -> BTreeSet<String> {
        let Some(kind) = Kind::of(importer).filter(|_| !imports.is_empty()) else { return BTreeSet::new() };
        let resolver = self.resolvers.entry(kind.family()).or_insert_with(|| language(kind).resolver(self.layout));
        imports.iter().filter_map(|import| resolver.resolve(importer, import)).filter(|it| it != importer).collect()
    }
}
