//! A point in time as it was read from text, and the calendar behind it.

use chrono::{DateTime, Offset, TimeDelta, TimeZone};
use chrono_tz::Tz;

use super::flags::Flags;
use crate::plan::MICROS_PER_SECOND;

#[derive(Clone, Copy)]
pub struct Moment {
    /// Since 1970 in UTC where the flags have `OFFSET`, else on the wall clock. For a time of day, since midnight.
    pub micros: i64,
    pub flags: Flags,
}

/// The hundred years that two digits can mean, by the first of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Century(pub u32);

impl Century {
    /// As in POSIX and DuckDB.
    pub const USUAL: Self = Self(1969);

    pub fn year(self, two_digits: u32) -> u32 {
        self.0 + (two_digits + 100 - self.0 % 100) % 100
    }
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
pub fn days(year: u32, month: u32, day: u32) -> Option<i64> {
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
