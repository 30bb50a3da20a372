//! The three languages in which engines describe a date as text.

use crate::error::{Result, fail};
use crate::plan::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Literal(char),
    /// With zeros before it, up to its full width, where the flag is set.
    Number(Unit, bool),
    /// With its number of digits.
    Fraction(u8),
    MonthName(Name),
    WeekdayName(Name),
    /// In upper case where the flag is set.
    Meridiem(bool),
    Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Year,
    ShortYear,
    Quarter,
    Month,
    IsoWeek,
    Day,
    DayOfYear,
    Hour,
    ClockHour,
    Minute,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    pub is_short: bool,
    pub case: Case,
    /// Spaces follow it, up to the longest name's length.
    pub is_padded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Title,
    Upper,
    Lower,
}

pub struct DateFormat {
    pub parts: Vec<Part>,
    /// A number with zeros before it must have all of its digits.
    pub is_exact: bool,
    /// The least two-digit year that is in the 1900s.
    pub pivot: u8,
}

const SHORT: Name = Name { is_short: true, case: Case::Title, is_padded: false };
const LONG: Name = Name { is_short: false, ..SHORT };

impl Unit {
    pub fn width(self) -> usize {
        match self {
            Self::Year => 4,
            Self::DayOfYear => 3,
            Self::Quarter => 1,
            _ => 2,
        }
    }
}

impl DateFormat {
    /// `%` marks `strftime`'s language. Spark has Java's, and Snowflake and PostgreSQL have Oracle's.
    pub fn read(text: &str, dialect: Dialect, prefers_java: bool) -> Result<Self> {
        let looks_like_java = text.contains("MM") && ["yy", "dd", "mm"].iter().any(|letters| text.contains(letters));
        let is_java = prefers_java || dialect == Dialect::Databricks || dialect == Dialect::DuckDb && looks_like_java;
        Ok(match text.contains('%') {
            true => Self { parts: strftime(text)?, is_exact: false, pivot: 69 },
            false if is_java => Self { parts: java(text)?, is_exact: true, pivot: 100 },
            false => Self { parts: oracle(text, dialect == Dialect::Postgres)?, is_exact: false, pivot: 70 },
        })
    }
}

fn unknown<T>(element: &str, format: &str) -> Result<T> {
    fail!("'{element}' in the date format '{format}' is not supported", help = "`rowcall rules sql` lists what is")
}

fn strftime(format: &str) -> Result<Vec<Part>> {
    let shorthands = [
        ("%%", "\0"),
        ("%F", "%Y-%m-%d"),
        ("%T", "%H:%M:%S"),
        ("%R", "%H:%M"),
        ("%D", "%m/%d/%y"),
        ("%E4Y", "%Y"),
        ("%Ez", "%z"),
        ("%E3S", "%S.%g"),
        ("%E6S", "%S.%f"),
    ];
    let text = shorthands.iter().fold(format.to_owned(), |text, (short, long)| text.replace(short, long));
    let (mut parts, mut characters) = (Vec::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        if character != '%' {
            parts.push(Part::Literal(if character == '\0' { '%' } else { character }));
            continue;
        }
        let is_padded = characters.next_if_eq(&'-').is_none();
        let number = |unit| Part::Number(unit, is_padded);
        parts.push(match characters.next() {
            Some('Y') => number(Unit::Year),
            Some('y') => number(Unit::ShortYear),
            Some('Q') => number(Unit::Quarter),
            Some('m') => number(Unit::Month),
            Some('V') => number(Unit::IsoWeek),
            Some('d') => number(Unit::Day),
            Some('j') => number(Unit::DayOfYear),
            Some('H') => number(Unit::Hour),
            Some('I') => number(Unit::ClockHour),
            Some('M') => number(Unit::Minute),
            Some('S') => number(Unit::Second),
            Some('f') => Part::Fraction(6),
            Some('g') if format.contains("%E3S") || format.contains(".%g") => Part::Fraction(3),
            Some('b' | 'h') => Part::MonthName(SHORT),
            Some('B') => Part::MonthName(LONG),
            Some('a') => Part::WeekdayName(SHORT),
            Some('A') => Part::WeekdayName(LONG),
            Some('p') => Part::Meridiem(true),
            Some('z') => Part::Offset,
            other => return unknown(&format!("%{}", String::from_iter(other)), format),
        });
    }
    Ok(parts)
}

/// The text between the quotes that `rest` starts with, as literals, and what follows it.
fn quoted<'a>(rest: &'a str, quote: char, parts: &mut Vec<Part>) -> Option<&'a str> {
    let (inside, after) = rest.strip_prefix(quote)?.split_once(quote)?;
    parts.extend(inside.chars().chain(inside.is_empty().then_some(quote)).map(Part::Literal));
    Some(after)
}

fn java(format: &str) -> Result<Vec<Part>> {
    let (mut parts, mut rest) = (Vec::new(), format);
    while let Some(letter) = rest.chars().next() {
        if let Some(after) = quoted(rest, '\'', &mut parts) {
            rest = after;
            continue;
        }
        let count = if letter.is_ascii_alphabetic() {
            rest.len() - rest.trim_start_matches(letter).len()
        } else {
            letter.len_utf8()
        };
        let number = |unit| Part::Number(unit, count > 1);
        parts.push(match (letter, count) {
            ('y', 2) => number(Unit::ShortYear),
            ('y', 1 | 4) => number(Unit::Year),
            ('Q', 1) => number(Unit::Quarter),
            ('M', 1 | 2) => number(Unit::Month),
            ('M', 3) => Part::MonthName(SHORT),
            ('M', 4) => Part::MonthName(LONG),
            ('d', 1 | 2) => number(Unit::Day),
            ('D', 1 | 3) => number(Unit::DayOfYear),
            ('H', 1 | 2) => number(Unit::Hour),
            ('h', 1 | 2) => number(Unit::ClockHour),
            ('m', 1 | 2) => number(Unit::Minute),
            ('s', 1 | 2) => number(Unit::Second),
            ('S', 1..=9) => Part::Fraction(count as u8),
            ('E', 1..=3) => Part::WeekdayName(SHORT),
            ('E', 4) => Part::WeekdayName(LONG),
            ('a', 1) => Part::Meridiem(true),
            ('X' | 'Z', 1..=3) => Part::Offset,
            _ if letter.is_ascii_alphabetic() || "[]'".contains(letter) => return unknown(&rest[..count], format),
            _ => Part::Literal(letter),
        });
        rest = &rest[count..];
    }
    Ok(parts)
}

fn oracle(format: &str, is_postgres: bool) -> Result<Vec<Part>> {
    // Each comes before any that it starts with.
    const ELEMENTS: [&str; 31] = [
        "TZH:TZM", "TZHTZM", "YYYY", "YY", "MONTH", "MMMM", "MON", "MM", "MI", "MS", "DDD", "DD", "DAY", "DY", "HH24",
        "HH12", "HH", "SS", "US", "FF1", "FF2", "FF3", "FF6", "FF9", "FF", "AM", "PM", "IW", "Q", "OF", "FM",
    ];
    let (mut parts, mut rest, mut is_padded) = (Vec::new(), format, true);
    while let Some(first) = rest.chars().next() {
        if let Some(after) = quoted(rest, '"', &mut parts) {
            rest = after;
            continue;
        }
        let starts =
            |element: &&str| rest.get(..element.len()).is_some_and(|start| start.eq_ignore_ascii_case(element));
        let element = ELEMENTS.into_iter().find(starts).unwrap_or(&rest[..first.len_utf8()]);
        let case = match rest.as_bytes() {
            _ if !is_postgres => Case::Title,
            [b'a'..=b'z', ..] => Case::Lower,
            [_, b'a'..=b'z', ..] => Case::Title,
            _ => Case::Upper,
        };
        let (short, long) = (Name { case, ..SHORT }, Name { case, is_padded: is_postgres && is_padded, ..LONG });
        let number = |unit| Some(Part::Number(unit, is_padded));
        let part = match (element, is_postgres) {
            ("FM", true) => None,
            ("YYYY", _) => number(Unit::Year),
            ("YY", _) => number(Unit::ShortYear),
            ("Q", true) => number(Unit::Quarter),
            ("MM", _) => number(Unit::Month),
            ("IW", true) => number(Unit::IsoWeek),
            ("DD", _) => number(Unit::Day),
            ("DDD", true) => number(Unit::DayOfYear),
            ("HH24", _) | ("HH", false) => number(Unit::Hour),
            ("HH12" | "HH", _) => number(Unit::ClockHour),
            ("MI", _) => number(Unit::Minute),
            ("SS", _) => number(Unit::Second),
            ("MS", true) => Some(Part::Fraction(3)),
            ("US", true) => Some(Part::Fraction(6)),
            ("FF", _) => Some(Part::Fraction(9)),
            _ if element.starts_with("FF") => element[2..].parse().ok().map(Part::Fraction),
            ("MON", _) => Some(Part::MonthName(short)),
            ("MONTH", _) | ("MMMM", false) => Some(Part::MonthName(long)),
            ("DY", _) => Some(Part::WeekdayName(short)),
            ("DAY", true) => Some(Part::WeekdayName(long)),
            ("AM" | "PM", _) => Some(Part::Meridiem(case != Case::Lower)),
            ("TZH:TZM" | "TZHTZM" | "OF", _) => Some(Part::Offset),
            _ if first.is_alphabetic() && !matches!(first, 'T' | 'Z') => return unknown(element, format),
            _ => Some(Part::Literal(first)),
        };
        is_padded = part.is_some();
        parts.extend(part);
        rest = &rest[element.len()..];
    }
    Ok(parts)
}
