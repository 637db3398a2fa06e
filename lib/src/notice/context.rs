//! What the rest of a message says about each remark: the task around it, and the scope that it inherits.

use super::clause::Clause;
use super::cue::*;
use super::form::Form;
use super::prose::is_diagnostic_label;
use super::remark::Remark;
use super::token::{Gap, Shape, Token, cues_of, word_count};

/// A message of this many words that sets a task is a brief, whose constraints are its own.
const BRIEF_WORDS: usize = 55;
/// The cues that a heading or the start of a sentence hands on.
const SCOPE: Cues = Cues::union(&[LASTING, GENERAL, PLACE, EVERYWHERE, ONE_OFF, REPORTED, REMEMBER]);

/// How a remark stands to the work that its message asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Setting {
    #[default]
    Alone,
    BeforeTask,
    AfterTask,
    InBrief,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    pub setting: Setting,
    /// Scope cues from a heading, from the same sentence, or from a neighbour such as "That goes for every task."
    pub inherited: Cues,
    /// The remark, or one close to it, finds fault with the agent.
    pub corrects: bool,
    /// The remark, or the one before, warns of a trap.
    pub warns: bool,
    /// The remark, or the one before, tells of something going wrong.
    pub tells_harm: bool,
    /// The remark before named a rule: "that thing I told you? Cancel it."
    pub follows_rule: bool,
    /// The remark before named something for "it" to stand for.
    pub has_antecedent: bool,
    /// The remark, or one beside it, silences or resumes confirmations.
    pub sets_quiet: bool,
    /// The remark, or one beside it, says that the work is ready for its next step.
    pub gives_go_ahead: bool,
    /// The remark only talks back to tellonce.
    pub is_to_us: bool,
    /// The remark asks for a piece of work.
    pub is_task: bool,
    /// The remark says what to do in place of what the one before forbids.
    pub is_alternative: bool,
}

pub fn contexts(remarks: &[Remark]) -> Vec<Context> {
    let mut contexts: Vec<Context> =
        remarks.iter().map(|remark| Context { is_task: is_task(remark), ..Context::default() }).collect();
    for at in 1..remarks.len() {
        contexts[at].is_alternative = is_alternative(&remarks[at], &remarks[at - 1]);
        contexts[at].is_task &= !contexts[at].is_alternative;
        // "Work on a branch, never commit on main" has the alternative first.
        let (before, ban) = (&remarks[at - 1], &remarks[at]);
        let is_firm = ban.clauses[0].form == Form::Never && ban.same_sentence(before);
        contexts[at - 1].is_task &= !(is_firm && is_alternative(before, ban));
    }
    inherit_scope(remarks, &mut contexts);
    let mut reproaches: Vec<bool> = remarks.iter().map(reproaches).collect();
    if remarks.first().is_some_and(|first| first.clauses[0].is_only(NO)) {
        // A "no" followed by a tool rejects a way of working; other noes reject a detail of the task.
        reproaches[0] |= remarks.iter().take(2).flat_map(|remark| remark.tokens).any(Token::is_tool);
    }
    let sets_task = |at: usize| {
        let only_asks = remarks[at].has_form(|form| form == Form::Question) && !reproaches[at];
        let is_one_off = remarks[at].cues.has(ONE_OFF) && !remarks[at].cues.has(LASTING) && !tells_deed(&remarks[at]);
        contexts[at].is_task && !contexts[at].inherited.has(LASTING) || only_asks || is_one_off
    };
    let first_task = (0..remarks.len()).find(|&at| sets_task(at));
    let last_task = (0..remarks.len()).rfind(|&at| sets_task(at));
    let is_brief = is_brief(remarks, first_task.is_some());
    for (at, context) in contexts.iter_mut().enumerate() {
        context.setting = match () {
            () if is_brief => Setting::InBrief,
            () if first_task.is_some_and(|task| task < at) => Setting::AfterTask,
            () if last_task.is_some_and(|task| task > at) => Setting::BeforeTask,
            () => Setting::Alone,
        };
        let near =
            if is_brief { at.saturating_sub(1)..at + 1 } else { at.saturating_sub(3)..remarks.len().min(at + 2) };
        context.corrects = reproaches[near].contains(&true);
        let recent = remarks[at.saturating_sub(1)].cues | remarks[at].cues;
        let follows_trap = at > 0 && describes_trap(&remarks[at - 1]) && !context.is_task;
        (context.warns, context.tells_harm) = (recent.has(WARNING) || follows_trap, recent.has(HARM));
        context.has_antecedent =
            remarks[at.saturating_sub(2)..at].iter().flat_map(|remark| remark.tokens).any(Token::is_craft);
        context.sets_quiet = remarks[at.saturating_sub(1)..].iter().take(3).any(|remark| remark.cues.has(QUIET | LOUD));
        context.gives_go_ahead = remarks[at.saturating_sub(1)..].iter().take(3).any(|remark| remark.cues.has(GO_AHEAD));
        context.follows_rule = at > 0 && remarks[at - 1].cues.has(RULE);
    }
    contexts
}

fn is_task(remark: &Remark) -> bool {
    let sets_work = |clause: &&Clause| clause.form.directs() || clause.cues().has(REQUEST);
    let Some(clause) = remark.clauses.iter().find(sets_work) else { return false };
    let cues = remark.cues;
    // In "fix the typo and run the tests before you commit", the occasion is a step of the task.
    let is_step = clause.form == Form::Task && clause.cues().has(DEFINITE) && std::ptr::eq(clause, &remark.clauses[0]);
    let recurring = if is_step && !cues.has(EVERY) { clause.cues() | cues.only(LASTING) } else { cues };
    let is_errand = clause.opening().has(ERRAND) && !cues.has(HABIT | OCCASION | LASTING | ALWAYS | TALK | CONTRAST);
    let recurs = recurring.has(LASTING | HABIT | OCCASION | OUTPUT | TALK) && !is_errand || remark.opens_with(GENERAL);
    let names_one_thing = clause.cues().has(ARTICLE | POINTER | PRODUCT) || is_errand;
    !recurs
        && match clause.form {
            Form::Task => true,
            _ if cues.has(REQUEST) && !remark.has_form(Form::is_normative) && !cues.has(CONTRAST) => true,
            Form::Wish => !cues.has(GENERAL | ALWAYS),
            // "Run Gradle through the wrapper, never the global install."
            Form::Act if remark.clauses.iter().any(|c| c.form == Form::Plain && c.tokens[0].opens.has(NEVER)) => false,
            // "测试文件不受这个限制" opens with a noun, and limits a rule.
            Form::Act if cues.has(RULE) && cues.has(EXCEPTION) => false,
            Form::Act => names_one_thing && !is_sweeping(remark) && !cues.has(CONTRAST | INSTEAD | ALWAYS),
            _ => false,
        }
}

/// "This week's top crash is from a cast you added" looks back, and sets no task.
fn tells_deed(remark: &Remark) -> bool {
    remark.clauses.iter().all(|clause| clause.form == Form::Plain) && tells_past(remark)
}

/// "Each commit you made".
pub fn tells_past(remark: &Remark) -> bool {
    remark.tokens.windows(2).any(|pair| pair[0].opens.has(YOU) && remark.sentence.language.is_past(&pair[1]))
}

/// "Zip codes lose their zeros if you let it guess."
fn describes_trap(remark: &Remark) -> bool {
    remark.clauses.iter().all(|clause| clause.form == Form::Plain)
        && remark.cues.has(TRIGGER)
        && remark.cues.has(HARM | SYMPTOM)
        && !remark.cues.has(PRODUCT | PASSING)
}

/// Whether a command covers every case of a kind, with nothing to tie it to the work in hand: "set a seed in
/// every script".
pub fn is_sweeping(remark: &Remark) -> bool {
    remark.cues.has(THROUGHOUT)
        && remark.has_form(|form| matches!(form, Form::Act | Form::Manner))
        && !remark.cues.has(DEFINITE | PRODUCT | ERRAND | REQUEST)
        && !remark.tokens.iter().any(|token| token.opens.has(POINTER) && !token.opens.has(PURPOSE | ANAPHOR))
        && !remark.tokens.last().is_some_and(|last| last.shape == Shape::Code)
        && !remark.tokens.iter().rev().nth(1).is_some_and(|token| token.opens.has(POINTER))
}

/// "Never commit on main. Create a branch first."
fn is_alternative(remark: &Remark, ban: &Remark) -> bool {
    let is_akin = |token: &Token| {
        token.domain().is_some() && ban.tokens.iter().take(20).any(|other| other.domain() == token.domain())
    };
    // "Don't edit .pb.go files. Change the proto."
    let is_file_kind = |token: &Token| token.text.starts_with(['.', '*']) && token.shape == Shape::Code;
    let is_files = |token: &Token| token.is_thing() && ban.sentence.language.has_ending("plural", token.text);
    let names_source = remark.opens_with(CHANGES | THAT_FILE)
        && ban.tokens.iter().any(is_file_kind)
        && ban.tokens.iter().any(is_files);
    // "Don't amend commits. Make a new one."
    let stands_in = remark.clauses[0].tokens.last().is_some_and(|last| last.text == "one");
    ban.same_line(remark)
        && ban.has_form(Form::forbids)
        && remark.clauses[0].form.is_command()
        && !remark.cues.has(POINTER | ANAPHOR | PASSING | PRODUCT | REQUEST | RESUME | ASIDE)
        && word_count(remark.clauses[0].tokens) <= 8
        && (names_source || stands_in || !remark.cues.has(DEFINITE) && remark.tokens.iter().any(is_akin))
}

/// A task with a list or many words is a brief, and so is any long message that is not mostly rules.
fn is_brief(remarks: &[Remark], has_task: bool) -> bool {
    let words: usize = remarks.iter().map(|remark| word_count(remark.tokens)).sum();
    let rules = remarks.iter().filter(|remark| remark.has_form(|form| form.is_normative() || form == Form::Manner));
    let lists = remarks.iter().filter(|remark| remark.sentence.line.is_item).count() >= 2;
    if has_task {
        lists || words >= BRIEF_WORDS
    } else {
        words >= BRIEF_WORDS + 15 && rules.count() * 3 < remarks.len() * 2
    }
}

/// Whether the remark says that the agent did something wrong.
pub fn reproaches(remark: &Remark) -> bool {
    remark.cues.has(COMPLAINT | REPROACH)
        || remark.clauses.iter().any(|clause| {
            // "You changed the fixtures?!" asks nothing.
            let is_about_agent = clause.form == Form::Plain && clause.opening().has(YOU)
                || clause.tokens[0].opens.has(YOU)
                    && ["?!", "??", "!?"].iter().any(|marks| remark.text().ends_with(marks));
            let did = |at: usize| remark.sentence.language.is_past(&clause.tokens[at]);
            is_about_agent && (clause.lead + 1..clause.tokens.len()).take(2).any(did)
        })
}

fn inherit_scope(remarks: &[Remark], contexts: &mut [Context]) {
    // What a heading hands to the lines under it, and what the start of a sentence hands to its end.
    let (mut from_heading, mut from_sentence) = (Cues::NONE, Cues::NONE);
    let mut one_off = Cues::NONE;
    for (at, remark) in remarks.iter().enumerate() {
        let previous = at.checked_sub(1).map(|before| &remarks[before]);
        if !previous.is_some_and(|previous| previous.same_sentence(remark)) {
            (from_sentence, one_off) = (Cues::NONE, cues_of(&remark.sentence.tokens).only(ONE_OFF));
        }
        if remark.opens_with(ASIDE | RESUME) {
            (from_heading, from_sentence, one_off) = (Cues::NONE, Cues::NONE, Cues::NONE);
        }
        if previous.is_some_and(|previous| ends_section(previous, remark)) {
            from_heading = Cues::NONE;
        }
        contexts[at].inherited |= one_off | from_heading;
        if !contexts[at].is_task {
            contexts[at].inherited |= from_sentence;
        }
        if follows_diagnostic(&remarks[..at], remark) {
            contexts[at].inherited |= REPORTED;
        }
        let mut scope = remark.cues.only(SCOPE);
        // "Add a line to the guide: always use const" dictates text.
        if contexts[at].is_task
            && remark.is_heading()
            && remarks.get(at + 1).is_some_and(|next| next.same_sentence(remark))
        {
            scope |= REPORTED;
        }
        from_sentence |= scope;
        if remark.is_heading() {
            from_heading = scope;
        } else if only_widens(remark) {
            match previous {
                Some(previous) if previous.same_line(remark) => contexts[at - 1].inherited |= scope | LASTING,
                Some(_) if at + 1 == remarks.len() => contexts[at - 1].inherited |= scope | LASTING,
                _ => from_heading = scope | LASTING,
            }
        }
    }
}

/// Whether the remark may be the rest of a message pasted into its line: "got FutureWarning: x is deprecated. Use y."
fn follows_diagnostic(earlier: &[Remark], remark: &Remark) -> bool {
    let is_label = |token: &Token| token.gap == Gap::Colon && is_diagnostic_label(token.text);
    let is_own =
        remark.cues.has(LASTING | NEVER | ALWAYS | YOU | WE | SPEAKER | PLACE) || remark.has_form(Form::forbids);
    let line = earlier.iter().rev().take(2).take_while(|before| before.same_line(remark));
    !is_own && line.flat_map(|before| before.tokens).any(is_label)
}

/// Whether the list or paragraph under a heading is over once `next` begins.
fn ends_section(previous: &Remark, next: &Remark) -> bool {
    let (before, line) = (previous.sentence.line, next.sentence.line);
    let carries_on = previous.is_heading() || line.is_item || !before.is_item && before.paragraph == line.paragraph;
    !previous.same_line(next) && (line.follows_paste || !carries_on)
}

/// Whether the remark only says that its neighbour is meant to last: "That goes for every task.", "Ever."
pub fn only_widens(remark: &Remark) -> bool {
    if remark.cues.has(ONE_OFF) && !remark.cues.has(LASTING) || remark.has_form(|form| form == Form::Question) {
        return false;
    }
    let is_bare = remark.tokens.iter().all(|token| !token.is_topic() || token.within.has(OUTPUT));
    let says_lasting = remark.cues.has(LASTING | GENERAL | REMEMBER | EVERYWHERE);
    let is_emphatic = remark.clauses.iter().all(|clause| clause.is_only(ALWAYS | NEVER | EMPHASIS | HABIT));
    remark.opens_with(WIDENS) || is_bare && says_lasting && !remark.has_form(Form::forbids) || is_emphatic
}
