//! The differences between two sets of rows, in bounded memory.
//!
//! Each side is read once to hash its rows, which clears those that the other side has too. Only the rest are read
//! again, put in order of their keys, and compared as typed values.

mod filter;
mod hash;
mod json;
mod pair;
mod result;
mod screen;
mod side;

use std::time::Instant;

pub use result::Differences;
pub use side::DiffInput;
use side::SideReader;

use crate::backend::mismatch;
use crate::error::Result;
use crate::plan::{OWN, Rows, Selection, TARGET};
use crate::runtime::Progress;

/// The selection is a diff's, and `inputs` has the rows of its two scopes.
pub fn differences(selection: &Selection, inputs: [DiffInput; 2], progress: &Progress) -> Result<Differences> {
    let Rows::Differences { target, diff } = &selection.rows else { return Err(mismatch()) };
    let [own, theirs] = inputs;
    let sides = [
        SideReader::new(own, &selection.scope, diff, OWN, progress)?,
        SideReader::new(theirs, target, diff, TARGET, progress)?,
    ];
    let started = Instant::now();
    let range_rows = pair::rows_per_range(diff);
    let screened = screen::screen(&sides, diff, range_rows, progress)?;
    let left: u64 = screened.uncleared.iter().map(|rows| rows.len()).sum();
    log::debug!("hashes cleared {} pairs of rows and left {left} rows in {:.3?}", screened.same, started.elapsed());
    let mut found = pair::pair(&sides, diff, &screened, range_rows, progress)?;
    found.counts.same += screened.same;
    log::debug!("found {} differences in {:.3?}", found.rows.count(), started.elapsed());
    Ok(found)
}
