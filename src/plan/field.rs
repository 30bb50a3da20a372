//! Columns and their types.

use std::fmt;

use super::convert::Moment;
use crate::error::{Error, Result, fail};
use crate::text::suggestion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The NULL literal, or a column whose file gives it no type because it holds only NULLs. It fits anywhere.
    Null,
    Boolean,
    /// 64 bits.
    Integer,
    /// Up to 38 digits, this many of them after the point.
    Decimal(u8),
    /// 64 bits.
    Float,
    Text,
    Date,
    /// An instant to the microsecond, always seen in UTC.
    Timestamp,
    Time,
    Binary,
    Nested,
}

impl Type {
    /// The names in reports and suites.
    pub const NAMES: [&str; 10] =
        ["text", "integer", "float", "decimal", "boolean", "date", "timestamp", "time", "binary", "nested"];

    pub fn name(self) -> &'static str {
        match self {
            Self::Null | Self::Text => "text",
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Decimal(_) => "decimal",
            Self::Float => "float",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::Time => "time",
            Self::Binary => "binary",
            Self::Nested => "nested",
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal(_) | Self::Float)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }

    /// The type that holds the values of both.
    pub fn common(self, other: Self) -> Option<Self> {
        match (self, other) {
            (a, b) if a == b => Some(a),
            (Self::Null, ty) | (ty, Self::Null) => Some(ty),
            (Self::Float, ty) | (ty, Self::Float) if ty.is_numeric() => Some(Self::Float),
            (Self::Decimal(a), Self::Decimal(b)) => Some(Self::Decimal(a.max(b))),
            (Self::Decimal(scale), Self::Integer) | (Self::Integer, Self::Decimal(scale)) => Some(Self::Decimal(scale)),
            (a, b) if a.is_temporal() && b.is_temporal() => Some(Self::Timestamp),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// How a source holds a column, where that differs from its [`Type`] in a way that SQL must allow for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Storage {
    #[default]
    Plain,
    /// An `Integer` in fewer than 64 bits, or unsigned, on which an engine's arithmetic would overflow early.
    NarrowInteger,
    /// Whole numbers too long for 64 bits: a `Decimal(0)` that reports call an integer.
    WideInteger,
    /// A `Float` in 32 bits or fewer.
    SingleFloat,
    /// A `Timestamp` with a zone or offset, which an engine shows in its session's zone.
    Zoned,
    /// A `Timestamp` written as wall-clock time in this zone (`read.timezone`).
    Local(chrono_tz::Tz),
    /// A `Text` that a warehouse holds in another type, such as a UUID or an enum, and that SQL must cast to text.
    Rendered,
    /// A `Text` under a warehouse's collation, such as one that ignores letter case, which SQL must take off.
    Collated,
}

impl Storage {
    /// Whether two values that differ as text may be equal as the warehouse holds them.
    pub fn blurs_text(self) -> bool {
        matches!(self, Self::Rendered | Self::Collated)
    }
}

/// Why a text column is not the numbers or dates that it looks like. Treating it as such is an error with this message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeIssue {
    /// Numbers or dates but for a stray value. The message gives its row, the value and the `read` option that helps.
    Stray(String),
    /// Every value reads in two ways, as `01/02/2025` does. Even a test for equality needs the option in the message.
    Ambiguous(String),
    /// As `Stray`, for dates whose spelling is not that of a date in SQL or in a suite.
    StrayAmongDates(String),
    /// It serves as text, but is not in order against numbers of another width. `width` is that of all its values.
    DigitCodes { cause: String, width: Option<usize> },
}

impl TypeIssue {
    pub fn error(&self) -> Error {
        let (Self::Stray(cause)
        | Self::Ambiguous(cause)
        | Self::StrayAmongDates(cause)
        | Self::DigitCodes { cause, .. }) = self;
        Error::new(cause)
    }

    pub fn is_digit_codes(&self) -> bool {
        matches!(self, Self::DigitCodes { .. })
    }

    /// Whether a test for equality with this text could miss the value that it stands for.
    pub fn hides(&self, text: &str) -> bool {
        matches!(self, Self::StrayAmongDates(_)) && Moment::parse(text).is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub storage: Storage,
    pub type_issue: Option<TypeIssue>,
    /// Set where the file can't tell `''` from NULL: the error for a blank rule, which asks for `empty_is_null`.
    pub blanks_unknown: Option<String>,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, storage: Storage::Plain, type_issue: None, blanks_unknown: None }
    }

    pub fn type_name(&self) -> &'static str {
        if self.storage == Storage::WideInteger { Type::Integer.name() } else { self.ty.name() }
    }
}

/// The position of the exact name, else of the only one that differs from it by letter case and outer spaces.
pub fn resolve_name<'a>(name: &str, kind: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    if let Some(exact) = names.clone().position(|candidate| candidate == name) {
        return Ok(exact);
    }
    let folded = name.trim().to_lowercase();
    let alike: Vec<_> = names.clone().enumerate().filter(|(_, other)| other.trim().to_lowercase() == folded).collect();
    match alike[..] {
        [(index, _)] => Ok(index),
        [] => fail!("no {kind} '{name}'", help = "{}", suggestion(name, names)),
        [(_, first), (_, second), ..] => {
            fail!("the {kind} '{name}' could be '{first}' or '{second}'", help = "spell it exactly")
        }
    }
}
