//! The table of observations: one row for each run or period, however many values it has.

use std::collections::BTreeMap;

use rusqlite::Connection;

use super::fault::{Attempt, Fault};
use crate::outcome::{CheckOutcome, Context, Observation};

const KEPT_RUNS: i64 = 400;
const KEPT_PERIODS: i64 = 2000;

/// The rows of one check that belong together.
pub struct Series<'a> {
    suite: &'a str,
    check: &'a str,
    kind: &'static str,
    context: &'a str,
}

impl<'a> Series<'a> {
    pub fn of_runs(suite: &'a str, check: &'a str, context: &'a Context) -> Self {
        Self { suite, check, kind: "run", context: &context.exact }
    }

    pub fn of_periods(suite: &'a str, check: &'a str, context: &'a Context) -> Self {
        Self { suite, check, kind: "period", context: &context.undated }
    }

    /// Those before `end`, the oldest first.
    pub fn load(&self, connection: &Connection, end: i64) -> Attempt<Vec<Observation>> {
        let mut statement = connection.prepare_cached(
            "SELECT at, measures FROM observations
            WHERE suite = ? AND check_id = ? AND kind = ? AND context = ? AND at < ? ORDER BY at",
        )?;
        let observations = statement.query_and_then((self.suite, self.check, self.kind, self.context, end), |row| {
            let values = decode(&row.get::<_, Vec<u8>>(1)?);
            let values = values.ok_or_else(|| Fault::Damaged("an observation is cut short".into()))?;
            Ok(Observation { period: (self.kind == "period").then_some(row.get(0)?), values })
        })?;
        observations.collect()
    }

    fn put(&self, connection: &Connection, at: i64, values: &BTreeMap<String, f64>) -> Attempt<()> {
        let mut statement = connection.prepare_cached(
            "INSERT INTO observations VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET measures = excluded.measures WHERE measures <> excluded.measures",
        )?;
        statement.execute((self.suite, self.check, self.kind, self.context, at, encode(values)))?;
        Ok(())
    }

    fn keep_latest(&self, connection: &Connection, count: i64) -> Attempt<()> {
        let mut statement = connection.prepare_cached(
            "DELETE FROM observations WHERE rowid IN (
                SELECT rowid FROM observations WHERE suite = ? AND check_id = ? AND kind = ? AND context = ?
                ORDER BY at DESC LIMIT -1 OFFSET ?
            )",
        )?;
        statement.execute((self.suite, self.check, self.kind, self.context, count))?;
        Ok(())
    }
}

/// Stores a check's observations, in place of earlier ones of the same period or the same clock.
pub fn save(connection: &Connection, suite: &str, outcome: &CheckOutcome) -> Attempt<()> {
    let CheckOutcome { id: check, context, observations, .. } = outcome;
    let mut by_period = BTreeMap::<Option<i64>, BTreeMap<String, f64>>::new();
    for observation in observations {
        by_period.entry(observation.period).or_default().extend(observation.values.clone());
    }
    if let Some(values) = by_period.remove(&None) {
        let runs = Series::of_runs(suite, check, context);
        runs.put(connection, context.now, &values)?;
        runs.keep_latest(connection, KEPT_RUNS)?;
    }
    if !by_period.is_empty() {
        let periods = Series::of_periods(suite, check, context);
        for (start, values) in by_period.iter().rev().take(KEPT_PERIODS as usize) {
            periods.put(connection, start.unwrap_or_default(), values)?;
        }
        periods.keep_latest(connection, KEPT_PERIODS)?;
    }
    Ok(())
}

/// Not JSON, which has no NaN or infinity and may round.
fn encode(values: &BTreeMap<String, f64>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (name, value) in values {
        bytes.extend((name.len() as u32).to_be_bytes());
        bytes.extend(name.as_bytes());
        bytes.extend(value.to_be_bytes());
    }
    bytes
}

fn decode(mut bytes: &[u8]) -> Option<BTreeMap<String, f64>> {
    let mut values = Vec::new();
    while !bytes.is_empty() {
        let (length, rest) = bytes.split_first_chunk()?;
        let (name, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        let (value, rest) = rest.split_first_chunk()?;
        values.push((str::from_utf8(name).ok()?.to_owned(), f64::from_be_bytes(*value)));
        bytes = rest;
    }
    Some(values.into_iter().collect())
}
