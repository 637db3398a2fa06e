//! Reads a graph. A file's test is worked out here and not stored, as it depends on so many other files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};
use rusqlite::{Connection, OptionalExtension, Params, params};
use serde::Serialize;

use super::{Export, Kind, Role, WorkTree, paths, tables};

const MOST_IMPORTED_SHOWN: usize = 10;
const PACKAGE_FILES: [&str; 4] = ["package.json", "Cargo.toml", "pyproject.toml", "go.mod"];

/// The graph of one work tree.
pub struct Graph<'a> {
    db: &'a Connection,
    tree: i64,
    root: PathBuf,
    updated_at: String,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Entry {
    pub path: String,
    pub language: Option<Kind>,
    pub role: Role,
    pub lines: u32,
    pub last_change: DateTime<Utc>,
    /// Why it was not read.
    pub skipped: Option<String>,
    pub exports: Vec<String>,
    pub imports: Vec<String>,
    /// The nearest first, and tests last.
    pub importers: Vec<String>,
    /// The file itself if it holds its own tests.
    pub test_file: Option<String>,
    /// The exported functions that a test mentions, and those that none does.
    pub tested_functions: Vec<String>,
    pub untested_functions: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub files: usize,
    /// Those that are not themselves tests or fixtures, and were read.
    pub source_files: usize,
    pub with_tests: usize,
    pub skipped: BTreeMap<String, usize>,
    pub most_imported_untested: Vec<Untested>,
    pub last_update: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize)]
pub struct Untested {
    pub path: String,
    pub importers: usize,
}

struct File {
    id: i64,
    path: String,
    unit: String,
    subject: String,
    holds_tests: bool,
    lines: u32,
    modified: i64,
    skipped: Option<String>,
}

impl File {
    fn role(&self) -> Role {
        Role::of(&self.path, self.holds_tests)
    }

    fn family(&self) -> Option<Kind> {
        Kind::of(&self.path).map(Kind::family)
    }
}

/// The files that import a file and those that it imports, in the project's most recently updated work tree.
pub fn neighbours(db: &Connection, project_key: &str, path: &str) -> Result<Vec<String>> {
    let Some(graph) = Graph::find(db, "project", project_key)? else { return Ok(Vec::new()) };
    let Some(file) = graph.file(path)? else { return Ok(Vec::new()) };
    let around = graph.importers(&file)?.into_iter().chain(graph.imports(&file)?);
    Ok(around.map(|file| file.path).collect::<BTreeSet<_>>().into_iter().collect())
}

impl<'a> Graph<'a> {
    /// `None` until a first build is complete.
    pub fn of(db: &'a Connection, tree: &WorkTree) -> Result<Option<Self>> {
        Self::find(db, "root", &tree.key())
    }

    fn find(db: &'a Connection, column: &str, value: &str) -> Result<Option<Self>> {
        if !tables::are_current(db)? {
            return Ok(None);
        }
        let select = format!(
            "SELECT id, updated_at, root FROM graph_trees WHERE {column} = ? AND updated_at NOT NULL ORDER BY updated_at DESC"
        );
        Ok(db
            .query_row(&select, [value], |row| {
                Ok(Self { db, tree: row.get(0)?, updated_at: row.get(1)?, root: row.get::<_, String>(2)?.into() })
            })
            .optional()?)
    }

    fn files(&self, filter: &str, values: impl Params) -> Result<Vec<File>> {
        let columns = "id, path, unit, subject, holds_tests, lines, modified, skipped";
        let mut select = self.db.prepare_cached(&format!("SELECT {columns} FROM graph_files WHERE {filter}"))?;
        let rows = select.query_map(values, |row| {
            let (id, path, unit, subject, holds_tests, lines, modified, skipped) = row.try_into()?;
            Ok(File { id, path, unit, subject, holds_tests, lines, modified, skipped })
        })?;
        let mut files: Vec<File> = rows.collect::<Result<_, _>>()?;
        files.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(files)
    }

    fn file(&self, path: &str) -> Result<Option<File>> {
        Ok(self.files("tree = ? AND path = ?", params![self.tree, path])?.pop())
    }

    fn importers(&self, file: &File) -> Result<Vec<File>> {
        let filter = "id IN (SELECT file FROM graph_edges WHERE tree = ? AND unit = ?) AND id != ?";
        self.files(filter, params![self.tree, file.unit, file.id])
    }

    fn imports(&self, file: &File) -> Result<Vec<File>> {
        let filter = "tree = ?1 AND unit IN (SELECT unit FROM graph_edges WHERE file = ?2) AND id != ?2";
        self.files(filter, params![self.tree, file.id])
    }

    fn outline(&self, column: &str, file: &File) -> Result<String> {
        let mut select = self.db.prepare_cached(&format!("SELECT {column} FROM graph_outlines WHERE file = ?"))?;
        Ok(select.query_row([file.id], |row| row.get(0)).optional()?.unwrap_or_default())
    }

    fn exports(&self, file: &File) -> Result<Vec<Export>> {
        Ok(serde_json::from_str(&self.outline("exports", file)?).unwrap_or_default())
    }

    /// The tests of a file, the likeliest first, each with the exports that it mentions.
    fn tests(&self, file: &File, importers: &[File], exports: &[Export]) -> Result<Vec<(String, BTreeSet<String>)>> {
        if file.role() != Role::Source {
            return Ok(Vec::new());
        }
        let is_go = file.family() == Some(Kind::Go);
        let namesakes = self.files("tree = ? AND subject = ?", params![self.tree, file.subject])?;
        // A Go test shares the package of what it tests, and imports nothing to get at it.
        let folder = paths::child(paths::folder(&file.path), "_").trim_end_matches('_').to_owned();
        let in_folder = "tree = ?1 AND path > ?2 AND path < ?2 || x'f5' AND substr(path, -8) = '_test.go'
                         AND instr(substr(path, length(?2) + 1), '/') = 0";
        let siblings = if is_go { self.files(in_folder, params![self.tree, folder])? } else { Vec::new() };
        let importing: BTreeSet<i64> = importers.iter().map(|importer| importer.id).collect();
        let others = namesakes.iter().chain(importers).chain(&siblings).filter(|test| test.role() == Role::Test);
        let candidates = others
            .filter(|test| test.family() == file.family() && self.may_test(test, file))
            .chain(file.holds_tests.then_some(file));
        let names: BTreeSet<&str> = exports.iter().map(|export| export.name.as_str()).collect();
        let mut tests = Vec::new();
        for test in candidates.map(|test| (test.id, test)).collect::<BTreeMap<_, _>>().into_values() {
            let mentions = self.outline("mentions", test)?;
            let mentioned: BTreeSet<String> =
                mentions.split(' ').filter(|it| names.contains(it)).map(str::to_owned).collect();
            let distance = paths::distance(&file.path, &test.path);
            let (is_namesake, imports_it) = (test.subject == file.subject, importing.contains(&test.id));
            let rank = if test.id == file.id {
                // Elsewhere than in Rust, a function that is called `test_...` need not be a test.
                (file.family() == Some(Kind::Rust)).then_some(1)
            } else if is_namesake && (distance == 0 || (imports_it && !is_go)) {
                Some(0)
            } else if is_go {
                (!mentioned.is_empty() && (distance == 0 || imports_it)).then_some(if distance == 0 { 2 } else { 3 })
            } else if is_namesake {
                self.tests_by_name(file, test, &namesakes, !mentioned.is_empty())?.then_some(2)
            } else {
                Some(3)
            };
            tests.extend(rank.map(|rank| ((rank, Reverse(mentioned.len()), distance), test.path.clone(), mentioned)));
        }
        tests.sort();
        Ok(tests.into_iter().map(|(_, path, mentioned)| (path, mentioned)).collect())
    }

    /// A package's tests are its own. Those of the folder around several packages may be for any of them.
    fn may_test(&self, test: &File, file: &File) -> bool {
        let is_package = |folder: &Path| PACKAGE_FILES.iter().any(|name| self.root.join(folder).join(name).exists());
        let file = Path::new(&file.path);
        !Path::new(&test.path).ancestors().skip(1).take_while(|folder| !file.starts_with(folder)).any(is_package)
    }

    /// A test that is named after a file may reach it through a package's index, or not by an import at all. It is
    /// taken for the file's unless it imports another of that name, or there are several and it mentions nothing of this one.
    fn tests_by_name(&self, file: &File, test: &File, namesakes: &[File], mentions_it: bool) -> Result<bool> {
        let is_rival = |it: &File| {
            it.id != file.id && it.subject == file.subject && it.role() == Role::Source && it.family() == file.family()
        };
        // `cart/__init__.py` is no rival of `cart/cart.py`.
        let is_taken = |it: &File| is_rival(it) && paths::distance(&it.path, &file.path) > 0;
        Ok(!namesakes.iter().any(is_rival) || (mentions_it && !self.imports(test)?.iter().any(is_taken)))
    }

    pub fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let Some(file) = self.file(path)? else { return Ok(None) };
        let (mut importers, exports) = (self.importers(&file)?, self.exports(&file)?);
        importers.sort_by_cached_key(|it| (it.role() != Role::Source, paths::distance(path, &it.path)));
        let tests = self.tests(&file, &importers, &exports)?;
        let functions = exports.iter().filter(|export| export.is_function).map(|export| export.name.clone());
        let (tested_functions, untested_functions) =
            functions.partition(|name| tests.iter().any(|it| it.1.contains(name)));
        Ok(Some(Entry {
            language: Kind::of(path),
            role: file.role(),
            lines: file.lines,
            last_change: DateTime::from_timestamp(file.modified, 0).unwrap_or_default(),
            exports: exports.into_iter().map(|export| export.name).collect(),
            imports: self.imports(&file)?.into_iter().map(|it| it.path).collect(),
            importers: importers.into_iter().map(|it| it.path).collect(),
            test_file: tests.into_iter().next().map(|(path, _)| path),
            tested_functions,
            untested_functions,
            path: file.path,
            skipped: file.skipped,
        }))
    }

    /// The paths of so many files, and how many there are in all.
    pub fn most_imported(&self, most: usize) -> Result<(Vec<String>, usize)> {
        let select = "SELECT path FROM graph_files LEFT JOIN
            (SELECT unit, count(*) AS importers FROM graph_edges WHERE tree = ?1 GROUP BY unit) USING (unit)
            WHERE tree = ?1 ORDER BY importers DESC, path";
        let mut select = self.db.prepare(select)?;
        let mut paths = select.query_map([self.tree], |row| row.get(0))?;
        let first: Vec<String> = paths.by_ref().take(most).collect::<Result<_, _>>()?;
        let total = first.len() + paths.count();
        Ok((first, total))
    }

    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.files("tree = ?", [self.tree])?.iter().filter_map(|file| self.entry(&file.path).transpose()).collect()
    }

    pub fn skipped(&self) -> Result<BTreeMap<String, usize>> {
        let mut counts = BTreeMap::new();
        for reason in self.files("tree = ? AND skipped NOT NULL", [self.tree])?.into_iter().filter_map(|it| it.skipped)
        {
            *counts.entry(reason).or_default() += 1;
        }
        Ok(counts)
    }

    /// How many files were read.
    pub fn size(&self) -> Result<usize> {
        let count = "SELECT count(*) FROM graph_files WHERE tree = ? AND skipped IS NULL";
        Ok(self.db.query_row(count, [self.tree], |row| row.get::<_, u32>(0))? as usize)
    }

    pub fn summary(&self) -> Result<Summary> {
        let last_update = self.updated_at.parse().ok();
        let mut summary = Summary { files: self.size()?, skipped: self.skipped()?, last_update, ..Summary::default() };
        for file in self.files("tree = ? AND skipped IS NULL", [self.tree])? {
            if file.role() != Role::Source {
                continue;
            }
            summary.source_files += 1;
            let importers = self.importers(&file)?;
            if !self.tests(&file, &importers, &self.exports(&file)?)?.is_empty() {
                summary.with_tests += 1;
            } else if !importers.is_empty() {
                summary.most_imported_untested.push(Untested { path: file.path, importers: importers.len() });
            }
        }
        summary.most_imported_untested.sort_by_key(|file| Reverse(file.importers));
        summary.most_imported_untested.truncate(MOST_IMPORTED_SHOWN);
        Ok(summary)
    }
}
