//! Where a revision differs, line by line.

use std::ops::Range;
use std::time::{Duration, Instant};

use fnv::FnvHashSet;
use similar::{Algorithm, DiffOp};

use crate::action::Revision;

/// Only lines that are shuffled take long. After this, what is left counts as changed.
const PATIENCE: Duration = Duration::from_millis(200);

/// The bytes that each run of changed lines covers, before and after.
pub fn hunks(Revision { before, after, .. }: &Revision) -> Vec<(Range<usize>, Range<usize>)> {
    let ((old_starts, old), (new_starts, new)) = (shared_lines(before, after), shared_lines(after, before));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE));
    let kept = steps.into_iter().filter(|step| matches!(step, DiffOp::Equal { .. }));
    let kept = kept.flat_map(|step| step.old_range().zip(step.new_range()));
    let kept = kept.map(|(was, is)| (old_starts[was], new_starts[is], old[was].len()));
    let mut from = (0, 0);
    let gaps = kept.chain([(before.len(), after.len(), 0)]).map(|(was, is, length)| {
        let gap = (from.0..was, from.1..is);
        from = (was + length, is + length);
        gap
    });
    gaps.filter(|(was, is)| !was.is_empty() || !is.is_empty()).collect()
}

/// The lines of `text` that `other` has too, and where they start. A diff costs the square of the lines that
/// differ, and the rest are known to.
fn shared_lines<'a>(text: &'a str, other: &str) -> (Vec<usize>, Vec<&'a str>) {
    let theirs: FnvHashSet<&str> = other.split_inclusive('\n').collect();
    let lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line))
    });
    lines.filter(|(_, line)| theirs.contains(line)).unzip()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hunks_turn_the_old_text_into_the_new() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut text = || (0..random.usize(..12)).map(|_| ["a\n", "b\n", "é", "\n"][random.usize(..4)]).collect();
            let revision = Revision { before: text(), after: text(), whole: true, read_as: None };
            let mut edited = revision.before.clone();
            hunks(&revision).into_iter().rev().for_each(|(was, is)| edited.replace_range(was, &revision.after[is]));
            assert_eq!(edited, revision.after);
        }
        let revision = Revision { before: "a\nb\nc\n".into(), after: "a\nxx\nc\nd".into(), whole: true, read_as: None };
        assert_eq!(hunks(&revision), [(2..4, 2..5), (6..6, 7..8)]);
    }
}
