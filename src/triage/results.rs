//! Each check's status and value in its recorded runs. Runs on other inputs have a history of their own.

use rusqlite::{Connection, OptionalExtension};

use super::review::Point;
use crate::history::Attempt;
use crate::outcome::{CheckOutcome, Status};

/// How many runs on the same inputs are kept, and with them the anomalies that nobody has touched.
const KEPT_RUNS: i64 = 200;
/// On all inputs together, as a variable may have a new value in every run.
const KEPT_RUNS_IN_ALL: i64 = 10_000;
const SHOWN_RUNS: i64 = 60;

/// Runs from format 1 did not say what they were on, and count as the suite's own.
const SAME_INPUTS: &str =
    "suite = ?1 AND check_id = ?2 AND (inputs = ?3 AND warehouse = ?4 OR inputs = '*' AND ?3 = '')";
const UNTOUCHED: &str = "note IS NULL AND (status = 'active' OR gone_at IS NOT NULL)";

/// The latest, the oldest first.
pub fn earlier(connection: &Connection, suite: &str, outcome: &CheckOutcome) -> Attempt<Vec<Point>> {
    let query = format!("SELECT at, status, value FROM results WHERE {SAME_INPUTS} ORDER BY run DESC LIMIT ?5");
    let arguments = (suite, &outcome.id, &outcome.context.inputs, &outcome.context.warehouse, SHOWN_RUNS);
    let mut statement = connection.prepare_cached(&query)?;
    let points = statement.query_map(arguments, |row| {
        let name: String = row.get(1)?;
        let status = [Status::Pass, Status::Warn, Status::Fail].into_iter().find(|status| status.name() == name);
        Ok(Point { at: row.get(0)?, status: status.unwrap_or(Status::Error), value: row.get(2)? })
    })?;
    let mut points = points.collect::<Result<Vec<_>, _>>()?;
    points.reverse();
    Ok(points)
}

/// The number of the check's last run on any inputs, or 0.
pub fn last_run(connection: &Connection, suite: &str, check: &str) -> Attempt<i64> {
    let find = "SELECT coalesce(max(run), 0) FROM results WHERE suite = ? AND check_id = ?";
    Ok(connection.prepare_cached(find)?.query_row((suite, check), |row| row.get(0))?)
}

/// Gives the new run's number.
pub fn add(connection: &Connection, suite: &str, outcome: &CheckOutcome, now: i64) -> Attempt<i64> {
    let run = last_run(connection, suite, &outcome.id)? + 1;
    let (Point { at, status, value }, context) = (Point::of(outcome, now), &outcome.context);
    let row = (suite, &outcome.id, run, at, status.name(), value, &context.inputs, &context.warehouse);
    connection.prepare_cached("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
    Ok(run)
}

/// Drops old runs, and the anomalies that only those saw, unless they have a note or a decision that stands.
pub fn forget_old(
    connection: &Connection,
    suite: &str,
    outcome: &CheckOutcome,
    run: i64,
    keeps_fixes: bool,
) -> Attempt<()> {
    let forget = |condition: &str, which: &str, last: i64| -> Attempt<()> {
        let arguments = (suite, &outcome.id, &outcome.context.inputs, &outcome.context.warehouse, last);
        connection
            .prepare_cached(&format!("DELETE FROM results WHERE {condition} AND run <= ?5"))?
            .execute(arguments)?;
        let anomalies =
            format!("DELETE FROM anomalies WHERE {condition} AND last_run <= ?5 AND {UNTOUCHED} AND {which}");
        connection.prepare_cached(&anomalies)?.execute(arguments)?;
        Ok(())
    };
    let find = format!("SELECT run FROM results WHERE {SAME_INPUTS} ORDER BY run DESC LIMIT 1 OFFSET ?5");
    let arguments = (suite, &outcome.id, &outcome.context.inputs, &outcome.context.warehouse, KEPT_RUNS);
    if let Some(last) = connection.prepare_cached(&find)?.query_row(arguments, |row| row.get(0)).optional()? {
        forget(SAME_INPUTS, if keeps_fixes { "gone_at IS NULL" } else { "TRUE" }, last)?;
    }
    if run > KEPT_RUNS_IN_ALL {
        forget("suite = ?1 AND check_id = ?2", "TRUE", run - KEPT_RUNS_IN_ALL)?;
    }
    Ok(())
}

/// What is still gone is gone at this time too, which may be the first that is later than a baseline's decision.
pub fn confirm_fixes(connection: &Connection, suite: &str, outcome: &CheckOutcome, now: i64) -> Attempt<()> {
    let confirm = format!(
        "UPDATE anomalies SET last_gone_at = ?5 WHERE {SAME_INPUTS} AND gone_at IS NOT NULL AND last_gone_at < ?5"
    );
    let arguments = (suite, &outcome.id, &outcome.context.inputs, &outcome.context.warehouse, now);
    connection.prepare_cached(&confirm)?.execute(arguments)?;
    Ok(())
}
