//! From a reconciliation to where its two sides differ: by key, or else by period or category.

use std::sync::Arc;

use super::compare::compare;
use super::judge::highlight;
use super::sides::ReconciledSides;
use crate::backend::RowSet;
use crate::error::Result;
use crate::outcome::{DiffSummary, Highlight};
use crate::plan::{Change, Diff, Expr, OWN, Rows, Selection, TARGET, Table};
use crate::rules::{DiffOptions, diffs_of_totals, plan_diff};
use crate::run::masking::masked_rows;
use crate::runtime::Progress;

/// A field with more values than this is no category.
const MOST_GROUPS: u64 = 5000;

pub struct SideDifferences {
    pub rows: Arc<dyn RowSet>,
    pub highlight: Highlight,
    pub summary: DiffSummary,
}

impl ReconciledSides {
    pub fn differences(&self, progress: &Progress) -> Result<SideDifferences> {
        let options = DiffOptions { rename: self.fields.clone(), is_lenient: true, ..DiffOptions::default() };
        let found = if let Some(options) = self.with_key(options.clone()) {
            self.by_key(&options, progress)?
        } else if let Some(found) = self.by_group(progress)? {
            found
        } else {
            let fields = self.fields.iter().map(|(name, _)| name.clone()).collect();
            let whole_rows = DiffOptions { key: Some(Vec::new()), fields, ..options };
            self.compared(&Arc::new(plan_diff(&whole_rows, self.tables())?.0), progress)?
        };
        Ok(SideDifferences { rows: masked_rows(found.rows), ..found })
    }

    fn tables(&self) -> [&Table; 2] {
        self.measured.each_ref().map(|side| &*side.scope.table)
    }

    /// Where both sides have a key: by the names that both know, or else by position.
    fn with_key(&self, mut options: DiffOptions) -> Option<DiffOptions> {
        let tables = self.tables();
        let [own, theirs] =
            tables.map(|table| Vec::from_iter(table.key.iter().map(|at| table.field(*at).name.clone())));
        if own.is_empty() || own.len() != theirs.len() {
            return None;
        }
        if !own.iter().all(|name| tables[TARGET].position(name).is_ok_and(|at| tables[TARGET].key.contains(&at))) {
            // Keys that name other columns of the other side are of different things, such as orders and payments.
            let is_known = |names: &[String], table: &Table| names.iter().any(|name| table.position(name).is_ok());
            if is_known(&own, tables[TARGET]) || is_known(&theirs, tables[OWN]) {
                return None;
            }
            options.rename.extend(own.iter().cloned().zip(theirs));
        }
        Some(DiffOptions { key: Some(own), ..options })
    }

    fn compared(&self, diff: &Arc<Diff>, progress: &Progress) -> Result<SideDifferences> {
        let rows = Rows::Differences { target: self.measured[TARGET].scope.clone(), diff: diff.clone() };
        let (rows, summary) = compare(&Selection::new(self.measured[OWN].scope.clone(), rows), &self.places, progress)?;
        Ok(SideDifferences { rows, highlight: highlight(diff, &summary), summary })
    }

    /// The differences that bear on the check's number: rows that one side lacks, and changes in its fields.
    fn by_key(&self, options: &DiffOptions, progress: &Progress) -> Result<SideDifferences> {
        let (own, diff) = (self.tables()[OWN], Arc::new(plan_diff(options, self.tables())?.0));
        let mut found = self.compared(&diff, progress)?;
        let is_measured = |field: &usize| {
            self.fields.iter().any(|(name, _)| own.position(name) == own.position(&diff.fields[*field].names[OWN]))
        };
        if found.summary.fields.iter().any(|field| !is_measured(&field.position)) {
            let measured = (0..diff.fields.len()).filter(is_measured).map(|field| diff.is_changed_in(field));
            let bears = Expr::any([diff.is(Change::Changed).negated()].into_iter().chain(measured));
            found.rows = found.rows.narrowed(bears, progress)?;
            found.summary.counts.changes[Change::Changed as usize] =
                found.rows.count_where(&[diff.is(Change::Changed)], progress)?[0];
            found.summary.fields.sort_by_key(|field| !is_measured(&field.position));
            found.highlight = highlight(&diff, &found.summary);
            found.summary.fields.retain(|field| is_measured(&field.position));
        }
        Ok(found)
    }

    /// By the field under which the smallest share of the groups differs.
    fn by_group(&self, progress: &Progress) -> Result<Option<SideDifferences>> {
        let mut best: Option<(f64, SideDifferences)> = None;
        for diff in diffs_of_totals(self.measured.each_ref())? {
            // One that fails has too many groups, as a rule.
            let Ok(found) = self.compared(&Arc::new(diff), progress) else { continue };
            let (differing, groups) = (found.rows.count(), found.rows.count() + found.summary.counts.same);
            let share = differing as f64 / groups as f64;
            if differing > 0
                && (2..=MOST_GROUPS).contains(&groups)
                && best.as_ref().is_none_or(|(least, _)| share < *least)
            {
                best = Some((share, found));
            }
        }
        progress.check().map(|()| best.map(|(_, found)| found))
    }
}
