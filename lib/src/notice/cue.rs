//! The kinds of cue phrase. The phrases themselves are data, under these keys in `cues.txt`.

use std::ops::{BitOr, BitOrAssign};

/// A set of cues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cues(u128);

impl Cues {
    pub const NONE: Self = Self(0);

    pub const fn union(sets: &[Self]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < sets.len() {
            bits |= sets[index].0;
            index += 1;
        }
        Self(bits)
    }

    /// Whether any of `wanted` is in the set.
    pub fn has(self, wanted: Self) -> bool {
        self.0 & wanted.0 != 0
    }

    pub fn without(self, dropped: Self) -> Self {
        Self(self.0 & !dropped.0)
    }

    pub fn only(self, kept: Self) -> Self {
        Self(self.0 & kept.0)
    }
}

impl BitOr for Cues {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Cues {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

macro_rules! cues {
    ($($(#[$doc:meta])* $name:ident = $key:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        $($(#[$doc])* pub const $name: Cues = Cues(1 << Bit::$name as u32);)*

        /// The cue that a key of the data file stands for.
        pub fn named(key: &str) -> Option<Cues> {
            match key {
                $($key => Some($name),)*
                _ => None,
            }
        }
    };
}

cues! {
    /// Stop words and light verbs.
    COMMON = "common",
    /// "the", "a": the object is one thing and not a kind of thing.
    ARTICLE = "article",
    DEFINITE = "definite",
    /// "this", "the other", "line": points at the work in hand.
    POINTER = "pointer",
    /// "issue", "line": a pointer once a number follows.
    NUMBERED = "numbered",
    /// "it", "instead": leans on an earlier sentence.
    ANAPHOR = "anaphor",
    /// The project in "we use pnpm here", a spot in the code in "use a map here".
    HERE = "here",
    YOU = "you",
    WE = "we",
    OUR = "our",
    /// "I", "my".
    SPEAKER = "speaker",
    /// "for me": "any code you write for me" reaches beyond the task.
    FOR_ME = "for-me",
    JOINER = "joiner",
    /// "please", "ok": may stand before a directive and adds nothing.
    FILLER = "filler",
    /// "never mind": hides the cues inside it.
    IDIOM = "idiom",
    /// "just", "me": may stand between a negation and its verb.
    PARTICLE = "particle",
    /// "know", "seen": verbs that make "don't" or "never" a report.
    STATIVE = "stative",
    /// Past tenses that no ending gives away.
    PAST = "past",
    /// "so that", "which": what follows describes the thing being built.
    PURPOSE = "purpose",
    REASON = "reason",
    /// "so", "that includes": spells out the clause before.
    HENCE = "hence",
    /// "in", "for": opens a phrase that a directive may follow with no comma.
    SETTING = "setting",
    ASKS = "asks",
    /// The "ok?" that ends a statement.
    TAG = "tag",
    /// "can you".
    REQUEST = "request",
    /// "I need", "I'd like".
    WISH = "wish",
    /// "the docs say": the words are someone else's.
    REPORTED = "reported",
    HEDGE = "hedge",

    /// Verbs that ask for a piece of work: "fix".
    TASK = "task",
    /// Verbs that fit a task and a habit alike: "run".
    ACT = "act",
    /// Verbs about how to work: "use".
    MANNER = "manner",

    /// Verbs of placing: "put".
    PUT = "put",
    /// Verbs of producing: the "write" of "any test you write".
    MAKE = "make",
    /// "show me", "list": asks for something to be handed over now.
    ERRAND = "errand",
    /// "ask", "say so": turns to the user.
    CONSULT = "consult",
    /// The two halves of "leave it alone" and "keep it out".
    LEAVE = "leave",
    AWAY = "away",

    DONT = "dont",
    NEVER = "never",
    ALWAYS = "always",
    /// "stop", which forbids only before a gerund.
    STOP = "stop",
    /// "no more", "enough with".
    QUIT = "quit",
    /// "no", "avoid": forbids the noun after it.
    NONE_OF = "none-of",
    /// "is off limits": forbids what stands before it.
    FORBIDDEN = "forbidden",
    LIKE = "like",
    DISLIKE = "dislike",
    /// "house style", "is managed by".
    CUSTOM = "custom",
    /// "go in", "is generated".
    LAYOUT = "layout",
    MUST = "must",
    /// "needs", "takes": a must when a flag follows.
    NEEDS = "needs",
    /// "gets a", "uses": describes a convention if the subject is a kind of thing.
    USAGE = "usage",
    /// The two halves of "are spelled", which does the same.
    PASSIVE = "passive",
    METHOD = "method",
    /// "at most", "per file".
    LIMIT = "limit",

    /// "from now on": makes a rule of whatever it is said about.
    LASTING = "lasting",
    /// The two halves of "not just for this ticket", which says the same.
    BEYOND = "beyond",
    THIS_TASK = "this-task",
    /// "in general": lasting only beside a directive.
    GENERAL = "general",
    REMEMBER = "remember",
    /// "in this repo".
    PLACE = "place",
    /// "in all my projects".
    EVERYWHERE = "everywhere",
    /// "whenever you", "before committing": an occasion that recurs.
    HABIT = "habit",
    /// "if you": an occasion that may.
    OCCASION = "occasion",
    /// "whenever", "each time".
    WHENEVER = "whenever",
    /// The two ends of "when a migration changes".
    WHEN = "when",
    CHANGES = "changes",
    /// "before", "after".
    SEQUENCE = "sequence",
    EVERY = "every",
    /// "in every", "on each".
    THROUGHOUT = "throughout",
    /// "again", "any more".
    AGAIN = "again",
    /// "ever", "at all".
    EMPHASIS = "emphasis",
    ONE_OFF = "one-off",
    /// "yet", "today": hints at a one-off.
    PASSING = "passing",
    /// "I'm in a hurry", "the bug is in": a reason that will be gone tomorrow.
    MOMENT = "moment",
    /// "this file", "deadline": a reason that may be.
    CIRCUMSTANCE = "circumstance",
    /// "I need to", "the crash": the same, but only outside the prohibition itself.
    SITUATION = "situation",
    ALREADY = "already",
    /// The "I'm" of "I'm rebuilding it".
    BUSY = "busy",
    /// "confusing": only looks like something under way.
    TRAIT = "trait",
    /// "we already have": looks like one of these, and lasts.
    STANDING = "standing",
    /// "by the way": steps out of the task.
    ASIDE = "aside",
    /// "anyway": steps back into it.
    RESUME = "resume",
    /// "that goes for": widens the sentence before.
    WIDENS = "widens",
    /// "instead of": what follows is unwanted.
    CONTRAST = "contrast",
    INSTEAD = "instead",
    ONLY = "only",
    /// The "just" of "don't rewrite it, just fix it".
    MERELY = "merely",
    EXCEPTION = "exception",

    /// "you keep": the annoyance recurs.
    COMPLAINT = "complaint",
    /// "in a row", "that's the third": a complaint if it is about the agent.
    RECURS = "recurs",
    /// The "still" of "you still wrap everything".
    PERSISTS = "persists",
    /// "thanks", "well spotted": what recurs is welcome.
    PRAISE = "praise",
    /// "why did you", "ugh": the agent has just done something wrong.
    REPROACH = "reproach",
    /// "watch out".
    WARNING = "warning",
    /// "if you", "unless": the condition under which a trap springs.
    TRIGGER = "trigger",
    /// "wipes", "got burned": the harm that makes a rule a pitfall.
    HARM = "harm",
    /// Things that the software being built has or does.
    PRODUCT = "product",
    /// "in S3", "days": where and how long the software keeps its data.
    RETENTION = "retention",
    /// Words of a bug report.
    SYMPTOM = "symptom",
    /// "unused", "too many": a report in a description, though a rule may well forbid it.
    AMISS = "amiss",
    /// What the agent turns out over and over: "commit messages", "code you write".
    OUTPUT = "output",
    /// How the agent addresses the user.
    TALK = "talk",

    WITHDRAW = "withdraw",
    /// "that rule", "what I said".
    RULE = "rule",
    /// The "thing" of "the brevity thing".
    NICKNAME = "nickname",
    /// "you no longer need to": a retraction by itself.
    RELEASED = "released",
    /// "isn't required": a retraction with "any more".
    OPTIONAL = "optional",
    /// "after all", "on second thought": makes a retraction of a permission.
    RECONSIDERED = "reconsidered",
    PERMIT = "permit",
    NO_NEED = "no-need",
    /// The "now" and the "to" of "you can push to release now".
    NOW = "now",
    TOWARDS = "towards",
    /// "looks good": a permission beside it is for the next step only.
    GO_AHEAD = "go-ahead",
    /// "skip".
    OMIT = "omit",
    /// "feature branches", "docs-only": what an exception is typically made for.
    SPECIAL_CASE = "special-case",
    /// "in", "under".
    INSIDE = "inside",
    /// "isn't available".
    UNAVAILABLE = "unavailable",

    YES = "yes",
    /// A yes only when nothing else is said.
    OKAY = "okay",
    NO = "no",
    QUIET = "quiet",
    LOUD = "loud",
    /// Verbs that change a rule or a mode.
    ADJUST = "adjust",
    /// tellonce and its modes.
    OURS = "ours",
    UNDO = "undo",
    /// What "that" may stand for in a terse correction, and the verbs that go with it.
    THAT_FILE = "that-file",
    THAT_COMMAND = "that-command",
}

pub const VERB: Cues = Cues::union(&[TASK, ACT, MANNER]);

/// What may stand before the word that gives a clause its form.
pub const LEAD_IN: Cues = Cues::union(&[
    FILLER, JOINER, REASON, REQUEST, ASIDE, RESUME, LASTING, GENERAL, REMEMBER, PLACE, EVERYWHERE, ONE_OFF, PASSING,
    WARNING, OKAY, YES, HERE, AGAIN, ONLY, INSTEAD,
]);

/// What says nothing about the subject of a rule.
#[rustfmt::skip]
pub const NOT_TOPIC: Cues = Cues::union(&[
    LEAD_IN, COMMON, ARTICLE, ANAPHOR, YOU, WE, IDIOM, PARTICLE, TAG, WISH, HEDGE, DONT, NEVER, ALWAYS, STOP, QUIT,
    NONE_OF, FORBIDDEN, LIKE, DISLIKE, CUSTOM, MUST, EVERY, EMPHASIS, WIDENS, CONTRAST, EXCEPTION, COMPLAINT, RULE,
    RELEASED, PERMIT, NO_NEED, NO,
]);
