//! Where the user is and what can be done there, for the footer.

use super::{App, ChartView, Fetch, Pane, RowsKind, Topic};
use crate::outcome::Status;
use crate::plan::RowShape;
use crate::tui::jobs::Lane;
use crate::tui::keys::{Place, When};

impl App {
    pub fn place(&self) -> Place {
        if let Some(prompt) = &self.prompt {
            return if prompt.question.is_condition() { Place::ConditionPrompt } else { Place::Prompt };
        }
        match (self.overlay.as_ref().map(|overlay| overlay.topic), self.focus) {
            (Some(Topic::Sql), _) => Place::Sql,
            (Some(Topic::Detail), _) => Place::Detail,
            (Some(Topic::Explain), _) => Place::Explain,
            (Some(Topic::Profile), _) => Place::Profile,
            (Some(Topic::Columns), _) => Place::Columns,
            (Some(Topic::Statuses | Topic::Draft), _) => Place::Menu,
            (Some(Topic::Help | Topic::About | Topic::Summary), _) => Place::Reading,
            (None, Pane::Datasets) => Place::Datasets,
            (None, Pane::Checks) => Place::Checks,
            (None, Pane::Anomalies) => Place::Anomalies,
            (None, Pane::Rows) => Place::Rows,
        }
    }

    /// The work that Esc would stop. A page of a file comes too soon to be worth it.
    pub fn cancellable(&self) -> Option<Lane> {
        let page = self.board.is_remote().then_some(Lane::Page);
        let lanes = [Some(Lane::Query), page, Some(Lane::Export), Some(Lane::Run)];
        lanes.into_iter().flatten().find(|lane| self.jobs.can_cancel(*lane))
    }

    pub fn is(&self, when: When) -> bool {
        let (entry, grid) = (self.board.current(), self.records.grid());
        let sheet = self.overlay.as_ref().and_then(|overlay| overlay.sheet.as_ref());
        let is_across_checks = grid.is_some_and(|grid| matches!(grid.content.kind, RowsKind::Worst | RowsKind::Target));
        let decidable = self.store.is_some() && !(is_across_checks && self.focus == Pane::Rows);
        let (chart, has_chart) = (self.shown_chart(), self.records.chart.is_some());
        let over_time = chart.filter(|state| state.view != ChartView::Bars && state.chart.last_step() > 0);
        let point_has_rows = || chart.is_some_and(|state| state.chart.has_rows(state.at));
        match when {
            When::PointRows => point_has_rows(),
            When::Periods => over_time.is_some(),
            When::EarlierFailure => over_time
                .is_some_and(|state| state.chart.failing_steps.first().is_some_and(|first| *first < state.at.step)),
            When::Signals => chart.is_some_and(|state| {
                state.view == ChartView::Timeline && state.chart.lines_of_group(state.at.line).len() > 1
            }),
            When::Groups => chart.is_some_and(|state| state.chart.has_groups() && state.chart.lines.len() > 1),
            When::Fields => chart.is_some_and(|state| state.chart.map_rows.len() > 1),
            When::OtherChart(view) => chart.is_some_and(|state| state.other_view() == Some(view)),
            When::FailedRowsElsewhere => {
                chart.is_some() && self.board.evidence().is_some_and(|found| found.rows.count() > 0)
            }
            When::PointAnomaly => decidable && self.point_anomaly().is_some(),
            When::ShownAnomaly if self.grouped_chart().is_some() => self.is(When::PointAnomaly),
            When::ShownAnomaly => self.is(When::Anomalies),
            When::Explainable if has_chart => self.records.chart.as_ref().is_some_and(|state| {
                state.chart.check.evidence.is_some()
                    && state.chart.group_fails(state.at)
                    && state.chart.has_rows(state.at)
            }),
            When::Reconciled => self.offers_differences(),
            When::Differences => self.shown_diff().is_some() && self.is(When::Rows),
            When::Always => true,
            When::Busy => self.cancellable().is_some(),
            When::Sql => grid.is_some() || point_has_rows(),
            When::Rows => grid.is_some_and(|grid| grid.len() > 0),
            When::Unfetched => {
                self.is(When::Rows) && grid.is_some_and(|g| g.fetch != Fetch::Allowed && g.current().is_none())
            }
            When::NoRows => grid.is_none() && !has_chart && entry.is_some_and(|entry| entry.run.is_some()),
            When::RowsElsewhere => (self.is(When::NoRows) || chart.is_some()) && self.board.any_evidence().is_some(),
            When::OtherRows => self.records.is_derived(),
            When::AllRows => self.records.stack.iter().any(|grid| grid.content.kind == RowsKind::All),
            When::Duplicates => grid
                .filter(|grid| grid.len() > 0)
                .is_some_and(|grid| matches!(grid.content.rows.shape(), RowShape::Value { .. })),
            When::Explainable => {
                let has_failures = self.board.evidence().is_some_and(|evidence| evidence.rows.count() > 0);
                let has_segments = matches!(self.explanation(), Some(Ok(found)) if !found.segments.is_empty());
                has_failures
                    && (!self.records.is_derived() || self.explained_grid().is_some())
                    && (has_segments || !self.is(When::QueryRows))
            }
            When::QueryRows => grid.filter(|grid| grid.len() > 0).is_some_and(|grid| {
                !matches!(grid.content.rows.shape(), RowShape::Source | RowShape::Difference)
                    && grid.content.rows.selection().repeated_rows().is_none()
            }),
            When::Choices => sheet.is_some_and(|sheet| !sheet.choices.is_empty()),
            When::Anomalies => decidable && !self.board.anomalies().is_empty(),
            When::Undecided => decidable && entry.is_some_and(|entry| entry.active().next().is_some()),
            When::UndecidedWhole => self.is(When::Undecided) && self.grouped_chart().is_none(),
            When::RowAnomaly => {
                let is_one_row = |scope: super::DecisionScope| !scope.rows.is_empty() || self.row_anomaly().is_some();
                self.cursor_scope().is_ok_and(is_one_row)
            }
            When::Marked => self.has_marks(),
            When::Segment => {
                self.chosen_segment().is_some() && self.decision_scope().is_ok_and(|scope| scope.set.is_some())
            }
            When::NarrowedRows => self.narrowed_grid().is_some() && self.rows_on_screen().is_ok(),
            When::StandingDecisions => entry.is_some_and(|entry| !entry.review.coverage.standing.is_empty()),
            When::MixedStatuses => {
                let is_mixed = |entry: &super::CheckState| {
                    let (all, counts) = (entry.anomalies().len() as u64, entry.changes());
                    counts.decided < all && counts.new < all && counts.open < all
                };
                grid.is_some_and(|grid| grid.content.kind == RowsKind::Failed) && entry.is_some_and(is_mixed)
            }
            When::Draft => self.draft.is_some(),
            When::Undoable => self.undoable > 0,
            When::Searched => self.search.is_some(),
            When::Broken => self.broken.is_some() || entry.is_some_and(|entry| entry.status() == Some(Status::Error)),
            When::Fixable => self.is(When::Broken) && self.is(When::Saved),
            When::Unsaved => self.suggestion.as_ref().is_some_and(|suggestion| suggestion.text.is_some()),
            When::Saved => self.suggestion.is_none(),
            When::FailingOnly => self.board.failing_only,
            When::Folded => self.board.folded_incident().is_some(),
            When::Unfolded => {
                self.board.selected().is_some_and(|check| self.board.incidents.of(check).is_some())
                    && !self.is(When::Folded)
            }
            When::Rankable => {
                let checks = self.board.of_dataset(self.board.shown_dataset()).filter(|(_, entry)| entry.is_failing());
                checks
                    .filter(|(_, entry)| entry.run.as_ref().is_some_and(|run| run.outcome.failed_rows > Some(0)))
                    .count()
                    > 1
            }
            When::Referring => self.is(When::Rows) && self.reference_at_cursor().is_some(),
            When::Zoomed => self.zoomed,
            When::Scrolls => sheet.is_some_and(|sheet| sheet.lines.len() + 2 > usize::from(self.layout.body.height)),
            When::Unasked => self.board.is_remote() && self.overlay.as_ref().is_some_and(|open| open.asked.is_none()),
        }
    }
}
