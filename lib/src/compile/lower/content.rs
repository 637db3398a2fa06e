//! What must not be written into files, and what new files must hold.

use super::files::{Selection, instance, within};
use super::text::{self, Demand, feature_demand, regex};
use super::{Draft, named, sample, set, write};
use crate::check::{ContentCheck, Feature, List, Region, Tests, TextTest};
use crate::compile::cue::Cue::*;
use crate::compile::read::{Passage, Sense, Shape, Stance, Word};
use crate::compile::vocabulary::{self, Kind, is_listed, listed_under};
use crate::table::Section;

/// A demand on the text of files, before the user's own scope is applied.
struct Subject {
    demand: Demand,
    /// Kinds of file from `files.txt`, for when the user names none.
    usual_files: Vec<&'static str>,
    usual_exceptions: Vec<&'static str>,
    region: Option<Region>,
}

impl Subject {
    fn new(demand: Demand, region: Option<Region>) -> Subject {
        Subject { demand, usual_files: Vec::new(), usual_exceptions: Vec::new(), region }
    }
}

pub fn drafts(passage: &Passage, spoken_for: &[usize]) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for word in passage.words.iter().filter(|word| word.sense.is_some() && word.frame.is_none()) {
        let places = text::places(passage, word);
        let is_part = |place: &&Word| place.meant(Kind::Venue).is_some_and(|venue| venue.value("part").is_some());
        let in_files: Vec<&Word> =
            places.iter().copied().filter(|place| place.names_files() || is_part(place)).collect();
        let is_for_message = in_files.is_empty() && places.iter().any(|place| place.clause == word.clause);
        if !is_for_message && !spoken_for.contains(&word.index) {
            let subjects = subjects(passage, word, &in_files);
            drafts.extend(subjects.into_iter().filter_map(|subject| draft(passage, word, subject, &in_files)));
        }
    }
    drafts
}

fn subjects(passage: &Passage, word: &Word, places: &[&Word]) -> Vec<Subject> {
    let is_banned = word.stance == Stance::Banned || is_confined(passage, word);
    let is_written = !matches!(word.verb, Some(Delete | Edit | Say | Name));
    let is_object = !matches!(word.preposition, Some(In | For | To | On)) || word.verb == Some(Import);
    let is_contrasted = passage
        .with_stance(Stance::Wanted)
        .any(|other| matches!(other.sense, Some(Sense::Name | Sense::Library | Sense::Code)));
    let languages = Selection::of(places.iter().copied()).languages;
    match word.sense {
        Some(Sense::Term(Kind::Feature)) => prose(passage, word, places).into_iter().collect(),
        _ if !is_written || !is_object => Vec::new(),
        Some(Sense::Term(Kind::Construct)) => construct(passage, word, places).into_iter().collect(),
        Some(Sense::Library) if is_banned => imports(&word.text, &languages),
        Some(Sense::Name)
            if is_banned && word.verb != Some(Run) && (is_contrasted || word.marked || !places.is_empty()) =>
        {
            let mut subjects = imports(&word.text, &languages);
            subjects.extend(code(passage, word).filter(|_| word.marked || !places.is_empty()));
            subjects
        }
        // `${}` is everyday syntax in most languages, so the rule must say where.
        Some(Sense::Code) if word.text.ends_with("{}") && !word.marked && places.is_empty() => Vec::new(),
        Some(Sense::Code) if is_banned => code(passage, word).into_iter().collect(),
        Some(Sense::Phrase)
            if is_banned && places.iter().any(|place| place.preposition.is_some() || place.index < word.index) =>
        {
            let test = TextTest { ignore_case: Some(true), ..text::phrase(&word.text) };
            vec![Subject::new(Demand::forbid(test, &word.text), None)]
        }
        Some(Sense::Code | Sense::Phrase) if word.stance == Stance::Wanted => {
            required_text(passage, word, places).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// "Read process.env only in config.ts" forbids it everywhere else.
fn is_confined(passage: &Passage, word: &Word) -> bool {
    let is_place = |other: &Word| other.names_files() && other.preposition == Some(In);
    let is_permitted = matches!(word.stance, Stance::Wanted | Stance::Allowed) && passage.clause_has(word, Only);
    let is_alternative = passage.with_stance(Stance::Banned).any(|other| !other.names_files());
    // In "only use dayjs in src/" it is the choice of library that is confined.
    let only_precedes_place =
        passage.clause(word).any(|other| other.is(Only) && (other.index > word.index || !word.means(Sense::Library)));
    is_permitted && only_precedes_place && !is_alternative && passage.clause(word).any(is_place)
}

fn construct(passage: &Passage, word: &Word, places: &[&Word]) -> Option<Subject> {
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
        Stance::Wanted if is_rule => (vocabulary::term(Kind::Construct, named_term.value("opposite")?)?, false),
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
fn imports(library: &str, named_languages: &[Section]) -> Vec<Subject> {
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
fn code(passage: &Passage, word: &Word) -> Option<Subject> {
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
    (text.len() > 1).then_some(Subject { usual_files, ..Subject::new(demand, (!is_anywhere).then_some(Region::Code)) })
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
fn required_text(passage: &Passage, word: &Word, places: &[&Word]) -> Option<Subject> {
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

/// Features of prose in files: emoji in Markdown, long lines, comments in Chinese.
fn prose(passage: &Passage, word: &Word, places: &[&Word]) -> Option<Subject> {
    let feature = word.term(Kind::Feature)?;
    let is_anywhere = passage.sentence_has(word, Everywhere) && feature.has("venue", "reply");
    let is_in_message = places.is_empty() && !text::places(passage, word).is_empty();
    if let Some(limit) = text::limit(passage, word) {
        let names_lines =
            passage.clause(word).any(|other| other.term(Kind::Feature).is_some_and(|own| own.name == "lines"));
        let names_files = passage.clause_has(word, File) || places.iter().any(|place| place.names_files());
        let is_about_code = passage.clause(word).any(|other| other.is(CodeNoun) || other.is_unknown());
        let demand = match limit.unit {
            _ if is_in_message || is_about_code => return None,
            Feature::Character if names_lines => {
                Demand::forbid(TextTest { longer_than: Some(limit.count), ..TextTest::default() }, limit.demand().bad)
            }
            _ if names_files && (limit.count > 1 || limit.is_minimum) => limit.demand(),
            _ => return None,
        };
        let is_markup = matches!(limit.unit, Feature::Heading | Feature::Bullet | Feature::Word | Feature::Paragraph);
        return Some(Subject {
            usual_files: if is_markup { vec!["markdown"] } else { Vec::new() },
            ..Subject::new(demand, None)
        });
    }
    let is_about_names = passage.clause(word).any(|other| other.is(Name) || other.is(Identifier))
        || passage.previous(word).is_some_and(|lead| lead.means(Sense::Code));
    if (places.is_empty() && !is_anywhere) || is_about_names || feature.value("venue") == Some("commit") {
        return None;
    }
    let demand = match (feature.value("language"), word.stance) {
        // Of the other languages, only Chinese can be told in a line of code.
        (Some("en"), Stance::Wanted) => feature_demand(vocabulary::term(Kind::Feature, "chinese")?, Stance::Banned)?,
        (Some(code), _) if code != "zh" => return None,
        (_, Stance::Banned | Stance::Wanted) => {
            feature_demand(feature, word.stance).filter(|demand| !demand.is_required)?
        }
        _ => return None,
    };
    Some(Subject {
        usual_files: if is_anywhere { vec!["source", "markdown"] } else { Vec::new() },
        ..Subject::new(demand, None)
    })
}

fn draft(passage: &Passage, word: &Word, subject: Subject, places: &[&Word]) -> Option<Draft> {
    let is_excluded = |other: &&Word| {
        other.preposition == Some(Outside) || other.frame == Some(Except) || other.stance == Stance::Allowed
    };
    let has_alternative =
        passage.with_stance(Stance::Wanted).any(|other| other.index != word.index && !other.names_files());
    let handled = |other: &Word| {
        // "Playwright tests" are tests.
        let is_framework = matches!(other.sense, Some(Sense::Command | Sense::Library))
            && passage.next(other).is_some_and(|next| {
                next.names_files() || (next.is_code_in_general() && word.means(Sense::Code) && word.text.contains('='))
            });
        let is_scope =
            other.names_files() || is_framework || other.term(Kind::Venue).is_some() || other.means(Sense::Number);
        let is_peer = other.frame.is_none()
            && (other.sense == word.sense || other.preposition == Some(With) && other.sense.is_some());
        is_scope
            || is_peer
            || (other.frame.is_none()
                && matches!(other.preposition, Some(For | To))
                && (has_alternative || word.stance == Stance::Wanted))
    };
    if !passage.is_understood(word, handled) {
        return None;
    }
    let (excluded, mut scope) = if is_confined(passage, word) {
        (Selection::of(places.iter().copied()), Selection::default())
    } else {
        (Selection::of(passage.words.iter().filter(is_excluded)), Selection::of(places.iter().copied()))
    };
    let tests =
        scope.tests().or(excluded.tests().map(|tests| if tests == Tests::Only { Tests::Skip } else { Tests::Only }));
    scope.kinds.retain(|kind| kind.value("tests").is_none() && (kind.name != "scripts" || scope.languages.is_empty()));
    let usual = if subject.usual_files.is_empty() { vec!["source"] } else { subject.usual_files };
    let usual = usual.iter().filter_map(|name| vocabulary::term(Kind::Files, name)).flat_map(|term| term.list("globs"));
    let names = Some(scope.names("globs"))
        .filter(|names| !names.is_empty())
        .unwrap_or_else(|| usual.map(str::to_owned).collect());
    let files = within(&scope.folders, &names);
    let mut spared = excluded.clone();
    spared.kinds.retain(|kind| kind.value("tests").is_none());
    for kind in spared.kinds.extract_if(.., |kind| kind.name == "scripts").collect::<Vec<_>>() {
        spared.folders.push(format!("{}/", kind.name));
    }
    let mut except_files = [spared.folders.clone(), spared.names("globs")].concat();
    except_files.extend(subject.usual_exceptions.iter().filter(|_| scope.is_empty()).map(|glob| glob.to_string()));

    let path = instance(files.first()?);
    let path = if tests == Some(Tests::Only) && scope.folders.is_empty() { format!("tests/{path}") } else { path };
    let mut demand = subject.demand;
    let mut regions: Vec<Region> = subject.region.into_iter().collect();
    let mut except = Vec::new();
    let parts: Vec<Section> = places.iter().filter_map(|place| place.meant(Kind::Venue)).collect();
    // "In code or comments" is everywhere, but "in code comments" is not.
    if let [part] = parts[..] {
        if let Some(region) = part.value("part").and_then(named).filter(|_| !word.means(Sense::Term(Kind::Construct))) {
            regions = vec![region];
            demand.bad = if region == Region::Strings {
                format!("\"{}\"", demand.bad)
            } else {
                format!("// # -- {}", demand.bad)
            };
        } else if let Some(line) = part.value("line") {
            except.push(TextTest { max: Some(0), ..regex(line) });
            demand.bad = format!("log.info({})", demand.bad);
        }
    }
    if regions == [Region::Comments] && !path.ends_with(".js") {
        demand.bad = format!("# -- {}", demand.bad);
    }
    let (forbid, require) = demand.lists();
    let check = ContentCheck {
        files: set(files),
        except_files: set(except_files),
        regions: List(regions),
        tests,
        forbid: List(forbid),
        require: List(require),
        except: List(except),
        ..ContentCheck::default()
    };
    let is_offer = |other: &&Word| {
        other.index != word.index
            && matches!(other.sense, Some(Sense::Code | Sense::Library | Sense::Name | Sense::Term(Kind::Construct)))
    };
    let offered = passage.with_stance(Stance::Wanted).find(is_offer).filter(|_| !demand.is_required);
    let mut draft = Draft::new(check, write(&path, &demand.bad), write(&path, &demand.good));
    draft.recommended.extend(offered.filter(|other| other.means(Sense::Code)).map(|other| write(&path, &other.text)));
    Some(Draft { instead: offered.map(|other| format!("Use {}", other.text)), ..draft })
}
