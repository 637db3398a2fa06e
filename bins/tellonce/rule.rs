//! `tellonce rule …`, `pending`, `undo` and `redo`.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Subcommand, ValueHint};
use tellonce_cli::Environment;
use tellonce_cli::commands::mcp::FINGERPRINT_HELP;
use tellonce_cli::commands::rule::{self, Filter, NewRule};
use tellonce_cli::commands::{Answer, Enforcement, Report, from_word, pending, team, undo};

use crate::input;

pub const SCOPES: [&str; 3] = ["team", "project", "global"];
const DOMAINS: [&str; 9] =
    ["formatting", "language", "workflow", "coding", "tools", "experiment", "writing", "communication", "other"];

#[derive(Subcommand)]
pub enum Command {
    /// Add, list, show, edit, test, set, share or forget rules.
    #[command(subcommand)]
    Rule(Rule),
    /// List what waits for your word, or answer it.
    #[command(subcommand_value_name = "ANSWER", subcommand_help_heading = "Answers")]
    Pending {
        #[command(subcommand)]
        answer: Option<Pending>,
    },
    /// Reverse the last change.
    ///
    /// That is a change to a rule, a note or the mode, or by an import or a sync. Run it again to go further back, up
    /// to 100 changes.
    Undo {
        /// Go on at a file that was edited by hand since. `tellonce redo` brings those edits back.
        #[arg(long)]
        force: bool,
    },
    /// Take back the last undo.
    Redo {
        /// Go on at a file that was edited since. `tellonce undo` brings those edits back.
        #[arg(long)]
        force: bool,
    },
}

#[derive(Subcommand)]
pub enum Rule {
    /// Save a rule, or give a rule a check.
    #[command(after_help = FINGERPRINT_HELP, term_width = 120)]
    Add {
        /// The rule, or `-` to read it from stdin.
        #[arg(required_unless_present = "id")]
        text: Vec<String>,
        /// Why, for the rule's file.
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        /// For all your projects, not only this one.
        #[arg(long)]
        global: bool,
        /// Only warn, until the rule is confirmed.
        #[arg(long)]
        unsure: bool,
        /// The check, or `-` to read it from stdin. Without it one is compiled from TEXT, if possible.
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        fingerprint: Option<String>,
        /// Give the fingerprint to this rule, in place of saving a new one.
        #[arg(long, requires = "fingerprint", conflicts_with_all = ["text", "reason", "global", "unsure"])]
        id: Option<String>,
    },
    /// List the rules that hold in this project.
    ///
    /// A rule must pass every filter. --scope, --level and --domain take several values, with commas.
    List {
        /// Only rules that have all of these in their text or id.
        words: Vec<String>,
        /// Only rules of this scope.
        #[arg(long, value_delimiter = ',', value_parser = SCOPES, ignore_case = true)]
        scope: Vec<String>,
        /// Only rules with a check at this level.
        #[arg(long, value_delimiter = ',', value_parser = level(), ignore_case = true)]
        level: Vec<Enforcement>,
        /// Only rules of this domain.
        #[arg(long, value_delimiter = ',', value_parser = DOMAINS, ignore_case = true)]
        domain: Vec<String>,
        /// Only rules that have a check.
        #[arg(long)]
        with_check: bool,
        /// Only rules that have none, and so only remind.
        #[arg(long, conflicts_with_all = ["with_check", "level"])]
        without_check: bool,
        /// Also the superseded and archived ones.
        #[arg(long)]
        all: bool,
    },
    /// Show one rule, with its reason, its check and its file.
    Show { id: String },
    /// Edit a rule in $VISUAL or $EDITOR.
    ///
    /// The change is taken only if the fingerprint still passes its examples. Otherwise your version is kept aside.
    Edit { id: String },
    /// Try a check on its examples and on this project's recent tool calls.
    ///
    /// Changes nothing. Exits with 1 if an example fails.
    Test {
        /// The rule whose check to try.
        id: Option<String>,
        /// A check that is not saved yet, or `-` to read it from stdin.
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        fingerprint: Option<String>,
    },
    /// Set what happens when a rule is broken: block, ask, warn or off.
    ///
    /// block: Deny the call, or send the agent back once. Only in enforce mode.
    /// ask:   Put the call to you. Only in enforce mode.
    /// warn:  Let it through, and remind the agent.
    /// off:   Do not check. The agent is still shown the rule.
    #[command(verbatim_doc_comment)]
    Set {
        /// Several are one change for `tellonce undo`.
        #[arg(required = true)]
        id: Vec<String>,
        #[arg(value_parser = level(), ignore_case = true)]
        level: Enforcement,
    },
    /// Copy rules of yours into the repository, for the team.
    ///
    /// Commit the files that it writes in .tellonce/memory/. Teammates' hooks and `tellonce check` then follow each, as
    /// team:ID. You keep your own rule; after changing that, share it again to update the team's copy.
    Share {
        /// Several are one change for `tellonce undo`.
        #[arg(required = true)]
        id: Vec<String>,
    },
    /// Archive rules.
    Forget {
        /// Ids, or else words: those show the rules that match, and ask first.
        #[arg(required = true, value_name = "ID|WORDS")]
        wanted: Vec<String>,
        /// Delete them, with their words in the logs and the undo history. Asks first.
        #[arg(long)]
        permanently: bool,
        /// Do not ask.
        #[arg(short, long)]
        yes: bool,
    },
}

#[derive(Subcommand)]
pub enum Pending {
    /// The same as no answer.
    List,
    /// Confirm a rule, or save a signal as one.
    ///
    /// With the id of a rule that was promoted from other projects, give it its full force in this one.
    Accept { id: String },
    /// Drop the question, and forget the new rule that it is about.
    Dismiss { id: String },
    /// Add the new rule to the old one.
    Merge { id: String },
    /// Replace the old rule with the new one.
    Supersede { id: String },
    /// Keep both rules.
    Keep { id: String },
}

fn level() -> impl TypedValueParser<Value = Enforcement> {
    PossibleValuesParser::new(["block", "ask", "warn", "off"]).try_map(|name| name.parse::<Enforcement>())
}

impl Command {
    pub fn run(self, env: &Environment) -> Result<Report> {
        match self {
            Self::Rule(command) => command.run(env),
            Self::Pending { answer } => match answer.unwrap_or(Pending::List) {
                Pending::List => pending::list(env),
                Pending::Accept { id } => pending::answer(env, &id, Answer::Accept),
                Pending::Dismiss { id } => pending::answer(env, &id, Answer::Dismiss),
                Pending::Merge { id } => pending::answer(env, &id, Answer::Merge),
                Pending::Supersede { id } => pending::answer(env, &id, Answer::Supersede),
                Pending::Keep { id } => pending::answer(env, &id, Answer::Keep),
            },
            Self::Undo { force } => undo::undo(env, force),
            Self::Redo { force } => undo::redo(env, force),
        }
    }
}

impl Rule {
    fn run(self, env: &Environment) -> Result<Report> {
        let read = |path: Option<String>| path.as_deref().map(input::file).transpose();
        match self {
            Self::Add { id: Some(id), fingerprint: Some(path), .. } => {
                rule::set_fingerprint(env, &id, &input::file(&path)?)
            }
            Self::Add { text, reason, global, unsure, fingerprint, .. } => {
                let fingerprint = read(fingerprint)?;
                rule::add(env, &NewRule { text: input::text(&text)?, reason, everywhere: global, unsure, fingerprint })
            }
            Self::List { words, scope, level, domain, with_check, without_check, all } => {
                let filter = Filter {
                    all,
                    scopes: scope.iter().filter_map(|it| from_word(it)).collect(),
                    levels: level,
                    domains: domain.iter().filter_map(|it| from_word(it)).collect(),
                    has_check: (with_check || without_check).then_some(with_check),
                    words: words.join(" "),
                };
                rule::list(env, &filter)
            }
            Self::Show { id } => rule::show(env, &id),
            Self::Edit { id } => rule::edit(env, &id),
            Self::Test { id, fingerprint } => rule::test(env, id.as_deref(), read(fingerprint)?.as_deref()),
            Self::Set { id, level } => rule::set(env, &id, level),
            Self::Share { id } => team::share(env, &id),
            Self::Forget { wanted, permanently, yes } => {
                let wanted = if wanted == ["-"] { vec![input::file("-")?] } else { wanted };
                rule::forget(env, &wanted, permanently, |question| Ok(yes || input::confirm(question)?))
            }
        }
    }
}
