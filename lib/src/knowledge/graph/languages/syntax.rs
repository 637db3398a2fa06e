//! A syntax node together with its text. Nothing here recurses, as a file may nest without limit.

use std::collections::BTreeSet;

use tree_sitter::{Node, Tree};

#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    node: Node<'a>,
    source: &'a str,
}

impl<'a> Syntax<'a> {
    pub fn root(tree: &'a Tree, source: &'a str) -> Self {
        Self { node: tree.root_node(), source }
    }

    pub fn kind(self) -> &'a str {
        self.node.kind()
    }

    pub fn text(self) -> &'a str {
        self.source.get(self.node.byte_range()).unwrap_or_default()
    }

    /// The text of a string literal without its quotes.
    pub fn unquoted(self) -> &'a str {
        self.text().trim_matches(['"', '\'', '`'])
    }

    pub fn field(self, name: &str) -> Option<Self> {
        Some(Self { node: self.node.child_by_field_name(name)?, ..self })
    }

    /// Empty if there is no such field.
    pub fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        self.node.children_by_field_name(name, &mut self.node.walk()).map(|node| Self { node, ..self }).collect()
    }

    /// Without comments and punctuation.
    pub fn children(self) -> Vec<Self> {
        let mut children = self.tokens();
        children.retain(|child| child.node.is_named());
        children
    }

    /// The children with keywords and punctuation.
    pub fn tokens(self) -> Vec<Self> {
        let mut cursor = self.node.walk();
        let children = self.node.children(&mut cursor).map(|node| Self { node, ..self });
        children.filter(|child| !child.kind().ends_with("comment")).collect()
    }

    /// Visits this node and those below it in the order of the text. `enter` says whether to go into a node.
    pub fn visit(self, mut enter: impl FnMut(Self) -> bool) {
        let mut cursor = self.node.walk();
        loop {
            if enter(Self { node: cursor.node(), ..self }) && cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }

    /// Every identifier in it, which leaves out comments and strings.
    pub fn names(self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        self.visit(|node| {
            if node.kind().ends_with("identifier") && node.node.child_count() == 0 {
                names.insert(node.text());
            }
            true
        });
        names.into_iter().map(str::to_owned).collect()
    }

    /// Grammars lag behind their languages, and files are saved half written. The parser recovers from both, so
    /// a file is given up only when errors touch over a fifth of its lines.
    pub fn is_mostly_broken(self) -> bool {
        let mut broken = BTreeSet::new();
        self.visit(|found| {
            let node = found.node;
            // The grammar does not know `export type * from`, which may be all that an index file holds.
            if (node.is_error() && found.text() != "type") || node.is_missing() {
                // An error also wraps what was read well, so only its loose tokens count.
                let loose = found.tokens().into_iter().filter(|token| token.node.child_count() == 0);
                broken.extend(loose.map(|token| token.node.start_position().row));
                broken.insert(node.start_position().row);
            }
            node.has_error()
        });
        !broken.is_empty() && broken.len() * 5 > self.source.lines().filter(|line| !line.trim().is_empty()).count()
    }
}
