//! Brings a work tree's graph up to date. Only changed files are parsed, and the imports of the others are
//! resolved again only when the layout has changed. The caller holds the work tree's lock.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};
use rusqlite::Connection;
use serde::Serialize;

use super::languages::{self, Linker};
use super::layout::Layout;
use super::tables::{self, BATCH, Rows, Stored};
use super::walk::{self, Listing, TooLarge};
use super::{Kind, WorkTree};

type Files = HashMap<String, Stored>;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Work {
    pub parsed: usize,
    pub removed: usize,
    /// Files whose imports were resolved.
    pub resolved: usize,
}

pub fn update(db: &Connection, tree: &WorkTree, now: DateTime<Utc>) -> Result<Work> {
    let listing = match walk::list(tree) {
        // What can no longer be kept right must go.
        Err(error) if error.is::<TooLarge>() => return forget(db, &tree.key()).and(Err(error)),
        listing => listing?,
    };
    let rows = Rows::find_or_add(db, tree)?;
    let mut files = rows.files()?;
    let gone: Vec<i64> = files.extract_if(|path, _| !listing.sources.contains_key(path)).map(|it| it.1.id).collect();
    if !gone.is_empty() {
        rows.unsettle()?;
        rows.remove(&gone)?;
    }
    let parsed = parse_changed(&rows, &tree.root, &listing, &mut files)?;

    let declarations = take_declarations(&mut files);
    let layout = Layout::new(&tree.root, &listing, &declarations, &rows.extras);
    let is_same_layout = rows.layout == Some(layout.fingerprint());
    let (layout, paths): (_, Vec<&str>) = if is_same_layout {
        (layout, files.iter().filter(|(_, file)| !file.is_linked).map(|(path, _)| path.as_str()).collect())
    } else {
        rows.unsettle()?;
        (Layout::new(&tree.root, &listing, &declarations, &[]), layout.sources().collect())
    };
    link(&rows, &layout, &files, &paths)?;
    if !is_same_layout || !paths.is_empty() || rows.project != tree.project {
        rows.finish(&tree.project, layout.fingerprint(), &layout.extras(), now)?;
    }
    Ok(Work { parsed, removed: gone.len(), resolved: paths.len() })
}

/// Whether an update would find nothing to do. It writes nothing.
pub fn is_current(db: &Connection, tree: &WorkTree) -> Result<bool> {
    let Some(rows) = Rows::find(db, &tree.key())? else { return Ok(false) };
    let (listing, mut files) = (walk::list(tree)?, rows.files()?);
    let is_kept = |(path, stamp): (&String, &walk::Stamp)| {
        files.get(path).is_some_and(|it| it.is_linked && it.stamp == stamp.hash)
    };
    let are_files_kept = listing.sources.iter().all(is_kept);
    let declarations = take_declarations(&mut files);
    Ok(are_files_kept
        && rows.layout == Some(Layout::new(&tree.root, &listing, &declarations, &rows.extras).fingerprint()))
}

fn take_declarations(files: &mut Files) -> HashMap<String, String> {
    files.iter_mut().filter_map(|(path, file)| file.declarations.take().map(|text| (path.clone(), text))).collect()
}

fn parse_changed(rows: &Rows, root: &Path, listing: &Listing, files: &mut Files) -> Result<usize> {
    let changed =
        listing.sources.iter().filter(|(path, stamp)| files.get(*path).is_none_or(|it| it.stamp != stamp.hash));
    let changed: Vec<_> = changed.filter_map(|(path, stamp)| Some((path.as_str(), *stamp, Kind::of(path)?))).collect();
    for batch in changed.chunks(BATCH) {
        let read = batch.iter().map(|&(path, stamp, kind)| {
            stamp.wait_until_settled();
            (path, stamp, languages::read(root, path, kind))
        });
        let outlines: Vec<_> = read.collect();
        for (id, (path, stamp, outline)) in rows.put(&outlines)?.into_iter().zip(outlines) {
            let stored = Stored { id, stamp: stamp.hash, is_linked: false, declarations: outline.declarations };
            files.insert(path.to_owned(), stored);
        }
    }
    Ok(changed.len())
}

fn link(rows: &Rows, layout: &Layout, files: &Files, paths: &[&str]) -> Result<()> {
    let mut linker = Linker::new(layout);
    for batch in paths.chunks(BATCH) {
        let mut changed = Vec::new();
        for path in batch {
            let file = &files[*path];
            let units = linker.targets(path, &rows.imports(file.id)?);
            if !file.is_linked || units != rows.edges(file.id)? {
                changed.push((file.id, units));
            }
        }
        if !changed.is_empty() {
            rows.link(&changed)?;
        }
    }
    Ok(())
}

/// Drops the graph of the work tree at `root`, and returns how many files it held.
pub(super) fn forget(db: &Connection, root: &str) -> Result<usize> {
    Rows::find(db, root)?.map_or(Ok(0), Rows::forget)
}

/// Drops the graphs of work trees that have been deleted or moved.
pub(super) fn forget_departed(db: &Connection) -> Result<()> {
    let departed = tables::trees(db)?.into_iter().filter(|(root, _)| !Path::new(root).exists());
    departed.into_iter().try_for_each(|(root, _)| forget(db, &root).map(drop))
}
