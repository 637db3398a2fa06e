//! The scripts of a `package.json`.

use serde_json::Value;

use super::{Arguments, Task};
use crate::base::{jsonc, wildcard};

pub fn tasks(manifest: &str, words: &[String], arguments: &Arguments) -> Option<Vec<Task>> {
    // Bun runs one with comments.
    let manifest = Value::from(jsonc::parse(manifest).ok()?);
    let program = arguments.program;
    let task = |name: &str, more: &str| {
        let launcher = if program.contains('-') { program.to_owned() } else { format!("{program} run") };
        let script = manifest["scripts"][name].as_str()?;
        Some(Task { name: format!("{launcher} {name}"), pieces: vec![format!("{script} {more}")] })
    };
    if program.contains('-') {
        let names = manifest["scripts"].as_object()?.keys();
        // Its `*` stays between colons.
        let fits = |glob: &str, name: &str| wildcard::matches_path(&glob.replace(':', "/"), &name.replace(':', "/"));
        let named =
            arguments.operands_from(0).into_iter().flat_map(|glob| names.clone().filter(move |it| fits(glob, it)));
        return Some(named.filter_map(|name| task(name, "")).collect());
    }
    let name = arguments.operand(1)?;
    let after_name = words.iter().skip_while(|word| *word != name).skip(1);
    // npm keeps the flags before `--` for itself.
    let mut is_passed_on = program != "npm";
    let more = after_name.filter(|word| {
        is_passed_on |= *word == "--";
        *word != "--" && (is_passed_on || !word.starts_with('-'))
    });
    let more = shlex::try_join(more.map(String::as_str)).ok()?;
    // Yarn runs these only in its first version.
    let has_hooks = program != "yarn" && !arguments.has("--ignore-scripts");
    let hook = |when: &str| has_hooks.then(|| task(&format!("{when}{name}"), ""))?;
    Some([hook("pre"), Some(task(name, &more)?), hook("post")].into_iter().flatten().collect())
}
