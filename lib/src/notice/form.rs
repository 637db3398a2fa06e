//! Finds the grammatical form of a clause: an order, a wish, a ban, a description.

use super::cue::*;
use super::language::Language;
use super::token::{Gap, Shape, Token, cues_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A description or a fragment.
    Plain,
    Question,
    /// "Fix the login page."
    Task,
    /// "Run the tests."
    Act,
    /// "Use tabs."
    Manner,
    /// "I'd like squash merges."
    Wish,
    /// "You can skip the tests."
    Permit,
    /// "Commits must be signed."
    Must,
    /// "Tests go in tests/."
    Layout,
    /// "I prefer pathlib."
    Like,
    /// "I hate emoji."
    Dislike,
    /// "We use pnpm."
    Custom,
    /// "Don't push."
    Dont,
    /// "Never push", "pushing is forbidden".
    Never,
    /// "Stop pushing."
    Quit,
    /// "Always rebase."
    Always,
}

impl Form {
    pub fn forbids(self) -> bool {
        matches!(self, Self::Dont | Self::Never | Self::Quit | Self::Dislike)
    }

    pub fn is_command(self) -> bool {
        matches!(self, Self::Task | Self::Act | Self::Manner)
    }

    /// Whether the form alone says how things should be, with no help from words about scope.
    pub fn is_normative(self) -> bool {
        self.forbids() || matches!(self, Self::Always | Self::Custom | Self::Like | Self::Layout)
    }

    pub fn directs(self) -> bool {
        !matches!(self, Self::Plain | Self::Question | Self::Permit)
    }
}

/// The index of the first token after "ok so from now on please".
pub fn lead_in(tokens: &[Token]) -> usize {
    let is_interjection = |at: usize| {
        let next = tokens.get(at + 1).map_or(COMMON, |token| token.opens);
        // 不用 alone is a "no", and before "run" a "no need to".
        let verb = tokens[at..].iter().find(|token| !token.within.has(NO_NEED));
        let excuses = tokens[at].opens.has(NO_NEED) && verb.is_some_and(|verb| verb.opens.has(THAT_COMMAND));
        tokens[at].within.has(NO)
            && !excuses
            && !tokens[at].within.has(POINTER)
            && (!tokens[at].within.has(NONE_OF | DONT) || next.has(NO | DONT | NEVER | WE | STOP))
    };
    let is_lead =
        |token: &Token| token.opens.has(DONT | NEVER | ALWAYS | QUIT | LIKE | DISLIKE | PERMIT | NO_NEED | CUSTOM);
    (0..tokens.len())
        .find(|&at| !is_interjection(at) && (is_lead(&tokens[at]) || !tokens[at].within.has(LEAD_IN)))
        .unwrap_or(tokens.len())
}

pub fn form_of(tokens: &[Token], language: &Language) -> (Form, usize) {
    let first = lead_in(tokens);
    let Some(opener) = tokens.get(first) else { return (Form::Plain, 0) };
    let cues = cues_of(tokens);
    let asks = if language.free_order { cues.has(ASKS) } else { opener.opens.has(ASKS) };
    if asks && !cues_of(&tokens[..first]).has(REQUEST) {
        return (Form::Question, first);
    }
    let find = |cue: Cues| tokens.iter().position(|token| token.opens.has(cue));
    let led = led_form(tokens, first, language);
    if let Some(at) = find(FORBIDDEN).filter(|_| led != Some(Form::Task) || !cues.has(ARTICLE)) {
        return (Form::Never, at);
    }
    // "Commit messages go in English" opens with a noun that could be a verb.
    let norm = find(MUST | LAYOUT);
    let opens_with_noun = led.is_some_and(Form::is_command)
        && norm
            .is_some_and(|at| at > first && at <= first + 3 && !cues_of(&tokens[first + 1..at]).has(COMMON | ARTICLE));
    let opens_with_noun =
        opens_with_noun || led.is_some_and(Form::is_command) && is_compound_noun(&tokens[first..], language);
    let led = led.filter(|_| !opens_with_noun);
    let is_topic_first = language.free_order
        && led.is_some_and(|form| {
            form.is_command() && (form != Form::Task || cues.has(HABIT) || opener.subject.is_some() && norm.is_some())
        });
    if let Some(form) = led.filter(|_| !is_topic_first) {
        return (form, first);
    }
    if let Some(found) = later_form(tokens, first, language) {
        return found;
    }
    if let Some(at) = find(CUSTOM) {
        return (Form::Custom, at);
    }
    match norm {
        Some(at) if tokens[at].opens.has(LAYOUT) => (Form::Layout, at),
        Some(at) => (Form::Must, at),
        None => (led.unwrap_or(Form::Plain), first),
    }
}

/// "Push notifications never arrive", "pull requests you open should be drafts", "make clean wipes the data".
fn is_compound_noun(tokens: &[Token], language: &Language) -> bool {
    let [first, second, third, fourth, ..] = tokens else { return false };
    if first.opens.has(OUTPUT) && second.within.has(OUTPUT) && first.subject.is_some() && !language.free_order {
        return true;
    }
    let has_predicate = third.opens.has(ALWAYS | NEVER)
        && !fourth.is_craft()
        && (!fourth.within.has(COMMON) || fourth.opens.has(SYMPTOM))
        || third.opens.has(YOU) && cues_of(tokens).has(MUST);
    !first.opens.has(MANNER) && language.has_ending("plural", second.text) && has_predicate
        || (first.is_tool() || second.text.starts_with('-')) && (third.opens | fourth.opens).has(HARM)
}

/// The form of a directive that follows its setting with no comma: "in tests never mock the database".
fn later_form(tokens: &[Token], first: usize, language: &Language) -> Option<(Form, usize)> {
    let opener = tokens[first].opens;
    let has_setting = language.free_order || opener.has(SETTING | HABIT | OCCASION);
    // The end of "you have to".
    let is_demand = |token: &Token| token.within.has(FILLER) && token.within.has(MUST);
    (first + 1..tokens.len()).find_map(|at| {
        let (previous, token) = (&tokens[at - 1], &tokens[at]);
        let is_own_subject = token.opens.has(LIKE | DISLIKE | WE) && !previous.within.has(COMMON);
        let follows_setting = has_setting && (language.free_order || !previous.within.has(YOU | WE | ANAPHOR));
        let is_marked = token.opens.has(DONT | NEVER | ALWAYS | QUIT | NO_NEED | PERMIT | WE | LIKE | DISLIKE);
        // "On Windows the URLs don't load."
        let is_marked = is_marked && !(token.opens.has(HARM) && language.has_ending("plural", previous.text));
        let follows_occasion = opener.has(HABIT | OCCASION)
            && token.opens.has(ACT | MANNER)
            && (previous.within.has(ANAPHOR)
                || is_demand(previous)
                || !previous.within.has(COMMON | ARTICLE | YOU | OCCASION | VERB));
        let follows_scope = previous.within.has(LASTING) && token.opens.has(VERB)
            || language.free_order && previous.within.has(OUTPUT | TALK | HABIT) && token.opens.has(ACT | MANNER);
        // "For HTTP calls use httpie."
        let picks_tool = opener.has(SETTING)
            && token.opens.has(MANNER)
            && previous.is_topic()
            && tokens.get(at + 1).is_some_and(Token::is_tool)
            && cues_of(&tokens[at..]).has(CONTRAST);
        let may_lead =
            picks_tool || is_own_subject || follows_setting && is_marked || follows_occasion || follows_scope;
        may_lead.then(|| led_form(tokens, at, language)).flatten().map(|form| (form, at))
    })
}

/// The form that the phrase at `at` gives to the words after it.
fn led_form(tokens: &[Token], at: usize, language: &Language) -> Option<Form> {
    let rest = &tokens[at..];
    let opens = rest[0].opens;
    let after = |cues: Cues| &rest[rest.iter().take_while(|t| t.within.has(cues | PARTICLE | EMPHASIS)).count()..];
    let next_opens = |skipped: Cues, cues: Cues| after(skipped).first().is_some_and(|next| next.opens.has(cues));
    // "Stop force pushing", but not "stop the running job" or "stop everything".
    let is_habit_stopped = || {
        let mut words = after(STOP)
            .iter()
            .take(2)
            .take_while(|token| !token.opens.has(ARTICLE | JOINER | POINTER | SEQUENCE | SETTING));
        words.any(|token| language.has_ending("gerund", token.text) && !token.opens.has(EVERY))
    };
    // Where "no" and "never" take a verb form of their own, "always" does not, so only a listed verb will do.
    let takes_any_verb = language.endings("command").is_empty() && !language.free_order;
    let is_always = || next_opens(ALWAYS, VERB) || takes_any_verb && is_verb(after(ALWAYS), language);
    Some(match () {
        // "You may not" opens like "you may".
        () if opens.has(PERMIT) && !opens.has(DONT) || opens.has(NO_NEED) => Form::Permit,
        () if opens.has(DISLIKE) => Form::Dislike,
        () if opens.has(LIKE) => Form::Like,
        () if opens.has(QUIT) || opens.has(STOP) && is_habit_stopped() => Form::Quit,
        () if opens.has(NEVER) && (is_verb(after(NEVER | DONT), language) || is_name(after(NEVER))) => Form::Never,
        () if opens.has(DONT) && is_verb(after(DONT), language) && cues_of(tokens).has(NEVER) => Form::Never,
        () if opens.has(DONT) && (is_verb(after(DONT), language) || is_odd_verb(after(DONT), language)) => Form::Dont,
        () if opens.has(NONE_OF) && (!opens.has(NO) || is_bare_noun(after(NONE_OF), language)) => Form::Dont,
        () if opens.has(LEAVE) && puts_away(rest) => Form::Dont,
        () if opens.has(ALWAYS) && is_always() => Form::Always,
        () if opens.has(CUSTOM) => Form::Custom,
        () if opens.has(WISH) => Form::Wish,
        () if opens.has(WE) => return is_custom(rest, language).then_some(Form::Custom),
        () if opens.has(ACT | MANNER) && next_opens(VERB, ALWAYS) => Form::Always,
        () => return command_form(rest, language),
    })
}

/// "Leave deploys to me" and "leave i18n/ as it is", but not "leave a note to me" or "keep the logs as they are".
fn puts_away(tokens: &[Token]) -> bool {
    let Some(at) = tokens.iter().position(|token| token.opens.has(AWAY)) else { return false };
    let phrase = cues_of(&tokens[at..tokens.len().min(at + 3)]);
    let is_gift = phrase.has(SPEAKER) && tokens.get(1).is_some_and(|t| t.opens.has(ARTICLE) && !t.opens.has(DEFINITE));
    let is_state = phrase.has(ANAPHOR) && phrase.has(PASSIVE);
    !is_gift && (!is_state || tokens.iter().any(|token| token.shape == Shape::Code))
}

/// The form of `tokens` if they open with an imperative.
fn command_form(tokens: &[Token], language: &Language) -> Option<Form> {
    let word = &tokens[0];
    let next = tokens.get(1).map_or(Cues::NONE, |next| next.opens);
    // "Build is red" and "name: x" open with a noun.
    let is_copula = |token: &Token| token.opens.has(STATIVE) && token.opens.has(COMMON) && !token.opens.has(VERB);
    let predicate = tokens[1..].iter().take(2).find(|token| token.within.has(COMMON | STATIVE));
    let is_noun = word.gap == Gap::Colon || predicate.is_some_and(is_copula) && !language.free_order;
    // A word that no list knows is a verb if an article follows: "Vendor the library".
    let is_unlisted = word.within == Cues::NONE && word.shape == Shape::Word && next.has(ARTICLE | EVERY);
    match () {
        () if is_noun || language.free_order && word.opens.has(PRODUCT) && !word.opens.has(ACT | TASK) => None,
        () if places_kind(tokens, language) => Some(Form::Layout),
        () if word.opens.has(MANNER) => Some(Form::Manner),
        () if word.opens.has(ACT) => Some(Form::Act),
        () if word.opens.has(TASK) => Some(Form::Task),
        () => (is_unlisted && is_verb(tokens, language)).then_some(Form::Act),
    }
}

/// "Put tests next to the code", but not "put tests in a new file".
fn places_kind(tokens: &[Token], language: &Language) -> bool {
    let [verb, noun, rest @ ..] = tokens else { return false };
    let is_particular = |token: &Token| token.opens.has(ARTICLE | POINTER | HERE) && !token.opens.has(DEFINITE);
    let is_kind = noun.subject.is_some() && language.has_ending("plural", noun.text);
    verb.opens.has(PUT) && !verb.opens.has(MAKE) && is_kind && !rest.iter().any(is_particular)
}

/// Whether `tokens` open with a verb that the agent could be told to do, unlike "fails" or "know".
fn is_verb(tokens: &[Token], language: &Language) -> bool {
    let Some(word) = tokens.first() else { return false };
    if word.opens.has(STATIVE | IDIOM) {
        return false;
    }
    let commands = language.endings("command");
    language.free_order
        || if commands.is_empty() {
            word.opens.has(VERB) || !word.within.has(COMMON | ARTICLE) && !language.has_ending("inflected", word.text)
        } else {
            language.has_ending("command", word.text) && !word.within.has(ARTICLE)
        }
}

/// After "don't", a word such as "alias" or "embed" only looks inflected.
fn is_odd_verb(tokens: &[Token], language: &Language) -> bool {
    let is_odd = |word: &Token| word.within == Cues::NONE && language.has_ending("inflected", word.text);
    tokens.len() > 1 && is_odd(&tokens[0])
}

fn is_name(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|token| token.is_tool() || token.shape == Shape::Code)
}

/// "No emoji in commits" forbids; "no rows come back" and "no the other one" do not.
fn is_bare_noun(tokens: &[Token], language: &Language) -> bool {
    let reports = |token: &Token| token.opens.has(STATIVE | SYMPTOM) && token.subject.is_none();
    let is_past = |token: &Token| language.has_ending("past", token.text) && !token.within.has(VERB);
    let opens_with_noun =
        tokens.first().is_some_and(|token| token.is_topic() || token.is_craft() || token.opens.has(EVERY | VERB));
    opens_with_noun
        && !tokens.iter().take_while(|token| !token.opens.has(EXCEPTION | OCCASION)).any(reports)
        && !(tokens.len() > 1 && tokens.last().is_some_and(is_past))
}

/// "We use", "we never mock", but not "we need" or "we never got".
fn is_custom(tokens: &[Token], language: &Language) -> bool {
    if language.free_order {
        let cues = cues_of(tokens);
        return cues.has(MANNER | ALWAYS | NO_NEED) && !cues.has(WISH);
    }
    let adverbs = WE | ALWAYS | NEVER | DONT | PARTICLE | GENERAL | EMPHASIS;
    let (before, rest) = tokens.split_at(tokens.iter().take_while(|token| token.within.has(adverbs)).count());
    let is_known = rest.first().is_some_and(|verb| verb.opens.has(ACT | MANNER) && !verb.opens.has(STATIVE));
    is_known || cues_of(before).has(ALWAYS | NEVER | DONT) && is_verb(rest, language)
}
