//! `record-session`: keeps the session's summary and what the turn taught, and prunes when the session ends.

use anyhow::Result;
use serde_json::json;

use super::{meaning, nudge};
use crate::base::redact::redact;
use crate::base::sibling;
use crate::base::text::{clip, count};
use crate::hosts::EventKind;
use crate::knowledge::memory::digest::{self, Work};
use crate::knowledge::memory::journal::{Entry, Fact};
use crate::knowledge::memory::note::{Kind, Note, Origin};
use crate::knowledge::memory::save::{Operation, Saved};
use crate::knowledge::memory::{Notebook, basis, exchange, lesson, versions, withdrawal};
use crate::proof::Said;
use crate::rulebook::{knowledge, learned};
use crate::runner::{Call, Reprieve};
use crate::store::backlog::Backlog;
use crate::store::history::NoteVersions;

pub fn handle(call: &mut Call) -> Result<()> {
    let is_end = call.event.kind == EventKind::SessionEnd;
    let is_ours = is_end || matches!(call.event.kind, EventKind::Stop { .. });
    let reprieve = Reprieve::until_dropped();
    if !is_ours || call.event.subagent.is_some() || !call.is_first_delivery() {
        return Ok(());
    }
    if !is_end {
        super::graph::update_after_turn(call);
    }
    let kept = keep(call, reprieve);
    call.tolerate(kept);
    if is_end {
        Said::in_call(call).discard();
        let cx = &call.cx;
        let prune = |notebook: &Notebook| match notebook.is_read_only() {
            true => Ok(()),
            false => notebook.archive(&knowledge::surplus_notes(cx, notebook, None)?),
        };
        call.tolerate(Notebook::if_present(&cx.store, &cx.project.key, cx.now, prune));
        // It waits for the store's lock, which could take more than the second that this event is given.
        if learned::corrections(&cx.project.folder).path.exists() {
            call.tolerate(sibling::start(&["prune"], &cx.project.root));
        }
    }
    Ok(())
}

/// At the session's end there is no reply, but a turn that was interrupted has left its work in the journal.
fn keep(call: &mut Call, reprieve: Reprieve) -> Result<()> {
    let entries = call.journal().latest(call.session.turn);
    let unrecorded = entries.rsplit(|entry| matches!(entry.fact, Fact::Recorded)).next().unwrap_or_default();
    let reply = redact(&call.event.reply().unwrap_or_default());
    let (summary, work) = (digest::summary(&reply), Work::of(&entries, call.session.turn));
    let unsaved = |entry: &Entry| if let Fact::Summed(text) = &entry.fact { Some(text.clone()) } else { None };
    let summary = summary.or_else(|| unrecorded.iter().rev().find_map(unsaved));
    keep_requests(call, unrecorded);
    if summary.is_none() && unrecorded.is_empty() {
        drop(reprieve);
        return save_abandoned(call);
    }
    let once = format!("lesson of turn {}", call.session.turn);
    let is_again = matches!(call.event.kind, EventKind::Stop { sent_back: true, .. }) || call.session.turn > 0;
    // The agent's own note is the better one.
    let may_teach =
        !reply.is_empty() && call.session.this_turn.noted.is_empty() && (!is_again || !call.session.knows(&once));
    let lesson = may_teach.then(|| lesson::find(&reply, &work, call.cx.now)).flatten();
    let lesson = lesson.map(|note| placed(note, &work, call));
    let backlog = Backlog::of_notes(&call.cx.project);
    let written_down = lesson.as_ref().and_then(|note| call.tolerate(backlog.add(json!([note]).to_string())));
    drop(reprieve);
    // Earlier notes first, as this one may supersede them.
    let caught_up = save_abandoned(call);
    call.tolerate(caught_up);
    let recalled = unrecorded.iter().filter_map(|it| if let Fact::Recalled(id) = it.fact { Some(id) } else { None });
    let has_planned = unrecorded.iter().any(|entry| matches!(entry.fact, Fact::Planned(_)));
    let plans = if has_planned { call.journal().plans() } else { Vec::new() };
    let (cx, turn, recalled) = (&call.cx, &call.session.this_turn, recalled.collect::<Vec<_>>());
    let ((retired, versions), saved) = Notebook::with(&cx.store, &cx.project.key, cx.now, |notebook| {
        notebook.atomically(|| {
            notebook.count_use(&recalled)?;
            notebook.record(&call.event.session, |record| {
                call.event.host.name().clone_into(&mut record.host);
                record.bring_up_to_date(summary.clone(), &plans, unrecorded, &cx.project.root);
            })?;
            let (session, own, just_before) = (&call.event.session, &turn.noted, &turn.noted_before);
            let turn = withdrawal::Turn { session, reply: &reply, lesson: lesson.as_ref(), own, just_before };
            let withdrawn = notebook.withdrawn_in(&turn)?;
            let retired =
                notebook.tracking(|it| withdrawn.iter().map(|note| it.retire(note.id)).collect::<Result<Vec<_>>>())?;
            Ok((retired, lesson.map(|note| notebook.tracking(|it| it.save(note, (None, None), &[]))).transpose()?))
        })
    })
    .inspect_err(|_| call.note_facts(summary.into_iter().map(Fact::Summed).collect()))?;
    call.tolerate(versions::record(
        &call.cx.store,
        versions,
        &format!("retiring {}", count(retired.len(), "note")),
        call.cx.now,
    ));
    call.outcome.notices.extend(retired.iter().filter(|_| !call.cx.settings.quiet).map(Note::retirement));
    let saved = saved.map(|tracked| entered(call, tracked));
    call.tolerate(written_down.map_or(Ok(()), |item| backlog.strike_off(item)));
    if !unrecorded.is_empty() {
        call.note_facts(vec![Fact::Recorded]);
    }
    if let Some(saved) = saved.filter(|saved| saved.operation != Operation::Known) {
        // The agent that said it need not be told it.
        call.update_session(|session| {
            session.this_turn.noted.push(saved.note.id);
            session.this_turn.excerpt = (!session.this_turn.is_asked_for_note).then_some(saved.note.id);
            [&once, &saved.note.mark(None)].map(|mark| session.is_news(mark))
        });
        call.outcome.notices.extend((!call.cx.settings.quiet).then(|| notice(&saved)));
    }
    Ok(())
}

/// What the user asked to have remembered and the agent left, in the user's own words. [`save_abandoned`] saves it.
fn keep_requests(call: &mut Call, unrecorded: &[Entry]) {
    let broken_off =
        unrecorded.iter().filter_map(|it| if let Fact::Asked(words) = &it.fact { Some(words.clone()) } else { None });
    for words in broken_off.chain(nudge::left_fact(call)) {
        if call.update_session(|session| session.is_news(&format!("asked {words}"))) {
            let note = placed(Note::new(&words, call.cx.now), &Work::default(), call);
            call.tolerate(Backlog::of_notes(&call.cx.project).add(json!([note]).to_string()));
        }
    }
}

/// The notes that an earlier hook found and could not save. One that it did save is known, and changes nothing.
fn save_abandoned(call: &mut Call) -> Result<()> {
    let (cx, backlog) = (&call.cx, Backlog::of_notes(&call.cx.project));
    for mut item in backlog.abandoned() {
        let readable = exchange::parse(&item.text, cx.now).ok().filter(|_| !item.is_hopeless());
        let Some(note) = readable.and_then(|mut notes| notes.pop()).map(|incoming| incoming.note) else {
            backlog.strike_off(item)?;
            anyhow::bail!("a note that waited could not be saved, and is lost");
        };
        let is_users = serde_json::from_str::<serde_json::Value>(&item.text).is_ok_and(|it| it[0]["origin"] == "hand");
        let origin = if is_users { Origin::Hand } else { Origin::Auto };
        let saved = Notebook::with(&cx.store, &cx.project.key, cx.now, |notebook| {
            notebook.atomically(|| {
                backlog.begin(&mut item)?;
                notebook.tracking(|it| it.save(Note { origin, ..note }, (None, None), &[]))
            })
        })?;
        let saved = entered(call, saved);
        backlog.strike_off(item)?;
        call.outcome
            .notices
            .extend((saved.operation != Operation::Known && !cx.settings.quiet).then(|| notice(&saved)));
    }
    Ok(())
}

/// Enters a note in the history, so that `undo` after its notice takes it back. Its saving does not wait for that.
fn entered(call: &Call, (saved, versions): (Saved, Vec<NoteVersions>)) -> Saved {
    let summary = format!("saving note {}", saved.note.id);
    if saved.operation != Operation::Known {
        meaning::request_vectors(call);
    }
    call.tolerate(versions::record(&call.cx.store, versions, &summary, call.cx.now));
    saved
}

/// A note is about the files that it names, and a decision that names none about those that its turn edited.
fn placed(note: Note, work: &Work, call: &Call) -> Note {
    let root = &call.cx.project.root;
    let mut affects = basis::named(&note.content, root, &work.edited);
    if affects.is_empty() && note.kind == Kind::Decision {
        affects = basis::few_edited(&work.edited);
    }
    let (session, project_path) = (Some(call.event.session.clone()), Some(root.to_string_lossy().into_owned()));
    Note { affects, session, project_path, ..note }.resting_on(root, &work.edited)
}

fn notice(Saved { note, superseded, .. }: &Saved) -> String {
    let replaced: String = superseded.iter().map(|id| format!(", superseding note {id}")).collect();
    format!(
        "tellonce: noted {} (confidence {:.2}){replaced}: \"{}\" Drop it: `tellonce memory delete {}`",
        note.kind.word(),
        note.confidence,
        clip(&note.gist(80), 80),
        note.id
    )
}
