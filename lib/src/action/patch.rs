//! Patches as file changes: the `*** Begin Patch` form of Codex and Copilot, and unified diffs.

use super::{Content, FileRequest, Replacement};

pub fn is_patch(text: &str) -> bool {
    text.trim_start().starts_with("*** Begin Patch")
}

pub fn parse(patch: &str) -> Vec<FileRequest> {
    let mut lines = patch.lines().peekable();
    let mut requests = Vec::new();
    while let Some(line) = lines.next() {
        let header = |line: &str, name: &str| line.trim().strip_prefix(name).map(|path| path.trim().to_owned());
        let moved_to = lines.next_if(|next| next.starts_with("*** Move to:")).and_then(|to| header(to, "*** Move to:"));
        let in_body = |line: &&str| !line.starts_with("*** ") || line.starts_with("*** End of File");
        if let Some(path) = header(line, "*** Add File:") {
            let added = std::iter::from_fn(|| lines.next_if(in_body)).filter_map(|line| line.strip_prefix('+'));
            requests.push(FileRequest::Put { path, content: Content::Whole(added.flat_map(|l| [l, "\n"]).collect()) });
        } else if let Some(path) = header(line, "*** Delete File:") {
            requests.push(FileRequest::Delete { path });
        } else if let Some(path) = header(line, "*** Update File:") {
            let content = Content::Replaced(hunks(std::iter::from_fn(|| lines.next_if(in_body))));
            requests.push(match moved_to {
                Some(to) => FileRequest::Move { from: path, to, content },
                None => FileRequest::Put { path, content },
            });
        }
    }
    requests
}

pub fn parse_unified(diff: &str) -> Vec<FileRequest> {
    let lines: Vec<&str> = diff.lines().collect();
    let opens_file = |&at: &usize| lines[at - 1].starts_with("--- ") && lines[at].starts_with("+++ ");
    let starts: Vec<usize> = (1..lines.len()).filter(opens_file).collect();
    let path = |line: &str, prefix: &str| {
        let name = line[4..].split('\t').next().unwrap_or_default().trim();
        (name != "/dev/null").then(|| name.strip_prefix(prefix).unwrap_or(name).to_owned())
    };
    let ends = starts.iter().skip(1).map(|next| next - 1).chain([lines.len()]);
    let file = |(&start, end): (&usize, usize)| {
        let edits = hunks(lines[start + 1..end].iter().copied());
        Some(match (path(lines[start - 1], "a/"), path(lines[start], "b/")) {
            (None, path) => {
                FileRequest::Put { path: path?, content: Content::Whole(edits.into_iter().map(|e| e.new).collect()) }
            }
            (Some(path), None) => FileRequest::Delete { path },
            (Some(_), Some(path)) => FileRequest::Put { path, content: Content::Replaced(edits) },
        })
    };
    starts.iter().zip(ends).filter_map(file).collect()
}

fn hunks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Replacement> {
    let mut done = Vec::new();
    let mut hunk = Replacement::default();
    for line in lines {
        let (in_old, in_new) = match line.chars().next() {
            Some('-') => (true, false),
            Some('+') => (false, true),
            Some(' ') | None => (true, true),
            Some('@') => {
                done.push(std::mem::take(&mut hunk));
                continue;
            }
            Some(_) => continue,
        };
        let sides = [(in_old, &mut hunk.old), (in_new, &mut hunk.new)];
        for (_, side) in sides.into_iter().filter(|(belongs, _)| *belongs) {
            side.extend([line.get(1..).unwrap_or_default(), "\n"]);
        }
    }
    done.push(hunk);
    done.retain(|hunk| hunk.old != hunk.new);
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(old: &str, new: &str) -> Content {
        Content::Replaced(vec![Replacement { old: old.into(), new: new.into(), everywhere: false }])
    }

    #[test]
    fn one_patch_adds_moves_and_deletes() {
        let patch = "*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** Update File: b.py\n*** Move to: c.py\n\
                     @@ def f\n keep\n-old\n+new\n*** End of File\n*** Delete File: d.py\n*** End Patch\n";
        let expected = [
            FileRequest::Put { path: "a.py".into(), content: Content::Whole("x = 1\n".into()) },
            FileRequest::Move {
                from: "b.py".into(),
                to: "c.py".into(),
                content: replaced("keep\nold\n", "keep\nnew\n"),
            },
            FileRequest::Delete { path: "d.py".into() },
        ];
        assert_eq!(parse(patch), expected);
    }

    #[test]
    fn a_unified_diff_gives_the_same_changes() {
        let diff = "diff --git a/b.py b/b.py\n--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n-old\n+new\n\
                    --- a/d.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n";
        let edit = FileRequest::Put { path: "b.py".into(), content: replaced("old\n", "new\n") };
        assert_eq!(parse_unified(diff), [edit, FileRequest::Delete { path: "d.py".into() }]);
    }
}
