//! The POSIX counterpart of one command. Cmdlets that change files or the folder have one; the rest keep their names.

use std::collections::VecDeque;

use super::{Word, quote, quote_path};
use crate::action::shell::tools;

/// A statement that opens with one of these runs only what is in its brackets.
const KEYWORDS: [&str; 15] = [
    "if", "elseif", "else", "for", "foreach", "while", "do", "switch", "try", "catch", "finally", "function", "param",
    "throw", "exit",
];
/// Parameters that take no value. Like any other, each may be cut short.
const SWITCHES: [&str; 13] = [
    "recurse",
    "force",
    "append",
    "nonewline",
    "noclobber",
    "wait",
    "nonewwindow",
    "passthru",
    "whatif",
    "confirm",
    "verbose",
    "debug",
    "usebasicparsing",
];
const DOWNLOADERS: [&str; 4] = ["invoke-webrequest", "iwr", "invoke-restmethod", "irm"];
const STOPPERS: [&str; 3] = ["stop-process", "spps", "kill"];
const PATH: &[&str] = &["path", "literalpath", "filepath"];

/// `None` if it runs nothing.
pub fn as_posix(words: &[Word]) -> Option<String> {
    let returns = words.first()?.text().eq_ignore_ascii_case("return");
    let (first, rest) =
        words[usize::from(returns)..].split_first().filter(|(first, _)| !(returns && first.is_value))?;
    let name = first.text().to_lowercase();
    if KEYWORDS.contains(&name.as_str()) {
        return None;
    }
    if name.starts_with('[') {
        return file_method(&name, &rest.first()?.items);
    }
    let mut given = Parameters::read(rest);
    match given.named(&["outfile"]) {
        _ if given.is_on("whatif") => None,
        Some(file) if DOWNLOADERS.contains(&name.as_str()) => {
            Some(format!("{} > {}", program(first, rest), paths(Some(file))))
        }
        // A rule may name either.
        _ if STOPPERS.contains(&name.as_str())
            && let Some(process) = given.named(&["name", "processname"]) =>
        {
            let names = paths(Some(process));
            Some(format!(
                "{{ Stop-Process -Name {names}{}; pkill {names}; }}",
                if given.is_on("force") { " -Force" } else { "" }
            ))
        }
        _ => cmdlet(&name, &mut given).or_else(|| Some(program(first, rest))),
    }
}

fn cmdlet(name: &str, given: &mut Parameters) -> Option<String> {
    let (forces, recurses, appends) = (given.is_on("force"), given.is_on("recurse"), given.is_on("append"));
    Some(match name {
        "set-location" | "sl" | "cd" | "chdir" | "push-location" | "pushd" => format!("cd {}", paths(given.take(PATH))),
        "pop-location" => "popd".to_owned(),
        "remove-item" | "ri" | "del" | "erase" | "rd" | "rmdir" | "rm" => {
            let flags = [if recurses { "-r " } else { "" }, if forces { "-f " } else { "" }].concat();
            // With a filter, the path is only where it looks.
            let is_filtered = given.named(&["include", "exclude", "filter"]).is_some();
            let all = given.named(PATH).into_iter().chain(given.positional.drain(..).cloned()).filter(|_| !is_filtered);
            format!("rm {flags}{}", all.map(|word| paths(Some(word))).collect::<Vec<_>>().join(" "))
        }
        "move-item" | "move" | "mi" | "mv" => format!("mv {}", given.source_and_destination()),
        "copy-item" | "copy" | "cpi" | "cp" => format!("cp {}", given.source_and_destination()),
        "rename-item" | "rni" | "ren" => {
            let (from, name) = (given.take(PATH)?.text(), given.take(&["newname"])?.text());
            let folder = &from[..from.rfind(['/', '\\']).map_or(0, |at| at + 1)];
            format!("mv {} {}", quote_path(&from), quote_path(&format!("{folder}{name}")))
        }
        "set-content" | "out-file" | "tee-object" | "tee" | "add-content" | "ac" => {
            let target = paths(given.take(PATH));
            let text = if name.contains("content") || name == "ac" { given.take(&["value"]) } else { None };
            let text = text.or_else(|| given.named(&["inputobject"])).map(|text| text.items.join("\n"));
            write(&target, text.as_deref(), appends || name.starts_with('a'))
        }
        "clear-content" | "clc" => format!("truncate {}", paths(given.take(PATH))),
        "mkdir" | "md" => format!("mkdir {}", paths(given.take(PATH))),
        "new-item" | "ni" => new_item(given),
        "write-output" | "write-host" | "echo" => {
            format!("echo {}", quote(&given.positional.iter().map(|word| word.text()).collect::<Vec<_>>().join(" ")))
        }
        "invoke-expression" | "iex" => format!("eval {}", quote(&given.take(&["command"])?.text())),
        "start-process" | "saps" => {
            let program = program(&given.take(PATH)?, &[]);
            let arguments = given.take(&["argumentlist", "args"]).map(|word| word.items.join(" ")).unwrap_or_default();
            std::iter::once(program).chain(arguments.split_whitespace().map(quote)).collect::<Vec<_>>().join(" ")
        }
        _ => return None,
    })
}

fn new_item(given: &mut Parameters) -> String {
    let target = match (given.take(PATH), given.named(&["name"])) {
        (Some(folder), Some(name)) => quote_path(&format!("{}/{}", folder.text(), name.text())),
        (path, name) => paths(path.or(name)),
    };
    let is_folder = given.named(&["itemtype", "type"]).is_some_and(|kind| kind.text().starts_with(['d', 'D']));
    match given.named(&["value"]) {
        _ if is_folder => format!("mkdir {target}"),
        Some(text) => write(&target, Some(&text.text()), false),
        None => format!("touch {target}"),
    }
}

/// `[System.IO.File]::WriteAllText(path, text)`, which agents use to avoid a byte order mark.
fn file_method(name: &str, arguments: &[String]) -> Option<String> {
    let (_, method) = name.split_once("io.file]::")?;
    let (target, text) = (quote_path(arguments.first()?), arguments.get(1).map(String::as_str));
    match method {
        "writealltext" | "writealllines" | "appendalltext" => Some(write(&target, text, method.starts_with('a'))),
        "delete" => Some(format!("rm {target}")),
        _ => None,
    }
}

/// With no text, it writes what is piped to it.
fn write(target: &str, text: Option<&str>, appends: bool) -> String {
    let source = text.map(|text| format!("echo {} | ", quote(text))).unwrap_or_default();
    format!("{source}tee {}{target}", if appends { "-a " } else { "" })
}

fn program(name: &Word, arguments: &[Word]) -> String {
    // Windows ignores case, but rules spell a program that we do not know, such as `MSBuild`, in its own way.
    let (name, lower) = (name.text(), name.text().to_lowercase());
    let name = quote_path(if tools::section(tools::program(&lower)).is_some() { &lower } else { &name });
    let argument = |word: &Word| match word.is_value {
        true => word.items.iter().map(|item| quote(item)).collect::<Vec<_>>().join(" "),
        false => quote(&word.text()),
    };
    std::iter::once(name).chain(arguments.iter().map(argument)).collect::<Vec<_>>().join(" ")
}

fn paths(word: Option<Word>) -> String {
    word.unwrap_or_else(Word::unknown).items.iter().map(|item| quote_path(item)).collect::<Vec<_>>().join(" ")
}

#[derive(Default)]
struct Parameters<'a> {
    switches: Vec<&'static str>,
    /// By name as it was typed, in lower case.
    values: Vec<(String, Word)>,
    positional: VecDeque<&'a Word>,
}

impl<'a> Parameters<'a> {
    fn read(all: &'a [Word]) -> Self {
        let mut given = Self::default();
        let mut words = all.iter();
        while let Some(word) = words.next() {
            let text = if word.is_value { String::new() } else { word.text() };
            let (name, attached) = text.split_once(':').map_or((&*text, None), |(name, value)| (name, Some(value)));
            let name = name.to_lowercase();
            match (name.as_str(), name.strip_prefix('-').filter(|name| !name.is_empty())) {
                // As `cmd` and POSIX spell them.
                ("/s", _) => given.switches.push("recurse"),
                ("/q" | "/f", _) => given.switches.push("force"),
                ("/d" | "/y" | "-p", _) => {}
                ("-rf" | "-fr", _) => given.switches.extend(["recurse", "force"]),
                (_, None) => given.positional.push_back(word),
                (_, Some(name)) => match (switch(name), attached) {
                    (Some(_), Some("false")) => {}
                    (Some(switch), _) => given.switches.push(switch),
                    (None, Some(value)) => {
                        given.values.push((name.to_owned(), Word { items: vec![value.to_owned()], is_value: true }))
                    }
                    (None, None) => given.values.extend(words.next().map(|value| (name.to_owned(), value.clone()))),
                },
            }
        }
        given
    }

    fn is_on(&self, switch: &str) -> bool {
        self.switches.contains(&switch)
    }

    fn named(&mut self, names: &[&str]) -> Option<Word> {
        let at = self.values.iter().position(|(typed, _)| names.iter().any(|name| name.starts_with(typed)))?;
        Some(self.values.remove(at).1)
    }

    /// A parameter by its name, or else the next value that has none.
    fn take(&mut self, names: &[&str]) -> Option<Word> {
        self.named(names).or_else(|| self.positional.pop_front().cloned())
    }

    fn source_and_destination(&mut self) -> String {
        format!("{} {}", paths(self.take(PATH)), paths(self.take(&["destination"])))
    }
}

fn switch(typed: &str) -> Option<&'static str> {
    // `-Pa` is `-Path`, `-V` is `-Value`, `-D` is `-Destination`, and `-N` is `-Name`.
    let is_enough = typed.len() > 3 || typed.starts_with(['r', 'f']) || typed == "a";
    SWITCHES.into_iter().find(|switch| is_enough && switch.starts_with(typed))
}
