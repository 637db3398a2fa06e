//! A Markdown file with frontmatter, read key by key so that almost-YAML works and nothing is lost in a rewrite.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::base::yaml;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// Each top-level key in lower case with its lines as written. Comments before the first have an empty key.
    blocks: Vec<(String, String)>,
    pub body: String,
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines = text.trim_start().split_inclusive('\n').peekable();
        let is_fence = |line: &&str| line.trim_end() == "---";
        let mut document = Self::default();
        if lines.next_if(is_fence).is_some() {
            // YAML lets all the keys be indented alike, and then the fence may be too.
            let first = lines.peek().copied().unwrap_or_default();
            let indent = &first[..first.len() - first.trim_start_matches([' ', '\t']).len()];
            let is_fence = |line: &&str| is_fence(&line.strip_prefix(indent).unwrap_or(line));
            // Without a closing fence, the first blank line ends it.
            let is_closed = lines.clone().any(|line| is_fence(&line));
            while let Some(line) = lines.next_if(|line| !is_fence(line) && (is_closed || !line.trim().is_empty())) {
                let line = format!("{}\n", line.strip_prefix(indent).unwrap_or(line).trim_end_matches('\n'));
                match (key_of(&line), document.blocks.last_mut()) {
                    (None, Some((_, block))) => block.push_str(&line),
                    (key, _) => document.blocks.push((key.unwrap_or_default(), line)),
                }
            }
            lines.next_if(is_fence);
        }
        document.body = lines.collect();
        document
    }

    /// What follows `key:`, as written.
    pub fn raw(&self, key: &str) -> Option<&str> {
        let (_, block) = self.blocks.iter().find(|(name, _)| name == key)?;
        block.split_once(':').map(|(_, value)| value)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().map(|(key, _)| key.as_str())
    }

    /// A key's lines as written, with the comments below them.
    pub fn lines_of(&self, key: &str) -> String {
        self.blocks.iter().filter(|(name, _)| name == key).map(|(_, block)| block.as_str()).collect()
    }

    /// Makes a key as it is in `other`: the same lines, or absent.
    pub fn copy_key(&mut self, key: &str, other: &Self) {
        let position = |key: &str| self.keys().position(|name| name == key);
        let at = position(key).or(key.is_empty().then_some(0)).or(position("fingerprint")).unwrap_or(self.blocks.len());
        self.blocks.retain(|(name, _)| name != key);
        self.blocks.splice(at..at, other.blocks.iter().filter(|(name, _)| name == key).cloned());
    }

    /// The number of the line that a key stands on.
    pub fn line_of(&self, key: &str) -> usize {
        2 + self
            .blocks
            .iter()
            .take_while(|(name, _)| name != key)
            .map(|(_, block)| block.lines().count())
            .sum::<usize>()
    }

    /// A text. Unless it is quoted it is taken as it stands, so `: ` and ` #` are ordinary characters.
    pub fn text(&self, key: &str) -> Option<String> {
        let raw = self.raw(key)?;
        let as_yaml = || yaml::text(raw.trim_start());
        let as_written =
            || raw.lines().map(str::trim).filter(|line| !line.starts_with("# ")).collect::<Vec<_>>().join(" ");
        let value =
            raw.trim_start().starts_with(['"', '\'', '>', '|']).then(as_yaml).flatten().unwrap_or_else(as_written);
        Some(value.trim().to_owned()).filter(|value| !["", "null", "~"].contains(&value.as_str()))
    }

    /// A single word such as an id or a date, which a comment may follow.
    pub fn word(&self, key: &str) -> Option<String> {
        let text = self.text(key)?;
        text.split_whitespace().next().filter(|word| !word.starts_with('#')).map(str::to_owned)
    }

    /// Words in a list of either style.
    pub fn words(&self, key: &str) -> Vec<String> {
        let text = self.text(key).unwrap_or_default();
        let words =
            text.split(|c: char| c.is_whitespace() || "[],\"'".contains(c)).take_while(|word| !word.starts_with('#'));
        words.filter(|word| !["", "-"].contains(word)).map(str::to_owned).collect()
    }

    pub fn set(&mut self, key: &str, value: &impl Serialize) {
        let block = yaml::write(&BTreeMap::from([(key, value)]));
        match self.blocks.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => {
                let comments: Vec<&str> = old.split_inclusive('\n').filter(|line| line.starts_with('#')).collect();
                *old = block + &comments.concat();
            }
            None => {
                // The fingerprint is long, so it stays last.
                let at = self.blocks.iter().position(|(name, _)| name == "fingerprint").unwrap_or(self.blocks.len());
                self.blocks.insert(at, (key.to_owned(), block));
            }
        }
    }
}

fn key_of(line: &str) -> Option<String> {
    let key = line.split_once(':')?.0.trim_end().trim_matches(['"', '\'']);
    let is_key =
        key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    is_key.then(|| key.to_lowercase())
}

impl fmt::Display for Document {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("---\n")?;
        self.blocks.iter().try_for_each(|(_, block)| out.write_str(block))?;
        write!(out, "---\n{}", self.body)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::text::one_line;

    #[test]
    fn almost_yaml_reads_as_its_author_meant() {
        let text = "---\r\nAtomic_ID:\t\"a-b-001\" # mine\r\ndescription: when: committing, add #ticket\r\nempty:\r\n\
                    folded: >\r\n  two\r\n  lines\r\nsupersedes:\r\n- x\r\n- 'y'\r\n\r\nbody: no";
        let document = Document::parse(text);
        assert_eq!(document.word("atomic_id").unwrap(), "a-b-001");
        assert_eq!(document.text("description").unwrap(), "when: committing, add #ticket");
        assert_eq!((document.text("empty"), document.text("folded").unwrap()), (None, "two lines".into()));
        assert_eq!((document.words("supersedes"), document.body.trim()), (vec!["x".into(), "y".into()], "body: no"));
    }

    #[test]
    fn a_rewrite_keeps_what_it_does_not_know() {
        let text = "---\n# mine\nname: a\n# also mine\nparams:\n  k: [1\n---\nbody\n---\nmore\n";
        let mut document = Document::parse(text);
        document.set("name", &"b");
        assert_eq!(document.to_string(), text.replace("name: a", "name: b"));
    }

    #[test]
    fn any_line_is_written_as_strict_yaml_and_read_back() {
        let parts = [
            "---", ": ", " #", "# ", "'", "\"", "[", "{", "*", "&", "|", ">", "é", "界", "true", "1.0", "\\", "- ",
            "a b", "!",
        ];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let value =
                one_line(&(0..random.usize(1..30)).map(|_| parts[random.usize(..parts.len())]).collect::<String>());
            let mut document = Document::default();
            document.set("description", &value);
            let written = document.to_string();
            assert_eq!(Document::parse(&written).text("description").as_ref(), Some(&value), "{written}");
            let strict: BTreeMap<String, String> = yaml::parse(written.strip_suffix("---\n").unwrap()).unwrap();
            assert_eq!(strict["description"], value);
        }
    }
}
