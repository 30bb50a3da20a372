//! What a check's failed rows have in common, and how a column looks among them. It asks only for counts and
//! summaries, so it works alike on files and in a warehouse.

mod axis;
mod chance;
mod explain;
mod profile;
mod prune;
mod segment;
mod spans;

use std::sync::Arc;

pub use explain::{Explanation, explain};
pub use profile::{Profile, Side, profile};
pub use segment::{Kind, Segment};

use crate::backend::RowSet;
use crate::error::Result;
use crate::plan::{Expr, Rows, Selection};
use crate::run::Evidence;
use crate::runtime::Progress;

/// All the rows that the check evaluated. `None` where its failed rows are groups or a query's result.
pub fn evaluated_rows(evidence: &Evidence, progress: &Progress) -> Result<Option<Arc<dyn RowSet>>> {
    let selection = evidence.rows.selection();
    let all = || evidence.backend.select(Selection::new(selection.scope.clone(), Rows::All), progress);
    selection.is_source_rows().then(all).transpose()
}

/// `93%`. Only none is `0%`, and only all is `100%`.
pub fn percent(part: u64, whole: u64) -> String {
    let share = 100.0 * part as f64 / whole.max(1) as f64;
    match share {
        _ if part == 0 => "0%".to_owned(),
        _ if part >= whole => "100%".to_owned(),
        ..0.1 => "<0.1%".to_owned(),
        ..0.95 => format!("{share:.1}%"),
        99.0.. => format!("{}%", (share * 10.0).floor() / 10.0),
        _ => format!("{share:.0}%"),
    }
}

/// As [`RowSet::count_where`], in batches that no warehouse's limit on columns refuses.
fn count_each(rows: &dyn RowSet, conditions: &[Expr], progress: &Progress) -> Result<Vec<u64>> {
    let mut counts = Vec::with_capacity(conditions.len());
    for batch in conditions.chunks(1000) {
        counts.extend(rows.count_where(batch, progress)?);
    }
    Ok(counts)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_share_is_never_rounded_to_none_or_all() {
        let shown = [0, 1, 40, 800, 9_300, 9_900, 9_999, 10_000].map(|part| super::percent(part, 10_000));
        assert_eq!(shown, ["0%", "<0.1%", "0.4%", "8%", "93%", "99%", "99.9%", "100%"]);
    }
}
