//! A dataset's rows, opened without any check.

use super::Evidence;
use super::datasets::Opener;
use super::masking::MaskedBackends;
use crate::error::Result;
use crate::outcome::Highlight;
use crate::plan::{Rows, Scope, Selection};
use crate::runtime::Progress;
use crate::sql::bind::Datasets;
use crate::suite::Suite;

pub fn browse(suite: &Suite, dataset: &str, now: i64, progress: &Progress) -> Result<Evidence> {
    let opener = Opener::new(suite, &[], now, progress);
    let table = opener.table(dataset)?;
    let home = opener.backends().home(dataset);
    let rows = home.backend.select(Selection::new(Scope::whole(&table), Rows::All), progress)?;
    let mut evidence = Evidence { rows, highlight: Highlight::default(), backend: home.backend, style: home.style };
    MaskedBackends::default().mask_evidence(&mut evidence);
    Ok(evidence)
}
