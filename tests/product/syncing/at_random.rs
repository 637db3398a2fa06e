//! Seeded random edits on three machines that sync at random times.

use std::collections::BTreeMap;
use std::fs;

use serde_json::json;

use super::concurrent::amend;
use super::{add, all_rules, contents, converge, machines, sync, verdicts};
use crate::scratch::assert_has;

#[test]
fn any_edits_converge_and_no_word_is_lost() {
    for seed in 0..2 {
        let (machines, _) = machines::<3>();
        let mut random = fastrand::Rng::with_seed(seed);
        // Every edit adds a word of its own. Only a deletion for good may take one away.
        let mut words: Vec<String> = Vec::new();
        for step in 0..45 {
            let (machine, word) = (&machines[random.usize(..3)], format!("frob{}x", 100 + step));
            let rules = all_rules(machine);
            let Some(rule) = random.choice(&rules).filter(|_| random.u8(..4) > 0) else {
                let text = format!("never run `{word}`");
                add(machine, &[&text, "--global"][..random.usize(1..=2)]);
                words.push(word);
                sync(machine);
                continue;
            };
            let (id, path) = (rule["atomic_id"].as_str().unwrap(), rule["path"].as_str().unwrap());
            let (text, is_active) = (fs::read_to_string(path).unwrap(), rule["status"] == "active");
            match random.u8(..12) {
                0..3 => fs::write(path, format!("{text}{word}\n")).map(|()| words.push(word)).unwrap(),
                3 => fs::write(path, text.replacen("---\n", &format!("---\n{word}: x\n"), 1))
                    .map(|()| words.push(word))
                    .unwrap(),
                4 if is_active => {
                    drop(machine.ok("tellonce", &["rule", "set", id, ["ask", "warn"][random.usize(..2)]]))
                }
                5 if is_active => drop(machine.ok("tellonce", &["rule", "forget", id])),
                6 => {
                    machine.ok("tellonce", &["rule", "forget", id, "--permanently", "--yes"]);
                    words.retain(|word| !text.contains(word));
                }
                7 => {
                    add(machine, &[&format!("never run `{word}`")]);
                    words.push(word);
                }
                8 | 9 => {
                    if machine.json(&["sync"])["received"] != 0 {
                        assert_has(&machine.ok("tellonce", &["undo"]), &["the sync"]);
                    }
                }
                _ => drop(sync(machine)),
            }
        }
        let known =
            |machine| all_rules(machine).into_iter().map(|it| (it["atomic_id"].to_string(), it["uid"].to_string()));
        sync(&machines[0]);
        let published: BTreeMap<String, String> = known(&machines[0]).collect();
        converge(&machines.each_ref());
        let everything = contents(&machines[0]).concat().concat();
        words.iter().for_each(|word| assert!(everything.contains(word), "seed {seed} lost {word}"));
        for (id, uid) in known(&machines[2]) {
            assert!(published.get(&id).is_none_or(|earlier| *earlier == uid), "seed {seed} reused {id}");
        }
    }
}

#[test]
fn any_exceptions_and_wider_bans_all_hold_though_a_machine_forgets_the_rule() {
    for seed in 0..2 {
        let (machines, _) = machines::<3>();
        let mut random = fastrand::Rng::with_seed(seed);
        let id = add(&machines[0], &["never run `frob`"]);
        converge(&machines.each_ref());
        // Each line of shell, and the verdict that the machine which made the change meant it to have.
        let mut meant = vec![("frob".to_owned(), "deny")];
        for round in 0..3 {
            let forgetter = random.usize(..5);
            for (at, machine) in machines.iter().enumerate() {
                if at == forgetter {
                    machine.ok("tellonce", &["rule", "forget", &id]);
                    continue;
                }
                let mut check = machine.json(&["rule", "show", &id])["fingerprint"]["checks"][0].take();
                let word = format!("w{round}{at}x");
                let (part, key, item, line, verdict) = match random.u8(..3) {
                    0 => ("when", "not_in", word.clone(), format!("cd {word} && frob"), ""),
                    1 => ("command", "except", format!("frob {word}"), format!("frob {word}"), ""),
                    _ => ("command", "forbid", word.clone(), word.clone(), "deny"),
                };
                let known = check[part][key].as_array().cloned().unwrap_or_default();
                check[part][key] = json!([known, vec![json!(item)]].concat());
                let when = Some(check["when"].take()).filter(|it| it.is_object()).unwrap_or(json!({}));
                amend(machine, &id, &format!("that changes for {word}"), None, check["command"].take(), when);
                meant.push((line, verdict));
            }
            let mut order = machines.each_ref();
            random.shuffle(&mut order);
            assert_has(&converge(&order), &["Conflict"]);
        }
        for (line, verdict) in meant {
            assert_eq!(verdicts(&machines[0], [&line]), [verdict], "seed {seed}: {line}");
        }
        assert_eq!(all_rules(&machines[0]).len(), 1, "seed {seed}");
    }
}
