//! Splits words into clauses, and gives each word its stance, verb, frame and preposition.

use super::homonym::cues_in_place;
use super::token::Shape;
use super::word::{Stance, Word};
use crate::language::compile::cue::Cue::{self, *};
use crate::language::compile::cue::{Cues, FRAMES, POLARITIES, PREPOSITIONS, VERBS};
use crate::language::compile::vocabulary::{Kind, is_listed};

pub fn analyse(words: &mut [Word]) {
    number(words);
    let mut previous = State::default();
    for clause in words.chunk_by_mut(|a, b| a.clause == b.clause) {
        previous = read_clause(clause, &previous);
    }
}

/// Numbers the sentences and clauses. The commas of a list end no clause.
fn number(words: &mut [Word]) {
    let (mut sentence, mut clause) = (0, 0);
    for at in 0..words.len() {
        if continues_list(words, at) {
            words[at].shape = Shape::Plain;
            words[at].cues.add(Or);
        }
        if let Some(cues) = cues_in_place(words, at, clause) {
            words[at].cues = Cues::default();
            cues.iter().for_each(|&cue| words[at].cues.add(cue));
        }
        // In "gsutil is deprecated and crawls on big files" the ban is complete before the "and".
        let ends_ban = words[..at].last().is_some_and(|last| last.is(Banned));
        let starts_anew = words.get(at + 1).is_some_and(|next| next.is_any(&POLARITIES) || next.is(Leave));
        let turns = words[at].is(And) && (ends_ban || starts_anew);
        clause += usize::from(turns || words[at].is_any(&[Joint, Because]));
        let word = &mut words[at];
        (word.index, word.sentence, word.clause) = (at, sentence, clause);
        clause += usize::from(word.is_break());
        sentence += usize::from(word.shape == Shape::Stop);
    }
}

fn continues_list(words: &[Word], at: usize) -> bool {
    let Some(previous) = at.checked_sub(1).map(|before| &words[before]) else { return false };
    if words[at].shape != Shape::Pause || words[at].text != "," {
        return false;
    }
    if !(previous.may_name() || previous.is_any(&[CodeNoun, File, Folder])) {
        return false;
    }
    let rest = &words[at + 1..];
    // In "use pnpm, npm and yarn are banned" the list is the subject of a new clause.
    let said = || words[..at].iter().rev().take_while(|word| !word.is_break());
    let is_chosen = said().any(|word| word.is(Use)) && !said().any(|word| word.is_any(&[Not, Instead, Denial]));
    let mut after_list = rest.iter().skip_while(|word| word.runnable || word.is_any(&[And, Or]));
    let is_refused = |word: &Word| word.is(Banned) || (word.is(Not) && word.shape == Shape::Han);
    let is_lead_in = |word: &&Word| word.is_any(&[Is, Want, Article, Filler]) && !is_refused(word);
    if is_chosen && after_list.find(|word| !is_lead_in(word)).is_some_and(is_refused) {
        return false;
    }
    let is_item = |word: &&Word| {
        let is_bare = (word.may_name() || word.is_any(&[Article, CodeNoun, File, Folder])) && !word.is_break();
        is_bare && !word.is_any(&POLARITIES)
    };
    let is_code = |word: &Word| word.shape == Shape::Code || word.term(Kind::Construct).is_some();
    let item = rest.iter().take_while(is_item).count();
    let is_third = words[..at].iter().rev().take(3).any(|word| word.is(Or) && word.text == ",");
    match rest.get(item) {
        Some(next) if item == 0 => next.is(Or) || (is_third && next.is(And)),
        _ if item > 2 || item == 0 => false,
        Some(next) if next.is_any(&[Or, And]) => true,
        Some(next) if next.text == "," => {
            is_third || (is_code(previous) && is_code(&rest[0])) || continues_list(words, at + 1 + item)
        }
        Some(next) if !next.is_break() => is_third && (next.is_any(&PREPOSITIONS) || next.is(Banned)),
        // "not npm, pnpm" is a contrast, and so two programs alone are no list.
        _ => is_third || (!previous.runnable && rest[0].shape == previous.shape && previous.shape != Shape::Plain),
    }
}

/// What governs the next word of a clause.
#[derive(Clone, Default)]
struct State {
    stance: Stance,
    verb: Option<Cue>,
    frame: Option<Cue>,
    preposition: Option<Cue>,
    /// Something has been named since the stance or the frame was set.
    has_object: bool,
    /// The clause describes and does not instruct.
    describes: bool,
    /// "Replace X" awaits its "with Y".
    replaces: bool,
    /// The clause ended in a colon or a bracket, so a list may follow.
    introduces: bool,
    opens_bracket: bool,
    ends_sentence: bool,
}

fn read_clause(clause: &mut [Word], previous: &State) -> State {
    let mut state = State { describes: clause[0].is(Because), ..State::default() };
    let has_predicate =
        clause.iter().any(|word| word.is_any(&[Is, Banned]) || (word.is_any(&VERBS) && !word.may_name()));
    if !has_predicate {
        // "Use uv, not pip": the second clause borrows the verb of the first.
        state.verb = previous.verb.filter(|verb| !previous.ends_sentence || matches!(verb, Use | Run));
        let adds_item = clause[0].is(Or)
            && !previous.ends_sentence
            && previous.stance == Stance::Banned
            && clause.get(1).is_some_and(|item| {
                item.runnable || item.marked || item.shape == Shape::Flag || !item.terms.is_empty()
            });
        let gives_examples = previous.introduces || clause[0].is(Like) || adds_item;
        if gives_examples && !clause.iter().any(|word| word.is_any(&POLARITIES)) {
            state.stance = previous.stance;
            state.frame = previous.frame.filter(|_| previous.opens_bracket);
        }
    }
    for at in 0..clause.len() {
        let (before, rest) = clause.split_at_mut(at);
        if rest[0].is(Trailing) {
            state.govern_backwards(&rest[0], before);
        } else {
            state.take_polarity(rest, before);
            state.take_structure(rest, before);
        }
        let word = &mut rest[0];
        (word.stance, word.verb) = (state.stance, state.verb);
        (word.frame, word.preposition) = (state.frame, state.preposition);
        state.has_object |= word.may_name();
    }
    let last = &clause[clause.len() - 1];
    state.opens_bracket = last.text == "(";
    state.introduces = state.opens_bracket || last.text == ":";
    state.ends_sentence = last.shape == Shape::Stop;
    state
}

impl State {
    fn turn(&mut self, stance: Stance) {
        *self = State { stance, verb: self.verb, describes: self.describes, ..State::default() };
    }

    fn take_polarity(&mut self, rest: &[Word], before: &mut [Word]) {
        let word = &rest[0];
        let negated = self.stance == Stance::Banned && !self.has_object;
        let in_condition = matches!(self.frame, Some(If | Except | Without)) && !self.has_object;
        // "No more than 50 words" sets a limit and forbids nothing.
        if word.is_any(&[AtMost, AtLeast]) || in_condition {
            return;
        }
        if word.is(Forget) && negated {
            self.turn(Stance::Wanted);
        } else if word.is(Banned) || (word.is(ToMe) && before.iter().any(|word| word.is(Leave) && !word.is(Want))) {
            // "Está prohibido importar pickle" puts its subject last.
            let is_inverted = rest.get(1).is_some_and(|next| next.is_any(&VERBS) && !next.is_any(&PREPOSITIONS));
            let has_subject = !is_inverted && before.iter().any(|word| word.may_name() || word.is(Pronoun));
            restate(before, Stance::Banned);
            self.turn(if has_subject && word.shape != Shape::Han { Stance::Mentioned } else { Stance::Banned });
        } else if word.is(OutOf) && before.iter().any(|word| word.is(Leave)) {
            before.iter_mut().for_each(|word| (word.stance, word.verb) = (Stance::Banned, Some(Write)));
            self.turn(Stance::Banned);
            self.verb = Some(Write);
        } else if word.is(Not) {
            self.turn(Stance::Banned);
        } else if word.is(Denial) {
            self.turn(Stance::Mentioned);
            self.describes = true;
        } else if word.is(Instead)
            || (word.is(To) && self.has_object && is_comparison(rest, before))
            || (word.is(Over) && rest.get(1).is_some_and(|next| next.shape != Shape::Number))
        {
            match self.stance {
                Stance::Banned if word.is(Instead) => self.turn(Stance::Wanted),
                Stance::Banned => self.preposition = Some(On),
                _ => {
                    restate(before, Stance::Wanted);
                    self.turn(Stance::Banned);
                }
            }
        } else if word.is(Replace)
            && !negated
            && (word.shape != Shape::Han || rest.iter().any(|later| later.is(Want) && later.is(Use)))
        {
            self.turn(Stance::Banned);
            self.replaces = true;
        } else if word.is(Fine) && !negated {
            restate(before, Stance::Allowed);
            self.turn(Stance::Allowed);
        } else if word.is_any(&[Want, Only]) && !negated {
            let trails = rest[1..].iter().all(|word| word.is_break() || word.is(Filler));
            if self.stance != Stance::Banned || !trails {
                restate(before, Stance::Wanted);
                self.turn(Stance::Wanted);
            }
        }
    }

    fn take_structure(&mut self, rest: &[Word], before: &mut [Word]) {
        let word = &rest[0];
        if let Some(frame) = word.first_of(&FRAMES) {
            (self.frame, self.preposition, self.has_object) = (Some(frame), None, false);
            self.verb = word.first_of(&VERBS);
        } else if let Some(verb) = word.first_of(&VERBS).filter(|_| !is_noun(word, before)) {
            // "Edit it using sed", but not "stop using sed".
            let preposition = word.first_of(&PREPOSITIONS).filter(|_| verb != Use || self.has_object);
            self.take_verb(word, verb, before);
            self.preposition = preposition.or(self.preposition);
        } else if word.is(OutOf) && self.stance == Stance::Banned && self.verb == Some(Write) {
            self.preposition = Some(In);
        } else if let Some(preposition) = word
            .first_of(&PREPOSITIONS)
            .filter(|_| !(word.is(To) && self.stance == Stance::Banned && is_comparison(rest, before)))
        {
            let opens_verb = word.is(To) && rest.get(1).is_some_and(|next| next.is_any(&VERBS) || next.may_name());
            if self.replaces && self.has_object && matches!(preposition, With | To | For) {
                self.turn(Stance::Wanted);
            } else if !opens_verb || self.has_object || self.verb.is_some_and(|verb| verb != Have) {
                self.preposition = Some(preposition);
            }
        } else if word.is(Is) || is_git_verb(word, before) || opens_subject(word, before) {
            self.preposition = None;
        } else if word.is(Pronoun) && before.last().is_some_and(|last| last.text == "的") {
            // 带横杠的那个 says which one is meant, and sets no condition.
            before.iter_mut().filter(|word| word.preposition == Some(With)).for_each(|word| word.preposition = None);
            self.preposition = None;
        } else if word.is(Then) {
            (self.frame, self.preposition) = (None, None);
        }
    }

    fn take_verb(&mut self, word: &Word, verb: Cue, before: &mut [Word]) {
        let lead = before.iter().rev().find(|word| !word.is(Filler) || word.may_name());
        let is_joined = lead.is_some_and(|word| word.is_any(&[Or, And]) || word.text == "having");
        let is_purpose = self.has_object && lead.is_some_and(|word| word.is_any(&[To, For]));
        // "After editing run the linter": a second verb starts the main clause.

        if self.frame.is_some()
            && (self.has_object || self.verb.is_some())
            && !is_joined
            && !word.is(Outcome)
            && (matches!(verb, Run | Use) || (self.has_object && (verb == Place || word.text == "add")))
        {
            (self.frame, self.has_object) = (None, false);
        }
        let offers = verb == Use && self.has_object && lead.is_some_and(|word| word.is(And) || word.runnable);
        // "Editing X is risky" is no order to edit it.
        let instructs =
            !word.is_any(&POLARITIES) && !word.text.ends_with("ing") && !is_purpose && !tells_past(word, before);
        // Nor is "`make` runs the old binary" one to run anything.
        self.describes |= self.stance == Stance::Mentioned
            && matches!(word.text.as_str(), "runs" | "uses" | "calls")
            && lead.is_some_and(|word| word.runnable);
        let is_open = instructs && self.stance == Stance::Mentioned && !self.describes && self.frame.is_none();
        let has_subject = before.iter().any(|word| word.frame.is_none() && word.may_name());
        if (self.stance == Stance::Banned && offers)
            || (is_open && (!has_subject || matches!(verb, Use | Place | Run | Start | Name)))
        {
            if matches!(verb, Place | Start | Name) {
                restate(before, Stance::Wanted);
            }
            self.turn(Stance::Wanted);
        }
        // "X must never be edited", "X 不要改": the subject is what the verb acts on.
        if self.verb.is_none() && self.frame.is_none() {
            before
                .iter_mut()
                .filter(|word| word.verb.is_none() && !(word.runnable && word.stance == Stance::Banned))
                .for_each(|word| word.verb = Some(verb));
        }
        self.verb = Some(verb);
        self.preposition = is_purpose.then_some(For);
    }

    /// Applies a postposition to the words that it closes.
    fn govern_backwards(&mut self, word: &Word, before: &mut [Word]) {
        let frame = word.first_of(&FRAMES);
        let is_inside = |word: &&mut Word| {
            let is_verb = word.is_any(&VERBS) && !word.may_name();
            !word.is_any(&POLARITIES) && (frame.is_some() || !is_verb)
        };
        for governed in before.iter_mut().rev().take_while(is_inside) {
            match frame {
                Some(_) => governed.frame = frame,
                None => governed.preposition = word.first_of(&PREPOSITIONS),
            }
        }
        (self.preposition, self.has_object) = (None, false);
        if frame.is_some() {
            (self.frame, self.verb) = (None, None);
        }
    }
}

/// "I ran pytest" tells a story, where "tests are run with pytest" states a rule.
fn tells_past(verb: &Word, before: &[Word]) -> bool {
    verb.is_past()
        && !before.iter().any(|word| word.is(Is))
        && before.iter().any(|word| matches!(word.folded().as_str(), "i" | "we"))
}

/// "A commit" and "no imports" name things, although the same words can be verbs.
fn is_noun(word: &Word, before: &[Word]) -> bool {
    let follows_article = before.last().is_some_and(|last| last.is_any(&[Article, In]) && last.shape != Shape::Han);
    let follows_name = word.is(CodeNoun) && before.last().is_some_and(Word::may_name);
    let is_target = word.is(Common)
        && before.last().is_some_and(|last| last.is_any(&[On, In, To, For]))
        && word.text.ends_with("ing");
    let is_participle = word.text.ends_with("ed") && word.term(Kind::Files).is_some();
    follows_name
        || is_target
        || is_participle
        || word.runnable
        || (follows_article && (!word.terms.is_empty() || word.text == "changes"))
}

/// Gives a stance to the subject of a clause, which was read before its predicate.
fn restate(subject: &mut [Word], stance: Stance) {
    let is_open = |word: &&mut Word| match stance {
        Stance::Wanted => word.stance == Stance::Mentioned,
        _ => word.stance != Stance::Banned,
    };
    subject.iter_mut().filter(is_open).for_each(|word| word.stance = stance);
}

/// True at the "the" of "in this repo the tasks run with just", where no comma ends the place.
fn opens_subject(word: &Word, before: &[Word]) -> bool {
    word.is(Article) && before.last().is_some_and(|last| is_listed("projects", &last.folded()))
}

/// In 往 main 分支推, the branch comes first and the verb ends its phrase.
fn is_git_verb(word: &Word, before: &[Word]) -> bool {
    word.term(Kind::Action).is_some_and(|action| action.has("takes", "branch"))
        && before.iter().any(|earlier| earlier.shape == Shape::Han && earlier.is_any(&[To, In]))
}

/// True at the "to" of "prefer X to Y".
fn is_comparison(rest: &[Word], before: &[Word]) -> bool {
    before.iter().any(|word| word.folded().starts_with("prefer")) && rest.get(1).is_some_and(Word::may_name)
}
