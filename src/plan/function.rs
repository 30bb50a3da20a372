//! Scalar functions. Each means what DuckDB's does, and is NULL when an argument is NULL unless it says otherwise.

use std::sync::Arc;

use super::{MICROS_PER_DAY, MICROS_PER_SECOND, Member, Pattern, Validator, Verbatim};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// The first argument that is not NULL. All have the result's type.
    Coalesce,
    /// `(a, b)` of one type: NULL where they are equal, else `a`.
    NullIf,
    /// Of one type. NULLs are skipped, and NaN is the largest float.
    Greatest,
    Least,

    /// `(nested)`, or `(text)` that holds JSON.
    Member(Arc<Member>),

    /// In code points.
    Length,
    /// Code point by code point, so the length never changes.
    Lower,
    Upper,
    /// `(text)` removes Unicode space separators, but not tabs. `(text, characters)` removes those characters.
    Trim(Side),
    /// `(text, start)` or `(text, start, length)`, from 1. Start 0 lies one before the text, a negative start counts
    /// from the end, and a negative length takes the characters before the start.
    Substring,
    /// `(text, count)`. A negative count leaves out that many from the other end.
    Left,
    Right,
    /// `(text, from, to)`, everywhere. An empty `from` changes nothing.
    Replace,
    /// `a || b || ...` on text.
    Concat,
    /// `(text, needle)`: from 1, and 0 where it is absent.
    Position,
    StartsWith,
    EndsWith,
    Contains,
    /// `(text, length, fill)`. Longer text is cut. The length is a literal of 0 or more, the fill a non-empty literal.
    PadLeft,
    PadRight,
    /// `(text, separator, n)`: `''` past the last part. The separator is a non-empty literal, `n` a non-zero one.
    SplitPart,
    /// `(text)`: replaces the first match, or all, with plain text. The pattern never matches the empty string.
    RegexReplace {
        pattern: Pattern,
        replacement: String,
        all: bool,
    },
    /// `(text)`: what the pattern's one group holds in the first match, or `''`.
    RegexExtract(Pattern),
    /// `(text)`: 32 hexadecimal digits in lower case.
    Md5,
    /// `(text)`: whether the whole text is valid.
    IsValid(Validator),
    /// `(text)`: whether any match of the pattern is valid.
    ContainsValid(Validator, Pattern),

    Abs,
    /// Of two integers, towards zero. By zero it is NULL.
    Quotient,
    /// `(divisor, dividend)`: the divisor, for an engine in which dividing a number by 0 is an error.
    Divisor,
    /// An integer: -1, 0 or 1, and 0 for NaN.
    Sign,
    /// To this many places, which may be negative, half away from zero. A float goes by its exact binary value.
    Round(i8),
    /// Towards zero. As with `Floor` and `Ceil`, a float stays a float and a decimal gets the scale 0.
    Truncate,
    Floor,
    Ceil,
    /// These five take floats and follow IEEE 754: the root of a negative is NaN, and the logarithm of 0 is -inf.
    Power,
    Sqrt,
    Exp,
    Ln,
    Log10,
    /// Takes a float.
    IsNan,

    /// An integer, from a date or timestamp.
    Extract(DatePart),
    /// Keeps its argument's type. Weeks start on Monday.
    DateTrunc(TimeUnit),
    /// `(moment, count)`. Keeps the moment's type, which is a date only for whole days and up. A day past the end of
    /// the new month becomes its last.
    DateAdd(TimeUnit),
    /// `(start, end)` of one type: the boundaries of the unit between them. Weeks are whole spans of seven days.
    DateDiff(TimeUnit),
    /// `(timestamp)`: what the clocks of the zone show at that instant.
    WallClock(chrono_tz::Tz),
    /// The reverse of `WallClock`.
    Instant(chrono_tz::Tz),

    /// Its arguments are the fields that it names. Only a warehouse can evaluate it.
    Verbatim(Arc<Verbatim>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Both,
    Leading,
    Trailing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DatePart {
    Year,
    Quarter,
    Month,
    /// ISO 8601's.
    Week,
    Day,
    /// Sunday is 0.
    DayOfWeek,
    /// Monday is 1 and Sunday 7.
    IsoDayOfWeek,
    DayOfYear,
    Hour,
    Minute,
    /// Whole seconds.
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TimeUnit {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl TimeUnit {
    /// `None` for the units that go by the calendar.
    pub fn micros(self) -> Option<i64> {
        match self {
            Self::Microsecond => Some(1),
            Self::Millisecond => Some(1000),
            Self::Second => Some(MICROS_PER_SECOND),
            Self::Minute => Some(60 * MICROS_PER_SECOND),
            Self::Hour => Some(3600 * MICROS_PER_SECOND),
            Self::Day => Some(MICROS_PER_DAY),
            Self::Week => Some(7 * MICROS_PER_DAY),
            Self::Month | Self::Quarter | Self::Year => None,
        }
    }

    pub fn months(self) -> Option<i64> {
        match self {
            Self::Month => Some(1),
            Self::Quarter => Some(3),
            Self::Year => Some(12),
            _ => None,
        }
    }
}
