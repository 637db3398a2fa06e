//! Code as a subject: a known construct, an import, or text as the user spelled it.

use super::{Subject, is_confined};
use crate::base::table::Section;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::lower::text::{self, Demand, regex};
use crate::language::compile::lower::{named, sample};
use crate::language::compile::read::{Passage, Shape, Stance, Word};
use crate::language::compile::vocabulary::{self, Kind, is_listed, listed_under};
use crate::rules::check::Region;

pub(super) fn construct(passage: &Passage, word: &Word, places: &[&Word]) -> Option<Subject> {
    let named_term = word.term(Kind::Construct)?;
    let is_rule = matches!(word.verb, Some(Use | Write | Have | Start)) || passage.is_standing(word);
    let (term, is_required) = match word.stance {
        Stance::Banned => (named_term, false),
        _ if is_confined(passage, word) => (named_term, false),
        Stance::Wanted
            if named_term.value("demanded").is_some() && (!places.is_empty() || passage.clause_has(word, File)) =>
        {
            (named_term, true)
        }
        Stance::Wanted if is_rule && word.preposition != Some(Like) => {
            (vocabulary::term(Kind::Construct, named_term.value("opposite")?)?, false)
        }
        _ => return None,
    };
    let (test, with) = (regex(term.value("regex")?), sample(term, "with")?);
    let lacks = sample(term, "lacks").unwrap_or_else(|| "total".to_owned());
    let demand =
        if is_required { Demand::require(test, with) } else { Demand { good: lacks, ..Demand::forbid(test, with) } };
    let region = named(term.value("in").unwrap_or("code"));
    let usual_exceptions = term.list("except_files").collect();
    Some(Subject { demand, usual_files: term.list("files").collect(), usual_exceptions, region })
}

/// An import of a library, in the languages that the user names, or those that the library is known in, or any.
pub(super) fn imports(library: &str, named_languages: &[Section]) -> Vec<Subject> {
    let library = library.to_lowercase();
    let mut languages = listed_under("libraries", &library);
    if languages.is_empty() {
        languages = named_languages.iter().map(|language| language.name).collect();
    }
    if languages.is_empty() {
        languages = vec!["source"];
    }
    let library = vocabulary::names("import names").value(&library).unwrap_or(&library);
    let subject = |name: &'static str| {
        let language = vocabulary::term(Kind::Files, name)?;
        let module = if matches!(name, "python" | "rust") { library.replace('-', "_") } else { library.to_owned() };
        let test = regex(language.value("import")?.replace("NAME", &regex::escape(&module)));
        let demand = Demand::forbid(test, language.value("imports")?.replace("NAME", &module));
        Some(Subject { usual_files: vec![name], ..Subject::new(demand, Some(Region::Code)) })
    };
    languages.into_iter().filter_map(subject).collect()
}

/// Code as the user spelled it. What stands in brackets is a placeholder: `Optional[X]`, `print(...)`.
pub(super) fn code(passage: &Passage, word: &Word) -> Option<Subject> {
    let is_constructed = word.text.ends_with(')')
        && passage.previous(word).is_some_and(|lead| lead.text == "new")
        && word.text.starts_with(char::is_uppercase);
    let text = if is_constructed { format!("new {}", word.text) } else { word.text.clone() };
    let text = without_receiver(text.trim_end_matches(';'));
    let is_placeholder = |inside: &str| {
        let inside = inside.trim_end_matches([')', ']', '>']);
        inside.split(',').all(|part| matches!(part.trim(), "" | "..." | "…") || part.trim().len() == 1)
    };
    let opening = text.find(['(', '[', '<']).filter(|&at| {
        let is_generic_type = text.starts_with(char::is_uppercase)
            && !text[at..].starts_with('(')
            && !text.contains("any")
            && !text.contains("Any");
        at > 0 && (is_generic_type || is_placeholder(&text[at + 1..]))
    });
    // An element has attributes.
    let element = text.strip_suffix('>').filter(|tag| tag.starts_with('<')).map(|tag| tag.trim_end_matches([' ', '/']));
    let family = text.strip_suffix('*').filter(|start| start.ends_with(char::is_alphanumeric));
    // `${}` and `{@html}` hold an expression.
    let slot = text.strip_suffix('}').filter(|start| matches!(*start, "${" | "#{") || start.starts_with("{@"));
    let kept = element.or(family).or(slot).unwrap_or(opening.map_or(text, |at| &text[..=at]));
    let boundary = |c: Option<char>| if c.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_') { r"\b" } else { "" };
    let body = kept.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s*");
    // Most languages take either quotation mark.
    let body = if body.contains('(') { body.replace(['"', '\''], r#"['"]"#) } else { body };
    // `/home/` is an absolute path, and so no part of `./pages/home/`.
    let is_absolute = kept.starts_with('/') && kept[1..].starts_with(char::is_alphabetic);
    let body = if is_absolute { format!(r"(?:^|[^\w.]){body}") } else { body };
    let expression = format!(
        "{}{body}{}",
        boundary(kept.chars().next()),
        boundary(kept.chars().last().filter(|_| family.is_none()))
    );
    let is_comment =
        text.starts_with("//") || text.starts_with("/*") || text.starts_with("# ") || text.starts_with("@ts-");
    let is_anywhere = is_comment
        || slot.is_some()
        || word.shape == Shape::Quote
        || text.contains(['/', '-']) && !text.contains(' ')
        || text.ends_with(|c: char| c.is_ascii_digit()) && text.contains([':', '.'])
        || text.contains(' ') && !text.contains(char::is_lowercase)
        || text.starts_with(['"', '\'', '#']);
    let demand = Demand::forbid(regex(expression), text);
    let usual_files = listed_under("code marks", kept.split(['.', '[', '(', ':']).next()?);
    // `as` and `in` have many uses.
    let is_specific = text.len() > 2 || (text.len() == 2 && !text.contains(char::is_lowercase));
    is_specific.then_some(Subject { usual_files, ..Subject::new(demand, (!is_anywhere).then_some(Region::Code)) })
}

/// The `e` of `e.printStackTrace()` stands for any object.
fn without_receiver(code: &str) -> &str {
    let is_placeholder = |name: &str| {
        (name.len() == 1 && name != "t" && name != "z" && name.starts_with(char::is_lowercase))
            || is_listed("receivers", name)
    };
    code.find('.').filter(|&at| is_placeholder(&code[..at]) && code.ends_with(')')).map_or(code, |at| &code[at..])
}

/// "Every script must start with `set -euo pipefail`."
pub(super) fn required_text(passage: &Passage, word: &Word, places: &[&Word]) -> Option<Subject> {
    let is_held = passage
        .clause(word)
        .any(|other| other.is_any(&[Have, Start, Want]) || other.is(Write) && other.frame.is_none());
    let is_standing = passage.is_standing(word) || passage.clause_has(word, Start);
    let is_contrasted = passage.with_stance(Stance::Banned).next().is_some();
    let has_files = places.iter().any(|place| place.names_files() && place.sentence == word.sentence);

    let is_general =
        passage.clause(word).any(|other| other.is_any(&[Start, New, Want]) || is_listed("universals", &other.folded()));
    let test = text::phrase(word.text.trim_end_matches(';'));
    let subject = Subject::new(Demand::require(test, &word.text), None);
    (is_held && is_standing && is_general && has_files && !is_contrasted && word.preposition != Some(Like))
        .then_some(subject)
}
