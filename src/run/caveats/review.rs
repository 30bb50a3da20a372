//! Puts a planned check through every search for a caveat.

use super::expected::Expected;
use super::tested::Tested;
use super::timeless::failures_without_time;
use super::{dropped_offsets, local_times, midnight, near_keys, near_misses, null_words};
use super::{other_data, spellings, variables};
use crate::error::Result;
use crate::outcome::Status;
use crate::plan::{Origin, Rows, Type};
use crate::rules::{Context, Plan, RowPlan};
use crate::run::datasets::Opener;
use crate::run::groups::{Grouped, LatestTime};
use crate::suite::{Check, Suite};

pub struct Review<'a> {
    pub suite: &'a Suite,
    pub check: &'a Check,
    pub context: &'a Context<'a>,
    pub plan: &'a Plan,
    pub grouped: &'a Grouped,
    /// The rows that the check itself counts.
    pub counted: &'a [&'a Rows],
}

impl Review<'_> {
    /// The caveats that hold whatever the rows are, and the rows that decide on the others.
    pub fn run(&self, opener: &Opener, latest: &mut LatestTime) -> Result<(Vec<String>, Vec<Expected>)> {
        let Self { suite, check, context, plan, grouped, counted } = *self;
        let tested = Tested::of_check(context, plan, &grouped.grouping.fields, counted);
        let mut expected = self.expected(&tested)?;
        let mut caveats = tested.caveats()?;
        expected.extend(self.rows_without_time(latest)?);
        caveats.extend(other_data::caveats(suite, check, counted, opener));
        caveats.extend(context.caveats.take().into_iter().chain(variables::caveat(suite, check)));
        Ok((Vec::from_iter(caveats), expected))
    }

    fn expected(&self, tested: &Tested) -> Result<Vec<Expected>> {
        let Self { suite, check, context, plan, grouped, counted } = *self;
        let scope = &grouped.grouping.scope;
        let (deciding, mut selecting) = (tested.deciding(), tested.selecting());
        let mut expected = Expected::of_check(suite, check, scope, counted);
        expected.extend(tested.members(&deciding, check.on_empty == Some(Status::Pass)));
        expected.extend(near_misses::by_floats(&deciding, scope));
        expected.extend(spellings::by_spelling(&deciding, scope));
        expected.extend(spellings::by_letter_case(check, [&deciding, &selecting], scope));
        // Rows that a reference's target loses can only make it fail.
        if let Plan::Rows(RowPlan { rows: Rows::Orphaned { target, .. }, .. }) = plan
            && target.table.name != scope.table.name
            && !matches!(scope.table.origin, Origin::Query(_))
        {
            selecting.retain(|own| own.table.name != target.table.name || own.expr.ty != Type::Boolean);
        }
        expected.extend(midnight::expected((suite, check), (&selecting, counted), scope, context.setting.now));
        expected.extend(near_keys::expected(plan, scope, check.tolerance)?);
        expected.extend(local_times::expected(suite, check, context, &deciding)?);
        expected.extend(dropped_offsets::expected(&deciding)?);
        expected.extend(null_words::expected(&deciding, scope, plan));
        expected.extend(variables::expected(suite, check, scope));
        Ok(expected)
    }

    fn rows_without_time(&self, latest: &mut LatestTime) -> Result<Option<Expected>> {
        let Self { suite, check, context, plan, grouped, .. } = *self;
        let Some(clock) = &grouped.clock else { return Ok(None) };
        // Looking for such rows takes a pass over all periods, which a warehouse charges for.
        let is_worth_a_look = match check.division.recent {
            Some(_) => latest(clock)?.timeless_rows > 0,
            None => check.division.every.is_some() && suite.datasets[check.dataset].connection().is_none(),
        };
        Ok(failures_without_time(context, (check, plan), clock).filter(|_| is_worth_a_look))
    }
}
