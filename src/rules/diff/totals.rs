//! For two datasets whose rows don't pair up: diffs of a reconciliation's number, by period or by category.

use super::columns::Columns;
use super::options::DiffOptions;
use super::pairing::plan_diff;
use super::tolerance::CellTolerance;
use crate::error::Result;
use crate::plan::{
    AggregateFunction, Aggregation, Cast, CastMode, Computed, Decimal, Diff, Expr, Field, Measure, Node, OWN, Rows,
    TARGET, Table, Type, Width,
};

/// Each takes a pass over both sides.
const MOST_TRIED: usize = 6;
/// In percent. Sums of floats depend on their order.
const FLOAT_NOISE: Decimal = Decimal { units: 1, scale: 9 };

/// One for each field that both sides can be divided by: dates first, and then text and flags.
pub fn diffs_of_totals(sides: [&Aggregation; 2]) -> Result<Vec<Diff>> {
    let tables = sides.map(|side| &*side.scope.table);
    let totals = sides.map(total_of);
    let rank = |found: &[usize; 2]| match [OWN, TARGET].map(|side| tables[side].field(found[side]).ty) {
        [own, theirs] if own.is_temporal() && theirs.is_temporal() => Some(0),
        [Type::Text, Type::Text] | [Type::Boolean, Type::Boolean] => Some(1),
        _ => None,
    };
    let mut shared = Columns::new(tables, &DiffOptions::default())?.shared();
    shared.retain(|found| rank(found).is_some());
    shared.sort_by_key(rank);
    let plan = |found: &[usize; 2]| {
        let (group, total) = (&tables[OWN].field(found[OWN]).name, totals[OWN].0.as_str());
        let table = |side: usize| {
            let mut value = tables[side].expr(found[side])?;
            if value.ty == Type::Timestamp {
                let cast = Cast { mode: CastMode::Strict, width: Width::Full };
                value = Expr::new(Node::Cast(Box::new(value), cast), Type::Date);
            }
            let column = |(name, expr): (&str, Expr)| {
                let field = Field { is_sensitive: tables[side].is_sensitive(&expr), ..Field::new(name, expr.ty) };
                Computed { field, expr: Ok(expr) }
            };
            let computed = [(group.as_str(), value), (total, totals[side].1.clone())].map(column).to_vec();
            Result::<_>::Ok(Table { fields: Vec::new(), computed, key: vec![0], ..tables[side].clone() })
        };
        let mut options = DiffOptions::default();
        if totals.iter().any(|(_, total)| total.ty == Type::Float) {
            options.tolerance.push((total.to_owned(), CellTolerance::Percent(FLOAT_NOISE)));
        }
        Ok(Diff { is_of_totals: true, ..plan_diff(&options, [&table(OWN)?, &table(TARGET)?])?.0 })
    };
    Ok(shared.iter().map(plan).filter_map(Result::<Diff>::ok).take(MOST_TRIED).collect())
}

/// The name and the aggregate of its number. Repeated values go by how many distinct ones there are.
fn total_of(side: &Aggregation) -> (String, Expr) {
    match side.measures.get(1) {
        Some(Measure::Statistic(function, value)) => {
            let name = if *function == AggregateFunction::Sum { "sum" } else { "average" };
            let field = value.columns().first().map_or("value", |column| column.name.as_str());
            (format!("{name}_of_{field}"), Expr::aggregate(*function, value.clone()))
        }
        Some(Measure::Count(Rows::DistinctValues { key, .. })) => {
            ("distinct_values".to_owned(), key.clone().count_distinct())
        }
        Some(Measure::Count(Rows::DuplicateValues { keys, .. })) if keys.len() == 1 => {
            ("distinct_values".to_owned(), keys[0].1.clone().count_distinct())
        }
        _ => ("row_count".to_owned(), Expr::count_where([])),
    }
}
