//! What values a column may hold: a set, a format, a pattern, an order in time.

use super::column_sample::ColumnSample;
use super::faults::{self, Faults, Suspects};
use super::idea::{Idea, Topic, tolerance};
use super::naming::{in_sql, slug};
use super::sample::Sample;
use super::{pattern, ranges};
use crate::plan::{MICROS_PER_DAY, Type, Value};
use crate::rules::TextFormat;
use crate::yaml::Yaml;

const MOST_CATEGORIES: usize = 12;
const ODD_IN_A_FORMAT: f64 = 0.1;
const PAST: &str = "created updated modified signed ordered placed paid shipped received birth born registered loaded recorded \
    posted logged opened closed order";
const FUTURE: &str = "due expires expiry expiration expected scheduled planned until end ends next valid";

/// `linked` are the columns that a reference already confines. The faults that were found are among the ideas.
pub fn ideas(sample: &Sample, linked: &[usize], now: i64) -> Vec<Idea> {
    let Faults { mut ideas, suspects } = faults::find(sample);
    for (column, suspects) in sample.columns.iter().zip(&suspects) {
        if linked.contains(&suspects.column) || column.filled == 0 {
            continue;
        }
        let is_pinned = sample.read.type_of(&column.field.name).is_some();
        let mut listed = || Some(taking_over(categories(column, suspects)?, &mut ideas, suspects));
        let own = match (&column.field.type_issue, column.field.ty) {
            (Some(issue), _) if issue.is_mismatch() && !is_pinned => {
                Vec::from_iter(suspects.is_empty().then(|| readable(column).or_else(listed)).flatten())
            }
            (Some(issue), _) if issue.is_ambiguous() => Vec::new(),
            (_, Type::Text) => match (listed(), known_format(column)) {
                (None, None) => Vec::from_iter(matching(column)),
                // A list made from the data would allow a wrong code that is common.
                (Some(listed), format) => {
                    [listed].into_iter().chain(format.filter(|idea| idea.expected_rows > 0)).collect()
                }
                (None, Some(format)) => vec![format],
            },
            (_, Type::Integer) if column.is_called("status type kind category class tier level priority flag") => {
                Vec::from_iter(listed())
            }
            (_, ty) if ty.is_numeric() && !column.is_called_id() => ranges::ideas(column, !suspects.is_empty()),
            (_, ty) if ty.is_temporal() => Vec::from_iter(past(column, now)),
            _ => Vec::new(),
        };
        ideas.extend(own);
    }
    ideas.extend(sequences(sample));
    ideas
}

/// A list of the allowed values does the work of the lists of wrong ones, which it takes out of `found`.
fn taking_over(mut allowed: Idea, found: &mut Vec<Idea>, suspects: &Suspects) -> Idea {
    let fields = allowed.fields.clone();
    for list in found.extract_if(.., |idea| idea.rule == "valid_values" && idea.fields == fields) {
        allowed.tolerance += list.tolerance;
        (allowed.reason, allowed.likelihood) = (list.reason, list.likelihood);
    }
    if suspects.corrections.is_empty() {
        allowed
    } else {
        allowed.with("corrections", faults::corrections(&suspects.corrections))
    }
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

fn categories(column: &ColumnSample, suspects: &Suspects) -> Option<Idea> {
    let (mut counts, filled) = (suspects.others(column), column.filled);
    let is_blank = |value: &Value| value.as_text().is_some_and(|text| text.trim().is_empty());
    counts.retain(|(value, count)| !is_blank(value) || count * 10 > filled);
    if counts.len() > 4 * MOST_CATEGORIES
        || counts.iter().all(|(value, _)| is_blank(value))
        || column.is_personal
        || column.is_called("batch version run file month week date")
    {
        return None;
    }
    // Rare values stand out only below a wide gap. Without one they are the tail of an ordinary spread.
    let is_gap = |rank: &usize| {
        let rare: u64 = counts[*rank..].iter().map(|(_, count)| count).sum();
        rare * 100 <= filled && counts[*rank].1 * 200 <= filled && counts[*rank].1 * 20 <= counts[*rank - 1].1
    };
    let allowed = &counts[..(1..counts.len()).find(is_gap).unwrap_or(counts.len())];
    let is_enough = filled >= 20.max(6 * allowed.len() as u64) && (allowed.len() > 1 || filled >= 50);
    if !is_enough || allowed.len() > MOST_CATEGORIES || allowed.iter().any(|(value, _)| value.to_string().len() > 60) {
        return None;
    }
    // Values seen once or twice mean that there are likely more to come.
    let is_complete = allowed.len() > 1 && allowed.iter().all(|(_, count)| *count >= 3);
    let mut allowed: Vec<&Value> = allowed.iter().map(|(value, _)| *value).collect();
    allowed.sort_by(|a, b| a.compare(b).unwrap_or(std::cmp::Ordering::Equal));
    let allowed = allowed.iter().map(|value| value.as_text().map_or_else(|| Yaml::plain(value), Yaml::text)).collect();
    let idea = Idea::new(Topic::Values, "valid_values", &[column]).with("allowed", Yaml::List(allowed));
    Some(idea.tolerating(0.1, column.values_in_all()).certain_if(is_complete))
}

fn matching(column: &ColumnSample) -> Option<Idea> {
    let pattern = pattern::find(column)?;
    let idea = Idea::new(Topic::Values, "regex", &[column]).with("pattern", Yaml::text(&pattern.regex));
    Some(
        Idea { reason: pattern.example.map(|example| format!("like {example}")), ..idea }
            .tolerating(pattern::ODD, column.values_in_all())
            .certain_if(column.filled >= 200),
    )
}

fn known_format(column: &ColumnSample) -> Option<Idea> {
    use TextFormat::{CountryCode, CreditCard, CurrencyCode, Email, Iban, Ip, Json, Url, UsSsn, Uuid};
    let named = [(CountryCode, "country"), (CurrencyCode, "currency"), (UsSsn, "ssn")];
    let named = named.into_iter().filter(|(_, word)| column.is_called(word)).map(|(format, _)| format);
    let holds_json = column.texts().next()?.0.starts_with(['{', '[']);
    let fits = |format: TextFormat| {
        let test = format.tester().ok()?;
        column.texts().take(50).any(|(text, _)| test(text)).then_some(())?;
        let odd: Vec<(&str, u64)> = column.texts().filter(|(text, _)| !test(text)).collect();
        // ISO leaves these to its users, and Kosovo has one.
        let is_private =
            |code: &str| format == CountryCode && code.len() == 2 && (code.starts_with('X') || code == "ZZ");
        let odd_rows: u64 = odd.iter().map(|(_, count)| count).sum();
        let is_rule = odd_rows <= tolerance(ODD_IN_A_FORMAT, column.filled)
            && (odd.is_empty() || !odd.iter().all(|(code, _)| is_private(code)));
        is_rule.then_some((format, odd_rows))
    };
    let mut formats =
        [Email, Url, Uuid, Ip, Iban, CreditCard].into_iter().chain(named).chain(holds_json.then_some(Json));
    let (format, expected_rows) = formats.find_map(fits).filter(|_| column.filled >= 10)?;
    let idea = Idea::new(Topic::Values, "format", &[column]).with("is", Yaml::plain(format.name()));
    Some(Idea {
        expected_rows,
        ..idea.tolerating(ODD_IN_A_FORMAT, column.values_in_all()).certain_if(column.filled >= 200)
    })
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
