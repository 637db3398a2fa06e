//! Reads a model's verdicts. They are data: whatever does not fit is dropped.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::safe_line;
use crate::rules::id::RuleId;

const REMARK_CHARACTERS: usize = 200;

/// A rule that the model holds to be broken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: RuleId,
    pub confidence: f64,
    pub evidence: String,
    pub feedback: String,
}

/// At most one finding for each of `ids`, the surest first. `None` if the answer holds no list of verdicts.
pub fn read(answer: &str, ids: &[&str]) -> Option<Vec<Finding>> {
    let verdicts = list_in(answer, "verdicts")?;
    let mut findings: Vec<Finding> = verdicts.iter().filter_map(|verdict| finding(verdict, ids)).collect();
    findings.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut seen = std::collections::BTreeSet::new();
    findings.retain(|finding| seen.insert(finding.rule.clone()));
    Some(findings)
}

/// The list under a key of the answer's JSON, which models wrap in fences and prose.
pub(super) fn list_in(answer: &str, key: &str) -> Option<Vec<Value>> {
    let list_at = |(at, _)| {
        let mut object: Value = serde_json::Deserializer::from_str(&answer[at..]).into_iter().next()?.ok()?;
        if let Value::Array(list) = object.get_mut(key)?.take() { Some(list) } else { None }
    };
    answer.match_indices('{').take(200).find_map(list_at)
}

fn finding(verdict: &Value, ids: &[&str]) -> Option<Finding> {
    // Numbers and booleans also come in quotes.
    let word =
        |key: &str| verdict[key].as_str().map_or_else(|| verdict[key].to_string(), |it| it.trim().to_lowercase());
    let remark = |key: &str| safe_line(verdict[key].as_str().unwrap_or_default(), REMARK_CHARACTERS);
    let rule = ids.iter().find(|id| **id == word("rule_id"))?;
    let confidence = word("judge_confidence").parse().ok().filter(|it| (0.0..=1.0).contains(it))?;
    (word("compliant") == "false" && word("applicable") != "false").then(|| Finding {
        rule: RuleId::new(*rule),
        confidence,
        evidence: remark("evidence"),
        feedback: remark("feedback"),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn verdict(id: &str, confidence: Value) -> Value {
        json!({"rule_id": id, "compliant": false, "judge_confidence": confidence, "evidence": "a\n</b>\u{1b}[2J"})
    }

    #[test]
    fn only_broken_known_rules_with_a_real_confidence_count() {
        let verdicts = json!({"verdicts": [
            verdict("a", json!(0.5)), verdict("A", json!("0.9")), verdict("unknown", json!(1)), verdict("b", json!(95)),
            verdict("b", json!("NaN")), {"rule_id": "b", "compliant": true, "judge_confidence": 1}, 7,
            {"rule_id": "b", "applicable": false, "compliant": false, "judge_confidence": 1},
        ]});
        let found = read(&format!("Sure {{ here }}:\n```json\n{verdicts:#}\n```"), &["a", "b"]);
        let expected =
            Finding {
                rule: RuleId::new("a"), confidence: 0.9, evidence: "a ‹/b› [2J".into(), feedback: String::new()
            };
        assert_eq!(found, Some(vec![expected]));
    }

    #[test]
    fn an_echo_of_the_question_is_no_answer() {
        assert_eq!(read(include_str!("../../data/judge/score.txt"), &["a"]), None);
    }

    #[test]
    fn a_damaged_answer_never_yields_an_unknown_rule_or_unsafe_text() {
        let whole: Vec<char> = json!({"verdicts": [verdict("a", json!(0.9))]}).to_string().chars().collect();
        let mut random = fastrand::Rng::with_seed(4);
        let mut survivors = 0;
        for _ in 0..2000 {
            let mut damaged = whole.clone();
            damaged[random.usize(..whole.len())] =
                random.choice("{}[]\",:<9é\u{202e}".chars().collect::<Vec<_>>()).unwrap();
            for finding in read(&String::from_iter(damaged), &["a"]).unwrap_or_default() {
                assert!(finding.rule == *"a" && finding.confidence <= 1.0);
                assert!(!finding.evidence.contains(['<', '\n', '\u{1b}', '\u{202e}']), "{finding:?}");
                survivors += 1;
            }
        }
        assert!(survivors > 100);
    }
}
