//! Answers probes with as few scans as can be: each becomes aggregates over some rows, and those over the same rows
//! share one statement.

use indexmap::{IndexMap, IndexSet};

use super::Warehouse;
use super::rows::RemoteRows;
use crate::backend::Measurement;
use crate::error::{Result, fail};
use crate::plan::{
    Aggregate, AggregateFunction, Comparison, Dialect, Expr, Function, Node, Probe, Rows, Scope, Selection, Statistic,
    Type, Value,
};
use crate::runtime::Progress;
use crate::sql::print::{Style, remote};

/// PostgreSQL allows 1,664 columns in a result.
pub const MOST_AGGREGATES: usize = 1500;

/// A probe as aggregates over some rows. The first gives its value, and the others tell whether that can be trusted.
struct Question {
    rows: Selection,
    aggregates: Vec<Expr>,
}

/// The questions, by their positions, that one statement answers.
type Group<'a> = Vec<(usize, &'a Question)>;

pub fn statements(probes: &[Probe], style: Style) -> Vec<Result<String>> {
    let questions: Vec<_> = probes.iter().map(|probe| question(probe, style)).collect();
    let refused = questions.iter().filter_map(|question| question.as_ref().err().cloned().map(Err));
    groups(&questions).iter().map(|group| statement(group, style).0).chain(refused).collect()
}

pub fn measure(warehouse: &Warehouse, probes: &[Probe], progress: &Progress) -> Vec<Result<Measurement>> {
    let questions: Vec<_> = probes.iter().map(|probe| question(probe, warehouse.style)).collect();
    let mut answers: Vec<Result<Vec<Value>>> =
        questions.iter().map(|question| question.as_ref().map(|_| Vec::new()).map_err(Clone::clone)).collect();
    let groups = groups(&questions);
    progress.begin("querying the warehouse", groups.len() as u64);
    for group in &groups {
        ask(warehouse, group, &mut answers, progress);
        progress.advance(1);
    }
    progress.begin("fetching the first failed rows", probes.len() as u64);
    let finish = |((probe, question), answer): ((&Probe, Result<Question>), Result<Vec<Value>>)| {
        progress.advance(1);
        let value = conclude(probe, &question?, answer?)?;
        let Probe::Count(selection, sample) = probe else {
            return Ok(Measurement { value, rows: None, sample: Vec::new() });
        };
        let rows = RemoteRows::new(warehouse.clone(), selection.clone(), as_count(&value)?);
        Ok(Measurement { value, sample: rows.first(sample, progress)?, rows: Some(std::sync::Arc::new(rows)) })
    };
    probes.iter().zip(questions).zip(answers).map(finish).collect()
}

/// A statement that the warehouse turns down is halved until the question at fault stands alone.
fn ask(warehouse: &Warehouse, group: &[(usize, &Question)], answers: &mut [Result<Vec<Value>>], progress: &Progress) {
    let (sql, aggregates) = statement(group, warehouse.style);
    let types: Vec<Type> = aggregates.iter().map(|aggregate| aggregate.ty).collect();
    match sql.map_err(Into::into).and_then(|sql| warehouse.session.row(sql, &types, progress)) {
        Ok(row) => {
            let value = |aggregate| aggregates.get_index_of(aggregate).map_or(Value::Null, |at| row[at].clone());
            for (index, question) in group {
                answers[*index] = Ok(question.aggregates.iter().map(value).collect());
            }
        }
        Err(failure)
            if failure.is_refusal && group.iter().any(|(_, other)| other.aggregates != group[0].1.aggregates) =>
        {
            let (first, second) = group.split_at(group.len() / 2);
            ask(warehouse, first, answers, progress);
            ask(warehouse, second, answers, progress);
        }
        Err(failure) => group.iter().for_each(|(index, _)| answers[*index] = Err(failure.error.clone())),
    }
}

fn groups(questions: &[Result<Question>]) -> Vec<Group<'_>> {
    let mut by_rows: IndexMap<&Selection, (Vec<Group>, usize)> = IndexMap::new();
    for (index, question) in questions.iter().enumerate() {
        let Ok(question) = question else { continue };
        let (groups, size) = by_rows.entry(&question.rows).or_default();
        *size += question.aggregates.len();
        match groups.last_mut() {
            Some(group) if *size <= MOST_AGGREGATES => group.push((index, question)),
            _ => {
                groups.push(vec![(index, question)]);
                *size = question.aggregates.len();
            }
        }
    }
    by_rows.into_values().flat_map(|(groups, _)| groups).collect()
}

fn statement<'a>(group: &[(usize, &'a Question)], style: Style) -> (Result<String>, IndexSet<&'a Expr>) {
    let aggregates: IndexSet<&Expr> = group.iter().flat_map(|(_, question)| &question.aggregates).collect();
    let listed: Vec<Expr> = aggregates.iter().copied().cloned().collect();
    (remote::aggregates(&group[0].1.rows, &listed, style), aggregates)
}

fn question(probe: &Probe, style: Style) -> Result<Question> {
    let scope = probe.scope();
    let whole = Selection::new(Scope::whole(&scope.table), Rows::All);
    let in_scope = |expr: &Expr| only_where(scope.filter.clone(), expr.clone());
    // Only there can a decimal be NaN.
    let has_nan = |ty| ty == Type::Float || matches!(ty, Type::Decimal(_)) && style.dialect == Dialect::Postgres;
    let (rows, aggregates) = match probe {
        Probe::Statistic(_, statistic, expr) => {
            let of = |function| aggregate(function, in_scope(expr));
            let mut aggregates = vec![match statistic {
                Statistic::Min => of(AggregateFunction::Min),
                Statistic::Max => of(AggregateFunction::Max),
                Statistic::Sum => of(AggregateFunction::Sum),
                Statistic::Average => of(AggregateFunction::Average),
                // DuckDB raises an error for the deviation of NaN or infinity.
                Statistic::StandardDeviation => aggregate(AggregateFunction::StdDevSample, in_scope(&finite(expr))),
            }];
            if has_nan(expr.ty) && matches!(statistic, Statistic::Min | Statistic::StandardDeviation) {
                aggregates.extend([of(AggregateFunction::Min), of(AggregateFunction::Max)]);
            }
            (whole, aggregates)
        }
        Probe::Count(Selection { rows: rows @ (Rows::All | Rows::Where(_)), narrowing, .. }, _) => {
            let failure = if let Rows::Where(failure) = rows { Some(failure) } else { None };
            let mut aggregates = vec![count_where(scope.filter.iter().chain(failure).chain(narrowing).cloned())];
            let decimals = failure
                .map(bounded)
                .unwrap_or_default()
                .into_iter()
                .filter(|it| it.ty != Type::Float && has_nan(it.ty));
            aggregates.extend(decimals.map(|column| aggregate(AggregateFunction::Max, in_scope(column))));
            (whole, aggregates)
        }
        Probe::Count(Selection { rows: Rows::DistinctValues { key, .. }, narrowing: None, .. }, _) => {
            (whole, vec![count_distinct(in_scope(key))])
        }
        // Grouping is cheaper than a window, and serves `duplicate_count` on the same keys as well.
        Probe::Count(Selection { rows: Rows::Duplicated { keys, ignore_nulls }, narrowing: None, .. }, _) => {
            let groups = duplicate_groups(scope, keys.iter(), *ignore_nulls);
            let sum = aggregate(AggregateFunction::Sum, groups.column(keys.len())?);
            let zero = Expr::literal(Value::Integer(0)).widened(sum.ty);
            (groups, vec![Expr::call(Function::Coalesce, vec![sum, zero], Type::Integer)])
        }
        Probe::Count(Selection { rows: Rows::DuplicateValues { keys, ignore_nulls }, narrowing: None, .. }, _) => {
            (duplicate_groups(scope, keys.iter().map(|(_, key)| key), *ignore_nulls), vec![count_where([])])
        }
        Probe::Count(selection, _) => (selection.clone(), vec![count_where([])]),
    };
    // What the dialect can't say is this probe's error, and must not reach the shared statement.
    remote::aggregates(&rows, &aggregates, style)?;
    Ok(Question { rows, aggregates })
}

fn conclude(probe: &Probe, question: &Question, mut values: Vec<Value>) -> Result<Value> {
    let value = values.remove(0);
    let is_odd = |other: &Value| other.as_f64().is_some_and(|number| !number.is_finite());
    Ok(match probe {
        Probe::Statistic(_, Statistic::StandardDeviation, _) if values.iter().any(is_odd) => Value::Float(f64::NAN),
        Probe::Statistic(..) if values.iter().any(Value::is_nan) => Value::Float(f64::NAN),
        Probe::Statistic(..) => value,
        Probe::Count(..) => match values.iter().position(Value::is_nan) {
            None => value,
            Some(at) => {
                let name = question.aggregates[at + 1].columns().pop().map_or("", |column| &column.name);
                fail!(
                    "the NUMERIC column '{name}' holds NaN, which passes a lower bound there",
                    help = "check a computed field, CAST({name} AS DOUBLE), instead"
                )
            }
        },
    })
}

fn duplicate_groups<'a>(scope: &Scope, keys: impl Iterator<Item = &'a Expr>, ignore_nulls: bool) -> Selection {
    let name = |index: usize, key: &Expr| match &key.node {
        Node::Column(column) => column.name.clone(),
        _ => format!("computed_key_{}", index + 1),
    };
    let keys = keys.enumerate().map(|(index, key)| (name(index, key), key.clone())).collect();
    Selection::new(scope.clone(), Rows::DuplicateValues { keys, ignore_nulls })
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
    only_where((expr.ty == Type::Float).then(|| size.compare(Comparison::Less, infinity)), expr.clone())
}

/// NULL in the other rows, which an aggregate skips.
pub fn only_where(condition: Option<Expr>, expr: Expr) -> Expr {
    let Some(condition) = condition else { return expr };
    let ty = expr.ty;
    Expr::new(Node::Case { branches: vec![(condition, expr)], otherwise: Box::new(Expr::null(ty)) }, ty)
}

pub fn aggregate(function: AggregateFunction, argument: Expr) -> Expr {
    let ty = match (function, argument.ty) {
        (AggregateFunction::Count, _) => Type::Integer,
        (AggregateFunction::Sum, Type::Integer) => Type::Decimal(0),
        (AggregateFunction::Sum | AggregateFunction::Min | AggregateFunction::Max, ty) => ty,
        _ => Type::Float,
    };
    Expr::new(Node::Aggregate(Box::new(Aggregate { function, argument: Some(argument), distinct: false })), ty)
}

/// Counts the rows that meet all the conditions.
pub fn count_where(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    let conditions: Vec<Expr> = conditions.into_iter().collect();
    let one = Expr::literal(Value::Integer(1));
    count((!conditions.is_empty()).then(|| only_where(Some(Expr::all(conditions)), one)), false)
}

pub fn count_distinct(expr: Expr) -> Expr {
    count(Some(expr), true)
}

fn count(argument: Option<Expr>, distinct: bool) -> Expr {
    Expr::new(
        Node::Aggregate(Box::new(Aggregate { function: AggregateFunction::Count, argument, distinct })),
        Type::Integer,
    )
}

pub fn as_count(value: &Value) -> Result<u64> {
    match value {
        Value::Integer(count @ 0..) => Ok(count.unsigned_abs()),
        other => fail!("the warehouse sent {} for a count", other.quoted()),
    }
}
