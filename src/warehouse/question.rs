//! A measure as SQL aggregates over some rows, and the reading of what comes back.

use super::pruning;
use crate::error::{Error, Message, Result, fail};
use crate::plan::{
    AggregateFunction, Aggregation, Arithmetic, Comparison, Expr, Function, Measure, Node, Probe, Rows, Scope,
    Selection, Type, Value,
};
use crate::sql::print::{self, Style, remote};

/// Questions with the same rows and groups can share a statement.
pub struct Question {
    pub rows: Selection,
    pub groups: Vec<Expr>,
    /// What each of its aggregates applies itself. No other row can change its answer.
    pub filter: Option<Expr>,
    /// The first gives its value, and the others tell whether that can be trusted.
    pub aggregates: Vec<Expr>,
    /// Of a statistic; `None` for a count.
    function: Option<AggregateFunction>,
}

/// One for each of the probe's measures, or one for the count of its rows.
pub fn questions(probe: &Probe, style: Style) -> Result<Vec<Question>> {
    let questions = match probe {
        Probe::Rows(selection, _) => vec![count(selection, &[], style)?],
        Probe::Aggregate(aggregation) => {
            aggregation.measures.iter().map(|measure| of_measure(aggregation, measure, style)).collect::<Result<_>>()?
        }
    };
    // What the dialect can't say is this probe's error, and must not reach a shared statement.
    for Question { rows, groups, aggregates, .. } in &questions {
        remote::grouped_aggregates(rows, groups, aggregates, style)?;
    }
    Ok(questions)
}

fn of_measure(aggregation: &Aggregation, measure: &Measure, style: Style) -> Result<Question> {
    let Aggregation { scope, groups, .. } = aggregation;
    match measure {
        Measure::Count(rows) => count(&aggregation.selection(rows), groups, style),
        Measure::Frequencies(value) => {
            count(&aggregation.selection(&Rows::Where(value.clone().null_test().negated())), groups, style)
        }
        Measure::Repeats(keys) => {
            let repeated = aggregation.selection(&Rows::Duplicated { keys: keys.clone(), ignore_nulls: false });
            let mut question = count(&repeated, groups, style)?;
            let (rows, values) = (question.aggregates.remove(0), Expr::count_where([]));
            let beyond_the_first = Node::Arithmetic(Arithmetic::Subtract, Box::new(rows), Box::new(values));
            Ok(Question { aggregates: vec![Expr::new(beyond_the_first, Type::Integer)], ..question })
        }
        Measure::Statistic(function, value) => {
            let (rows, filter) = scan(scope, groups);
            let of = |function, value: Expr| Expr::aggregate(function, value.only_where(filter.clone()));
            let is_deviation = *function == AggregateFunction::StdDevSample;
            // DuckDB raises an error for the deviation of NaN or infinity.
            let mut aggregates = vec![of(*function, if is_deviation { finite(value) } else { value.clone() })];
            let hides_nan = matches!(function, AggregateFunction::Min | AggregateFunction::Percentile(_));
            if can_be_nan(value.ty, style) && (is_deviation || hides_nan) {
                aggregates.extend([AggregateFunction::Min, AggregateFunction::Max].map(|end| of(end, value.clone())));
            }
            Ok(Question { rows, groups: groups.clone(), filter: filter.clone(), aggregates, function: Some(*function) })
        }
    }
}

/// The rows to aggregate, and the filter that each aggregate must then apply. Without groups that is the check's own
/// but for its bounds on a time,
/// so that checks with different filters share a scan. With groups it would leave groups without rows.
fn scan(scope: &Scope, groups: &[Expr]) -> (Selection, Option<Expr>) {
    if groups.is_empty() {
        let (bounded, rest) = pruning::split(scope);
        (Selection::new(bounded, Rows::All), rest)
    } else {
        (Selection::new(scope.clone(), Rows::All), None)
    }
}

/// Repeats in the selection are [`Selection::within_groups`] already.
fn count(selection: &Selection, groups: &[Expr], style: Style) -> Result<Question> {
    let question = |rows, groups, aggregates| Question { rows, groups, filter: None, aggregates, function: None };
    let (scanned, filter) = scan(&selection.scope, groups);
    // Grouping is cheaper than a window, and one statement serves `unique` and `duplicate_count` on the same keys.
    let repeated_rows = selection.repeated_rows().unwrap_or_else(|| selection.clone());
    if let (Some(values), None) = (repeated_rows.repeated_values(), &selection.narrowing) {
        let mut aggregate = Expr::count_where([]);
        if selection.is_source_rows() {
            let sum = Expr::aggregate(AggregateFunction::Sum, values.column(values.value_keys().len())?);
            let zero = Expr::literal(Value::Integer(0)).widened(sum.ty);
            aggregate = Expr::call(Function::Coalesce, vec![sum, zero], Type::Integer);
        }
        let groups = (0..groups.len()).map(|position| values.column(position)).collect::<Result<_>>()?;
        return Ok(question(values, groups, vec![aggregate]));
    }
    Ok(match &selection.rows {
        rows @ (Rows::All | Rows::Where(_)) => {
            let failure = if let Rows::Where(failure) = rows { Some(failure) } else { None };
            let mut aggregates =
                vec![Expr::count_where(filter.iter().chain(failure).chain(&selection.narrowing).cloned())];
            let compared = failure.map(bounded).unwrap_or_default().into_iter();
            let decimals = compared.filter(|column| column.ty != Type::Float && can_be_nan(column.ty, style));
            let greatest =
                |column: &Expr| Expr::aggregate(AggregateFunction::Max, column.clone().only_where(filter.clone()));
            aggregates.extend(decimals.map(greatest));
            Question { filter: filter.clone(), ..question(scanned, groups.to_vec(), aggregates) }
        }
        Rows::DistinctValues { key, .. } if selection.narrowing.is_none() => {
            let distinct = key.clone().only_where(filter.clone()).count_distinct();
            Question { filter, ..question(scanned, groups.to_vec(), vec![distinct]) }
        }
        _ => question(selection.clone(), groups.to_vec(), vec![Expr::count_where([])]),
    })
}

fn can_be_nan(ty: Type, style: Style) -> bool {
    ty == Type::Float || matches!(ty, Type::Decimal(_)) && print::traits(style.dialect).decimals_hold_nan
}

impl Question {
    /// Whether it only counts a whole table, which reads no column.
    pub fn is_table_size(&self) -> bool {
        self.rows.rows == Rows::All
            && self.rows.scope.filter.is_none()
            && self.groups.is_empty()
            && self.aggregates == [Expr::count_where([])]
    }

    /// Its value in a group that the statement did not return.
    pub fn without_rows(&self) -> Value {
        if self.function.is_some() { Value::Null } else { Value::Integer(0) }
    }

    /// Its value, from those of its aggregates.
    pub fn conclude(&self, mut values: Vec<Value>) -> Result<Value> {
        let value = values.remove(0);
        let is_odd = |other: &Value| other.as_f64().is_some_and(|number| !number.is_finite());
        Ok(match (self.function, values.iter().position(Value::is_nan)) {
            (Some(AggregateFunction::StdDevSample), _) if values.iter().any(is_odd) => Value::Float(f64::NAN),
            (Some(_), Some(_)) => Value::Float(f64::NAN),
            (Some(_), None) => value,
            (None, None) => Value::count(as_count(&value)?),
            (None, Some(at)) => {
                let name = self.aggregates[at + 1].columns().pop().map_or("", |column| &column.name);
                fail!(
                    "the NUMERIC column '{name}' holds NaN, which passes a lower bound there",
                    help = "check a computed field, CAST({name} AS DOUBLE), instead"
                )
            }
        })
    }
}

/// The columns that a condition compares by order with a literal.
fn bounded(condition: &Expr) -> Vec<&Expr> {
    let mut columns = Vec::new();
    condition.visit(&mut |expr| {
        if let Node::Compare(
            Comparison::Less | Comparison::LessOrEqual | Comparison::Greater | Comparison::GreaterOrEqual,
            left,
            right,
        ) = &expr.node
            && right.as_literal().is_some()
        {
            left.visit(&mut |part| columns.extend(matches!(part.node, Node::Column(_)).then_some(part)));
        }
    });
    columns
}

fn finite(expr: &Expr) -> Expr {
    let infinity = Expr::literal(Value::Float(f64::INFINITY));
    let size = Expr::call(Function::Abs, vec![expr.clone()], expr.ty);
    expr.clone().only_where((expr.ty == Type::Float).then(|| size.compare(Comparison::Less, infinity)))
}

pub fn as_count(value: &Value) -> Result<u64> {
    match value {
        Value::Integer(count @ 0..) => Ok(count.unsigned_abs()),
        other => Err(Error::new(Message::from("the warehouse sent ").value(None, other.quoted()).text(" for a count"))),
    }
}
