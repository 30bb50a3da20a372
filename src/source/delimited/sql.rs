//! The DuckDB call that reads a CSV or JSON file as rowcall did.

use super::details::{CsvDetails, FormatDetails, JsonDetails, SqliteDetails};
use super::quoting::Quoting;
use super::table::DelimitedTable;
use crate::error::{Result, fail};
use crate::plan::{EmptyIsNull, Type};
use crate::source::duckdb::ReadCall;
use crate::source::format::Compression;
use crate::source::typing::{Decided, Reading, Spellings, Style, text_sql, typed_text_sql};
use crate::sql::print::duckdb::{identifier, literal, literals, type_name};

/// DuckDB's own limits on a CSV row and a JSON record, less a margin.
const LONGEST_LINE: usize = 1_900_000;
const LONGEST_OBJECT: usize = 16_000_000;

impl DelimitedTable {
    /// `columns` has an entry for each of the file's.
    pub fn duckdb_call(
        &self,
        columns: &[&Decided],
        compression: Option<Compression>,
        spellings: &Spellings,
    ) -> Result<ReadCall> {
        let mut call = match &self.details {
            FormatDetails::Csv(details) => self.csv_call(details, columns, spellings)?,
            FormatDetails::Json(details) => self.json_call(details, columns, spellings)?,
            FormatDetails::Sqlite(_) if compression.is_some() => fail!("it is a SQLite file inside a compressed one"),
            FormatDetails::Sqlite(details) => return self.sqlite_call(details, columns, spellings),
            FormatDetails::Workbook(_) => fail!("it is an xlsx workbook"),
        };
        call.compression = Some(match compression {
            Some(Compression::Gzip) => "gzip",
            Some(Compression::Zstd) => "zstd",
            None => "none",
        });
        Ok(call)
    }

    fn csv_call(&self, details: &CsvDetails, columns: &[&Decided], spellings: &Spellings) -> Result<ReadCall> {
        let (seen, ragged, style) = (self.scan.seen, self.scan.ragged, self.style);
        let encoding = match details.encoding {
            Ok(encoding) => encoding,
            Err(name) => fail!("it is in {name}, with characters that DuckDB's built-in encodings lack"),
        };
        if details.is_fenced {
            fail!("it is inside a Markdown code fence");
        }
        let Quoting { quote, escape } = self.layout.quoting;
        if quote.is_none() && seen.dropped_escape {
            fail!("it has escaped characters outside quotes");
        }
        if quote.is_some() && seen.kept_escape {
            fail!("it would drop the escape character before a letter or a digit");
        }
        if seen.odd_quotes {
            fail!("some of its fields have text or spaces outside their quotes");
        }
        if ragged.lines_of_spaces {
            fail!("some of its lines hold only spaces");
        }
        if seen.mixes_line_ends() && (seen.carriage_return || self.layout.width == 1) {
            fail!("its lines end in different ways");
        }
        if ragged.padded && style.empty == EmptyIsNull::None {
            fail!("it would pad the short rows with '', as it reads the empty fields");
        }
        if details.has_tall_header {
            fail!("its header, or a line above it, has a line end inside quotes");
        }
        // DuckDB's options treat `""` and a quoted null value alike.
        let quoted_nulls = style.empty == EmptyIsNull::All || !seen.quoted_empty && !spellings.null_values.is_empty();
        let keeps_blanks = style.empty == EmptyIsNull::None;
        let lists_nulls = quoted_nulls && !keeps_blanks && !style.trim && !spellings.null_values.is_empty();
        let nulls = if lists_nulls { &[] } else { &spellings.null_values[..] };

        let mut call = ReadCall::new("read_csv");
        let (mut types, mut never_null) = (Vec::new(), Vec::new());
        for (index, column) in columns.iter().enumerate() {
            let (name, tally) = (identifier(&column.field.name), self.tally(index));
            let is_text = column.reading == Reading::AsWritten;
            let has_blanks = tally.only_spaces || tally.quoted_empty && !quoted_nulls;
            let text = match is_text {
                true => self.text_sql(&name, nulls),
                false if tally.padded_null => typed_text_sql(&name, has_blanks, true, &spellings.null_values),
                false => typed_text_sql(&name, has_blanks, style.trim, if tally.listed_null { nulls } else { &[] }),
            };
            let is_direct = text == name && column.is_castable();
            types.push((
                column.field.name.clone(),
                if is_direct { type_name(&column.field) } else { "VARCHAR".to_owned() },
            ));
            call.values.push(if is_direct { name } else { column.sql(&text, spellings)? });
            never_null.extend((is_text && keeps_blanks).then_some(&column.field.name));
        }
        for unused in columns.len()..self.layout.width {
            types.push((format!("(unused {})", unused + 1), "VARCHAR".to_owned()));
            call.has_other_columns = true;
        }
        call.option("header", details.has_header);
        call.option("auto_detect", false);
        call.option(
            "delim",
            if self.layout.delimiter == b'\t' {
                "'\\t'".to_owned()
            } else {
                literal(&char::from(self.layout.delimiter).to_string())
            },
        );
        let character = |byte: Option<u8>| literal(&byte.map(char::from).map(String::from).unwrap_or_default());
        call.option("quote", character(quote));
        call.option("escape", character(quote.and(escape).or(quote)));
        if encoding != "utf-8" {
            call.option("encoding", literal(encoding));
        }
        if details.skipped_lines > 0 {
            call.option("skip", details.skipped_lines);
        }
        if lists_nulls {
            call.option("nullstr", literals(&[&[String::new()], &spellings.null_values[..]].concat()));
        }
        if !quoted_nulls {
            call.option("allow_quoted_nulls", false);
        }
        if !never_null.is_empty() {
            call.option(
                "force_not_null",
                format!("[{}]", never_null.iter().map(|name| literal(name)).collect::<Vec<_>>().join(", ")),
            );
        }
        if ragged.padded {
            call.option("null_padding", true);
        }
        if seen.mixes_line_ends() {
            call.option("strict_mode", false);
        }
        if ragged.padded || seen.mixes_line_ends() {
            call.option("parallel", false);
        }
        if ragged.longest_row > LONGEST_LINE {
            call.option("max_line_size", ragged.longest_row * 2);
        }
        call.columns(&types);
        call.limit = details.dropped_rows.then_some(self.scan.rows);
        Ok(call)
    }

    fn json_call(&self, details: &JsonDetails, columns: &[&Decided], spellings: &Spellings) -> Result<ReadCall> {
        if details.is_recoded {
            fail!("it is JSON with a byte-order mark, or in another encoding than UTF-8");
        }
        if columns.is_empty() || !details.keys.iter().eq(&self.names) {
            fail!("its records have no keys, or a blank one");
        }
        let mut call = ReadCall::new("read_json");
        let mut types = Vec::new();
        for (index, (column, key)) in columns.iter().zip(&self.names).enumerate() {
            let (name, tally, ty) = (identifier(key), self.tally(index), column.field.ty);
            let is_long = matches!(ty, Type::Decimal(1..)) && tally.most_digits() > 15;
            if details.columns[index].has_respelled && (ty == Type::Text || is_long) {
                fail!("it would respell the numbers in '{key}'");
            }
            let text = self.copied_text_sql(&name, index, column, spellings);
            // Its JSON reader has date formats of its own, and takes big numbers through floats.
            let is_direct = text == name && column.is_castable() && !matches!(ty, Type::Decimal(_) | Type::Timestamp);
            types.push((key.clone(), if is_direct { type_name(&column.field) } else { "VARCHAR".to_owned() }));
            call.values.push(if is_direct { name } else { column.sql(&text, spellings)? });
        }
        call.option("format", if details.is_array { "'array'" } else { "'unstructured'" });
        call.option("records", true);
        if details.longest_record > LONGEST_OBJECT {
            call.option("maximum_object_size", (details.longest_record * 2).min(u32::MAX as usize));
        }
        call.records_in(&details.wrapper_keys, &types);
        Ok(call)
    }

    fn sqlite_call(&self, details: &SqliteDetails, columns: &[&Decided], spellings: &Spellings) -> Result<ReadCall> {
        if let Some(column) = &details.odd_column {
            fail!("it goes by the types that SQLite's columns declare, and '{column}' holds another");
        }
        let mut call = ReadCall::new("sqlite_scan");
        call.argument(literal(&details.table));
        for (index, (column, name)) in columns.iter().zip(&self.names).enumerate() {
            let text =
                self.copied_text_sql(&format!("CAST({} AS VARCHAR)", identifier(name)), index, column, spellings);
            call.values.push(column.sql(&text, spellings)?);
        }
        Ok(call)
    }

    /// The text of a column of a format that has a null of its own, NULL wherever its value is.
    fn copied_text_sql(&self, name: &str, index: usize, column: &Decided, spellings: &Spellings) -> String {
        let (nulls, tally) = (&spellings.null_values, self.tally(index));
        match column.reading {
            Reading::AsWritten if self.style.empty == EmptyIsNull::All => {
                format!("nullif({}, '')", self.text_sql(name, nulls))
            }
            Reading::AsWritten => self.text_sql(name, nulls),
            _ => typed_text_sql(
                name,
                tally.only_spaces || tally.quoted_empty,
                self.style.trim || tally.padded_null,
                if tally.listed_null { nulls } else { &[] },
            ),
        }
    }

    fn text_sql(&self, name: &str, nulls: &[String]) -> String {
        let is_moot = self.style.empty == EmptyIsNull::Bare && !self.scan.seen.quoted_empty;
        text_sql(name, if is_moot { Style { empty: EmptyIsNull::All, ..self.style } } else { self.style }, nulls)
    }
}
