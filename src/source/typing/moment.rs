//! Dates, timestamps and times of day, as they are spelled.

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{DateTime, NaiveTime, Offset, TimeDelta, TimeZone};
use chrono_tz::Tz;

use super::flags::*;
use super::number::leading_digits;
use crate::error::{Result, fail};
use crate::plan::{MICROS_PER_DAY, MICROS_PER_SECOND};

/// The dates that are detected, each of which a time of day may follow. `%b` is a month's name, short or in full.
pub const PATTERNS: [&str; 16] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%m.%d.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%b %d %Y",
];
pub const ISO: usize = 0;

const MONTHS: [&str; 12] = [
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
/// The first two-digit year of the 1900s, as in POSIX.
const PIVOT_YEAR: u32 = 69;

#[derive(Clone, Copy)]
pub struct Moment {
    /// Since 1970 in UTC where the flags have [`OFFSET`], else on the wall clock.
    pub micros: i64,
    pub flags: Flags,
}

/// Wall-clock time in a zone as an instant. Like DuckDB, it takes the later of two, and moves a skipped time on.
pub fn to_utc(micros: i64, zone: Tz) -> i64 {
    let Some(local) = DateTime::from_timestamp_micros(micros).map(|moment| moment.naive_utc()) else { return micros };
    let offset = zone.offset_from_local_datetime(&local).latest().unwrap_or_else(|| {
        zone.offset_from_utc_datetime(&local.checked_sub_signed(TimeDelta::days(1)).unwrap_or(local))
    });
    micros - i64::from(offset.fix().local_minus_utc()) * MICROS_PER_SECOND
}

/// Days since 1970, if there is such a day.
#[inline(always)]
fn days(year: u32, month: u32, day: u32) -> Option<i64> {
    const BEFORE: [u32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    const FROM_YEAR_ONE_TO_1970: i64 = 719_162;
    if year == 0 || !(1..=12).contains(&month) {
        return None;
    }
    let leap = year.is_multiple_of(4) & (!year.is_multiple_of(100) | year.is_multiple_of(400));
    let (before, through) = (BEFORE[month as usize - 1], BEFORE[month as usize]);
    if day == 0 || day > through - before + u32::from(leap & (month == 2)) {
        return None;
    }
    let past = year - 1;
    let count = past * 365 + past / 4 - past / 100 + past / 400 + before + u32::from(leap & (month > 2)) + day - 1;
    Some(i64::from(count) - FROM_YEAR_ONE_TO_1970)
}

#[inline(always)]
fn pair(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    ((tens < 10) & (ones < 10)).then(|| u32::from(tens) * 10 + u32::from(ones))
}

/// Takes a number of `least` to `most` digits off the front.
fn take_number(text: &mut &[u8], least: usize, most: usize) -> Option<u32> {
    let length = leading_digits(text).min(most);
    let (digits, rest) = text.split_at(length);
    *text = rest;
    (length >= least).then(|| digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0')))
}

fn take(text: &mut &[u8], prefix: &str) -> bool {
    let found = text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()));
    if found {
        *text = &text[prefix.len()..];
    }
    found
}

/// `2025-12-31` and `2025-12-31 23:59:59`, which most are like, without the cost of [`by_pattern`].
#[inline(always)]
pub fn common(text: &[u8]) -> Option<Moment> {
    let &[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2, ref rest @ ..] = text else { return None };
    let midnight = days(pair(c1, c2)? * 100 + pair(y1, y2)?, pair(m1, m2)?, pair(d1, d2)?)? * MICROS_PER_DAY;
    match *rest {
        [] => Some(Moment { micros: midnight, flags: 1 << ISO }),
        [b' ' | b'T', h1, h2, b':', m1, m2, b':', s1, s2] => {
            let micros = midnight + clock_micros(pair(h1, h2)?, pair(m1, m2)?, pair(s1, s2)?)?;
            Some(Moment { micros, flags: 1 << ISO | CLOCK | SECONDS })
        }
        _ => with_clock(midnight, rest, ISO),
    }
}

#[inline(always)]
fn clock_micros(hour: u32, minute: u32, second: u32) -> Option<i64> {
    ((hour < 24) & (minute < 60) & (second < 60))
        .then(|| i64::from(hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND)
}

pub fn by_pattern(mut text: &[u8], pattern: usize) -> Option<Moment> {
    let (mut year, mut month, mut day) = (0, 0, 0);
    let mut steps = PATTERNS[pattern].bytes();
    while let Some(step) = steps.next() {
        if step != b'%' {
            text = text.strip_prefix(&[step])?;
            continue;
        }
        match steps.next()? {
            b'Y' => year = take_number(&mut text, 4, 4)?,
            b'y' => {
                year = take_number(&mut text, 2, 2).map(|year| year + if year < PIVOT_YEAR { 2000 } else { 1900 })?
            }
            b'm' => month = take_number(&mut text, 1, 2)?,
            b'd' => day = take_number(&mut text, 1, 2)?,
            _ => {
                month = MONTHS.iter().position(|name| take(&mut text, name) || take(&mut text, &name[..3]))? as u32 + 1
            }
        }
    }
    with_clock(days(year, month, day)? * MICROS_PER_DAY, text, pattern)
}

fn with_clock(midnight: i64, rest: &[u8], pattern: usize) -> Option<Moment> {
    let mut rest = match rest {
        [] => return Some(Moment { micros: midnight, flags: 1 << pattern }),
        [b' ', rest @ ..] => rest,
        [b'T', rest @ ..] if pattern == ISO => rest,
        _ => return None,
    };
    let Moment { mut micros, mut flags } = take_clock(&mut rest)?;
    if pattern == ISO && !rest.is_empty() {
        flags |= OFFSET | if take(&mut rest, " ") { SPACED_OFFSET } else { 0 };
        micros -= offset_micros(rest)?;
    } else if !rest.is_empty() {
        const HALF_DAY: i64 = MICROS_PER_DAY / 2;
        let afternoon = rest.eq_ignore_ascii_case(b" pm");
        if !(afternoon || rest.eq_ignore_ascii_case(b" am")) || !(1..=12).contains(&(micros * 24 / MICROS_PER_DAY)) {
            return None;
        }
        micros = micros % HALF_DAY + if afternoon { HALF_DAY } else { 0 };
        flags |= MERIDIEM;
    }
    Some(Moment { micros: midnight + micros, flags: flags | 1 << pattern })
}

fn take_clock(text: &mut &[u8]) -> Option<Moment> {
    let hour = take_number(text, 1, 2)?;
    let minute = take(text, ":").then(|| take_number(text, 2, 2))??;
    let (mut second, mut fraction, mut flags) = (0, 0, CLOCK);
    if take(text, ":") {
        second = take_number(text, 2, 2)?;
        flags |= SECONDS;
        if take(text, ".") {
            let length = leading_digits(text).min(6);
            fraction = take_number(text, 1, 6)? * 10u32.pow(6 - length as u32);
            flags |= FRACTION | if take_number(text, 0, 3)? > 0 { NANOSECONDS } else { 0 };
        }
    }
    Some(Moment { micros: clock_micros(hour, minute, second)? + i64::from(fraction), flags })
}

fn offset_micros(text: &[u8]) -> Option<i64> {
    let (sign, hours, minutes) = match *text {
        [b'Z'] | [b'U', b'T', b'C'] => return Some(0),
        [sign, h1, h2] => (sign, pair(h1, h2)?, 0),
        [sign, h1, h2, m1, m2] | [sign, h1, h2, b':', m1, m2] => (sign, pair(h1, h2)?, pair(m1, m2)?),
        _ => return None,
    };
    let size = clock_micros(hours, minutes, 0).filter(|_| hours < 16)?;
    [(b'+', size), (b'-', -size)].into_iter().find(|(mark, _)| *mark == sign).map(|(_, micros)| micros)
}

pub fn time_of_day(mut text: &[u8]) -> Option<Moment> {
    take_clock(&mut text).filter(|_| text.is_empty()).map(|time| Moment { flags: time.flags | TIME, ..time })
}

/// The flags of every pattern that fits.
pub fn flags(text: &[u8]) -> Flags {
    let dates = (0..PATTERNS.len()).filter_map(|pattern| by_pattern(text, pattern));
    dates.chain(time_of_day(text)).fold(0, |flags, moment| flags | moment.flags)
}

/// `None` for a format whose order is never in doubt.
pub fn is_day_first(format: &str) -> Option<bool> {
    Some(format.find("%d")? < format.find("%m")?).filter(|_| !format.starts_with("%Y"))
}

/// `read.date_format`.
pub struct DateFormat {
    /// With shorthands such as `%F` written out, and a fraction of a second as `%.f`.
    pub text: String,
    items: Vec<Item<'static>>,
}

impl DateFormat {
    pub fn new(written: &str) -> Result<Self> {
        const SHORTHANDS: [(&str, &str); 13] = [
            ("%F", "%Y-%m-%d"),
            ("%T", "%H:%M:%S"),
            ("%R", "%H:%M"),
            ("%D", "%m/%d/%y"),
            ("%e", "%d"),
            ("%-d", "%d"),
            ("%-m", "%m"),
            ("%-H", "%H"),
            ("%-I", "%I"),
            (".%f", "%.f"),
            ("%.3f", "%.f"),
            ("%.6f", "%.f"),
            ("%:z", "%z"),
        ];
        let text = SHORTHANDS.iter().fold(written.to_owned(), |text, (short, long)| text.replace(short, long));
        match StrftimeItems::new(&text).parse_to_owned() {
            Ok(items) if ["%Y", "%y", "%s"].iter().any(|year| text.contains(year)) => Ok(Self { text, items }),
            _ => {
                fail!(
                    "read.date_format '{written}' is no strftime format with a year",
                    help = "write it like '%d/%m/%Y %H:%M'"
                )
            }
        }
    }

    /// Whether a detected pattern has the day and the month the other way round, and so must not be used.
    pub fn contradicts(&self, pattern: &str) -> bool {
        is_day_first(&self.text).zip(is_day_first(pattern)).is_some_and(|(given, detected)| given != detected)
    }

    pub fn read(&self, text: &[u8]) -> Option<Moment> {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, std::str::from_utf8(text).ok()?, self.items.iter()).ok()?;
        if let Some(seconds) = parsed.timestamp() {
            let micros = DateTime::from_timestamp(seconds, 0)?.timestamp_micros();
            return Some(Moment { micros, flags: DATE_FORMAT | CLOCK | OFFSET });
        }
        // chrono would take the 25 of 1/2/25 for a whole year, and 2025121 for a day.
        if parsed.year().is_some_and(|year| !(1000..=9999).contains(&year))
            || self.text == "%Y%m%d" && text.len() != 8
            || parsed.second() == Some(60)
        {
            return None;
        }
        if parsed.year_mod_100() == Some(PIVOT_YEAR as i32) {
            parsed.set_year_div_100(19).ok()?;
        }
        // Setting a part that the text gave is refused, which leaves it as it is.
        if parsed.ordinal().is_none() {
            _ = (parsed.set_month(1), parsed.set_day(1));
        }
        let mut flags = DATE_FORMAT;
        let mut time = NaiveTime::MIN;
        if parsed.hour_mod_12().is_some() {
            _ = parsed.set_minute(0);
            (time, flags) = (parsed.to_naive_time().ok()?, flags | CLOCK);
        }
        let mut micros = parsed.to_naive_date().ok()?.and_time(time).and_utc().timestamp_micros();
        if let Some(offset) = parsed.offset() {
            micros -= i64::from(offset) * MICROS_PER_SECOND;
            flags |= CLOCK | OFFSET;
        }
        Some(Moment { micros, flags })
    }
}
