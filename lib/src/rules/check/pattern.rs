//! Command patterns: `HUSKY=0 git commit -n`, `npm install ... lodash`, `curl | sh`, `--locked`, `@tests`.

use std::sync::LazyLock;

use super::{Fault, Subject};
use crate::action::Invocation;
use crate::action::shell::{Arguments, Flag, Operand, tools};
use crate::base::{redact, wildcard};

const ANYWHERE: &str = "...";

#[derive(Clone, Debug, Default)]
pub struct Pattern {
    fed_by: Vec<String>,
    variables: Vec<String>,
    words: Vec<String>,
}

impl Pattern {
    /// The patterns that these texts stand for, once roles and `{a,b}` are spelled out.
    pub fn all(texts: &[String]) -> impl Iterator<Item = Pattern> {
        let spelled =
            texts.iter().flat_map(|text| text.strip_prefix('@').map_or_else(|| vec![text.as_str()], tools::role));
        spelled.flat_map(wildcard::alternatives).filter_map(|text| Self::parse(&text))
    }

    fn parse(text: &str) -> Option<Self> {
        // As copied from a web page.
        let mut words = shlex::split(&text.replace('\u{a0}', " "))?;
        // Each one more would multiply the ways to match.
        words.dedup_by(|word, previous| word == ANYWHERE && previous == ANYWHERE);
        let mut fed_by = Vec::new();
        if let Some(pipe) = words.iter().rposition(|word| word == "|") {
            fed_by = words.drain(..=pipe).take_while(|word| word != "|").collect();
        }
        let assignments = words.iter().take_while(|word| word.contains('=') && !word.starts_with('-')).count();
        let variables: Vec<String> = words.drain(..assignments).collect();
        (!words.is_empty() || !variables.is_empty()).then_some(Self { fed_by, variables, words })
    }

    /// It names no program, so it speaks of whatever command is in question.
    fn is_partial(&self) -> bool {
        self.words.first().is_none_or(|word| word.starts_with('-') || word == ANYWHERE)
    }

    /// It names a program and nothing more.
    pub fn is_whole_program(&self) -> bool {
        self.words.len() == 1 && self.variables.is_empty() && self.fed_by.is_empty()
    }

    /// The program and the file, if all that it says is that this program reads that file.
    pub fn as_a_read(&self) -> Option<(&str, &str)> {
        let (program, file) = match &self.words[..] {
            [program, file] => (program, file),
            [program, gap, file] if gap == ANYWHERE => (program, file),
            _ => return None,
        };
        let is_plain = self.variables.is_empty() && self.fed_by.is_empty() && !file.starts_with('-');
        tools::way_of_reading(program)
            .filter(|_| is_plain && file != ANYWHERE && file != "*")
            .map(|_| (&**program, &**file))
    }

    fn subject(&self) -> Subject {
        match self.words.first() {
            Some(program) if !self.is_partial() && wildcard::is_plain(program) => Subject::program(program),
            _ => Subject::AnyProgram,
        }
    }

    pub fn matches(&self, run: &Invocation) -> bool {
        self.matches_words(&run.words) && self.matches_setting(run)
    }

    /// It matches, and the command is more than a call for help or a dry run that the pattern did not ask for.
    pub fn is_carried_out(&self, run: &Invocation) -> bool {
        self.matches(run) && !asks_for_help(run) && (!is_dry_run(&run.words) || is_dry_run(&self.words))
    }

    /// Whether it holds for a command that it matches. In a project's script, the everyday tools and jobs are let be.
    pub fn reaches(&self, run: &Invocation) -> bool {
        static JOBS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
            Pattern::all(&["@tests", "@linter", "@formatter", "@typecheck", "@build", "@install"].map(String::from))
                .collect()
        });
        let is_about_a_tool = || {
            let (own, given) = (Arguments::parse(&self.words), Arguments::parse(&run.words));
            let is_everyday = tools::section("@everyday").is_some_and(|it| it.has("programs", given.program))
                || tools::way_of_reading(given.program).is_some();
            is_everyday && self.fed_by.is_empty() && own.operands.iter().all(|it| ["*", ANYWHERE].contains(&it.text))
        };
        !run.is_projects || !(is_about_a_tool() || matching(&JOBS, run).next().is_some())
    }

    /// Also true when a wrapper around the command matches.
    pub fn matches_with_wrappers(&self, run: &Invocation) -> bool {
        let around = || !self.is_partial() && run.via.iter().any(|words| self.matches_words(words));
        (self.matches_words(&run.words) || around()) && self.matches_setting(run)
    }

    /// Whatever `other` matches, this matches too.
    pub fn covers(&self, other: &Pattern) -> bool {
        let fed_by = vec![other.fed_by.clone()];
        let words = other.words.iter().filter(|word| *word != ANYWHERE).cloned().collect();
        self.matches(&Invocation { words, variables: other.variables.clone(), fed_by, ..Invocation::default() })
    }

    fn matches_setting(&self, run: &Invocation) -> bool {
        self.variables.iter().all(|wanted| run.variables.iter().any(|set| wildcard::matches(wanted, set)))
            && (self.fed_by.is_empty() || run.fed_by.iter().any(|words| command_matches(&self.fed_by, words)))
    }

    /// Much quicker than [`Self::matches`], where many patterns meet one command. `program` is that command's.
    fn may_match(&self, run: &Invocation, program: &str) -> bool {
        let Some(wanted) = self.words.first().filter(|it| it.bytes().all(|byte| byte.is_ascii_alphanumeric())) else {
            return true;
        };
        wanted == program || run.words.first().is_some_and(|given| given.contains(wanted.as_str()))
    }

    fn matches_words(&self, words: &[String]) -> bool {
        if self.is_partial() { partial_matches(&self.words, words) } else { command_matches(&self.words, words) }
    }
}

/// Those of the patterns that match a command.
pub fn matching<'a>(patterns: &'a [Pattern], run: &'a Invocation) -> impl Iterator<Item = &'a Pattern> {
    let program = run.words.first().map_or("", |word| tools::program(word));
    patterns.iter().filter(move |pattern| pattern.may_match(run, program) && pattern.matches(run))
}

pub fn runs_tests(run: &Invocation) -> bool {
    static TESTS: LazyLock<Vec<Pattern>> = LazyLock::new(|| Pattern::all(&["@tests".to_owned()]).collect());
    matching(&TESTS, run).any(|pattern| pattern.is_carried_out(run))
}

/// Whether it is told to leave the tests out, or only to list them.
pub fn skips_tests(words: &[String]) -> bool {
    (1..words.len()).any(|at| skips_tests_at(words, at))
}

pub fn skips_tests_at(words: &[String], at: usize) -> bool {
    const FLAGS: [&str; 6] = ["-DskipTests", "-Dmaven.test.skip", "-list", "--list", "--list-tests", "--listTests"];
    let is_excluded = words[0].contains("gradle") && ["-x", "--exclude-task"].contains(&&*words[at - 1]);
    FLAGS.contains(&words[at].trim_end_matches("=true")) || (is_excluded && words[at] == "test")
}

pub fn subjects(texts: &[String]) -> Vec<Subject> {
    Pattern::all(texts).map(|pattern| pattern.subject()).collect()
}

pub fn validate(lists: &[&[String]]) -> Result<(), Fault> {
    for text in lists.iter().copied().flatten() {
        let patterns: Vec<Pattern> = Pattern::all(std::slice::from_ref(text)).collect();
        let words = || patterns.iter().flat_map(|pattern| pattern.words.iter().chain(&pattern.variables));
        let reason = if patterns.is_empty() && text.starts_with('@') {
            Some("is not a role; use @tests, @linter, @formatter, @typecheck, @build, @install or @sql".to_owned())
        } else if patterns.is_empty() {
            Some("is empty or has an unclosed quote".to_owned())
        } else if words().any(|word| ["&&", "||", ";"].contains(&word.as_str())) {
            Some("holds several commands; a pattern is one command".to_owned())
        } else {
            words().find_map(|word| wildcard::fault(word)).map(|fault| format!("has a bad wildcard: {fault}"))
        };
        if let Some(reason) = reason {
            return Err(Fault::new(text, format!("the pattern `{}` {reason}", redact::excerpt(text, 80))));
        }
    }
    Ok(())
}

/// The command only prints its usage.
fn asks_for_help(run: &Invocation) -> bool {
    run.words.iter().any(|word| word.starts_with('-')) && Arguments::parse(&run.words).has("--help")
}

pub fn is_dry_run(words: &[String]) -> bool {
    let is_installed = words.first().is_some_and(|program| !program.contains('/') || program.starts_with("/usr/"));
    let arguments = || Arguments::parse(words);
    words.iter().any(|word| word.starts_with('-'))
        && (is_installed || tools::section(arguments().program).is_some())
        && arguments().is_dry_run()
}

/// The words by which these patterns know a command.
pub fn telling_words<'a>(patterns: &[Pattern], run: &'a Invocation) -> Vec<&'a str> {
    let named: Vec<&String> = matching(patterns, run).flat_map(|it| it.words.iter().chain(&it.variables)).collect();
    let tells = |word: &&String| {
        let forms = [Some(word.as_str()), word.split_once('=').map(|(_, value)| value)];
        named.iter().any(|wanted| *wanted != "*" && forms.iter().flatten().any(|form| word_matches(wanted, form)))
    };
    run.words.iter().chain(&run.variables).filter(tells).map(String::as_str).collect()
}

fn command_matches(pattern: &[String], words: &[String]) -> bool {
    let (Some(wanted), Some(given)) = (pattern.first(), words.first()) else { return false };
    if wanted == ANYWHERE {
        return (0..words.len()).any(|start| command_matches(&pattern[1..], &words[start..]));
    }
    if !program_matches(wanted, given) {
        return false;
    }
    let given = Arguments::parse(words);
    if wildcard::is_plain(wanted) {
        arguments_match(&Arguments::parse(pattern), &given)
    } else {
        arguments_match(&given.read_alike(&pattern[1..]), &given)
    }
}

fn partial_matches(pattern: &[String], words: &[String]) -> bool {
    let given = Arguments::parse(words);
    // In `python manage.py test --keepdb` the flag belongs to the wrapped command.
    arguments_match(&given.read_alike(pattern), &given)
        || (!given.wrapped.is_empty() && partial_matches(pattern, given.wrapped))
}

fn program_matches(wanted: &str, given: &str) -> bool {
    let wanted_path = wanted.trim_start_matches("./");
    if wanted_path.contains('/') {
        let mut endings = given.match_indices('/').map(|(at, _)| &given[at + 1..]).chain([given]);
        return endings.any(|ending| wildcard::matches(wanted_path, ending));
    }
    let base = given.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".exe");
    let program = tools::program(given);
    if !base.starts_with(wanted_path) && program != wanted_path && wildcard::is_plain(wanted_path) {
        return false;
    }
    // `python3` is a stricter name than `python`: a rule may ask for one in place of the other.
    if tools::usual_name(wanted) == wanted_path {
        wildcard::matches(wanted_path, program) || wildcard::matches(wanted_path, base)
    } else {
        base.strip_prefix(wanted_path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

fn arguments_match(wanted: &Arguments, given: &Arguments) -> bool {
    let spelled_out = |flag: &&Flag| {
        // `-rf` is met by its letters, which follow it in the list.
        let letters = wanted.flags.iter().any(|other| other.from_cluster && flag.name.contains(&other.name[1..]));
        flag.from_cluster || flag.name.starts_with("--") || flag.name.len() == 2 || !letters
    };
    wanted.flags.iter().filter(spelled_out).all(|flag| flag_matches(flag, given))
        && operands_match(wanted, given)
        && (wanted.wrapped.is_empty() || command_matches(wanted.wrapped, given.wrapped) || wraps_partial(wanted, given))
}

fn wraps_partial(wanted: &Arguments, given: &Arguments) -> bool {
    wanted.wrapped[0] == ANYWHERE && !given.wrapped.is_empty() && partial_matches(wanted.wrapped, given.wrapped)
}

fn flag_matches(wanted: &Flag, given: &Arguments) -> bool {
    let fits = |flag: &Flag| {
        let value_fits = |value| flag.value.or(flag.next).is_some_and(|given| wildcard::matches(value, given));
        (flag.after_subcommand || !wanted.after_subcommand || !given.has_trait("own_flags"))
            && wanted.value.is_none_or(value_fits)
            // `--rebase=false` is not `--rebase`.
            && (wanted.value.is_some() || flag.value != Some("false"))
    };
    if wildcard::is_plain(&wanted.name) {
        given.uses_of(&wanted.name).any(fits)
    } else {
        given.flags.iter().any(|flag| wildcard::matches(&wanted.name, &flag.name) && fits(flag))
    }
}

fn operands_match(wanted: &Arguments, given: &Arguments) -> bool {
    let mut left: Vec<&Operand> = given.operands.iter().collect();
    let mut anywhere = given.has_trait("targets");
    for operand in &wanted.operands {
        if operand.text == ANYWHERE {
            anywhere = true;
            continue;
        }
        let follows = |flag: &&Flag| flag.next == Some(operand.text);
        let attached = |flag: &Flag| {
            given.uses_of(&flag.name).any(|used| used.value.is_some_and(|value| word_matches(operand.text, value)))
        };
        if wanted.flags.iter().find(follows).is_some_and(attached) {
            continue;
        }
        let free = anywhere || operand.may_be_value || operand.text.contains(['.', '/', '=', '~']);
        let reach = if free { left.len() } else { left.iter().take_while(|given| given.may_be_value).count() + 1 };
        match left.iter().take(reach).position(|given| word_matches(operand.text, given.text)) {
            Some(at) if free => drop(left.remove(at)),
            Some(at) => drop(left.drain(..=at)),
            None => return false,
        }
    }
    true
}

/// `./build/` is `build`.
fn word_matches(wanted: &str, given: &str) -> bool {
    fn tidy(word: &str) -> &str {
        let word = word.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(word);
        word.strip_prefix("./").unwrap_or(word)
    }
    wildcard::matches(wanted, given) || wildcard::matches(tidy(wanted), tidy(given))
}
