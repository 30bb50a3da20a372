//! One column among the failed rows, beside the same column among all rows.

use super::axis::{Axis, Span};
use super::sides::count_each;
use crate::backend::{RowSet, Summary};
use crate::error::Result;
use crate::plan::{Expr, Field, Type, Value};
use crate::runtime::Progress;

const BARS: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub field: Field,
    pub failed: Side,
    pub all: Option<Side>,
    /// Whether the bars are spans in their order, rather than the commonest values.
    pub histogram: bool,
    /// NULL has none.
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
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub label: String,
    /// For [`RowSet::narrowed`].
    pub condition: Expr,
    pub failed: u64,
    pub all: Option<u64>,
}

/// `column` is a position among the fields of `failed`, which `all` shares.
pub fn profile(failed: &dyn RowSet, all: Option<&dyn RowSet>, column: usize, progress: &Progress) -> Result<Profile> {
    let selection = failed.selection();
    let (field, expr) = (selection.fields().swap_remove(column), selection.column(column)?);
    let (failed_side, failed_top) = side(failed, &expr, progress)?;
    let (all_side, all_top) = all.map(|all| side(all, &expr, progress)).transpose()?.unzip();

    let spans = histogram(&expr, all_side.as_ref().unwrap_or(&failed_side));
    let is_histogram = spans.is_some();
    let (labels, conditions): (Vec<String>, Vec<Expr>) =
        spans.unwrap_or_else(|| commonest(&expr, failed_top, all_top.unwrap_or_default())).into_iter().unzip();
    let failed_counts = count_each(failed, &conditions, progress)?;
    let all_counts = all.map(|all| count_each(all, &conditions, progress)).transpose()?;
    let bars = labels.into_iter().zip(conditions).enumerate().map(|(index, (label, condition))| Bar {
        label,
        condition,
        failed: failed_counts[index],
        all: all_counts.as_ref().map(|counts| counts[index]),
    });
    let mut bars: Vec<Bar> = bars.collect();
    if is_histogram {
        bars.pop_if(|last| last.failed == 0 && last.all.unwrap_or(0) == 0);
    } else {
        bars.sort_by_key(|bar| std::cmp::Reverse((bar.failed, bar.all)));
    }
    Ok(Profile { field, failed: failed_side, all: all_side, histogram: is_histogram, bars })
}

fn side(rows: &dyn RowSet, expr: &Expr, progress: &Progress) -> Result<(Side, Vec<Value>)> {
    let is_comparable = !matches!(expr.ty, Type::Nested | Type::Null);
    let Summary { nulls, distinct, min, max, top } = if is_comparable {
        rows.summarise(std::slice::from_ref(expr), BARS, progress)?.remove(0)
    } else {
        Summary { nulls: rows.count_where(&[expr.clone().null_test()], progress)?[0], ..Summary::default() }
    };
    let side = Side { rows: rows.count(), nulls, distinct: (expr.ty != Type::Nested).then_some(distinct), min, max };
    Ok((side, top.into_iter().map(|(value, _)| value).collect()))
}

/// The failed rows' commonest values, with room left for those of all rows.
fn commonest(expr: &Expr, mut values: Vec<Value>, of_all: Vec<Value>) -> Vec<(String, Expr)> {
    let rarer = values.split_off(values.len().min(BARS * 2 / 3));
    for value in of_all.into_iter().chain(rarer) {
        if values.len() < BARS && !values.contains(&value) {
            values.push(value);
        }
    }
    values.into_iter().map(|value| (value.quoted(), expr.clone().having_value(value))).collect()
}

/// `None` where the values are few, or lie on no line.
fn histogram(expr: &Expr, side: &Side) -> Option<Vec<(String, Expr)>> {
    let axis = Axis::of(expr.ty).filter(|_| side.distinct > Some(BARS as u64))?;
    let ticks = axis.ticks(axis.position(&side.min)?, axis.position(&side.max)?, BARS, 0.0);
    let mut ends: Vec<Option<Value>> = ticks.into_iter().map(|tick| axis.value(tick)).collect();
    ends.dedup();
    let spans = ends.windows(2).map(|pair| Span { from: pair[0].clone(), below: pair[1].clone() });
    let label = |span: &Span| span.describe().trim_start_matches("from ").trim_start_matches(['=', ' ']).to_owned();
    let mut bars: Vec<_> = spans.map(|span| (label(&span), span.condition(expr))).collect();
    if expr.ty == Type::Float {
        bars.push(("NaN".to_owned(), Expr::call(crate::plan::Function::IsNan, vec![expr.clone()], Type::Boolean)));
    }
    (bars.len() > 1).then_some(bars)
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
        assert_eq!(bars, ["'b': 2/3", "'a': 0/3"]);
        let sides = [profile.failed, profile.all.unwrap()].map(|side| (side.rows, side.nulls, side.distinct));
        assert_eq!(sides, [(3, 1, Some(1)), (8, 2, Some(2))]);
    }

    #[test]
    fn a_histogram_holds_every_value_once() {
        let numbers = (0..24).map(|step| format!("{}", f64::from(step) * 1.25));
        let (profile, bars) = profile_of(&["NaN".to_owned()].into_iter().chain(numbers).collect::<Vec<_>>());
        assert!(profile.histogram);
        assert_eq!([&bars[0], &bars[5], &bars[6]], ["0 to under 5: 2/4", "25 to under 30: 0/4", "NaN: 1/1"]);
        assert_eq!(profile.bars.iter().filter_map(|bar| bar.all).sum::<u64>(), 25);
    }
}
