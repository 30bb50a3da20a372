//! Loads that came empty or never came. They lie before the first row or past the last, where a check's series ends.

use std::collections::HashSet;
use std::sync::Arc;

use chrono::{DateTime, Days, NaiveDate};

use super::absent::needs_a_row;
use super::empty_parts::{EmptyPart, EmptyParts, open_conditions};
use super::layout::Layout;
use super::time::{Clock, Extent};
use crate::engine::could_meet;
use crate::error::Result;
use crate::learn::Kind;
use crate::plan::{Calendar, Every, Expr, Field, MICROS_PER_DAY, Scope, Value, Width, convert};
use crate::rules::Plan;
use crate::source::date_in;
use crate::suite::Check;

pub struct ExpectedLoads {
    calendar: Calendar,
    /// The last period that is due, where the check has no periods by which to judge it.
    due: Option<i64>,
    /// The last period that has ended, and has a partition without rows.
    empty: Option<i64>,
    /// The first with a file without rows, where all periods are judged. Retention leaves early folders without files.
    first_empty: Option<i64>,
    /// A file without rows whose path has a later date than that of any file with rows.
    last_empty_file: Option<Arc<str>>,
    /// Where each period needs a row: the time's column, and the filters' conditions on it alone.
    time_filter: Option<(Field, Vec<Expr>)>,
}

impl ExpectedLoads {
    /// `None` for a check that no missing load would fail. `usual` is the period of the dataset's `time`.
    pub fn new(
        check: &Check,
        (plan, scope): (&Plan, &Scope),
        (clock, usual): (&Clock, Every),
        empty_parts: impl Fn(&str) -> Result<EmptyParts>,
    ) -> Result<Option<Self>> {
        let (every, calendar) = (check.division.every, clock.calendar(check.division.every.unwrap_or(usual)));
        let (Ok(calendar), true) =
            (calendar, check.division.min_rows == 0 && (needs_a_row(check, plan) || learns_volume(check, plan)))
        else {
            return Ok(None);
        };
        let due = clock.due.filter(|_| every.is_none()).map(|due| calendar.at(clock.now.saturating_sub(due)) - 1);
        let EmptyParts { parts: mut partitions, last_filled, .. } = empty_parts(&clock.name)?;
        partitions.retain(|(_, cells)| open_conditions(scope, cells).is_some());
        let has_bounds = needs_a_row(check, plan);
        if !has_bounds {
            // A check that learns expects a weekday to be empty that was so before.
            let day = |(file, cells): &EmptyPart| {
                let key = cells.iter().find(|(key, _)| key.name == clock.name).and_then(|(_, time)| time.as_micros());
                key.and_then(day_at).or_else(|| date_in(file.as_ref()?))
            };
            let earlier = HashSet::<NaiveDate>::from_iter(
                partitions.iter().filter_map(day).filter(|day| Some(*day) < last_filled),
            );
            partitions.retain(|own| day(own).is_none_or(|day| !earlier.contains(&(day - Days::new(7)))));
        }
        let periods = partitions.iter().filter_map(|(file, cells)| {
            let (_, time) = cells.iter().find(|(key, _)| key.name == clock.name)?;
            Some((file.is_some(), calendar.of_value(time).filter(|period| *period < calendar.at(clock.now))?))
        });
        // With `due`, a partition may stay empty until then.
        let empty = periods.clone().map(|(_, period)| period).max().filter(|_| clock.due.is_none());
        let of_files = periods.filter(|(is_file, _)| *is_file && has_bounds && check.division.recent.is_none());
        let first_empty = of_files.map(|(_, period)| period).min();
        let unkeyed = partitions.iter().filter(|(_, cells)| cells.iter().all(|(key, _)| key.name != clock.name));
        let dated = unkeyed.filter_map(|(file, _)| Some((date_in(file.as_ref()?)?, file.clone()?)));
        let ended = dated.filter(|(date, _)| clock.due.is_none() && Some(*date) < day_at(clock.now));
        let last_empty_file = ended.max().filter(|(date, _)| last_filled.is_some_and(|filled| filled < *date));
        let last_empty_file = last_empty_file.map(|(_, file)| file);
        let time_filter = time_filter(scope, clock).filter(|_| has_bounds && check.division.recent.is_none());
        Ok(Some(Self { calendar, due, empty, first_empty, last_empty_file, time_filter }))
    }

    /// The caveat where a filter asks for a stretch of time, and the series starts after its first whole period.
    pub fn late_start(&self, layout: &Layout, extent: &Extent) -> Option<String> {
        /// A filter that reaches further back than both of these, and than the data, is not meant as a start.
        const NEAR_DAYS: i64 = 62;
        const NEAR_PERIODS: i64 = 13;
        let ((column, conditions), first) = (self.time_filter.as_ref()?, layout.span?.first);
        let admits = |time: &Value| {
            let cell = convert::cast(time, column.ty, Width::Full).map(|time| [(column.clone(), time)]);
            cell.is_some_and(|cell| could_meet(conditions, &cell))
        };
        let [by_days, by_periods] = [first, first - NEAR_PERIODS].map(|period| self.calendar.start(period).as_micros());
        let near = (by_days? - NEAR_DAYS * MICROS_PER_DAY).min(by_periods?);
        let has_start = !admits(&Value::Timestamp(near)) || !admits(&extent.earliest);
        (has_start && admits(&self.calendar.start(first - 1))).then(|| {
            format!(
                "the filter takes in {}, which has no rows, but the series starts after it; use `recent` for a window, \
                 or start the filter later",
                self.calendar.describe(first - 1)
            )
        })
    }

    pub fn caveat(&self, extent: &Extent) -> Option<String> {
        let latest = self.calendar.of_value(&extent.latest)?;
        let later =
            |period: Option<i64>| period.filter(|period| *period > latest).map(|own| self.calendar.describe(own));
        let overdue = later(self.due).map(|period| format!("{period} is due and has no rows; add `every` to judge it"));
        let empty = later(self.empty)
            .map(|period| format!("the partition of {period} has no rows; `every` with a `due` in `time` judges it"));
        let early = self.first_empty.filter(|period| Some(*period) < self.calendar.of_value(&extent.earliest));
        let early = early.map(|period| {
            format!(
                "the partition of {} has no rows, and the series starts after it; a filter can leave it out",
                self.calendar.describe(period)
            )
        });
        let last_file = self.last_empty_file.as_ref().map(|file| {
            format!("the latest file, {file}, has no rows; `every` with a `due` in `time` judges its period")
        });
        overdue.or(empty).or(last_file).or(early)
    }
}

fn time_filter(scope: &Scope, clock: &Clock) -> Option<(Field, Vec<Expr>)> {
    let [column] = clock.time.columns()[..] else { return None };
    let field = scope.table.fields.iter().find(|field| field.name == column.name && field.ty.is_temporal())?;
    let is_on_time =
        |term: &&Expr| term.shares_data(&clock.time) && term.columns().iter().all(|own| own.name == field.name);
    let terms = scope.table.filter.iter().chain(&scope.filter).flat_map(Expr::terms).filter(is_on_time);
    Some((field.clone(), terms.cloned().collect()))
}

/// Whether it holds the number of rows, or a sum, against that of earlier periods.
fn learns_volume(check: &Check, plan: &Plan) -> bool {
    match plan {
        Plan::Monitor(_) => true,
        Plan::Metric(metric, _) => {
            check.learns && (metric.kind == Kind::Sum || metric.kind == Kind::Count && metric.failed_rows.is_none())
        }
        Plan::Rows(_) => false,
    }
}

/// In UTC.
fn day_at(micros: i64) -> Option<NaiveDate> {
    DateTime::from_timestamp_micros(micros).map(|moment| moment.date_naive())
}
