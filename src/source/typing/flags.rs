//! The ways in which a value can be read, and its traits, as bits.

pub type Flags = u64;

/// The low bits are the date patterns, by their position.
pub const DATE_FORMAT: Flags = 1 << 20;
pub const TIME: Flags = 1 << 21;
pub const BOOLEAN: Flags = 1 << 22;
/// `1234.5`
pub const POINT: Flags = 1 << 23;
/// `1,234.5`
pub const POINT_GROUPED: Flags = 1 << 24;
/// `1234,5`
pub const COMMA: Flags = 1 << 25;
/// `1.234,5`
pub const COMMA_GROUPED: Flags = 1 << 26;
pub const NUMBER: Flags = POINT | POINT_GROUPED | COMMA | COMMA_GROUPED;
pub const READINGS: Flags = (1 << 27) - 1;

pub const HAS_POINT: Flags = 1 << 27;
pub const HAS_COMMA: Flags = 1 << 28;
/// With an exponent, or NaN or infinite.
pub const INEXACT: Flags = 1 << 29;
/// A number that a float might round.
pub const LONG: Flags = 1 << 30;
pub const OVER_64_BITS: Flags = 1 << 31;
/// Digits whose spelling matters: `00123`, `+4930123456`.
pub const CODE: Flags = 1 << 32;
/// Digits in groups with plain spaces, which phone numbers have too.
pub const SPACED: Flags = 1 << 33;
/// A number with a currency sign, a percent sign or an accountant's minus.
pub const DECORATED: Flags = 1 << 34;
/// A string in a format that has real numbers.
pub const STRING: Flags = 1 << 35;
/// A real number in such a format, whose decimal mark is a point in any case.
pub const NATIVE_FRACTION: Flags = 1 << 36;
/// It has spaces round it.
pub const PADDED: Flags = 1 << 37;
/// Its comma is outside quotes, so the file does not separate with commas.
pub const BARE_COMMA: Flags = 1 << 38;

pub const CLOCK: Flags = 1 << 40;
pub const SECONDS: Flags = 1 << 41;
pub const FRACTION: Flags = 1 << 42;
pub const NANOSECONDS: Flags = 1 << 43;
pub const MERIDIEM: Flags = 1 << 44;
pub const OFFSET: Flags = 1 << 45;
pub const SPACED_OFFSET: Flags = 1 << 46;

/// The top bits hold a position in [`MISSING_WORDS`], from 1, so that each word is counted apart.
const MISSING_SHIFT: u32 = 56;
pub const MISSING: Flags = 0xff << MISSING_SHIFT;

/// What exports and people write where they have no value.
const MISSING_WORDS: [&str; 36] = [
    "NA",
    "N/A",
    "n/a",
    "na",
    "N.A.",
    "n.a.",
    "<NA>",
    "NaT",
    "NULL",
    "null",
    "Null",
    "(null)",
    "\\N",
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
    "#N/A",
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
