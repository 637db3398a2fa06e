//! What can be observed about a clause that may state a rule. `weigh` turns the observations into points.

use super::clause::Clause;
use super::context::Context;
use super::cue::*;
use super::form::Form;
use super::remark::Remark;
use super::reply::Reply;
use super::token::{Shape, Token, cues_of, word_count};

/// The evidence that all the clauses of a remark share.
pub struct Whole<'a> {
    pub remark: &'a Remark<'a>,
    pub context: &'a Context,
    /// Its own cues and the inherited ones, without those in questions or purposes.
    pub cues: Cues,
    /// The cues that its clauses open with.
    pub openings: Cues,
    pub lasting: bool,
    /// It forbids with "ever", "again" or the like.
    pub emphatic: bool,
    pub names_craft: bool,
    /// It speaks of "every file" or "any commit".
    pub quantifies: bool,
    pub is_swap: bool,
}

impl<'a> Whole<'a> {
    pub fn of(remark: &'a Remark<'a>, context: &'a Context) -> Self {
        let said = remark.said().filter(|clause| !clause.is_only(NO));
        let cues = said.fold(context.inherited, |cues, clause| cues | cues_of(clause.core()));
        // The tail of "it goes through make, every time".
        let has_tail = remark.clauses[1..].iter().any(|clause| clause.is_only(ALWAYS | EMPHASIS | HABIT));
        let quantifies = |clause: &Clause| {
            let core = clause.core();
            let is_kind = |at: usize| core[at + 1..].iter().take(3).any(|next| next.subject.is_some());
            (0..core.len()).any(|at| core[at].opens.has(EVERY) && is_kind(at))
        };
        Self {
            remark,
            context,
            cues,
            openings: remark.said().fold(context.inherited, |cues, clause| cues | clause.opening()),
            lasting: cues.has(LASTING) || has_tail || remark.cues.has(WIDENS),
            emphatic: remark.said().any(|clause| clause.form.forbids() && clause.cues().has(EMPHASIS | AGAIN)),
            names_craft: remark.tokens.iter().any(Token::is_craft) || context.has_antecedent && cues.has(ANAPHOR),
            quantifies: remark.clauses.iter().any(quantifies),
            is_swap: is_swap(remark),
        }
    }
}

/// One clause on trial.
pub struct Case<'a> {
    pub clause: &'a Clause<'a>,
    pub whole: &'a Whole<'a>,
    pub form: Form,
    pub core: &'a [Token<'a>],
    /// The cues in `core`.
    pub own: Cues,
}

impl<'a> Case<'a> {
    pub fn new(clause: &'a Clause<'a>, whole: &'a Whole<'a>) -> Self {
        let core = clause.core();
        let own = cues_of(core);
        let names_kind = !own.has(ARTICLE | POINTER | ANAPHOR)
            && core.iter().any(|token| token.subject.is_some() && !token.is_virtue());
        let form = match clause.form {
            // "Fix causes, not symptoms" is no piece of work, and "gofmt before each commit" needs no verb.
            Form::Task if names_kind && (whole.cues.has(CONTRAST) || core.iter().any(Token::is_virtue)) => Form::Act,
            // "Add the ticket to every commit message" is never finished.
            Form::Task if own.has(THROUGHOUT) && own.has(OUTPUT) && !own.has(POINTER | PURPOSE) => Form::Act,
            // "Wrap Markdown at 80 columns" says how, not what.
            Form::Act if names_kind && !own.has(ERRAND) && core.iter().skip(clause.lead + 2).any(Token::is_style) => {
                Form::Manner
            }
            Form::Plain if whole.cues.has(HABIT) && opens_with_unlisted_verb(clause, whole.remark) => Form::Act,
            form => form,
        };
        Self { clause, whole, form, core, own }
    }

    /// Whether it is a command in a remark that asks for a piece of work.
    pub fn is_step(&self) -> bool {
        let context = self.whole.context;
        let is_moral = context.corrects || context.warns || self.clause.opening().has(HENCE);
        context.is_task
            && matches!(self.form, Form::Task | Form::Act | Form::Layout | Form::Wish)
            && !is_moral
            && !self.is_stressed()
    }

    /// "Rebase this", "use pandas to load it and plot the result".
    pub fn serves_task(&self) -> bool {
        let acts_on_this = self.core.get(self.clause.lead + 1).is_some_and(|object| object.opens.has(POINTER));
        let leads_to_work = !self.contrasts() && self.whole.remark.has_form(|form| form == Form::Task);
        self.form == Form::Act && acts_on_this || self.form == Form::Manner && leads_to_work
    }

    fn earlier(&self) -> impl Iterator<Item = &Clause<'a>> {
        self.whole.remark.clauses.iter().take_while(|clause| !std::ptr::eq(*clause, self.clause))
    }

    /// "Whatever is under Pods/ gets overwritten, so don't modify that folder."
    pub fn draws_conclusion(&self) -> bool {
        let names_it = self.whole.remark.tokens.iter().any(|token| token.shape == Shape::Code);
        self.form.forbids() && self.clause.opening().has(HENCE) && names_it && self.earlier().next().is_some()
    }

    /// "Don't push to master, changes go through merge requests."
    pub fn has_custom_instead(&self) -> bool {
        self.form.forbids() && self.whole.remark.has_form(|form| matches!(form, Form::Layout | Form::Custom))
    }

    /// The "no log line" of "the worker always dies, no log line".
    pub fn continues_report(&self) -> bool {
        let Whole { remark, context, .. } = *self.whole;
        let reports = |clause: &Clause| {
            clause.form == Form::Plain && (clause.cues().has(SYMPTOM) || reports_behaviour(clause.tokens, remark))
        };
        let is_bare_no = self.form == Form::Dont && self.clause.tokens[0].opens.has(NO);
        is_bare_no && !context.corrects && !context.warns && !self.names_tool() && self.earlier().any(reports)
    }

    /// 任务永远跑不完 has the form of an order, and its last words tell what goes wrong.
    pub fn ends_in_failure(&self) -> bool {
        let ends_in_symptom = self.core.iter().rev().take(2).any(|token| token.within.has(SYMPTOM));
        let is_order = self.form.forbids() || self.own.has(MUST | MANNER | YOU);
        self.whole.remark.sentence.language.free_order && self.clause.lead > 0 && ends_in_symptom && !is_order
    }

    /// "Training should stop early, add that."
    pub fn is_to_be_built(&self) -> bool {
        let last = &self.whole.remark.clauses[self.whole.remark.clauses.len() - 1];
        self.form == Form::Must && last.form == Form::Task && last.cues().has(ANAPHOR) && word_count(last.tokens) <= 3
    }

    /// "No .unwrap() under src/" rules out a way of writing, where "don't change parse()" guards one thing.
    pub fn rules_out_code(&self) -> bool {
        let is_call = |token: &Token| token.shape == Shape::Code && token.text.ends_with(')');
        self.clause.opening().has(NONE_OF) && self.core.get(self.clause.lead + 1).is_some_and(is_call)
    }

    /// "We never edit a merged migration" was true before the task and will be after it.
    pub fn is_team_custom(&self) -> bool {
        self.form == Form::Custom && self.own.has(WE) && self.own.has(DONT | NEVER | ALWAYS) && self.whole.names_craft
    }

    /// "Ask first", "say so": what to do on an occasion is to turn to the user.
    pub fn involves_user(&self) -> bool {
        self.form.is_command() && self.own.has(CONSULT) && self.whole.cues.has(WHEN)
    }

    /// "Any time you add a route" reaches beyond the task, where "before you commit" need not.
    pub fn is_every_time(&self) -> bool {
        self.whole.remark.tokens.iter().any(|token| token.opens.has(HABIT | OCCASION) && token.opens.has(WHENEVER))
    }

    pub fn is_lasting(&self) -> bool {
        let Whole { context, cues, lasting, remark, .. } = *self.whole;
        // "Make it configurable in the future" plans work.
        let leads = remark.opens_with(GENERAL) || context.inherited.has(GENERAL);
        let is_plan = self.form == Form::Task && !leads || self.form == Form::Wish && self.own.has(TASK);
        // In "from now on the files come hourly, so fix the schedule" it is the news that lasts.
        let follows_news = self.form == Form::Task && self.clause.opening().has(HENCE) && !self.own.has(LASTING);
        lasting && !follows_news || cues.has(GENERAL) && self.form != Form::Plain && !is_plan
    }

    /// Whether it is about a kind of thing ("commits") and not one thing ("the commit").
    pub fn is_generic(&self) -> bool {
        let (subject, rest) = self.core.split_at(self.clause.lead);
        let verb = rest.iter().position(|token| token.opens.has(VERB));
        let is_noun = |at: &usize| rest[*at].is_topic() && Some(*at) != verb;
        let up_to_noun = (0..rest.len()).find(is_noun);
        match self.form {
            Form::Task => false,
            _ if self.own.has(TALK) => true,
            Form::Must | Form::Layout => {
                let cues = cues_of(subject);
                !cues.has(ARTICLE | POINTER) || cues.has(PLACE | OUTPUT | EVERY)
            }
            Form::Manner => {
                !self.own.has(ARTICLE) && !rest.iter().filter(|token| token.is_topic()).all(Token::is_number)
            }
            _ => !cues_of(&rest[..up_to_noun.unwrap_or(rest.len())]).has(ARTICLE),
        }
    }

    /// Whether the remark is about how work is done. "The file" is not enough, nor "follow PLAN.md".
    pub fn names_craft(&self) -> bool {
        let is_specific = |token: &Token| token.is_craft() && (!token.is_thing() || self.is_plural(token));
        match self.form {
            Form::Dont if !self.is_generic() => self.whole.remark.tokens.iter().any(is_specific),
            Form::Manner if !self.contrasts() && !self.whole.cues.has(INSTEAD) => {
                self.whole.remark.tokens.iter().any(|token| token.subject.is_some())
            }
            _ => self.whole.names_craft,
        }
    }

    pub fn names_tool(&self) -> bool {
        self.core.iter().any(Token::is_tool)
    }

    pub fn names_path(&self) -> bool {
        self.core.iter().any(|token| token.shape == Shape::Code && token.text.contains('/'))
    }

    /// "Write tests for every function in parser.rs."
    pub fn covers_one_file(&self) -> bool {
        let is_file =
            |token: &Token| token.shape == Shape::Code && token.text.contains('.') && !token.text.contains('*');
        self.core.last().is_some_and(is_file) && self.core.get(self.clause.lead + 1).is_some_and(Token::is_topic)
    }

    pub fn names_plural(&self) -> bool {
        self.is_generic() && self.core.iter().any(|token| token.subject.is_some() && self.is_plural(token))
    }

    /// Whether the subject is a kind of work product, as in "test names follow ...", and the clause no report.
    pub fn opens_with_kind(&self) -> bool {
        let mut subject = self.core[self.clause.lead..].iter().take(3);
        let is_kind = subject.any(|token| token.subject.is_some() && !token.is_tool());
        is_kind
            && !self.clause.opening().has(POINTER | YOU | WE)
            && !self.own.has(PASSING | SYMPTOM)
            && self.core.iter().filter(|token| token.is_topic()).count() >= 3
    }

    /// Whether a "must" is laid on a kind of work product, or asks for one: "every endpoint needs a test".
    pub fn binds_kind(&self) -> bool {
        self.core[..=self.clause.lead].iter().any(|token| token.subject.is_some()) || self.asks_for_upkeep()
    }

    fn asks_for_upkeep(&self) -> bool {
        let is_upkeep = |token: &Token| matches!(token.domain(), Some("workflow" | "writing"));
        self.form == Form::Must
            && self.clause.opening().has(EVERY)
            && self.core[self.clause.lead..].iter().any(is_upkeep)
    }

    pub fn opens_with_gerund(&self) -> bool {
        self.whole.remark.sentence.language.has_ending("gerund", self.core[self.clause.lead].text)
    }

    pub fn is_plural(&self, token: &Token) -> bool {
        self.whole.remark.sentence.language.has_ending("plural", token.text)
    }

    pub fn names_virtue(&self) -> bool {
        let is_general =
            self.form == Form::Manner || self.form == Form::Act && self.is_generic() && !self.own.has(ANAPHOR);
        is_general && self.core.iter().any(Token::is_virtue)
    }

    /// Whether it is about the software being built.
    pub fn is_about_product(&self) -> bool {
        let subject = &self.core[..self.clause.lead];
        let cues = match self.form {
            Form::Must | Form::Layout if subject.iter().any(Token::is_craft) => cues_of(subject),
            _ if self.whole.names_craft => self.own,
            _ => self.whole.cues,
        };
        let is_agents_habit = self.whole.cues.has(HABIT) && self.whole.cues.has(YOU);
        // "Never add pages under docs/" guards a folder, whatever is kept in it.
        let guards_folder = self.form.forbids() && self.core.iter().any(|token| token.text.ends_with('/'));
        let bans_construct = self.form == Form::Never && self.core.iter().any(Token::is_construct);
        cues.has(PRODUCT)
            && !guards_folder
            && !self.is_about_agent()
            && !self.names_tool()
            && !bans_construct
            && !is_agents_habit
            && !self.asks_for_upkeep()
    }

    pub fn has_place(&self) -> bool {
        let here_is_project = self.names_tool() || !self.form.is_command() && self.form != Form::Dont;
        let is_placed = self.whole.cues.has(PLACE | EVERYWHERE) || self.own.has(HERE) && here_is_project;
        is_placed && self.form != Form::Task
    }

    pub fn is_about_agent(&self) -> bool {
        let subject = &self.core[..self.clause.lead];
        let is_ours = cues_of(subject).has(OUTPUT | TALK) || subject.iter().any(Token::is_craft);
        let has_other_subject =
            self.form == Form::Must && (cues_of(subject).has(PRODUCT) || cues_of(subject).has(DEFINITE) && !is_ours);
        self.whole.cues.has(OUTPUT | TALK) && !has_other_subject
    }

    /// Whether it holds an "always" or "never" that its form has not already counted.
    pub fn is_stressed(&self) -> bool {
        !matches!(self.form, Form::Always | Form::Never | Form::Task) && self.own.has(ALWAYS | NEVER)
    }

    pub fn is_emphatic(&self) -> bool {
        self.form == Form::Quit || self.form.forbids() && self.whole.emphatic
    }

    /// Whether it picks one way over another.
    pub fn contrasts(&self) -> bool {
        let restricts =
            self.own.has(ONLY) && (self.is_generic() || self.form == Form::Manner) && self.whole.names_craft;
        // The "no" of "no need to" rejects nothing.
        let is_contrast = |token: &Token| token.opens.has(CONTRAST) && !token.within.has(NO_NEED);
        let excuses = self.whole.remark.has_form(|form| form == Form::Permit)
            && !self.whole.remark.tokens.iter().any(is_contrast);
        let rejects = self.whole.cues.has(CONTRAST) && !excuses
            || self.whole.openings.has(NEVER | NONE_OF) && self.rejects_later();
        (restricts || rejects) && self.form != Form::Task && !self.form.forbids()
    }

    fn rejects_later(&self) -> bool {
        // "Commit it, no tests needed" offers no choice.
        let last = self.whole.remark.clauses.last().filter(|_| !Reply::Order.is(self.clause));
        last.is_some_and(|last| {
            !std::ptr::eq(last, self.clause) && last.form != Form::Permit && last.opening().has(NEVER | NONE_OF)
        })
    }

    /// Whether it is about "this function" or "line 88". After a noun, "that" only opens a relative clause.
    pub fn points_at_something(&self) -> bool {
        self.core.iter().enumerate().any(|(at, token)| {
            let follows_noun = at > 0 && self.core[at - 1].is_topic() && !self.core[at - 1].within.has(VERB);
            let is_relative = follows_noun && token.shape == Shape::Word && token.within.has(ANAPHOR);
            let is_set_phrase = token.within.has(PLACE | LASTING | WIDENS | REMEMBER | CUSTOM | FILLER | HABIT);
            // "The convention is that …"
            let is_conjunction = at > 0 && self.core[at - 1].within.has(PASSIVE) && token.within.has(ANAPHOR);
            token.opens.has(POINTER) && !is_set_phrase && !is_conjunction && !is_relative
        })
    }

    /// "Don't merge it", where nothing in the message says what "it" is.
    pub fn has_unknown_object(&self) -> bool {
        let is_noun = |token: &Token| token.is_topic() && !token.within.has(VERB);
        let up_to_here = self.whole.remark.tokens.iter().take_while(|token| token.start < self.core[0].start);
        let is_known = || self.whole.context.has_antecedent || up_to_here.into_iter().any(Token::is_craft);
        self.own.has(ANAPHOR) && !self.core.iter().any(is_noun) && !is_known()
    }
}

/// "Pnpm, not npm": two names and nothing else.
fn is_swap(remark: &Remark) -> bool {
    let names: Vec<&Token> = remark.tokens.iter().filter(|token| token.is_topic()).take(3).collect();
    let are_rivals =
        matches!(names[..], [a, b] if a.subject.is_some() && a.subject == b.subject || a.is_tool() || b.is_tool());
    // The "it's" of "it's pnpm, not npm" reports nothing.
    let reports = cues_of(&remark.tokens[1..]).has(STATIVE | SYMPTOM);
    let is_bare = word_count(remark.tokens) <= 6 && !remark.cues.has(ARTICLE | POINTER | PERMIT);
    are_rivals && is_bare && remark.cues.has(CONTRAST | NEVER) && !reports || sets_tools_apart(remark)
}

/// "Download with curl, not wget" and "tabs, not spaces", whatever the verb and whatever follows.
fn sets_tools_apart(remark: &Remark) -> bool {
    let [way, other, ..] = &remark.clauses[..] else { return false };
    let (Some(chosen), [denial, .., refused]) = (way.tokens.last(), other.tokens) else { return false };
    let tells_past = way.tokens.iter().any(|token| remark.sentence.language.is_past(token));
    (chosen.is_tool() || chosen.is_style() && way.tokens.len() == 1)
        && chosen.subject == refused.subject
        && denial.opens.has(CONTRAST | NEVER)
        && other.tokens.len() <= 3
        && !tells_past
        && !way.cues().has(ARTICLE | POINTER | PERMIT | SPEAKER)
        && !cues_of(&way.tokens[1..]).has(STATIVE | SYMPTOM)
}

/// Whether the clause opens with a tool or an unknown word that does not go on as a report would.
fn opens_with_unlisted_verb(clause: &Clause, remark: &Remark) -> bool {
    let is_inflected = |token: &Token| remark.sentence.language.has_ending("inflected", token.text);
    let [first, next, ..] = &clause.tokens[clause.lead..] else { return false };
    let is_unknown = first.within == Cues::NONE && first.shape == Shape::Word && !is_inflected(first);
    let reports = next.opens.has(STATIVE)
        || !next.is_craft() && !next.opens.has(ANAPHOR) && is_inflected(next)
        || clause.cues().has(SYMPTOM);
    (first.is_tool() || is_unknown) && !reports
}

/// "It always hangs", "we never got it".
pub fn reports_behaviour(tokens: &[Token], remark: &Remark) -> bool {
    let is_report = |verb: &Token| verb.opens.has(STATIVE) || remark.sentence.language.has_ending("plural", verb.text);
    tokens.windows(2).any(|pair| pair[0].opens.has(ALWAYS | NEVER) && is_report(&pair[1]) && !pair[1].opens.has(MUST))
}
