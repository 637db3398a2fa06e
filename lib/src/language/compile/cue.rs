//! The grammatical roles that a word can play. `lib/data/compile/grammar.txt` lists the words for each.

macro_rules! cues {
    ($($(#[$doc:meta])* $cue:ident = $key:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Cue { $($(#[$doc])* $cue,)* }

        impl Cue {
            pub fn named(key: &str) -> Option<Cue> {
                match key { $($key => Some(Cue::$cue),)* _ => None }
            }
        }
    };
}

cues! {
    /// Forbids what follows.
    Not = "not",
    /// A negation that describes and does not instruct: "isn't", "didn't".
    Denial = "denial",
    /// Forbids its subject: "is off limits".
    Banned = "banned",
    Instead = "instead of",
    Replace = "replace",
    Want = "want",
    Only = "only",
    /// Permits its clause: "is fine".
    Fine = "fine",
    /// Opens a complaint: "you keep".
    Blame = "blame",
    /// Turns a prohibition into a demand: "don't forget".
    Forget = "forget",
    /// The user's consent, which is given at the time as a waiver.
    Consent = "consent",
    /// Makes a rule a matter of judgement: "where possible".
    Hedge = "hedge",
    Except = "except",
    If = "if",
    Before = "before",
    After = "after",
    Without = "without",
    First = "first",
    Then = "then",
    In = "in",
    Outside = "outside",
    On = "on",
    To = "to",
    With = "with",
    For = "for",
    Like = "like",
    /// The cue governs the words before it, as Chinese 里 and 之前 do.
    Trailing = "trailing",
    And = "and",
    Or = "or",
    /// Starts a new clause: "but", "so".
    Joint = "joint",
    Because = "because",
    Is = "is",
    Pronoun = "pronoun",
    /// Opens a clause that narrows the word before it.
Relative = "relative",
Article = "article",
    /// Adds nothing that a check would need.
    Filler = "filler",
    /// An everyday word, and so not the name of a tool.
    Common = "common",
    Everywhere = "everywhere",
    New = "new",
    Existing = "existing",
    ByHand = "by hand",
    Folder = "folder",
    File = "file",
    Branch = "branch",
    /// Says that its neighbour is a piece of code: "statement", "keyword".
    CodeNoun = "code noun",
    /// Says that what follows is quoted: "the word".
    PhraseNoun = "phrase noun",
    /// Says that a rule about names is not about files: "variable".
    Identifier = "identifier",
    /// How a run went: "pass", "fails".
    Outcome = "outcome",
    /// With `ToMe`, keeps a job for the user.
    Leave = "leave",
    ToMe = "to me",
/// After `Leave`, forbids a thing in a place: "keep emoji out of commits".
OutOf = "out of",
    AtMost = "at most",
    AtLeast = "at least",
    Over = "over",
    Run = "run",
    Use = "use",
    Edit = "edit",
    Create = "create",
    Delete = "delete",
    Write = "write",
    Say = "say",
    Mention = "mention",
    Read = "read",
    Import = "import",
    Install = "install",
    Track = "track",
    Place = "place",
    Name = "name",
    Start = "start",
    End = "end",
    Have = "have",
}

use Cue::*;

/// Most telling first, for a word that is more than one kind of verb.
pub const VERBS: [Cue; 17] =
    [Start, End, Mention, Say, Import, Install, Track, Delete, Edit, Create, Read, Run, Write, Place, Name, Use, Have];
/// Cues that open a subordinate clause.
pub const FRAMES: [Cue; 5] = [Before, After, Without, Except, If];
pub const PREPOSITIONS: [Cue; 7] = [Outside, In, On, To, With, For, Like];
/// Cues that set the stance of a clause.
pub const POLARITIES: [Cue; 9] = [Not, Denial, Banned, Instead, Replace, Want, Only, Fine, Blame];

/// A set of cues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cues(u128);

impl Cues {
    pub fn add(&mut self, cue: Cue) {
        self.0 |= 1 << cue as u32;
    }

    pub fn remove(&mut self, cue: Cue) {
        self.0 &= !(1 << cue as u32);
    }

    pub fn has(self, cue: Cue) -> bool {
        self.0 & (1 << cue as u32) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// True if there is no cue but this one.
    pub fn at_most(mut self, cue: Cue) -> bool {
        self.remove(cue);
        self.is_empty()
    }
}
