//! The search for the span of a number or a date in which failures gather: a coarse grid, then finer cuts at the
//! ends of the best span.

use super::axis::{Axis, Span};
use super::chance::Count;
use crate::backend::Summary;
use crate::plan::{Expr, MICROS_PER_DAY, Value};

/// How many separate tests the search amounts to, for each span of its size that fits in the rows. A span's ends are
/// fitted to the failures, so it is far easier to find by luck than a value is.
pub fn tries(span: &Span) -> f64 {
    let ends = span.from.iter().chain(&span.below);
    // A time of day is one more thing to fit, so whole days win unless it tells something.
    let is_within_a_day = |end: &Value| end.as_micros().is_some_and(|micros| micros % MICROS_PER_DAY != 0);
    ends.map(|end| if is_within_a_day(end) { 200.0 } else { 20.0 }).product()
}

pub struct Search {
    pub name: String,
    pub column: Expr,
    axis: Axis,
    range: f64,
    /// The positions of some failed rows, ascending.
    sample: Vec<f64>,
    /// Ascending, each with the rows from it upwards.
    cuts: Vec<(Value, Count)>,
    /// The rows that have a value.
    valued: Count,
    /// The cuts that wait to be counted.
    pending: Vec<Value>,
}

impl Search {
    pub fn new<'a>(
        name: &str,
        column: &Expr,
        failed: &'a Summary,
        sample: impl Iterator<Item = &'a Value>,
        cuts: usize,
    ) -> Option<Self> {
        let axis = Axis::of(column.ty)?;
        let mut sample: Vec<f64> = sample.chain([&failed.min, &failed.max]).filter_map(|v| axis.position(v)).collect();
        sample.sort_by(f64::total_cmp);
        let (low, high) = (*sample.first()?, *sample.last()?);
        let mut search = Self {
            name: name.to_owned(),
            column: column.clone(),
            axis,
            range: high - low,
            sample,
            cuts: Vec::new(),
            valued: Count::default(),
            pending: Vec::new(),
        };
        search.propose(low, high, cuts);
        Some(search)
    }

    /// Even steps suit dates. Steps of equal numbers of failed rows suit amounts, and withstand outliers.
    fn propose(&mut self, low: f64, high: f64, cuts: usize) {
        let grain = |position: f64| self.axis.grain(position, self.range);
        let mut positions = self.axis.ticks(low, high, cuts / 2, grain(low).min(grain(high)));
        let mut between: Vec<f64> = self.sample.iter().copied().filter(|at| (low..=high).contains(at)).collect();
        between.iter_mut().for_each(|at| *at = (*at / grain(*at)).floor() * grain(*at));
        positions.extend(between.iter().step_by(between.len().div_ceil(cuts / 2).max(1)));
        positions.extend(between.last().map(|last| last + grain(*last)));
        if self.column.ty.is_temporal() {
            // The midnights before and after them.
            positions.extend(self.axis.ticks(low, high, 1, 86_400.0));
        }
        for value in positions.into_iter().filter_map(|position| self.axis.value(position)) {
            if !self.pending.contains(&value) && self.cuts.iter().all(|(cut, _)| *cut != value) {
                self.pending.push(value);
            }
        }
    }

    /// What must be counted next, in the order that [`Search::learn`] takes the counts.
    pub fn questions(&self) -> Vec<Expr> {
        let upwards = |cut: &Value| Span { from: Some(cut.clone()), below: None }.condition(&self.column);
        [self.column.clone().null_test().negated()].into_iter().chain(self.pending.iter().map(upwards)).collect()
    }

    pub fn learn(&mut self, counts: &mut impl Iterator<Item = Count>) {
        self.valued = counts.next().unwrap_or_default();
        self.cuts.extend(self.pending.drain(..).zip(counts));
        self.cuts.sort_by(|(a, _), (b, _)| a.compare(b).unwrap_or(std::cmp::Ordering::Equal));
    }

    /// Proposes finer cuts on both sides of each end of the span.
    pub fn refine(&mut self, span: &Span, cuts: usize) {
        for end in span.from.iter().chain(&span.below) {
            let Some(index) = self.cuts.iter().position(|(cut, _)| cut == end) else { continue };
            let position = |index: usize| self.axis.position(&self.cuts[index.min(self.cuts.len() - 1)].0);
            if let (Some(low), Some(high)) = (position(index.saturating_sub(1)), position(index + 1)) {
                self.propose(low, high, cuts);
            }
        }
    }

    pub fn best(&self, whole: Count) -> Option<(Span, Count)> {
        let starts = [(None, self.valued)].into_iter().chain(self.cuts.iter().map(|(cut, count)| (Some(cut), *count)));
        let mut best = None;
        let mut best_score = 0.0;
        for (index, (from, upwards)) in starts.enumerate() {
            let ends = self.cuts[index..].iter().map(|(cut, count)| (Some(cut), *count));
            for (below, above) in ends.chain(from.map(|_| (None, Count::default()))) {
                let (span, count) = (Span { from: from.cloned(), below: below.cloned() }, upwards - above);
                let score = count.strength(whole) - tries(&span).ln();
                // Of two starts that hold the same rows, the later says more.
                let is_better = score > best_score
                    || best.as_ref().is_some_and(|(old, _): &(Span, _)| score == best_score && old.below == span.below);
                if is_better && count.rows < self.valued.rows {
                    (best, best_score) = (Some((span, count)), score);
                }
            }
        }
        best
    }
}
