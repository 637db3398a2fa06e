//! Takes secrets and `<private>` text out, before anything is written anywhere.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::table::{Section, Table};

const SECRETS: Table = Table(include_str!("../data/secrets.txt"));
pub const MARK: &str = "[REDACTED";

static SHAPES: LazyLock<Vec<(Section, OnceLock<Regex>)>> =
    LazyLock::new(|| SECRETS.sections().map(|shape| (shape, OnceLock::new())).collect());

pub fn redact(text: &str) -> String {
    let mut text = without_private(text);
    let lower = text.to_lowercase();
    for (shape, regex) in SHAPES.iter().filter(|(shape, _)| shape.list("hints").any(|hint| lower.contains(hint))) {
        let compile = || {
            let pattern = shape.value("pattern").unwrap_or_default();
            RegexBuilder::new(pattern).unicode(false).build().expect("the samples test every pattern")
        };
        let hide = |found: &Captures| {
            let all = found.get_match();
            let secret = found.iter().skip(1).flatten().next().unwrap_or(all);
            let (before, after) = (secret.start() - all.start(), secret.end() - all.start());
            [&all.as_bytes()[..before], format!("{MARK}_{}]", shape.name).as_bytes(), &all.as_bytes()[after..]].concat()
        };
        if let Cow::Owned(hidden) = regex.get_or_init(compile).replace_all(text.as_bytes(), hide) {
            text = String::from_utf8_lossy(&hidden).into_owned();
        }
    }
    text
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
            }
        }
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
