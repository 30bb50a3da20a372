//! A row rule's verdict, and its first failed rows as Record anomalies.

use crate::backend::SampledRows;
use crate::error::Result;
use crate::outcome::fingerprint::{self, RowHash, RowHasher};
use crate::outcome::{Anomaly, Highlight, Record, Row, SampledRow};
use crate::plan::Value;
use crate::rules::{RowPlan, Tolerance, Verdict};
use crate::text::grouped;

pub struct Listing<'a> {
    pub check: &'a str,
    pub plan: &'a RowPlan,
    pub highlight: &'a Highlight,
    /// The position of the field whose value, where it has one, is the message.
    pub message_field: Option<usize>,
    /// Ends the other messages.
    pub suffix: &'a str,
    /// For a `dependency`, the value that each row's peers have.
    pub commonest: Vec<Option<Value>>,
}

impl Listing<'_> {
    pub fn anomalies(&self, failed: &SampledRows) -> Result<Vec<Anomaly>> {
        let (selection, highlight) = (failed.rows.selection(), self.highlight);
        let (table, columns) = (&selection.scope.table, highlight.columns());
        if failed.sample.is_empty() {
            return Ok(Vec::new());
        }
        let (hasher, sample) = (RowHasher::new(self.check, selection, highlight), &failed.sample);
        let mut blank = Row { place: None, cells: vec![Value::Null; table.all_fields().count()] };
        let hash = |own: &SampledRow| own.as_row(&mut blank, |row| hasher.hash_known(row, own.identity));
        let mut hashes = Vec::from_iter(sample.iter().map(|own| &**own).map(hash));
        fingerprint::add_written_keys(
            selection,
            |row, column| (sample[row].cell(column), sample[row].place.as_ref()),
            &mut hashes,
        )?;
        let anomaly = |index: usize, row: &Row, hash: RowHash| {
            let cell = |position: &usize| (table.field(*position).name.as_str(), &row.cells[*position]);
            let marked = columns.iter().filter(|position| highlight.marks(**position, &row.cells));
            let mut cells: Vec<(&str, &Value)> = marked.map(cell).collect();
            let own_message = self.message_field.map(|position| &row.cells[position]).filter(|value| !value.is_null());
            let own_message = own_message.map(Value::to_string).filter(|message| !message.is_empty());
            let record = Record {
                place: row.place.clone(),
                key: table.key.iter().map(cell).map(|(name, value)| (name.to_owned(), value.clone())).collect(),
                fields: cells.iter().map(|(name, _)| (*name).to_owned()).collect(),
                spelling: hash.spelling,
            };
            cells.extend(self.plan.mentioned.iter().map(cell));
            cells.extend(self.commonest.get(index).and_then(Option::as_ref).map(|value| (cells[0].0, value)));
            let message = own_message.unwrap_or_else(|| (self.plan.record)(&cells) + self.suffix);
            Anomaly { record: Some(record), ..Anomaly::new(message, fingerprint::to_text(hash.fingerprint)) }
        };
        Ok(hashes
            .into_iter()
            .enumerate()
            .map(|(index, hash)| sample[index].as_row(&mut blank, |row| anomaly(index, row, hash)))
            .collect())
    }
}

pub fn row_verdict(plan: &RowPlan, tolerance: Tolerance, failed: u64, evaluated: u64) -> Verdict {
    let total = u128::from(evaluated.max(1));
    let thousandths = (u128::from(failed) * 200_000 + total) / (2 * total);
    let share = format!("{}.{:03}%", thousandths / 1000, thousandths % 1000);
    Verdict {
        value: Value::count(failed),
        shown_value: format!("{} of {}", grouped(failed), grouped(evaluated)),
        shown_bound: tolerance.shown(),
        excess: failed.checked_sub(tolerance.allowance(evaluated)).filter(|over| *over > 0).map(|over| over as f64),
        message: format!("For {}, {share} of {evaluated} records ({failed}) {}", plan.subject, plan.fault),
        ..Verdict::default()
    }
}
