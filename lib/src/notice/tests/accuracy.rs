//! The figures of `tests/eval/score detect`, on the same model-labelled data, without the binaries.

use serde_json::Value;

use crate::notice::{Confidence, SignalKind, read};

fn items(name: &str) -> Vec<Value> {
    let path = format!("{}/../tests/eval/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_scores(name: &str, least_f1: f64, most_saved_wrongly: f64) {
    let (mut right, mut flagged, mut wanted, mut ordinary, mut saved_wrongly) = (0, 0, 0, 0, 0);
    let mut misses = String::new();
    for item in items(name) {
        let (text, label) = (item["text"].as_str().unwrap(), item["label"].as_str().unwrap());
        let mut signals = read(text, None).signals;
        signals.retain(|signal| signal.confidence > Confidence::Low);
        let retracts = signals.iter().any(|signal| signal.kind == SignalKind::Retraction);
        let got = match () {
            () if retracts => "retraction",
            () if signals.is_empty() => "none",
            () => "rule",
        };
        right += u32::from(got == label && label != "none");
        flagged += u32::from(got != "none");
        wanted += u32::from(label != "none");
        ordinary += u32::from(label == "none");
        saved_wrongly += u32::from(label == "none" && signals.iter().any(|s| s.confidence == Confidence::High));
        if got != label {
            misses += &format!("{label} taken for {got}: {text:?}\n");
        }
    }
    let f1 = f64::from(2 * right) / f64::from(flagged + wanted);
    let saved_wrongly = f64::from(saved_wrongly) / f64::from(ordinary);
    assert!(f1 >= least_f1 && saved_wrongly <= most_saved_wrongly, "F1 {f1}, saved wrongly {saved_wrongly}\n{misses}");
}

#[test]
fn each_listed_message_is_read_as_its_section_says() {
    let mut section = "";
    let mut misses = String::new();
    for line in include_str!("messages.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            section = name;
            continue;
        }
        let message = line.replace("\\n", "\n");
        let mut signals = read(&message, None).signals;
        signals.retain(|signal| signal.confidence > Confidence::Low);
        let retracts = signals.iter().any(|signal| signal.kind == SignalKind::Retraction);
        let is_sure = !retracts && matches!(&signals[..], [signal] if signal.confidence == Confidence::High);
        let is_right = match section {
            "whole" => is_sure && signals[0].passage == message,
            "high" => is_sure,
            "rule" => !retracts && !signals.is_empty(),
            "retraction" => retracts,
            "none" => signals.is_empty(),
            _ => panic!("unknown section {section}"),
        };
        if !is_right {
            misses += &format!("not {section}: {line}\n");
        }
    }
    assert!(misses.is_empty(), "{misses}");
}

#[test]
fn rules_are_told_from_ordinary_messages() {
    assert_scores("detect", 0.95, 0.01);
}

#[test]
fn rules_are_found_in_briefs_and_constraints_are_not() {
    assert_scores("briefs", 0.9, 0.05);
}

#[test]
fn every_scenario_gives_one_rule_that_is_sure_enough() {
    let is_missed = |item: &Value| {
        let needed = if item["family"] == "soft" { Confidence::Medium } else { Confidence::High };
        let signals = read(item["say"].as_str().unwrap(), None).signals;
        !matches!(&signals[..], [signal] if signal.confidence >= needed && signal.kind != SignalKind::Retraction)
    };
    let misses: Vec<String> = items("scenarios").into_iter().filter(is_missed).map(|i| i["say"].to_string()).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
