//! The SQLite file: opening it safely, transactions, and its errors in plain words.
//!
//! It uses a rollback journal rather than a write-ahead log, so that reading creates no file.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, ffi};

use crate::error::io_cause;
use crate::error::{Error, Result};

const FORMAT: i32 = 1;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"rowc");
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Database {
    file: PathBuf,
    /// The whole file is examined before the first write, and then trusted.
    examined: Arc<AtomicBool>,
    read_only: Arc<AtomicBool>,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("{}", io_cause(.0))]
    System(#[from] std::io::Error),
    #[error("{0}")]
    Damaged(String),
    #[error("format {0}")]
    Newer(i32),
}

pub type Attempt<T> = Result<T, Fault>;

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
        let read_from = |file: &Path, flags| {
            let mut connection = open(file, flags)?;
            let transaction = connection.transaction()?;
            if is_blank(&transaction)? { Ok(T::default()) } else { query(&transaction) }
        };
        let answer = match read_from(&self.file, OpenFlags::SQLITE_OPEN_READ_ONLY) {
            // A writer was killed. Rolling its journal back is a write, so that happens on a copy.
            Err(Fault::Sqlite(rusqlite::Error::SqliteFailure(error, _)))
                if error.extended_code.get() == ffi::SQLITE_READONLY_ROLLBACK =>
            {
                self.copy().and_then(|folder| read_from(&folder.path().join("db"), OpenFlags::SQLITE_OPEN_READ_WRITE))
            }
            answer => answer,
        };
        answer.map_err(|fault| self.explain(fault, "read"))
    }

    /// Once it returns, all of the change is on disk. After an error, none of it is.
    pub fn write<T>(&self, change: impl FnOnce(&Connection) -> Attempt<T>) -> Result<T> {
        let attempt = || {
            self.make_folder()?;
            let mut connection = open(&self.file, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
            // Deleting the journal is what commits, and only EXTRA waits for that to reach the disk.
            connection.pragma_update(None, "synchronous", "EXTRA")?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if is_blank(&transaction)? {
                transaction.execute_batch(include_str!("schema.sql"))?;
                transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
                transaction.pragma_update(None, "user_version", FORMAT)?;
            } else if !self.examined.load(Relaxed) {
                let verdict: String = transaction.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
                if verdict != "ok" {
                    return Err(Fault::Damaged("its pages do not fit together".into()));
                }
            }
            self.examined.store(true, Relaxed);
            let answer = change(&transaction)?;
            transaction.commit()?;
            Ok(answer)
        };
        let answer = attempt();
        self.read_only.store(answer.as_ref().is_err_and(Fault::is_refusal), Relaxed);
        answer.map_err(|fault| self.explain(fault, "write"))
    }

    fn make_folder(&self) -> std::io::Result<()> {
        match std::fs::create_dir(self.file.with_file_name("")) {
            // The store quotes rows, and is no file to merge: a baseline is what gets committed.
            Ok(()) => std::fs::write(self.file.with_file_name(".gitignore"), "*\n"),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn copy(&self) -> Attempt<tempfile::TempDir> {
        let folder = tempfile::tempdir()?;
        for (from, to) in [(self.file.with_extension("db-journal"), "db-journal"), (self.file.clone(), "db")] {
            // Not `fs::copy`, which would keep a read-only file's permissions.
            std::io::copy(&mut std::fs::File::open(from)?, &mut std::fs::File::create(folder.path().join(to))?)?;
        }
        Ok(folder)
    }

    fn explain(&self, fault: Fault, verb: &str) -> Error {
        let file = self.file.strip_prefix(".").unwrap_or(&self.file).display();
        let damaged = |detail: &dyn std::fmt::Display| {
            format!(
                "the triage store {file} is damaged ({detail}) and was left untouched; restore a copy of it, or move it \
                 aside to start afresh"
            )
        };
        let refused = |reason: &dyn std::fmt::Display| {
            let kept = if verb == "write" { "; nothing was saved, and earlier decisions are intact" } else { "" };
            format!("can't {verb} the triage store {file}: {reason}{kept}")
        };
        Error::new(match &fault {
            Fault::Newer(format) => format!(
                "the triage store {file} has format {format}, from a newer rowcall, and was left untouched; this one \
                 reads format {FORMAT}, so upgrade it"
            ),
            Fault::Damaged(detail) => damaged(detail),
            _ if fault.is_refusal() && verb == "write" => refused(&"it or its folder is read-only"),
            Fault::System(_) => refused(&fault),
            Fault::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DiskFull) => refused(&"the disk is full"),
                Some(ErrorCode::SystemIoFailure) => refused(&"the disk is full or failing"),
                Some(ErrorCode::DatabaseBusy) => refused(&"another program keeps it locked"),
                Some(ErrorCode::CannotOpen) => refused(&"it can't be opened"),
                Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => {
                    damaged(error)
                }
                Some(_) => refused(error),
            },
        })
    }
}

impl Fault {
    fn is_refusal(&self) -> bool {
        match self {
            Self::System(error) => matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem),
            Self::Sqlite(error) => matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied | ErrorCode::CannotOpen)
            ),
            Self::Damaged(_) | Self::Newer(_) => false,
        }
    }
}

fn open(file: &Path, flags: OpenFlags) -> Attempt<Connection> {
    // An absolute path, since SQLite would take a folder named `file:...` for a URI.
    let connection = Connection::open_with_flags(std::path::absolute(file)?, flags)?;
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

/// Whether it has no tables yet. Anything but that or a store of a known format is a fault.
fn is_blank(connection: &Connection) -> Attempt<bool> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let has_tables = || connection.query_row("SELECT count(*) > 0 FROM sqlite_schema", [], |row| row.get::<_, bool>(0));
    match (pragma("application_id")?, pragma("user_version")?) {
        (APPLICATION_ID, FORMAT) => Ok(false),
        (APPLICATION_ID, format) if format > FORMAT => Err(Fault::Newer(format)),
        (0, 0) if !has_tables()? => Ok(true),
        _ => Err(Fault::Damaged("it is not rowcall's".into())),
    }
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
