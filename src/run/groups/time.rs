//! A dataset's time field: how far its rows reach, and which of them `recent` needs.

use std::cmp::Ordering;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::error::{Result, fail};
use crate::plan::{
    AggregateFunction, AggregateTable, Aggregation, Calendar, Comparison, CountHandle, Every, Expr, MICROS_PER_DAY,
    MICROS_PER_SECOND, Probe, Rows, Scope, Storage, Table, Type, Value, ValueHandle, wall_clock,
};
use crate::suite::Time;
use crate::text::counted;

/// In days since 1970, where a time of 0 falls in any zone, and one whose seconds were taken for milliseconds.
const EPOCH: [i32; 2] = [-1, 31];
/// The first day of spreadsheets and of SQL Server.
const YEAR_1900: i32 = -25_567;
/// The days that stand for a missing time: the first of each span, and the one after its last.
const STAND_INS: [(Option<i32>, i32); 2] = [(None, YEAR_1900 + 1), (Some(EPOCH[0]), EPOCH[1])];
/// Today's rows may be strays, and no load, where yesterday has over this many times as many.
const STRAYS: u64 = 10;

#[derive(Clone)]
pub struct Clock {
    /// Among the table's fields.
    pub position: usize,
    pub name: String,
    pub time: Expr,
    zone: chrono_tz::Tz,
    /// In microseconds, as is `now`.
    pub due: Option<i64>,
    pub now: i64,
    /// For the whole dataset's [`Extent`].
    pub probe: Probe,
    ends: [ValueHandle; 2],
    /// The rows without a time, those far ahead, and those at a stand-in.
    left_out: [CountHandle; 3],
    /// Of the times that are whole days: the rows of yesterday, and those from today on.
    last_days: [CountHandle; 2],
    /// For a check on the time field itself, to which the rows without a time or far ahead matter most.
    pub keeps_odd_times: bool,
}

/// The times that a dataset has.
#[derive(Clone, Default)]
pub struct Extent {
    /// Both are NULL without a usable time.
    pub earliest: Value,
    pub latest: Value,
    /// The latest time, or now if that is earlier: a row from the future must not push today's out of `recent`.
    anchor: Value,
    pub notes: Vec<String>,
    /// The rows that are in no period.
    pub timeless_rows: u64,
    /// The rows at a stand-in for a missing time, which are never recent.
    pub stand_in_rows: u64,
    /// With a date field, yesterday's rows where a few later ones have made it no longer the latest day.
    pub overtaken_rows: u64,
}

impl Clock {
    /// `field` is the time field of this table, which for a target may differ from that in `settings`.
    pub fn new(table: &Arc<Table>, field: &str, settings: &Time, now: i64) -> Result<Self> {
        let position = table.position(field).map_err(|error| error.within("in 'time'"))?;
        let (field, time) = (table.field(position), table.expr(position)?);
        let time = match (&field.type_issue, field.ty) {
            (_, Type::Date | Type::Timestamp) => time,
            (_, Type::Null) => time.widened(Type::Timestamp),
            (Some(issue), _) => return Err(issue.error()),
            (None, _) => fail!(
                "'time' needs a date or timestamp field, but '{}' is {}",
                field.name,
                field.type_name(),
                help = "set its type in read.types, or make a date of it in a computed field"
            ),
        };
        let is_usable = usable(&time, settings.zone, now);
        let mut aggregation = Aggregation::new(Scope::whole(table));
        let ends = [AggregateFunction::Min, AggregateFunction::Max]
            .map(|end| aggregation.statistic(end, time.clone().only_where(Some(is_usable.clone()))));
        let left_out = [time.clone().null_test(), is_usable.clone().negated(), is_stand_in(&time)]
            .map(|condition| aggregation.count(Rows::Where(condition)));
        let last_days = {
            let (yesterday, today) = (today(settings.zone, now) - 1, today(settings.zone, now));
            // Many writers store a date as the timestamp of its midnight, in UTC or in its own zone.
            let start_of = |day: i32| Expr::literal(Value::Date(day)).widened(time.ty);
            let read_in = if let Storage::Local(zone) = field.storage { zone } else { settings.zone };
            let is_on = |day: i32| {
                let in_zone =
                    |zone| Expr::literal(Calendar::new(time.clone(), Every::Day, zone, now).start(day.into()));
                let midnights = IndexSet::from([start_of(day), in_zone(settings.zone), in_zone(read_in)]);
                Expr::any(midnights.into_iter().map(|midnight| time.clone().compare(Comparison::Equal, midnight)))
            };
            let later = Expr::all([Expr::any([is_on(today), is_on(today + 1)]), is_usable]);
            [is_on(yesterday), later].map(|own| aggregation.count(Rows::Where(own)))
        };
        let due = settings.due.map(|seconds| seconds.saturating_mul(MICROS_PER_SECOND));
        let (name, probe) = (field.name.clone(), Probe::Aggregate(aggregation));
        Ok(Self {
            position,
            name,
            time,
            zone: settings.zone,
            due,
            now,
            probe,
            ends,
            left_out,
            last_days,
            keeps_odd_times: false,
        })
    }

    /// The same with a probe that reads only the last days, if those show all that a check with `recent` needs to know.
    /// A warehouse would otherwise read the time of every row that the table ever had.
    pub fn looking_back(
        self,
        recent: i64,
        every: Option<Every>,
        extent: &mut dyn FnMut(&Self) -> Result<Extent>,
    ) -> Result<Self> {
        const SPARE_DAYS: i64 = 7;
        let period = match every {
            Some(Every::Month) => 31,
            Some(Every::Week) => 7,
            _ => 1,
        };
        let days = (recent / 86_400 + 2 * period + SPARE_DAYS).min(100 * 365) as i32;
        let is_late = self.later_than(&Value::Date(today(self.zone, self.now) - days));
        let mut narrow = self.clone();
        if let Probe::Aggregate(aggregation) = &mut narrow.probe {
            aggregation.scope.filter =
                Some(Expr::any([is_late, self.time.clone().null_test(), is_stand_in(&self.time)]));
        }
        let found = extent(&narrow)?;
        // A series must be seen to start before its first judged period. A dry run knows no earliest time.
        let starts_earlier = match (every, found.cutoff(recent)) {
            (_, None) => false,
            (Some(every), Some(cutoff)) if !found.earliest.is_null() => {
                let calendar = self.calendar(every)?;
                calendar.of_value(&found.earliest) < calendar.of_value(&cutoff)
            }
            _ => true,
        };
        Ok(if starts_earlier && found.stand_in_rows == 0 { narrow } else { self })
    }

    pub fn calendar(&self, every: Every) -> Result<Calendar> {
        if every == Every::Hour && self.time.ty == Type::Date {
            fail!(
                "'{}' is a date, so it has no hours",
                self.name,
                help = "use `every: day`, or a timestamp field in 'time'"
            );
        }
        Ok(Calendar::new(self.time.clone(), every, self.zone, self.now))
    }

    /// From the answer to its probe.
    pub fn extent(&self, table: &AggregateTable) -> Extent {
        let Some(totals) = table.values().next() else { return Extent::default() };
        let [missing, ahead, stand_ins] = self.left_out.map(|count| totals.count(count));
        let note = |(rows, why): (u64, String)| (rows > 0).then(|| format!("left out {} {why}", counted(rows, "row")));
        let reasons = [format!("without a '{}'", self.name), format!("whose '{}' is more than a day ahead", self.name)];
        let left_out = [missing, ahead].into_iter().filter(|_| !self.keeps_odd_times);
        let notes = left_out.zip(reasons).filter_map(note).collect();
        let [earliest, latest] = self.ends.map(|end| totals.value(end).clone());
        let now = self.assumed_extent().latest;
        let anchor = if latest.compare(&now).is_some_and(Ordering::is_gt) { now } else { latest.clone() };
        let [yesterday, later] = self.last_days.map(|count| totals.count(count));
        let overtaken_rows = if later > 0 && yesterday > STRAYS * later { yesterday } else { 0 };
        // A series that starts earlier than a stand-in passes through that day in earnest.
        let first_day = earliest.as_micros().map(|micros| micros.div_euclid(MICROS_PER_DAY));
        let starts_at_stand_in = first_day.is_some_and(|day| day <= YEAR_1900.into() || day >= EPOCH[0].into());
        let stand_in_rows = if starts_at_stand_in { stand_ins } else { 0 };
        Extent { earliest, latest, anchor, notes, timeless_rows: missing + ahead, stand_in_rows, overtaken_rows }
    }

    /// What the extent would be with rows up to this minute.
    pub fn assumed_extent(&self) -> Extent {
        let latest = if self.time.ty == Type::Date {
            Value::Date(today(self.zone, self.now))
        } else {
            Value::Timestamp(self.now)
        };
        Extent { anchor: latest.clone(), latest, ..Extent::default() }
    }

    /// Holds for the rows that a check sees, given a condition on their time.
    pub fn seen(&self, condition: Option<Expr>) -> Expr {
        match condition {
            Some(condition) if self.keeps_odd_times => {
                Expr::any([condition, self.time.clone().null_test(), is_stand_in(&self.time)])
            }
            None if self.keeps_odd_times => Expr::all([]),
            _ => Expr::all(condition.into_iter().chain([usable(&self.time, self.zone, self.now)])),
        }
    }

    /// Holds for the rows later than `cutoff`, which is a date or a timestamp.
    pub fn later_than(&self, cutoff: &Value) -> Expr {
        let cutoff = match (self.time.ty, cutoff) {
            (Type::Date, Value::Timestamp(instant)) => Value::Date(today(self.zone, *instant) - 1),
            (Type::Timestamp, Value::Date(days)) => {
                let calendar = Calendar::new(self.time.clone(), Every::Day, self.zone, self.now);
                return self
                    .time
                    .clone()
                    .compare(Comparison::GreaterOrEqual, Expr::literal(calendar.start(i64::from(*days) + 1)));
            }
            _ => cutoff.clone(),
        };
        self.time.clone().compare(Comparison::Greater, Expr::literal(cutoff))
    }
}

impl Extent {
    /// The latest time less `recent`, which is in seconds. `None` without a latest time, or where that is before any.
    pub fn cutoff(&self, recent: i64) -> Option<Value> {
        let micros = self.anchor.as_micros()?.checked_sub(recent.checked_mul(MICROS_PER_SECOND)?)?;
        let cutoff = match self.anchor {
            Value::Date(_) => Value::Date(micros.div_euclid(MICROS_PER_DAY).try_into().ok()?),
            _ => Value::Timestamp(micros),
        };
        // Warehouses have no years before the first.
        cutoff.as_datetime().is_some_and(|moment| chrono::Datelike::year(&moment) > 100).then_some(cutoff)
    }
}

fn today(zone: chrono_tz::Tz, now: i64) -> i32 {
    wall_clock(now, zone).unwrap_or(now).div_euclid(MICROS_PER_DAY) as i32
}

fn usable(time: &Expr, zone: chrono_tz::Tz, now: i64) -> Expr {
    let horizon = match time.ty {
        Type::Date => Value::Date(today(zone, now) + 1),
        _ => Value::Timestamp(now - now.rem_euclid(MICROS_PER_SECOND) + MICROS_PER_DAY),
    };
    time.clone().compare(Comparison::LessOrEqual, Expr::literal(horizon))
}

/// Whether it is a time that stands for a missing one.
pub fn is_stand_in_time(micros: i64) -> bool {
    let day = micros.div_euclid(MICROS_PER_DAY);
    STAND_INS.iter().any(|(first, end)| first.is_none_or(|first| day >= first.into()) && day < i64::from(*end))
}

fn is_stand_in(time: &Expr) -> Expr {
    let start_of = |day: i32| match time.ty {
        Type::Date => Expr::literal(Value::Date(day)),
        _ => Expr::literal(Value::Timestamp(i64::from(day) * MICROS_PER_DAY)),
    };
    let is_before = |day| time.clone().compare(Comparison::Less, start_of(day));
    let is_within = |(first, end): (Option<i32>, i32)| match first {
        Some(first) => Expr::all([is_before(first).negated(), is_before(end)]),
        None => is_before(end),
    };
    Expr::any(STAND_INS.map(is_within))
}
