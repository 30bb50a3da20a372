//! Drops the segments that only echo a stronger one, as a range of ids echoes a range of dates.

use std::collections::HashMap;

use super::chance::Count;
use super::segment::Segment;
use super::sides::Sides;
use crate::error::Result;
use crate::plan::Expr;

/// The chance below which a segment counts as telling something that a stronger one does not.
const OWN_EFFECT: f64 = 1e-4;

/// `segments` has the strongest first. One stays if, beside each that stayed before it, it still stands out: among that
/// one's rows (the two narrow the cause together), or among the others (it is a second cause).
pub fn independent(segments: Vec<Segment>, sides: &Sides) -> Result<Vec<Segment>> {
    let shared = overlaps(&segments, sides)?;
    let mut kept: Vec<usize> = Vec::new();
    for (index, segment) in segments.iter().enumerate() {
        let adds_to = |&stronger: &usize| {
            let both = shared.get(&(stronger, index)).copied().unwrap_or_default();
            let first = segments[stronger].count();
            [(both, first), (segment.count() - both, sides.whole - first)].into_iter().any(|(part, whole)| {
                part.stands_out_from(whole) && part.surprise(whole) / sides.clustering > -OWN_EFFECT.ln()
            })
        };
        if kept.iter().all(adds_to) {
            kept.push(index);
        }
    }
    Ok(kept.into_iter().map(|index| segments[index].clone()).collect())
}

/// The rows that two segments share, by their positions, the lesser first. Two files share none.
fn overlaps(segments: &[Segment], sides: &Sides) -> Result<HashMap<(usize, usize), Count>> {
    let (positions, conditions): (Vec<usize>, Vec<Expr>) =
        segments.iter().enumerate().filter_map(|(index, segment)| Some((index, segment.condition()?))).unzip();
    let pairs: Vec<(usize, usize)> = (0..positions.len()).flat_map(|b| (0..b).map(move |a| (a, b))).collect();
    let both: Vec<Expr> =
        pairs.iter().map(|&(a, b)| Expr::all([conditions[a].clone(), conditions[b].clone()])).collect();
    let mut shared: HashMap<_, _> =
        pairs.iter().map(|&(a, b)| (positions[a], positions[b])).zip(sides.count(&both)?).collect();
    for (file, segment) in segments.iter().enumerate().filter(|(index, _)| !positions.contains(index)) {
        let (failed, all) = (segment.narrow(sides.failed, sides.progress)?, segment.narrow(sides.all, sides.progress)?);
        let counts = Sides { failed: &*failed, all: &*all, ..*sides }.count(&conditions)?;
        shared.extend(positions.iter().map(|&other| (file.min(other), file.max(other))).zip(counts));
    }
    Ok(shared)
}
