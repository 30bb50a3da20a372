//! A diff's verdict, its marks, and its first differences as Record anomalies.

use crate::backend::SampledRows;
use crate::outcome::fingerprint::{self, RowHasher};
use crate::outcome::{Anomaly, CellTest, DiffSummary, Highlight, Mark, Record, Row, Wording};
use crate::plan::{Change, Diff, OWN, TARGET, Value};
use crate::rules::{RowPlan, Verdict};
use crate::run::records::row_verdict;
use crate::suite::Check;
use crate::text::counted;

/// The cells that one message spells out.
const NAMED_CELLS: usize = 3;

pub struct JudgedDiff {
    pub verdict: Verdict,
    pub anomalies: Vec<Anomaly>,
    /// The keys that could have failed.
    pub evaluated: u64,
    /// Whether there were keys, and none of them could have.
    pub is_unjudged: bool,
}

/// Both cells of each field that differs, the most changed field first.
pub fn highlight(diff: &Diff, summary: &DiffSummary) -> Highlight {
    let marks = summary.fields.iter().flat_map(|field| {
        let differs = (diff.flag_column(field.position), CellTest::having(&Value::Boolean(true)));
        [OWN, TARGET].map(|side| Mark { column: diff.value_column(field.position, side), when: vec![differs.clone()] })
    });
    Highlight::of_marks(marks)
}

/// `suffix` ends each message.
pub fn judge(
    check: &Check,
    (plan, diff): (&RowPlan, &Diff),
    (found, highlight): (&SampledRows, &Highlight),
    summary: &DiffSummary,
    suffix: &str,
) -> JudgedDiff {
    let (counts, selection) = (&summary.counts, found.rows.selection());
    let total = |chosen: &dyn Fn(Change) -> bool| {
        counts.same
            + Change::ALL.into_iter().filter(|change| chosen(*change)).map(|change| counts.of(change)).sum::<u64>()
    };
    // Rows that are free to come and go must not make a share of failures look smaller.
    let evaluated = total(&|change| change == Change::Changed || diff.fails(change));
    let mut verdict = row_verdict(plan, check.tolerance, found.rows.count(), evaluated);
    verdict.diff = Some(summary.clone());
    let is_unjudged = evaluated == 0 && total(&|_| true) > 0;
    if is_unjudged {
        verdict.notes.push("the two sides have no key in common, and `changes` allows that".to_owned());
    }

    if counts.of(Change::Repeated) > 1 && 2 * counts.of(Change::Repeated) > total(&|_| true) {
        let names = Vec::from_iter(diff.keys[..diff.shown_keys].iter().map(|key| key.field.name.as_str())).join(", ");
        verdict.notes.push(format!("most values of the key {names} repeat, so it may need another field"));
    }

    let hasher = RowHasher::new(&check.id, selection, highlight);
    let names = [selection.scope.table.name.as_str(), summary.target_dataset.as_str()];
    let columns = Vec::from_iter(diff.columns());
    let anomaly = |row: &Row| {
        let hash = hasher.hash(row);
        let mut masked = row.clone();
        masked
            .cells
            .iter_mut()
            .zip(&columns)
            .filter(|(_, column)| column.is_sensitive)
            .for_each(|(cell, _)| cell.mask());
        let key =
            (1..=diff.shown_keys).map(|position| (columns[position].name.clone(), masked.cells[position].clone()));
        let changed =
            (0..diff.fields.len()).filter(|field| row.cells[diff.flag_column(*field)] == Value::Boolean(true));
        let changed = Vec::from_iter(changed);
        let fields = changed.iter().flat_map(|field| &diff.fields[*field].columns).map(|column| column.name.clone());
        let record = Record { place: None, key: key.collect(), fields: fields.collect(), spelling: hash.spelling };
        let mut words = message(diff, row, &changed, names) + suffix;
        let wording = Wording::mask(&mut words, message(diff, &masked, &changed, names) + suffix);
        Anomaly { record: Some(record), wording, ..Anomaly::new(words, fingerprint::to_text(hash.fingerprint)) }
    };
    let anomalies = found.sample.iter().map(|row| anomaly(&row.to_row(columns.len()))).collect();
    JudgedDiff { verdict, anomalies, evaluated: if is_unjudged { total(&|_| true) } else { evaluated }, is_unjudged }
}

fn message(diff: &Diff, row: &Row, changed: &[usize], [own, target]: [&str; 2]) -> String {
    let noun = if diff.is_keyed { "key" } else { "row" };
    let more = if diff.is_keyed || !diff.counts_copies { "is only in" } else { "is there once more in" };
    match Change::of_cell(&row.cells[Diff::CHANGE_COLUMN]) {
        Some(Change::Removed) => format!("Removed: the {noun} {more} {own}"),
        Some(Change::Added) => format!("Added: the {noun} {more} {target}"),
        Some(Change::Repeated) => format!("Repeated: several rows of {own} or of {target} have the key"),
        _ if changed.is_empty() => "Changed: the warehouse finds a difference in digits that are not shown".to_owned(),
        _ => {
            let cell = |field: &usize| {
                let [from, to] = [OWN, TARGET].map(|side| row.cells[diff.value_column(*field, side)].quoted());
                format!("'{}' from {from} to {to}", diff.fields[*field].names[OWN])
            };
            let mut cells: Vec<String> = changed.iter().take(NAMED_CELLS).map(cell).collect();
            let rest = changed.len().saturating_sub(NAMED_CELLS) as u64;
            cells.extend((rest > 0).then(|| format!("and {}", counted(rest, "more field"))));
            format!("Changed: {}", cells.join(", "))
        }
    }
}
