//! Feeds whose loads are large and come in only some periods, with no rows or a trickle in between.

use super::robust::median_of;
use super::series::{MANY_ROWS, Sample};

/// The fewest that can teach anything.
const LEAST_LOADS: usize = 5;

pub struct Loads {
    pub samples: Vec<Sample>,
    /// The most rows that any other period had. A few short loads are no trickle.
    trickle: f64,
    /// Whether most of the periods with rows had only a trickle, whose noise then passes for that of a load.
    pub are_outnumbered: bool,
    /// The steps from one to the next, where that hardly ever varies.
    rhythm: Option<i64>,
}

impl Loads {
    pub fn among(history: &[Sample]) -> Option<Self> {
        if history.iter().all(|sample| sample.rows >= MANY_ROWS) {
            return None;
        }
        let mut sizes = Vec::from_iter(history.iter().map(|sample| sample.rows));
        let (_, large, _) = sizes.select_nth_unstable_by(history.len().checked_sub(LEAST_LOADS)?, f64::total_cmp);
        let least = (*large / 10.0).min(MANY_ROWS);
        let (samples, others): (Vec<Sample>, Vec<Sample>) =
            history.iter().partition(|sample| sample.rows > 0.0 && sample.rows >= least);
        if others.is_empty() || median_of(samples.iter().map(|sample| sample.rows)) < MANY_ROWS {
            return None;
        }
        let trickles = Vec::from_iter(others.iter().map(|sample| sample.rows).filter(|rows| *rows > 0.0));
        Some(Self {
            trickle: if trickles.len() < LEAST_LOADS { 0.0 } else { trickles.iter().copied().fold(0.0, f64::max) },
            are_outnumbered: trickles.len() >= samples.len(),
            rhythm: rhythm(&samples),
            samples,
        })
    }

    pub fn could_include(&self, sample: &Sample) -> bool {
        sample.rows > 2.0 * self.trickle
    }

    /// Whether this place in the cycle has had a trickle, while another has nearly always had a load.
    pub fn avoid(&self, sample: &Sample, cycle: usize) -> bool {
        let at = |slot: usize| self.samples.iter().filter(|own| own.slot % cycle == slot % cycle).count();
        let (turns, most) =
            ((sample.step - self.samples[0].step) as usize / cycle, (0..cycle).map(at).max().unwrap_or(0));
        self.trickle > 0.0 && 4 * most >= 3 * turns && 4 * at(sample.slot) <= most
    }

    pub fn are_due_at(&self, sample: &Sample) -> bool {
        self.rhythm.zip(self.samples.last()).is_some_and(|(rhythm, last)| (sample.step - last.step) % rhythm == 0)
    }
}

/// One longer gap may be a load that was missed. More are nights or weekends.
fn rhythm(loads: &[Sample]) -> Option<i64> {
    let gaps = Vec::from_iter(loads.windows(2).map(|pair| pair[1].step - pair[0].step));
    let usual = median_of(gaps.iter().map(|gap| *gap as f64)) as i64;
    let count = |test: fn(&i64, &i64) -> bool| gaps.iter().filter(|gap| test(gap, &usual)).count();
    (usual > 1 && gaps.len() > LEAST_LOADS && count(i64::gt) <= 1 && 4 * count(i64::eq) >= 3 * gaps.len())
        .then_some(usual)
}
