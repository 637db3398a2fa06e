//! SQL that must not be run. To write it into a file is another matter.

use super::{Draft, set, shell, text};
use crate::language::compile::cue::Cue::Run;
use crate::language::compile::read::{Passage, Sense, Stance, Word};
use crate::language::compile::vocabulary::is_listed;
use crate::rules::check::{CommandCheck, List};

pub fn drafts(passage: &Passage, spoken_for: &mut Vec<usize>) -> Vec<Draft> {
    let is_run = |word: &&Word| {
        let opens_statement = word.text.split(' ').next().is_some_and(|first| is_listed("statements", first));
        word.means(Sense::Code) && word.verb == Some(Run) && opens_statement && !word.text.contains('\'')
    };
    let draft = |word: &Word| {
        spoken_for.push(word.index);
        let check = CommandCheck {
            forbid: set(["@sql"]),
            condition: List(vec![text::phrase(&word.text)]),
            ..CommandCheck::default()
        };
        Draft::new(check, shell(&format!("psql -c '{} t'", word.text)), shell("psql -c 'SELECT 1'"))
    };
    // "In production" and the like cannot be seen in a command.
    let is_unconfined = |word: &&Word| text::places(passage, word).is_empty();
    passage.with_stance(Stance::Banned).filter(is_run).filter(is_unconfined).map(draft).collect()
}
