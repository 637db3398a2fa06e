//! Which letters are Chinese or Japanese. The build script uses this file too.

pub fn is_han(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}')
}

/// Chinese or Japanese, which set no spaces between words.
pub fn is_ideograph(letter: char) -> bool {
    is_han(letter) || matches!(letter, '\u{3040}'..='\u{30ff}')
}
