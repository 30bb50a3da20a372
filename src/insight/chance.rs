//! Whether a segment holds more of the failures than chance would give it.

use std::ops::Sub;

/// Some rows, and the failed ones among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub failed: u64,
    pub rows: u64,
}

impl Sub for Count {
    type Output = Self;

    fn sub(self, part: Self) -> Self {
        Self::new(self.failed.saturating_sub(part.failed), self.rows.saturating_sub(part.rows))
    }
}

impl Count {
    /// A warehouse's table may change between two counts, which must still make sense together.
    pub fn new(failed: u64, rows: u64) -> Self {
        Self { failed, rows: rows.max(failed) }
    }

    fn rate(self) -> f64 {
        self.failed as f64 / self.rows.max(1) as f64
    }

    /// How far its share of the failed rows exceeds its share of the others.
    pub fn lead(self, whole: Self) -> f64 {
        let passed = |count: Self| (count.rows - count.failed) as f64;
        self.failed as f64 / whole.failed as f64 - passed(self) / passed(whole)
    }

    /// Whether its rows fail at least twice as often as the rest of `whole`.
    pub fn stands_out_from(self, whole: Self) -> bool {
        self.failed > 0 && self.rows < whole.rows && self.rate() >= 2.0 * (whole - self).rate()
    }

    /// The log-likelihood gained by giving it a failure rate of its own; 0 unless that is the higher rate.
    pub fn strength(self, whole: Self) -> f64 {
        let fit = |count: Self| {
            let term = |part: u64| if part == 0 { 0.0 } else { part as f64 * (part as f64 / count.rows as f64).ln() };
            term(count.failed) + term(count.rows - count.failed)
        };
        let rest = whole - self;
        if self.rate() > rest.rate() { fit(self) + fit(rest) - fit(whole) } else { 0.0 }
    }

    /// Minus the logarithm of the chance that as many rows, drawn from `whole` at random, hold this many failures or
    /// more: Fisher's exact test, one-sided.
    pub fn surprise(self, whole: Self) -> f64 {
        let rest = whole - self;
        if self.rate() <= rest.rate() {
            return 0.0;
        }
        let (failed, rows) = (self.failed + rest.failed, self.rows + rest.rows);
        let first = ln_choose(self.rows, self.failed) + ln_choose(rest.rows, rest.failed) - ln_choose(rows, failed);
        // Each further table moves one failure into the segment. Its chance is taken relative to the first's.
        let (passed, rest_passed) = (self.rows - self.failed, rest.rows - rest.failed);
        let (mut term, mut sum) = (1.0, 1.0);
        for moved in 0..passed.min(rest.failed) {
            term *= (passed - moved) as f64 * (rest.failed - moved) as f64;
            term /= (self.failed + moved + 1) as f64 * (rest_passed + moved + 1) as f64;
            sum += term;
            if term < sum * 1e-9 {
                break;
            }
        }
        -(first + f64::ln(sum))
    }
}

fn ln_choose(from: u64, chosen: u64) -> f64 {
    ln_factorial(from) - ln_factorial(chosen) - ln_factorial(from - chosen)
}

fn ln_factorial(number: u64) -> f64 {
    if number < 16 {
        return ((1..=number).product::<u64>() as f64).ln();
    }
    // Stirling's series.
    let n = number as f64;
    n * n.ln() - n + 0.5 * (std::f64::consts::TAU * n).ln() + 1.0 / (12.0 * n)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surprise_is_fishers_exact_test() {
        for (part, whole, chance) in [
            (Count::new(4, 4), Count::new(4, 8), 1.0 / 70.0),
            (Count::new(3, 4), Count::new(4, 8), 17.0 / 70.0),
            (Count::new(3, 3), Count::new(3, 1000), 6.0 / (1000.0 * 999.0 * 998.0)),
            (Count::new(1, 100), Count::new(2, 1000), 1.0 - 900.0 * 899.0 / (1000.0 * 999.0)),
        ] {
            assert!(((-part.surprise(whole)).exp() / chance - 1.0).abs() < 1e-5, "{part:?} of {whole:?}");
        }
    }

    #[test]
    fn a_segment_that_fails_no_more_than_the_rest_is_nothing() {
        let whole = Count::new(100, 1000);
        for part in [Count::new(10, 100), Count::new(0, 100), Count::new(0, 0)] {
            assert_eq!((part.surprise(whole), part.strength(whole), part.stands_out_from(whole)), (0.0, 0.0, false));
        }
        assert!(!whole.stands_out_from(whole));
    }
}
