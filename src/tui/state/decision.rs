//! What a deciding key would take here: exactly what the cursor, the marks or the narrowing show.

use std::sync::Arc;

use super::{App, Grid, Pane, RowsKind, Topic};
use crate::backend::RowSet;
use crate::error::{Error, Result, fail};
use crate::insight::Segment;
use crate::outcome::Row;
use crate::plan::Rows;
use crate::run::CheckRun;
use crate::text::{counted, grouped};
use crate::triage::{Store, has_rows_by_group};

/// Some of a check's anomalies and failed rows.
#[derive(Clone)]
pub struct DecisionScope {
    pub check: Arc<CheckRun>,
    pub anomalies: Vec<usize>,
    /// These have no Record anomaly.
    pub rows: Vec<Row>,
    pub set: Option<RowsInScope>,
    /// Whether it is the check as a whole.
    pub is_whole: bool,
}

/// All of these rows, or those of them in a segment.
#[derive(Clone)]
pub struct RowsInScope {
    pub rows: Arc<dyn RowSet>,
    pub segment: Option<Segment>,
    /// What picks them out, in words.
    pub trail: Vec<String>,
}

impl DecisionScope {
    fn of(check: &Arc<CheckRun>, anomalies: Vec<usize>) -> Self {
        Self { check: check.clone(), anomalies, rows: Vec::new(), set: None, is_whole: false }
    }

    /// In rows, but for a check's groups and periods.
    pub fn count(&self) -> u64 {
        let outcome = &self.check.outcome;
        let is_whole_shape = |at: &usize| outcome.anomalies[*at].record.is_none() && self.check.grouping.is_none();
        match (&self.set, outcome.failed_rows) {
            (Some(set), _) => set.segment.as_ref().map_or(set.rows.count(), |segment| segment.failed_rows),
            (None, Some(rows @ 1..)) if self.anomalies.iter().any(is_whole_shape) => rows,
            _ => (self.anomalies.len() + self.rows.len()) as u64,
        }
    }

    /// `3 anomalies of reachable`, `2025-12-01 of volume`, `43 rows of reachable where source = 'kiosk'`.
    pub fn words(&self) -> String {
        self.words_for(self.count())
    }

    /// Where only so many of its rows were taken.
    pub fn words_for(&self, rows: u64) -> String {
        let id = &self.check.outcome.id;
        match &self.set {
            Some(set) if !set.trail.is_empty() => {
                return format!("{} of {id} where {}", counted(rows, "row"), set.trail.join(" and "));
            }
            None if self.rows.is_empty() => {}
            _ => return format!("{} of {id}", counted(rows, "row")),
        }
        if let [only] = self.anomalies[..]
            && let Some(failure) = &self.check.outcome.anomalies[only].group
        {
            let values = failure.period.iter().chain(failure.group.iter().map(|(_, value)| value));
            let place =
                Vec::from_iter(values.map(|value| if value.is_null() { value.quoted() } else { value.to_string() }))
                    .join(", ");
            if !place.is_empty() {
                return format!("{place} of {id}");
            }
        }
        let (anomalies, rows) = (self.anomalies.len() as u64, self.count());
        let behind =
            if rows == anomalies { String::new() } else { format!(", with its {}", counted(rows, "failed row")) };
        format!("{} {} of {id}{behind}", grouped(anomalies), if anomalies == 1 { "anomaly" } else { "anomalies" })
    }
}

impl App {
    pub fn decisions(&self) -> Result<Store> {
        let unsaved = || Error::new("decisions are kept beside a suite").with_help("press w to save this one first");
        self.store.clone().ok_or_else(unsaved)
    }

    pub fn whole_check(&self) -> Result<DecisionScope> {
        self.decisions()?;
        let check = self.board.finished()?;
        if check.outcome.anomalies.is_empty() {
            fail!("the check '{}' has no anomalies to decide on", check.outcome.id);
        }
        Ok(DecisionScope { is_whole: true, ..DecisionScope::of(check, (0..check.outcome.anomalies.len()).collect()) })
    }

    /// Of the whole check, what has no status yet.
    pub fn active_part(&self, mut scope: DecisionScope) -> DecisionScope {
        if scope.is_whole {
            scope.anomalies = self.board.current().iter().flat_map(|entry| entry.active()).collect();
        }
        scope
    }

    pub fn has_marks(&self) -> bool {
        !self.board.marked.is_empty()
            || !self.board.marked_rows.is_empty()
            || self.records.grid().is_some_and(|grid| grid.is_marked)
    }

    pub fn clear_marks(&mut self) {
        self.board.marked.clear();
        self.board.marked_rows.clear();
        self.records.stack.iter_mut().for_each(|grid| grid.is_marked = false);
    }

    pub fn decision_scope(&self) -> Result<DecisionScope> {
        let whole = self.whole_check()?;
        let check = &whole.check;
        if self.records.grid().is_some_and(|grid| grid.is_marked) {
            return self.rows_on_screen();
        }
        if self.has_marks() {
            let marked = DecisionScope::of(check, self.board.marked.iter().copied().collect());
            return Ok(DecisionScope { rows: self.board.marked_rows.clone(), ..marked });
        }
        match (self.overlay.as_ref().map(|overlay| overlay.topic), self.focus) {
            (Some(Topic::Explain), _) => self.explained_scope(),
            (Some(Topic::Sql), _) if self.narrowed_grid().is_some() => self.rows_on_screen(),
            (Some(Topic::Sql), _) if self.grouped_chart().is_some() => self.point_scope(),
            (Some(Topic::Sql), _) | (None | Some(Topic::About), Pane::Datasets | Pane::Checks) => Ok(whole),
            (None | Some(Topic::About), Pane::Anomalies) => Ok(DecisionScope::of(check, vec![self.board.anomaly.at])),
            (None | Some(Topic::About), Pane::Rows) | (Some(Topic::Detail), _) => self.cursor_scope(),
            (Some(_), _) => {
                fail!("this sheet shows nothing to decide on", help = "open its rows with Enter, or close it with Esc")
            }
        }
    }

    /// The grid on screen, if it is narrowed.
    pub fn narrowed_grid(&self) -> Option<&Grid> {
        self.records.grid().filter(|grid| !grid.content.trail.is_empty())
    }

    /// Whether single failed rows of the selected check can be decided on.
    fn decides_on_rows(&self) -> bool {
        self.board
            .run()
            .is_some_and(|check| check.evidence.is_some() && (check.grouping.is_none() || has_rows_by_group(check)))
    }

    /// What the cursor of pane 4 is on.
    pub fn cursor_scope(&self) -> Result<DecisionScope> {
        let whole = self.whole_check()?;
        let is_on_rows =
            self.decides_on_rows() && self.narrowed_grid().is_some_and(|grid| grid.content.kind == RowsKind::Failed);
        if self.grouped_chart().is_some() && !is_on_rows {
            return self.point_scope();
        }
        let has_rows = whole.check.outcome.failed_rows > Some(0);
        let Some(grid) = self.records.grid().filter(|_| has_rows) else { return Ok(whole) };
        let scope = DecisionScope::of(&whole.check, Vec::new());
        if let Some(value) = &grid.content.opened_from {
            return Ok(DecisionScope { rows: vec![value.clone()], ..scope });
        }
        let row = self.row()?;
        match grid.key(grid.cursor.at).map(|key| (key.listed, key.shape)) {
            Some((Some(anomaly), _)) => Ok(DecisionScope { anomalies: vec![anomaly], ..scope }),
            Some((None, Some(_))) => Ok(DecisionScope { rows: vec![row.clone()], ..scope }),
            _ => fail!("this row has no anomaly of its own", help = "press A to acknowledge the whole check"),
        }
    }

    /// All rows of the grid, which must be failed rows.
    pub fn rows_on_screen(&self) -> Result<DecisionScope> {
        let (whole, content) = (self.whole_check()?, &self.grid()?.content);
        if content.kind != RowsKind::Failed || !self.decides_on_rows() {
            fail!("these are not the check's own failed rows", help = "go back to those with Esc");
        }
        if content.rows.count() == 0 {
            fail!("there are no rows here");
        }
        let set = RowsInScope { rows: content.unsorted.clone(), segment: None, trail: content.trail.clone() };
        Ok(DecisionScope { set: Some(set), ..DecisionScope::of(&whole.check, Vec::new()) })
    }

    /// The segment under the cursor of the explanation.
    pub fn chosen_segment(&self) -> Option<&Segment> {
        let overlay = self.overlay.as_ref().filter(|overlay| overlay.topic == Topic::Explain)?;
        self.explanation()?.as_ref().ok()?.segments.get(overlay.choice)
    }

    fn explained_scope(&self) -> Result<DecisionScope> {
        let whole = self.whole_check()?;
        let is_grouped = self.grouped_chart().is_some();
        if is_grouped && !self.decides_on_rows() {
            return self.point_scope();
        }
        let Some(explanation) = self.explanation() else { fail!("the explanation has not come yet") };
        let subject = explanation.as_ref().map_err(Clone::clone)?.subject.rows.clone();
        let are_failed_rows = subject.selection().rows != Rows::All
            && subject.selection().fields() == whole.check.evidence()?.rows.selection().fields();
        match (self.chosen_segment(), self.explained_grid()) {
            (Some(segment), narrowed) if are_failed_rows => {
                let trail = narrowed.iter().flat_map(|grid| grid.content.trail.clone()).chain([segment.label()]);
                let set = RowsInScope { rows: subject, segment: Some(segment.clone()), trail: trail.collect() };
                Ok(DecisionScope { set: Some(set), ..DecisionScope::of(&whole.check, Vec::new()) })
            }
            (None, Some(_)) => self.rows_on_screen(),
            _ if is_grouped => self.point_scope(),
            (Some(_), _) => fail!(
                "this segment is made of other rows than the check's failed ones",
                help = "close it with Esc, narrow those with &, and press A"
            ),
            (None, None) => Ok(whole),
        }
    }

    /// The anomaly of the group and period on screen.
    pub fn point_scope(&self) -> Result<DecisionScope> {
        let Some(state) = &self.records.chart else { fail!("this check has no groups or periods") };
        let (chart, is_explained) =
            (&state.chart, self.overlay.as_ref().is_some_and(|open| open.topic == Topic::Explain));
        let Some(at) = (if is_explained { Some(state.at) } else { self.shown_point() }) else {
            fail!(
                "these rows are not those of one group or period",
                help = "press Esc and choose one, or A to acknowledge the whole check"
            );
        };
        match chart.anomaly(at) {
            Some(anomaly) => Ok(DecisionScope::of(&self.whole_check()?.check, vec![anomaly])),
            None if chart.group_fails(at) => {
                fail!(
                    "{} has no anomaly of its own",
                    chart.place_words(at),
                    help = "raise max_record_anomalies to list it"
                )
            }
            None => fail!("{} does not fail, so there is nothing to decide", chart.place_words(at)),
        }
    }
}
