//! `tellonce rule …`.

use std::process::Command;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Report, table};
use crate::base::environment::Environment;
use crate::base::frontmatter::Document;
use crate::base::redact::{excerpt, redact, seal, unseal};
use crate::base::text::{clip, count, map_texts, one_line};
use crate::base::{files, yaml};
use crate::context::Context;
use crate::hosts;
use crate::rulebook::{Draft, Saving, change, cite, confirmation, learning, naming, open, rewording, save};
use crate::rules::check::{Fingerprint, gate};
use crate::rules::id::RuleId;
use crate::rules::rule::{Confidence, Domain, Enforcement, Resolution, Rule, ShelfKind, Status, date, word};
use crate::store::python::fingerprints::SideFingerprints;
use crate::store::rule_file::{self};
use crate::store::wording::Writer;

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

/// Which rules to list. A rule must meet every field, and any one entry of a list that is not empty.
#[derive(Debug, Default)]
pub struct Filter {
    /// Also the superseded and archived ones.
    pub all: bool,
    pub scopes: Vec<ShelfKind>,
    /// A rule without a check has no level.
    pub levels: Vec<Enforcement>,
    pub domains: Vec<Domain>,
    pub has_check: Option<bool>,
    /// Each of its words is in the rule's id or text, in any letter case.
    pub words: String,
}

impl Filter {
    fn admits(&self, rule: &Rule) -> bool {
        let text = format!("{} {}", rule.atomic_id, rule.description).to_lowercase();
        (self.scopes.is_empty() || self.scopes.contains(&rule.shelf))
            && (self.levels.is_empty() || (rule.has_checks() && self.levels.contains(&rule.enforcement)))
            && (self.domains.is_empty() || self.domains.contains(&rule.domain))
            && self.has_check.is_none_or(|wanted| wanted == rule.has_checks())
            && self.words.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }
}

/// Each rule once, however often it is named. One bad id fails them all.
pub(super) fn look_up(ids: &[String], find: impl Fn(&str) -> Result<Rule>) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for id in ids {
        let rule = find(id)?;
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    Ok(rules)
}

/// The JSON for one id is an object, and for several a list of them.
pub(super) fn one_or_several(ids: &[String], mut results: Vec<Value>) -> Value {
    if ids.len() == 1 { results.remove(0) } else { results.into() }
}

pub(super) fn as_json(cx: &Context, rule: &Rule) -> Value {
    json!({
        "atomic_id": rule.atomic_id,
        "uid": rule.uid,
        "description": rule.description,
        "scope": cx.scope(rule.shelf),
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
        "created": date(rule.created),
        "updated": date(rule.updated),
        "path": cx.rules.shelf(rule.shelf).path_of(rule).to_string_lossy(),
    })
}

fn confirmed(cx: &Context, saving: &Saving) -> Report {
    let line = confirmation::confirmation(cx, saving);
    let replaced: Vec<&RuleId> = saving.replaced.iter().map(|rule| &rule.atomic_id).collect();
    let rule = as_json(cx, &saving.rule);
    Report::new(
        &line,
        json!({"resolution": saving.resolution, "rule": rule, "replaced": replaced, "replay": saving.replay, "confirmation_text": line}),
    )
}

pub fn add(env: &Environment, new: &NewRule) -> Result<Report> {
    let mut draft = Draft::from_text(&new.text)?;
    if let Some(source) = &new.fingerprint {
        draft.set_fingerprint(Draft::admit_fingerprint(source)?, typist(env));
    }
    draft.reason = new.reason.as_ref().map(|reason| clip(&one_line(&redact(reason)), 2000)).or(draft.reason);
    draft.shelf = if new.everywhere { ShelfKind::Global } else { draft.shelf };
    draft.confidence = if new.unsure { Confidence::Medium } else { Confidence::High };
    let cx = open::to_change(env)?;
    let saving = save::save(&cx, &draft)?;
    let (host, session) = hosts::calling_session(env).unzip();
    let session = session.unwrap_or_default();
    let stamp = cx.stamp(host, session, crate::store::session::Session::read(&cx.store, session).turn);
    cx.project.observations().append(&confirmation::observation(&cx, stamp, &draft, &saving))?;
    learning::sight(&cx, session, &draft, Some(&saving.rule))?;
    let mut report = confirmed(&cx, &saving);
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

/// Whoever is at this shell.
fn typist(env: &Environment) -> Writer {
    if crate::hosts::calling_session(env).is_some() { Writer::Agent } else { Writer::User }
}

pub fn set_fingerprint(env: &Environment, id: &str, source: &str) -> Result<Report> {
    set_fingerprint_by(env, id, source, typist(env))
}

pub(super) fn set_fingerprint_by(env: &Environment, id: &str, source: &str, writer: Writer) -> Result<Report> {
    let fingerprint = Draft::admit_fingerprint(source)?;
    ensure!(
        fingerprint != Fingerprint::default(),
        "the fingerprint is empty; to stop checking a rule, use `tellonce rule set {id} off`"
    );
    let cx = open::to_change(env)?;
    Ok(confirmed(&cx, &change::set_fingerprint(&cx, &cx.rules.active_by_id(id)?, &fingerprint, writer)?))
}

/// What happens when a rule is broken, in a word.
pub(super) fn treatment(rule: &Rule) -> String {
    match rule.status {
        Status::Active if rule.has_checks() => rule.enforcement.to_string(),
        Status::Active => "remind".to_owned(),
        inactive => word(&inactive),
    }
}

pub fn list(env: &Environment, filter: &Filter) -> Result<Report> {
    let cx = open::current(env)?;
    let mut rules = if filter.all { cx.rules.all()? } else { cx.rules.active()? };
    let total = rules.len();
    rules.retain(|rule| filter.admits(rule));
    let row =
        |rule: &Rule| [rule.atomic_id.to_string(), word(&rule.shelf), treatment(rule), clip(&rule.description, 100)];
    let mut text =
        table([["ID", "SCOPE", "EFFECT", "RULE"].map(String::from)].into_iter().chain(rules.iter().map(row)));
    if total == 0 {
        text = "No rules yet. Correct your agent (\"use uv, not pip\"), or run `tellonce rule add TEXT`.".to_owned();
    } else if rules.is_empty() {
        text = format!("No rule matches, of {total}.");
    }
    text.extend(cx.problems()?.iter().map(|problem| format!("\nProblem: {problem}")));
    Ok(Report::new(text, rules.iter().map(|rule| as_json(&cx, rule)).collect()))
}

pub fn show(env: &Environment, id: &str) -> Result<Report> {
    let cx = open::current(env)?;
    let loaded = cx.rules.shelf(cx.rules.by_id(id)?.shelf).load(&cx.rules.by_id(id)?)?;
    let rule = &Rule { fingerprint: loaded.rule.fingerprint.redacted().into_owned(), ..loaded.rule.clone() };
    let mut json = as_json(&cx, rule);
    let body = redact(loaded.document.body.trim());
    (json["fingerprint"], json["body"], json["problem"]) =
        (json!(rule.fingerprint), json!(body), json!(loaded.problem));
    let facts = [
        ("Rule", Some(cite(rule))),
        ("Scope", Some(cx.scope(rule.shelf))),
        ("Kind", Some(format!("{}, {}, {} confidence", word(&rule.kind), word(&rule.domain), word(&rule.confidence)))),
        ("When", rule.condition.clone()),
        ("From", rule.origin.as_ref().map(|origin| origin.source.clone())),
        (
            "Effect",
            Some(if rule.status == Status::Active {
                confirmation::effect(&cx, rule)
            } else {
                format!("None: it is {}.", word(&rule.status))
            }),
        ),
        ("Problem", loaded.problem.clone()),
        ("File", Some(cx.rules.shelf(rule.shelf).path_of(rule).display().to_string())),
    ];
    let facts = table(facts.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?])));
    let fingerprint =
        if rule.fingerprint == Fingerprint::default() { String::new() } else { yaml::write(&rule.fingerprint) };
    Ok(Report::new(format!("{facts}\n\n{body}\n\n{fingerprint}"), json))
}

/// Opens a copy in the user's editor, and takes it only if it is still a sound rule.
pub fn edit(env: &Environment, id: &str) -> Result<Report> {
    let cx = open::to_change(env)?;
    let rule = cx.rules.by_id(id)?;
    cx.rules.ensure_own(&rule)?;
    let shelf = cx.rules.shelf(rule.shelf);
    let before = files::read_text(&shelf.path_of(&rule), rule_file::MAX_FILE_BYTES)?;
    let copy = cx.store.cache().join("drafts").join(format!("{}-{}", crate::base::text::random_id(), rule.file));
    files::replace_derived(&copy, before.as_bytes())?;
    let editor = env.var("VISUAL").or(env.var("EDITOR")).unwrap_or(if cfg!(windows) { "notepad" } else { "vi" });
    let words = shlex::split(&crate::base::platform::Platform::CURRENT.with_slashes(editor))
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
        let mut transaction = cx.begin()?;
        ensure!(transaction.read(&shelf.path_of(&rule))?.as_ref() == Some(&before), "the rule was changed meanwhile");
        let edited = change::edit(&cx, &mut transaction, &rule, |document| {
            *document = loaded.document;
            remark = loaded.rule.is_reworded.then(|| rewording::follow_words(&cx, document, &loaded.rule)).flatten();
        })?;
        transaction.commit(&format!("editing {}", rule.atomic_id), cx.now).map(|()| edited)
    };
    let edited = take()
        .map_err(|error| anyhow::anyhow!("{error:#}. Nothing was changed; your version is in {}", copy.display()))?;
    std::fs::remove_file(&copy)?;
    let text = if after == before {
        "No change.".to_owned()
    } else {
        format!("Updated {}. {}{}", cite(&edited), confirmation::effect(&cx, &edited), remark.unwrap_or_default())
    };
    Ok(Report::new(text, as_json(&cx, &edited)))
}

/// Tries a rule's fingerprint, or one that is not saved yet, on its examples and on the recent tool calls.
pub fn test(env: &Environment, id: Option<&str>, source: Option<&str>) -> Result<Report> {
    let cx = open::current(env)?;
    let (fingerprint, words) = match (id.map(|id| cx.rules.by_id(id)).transpose()?, source) {
        (rule, Some(source)) => (yaml::parse(source)?, rule.map(|rule| rule.description).unwrap_or_default()),
        (Some(rule), None) => {
            let loaded = cx.rules.shelf(rule.shelf).load(&rule)?;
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
    let replay = save::replay(&cx, &fingerprint);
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

pub fn set(env: &Environment, ids: &[String], enforcement: Enforcement) -> Result<Report> {
    let cx = open::to_change(env)?;
    let rules = change::set_enforcement(&cx, &look_up(ids, |id| cx.rules.active_by_id(id))?, enforcement)?;
    let line = |rule: &Rule| format!("{} is set to {enforcement}. {}\n", cite(rule), confirmation::effect(&cx, rule));
    let results = rules.iter().map(|rule| as_json(&cx, rule)).collect();
    Ok(Report::new(rules.iter().map(line).collect::<String>().trim_end(), one_or_several(ids, results)))
}

/// `given` is ids, or words of a rule. With words, nothing happens until `agrees` has seen the matches.
pub fn forget(
    env: &Environment,
    given: &[String],
    permanently: bool,
    agrees: impl FnOnce(&str) -> Result<bool>,
) -> Result<Report> {
    let cx = open::to_change(env)?;
    // Among other words, "up-to-date" is no id.
    let looks_like_id = |word: &str| {
        let is_numbered = word.ends_with(|last: char| last.is_ascii_digit());
        !word.contains(' ') && word.matches('-').count() == 2 && (is_numbered || given.len() == 1)
    };
    // One id makes ids of them all, so that a mistyped one is not passed over as a word.
    let is_by_id = given.iter().any(|word| looks_like_id(word) || cx.rules.by_id(word).is_ok());
    let find = |id: &str| {
        let rule = cx.rules.by_id(id)?;
        ensure!(
            permanently || rule.status != Status::Archived,
            "{} is archived already; --permanently deletes it",
            cite(&rule)
        );
        Ok(rule)
    };
    let wanted = given.join(" ");
    let rules = if is_by_id { look_up(given, find)? } else { naming::matching(&cx, &wanted)? };
    ensure!(!rules.is_empty(), "no rule matches {wanted:?}; `tellonce rule list` shows them");
    let listed: String = rules.iter().map(|rule| format!("  {}\n", cite(rule))).collect();
    let question =
        format!("{listed}{} {}?", if permanently { "Delete for good" } else { "Forget" }, count(rules.len(), "rule"));
    if (permanently || !is_by_id) && !agrees(&question)? {
        return Ok(Report::new("Nothing was changed.", json!({"forgotten": [], "permanently": permanently})));
    }
    if permanently {
        // They go one by one, so none may go if a later one would be refused.
        rules.iter().try_for_each(|rule| cx.rules.ensure_own(rule))?;
        rules.iter().try_for_each(|rule| change::delete_for_good(&cx, rule))?;
        cx.store.mark_irreversible("a deletion for good", cx.now)?;
    } else {
        change::archive(&cx, &rules)?;
    }
    let text = if permanently {
        format!("Deleted, also from the logs and the undo history:\n{listed}")
    } else {
        format!("Forgot:\n{listed}Undo: `tellonce undo`")
    };
    let forgotten: Vec<&RuleId> = rules.iter().map(|rule| &rule.atomic_id).collect();
    Ok(Report::new(text, json!({"forgotten": forgotten, "permanently": permanently})))
}
