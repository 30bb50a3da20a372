//! The bounds that a column's numbers keep to.

use super::column_sample::ColumnSample;
use super::idea::{Idea, Topic, tolerance};
use super::naming::slug;
use crate::plan::{Type, Value};
use crate::yaml::Yaml;

pub const SIGNED: &str = "temp temperature dewp delta change diff difference balance profit margin net gain return growth \
    elevation alt altitude offset error bias score variation deviation delay adjustment tz x y z plus minus";
const TRADED: &str = "amount price total cost quantity qty";

/// `has_suspects` says that another check bounds its outliers or stand-ins.
pub fn ideas(column: &ColumnSample, has_suspects: bool) -> Vec<Idea> {
    let mut numbers: Vec<f64> =
        column.cells.iter().filter_map(Value::as_f64).filter(|number| number.is_finite()).collect();
    numbers.sort_by(f64::total_cmp);
    let count = numbers.len() as u64;
    if count < 10 {
        return Vec::new();
    }
    let quantile = |share: f64| numbers[((numbers.len() - 1) as f64 * share) as usize];
    let holds = |low: f64, high: f64| {
        numbers.iter().filter(|number| !(low..=high).contains(*number)).count() as u64 <= tolerance(0.02, count)
    };
    let range = |comparison: &str, bound: Yaml| {
        Idea::new(Topic::Values, "range", &[column]).must_be(comparison, bound).tolerating(0.02, column.values_in_all())
    };
    let is_whole = column.field.ty == Type::Integer;
    let by_meaning = [
        (column.is_called("lat latitude"), -90.0, 90.0),
        (column.is_called("lon lng long longitude") && !is_whole, -180.0, 180.0),
        (column.is_called("month") && column.words.len() == 1, 1.0, 12.0),
        (column.is_called("day") && column.words.len() == 1, 1.0, 31.0),
        (column.is_called("hour") && column.words.len() == 1, 0.0, 23.0),
        (column.is_called("year") && is_whole, 1800.0, 2100.0),
        (column.is_called("age") && quantile(0.5) > 1.0, 0.0, 125.0),
        (column.is_called("probability share fraction rate ratio") && quantile(0.5) < 1.0 && !is_whole, 0.0, 1.0),
        (column.is_called("percent percentage pct humidity") && quantile(0.9) > 1.0, 0.0, 100.0),
        (is_whole && column.distinct() == 2 && count >= 50 && numbers[0] == 0.0 && quantile(1.0) == 1.0, 0.0, 1.0),
    ];
    if let Some((_, low, high)) = by_meaning.into_iter().find(|(applies, low, high)| *applies && holds(*low, *high)) {
        return vec![range("between", Yaml::List(vec![Yaml::plain(low), Yaml::plain(high)]))];
    }
    if column.is_called(SIGNED) || !holds(0.0, f64::INFINITY) {
        return Vec::new();
    }
    let is_size = column.is_called(TRADED) || column.is_called("count weight mass size length depth width height");
    let is_positive =
        column.is_called("price quantity qty weight mass") && holds(f64::MIN_POSITIVE, f64::INFINITY) && count >= 100;
    let mut ideas =
        vec![range(if is_positive { "above" } else { "at_least" }, Yaml::plain(0)).certain_if(is_size || count >= 200)];
    // A ceiling says something only where the values keep together, and then catches a wrong unit or a placeholder.
    let (median, high) = (quantile(0.5), quantile(0.99));
    if count >= 100
        && !has_suspects
        && !column.is_personal
        && median > 0.0
        && high <= 10.0 * median
        && column.is_called(TRADED)
        && high < 1e15
    {
        let ceiling = range("at_most", Yaml::plain(round_up(5.0 * high))).certain_if(false);
        let reason = format!("99% are at most {}", (high * 1e4).round() / 1e4);
        ideas.push(Idea { name: Some(format!("{}_plausible", slug(&column.field.name))), ..ceiling.because(reason) });
    }
    ideas
}

/// To 1, 2 or 5 times a power of ten.
pub fn round_up(number: f64) -> f64 {
    let exponent = number.log10().floor() as i32;
    let steps = [1, 2, 5, 10].into_iter().filter_map(|step| format!("{step}e{exponent}").parse::<f64>().ok());
    steps.into_iter().find(|step| *step >= number).unwrap_or(number)
}

#[cfg(test)]
mod tests {
    #[test]
    fn ceilings_are_round_numbers() {
        assert_eq!([0.03, 1.0, 130.0, 5001.0].map(super::round_up), [0.05, 1.0, 200.0, 10_000.0]);
    }
}
