//! From a reconciliation to the rows in which its two sides differ.

use std::sync::Arc;

use super::compare::compare;
use super::judge::highlight;
use crate::backend::RowSet;
use crate::error::Result;
use crate::outcome::{DiffSummary, Highlight};
use crate::plan::{Change, Expr, OWN, Rows, Scope, Selection, TARGET};
use crate::rules::{DiffOptions, plan_diff};
use crate::run::masking::masked_rows;
use crate::run::place::Place;
use crate::runtime::Progress;
use crate::suite::Check;

#[derive(Clone)]
pub struct ReconciledSides {
    pub scopes: [Scope; 2],
    pub places: [Place; 2],
    /// The fields that the check measures, each with its name in the target.
    pub fields: Vec<(String, String)>,
}

pub struct SideDifferences {
    pub rows: Arc<dyn RowSet>,
    pub highlight: Highlight,
    pub summary: DiffSummary,
}

impl ReconciledSides {
    pub fn new(check: &Check, scopes: [&Scope; 2], places: [Place; 2]) -> Self {
        let theirs = if check.target_fields.is_empty() { &check.fields } else { &check.target_fields };
        let fields = check.fields.iter().cloned().zip(theirs.iter().cloned()).collect();
        Self { scopes: scopes.map(Scope::clone), places, fields }
    }

    /// The differences that bear on the check's number: rows that one side lacks, and changes in its fields.
    pub fn differences(&self, progress: &Progress) -> Result<SideDifferences> {
        let tables = self.scopes.each_ref().map(|scope| &*scope.table);
        let names =
            |side: usize| Vec::from_iter(tables[side].key.iter().map(|at| tables[side].field(*at).name.clone()));
        let is_shared = |key: &Vec<String>| {
            !key.is_empty() && key.iter().all(|name| tables.iter().all(|table| table.position(name).is_ok()))
        };
        let mut options = DiffOptions { rename: self.fields.clone(), is_lenient: true, ..DiffOptions::default() };
        let key = match [names(OWN), names(TARGET)].into_iter().find(is_shared) {
            Some(key) => key,
            None if names(OWN).len() == names(TARGET).len() => {
                options.rename.extend(names(OWN).into_iter().zip(names(TARGET)));
                names(OWN)
            }
            None => Vec::new(),
        };
        if key.is_empty() {
            options.fields = self.fields.iter().map(|(name, _)| name.clone()).collect();
        }
        let diff = Arc::new(plan_diff(&DiffOptions { key: Some(key), ..options }, tables)?.0);
        let rows = Rows::Differences { target: self.scopes[TARGET].clone(), diff: diff.clone() };
        let (mut rows, mut summary) = compare(&Selection::new(self.scopes[OWN].clone(), rows), &self.places, progress)?;

        let is_measured = |field: usize| {
            self.fields
                .iter()
                .any(|(name, _)| tables[OWN].position(name) == tables[OWN].position(&diff.fields[field].names[OWN]))
        };
        if summary.fields.iter().any(|field| !is_measured(field.position)) {
            summary.fields.sort_by_key(|field| !is_measured(field.position));
            let measured =
                (0..diff.fields.len()).filter(|field| is_measured(*field)).map(|field| diff.is_changed_in(field));
            rows =
                rows.narrowed(Expr::any([diff.is(Change::Changed).negated()].into_iter().chain(measured)), progress)?;
            summary.counts.changes[Change::Changed as usize] =
                rows.count_where(&[diff.is(Change::Changed)], progress)?[0];
        }
        let highlight = highlight(&diff, &summary);
        summary.fields.retain(|field| is_measured(field.position));
        Ok(SideDifferences { rows: masked_rows(rows), highlight, summary })
    }
}
