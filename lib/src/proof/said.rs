//! Whether the user typed a quote, without keeping what they type.
//!
//! A message is kept as one byte for each word, a hash that hundreds of words share. A run of them confirms a quote
//! and is too little to read the message from.

use std::cell::OnceCell;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::base::host::Host;
use crate::base::redact::redact;
use crate::base::{files, tail, text};
use crate::hosts::transcript;
use crate::language::notice::Message;
use crate::language::{lex, tokens};
use crate::runner::Call;
use crate::store::Store;
use crate::store::session::file_of;

/// How much of each end of a message can be quoted. People type around a paste.
const END_BYTES: usize = 32 << 10;
const READ_BYTES: u64 = 8 << 20;
/// How far back in a transcript the start of a turn is looked for.
pub const MID_TURN_LINES: usize = 400;

/// A text's words, whatever their spacing, case and punctuation.
#[derive(Clone, Debug, PartialEq)]
pub struct Quote(pub Vec<String>);

impl Quote {
    pub fn of(text: &str) -> Self {
        Self::of_redacted(&redact(text))
    }

    pub fn of_redacted(text: &str) -> Self {
        // Where a script has no spaces, each letter counts as a word.
        let parts =
            |token: tokens::Token| token.text.split_inclusive(lex::is_unspaced).map(str::to_owned).collect::<Vec<_>>();
        Self(tokens::split(text).into_iter().flat_map(parts).collect())
    }

    /// Where it begins among these words. One word proves nothing, unless it is all of them.
    pub fn place_in(&self, words: &[String]) -> Option<usize> {
        place(&self.0, words)
    }

    pub fn is_in(&self, other: &Self) -> bool {
        self.place_in(&other.0).is_some()
    }

    fn hashes(&self, session: &str) -> Vec<u8> {
        let fold = |hash: u64| hash.to_le_bytes().into_iter().fold(0, |all, byte| all ^ byte);
        self.0.iter().map(|word| fold(text::stable_hash(format!("{word} {session}").as_bytes()))).collect()
    }
}

fn place<T: PartialEq>(quote: &[T], words: &[T]) -> Option<usize> {
    let is_telling = quote.len() > 1 || (quote.len() == 1 && words.len() == 1);
    is_telling.then(|| words.windows(quote.len()).position(|run| run == quote))?
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Within {
    Turn(u32),
    Session,
}

/// What the user has typed in one session.
pub struct Said {
    path: PathBuf,
    session: String,
    transcript: Option<(Host, PathBuf)>,
    transcribed: OnceCell<Vec<Quote>>,
}

impl Said {
    pub fn in_call(call: &Call) -> Self {
        Self::of(&call.cx.store, &call.event.session, call.transcript().map(|path| (call.event.host, path)))
    }

    pub fn of(store: &Store, session: &str, transcript: Option<(Host, PathBuf)>) -> Self {
        Self {
            path: file_of(store, session, "said"),
            session: session.to_owned(),
            transcript,
            transcribed: OnceCell::new(),
        }
    }

    fn line(&self, turn: u32, message: &Message) -> String {
        let halves = ends_of(message).hashes(&self.session).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
        format!("{turn} {}", halves.map(|half| char::from(b'a' + half)).collect::<String>())
    }

    pub fn add(&self, turn: u32, message: &Message) -> Result<()> {
        files::append_lines(&self.path, &(self.line(turn, message) + "\n")).map(drop)
    }

    pub fn was_added(&self, turn: u32, message: &Message) -> bool {
        let own = self.line(turn, message);
        tail::lines(&self.path, READ_BYTES).any(|line| line == own)
    }

    /// After the session the host's transcript serves, should it be resumed.
    pub fn discard(&self) {
        let _ = std::fs::remove_file(&self.path);
    }

    pub fn has(&self, quote: &str, within: Within) -> bool {
        let quote = Quote::of(quote);
        let wanted = quote.hashes(&self.session);
        let holds = |line: String| {
            let (turn, hex) = line.split_once(' ').unwrap_or_default();
            let byte = |pair: &[u8; 2]| pair[0].wrapping_sub(b'a') << 4 | pair[1].wrapping_sub(b'a');
            let hashes: Vec<u8> = hex.as_bytes().as_chunks().0.iter().map(byte).collect();
            (within == Within::Session || turn.parse().ok().map(Within::Turn) == Some(within))
                && place(&wanted, &hashes).is_some()
        };
        let in_transcript = |(host, path): &(Host, PathBuf)| match within {
            Within::Turn(_) => self.mid_turn(MID_TURN_LINES).iter().any(|message| quote.is_in(&ends_of(message))),
            Within::Session => self.transcribed.get_or_init(|| typed_in(*host, path)).iter().any(|it| quote.is_in(it)),
        };
        tail::lines(&self.path, READ_BYTES).any(holds) || self.transcript.as_ref().is_some_and(in_transcript)
    }

    /// The error tells a model how to mend its call.
    pub fn ensure_in_turn(&self, quote: Option<&str>, turn: u32) -> Result<()> {
        ensure!(
            quote.is_some_and(|quote| self.has(quote, Within::Turn(turn))),
            "`quote` is not in the user's latest message. Copy two or more of its words in a row, unchanged and \
            untranslated. If they have not asked for this, ask them first"
        );
        Ok(())
    }

    /// What they typed into a dialog in this turn, from the transcript's last lines.
    pub fn mid_turn(&self, lines: usize) -> Vec<Message> {
        let typed = self.transcript.iter().flat_map(|(host, path)| transcript::mid_turn(*host, path, lines));
        typed.filter_map(|text| Message::of(&redact(&text))).collect()
    }
}

fn ends_of(message: &Message) -> Quote {
    let text = message.text();
    let head = text.floor_char_boundary(END_BYTES);
    let tail = text.floor_char_boundary(text.len().saturating_sub(END_BYTES)).max(head);
    Quote::of_redacted(&[&text[..head], &text[tail..]].concat())
}

fn typed_in(host: Host, path: &Path) -> Vec<Quote> {
    let mut typed = Vec::new();
    let keep = |said: transcript::Said| typed.extend(Message::of(&redact(&said.text)).as_ref().map(ends_of));
    // A pipe or a device could block. What was read before an error still counts.
    let _ = path.is_file().then(|| transcript::read(host, BufReader::new(File::open(path)?), keep));
    typed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::environment::Environment;

    #[test]
    fn any_run_of_a_message_is_found_in_its_turn_and_other_words_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Environment::with(&[("TELLONCE_HOME", folder.path().to_str().unwrap())])).unwrap();
        let (said, mut random) = (Said::of(&store, "one", None), fastrand::Rng::with_seed(11));
        let mut words = |count: usize| -> Vec<String> {
            (0..count)
                .map(|_| (0..5).map(|_| random.choice("abcdeßжщ".chars().collect::<Vec<_>>()).unwrap()).collect())
                .collect()
        };
        for turn in 1..40 {
            let (typed, other) = (words(30), words(4));
            said.add(turn, &Message::of(&typed.join(" ")).unwrap()).unwrap();
            let quote = typed[turn as usize % 20..][..4].join(",\n  ");
            assert!(said.has(&quote, Within::Turn(turn)) && said.has(&quote, Within::Session));
            assert!(!said.has(&quote, Within::Turn(turn - 1)));
            assert!(!said.has(&other.join(" "), Within::Session) && !said.has(&typed[3], Within::Session));
        }
        assert!(!said.has("", Within::Session));
        assert!(Quote::of("ห้ามใช้ brew อีก").is_in(&Quote::of("ต่อไปห้ามใช้ brew อีกนะครับ")));
    }
}
