//! The `path` check: which files change or are read, where they go and what they are called.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fault, Judge, List, Moment, Role, Slot, Subject, clause, either, globs, is_default, text};
use crate::action::world::{Entry, Scene, is_generated};
use crate::action::{Action, ChangeKind, FileChange, UNKNOWN};
use crate::rules::rule::word;

/// Looks at files that are created, edited, deleted or read. Each entry is a glob.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `forbid`, `require`, `name` or `name_regex`")]
pub struct PathCheck {
    #[serde(skip_serializing_if = "is_default")]
    pub forbid: List<String>,
    /// The files that `require`, `name` and `name_regex` apply to.
    #[serde(rename = "for", skip_serializing_if = "is_default")]
    pub subject: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub require: List<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<NameStyle>,
    #[serde(skip_serializing_if = "is_default")]
    pub name_regex: Option<String>,
    /// The style of the names of new folders.
    #[serde(skip_serializing_if = "is_default")]
    pub folder_name: Option<NameStyle>,
    #[serde(skip_serializing_if = "is_default")]
    pub except: List<String>,
    /// By default all but `read` with `forbid`, else `create`.
    #[serde(skip_serializing_if = "is_default")]
    pub changes: List<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Create,
    Edit,
    Delete,
    Read,
}

impl From<ChangeKind> for Access {
    fn from(kind: ChangeKind) -> Self {
        match kind {
            ChangeKind::Create => Self::Create,
            ChangeKind::Edit => Self::Edit,
            ChangeKind::Delete => Self::Delete,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum NameStyle {
    #[serde(rename = "kebab-case")]
    Kebab,
    #[serde(rename = "snake_case")]
    Snake,
    #[serde(rename = "camelCase")]
    Camel,
    #[serde(rename = "PascalCase")]
    Pascal,
    #[serde(rename = "lowercase")]
    Lower,
}

impl NameStyle {
    /// Only what is plainly another style fails, so `[id].tsx` and `__init__.py` pass.
    fn fits(self, file_name: &str) -> bool {
        let stem = file_name.trim_start_matches('.').split('.').next().unwrap_or_default().trim_matches('_');
        let has_capital = stem.contains(char::is_uppercase);
        let joined = !stem.contains(['-', '_', ' ']);
        match self {
            _ if stem.starts_with(['[', '$', '+']) => true,
            NameStyle::Kebab => !has_capital && !stem.contains(['_', ' ']),
            NameStyle::Snake => !has_capital && !stem.contains(['-', ' ']),
            NameStyle::Camel => joined && !stem.starts_with(char::is_uppercase),
            NameStyle::Pascal => joined && !stem.starts_with(char::is_lowercase),
            NameStyle::Lower => !has_capital,
        }
    }
}

impl PathCheck {
    pub fn against_reading(forbid: List<String>) -> Self {
        Self { forbid, changes: List(vec![Access::Read]), ..Self::default() }
    }

    fn forbidden_read(&self, moment: &Moment) -> Option<String> {
        let is_listed = |globs, path| globs::match_read(globs, path, moment.scene);
        let read = self.changes.contains(&Access::Read).then(|| moment.paths_read())?;
        let path = read.iter().find(|path| is_listed(&self.forbid, path) && !is_listed(&self.except, path))?;
        Some(format!("it reads `{}`", moment.scene.show(path).replace(UNKNOWN, "*")))
    }

    fn is_forbidden(&self, change: &FileChange, moment: &Moment) -> bool {
        // What is not there to look at may be a folder as well as a file.
        let removes_folder =
            change.kind == ChangeKind::Delete && moment.scene.world.entry(&change.path) != Some(Entry::File);
        (self.changes.is_empty() || self.changes.contains(&change.kind.into()))
            && (globs::any_match(&self.forbid, &change.path, change.is_folder, moment.scene)
                || (removes_folder && globs::any_match(&self.forbid, &change.path, true, moment.scene))
                || (removes_folder && globs::any_below(&self.forbid, &change.path, moment.scene)))
    }

    /// A protected file that would go with a deleted folder.
    fn taken_along(&self, change: &FileChange, scene: &Scene) -> Option<PathBuf> {
        let is_watched = change.kind == ChangeKind::Delete
            && change.is_folder
            && !self.forbid.is_empty()
            && (self.changes.is_empty() || self.changes.contains(&Access::Delete))
            && (change.path.starts_with(&scene.root) || scene.root.starts_with(&change.path));
        let top = if scene.root.starts_with(&change.path) { &scene.root } else { &change.path };
        let is_own_work = || !top.ancestors().take_while(|folder| *folder != scene.root).any(is_generated);
        let is_listed = |globs, path: &Path| globs::any_match(globs, path, false, scene);
        let mut files = (is_watched && is_own_work()).then(|| scene.files_below(top, |it| !is_generated(it)))?;
        files.find(|path| is_listed(&self.forbid, path) && !is_listed(&self.except, path))
    }

    fn breaks_requirement(&self, change: &FileChange, moment: &Moment) -> bool {
        let applies = if self.changes.is_empty() { &[Access::Create][..] } else { &self.changes }
            .contains(&change.kind.into())
            && !change.is_folder
            && !change.path.to_string_lossy().contains(UNKNOWN)
            && globs::in_scope(&self.subject, &change.path, moment.scene);
        let name = change.path.file_name().unwrap_or_default().to_string_lossy();
        applies
            && ((!self.require.is_empty() && !globs::any_match(&self.require, &change.path, false, moment.scene))
                || self.name.is_some_and(|style| !style.fits(&name))
                || self.name_regex.as_ref().is_some_and(|regex| text::regex_is_match(regex, &name) == Some(false)))
    }

    /// A folder in the wrong style that the change would make.
    fn misnamed_folder(&self, change: &FileChange, scene: &Scene) -> Option<String> {
        let style = self.folder_name.filter(|_| change.kind == ChangeKind::Create)?;
        let is_listed = |globs, path: &Path| globs::any_match(globs, path, change.is_folder, scene);
        let applies = if self.subject.is_empty() {
            change.path.starts_with(&scene.root)
        } else {
            is_listed(&self.subject, &change.path)
        };
        let mut new = change.path.ancestors().skip(usize::from(!change.is_folder)).take_while(|it| {
            // The folder that `for` names is the user's own choice.
            let is_below =
                || self.subject.iter().all(|glob| !glob.split('/').any(|name| it.ends_with(name) && !name.is_empty()));
            applies && *it != scene.root && scene.world.entry(it).is_none() && is_below()
        });
        let is_wrong = |folder: &&Path| {
            !style.fits(&folder.file_name().unwrap_or_default().to_string_lossy())
                && !globs::any_match(&self.except, folder, true, scene)
        };
        new.find(is_wrong).map(|folder| {
            format!("it creates the folder `{}`, which must be named in {}", scene.show(folder), word(&style))
        })
    }

    /// What a file must be, or nothing if the check only forbids.
    fn requirement(&self) -> String {
        let style = self.name.map(|style| format!("named in {}", word(&style)));
        let regex = self.name_regex.as_ref().map(|regex| format!("named like `{regex}`"));
        let place = (!self.require.is_empty()).then(|| format!("at {}", either(&self.require)));
        [place, style, regex].into_iter().flatten().collect::<Vec<_>>().join(" and ")
    }
}

impl Judge for PathCheck {
    fn subjects(&self) -> Vec<Subject> {
        let subject = |access: &Access| if *access == Access::Read { Subject::Read } else { Subject::Change };
        if self.changes.is_empty() { vec![Subject::Change] } else { self.changes.iter().map(subject).collect() }
    }

    fn lists(&mut self) -> Vec<(Role, Slot<'_>)> {
        vec![
            (Role::Forbid, Slot::Names(&mut self.forbid)),
            (Role::Condition, Slot::Names(&mut self.subject)),
            (Role::Require, Slot::Names(&mut self.require)),
            (Role::Except, Slot::Names(&mut self.except)),
        ]
    }

    fn violation(&self, moment: &Moment) -> Option<String> {
        let Action::Change(change) = &moment.step.action else { return self.forbidden_read(moment) };
        if let Some(violation) = self.misnamed_folder(change, moment.scene) {
            return Some(violation);
        }
        let unmet = if self.is_forbidden(change, moment) {
            String::new()
        } else if self.breaks_requirement(change, moment) {
            format!(", which must be {}", self.requirement())
        } else {
            format!(", with `{}` in it", moment.scene.show(&self.taken_along(change, moment.scene)?))
        };
        let verb = match change.kind {
            ChangeKind::Create => "creates",
            ChangeKind::Edit => "edits",
            ChangeKind::Delete => "deletes",
        };
        let excused = globs::any_match(&self.except, &change.path, change.is_folder, moment.scene);
        (!excused).then(|| format!("it {verb} `{}`{unmet}", moment.scene.show(&change.path).replace(UNKNOWN, "*")))
    }

    fn describe(&self) -> String {
        let verb = |access: &Access| match access {
            Access::Create => "creating",
            Access::Edit => "editing",
            Access::Delete => "deleting",
            Access::Read => "reading",
        };
        let verbs = self.changes.iter().map(verb).collect::<Vec<_>>().join(" or ");
        let forbidden = clause(if verbs.is_empty() { "creating, editing or deleting" } else { &verbs }, &self.forbid);
        let requirement = Some(self.requirement()).filter(|text| !text.is_empty());
        let required = requirement.map(|text| format!("files{} not {text}", clause(" like", &self.subject)));
        let folders = self
            .folder_name
            .map(|style| format!("folders{} not named in {}", clause(" in", &self.subject), word(&style)));
        let parts: Vec<String> =
            Some(forbidden).filter(|text| !text.is_empty()).into_iter().chain(required).chain(folders).collect();
        parts.join(" and ") + &clause(" except", &self.except)
    }

    fn validate(&self) -> Result<(), Fault> {
        if self.requirement().is_empty()
            && self.folder_name.is_none()
            && (self.forbid.is_empty() || !self.subject.is_empty())
        {
            return Err(Fault::new(
                "path",
                "a path check needs `forbid`, or `for` with `require`, `name`, `name_regex` or `folder_name`",
            ));
        }
        if self.changes.contains(&Access::Read) && self.forbid.is_empty() {
            return Err(Fault::new("changes", "`read` goes with `forbid` only"));
        }
        self.name_regex.iter().try_for_each(|regex| text::validate_regex(regex))?;
        globs::validate(&[&self.forbid, &self.subject, &self.require, &self.except])
    }
}
