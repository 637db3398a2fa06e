//! The error in a command's output, in a form that is the same when it comes back. Pure.

use crate::base::text::{clip, one_line, without_colours};

/// Errors come first or last, and an output may be very long.
const READ_BYTES: usize = 16 << 10;
const SIGNS: [&str; 17] = [
    "error",
    "exception",
    "panic",
    "fatal",
    "cannot",
    "can't",
    "could not",
    "couldn't",
    "not found",
    "no such",
    "denied",
    "refused",
    "unable to",
    "undefined",
    "timed out",
    "exceeded",
    "fail",
];
/// Lines that any failure prints.
const BOILERPLATE: [&str; 14] = [
    "exit code",
    "exit status",
    "exited with",
    "traceback (most",
    "could not compile",
    "aborting due to",
    "test result:",
    "test failed, to rerun",
    "command failed",
    "for more information",
    "build failed",
    "make: ***",
    "complete log of this run",
    "elifecycle",
];

pub fn ends_of(output: &str) -> String {
    let head = output.floor_char_boundary(READ_BYTES);
    let tail = output.ceil_char_boundary(output.len().saturating_sub(READ_BYTES)).max(head);
    [&output[..head], &output[tail..]].join(if tail > head { "\n" } else { "" })
}

fn lines(output: &str) -> impl Iterator<Item = String> {
    output.lines().map(|line| one_line(&without_colours(line)))
}

/// Without the name of the test that met it, as the next time it is another's.
fn without_test(line: &str) -> &str {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    let is_tests_place =
        first.ends_with(':') && first.contains('.') && (first.contains("test") || first.contains("spec"));
    match first {
        "E" => rest,
        "FAILED" | "ERROR" if rest.contains("::") || rest.split(' ').next().is_some_and(|it| it.ends_with(".py")) => {
            rest.split_once(" - ").map_or("", |it| it.1)
        }
        "ERROR:" | "FAIL:" if rest.starts_with("test") && rest.ends_with(')') => "",
        "---" | "●" | "✕" | "×" | "FAIL" | "test" | "def" | ">" => "",
        "thread" if rest.contains("panicked at") && rest.ends_with(':') => "",
        _ if first.len() > 1 && first.bytes().all(|it| it == b'_') => "",
        _ if is_tests_place => rest,
        _ => line,
    }
}

/// The line that best says what went wrong.
pub fn headline(output: &str) -> Option<String> {
    let strength = |line: &str, is_panic: bool| {
        let lower = line.to_lowercase();
        let is_count = lower.contains(" passed") || lower.ends_with("... ok") || lower.contains(" failed in ");
        let is_noise = is_count || lower.starts_with("warning") || BOILERPLATE.iter().any(|it| lower.contains(it));
        let sign = SIGNS.iter().find(|sign| is_panic || lower.contains(*sign)).filter(|_| !is_noise)?;
        let is_labelled =
            is_panic || ["error:", "error[", "exception:", "fatal:", "panic:"].iter().any(|it| lower.contains(it));
        (signature(line).split(' ').count() >= 3 - usize::from(is_labelled && line.contains("Error:")))
            .then_some((!is_labelled, *sign == "fail"))
    };
    let mut follows_panic = false;
    let judged = lines(output).filter_map(|line| {
        let is_panic = std::mem::replace(&mut follows_panic, line.contains("panicked at") && line.ends_with(':'));
        let line = without_test(&line);
        Some((strength(line, is_panic)?, line.to_owned()))
    });
    let best = judged.min_by_key(|(strength, _)| *strength);
    best.map(|(_, line)| clip(&line, 240))
}

/// The words of a text, without what differs from run to run: folders, positions, times, addresses.
pub fn signature(text: &str) -> String {
    let mut kept: Vec<String> = Vec::new();
    for line in lines(text) {
        for piece in line.split(' ') {
            let is_place = piece.starts_with(['/', '(']) || piece.trim_end_matches(':').ends_with(char::is_numeric);
            let piece = if is_place { piece.rsplit(['/', '\\']).next().unwrap_or(piece) } else { piece };
            for word in piece.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
                // A number of three digits on its own is more often a status than a count.
                let is_status = word.len() == 3 && word.parse::<u16>().is_ok() && !piece.contains([':', '.']);
                let is_status = is_status && kept.last().is_none_or(|last| last != "line");
                if is_status || !word.starts_with(|c: char| c.is_ascii_digit()) {
                    kept.push(word.to_lowercase());
                }
            }
        }
    }
    kept.join(" ")
}

/// Whether a note's error is in an output, given as its [`signature`].
pub fn is_in(error: &str, output: &str) -> bool {
    let line = headline(error).unwrap_or_else(|| error.to_owned());
    // The last word of a line that was cut may be half a word.
    let line = line.strip_suffix('…').and_then(|cut| cut.rsplit_once(' ')).map_or(&*line, |it| it.0);
    let wanted = signature(line);
    let says_enough = wanted.len() >= 5 && !["error", "failed", "failure", "exception"].contains(&&*wanted);
    says_enough && format!(" {output} ").contains(&format!(" {wanted} "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_headline_is_the_line_that_names_the_error() {
        let python =
            "Exit code 1\nTraceback (most recent call last):\n  File \"a.py\", line 3\nKeyError: 'tax' is unset";
        assert_eq!(headline(python).unwrap(), "KeyError: 'tax' is unset");
        let rust =
            "test a ... FAILED\n\u{1b}[1;31merror[E0382]\u{1b}[0m: use of moved value\nerror: could not compile `x`";
        assert_eq!(headline(rust).unwrap(), "error[E0382]: use of moved value");
        assert_eq!(headline("Exit code 1\n3 failed, 2 passed"), None);
    }

    #[test]
    fn an_error_is_known_at_another_place_and_not_with_another_code() {
        let known = "/a/src/db.ts:10:4 Error: request got 502 after 31ms";
        assert!(is_in(known, &signature("x\n/b/src/db.ts:220:9 Error: request got 502 after 7ms\ny")));
        assert!(!is_in(known, &signature("/a/src/db.ts:10:4 Error: request got 404 after 31ms")));
        assert!(!is_in("Error", &signature("Error: anything")));
    }
}
