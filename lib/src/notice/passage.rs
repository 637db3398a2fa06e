//! Gathers the remarks that belong to one rule.

use std::ops::Range;

use super::clause::Clause;
use super::context::{Context, Setting, only_widens, reproaches};
use super::cue::*;
use super::form::Form;
use super::moment;
use super::remark::Remark;
use super::signal::{Confidence, SignalKind};
use super::token::Token;
use super::verdict::{Verdict, verdict};
use super::words::topics;

/// How many remarks on each side of a rule may explain it.
const REACH: usize = 3;

/// Neighbouring remarks that make one rule.
pub struct Passage<'a> {
    /// The index of its first remark in the message.
    pub start: usize,
    pub remarks: &'a [Remark<'a>],
    /// The verdict on each remark; at least one has one.
    verdicts: Vec<Option<Verdict>>,
    pub verdict: Verdict,
    pub inherited: Cues,
}

pub fn passages<'a>(remarks: &'a [Remark<'a>], contexts: &[Context]) -> Vec<Passage<'a>> {
    let verdicts: Vec<Option<Verdict>> = remarks.iter().zip(contexts).map(|(r, c)| verdict(r, c)).collect();
    let mut cores: Vec<(Range<usize>, Verdict)> = Vec::new();
    for (at, found) in verdicts.iter().enumerate() {
        let Some(found) = *found else { continue };
        let continues = |core: &Range<usize>, earlier: Verdict| {
            let is_near = at - core.end < REACH
                && (core.end..at)
                    .all(|between| !contexts[between].is_task || remarks[between].same_sentence(&remarks[at]));
            let start = core.start.saturating_sub(usize::from(leans_back(&remarks[core.start])));
            is_near
                && is_same_rule(
                    &remarks[start.max(core.end.saturating_sub(REACH))..core.end],
                    earlier,
                    &remarks[at],
                    found,
                )
        };
        match cores.last_mut() {
            Some((core, earlier)) if continues(core, *earlier) => {
                core.end = at + 1;
                *earlier = merged(*earlier, found);
            }
            _ => cores.push((at..at + 1, found)),
        }
    }
    let mut passages = Vec::new();
    let mut taken = 0;
    for (index, (core, verdict)) in cores.iter().enumerate() {
        let next = cores.get(index + 1).map_or(remarks.len(), |next| next.0.start);
        let explains = |at: &usize, rule: usize| explains(&remarks[*at], &contexts[*at], &remarks[rule], *at < rule);
        let before = (taken..core.start).rev().take(REACH).take_while(|at| explains(at, core.start)).count();
        // A complaint between two rules leads up to the second.
        let leads_on = |at: &usize| next < remarks.len() && reproaches(&remarks[*at]);
        let after = (core.end..next).take(REACH).take_while(|at| explains(at, core.end - 1) && !leads_on(at)).count();
        // Left out, an exception would be blocked with the rest.
        let excepts = |at: usize| {
            let remark = &remarks[at];
            remark.same_line(&remarks[core.end - 1])
                && remark.cues.has(EXCEPTION)
                && remark.cues.has(ANAPHOR)
                && !remark.cues.has(ONE_OFF)
                && !contexts[at].is_task
        };
        let after = after.max((core.end..next).take(REACH).position(excepts).map_or(0, |at| at + 1));
        let range = core.start - before..core.end + after;
        taken = range.end;
        let inherited = contexts[core.clone()].iter().fold(Cues::NONE, |cues, context| cues | context.inherited);
        let mut verdict = *verdict;
        if verdict.kind != SignalKind::Retraction {
            let beside = neighbours(remarks, &verdicts, &range);
            verdict.confidence = verdict.confidence.min(moment::ceiling(&remarks[range.clone()], &beside, inherited));
        }
        passages.push(Passage {
            start: range.start,
            remarks: &remarks[range.clone()],
            verdicts: verdicts[range].to_vec(),
            verdict,
            inherited,
        });
    }
    passages
}

/// The remarks on either side of `range` that run on with it and state no rule of their own.
fn neighbours<'a>(
    remarks: &'a [Remark<'a>],
    verdicts: &[Option<Verdict>],
    range: &Range<usize>,
) -> Vec<&'a Remark<'a>> {
    let runs_on = |at: usize| {
        remarks.get(at + 1).is_some_and(|next| next.same_line(&remarks[at]) && !next.opens_with(ASIDE | RESUME))
    };
    let before = range.start.checked_sub(1).filter(|at| runs_on(*at));
    let after = Some(range.end).filter(|at| runs_on(at - 1));
    before.into_iter().chain(after).filter(|at| verdicts[*at].is_none()).map(|at| &remarks[at]).collect()
}

/// A complaint that comes with its fix is a preference.
fn merged(earlier: Verdict, later: Verdict) -> Verdict {
    let kind = if earlier.kind == SignalKind::Friction { later.kind } else { earlier.kind };
    Verdict { kind, confidence: earlier.confidence.max(later.confidence) }
}

/// Whether `later` elaborates the rule that the remarks of `rule` state, rather than stating another.
fn is_same_rule(rule: &[Remark], first: Verdict, later: &Remark, second: Verdict) -> bool {
    let earlier = &rule[rule.len() - 1];
    let retractions = [first, second].iter().filter(|verdict| verdict.kind == SignalKind::Retraction).count();
    if retractions == 1 || is_apart(earlier, later) || later.opens_with(ASIDE) {
        return false;
    }
    let spells_out = later.opens_with(EXCEPTION | INSTEAD | HENCE)
        || !later.has_form(Form::directs) && second.kind != SignalKind::Friction;
    // A bare list with "none of that" after it gives examples.
    let gives_examples = later.clauses[0].form == Form::Plain
        && later.clauses.iter().any(|clause| clause.opening().has(NONE_OF) && opens_with_anaphor(clause, later));
    let tells_trouble = first.kind == SignalKind::Friction
        || first.confidence < Confidence::High && (first.kind == SignalKind::Pitfall || earlier.cues.has(HARM));
    // "Your commit titles get cut off. Keep the first line short."
    let names_its_subject = earlier.cues.has(OUTPUT)
        && !earlier.has_form(Form::directs)
        && !later.cues.has(OUTPUT | TALK)
        && later.cues.has(DEFINITE)
        && !later.tokens.iter().any(Token::is_tool);
    if leans_back(later) || names_its_subject || spells_out || gives_examples || tells_trouble {
        return true;
    }
    let these: Vec<&str> = rule.iter().flat_map(subjects).collect();
    let shared: Vec<&str> = subjects(later).filter(|subject| these.contains(subject)).collect();
    let shares_topic = rule.iter().any(|remark| shares_topic(remark, later));
    let differs = shared.is_empty() && !shares_topic && !these.is_empty() && subjects(later).next().is_some();
    let is_weak = first.confidence.min(second.confidence) == Confidence::Low || second.kind == SignalKind::Friction;
    let shares_tools = shared.iter().any(|subject| subject.starts_with("tools/"));
    match (forbids(earlier), forbids(later)) {
        _ if is_weak || retractions == 2 => !differs,
        // "Never push to main. Never force push." are two rules, unless the second only says it louder.
        (true, true) => shares_tools || shares_topic && (rule.len() > 1 || later.cues.has(AGAIN | EMPHASIS)),
        (false, false) => shares_tools || shares_topic && !shared.is_empty(),
        // A ban and a bare command, or a ban and a custom, are two sides of one rule.
        _ => {
            let stands_alone = later.has_form(Form::is_normative) || later.cues.has(CONTRAST | OUTPUT | TALK | HABIT);
            let is_custom = later.has_form(|form| form == Form::Custom) && later.same_sentence(earlier);
            let has_own_occasion = (earlier.cues | later.cues).has(HABIT) && !shares_topic;
            // "Use uv, not pip" already has both of its sides.
            let is_complete = earlier.cues.has(CONTRAST) && shared.is_empty() && !shares_topic;
            !stands_alone || is_custom || !differs && !has_own_occasion && !is_complete
        }
    }
}

fn subjects<'a>(remark: &'a Remark) -> impl Iterator<Item = &'static str> + 'a {
    remark.tokens.iter().filter(|token| !token.is_thing()).filter_map(|token| token.subject).take(20)
}

fn forbids(remark: &Remark) -> bool {
    let lead = remark.clauses.iter().find(|clause| clause.form.directs());
    lead.is_some_and(|clause| clause.form.forbids() || clause.form == Form::Custom && clause.cues().has(DONT | NEVER))
}

/// Whether the two are in different paragraphs or list items.
fn is_apart(earlier: &Remark, later: &Remark) -> bool {
    let (before, line) = (earlier.sentence.line, later.sentence.line);
    !earlier.same_line(later) && (line.is_item || before.is_item || before.paragraph != line.paragraph)
}

fn shares_topic(a: &Remark, b: &Remark) -> bool {
    let words = topics(a.tokens, a.sentence.language);
    topics(b.tokens, b.sentence.language).iter().any(|word| words.contains(word))
}

/// Whether the remark needs the sentence before it: "Don't run it."
pub fn leans_back(remark: &Remark) -> bool {
    let says_something = |token: &Token| token.is_topic() || token.opens.has(ANAPHOR);
    let first = remark.clauses.iter().find(|clause| clause.tokens.iter().any(says_something));
    first.is_none_or(|clause| opens_with_anaphor(clause, remark))
}

/// Whether "it" or "that" comes before any noun of the clause.
fn opens_with_anaphor(clause: &Clause, remark: &Remark) -> bool {
    let is_noun = |token: &Token| {
        token.is_topic()
            && !token.within.has(VERB | WITHDRAW)
            && !remark.sentence.language.has_ending("gerund", token.text)
    };
    let is_set_phrase = |token: &Token| token.within.has(PLACE | LASTING | REMEMBER | CUSTOM | FILLER | COMPLAINT | WE);
    let mut before_noun = clause.tokens.iter().take_while(|token| !is_noun(token));
    before_noun.any(|token| token.opens.has(ANAPHOR) && !is_set_phrase(token))
}

/// Whether a remark that is no rule itself tells more about the rule beside it.
fn explains(remark: &Remark, context: &Context, rule: &Remark, is_before: bool) -> bool {
    let (earlier, later) = if is_before { (remark, rule) } else { (rule, remark) };
    if rule.is_heading() && !is_before {
        return remark.sentence.line.is_item;
    }
    if is_apart(earlier, later) || remark.is_heading() || context.is_to_us {
        return false;
    }
    // Chinese names what is excused first: 测试文件除外.
    let excuses = remark.opens_with(EXCEPTION) || remark.tokens.last().is_some_and(|last| last.within.has(EXCEPTION));
    if only_widens(remark) || !is_before && (excuses || context.is_alternative) {
        return true;
    }
    // "Quit it" names nothing, yet is the ban itself.
    let is_ban = !is_before && (remark.has_form(Form::forbids) || remark.clauses[0].is_only(DONT));
    let is_chatter = !remark.tokens.iter().any(Token::is_topic) && !is_ban;
    if later.opens_with(RESUME | ASIDE) || remark.cues.has(ONE_OFF | QUIET | LOUD) || is_chatter {
        return false;
    }
    let is_question = remark.has_form(|form| form == Form::Question) && !reproaches(remark);
    if is_before && leans_back(rule) || !is_before && remark.cues.has(CONTRAST | INSTEAD) && !is_question {
        return true;
    }
    if context.is_task || is_question {
        // "Never edit them, change the proto" says what to do instead, and "delete it and never use npm"
        // hides what went before. "Rewrite the intro." is another matter.
        let is_part = if is_before { leans_back(remark) } else { !remark.opens_with(PASSING) };
        return is_part && remark.same_sentence(rule) && !is_question;
    }
    // Once a task has been set, a description is about the task unless something ties it to the rule.
    let is_free = match context.setting {
        Setting::Alone | Setting::BeforeTask => true,
        Setting::AfterTask => {
            remark.tokens.iter().any(Token::is_tool) || leans_back(remark) || remark.has_form(Form::is_command)
        }
        Setting::InBrief => false,
    };
    is_free
        || reproaches(remark)
        || remark.same_sentence(rule)
        || shares_topic(remark, rule) && !remark.has_form(Form::directs)
}

impl<'a> Passage<'a> {
    /// The remarks as typed.
    pub fn text(&self) -> String {
        let lines = self
            .remarks
            .chunk_by(Remark::same_line)
            .filter_map(|line| Some(line[0].between(line[0].tokens.first()?, line[line.len() - 1].tokens.last()?)));
        lines.collect::<Vec<_>>().join("\n").trim_end_matches([',', ';', '，', '；']).to_owned()
    }

    /// The remarks that state the rule, as opposed to complaining or explaining.
    pub fn stating(&self) -> Vec<(usize, &'a Remark<'a>)> {
        let judged = || self.remarks.iter().enumerate().filter(|(at, _)| self.verdicts[*at].is_some());
        let is_main = |(at, remark): &(usize, &Remark)| {
            let is_sure = self.verdicts[*at].is_some_and(|verdict| verdict.confidence > Confidence::Low);
            is_sure && remark.has_form(Form::directs)
        };
        let main: Vec<_> = judged().filter(is_main).collect();
        if main.is_empty() { judged().collect() } else { main }
    }

    /// Whether nothing in the passage says what the rule is about: "never do that again".
    pub fn is_empty(&self) -> bool {
        let is_placeholder = |token: &Token| token.within.has(THAT_FILE | THAT_COMMAND);
        self.remarks.iter().flat_map(|remark| remark.tokens).all(|token| !token.is_topic() || is_placeholder(token))
    }
}
