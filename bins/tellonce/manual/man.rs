//! The manual page.

use super::help::{Help, Paragraph};

pub fn page(commands: &[Help]) -> String {
    let sections: String = commands.iter().map(section).collect();
    include_str!("tellonce.1").replace("{version}", env!("CARGO_PKG_VERSION")).replace("{commands}\n", &sections)
}

fn section(help: &Help) -> String {
    let paragraph = |paragraph: &Paragraph| match paragraph {
        Paragraph::Usage(lines) => {
            format!(".PP\n.ft B\n{}.ft R\n", lines.iter().map(|it| text(it)).collect::<Vec<_>>().join(".br\n"))
        }
        Paragraph::Rows(rows) => rows
            .iter()
            .map(|(term, meaning)| format!(".TP\n\\fB{}\\fR\n{}", text(term).trim_end(), text(meaning)))
            .collect(),
        Paragraph::Prose(prose) => format!(".PP\n{}", text(prose)),
        Paragraph::Verbatim(lines) => format!(".PP\n.EX\n{}.EE\n", text(lines)),
    };
    format!(
        ".SS {}{}{}",
        text(&help.name),
        text(&help.summary),
        help.paragraphs.iter().map(paragraph).collect::<String>()
    )
}

/// Whole lines, in which roff finds no request and prettifies nothing that a user would copy.
fn text(lines: &str) -> String {
    let escaped = |letter: char| match letter {
        '\\' => r"\e".to_owned(),
        '-' => r"\-".to_owned(),
        '\'' => r"\(aq".to_owned(),
        '`' => r"\(ga".to_owned(),
        '~' => r"\(ti".to_owned(),
        '^' => r"\(ha".to_owned(),
        ' '..='}' => letter.to_string(),
        _ => format!(r"\[u{:04X}]", u32::from(letter)),
    };
    let line = |line: &str| {
        format!("{}{}\n", if line.starts_with('.') { r"\&" } else { "" }, line.chars().map(escaped).collect::<String>())
    };
    lines.lines().map(line).collect()
}
