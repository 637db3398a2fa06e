//! What a heading, a lead-in or a column does to the text below it: "Never:" turns `git push --force` into a rule.

use super::cues::{self, after, find, has, opens, prose, without};
use crate::base::table::Section;

#[derive(Clone, Debug)]
pub struct Frame {
    /// A `say-` key of the cue table.
    say: &'static str,
    /// The verb of "Never edit these files".
    verb: Option<String>,
    language: Section,
}

impl Frame {
    pub fn never(language: Section) -> Self {
        Self { say: "say-never", verb: None, language }
    }

    /// The frame that a text sets, if it leaves the thing itself to the list below.
    pub fn of(text: &str) -> Option<Self> {
        let prose = without(&["label"], &prose(text));
        let is_two_sided =
            has("wanted", &without(&["banned"], &prose)) || (has("always", &without(&["never"], &prose)));
        let frame = |say, language| Self { say, verb: None, language };
        if let Some(cue) = find("banned", &prose) {
            let is_label =
                !prose.contains('_') && without(&["banned", "filler", "pointer"], &prose).split(' ').count() <= 2;
            let opens_or_ends = cue.at.start == 0 || !has("duty", &prose) || has("pointer", &prose);
            return (is_label && opens_or_ends && !is_two_sided).then(|| Self::never(cue.language));
        }
        if let Some(cue) = find("ask", &prose).filter(|_| without(&["ask", "filler", "pointer"], &prose).is_empty()) {
            return Some(frame("say-ask", cue.language));
        }
        let negative = find("never", &prose).map(|cue| ("say-never", cue));
        let (say, cue) = negative.or_else(|| Some(("say-always", find("always", &prose)?)))?;
        let (before, rest) = (&prose[..cue.at.start], prose[cue.at.end..].trim());
        let is_do_and_dont = say == "say-never" && (is_two_sided || before.split(' ').any(|word| word == "do"));
        if is_do_and_dont || !without(&["filler", "pointer", "duty", "never", "always"], before).is_empty() {
            return None;
        }
        if without(&["filler", "pointer", "always"], rest).is_empty() {
            return Some(frame(say, cue.language));
        }
        let object = after("verb", rest)?;
        let points_below =
            without(&["filler"], object).is_empty() || opens("pointer", object) && !opens_with_this(object);
        let verb = rest[..rest.len() - object.len()].trim().to_owned();
        points_below.then(|| Self { verb: Some(verb), ..frame(say, cue.language) })
    }

    pub fn forbids(&self) -> bool {
        self.say == "say-never"
    }

    pub fn asks(&self) -> bool {
        self.say == "say-ask"
    }

    /// An item as a sentence that stands alone. `None` if it is one already.
    pub fn around(&self, item: &str) -> Option<String> {
        let prose = prose(item);
        let has_own_side = ["never", "always"].iter().any(|key| opens(key, &prose)) || prose.starts_with("no ");
        if has_own_side || (opens("order", &prose) && self.verb.is_none()) {
            return None;
        }
        let first = item.split(' ').next().unwrap_or_default();
        let is_plain_word = first.chars().skip(1).all(char::is_lowercase);
        let said = |key| self.language.value(key).unwrap_or_default();
        let verb = match &self.verb {
            Some(verb) => verb,
            None if item.starts_with('`') => said("say-use"),
            None => "",
        };
        let mut letters = item.chars();
        let lowered: String = letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
        let item = if is_plain_word && verb.is_empty() { &lowered } else { item };
        let opening = if self.forbids() && first.ends_with("ing") && verb.is_empty() { "No" } else { said(self.say) };
        Some(join(self.language, &[opening, verb, item]))
    }
}

/// "Never edit this file" is about the file that it stands in.
fn opens_with_this(object: &str) -> bool {
    object.starts_with("this ")
}

/// A row of a table of what to avoid and what to use, as one sentence.
pub fn contrast(header: &[String], cells: &[&str]) -> Option<String> {
    let column = |key: &str, skip: Option<usize>| {
        let heads = |(at, name): (usize, &String)| {
            let cue = find(key, &prose(name)).filter(|cue| cue.at.start == 0 && Some(at) != skip)?;
            Some((at, cue.language))
        };
        header.iter().enumerate().find_map(heads)
    };
    let (bad_at, language) = column("bad", None)?;
    let cell = |at: usize| cells.get(at).copied().filter(|cell| cell.contains(char::is_alphanumeric));
    let (bad, good) = (cell(bad_at)?, column("good", Some(bad_at)).and_then(|(at, _)| cell(at)));
    let is_name = |cell: &str| !prose(cell).contains(' ');
    let said = |key| language.value(key).unwrap_or_default();
    let never = || Frame::never(language).around(bad).unwrap_or_else(|| bad.to_owned());
    Some(match good {
        Some(good) if is_name(good) && is_name(bad) => {
            join(language, &[said("say-use"), &format!("{good}{}", said("say-not")), bad])
        }
        Some(good) if is_name(good) => format!("{}; {}", never(), join(language, &[said("say-use"), good])),
        Some(good) => format!("{}; {good}", never()),
        None => never(),
    })
}

/// The frame that a cell such as "forbidden" sets on its row.
pub fn of_verdict(cell: &str) -> Option<Frame> {
    Frame::of(cell).or_else(|| is_crossed(cell).then(|| Frame::never(cues::english()))).filter(Frame::forbids)
}

pub fn is_crossed(text: &str) -> bool {
    text.trim_start().starts_with(['❌', '🚫', '⛔', '✗', '✘'])
}

fn join(language: Section, parts: &[&str]) -> String {
    let parts: Vec<&str> = parts.iter().copied().filter(|part| !part.is_empty()).collect();
    parts.join(if language.name == "chinese" { "" } else { " " })
}
