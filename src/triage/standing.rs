//! A standing decision: it covers a check's failed rows that meet a condition, in this run and in later ones.

use std::sync::Arc;

use chrono::NaiveDate;

use super::status::is_standing;
use crate::backend::RowSet;
use crate::error::{Result, fail, invalid};
use crate::outcome::{CheckOutcome, Context, Triage};
use crate::plan::Expr;
use crate::run::CheckRun;
use crate::runtime::Progress;
use crate::sql::bind;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StandingDecision {
    /// In the store. It is 0 for one that is not there.
    pub(super) id: i64,
    pub check: String,
    /// SQL, as it was typed.
    pub condition: String,
    /// From the [`Context`] that it was made in. Paths are left out, since tomorrow's file may have any name.
    pub(super) variables: String,
    pub(super) warehouse: String,
    /// `Active` once it is withdrawn.
    pub status: Triage,
    pub note: Option<String>,
    /// In UTC.
    pub last_day: Option<NaiveDate>,
    pub decided_at: Option<i64>,
    /// False for one from a baseline.
    pub(super) is_made_here: bool,
}

pub fn day_at(now: i64) -> NaiveDate {
    chrono::DateTime::from_timestamp_micros(now).unwrap_or_default().date_naive()
}

pub fn parse_day(text: &str) -> Result<NaiveDate> {
    let is_in_full = |day: &NaiveDate| day.to_string() == text.trim();
    let day = text.trim().parse().ok().filter(is_in_full);
    day.ok_or_else(|| invalid!("'{text}' is no date", help = "write it year first, as in 2026-03-31"))
}

impl StandingDecision {
    /// It acknowledges, and has no note and no end.
    pub fn new(outcome: &CheckOutcome, condition: &str) -> Self {
        Self {
            check: outcome.id.clone(),
            condition: condition.trim().to_owned(),
            variables: outcome.context.variables.clone(),
            warehouse: outcome.context.warehouse.clone(),
            status: Triage::Acknowledged,
            is_made_here: true,
            ..Self::default()
        }
    }

    pub fn is_withdrawn(&self) -> bool {
        !is_standing(self.status)
    }

    /// Whether its last day is over.
    pub fn has_ended(&self, now: i64) -> bool {
        self.last_day.is_some_and(|last| last < day_at(now))
    }

    pub fn has_variables_of(&self, context: &Context) -> bool {
        self.variables == context.variables
    }

    pub(super) fn is_for(&self, outcome: &CheckOutcome) -> bool {
        let is_reached = self.warehouse.is_empty() || self.warehouse == outcome.context.warehouse;
        self.check == outcome.id && self.has_variables_of(&outcome.context) && is_reached
    }

    /// The failed rows for which its condition is TRUE, and that condition.
    pub fn select(&self, check: &CheckRun, progress: &Progress) -> Result<(Arc<dyn RowSet>, Expr)> {
        let failed = own_failed_rows(check)?;
        let condition = bind::narrowing(&self.condition, failed.selection(), check.outcome.context.now)?;
        Ok((failed.narrowed(condition.clone(), progress)?, condition))
    }
}

/// The rows that make a check fail. A sum or a row count has none: it may fail for rows that are missing, and no
/// condition selects those.
pub fn own_failed_rows(check: &CheckRun) -> Result<&Arc<dyn RowSet>> {
    let CheckOutcome { id, rule, error, .. } = &check.outcome;
    if let Some(error) = error {
        return Err(error.clone().within(format_args!("the check '{id}' could not run")));
    }
    let rows = check.evidence.as_ref().map(|evidence| &evidence.rows).or(check.counted.as_ref());
    match rows.filter(|_| check.grouping.as_ref().is_none_or(|grouping| grouping.failed_rows.is_some())) {
        Some(rows) => Ok(rows),
        None => fail!(
            "the check '{id}' has no failed rows for a condition to select: {rule} judges a number",
            help = "decide on its anomalies, or leave the known rows out with a `filter`"
        ),
    }
}

/// Holds where none of the conditions is TRUE, so also where they are NULL.
pub fn outside<'a>(conditions: impl Iterator<Item = &'a Expr>) -> Expr {
    Expr::all(conditions.map(|condition| condition.clone().into_filter().truth_test().negated()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_is_written_in_full() {
        assert_eq!(parse_day(" 2026-03-01 ").unwrap().to_string(), "2026-03-01");
        for text in ["26-03-01", "2026-3-1", "2026-02-30", "01.03.2026", "2026-03-01T00:00:00Z", ""] {
            assert!(parse_day(text).is_err(), "{text}");
        }
    }
}
