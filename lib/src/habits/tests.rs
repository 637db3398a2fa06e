use chrono::{DateTime, TimeDelta, Utc};

use super::correction::{self, Correction};
use super::pattern::{Context, Pattern, Sighting, Standing};
use super::reflection::{MAX_AXIOMS, reflect};
use crate::language::notice::topic_words;
use crate::rules::id::RuleId;

fn on(day: i64) -> DateTime<Utc> {
    DateTime::UNIX_EPOCH + TimeDelta::days(day)
}

fn seen(content: &str, day: i64, project: &str, session: &str) -> Sighting {
    Sighting {
        timestamp: on(day),
        context: Context { day: on(day).date_naive(), project: project.into(), session: session.into() },
        content: content.into(),
        words: topic_words(content),
        rule: None,
        against: Vec::new(),
    }
}

fn daily(content: &str, days: std::ops::Range<i64>) -> Vec<Sighting> {
    days.map(|day| seen(content, day, "shop", &day.to_string())).collect()
}

fn standings(patterns: &[Pattern]) -> Vec<(Standing, u32)> {
    patterns.iter().map(|pattern| (pattern.standing, pattern.strength)).collect()
}

#[test]
fn only_other_days_or_projects_in_other_sessions_are_contexts() {
    let cases = [
        ([(0, "shop", "a"), (1, "shop", "b"), (1, "api", "c")], (Standing::Axiom, 3)),
        ([(0, "shop", "a"), (1, "shop", "a"), (2, "api", "a")], (Standing::Emerging, 1)),
        ([(0, "shop", "a"), (0, "shop", "b"), (1, "shop", "c")], (Standing::Emerging, 2)),
    ];
    for (contexts, expected) in cases {
        let wordings = ["Avoid nested ternaries", "no nested ternaries", "Don't use nested ternaries"];
        let sighting = |(words, (day, project, session))| seen(words, day, project, session);
        let mut patterns = Vec::new();
        reflect(&mut patterns, &wordings.into_iter().zip(contexts).map(sighting).collect::<Vec<_>>(), on(3));
        assert_eq!(standings(&patterns), [expected]);
    }
}

#[test]
fn a_contradiction_contests_an_axiom_until_it_is_borne_out_again() {
    let mut patterns = Vec::new();
    reflect(&mut patterns, &daily("Use tabs, not spaces", 0..4), on(4));
    reflect(&mut patterns, &[seen("Use spaces, not tabs", 4, "api", "x")], on(5));
    assert_eq!(standings(&patterns)[0], (Standing::Axiom, 4), "another project may differ");
    assert_eq!(reflect(&mut patterns, &daily("Use spaces, not tabs", 5..6), on(6)).contested, ["Use tabs, not spaces"]);
    reflect(&mut patterns, &daily("Use tabs, not spaces", 6..8), on(8));
    assert_eq!(standings(&patterns)[0], (Standing::Contested, 4));
    reflect(&mut patterns, &daily("Use tabs, not spaces", 8..9), on(9));
    assert_eq!(standings(&patterns), [(Standing::Axiom, 5), (Standing::Emerging, 1)]);
}

#[test]
fn only_what_was_inferred_goes_dormant_and_a_sighting_wakes_it() {
    let stated = daily("Never force push", 0..3).into_iter().map(|it| Sighting { rule: Some(RuleId::new("r")), ..it });
    let mut patterns = Vec::new();
    reflect(&mut patterns, &stated.chain(daily("No docstrings", 0..3)).collect::<Vec<_>>(), on(32));
    assert_eq!(standings(&patterns), [(Standing::Axiom, 3); 2]);
    assert_eq!(reflect(&mut patterns, &[], on(33)).dormant, ["No docstrings"]);
    assert_eq!(reflect(&mut patterns, &daily("No docstrings", 99..100), on(99)).new_axioms, ["No docstrings"]);
}

#[test]
fn any_history_keeps_the_cap_with_the_strongest_and_no_rule_asleep() {
    let mut random = fastrand::Rng::with_seed(4);
    let (mut patterns, mut fullest) = (Vec::new(), 0);
    for day in 0..60 {
        let mut sighting = |_| {
            let subject = random.usize(..40);
            let rule = subject.is_multiple_of(3).then(|| RuleId::new(format!("rule-{subject}")));
            Sighting { rule, ..seen(&format!("avoid frob{subject}x"), day, "shop", &day.to_string()) }
        };
        reflect(&mut patterns, &(0..8).map(&mut sighting).collect::<Vec<_>>(), on(day));
        let (axioms, others): (Vec<&Pattern>, Vec<&Pattern>) =
            patterns.iter().partition(|pattern| pattern.standing == Standing::Axiom);
        let weakest = axioms.iter().map(|axiom| axiom.strength).min().unwrap_or(0);
        assert!(others.iter().all(|it| it.standing_at(on(day)) != Standing::Axiom || it.strength <= weakest));
        assert!(others.iter().all(|it| it.rule.is_none() || it.standing != Standing::Dormant));
        fullest = fullest.max(axioms.len());
    }
    assert_eq!((fullest, patterns.len()), (MAX_AXIOMS, 40));
}

#[test]
fn corrections_past_fifty_go_oldest_first_and_anti_patterns_stay() {
    let correction = |rule: u32, turn: u32| Correction {
        timestamp: on(0),
        session: "a".into(),
        turn,
        project: "shop".into(),
        content: String::new(),
        agent_did: None,
        rule: Some(RuleId::new(rule.to_string())),
        times: 1,
    };
    let mut corrections = Vec::new();
    for (rule, turn) in [(0, 1), (0, 1), (1, 2), (1, 3)].into_iter().chain((2..53).map(|rule| (rule, 9))) {
        correction::add(&mut corrections, correction(rule, turn));
    }
    let gone: Vec<RuleId> = correction::prune(&mut corrections).into_iter().filter_map(|it| it.rule).collect();
    assert_eq!((gone, corrections.len(), corrections[0].times), (["0", "2"].map(RuleId::new).into(), 51, 2));
}
