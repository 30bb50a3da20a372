//! From text to typed columns: each value is marked with the ways it can be read, and a column takes a way that all
//! of its values share.

mod build;
mod decide;
mod marks;
mod moment;
mod number;
mod sql;
mod tally;

pub use build::Builder;
pub use decide::{Candidate, Decided, Reading, decide};
pub use moment::to_utc;
pub use sql::{text_sql, typed_text_sql};
pub use tally::Tally;

use crate::error::Result;
use crate::plan::convert::{self, Moment};
use crate::plan::{EmptyIsNull, Field, ReadOptions, Value, Width};

/// The `read` options that say how a dataset's values are spelled.
#[derive(Default)]
pub struct Spellings {
    pub null_values: Vec<String>,
    pub timezone: Option<chrono_tz::Tz>,
    decimal_comma: Option<bool>,
    date_format: Option<moment::DateFormat>,
}

impl Spellings {
    pub fn new(options: &ReadOptions) -> Result<Self> {
        Ok(Self {
            null_values: options.null_values.clone(),
            timezone: options.timezone,
            decimal_comma: options.decimal_comma,
            date_format: options.date_format.as_deref().map(moment::DateFormat::new).transpose()?,
        })
    }

    #[inline(always)]
    fn is_null(&self, text: &[u8]) -> bool {
        self.null_values.iter().any(|null| null.as_bytes() == text)
    }

    /// For a cell of a column that is not text. `text` is the cell without its spaces, which don't count round a number.
    #[inline(always)]
    fn is_typed_null(&self, cell: Cell, text: &[u8], style: Style) -> bool {
        let is_number = || matches!(text, [b'-' | b'0'..=b'9', ..]);
        !self.null_values.is_empty() && (self.is_null(cell.text()) || (style.trim || is_number()) && self.is_null(text))
    }

    /// The listed values that a column which its file stores in this type can hold.
    pub fn stored_nulls(&self, field: &Field) -> Vec<Value> {
        let held = |text: &String| {
            let listed = match field.ty {
                ty if ty.is_numeric() => convert::number(text)?,
                ty if ty.is_temporal() => Moment::parse(text)?.value(),
                _ => return None,
            };
            let stored = convert::cast(&listed, field.ty, Width::Full)?;
            stored.compare(&listed)?.is_eq().then_some(stored)
        };
        self.null_values.iter().filter_map(held).collect()
    }
}

/// The options that fix the order of day and month and the decimal mark, where all columns agree on them.
pub fn detected_options<'a>(columns: impl Iterator<Item = &'a Decided>) -> ReadOptions {
    let (mut patterns, mut commas) = (Vec::new(), Vec::new());
    for column in columns {
        match column.reading {
            Reading::Pattern(pattern) if moment::is_day_first(moment::PATTERNS[pattern]).is_some() => {
                patterns.push(moment::PATTERNS[pattern])
            }
            Reading::Number(notation) if !column.is_castable() || column.tally.any(marks::HAS_POINT) => {
                commas.push(notation)
            }
            _ => {}
        }
    }
    let one_order = patterns.windows(2).all(|pair| moment::is_day_first(pair[0]) == moment::is_day_first(pair[1]));
    let one_mark = commas.windows(2).all(|pair| pair[0].comma == pair[1].comma);
    ReadOptions {
        date_format: patterns.first().filter(|_| one_order).map(|pattern| (*pattern).to_owned()),
        decimal_comma: commas
            .iter()
            .find(|notation| one_mark && (notation.comma || notation.grouped))
            .map(|notation| notation.comma),
        ..ReadOptions::default()
    }
}

/// What a cell's quotes say about its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quotes {
    /// Nothing, as in CSV.
    Meaningless,
    /// A bare cell is a real number, boolean or date, and a quoted one is text that may still spell one.
    MarkText,
    /// As `MarkText`, but text is no number unless `read.types` says so, as in JSON.
    MarkStrings,
}

/// How one file's cells are to be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub trim: bool,
    pub empty: EmptyIsNull,
    pub quotes: Quotes,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// Starts with the cell's text. What follows that lets short text be loaded in one step.
    pub onward: &'a [u8],
    pub len: usize,
    pub quoted: bool,
    /// Its quotes are still doubled.
    pub escaped: bool,
    /// NULL under any option, as is the rest of a short row.
    pub absent: bool,
}

impl<'a> Cell<'a> {
    pub fn of(text: Option<&'a str>, quoted: bool) -> Self {
        let onward = text.unwrap_or_default().as_bytes();
        Self { onward, len: onward.len(), quoted, escaped: false, absent: text.is_none() }
    }

    #[inline(always)]
    pub fn text(&self) -> &'a [u8] {
        &self.onward[..self.len]
    }

    pub fn to_text(self) -> String {
        let text = String::from_utf8_lossy(self.text());
        if self.escaped { text.replace("\"\"", "\"") } else { text.into_owned() }
    }
}

#[inline(always)]
fn without_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., b' '] = text {
        text = rest;
    }
    text
}
