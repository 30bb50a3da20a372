//! The store's formats, and the steps from each to the next.
//!
//! To change the store, add a numbered file under `migrations/` and freeze a store of the new format among the test
//! fixtures. A released step is never edited.

use std::fs::File;
use std::mem::ManuallyDrop;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::Value;

use super::fault::{Attempt, Fault};
use crate::runtime::shutdown::Temporary;

/// The step at position `n` leads from format `n` to format `n + 1`. Format 0 is a file without tables.
const STEPS: [&str; 3] =
    [include_str!("migrations/1.sql"), include_str!("migrations/2.sql"), include_str!("migrations/3.sql")];
pub const CURRENT: usize = STEPS.len();
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"rowc");

/// Anything but an empty file or a store of a known format is a fault.
pub fn format_of(connection: &Connection) -> Attempt<usize> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let has_tables = || connection.query_row("SELECT count(*) > 0 FROM sqlite_schema", [], |row| row.get::<_, bool>(0));
    match (pragma("application_id")?, usize::try_from(pragma("user_version")?)) {
        (APPLICATION_ID, Ok(format @ 1..=CURRENT)) => Ok(format),
        (APPLICATION_ID, Ok(found @ 1..)) => Err(Fault::Newer { found, known: CURRENT }),
        (0, Ok(0)) if !has_tables()? => Ok(0),
        _ => Err(Fault::Damaged("it is not rowcall's".into())),
    }
}

/// Runs the steps between two formats, in the caller's transaction.
pub fn migrate(connection: &Connection, from: usize, to: usize) -> Attempt<()> {
    for step in &STEPS[from..to] {
        connection.execute_batch(step)?;
    }
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    Ok(connection.pragma_update(None, "user_version", to as i32)?)
}

/// An older store in the current format, in memory, so that reading it needs no write.
pub fn migrated_in_memory(old: &Connection, format: usize) -> Attempt<Connection> {
    let copy = Connection::open_in_memory()?;
    migrate(&copy, 0, format)?;
    let mut names = copy.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    let tables = names.query_map([], |row| row.get(0))?.collect::<Result<Vec<String>, _>>()?;
    drop(names);
    copy.execute_batch("BEGIN")?;
    for table in tables {
        let mut select = old.prepare(&format!("SELECT * FROM {table}"))?;
        let width = select.column_count();
        let mut insert = copy.prepare(&format!("INSERT INTO {table} VALUES ({})", vec!["?"; width].join(", ")))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let cells = (0..width).map(|column| row.get(column)).collect::<Result<Vec<Value>, _>>()?;
            insert.execute(rusqlite::params_from_iter(cells))?;
        }
    }
    migrate(&copy, format, CURRENT)?;
    Ok(copy)
}

/// Copies the store to `state.format-N.db`, whole or not at all. The caller holds the write lock, and has changed nothing.
pub fn keep_copy(file: &Path, format: usize) -> std::io::Result<()> {
    let kept = file.with_extension(format!("format-{format}.db"));
    let partial = kept.with_extension("partial");
    // Closing any handle on a file ends all of this process's locks on it, SQLite's too. So this one stays open.
    let original = ManuallyDrop::new(File::open(file)?);
    let copy = || {
        let _removed_on_signal = Temporary::create(|| File::create(&partial).map(|_| &partial))?;
        let mut copy = File::options().write(true).open(&partial)?;
        copy.set_permissions(original.metadata()?.permissions())?;
        std::io::copy(&mut &*original, &mut copy)?;
        copy.sync_all()?;
        std::fs::rename(&partial, &kept)
    };
    copy().inspect_err(|_| drop(std::fs::remove_file(&partial)))?;
    // The new name must reach the disk before the migration does. Not every file system can sync a folder.
    let _ = File::open(file.with_file_name("")).and_then(|folder| folder.sync_all());
    Ok(())
}
