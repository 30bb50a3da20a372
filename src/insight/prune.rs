//! Drops the segments that only echo a stronger one, as a range of ids echoes a range of dates. An echo that fits as
//! well is kept under the one that it echoes, since the data can't say which of them is the cause.

use std::collections::HashMap;

use super::chance::Count;
use super::segment::Segment;
use super::sides::Sides;
use crate::error::Result;
use crate::plan::Expr;

/// The chance below which a segment counts as telling something that a stronger one does not.
const OWN_EFFECT: f64 = 1e-4;
/// How close an echo must come to a segment, in strength and in failed rows, to fit as well.
const AS_WELL: f64 = 0.9;
const MOST_ALSO: usize = 5;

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
    let with_echoes = |&index: &usize| {
        let echoes = (index + 1..segments.len()).filter(|echo| {
            let both = shared.get(&(index, *echo)).copied().unwrap_or_default();
            !kept.contains(echo) && fits_as_well(&segments[*echo], &segments[index], both, sides.whole)
        });
        let mut named = segments[index].clone();
        for echo in echoes.map(|echo| &segments[echo]) {
            if named.also.len() < MOST_ALSO && [&named].into_iter().chain(&named.also).all(|told| is_news(echo, told)) {
                named.also.push(echo.clone());
            }
        }
        named
    };
    Ok(kept.iter().map(with_echoes).collect())
}

fn fits_as_well(echo: &Segment, named: &Segment, both: Count, whole: Count) -> bool {
    both.failed as f64 >= AS_WELL * named.failed_rows as f64
        && echo.count().strength(whole) >= AS_WELL * named.count().strength(whole)
}

/// Whether it is more than the same fields again, with one added or left out.
fn is_news(echo: &Segment, told: &Segment) -> bool {
    let lies_within = |a: &Segment, b: &Segment| {
        a.parts().iter().all(|part| b.parts().iter().any(|other| other.field() == part.field()))
    };
    !lies_within(echo, told) && !lies_within(told, echo)
}

/// The rows that two segments share, by their positions, the lesser first. Two files share none.
fn overlaps(segments: &[Segment], sides: &Sides) -> Result<HashMap<(usize, usize), Count>> {
    let (positions, conditions): (Vec<usize>, Vec<Expr>) =
        segments.iter().enumerate().filter_map(|(index, segment)| Some((index, segment.condition()?))).unzip();
    let pairs: Vec<Vec<usize>> = (0..positions.len()).flat_map(|b| (0..b).map(move |a| vec![a, b])).collect();
    let names = pairs.iter().map(|pair| (positions[pair[0]], positions[pair[1]]));
    let mut shared: HashMap<_, _> = names.zip(sides.count_combinations(&conditions, &pairs)?).collect();
    for (file, segment) in segments.iter().enumerate().filter(|(index, _)| !positions.contains(index)) {
        let (failed, all) = (segment.narrow(sides.failed, sides.progress)?, segment.narrow(sides.all, sides.progress)?);
        let counts = Sides { failed: &*failed, all: &*all, ..*sides }.count(&conditions)?;
        shared.extend(positions.iter().map(|&other| (file.min(other), file.max(other))).zip(counts));
    }
    Ok(shared)
}
