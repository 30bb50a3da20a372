//! A table that is rebuilt each night can go wrong in all its periods at once, and then each is like the others.

use std::collections::{BTreeMap, HashSet};

use super::grouped::cadence;
use super::layout::Line;
use super::past::{Numbers, ROWS, VALUE};
use crate::plan::Calendar;

/// Fewer may be late rows, or a correction.
const LEAST_PERIODS: usize = 5;
/// With fewer, any change is large.
const LEAST_ROWS: f64 = 10.0;

/// For each number and period: in how many more groups it has changed much since it was recorded, than it has not.
#[derive(Default)]
pub struct Restatements(BTreeMap<String, BTreeMap<i64, i64>>);

impl Restatements {
    /// Marks the changed ones among today's numbers. One that changes again is of a table whose past does not keep still,
    /// as where rows leave once they are dealt with.
    pub fn add(&mut self, period: i64, recorded: &Numbers, today: &mut Numbers) {
        let mut marks = Vec::new();
        for (name, &now) in today.iter() {
            let then = recorded.get(name).copied().unwrap_or(f64::NAN);
            let is_apart = |factor: f64| (now - then).abs() > (factor - 1.0) * now.abs().min(then.abs());
            let (words, has_changed) = match Vec::from_iter(name.splitn(3, '\t'))[..] {
                ["mix", "whole" | "partial", field] => {
                    let has_one_value = commonest_share(today, field) == 1.0;
                    let had_others =
                        ["whole", "partial"].iter().any(|part| recorded.contains_key(&format!("mix\t{part}\t{field}")))
                            && commonest_share(recorded, field) < 0.75;
                    let name = serde_json::from_str::<String>(field).unwrap_or_default();
                    (format!("the mix of '{name}'"), has_one_value && had_others)
                }
                _ if then.is_nan() => continue,
                [ROWS] if !today.contains_key(VALUE) => ("the row count".to_owned(), is_apart(1.35)),
                [VALUE] => ("the value".to_owned(), is_apart(1.35)),
                ["size", "value", field] => (format!("the typical size of '{field}'"), is_apart(1.8)),
                ["nulls", "value", field] => (format!("the share of NULLs in '{field}'"), now - then > 0.25),
                ["negatives", "value", field] => (format!("the sign of '{field}'"), (now - then).abs() > 0.5),
                _ => continue,
            };
            let mark = format!("restated\t{words}");
            let was_marked = recorded.contains_key(&mark);
            let counts = has_changed && !was_marked && recorded[ROWS] >= LEAST_ROWS;
            *self.0.entry(words).or_default().entry(period).or_default() += if counts { 1 } else { -1 };
            marks.extend((has_changed || was_marked).then_some((mark, 1.0)));
        }
        today.extend(marks);
    }

    pub fn merge(&mut self, other: Self) {
        for (words, periods) in other.0 {
            let own = self.0.entry(words).or_default();
            periods.into_iter().for_each(|(period, lead)| *own.entry(period).or_default() += lead);
        }
    }

    /// The `kept` periods are not recorded anew, so nothing could accept a change in them.
    pub fn caveat(&self, kept: &HashSet<i64>) -> Option<String> {
        self.0.iter().find_map(|(words, periods)| {
            let changed = periods.iter().filter(|(period, lead)| **lead > 0 && !kept.contains(period)).count();
            (changed >= LEAST_PERIODS && 2 * changed > periods.len()).then(|| {
                format!(
                    "{words} has changed in {changed} of {} earlier periods since they were recorded, so they may all \
                     be wrong alike; `check --record` accepts them",
                    periods.len()
                )
            })
        })
    }
}

/// The caveat where the data and the record together show a period without rows, which is not judged.
pub fn gap(line: &Line, recorded: &BTreeMap<i64, Numbers>, calendar: &Calendar) -> Option<String> {
    if let Some(period) = emptied_period(line, recorded) {
        let period = calendar.describe(period);
        return Some(format!(
            "{period} had rows when it was recorded, and has none now; load it again, or acknowledge this"
        ));
    }
    let period = calendar.describe(unseen_period(line, recorded, cadence(calendar.every).cycle(i64::MAX) as i64)?);
    Some(format!(
        "no recorded run has seen rows of {period}, so that load may be missing; load it, or acknowledge this"
    ))
}

/// The last period that has lost all its rows since it was recorded, though several before it have kept theirs. Those
/// of tonight's file, or of a table whose oldest rows are dropped, have not.
fn emptied_period(line: &Line, recorded: &BTreeMap<i64, Numbers>) -> Option<i64> {
    let (mut intact, mut emptied) = (0, None);
    for cell in &line.cells {
        let Some(then) = recorded.get(&cell.period?).map(|own| own[ROWS]).filter(|rows| *rows >= LEAST_ROWS) else {
            continue;
        };
        intact += usize::from(cell.rows() as f64 >= then);
        if cell.rows() == 0 && !cell.is_recent && intact >= LEAST_PERIODS {
            emptied = cell.period;
        }
    }
    emptied
}

/// For data that starts with the periods to judge: one between those and the record, where a cycle earlier had rows.
fn unseen_period(line: &Line, recorded: &BTreeMap<i64, Numbers>, cycle: i64) -> Option<i64> {
    let first = line.cells.first().filter(|cell| cell.is_recent)?.period?;
    let (last, _) = recorded.range(..first).next_back()?;
    let had_rows = |period: &i64| recorded.get(&(period - cycle)).is_some_and(|then| then[ROWS] >= LEAST_ROWS);
    (last + 1..first.min(last + 1 + cycle)).find(had_rows)
}

/// `field` is spelled as in the names of a mix.
fn commonest_share(numbers: &Numbers, field: &str) -> f64 {
    let start = format!("mix\tshare\t{field}");
    let shares = numbers.range(start.clone()..).take_while(|(name, _)| name.starts_with(&start));
    shares.map(|(_, share)| *share).fold(0.0, f64::max)
}
