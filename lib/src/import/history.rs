//! The corrections that the user has already made, from the hosts' transcripts.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Local, Utc};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::plan::{Arrival, Import};
use super::pool::Pool;
use crate::environment::Environment;
use crate::host::Host;
use crate::host::transcript::{self, Said};
use crate::notice::{self, Confidence, LastAction, Signal, SignalKind};
use crate::redact::redact;
use crate::resolve::{self, Relation};
use crate::rule::{Rule, ShelfKind};
use crate::rulebook::Draft;
use crate::text::{self, clip, count};

/// These three bound the memory, whatever the size of the transcripts.
const MAX_REMARKS: usize = 5000;
const MAX_TIMES: usize = 1000;
const MAX_PASSAGE: usize = 2000;
/// A message with more rules than this is a pasted document, or a prompt that a script sent.
const MAX_SIGNALS: usize = 8;

pub struct Filter {
    /// Empty means all.
    pub hosts: Vec<Host>,
    pub only_here: bool,
    pub min_times: usize,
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
}

/// One thing that the user said, in one wording and one project.
struct Remark {
    book: usize,
    signal: Signal,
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
    books: HashMap<PathBuf, Option<usize>>,
    remarks: HashMap<(Option<usize>, String), Remark>,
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
        Tally { import, only_here: filter.only_here, reading, books: HashMap::new(), remarks: HashMap::new() };
    // It draws only on a terminal.
    let style = ProgressStyle::with_template("Reading transcripts {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let progress = ProgressBar::new(bytes).with_style(style);
    for (host, path) in files {
        let read = File::open(&path).and_then(|file| {
            transcript::read(host, BufReader::with_capacity(1 << 16, progress.wrap_read(file)), |said| tally.hear(said))
        });
        tally.import.notes.extend(read.err().map(|error| format!("Skipped {}: {error}.", path.display())));
    }
    progress.finish_and_clear();
    let Tally { import, mut reading, remarks, .. } = tally;
    let mut standing = standing(import, remarks.into_values().collect(), &mut reading)?;
    standing.retain(|it| {
        it.times.len() >= filter.min_times.max(if it.signal.confidence == Confidence::High { 1 } else { 2 })
    });
    standing.sort_by_key(|remark| Reverse((remark.times.len(), remark.last())));
    for remark in &standing {
        let arrival = arrival_of(import, remark)?;
        import.arrivals.push(arrival);
    }
    Ok(reading)
}

impl Tally<'_> {
    fn hear(&mut self, said: Said) {
        let book = said.folder.and_then(|folder| self.book_of(folder));
        if self.only_here && book != Some(0) {
            return;
        }
        let after = said.after.map(|action| match action {
            LastAction::Ran(line) => LastAction::Ran(clip(&redact(&line), MAX_PASSAGE)),
            LastAction::Changed(path) => LastAction::Changed(redact(&path)),
        });
        let reading = notice::read(&redact(&said.text), after.as_ref());
        self.reading.messages += usize::from(reading.from_user);
        if reading.signals.len() > MAX_SIGNALS {
            return;
        }
        let time = said.time.unwrap_or(DateTime::UNIX_EPOCH + chrono::TimeDelta::seconds(self.reading.messages as i64));
        for mut signal in reading.signals.into_iter().filter(|signal| signal.confidence > Confidence::Low) {
            let Some(book) = book.or(signal.everywhere.then_some(0)) else {
                self.reading.without_project += 1;
                continue;
            };
            signal.passage = clip(&signal.passage, MAX_PASSAGE);
            signal.statement = clip(&signal.statement, MAX_PASSAGE);
            signal.reason = signal.reason.map(|reason| clip(&reason, MAX_PASSAGE));
            let key = (Some(book).filter(|_| !signal.everywhere), text::slug(&signal.statement, 200));
            let remark = self.remarks.entry(key).or_insert(Remark { book, signal, times: BTreeSet::new() });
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
    fn book_of(&mut self, folder: PathBuf) -> Option<usize> {
        let import = &mut *self.import;
        *self.books.entry(folder).or_insert_with_key(|folder| {
            let book = folder.is_absolute().then(|| import.book_at(folder))?;
            import.books[book].project.root.is_dir().then_some(book)
        })
    }

    fn drop_the_weakest(&mut self) {
        let mut all: Vec<_> = self.remarks.drain().collect();
        all.sort_by_key(|(_, it)| Reverse((it.times.len(), it.signal.confidence, it.last())));
        self.reading.dropped += all.split_off(MAX_REMARKS * 3 / 4).len();
        self.remarks = all.into_iter().collect();
    }
}

/// Joins the wordings of one rule, and leaves out what the user later reversed or withdrew.
fn standing(import: &Import, mut remarks: Vec<Remark>, reading: &mut Reading) -> Result<Vec<Remark>> {
    remarks.sort_by(|a, b| (b.last(), &a.signal.statement, a.book).cmp(&(a.last(), &b.signal.statement, b.book)));
    let (mut kept, mut retractions) = (Vec::<Remark>::new(), Vec::<Remark>::new());
    let mut later = Pool::<(Option<usize>, usize)>::default();
    for remark in remarks {
        if remark.signal.kind == SignalKind::Retraction {
            retractions.push(remark);
            continue;
        }
        let rule = arrival_of(import, &remark)?.rule;
        let place = Some(remark.book).filter(|_| rule.shelf != ShelfKind::Global);
        let relatives = later.relatives(&rule, |(other, _)| *other == place || other.is_none());
        let is_withdrawn = |it: &Remark| (place.is_none() || it.book == remark.book) && withdraws(&it.signal, &rule);
        if relatives.iter().any(|(relation, ..)| *relation == Relation::Opposes) || retractions.iter().any(is_withdrawn)
        {
            reading.taken_back += 1;
        } else if let Some((.., (_, at))) = relatives.first() {
            let same = &mut kept[*at];
            same.times.extend(remark.times);
            same.signal.confidence = same.signal.confidence.max(remark.signal.confidence);
        } else {
            later.add(rule, (place, kept.len()));
            kept.push(remark);
        }
    }
    Ok(kept)
}

fn withdraws(retraction: &Signal, rule: &Rule) -> bool {
    !resolve::best_matches(&notice::topic_words(&retraction.passage), vec![rule.clone()]).is_empty()
}

fn arrival_of(import: &Import, remark: &Remark) -> Result<Arrival> {
    let times = remark.times.len();
    let day = |time: Option<&DateTime<Utc>>| {
        let time = time.filter(|time| time.timestamp() > 1 << 30).unwrap_or(&import.here().now);
        time.with_timezone(&Local).date_naive().to_string()
    };
    let mut draft = Draft::of(&remark.signal);
    draft.reason.get_or_insert_with(|| {
        format!("The user said so {}, last on {}.", count(times, "time"), day(remark.times.last()))
    });
    let arrival = import.arrival_of(remark.book, &draft, |document| {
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
