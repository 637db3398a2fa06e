//! The corrections that the user has already made, from the hosts' transcripts.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::model::{self, Part, Reader};
use super::plan::{Arrival, Import};
use super::pool::Pool;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::redact::redact;
use crate::base::text::{self, clip, count, one_line};
use crate::hosts::transcript::{self, Said};
use crate::judge::reading::MESSAGES;
use crate::language::compare;
use crate::language::notice::{Cue, Message, Request, Setting};
use crate::proof::Quote;
use crate::rulebook::{Draft, bans_on};
use crate::rules::relation;
use crate::rules::relation::Relation;
use crate::rules::rule::ShelfKind;
use crate::store::rule_file::MAX_DESCRIPTION;

/// These three bound the memory, whatever the size of the transcripts.
const MAX_REMARKS: usize = 5000;
const MAX_TIMES: usize = 1000;
const MAX_MESSAGE: usize = 2000;
/// The newest and most repeated of the messages with a cue are put to a model, or to the user.
const MAX_FOR_MODEL: usize = 500;
const MAX_FOR_USER: usize = 20;

pub struct Filter {
    /// Empty means all.
    pub hosts: Vec<Host>,
    pub only_here: bool,
    pub min_times: usize,
    pub asks_model: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Reading {
    pub transcripts: usize,
    pub bytes: u64,
    pub messages: usize,
    /// Left out, because the user later said otherwise.
    pub taken_back: usize,
    /// Left out, because the folder that they were made in is gone.
    pub without_project: usize,
    /// Left out, to stay within memory.
    pub dropped: usize,
    /// The messages that have a cue and no order that is certain.
    pub cued: usize,
    /// Those that are left to the user, as no model was asked.
    pub candidates: Vec<Candidate>,
}

#[derive(Debug, Serialize)]
pub struct Candidate {
    pub text: String,
    pub times: usize,
    #[serde(skip)]
    pub project: usize,
}

/// Least certain first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Sort {
    Cued,
    /// It asks outright to be remembered.
    Request,
    Retraction,
    Order,
}

/// One thing that the user said, in one wording and one project.
#[derive(Clone)]
struct Remark {
    project: usize,
    host: Host,
    sort: Sort,
    /// For a retraction, what it names.
    words: String,
    /// When it was said. A resumed session copies its messages with their times, so those count once.
    times: BTreeSet<DateTime<Utc>>,
}

impl Remark {
    fn last(&self) -> Option<DateTime<Utc>> {
        self.times.last().copied()
    }
}

struct Tally<'a> {
    import: &'a mut Import,
    only_here: bool,
    reading: Reading,
    contexts: HashMap<PathBuf, Option<usize>>,
    remarks: HashMap<(usize, Sort, String), Remark>,
}

fn transcripts(env: &Environment, hosts: &[Host]) -> Vec<(Host, PathBuf)> {
    let of_host = |host: Host| {
        let files = host.folder(env).map(|folder| transcript::files(host, &folder));
        files.unwrap_or_default().into_iter().map(move |path| (host, path))
    };
    Host::ALL.into_iter().filter(|host| hosts.is_empty() || hosts.contains(host)).flat_map(of_host).collect()
}

pub fn gather(import: &mut Import, filter: &Filter) -> Result<Reading> {
    let files = transcripts(&import.here().env, &filter.hosts);
    let bytes = files.iter().filter_map(|(_, path)| path.metadata().ok()).map(|metadata| metadata.len()).sum();
    let reading = Reading { transcripts: files.len(), bytes, ..Reading::default() };
    let mut tally =
        Tally { import, only_here: filter.only_here, reading, contexts: HashMap::new(), remarks: HashMap::new() };
    // It draws only on a terminal.
    let style = ProgressStyle::with_template("Reading transcripts {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let progress = ProgressBar::new(bytes).with_style(style);
    for (host, path) in files {
        let read = File::open(&path).and_then(|file| {
            transcript::read(host, BufReader::with_capacity(1 << 16, progress.wrap_read(file)), |said| {
                tally.hear(host, said)
            })
        });
        tally.import.notes.extend(read.err().map(|error| format!("Skipped {}: {error}.", path.display())));
    }
    progress.finish_and_clear();
    let env = tally.import.here().env.clone();
    for host in Host::ALL.into_iter().filter(|host| filter.hosts.is_empty() || filter.hosts.contains(host)) {
        match host.setup().history.map_or(Ok(0), |read| read(&env, &mut |said| tally.hear(host, said))) {
            Ok(sessions) => tally.reading.transcripts += sessions,
            Err(error) => tally.import.notes.push(format!("Skipped {error:#}.")),
        }
    }
    let Tally { import, mut reading, remarks, .. } = tally;
    let mut remarks: Vec<Remark> = remarks.into_values().collect();
    remarks.sort_by(|a, b| {
        (b.sort, b.times.len(), b.last(), &a.words, a.project).cmp(&(
            a.sort,
            a.times.len(),
            a.last(),
            &b.words,
            b.project,
        ))
    });
    let (retractions, others): (Vec<Remark>, Vec<Remark>) =
        remarks.into_iter().partition(|it| it.sort == Sort::Retraction);
    let (orders, mut cued): (Vec<Remark>, Vec<Remark>) = others.into_iter().partition(|it| it.sort == Sort::Order);
    let mut stated = orders.into_iter().map(|it| Ok((Draft::from_text(&it.words)?, it))).collect::<Result<Vec<_>>>()?;
    reading.cued = cued.len();
    if filter.asks_model {
        reading.dropped += cued.drain(cued.len().min(MAX_FOR_MODEL)..).count();
        stated.extend(ask_model(import, &cued)?);
    } else {
        cued.retain(|it| it.times.len() >= filter.min_times && it.words.chars().count() <= MAX_DESCRIPTION);
        let candidate = |it: Remark| Candidate { text: it.words, times: it.times.len(), project: it.project };
        reading.candidates = cued.into_iter().take(MAX_FOR_USER).map(candidate).collect();
    }
    let mut standing = standing(import, stated, &retractions, &mut reading)?;
    standing.retain(|(_, remark)| remark.times.len() >= filter.min_times);
    standing.sort_by_key(|(_, remark)| Reverse((remark.times.len(), remark.last())));
    for (draft, remark) in &standing {
        let arrival = arrival_of(import, draft, remark)?;
        import.arrivals.push(arrival);
    }
    Ok(reading)
}

/// Each message goes only to the host that it was typed into.
fn ask_model(import: &mut Import, cued: &[Remark]) -> Result<Vec<(Draft, Remark)>> {
    let mut parts = Vec::new();
    for host in Host::ALL {
        let mut own: Vec<&Remark> = cued.iter().filter(|it| it.host == host).collect();
        if !own.is_empty() && host.program(&import.here().env).is_err() {
            import.notes.push(format!("Not read: {} of {host}, which is not on PATH.", count(own.len(), "message")));
            continue;
        }
        // Oldest first, so that new sessions leave the earlier parts as they were.
        own.sort_by_key(|it| (it.times.first(), &it.words));
        let lines: Vec<String> = own.iter().map(|it| format!("- {}\n", it.words)).collect();
        parts.extend(model::in_parts(lines.iter().map(String::as_str)).into_iter().map(|text| Part {
            host,
            task: MESSAGES,
            text,
        }));
    }
    let quotes: Vec<Quote> = cued.iter().map(|it| Quote::of(&it.words)).collect();
    let mut reader =
        Reader::announce(&import.contexts[0], &format!("{} of yours", count(cued.len(), "past message")), &parts)?;
    let mut found = Vec::new();
    for part in &parts {
        let is_sent = |(remark, _): &(&Remark, &Quote)| remark.host == part.host && part.text.contains(&remark.words);
        let source = |quote: &str| {
            let quote = Quote::of(quote);
            cued.iter().zip(&quotes).filter(is_sent).find(|(_, own)| quote.is_in(own)).map(|(remark, _)| remark.clone())
        };
        found.extend(reader.read(part, source)?);
    }
    import.notes.append(&mut reader.notes);
    Ok(found)
}

impl Tally<'_> {
    fn hear(&mut self, host: Host, said: Said) {
        let project = said.folder.and_then(|folder| self.project_of(folder));
        let message = (!self.only_here || project == Some(0)).then(|| Message::of(&redact(&said.text))).flatten();
        let Some(message) = message else { return };
        self.reading.messages += 1;
        let time = said.time.unwrap_or(DateTime::UNIX_EPOCH + chrono::TimeDelta::seconds(self.reading.messages as i64));
        for (sort, words) in remarks_in(&message, said.after.is_some()) {
            let Some(project) = project else {
                self.reading.without_project += usize::from(sort == Sort::Order);
                continue;
            };
            let key = (project, sort, text::slug(&words, 200));
            let remark =
                self.remarks.entry(key).or_insert(Remark { project, host, sort, words, times: BTreeSet::new() });
            remark.times.insert(time);
            if remark.times.len() > MAX_TIMES {
                remark.times.pop_first();
            }
        }
        if self.remarks.len() > MAX_REMARKS {
            self.drop_the_weakest();
        }
    }

    /// A deleted worktree or subfolder still belongs to the repository around it.
    fn project_of(&mut self, folder: PathBuf) -> Option<usize> {
        let import = &mut *self.import;
        *self.contexts.entry(folder).or_insert_with_key(|folder| {
            let project = folder.is_absolute().then(|| import.project_at(folder))?;
            import.contexts[project].project.root.is_dir().then_some(project)
        })
    }

    fn drop_the_weakest(&mut self) {
        let mut all: Vec<_> = self.remarks.drain().collect();
        all.sort_by_key(|(_, it)| Reverse((it.sort, it.times.len(), it.last())));
        self.reading.dropped += all.split_off(MAX_REMARKS * 3 / 4).len();
        self.remarks = all.into_iter().collect();
    }
}

fn remarks_in(message: &Message, after_tool_call: bool) -> Vec<(Sort, String)> {
    match message.request() {
        Some(Request::Forget(named)) => return vec![(Sort::Retraction, named)],
        Some(_) => return Vec::new(),
        None => {}
    }
    let orders: Vec<(Sort, String)> = message.orders().into_iter().map(|order| (Sort::Order, order)).collect();
    let sort = match orders.is_empty().then(|| message.cue(Setting { after_tool_call, ..Setting::default() })).flatten()
    {
        Some(Cue::Remember(_)) => Sort::Request,
        Some(Cue::Other) => Sort::Cued,
        _ => return orders,
    };
    vec![(sort, clip(&one_line(&message.prose()), MAX_MESSAGE))]
}

/// Joins the wordings of one rule, and leaves out what the user later reversed or withdrew.
fn standing(
    import: &Import,
    mut stated: Vec<(Draft, Remark)>,
    retractions: &[Remark],
    reading: &mut Reading,
) -> Result<Vec<(Draft, Remark)>> {
    stated.sort_by_key(|(_, remark)| Reverse(remark.last()));
    let withdrawn: Vec<_> = retractions.iter().flat_map(|it| bans_on(&it.words).map(move |ban| (ban, it))).collect();
    let (mut kept, mut later) = (Vec::<(Draft, Remark)>::new(), Pool::<(Option<usize>, usize)>::default());
    for (draft, remark) in stated {
        let rule = arrival_of(import, &draft, &remark)?.rule;
        let place = Some(remark.project).filter(|_| rule.shelf != ShelfKind::Global);
        let relatives = later.relatives(&rule, |(other, _)| *other == place || other.is_none());
        let is_withdrawn = withdrawn.iter().any(|(ban, it)| {
            it.last() >= remark.last()
                && (place.is_none() || it.project == remark.project)
                && relation::bans_all_of(&rule.fingerprint, ban)
                && !compare::bans_more_than(&rule, ban)
        });
        if is_withdrawn || relatives.iter().any(|(relation, ..)| *relation == Relation::Opposes) {
            reading.taken_back += 1;
        } else if let Some((.., (_, at))) = relatives.first() {
            kept[*at].1.times.extend(remark.times);
        } else {
            later.add(rule, (place, kept.len()));
            kept.push((draft, remark));
        }
    }
    Ok(kept)
}

fn arrival_of(import: &Import, draft: &Draft, remark: &Remark) -> Result<Arrival> {
    let times = remark.times.len();
    let day = |time: Option<&DateTime<Utc>>| {
        text::day(*time.filter(|it| it.timestamp() > 1 << 30).unwrap_or(&import.here().now))
    };
    let mut draft = draft.clone();
    draft.reason.get_or_insert_with(|| {
        format!("The user said so {}, last on {}.", count(times, "time"), day(remark.times.last()))
    });
    let arrival = import.arrival_of(remark.project, &draft, |document| {
        document.set("created", &day(remark.times.first()));
        document.set("priority_tier", &if times > 1 { 1 } else { 2 });
        document.set("imported_from", &"history");
    })?;
    Ok(arrival.said(times))
}

pub(super) fn offer(env: &Environment) -> Option<String> {
    let sessions = Some(transcripts(env, &[]).len()).filter(|sessions| *sessions > 0)?;
    Some(format!(
        "Found {}. To bring in the corrections you made there: `tellonce import history`",
        count(sessions, "past session")
    ))
}
