//! Completion scripts. Each is one table, of what may follow a command or one of its flags, and a few lines that use it.

use std::collections::BTreeMap;

use tellonce_core::{Host, Mode};

use super::help::Help;

/// Words and their meanings, under `tellonce rule` or `tellonce install --host`. With no word, files are offered.
type Table = BTreeMap<String, Vec<(String, String)>>;

pub fn script(shell: &str, commands: &[Help]) -> Option<String> {
    type Row = fn(&str, &[(String, String)]) -> String;
    let (template, row): (&str, Row) = match shell {
        "bash" => (include_str!("complete.bash"), |key, words| {
            format!("    {}) words=({}) ;;\n", posix(key), each(words, " ", |word, _| posix(word)))
        }),
        "zsh" => (include_str!("complete.zsh"), |key, words| {
            format!(
                "    {}) found=({}) ;;\n",
                posix(key),
                each(words, " ", |word, meaning| posix(format!("{word}:{meaning}").trim_end_matches(':')))
            )
        }),
        "fish" => (include_str!("complete.fish"), |key, words| {
            let pairs = each(words, " ", |word, meaning| format!("{} {}", fish(word), fish(meaning)));
            format!("        case {}\n            printf '%s\\t%s\\n' {pairs}\n", fish(key))
        }),
        "powershell" | "pwsh" => (include_str!("complete.ps1"), |key, words| {
            let pairs = each(words, "; ", |word, meaning| format!("{} = {}", powershell(word), powershell(meaning)));
            format!("        {} = [ordered]@{{ {pairs} }}\n", powershell(key))
        }),
        _ => return None,
    };
    let rows: String = table(commands).iter().map(|(key, words)| row(key, words)).collect();
    Some(template.replace("# TABLE\n", &rows))
}

fn table(commands: &[Help]) -> Table {
    let mut table = Table::new();
    let mut offer = |key: &str, word: &str, meaning: &str| {
        let words = table.entry(key.to_owned()).or_default();
        if !word.is_empty() && words.iter().all(|(known, _)| known != word) {
            let first_sentence = meaning.split(". ").next().unwrap_or_default().trim_end_matches('.');
            words.push((word.to_owned(), first_sentence.to_owned()));
        }
    };
    for help in commands {
        let (mut name, mut meaning) = (help.name.as_str(), help.summary.clone());
        while let Some((group, word)) = name.rsplit_once(' ') {
            offer(group, word, &meaning);
            offer(group, "--help", "Show the help");
            (name, meaning) = (group, format!("The {} commands", group.rsplit(' ').next().unwrap_or_default()));
        }
        help.keywords().for_each(|(word, meaning)| offer(&help.name, word, meaning));
        for flag in help.flags() {
            offer(&help.name, flag.name, flag.meaning);
            let values = match flag.value {
                None => Vec::new(),
                Some("HOST") => Host::ALL.map(|host| host.name().to_owned()).into(),
                Some("MODE") => [Mode::Observe, Mode::Enforce, Mode::Full].map(|mode| mode.to_string()).into(),
                Some(_) => vec![String::new()],
            };
            values.iter().for_each(|value| offer(&format!("{} {}", help.name, flag.name), value, ""));
        }
        offer(&help.name, "--json", "Print JSON");
        offer(&help.name, "--help", "Show the help");
    }
    offer("tellonce", "--version", "Show the version");
    table
}

fn each(words: &[(String, String)], between: &str, spell: impl Fn(&str, &str) -> String) -> String {
    words.iter().map(|(word, meaning)| spell(word, meaning)).collect::<Vec<_>>().join(between)
}

fn posix(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn fish(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}

/// In ASCII, as Windows PowerShell reads a script in the system's code page and ends a string at a typographic quote.
fn powershell(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''").replace(|letter: char| !letter.is_ascii(), "?"))
}
