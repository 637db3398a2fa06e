//! Copies one of the user's rules into the repository. They keep their own, which holds on every branch.

use anyhow::{Context as _, Result, anyhow, ensure};

use crate::base::frontmatter::Document;
use crate::base::redact::redact;
use crate::base::text::{self, random_id};
use crate::context::Context;
use crate::rules::check::Fingerprint;
use crate::rules::id;
use crate::rules::id::RuleId;
use crate::rules::rule::{Rule, ShelfKind, TEAM_PREFIX, id_prefix};
use crate::store::rule_file::Loaded;
use crate::store::team::{self, folder};
use crate::store::transaction::Transaction;

/// Names the rule that a team rule is a copy of, so that sharing it again updates the copy.
const ORIGIN: &str = "shared_from";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shared {
    New,
    Updated,
    Unchanged,
}

/// `former_ids` are those that the team has ever had, on any branch.
pub fn share(cx: &Context, rules: &[Rule], former_ids: &[String]) -> Result<Vec<(Shared, Rule)>> {
    let shelf = cx.rules.shelf(ShelfKind::Team);
    let mut transaction = cx.begin()?;
    let mut theirs = shelf.all()?.iter().map(|rule| shelf.load(rule)).collect::<Result<Vec<_>>>()?;
    let (mut shared, mut changes) = (Vec::new(), Vec::new());
    for rule in rules {
        let (how, copy) = stage_share(cx, &mut transaction, rule, &mut theirs, former_ids)?;
        changes.extend((how != Shared::Unchanged).then(|| format!("{} as {}", rule.atomic_id, copy.atomic_id)));
        shared.push((how, copy));
    }
    transaction.commit(&format!("sharing {}", changes.join(", ")), cx.now)?;
    Ok(shared)
}

/// The copy joins `theirs`, so that the next one gets another id.
fn stage_share(
    cx: &Context,
    transaction: &mut Transaction,
    rule: &Rule,
    theirs: &mut Vec<Loaded>,
    former_ids: &[String],
) -> Result<(Shared, Rule)> {
    ensure!(rule.shelf != ShelfKind::Team, "{} is the team's already", rule.atomic_id);
    let own = cx.rules.shelf(rule.shelf).load(rule)?;
    own.problem.iter().try_for_each(|problem| Err(anyhow!("{} was not shared: {problem}", rule.atomic_id)))?;
    let origin = rule.uid.clone().unwrap_or_else(|| format!("{:x}", text::stable_hash(rule.description.as_bytes())));
    let active = || theirs.iter().filter(|it| it.rule.status == crate::rules::rule::Status::Active);
    let earlier = active().find(|it| it.document.word(ORIGIN).as_ref() == Some(&origin));
    let says_the_same =
        |it: &&Loaded| it.rule.description == rule.description && it.rule.fingerprint.checks == rule.fingerprint.checks;
    if let Some(same) = active().find(says_the_same).filter(|_| earlier.is_none()) {
        return Ok((Shared::Unchanged, same.rule.clone()));
    }
    let (mut document, file) = match earlier {
        Some(earlier) => (earlier.document.clone(), earlier.rule.file.clone()),
        None => {
            ensure!(theirs.len() < folder::MAX_FILES, "a repository may have {} team rules", folder::MAX_FILES);
            let ids = theirs.iter().map(|it| &it.rule.atomic_id[TEAM_PREFIX.len()..]);
            let id = next_id(&id_prefix(rule.domain, rule.kind), ids.chain(former_ids.iter().map(String::as_str)));
            new_copy(cx, rule, &id, &origin)
        }
    };
    let before = document.clone();
    fill(&mut document, &own);
    if let Some(earlier) = earlier.filter(|_| document == before) {
        return Ok((Shared::Unchanged, earlier.rule.clone()));
    }
    document.set("updated", &cx.today());
    let text = redact(&document.to_string());
    let refused = || format!("{} was not shared", rule.atomic_id);
    let copy = team::reading::read(&text, &file).with_context(refused)?;
    ensure!(
        copy.rule.fingerprint.checks == own.rule.fingerprint.checks,
        "{}: its check holds what looks like a secret",
        refused()
    );
    transaction.share(&cx.rules.shelf(ShelfKind::Team).folder.join(&file), text)?;
    let shared = (if earlier.is_some() { Shared::Updated } else { Shared::New }, copy.rule.clone());
    theirs.retain(|it| it.rule.file != file);
    theirs.push(copy);
    Ok(shared)
}

/// The file's name holds a part of the `uid`, so that two branches never add the same file.
fn new_copy(cx: &Context, rule: &Rule, id: &str, origin: &str) -> (Document, String) {
    let (mut document, uid) = (Document::default(), random_id());
    document.set("name", &text::clip(&rule.description, 60));
    document.set("description", &rule.description);
    document.set("scope", &cx.scope(ShelfKind::Team));
    document.set("atomic_id", &id);
    document.set("uid", &uid);
    document.set(ORIGIN, &origin);
    document.set("created", &cx.today());
    (document, format!("{}_{}_{}.md", rule.kind.code(), text::slug(&rule.description, 40), &uid[..6]))
}

/// Only what says how the rule works. The other keys are the user's own records.
fn fill(copy: &mut Document, own: &Loaded) {
    let rule = &own.rule;
    copy.set("name", &text::clip(&rule.description, 60));
    copy.set("description", &rule.description);
    copy.set("type", &rule.kind);
    copy.set("domain", &rule.domain);
    copy.set("confidence", &rule.confidence);
    copy.set("enforcement", &rule.enforcement);
    for (key, value) in [("condition", &rule.condition), ("reading", &rule.reading)] {
        if value.is_some() || copy.raw(key).is_some() {
            copy.set(key, value);
        }
    }
    if rule.fingerprint != Fingerprint::default() || copy.raw("fingerprint").is_some() {
        copy.set("fingerprint", &rule.fingerprint);
    }
    copy.body = redact(&own.document.body);
}

fn next_id<'a>(prefix: &str, taken: impl Iterator<Item = &'a str>) -> RuleId {
    let numbers = taken.filter_map(id::parts).filter(|(own, _)| *own == prefix).map(|(_, number)| number);
    RuleId::numbered(prefix, numbers.max().unwrap_or(0) + 1)
}
