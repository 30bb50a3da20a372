//! A group's timeline: the data's own periods, and the recorded periods or runs that come before them.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::DateTime;
use indexmap::IndexSet;

use super::grouped::cadence;
use super::layout::{Cell, Line, Span};
use crate::history::History;
use crate::learn::{Cadence, Moment, Role, Timeline, median_of};
use crate::outcome::{Observation, fingerprint, pseudonym};
use crate::plan::{AggregateTable, Calendar, Grouping, MICROS_PER_DAY, Type, Value, Width, convert};
use crate::suite::Check;

pub type Numbers = BTreeMap<String, f64>;

pub const ROWS: &str = "rows";
/// A metric's own.
pub const VALUE: &str = "value";
/// In a run's observation, its clock.
pub const CLOCK: &str = "now";

/// What earlier runs recorded for one check.
pub struct Past<'a> {
    check: &'a Check,
    grouping: &'a Grouping,
    observations: &'a [Observation],
    /// Starts each name. It changes with what the check measures, so that an edit does not learn from other numbers.
    tag: String,
    now: i64,
}

/// Where a moment's numbers come from.
pub enum Origin {
    /// Its position in the line.
    Cell(usize),
    Recorded {
        period: Option<i64>,
        numbers: Numbers,
    },
}

impl<'a> Past<'a> {
    /// `subject` says what is measured.
    pub fn new(check: &'a Check, subject: &str, grouping: &'a Grouping, history: &'a History, now: i64) -> Self {
        let every = grouping.calendar.as_ref().map(|calendar| calendar.every.name());
        let observations = if every.is_some() { history.periods(&check.id) } else { history.runs(&check.id) };
        let filter = check.filter.as_ref().map_or("", |filter| &filter.typed);
        let words = [subject, filter, every.unwrap_or_default()]
            .into_iter()
            .chain(grouping.fields.iter().map(|(name, _)| name.as_str()));
        Self { check, grouping, observations, tag: fingerprint::of_words(&Vec::from_iter(words))[..8].to_owned(), now }
    }

    /// What the names of this group's numbers start with.
    pub fn prefix(&self, values: &[Value]) -> String {
        let table = &self.grouping.scope.table;
        self.spelled(values, self.grouping.fields.iter().any(|(_, field)| table.is_sensitive(field)))
    }

    /// Runs with and without masking learn from each other, so both spellings are read.
    fn prefixes(&self, values: &[Value]) -> [String; 2] {
        [false, true].map(|is_masked| self.spelled(values, is_masked))
    }

    fn spelled(&self, values: &[Value], is_masked: bool) -> String {
        let text = |value: &Value| {
            if is_masked || value.is_masked() { pseudonym::of(value) } else { value.to_string() }
        };
        let texts: Vec<Option<String>> = values.iter().map(|value| (!value.is_null()).then(|| text(value))).collect();
        format!("{}{}\t", self.tag, serde_json::Value::from(texts))
    }

    /// The groups that had rows lately, which may have none today.
    pub fn groups(&self, tables: &[Option<Arc<AggregateTable>>]) -> Vec<Vec<Value>> {
        let span = self.grouping.calendar.as_ref().map_or(Cadence::Plain, |calendar| cadence(calendar.every)).window();
        let names = self.observations.iter().rev().take(span as usize).flat_map(|observation| &observation.values);
        let keys = names
            .filter(|(_, rows)| **rows > 0.0)
            .filter_map(|(name, _)| name.strip_prefix(&self.tag)?.strip_suffix(ROWS)?.strip_suffix("]\t"));
        let typed = |key: &str| {
            let texts: Vec<Option<String>> = serde_json::from_str(&format!("{key}]")).ok()?;
            let value = |(text, (_, field)): (Option<String>, &(String, crate::plan::Expr))| {
                text.map_or(Some(Value::Null), |text| match field.ty {
                    _ if let Some(masked) = pseudonym::to_value(&text) => Some(masked),
                    // A file without rows has no types.
                    Type::Null => Some(Value::Text(text)),
                    ty => convert::cast(&Value::Text(text), ty, Width::Full),
                })
            };
            texts.into_iter().zip(&self.grouping.fields).map(value).collect()
        };
        let groups = keys.collect::<IndexSet<_>>().into_iter().filter_map(typed);
        let (mut masked, plain): (Vec<Vec<Value>>, Vec<_>) =
            groups.partition(|values: &Vec<Value>| values.iter().any(Value::is_masked));
        if !masked.is_empty() {
            // A pseudonym is a group of its own only where nothing has its values.
            let (first, width) = (usize::from(self.grouping.calendar.is_some()), self.grouping.fields.len());
            let present = tables.iter().flatten().flat_map(|table| table.keys()).map(|keys| &keys[first..][..width]);
            let known: IndexSet<String> =
                present.chain(plain.iter().map(Vec::as_slice)).map(|values| self.spelled(values, true)).collect();
            masked.retain(|values| !known.contains(&self.spelled(values, true)));
        }
        [plain, masked].concat()
    }

    /// This group's numbers in each observation that has any.
    fn recorded(&self, values: &[Value]) -> Vec<(&'a Observation, Numbers)> {
        let prefixes = if self.observations.is_empty() { Default::default() } else { self.prefixes(values) };
        let own = |observation: &'a Observation| {
            prefixes.iter().find_map(|prefix| {
                let named = observation.values.range(prefix.clone()..);
                let numbers: Numbers =
                    named.map_while(|(name, number)| Some((name.strip_prefix(prefix)?.to_owned(), *number))).collect();
                numbers.contains_key(ROWS).then_some((observation, numbers))
            })
        };
        self.observations.iter().filter_map(own).collect()
    }

    /// This group's numbers in each recorded period.
    pub fn by_period(&self, values: &[Value]) -> BTreeMap<i64, Numbers> {
        let Some(calendar) = &self.grouping.calendar else { return BTreeMap::new() };
        let period = |(observation, numbers): (&Observation, _)| Some((calendar.of_key(observation.period?), numbers));
        self.recorded(values).into_iter().filter_map(period).collect()
    }

    pub fn timeline(&self, line: &Line, span: Option<Span>) -> (Timeline, Vec<Origin>) {
        let (cadence, entries) = match span.zip(self.grouping.calendar.as_ref()) {
            Some((span, calendar)) => (cadence(calendar.every), self.periods(line, span, calendar)),
            None => self.runs(line),
        };
        let (moments, origins) = entries.into_iter().unzip();
        let (sensitivity, is_one_of_many) = (self.check.sensitivity, !self.grouping.fields.is_empty());
        (Timeline { cadence, moments, sensitivity, is_one_of_many }, origins)
    }

    fn periods(&self, line: &Line, span: Span, calendar: &Calendar) -> Vec<(Moment, Origin)> {
        let mut origins: BTreeMap<i64, (Role, Origin)> = BTreeMap::new();
        for (index, cell) in line.cells.iter().enumerate() {
            origins.extend(cell.period.map(|period| (period, (cell.role, Origin::Cell(index)))));
        }
        let rows_of_latest: u64 =
            line.cells.iter().filter(|cell| cell.period == Some(span.latest)).map(Cell::rows).sum();
        let is_one_load = 2 * rows_of_latest > line.cells.iter().map(Cell::rows).sum();
        let recorded = self.by_period(&line.values);
        let starts_late = recorded.range(..span.first).next().is_some();
        for (period, numbers) in recorded {
            // Today's file may hold a few late rows of a day whose own file had all the others.
            let is_better = match origins.get(&period) {
                Some((_, Origin::Cell(index))) => {
                    let (is_judged, rows) = (line.cells[*index].is_recent, line.cells[*index].rows() as f64);
                    let is_late = !is_judged || is_one_load && period < span.latest;
                    // A file that looks some hours back has only the end of its first day.
                    let is_cut = starts_late && period == span.first && period < span.latest;
                    let is_cut_short = is_cut && (is_late || calendar.time.ty == Type::Timestamp);
                    is_late && numbers[ROWS] > 2.0 * rows || is_cut_short && numbers[ROWS] > 1.1 * rows
                }
                _ => period < span.latest,
            };
            if is_better {
                origins.insert(period, (Role::Teaches, Origin::Recorded { period: Some(period), numbers }));
            }
        }
        let entry = |(step, (role, origin))| {
            let (slot, length, start) =
                (calendar.slot(step), calendar.relative_length(step), calendar.local_start(step));
            (Moment { step, slot, length, start, role }, origin)
        };
        origins.into_iter().map(entry).collect()
    }

    /// Runs that come once a day have weekdays. Others are just counted.
    fn runs(&self, line: &Line) -> (Cadence, Vec<(Moment, Origin)>) {
        let recorded = self.recorded(&line.values);
        let clock = |observation: &Observation| observation.values.get(CLOCK).map_or(self.now, |clock| *clock as i64);
        let day_of = days_of_runs(&Vec::from_iter(recorded.iter().map(|(run, _)| clock(run))));
        let days_ago = Vec::from_iter(recorded.iter().map(|(run, _)| (day_of(self.now) - day_of(clock(run))) as f64));
        // A day's retries count as one run.
        let taught = Vec::from_iter(
            days_ago.iter().copied().filter(|days| (1.0..=Cadence::Daily.window() as f64).contains(days)),
        );
        let days: Vec<&[f64]> = taught.chunk_by(|a, b| a == b).collect();
        let is_daily = days.len() as i64 >= Cadence::Daily.least_history()
            && median_of(days.iter().map(|runs| runs.len() as f64)) == 1.0
            && median_of(days.windows(2).map(|pair| pair[0][0] - pair[1][0])) == 1.0;
        let (today, count) = (day_of(self.now), recorded.len() as i64);
        let moment = |step: i64, instant: i64, role| {
            let start = DateTime::from_timestamp_micros(instant).unwrap_or_default().naive_utc();
            Moment { step, slot: (today + step).rem_euclid(7) as usize, length: 1.0, start, role }
        };
        let mut entries = Vec::new();
        for (index, (run, numbers)) in recorded.into_iter().enumerate() {
            let step = if is_daily { -(days_ago[index] as i64) } else { index as i64 - count };
            // Of several runs on one day, the last counts.
            entries.pop_if(|(last, _): &mut (Moment, Origin)| last.step == step);
            entries.push((moment(step, clock(run), Role::Teaches), Origin::Recorded { period: None, numbers }));
        }
        entries.pop_if(|(last, _)| last.step == 0);
        entries.push((moment(0, self.now, line.cells[0].role), Origin::Cell(0)));
        (if is_daily { Cadence::Daily } else { Cadence::Plain }, entries)
    }
}

/// Numbers the days so that each takes in its retries: from midnight, unless that is too near the usual time of a run,
/// or too long before it.
fn days_of_runs(clocks: &[i64]) -> impl Fn(i64) -> i64 + use<> {
    let lately = &clocks[clocks.len().saturating_sub(Cadence::Daily.level_span())..];
    let apart =
        |one: i64, other: i64| (one - other).rem_euclid(MICROS_PER_DAY).min((other - one).rem_euclid(MICROS_PER_DAY));
    let usual = lately.iter().min_by_key(|own| lately.iter().map(|other| apart(**own, *other)).sum::<i64>());
    let usual = usual.map_or(0, |clock| clock.rem_euclid(MICROS_PER_DAY));
    let start = usual - usual.clamp(MICROS_PER_DAY / 8, MICROS_PER_DAY / 2);
    move |clock| (clock - start).div_euclid(MICROS_PER_DAY)
}
