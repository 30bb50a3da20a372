//! A row without a usable time is in no period and is never recent, so no run would judge it.

use std::sync::Arc;

use super::expected::Expected;
use super::tested::Tested;
use crate::plan::{Diff, Expr, Rows, Scope, Type};
use crate::rules::{Context, FailedRows, Metric, Plan, RowPlan, Tolerance};
use crate::run::groups::Clock;
use crate::suite::Check;

pub fn failures_without_time(context: &Context, (check, plan): (&Check, &Plan), clock: &Clock) -> Option<Expected> {
    let is_strict = check.tolerance == Tolerance::None;
    let fails_alone = match plan {
        Plan::Rows(RowPlan { rows: Rows::Where(_), .. }) => is_strict,
        Plan::Metric(
            metric @ Metric { failed_rows: Some(FailedRows { rows: Rows::Where(_), .. }), .. },
            expectation,
        ) => expectation.fails_by_one_row(metric),
        _ => false,
    };
    let matters =
        |condition: &&Expr| condition.ty == Type::Boolean && (fails_alone || condition.shares_data(&clock.time));
    let fails = match plan {
        _ if clock.keeps_odd_times => return None,
        Plan::Rows(RowPlan { rows: rows @ (Rows::Orphaned { .. } | Rows::Matched { .. }), .. }) if is_strict => {
            rows.clone()
        }
        _ => Rows::Where(Tested::judged(context, plan).into_iter().find(matters)?.clone()),
    };
    Some(Expected::none(timeless(&context.scope, clock), fails, caveat(clock)))
}

/// The sides are as they were before `recent` narrowed them.
pub fn differences_without_time(diff: &Arc<Diff>, sides @ [(_, clock), _]: [(&Scope, &Clock); 2]) -> Option<Expected> {
    let [own, target] = sides.map(|(scope, clock)| timeless(scope, clock));
    (!clock.keeps_odd_times)
        .then(|| Expected::none(own, Rows::Differences { target, diff: diff.clone() }, caveat(clock)))
}

/// As a filter, it lets a warehouse skip the partitions that have no such rows.
fn timeless(scope: &Scope, clock: &Clock) -> Scope {
    let is_timeless = Expr::any([clock.time.clone().null_test(), clock.seen(None).negated()]);
    Scope { filter: Some(Expr::all(scope.filter.iter().cloned().chain([is_timeless]))), ..scope.clone() }
}

fn caveat(clock: &Clock) -> String {
    format!(
        "rows without a usable '{}' would fail, but are in no period and never recent; check them without `every` or \
         `recent`, and leave them out here with a filter",
        clock.name
    )
}
