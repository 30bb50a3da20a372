//! The ways in which a value can be read, and its traits, as bits.

pub type Flags = u128;

/// The low bits are the date patterns, by their position.
pub const DATE_FORMAT: Flags = 1 << 36;
pub const ANY_DATE: Flags = (1 << 37) - 1;
pub const TIME: Flags = 1 << 37;
pub const BOOLEAN: Flags = 1 << 38;
/// `1234.5`
pub const POINT: Flags = 1 << 39;
/// `1,234.5`
pub const POINT_GROUPED: Flags = 1 << 40;
/// `1234,5`
pub const COMMA: Flags = 1 << 41;
/// `1.234,5`
pub const COMMA_GROUPED: Flags = 1 << 42;
pub const NUMBER: Flags = POINT | POINT_GROUPED | COMMA | COMMA_GROUPED;
pub const READINGS: Flags = (1 << 43) - 1;

pub const HAS_POINT: Flags = 1 << 43;
pub const HAS_COMMA: Flags = 1 << 44;
/// With an exponent, or NaN or infinite.
pub const INEXACT: Flags = 1 << 45;
/// A number that a float might round.
pub const LONG: Flags = 1 << 46;
pub const OVER_64_BITS: Flags = 1 << 47;
/// Digits whose first character matters: `00123`, `+4930123456`.
pub const CODE: Flags = 1 << 48;
/// Digits in groups with plain spaces, which phone numbers have too.
pub const SPACED: Flags = 1 << 49;
/// A number with a currency sign, a percent sign or an accountant's minus.
pub const DECORATED: Flags = 1 << 50;
/// A string in a format that has real numbers.
pub const STRING: Flags = 1 << 51;
/// A real number in such a format, whose decimal mark is a point in any case.
pub const NATIVE_FRACTION: Flags = 1 << 52;
/// It has spaces round it.
pub const PADDED: Flags = 1 << 53;
/// Its comma is outside quotes, so the file does not separate with commas.
pub const BARE_COMMA: Flags = 1 << 54;
/// A number that has a shorter spelling for another reason than zeros at its end: `+1`, `.5`, `1e3`.
pub const UNUSUAL: Flags = 1 << 55;
/// Text that would not be the same as a number: `10E4` anywhere, and `1.10` in a workbook's text cell.
pub const CHANGES_AS_NUMBER: Flags = 1 << 56;

pub const CLOCK: Flags = 1 << 57;
pub const MINUTES: Flags = 1 << 58;
pub const SECONDS: Flags = 1 << 59;
pub const FRACTION: Flags = 1 << 60;
pub const NANOSECONDS: Flags = 1 << 61;
/// With AM or PM.
pub const MERIDIEM: Flags = 1 << 62;
pub const OFFSET: Flags = 1 << 63;
/// A date or time that departs from its pattern, as with a weekday, `5th` or `2pm`.
pub const IRREGULAR: Flags = 1 << 64;
/// Its offset is a name for UTC.
pub const UTC_NAME: Flags = 1 << 65;
/// Its offset is the name of another zone.
pub const ZONE_NAME: Flags = 1 << 66;
/// Its offset has an hour of one digit.
pub const SHORT_OFFSET: Flags = 1 << 67;
/// One of Excel's serial dates.
pub const SERIAL: Flags = 1 << 68;
pub const UNLIKELY_SERIAL: Flags = 1 << 69;
/// A number such as `1e3`, with no point and no sign in its exponent.
pub const BARE_EXPONENT: Flags = 1 << 71;
/// A real number, in a format that tells those from text.
pub const NATIVE: Flags = 1 << 70;

#[inline(always)]
pub fn when(condition: bool, flags: Flags) -> Flags {
    if condition { flags } else { 0 }
}

/// The top bits hold a position in [`MISSING_WORDS`], from 1, so that each word is counted apart.
const MISSING_SHIFT: u32 = 120;
pub const MISSING: Flags = 0xff << MISSING_SHIFT;

/// What exports and people write where they have no value.
const MISSING_WORDS: [&str; 47] = [
    "NA",
    "N/A",
    "n/a",
    "na",
    "N.A.",
    "n.a.",
    "<NA>",
    "NaT",
    "NaN",
    "nan",
    "NULL",
    "null",
    "Null",
    "(null)",
    "(NULL)",
    "[NULL]",
    "<NULL>",
    "<null>",
    "<nil>",
    "(blank)",
    "\\N",
    "\\\\N",
    "None",
    "none",
    "NONE",
    "nil",
    "missing",
    "unknown",
    "Unknown",
    "undefined",
    "-",
    "--",
    "–",
    "—",
    "?",
    ".",
    "..",
    "Invalid Date",
    "#N/A",
    "#NV",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NULL!",
    "#NUM!",
    "0000-00-00",
    "0000-00-00 00:00:00",
];

pub fn of_missing_word(text: &[u8]) -> Flags {
    MISSING_WORDS.iter().position(|word| word.as_bytes() == text).map_or(0, |at| (at as Flags + 1) << MISSING_SHIFT)
}
