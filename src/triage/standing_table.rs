//! The statements that read and write standing decisions.

use rusqlite::Connection;

use super::standing::{StandingDecision, parse_day};
use super::status::status_named;
use crate::history::{Attempt, Fault};
use crate::outcome::CheckOutcome;

/// The withdrawn ones too, by check and then from the oldest.
pub fn all(connection: &Connection, suite: &str) -> Attempt<Vec<StandingDecision>> {
    select(connection, "suite = ?", &[suite])
}

pub fn of_check(connection: &Connection, suite: &str, check: &str) -> Attempt<Vec<StandingDecision>> {
    select(connection, "suite = ? AND check_id = ?", &[suite, check])
}

/// Those that have not been withdrawn. One from a baseline gives way to one with its condition for this warehouse.
pub fn for_run(connection: &Connection, suite: &str, outcome: &CheckOutcome) -> Attempt<Vec<StandingDecision>> {
    let mut all = of_check(connection, suite, &outcome.id)?;
    all.retain(|decision| decision.is_for(outcome));
    let is_replaced = |decision: &StandingDecision| {
        all.iter().any(|other| other.condition == decision.condition && other.warehouse > decision.warehouse)
    };
    Ok(all.iter().filter(|decision| !decision.is_withdrawn() && !is_replaced(decision)).cloned().collect())
}

/// The one that saving this would replace.
pub fn same_as(connection: &Connection, suite: &str, wanted: &StandingDecision) -> Attempt<Option<StandingDecision>> {
    let key = "suite = ? AND check_id = ? AND condition = ? AND variables = ? AND warehouse = ?";
    Ok(select(connection, key, &[suite, &wanted.check, &wanted.condition, &wanted.variables, &wanted.warehouse])?.pop())
}

fn select(connection: &Connection, condition: &str, arguments: &[&str]) -> Attempt<Vec<StandingDecision>> {
    let mut statement = connection.prepare_cached(&format!(
        "SELECT id, check_id, condition, variables, warehouse, status, note, last_day, decided_at, decided_here
        FROM standing_decisions WHERE {condition} ORDER BY check_id, decided_at, condition"
    ))?;
    let decisions = statement.query_and_then(rusqlite::params_from_iter(arguments), |row| {
        let (status, last_day): (String, Option<String>) = (row.get(5)?, row.get(7)?);
        let last_day = last_day.as_deref().map(parse_day).transpose();
        Ok(StandingDecision {
            id: row.get(0)?,
            check: row.get(1)?,
            condition: row.get(2)?,
            variables: row.get(3)?,
            warehouse: row.get(4)?,
            status: status_named(&status).ok_or_else(|| Fault::Damaged(format!("it has a status '{status}'")))?,
            note: row.get(6)?,
            last_day: last_day.map_err(|_| Fault::Damaged("the last day of a decision can't be read".into()))?,
            decided_at: row.get(8)?,
            is_made_here: row.get(9)?,
        })
    })?;
    decisions.collect()
}

/// An update in place keeps the id, which recorded anomalies refer to.
pub fn save(connection: &Connection, suite: &str, decision: &StandingDecision) -> Attempt<()> {
    let mut statement = connection.prepare_cached(
        "INSERT INTO standing_decisions VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
        ON CONFLICT DO UPDATE SET status = ?6, note = ?7, last_day = ?8, decided_at = ?9, decided_here = ?10",
    )?;
    statement.execute((
        suite,
        &decision.check,
        &decision.condition,
        &decision.variables,
        &decision.warehouse,
        decision.status.name(),
        &decision.note,
        decision.last_day.map(|day| day.to_string()),
        decision.decided_at,
        decision.is_made_here,
    ))?;
    Ok(())
}

pub fn delete(connection: &Connection, id: i64) -> Attempt<()> {
    connection.execute("UPDATE anomalies SET covered_by = NULL WHERE covered_by = ?", [id])?;
    connection.execute("DELETE FROM standing_decisions WHERE id = ?", [id])?;
    Ok(())
}
