//! Which field says when a row happened or was loaded.

use super::column_sample::ColumnSample;
use super::naming::{self, in_sql};
use super::sample::Sample;
use crate::plan::{MICROS_PER_DAY, Type};

const LOADED: &str = "load loaded ingested ingestion inserted imported extracted synced etl batch snapshot partition";
const HAPPENED: &str = "created event occurred placed ordered order recorded logged observed measured posted received sent \
    transaction sale sold started start pickup";
const PLAIN: &str = "date day dt ds time timestamp ts datetime at hour month week";
/// Dates that describe a thing, lie ahead of the load, or move a row from one period to another when they change.
const UNFIT: &str = "birth birthday birthdate born dob death died due deadline expires expiry expiration expected promised \
    planned estimated until end ends next valid renewal maturity updated modified changed edited deleted last latest";

pub struct TimeField {
    pub name: String,
    /// Where the date is computed from other columns.
    pub sql: Option<String>,
}

/// The likeliest first.
pub fn candidates(sample: &Sample, now: i64) -> Vec<TimeField> {
    let is_usable = |column: &&ColumnSample| {
        let ahead = column.cells.iter().filter(|cell| cell.as_micros() > Some(now + MICROS_PER_DAY)).count() as u64;
        matches!(column.field.ty, Type::Date | Type::Timestamp)
            && column.field.type_issue.is_none()
            && !column.is_called(UNFIT)
            && (column.nulls() + ahead) * 20 <= sample.height()
    };
    let rank = |column: &ColumnSample| {
        let is_plain = column.words.iter().all(|word| PLAIN.split(' ').any(|plain| plain == word));
        let signs = [sample.is_partition_key(column), column.is_called(LOADED), is_plain || column.is_called(HAPPENED)];
        signs.iter().position(|holds| *holds).unwrap_or(signs.len())
    };
    let stored = sample.columns.iter().filter(is_usable);
    let mut ranked: Vec<_> =
        stored.map(|column| (rank(column), TimeField { name: column.field.name.clone(), sql: None })).collect();
    // A stored date is cheaper to read than a computed one, unless the files are divided by that.
    let computed = from_three_columns(sample).or_else(|| from_eight_digits(sample));
    ranked.extend(computed.map(|(column, sql)| {
        let mut taken = sample.columns.iter().map(|column| column.field.name.to_lowercase()).collect();
        let field = TimeField { name: naming::unused("row_date".to_owned(), &mut taken), sql: Some(sql) };
        (if sample.is_partition_key(column) { 0 } else { usize::MAX }, field)
    }));
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, field)| field).collect()
}

fn holds_only(column: &ColumnSample, numbers: std::ops::RangeInclusive<u32>) -> bool {
    let is_within = |text: String| text.parse().is_ok_and(|number| numbers.contains(&number));
    column.is_discrete() && column.nulls() == 0 && column.counts.iter().all(|(value, _)| is_within(value.to_string()))
}

fn as_text(column: &ColumnSample) -> String {
    format!("CAST({} AS TEXT)", in_sql(&column.field.name))
}

/// `year`, `month` and `day`.
fn from_three_columns(sample: &Sample) -> Option<(&ColumnSample, String)> {
    let part = |name: &str, numbers| {
        sample.columns.iter().find(|column| column.words == [name]).filter(|column| holds_only(column, numbers))
    };
    let (year, month, day) = (part("year", 1900..=2200)?, part("month", 1..=12)?, part("day", 1..=31)?);
    let [month_text, day_text] = [month, day].map(|column| format!("LPAD({}, 2, '0')", as_text(column)));
    Some((day, format!("CAST({} || '-' || {month_text} || '-' || {day_text} AS DATE)", as_text(year))))
}

/// A date written as `20251231`.
fn from_eight_digits(sample: &Sample) -> Option<(&ColumnSample, String)> {
    let column = sample.columns.iter().find(|column| {
        let is_named = sample.is_partition_key(column) || column.is_called("date day dt ds datekey");
        is_named && !column.is_called(UNFIT) && holds_only(column, 19_000_101..=22_001_231)
    })?;
    let parts =
        [(1, 4), (5, 2), (7, 2)].map(|(start, length)| format!("SUBSTRING({}, {start}, {length})", as_text(column)));
    Some((column, format!("CAST({} AS DATE)", parts.join(" || '-' || "))))
}
