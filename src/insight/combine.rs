//! The search for causes of two or three conditions, such as one carrier since one day.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::chance::Count;
use super::rank::{self, LEAST_LEAD, SignificanceTest, rank};
use super::segment::Segment;
use crate::error::Result;
use crate::plan::Expr;

/// How many conditions are paired, and how many triples are counted.
const PAIRED: usize = 24;
const TRIPLES: usize = 96;

/// Positions among the conditions, ascending.
type Combination = Vec<usize>;

/// The combinations of these segments that beat their parts by more than chance, the best first.
pub fn combinations(singles: &[Segment], test: &SignificanceTest) -> Result<Vec<Segment>> {
    let whole = test.sides.whole;
    // A part of a cause need not be convincing by itself, but it does lean towards the failures.
    let leans = |segment: &&Segment| {
        segment.column.is_some() && segment.count().lead(whole) >= 0.01 && segment.count().surprise(whole) >= 2.0
    };
    let mut parts: Vec<Segment> = singles.iter().filter(leans).cloned().collect();
    rank::sort(&mut parts, whole);
    parts.truncate(PAIRED);

    let conditions: Vec<Expr> = parts.iter().filter_map(Segment::condition).collect();
    let mut counts: HashMap<Combination, Count> =
        parts.iter().enumerate().map(|(index, part)| (vec![index], part.count())).collect();
    let segment = |combination: &[usize], count: Count| {
        Segment::of_all(combination.iter().map(|index| parts[*index].clone()).collect(), count)
    };

    let pairs = (0..parts.len()).flat_map(|b| (0..b).map(move |a| vec![a, b]));
    let mut pairs: Vec<Combination> =
        pairs.filter(|pair| !Expr::shares_data(&conditions[pair[0]], &conditions[pair[1]])).collect();
    counts.extend(pairs.iter().cloned().zip(test.sides.count_combinations(&conditions, &pairs)?));
    pairs.retain(|pair| counts[pair].failed as f64 >= LEAST_LEAD * whole.failed as f64);
    pairs.sort_by_cached_key(|pair| std::cmp::Reverse(rank(&segment(pair, counts[pair]), whole).to_bits()));

    // Where every row of a pair fails, no third condition can improve on it.
    let open: IndexSet<&Combination> = pairs.iter().filter(|pair| counts[*pair].failed < counts[*pair].rows).collect();
    let widened = open.iter().flat_map(|pair| {
        (0..parts.len()).filter(|third| !pair.contains(third)).map(|third| {
            let mut triple = vec![pair[0], pair[1], third];
            triple.sort_unstable();
            triple
        })
    });
    let triples: IndexSet<Combination> =
        widened.filter(|triple| without_each(triple).all(|(_, pair)| open.contains(&pair))).collect();
    let triples: Vec<Combination> = triples.into_iter().take(TRIPLES).collect();
    counts.extend(triples.iter().cloned().zip(test.sides.count_combinations(&conditions, &triples)?));

    let beating_its_parts = |combination: &Combination| {
        let own = segment(combination, counts[combination]);
        let needs_each =
            without_each(combination).all(|(part, rest)| test.narrows(&parts[part], own.count(), counts[&rest]));
        // Where two separate causes overlap, more rows fail, and yet the overlap is no cause.
        let improves =
            without_each(combination).any(|(_, rest)| rank(&own, whole) > rank(&segment(&rest, counts[&rest]), whole));
        (needs_each && improves && test.admits(&own)).then_some(own)
    };
    let mut found: Vec<Segment> = pairs.iter().chain(&triples).filter_map(beating_its_parts).collect();
    rank::sort(&mut found, whole);
    Ok(found)
}

/// Each of its parts, with the others.
fn without_each(combination: &[usize]) -> impl Iterator<Item = (usize, Combination)> {
    combination.iter().map(|part| (*part, combination.iter().copied().filter(|other| other != part).collect()))
}
