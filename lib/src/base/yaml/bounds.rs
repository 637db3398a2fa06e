//! Refuses the YAML that would cost the parser far more than its length: deep brackets, and aliases that multiply.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

/// The parser's time grows with the square of the nesting.
pub const MAX_DEPTH: usize = 100;
/// For [`depth`], which counts too much where a text has many stray brackets and quotes.
pub const MAX_POSSIBLE_DEPTH: usize = 1000;
/// What aliases may add to a text.
pub const MAX_ALIAS_BYTES: usize = 1 << 20;

/// Where in a list or map in brackets a letter may stand.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    BetweenValues,
    Plain,
    AfterBlank,
    SingleQuotes,
    DoubleQuotes,
    Escape,
    Comment,
    Anchor,
    Tag,
}

/// No less than how deeply brackets nest. Only the parser can tell which `[` opens a list, so this follows every
/// reading at once, and keeps the deepest for each place. A `]` in quotes thus hides nothing.
pub fn depth(text: &str) -> usize {
    use Place::*;
    const PLACES: [Place; 9] =
        [BetweenValues, Plain, AfterBlank, SingleQuotes, DoubleQuotes, Escape, Comment, Anchor, Tag];
    let (mut depths, mut deepest, mut previous) = ([0usize; PLACES.len()], 0, ' ');
    for letter in text.chars() {
        let is_break = matches!(letter, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
        let is_blank = is_break || matches!(letter, ' ' | '\t');
        let mut next = [0; PLACES.len()];
        let mut reach = |place: Place, depth: usize| next[place as usize] = depth.max(next[place as usize]);
        reach(BetweenValues, usize::from(matches!(letter, '[' | '{')));
        for (place, depth) in PLACES.into_iter().zip(depths).filter(|(_, depth)| *depth > 0) {
            // A tag may hold brackets, or end at one.
            if place == Tag && !is_blank {
                reach(Tag, depth);
            }
            let is_in_name = letter.is_ascii_alphanumeric() || "_-".contains(letter);
            let is_past_name = place == Tag || (place == Anchor && !is_in_name);
            let place = if is_past_name { BetweenValues } else { place };
            match (place, letter) {
                (Anchor, _) | (BetweenValues, '&' | '*') => reach(Anchor, depth),
                (BetweenValues, '!') => reach(Tag, depth),
                (SingleQuotes, '\'') | (DoubleQuotes, '"') => reach(BetweenValues, depth),
                (DoubleQuotes, '\\') => reach(Escape, depth),
                (Escape, _) | (BetweenValues, '"') => reach(DoubleQuotes, depth),
                (Comment, _) if is_break => reach(BetweenValues, depth),
                (SingleQuotes | DoubleQuotes | Comment, _) => reach(place, depth),
                (BetweenValues, '\'') => reach(SingleQuotes, depth),
                (BetweenValues | AfterBlank, '#') => reach(Comment, depth),
                (_, '[' | '{') => reach(BetweenValues, depth + 1),
                (_, ']' | '}') => reach(BetweenValues, depth - 1),
                (_, ',') | (BetweenValues, ':' | '?' | '\u{feff}') => reach(BetweenValues, depth),
                _ if is_blank && (place == BetweenValues || previous == ':') => reach(BetweenValues, depth),
                _ if is_blank => reach(AfterBlank, depth),
                _ => reach(Plain, depth),
            }
        }
        (depths, previous) = (next, letter);
        deepest = deepest.max(depths[BetweenValues as usize]);
    }
    deepest
}

/// Whether the text may both define an anchor and use one. `a && b` and `*.rs` do neither.
pub fn may_have_aliases(text: &str) -> bool {
    let names =
        |sign| text.split(sign).skip(1).any(|it| it.starts_with(|c: char| c.is_alphanumeric() || "_-".contains(c)));
    names('&') && names('*')
}

/// Walks a document, keeping none of it, and fails once its values have used up the bytes that are left.
#[derive(Clone, Copy)]
pub struct Weigh<'a>(pub &'a Cell<Option<usize>>);

impl Weigh<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        self.0.set(self.0.get().and_then(|left| left.checked_sub(bytes.max(1))));
        self.0.get().map(drop).ok_or_else(|| E::custom("too large"))
    }
}

impl<'de> DeserializeSeed<'de> for Weigh<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident: $kind:ty),*) => {
        $(fn $visit<E: de::Error>(self, _: $kind) -> Result<(), E> {
            self.spend(1)
        })*
    };
}

impl<'de> Visitor<'de> for Weigh<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.spend(1)
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.spend(1)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.spend(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        self.spend(1)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while fields.next_entry_seed(self, self)?.is_some() {}
        self.spend(1)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant_seed(self)?.1.newtype_variant_seed(self)
    }
}
