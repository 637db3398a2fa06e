//! The installer's fetching of the model, with a script for curl. `tests/meaning` has the real one.

use crate::Machine;

#[test]
fn a_failed_or_wrong_download_leaves_a_working_install_and_no_file() {
    let answers =
        [("echo 'curl: (6) Could not resolve host' >&2; exit 6", "Could not resolve"), ("echo '<html>'", "wrong hash")];
    for (curl, cause) in answers {
        let machine = Machine::new(&["claude"]);
        machine.script("path/curl", curl);
        let said = machine.install(&[]);
        assert!(said.contains(cause) && said.contains("TELLONCE_MODEL_DIR"), "{said}");
        assert!(machine.has(".claude/settings.json") && !machine.has(".tellonce/model"));
    }
}

#[test]
fn nothing_is_fetched_if_the_user_says_so_or_names_a_folder() {
    let mut machine = Machine::new(&["claude"]);
    machine.script("path/curl", ": > \"$HOME/fetched\"");
    assert!(!machine.install(&["--no-model"]).contains("model"));
    assert!(machine.install(&["--dry-run"]).contains("would fetch"));
    machine.variables.push(("TELLONCE_MODEL_DIR", machine.home.join("mine")));
    assert!(machine.install(&[]).contains("lacks its files"));
    ["mine/model_quantized.onnx", "mine/vocab.txt"].iter().for_each(|path| machine.write(path, "other"));
    assert!(machine.install(&[]).contains("damaged"));
    assert!(!machine.has("fetched") && machine.has("mine/vocab.txt"));
}
