//! Finds a phrase as whole words. Most checks are phrases, and this spares each of them a regex.

use std::ops::Range;

use super::text::Text;
use crate::base::text::is_han;

pub fn find(phrase: &str, text: Text, ignore_case: bool) -> Vec<Range<usize>> {
    let fold = |letter: char| match letter {
        '’' if text.is_prose => '\'',
        _ if ignore_case => letter.to_lowercase().next().unwrap_or(letter),
        _ => letter,
    };
    let is_gap = |letter: char| letter.is_whitespace() || (text.is_prose && "-*_".contains(letter));
    // A phrase such as `--force` or `**` is about the very marks that otherwise count as gaps.
    let phrase = phrase.trim();
    let inner = phrase.len() - phrase.trim_start_matches(is_gap).len()..phrase.trim_end_matches(is_gap).len();
    let Some(first) = phrase.chars().next().map(fold) else { return Vec::new() };
    let length_at = |haystack: &str| {
        let mut rest = haystack;
        let mut after_gap = false;
        for (at, wanted) in phrase.char_indices() {
            let wants_gap = is_gap(wanted) && inner.contains(&at);
            let next = rest.chars().next();
            if wants_gap && !after_gap {
                next.filter(|letter| is_gap(*letter))?;
                rest = rest.trim_start_matches(is_gap);
            } else if !wants_gap {
                // `**Evidence**:` is `Evidence:`.
                let skips_emphasis = text.is_prose && at > 0 && next == Some('*') && wanted != '*';
                rest = if skips_emphasis { rest.trim_start_matches('*') } else { rest };
                rest = rest.strip_prefix(|letter| fold(letter) == fold(wanted))?;
            }
            after_gap = wants_gap;
        }
        Some(haystack.len() - rest.len())
    };
    let in_word = |letter: char| (letter.is_alphanumeric() && !is_han(letter)) || (letter == '_' && !text.is_prose);
    let stands_alone = |range: &Range<usize>| {
        !(phrase.starts_with(in_word) && text.visible[..range.start].ends_with(in_word)
            || phrase.ends_with(in_word) && text.visible[range.end..].starts_with(in_word))
    };
    let found_at = |at: usize| Some(at..at + length_at(&text.visible[at..])?).filter(stands_alone);
    if ignore_case || text.is_prose {
        text.visible.match_indices(|letter| fold(letter) == first).filter_map(|(at, _)| found_at(at)).collect()
    } else {
        // A whole file may be searched, and looking for one letter is a search for bytes, with no decoding.
        text.visible.match_indices(first).filter_map(|(at, _)| found_at(at)).collect()
    }
}
