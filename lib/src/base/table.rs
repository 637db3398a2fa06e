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

use memchr::memchr_iter;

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
        let is_heading = move |at: &usize| self.0[..*at].ends_with('\n');
        let mut headings = memchr_iter(b'[', self.0.as_bytes()).filter(is_heading).peekable();
        let blocks = std::iter::from_fn(move || {
            Some(&self.0[headings.next()? + 1..headings.peek().map_or(self.0.len(), |next| next - 1)])
        });
        blocks.filter_map(|block| {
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
        let lines = lines(self.body).filter(|line| !line.starts_with('#'));
        lines.filter_map(|line| split_once(line, b':')).map(|(key, value)| (key, value.trim()))
    }

    /// The value of a key as written, for text that may hold commas.
    pub fn value(self, key: &str) -> Option<&'static str> {
        self.values(key).next()
    }

    fn values(self, key: &str) -> impl Iterator<Item = &'static str> {
        lines(self.body).filter_map(move |line| Some(line.strip_prefix(key)?.strip_prefix(": ")?.trim()))
    }

    /// The items of every line with this key.
    pub fn list(self, key: &str) -> impl Iterator<Item = &'static str> {
        self.values(key).flat_map(items)
    }

    /// Whether a word stands anywhere in it.
    pub fn mentions(self, word: &str) -> bool {
        self.body.contains(word)
    }

    pub fn has(self, key: &str, item: &str) -> bool {
        // The search is much faster than the lines, and nearly always the last word.
        self.mentions(item) && self.list(key).any(|listed| listed == item)
    }
}

/// `str::lines` looks at eight bytes at a time, and this at 32.
fn lines(text: &'static str) -> impl Iterator<Item = &'static str> {
    let mut start = 0;
    let ends = memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// The items of one value. Only a comma with a space after it separates, so `{a,b}` is one item.
pub fn items(value: &'static str) -> impl Iterator<Item = &'static str> {
    let mut rest = value;
    let next = move || {
        let item;
        (item, rest) = split_once(rest, b',').or_else(|| (!rest.is_empty()).then_some((rest, "")))?;
        Some(item.trim_ascii())
    };
    std::iter::from_fn(next).filter(|item| !item.is_empty())
}

/// At the first `mark` that a space follows. On text this short `str::split_once` spends most of its time preparing.
fn split_once(text: &str, mark: u8) -> Option<(&str, &str)> {
    let at = memchr_iter(mark, text.as_bytes()).find(|at| text.as_bytes().get(at + 1) == Some(&b' '))?;
    Some((&text[..at], &text[at + 2..]))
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
