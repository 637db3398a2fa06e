//! Reads every rule file afresh, finds what is wrong with it, and mends what can be mended without guessing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::cite;
use crate::base::frontmatter::Document;
use crate::base::{files, text};
use crate::context::Context;
use crate::habits::kinship;
use crate::language::compare;
use crate::rulebook::findings::{Finding, Flaw, Remedy, current_type, inspect};
use crate::rulebook::save;
use crate::rules::id::RuleId;
use crate::rules::relation::Relation;
use crate::rules::rule::{Rule, ShelfKind, Status, id_prefix};
use crate::store::python::fingerprints::SideFingerprints;
use crate::store::rule_file::{self};
use crate::store::transaction::Transaction;

/// Stands in for a missing id, so that the rest of the file can be read.
const NO_ID: &str = "no-id";
/// A key that more rules share than this says nothing about which of them are related.
const MAX_SHARING: usize = 60;

pub struct Audited {
    pub path: PathBuf,
    /// None if the file cannot be read as a rule.
    pub rule: Option<Rule>,
    pub document: Document,
    pub findings: Vec<Finding>,
    text: String,
}

pub struct Audit {
    /// The global shelf first, and on a shelf the oldest rule first.
    pub files: Vec<Audited>,
    /// Rules on one subject that could be one, by their ids.
    pub fragments: Vec<[RuleId; 2]>,
}

impl Audited {
    pub fn active(&self) -> Option<&Rule> {
        self.rule.as_ref().filter(|rule| rule.status == Status::Active)
    }

    pub fn id(&self) -> Option<&str> {
        self.rule.as_ref().map(|rule| rule.atomic_id.as_str()).filter(|id| *id != NO_ID)
    }
}

/// Writes nothing, and does not use the index.
pub fn audit(cx: &Context) -> Audit {
    let mut files = Vec::new();
    for kind in [ShelfKind::Global, ShelfKind::Project] {
        let folder = &cx.rules.shelf(kind).folder;
        let side = SideFingerprints::read(folder);
        let entries = walkdir::WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name();
        let is_rule = |entry: &walkdir::DirEntry| entry.file_name().to_str().is_some_and(rule_file::is_rule_file);
        let mut read: Vec<Audited> =
            entries.into_iter().flatten().filter(is_rule).map(|it| read_afresh(cx, it.path(), kind, &side)).collect();
        read.sort_by_key(|file| file.rule.as_ref().map(|rule| (rule.created, rule.atomic_id.clone())));
        files.extend(read);
    }
    find_duplicate_ids(&mut files);
    let fragments = find_relatives(&mut files);
    Audit { files, fragments }
}

fn read_afresh(cx: &Context, path: &Path, kind: ShelfKind, side: &SideFingerprints) -> Audited {
    let mut file = Audited {
        path: path.to_owned(),
        rule: None,
        document: Document::default(),
        findings: Vec::new(),
        text: String::new(),
    };
    let loaded = files::read_text(path, rule_file::MAX_FILE_BYTES).and_then(|text| {
        (file.document, file.text) = (Document::parse(&text), text);
        let mut readable = file.document.clone();
        if readable.word("atomic_id").is_none() {
            readable.set("atomic_id", &NO_ID);
        }
        rule_file::read(readable, &path.file_name().unwrap_or_default().to_string_lossy(), kind, side)
    });
    let problem = match loaded {
        Ok(loaded) => {
            file.rule = Some(loaded.rule);
            loaded.problem
        }
        Err(error) => Some(format!("{error:#}")),
    };
    let problem = problem.map(|problem| text::one_line(&crate::base::redact::redact(&problem)));
    file.findings.extend(problem.map(|problem| Finding::new(Flaw::Unreadable, problem, None)));
    if let Some(rule) = file.active().cloned() {
        if file.id().is_none() {
            file.findings.push(Finding::new(Flaw::MissingId, "no `atomic_id`, so it is not used", Some(Remedy::NewId)));
        }
        let modified = std::fs::metadata(path).and_then(|metadata| metadata.modified());
        let written = modified.map_or_else(|_| cx.today(), |time| text::day(time.into()));
        file.findings.extend(inspect(&rule, &file.document, &cx.scope(kind), written));
    }
    file
}

/// Applies every remedy, as one change that `undo` reverses. Returns how many there were.
pub fn mend(cx: &Context, audit: &Audit) -> Result<usize> {
    let mut transaction = cx.begin()?;
    let mut mended = 0;
    for file in &audit.files {
        let remedies: Vec<&Remedy> = file.findings.iter().filter_map(|finding| finding.remedy.as_ref()).collect();
        if let Some(rule) = file.rule.as_ref().filter(|_| !remedies.is_empty()) {
            mend_file(cx, &mut transaction, file, rule, &remedies)?;
            mended += remedies.len();
        }
    }
    transaction.commit(&format!("the audit's {}", text::count(mended, "change")), cx.now)?;
    Ok(mended)
}

fn mend_file(
    cx: &Context,
    transaction: &mut Transaction,
    file: &Audited,
    rule: &Rule,
    remedies: &[&Remedy],
) -> Result<()> {
    let is_unchanged = transaction.read(&file.path)?.as_ref() == Some(&file.text);
    ensure!(is_unchanged, "{} changed during the audit, so nothing was mended; run it again", file.path.display());
    let (mut document, mut stem) = (file.document.clone(), None);
    for remedy in remedies {
        match remedy {
            Remedy::Set(key, value) => document.set(key, value),
            Remedy::Rename(name) => stem = Some(name),
            Remedy::NewId => {
                let prefix = id_prefix(rule.domain, current_type(rule));
                document.set("atomic_id", &transaction.next_id(&prefix, &cx.rules.shelves)?);
                // A fingerprint in a file beside it is keyed by the old id.
                if document.raw("fingerprint").is_none() && rule.fingerprint != Default::default() {
                    document.set("fingerprint", &rule.fingerprint);
                }
            }
        }
    }
    let Some(stem) = stem else { return transaction.write(&file.path, document.to_string()) };
    transaction.remove(&file.path)?;
    save::shelve(cx, transaction, rule.shelf, stem, document).map(drop)
}

/// The oldest active rule keeps the id.
fn find_duplicate_ids(files: &mut [Audited]) {
    let mut owners: BTreeMap<RuleId, String> = BTreeMap::new();
    for file in files {
        let Some(rule) = file.active().filter(|_| file.id().is_some()) else { continue };
        let owner = owners.entry(rule.atomic_id.clone()).or_insert_with(|| file.path.display().to_string());
        if Path::new(owner) != file.path {
            file.findings.push(Finding::new(
                Flaw::DuplicateId,
                format!("its id is also that of {owner}"),
                Some(Remedy::NewId),
            ));
        }
    }
}

/// Marks the later of two duplicates, and returns the pairs that are only on one subject.
fn find_relatives(files: &mut [Audited]) -> Vec<[RuleId; 2]> {
    let mut by_key: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (at, rule) in files.iter().enumerate().filter_map(|(at, file)| Some((at, file.active()?))) {
        for key in compare::keys_of(&rule.description, &rule.fingerprint) {
            by_key.entry(key).or_default().push(at);
        }
    }
    let mut pairs = BTreeSet::new();
    for sharing in by_key.values().filter(|sharing| sharing.len() <= MAX_SHARING) {
        for (place, later) in sharing.iter().enumerate() {
            pairs.extend(sharing[..place].iter().map(|earlier| (*later, *earlier)));
        }
    }
    let mut fragments = Vec::new();
    let is_duplicate = |file: &Audited| file.findings.iter().any(|finding| finding.flaw == Flaw::LikelyDuplicate);
    for (later, earlier) in pairs {
        let (Some(new), Some(old)) = (files[later].active(), files[earlier].active()) else { continue };
        if is_duplicate(&files[later]) || is_duplicate(&files[earlier]) {
            continue;
        }
        let is_joinable = |relation| matches!(relation, Relation::Extends | Relation::Covered);
        if kinship::is_duplicate(new, old) {
            let has_its_id = !files[earlier].findings.iter().any(|finding| finding.remedy == Some(Remedy::NewId));
            let remedy = (has_its_id && kinship::is_redundant(new, old))
                .then(|| Remedy::Set("superseded_by", old.atomic_id.to_string()));
            let finding = Finding::new(Flaw::LikelyDuplicate, format!("likely a duplicate of {}", cite(old)), remedy);
            files[later].findings.push(finding);
        } else if is_joinable(kinship::relate(new, old)) || is_joinable(kinship::relate(old, new)) {
            fragments.push([old.atomic_id.clone(), new.atomic_id.clone()]);
        }
    }
    fragments
}
