//! tellonce's block in a Markdown file of the user's. The file is handled as bytes, so the rest stays as it was.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

pub const BEGIN: &str = "<!-- tellonce:begin -->";
pub const END: &str = "<!-- tellonce:end -->";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

struct Marker {
    text: &'static str,
    line: usize,
    /// The line, with its ending.
    bytes: Range<usize>,
}

/// `file` with `lines` between the markers, which are added at its end if it has none.
pub fn put(file: &[u8], lines: &[String]) -> Result<Vec<u8>> {
    ensure!(!file.contains(&0), "it is in UTF-16 or is not text; save it as UTF-8");
    let first_line = file.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
    let newline = if first_line.ends_with(b"\r\n") { "\r\n" } else { "\n" };
    let inside: String = lines.iter().flat_map(|line| [line, newline]).collect();
    match &markers(file)[..] {
        [] => {
            let ends_with = |ending: &str| file.is_empty() || file.ends_with(ending.as_bytes());
            let gap = newline.repeat(usize::from(!ends_with("\n")) + usize::from(!ends_with(&newline.repeat(2))));
            Ok([file, format!("{gap}{BEGIN}{newline}{inside}{END}{newline}").as_bytes()].concat())
        }
        [begin, end] if (begin.text, end.text) == (BEGIN, END) => {
            Ok([&file[..begin.bytes.end], inside.as_bytes(), &file[end.bytes.start..]].concat())
        }
        found => {
            let found: Vec<String> =
                found.iter().take(6).map(|it| format!("`{}` on line {}", it.text, it.line)).collect();
            bail!(
                "its markers are damaged: it has {}. It needs one `{BEGIN}` and then one `{END}`, each on a line of \
                 its own, or neither",
                found.join(", ")
            )
        }
    }
}

pub fn is_absent(file: &[u8]) -> bool {
    markers(file).is_empty()
}

/// A marker inside a fenced code block is only an example. A fence that is never closed hides nothing.
fn markers(file: &[u8]) -> Vec<Marker> {
    let mut markers = Vec::new();
    let mut fence: Option<(&[u8], usize)> = None;
    let mut start = 0;
    for (at, whole) in file.split_inclusive(|byte| *byte == b'\n').enumerate() {
        let line = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole).trim_ascii();
        let run = line.iter().take_while(|byte| b"`~".contains(byte) && **byte == line[0]).count();
        match fence {
            Some((opening, outside)) if run == line.len() && line.starts_with(opening) => {
                markers.truncate(outside);
                fence = None;
            }
            None if run >= 3 && !line[run..].contains(&b'`') => fence = Some((&line[..run], markers.len())),
            _ => {}
        }
        let is_line = |text: &&str| squeezed(line).eq(squeezed(text.as_bytes()));
        let marker = |text| Marker { text, line: at + 1, bytes: start..start + whole.len() };
        markers.extend([BEGIN, END].into_iter().find(is_line).map(marker));
        start += whole.len();
    }
    markers
}

fn squeezed(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_file_keeps_its_bytes_and_a_second_run_changes_nothing() {
        let example = format!("\n```md\n{BEGIN}\n{END}\n```\n");
        let inline = format!("see `{BEGIN}` ");
        let parts: [&[u8]; 8] =
            [b"text", b"\n", b"\r\n", b"\xff\xe9", BYTE_ORDER_MARK, b"\t", example.as_bytes(), inline.as_bytes()];
        let mut random = fastrand::Rng::with_seed(4);
        let mut text =
            || (0..random.usize(..8)).flat_map(|_| parts[random.usize(..parts.len())].to_vec()).collect::<Vec<u8>>();
        let (old, new) = (["- old".to_owned()], ["- new".to_owned()]);
        for _ in 0..2000 {
            let (before, after) = (text(), text());
            let first = [put(&before, &old).unwrap(), after.clone()].concat();
            assert!(first.starts_with(&before));
            assert_eq!(put(&first, &old).unwrap(), first);
            assert_eq!(put(&first, &new).unwrap(), [put(&before, &new).unwrap(), after].concat());
        }
    }

    #[test]
    fn a_fence_that_is_never_closed_does_not_hide_the_block() {
        let once = put(b"```\ncode", &[]).unwrap();
        assert_eq!(put(&once, &[]).unwrap(), once);
    }
}
