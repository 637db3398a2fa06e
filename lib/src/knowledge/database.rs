//! `memory.db`: opening it, bringing its schema up to date, and setting it aside when it is corrupt.
//!
//! Begin every write with [`write`]: a transaction that reads first cannot wait for the lock.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use crate::base::files;
use crate::base::waiting::Wait;
use crate::store::Store;

/// For a command. A hook waits only as long as [`Wait`] lets it.
const PATIENCE: Duration = Duration::from_secs(30);

const SMALLEST_BYTES: u64 = 512;

/// Only ever added to. `PRAGMA user_version` counts those that were applied.
const MIGRATIONS: [&str; 2] = [include_str!("schema_1.sql"), include_str!("schema_2.sql")];
/// For one connection, to a database that cannot be upgraded.
const SCHEMA_1_AS_2: &str = "PRAGMA temp_store = MEMORY;
    CREATE TEMP VIEW notes AS SELECT *, NULL AS commit_id, NULL AS samples FROM main.notes;
    CREATE TEMP TABLE vectors (scope, item, stamp, name, vector);";

pub fn path(store: &Store) -> PathBuf {
    store.root().join("memory.db")
}

fn beside(store: &Store, ending: &str) -> PathBuf {
    store.root().join(format!("memory.db{ending}"))
}

/// For writing. Creates the database if need be.
pub fn open(store: &Store) -> Result<Connection> {
    let path = path(store);
    ensure!(!is_marked_read_only(&path), "{}", read_only_notice(store));
    let opened = connect(store).or_else(|error| {
        if !is_corruption(&error) {
            return Err(error);
        }
        set_aside(store)?;
        connect(store)
    });
    opened.with_context(|| format!("cannot open {}", path.display()))
}

/// For reading. Creates nothing, and also reads a store that cannot be written to, as from a sandbox.
pub fn open_if_present(store: &Store) -> Result<Option<Connection>> {
    let path = path(store);
    if !path.exists() {
        return Ok(None);
    }
    let causes = [ErrorCode::ReadOnly, ErrorCode::CannotOpen, ErrorCode::DiskFull, ErrorCode::SystemIoFailure];
    let is_unwritable = |error: &anyhow::Error| has_code(error, &causes);
    let opened = match (!is_marked_read_only(&path)).then(|| connect(store)) {
        Some(Err(error)) if is_unwritable(&error) => connect_read_only(store),
        Some(opened) => opened,
        None => connect_read_only(store),
    };
    match opened {
        Err(error) if is_corruption(&error) => set_aside(store).map(|()| None),
        opened => opened.map(Some).with_context(|| format!("cannot open {}", path.display())),
    }
}

/// A transaction that holds the write lock from its start.
pub fn write(connection: &Connection) -> Result<Transaction<'_>> {
    Ok(Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?)
}

/// Damage deep in the file shows only when a query gets there. Pass the result of any work through this,
/// once its connection is closed.
pub fn heal<T>(store: &Store, result: Result<T>) -> Result<T> {
    if result.as_ref().is_err_and(is_corruption) {
        set_aside(store)?;
    }
    result
}

/// What happened to a corrupt database, for the first caller who can tell the user.
pub fn take_news(store: &Store) -> Option<String> {
    let path = beside(store, ".news");
    fs::read_to_string(&path).ok().filter(|_| fs::remove_file(&path).is_ok())
}

pub fn read_only_notice(store: &Store) -> String {
    format!(
        "{} is read-only or its disk is full, so no notes are saved; make it writable. Rules still apply",
        path(store).display()
    )
}

fn is_marked_read_only(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly())
}

fn open_file(name: impl AsRef<Path>, flags: OpenFlags) -> Result<Connection> {
    thread_local!(static WAIT: RefCell<Wait> = RefCell::new(Wait::new(PATIENCE)));
    let mut connection = Connection::open_with_flags(name, flags)?;
    connection.busy_handler(Some(|earlier_tries| {
        if earlier_tries == 0 {
            WAIT.set(Wait::new(PATIENCE));
        }
        WAIT.with_borrow_mut(|wait| wait.pause(None))
    }))?;
    Ok(connection)
}

/// Under another name at first, so that a database with nothing in it is always one that has been emptied.
fn create(store: &Store) -> Result<()> {
    let _lock = lock(store)?;
    store.establish()?;
    if !path(store).exists() {
        // SQLite gives its other files the permissions of this one.
        let draft = files::draft_in(store.root())?.into_temp_path();
        migrate(&open_file(&draft, OpenFlags::SQLITE_OPEN_READ_WRITE)?, &MIGRATIONS)?;
        draft.persist(path(store))?;
    }
    Ok(())
}

/// SQLite would take an empty file for a new database, and delete the log that may hold the last notes.
fn ensure_unemptied(path: &Path) -> rusqlite::Result<()> {
    let emptied = rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_NOTADB), None);
    if fs::metadata(path).is_ok_and(|it| it.len() < SMALLEST_BYTES) { Err(emptied) } else { Ok(()) }
}

fn connect(store: &Store) -> Result<Connection> {
    let path = path(store);
    if !path.exists() {
        create(store)?;
    }
    ensure_unemptied(&path)?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = open_file(&path, flags)?;
    if version(&connection)? < MIGRATIONS.len() {
        // SQLite does not wait for the lock that a change of journal mode needs.
        let _lock = lock(store)?;
        migrate(&connection, &MIGRATIONS)?;
    }
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    Ok(connection)
}

fn connect_read_only(store: &Store) -> Result<Connection> {
    ensure_unemptied(&path(store))?;
    let name = path(store).to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    // Without a log nobody is writing, and a reader would have to create one.
    let has_log = fs::metadata(beside(store, "-wal")).is_ok_and(|log| log.len() > 0);
    let options = if has_log { "mode=ro" } else { "immutable=1" };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = open_file(format!("file:{name}?{options}"), flags)?;
    if version(&connection)? == 1 {
        connection.execute_batch(SCHEMA_1_AS_2)?;
    }
    Ok(connection)
}

fn version(connection: &Connection) -> Result<usize> {
    let version = connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    ensure!(
        version <= MIGRATIONS.len(),
        "it was written by a newer tellonce (schema {version}; this one knows {}). Nothing was changed. Upgrade tellonce",
        MIGRATIONS.len()
    );
    Ok(version)
}

fn migrate(connection: &Connection, migrations: &[&str]) -> Result<()> {
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = write(connection)?;
    for migration in &migrations[version(&transaction)?..] {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
    Ok(transaction.commit()?)
}

fn lock(store: &Store) -> Result<fs::File> {
    files::open_locked(&beside(store, ".lock"), PATIENCE)
}

fn has_code(error: &anyhow::Error, codes: &[ErrorCode]) -> bool {
    let code = |cause: &(dyn std::error::Error + 'static)| cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code();
    error.chain().filter_map(code).any(|code| codes.contains(&code))
}

fn is_corruption(error: &anyhow::Error) -> bool {
    has_code(error, &[ErrorCode::DatabaseCorrupt, ErrorCode::NotADatabase])
}

fn set_aside(store: &Store) -> Result<()> {
    let _lock = lock(store)?;
    let path = path(store);
    // Another process may have been here first, and its new database must stay.
    let check = || -> Result<String> {
        ensure_unemptied(&path)?;
        let connection = open_file(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        Ok(connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?)
    };
    if !check().map_or_else(|error| is_corruption(&error), |verdict| verdict != "ok") {
        return Ok(());
    }
    let mut names = (1..).map(|number| format!(".corrupt-{number}"));
    let name = names.find(|name| !beside(store, name).exists()).unwrap_or_default();
    for ending in ["-wal", "-shm", ""].into_iter().filter(|ending| beside(store, ending).exists()) {
        fs::rename(beside(store, ending), beside(store, &format!("{name}{ending}")))
            .with_context(|| format!("{} is corrupt and cannot be moved; move it away", path.display()))?;
    }
    files::replace(&beside(store, ".news"), loss(store).unwrap_or_default().as_bytes())
}

/// What became of the last database that was set aside, for as long as the user keeps its file.
pub fn loss(store: &Store) -> Option<String> {
    let files = fs::read_dir(store.root()).ok()?.flatten();
    let number =
        |file: &fs::DirEntry| file.file_name().to_str()?.strip_prefix("memory.db.corrupt-")?.parse::<u32>().ok();
    let latest = files.filter(|file| number(file).is_some()).max_by_key(number)?;
    let (fault, remedy) = match latest.metadata().ok()?.len() {
        0..SMALLEST_BYTES => ("emptied", "A backup of yours may have the notes"),
        _ => ("corrupt", "`sqlite3 FILE .recover` may get the notes back"),
    };
    Some(format!(
        "the notes database was {fault} and is set aside as {}; a new one started empty. Rules still apply. {remedy}; \
         delete that file to end this message",
        latest.path().display()
    ))
}

/// As [`loss`], after a look at the database, or else why it cannot be read.
pub fn trouble(store: &Store) -> Option<String> {
    let count = |db: &Connection| Ok(db.query_row("SELECT count(*) FROM notes", [], |row| row.get::<_, i64>(0))?);
    let failure = super::reader::Reader::default().read(store, count).err().filter(|error| !is_corruption(error));
    failure.map(|error| format!("{error:#}")).or_else(|| loss(store))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::environment::Environment;

    fn store() -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Environment::with(&[("HOME", folder.path().to_str().unwrap())])).unwrap();
        (folder, store)
    }

    #[test]
    fn looking_creates_nothing() {
        let (_folder, store) = store();
        assert!(open_if_present(&store).unwrap().is_none());
        assert!(!store.root().exists());
    }

    #[test]
    fn a_newer_schema_is_refused() {
        let (_folder, store) = store();
        open(&store).unwrap().pragma_update(None, "user_version", 99).unwrap();
        assert!(format!("{:#}", open(&store).unwrap_err()).contains("Upgrade tellonce"));
    }

    #[test]
    fn a_corrupt_file_is_kept_and_reported_once() {
        let (_folder, store) = store();
        files::replace(&path(&store), &[7; 5000]).unwrap();
        open(&store).unwrap().execute("DELETE FROM notes", []).unwrap();
        assert_eq!(fs::read(beside(&store, ".corrupt-1")).unwrap(), [7; 5000]);
        assert!(take_news(&store).unwrap().contains("memory.db.corrupt-1"));
        assert_eq!(take_news(&store), None);
    }
}
