//! Adds up the evidence that a remark states a lasting rule.
//!
//! The form of a clause gives it a start: 4 for "never", 3 for "don't", 0 for "run". Words about scope and
//! subject add or subtract, and a task in the same message subtracts most, since constraints beside a task
//! usually belong to it. The best clause speaks for the remark.

use super::case::{Case, Whole, reports_behaviour};
use super::context::{Context, Setting, is_sweeping, tells_past};
use super::cue::*;
use super::form::Form;
use super::remark::Remark;
use super::signal::Confidence;
use super::token::{Shape, Token, cues_of, word_count};

const HIGH: i32 = 4;
const MEDIUM: i32 = 3;
const LOW: i32 = 2;

pub fn confidence(remark: &Remark, context: &Context) -> Option<Confidence> {
    let whole = Whole::of(remark, context);
    let points = remark.said().filter_map(|clause| Case::new(clause, &whole).points()).max().unwrap_or(0);
    // Low would otherwise catch every "run the tests".
    let is_worth_noting = remark.has_form(Form::is_normative) || remark.cues.has(CONTRAST) || whole.lasting;
    match points {
        HIGH.. => Some(Confidence::High),
        MEDIUM => Some(Confidence::Medium),
        _ if sounds_like_a_rule(&whole) => Some(Confidence::Medium),
        LOW if is_worth_noting && context.setting != Setting::InBrief => Some(Confidence::Low),
        _ => None,
    }
}

/// A net for wordings that no form fits: a way of working, with two unrelated hints that it is meant to hold.
/// It yields Medium at most, so a mistake here never blocks anything.
fn sounds_like_a_rule(whole: &Whole) -> bool {
    let Whole { remark, context, cues, .. } = *whole;
    let hints = [
        cues.has(WE | PLACE | EVERYWHERE),
        cues.has(ALWAYS | NEVER | HABIT) || whole.quantifies,
        cues.has(MUST | LAYOUT | CUSTOM),
        cues.has(WARNING),
        cues.has(REMEMBER | GENERAL),
        context.corrects || cues.has(YOU) && cues.has(ALWAYS | NEVER | HABIT),
    ];
    let is_about_now =
        cues.has(PASSING | HEDGE | WISH | REQUEST | PERMIT | PRODUCT) || cues.has(SYMPTOM) && !cues.has(WARNING);
    let names_craft = remark.said().flat_map(|clause| clause.tokens).any(|token| token.subject.is_some());
    let stands_alone = context.setting == Setting::Alone && !context.is_task;
    let is_report = reports_behaviour(remark.tokens, remark) && !cues.has(WARNING | YOU);
    // "You'll need that on each run", "every plot you give me has no legend".
    let is_agents_routine =
        cues.has(YOU) && (cues.has(THROUGHOUT) || cues.has(EVERY) && cues.has(OUTPUT)) && !tells_past(remark);
    // "Whenever you add a screen, register its deep link", whatever the screen is for.
    let names_occasion = matches!(remark.tokens, [when, you, verb, ..] if when.opens.has(WHENEVER) && you.opens.has(YOU) && verb.opens.has(MAKE));
    if stands_alone && names_occasion && remark.clauses.len() > 1 && !cues.has(SYMPTOM | PRAISE) {
        return true;
    }
    if stands_alone && !is_about_now && !cues.has(PRAISE) && (is_agents_routine || is_sweeping(remark)) {
        return true;
    }
    stands_alone && names_craft && !is_about_now && !is_report && hints.iter().filter(|hint| **hint).count() >= 2
}

impl Case<'_> {
    fn points(&self) -> Option<i32> {
        let evidence = self.evidence_for().into_iter().chain(self.evidence_against());
        let points = self.base()? + evidence.filter(|(holds, _)| *holds).map(|(_, points)| points).sum::<i32>();
        Some(if self.is_lasting() { points } else { (points - self.task_penalty()).min(self.ceiling()) })
    }

    /// What the form is worth by itself; `None` if no evidence could make a rule of it.
    fn base(&self) -> Option<i32> {
        let Whole { context, cues, lasting, .. } = *self.whole;
        let subject = &self.clause.tokens[..self.clause.lead];
        let names_craft = self.clause.tokens.iter().any(Token::is_craft);
        let has_topic = self.clause.tokens.iter().any(Token::is_topic);
        Some(match self.form {
            // "No need to sum up after each step."
            Form::Permit if self.own.has(NO_NEED) && cues.has(HABIT | TALK) => 0,
            Form::Question | Form::Permit => return None,
            // "Negative quantities are not allowed" is a requirement.
            Form::Never if !self.whole.names_craft && subject.last().is_some_and(|noun| self.is_plural(noun)) => 1,
            Form::Never | Form::Always | Form::Quit => 4,
            Form::Dont if self.clause.opening().has(NO) && self.clause.opening().has(NONE_OF) && !names_craft => 1,
            Form::Dont | Form::Custom => 3,
            Form::Like if !has_topic => return None,
            // "The tests use a fake clock" tells how things are.
            Form::Layout if self.clause.opening().has(DEFINITE) && self.own.has(USAGE) && !self.has_place() => 0,
            Form::Like | Form::Dislike | Form::Layout => 2,
            Form::Manner if !has_topic && self.own.has(WARNING) => return None,
            // "I always have to squint at it."
            Form::Must
                if subject.first().is_some_and(|first| first.opens.has(SPEAKER))
                    && !subject.iter().any(Token::is_topic)
                    && !self.own.has(YOU) =>
            {
                return None;
            }
            Form::Must if self.binds_kind() && self.is_generic() => 2,
            Form::Must if self.is_about_agent() => 1,
            Form::Must if !subject.iter().any(Token::is_topic) && self.whole.names_craft => 0,
            Form::Must if context.warns => 0,
            Form::Must => -1,
            _ if self.whole.is_swap => 1,
            Form::Manner => 1,
            Form::Act | Form::Wish => 0,
            Form::Task => -i32::from(!cues.has(HABIT) && !lasting),
            Form::Plain if !has_topic => return None,
            // "From now on the vendor sends them hourly" is news.
            Form::Plain
                if lasting && self.own.has(ARTICLE | STATIVE) && !self.whole.names_craft && !cues.has(YOU | TALK) =>
            {
                -3
            }
            Form::Plain if lasting => -1,
            Form::Plain
                if cues.has(HABIT)
                    && self.own.has(MUST | ALWAYS)
                    && !cues.has(SYMPTOM)
                    && self.whole.remark.sentence.language.free_order =>
            {
                -1
            }
            Form::Plain if names_craft && self.own.has(HARM) && self.opens_with_gerund() => 1,
            Form::Plain if context.warns && (names_craft || self.has_place()) => {
                -2 * i32::from(!cues.has(HARM | SYMPTOM | EXCEPTION | ALWAYS | NEVER | ONLY | HENCE | PLACE | CONTRAST))
            }
            Form::Plain if names_craft && cues.has(REMEMBER) => -1,
            Form::Plain if self.has_place() && cues.has(ALWAYS | NEVER | CONTRAST | ONLY) => -1,
            Form::Plain
                if self.whole.openings.has(PLACE) && !self.own.has(ARTICLE)
                    || self.has_place() && self.own.has(EVERY) =>
            {
                0
            }
            Form::Plain if self.has_place() && names_craft && (context.corrects || self.opens_with_kind()) => -1,
            // "Every function you add gets a docstring."
            Form::Plain if self.clause.opening().has(EVERY) && self.own.has(YOU) && self.opens_with_kind() => 1,
            Form::Plain if self.own.has(OUTPUT | TALK) && names_craft && !self.own.has(STATIVE | ARTICLE) => -1,
            Form::Plain => return None,
        })
    }

    fn evidence_for(&self) -> [(bool, i32); 18] {
        let Whole { context, cues, openings, remark, .. } = *self.whole;
        let is_work = self.form == Form::Task;
        let is_command = self.form.is_command() || self.form == Form::Wish;
        let subjects = self.core.chunk_by(|a, b| a.subject == b.subject && a.shape == Shape::Ideograph);
        let subjects = subjects.filter(|run| run[0].subject.is_some() || run[0].is_construct()).count();
        [
            (self.is_lasting(), 4),
            (true, self.recurrence()),
            (self.has_place(), if self.form == Form::Act { 1 } else { 2 }),
            (self.is_about_agent() && !is_work, 2),
            (self.is_stressed(), 2),
            (self.is_emphatic() && !self.is_about_product(), 2),
            (self.contrasts(), if self.is_generic() || self.whole.names_craft { 2 } else { 1 }),
            (cues.has(INSTEAD) && self.form == Form::Manner && self.names_craft(), 1),
            (openings.has(REMEMBER) || context.warns, 2),
            (context.tells_harm && !context.warns && self.form == Form::Manner && self.is_generic(), 1),
            (self.own.has(EXCEPTION) && self.form == Form::Manner, 1),
            (context.corrects && !is_work && (self.names_craft() || !is_command), 1),
            (remark.opens_with(ASIDE) && !is_command, 1),
            (
                self.form == Form::Dont
                    && context.setting == Setting::Alone
                    && (context.tells_harm || cues.has(REMEMBER))
                    && self.names_craft(),
                1,
            ),
            (self.names_virtue(), 1),
            // "Indent YAML with spaces" says how one kind of thing is done; "use YAML" may answer a question.
            (self.form == Form::Manner && self.is_generic() && subjects >= 2, 1),
            (self.names_craft(), 1),
            (self.is_generic(), 1),
        ]
    }

    fn evidence_against(&self) -> [(bool, i32); 11] {
        let Whole { context, cues, openings, .. } = *self.whole;
        let is_open = !self.is_lasting() && !self.is_emphatic();
        let is_firm = matches!(self.form, Form::Never | Form::Always);
        let is_description =
            matches!(self.form, Form::Plain | Form::Must | Form::Layout | Form::Custom) || self.ends_in_failure();
        // "That flag" is the one just named.
        let points_back = context.has_antecedent && (context.corrects || self.form.forbids() && self.names_tool())
            || self.draws_conclusion();
        let is_here = self.own.has(HERE) && !self.has_place();
        let has_subject = self.core.iter().any(|token| token.subject.is_some() && !token.is_thing());

        let finds_fault = self.form == Form::Layout && self.clause.cues().has(SYMPTOM | AMISS);
        let is_symptom = (self.own.has(SYMPTOM) || finds_fault) && !self.contrasts()
            || self.form == Form::Plain && reports_behaviour(self.core, self.whole.remark);
        [
            (
                is_open && (self.points_at_something() && !points_back || is_here),
                -2 - i32::from(self.form == Form::Custom),
            ),
            (
                self.is_about_product(),
                if self.form == Form::Must {
                    -4
                } else if has_subject && self.is_generic() {
                    -1
                } else {
                    -3
                },
            ),
            (
                is_open && cues.has(PASSING) && self.form != Form::Custom && !context.warns,
                if is_firm { -1 } else { -3 },
            ),
            // "Don't rewrite it, just fix the typo" steers the task in hand.
            (is_open && self.form == Form::Dont && openings.has(MERELY) && !self.names_tool(), -3),
            (is_open && self.form == Form::Dont && self.has_unknown_object(), -2),
            // "Use a map instead of the loop" is about one spot in the code.
            (
                is_open
                    && self.form == Form::Manner
                    && self.own.has(DEFINITE)
                    && self.own.has(CONTRAST)
                    && self.core.last().is_some_and(Token::is_thing)
                    && !has_subject,
                -3,
            ),
            (is_open && self.serves_task() && !context.corrects, -2),
            (is_open && self.continues_report(), -4),
            (is_open && self.is_to_be_built(), -4),
            (cues.has(HEDGE), -3),
            (is_description && is_symptom && !context.warns, -4),
        ]
    }

    fn task_penalty(&self) -> i32 {
        let context = self.whole.context;
        let is_correction = context.corrects && self.form.is_normative();
        match context.setting {
            // "Write the commit message and list each co-author."
            Setting::Alone if self.is_step() => 4,
            Setting::Alone => 0,
            Setting::InBrief if self.is_team_custom() => 3,
            Setting::InBrief if is_correction => 3,
            Setting::InBrief if self.is_emphatic() && self.whole.names_craft => 4,
            Setting::InBrief if self.has_place() || self.whole.remark.opens_with(ASIDE) => 5,
            Setting::InBrief => 6,
            _ if is_correction || self.is_emphatic() => 0,
            _ if matches!(self.form, Form::Like | Form::Dislike) || self.is_team_custom() => 1,
            _ if self.whole.cues.has(ASIDE) && !self.form.is_command() || self.is_every_time() => 1,
            Setting::BeforeTask if context.corrects => 0,
            // What follows a story about a tool is the moral of the story, whatever task comes next.
            Setting::BeforeTask if context.has_antecedent || self.names_tool() && self.form != Form::Custom => 1,
            Setting::BeforeTask if self.rules_out_code() || self.draws_conclusion() || self.has_custom_instead() => 1,
            Setting::BeforeTask => 2,
            Setting::AfterTask
                if matches!(self.form, Form::Never | Form::Always)
                    && (self.own.has(YOU)
                        || self.has_place()
                        || self.whole.remark.tokens.iter().any(Token::is_tool)) =>
            {
                2
            }
            Setting::AfterTask => 3,
        }
    }

    /// The most that the clause can score when nothing says outright that it lasts.
    fn ceiling(&self) -> i32 {
        let Whole { context, remark, openings, .. } = *self.whole;
        let is_qualified = self.recurrence() > 0
            || self.contrasts()
            || self.is_about_agent()
            || self.is_stressed()
            || self.names_virtue();
        // "Don't push." gives no hint of how long it holds.
        let is_bare = word_count(&remark.sentence.tokens) <= 2
            && !self.own.has(NONE_OF | TALK)
            && !self.core.iter().any(|token| token.is_tool() || token.shape == Shape::Code);
        // After "use" or "run", a word that no list knows is most likely a tool.
        let is_grounded = self.names_craft()
            || self.own.has(MANNER | THAT_COMMAND)
            || self.core.iter().any(|token| token.shape == Shape::Quoted)
            || is_qualified
            || self.has_place()
            || self.is_emphatic();
        let steps_out = context.corrects || self.has_place() || remark.opens_with(ASIDE);
        match self.form {
            Form::Act if !is_qualified && !context.warns && !openings.has(REMEMBER) => LOW,
            _ if context.setting == Setting::InBrief && !steps_out => MEDIUM,
            Form::Custom if !self.names_craft() && !is_qualified && !self.has_place() && !context.corrects => MEDIUM,
            Form::Dont if is_bare || !is_grounded && !context.corrects => MEDIUM,
            Form::Plain if !self.names_craft() || !self.contrasts() && !self.is_stressed() && !context.corrects => {
                MEDIUM
            }
            _ => HIGH,
        }
    }

    /// Points for naming an occasion that comes round again.
    fn recurrence(&self) -> i32 {
        let cues = self.whole.cues;
        // "Don't add any files" and "check every file" quantify over the task in hand.
        let takes_every = matches!(self.form, Form::Manner | Form::Must | Form::Layout)
            || self.form == Form::Act
                && !self.covers_one_file()
                && (self.own.has(PUT) || self.whole.context.warns || cues.has(CONTRAST | OUTPUT | TALK));
        let is_sequence = |pair: &[Token]| {
            pair[0].opens.has(SEQUENCE) && (pair[1].is_tool() || pair[1].subject == Some("workflow/git"))
        };
        let places = self.form == Form::Manner || self.form == Form::Act && self.own.has(PUT);
        match () {
            // "Each time a user logs in" is the product's occasion, not the agent's.
            () if cues_of(&self.core[..self.clause.lead]).has(PRODUCT) && !cues.has(YOU) => 0,
            () if self.is_every_time() && cues.has(YOU) && self.form.directs() => 4,
            () if cues.has(HABIT) => 3,
            () if cues.has(OCCASION) && self.involves_user() && !cues.has(PRODUCT) => 3,
            // "Log a warning whenever the queue fills up."
            () if cues.has(WHENEVER)
                && self.form == Form::Act
                && self.own.has(ARTICLE)
                && self.own.has(WHENEVER)
                && !cues.has(YOU | SPEAKER) =>
            {
                0
            }
            () if cues.has(OCCASION) && (self.whole.names_craft || cues.has(TALK)) => 2,
            () if self.whole.quantifies && takes_every => 2,
            () if places && self.names_plural() && self.names_path() => 2,
            () if self.form != Form::Plain && self.is_generic() && self.core.windows(2).any(is_sequence) => 2,
            () => 0,
        }
    }
}
