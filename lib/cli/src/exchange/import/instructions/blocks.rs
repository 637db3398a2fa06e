//! Cuts Markdown into its pieces of prose, each with its line and the headings and lead-ins above it.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

#[derive(Clone, Debug, Default)]
pub struct Text {
    /// Without markup, but for the backticks of code.
    pub words: String,
    /// Where in `words` each line of the file starts.
    lines: Vec<(usize, usize)>,
}

impl Text {
    pub fn line_at(&self, offset: usize) -> usize {
        let found = self.lines.iter().rfind(|(start, _)| *start <= offset).or(self.lines.first());
        found.map_or(1, |(_, line)| *line)
    }
}

#[derive(Debug)]
pub enum Shape {
    Heading(Text),
    Paragraph(Text),
    Item(Text),
    Row { header: Vec<String>, cells: Vec<Text> },
}

#[derive(Debug)]
pub struct Block {
    pub shape: Shape,
    /// Outermost first.
    pub headings: Vec<String>,
    /// The first heading is the title of the file, and names no part of it.
    pub has_title: bool,
    /// The paragraph that opens its list, then the items that it is nested in.
    pub lead_ins: Vec<String>,
}

pub fn blocks(markdown: &str) -> Vec<Block> {
    let starts: Vec<usize> = markdown.match_indices('\n').map(|(at, _)| at).collect();
    let mut reader = Reader::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        let line = starts.partition_point(|at| *at < range.start) + 1;
        reader.take(event, markdown, range, line);
    }
    reader.blocks
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    text: Text,
    headings: Vec<(HeadingLevel, String)>,
    lead_in: Option<String>,
    /// The text of each open item, once it has been read.
    items: Vec<Option<String>>,
    header: Vec<String>,
    cells: Vec<Text>,
    /// Inside a code block or struck-out text.
    is_muted: bool,
}

impl Reader {
    fn take(&mut self, event: Event, markdown: &str, range: Range<usize>, line: usize) {
        let source = &markdown[range];
        match event {
            Event::Text(_) | Event::Code(_) if self.is_muted => {}
            Event::Text(words) => self.push(&words, line),
            Event::Code(code) => self.push(&format!("`{}`", code.replace('`', "")), line),
            Event::InlineHtml(tag) if tag.starts_with("<!--") || tag.starts_with("<br") => self.push(" ", line),
            Event::InlineHtml(placeholder) => self.push(&placeholder, line),
            Event::SoftBreak | Event::HardBreak => self.text.words.push(' '),
            // `__init__` is a name.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if is_dunder(source) => self.push("__", line),
            Event::Start(Tag::Strikethrough) => self.is_muted = true,
            Event::Start(Tag::CodeBlock(_)) => {
                self.end_prose(false);
                self.is_muted = true;
            }
            Event::End(TagEnd::CodeBlock) => (self.is_muted, self.lead_in) = (false, None),
            Event::End(TagEnd::Strikethrough) => self.is_muted = false,
            Event::Start(Tag::List(_) | Tag::Table(_) | Tag::Paragraph | Tag::Heading { .. }) => self.end_prose(false),
            Event::Start(Tag::Item) => self.items.push(None),
            Event::End(TagEnd::Item) => {
                self.end_prose(false);
                self.items.pop();
            }
            Event::End(TagEnd::List(_) | TagEnd::Table) if self.items.is_empty() => self.lead_in = None,
            Event::End(TagEnd::Paragraph) => self.end_prose(source.starts_with("**") && source.trim().ends_with("**")),
            Event::End(TagEnd::Heading(level)) => {
                let text = std::mem::take(&mut self.text);
                self.headings.retain(|(outer, _)| *outer < level);
                self.lead_in = None;
                self.add(Shape::Heading(text.clone()));
                self.headings.push((level, text.words));
            }
            Event::End(TagEnd::TableCell) => self.cells.push(std::mem::take(&mut self.text)),
            Event::End(TagEnd::TableHead) => self.header = self.cells.drain(..).map(|cell| cell.words).collect(),
            Event::End(TagEnd::TableRow) => {
                let cells = std::mem::take(&mut self.cells);
                self.add(Shape::Row { header: self.header.clone(), cells });
            }
            _ => {}
        }
    }

    fn push(&mut self, words: &str, line: usize) {
        if self.text.lines.last().is_none_or(|(_, last)| *last < line) {
            self.text.lines.push((self.text.words.len(), line));
        }
        self.text.words.push_str(words);
    }

    fn end_prose(&mut self, is_bold: bool) {
        let text = std::mem::take(&mut self.text);
        let words = text.words.trim().to_owned();
        match self.items.last() {
            _ if words.is_empty() => {}
            Some(None) => {
                self.add(Shape::Item(text));
                self.items.pop();
                self.items.push(Some(words));
            }
            Some(Some(_)) => self.add(Shape::Paragraph(text)),
            None => {
                self.lead_in = None;
                self.add(Shape::Paragraph(text));
                self.lead_in = (is_bold || words.ends_with([':', '：'])).then_some(words);
            }
        }
    }

    fn add(&mut self, shape: Shape) {
        let headings = self.headings.iter().map(|(_, words)| words.clone()).collect();
        let lead_ins = self.lead_in.iter().chain(self.items.iter().flatten()).cloned().collect();
        let has_title = self.headings.first().is_some_and(|(level, _)| *level == HeadingLevel::H1);
        self.blocks.push(Block { shape, headings, has_title, lead_ins });
    }
}

fn is_dunder(source: &str) -> bool {
    source.starts_with("__") && source.chars().all(|c| c == '_' || c.is_ascii_lowercase())
}
