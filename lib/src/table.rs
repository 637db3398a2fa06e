//! The format of the word lists in `lib/data`.
//!
//! ```text
//! # a comment
//! [section]
//! key: one, two words, three
//! ```
//!
//! A key may repeat, and its items add up. These files are read in every hook process, so the reader
//! borrows from the embedded text and allocates nothing; parsing the same lists as YAML would cost
//! more than the rest of the hook.

/// One embedded data file.
#[derive(Clone, Copy, Debug)]
pub struct Table(pub &'static str);

/// A `[name]` heading and the lines below it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Section {
    pub name: &'static str,
    body: &'static str,
}

impl Table {
    pub fn sections(self) -> impl Iterator<Item = Section> {
        // Every file opens with a comment, so each heading follows a line break.
        self.0.split("\n[").skip(1).filter_map(|block| {
            let (heading, body) = block.split_once('\n').unwrap_or((block, ""));
            Some(Section { name: heading.trim_end().strip_suffix(']')?, body })
        })
    }

    pub fn section(self, name: &str) -> Option<Section> {
        self.sections().find(|section| section.name == name)
    }
}

impl Section {
    /// Each `key: value` line, with the value as written.
    pub fn entries(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let lines = self.body.lines().filter(|line| !line.starts_with('#'));
        lines.filter_map(|line| line.split_once(": ")).map(|(key, value)| (key, value.trim()))
    }

    /// The value of a key as written, for text that may hold commas.
    pub fn value(self, key: &str) -> Option<&'static str> {
        self.entries().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    /// The items of every line with this key.
    pub fn list(self, key: &str) -> impl Iterator<Item = &'static str> {
        self.entries().filter(move |entry| entry.0 == key).flat_map(|entry| items(entry.1))
    }

    pub fn has(self, key: &str, item: &str) -> bool {
        self.list(key).any(|listed| listed == item)
    }
}

/// The items of one value. Only a comma with a space after it separates, so `{a,b}` is one item.
pub fn items(value: &'static str) -> impl Iterator<Item = &'static str> {
    value.split(", ").map(str::trim).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_keys_add_up_and_comments_are_skipped() {
        let table = Table("# top\r\n[a]\r\nk: x, y z\r\n# k: no\r\nk: {p,q}\r\n\n[b]\nk: other");
        assert_eq!(table.section("a").unwrap().list("k").collect::<Vec<_>>(), ["x", "y z", "{p,q}"]);
        assert_eq!(table.section("b").unwrap().value("k"), Some("other"));
        assert!(table.section("c").is_none());
    }
}
