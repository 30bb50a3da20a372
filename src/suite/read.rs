//! A dataset's `read` options.

use crate::error::Result;
use crate::plan::{EmptyIsNull, Format, ReadOptions, Type};
use crate::yaml::{Item, Key, Shape};

pub const READ: &[Key] = &[
    Key::optional(
        "format",
        Shape::Choice(&["csv", "tsv", "parquet", "ipc", "arrow", "json", "jsonl", "ndjson", "xlsx"]),
        "`csv`, `tsv`, `parquet`, `ipc`, `json`, `jsonl` or `xlsx`.",
    ),
    Key::optional("delimiter", Shape::Text, "One ASCII character, or `tab`."),
    Key::optional("encoding", Shape::Text, "Such as `utf-8`, `utf-16` or `windows-1252`."),
    Key::optional("header", Shape::Flag, "Whether the first row holds the names."),
    Key::optional("skip_rows", Shape::Count, "The lines above the header."),
    Key::optional("sheet", Shape::Text, "A workbook's sheet, by name or from 1."),
    Key::optional("null_values", Shape::Scalars, "Spellings that mean NULL, such as `[NA]`."),
    Key::optional(
        "empty_is_null",
        Shape::Choice(&["bare", "all", "none"]),
        "Which empty fields are NULL: `bare`, `all` or `none`.",
    ),
    Key::optional("trim", Shape::Flag, "Remove the spaces round each field."),
    Key::optional("keep_empty_rows", Shape::Flag, "Keep the rows of bare separators at a file's end."),
    Key::optional("decimal_comma", Shape::Flag, "Read `1,5` as a number."),
    Key::optional("date_format", Shape::Text, "Such as `'%d/%m/%Y'`."),
    Key::optional("timezone", Shape::Text, "Of timestamps without a zone, such as `Europe/Berlin`; by default UTC."),
    Key::optional("types", Shape::Named(&Shape::Choice(&Type::NAMES)), "Types by field, such as `{zip: text}`."),
];

pub fn read_options(item: &Item) -> Result<ReadOptions> {
    use Type::{Binary, Boolean, Date, Decimal, Float, Integer, Nested, Text, Time, Timestamp};
    let item = item.with_keys(READ)?;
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
