//! Which of the earlier periods may teach.

use super::robust::median_of;
use super::series::{Cadence, Kind, MANY_ROWS, Sample};

/// In a short history an incident is half of all that is known of its weekday, and no median leaves it out.
/// `incidents` are the steps that lay far outside their bands. Where they have lasted, they are the new level, and
/// where they came a week apart or with ever more rows, they are a new habit or a launch.
pub fn without_incidents(history: &[Sample], incidents: &[i64], cadence: Cadence, kind: Kind) -> Vec<Sample> {
    const LAUNCH_GROWTH: f64 = 1.15;
    let is_short = matches!(history, [first, .., last] if 8 * (last.step - first.step + 1) < 5 * cadence.window());
    let odd = Vec::from_iter(history.iter().filter(|sample| is_short && incidents.binary_search(&sample.step).is_ok()));
    if odd.is_empty() || 2 * odd.len() >= cadence.level_span() {
        return history.to_vec();
    }
    let (week, usual_rows) = (cadence.cycle(i64::MAX) as i64, median_of(history.iter().map(|sample| sample.rows)));
    let follows = |earlier: &Sample, later: &Sample| match later.step - earlier.step {
        1 => kind.grows_with_rows() && earlier.rows > usual_rows && later.rows > LAUNCH_GROWTH * earlier.rows,
        steps => steps == week,
    };
    let is_alone = |own: &Sample| !odd.iter().any(|other| follows(own, other) || follows(other, own));
    let is_left_out = |own: &Sample| odd.iter().any(|other| other.step == own.step) && is_alone(own);
    history.iter().filter(|sample| !is_left_out(sample)).copied().collect()
}

/// An outage teaches nothing. Where periods have only a row or two, a long run without any is no outage.
/// After two weeks of loads without a gap, no empty period teaches: the schedule has changed.
pub fn without_outages(history: &[Sample], cadence: Cadence) -> Vec<Sample> {
    const FEW_ROWS: f64 = 3.0;
    let is_empty = |sample: &Sample| sample.rows == 0.0;
    let is_sparse =
        || median_of(history.iter().filter(|sample| !is_empty(sample)).map(|sample| sample.rows)) < FEW_ROWS;
    let loads_in_a_row = history.iter().rev().take_while(|sample| sample.rows >= MANY_ROWS).count();
    let has_no_gaps = loads_in_a_row >= 2 * cadence.cycle(i64::MAX).max(7);
    let is_outage =
        |run: &&[Sample]| is_empty(&run[0]) && (has_no_gaps || run.len() >= cadence.shortest_outage() && !is_sparse());
    history.chunk_by(|a, b| is_empty(a) == is_empty(b)).filter(|run| !is_outage(run)).flatten().copied().collect()
}

/// For a feed that started with under half of today's rows: from where it first had nearly all of them.
pub fn after_launch(history: &[Sample], cadence: Cadence) -> &[Sample] {
    let least = cadence.least_history() as usize;
    let today = median_of(history.iter().rev().take(least).map(|sample| sample.rows));
    let until = |share: f64, kept: usize| {
        let early = history.iter().take_while(|sample| sample.rows < share * today);
        early.count().min(history.len().saturating_sub(kept))
    };
    match until(0.5, least) {
        0 => history,
        small => &history[small.max(until(0.85, cadence.level_span() - 1))..],
    }
}
