//! Reads a command's help: a summary, then paragraphs of usage, rows and prose.

pub struct Help {
    /// With the program's, as in `tellonce rule add`.
    pub name: String,
    pub summary: String,
    pub paragraphs: Vec<Paragraph>,
}

pub enum Paragraph {
    Usage(Vec<String>),
    /// Indented by two spaces: a term, two spaces or more, and what it means.
    Rows(Vec<(String, String)>),
    Prose(String),
    /// Laid out in some other way, which has to be kept.
    Verbatim(String),
}

pub struct Flag<'a> {
    pub name: &'a str,
    /// The placeholder for its value, such as `FILE`.
    pub value: Option<&'a str>,
    pub meaning: &'a str,
}

impl Help {
    pub fn read(name: String, text: &str) -> Self {
        let mut paragraphs = text.trim_end().split("\n\n");
        let summary = paragraphs.next().unwrap_or_default().replace('\n', " ");
        Self { name, summary, paragraphs: paragraphs.map(Paragraph::read).collect() }
    }

    /// Each once, with its meaning if a row gives one.
    pub fn flags(&self) -> Vec<Flag<'_>> {
        let usage =
            self.paragraphs.iter().flat_map(|it| if let Paragraph::Usage(lines) = it { &lines[..] } else { &[] });
        let mut flags: Vec<Flag> = Vec::new();
        for (term, meaning) in self.rows().chain(usage.map(|line| (line.as_str(), ""))) {
            let words: Vec<&str> = term.split(' ').collect();
            for (at, word) in words.iter().enumerate() {
                let name = word.trim_matches(['[', ']', ',', '.']);
                let is_placeholder = |next: &&&str| word.ends_with(name) && next.starts_with(char::is_uppercase);
                let value = words.get(at + 1).filter(is_placeholder).map(|it| it.trim_end_matches([']', ',', '.']));
                if name.len() > 2 && name.starts_with("--") && flags.iter().all(|flag| flag.name != name) {
                    flags.push(Flag { name, value, meaning });
                }
            }
        }
        flags
    }

    /// The operands that are fixed words, such as `accept`.
    pub fn keywords(&self) -> impl Iterator<Item = (&str, &str)> {
        self.rows().filter(|(term, _)| term.chars().all(|letter| letter.is_ascii_lowercase()))
    }

    fn rows(&self) -> impl Iterator<Item = (&str, &str)> {
        let rows = self.paragraphs.iter().flat_map(|it| if let Paragraph::Rows(rows) = it { &rows[..] } else { &[] });
        rows.map(|(term, meaning)| (term.as_str(), meaning.as_str()))
    }
}

impl Paragraph {
    fn read(text: &str) -> Self {
        let is_indented = |line: &str| line.starts_with("  ");
        if let Some(usage) = text.strip_prefix("Usage:") {
            Self::Usage(usage.lines().map(|line| line.trim().to_owned()).collect())
        } else if text.lines().all(is_indented) && text.lines().any(|line| line.trim().contains("  ")) {
            let mut rows: Vec<(String, String)> = Vec::new();
            for line in text.lines() {
                match rows.last_mut() {
                    Some((_, meaning)) if line.starts_with("   ") => *meaning += &format!(" {}", line.trim()),
                    _ => {
                        let (term, meaning) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
                        rows.push((term.to_owned(), meaning.trim().to_owned()));
                    }
                }
            }
            Self::Rows(rows)
        } else if text.lines().any(is_indented) {
            Self::Verbatim(text.to_owned())
        } else {
            Self::Prose(text.to_owned())
        }
    }
}
