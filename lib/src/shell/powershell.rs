//! Rewrites the common forms of PowerShell as POSIX shell, so that one reader serves both.

use crate::action::UNKNOWN;

pub fn to_posix(script: &str) -> String {
    let mut lines = Lines::default();
    let mut rest = script;
    while let Some(letter) = rest.chars().next() {
        let after = &rest[letter.len_utf8()..];
        rest = match letter {
            '@' if after.starts_with(['\'', '"']) => lines.here_string(after),
            '\'' | '"' => lines.quoted(after, letter),
            '`' => lines.escaped(after),
            '#' if lines.word.is_none() => after.find('\n').map_or("", |end| &after[end..]),
            '&' | '|' if after.starts_with(letter) => lines.end_command(" ; ", &after[1..]),
            '|' => lines.end_command(" | ", after),
            ';' | '\n' | '{' | '}' | '(' | ')' => lines.end_command(" ; ", after),
            '>' => lines.redirect(after),
            '&' if lines.word.is_none() => after,
            space if space.is_whitespace() => {
                lines.end_word();
                after
            }
            other => {
                lines.word.get_or_insert_default().push(other);
                after
            }
        };
    }
    lines.end_command("", "");
    lines.posix.trim_end_matches([' ', ';', '|']).to_owned()
}

#[derive(Default)]
struct Lines {
    posix: String,
    words: Vec<String>,
    word: Option<String>,
    /// The first word was a string, which PowerShell prints rather than runs, unless it names a program.
    opens_with_string: bool,
    redirections: Vec<(&'static str, usize)>,
}

impl Lines {
    fn push_string(&mut self, text: &str) {
        self.opens_with_string |= self.words.is_empty() && self.word.is_none() && !text.ends_with(".exe");
        self.word.get_or_insert_default().push_str(text);
    }

    fn here_string<'a>(&mut self, text: &'a str) -> &'a str {
        let (body, rest) = text[1..].split_once(&format!("\n{}@", &text[..1])).unwrap_or((&text[1..], ""));
        self.push_string(body.trim_matches(['\r', '\n']));
        rest
    }

    fn quoted<'a>(&mut self, text: &'a str, quote: char) -> &'a str {
        let mut plain = String::new();
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            match letter {
                '`' if quote == '"' => plain.extend(letters.next().map(|next| if next == 'n' { '\n' } else { next })),
                _ if letter != quote => plain.push(letter),
                _ if letters.as_str().starts_with(quote) => plain.extend(letters.next()),
                _ => break,
            }
        }
        self.push_string(&plain);
        letters.as_str()
    }

    fn escaped<'a>(&mut self, text: &'a str) -> &'a str {
        let mut letters = text.trim_start_matches('\r').chars();
        if let Some(letter) = letters.next().filter(|letter| *letter != '\n') {
            self.word.get_or_insert_default().push(letter);
        }
        letters.as_str()
    }

    fn redirect<'a>(&mut self, text: &'a str) -> &'a str {
        self.word.take_if(|stream| ["2", "*"].contains(&stream.as_str()));
        self.end_word();
        if let Some(rest) = text.strip_prefix("&1") {
            return rest;
        }
        self.redirections.push((if text.starts_with('>') { ">>" } else { ">" }, self.words.len()));
        text.trim_start_matches('>')
    }

    fn end_word(&mut self) {
        self.words.extend(self.word.take());
    }

    fn end_command<'a>(&mut self, separator: &str, rest: &'a str) -> &'a str {
        self.end_word();
        let mut words = std::mem::take(&mut self.words);
        let mut tail = String::new();
        while let Some((operator, at)) = self.redirections.pop() {
            if at < words.len() {
                tail += &format!(" {operator} {}", path(&words.remove(at)));
            }
        }
        if std::mem::take(&mut self.opens_with_string) {
            words.insert(0, "echo".to_owned());
        }
        if !words.is_empty() {
            self.posix += &format!("{}{tail}{separator}", command(&words));
        }
        rest
    }
}

fn command(mut words: &[String]) -> String {
    let is_variable = |word: &str| word.starts_with('$') && !word.to_lowercase().starts_with("$env:");
    while let [variable, sign, value @ ..] = words
        && is_variable(variable)
        && sign == "="
    {
        words = value;
    }
    let Some((first, rest)) = words.split_first() else { return "true".to_owned() };
    if let Some(variable) = first.strip_prefix('$') {
        let joined = words.join(" ");
        return match (variable.to_lowercase().starts_with("env:"), joined.split_once('=')) {
            (true, Some((name, value))) => {
                format!("export {}", quote(&format!("{}={}", name.get(5..).unwrap_or_default().trim(), value.trim())))
            }
            _ => "true".to_owned(),
        };
    }
    let cmdlet = Cmdlet::read(rest);
    let target = path(cmdlet.argument(&["-path", "-literalpath", "-filepath"], 0).unwrap_or_default());
    let destination = path(cmdlet.argument(&["-destination"], 1).unwrap_or_default());
    let write = |append: bool| {
        let value = cmdlet.argument(&["-value"], 1).map(|value| format!("echo {} | ", quote(value)));
        format!("{}tee {}{target}", value.unwrap_or_default(), if append { "-a " } else { "" })
    };
    match first.to_lowercase().as_str() {
        "set-location" | "sl" | "cd" | "chdir" | "push-location" => format!("cd {target}"),
        "remove-item" | "ri" | "del" | "erase" | "rd" | "rm" => {
            let flags =
                [("-recurse", "-r "), ("-force", "-f ")].map(|(long, short)| if cmdlet.has(long) { short } else { "" });
            format!("rm {}{target}", flags.concat())
        }
        "move-item" | "move" | "mi" => format!("mv {target} {destination}"),
        "copy-item" | "copy" | "cpi" => format!("cp {target} {destination}"),
        "set-content" | "out-file" | "tee-object" => write(cmdlet.has("-append")),
        "add-content" => write(true),
        "new-item" | "ni" if rest.iter().any(|word| word.eq_ignore_ascii_case("directory")) => {
            format!("mkdir {target}")
        }
        "new-item" | "ni" if cmdlet.has("-value") => write(false),
        "new-item" | "ni" => format!("touch {target}"),
        "write-output" | "write-host" => format!("echo {}", quote(&rest.join(" "))),
        "invoke-expression" | "iex" => format!("eval {}", quote(&rest.join(" "))),
        "start-process" => {
            let arguments = cmdlet.argument(&["-argumentlist"], 1).unwrap_or_default().split([' ', ',']);
            format!("{target} {}", arguments.map(quote).collect::<Vec<_>>().join(" "))
        }
        _ => std::iter::once(path(first)).chain(rest.iter().map(|word| quote(word))).collect::<Vec<_>>().join(" "),
    }
}

#[derive(Default)]
struct Cmdlet<'a> {
    named: Vec<(String, &'a str)>,
    positional: Vec<&'a str>,
}

impl<'a> Cmdlet<'a> {
    const SWITCHES: [&'static str; 8] =
        ["-recurse", "-force", "-append", "-nonewline", "-wait", "-nonewwindow", "-r", "-rf"];

    fn read(words: &'a [String]) -> Self {
        let mut cmdlet = Self::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let name = word.to_lowercase();
            if Self::SWITCHES.contains(&name.as_str()) || (word.starts_with('-') && word.contains(':')) {
                cmdlet.named.push((name, ""));
            } else if word.starts_with('-') {
                cmdlet.named.push((name, words.next().unwrap_or_default()));
            } else {
                cmdlet.positional.push(word);
            }
        }
        cmdlet
    }

    fn has(&self, name: &str) -> bool {
        self.named.iter().any(|(given, _)| given == name)
    }

    fn argument(&self, names: &[&str], position: usize) -> Option<&'a str> {
        let named = self.named.iter().find(|(name, _)| names.contains(&name.as_str())).map(|(_, value)| *value);
        // With the path given by name, the value is the first of the others.
        named.or_else(|| self.positional.get(position.saturating_sub(usize::from(self.has("-path")))).copied())
    }
}

fn path(word: &str) -> String {
    if word.eq_ignore_ascii_case("$null") { "/dev/null".to_owned() } else { quote(&word.replace('\\', "/")) }
}

fn quote(word: &str) -> String {
    let known = if word.starts_with('$') { &UNKNOWN.to_string() } else { word };
    format!("'{}'", known.replace('\'', r"'\''"))
}
