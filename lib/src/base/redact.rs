//! Takes secrets and `<private>` text out, before anything is written anywhere.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::base::table::{Section, Table};
use crate::base::text::{clip, one_line, short_hash, without_colours};

const SECRETS: Table = Table(include_str!("../../data/secrets.txt"));
pub const MARK: &str = "[REDACTED";
pub const SEAL: &str = "[REDACTED_SECRET_";

/// A value in quotes, as a group. JSON, YAML or the shell may have escaped those. A variable or a mark is no value.
const QUOTED: &str = concat!(
    r#"(?:"((?:[^"\n$\[<{\\]|\\.)(?:[^"\n\\]|\\.)*)"|\\+"([^"\n$\[<{\\][^"\n]*?)\\+""#,
    r"|'(?:\\'')?((?:[^'\n$\[<{\\]|\$[a-z]*\d)[^'\n]*)'|''([^'\s$\[<{,;)][^'\n]*)'')",
);
/// How the name of a variable that holds a secret ends.
const TELLING_ENDINGS: [&str; 9] =
    ["token", "secret", "password", "passwd", "passphrase", "_pass", "_pwd", "_key", "apikey"];
const STAND_INS: [&str; 8] = ["example", "xxxx", "your", "dummy", "fake", "placeholder", "changeme", "redacted"];
/// Hiding one secret can make the next one recognisable, as a mark has no blanks.
const MAX_PASSES: usize = 4;

struct Shape {
    section: Section,
    hints: Vec<&'static str>,
    regex: OnceLock<Regex>,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let shape = |section: Section| Shape { section, hints: section.list("hints").collect(), regex: OnceLock::new() };
    SECRETS.sections().map(shape).collect()
});

/// Redact first and shorten afterwards: a secret that is cut in two is no longer recognised.
pub fn redact(text: &str) -> String {
    let mut text = without_private(text);
    // `grep --color` parts a name from its value. The colours go only if they hide something.
    if text.contains('\u{1b}') {
        text = without_secrets(&without_colours(&text)).unwrap_or(text);
    }
    for _ in 0..MAX_PASSES {
        let Some(hidden) = without_secrets(&text) else { break };
        text = hidden;
    }
    text
}

/// At most `limit` characters of a text, for a message.
pub fn excerpt(text: &str, limit: usize) -> String {
    clip(&one_line(&redact(text)), limit)
}

/// As [`redact`], with marks by which [`unseal`] finds each secret again in a text that still has it.
pub fn seal(text: &str) -> String {
    redact(&secrets_in(text).iter().fold(text.to_owned(), |text, secret| text.replace(secret, &seal_of(secret))))
}

/// A secret that none of the `sources` has stays out.
pub fn unseal(sealed: &str, sources: &[String]) -> String {
    let secrets = sources.iter().filter(|_| sealed.contains(SEAL)).flat_map(|source| secrets_in(source));
    secrets.fold(sealed.to_owned(), |text, secret| text.replace(&seal_of(&secret), &secret))
}

fn seal_of(secret: &str) -> String {
    format!("{SEAL}{}]", short_hash(secret))
}

/// The longest first, as one may hold another.
fn secrets_in(text: &str) -> Vec<String> {
    let lower = text.to_ascii_lowercase();
    let private = lower.match_indices("<private>").map(|(start, _)| {
        let end = lower[start..].find("</private>").map_or(text.len(), |at| start + at + "</private>".len());
        text[start..end].to_owned()
    });
    let shaped = SHAPES.iter().filter(|shape| shape.may_be_in(&lower)).flat_map(|shape| {
        let found = shape.regex().captures_iter(text.as_bytes()).filter_map(|found| shape.secret_in(&found));
        found.filter_map(|secret| text.get(secret).map(str::to_owned))
    });
    let mut secrets: Vec<String> = private.chain(shaped).filter(|secret| !secret.is_empty()).collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}

/// Where a text has what can hardly be anything else, for a check. Hiding may guess, and blocking may not.
pub fn sure_secrets(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let of_shape = |shape: &'static Shape| {
        let found = shape.regex().captures_iter(text.as_bytes()).filter_map(|found| shape.secret_in(&found));
        found.filter(|secret| is_plainly_one(shape, text.as_bytes(), secret.clone()))
    };
    let mut found: Vec<_> = SHAPES.iter().filter(|shape| shape.may_be_in(&lower)).flat_map(of_shape).collect();
    found.retain(|secret| text.get(secret.clone()).is_some());
    found.sort_by_key(|secret| secret.start);
    found.dedup_by(|later, earlier| later.start < earlier.end);
    found
}

fn is_plainly_one(shape: &Shape, text: &[u8], at: Range<usize>) -> bool {
    let (before, value) = (&text[..at.start], text[at].to_ascii_lowercase());
    if shape.section.name == "PRIVATE_KEY" {
        // Code that reads a key names its first line too.
        return value
            .split(|it| !it.is_ascii_alphanumeric() && !b"+/".contains(it))
            .take(20)
            .any(|run| run.len() >= 40);
    }
    // With no quotes it is a name in code, except in `NAME=value`.
    let is_literal = matches!(before, [.., b'"' | b'\''] | [.., b'A'..=b'Z', b'A'..=b'Z', b'=']);
    let looks_drawn = value.len() >= 12
        && value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic)
        && !value.iter().any(|it| b" (.<{_".contains(it));
    !STAND_INS.iter().any(|word| memchr::memmem::find(&value, word.as_bytes()).is_some())
        && (shape.section.value("sure").is_some() || (is_literal && looks_drawn))
}

/// By the name alone, which takes no regular expression.
pub fn names_a_secret(variable: &str) -> bool {
    let lower = variable.to_ascii_lowercase();
    TELLING_ENDINGS.iter().any(|ending| lower.ends_with(ending))
}

/// `None` if there are none.
fn without_secrets(text: &str) -> Option<String> {
    let lower = text.to_ascii_lowercase();
    let mut hidden = Cow::Borrowed(text);
    for shape in SHAPES.iter().filter(|shape| shape.may_be_in(&lower)) {
        if let Cow::Owned(bytes) = shape.hide_in(&hidden) {
            hidden = Cow::Owned(String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    (hidden != text).then(|| hidden.into_owned())
}

impl Shape {
    fn may_be_in(&self, lower: &str) -> bool {
        self.hints.iter().any(|hint| lower.contains(hint))
            && (self.section.value("needs").is_none() || self.section.list("needs").any(|need| lower.contains(need)))
    }

    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let pattern = self.section.value("pattern").unwrap_or_default().replace("<QUOTED>", QUOTED);
            RegexBuilder::new(&pattern).unicode(false).build().expect("the samples test every pattern")
        })
    }

    fn secret_in(&self, found: &Captures) -> Option<Range<usize>> {
        let shortest = self.section.value("shortest").and_then(|length| length.parse().ok()).unwrap_or(0);
        Some(found.iter().skip(1).flatten().next().unwrap_or(found.get_match()).range())
            .filter(|it| it.len() >= shortest)
    }

    fn hide_in<'a>(&self, text: &'a str) -> Cow<'a, [u8]> {
        let (bytes, mark) = (text.as_bytes(), format!("{MARK}_{}]", self.section.name));
        self.regex().replace_all(bytes, |found: &Captures| {
            let all = found.get_match().range();
            match self.secret_in(found) {
                Some(secret) => {
                    [&bytes[all.start..secret.start], mark.as_bytes(), &bytes[secret.end..all.end]].concat()
                }
                None => bytes[all].to_vec(),
            }
        })
    }
}

/// A tag that is never closed hides the rest.
fn without_private(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let (mut kept, mut from, mut depth) = (String::new(), 0, 0);
    for (at, _) in lower.match_indices("private>") {
        if lower[..at].ends_with('<') {
            if depth == 0 {
                kept.extend([&text[from..at - 1], MARK, " PRIVATE CONTENT]"]);
            }
            depth += 1;
        } else if lower[..at].ends_with("</") && depth > 0 {
            depth -= 1;
            from = at + "private>".len();
        }
    }
    if depth == 0 { kept + &text[from..] } else { kept }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILLER: &str = "ZQ7XK2WV";

    fn filled(sample: &str) -> String {
        let part = |part: &str| match part.split_once('>').and_then(|(size, rest)| Some((size.parse().ok()?, rest))) {
            Some((size, rest)) => FILLER.chars().cycle().take(size).chain(rest.chars()).collect(),
            None => part.to_owned(),
        };
        sample.split('<').map(part).collect()
    }

    #[test]
    fn every_sample_is_caught_and_redacting_twice_changes_nothing() {
        for shape in SECRETS.sections() {
            assert!(shape.list("sample").count() > 0, "{}", shape.name);
            for sample in shape.list("sample") {
                let redacted = redact(&format!("use {} here", filled(sample)));
                assert!(redacted.starts_with("use ") && !redacted.contains(&FILLER[..3]), "{sample}: {redacted}");
                assert_eq!(redact(&redacted), redacted);
                let text = format!("use {} here\n<private>{FILLER}</private>", filled(sample));
                assert!(!seal(&text).contains(&FILLER[..3]), "{sample}");
                assert_eq!(unseal(&seal(&text), std::slice::from_ref(&text)), text);
            }
        }
    }

    #[test]
    fn an_ordinary_command_compiles_no_pattern() {
        let lines =
            ["pwd", "curl -s https://example.com/v1/a", "rg token src", "git commit -m 'fix: key order in 2 files'"];
        assert_eq!(lines.map(|line| SHAPES.iter().any(|shape| shape.may_be_in(line))), [false; 4]);
    }

    #[test]
    fn colours_and_line_ends_hide_no_secret() {
        assert_eq!(redact("API_\u{1b}[01;31mTOKEN\u{1b}[m=abcdefgh"), "API_TOKEN=[REDACTED_SECRET]");
        assert_eq!(redact("db:\r\n  password: tangerine\r\n"), "db:\r\n  password: [REDACTED_PASSWORD]\r\n");
        assert_eq!(redact("<password>tangerine</password>"), "<password>[REDACTED_PASSWORD]</password>");
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        let texts = [
            "git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
            "never commit the password or a token; use API_TOKEN=$TOKEN",
            "the token: it expires. Bearer tokens go in the header",
            "see https://example.com:8080/a@b and task-management-dashboard-v2",
            "max_tokens=4096 and sort key=name; npm_config_cache; token == other",
            "密码不要写在代码里",
            "SORT_KEY=name TOKEN_FILE=/run/secrets/token1 SSH_KEY_NAME=id_ed25519 PWD=/home/me",
            "print(\"token: \", token, \"and\"); struct A { password: String, token: Option<String> }",
            "the password is wrong; docker login --password-stdin; pass --password instead",
            "id 123e4567-e89b-12d3-a456-426614174000, sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822c",
            "\u{1b}[31merror\u{1b}[0m: curl -u \"$USER:$PASSWORD\" and password: \"${DB_PASSWORD}\"",
        ];
        assert_eq!(texts.map(redact), texts);
    }

    #[test]
    fn private_text_is_hidden_even_when_nested_or_unclosed() {
        let hidden = "[REDACTED PRIVATE CONTENT]";
        assert_eq!(
            redact("a <private>b <private>c</private> d</private> é <PRIVATE>f"),
            format!("a {hidden} é {hidden}")
        );
    }
}
