//! Opens a table of a SQLite file, by copying its rows into rows of cells.

use std::io::Write;
use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::bytes::Bytes;
use super::context::ReadContext;
use super::delimited::{DelimitedTable, FormatDetails, SqliteDetails, push_quoted};
use super::limits;
use super::names::{self, listed, quoted};
use crate::error::{Error, Result, fail, invalid};
use crate::plan::{Value, resolve_name};
use crate::sql::print::duckdb::identifier;

fn unreadable(error: rusqlite::Error) -> Error {
    invalid!("SQLite can't read it: {error}")
}

/// `on_disk` is the file itself, where SQLite can open it together with its log of the latest changes.
pub fn open(
    bytes: Bytes,
    on_disk: Option<&Path>,
    context: &ReadContext,
    notes: &mut Vec<String>,
) -> Result<DelimitedTable> {
    let folder;
    let path = match on_disk {
        Some(path) => path.to_owned(),
        None => {
            let refused = |error: std::io::Error| {
                error.downcast::<Error>().unwrap_or_else(|error| Error::io("can't copy it for SQLite", &error))
            };
            folder = tempfile::tempdir().map_err(refused)?;
            let path = folder.path().join("copy");
            std::fs::File::create(&path)
                .and_then(|mut copy| std::io::copy(&mut bytes.reader(), &mut copy))
                .map_err(refused)?;
            path
        }
    };
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(unreadable)?;
    // A view in the file is the file's own code.
    database.execute_batch("PRAGMA trusted_schema = OFF").map_err(unreadable)?;
    let table = choose_table(&database, context.options.table.as_deref())?;
    let columns =
        pairs(&database, "SELECT name, upper(type) FROM pragma_table_xinfo(?1) WHERE hidden != 1", &[&table])?;
    limits::check_columns(columns.len())?;
    let written: Vec<String> = columns.iter().map(|(name, _)| name.clone()).collect();
    let items: Vec<String> = written.iter().map(|name| identifier(name)).collect();
    let mut statement =
        database.prepare(&format!("SELECT {} FROM {}", items.join(", "), identifier(&table))).map_err(unreadable)?;
    let mut rows = statement.query([]).map_err(unreadable)?;
    let (mut copy, mut line, mut count) = (context.spool.writer(&bytes), Vec::new(), 0u64);
    let kinds: Vec<Declared> = columns.iter().map(|(_, declared)| Declared::of(declared)).collect();
    let mut odd_column = None;
    while let Some(row) = rows.next().map_err(unreadable)? {
        context.progress.check()?;
        count += 1;
        line.clear();
        for (column, kind) in kinds.iter().enumerate() {
            let value = row.get_ref(column).map_err(unreadable)?;
            if !kind.holds(value) {
                odd_column.get_or_insert(column);
            }
            if push_cell(&mut line, value, *kind).is_none() {
                fail!("row {count} of {} is not UTF-8", quoted(&written[column]));
            }
            line.push(if column + 1 == kinds.len() { b'\n' } else { b',' });
        }
        copy.push(&line)?;
        if copy.len() > limits::unpacked_bytes(bytes.len()) {
            fail!("{} gives more than 500 times the file's size, which is the limit", quoted(&table));
        }
    }
    let details = SqliteDetails { table, odd_column: odd_column.map(|column| written[column].clone()) };
    DelimitedTable::of_copy(copy.finish()?, 0, names::usable(&written, notes), FormatDetails::Sqlite(details), context)
}

fn pairs(database: &Connection, sql: &str, parameters: &[&str]) -> Result<Vec<(String, String)>> {
    let mut statement = database.prepare(sql).map_err(unreadable)?;
    let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| Ok((row.get(0)?, row.get(1)?)));
    rows.and_then(Iterator::collect).map_err(unreadable)
}

fn choose_table(database: &Connection, wanted: Option<&str>) -> Result<String> {
    let sql = "SELECT name, type FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name";
    let all = pairs(database, sql, &[])?;
    let tables: Vec<&String> = all.iter().filter(|(_, kind)| kind == "table").map(|(name, _)| name).collect();
    match (wanted, &tables[..]) {
        (Some(wanted), _) => {
            let position = resolve_name(wanted, "table", all.iter().map(|(name, _)| name.as_str()));
            Ok(all[position.map_err(|error| error.within("read.table"))?].0.clone())
        }
        (None, [only]) => Ok((*only).clone()),
        (None, []) => fail!("the SQLite file has no table"),
        (None, _) => fail!("the SQLite file has the tables {}", listed(&tables), help = "choose one with read.table"),
    }
}

/// What a column says that it holds. SQLite does not hold it to that.
#[derive(Clone, Copy, PartialEq)]
enum Declared {
    Boolean,
    Integer,
    Number,
    Text,
    Other,
}

impl Declared {
    fn of(name: &str) -> Self {
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match () {
            _ if has(&["BOOL"]) => Self::Boolean,
            _ if has(&["INT"]) => Self::Integer,
            _ if has(&["CHAR", "CLOB", "TEXT", "DATE", "TIME"]) => Self::Text,
            _ if has(&["REAL", "FLOA", "DOUB", "DEC", "NUM"]) => Self::Number,
            _ => Self::Other,
        }
    }

    fn holds(self, value: ValueRef) -> bool {
        matches!(
            (self, value),
            (_, ValueRef::Null)
                | (Self::Boolean, ValueRef::Integer(0 | 1))
                | (Self::Integer | Self::Number, ValueRef::Integer(_))
                | (Self::Number, ValueRef::Real(_))
                | (Self::Text, ValueRef::Text(_))
        )
    }
}

fn push_cell(line: &mut Vec<u8>, value: ValueRef, declared: Declared) -> Option<()> {
    match value {
        ValueRef::Null => {}
        ValueRef::Integer(flag @ (0 | 1)) if declared == Declared::Boolean => write!(line, "{}", flag == 1).ok()?,
        ValueRef::Integer(number) => write!(line, "{number}").ok()?,
        ValueRef::Real(number) if number.is_infinite() => {
            write!(line, "{}Infinity", if number < 0.0 { "-" } else { "" }).ok()?
        }
        // With an exponent, a float of many digits is not taken for an exact decimal.
        ValueRef::Real(number) if format!("{number:?}").len() > 16 => write!(line, "{number:e}").ok()?,
        ValueRef::Real(number) => write!(line, "{number:?}").ok()?,
        ValueRef::Text(text) => push_quoted(line, std::str::from_utf8(text).ok()?),
        ValueRef::Blob(bytes) => push_quoted(line, &Value::Binary(bytes.to_vec()).to_string()),
    }
    Some(())
}
