//! Whether a turn taught something, and the note that says what. Pure.

use chrono::{DateTime, TimeDelta, Utc};

use super::cues::{self, Cues};
use super::digest::{Recovery, Work};
use super::note::{Importance, Kind, Note, Origin};
use super::prose::{self, Sentence};

/// In hundredths, like the rest of the score.
const SAVED_FROM: i32 = 60;
/// A lesson's parts stand together. Cues that are further apart are about different things.
const PASSAGE_SENTENCES: usize = 4;
/// A shorter paragraph reports, and has no room to explain.
const EXPLANATION_WIDTH: usize = 90;
/// "Done." and "Got it working." open any kind of reply.
const SHORT_SENTENCE: usize = 16;
const MAX_CHARACTERS: usize = 600;
const MAX_CODE_BYTES: usize = 1500;
const LONG_PROBLEM: TimeDelta = TimeDelta::minutes(10);

/// What makes a passage a candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ground {
    Decision,
    Cause,
    Limit,
    Speedup,
    /// The turn itself shows it: a command that failed and then passed, or a long struggle.
    Struggle,
}

pub fn find(reply: &str, work: &Work, now: DateTime<Utc>) -> Option<Note> {
    let sentences = prose::sentences(reply);
    let told: Vec<(&Sentence, Cues)> = sentences.iter().map(|it| (it, Cues::of(&it.text))).collect();
    let is_talk = |it: &Sentence, cues: &Cues| {
        it.is_question() || cues.has("closing") || (cues.has("recant") && prose::width(&it.text) < 2 * SHORT_SENTENCE)
    };
    let told: Vec<_> = told.into_iter().filter(|(it, cues)| !is_talk(it, cues)).collect();
    let struggled = work.recovery.is_some() || work.began.is_some_and(|began| now - began > LONG_PROBLEM);
    let passages = (0..told.len()).flat_map(|start| {
        let rest = &told[start..];
        // A short reply is one passage, however it is laid out.
        let is_near =
            |next: &&(&Sentence, Cues)| told.len() <= PASSAGE_SENTENCES || next.0.block <= rest[0].0.block + 1;
        let length = rest.iter().take(PASSAGE_SENTENCES).take_while(is_near).count();
        (start == 0 || told.len() > PASSAGE_SENTENCES).then(|| &rest[..length])
    });
    let judged = passages.filter_map(|passage| judge(passage, &told, struggled, now));
    let best = || judged.reduce(|best, next| if next.confidence > best.confidence { next } else { best });
    let best = from_sections(&told, now).or_else(best);
    let mut note = best.or_else(|| from_recovery(work.recovery.as_ref()?, &told, now))?;
    if let Some(recovery) = work.recovery.as_ref().filter(|_| note.kind != Kind::Decision) {
        note.error.clone_from(&recovery.error);
    }
    Some(note)
}

/// A report that has a heading for the cause.
fn from_sections(told: &[(&Sentence, Cues)], now: DateTime<Utc>) -> Option<Note> {
    let under = |key| -> Vec<_> {
        told.iter().filter(|(it, cues)| cues::is_heading(key, &it.heading) && !is_only_a_result(it, cues)).collect()
    };
    let (cause, fix) = (under("cause-heading"), under("fix-heading"));
    let mut cues = Cues::default();
    cause.iter().for_each(|(_, own)| cues.add(own));
    if cause.is_empty() || fix.is_empty() || cues.has("doubt") || cause.iter().all(|(_, own)| own.has("routine")) {
        return None;
    }
    fix.iter().for_each(|(_, own)| cues.add(own));
    let [cause_text, fix_text] = [&cause, &fix].map(|part| {
        let (text, heading) = (prose::join_within(part.iter().map(|it| it.0), MAX_CHARACTERS), &part[0].0.heading);
        text.strip_prefix(heading).and_then(|it| it.strip_prefix([':', '：'])).unwrap_or(&text).trim().to_owned()
    });
    let content = format!("{}: {cause_text}\n{}: {fix_text}", cause[0].0.heading, fix[0].0.heading);
    let note = scored(&content, Ground::Struggle, &cues, now)?;
    Some(Note { solution: Some(fix_text), code_snippet: code_of(cause.iter().chain(&fix).map(|it| it.0)), ..note })
}

/// "All 21 tests pass now."
fn is_only_a_result(sentence: &Sentence, cues: &Cues) -> bool {
    cues.has("result") && !cues.has("cause reason") && prose::width(&sentence.text) < 60
}

/// The last block, which is the mended code if there are two. Whole or not at all.
fn code_of<'a>(sentences: impl Iterator<Item = &'a Sentence>) -> Option<String> {
    sentences.map(|it| &it.code).filter(|it| !it.is_empty()).last().filter(|it| it.len() <= MAX_CODE_BYTES).cloned()
}

fn judge(
    passage: &[(&Sentence, Cues)],
    told: &[(&Sentence, Cues)],
    struggled: bool,
    now: DateTime<Utc>,
) -> Option<Note> {
    let mut cues = Cues::default();
    // What a sentence doubts, or tells of a slip, is no ground. The sentences around it may still be.
    for (_, own) in passage.iter().filter(|(_, own)| !own.has("doubt routine")) {
        cues.add(own);
    }
    let is_tainted = passage.iter().any(|(_, own)| own.has("doubt routine"));
    let is_one_paragraph = passage.iter().all(|(sentence, _)| sentence.block == passage[0].0.block);
    let width: usize = passage.iter().map(|(sentence, _)| prose::width(&sentence.text)).sum();
    let ground = stated(&cues).or_else(|| {
        let explains = cues.has("fix") && cues.has("fault cause") && cues.has("reason consequence cause past");
        let implied =
            (is_one_paragraph && width >= EXPLANATION_WIDTH).then(|| implied(passage, &cues, width)).flatten();
        implied.or((struggled && explains).then_some(Ground::Struggle)).filter(|_| !is_tainted)
    })?;
    // In a list of things done, the lesson begins where its wording does.
    let matters =
        |(_, own): &(&Sentence, Cues)| own.has("decision contrast reason consequence cause fault limit lesson");
    let block = passage.iter().find(|told| matters(told)).map_or(0, |(sentence, _)| sentence.block);
    let kept = with_its_lists(&passage[passage.partition_point(|(it, _)| it.block < block)..], told);
    let note = scored(&prose::join_within(kept.clone(), MAX_CHARACTERS), ground, &cues, now)?;
    Some(Note { code_snippet: code_of(kept), ..note })
}

/// A passage may begin within a list of causes, or end before the list of changes that it announces.
fn with_its_lists<'a>(
    passage: &[(&'a Sentence, Cues)],
    told: &'a [(&'a Sentence, Cues)],
) -> impl Iterator<Item = &'a Sentence> + Clone + use<'a> {
    let (first, last) = (passage[0].0, passage[passage.len() - 1].0);
    let place = |sentence: &Sentence| told.iter().position(|it| std::ptr::eq(it.0, sentence)).unwrap_or(0);
    let lead_in =
        told.iter().rposition(|(it, _)| Some(it.block) == first.lead_in).filter(|at| told[*at].1.has("fault cause"));
    let list = last.lead_in.unwrap_or(last.block);
    let end = told.iter().rposition(|(it, _)| it.lead_in == Some(list)).unwrap_or(0).max(place(last));
    told[lead_in.unwrap_or(place(first))..=end].iter().map(|it| it.0)
}

/// The reply says in so many words that it decided, found or learned something.
fn stated(cues: &Cues) -> Option<Ground> {
    let explains = cues.has("reason consequence");
    let grounds = [
        (Ground::Decision, cues.has("decision") && cues.has("reason consequence contrast limit")),
        (Ground::Cause, cues.has("cause") && cues.has("fix remedy") && (explains || cues.has("fault past limit"))),
        (Ground::Limit, cues.has("lesson") && cues.has("limit remedy") && (explains || cues.has("limit"))),
        (Ground::Speedup, cues.measures >= 2 && cues.has("improved speed") && cues.has("fix")),
    ];
    grounds.into_iter().find(|ground| ground.1).map(|ground| ground.0)
}

/// A paragraph that has the parts of a lesson without naming it: what was in the way, why, and what was done.
///
/// A routine report opens with what was done. A lesson opens with what was found, and comes to the fix after it.
fn implied(passage: &[(&Sentence, Cues)], cues: &Cues, width: usize) -> Option<Ground> {
    let explains = cues.has("reason consequence cause");
    let opening = passage.iter().find(|(sentence, _)| prose::width(&sentence.text) > SHORT_SENTENCE);
    let is_report = opening.is_none_or(|(_, own)| own.has("fix") && !own.has("fault limit cause"));
    let is_long = width >= EXPLANATION_WIDTH * 4 / 3;
    let tells_of_past = cues.has("past") || opening.is_some_and(|(sentence, _)| sentence.text.contains("ed "));
    let anywhere = [
        (Ground::Decision, cues.has("trial") && (explains || cues.has("contrast"))),
        (Ground::Decision, cues.has("contrast") && (cues.has("reason") || (explains && !is_report))),
        (Ground::Cause, cues.has("cause") && cues.has("reason consequence fix")),
        (Ground::Cause, is_long && cues.has("fault security") && cues.has("past") && explains && cues.has("fix")),
    ];
    let after_a_finding = [
        (Ground::Cause, cues.has("fix") && cues.has("fault security speed past") && explains),
        (Ground::Limit, cues.has("limit") && cues.has("remedy fix")),
        (Ground::Limit, cues.has("remedy") && cues.has("fault lesson") && explains),
        (Ground::Cause, is_long && cues.has("fix") && (tells_of_past || explains || cues.has("fault"))),
    ];
    let mut grounds = anywhere.into_iter().chain(after_a_finding.into_iter().filter(|_| !is_report));
    grounds.find(|ground| ground.1).map(|ground| ground.0)
}

/// When the reply explains nothing, what happened is still worth having the next time that the error shows.
fn from_recovery(recovery: &Recovery, told: &[(&Sentence, Cues)], now: DateTime<Utc>) -> Option<Note> {
    let error = recovery.error.as_ref().filter(|_| !recovery.is_routine())?;
    if told.iter().any(|(_, cues)| cues.has("routine")) {
        return None;
    }
    let content = format!(
        "`{}` failed with \"{error}\", and passed after a change to {}.",
        recovery.command,
        recovery.edited.join(", ")
    );
    let explaining = told.iter().filter(|(it, cues)| cues.has("fix cause reason") && !is_only_a_result(it, cues));
    let solution = Some(prose::join_within(explaining.map(|it| it.0), MAX_CHARACTERS / 2)).filter(|it| !it.is_empty());
    Some(Note { solution, ..scored(&content, Ground::Struggle, &Cues::default(), now)? })
}

fn scored(content: &str, ground: Ground, cues: &Cues, now: DateTime<Utc>) -> Option<Note> {
    let is_bugfix = matches!(ground, Ground::Cause | Ground::Struggle);
    let is_optimisation = ground == Ground::Speedup || cues.has("speed");
    let parts = [
        (25, ground == Ground::Decision || cues.has("decision")),
        (
            20,
            ground == Ground::Struggle
                || cues.has("fix remedy")
                || (ground == Ground::Limit && cues.has("consequence")),
        ),
        (15, is_bugfix),
        (20, cues.has("architecture")),
        (15, is_optimisation),
        (25, cues.has("security")),
        (-20, prose::width(content) < 50),
        (-15, has_specific_id(content)),
        (-20, content.contains("TODO") || content.contains("FIXME")),
    ];
    let score = 50 + parts.iter().filter(|part| part.1).map(|part| part.0).sum::<i32>();
    let kind = match ground {
        Ground::Decision => Kind::Decision,
        _ if cues.has("security") => Kind::Security,
        _ if is_optimisation => Kind::Performance,
        _ if is_bugfix => Kind::Bugfix,
        _ if cues.has("fix") => Kind::Workaround,
        _ => Kind::Insight,
    };
    (score >= SAVED_FROM).then(|| Note {
        kind,
        importance: if matches!(kind, Kind::Decision | Kind::Security) { Importance::High } else { Importance::Medium },
        confidence: f64::from(score.min(100)) / 100.0,
        origin: Origin::Auto,
        ..Note::new(content, now)
    })
}

/// A hash, a UUID, a ticket or a record's number: signs that a text is about one occasion.
fn has_specific_id(text: &str) -> bool {
    let is_number = |text: &str, digits: usize| text.len() >= digits && text.bytes().all(|byte| byte.is_ascii_digit());
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '#').any(|word| {
        let is_hash = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_hash && word.contains(|c: char| c.is_ascii_digit()))
            || word.strip_prefix('#').is_some_and(|number| is_number(number, 2))
            || (is_number(word, 5) && !word.ends_with("00"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saved(reply: &str) -> Option<(Kind, f64)> {
        find(reply, &Work::default(), Utc::now()).map(|note| (note.kind, note.confidence))
    }

    #[test]
    fn the_score_adds_up_as_documented() {
        let decision = "We decided to use Redis for carts because they should survive a restart of the pod";
        assert_eq!(saved(decision), Some((Kind::Decision, 0.95)));
        let decision = decision.replace("should ", "");
        assert_eq!(saved(&decision), Some((Kind::Decision, 0.75)));
        assert_eq!(saved(&format!("{decision} in #4312")), Some((Kind::Decision, 0.6)));
        assert_eq!(saved(&format!("{decision} (TODO)")), None);
        assert_eq!(saved("We chose Redis because it is there."), None);
    }

    #[test]
    fn a_lesson_is_cut_out_of_a_long_report() {
        let reply = "Done.\n\n## Changes\n- Added the page\n- Added a link\n- Ran the suite\n\n```\nwe chose x because y\n```\n\n\
                     The root cause was a cursor that outlived its connection. It is read inside the block now.\n\n\
                     Want me to open a PR?";
        let note = find(reply, &Work::default(), Utc::now()).unwrap();
        assert_eq!(
            (note.kind, &*note.content),
            (
                Kind::Bugfix,
                "The root cause was a cursor that outlived its connection. It is read inside the block now."
            )
        );
    }
}
