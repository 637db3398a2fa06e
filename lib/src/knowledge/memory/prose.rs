//! The sentences of a reply, without its code blocks, tables, headings and Markdown marks. Pure.

use crate::base::text::{clip, is_ideograph, one_line};

const MAX_SENTENCES: usize = 120;
const MAX_LABEL: usize = 30;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sentence {
    pub text: String,
    /// Which paragraph or list item it is in.
    pub block: usize,
    /// Of a list item: the paragraph that ends in a colon and leads into the list.
    pub lead_in: Option<usize>,
    /// The heading or label that it stands under.
    pub heading: String,
    /// The block of code that follows it.
    pub code: String,
}

impl Sentence {
    pub fn is_question(&self) -> bool {
        self.text.ends_with(['?', '？'])
    }
}

pub fn sentences(reply: &str) -> Vec<Sentence> {
    let (mut blocks, mut heading, mut in_code, mut is_open) = (Vec::<Sentence>::new(), String::new(), false, false);
    for written in reply[..reply.floor_char_boundary(32 << 10)].lines() {
        let line = written.trim();
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        in_code ^= is_fence;
        let title = title(line).filter(|_| !in_code);
        if in_code && !is_fence {
            if blocks.last().is_none_or(|last| last.heading != heading) {
                blocks.push(Sentence {
                    text: format!("{heading}:"),
                    block: blocks.len(),
                    heading: heading.clone(),
                    ..Sentence::default()
                });
            }
            blocks.last_mut().into_iter().for_each(|last| last.code.extend([written, "\n"]));
        }
        let row = labelled_row(line);
        let line = row.as_deref().unwrap_or(line);
        if in_code || is_fence || title.is_some() || line.is_empty() || line.starts_with(['|', '>']) {
            (heading, is_open) = (title.unwrap_or(heading), false);
            continue;
        }
        let item = list_item(line);
        let text = one_line(&without_bold(item.unwrap_or(line)));
        // "**Cause:** the pool…"
        let label = text.split_once([':', '：']).filter(|_| item.unwrap_or(line).starts_with("**")).map(|it| it.0);
        let label = label.filter(|it| {
            width(it) <= MAX_LABEL
                && (item.is_none()
                    || heading.is_empty()
                    || blocks.last().is_some_and(|last| last.text.starts_with(&heading)))
        });
        heading = label.map_or(heading, str::to_owned);
        match blocks.last_mut().filter(|_| is_open && item.is_none() && label.is_none()) {
            Some(block) => block.text.extend([" ", &text]),
            None => {
                let leads_in =
                    |last: &Sentence| last.lead_in.or(last.text.ends_with([':', '：']).then_some(last.block));
                let lead_in = item.and(blocks.last()).and_then(leads_in);
                blocks.push(Sentence {
                    block: blocks.len(),
                    lead_in,
                    heading: heading.clone(),
                    code: String::new(),
                    text,
                });
            }
        }
        is_open = true;
    }
    let cut_up = |block: Sentence| {
        let texts = split(&block.text);
        let code = |at: usize| if at + 1 == texts.len() { block.code.clone() } else { String::new() };
        let sentence = |(at, text): (usize, &&str)| Sentence {
            text: text.to_string(),
            code: code(at),
            block: block.block,
            lead_in: block.lead_in,
            heading: block.heading.clone(),
        };
        texts.iter().enumerate().take(MAX_SENTENCES).map(sentence).collect::<Vec<_>>()
    };
    blocks.into_iter().flat_map(cut_up).take(MAX_SENTENCES).collect()
}

/// `| **Cause** | the pool… |` as a line with that label.
fn labelled_row(line: &str) -> Option<String> {
    let (label, text) = line.strip_prefix('|')?.strip_suffix('|')?.split_once('|').filter(|it| !it.1.contains('|'))?;
    Some(format!("**{}:** {}", label.trim().strip_prefix("**")?.strip_suffix("**")?.trim_end_matches(':'), text.trim()))
}

/// The words of a line that is a heading, or a short one that is bold as a whole.
fn title(line: &str) -> Option<String> {
    let plain = without_bold(line.trim_start_matches('#').trim());
    let is_bold =
        line.starts_with("**") && line.trim_end_matches([':', '：']).ends_with("**") && line.matches("**").count() == 2;
    let is_label = is_bold && width(&plain) <= MAX_LABEL && !plain.ends_with(['.', '!', '。']);
    (line.starts_with('#') || is_label).then(|| clip(plain.trim_end_matches([':', '：']), 80))
}

/// Only a pair around words is emphasis. `**kwargs`, `2**8` and `src/**/x` are code, with or without backticks.
fn without_bold(line: &str) -> String {
    let (mut marks, mut open, mut ticks, mut seen) = (Vec::new(), None, 0, 0);
    for (at, _) in line.match_indices("**") {
        (ticks, seen) = (ticks + line[seen..at].matches('`').count(), at);
        let (before, after) = (line[..at].chars().next_back(), line[at + 2..].chars().next());
        let opens =
            before.is_none_or(|it| " (".contains(it) || !it.is_ascii()) && after.is_some_and(|it| !" /".contains(it));
        let closes = before.is_some_and(|it| !" /(".contains(it)) && after.is_none_or(|it| !it.is_ascii_alphanumeric());
        match open {
            _ if ticks % 2 == 1 => {}
            Some(start) if closes => (open, _) = (None, marks.extend([start, at])),
            _ if opens => open = Some(at),
            _ => {}
        }
    }
    let starts = [0].into_iter().chain(marks.iter().map(|at| at + 2));
    starts.zip(marks.iter().copied().chain([line.len()])).map(|(start, end)| &line[start..end]).collect()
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
    sentences.into_iter().for_each(|sentence| append(&mut text, &sentence.text));
    text
}

fn append(text: &mut String, sentence: &str) {
    *text += match text.chars().next_back() {
        None | Some('。' | '！' | '：' | '\n') => "",
        Some('.' | '!' | ':' | ';' | ',') => " ",
        Some(_) => "; ",
    };
    *text += sentence;
}

/// As many whole sentences as fit, and at least the first. A short block of code stays after its sentence.
pub fn join_within<'a>(sentences: impl IntoIterator<Item = &'a Sentence>, limit: usize) -> String {
    let (mut text, mut length) = (String::new(), 0);
    for sentence in sentences {
        length += sentence.text.chars().count() + 1;
        if length > limit && !text.is_empty() {
            break;
        }
        append(&mut text, &clip(&sentence.text, 4 * limit));
        match sentence.code.trim_end() {
            code if code.is_empty() || code.len() > limit => {}
            code if code.contains(['\n', '`']) => text += &format!("\n```\n{code}\n```\n"),
            code => text += &format!(" `{}`", code.trim()),
        }
    }
    text
}

/// Length in characters, where an ideograph says as much as three letters.
pub fn width(text: &str) -> usize {
    text.chars().map(|letter| if is_ideograph(letter) { 3 } else { 1 }).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emphasis_goes_and_code_stays_as_written() {
        let codes =
            ["*args and **kwargs", "f(**a, **b)", "2**8 or 3**4", "src/**/*.ts, lib/**", "`**a**`", "__init__.py"];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let [one, other] = [(); 2].map(|()| random.choice(codes).unwrap());
            let found = join(&sentences(&format!("It is **only** {one} and {other}, **as said**.")));
            assert_eq!(found, format!("It is only {one} and {other}, as said."));
        }
    }
}
