//! Times of day and offsets from UTC, as they are spelled.

use super::cursor::{pair, take, take_number, take_while};
use super::flags::*;
use super::moment::Moment;
use super::number::leading_digits;
use crate::plan::{MICROS_PER_DAY, MICROS_PER_SECOND};

const UTC_NAMES: [&str; 4] = ["UTC", "GMT", "UT", "Z"];

/// The names that have one meaning, with their hours ahead of UTC. `CST`, `IST` and `BST` have several.
pub const ZONE_NAMES: [(&str, i64); 16] = [
    ("EST", -5),
    ("EDT", -4),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("WET", 0),
    ("WEST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("KST", 9),
    ("AEST", 10),
    ("AEDT", 11),
];

#[inline(always)]
pub fn clock_micros(hour: u32, minute: u32, second: u32) -> Option<i64> {
    ((hour < 24) & (minute < 60) & (second < 60))
        .then(|| i64::from(hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND)
}

/// A whole value such as `14:30` or `2:30 PM`.
pub fn time_of_day(mut text: &[u8]) -> Option<Moment> {
    let has_colon = text.contains(&b':');
    let time = take_clock(&mut text, false).filter(|_| text.is_empty())?;
    // Without a date, `14.30` is a number and `1.02.03` a version.
    (has_colon || time.flags & MERIDIEM != 0).then_some(Moment { flags: time.flags | TIME, ..time })
}

/// `14:30:59.5`, `14.30.59`, `2:30 PM` or `2pm`. If `is_compact`, then `143059`.
pub fn take_clock(text: &mut &[u8], is_compact: bool) -> Option<Moment> {
    let hour = take_number(text, if is_compact { 2 } else { 1 }, 2)?;
    let (separator, mut flags) = match text.first() {
        Some(b':') => (":", CLOCK),
        Some(b'.') => (".", CLOCK | IRREGULAR),
        Some(b'0'..=b'9') if is_compact => ("", CLOCK | IRREGULAR),
        _ => (":", CLOCK | IRREGULAR),
    };
    let mut take_field = |flag: Flags| {
        let mut rest = text.strip_prefix(separator.as_bytes())?;
        let value = take_number(&mut rest, 2, 2)?;
        (*text, flags) = (rest, flags | flag);
        Some(value)
    };
    let minute = take_field(MINUTES);
    let second = minute.and_then(|_| take_field(SECONDS));
    let mut micros = clock_micros(hour, minute.unwrap_or(0), second.unwrap_or(0))?;
    if let (Some(_), &[mark @ (b'.' | b','), b'0'..=b'9', ..]) = (second, *text) {
        *text = &text[1..];
        let length = leading_digits(text).min(6);
        micros += i64::from(take_number(text, 1, 6)? * 10u32.pow(6 - length as u32));
        flags |= FRACTION | when(mark == b',', IRREGULAR) | when(take_number(text, 0, 3)? > 0, NANOSECONDS);
    }
    if let Some((is_afternoon, spelling)) = take_meridiem(text) {
        const HALF_DAY: i64 = MICROS_PER_DAY / 2;
        let micros = micros % HALF_DAY + if is_afternoon { HALF_DAY } else { 0 };
        return (1..=12).contains(&hour).then_some(Moment { micros, flags: flags | spelling });
    }
    minute.map(|_| Moment { micros, flags })
}

/// Whether it is `PM`, and the flags of its spelling.
fn take_meridiem(text: &mut &[u8]) -> Option<(bool, Flags)> {
    let mut rest = *text;
    let has_space = take(&mut rest, " ");
    _ = take(&mut rest, "\u{202f}") || take(&mut rest, "\u{a0}");
    let is_afternoon = take(&mut rest, "p");
    if !is_afternoon && !take(&mut rest, "a") || !take(&mut rest, "m") && !take(&mut rest, ".m.") {
        return None;
    }
    let is_usual = has_space && text.len() - rest.len() == " PM".len();
    *text = rest;
    Some((is_afternoon, MERIDIEM | when(!is_usual, IRREGULAR)))
}

/// The time in UTC, where all of `zone` is an offset or a zone's name. Empty text leaves the time as it is.
pub fn in_zone(time: Moment, mut zone: &[u8]) -> Option<Moment> {
    let (offset, spelling) = match zone {
        [] => return Some(time),
        [b'Z'] => (0, 0),
        [b'+' | b'-', ..] if let Some(offset) = plain_offset(zone) => (offset, 0),
        _ => {
            take(&mut zone, " ");
            worded_offset(zone)?
        }
    };
    Some(Moment { micros: time.micros - offset, flags: time.flags | OFFSET | spelling })
}

/// `+01`, `+0100` or `+01:00`.
fn plain_offset(text: &[u8]) -> Option<i64> {
    let (sign, hours, minutes) = match *text {
        [sign, h1, h2] => (sign, pair(h1, h2)?, 0),
        [sign, h1, h2, m1, m2] | [sign, h1, h2, b':', m1, m2] => (sign, pair(h1, h2)?, pair(m1, m2)?),
        _ => return None,
    };
    let size = clock_micros(hours, minutes, 0).filter(|_| hours < 16)?;
    match sign {
        b'+' => Some(size),
        b'-' => Some(-size),
        _ => None,
    }
}

/// `CET`, `GMT+1`, `+0100 CET`, `GMT+0100 (Central European Time)` or `+01:00[Europe/Berlin]`, with its flags.
fn worded_offset(mut text: &[u8]) -> Option<(i64, Flags)> {
    let name = take_while(&mut text, u8::is_ascii_alphabetic);
    let is_named = |known: &str| known.as_bytes().eq_ignore_ascii_case(name);
    let is_utc = UTC_NAMES.into_iter().any(is_named);
    let written = take_while(&mut text, |byte| matches!(byte, b'+' | b'-' | b':' | b'0'..=b'9'));
    let is_remark = match text {
        [] | [b' ', b'(', .., b')'] | [b'[', .., b']'] => true,
        [b' ', word @ ..] => !written.is_empty() && word.iter().all(u8::is_ascii_uppercase),
        _ => false,
    };
    let (offset, flags) = match *written {
        _ if !is_remark => return None,
        [] if is_utc => (0, UTC_NAME),
        [] => (ZONE_NAMES.iter().find(|(known, _)| is_named(known))?.1 * 3600 * MICROS_PER_SECOND, ZONE_NAME),
        _ if !is_utc && !name.is_empty() => return None,
        [sign, hour] if is_utc => (plain_offset(&[sign, b'0', hour])?, SHORT_OFFSET),
        [sign, hour, b':', m1, m2] if is_utc => (plain_offset(&[sign, b'0', hour, m1, m2])?, SHORT_OFFSET),
        _ => (plain_offset(written)?, 0),
    };
    Some((offset, flags | IRREGULAR))
}
