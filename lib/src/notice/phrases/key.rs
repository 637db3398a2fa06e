//! How a phrase becomes a number, and where that number lies in an index. The build script uses this file too.

use crate::ideographs::is_ideograph;

/// The bits of an entry that number its line. Zero marks a free slot.
pub const LINE_BITS: u64 = 0xfff;

/// The slots to try for a hash, in order.
pub fn probe(hash: u64, slots: usize) -> impl Iterator<Item = usize> {
    let first = (((hash >> 32) * slots as u64) >> 32) as usize;
    (first..slots).chain(0..first)
}

/// A running FNV hash that is blind to case, accents, apostrophes and how words are separated.
#[derive(Clone, Copy)]
pub struct Key {
    hash: u64,
    in_word: bool,
}

impl Key {
    pub const START: Self = Self { hash: 0xcbf2_9ce4_8422_2325, in_word: false };

    pub fn with(self, text: &str) -> Self {
        text.chars().fold(self, |key, c| match c {
            '\'' | '’' => key,
            ' ' | '-' => key.end_word(),
            c if is_ideograph(c) => key.end_word().push(c).end_word(),
            c => key.push(fold(c)),
        })
    }

    fn push(self, c: char) -> Self {
        Self { hash: (self.hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3), in_word: true }
    }

    pub fn end_word(self) -> Self {
        if self.in_word { Self { in_word: false, ..self.push(' ') } } else { self }
    }

    pub fn finish(self) -> u64 {
        // FNV leaves the high bits of a short word poorly mixed.
        self.end_word().hash.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// Lower case with no accents, which people in a hurry leave out.
pub fn fold(c: char) -> char {
    if c.is_ascii() {
        return c.to_ascii_lowercase();
    }
    match c.to_lowercase().next().unwrap_or(c) {
        'à'..='å' => 'a',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ò'..='ö' => 'o',
        'ù'..='ü' => 'u',
        other => other,
    }
}
