//! `tellonce rule …`.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Report, table};
use crate::check::{Fingerprint, gate};
use crate::environment::Environment;
use crate::redact::{excerpt, redact, seal, unseal};
use crate::resolve::Resolution;
use crate::rule::{Confidence, Enforcement, Rule, ShelfKind, Status, word};
use crate::rulebook::{Draft, Rulebook, Saving, cite};
use crate::store::Document;
use crate::store::rule_file::{self, SideFingerprints};
use crate::text::{clip, count, map_texts, one_line};
use crate::{files, host, yaml};

#[derive(Debug, Default)]
pub struct NewRule {
    pub text: String,
    pub reason: Option<String>,
    pub everywhere: bool,
    /// Noticed, and not stated outright, so it only warns until the user confirms it.
    pub unsure: bool,
    /// YAML.
    pub fingerprint: Option<String>,
}

pub(super) fn as_json(book: &Rulebook, rule: &Rule) -> Value {
    json!({
        "atomic_id": rule.atomic_id,
        "uid": rule.uid,
        "description": rule.description,
        "scope": book.scope(rule.shelf),
        "type": rule.kind,
        "domain": rule.domain,
        "condition": rule.condition,
        "confidence": rule.confidence,
        "tier": rule.tier,
        "status": rule.status,
        "enforcement": rule.enforcement,
        "has_check": rule.has_checks(),
        "stops": rule.has_checks().then(|| rule.fingerprint.describe()),
        "imported_from": rule.origin.as_ref().map(|origin| &origin.source),
        "created": rule.created,
        "updated": rule.updated,
        "path": book.shelf(rule.shelf).path_of(rule).to_string_lossy(),
    })
}

fn confirmed(book: &Rulebook, saving: &Saving) -> Report {
    let line = book.confirmation(saving);
    let replaced: Vec<&String> = saving.replaced.iter().map(|rule| &rule.atomic_id).collect();
    let rule = as_json(book, &saving.rule);
    Report::new(
        &line,
        json!({"resolution": saving.resolution, "rule": rule, "replaced": replaced, "replay": saving.replay, "confirmation_text": line}),
    )
}

pub fn add(env: &Environment, new: &NewRule) -> Result<Report> {
    let mut draft = Draft::from_text(&new.text)?;
    if let Some(source) = &new.fingerprint {
        draft.set_fingerprint(Draft::admit_fingerprint(source)?);
    }
    draft.reason = new.reason.as_ref().map(|reason| clip(&one_line(&redact(reason)), 2000)).or(draft.reason);
    draft.shelf = if new.everywhere { ShelfKind::Global } else { draft.shelf };
    draft.confidence = if new.unsure { Confidence::Medium } else { Confidence::High };
    let book = Rulebook::open_to_change(env)?;
    let saving = book.save(&draft)?;
    let (host, session) = host::calling_session(env).unzip();
    let session = session.unwrap_or_default();
    let stamp = book.stamp(host, session, crate::store::session::Session::read(&book.store, session).turn);
    book.project.observations().append(&book.observation(stamp, &draft, &saving))?;
    book.sight(session, &draft, Some(&saving.rule))?;
    let mut report = confirmed(&book, &saving);
    if saving.resolution == Resolution::Noop
        && new.fingerprint.is_some()
        && saving.rule.fingerprint.checks != draft.fingerprint.illustrated().checks
    {
        report.text += &format!(
            "\nIt keeps its own fingerprint; `tellonce rule add --id {} --fingerprint` replaces that.",
            saving.rule.atomic_id
        );
    }
    Ok(report)
}

pub fn set_fingerprint(env: &Environment, id: &str, source: &str) -> Result<Report> {
    let fingerprint = Draft::admit_fingerprint(source)?;
    ensure!(
        fingerprint != Fingerprint::default(),
        "the fingerprint is empty; to stop checking a rule, use `tellonce rule set {id} off`"
    );
    let book = Rulebook::open_to_change(env)?;
    Ok(confirmed(&book, &book.set_fingerprint(&book.active_rule(id)?, &fingerprint)?))
}

/// What happens when a rule is broken, in a word.
pub(super) fn treatment(rule: &Rule) -> String {
    match rule.status {
        Status::Active if rule.has_checks() => rule.enforcement.to_string(),
        Status::Active => "remind".to_owned(),
        inactive => word(&inactive),
    }
}

pub fn list(env: &Environment, all: bool) -> Result<Report> {
    let book = Rulebook::open_current(env)?;
    let rules = if all { book.all()? } else { book.active()? };
    let row = |rule: &Rule| [rule.atomic_id.clone(), word(&rule.shelf), treatment(rule), clip(&rule.description, 100)];
    let mut text =
        table([["ID", "SCOPE", "EFFECT", "RULE"].map(String::from)].into_iter().chain(rules.iter().map(row)));
    if rules.is_empty() {
        text = "No rules yet. Correct your agent (\"use uv, not pip\"), or run `tellonce rule add TEXT`.".to_owned();
    }
    text.extend(book.problems()?.iter().map(|problem| format!("\nProblem: {problem}")));
    Ok(Report::new(text, rules.iter().map(|rule| as_json(&book, rule)).collect()))
}

pub fn show(env: &Environment, id: &str) -> Result<Report> {
    let book = Rulebook::open_current(env)?;
    let loaded = book.shelf(book.rule(id)?.shelf).load(&book.rule(id)?)?;
    let rule = &Rule { fingerprint: loaded.rule.fingerprint.redacted().into_owned(), ..loaded.rule.clone() };
    let mut json = as_json(&book, rule);
    let body = redact(loaded.document.body.trim());
    (json["fingerprint"], json["body"], json["problem"]) =
        (json!(rule.fingerprint), json!(body), json!(loaded.problem));
    let facts = [
        ("Rule", Some(cite(rule))),
        ("Scope", Some(book.scope(rule.shelf))),
        ("Kind", Some(format!("{}, {}, {} confidence", word(&rule.kind), word(&rule.domain), word(&rule.confidence)))),
        ("When", rule.condition.clone()),
        ("From", rule.origin.as_ref().map(|origin| origin.source.clone())),
        (
            "Effect",
            Some(if rule.status == Status::Active {
                book.effect(rule)
            } else {
                format!("None: it is {}.", word(&rule.status))
            }),
        ),
        ("Problem", loaded.problem.clone()),
        ("File", Some(book.shelf(rule.shelf).path_of(rule).display().to_string())),
    ];
    let facts = table(facts.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?])));
    let fingerprint =
        if rule.fingerprint == Fingerprint::default() { String::new() } else { yaml::write(&rule.fingerprint) };
    Ok(Report::new(format!("{facts}\n\n{body}\n\n{fingerprint}"), json))
}

/// Opens a copy in the user's editor, and takes it only if it is still a sound rule.
pub fn edit(env: &Environment, id: &str) -> Result<Report> {
    let book = Rulebook::open_to_change(env)?;
    let rule = book.rule(id)?;
    book.ensure_own(&rule)?;
    let shelf = book.shelf(rule.shelf);
    let before = files::read_text(&shelf.path_of(&rule), rule_file::MAX_FILE_BYTES)?;
    let copy = book.store.cache().join("drafts").join(format!("{}-{}", crate::store::records::random_id(), rule.file));
    files::replace_derived(&copy, before.as_bytes())?;
    let editor = env.var("VISUAL").or(env.var("EDITOR")).unwrap_or(if cfg!(windows) { "notepad" } else { "vi" });
    let words = shlex::split(&crate::platform::Platform::CURRENT.with_slashes(editor))
        .filter(|words| !words.is_empty())
        .with_context(|| format!("cannot read the editor command {editor:?}"))?;
    let status = Command::new(&words[0])
        .args(&words[1..])
        .arg(&copy)
        .status()
        .with_context(|| format!("cannot start {editor}; set EDITOR"))?;
    let sealed = seal(&files::read_text(&copy, rule_file::MAX_FILE_BYTES)?);
    files::replace_derived(&copy, sealed.as_bytes())?;
    // A secret that the user had put in the file themselves stays.
    let after = unseal(&sealed, std::slice::from_ref(&before));
    let mut remark = None;
    let mut take = || {
        ensure!(status.success(), "{editor} ended with {status}");
        let loaded =
            rule_file::read(Document::parse(&after), &rule.file, rule.shelf, &SideFingerprints::read(&shelf.folder))?;
        loaded.problem.map_or(Ok(()), |problem| {
            Err(anyhow::anyhow!(problem.split(". The rule only").next().unwrap_or_default().to_owned()))
        })?;
        let mut transaction = book.store.begin(&book.shelves)?;
        ensure!(transaction.read(&shelf.path_of(&rule))?.as_ref() == Some(&before), "the rule was changed meanwhile");
        let edited = book.edit(&mut transaction, &rule, |document| {
            *document = loaded.document;
            remark = loaded.rule.is_reworded.then(|| book.follow_words(document, &loaded.rule)).flatten();
        })?;
        transaction.commit(&format!("editing {}", rule.atomic_id), book.now).map(|()| edited)
    };
    let edited = take()
        .map_err(|error| anyhow::anyhow!("{error:#}. Nothing was changed; your version is in {}", copy.display()))?;
    std::fs::remove_file(&copy)?;
    let text = if after == before {
        "No change.".to_owned()
    } else {
        format!("Updated {}. {}{}", cite(&edited), book.effect(&edited), remark.unwrap_or_default())
    };
    Ok(Report::new(text, as_json(&book, &edited)))
}

/// Tries a rule's fingerprint, or one that is not saved yet, on its examples and on the recent tool calls.
pub fn test(env: &Environment, id: Option<&str>, source: Option<&str>) -> Result<Report> {
    let book = Rulebook::open_current(env)?;
    let (fingerprint, words) = match (id.map(|id| book.rule(id)).transpose()?, source) {
        (rule, Some(source)) => (yaml::parse(source)?, rule.map(|rule| rule.description).unwrap_or_default()),
        (Some(rule), None) => {
            let loaded = book.shelf(rule.shelf).load(&rule)?;
            let as_written = loaded.document.raw("fingerprint").filter(|_| loaded.problem.is_some()).map(yaml::parse);
            let broken = || loaded.problem.clone().unwrap_or_default();
            (as_written.transpose().with_context(broken)?.unwrap_or(loaded.rule.fingerprint), rule.description)
        }
        (None, None) => bail!(super::Usage("name a rule, or give --fingerprint FILE".into())),
    };
    let fingerprint: Fingerprint = fingerprint;
    let trials: Vec<gate::Trial> = gate::try_examples(&fingerprint).collect();
    let refusal = gate::test_examples(&fingerprint)
        .err()
        .map(|fault| source.map_or(fault.reason.clone(), |source| fault.locate(source)));
    let replay = book.replay(&fingerprint);
    let too_wide = replay.is_too_wide(&fingerprint, &words);
    let row = |trial: &gate::Trial| {
        let (result, wish) =
            (if trial.passed() { "ok" } else { "FAILED" }, if trial.must_block { "block" } else { "allow" });
        [result.to_owned(), wish.to_owned(), excerpt(&trial.example.to_string(), 140)]
    };
    let mut lines = vec![format!("Stops {}.\n", fingerprint.describe()), table(trials.iter().map(row))];
    lines.extend(refusal.iter().map(|reason| format!("\nRefused: {reason}.")));
    lines.push(match replay.calls {
        0 => "\nReplay: no recent call to try it on. Replies, commit messages and the content of files are not logged."
            .to_owned(),
        calls => format!("\nReplay: it would have stopped {} of the last {}.", replay.stopped, count(calls, "call")),
    });
    lines.extend(replay.samples.iter().map(|sample| format!("  {}", excerpt(sample, 140))));
    lines.extend(too_wide.then(|| "That is over a fifth, so a new rule with this check starts at `warn`.".to_owned()));
    let text = if fingerprint.checks.is_empty() {
        "There is no check to test: this is a reminder.".to_owned()
    } else {
        lines.join("\n")
    };
    let json = json!({"passed": refusal.is_none(), "refusal": refusal, "examples": trials, "replay": replay, "too_wide": too_wide});
    Ok(Report { is_clean: refusal.is_none(), ..Report::new(redact(&text), map_texts(json, &redact)) })
}

pub fn set(env: &Environment, id: &str, enforcement: Enforcement) -> Result<Report> {
    let book = Rulebook::open_to_change(env)?;
    let rule = book.set_enforcement(&book.active_rule(id)?, enforcement)?;
    Ok(Report::new(format!("{} is set to {enforcement}. {}", cite(&rule), book.effect(&rule)), as_json(&book, &rule)))
}

/// `wanted` is an id, or words of the rule. With words, nothing happens until `agrees` has seen the matches.
pub fn forget(
    env: &Environment,
    wanted: &str,
    permanently: bool,
    agrees: impl FnOnce(&str) -> Result<bool>,
) -> Result<Report> {
    let book = Rulebook::open_to_change(env)?;
    let by_id = book.rule(wanted);
    let is_by_id = by_id.is_ok();
    let rules = match by_id {
        Ok(rule) if rule.status == Status::Archived && !permanently => {
            bail!("{} is archived already; --permanently deletes it", cite(&rule))
        }
        Ok(rule) => vec![rule],
        Err(error) if !wanted.contains(' ') && wanted.matches('-').count() == 2 => return Err(error),
        Err(_) => book.matching(wanted)?,
    };
    ensure!(!rules.is_empty(), "no rule matches {wanted:?}; `tellonce rule list` shows them");
    let listed: String = rules.iter().map(|rule| format!("  {}\n", cite(rule))).collect();
    let question =
        format!("{listed}{} {}?", if permanently { "Delete for good" } else { "Forget" }, count(rules.len(), "rule"));
    if (permanently || !is_by_id) && !agrees(&question)? {
        return Ok(Report::new("Nothing was changed.", json!({"forgotten": [], "permanently": permanently})));
    }
    if permanently { rules.iter().try_for_each(|rule| book.delete_for_good(rule)) } else { book.archive(&rules) }?;
    let text = if permanently {
        format!("Deleted, also from the logs and the undo history:\n{listed}")
    } else {
        format!("Forgot:\n{listed}Undo: `tellonce undo`")
    };
    let forgotten: Vec<&String> = rules.iter().map(|rule| &rule.atomic_id).collect();
    Ok(Report::new(text, json!({"forgotten": forgotten, "permanently": permanently})))
}
