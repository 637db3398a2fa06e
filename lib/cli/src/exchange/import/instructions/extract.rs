//! From the text of an instruction file to the instructions in it, each a sentence or two that stand alone.

use super::blocks::{Block, Shape, Text, blocks};
use super::cues::{self, after, has, opens, prose};
use super::frame::{self, Frame};
use crate::base::text::one_line;
use crate::store::rule_file::MAX_DESCRIPTION;

/// Sentences that only explain a rule are kept with it up to this many characters.
const MAX_WITH_REASON: usize = 240;

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub line: usize,
    pub text: String,
    /// The part that gives the order. `None` when text around it makes an exception that a check would not see.
    pub core: Option<String>,
    /// The headings above it, in [`prose`] and without the file's title.
    pub section: String,
    /// It ended in a colon.
    leads_in: bool,
}

impl Instruction {
    pub fn new(line: usize, text: &str) -> Self {
        Self { line, text: text.to_owned(), core: Some(text.to_owned()), section: String::new(), leads_in: false }
    }

    fn checkable_if(mut self, is_plain: bool) -> Self {
        self.core.take_if(|_| !is_plain);
        self
    }

    fn after(self, opening: &str) -> Self {
        let opened = |text: &str| format!("{opening}: {text}");
        Self { text: opened(&self.text), core: self.core.as_deref().map(opened), ..self }
    }
}

pub fn instructions(markdown: &str) -> Vec<Instruction> {
    let blocks = blocks(markdown);
    let mut found = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        let leads_to_list = blocks.get(at + 1).is_some_and(|next| next.lead_ins.len() > block.lead_ins.len());
        let mut own = of_block(block);
        // It goes in front of each item, and is no rule without them.
        own.retain(|it| !(it.leads_in && (leads_to_list || is_cut_short(&it.text))));
        let nested = blocks[at + 1..].iter().take_while(|next| next.lead_ins.len() > block.lead_ins.len());
        let makes_exception =
            |next: &Block| matches!(&next.shape, Shape::Item(text) if has("exception", &prose(&text.words)));
        if matches!(block.shape, Shape::Item(_)) && nested.take(20).any(makes_exception) {
            own.iter_mut().for_each(|instruction| instruction.core = None);
        }
        let section = prose(&block.headings[usize::from(block.has_title)..].join(", "));
        found.extend(own.into_iter().map(|it| Instruction { section: section.clone(), ..under_condition(it, block) }));
    }
    found.retain(|it| it.text.chars().count() <= MAX_DESCRIPTION && it.text.contains(char::is_alphanumeric));
    found
}

fn of_block(block: &Block) -> Vec<Instruction> {
    // Only what stands right above counts: under "Never", a list that opens with "Use these:" is not forbidden.
    let frame = block.lead_ins.last().or(block.headings.last()).and_then(|above| Frame::of(last_sentence(above)));
    match &block.shape {
        Shape::Heading(text) => {
            let is_rule = opens("never", &prose(tidy(&text.words))) || opens("always", &prose(tidy(&text.words)));
            if is_rule { of_text(text, None) } else { Vec::new() }
        }
        Shape::Paragraph(text) => of_text(text, None),
        Shape::Item(text) if frame::is_crossed(&text.words) => {
            of_text(text, frame.filter(Frame::forbids).or_else(|| Some(Frame::never(cues::english()))))
        }
        Shape::Item(text) if let Some(lead) = governing(block, frame.as_ref(), &text.words) => {
            // Under a ban, the item alone says the opposite.
            let may_check = frame.is_some() || !is_negative(&prose(lead));
            let core = of_text(text, frame).into_iter().next().and_then(|it| it.core).filter(|_| may_check);
            let whole = format!("{lead}: {}", one_line(tidy(&text.words)));
            let leads_in = whole.ends_with([':', '：']);
            vec![Instruction {
                core,
                leads_in,
                ..Instruction::new(text.line_at(0), whole.trim_end_matches([':', '：']))
            }]
        }
        Shape::Item(text) => of_text(text, frame.filter(|_| !text.words.trim_start().starts_with(['✅', '✓', '✔']))),
        Shape::Row { header, cells } => {
            let words: Vec<&str> = cells.iter().map(|cell| tidy(&cell.words)).collect();
            let line = cells.iter().map(|cell| cell.line_at(0)).max().unwrap_or(1);
            let verdict =
                || cells.iter().skip(1).filter(|_| cells.len() <= 3).find_map(|it| frame::of_verdict(&it.words));
            match (frame::contrast(header, &words), frame.or_else(verdict), cells.first()) {
                (Some(text), ..) => {
                    vec![Instruction::new(line, &text).checkable_if(!has("exception", &prose(&words.join(" "))))]
                }
                (None, Some(frame), Some(first)) => of_text(first, Some(frame)),
                _ => cells.iter().enumerate().flat_map(|(at, cell)| of_cell(cell, words[0], at)).collect(),
            }
        }
    }
}

/// The heading or lead-in that an item means nothing without, where no frame makes one sentence of the two.
fn governing<'b>(block: &'b Block, frame: Option<&Frame>, item: &str) -> Option<&'b str> {
    let above = tidy(last_sentence(block.lead_ins.last().or(block.headings.last())?));
    let (lead, words, item) = (above.trim_end_matches([':', '：']), prose(above), prose(item));
    let opens_list = lead.len() < above.len();
    let has_own_side = opens("never", &item) || opens("always", &item) || item.starts_with("no ");
    let is_label = block.lead_ins.is_empty() && !opens("never", &words) && !has("wanted", &words);
    match frame {
        Some(frame) => frame.asks() && !has_own_side && !item.starts_with('_') && !opens("verb", &item),
        None if opens_list => (is_firm(&words) && !has("pointer", &words)) || (is_negative(&words) && !has_own_side),
        None => is_label && is_negative(&words) && !has_own_side,
    }
    .then_some(lead)
}

fn is_negative(prose: &str) -> bool {
    ["never", "banned", "ask"].iter().any(|key| has(key, prose))
}

/// "Always run", before a block of code.
fn is_cut_short(sentence: &str) -> bool {
    let words = prose(sentence);
    words
        .rsplit(' ')
        .next()
        .is_some_and(|last| ["verb", "duty", "always", "dangling"].iter().any(|key| opens(key, last)))
}

/// A cell speaks of what its row names, and a check would miss that.
fn of_cell(cell: &Text, subject: &str, column: usize) -> Vec<Instruction> {
    let named = |it: Instruction| if column == 0 { it } else { it.after(subject) };
    of_text(cell, None).into_iter().filter(|it| is_firm(&prose(&it.text))).map(named).collect()
}

fn of_text(text: &Text, mut frame: Option<Frame>) -> Vec<Instruction> {
    let mut found: Vec<Instruction> = Vec::new();
    let mut description: Option<(usize, String)> = None;
    for (offset, sentence) in sentences(&text.words) {
        let (line, sentence) = (text.line_at(offset), one_line(tidy(sentence)));
        let framed = frame.take().and_then(|frame| frame.around(&sentence)).or_else(|| labelled(&sentence));
        let sentence = framed.unwrap_or(sentence);
        let prose = prose(&sentence);
        // It leads in to a list or a block of code, without which it says nothing.
        let leads_in = sentence.ends_with([':', '：']);
        if Frame::of(&sentence).is_some() || (leads_in && (!is_firm(&prose) || has("pointer", &prose))) {
            continue;
        }
        let (sentence, instructs) = (sentence.trim_end_matches([':', '：']), is_instruction(&prose));
        match found.last_mut() {
            Some(last) if !instructs || opens("goes-on", &prose) => {
                last.core.take_if(|_| has("exception", &prose));
                let fits = last.text.len() + sentence.len() <= MAX_WITH_REASON;
                if description.is_none() && (fits || opens("goes-on", &prose)) {
                    last.text = format!("{} {sentence}", last.text);
                } else {
                    description = Some((line, sentence.to_owned()));
                }
            }
            _ if !instructs => description = Some((line, sentence.to_owned())),
            // "`dist/` is generated. Never edit it."
            _ => found.push(match description.take().filter(|_| refers_back(&prose)) {
                Some((line, before)) => Instruction::new(line, &format!("{before} {sentence}")),
                None => Instruction { leads_in, ..Instruction::new(line, sentence) },
            }),
        }
    }
    found
}

fn refers_back(prose: &str) -> bool {
    has("refers-back", prose) || opens("goes-on", prose)
}

/// "FORBIDDEN: `uv pip install`".
fn labelled(sentence: &str) -> Option<String> {
    let (label, rest) = sentence.split_once(": ").or_else(|| sentence.split_once('：'))?;
    let frame = Frame::of(label).filter(|_| !label.contains('`'))?;
    Some(frame.around(rest.trim()).unwrap_or_else(|| rest.trim().to_owned()))
}

/// Puts "When releasing:" before what stands below it, where the compiler and the agent can see it.
fn under_condition(instruction: Instruction, block: &Block) -> Instruction {
    let above = block.headings.iter().chain(&block.lead_ins).map(|text| tidy(last_sentence(text)));
    if let Some(condition) = above.rev().find(|text| opens("condition", &prose(text)) && Frame::of(text).is_none()) {
        let condition = condition.split(", ").next().unwrap_or(condition).trim_end_matches([':', '：', '.']);
        return instruction.after(&one_line(condition));
    }
    instruction
}

/// The clauses of some prose, each without the words that may stand before its opening.
fn clauses(prose: &str) -> impl Iterator<Item = &str> {
    let parts = prose.split([',', ';', ':', '(', '—', '–', '，', '；', '：']).flat_map(|part| part.split(" - "));
    parts.map(|clause| std::iter::successors(Some(clause.trim()), |rest| after("lead", rest)).last().unwrap_or(clause))
}

/// It forbids or demands, and does not only say how something is done.
pub fn is_firm(prose: &str) -> bool {
    // "Never runs in CI" describes.
    let describes = |rest: &str| rest.split(' ').next().is_some_and(|verb| verb.ends_with('s') && !opens("verb", verb));
    let commands =
        |clause: &str| ["never", "always"].iter().any(|key| after(key, clause).is_some_and(|rest| !describes(rest)));
    has("duty", prose) || clauses(prose).any(commands)
}

pub fn is_instruction(prose: &str) -> bool {
    // A verb after a comma is most often one of a list of things that the code does.
    let count = if opens("condition", prose) { usize::MAX } else { 1 + usize::from(has_label(prose)) };
    let orders = |clause: &str| opens("order", clause) || after("habit", clause).is_some_and(|rest| !rest.is_empty());
    !prose.ends_with(['?', '？']) && (is_firm(prose) || clauses(prose).take(count).any(orders))
}

/// "Testing: use pytest".
fn has_label(prose: &str) -> bool {
    prose.split_once([':', '：']).is_some_and(|(label, _)| !label.contains([',', '_']) && label.split(' ').count() <= 5)
}

/// Without the emoji and the "IMPORTANT:" in front.
fn tidy(sentence: &str) -> &str {
    let is_ornament = |c: char| c.is_whitespace() || (!c.is_ascii() && !c.is_alphanumeric() && !"¿¡“「".contains(c));
    let sentence = sentence.trim_start_matches(is_ornament).trim_end();
    let is_label = |label: &str| after("label", &prose(label)) == Some("");
    sentence.split_once([':', '：']).filter(|(label, _)| is_label(label)).map_or(sentence, |(_, rest)| rest.trim())
}

fn last_sentence(text: &str) -> &str {
    sentences(text).last().map_or(text, |(_, sentence)| sentence)
}

/// Each with its offset. A full stop in code or in brackets ends none.
fn sentences(text: &str) -> Vec<(usize, &str)> {
    const ABBREVIATIONS: [&str; 6] = ["e.g.", "i.e.", "eg.", " vs.", " cf.", " ej."];
    let (mut found, mut start, mut in_code, mut depth) = (Vec::new(), 0, false, 0_usize);
    for (at, letter) in text.char_indices() {
        let end = at + letter.len_utf8();
        match letter {
            '`' => in_code = !in_code,
            _ if in_code => {}
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            '.' | '!' | '?' if !text[end..].starts_with(' ') => {}
            '.' if ABBREVIATIONS.iter().any(|short| text[..end].ends_with(short)) => {}
            '.' | '!' | '?' | '。' | '！' if depth == 0 => {
                found.push((start, &text[start..end]));
                start = text.len() - text[end..].trim_start().len();
            }
            _ => {}
        }
    }
    found.push((start, &text[start..]));
    found.retain(|(_, sentence)| !sentence.trim().is_empty());
    found
}
