use super::*;
use crate::base::frontmatter::Document;
use crate::language::compile::compile;
use crate::rules::check::gate;
use crate::rules::relation::Relation::*;
use crate::rules::relation::merge;
use crate::rules::rule::ShelfKind;
use crate::store::python::fingerprints::SideFingerprints;
use crate::store::rule_file::read;

fn fingerprint(sentence: &str) -> Fingerprint {
    compile(sentence).map(|compiled| compiled.fingerprint).unwrap_or_default()
}

fn rule(sentence: &str) -> Rule {
    let mut document = Document::parse("---\natomic_id: oth-pref-001\n---");
    document.set("description", &sentence);
    let rule = read(document, "a.md", ShelfKind::Project, &SideFingerprints::default()).unwrap().rule;
    Rule { fingerprint: fingerprint(sentence), ..rule }
}

#[test]
fn a_second_rule_is_related_to_the_first() {
    let cases = [
        ("use pnpm, not npm", "Please use pnpm instead of npm.", Covered),
        ("use uv, not pip", "Never run pip.", Covered),
        ("use pnpm, not npm", "use npm, not pnpm", Opposes),
        ("use uv, not pip", "use poetry, not pip", Opposes),
        ("use uv, not pip", "Never run `uv`.", Opposes),
        ("Never run pip.", "use uv, not pip", Extends),
        ("use pnpm, not npm", "use pnpm, not npm or yarn", Extends),
        ("use pnpm, not npm", "use pnpm, not yarn", Unrelated),
        ("Never push to main.", "Never push to the release branch.", Unrelated),
        ("Never run `date`.", "Never run `tar`.", Unrelated),
        ("Don't force push.", "Never push to main.", Unrelated),
        ("Always reply in Chinese.", "Always reply in Spanish.", Opposes),
        ("Keep every reply under 60 words.", "Keep every reply under 150 words.", Opposes),
        ("Keep every reply under 60 words.", "Never use emoji in replies.", Unrelated),
        ("Always pull with --rebase.", "Never run `git pull --rebase`.", Opposes),
        ("Run cargo fmt before committing.", "Run cargo test before committing.", Unrelated),
        ("Prefer composition over inheritance.", "prefer composition over inheritance", Covered),
        ("Prefer composition over inheritance.", "Prefer inheritance over composition.", Unclear),
        ("Never use tabs.", "Always indent with tabs.", Opposes),
        ("Explain your reasoning in plans.", "Explain your reasoning in plans and reviews.", Unclear),
        ("Templates use ~H, never ~E.", "Never use Enum.each in templates.", Unrelated),
        ("Prefer composition over inheritance.", "Think about edge cases first.", Unrelated),
    ];
    for (old, new, expected) in cases {
        assert_eq!(relate(new, &fingerprint(new), &rule(old)), expected, "{old} | {new}");
        let (new_keys, old_keys) = (keys_of(new, &fingerprint(new)), keys_of(old, &fingerprint(old)));
        assert!(expected == Unrelated || new_keys.iter().any(|key| old_keys.contains(key)), "{old} | {new}");
    }
}

#[test]
fn a_merge_keeps_both_bans_and_takes_on_an_exception() {
    let parse = |check: &str, block: &str, allow: &str| {
        gate::admit(&format!("checks: {{command: {check}}}\nexamples: {{block: [{block}], allow: [{allow}]}}")).unwrap()
    };
    let old = parse("{forbid: npm, prefer: pnpm}", "npm i, npm view x", "yarn");
    let new = parse("{forbid: [npm, yarn], except: npm view}", "yarn", "npm view x");
    let expected = parse("{forbid: [npm, yarn], prefer: pnpm, except: npm view}", "npm i, yarn", "npm view x");
    assert_eq!(merge(&old, &new), Some(expected));
}

#[test]
fn words_pick_out_the_rule_that_they_name() {
    let rules = || ["use uv, not pip", "Don't force push.", "Never push to main."].map(rule).to_vec();
    let found = |text| best_matches(&crate::language::notice::topic_words(text), rules()).len();
    assert_eq!(["pip is fine", "you can force push", "you can push", "the weather"].map(found), [1, 1, 2, 0]);
}
