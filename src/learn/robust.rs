//! Statistics that a few wild values do not move.

/// Reorders the values. It is 0 without any.
pub fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let is_odd = values.len() % 2 == 1;
    let (below, middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if is_odd { *middle } else { below.iter().copied().fold(f64::MIN, f64::max).midpoint(*middle) }
}

pub fn median_of(values: impl IntoIterator<Item = f64>) -> f64 {
    median(&mut Vec::from_iter(values))
}

/// The standard deviation of errors about 0, leaving out outliers. Errors near `floor` are never outliers.
pub fn deviation(errors: &[f64], floor: f64) -> f64 {
    /// In standard deviations, as the median error gives them.
    const OUTLIER: f64 = 5.0;
    let typical = 1.4826 * median_of(errors.iter().map(|error| error.abs()));
    let limit = OUTLIER * typical.max(floor);
    let (sum, count) = errors
        .iter()
        .filter(|error| error.abs() <= limit)
        .fold((0.0, 0.0), |(sum, count), error| (sum + error * error, count + 1.0));
    (sum / f64::max(count, 1.0)).sqrt()
}

/// How far the errors went on one side (-1 or 1) on at least four separate occasions. A series that is mostly flat
/// and often leaps, as rain does, has a deviation of 0.
/// Those past `largest` are incidents however often they come.
pub fn recurring(errors: &[f64], side: f64, largest: f64) -> f64 {
    const OCCASIONS: usize = 4;
    let occasions = errors.split(|error| side * error <= 0.0);
    let mut peaks: Vec<f64> =
        occasions.map(|errors| errors.iter().fold(0.0, |peak, error| error.abs().max(peak))).collect();
    peaks.retain(|peak| *peak <= largest);
    peaks.sort_unstable_by(|a, b| b.total_cmp(a));
    peaks.get(OCCASIONS * errors.len().div_ceil(56).max(1) - 1).copied().unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wild_values_move_neither_statistic() {
        assert_eq!([median_of([3.0, 1e9, 1.0]), median_of([4.0, 1.0, 2.0, -1e9]), median_of([])], [3.0, 1.5, 0.0]);
        assert_eq!(deviation(&[1.0, -1.0, 1.0, -1.0, 500.0], 0.0), 1.0);
        assert_eq!(recurring(&[9.0, 9.0, 9.0, 9.0, 9.0, 0.0, 1.0], 1.0, 9.0), 0.0);
        assert_eq!(recurring(&[9.0, 0.0, 3.0, -1.0, 5.0, 6.0, 0.0, 4.0], 1.0, 9.0), 3.0);
        assert_eq!(recurring(&[9.0, 0.0, 3.0, -1.0, 5.0, 6.0, 0.0, 4.0], 1.0, 8.0), 0.0);
    }
}
