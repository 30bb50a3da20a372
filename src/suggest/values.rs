//! What values a column may hold: a set, a pattern, a range, an order in time.

use super::idea::{Idea, Topic, tolerance};
use super::naming::{in_sql, slug};
use super::pattern;
use super::sample::{ColumnSample, Sample};
use crate::plan::{MICROS_PER_DAY, Type, Value};
use crate::yaml::Yaml;

const MOST_CATEGORIES: usize = 12;
const SIGNED: &str = "temp temperature dewp delta change diff difference balance profit margin net gain return growth \
    elevation alt altitude offset error bias score variation deviation delay adjustment tz x y z plus minus";
const TRADED: &str = "amount price total cost quantity qty";
const PAST: &str = "created updated modified signed ordered placed paid shipped received birth born registered loaded recorded \
    posted logged opened closed order";
const FUTURE: &str = "due expires expiry expiration expected scheduled planned until end ends next valid";

/// `linked` are the columns that a reference already confines.
pub fn ideas(sample: &Sample, linked: &[usize], now: i64) -> Vec<Idea> {
    let mut ideas = Vec::new();
    for (_, column) in
        sample.columns.iter().enumerate().filter(|(index, column)| !linked.contains(index) && column.filled > 0)
    {
        let is_pinned = sample.read.types.iter().any(|(name, _)| *name == column.field.name);
        match (&column.field.type_issue, column.field.ty) {
            (Some(issue), _) if issue.is_mismatch() && !is_pinned => {
                ideas.extend(readable(column).or_else(|| categories(column)))
            }
            (Some(issue), _) if issue.is_ambiguous() => {}
            (_, Type::Text) => ideas.extend(categories(column).or_else(|| matching(column)).or_else(|| tidy(column))),
            (_, Type::Integer) if column.is_called("status type kind category class tier level priority flag") => {
                ideas.extend(categories(column))
            }
            (_, ty) if ty.is_numeric() && !column.is_called_id() => ideas.extend(ranges(column)),
            (_, ty) if ty.is_temporal() => ideas.extend(past(column, now)),
            _ => {}
        }
    }
    ideas.extend(sequences(sample));
    ideas
}

/// For numbers or dates that a few stray values have made text.
fn readable(column: &ColumnSample) -> Option<Idea> {
    let name = in_sql(&column.field.name);
    let is_number = |text: &str| text.trim().parse::<f64>().is_ok();
    let is_date = |text: &str| text.get(..10).is_some_and(|day| day.parse::<chrono::NaiveDate>().is_ok());
    let (noun, ty) = match column.filled {
        filled if column.count_texts(is_number) * 2 > filled => ("number", "DOUBLE"),
        filled if column.count_texts(is_date) * 2 > filled => ("date", "TIMESTAMP"),
        _ => return None,
    };
    let sql = format!("{name} IS NULL OR TRY_CAST({name} AS {ty}) IS NOT NULL");
    Some(
        Idea::expression(format!("{}_is_a_{noun}", slug(&column.field.name)), &sql)
            .tolerating(0.1, column.values_in_all()),
    )
}

fn categories(column: &ColumnSample) -> Option<Idea> {
    let filled = column.filled;
    if column.counts.len() > 4 * MOST_CATEGORIES || column.is_called("batch version run file month week date") {
        return None;
    }
    let spelling = |value: &Value| value.to_string().trim().trim_end_matches('.').to_lowercase();
    let is_misspelling = |rank: usize| {
        let (value, count) = &column.counts[rank];
        let is_alike = |other: &Value| {
            let (own, other) = (spelling(value), spelling(other));
            own == other
                || own.len() > 4
                    && !own.contains(|letter: char| letter.is_ascii_digit())
                    && strsim::damerau_levenshtein(&own, &other) == 1
        };
        spelling(value).is_empty() && rank > 0 && count * 10 <= filled
            || column.counts[..rank].iter().any(|(other, common)| count * 5 <= *common && is_alike(other))
    };
    // Rare values stand out only below a wide gap. Without one they are the tail of an ordinary spread.
    let is_gap = |rank: &usize| {
        let rare: u64 = column.counts[*rank..].iter().map(|(_, count)| count).sum();
        rare * 100 <= filled
            && column.counts[*rank].1 * 200 <= filled
            && column.counts[*rank].1 * 20 <= column.counts[*rank - 1].1
    };
    let usual = (1..column.counts.len()).find(is_gap).unwrap_or(column.counts.len());
    let allowed: Vec<&(Value, u64)> =
        (0..usual).filter(|rank| !is_misspelling(*rank)).map(|rank| &column.counts[rank]).collect();
    let is_enough = filled >= 20.max(6 * allowed.len() as u64) && (allowed.len() > 1 || filled >= 50);
    if !is_enough || allowed.len() > MOST_CATEGORIES || allowed.iter().any(|(value, _)| value.to_string().len() > 60) {
        return None;
    }
    // Values seen once or twice mean that there are likely more to come.
    let is_complete = allowed.len() > 1 && allowed.iter().all(|(_, count)| *count >= 3);
    let mut allowed: Vec<&Value> = allowed.into_iter().map(|(value, _)| value).collect();
    allowed.sort_by(|a, b| a.compare(b).unwrap_or(std::cmp::Ordering::Equal));
    let allowed = allowed.iter().map(|value| value.as_text().map_or_else(|| Yaml::plain(value), Yaml::text)).collect();
    let idea = Idea::new(Topic::Values, "valid_values", &[column]).with("allowed", Yaml::List(allowed));
    Some(idea.tolerating(0.1, column.values_in_all()).certain_if(is_complete))
}

fn matching(column: &ColumnSample) -> Option<Idea> {
    let pattern = pattern::find(column)?;
    let idea = Idea::new(Topic::Values, "regex", &[column]).with("pattern", Yaml::text(&pattern.regex));
    Some(
        idea.because(pattern.description)
            .tolerating(pattern::ODD, column.values_in_all())
            .certain_if(column.filled >= 200),
    )
}

/// Only where a few values show that stray spaces do occur.
fn tidy(column: &ColumnSample) -> Option<Idea> {
    let padded = column.count_texts(|text| text.trim_matches(' ') != text && !text.trim().is_empty());
    (1..=tolerance(0.01, column.filled)).contains(&padded).then(|| {
        let idea = Idea::new(Topic::Values, "regex", &[column]).with("not_pattern", Yaml::text(r"^ +\S|\S +$"));
        idea.because("no spaces round a value").tolerating(0.01, column.values_in_all())
    })
}

fn ranges(column: &ColumnSample) -> Vec<Idea> {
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
        && median > 0.0
        && high <= 10.0 * median
        && (column.is_called(TRADED) || quantile(1.0) > 10.0 * high)
        && high < 1e15
    {
        let ceiling = range("at_most", Yaml::plain(round_up(5.0 * high))).certain_if(false);
        let reason = format!("99% are at most {}", (high * 1e4).round() / 1e4);
        ideas.push(Idea { name: Some(format!("{}_plausible", slug(&column.field.name))), ..ceiling.because(reason) });
    }
    ideas
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(number: f64) -> f64 {
    let exponent = number.log10().floor() as i32;
    let steps = [1, 2, 5, 10].into_iter().filter_map(|step| format!("{step}e{exponent}").parse::<f64>().ok());
    steps.into_iter().find(|step| *step >= number).unwrap_or(number)
}

fn past(column: &ColumnSample, now: i64) -> Option<Idea> {
    let ahead = column.cells.iter().filter(|cell| cell.as_micros() > Some(now + MICROS_PER_DAY)).count() as u64;
    (column.is_called(PAST) && !column.is_called(FUTURE) && ahead <= tolerance(0.01, column.filled)).then(|| {
        let sql = format!("{} <= CURRENT_TIMESTAMP + INTERVAL '1 day'", in_sql(&column.field.name));
        Idea::expression(format!("{}_in_the_past", slug(&column.field.name)), &sql)
            .tolerating(0.01, column.values_in_all())
    })
}

/// Dates that follow one another within a row, though they overlap across rows.
fn sequences(sample: &Sample) -> Vec<Idea> {
    const MOST_COLUMNS: usize = 6;
    let dated: Vec<&ColumnSample> =
        sample.columns.iter().filter(|column| column.field.ty.is_temporal()).take(MOST_COLUMNS).collect();
    let precedes = |first: &ColumnSample, second: &ColumnSample| {
        let pairs: Vec<(i64, i64)> =
            first.cells.iter().zip(&second.cells).filter_map(|(a, b)| a.as_micros().zip(b.as_micros())).collect();
        let count = |test: fn(&(i64, i64)) -> bool| pairs.iter().filter(|pair| test(pair)).count() as u64;
        let overlaps = pairs.iter().map(|pair| pair.0).max() > pairs.iter().map(|pair| pair.1).min();
        first.field.ty == second.field.ty
            && overlaps
            && count(|(a, b)| a < b) >= 20
            && count(|(a, b)| a > b) <= tolerance(0.02, pairs.len() as u64)
    };
    let mut ideas = Vec::new();
    for &second in &dated {
        let earlier: Vec<&ColumnSample> = dated.iter().copied().filter(|first| precedes(first, second)).collect();
        // What follows from two other checks needs none of its own.
        for first in earlier
            .iter()
            .filter(|first| !earlier.iter().any(|between| between.nulls() == 0 && precedes(first, between)))
        {
            let (earlier, later) = (&first.field.name, &second.field.name);
            let idea = Idea::expression(
                format!("{}_after_{}", slug(later), slug(earlier)),
                &format!("{} >= {}", in_sql(later), in_sql(earlier)),
            );
            ideas.push(idea.tolerating(0.02, second.values_in_all()));
        }
    }
    ideas
}

#[cfg(test)]
mod tests {
    #[test]
    fn ceilings_are_round_numbers() {
        assert_eq!([0.03, 1.0, 130.0, 5001.0].map(super::round_up), [0.05, 1.0, 200.0, 10_000.0]);
    }
}
