//! A suite's datasets and connections.

use std::time::Duration;

use super::format;
use super::variables::Variables;
use crate::error::Result;
use crate::keys::Item;
use crate::outcome::Status;
use crate::plan::{Connection, EmptyIsNull, Format, ReadOptions, Type};
use crate::rules::Sql;

const DEFAULT_TIMEOUT_SECONDS: i64 = 30 * 60;

pub struct Dataset {
    pub name: String,
    /// With variables filled in. `None` for a warehouse's table.
    pub path: Option<String>,
    /// Among the suite's connections, where there is no path.
    pub connection: Option<usize>,
    pub table: Option<String>,
    pub key: Vec<String>,
    pub filter: Option<Sql>,
    pub read: ReadOptions,
    pub computed: Vec<(String, Sql)>,
    pub on_empty: Option<Status>,
    pub vars_used: Vec<String>,
}

pub fn on_empty(item: &Item) -> Result<Option<Status>> {
    item.read("on_empty", |item| item.choice(&[("pass", Status::Pass), ("warn", Status::Warn), ("fail", Status::Fail)]))
}

impl Dataset {
    /// `other_path` is from the command line, so it starts from the current folder.
    pub(super) fn read(
        item: Item,
        variables: &Variables,
        connections: &[Connection],
        other_path: Option<&str>,
    ) -> Result<Self> {
        let item = item.with_keys(format::DATASET)?;
        let names: Vec<(&str, usize)> =
            connections.iter().enumerate().map(|(index, each)| (each.name.as_str(), index)).collect();
        let connection = item.read("connection", |item| item.choice(&names))?;
        let mut path = item.read("path", |item| variables.text(item))?;
        match (connection, item.get("path").or(item.get("read"))) {
            (Some(_), Some(for_files)) => {
                return Err(for_files
                    .invalid(format_args!("'{}' is for files, and this dataset has a connection", for_files.name)));
            }
            (Some(_), None) => drop(item.require("table")?),
            (None, _) if path.is_none() && other_path.is_none() => {
                return Err(item.invalid(format_args!(
                    "the dataset '{}' needs a 'path', or a 'connection' and a 'table'",
                    item.name
                )));
            }
            (None, _) => {}
        }
        if let Some(other) = other_path {
            path =
                Some(std::path::absolute(other).map_or_else(|_| other.to_owned(), |path| path.display().to_string()));
        }
        let computed = item.read("computed", Item::entries)?.unwrap_or_default();
        Ok(Self {
            name: item.name.to_owned(),
            connection: connection.filter(|_| path.is_none()),
            path,
            table: item.read("table", |item| variables.text(item))?,
            key: item.read("key", Item::spellings)?.unwrap_or_default(),
            filter: item.read("filter", |item| variables.sql(item))?,
            read: item.read("read", read_options)?.unwrap_or_default(),
            computed: computed
                .iter()
                .map(|item| Ok((item.name.to_owned(), variables.sql(item)?)))
                .collect::<Result<_>>()?,
            on_empty: on_empty(&item)?,
            vars_used: variables.take_used(),
        })
    }
}

fn read_options(item: &Item) -> Result<ReadOptions> {
    use Type::{Binary, Boolean, Date, Decimal, Float, Integer, Nested, Text, Time, Timestamp};
    let item = item.with_keys(format::READ)?;
    let types =
        [Text, Integer, Float, Decimal(0), Boolean, Date, Timestamp, Time, Binary, Nested].map(|ty| (ty.name(), ty));
    let typed = |item: &Item| Ok((item.name.to_owned(), Item { name: "type", ..*item }.choice(&types)?));
    let empties = [("bare", EmptyIsNull::Bare), ("all", EmptyIsNull::All), ("none", EmptyIsNull::None)];
    Ok(ReadOptions {
        format: item.read("format", |item| item.choice(&Format::NAMED))?,
        delimiter: item.read("delimiter", |item| match item.spelling()?.as_bytes() {
            b"tab" | b"\\t" => Ok(b'\t'),
            [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
            _ => Err(item.expected("one ASCII character, or tab")),
        })?,
        encoding: item.read("encoding", |item| {
            let label = item.text()?.to_lowercase().replace("-sig", "").replace("latin-", "latin").replace("16-", "16");
            encoding_rs::Encoding::for_label_no_replacement(label.replace("utf16", "utf-16").as_bytes())
                .ok_or_else(|| item.expected("an encoding such as utf-8, utf-16 or windows-1252"))
        })?,
        header: item.read("header", Item::flag)?,
        skip_rows: item.read("skip_rows", Item::count)?,
        sheet: item.read("sheet", Item::text)?,
        null_values: item.read("null_values", Item::spellings)?.unwrap_or_default(),
        empty_is_null: item.read("empty_is_null", |item| item.choice(&empties))?,
        trim: item.read("trim", Item::flag)?,
        keep_empty_rows: item.read("keep_empty_rows", Item::flag)?.unwrap_or(false),
        decimal_comma: item.read("decimal_comma", Item::flag)?,
        date_format: item.read("date_format", |item| {
            let valid =
                |format: &String| format.contains('%') && chrono::format::StrftimeItems::new(format).parse().is_ok();
            item.text().ok().filter(valid).ok_or_else(|| item.expected("a format such as '%d/%m/%Y'"))
        })?,
        timezone: item.read("timezone", |item| item.choice(&chrono_tz::TZ_VARIANTS.map(|zone| (zone.name(), zone))))?,
        types: item.read("types", Item::entries)?.unwrap_or_default().iter().map(typed).collect::<Result<_>>()?,
    })
}

pub fn connection(item: Item) -> Result<Connection> {
    // What is wrong may be a secret, so no message here repeats a value.
    let plain = |item: &Item| item.spelling().map_err(|_| item.invalid(format_args!("'{}' must be text", item.name)));
    let map = |item: Item<'_>| {
        if item.node.entries().is_none() {
            return Err(item.invalid(format_args!("'{}' must be a map of keys", item.name)));
        }
        // A comma inside { } ends a value, and turns the rest of it into a key.
        match item.entries()?.iter().find(|key| key.node.is_null() && key.node.text().is_none_or(str::is_empty)) {
            Some(bare) => Err(bare.invalid(format_args!(
                "a key in '{}' has no value; give it one, or put quotes round the value before it if that has a comma",
                item.name
            ))),
            None => Ok(()),
        }
    };
    map(item)?;
    let item = item.with_keys(format::CONNECTION)?;
    let named = item.require("driver")?;
    if !named.text()?.chars().all(|character| character.is_alphanumeric() || character == '_') {
        return Err(
            named.invalid("'driver' is a name such as postgresql; a library's path goes in ROWCALL_DRIVER_<NAME>")
        );
    }
    let (driver, dialect) = named.choice(&Connection::DRIVERS.map(|driver| (driver.0, driver)))?;
    item.get("options").map(map).transpose()?;
    let options = item.read("options", Item::entries)?.unwrap_or_default();
    let timeout = item.read("timeout", Item::duration)?.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    Ok(Connection {
        name: item.name.to_owned(),
        driver,
        dialect: item.read("dialect", super::dialect)?.unwrap_or(dialect),
        uri: item.read("uri", plain)?,
        options: options.iter().map(|item| Ok((item.name.to_owned(), plain(item)?))).collect::<Result<_>>()?,
        timeout: Duration::from_secs(timeout.unsigned_abs()),
    })
}
