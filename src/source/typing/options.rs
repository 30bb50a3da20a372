//! The `read` options about values, ready for use on cells.

use indexmap::IndexSet;

use super::cell::{Cell, Style};
use super::date_format::DateFormat;
use super::moment::Century;
use crate::error::Result;
use crate::plan::convert::{self, Moment};
use crate::plan::{Field, ReadOptions, Value, Width};

/// The `read` options that say how a dataset's values are spelled.
#[derive(Default)]
pub struct Spellings {
    pub null_values: Vec<String>,
    /// For those that are numbers or dates: whether it is negative, and its digits without the zeros at their end.
    null_digits: Vec<(bool, Vec<u8>)>,
    pub timezone: Option<chrono_tz::Tz>,
    pub(super) decimal_comma: Option<bool>,
    pub(super) date_format: Option<DateFormat>,
    pub(super) century_start: Option<u32>,
}

impl Spellings {
    pub fn new(options: &ReadOptions) -> Result<Self> {
        let respelled =
            options.null_values.iter().flat_map(|text| other_spellings(text, options.decimal_comma == Some(true)));
        let null_values: IndexSet<String> = options.null_values.iter().cloned().chain(respelled).collect();
        Ok(Self {
            null_values: Vec::from_iter(null_values),
            null_digits: options
                .null_values
                .iter()
                .filter_map(|text| Some((text.starts_with('-'), telling_digits(text)?)))
                .collect(),
            timezone: options.timezone,
            decimal_comma: options.decimal_comma,
            date_format: options.date_format.as_deref().map(DateFormat::new).transpose()?,
            century_start: options.century_start,
        })
    }

    pub(super) fn century(&self) -> Century {
        self.century_start.map_or(Century::USUAL, Century)
    }

    #[inline(always)]
    pub fn is_null(&self, text: &[u8]) -> bool {
        self.null_values.iter().any(|null| null.as_bytes() == text)
    }

    /// For a cell of a column that is not text. `text` is the cell without its spaces, which don't count round a number.
    #[inline(always)]
    pub(super) fn is_typed_null(&self, cell: Cell, text: &[u8], style: Style) -> bool {
        let is_number = || matches!(text, [b'-' | b'0'..=b'9', ..]);
        !self.null_values.is_empty() && (self.is_null(cell.text()) || (style.trim || is_number()) && self.is_null(text))
    }

    /// A quick test that holds for any usual spelling of one of [`Self::stand_ins`], and for little else.
    #[inline(always)]
    pub(super) fn has_digits_of_null(&self, text: &[u8]) -> bool {
        self.null_digits.iter().filter(|(is_negative, _)| *is_negative == text.starts_with(b"-")).any(|(_, listed)| {
            let mut digits = text.iter().take_while(|byte| **byte | 0x20 != b'e').filter(|byte| byte.is_ascii_digit());
            listed.iter().all(|digit| digits.next() == Some(digit)) && digits.all(|digit| *digit == b'0')
        })
    }

    /// The listed values that a column which its file stores in this type can hold.
    pub fn stored_nulls(&self, field: &Field) -> Vec<Value> {
        self.null_values.iter().filter_map(|text| held(text, field)).collect()
    }

    /// The same without those that start with a zero: `00000000` is a spelling, and does not mean the number 0.
    pub fn stand_ins(&self, field: &Field) -> Vec<Value> {
        let is_by_value = |text: &&String| telling_digits(text).is_some();
        self.null_values.iter().filter(is_by_value).filter_map(|text| held(text, field)).collect()
    }
}

fn held(text: &str, field: &Field) -> Option<Value> {
    let listed = match field.ty {
        ty if ty.is_numeric() => convert::number(text)?,
        ty if ty.is_temporal() => Moment::parse(text)?.value(),
        _ => return None,
    };
    let stored = convert::cast(&listed, field.ty, Width::Full)?;
    stored.compare(&listed)?.is_eq().then_some(stored)
}

fn telling_digits(text: &str) -> Option<Vec<u8>> {
    let digits = text.split(['e', 'E']).next()?.replace(|own: char| !own.is_ascii_digit(), "");
    let is_telling = Moment::parse(text).is_some() || convert::number(text).is_some() && !digits.starts_with('0');
    Some(digits.trim_end_matches('0').as_bytes().to_vec()).filter(|digits| is_telling && !digits.is_empty())
}

/// A column of floats writes the stand-in -999 as -999.0, and one with a fixed number of places as -999.00.
fn other_spellings(text: &str, has_comma: bool) -> Vec<String> {
    const MOST_PLACES: usize = 6;
    const NANS: [&str; 2] = ["NaN", "nan"];
    if NANS.contains(&text) {
        return NANS.map(String::from).to_vec();
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if whole.parse::<i64>().is_err() || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return Vec::new();
    }
    let (mark, fraction) = (if has_comma { ',' } else { '.' }, fraction.trim_end_matches('0'));
    (fraction.len().max(1)..=MOST_PLACES).map(|places| format!("{whole}{mark}{fraction:0<places$}")).collect()
}
