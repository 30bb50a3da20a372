//! The DuckDB call that reads a Parquet file as rowcall did.

use super::logged_sql::{not_deleted, reshaped};
use super::table::{ColumnarTable, Container};
use crate::error::{Result, fail};
use crate::plan::{EmptyIsNull, Storage, Type};
use crate::source::column::ColumnReading;
use crate::source::duckdb::{ReadCall, check_names};
use crate::source::typing::{Reading, Spellings, text_sql, typed_text_sql};
use crate::sql::print::duckdb::{constant, identifier, literal, type_name};

impl ColumnarTable {
    /// `readings` has an entry for each of the file's columns.
    pub fn duckdb_call(&self, readings: &[&ColumnReading], spellings: &Spellings) -> Result<ReadCall> {
        let Container::Parquet(footer) = &self.container else { fail!("it is in Arrow IPC format") };
        if self.is_compressed || footer.names() != self.names {
            fail!("it is a Parquet file inside a compressed one, or has a column without a name");
        }
        if let Some(newer) = footer.newer.iter().find(|newer| !newer.is_geometry) {
            fail!("it would decode '{}', which rowcall reads as it is stored", newer.name);
        }
        check_names(self.names.iter().map(String::as_str))?;
        let mut call = ReadCall::new("read_parquet");
        for (column, (stored, reading)) in self.stored.iter().zip(readings).enumerate() {
            let name = identifier(&self.names[column]);
            let own = match stored.ty {
                Type::Binary
                    if footer.newer.iter().any(|newer| newer.is_geometry && newer.name == self.names[column]) =>
                {
                    format!("ST_AsWKB({name})")
                }
                Type::Text if footer.is_special_text(column) => format!("CAST({name} AS VARCHAR)"),
                // A cast would round.
                Type::Timestamp if stored.has_nanoseconds => {
                    let micros = format!("make_timestamp(epoch_ns({name}) // 1000)");
                    if stored.storage == Storage::Zoned { format!("timezone('UTC', {micros})") } else { micros }
                }
                Type::Time if stored.has_nanoseconds => format!("CAST(left(CAST({name} AS VARCHAR), 15) AS TIME)"),
                _ if let (Some(own), Some(logged)) = (&stored.shape, &stored.logged_shape) => {
                    reshaped(&name, own, logged, 0)
                }
                _ => name,
            };
            let value = match reading {
                ColumnReading::Stored(field) if field.storage == Storage::Zoned && stored.storage != Storage::Zoned => {
                    let zone = literal(spellings.timezone.filter(|_| !stored.is_utc).map_or("UTC", |zone| zone.name()));
                    format!("timezone({zone}, CAST({own} AS TIMESTAMP))")
                }
                ColumnReading::Stored(field) if let Some(factor) = stored.unit_factor(field) => {
                    format!("{own} * {factor}")
                }
                ColumnReading::Stored(field) => {
                    let is_narrow = matches!(stored.storage, Storage::SingleFloat | Storage::NarrowInteger);
                    let is_widened = is_narrow && field.storage != stored.storage;
                    let is_cast = stored.ty != field.ty || is_widened || stored.storage == Storage::WideInteger;
                    if is_cast && field.ty != Type::Nested {
                        format!("CAST({own} AS {})", type_name(field))
                    } else {
                        own
                    }
                }
                ColumnReading::Parsed(decided) => {
                    let name = identifier(&self.names[column]);
                    let text = match stored.ty {
                        Type::Time if stored.has_nanoseconds => format!("CAST({name} AS VARCHAR)"),
                        Type::Timestamp if stored.has_nanoseconds => {
                            let offset = if stored.storage == Storage::Zoned { " || '+00'" } else { "" };
                            format!("(CAST(make_timestamp_ns(epoch_ns({name})) AS VARCHAR){offset})")
                        }
                        Type::Text => own,
                        Type::Binary => format!("decode({own})"),
                        Type::Nested => {
                            fail!("it would spell the nested values in '{}' differently", decided.field.name)
                        }
                        Type::Timestamp if stored.storage == Storage::Zoned => {
                            format!("(CAST(timezone('UTC', {own}) AS VARCHAR) || '+00')")
                        }
                        _ => format!("CAST({own} AS VARCHAR)"),
                    };
                    let nulls = &spellings.null_values;
                    let text = match decided.reading {
                        Reading::AsWritten if self.style.empty == EmptyIsNull::All => {
                            format!("nullif({}, '')", text_sql(&text, self.style, nulls))
                        }
                        Reading::AsWritten => text_sql(&text, self.style, nulls),
                        _ => typed_text_sql(
                            &text,
                            decided.tally.quoted_empty || decided.tally.only_spaces,
                            self.style.trim || decided.tally.padded_null,
                            nulls,
                        ),
                    };
                    decided.sql(&text, spellings)?
                }
            };
            call.values.push(match reading {
                ColumnReading::Stored(field) => (spellings.stored_nulls(field).iter())
                    .fold(value, |value, null| format!("nullif({value}, {})", constant(null, field))),
                ColumnReading::Parsed(_) => value,
            });
        }
        if self
            .stored
            .iter()
            .any(|stored| stored.ty == Type::Float || stored.shape.as_ref().is_some_and(|shape| shape.has_floats()))
        {
            call.option("can_have_nan", true);
        }
        if !self.deleted_rows.is_empty() {
            check_names(self.names.iter().map(String::as_str).chain(["file_row_number"]))?;
            call.option("file_row_number", true);
            (call.filter, call.has_other_columns) = (Some(not_deleted(&self.deleted_rows)?), true);
        }
        call.signature = format!("{:?}", footer.fields);
        Ok(call)
    }
}
