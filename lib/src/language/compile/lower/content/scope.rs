//! Applies the files and regions that the user names to a subject, which makes it a check.

use super::{Subject, is_confined};
use crate::base::table::Section;
use crate::language::compile::cue::Cue::*;
use crate::language::compile::lower::files::{Selection, instance, within};
use crate::language::compile::lower::text::regex;
use crate::language::compile::lower::{Draft, named, set, write};
use crate::language::compile::read::{Passage, Sense, Shape, Stance, Word};
use crate::language::compile::vocabulary::{self, Kind};
use crate::rules::check::{ContentCheck, List, Region, Tests, TextTest};

pub(super) fn draft(passage: &Passage, word: &Word, subject: Subject, places: &[&Word]) -> Option<Draft> {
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
        // "No shell=True in subprocess": the setting is that library's.
        let is_its_library = other.means(Sense::Library) && word.means(Sense::Code) && word.text.contains('=');
        let is_scope = other.names_files()
            || is_framework
            || is_its_library
            || other.term(Kind::Venue).is_some()
            || other.means(Sense::Number);
        let is_peer = other.frame.is_none()
            && (other.sense == word.sense && !matches!(other.preposition, Some(In | With))
                || other.preposition == Some(With) && other.sense.is_some() && !word.text.starts_with('<'));
        is_scope
            || is_peer
            || (other.frame.is_none()
                && matches!(other.preposition, Some(For | To))
                && (has_alternative || word.stance == Stance::Wanted))
    };
    // In "never print .env" the file is what is printed.
    let has_object = |place: &&Word| {
        word.shape == Shape::Plain
            && place.index > word.index
            && place.means(Sense::Path)
            && place.preposition.is_none()
    };
    if !passage.is_understood(word, handled) || places.iter().any(has_object) {
        return None;
    }
    let (excluded, mut scope) = if is_confined(passage, word) {
        (Selection::of(places.iter().copied()), Selection::default())
    } else {
        (Selection::of(passage.words.iter().filter(is_excluded)), Selection::of(places.iter().copied()))
    };
    let tests =
        scope.tests().or(excluded.tests().map(|tests| if tests == Tests::Only { Tests::Skip } else { Tests::Only }));
    // A folder or file that the user names is meant whole.
    let is_by_kind = scope.folders.is_empty() && scope.paths.is_empty() && scope.kinds.len() == 1;
    let beside: Vec<&str> = scope.kinds.iter().filter(|_| is_by_kind).flat_map(|kind| kind.list("beside")).collect();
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
    except_files.extend(beside.into_iter().map(str::to_owned));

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
        // "Each of these has a page.waitForTimeout(2000)" shows what is about to be ruled out.
        let is_instance = other.sentence < word.sentence && other.text.contains(&word.text);
        other.index != word.index
            && !is_instance
            && matches!(other.sense, Some(Sense::Code | Sense::Library | Sense::Name | Sense::Term(Kind::Construct)))
    };
    let offered = passage.with_stance(Stance::Wanted).find(is_offer).filter(|_| !demand.is_required);
    let mut draft = Draft::new(check, write(&path, &demand.bad), write(&path, &demand.good));
    draft.recommended.extend(offered.filter(|other| other.means(Sense::Code)).map(|other| write(&path, &other.text)));
    Some(Draft { instead: offered.map(|other| format!("Use {}", other.text)), ..draft })
}
