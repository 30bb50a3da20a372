//! The SQLite file: opening it safely, and transactions.
//!
//! It uses a rollback journal rather than a write-ahead log, so that reading creates no file.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags, TransactionBehavior, ffi};

use super::fault::{Access, Attempt, Fault};
use super::migration::{self, CURRENT};
use crate::error::Result;
use crate::runtime::shutdown::Temporary;

const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Database {
    file: PathBuf,
    /// The whole file is examined before the first write, and then trusted.
    examined: Arc<AtomicBool>,
    read_only: Arc<AtomicBool>,
}

/// The name under which a suite's rows are stored, since the suites of one folder share a database.
pub fn suite_name(suite_file: &Path) -> String {
    suite_file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Database {
    pub fn beside(suite_file: &Path) -> Self {
        let file = suite_file.with_file_name(".rowcall").join("state.db");
        Self { file, examined: Arc::default(), read_only: Arc::default() }
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only.load(Relaxed)
    }

    /// Sees one consistent state, and changes nothing on disk. Without a store, the answer is the default.
    pub fn read<T: Default>(&self, query: impl Fn(&Connection) -> Attempt<T>) -> Result<T> {
        if self
            .file
            .metadata()
            .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
        {
            return Ok(T::default());
        }
        let start = Instant::now();
        let read_from = |file: &Path, flags| {
            let mut connection = open(file, flags)?;
            let transaction = connection.transaction()?;
            match migration::format_of(&transaction)? {
                0 => Ok(T::default()),
                CURRENT => query(&transaction),
                older => query(&migration::migrated_in_memory(&transaction, older)?),
            }
        };
        let answer = match read_from(&self.file, OpenFlags::SQLITE_OPEN_READ_ONLY) {
            // A writer was killed. Rolling its journal back is a write, so that happens on a copy.
            Err(Fault::Sqlite(rusqlite::Error::SqliteFailure(error, _)))
                if error.extended_code.get() == ffi::SQLITE_READONLY_ROLLBACK =>
            {
                self.copy()
                    .and_then(|folder| read_from(&folder.inner.path().join("db"), OpenFlags::SQLITE_OPEN_READ_WRITE))
            }
            answer => answer,
        };
        log::debug!("read {} in {:.1?}", self.shown(), start.elapsed());
        answer.map_err(|fault| fault.into_error(self.shown(), Access::Read))
    }

    /// Once it returns, all of the change is on disk. After an error, none of it is.
    pub fn write<T>(&self, change: impl FnOnce(&Connection) -> Attempt<T>) -> Result<T> {
        let start = Instant::now();
        let answer = self.try_write(change);
        self.read_only.store(answer.as_ref().is_err_and(Fault::is_permission_denied), Relaxed);
        let result = if answer.is_ok() { "wrote" } else { "failed to write" };
        log::debug!("{result} {} in {:.1?}", self.shown(), start.elapsed());
        answer.map_err(|fault| fault.into_error(self.shown(), Access::Write))
    }

    fn try_write<T>(&self, change: impl FnOnce(&Connection) -> Attempt<T>) -> Attempt<T> {
        self.prepare_folder()?;
        let mut connection = open(&self.file, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        // Deleting the journal is what commits, and only EXTRA waits for that to reach the disk.
        connection.pragma_update(None, "synchronous", "EXTRA")?;
        loop {
            // The format is read under the write lock, as another process may be migrating too.
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let format = migration::format_of(&transaction)?;
            self.examine_once(&transaction)?;
            if (1..CURRENT).contains(&format) {
                log::debug!("migrating {} from format {format}, and keeping a copy", self.shown());
                migration::keep_copy(&self.file, format)?;
                migration::migrate(&transaction, format, format + 1)?;
                transaction.commit()?;
                continue;
            }
            if format == 0 {
                migration::migrate(&transaction, 0, CURRENT)?;
            }
            let answer = change(&transaction)?;
            transaction.commit()?;
            return Ok(answer);
        }
    }

    fn examine_once(&self, connection: &Connection) -> Attempt<()> {
        if !self.examined.load(Relaxed) {
            let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
            if verdict != "ok" {
                return Err(Fault::Damaged("its pages do not fit together".into()));
            }
            self.examined.store(true, Relaxed);
        }
        Ok(())
    }

    /// The store quotes rows, and is no file to merge, so git must ignore it before it exists.
    fn prepare_folder(&self) -> std::io::Result<()> {
        match std::fs::create_dir(self.file.with_file_name("")) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let ignore_file = self.file.with_file_name(".gitignore");
        let is_needed = match ignore_file.metadata() {
            // A full disk or a crash cut the last attempt short.
            Ok(metadata) => metadata.len() == 0,
            // Beside a store, the user has removed it.
            Err(_) => !self.file.exists(),
        };
        if is_needed { std::fs::write(ignore_file, "*\n") } else { Ok(()) }
    }

    fn copy(&self) -> Attempt<Temporary<tempfile::TempDir>> {
        let folder = Temporary::create(tempfile::tempdir)?;
        for (from, to) in [(self.file.with_extension("db-journal"), "db-journal"), (self.file.clone(), "db")] {
            // Not `fs::copy`, which would keep a read-only file's permissions.
            std::io::copy(&mut std::fs::File::open(from)?, &mut std::fs::File::create(folder.inner.path().join(to))?)?;
        }
        Ok(folder)
    }

    fn shown(&self) -> std::path::Display<'_> {
        self.file.strip_prefix(".").unwrap_or(&self.file).display()
    }
}

fn open(file: &Path, flags: OpenFlags) -> Attempt<Connection> {
    // An absolute path, since SQLite would take a folder named `file:...` for a URI.
    let connection = Connection::open_with_flags(std::path::absolute(file)?, flags)?;
    connection.busy_timeout(LOCK_TIMEOUT)?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(connection: &Connection, sets: std::ops::Range<u32>) -> Attempt<()> {
        for set in sets {
            connection.execute("INSERT INTO row_sets VALUES (?, zeroblob(50000))", [set.to_string()])?;
        }
        Ok(())
    }

    fn count(connection: &Connection) -> Attempt<u32> {
        Ok(connection.query_row("SELECT count(*) FROM row_sets", [], |row| row.get(0))?)
    }

    #[test]
    fn a_full_disk_is_named_and_loses_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::beside(&folder.path().join("rowcall.yaml"));
        database.write(|connection| add(connection, 0..1)).unwrap();
        let error = database.write(|connection| {
            connection.pragma_update(None, "max_page_count", 60)?;
            add(connection, 1..20)
        });
        assert!(error.unwrap_err().to_string().contains("the disk is full; nothing was saved"));
        assert_eq!(database.read(count), Ok(1));
    }

    #[test]
    fn a_write_that_was_cut_off_is_read_past_and_then_rolled_back() {
        let folder = tempfile::tempdir().unwrap();
        let [live, killed] = ["live", "killed"].map(|name| {
            std::fs::create_dir_all(folder.path().join(name).join(".rowcall")).unwrap();
            Database::beside(&folder.path().join(name).join("rowcall.yaml"))
        });
        live.write(|connection| add(connection, 0..1)).unwrap();
        live.write(|connection| {
            // More than the page cache holds, so the file itself is half written when it is copied.
            add(connection, 1..100)?;
            for extension in ["db", "db-journal"] {
                std::fs::copy(live.file.with_extension(extension), killed.file.with_extension(extension))?;
            }
            Ok(())
        })
        .unwrap();
        let before = std::fs::read(&killed.file).unwrap();
        assert!(before.len() > 1_000_000);
        assert_eq!(killed.read(count), Ok(1));
        assert!(std::fs::read(&killed.file).unwrap() == before);
        assert_eq!(killed.write(count), Ok(1));
    }
}
