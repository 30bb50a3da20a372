//! However a table is saved, it reads back as itself without any option.

use chrono::{DateTime, NaiveDateTime};
use proptest::prelude::*;
use proptest::sample::select;

use super::{open, rows, seeded};
use crate::plan::{MICROS_PER_DAY, Value};
use crate::source::Source;

const NAMES: [&str; 6] = ["id", "größe", "amount", "day", "seen at", "zip"];

#[derive(Clone, Debug)]
struct Saved {
    delimiter: &'static str,
    line_end: &'static str,
    encoding: &'static str,
    quotes_all: bool,
    decimal_comma: bool,
    date_format: &'static str,
    above: &'static str,
    ends_in_delimiter: bool,
    empty_rows: usize,
    ends_last_line: bool,
}

fn saved() -> impl Strategy<Value = Saved> {
    let dates = vec!["%Y-%m-%d", "%d.%m.%Y", "%-m/%-d/%Y", "%d/%m/%Y", "%Y/%m/%d", "%-d %b %Y", "%B %-d, %Y"];
    (
        select(vec![",", ";", "\t", "|"]),
        select(vec!["\n", "\r\n", "\r"]),
        select(vec!["utf-8", "utf-8 marked", "utf-16le", "utf-16be", "windows-1252", "gzip", "zstd"]),
        any::<[bool; 4]>(),
        select(dates),
        select(vec!["", "\n\n", "Sales, by day\n\n", "# exported today\n", "Sales\n"]),
        0..3usize,
    )
        .prop_map(|(delimiter, line_end, encoding, flags, date_format, above, empty_rows)| {
            let [quotes_all, decimal_comma, ends_in_delimiter, ends_last_line] = flags;
            Saved {
                delimiter,
                line_end,
                encoding,
                quotes_all,
                decimal_comma,
                date_format,
                above,
                ends_in_delimiter,
                empty_rows,
                ends_last_line,
            }
        })
}

/// The first row settles what the others might leave ambiguous.
fn table() -> impl Strategy<Value = Vec<Vec<Value>>> {
    let nullable = |values: BoxedStrategy<Value>| prop_oneof![1 => Just(Value::Null), 5 => values];
    let row = (
        any::<i64>().prop_map(Value::Integer),
        nullable("x[a-zé,;|\t\"\r\n ]{0,20}".prop_map(Value::Text).boxed()),
        nullable((-99_999_999..99_999_999i64).prop_map(|cents| Value::Float(cents as f64 / 100.0)).boxed()),
        nullable((-20_000..40_000).prop_map(Value::Date).boxed()),
        nullable((-2e9 as i64..4e9 as i64).prop_map(|seconds| Value::Timestamp(seconds * 1_000_000)).boxed()),
        nullable("[0-9]{5}".prop_map(Value::Text).boxed()),
    );
    let text = |text: &str| Value::Text(text.to_owned());
    let first = vec![
        Value::Integer(1),
        text("Köln"),
        Value::Float(1.5),
        Value::Date(30),
        Value::Timestamp(30 * MICROS_PER_DAY),
        text("00123"),
    ];
    let rest = prop::collection::vec(row.prop_map(|row| <[Value; 6]>::from(row).to_vec()), 0..40);
    rest.prop_map(move |rest| [first.clone()].into_iter().chain(rest).collect())
}

fn moment(value: &Value) -> NaiveDateTime {
    DateTime::from_timestamp_micros(value.as_micros().unwrap()).unwrap().naive_utc()
}

impl Saved {
    fn line(&self, cells: impl Iterator<Item = String>) -> String {
        let quote =
            |cell: String| match self.quotes_all || cell.contains(self.delimiter) || cell.contains(['"', '\r', '\n']) {
                true => format!("\"{}\"", cell.replace('"', "\"\"")),
                false => cell,
            };
        cells.map(quote).chain(self.ends_in_delimiter.then(String::new)).collect::<Vec<_>>().join(self.delimiter)
    }

    fn write(&self, table: &[Vec<Value>]) -> Vec<u8> {
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::Float(_) if self.decimal_comma => value.to_string().replace('.', ","),
            Value::Date(_) => moment(value).format(self.date_format).to_string(),
            Value::Timestamp(_) => moment(value).format(&format!("{} %H:%M:%S", self.date_format)).to_string(),
            _ => value.to_string(),
        };
        let mut lines = vec![self.line(NAMES.into_iter().map(String::from))];
        lines.extend(table.iter().map(|row| self.line(row.iter().map(cell))));
        lines.extend(vec![self.delimiter.repeat(NAMES.len() - 1); self.empty_rows]);
        lines.extend(self.ends_last_line.then(String::new));
        let text = self.above.replace('\n', self.line_end) + &lines.join(self.line_end);
        let marked = format!("\u{feff}{text}");
        match self.encoding {
            "utf-8 marked" => marked.into_bytes(),
            "utf-16le" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "utf-16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            "windows-1252" => encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
            "gzip" => super::damage::gzip(text.as_bytes()),
            "zstd" => zstd::encode_all(text.as_bytes(), 1).unwrap(),
            _ => text.into_bytes(),
        }
    }
}

#[track_caller]
fn assert_reads_as(name: &str, content: &[u8], table: &[Vec<Value>]) {
    let folder = tempfile::tempdir().unwrap();
    let source = open(folder.path(), name, content).unwrap();
    assert_eq!(source.fields().iter().map(|field| &field.name).collect::<Vec<_>>(), NAMES);
    assert_eq!(rows(&source).unwrap(), table);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn delimited_text(table in table(), saved in saved()) {
        assert_reads_as("t.csv", &saved.write(&table), &table);
    }

    #[test]
    fn json(table in table(), [is_array, is_pretty, omits_nulls] in any::<[bool; 3]>()) {
        let member = |(name, value): (&str, &Value)| match value {
            Value::Null if omits_nulls => None,
            Value::Null | Value::Integer(_) | Value::Float(_) => Some(format!("\"{name}\": {}", value.to_string().to_lowercase())),
            _ => Some(format!("\"{name}\":{}", serde_json::Value::from(value.to_string()))),
        };
        let members = |row: &Vec<Value>| NAMES.into_iter().zip(row).filter_map(member).collect::<Vec<_>>();
        let records: Vec<_> = table.iter().map(|row| format!("{{{}}}", members(row).join(if is_pretty { ",\n  " } else { "," }))).collect();
        let text = if is_array { format!("[{}]", records.join(",\r\n")) } else { records.join("\n") };
        assert_reads_as("t.json", text.as_bytes(), &table);
    }
}

proptest! {
    #![proptest_config(seeded(15))]

    #[test]
    fn workbook(table in table(), top in 0..4u32, left in 0..3u16) {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        let sheet = workbook.add_worksheet();
        let format = rust_xlsxwriter::Format::new().set_num_format("yyyy-mm-dd hh:mm:ss");
        if top > 0 {
            sheet.write(0, left, "Sales").unwrap();
        }
        sheet.write_row(top, left, NAMES).unwrap();
        let mut table = table;
        table[0][4] = Value::Timestamp(1_000_000);
        for (row, cells) in (top + 1..).zip(&mut table) {
            cells[0] = Value::Integer(row.into());
            for (column, cell) in (left..).zip(cells) {
                _ = match (cell.as_f64(), cell.as_micros(), cell.as_text()) {
                    (Some(number), ..) => sheet.write(row, column, number),
                    (_, Some(micros), _) => sheet.write_with_format(row, column, micros as f64 / MICROS_PER_DAY as f64 + 25_569.0, &format),
                    (.., Some(text)) => sheet.write(row, column, text),
                    _ => continue,
                }
                .unwrap();
            }
        }
        assert_reads_as("t.xlsx", &workbook.save_to_buffer().unwrap(), &table);
    }
}
