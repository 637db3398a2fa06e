//! What a note rests on, and whether that still stands.
//!
//! A sample of each file's lines is kept, and not only the commit: a note is mostly about work that is not committed yet.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use super::note::{Note, Origin};
use super::paths;
use crate::base::git::Git;
use crate::base::{files, text};

const MAX_FILES: usize = 12;
/// A turn that edits more files than this is not about any one of them.
const MAX_EDITED: usize = 6;
const SAMPLED_LINES: usize = 24;
const MAX_FILE_BYTES: u64 = 1 << 20;

pub struct Doubt {
    pub reason: String,
    /// Nothing is left of what a hook's note was about. Someone's own note may still hold, as after a rename.
    pub is_moot: bool,
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "possibly out of date: {}", self.reason)
    }
}

impl Note {
    /// It is about the files that it affects or names, or else those that its turn has `edited`.
    pub fn resting_on(mut self, root: &Path, edited: &[String]) -> Self {
        let told = [Some(&self.content), self.solution.as_ref(), self.rationale.as_ref()].into_iter().flatten();
        let mut about: Vec<String> = self.affects.iter().map(|it| paths::fixed_part(it).to_owned()).collect();
        about.extend(told.flat_map(|text| named(text, root, edited)));
        if about.is_empty() {
            about = few_edited(edited);
        }
        about.retain(|path| is_inside(path) && root.join(path).exists());
        self.samples = about.into_iter().take(MAX_FILES).map(|path| (path.clone(), sample(&root.join(path)))).collect();
        let head =
            root.join(".git").exists().then(|| Git::in_work_tree(root).look_up(&["rev-parse", "--verify", "HEAD"]));
        self.commit = head.and_then(Result::ok).map(|id| id.trim().to_owned()).filter(|id| !id.is_empty());
        self
    }

    pub fn doubt(&self, root: &Path) -> Option<Doubt> {
        let sampled = self.samples.iter().filter(|(path, _)| is_inside(path)).take(MAX_FILES);
        let (there, gone): (Vec<_>, Vec<_>) = sampled.partition(|(path, _)| root.join(path).exists());
        let changed = || there.iter().find(|(path, sample)| has_changed_much(&root.join(path), sample));
        let reason = match gone.first() {
            Some((path, _)) => format!("{} is gone", text::clip(&text::one_line(path), 120)),
            None => format!("{} has changed much", text::clip(&text::one_line(changed()?.0), 120)),
        };
        Some(Doubt { reason, is_moot: there.is_empty() && self.origin == Origin::Auto })
    }
}

/// The files that a text names by their path, and those of `edited` that it names without their folder too.
pub fn named(text: &str, root: &Path, edited: &[String]) -> Vec<String> {
    let is_named = |path: &&String| path.rsplit('/').next().is_some_and(|name| text.contains(name));
    paths::named_in(text, root).into_iter().chain(edited.iter().filter(is_named).cloned()).collect()
}

/// What a turn was about, going by its edits alone.
pub fn few_edited(edited: &[String]) -> Vec<String> {
    let few = if edited.len() <= MAX_EDITED { edited } else { &[] };
    few.iter().filter(|path| !super::digest::is_plan_file(path)).cloned().collect()
}

fn is_inside(path: &str) -> bool {
    !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// Of each line that says something, whatever a formatter does to its spaces and quotes. `None` for a folder or a file that is too large.
fn hashes(path: &Path) -> Option<BTreeSet<u64>> {
    let bytes = files::read_regular(path, MAX_FILE_BYTES).ok()?;
    let lines = bytes.split(|byte| *byte == b'\n').filter(|line| line.iter().any(u8::is_ascii_alphanumeric));
    let packed = |line: &[u8]| line.iter().copied().filter(u8::is_ascii_alphanumeric).collect::<Vec<u8>>();
    // Mixed, so that the order is no more than chance.
    Some(lines.map(|line| text::stable_hash(&packed(line)).wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect())
}

/// Four digits a line, which is too few to give its text away.
fn digits(hash: &u64) -> u16 {
    (hash >> 24) as u16
}

fn sample(path: &Path) -> String {
    hashes(path).iter().flatten().take(SAMPLED_LINES).map(|hash| format!("{:04x}", digits(hash))).collect()
}

/// Under half of its lines are left.
fn has_changed_much(path: &Path, sample: &str) -> bool {
    let Some(now) = hashes(path).filter(|_| !sample.is_empty()) else { return false };
    let now: BTreeSet<u16> = now.iter().map(digits).collect();
    let sampled = (0..sample.len() / 4).filter_map(|at| u16::from_str_radix(sample.get(at * 4..at * 4 + 4)?, 16).ok());
    sampled.clone().filter(|line| now.contains(line)).count() * 2 < sampled.count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_edit_leaves_a_note_standing_and_a_rewrite_does_not() {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(2));
        let (root, path) = (folder.path(), folder.path().join("cart.py"));
        for _ in 0..50 {
            let lines: Vec<u32> = (0..random.usize(20..400)).map(|_| random.u32(..)).collect();
            let write = |one_in: usize, is_kept: bool, ending: &str| {
                let line = |(at, it): (usize, &u32)| {
                    format!("x = {}{ending}", it / if (at % one_in == 0) == is_kept { 1 } else { 2 })
                };
                std::fs::write(&path, lines.iter().enumerate().map(line).collect::<String>()).unwrap();
            };
            write(1, true, "\n");
            let note = Note::new("See cart.py.", chrono::Utc::now()).resting_on(root, &[]);
            write(10, false, "  \r\n");
            assert!(note.doubt(root).is_none());
            write(10, true, "\n");
            assert_eq!(note.doubt(root).unwrap().reason, "cart.py has changed much");
            std::fs::remove_file(&path).unwrap();
            assert!(
                !note.doubt(root).unwrap().is_moot
                    && Note { origin: Origin::Auto, ..note }.doubt(root).unwrap().is_moot
            );
        }
    }
}
