//! Lays an aggregation's table out as a line of periods for each group, with the empty periods filled in.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::grouped::Grouped;
use super::time::{Clock, Extent};
use crate::error::Result;
use crate::learn::Role;
use crate::plan::{AggregateTable, Aggregation, Calendar, Every, MICROS_PER_DAY, Totals, Value};
use crate::text::counted;

static NO_ROWS: Totals = Totals(Vec::new());

#[derive(Default)]
pub struct Layout<'a> {
    /// In the order of their values, NULL last.
    pub lines: Vec<Line<'a>>,
    pub span: Option<Span>,
    pub notes: Vec<String>,
    pub min_rows: u64,
    /// How many cells were not judged for having fewer than `min_rows`.
    pub too_small: u64,
}

pub struct Line<'a> {
    pub values: Vec<Value>,
    /// In order. Without periods there is one.
    pub cells: Vec<Cell<'a>>,
}

/// One group in one period.
pub struct Cell<'a> {
    pub period: Option<i64>,
    pub own: &'a Totals,
    pub target: &'a Totals,
    pub role: Role,
    /// Whether `recent` includes it, be it judged or not.
    pub is_recent: bool,
}

/// The periods of the whole dataset.
#[derive(Clone, Copy)]
pub struct Span {
    /// Periods before it are strays.
    pub first: i64,
    first_judged: i64,
    /// The last that has rows.
    pub latest: i64,
    /// The last that should have.
    pub last_due: i64,
    /// The first that has not ended.
    pub current: i64,
    pub has_rows: bool,
}

type Sides<'a> = [&'a Totals; 2];

impl Cell<'_> {
    pub fn rows(&self) -> u64 {
        self.own.rows().max(self.target.rows())
    }
}

impl<'a> Layout<'a> {
    /// One group of one cell, for a check that has no groups or periods.
    pub fn whole(own: &'a Totals) -> Self {
        let cell = Cell { period: None, own, target: &NO_ROWS, role: Role::Judged, is_recent: true };
        Self { lines: vec![Line { values: Vec::new(), cells: vec![cell] }], ..Self::default() }
    }

    /// `known` has the groups of recorded runs. `sees_late_gaps` also judges the empty periods just before `recent`.
    /// `is_first_older` says that no row of the window's first period is recent.
    pub fn new(
        grouped: &Grouped,
        tables: [Option<&'a AggregateTable>; 2],
        extent: &Extent,
        known: Vec<Vec<Value>>,
        (min_rows, sees_late_gaps, is_first_older): (u64, bool, bool),
    ) -> Result<Self> {
        let (calendar, width) = (grouped.grouping.calendar.as_ref(), grouped.grouping.fields.len());
        let mut groups: IndexMap<Vec<Value>, BTreeMap<Option<i64>, Sides>> = IndexMap::new();
        for (side, table) in tables.into_iter().enumerate() {
            for (keys, totals) in table.into_iter().flatten() {
                let period = calendar.map(|calendar| calendar.of_key(keys[0].as_micros().unwrap_or(i64::MIN / 2)));
                let values = keys[usize::from(calendar.is_some())..][..width].iter().cloned();
                let values = values.map(Value::without_negative_zero).collect();
                groups.entry(values).or_default().entry(period).or_insert([&NO_ROWS; 2])[side] = totals;
            }
        }
        known.into_iter().chain((width == 0).then(Vec::new)).for_each(|values| _ = groups.entry(values).or_default());
        groups.sort_by(|a, _, b, _| in_order(a, b));
        let mut layout = Self { min_rows, ..Self::default() };
        if let Some((calendar, clock)) = calendar.zip(grouped.clock.as_ref()) {
            let periods = groups.values().flat_map(|cells| cells.keys().flatten().copied()).collect();
            let mut span = Span::new(&periods, extent, (clock, calendar));
            layout.notes.extend(stray_note(&periods, span.first, calendar));
            if let Some(window) = &grouped.window {
                let in_first = || groups.values().filter_map(|cells| cells.get(&Some(window.first)));
                span.first_judged =
                    window.first + i64::from(is_first_older && in_first().any(|sides| sides[0].rows() > 0));
                // No earlier run need have seen them: a job that runs after each load does not run when one is skipped.
                let has_rows = |period: &&i64| {
                    let on_side = |side: usize| {
                        groups.values().any(|cells| cells.get(&Some(**period)).is_some_and(|own| own[side].rows() > 0))
                    };
                    (0..2).filter(|side| tables[*side].is_some()).all(on_side)
                };
                let mut earlier = periods.range(span.first.min(span.first_judged)..span.first_judged);
                if let Some(before) = earlier.rfind(has_rows).filter(|_| sees_late_gaps) {
                    span.first_judged = before + 1;
                }
            }
            layout.span = Some(span);
        }
        let earliest = calendar.and_then(|calendar| calendar.of_value(&extent.earliest));
        let mut size = 0;
        for (values, mut cells) in groups {
            let mut periods: Vec<Option<i64>> = vec![None];
            if let Some((span, calendar)) = layout.span.zip(calendar) {
                let own_first = cells.range(Some(span.first)..).next().and_then(|(period, _)| *period);
                let unread = earliest
                    .filter(|_| width == 0 && grouped.window.is_some())
                    .map(|earliest| earliest.max(span.first_judged));
                let is_stray = own_first.is_none() && !cells.is_empty();
                let first = own_first.into_iter().chain(unread).min().unwrap_or(span.latest);
                let last =
                    if is_stray { first - 1 } else { span.last_due.min(span.latest + longest_cycle(calendar.every)) };
                size += (last - first + 1).max(0) as usize;
                if size > Aggregation::MAX_GROUPS {
                    return Err(Aggregation::too_many_groups());
                }
                periods = cells
                    .range(..Some(span.first))
                    .map(|(period, _)| *period)
                    .chain((first..=last).map(Some))
                    .collect();
            }
            let cell = |period: Option<i64>| {
                let [own, target] = cells.remove(&period).unwrap_or([&NO_ROWS; 2]);
                let role = layout.span.zip(period).map_or(Role::Judged, |(span, period)| span.role(period));
                let mut cell = Cell { period, own, target, role, is_recent: role != Role::Teaches };
                if cell.is_recent && cell.rows() < min_rows {
                    layout.too_small += 1;
                    cell.role = Role::Teaches;
                }
                cell
            };
            let cells = periods.into_iter().map(cell).collect();
            layout.lines.push(Line { values, cells });
        }
        Ok(layout)
    }
}

impl Span {
    fn new(periods: &BTreeSet<i64>, extent: &Extent, (clock, calendar): (&Clock, &Calendar)) -> Self {
        let ended_before = |wait: i64| calendar.at(clock.now.saturating_sub(wait)) - 1;
        let latest = calendar.of_value(&extent.latest).max(periods.last().copied());
        // A dataset without rows still has the last period that should have had some.
        let last_due = latest.max(clock.due.map(ended_before)).unwrap_or(ended_before(0));
        let first = first_after_strays(periods, calendar).or(latest).unwrap_or(last_due);
        Self {
            first,
            first_judged: i64::MIN,
            latest: latest.unwrap_or(last_due),
            last_due,
            current: calendar.at(clock.now),
            has_rows: latest.is_some(),
        }
    }

    fn role(&self, period: i64) -> Role {
        match period {
            _ if period < self.first_judged => Role::Teaches,
            _ if period >= self.current => Role::Unfinished,
            _ => Role::Judged,
        }
    }
}

/// So many empty periods at the end show whatever a longer run of them would.
fn longest_cycle(every: Every) -> i64 {
    if every == Every::Hour { 168 } else { 7 }
}

/// Strays are a few periods that lie a long way before all the others.
fn first_after_strays(periods: &BTreeSet<i64>, calendar: &Calendar) -> Option<i64> {
    const FEW: usize = 10;
    let periods = Vec::from_iter(periods.iter().copied());
    let follows_strays = |index: &usize| {
        let (before, after) = (periods[index - 1], periods[*index]);
        let days = calendar.to_key(after).saturating_sub(calendar.to_key(before)) / MICROS_PER_DAY;
        let later = periods.len() - index;
        let are_few = *index <= FEW.max(later / 20);
        are_few && after - before > 12 && (days > 5 * 365 || days > 90 && *index < later)
    };
    periods.get((1..periods.len()).rev().find(follows_strays).unwrap_or(0)).copied()
}

fn stray_note(periods: &BTreeSet<i64>, first: i64, calendar: &Calendar) -> Option<String> {
    let (strays, unit) = (periods.range(..first).count() as u64, calendar.every.name());
    let earliest = calendar.describe(*periods.first().filter(|_| strays > 0)?);
    let (strays, first) = (counted(strays, unit), calendar.describe(first));
    Some(format!(
        "the series starts with {first}; {strays} from {earliest} on lie far before it, and the gap is not counted as empty {unit}s"
    ))
}

fn in_order(a: &[Value], b: &[Value]) -> std::cmp::Ordering {
    let order = |(a, b): (&Value, &Value)| a.compare(b).unwrap_or(a.is_null().cmp(&b.is_null()));
    a.iter().zip(b).map(order).find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
}
