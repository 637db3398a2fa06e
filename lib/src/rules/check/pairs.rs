//! Files that go with another: `{dir}/{name}.test.ts` with each `*.ts`.

use std::path::{Path, PathBuf};

use super::history::Deed;
use super::pattern::Pattern;
use super::{Moment, OrderCheck, either, globs};
use crate::action::ChangeKind;
use crate::action::world::{Scene, is_generated};
use crate::base::wildcard;

const PLACEHOLDERS: [&str; 2] = ["{name}", "{dir}"];
const MAX_FILES: usize = 50;

impl OrderCheck {
    pub(super) fn is_about_pairs(&self) -> bool {
        !self.require_file.is_empty()
            || self.require_edit.iter().any(|glob| PLACEHOLDERS.iter().any(|it| glob.contains(it)))
    }

    /// What an edited file lacks, as a phrase.
    pub(super) fn unpaired(&self, before: &[Pattern], moment: &Moment) -> Option<String> {
        let scene = moment.scene;
        let in_this_call: Vec<Deed> = moment.earlier.iter().filter_map(Deed::of).collect();
        let began_round = |deed: &&Deed| match deed {
            Deed::Turn => before.is_empty(),
            deed => deed.command().is_some_and(|run| before.iter().any(|it| it.is_carried_out(run))),
        };
        let round = moment.history.past().deeds.iter().chain(&in_this_call).rev().take_while(|deed| !began_round(deed));
        let edited: Vec<&PathBuf> =
            round.filter_map(|deed| if let Deed::Edited(path) = deed { Some(path) } else { None }).collect();
        let is_listed = |globs: &[String], path: &Path| globs::any_match(globs, path, false, scene);
        // A partner needs none of its own.
        let partners: Vec<String> =
            self.require_file.iter().chain(self.require_edit.iter()).map(|it| filled(it, "**", "*")).collect();
        let mut owing = edited.clone();
        owing.retain(|path| {
            is_listed(&self.after_editing, path) && !is_listed(&self.except_files, path) && !is_listed(&partners, path)
        });
        let just_now = |path| moment.earlier_change(path).map(|change| change.kind);
        owing.retain(|path| just_now(path).map_or(scene.world.entry(path).is_some(), |it| it != ChangeKind::Delete));
        if !self.require_file.is_empty() && !owing.is_empty() {
            let new = new_files(scene);
            owing.retain(|path| new.contains(path) || just_now(path) == Some(ChangeKind::Create));
        }
        owing.into_iter().take(MAX_FILES).find_map(|path| {
            let [files, edits] = [&self.require_file, &self.require_edit].map(|globs| partners_of(path, globs, scene));
            let is_met = edited.iter().any(|other| is_listed(&files, other) || is_listed(&edits, other))
                || (!files.is_empty()
                    && scene
                        .files_below(&top_of(&files, scene), |it| !is_generated(it))
                        .any(|it| is_listed(&files, &it)));
            let verb = if files.is_empty() { "editing " } else { "" };
            let shown: Vec<String> =
                files.iter().chain(&edits).map(|it| it.trim_start_matches('/').to_owned()).collect();
            (!is_met).then(|| format!("{verb}{} for `{}`", either(&shown), scene.show(path)))
        })
    }
}

/// An old file that is edited owes no partner, as only what a change brings in counts.
fn new_files(scene: &Scene) -> Vec<PathBuf> {
    let commands: [&[&str]; 2] = [
        &["ls-files", "--full-name", "--others", "--exclude-standard"],
        &["diff", "--cached", "--name-only", "--no-relative", "--diff-filter=A"],
    ];
    commands.into_iter().flat_map(|command| scene.world.git_files(&scene.root, command, &[])).collect()
}

fn partners_of(path: &Path, globs: &[String], scene: &Scene) -> Vec<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let folder = path.parent().and_then(|folder| scene.relative(folder)).unwrap_or_default();
    let folder = format!("/{}", globset::escape(&folder));
    let stem = globset::escape(name.rsplit_once('.').map_or(&name, |(stem, _)| stem));
    globs.iter().map(|glob| filled(glob, folder.trim_end_matches('/'), &stem)).collect()
}

fn filled(glob: &str, folder: &str, name: &str) -> String {
    glob.replace("{dir}", folder).replace("{name}", name)
}

/// Where to look, so that a partner beside its file costs no walk of the project.
fn top_of(globs: &[String], scene: &Scene) -> PathBuf {
    let [only] = globs else { return scene.root.clone() };
    let folder = only.strip_prefix('/').and_then(|it| it.rsplit_once('/')).map_or("", |(folder, _)| folder);
    scene.root.join(folder.split('/').take_while(|part| wildcard::is_plain(part)).collect::<PathBuf>())
}
