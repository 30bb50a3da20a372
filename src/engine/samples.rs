//! The first rows of many sets, from one reading of their data.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use roaring::RoaringBitmap;

use super::rows::LocalRows;
use crate::backend::RowSet;
use crate::error::{Error, Result};
use crate::outcome::fingerprint::Identifying;
use crate::outcome::{Row, SampledRow};
use crate::plan::Sample;
use crate::runtime::Progress;
use crate::text::counted;

type Wanted<'a> = (&'a LocalRows, &'a Sample);

pub fn samples(wanted: &[Wanted], progress: &Progress) -> Vec<Result<Vec<Arc<SampledRow>>>> {
    let mut by_data: BTreeMap<*const (), Vec<usize>> = BTreeMap::new();
    for (index, (set, _)) in wanted.iter().enumerate() {
        by_data.entry(set.data_identity()).or_default().push(index);
    }
    let mut samples = vec![Ok(Vec::new()); wanted.len()];
    for sharing in by_data.into_values() {
        let fetched = fetch(&Vec::from_iter(sharing.iter().map(|index| wanted[*index])), progress);
        for index in sharing {
            let (rows, (set, sample)) = (fetched.as_ref().map_err(Error::clone), wanted[index]);
            samples[index] = rows.map(|rows| set.firsts(sample.rows).iter().map(|row| rows[&row].clone()).collect());
        }
    }
    samples
}

/// The sets all have the same data.
fn fetch(wanted: &[Wanted], progress: &Progress) -> Result<HashMap<u32, Arc<SampledRow>>> {
    let (mut rows, mut columns) = (RoaringBitmap::new(), HashMap::<usize, RoaringBitmap>::new());
    // For each row, the samples that have it.
    let mut askers: HashMap<u32, Vec<&Sample>> = HashMap::new();
    for (set, sample) in wanted {
        let (own, read) = (set.firsts(sample.rows), sample.columns.iter().map(|column| *column as u32).collect());
        set.parts_with(&own).into_iter().for_each(|part| *columns.entry(part).or_default() |= &read as &RoaringBitmap);
        own.iter().for_each(|row| askers.entry(row).or_default().push(sample));
        rows |= own;
    }
    log::debug!("reading {} for {}", counted(rows.len(), "first row"), counted(wanted.len() as u64, "set"));
    let identified = wanted.iter().find(|(_, sample)| sample.shown.is_some());
    let identifying = identified.map(|(set, _)| Identifying::new(set.selection()));
    let keep = |number: u32, mut row: Row| {
        let askers = &askers[&number];
        let identifying = identifying.as_ref().filter(|_| askers.iter().any(|sample| sample.shown.is_some()));
        let identity = identifying.map(|identifying| identifying.identity(&row));
        let mut kept =
            Vec::from_iter(askers.iter().flat_map(|sample| sample.shown.as_ref().unwrap_or(&sample.columns)));
        kept.sort_unstable();
        kept.dedup();
        let cells = kept.into_iter().map(|position| (*position, std::mem::take(&mut row.cells[*position])));
        let cells = cells.filter(|(_, cell)| !cell.is_null()).collect();
        Arc::new(SampledRow { place: row.place, cells, identity })
    };
    let cells = askers.values().map(|askers| {
        askers.iter().map(|sample| sample.shown.as_ref().unwrap_or(&sample.columns).len()).max().unwrap_or(0)
    });
    let columns_in = |part| Vec::from_iter(columns[&part].iter().map(|column| column as usize));
    wanted[0].0.fetch((&rows, cells.sum()), columns_in, keep, progress)
}
