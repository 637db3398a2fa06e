//! A step as a check sees it: with what came before it, and with what several checks would each work out.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::globs;
use super::history::History;
use crate::action::world::Scene;
use crate::action::{Action, Content, FileChange, Revision, Step};
use crate::base::matcher::Matcher;

const MAX_KEPT_BYTES: usize = 32 << 20;
const MAX_PLACES: usize = 100;

pub struct Moment<'a> {
    pub scene: &'a Scene<'a>,
    pub history: &'a History,
    pub step: &'a Step,
    pub(super) earlier: &'a [Step],
    revision: OnceCell<Option<Rc<Revision>>>,
    paths_read: OnceCell<Vec<PathBuf>>,
    carried: OnceCell<Vec<PathBuf>>,
    places: RefCell<Vec<Place>>,
    call: Rc<Shared>,
}

/// A line of the changed file that breaks a check, and how.
#[derive(Clone, Debug)]
pub struct Place {
    pub line: usize,
    pub violation: String,
}

/// What the moments of one call have in common.
#[derive(Default)]
struct Shared {
    kept_bytes: Cell<usize>,
    matcher: RefCell<Matcher>,
    unread: RefCell<Vec<String>>,
}

impl<'a> Moment<'a> {
    pub fn all(steps: &'a [Step], scene: &'a Scene, history: &'a History) -> Vec<Self> {
        let call = Rc::<Shared>::default();
        let moment = |(at, step)| Moment {
            scene,
            history,
            step,
            earlier: &steps[..at],
            revision: OnceCell::new(),
            paths_read: OnceCell::new(),
            carried: OnceCell::new(),
            places: RefCell::default(),
            call: call.clone(),
        };
        steps.iter().enumerate().map(moment).collect()
    }

    /// Why checks on these moments could not tell, and so passed.
    pub fn unread(moments: &[Self]) -> Vec<String> {
        moments.first().map(|first| first.call.unread.take()).unwrap_or_default()
    }

    /// Those that the last check pointed at.
    pub fn take_places(&self) -> Vec<Place> {
        self.places.take()
    }

    pub(super) fn leave_unread(&self, reason: String) {
        let mut unread = self.call.unread.borrow_mut();
        if !unread.contains(&reason) {
            unread.push(reason);
        }
    }

    /// Notes each violation with the line of its offset in the new text, and returns the first.
    pub(super) fn point_at(&self, revision: &Revision, found: impl Iterator<Item = (usize, String)>) -> Option<String> {
        let line = |at| memchr::memchr_iter(b'\n', &revision.after.as_bytes()[..at]).count() + 1;
        let mut places: Vec<Place> =
            found.take(MAX_PLACES).map(|(at, violation)| Place { line: line(at), violation }).collect();
        places.dedup_by_key(|place| place.line);
        let first = places.first()?.violation.clone();
        self.places.replace(if revision.whole { places } else { Vec::new() });
        Some(first)
    }

    pub(super) fn matcher(&self) -> RefMut<'_, Matcher> {
        self.call.matcher.borrow_mut()
    }

    pub(super) fn paths_read(&self) -> &[PathBuf] {
        self.paths_read.get_or_init(|| self.step.paths_read(self.scene))
    }

    pub(super) fn carried(&self) -> &[PathBuf] {
        self.carried.get_or_init(|| self.step.carried(self.earlier, self.scene))
    }

    /// The step's change, if it is to one of these files. A notebook's cell also goes by the name of a source file.
    pub(super) fn change_among(&self, files: &[String], except: &[String]) -> Option<&'a FileChange> {
        let Action::Change(change) = &self.step.action else { return None };
        let cell = self.cell();
        let names = || std::iter::once(&*change.path).chain(cell.as_ref().and_then(|cell| cell.read_as.as_deref()));
        let is_among = names().any(|name| globs::in_scope(files, name, self.scene))
            && !names().any(|name| globs::any_match(except, name, false, self.scene));
        is_among.then_some(change)
    }

    /// What the line has last done to a file by now.
    pub(super) fn earlier_change(&self, path: &Path) -> Option<&'a FileChange> {
        let change = |step: &'a Step| if let Action::Change(change) = &step.action { Some(change) } else { None };
        self.earlier.iter().filter_map(change).rfind(|change| change.path == path)
    }

    /// A file's text by now.
    pub(super) fn text_of(&self, path: &Path) -> Option<String> {
        let world = self.scene.world;
        self.earlier_change(path).map_or_else(|| world.read(path), |change| Some(change.revision(world)?.after))
    }

    pub(super) fn cell(&self) -> Option<Rc<Revision>> {
        matches!(&self.step.action, Action::Change(FileChange { content: Content::Cell(_), .. }))
            .then(|| self.revision())?
    }

    /// Reads the changed file once, however many checks ask, as long as there is room to keep it.
    pub(super) fn revision(&self) -> Option<Rc<Revision>> {
        let Action::Change(change) = &self.step.action else { return None };
        if let Some(kept) = self.revision.get() {
            return kept.clone();
        }
        let revision = change.revision(self.scene.world).map(Rc::new);
        let bytes = self.call.kept_bytes.get() + revision.as_ref().map_or(0, |it| it.before.len() + it.after.len());
        if bytes > MAX_KEPT_BYTES {
            return revision;
        }
        self.call.kept_bytes.set(bytes);
        self.revision.get_or_init(|| revision).clone()
    }
}
