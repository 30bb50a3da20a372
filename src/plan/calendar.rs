//! Hours, days, weeks and months in a time zone. A period goes by its number, so the next one is one more.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta, TimeZone, Timelike};
use chrono_tz::Tz;

use super::{Comparison, Expr, Function, MICROS_PER_DAY, MICROS_PER_SECOND, TimeUnit, Type, Value};

const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Every {
    Hour,
    Day,
    /// From Monday.
    Week,
    Month,
}

impl Every {
    pub const NAMED: [(&str, Self); 4] =
        [("hour", Self::Hour), ("day", Self::Day), ("week", Self::Week), ("month", Self::Month)];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// The periods of one date or timestamp field.
#[derive(Clone, Debug, PartialEq)]
pub struct Calendar {
    pub time: Expr,
    pub every: Every,
    zone: Tz,
    /// How far the zone's hours start before UTC's. Hours go by UTC, since a clock that is set back has one twice.
    hour_shift: i64,
}

/// An instant as the clocks of a zone show it.
pub fn wall_clock(instant: i64, zone: Tz) -> Option<i64> {
    let offset = zone.offset_from_utc_datetime(&DateTime::from_timestamp_micros(instant)?.naive_utc());
    instant.checked_add(i64::from(offset.fix().local_minus_utc()) * MICROS_PER_SECOND)
}

/// The instant at which the clocks of a zone show this time. As in PostgreSQL, a time that comes twice is the later
/// one, and a time that is skipped has the offset from before.
pub fn instant(wall: i64, zone: Tz) -> Option<i64> {
    let local = DateTime::from_timestamp_micros(wall)?.naive_utc();
    let day_before = || Some(zone.offset_from_utc_datetime(&local.checked_sub_days(chrono::Days::new(1))?));
    let offset = zone.offset_from_local_datetime(&local).latest().or_else(day_before)?;
    wall.checked_sub(i64::from(offset.fix().local_minus_utc()) * MICROS_PER_SECOND)
}

fn datetime(micros: i64) -> NaiveDateTime {
    DateTime::from_timestamp_micros(micros).map_or(NaiveDateTime::MIN, |moment| moment.naive_utc())
}

impl Calendar {
    pub fn new(time: Expr, every: Every, zone: Tz, now: i64) -> Self {
        let offset = wall_clock(now, zone).unwrap_or(now) - now;
        Self { time, every, zone, hour_shift: offset.rem_euclid(MICROS_PER_HOUR) }
    }

    /// Equal for the rows of one period. [`Calendar::of_key`] gives that period.
    pub fn key(&self) -> Expr {
        let call = |function, arguments| Expr::call(function, arguments, self.time.ty);
        let time = self.time.clone();
        let (unit, time) = match self.every {
            Every::Hour if self.hour_shift == 0 => (TimeUnit::Hour, time),
            Every::Hour => {
                let minutes = Expr::literal(Value::Integer(self.hour_shift / MICROS_PER_MINUTE));
                (TimeUnit::Hour, call(Function::DateAdd(TimeUnit::Minute), vec![time, minutes]))
            }
            Every::Day if time.ty == Type::Date => return time,
            Every::Day => (TimeUnit::Day, self.on_wall_clock()),
            Every::Week => (TimeUnit::Week, self.on_wall_clock()),
            Every::Month => (TimeUnit::Month, self.on_wall_clock()),
        };
        call(Function::DateTrunc(unit), vec![time])
    }

    fn on_wall_clock(&self) -> Expr {
        if self.time.ty == Type::Date || self.zone == Tz::UTC {
            return self.time.clone();
        }
        Expr::call(Function::WallClock(self.zone), vec![self.time.clone()], Type::Timestamp)
    }

    pub fn of_key(&self, micros: i64) -> i64 {
        match self.every {
            Every::Hour => micros.div_euclid(MICROS_PER_HOUR),
            Every::Day => micros.div_euclid(MICROS_PER_DAY),
            // 1970 began on a Thursday, three days into its week.
            Every::Week => (micros.div_euclid(MICROS_PER_DAY) + 3).div_euclid(7),
            Every::Month => i64::from(datetime(micros).year()) * 12 + i64::from(datetime(micros).month0()),
        }
    }

    pub fn to_key(&self, period: i64) -> i64 {
        match self.every {
            Every::Hour => period.saturating_mul(MICROS_PER_HOUR),
            Every::Day => period.saturating_mul(MICROS_PER_DAY),
            Every::Week => (period * 7 - 3).saturating_mul(MICROS_PER_DAY),
            Every::Month => {
                let first = NaiveDate::from_ymd_opt(period.div_euclid(12) as i32, period.rem_euclid(12) as u32 + 1, 1);
                first.unwrap_or(NaiveDate::MIN).and_time(NaiveTime::MIN).and_utc().timestamp_micros()
            }
        }
    }

    /// The period that an instant lies in.
    pub fn at(&self, instant: i64) -> i64 {
        match self.every {
            Every::Hour => self.of_key(instant.saturating_add(self.hour_shift)),
            _ => self.of_key(wall_clock(instant, self.zone).unwrap_or(instant)),
        }
    }

    /// The period of one of the field's values. A date is the same in every zone.
    pub fn of_value(&self, value: &Value) -> Option<i64> {
        let micros = value.as_micros()?;
        Some(if self.time.ty == Type::Date { self.of_key(micros) } else { self.at(micros) })
    }

    /// The field's least value in the period.
    pub fn start(&self, period: i64) -> Value {
        let key = self.to_key(period);
        match (self.time.ty, self.every) {
            (Type::Date, _) => Value::Date(key.div_euclid(MICROS_PER_DAY) as i32),
            (_, Every::Hour) => Value::Timestamp(key - self.hour_shift),
            _ => {
                // Some zones skip midnight when summer time starts, and a few have skipped a whole day.
                let mut times =
                    (0..=96).filter_map(|step| datetime(key).checked_add_signed(TimeDelta::minutes(15 * step)));
                let first = times.find_map(|time| self.zone.from_local_datetime(&time).earliest());
                Value::Timestamp(first.map_or(key, |first| first.timestamp_micros()))
            }
        }
    }

    /// Holds for the rows from the first period to the last.
    pub fn within(&self, first: i64, last: i64) -> Expr {
        let compare = |comparison, period| self.time.clone().compare(comparison, Expr::literal(self.start(period)));
        if first == last && self.time.ty == Type::Date && self.every == Every::Day {
            return compare(Comparison::Equal, first);
        }
        Expr::all([compare(Comparison::GreaterOrEqual, first), compare(Comparison::Less, last + 1)])
    }

    /// As reports name it: its first day, or for an hour its start in UTC.
    pub fn label(&self, period: i64) -> Value {
        match self.every {
            Every::Hour => self.start(period),
            _ => Value::Date(self.to_key(period).div_euclid(MICROS_PER_DAY) as i32),
        }
    }

    /// The period whose [`Calendar::label`] this is, in microseconds.
    pub fn of_label(&self, micros: i64) -> i64 {
        if self.every == Every::Hour { self.at(micros) } else { self.of_key(micros) }
    }

    /// For a person: `2025-12-01`, `the week of 2025-12-01`.
    pub fn describe(&self, period: i64) -> String {
        let start = self.local_start(period);
        match self.every {
            Every::Hour if self.zone == Tz::UTC => start.format("%Y-%m-%d %H:%M").to_string(),
            Every::Hour => {
                let instant = datetime(self.to_key(period) - self.hour_shift);
                self.zone.from_utc_datetime(&instant).format("%Y-%m-%d %H:%M %Z").to_string()
            }
            Every::Day => start.date().to_string(),
            Every::Week => format!("the week of {}", start.date()),
            Every::Month => start.format("%Y-%m").to_string(),
        }
    }

    /// Its start, as the zone's clocks show it.
    pub fn local_start(&self, period: i64) -> NaiveDateTime {
        let key = self.to_key(period);
        datetime(if self.every == Every::Hour {
            wall_clock(key - self.hour_shift, self.zone).unwrap_or(key)
        } else {
            key
        })
    }

    /// Its place in the week: the weekday, or for an hour 24 times the weekday and the hour.
    pub fn slot(&self, period: i64) -> usize {
        let start = self.local_start(period);
        let weekday = start.weekday().num_days_from_monday() as usize;
        if self.every == Every::Hour { 24 * weekday + start.hour() as usize } else { weekday }
    }

    /// How long it is, against the average period. February has fewer rows than March.
    pub fn relative_length(&self, period: i64) -> f64 {
        const AVERAGE_MONTH: f64 = 30.44;
        let days = (self.to_key(period + 1) - self.to_key(period)) / MICROS_PER_DAY;
        if self.every == Every::Month { days as f64 / AVERAGE_MONTH } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Field;

    fn instant(text: &str) -> i64 {
        DateTime::parse_from_rfc3339(text).unwrap().timestamp_micros()
    }

    #[test]
    fn every_instant_lies_between_the_start_of_its_period_and_that_of_the_next() {
        let zones = [Tz::UTC, Tz::Europe__Berlin, Tz::Asia__Kathmandu, Tz::America__Sao_Paulo, Tz::America__Havana];
        let first = instant("2018-01-01T00:07:00Z");
        for (zone, (_, every)) in zones.into_iter().flat_map(|zone| Every::NAMED.map(|every| (zone, every))) {
            let calendar = Calendar::new(Expr::column(&Field::new("t", Type::Timestamp)), every, zone, first);
            for moment in (0..365 * 24).map(|hour| first + hour * MICROS_PER_HOUR) {
                let period = calendar.at(moment);
                let [start, end] = [period, period + 1].map(|period| calendar.start(period).as_micros().unwrap());
                assert!((start..end).contains(&moment), "{zone} {every:?} {}", Value::Timestamp(moment));
                assert_eq!(calendar.of_key(calendar.to_key(period)), period);
            }
        }
    }

    #[test]
    fn a_period_is_named_by_its_start_in_the_zone() {
        let moment = instant("2025-11-30T23:30:00Z");
        let named = Every::NAMED.map(|(_, every)| {
            let calendar =
                Calendar::new(Expr::column(&Field::new("t", Type::Timestamp)), every, Tz::Europe__Berlin, moment);
            calendar.describe(calendar.at(moment))
        });
        assert_eq!(named, ["2025-12-01 00:00 CET", "2025-12-01", "the week of 2025-12-01", "2025-12"]);
    }
}
