//! One column among the failed rows, beside the same column among all rows.

use super::axis::{Axis, Span};
use super::bins::{self, BINS, Ranked};
use super::sides::count_each;
use crate::backend::{RowSet, Summary};
use crate::error::Result;
use crate::plan::{Expr, Field, Function, Type, Value};
use crate::runtime::Progress;

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub field: Field,
    pub failed: Side,
    pub all: Option<Side>,
    /// Each row is in one: spans in their order or the commonest values, and NULL.
    pub bars: Vec<Bar>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    pub rows: u64,
    pub nulls: u64,
    /// `None` for nested values, which not every engine can compare.
    pub distinct: Option<u64>,
    pub min: Value,
    pub max: Value,
    /// Of numbers and dates. The second is the median.
    pub quartiles: Option<[Value; 3]>,
    top: Vec<(Value, u64)>,
    /// Where its values lie, without the outliers.
    bulk: Option<(f64, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub label: String,
    /// What follows the field's name in a sentence: `= 'web'`, `from 10 to 19`.
    pub predicate: String,
    /// For [`RowSet::narrowed`].
    pub condition: Expr,
    pub failed: u64,
    pub all: Option<u64>,
}

impl Bar {
    fn new(label: impl Into<String>, predicate: impl Into<String>, condition: Expr) -> Self {
        Self { label: label.into(), predicate: predicate.into(), condition, failed: 0, all: None }
    }

    fn is_empty(&self) -> bool {
        self.failed == 0 && self.all.unwrap_or(0) == 0
    }
}

/// `column` is a position among the fields of `failed`, which `all` shares.
pub fn profile(failed: &dyn RowSet, all: Option<&dyn RowSet>, column: usize, progress: &Progress) -> Result<Profile> {
    let selection = failed.selection();
    let (field, expr) = (selection.fields().swap_remove(column), selection.column(column)?);
    let failed_side = side(failed, column, &expr, progress)?;
    let all_side = all.map(|all| side(all, column, &expr, progress)).transpose()?;

    // The bins fit the rows on screen. A few failed rows say more in the bins of all rows, unless they were drilled into.
    let has_many = |side: &&Side| side.distinct > Some(BINS as u64);
    let of_all = all_side.as_ref().filter(|_| selection.narrowing.is_none() || failed_side.distinct == Some(0));
    let spans = Some(&failed_side).filter(has_many).or(of_all.filter(has_many)).and_then(|side| histogram(&expr, side));
    let is_histogram = spans.is_some();
    let mut bars = spans.unwrap_or_else(|| commonest(&expr, &failed_side, all_side.as_ref()));
    let listed = bars.len();
    let has_value = expr.clone().null_test().negated();
    if is_histogram {
        bars.extend(is_nan(&expr).map(|is_nan| Bar::new("NaN", "is NaN", is_nan)));
    } else {
        let rest = Expr::all([has_value].into_iter().chain(bars.iter().map(|bar| bar.condition.clone().negated())));
        bars.push(Bar::new(if listed == 0 { "any value" } else { "any other" }, "has another value", rest));
    }
    bars.push(Bar::new("NULL", "IS NULL", expr.clone().null_test()));

    let conditions: Vec<Expr> = bars.iter().map(|bar| bar.condition.clone()).collect();
    let all_counts = all.map(|all| count_each(all, &conditions, progress)).transpose()?;
    for (index, (bar, count)) in bars.iter_mut().zip(count_each(failed, &conditions, progress)?).enumerate() {
        (bar.failed, bar.all) = (count, all_counts.as_ref().map(|counts| counts[index]));
    }
    let mut others = bars.split_off(listed);
    others.retain(|bar| !bar.is_empty());
    if is_histogram {
        while bars.pop_if(|last| last.is_empty()).is_some() {}
        bars.drain(..bars.iter().take_while(|bar| bar.is_empty()).count());
    } else {
        bars.sort_by_key(|bar| std::cmp::Reverse((bar.failed, bar.all)));
    }
    // Where most failed rows are NULL, that is the news.
    let leading = others.pop_if(|_| 2 * failed_side.nulls > failed_side.rows);
    let bars = leading.into_iter().chain(bars).chain(others).collect();
    Ok(Profile { field, failed: failed_side, all: all_side, bars })
}

fn is_nan(expr: &Expr) -> Option<Expr> {
    (expr.ty == Type::Float).then(|| Expr::call(Function::IsNan, vec![expr.clone()], Type::Boolean))
}

fn side(rows: &dyn RowSet, column: usize, expr: &Expr, progress: &Progress) -> Result<Side> {
    let is_comparable = !matches!(expr.ty, Type::Nested | Type::Null);
    let Summary { nulls, distinct, min, max, top } = if is_comparable {
        rows.summarise(std::slice::from_ref(expr), BINS, progress)?.remove(0)
    } else {
        Summary { nulls: rows.count_where(&[expr.clone().null_test()], progress)?[0], ..Summary::default() }
    };
    let (mut quartiles, mut bulk) = (None, None);
    if let Some(axis) = Axis::of(expr.ty).filter(|_| !min.is_null()) {
        let nans: u64 = count_each(rows, is_nan(expr).as_slice(), progress)?.iter().sum();
        let ranked = Ranked::new(rows, column, rows.count().saturating_sub(nulls + nans).max(1), progress)?;
        bulk =
            ranked.bulk(axis, quartiles.insert([ranked.at(0.25)?, ranked.at(0.5)?, ranked.at(0.75)?]), [&min, &max])?;
    }
    let distinct = (expr.ty != Type::Nested).then_some(distinct);
    Ok(Side { rows: rows.count(), nulls, distinct, min, max, quartiles, top, bulk })
}

/// The failed rows' commonest values, with room left for those of all rows.
fn commonest(expr: &Expr, failed: &Side, all: Option<&Side>) -> Vec<Bar> {
    let has_few = |side: &Side| side.distinct <= Some(BINS as u64);
    let own = if has_few(failed) { BINS } else { BINS * 2 / 3 };
    let (first, rarer) = failed.top.split_at(failed.top.len().min(own));
    // Of many values, a rare one says nothing about all rows.
    let of_all =
        all.into_iter().flat_map(|all| all.top.iter().filter(move |(_, rows)| has_few(all) || rows * 100 >= all.rows));
    let mut values = Vec::new();
    for (value, _) in first.iter().chain(of_all).chain(rarer) {
        if values.len() < BINS && !values.contains(value) {
            values.push(value.clone());
        }
    }
    let bar =
        |value: Value| Bar::new(value.quoted(), format!("= {}", value.quoted()), expr.clone().having_value(value));
    values.into_iter().map(bar).collect()
}

/// `None` where the values lie on no line.
fn histogram(expr: &Expr, side: &Side) -> Option<Vec<Bar>> {
    let bar = |span: Span| {
        // NaN is the largest float, and has a bar of its own.
        let not_nan = is_nan(expr).filter(|_| span.below.is_none()).map(Expr::negated);
        let words = span.describe();
        let label = ["from ", "on ", "= "].iter().find_map(|start| words.strip_prefix(start)).unwrap_or(&words);
        Bar::new(label, &words, Expr::all([span.condition(expr)].into_iter().chain(not_nan)))
    };
    let spans = bins::spans(expr.ty, Axis::of(expr.ty)?, side.bulk?);
    (spans.len() > 2).then(|| spans.into_iter().map(bar).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::insight::sides::evaluated_rows;
    use crate::run;
    use crate::suite::{Overrides, Suite};

    /// Of the column `v`, in which the first three rows fail.
    fn profile_of(values: &[String]) -> (Profile, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let rows =
            values.iter().enumerate().map(|(row, value)| format!("{value},{}\n", if row < 3 { "" } else { "x" }));
        std::fs::write(folder.path().join("t.csv"), format!("v,x\n{}", rows.collect::<String>())).unwrap();
        let text = "version: 1\ndatasets:\n  t: {path: t.csv, checks: [{rule: not_null, field: x}]}\n";
        let suite = Suite::parse(text, &folder.path().join("rowcall.yaml"), &Overrides::default()).unwrap();
        let progress = Progress::default();
        let run = run::run(&suite, &run::Options::new(0, vec![0]), &progress, &mut |_| {});
        let evidence = run.checks[0].evidence().unwrap();
        let profile =
            profile(&*evidence.rows, evaluated_rows(evidence, &progress).unwrap().as_deref(), 0, &progress).unwrap();
        let bars =
            profile.bars.iter().map(|bar| format!("{}: {}/{}", bar.label, bar.failed, bar.all.unwrap())).collect();
        (profile, bars)
    }

    #[test]
    fn few_values_are_listed_with_the_failed_rows_commonest_first() {
        let (profile, bars) = profile_of(&["b", "b", "", "a", "a", "a", "b", ""].map(String::from));
        assert_eq!(bars, ["'b': 2/3", "'a': 0/3", "NULL: 1/2"]);
        let sides = [profile.failed, profile.all.unwrap()].map(|side| (side.rows, side.nulls, side.distinct));
        assert_eq!(sides, [(3, 1, Some(1)), (8, 2, Some(2))]);
    }

    #[test]
    fn a_histogram_holds_every_value_once() {
        let numbers = (0..24).map(|step| format!("{}", f64::from(step) * 1.25));
        let (profile, bars) = profile_of(&["NaN".to_owned()].into_iter().chain(numbers).collect::<Vec<_>>());
        assert_eq!([&bars[0], &bars[5], &bars[6]], ["0 to under 5: 2/4", "25 to under 30: 0/4", "NaN: 1/1"]);
        assert_eq!(profile.bars.iter().filter_map(|bar| bar.all).sum::<u64>(), 25);
    }
}
