//! Suggests a suite for a warehouse's tables. A sample of each becomes a file, the checks for those files are pointed
//! at the tables, and each is then tried there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use polars::prelude::{DataFrame, ParquetWriter};

use super::naming;
use super::trial::Trial;
use crate::engine::to_column;
use crate::error::{Error, Result};
use crate::outcome::Status;
use crate::plan::{Connection, Dialect, Field, Origin, Table, Type, Value, Width, convert};
use crate::runtime::Progress;
use crate::sql::print::remote::table_path;
use crate::suite::document::{CheckPosition, Document, escape_variables};
use crate::suite::{Overrides, Suite, connection_yaml};
use crate::text::counted;
use crate::warehouse::Warehouse;
use crate::yaml::{Emitter, Yaml};

/// A sample is held in memory, and crosses the network.
const MOST_CELLS: u64 = 2_000_000;
const MOST_ROWS: u64 = 100_000;

pub struct Sampled {
    pub file: PathBuf,
    table: String,
    /// Of the table, where the sample has fewer.
    rows: Option<u64>,
}

/// Writes a sample of each table that the names and patterns stand for into `folder`.
pub fn sample(connection: &Connection, names: &[String], folder: &Path, progress: &Progress) -> Result<Vec<Sampled>> {
    let warehouse = Warehouse::connect(connection, Default::default(), progress)?;
    let tables = names.iter().map(|name| warehouse.tables_matching(name, progress)).collect::<Result<Vec<_>>>()?;
    let mut taken = HashSet::new();
    let take = |typed: String| {
        let last = naming::slug(&table_path(&typed)?.pop().unwrap_or_default());
        let name = naming::unused(if taken.contains(&last) { naming::slug(&typed) } else { last }, &mut taken);
        let mut fields = warehouse.describe(&typed, progress)?.0;
        let wanted = (MOST_CELLS / fields.len() as u64).min(MOST_ROWS);
        // No check is suggested on what a nested value holds.
        fields.retain(|field| field.ty != Type::Nested);
        let table = Table::bare(&name, Origin::Named(typed.clone()), fields);
        let (count, rows) = warehouse
            .sample(&table, wanted, progress)
            .map_err(|error| error.within(format_args!("the table {typed}")))?;
        let file = folder.join(format!("{name}.parquet"));
        write(&table.fields, &rows, &file)?;
        Ok(Sampled { file, table: typed, rows: (count > rows.len() as u64).then_some(count) })
    };
    indexmap::IndexSet::<String>::from_iter(tables.concat()).into_iter().map(take).collect()
}

fn write(fields: &[Field], rows: &[Vec<Value>], file: &Path) -> Result<()> {
    let column = |(index, field): (usize, &Field)| {
        // A warehouse's numbers need not have their column's scale.
        let cell = |row: &Vec<Value>| convert::cast(&row[index], field.ty, Width::Full).unwrap_or_default();
        to_column(&Vec::from_iter(rows.iter().map(cell)), field.ty).with_name(field.name.as_str().into())
    };
    let mut frame = DataFrame::new(rows.len(), fields.iter().enumerate().map(column).collect())?;
    let out = std::fs::File::create(file).map_err(|error| Error::io("can't keep the sample", &error))?;
    Ok(ParquetWriter::new(out).finish(&mut frame).map(drop)?)
}

/// The suite for the samples' files, as one for their tables.
fn pointed_at_tables(text: &str, samples: &[Sampled], connection: &Connection) -> String {
    let (mut lines, mut is_in_read) = (String::new(), false);
    for line in text.lines() {
        is_in_read = line.starts_with("    read:") || is_in_read && line.starts_with("      ");
        let mut emitter = Emitter::new(2);
        let path = line.strip_prefix("    path: ").map(|path| Path::new(path.trim_matches(['"', '\''])));
        if let Some(sample) =
            samples.iter().find(|sample| path.is_some_and(|path| path.file_name() == sample.file.file_name()))
        {
            if let Some(rows) = sample.rows {
                emitter.comment(
                    4,
                    &format!("The table has {}. The counts in these comments are of the sample.", counted(rows, "row")),
                );
            }
            emitter.entry(4, "connection", &Yaml::text(&connection.name));
            emitter.entry(4, "table", &Yaml::Text(escape_variables(&sample.table, &[])));
        } else if line == "datasets:" {
            emitter.entry(0, "written_for", &Yaml::plain(connection.dialect.name()));
            emitter.entry(0, "connections", &connection_yaml(connection));
            emitter.key(0, "datasets");
        } else if !is_in_read {
            lines.extend([line, "\n"]);
        }
        lines.push_str(&emitter.finish());
    }
    lines
}

/// Keeps the checks that hold on the whole tables. `shown` is the connection as the suite is to have it.
pub fn suite(
    for_files: &str,
    samples: &[Sampled],
    [connection, shown]: [&Connection; 2],
    trial: Trial,
) -> Result<(String, usize)> {
    let [tried, mut kept] =
        [connection, shown].map(|each| Document::new(pointed_at_tables(for_files, samples, each), trial.suite_file));
    let checks = Suite::parse(tried.text(), trial.suite_file, &Overrides::default())?.checks;
    let (outcomes, mut dropped) = (trial.run(&tried, |_, _| true)?, 0);
    if let Some(error) =
        outcomes.iter().map(|outcome| outcome.error.clone()).collect::<Option<Vec<_>>>().and_then(|mut all| all.pop())
    {
        return Err(error);
    }
    for (position, (check, outcome)) in checks.iter().zip(&outcomes).enumerate().rev() {
        // There, a name in double quotes would be text.
        let is_misread = matches!(connection.dialect, Dialect::BigQuery | Dialect::Databricks)
            && check.texts.iter().any(|(_, sql)| sql.text.contains('"'));
        if is_misread
            || matches!(outcome.status, Status::Fail | Status::Error) && !check.learns
            || outcome.error.is_some()
        {
            log::debug!("the idea {} does not hold on the whole table", check.id);
            let index = checks[..position].iter().filter(|other| other.dataset == check.dataset).count();
            kept.drop_check(&CheckPosition { dataset: outcome.dataset.clone(), index })?;
            dropped += 1;
        }
    }
    Ok((kept.text().to_owned(), dropped))
}
