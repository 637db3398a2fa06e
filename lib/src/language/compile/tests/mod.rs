mod cases;
mod robustness;
mod scenarios;

#[test]
#[ignore = "a tool: prints what each line of the file named by TELLONCE_SENTENCES compiles to"]
#[expect(clippy::print_stdout)]
fn explain() {
    let text = std::fs::read_to_string(std::env::var("TELLONCE_SENTENCES").unwrap()).unwrap();
    for line in text.lines().filter(|line| !line.is_empty()) {
        let sentence = line.trim_start_matches('?');
        let checks =
            super::compile(sentence).map(|compiled| serde_json::to_string(&compiled.fingerprint.checks).unwrap());
        println!("{sentence}\n    => {}", checks.as_deref().unwrap_or("reminder"));
        if line.starts_with('?') {
            let passage = super::Passage::read(sentence);
            for word in &passage.words {
                let roles = [word.verb, word.frame, word.preposition].into_iter().flatten().collect::<Vec<_>>();
                let sense = word
                    .sense
                    .map_or(if word.is_unknown() { "?".into() } else { String::new() }, |sense| format!("{sense:?}"));
                println!("       {} {} {:?} {roles:?} {sense}", word.clause, word.text, word.stance);
            }
            for draft in super::lower::drafts(&passage) {
                println!("       draft {} | {}", draft.check.describe(), draft.block[0]);
            }
        }
    }
}
