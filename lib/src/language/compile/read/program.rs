//! Finds where a command starts and ends in running text, with or without backticks.

use super::token::{Shape, Token};
use super::word::Word;
use crate::language::compile::cue::{Cue, Cues, FRAMES, POLARITIES, PREPOSITIONS};
use crate::language::compile::vocabulary::{Kind, Match, is_listed, listed_under};

/// How many tokens the command at the start of `tokens` covers; 0 if there is none.
pub fn command_length(tokens: &[Token], cues: &[Cues], found: &Match, before: &[Word]) -> usize {
    let first = &tokens[0];
    let lead = before.iter().rev().find(|word| !word.is(Cue::Filler) || word.is(Cue::Article));
    let told_to_run = lead.is_some_and(|word| word.is(Cue::Run) && !word.runnable);
    if first.marked {
        return usize::from(is_marked_command(first, told_to_run));
    }
    if is_listed("brands", &first.text) && !told_to_run {
        return 0;
    }
    let program = first.text.to_lowercase();
    let is_unlisted = found.cues.is_empty() && found.terms.is_empty();
    let is_labelled = is_unlisted
        && is_program_name(&first.text)
        && tokens.get(1).zip(tokens.get(2)).is_some_and(|(a, b)| a.text == "命" && b.text == "令");
    let known = is_labelled || is_listed("programs", &program) || is_script(&first.text, told_to_run);
    let everyday = is_listed("everyday programs", &program);
    if !(known || everyday || (is_unlisted && is_program_name(&first.text))) {
        return 0;
    }
    let told_to_use = lead.is_some_and(|word| word.is_any(&[Cue::Use, Cue::Instead]));
    let forbidden = lead.is_some_and(|word| word.is(Cue::Not));
    let listed = argument_count(&program, &tokens[1..], &cues[1..], told_to_run || (known && forbidden));
    let may_go_on = known
        && !is_listed("no subcommands", &program)
        && tokens[1..=listed].iter().all(|token| token.shape == Shape::Plain);
    let length = 1 + listed;
    let length = length + if may_go_on { unlisted_subcommands(&tokens[length..], &cues[length..]) } else { 0 };
    // "Python code" is no call of python.
    let is_language = found.terms.iter().any(|term| term.kind == Kind::Files);
    let length = if is_language && length == 2 && tokens[1].text == "code" { 1 } else { length };
    let has_flag = tokens[1..length].iter().any(|token| token.shape == Shape::Flag);
    let stands_alone = tokens.get(1).is_none_or(|next| next.shape != Shape::Plain || !cues[1].at_most(Cue::Common));
    let is_kind_of_file = found.units > 1 && found.terms.iter().any(|term| term.kind == Kind::Files);
    let is_command = if is_kind_of_file && length > 1 {
        false
    } else if known {
        true
    } else if everyday {
        // "make" and "just" are more often English than programs.
        let is_function_word = !found.cues.at_most(Cue::Common);
        // "Just run the tests" and "go build it" are English.
        let has_object = cues.get(2).is_some_and(|next| next.has(Cue::Article) || next.has(Cue::Pronoun))
            && tokens[2].text != "every"
            && tokens[2].text != "each";
        let is_prose = !told_to_run
            && !told_to_use
            && tokens
                .get(1)
                .is_some_and(|next| (has_object && is_function_word) || (program == "just" && next.text == "run"));
        let has_own_subcommand = length > 1 && !is_prose && is_subcommand_of(&program, &tokens[1].text);
        if listed_under("everyday programs", &program) == ["rare"] && !told_to_run {
            // In "set --locked" the first word is a verb.
            let has_own_flag =
                has_flag && tokens[1].text.starts_with('-') && !(is_function_word && tokens[1].text.starts_with("--"));
            return if has_own_subcommand || has_own_flag { length } else { 0 };
        }
        let is_introduced = told_to_run || told_to_use || lead.is_some_and(|word| word.is_any(&[Cue::With, Cue::Or]));
        let is_subject = before.last().is_none_or(Word::is_break)
            && cues.get(1).is_some_and(|next| next.has(Cue::Is) || next.has(Cue::Banned));
        (has_flag && !is_prose)
            || is_subject
            || has_own_subcommand
            || (is_introduced && (length > 1 || stands_alone))
            || (forbidden && stands_alone && !is_function_word)
            || (forbidden && tokens.get(1).is_none_or(Token::is_break) && before.iter().any(|word| word.runnable))
    } else if told_to_run {
        length > 1 || (stands_alone && looks_like_a_name(&first.text))
    } else {
        looks_like_a_name(&first.text)
            && length > 1
            && ((has_flag && lead.is_none_or(|word| !word.is(Cue::Is))) || told_to_use || tokens[1].text == "exec")
    };
    if is_command { length } else { 0 }
}

fn is_marked_command(token: &Token, told_to_run: bool) -> bool {
    let mut words = token.text.split_whitespace().skip_while(|word| word.contains('=') && !word.starts_with('-'));
    let Some(program) = words.next() else { return false };
    let arguments: Vec<&str> = words.collect();
    if is_listed("programs", program) || is_script(program, told_to_run || !arguments.is_empty()) {
        return true;
    }
    let is_code = token.text.contains(['(', ';', '<']) || arguments.contains(&"=") || is_listed("keywords", program);
    let is_everyday = is_listed("everyday programs", program);
    let is_likely = if token.shape == Shape::Quote {
        arguments.first().is_some_and(|next| is_everyday && is_subcommand_of(program, next))
    } else {
        !is_code && (is_everyday || !arguments.is_empty())
    };
    is_program_name(program) && (told_to_run || is_likely)
}

/// True for `./gradlew` and `bin/rails`, and for any file that the user speaks of running.
pub fn is_script(text: &str, told_to_run: bool) -> bool {
    let Some(name) = text.rsplit('/').next().filter(|name| !name.is_empty() && !name.contains('*')) else {
        return false;
    };
    let is_wrapper = (text.starts_with("./") || text.contains("bin/"))
        && (is_listed("programs", name) || is_listed("everyday programs", name));
    let is_executable = name.ends_with(".sh") || (text.contains('/') && !name.contains('.'));
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, end)| !stem.is_empty() && is_listed("scripts", end));
    is_wrapper || (told_to_run && (is_executable || has_extension))
}

fn is_program_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_+".contains(c))
}

/// False for words with the endings of English or Spanish prose.
pub fn looks_like_a_name(text: &str) -> bool {
    let lower = text.to_lowercase();
    let has_prose_ending = (2..=4).any(|length| {
        let ending = lower.len().checked_sub(length).and_then(|at| lower.get(at..).filter(|_| at > 2));
        ending.is_some_and(|ending| is_listed("prose endings", ending))
    });
    let is_plural = lower.len() > 4 && lower.ends_with('s') && !lower.ends_with("js") && !lower.ends_with("ss");
    is_program_name(&lower) && (lower.contains(|c: char| c.is_ascii_digit()) || !(has_prose_ending || is_plural))
}

fn is_subcommand_of(program: &str, word: &str) -> bool {
    listed_under("subcommands", word).iter().any(|key| key.split(' ').any(|owner| owner == program))
}

/// How many words that no list knows make up a subcommand: those between a program and the verb that tells what it did
/// ("dvc gc deleted the cache"), or those set in Chinese. Left out, they would put a ban on the whole program.
fn unlisted_subcommands(tokens: &[Token], cues: &[Cues]) -> usize {
    let is_free = |at: &usize| {
        let token = &tokens[*at];
        token.shape == Shape::Plain
            && !token.marked
            && is_program_name(&token.text)
            && !is_listed("programs", &token.text)
    };
    let latin = (0..tokens.len()).take(3).take_while(is_free).count();
    if tokens.get(latin).is_some_and(|next| next.shape == Shape::Han) {
        return latin;
    }
    let is_verb = |token: &Token| token.text.ends_with("ed") || is_listed("harms", &token.text);
    let is_name =
        |at: &usize| cues[*at].at_most(Cue::Common) && looks_like_a_name(&tokens[*at].text) && !is_verb(&tokens[*at]);
    let names = (0..latin).take_while(is_name).count();
    let is_auxiliary = || [Cue::Is, Cue::Have, Cue::Banned].into_iter().any(|cue| cues[names].has(cue));
    if tokens.get(names).is_some_and(|next| is_verb(next) || is_auxiliary()) { names } else { 0 }
}

/// How many of the tokens after a program belong to its command.
fn argument_count(program: &str, tokens: &[Token], cues: &[Cues], is_expected: bool) -> usize {
    let mut count = 0;
    let mut previous = program;
    let mut owner = program;
    let mut has_flag = false;
    while let Some(token) = tokens.get(count).filter(|token| !token.marked) {
        let text = token.text.as_str();
        let is_unknown = cues[count].at_most(Cue::Common);
        let ends_phrase =
            |at: usize| tokens.get(at).is_none_or(|next| next.shape != Shape::Plain || !cues[at].at_most(Cue::Common));
        let starts_wrapped =
            (is_listed("runners", previous) || is_listed("task runners", previous)) && is_listed("programs", text);
        let belongs = match token.shape {
            Shape::Flag | Shape::Number => true,
            Shape::Path => is_unknown,
            Shape::Code if text == "|" => tokens.get(count + 1).is_some_and(|next| next.shape == Shape::Plain),
            Shape::Code => is_unknown && !text.contains('('),
            Shape::Plain if is_listed("other places", text) => false,
            Shape::Plain if count == 1 && is_listed("service managers", program) && is_unknown => true,
            Shape::Plain if starts_wrapped || previous == "|" => true,
            Shape::Plain if has_flag => {
                // In "nginx -t comes first" the flag has no value.
                // Nor in "git reset --hard ate my work".
                let has_object = !is_expected && cues.get(count + 1).is_some_and(|next| next.has(Cue::Article));
                let is_predicate =
                    has_object || text.ends_with("ed") || (!is_expected && text.ends_with('s') && !text.contains('_'));
                (previous.starts_with('-') || is_expected) && is_unknown && !is_predicate && ends_phrase(count + 1)
                    || is_listed("flag values", text)
            }
            Shape::Plain => {
                let is_leaf = is_listed("no subcommands", owner);
                // In "when you pip install add --user" the second verb is English.
                let is_second_verb = count > 0 && cues[count].has(Cue::Write);
                // So is the last one in "I want pnpm test run".
                let is_participle = count > 0
                    && text == "run"
                    && tokens.get(count + 1).is_none_or(Token::is_break)
                    && previous.contains(':');
                let is_usual = count < 3
                    && !is_leaf
                    && !is_second_verb
                    && !is_participle
                    && listed_under("subcommands", text).contains(&"*");
                let takes_any = is_listed("runners", previous) || (is_expected && count < 3);
                let is_structure = [&POLARITIES[..], &PREPOSITIONS, &FRAMES, &[Cue::And, Cue::Or, Cue::Then]]
                    .concat()
                    .into_iter()
                    .any(|cue| cues[count].has(cue));
                // `nix flake check`.
                let precedes_usual = count == 0
                    && tokens.get(1).is_some_and(|next| listed_under("subcommands", &next.text).contains(&"*"));
                let is_group = precedes_usual
                    && !is_leaf
                    && cues[0].is_empty()
                    && looks_like_a_name(text)
                    && is_listed("programs", program);
                // `npx cap sync`, whose tool is an English word.
                let is_launched =
                    precedes_usual && program.ends_with('x') && is_listed("runners", program) && !is_structure;
                is_subcommand_of(owner, text)
                    || is_launched
                    || is_group
                    || is_usual
                    || (takes_any && cues[count].is_empty() && looks_like_a_name(text) && ends_phrase(count + 1))
            }
            _ => false,
        };
        if !belongs {
            break;
        }
        has_flag = (has_flag || token.shape == Shape::Flag) && !starts_wrapped;
        owner = if starts_wrapped || previous == "|" { text } else { owner };
        previous = text;
        count += 1;
    }
    count
}

/// Spells out the second command of "terraform apply or destroy" and "terraform plan before you apply".
pub fn complete_siblings(words: &mut [Word]) {
    for at in 2..words.len() {
        if let Some(text) = sibling(&words[..at], &words[at], words.get(at + 1))
            .or_else(|| echo(words, at))
            .or_else(|| pointed_at(words, at))
        {
            let word = &mut words[at];
            word.terms.retain(|_| text.starts_with("git "));
            (word.text, word.runnable, word.cues) = (text, true, Cues::default());
        }
    }
}

/// The command that a bare verb repeats: "git stash lost my work. Never stash again."
fn echo(words: &[Word], at: usize) -> Option<String> {
    let word = &words[at];
    let is_empty = |other: &&Word| other.is_any(&[Cue::Filler, Cue::Article, Cue::Everywhere]) && !other.may_name();
    let is_banned = words[..at].iter().rev().find(|lead| !is_empty(lead)).is_some_and(|lead| lead.is(Cue::Not));
    let is_whole = words[at + 1..].iter().find(|next| !is_empty(next)).is_none_or(Word::is_break);
    let is_free = !word.runnable && word.cues.is_empty() && word.terms.is_empty() && word.shape == Shape::Plain;
    let repeats =
        |earlier: &&Word| earlier.runnable && earlier.text.rsplit_once(' ').is_some_and(|(_, last)| last == word.text);
    words[..at].iter().rfind(repeats).filter(|_| is_banned && is_whole && is_free).map(|earlier| earlier.text.clone())
}

/// The whole of "that artisan command", where it was named before.
fn pointed_at(words: &[Word], at: usize) -> Option<String> {
    let word = &words[at];
    let holds_it = |earlier: &&Word| earlier.runnable && earlier.text.split(' ').any(|part| part == word.text);
    words[..at].iter().rfind(holds_it).filter(|_| is_one_call(words, at)).map(|earlier| earlier.text.clone())
}

/// True at the "artisan" of "that artisan command", which is one call and not every use of the program.
pub fn is_one_call(words: &[Word], at: usize) -> bool {
    let is_pointed_at = words[..at].last().is_some_and(|lead| is_listed("pointers", &lead.folded()));
    let is_call = words.get(at + 1).is_some_and(|next| is_listed("calls", &next.folded()));
    words[at].runnable && !words[at].text.contains(' ') && is_pointed_at && is_call
}

fn sibling(before: &[Word], word: &Word, next: Option<&Word>) -> Option<String> {
    let is_link = |word: &Word| word.is_any(&[Cue::Or, Cue::And, Cue::Then, Cue::Before]) || word.text == ",";
    let is_between = |word: &&Word| is_link(word) || (word.is_any(&[Cue::First, Cue::Filler]) && !word.runnable);
    let gap = before.iter().rev().take_while(is_between).count();
    let (start, last) = before.iter().rev().nth(gap).filter(|earlier| earlier.runnable)?.text.rsplit_once(' ')?;
    let program = start.split(' ').next()?;
    let is_linked = before[before.len() - gap..].iter().any(is_link);
    let is_alike = (last.contains(':') && word.text.contains(':') && !word.is_break())
        || is_subcommand_of(program, &word.text)
        || (listed_under("subcommands", &word.text).contains(&"*") && word.terms.is_empty());
    let has_object = next.is_some_and(|next| {
        next.may_name()
            || (next.is_any(&[Cue::Article, Cue::Pronoun]) && next.shape != Shape::Han)
            || (next.is(Cue::Is) && before[before.len() - 1].text == ",")
    });
    let is_free = !word.runnable && !word.is(Cue::Run) && !last.starts_with('-');
    (is_linked && is_alike && is_free && !has_object).then(|| format!("{start} {}", word.text))
}

/// Reads an everyday word as a program when its rival is named too: "find is slow, fd please".
pub fn mark_rivals(words: &mut [Word]) {
    let groups: Vec<&str> =
        words.iter().filter(|word| word.runnable).flat_map(|word| listed_under("rivals", &word.text)).collect();
    for at in 0..words.len() {
        let is_verb = words.get(at + 1).is_some_and(|next| {
            next.is_any(&[Cue::Article, Cue::Pronoun]) && !matches!(next.text.as_str(), "all" | "both")
        });
        let word = &mut words[at];
        let is_rival = listed_under("rivals", &word.text).iter().any(|group| groups.contains(group));
        word.runnable |=
            is_rival && !is_verb && word.cues.at_most(Cue::Common) && is_listed("everyday programs", &word.text);
    }
}
