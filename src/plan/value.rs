//! One cell, literal or metric.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use chrono::{DateTime, NaiveDateTime, NaiveTime, Timelike};

use super::{Decimal, Type};
use crate::error::masking::{self, MASK};

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;

pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
pub const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Equality is that of grouping: NULL equals NULL and NaN equals NaN. Values of two types are never equal.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Boolean(bool),
    Integer(i64),
    Decimal(Decimal),
    Float(f64),
    Text(String),
    /// Days since 1970-01-01.
    Date(i32),
    /// Microseconds since 1970-01-01 00:00 UTC.
    Timestamp(i64),
    /// Microseconds since midnight.
    Time(i64),
    Binary(Vec<u8>),
    /// A list, struct or map, as JSON text.
    Nested(String),
    /// A sensitive value on its way to be shown, which is never NULL. It compares and fingerprints as the value does,
    /// but prints as `***`, and gives no text or number away. Checks are judged before any value is masked.
    Masked(Box<Value>),
}

impl Value {
    pub fn ty(&self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Boolean(_) => Type::Boolean,
            Self::Integer(_) => Type::Integer,
            Self::Decimal(decimal) => Type::Decimal(decimal.scale),
            Self::Float(_) => Type::Float,
            Self::Text(_) => Type::Text,
            Self::Date(_) => Type::Date,
            Self::Timestamp(_) => Type::Timestamp,
            Self::Time(_) => Type::Time,
            Self::Binary(_) => Type::Binary,
            Self::Nested(_) => Type::Nested,
            Self::Masked(value) => value.ty(),
        }
    }

    pub fn masked(self) -> Self {
        if matches!(self, Self::Null | Self::Masked(_)) { self } else { Self::Masked(Box::new(self)) }
    }

    pub fn mask(&mut self) {
        *self = std::mem::take(self).masked();
    }

    pub fn is_masked(&self) -> bool {
        matches!(self, Self::Masked(_))
    }

    /// For hashes and conditions, and never for text.
    pub fn unmasked(&self) -> &Self {
        if let Self::Masked(value) = self { value } else { self }
    }

    pub fn all_unmasked(values: &[Self]) -> Vec<Self> {
        values.iter().map(|value| value.unmasked().clone()).collect()
    }

    /// Itself, or what it masks once the user has asked to see that.
    pub fn visible(&self) -> &Self {
        if self.is_masked() && masking::is_revealed() { self.unmasked() } else { self }
    }

    pub fn count(count: u64) -> Self {
        Self::Integer(count.try_into().unwrap_or(i64::MAX))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_nan(&self) -> bool {
        matches!(self.unmasked(), Self::Float(number) if number.is_nan())
    }

    /// As it names a group. -0 and 0 are one group, and either may come first.
    pub fn without_negative_zero(self) -> Self {
        if let Self::Float(number) = self { Self::Float(number + 0.0) } else { self }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(*number),
            Self::Masked(value) => masking::is_revealed().then(|| value.as_f64())?,
            _ => self.as_decimal().map(Decimal::to_f64),
        }
    }

    /// Integers and decimals; a float is not exact.
    pub fn as_decimal(&self) -> Option<Decimal> {
        match self {
            Self::Integer(number) => Some(Decimal::whole(*number)),
            Self::Decimal(decimal) => Some(*decimal),
            _ => None,
        }
    }

    /// A timestamp's microseconds, or those of a date's midnight.
    pub fn as_micros(&self) -> Option<i64> {
        match self {
            Self::Date(days) => i64::from(*days).checked_mul(MICROS_PER_DAY),
            Self::Timestamp(micros) => Some(*micros),
            _ => None,
        }
    }

    pub fn as_datetime(&self) -> Option<NaiveDateTime> {
        DateTime::from_timestamp_micros(self.as_micros()?).map(|moment| moment.naive_utc())
    }

    /// SQL's order, in which NaN is the largest float. `None` for a NULL or for types that don't compare.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        Some(match (self, other) {
            (Self::Masked(_), _) | (_, Self::Masked(_)) => self.unmasked().compare(other.unmasked())?,
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Integer(a), Self::Integer(b)) | (Self::Time(a), Self::Time(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) | (Self::Nested(a), Self::Nested(b)) => a.cmp(b),
            (Self::Binary(a), Self::Binary(b)) => a.cmp(b),
            (Self::Date(_) | Self::Timestamp(_), _) => self.as_micros()?.cmp(&other.as_micros()?),
            (Self::Float(_), _) | (_, Self::Float(_)) => {
                let (a, b) = (self.as_f64()?, other.as_f64()?);
                a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
            }
            _ => self.as_decimal()?.compare(other.as_decimal()?),
        })
    }

    /// As a message names it: text in quotes, so that `'NULL'` and `' a'` stand out.
    pub fn quoted(&self) -> String {
        match self.visible() {
            Self::Text(text) => format!("'{}'", crate::text::shortened(text, 200)),
            other => other.to_string(),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.ty() == other.ty() && (self.is_null() || self.compare(other) == Some(Ordering::Equal))
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => {}
            Self::Boolean(flag) => flag.hash(state),
            Self::Integer(number) | Self::Timestamp(number) | Self::Time(number) => number.hash(state),
            Self::Decimal(decimal) => decimal.hash(state),
            // Adding zero makes -0.0 and 0.0 alike.
            Self::Float(number) => (!number.is_nan()).then(|| (number + 0.0).to_bits()).hash(state),
            Self::Text(text) | Self::Nested(text) => text.hash(state),
            Self::Date(days) => days.hash(state),
            Self::Binary(bytes) => bytes.hash(state),
            Self::Masked(value) => value.hash(state),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Masked(value) if masking::is_revealed() => value.fmt(f),
            Self::Masked(_) => f.write_str(MASK),
            Self::Boolean(flag) => write!(f, "{flag}"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Decimal(decimal) => write!(f, "{decimal}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) | Self::Nested(text) => f.write_str(text),
            Self::Date(days) => match self.as_datetime() {
                Some(moment) => write!(f, "{}", moment.date()),
                None => write!(f, "{days} days from 1970"),
            },
            Self::Timestamp(micros) => match self.as_datetime() {
                Some(moment) => write!(f, "{} {}", moment.date(), clock(moment.time())),
                None => write!(f, "{micros} µs from 1970"),
            },
            // PostgreSQL and DuckDB can hold the end of the day.
            Self::Time(MICROS_PER_DAY) => f.write_str("24:00:00"),
            Self::Time(micros) => f.write_str(&clock(NaiveTime::MIN + chrono::Duration::microseconds(*micros))),
            Self::Binary(bytes) => {
                f.write_str("0x")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
        }
    }
}

fn clock(time: NaiveTime) -> String {
    let fraction = format!(".{:06}", time.nanosecond() / 1000);
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{:02}:{:02}:{:02}{fraction}", time.hour(), time.minute(), time.second())
}
