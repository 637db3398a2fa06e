//! The sentences of a reply, without its code blocks, tables, headings and Markdown marks. Pure.

use crate::base::text::{is_ideograph, one_line};

const MAX_SENTENCES: usize = 120;

#[derive(Clone, Debug, PartialEq)]
pub struct Sentence {
    pub text: String,
    /// Which paragraph or list item it is in.
    pub block: usize,
}

impl Sentence {
    pub fn is_question(&self) -> bool {
        self.text.ends_with(['?', '？'])
    }
}

pub fn sentences(reply: &str) -> Vec<Sentence> {
    let (mut blocks, mut in_code, mut is_open) = (Vec::<String>::new(), false, false);
    for line in reply[..reply.floor_char_boundary(32 << 10)].lines().map(str::trim) {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        in_code ^= is_fence;
        if in_code || is_fence || line.is_empty() || line.starts_with(['#', '|', '>']) {
            is_open = false;
            continue;
        }
        let item = list_item(line);
        let text = one_line(&item.unwrap_or(line).replace("**", ""));
        match blocks.last_mut().filter(|_| is_open && item.is_none()) {
            Some(block) => block.extend([" ", &text]),
            None => blocks.push(text),
        }
        is_open = true;
    }
    let sentences = blocks
        .iter()
        .enumerate()
        .flat_map(|(block, text)| split(text).into_iter().map(move |text| Sentence { text: text.to_owned(), block }));
    sentences.take(MAX_SENTENCES).collect()
}

/// What follows the bullet or number of a list item.
pub fn list_item(line: &str) -> Option<&str> {
    let (mark, rest) = line.trim_start().split_once(' ')?;
    let is_number = mark.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
    (is_number || ["-", "*", "+", "•"].contains(&mark)).then_some(rest.trim_start())
}

fn split(block: &str) -> Vec<&str> {
    let (mut sentences, mut start, mut in_code) = (Vec::new(), 0, false);
    for (at, letter) in block.char_indices() {
        in_code ^= letter == '`';
        let end = at + letter.len_utf8();
        let is_abbreviation = || ["e.g.", "i.e.", " vs."].iter().any(|short| block[..end].ends_with(short));
        let ends = "。！？".contains(letter)
            || (".!?".contains(letter) && block[end..].starts_with(' ') && !is_abbreviation());
        if ends && !in_code {
            sentences.push(block[start..end].trim());
            start = end;
        }
    }
    sentences.push(block[start..].trim());
    sentences.retain(|sentence| sentence.contains(char::is_alphanumeric));
    sentences
}

pub fn join<'a>(sentences: impl IntoIterator<Item = &'a Sentence>) -> String {
    let mut text = String::new();
    for sentence in sentences {
        text += match text.chars().next_back() {
            None | Some('。' | '！' | '：') => "",
            Some('.' | '!' | ':' | ';' | ',') => " ",
            Some(_) => "; ",
        };
        text += &sentence.text;
    }
    text
}

/// Length in characters, where an ideograph says as much as three letters.
pub fn width(text: &str) -> usize {
    text.chars().map(|letter| if is_ideograph(letter) { 3 } else { 1 }).sum()
}
