//! Times are read to the microsecond. Cutting them keeps their order, so it can change a verdict only where it makes
//! two values equal. Such a tie in a column that has lost digits is an error.

use std::sync::Arc;

use crate::error::{Error, invalid};
use crate::plan::{
    Body, Comparison, Expr, Function, Measure, Node, Probe, Query, Rows, Scope, Subquery, Table, TimeUnit, Type, Value,
};

/// A way in which a probe's answer may rest on a column's last digits.
pub struct Risk {
    pub table: Arc<Table>,
    pub column: String,
    /// Counts the rows that tie. Without it, some are taken to.
    pub ties: Option<Probe>,
}

/// The columns of a table that may have lost digits.
pub type CutColumns<'a> = dyn Fn(&Table) -> Vec<&'a str> + 'a;

impl Risk {
    pub fn error(&self) -> Error {
        invalid!(
            "'{}' in {} has digits below the microsecond, which this check may turn on",
            self.column,
            self.table.name,
            help = "in read.types, make it a timestamp (or time) to compare it without them, or text to keep them"
        )
    }
}

pub fn risks(probe: &Probe, cut: &CutColumns) -> Vec<Risk> {
    let scope = probe.scope();
    let mut risks: Vec<Risk> = probe.counted().into_iter().flat_map(|rows| of_rows(scope, rows, cut)).collect();
    if let Probe::Aggregate(aggregation) = probe {
        let values = aggregation.measures.iter().filter_map(|measure| match measure {
            Measure::Statistic(_, value) | Measure::Frequencies(value) => Some(value),
            _ => None,
        });
        risks.extend(in_scope(scope, &Vec::from_iter(values), &aggregation.groups, None, cut));
    }
    risks
}

fn of_rows(scope: &Scope, rows: &Rows, cut: &CutColumns) -> Vec<Risk> {
    let repeats = |keys: Vec<Expr>, ignore_nulls| {
        let ties = Probe::rows(scope.clone(), Rows::Duplicated { keys: keys.clone(), ignore_nulls });
        in_scope(scope, &[], &keys, Some(ties), cut)
    };
    match rows {
        Rows::All => in_scope(scope, &[], &[], None, cut),
        Rows::Where(condition) => in_scope(scope, &[condition], &[], None, cut),
        Rows::Duplicated { keys, ignore_nulls } => repeats(keys.clone(), *ignore_nulls),
        Rows::DistinctValues { key, .. } => repeats(vec![key.clone()], true),
        Rows::DuplicateValues { keys, ignore_nulls } => {
            repeats(keys.iter().map(|(_, key)| key.clone()).collect(), *ignore_nulls)
        }
        Rows::UnlikePeers(peers) => {
            in_scope(scope, &[], &Vec::from_iter(peers.partition().chain([&peers.value]).cloned()), None, cut)
        }
        Rows::Orphaned { keys, target, target_keys, .. } | Rows::Matched { keys, target, target_keys, .. } => {
            [(scope, keys), (target, target_keys)]
                .into_iter()
                .flat_map(|(scope, keys)| in_scope(scope, &[], keys, None, cut))
                .collect()
        }
        Rows::Query(query) => in_query(query, cut),
        // It looks at its own columns as it reads them.
        Rows::Differences { .. } => Vec::new(),
    }
}

fn in_scope(scope: &Scope, exprs: &[&Expr], keys: &[Expr], repeats: Option<Probe>, cut: &CutColumns) -> Vec<Risk> {
    let names = cut(&scope.table);
    if names.is_empty() {
        return Vec::new();
    }
    let is_cut = |leaf: &Expr| leaf.columns().iter().any(|column| names.contains(&column.name.as_str()));
    let risk = |leaf: &Expr, ties| Risk { table: scope.table.clone(), column: leaf.columns()[0].name.clone(), ties };
    let mut risks: Vec<Risk> =
        keys.iter().flat_map(|key| carried(key, &is_cut)).map(|leaf| risk(leaf, repeats.clone())).collect();
    // A tie may be just what makes a filter drop its row.
    let unfiltered = Scope::whole(&Arc::new(Table { filter: None, ..(*scope.table).clone() }));
    for expr in exprs.iter().copied().chain(keys).chain(&scope.condition()) {
        for (leaf, tie) in comparisons(expr, &is_cut) {
            risks.push(risk(leaf, Some(Probe::rows(unfiltered.clone(), Rows::Where(tie)))));
        }
    }
    risks
}

/// Values are not followed through a query: if it compares any times, all that it reads are at risk.
fn in_query(query: &Query, cut: &CutColumns) -> Vec<Risk> {
    let is_time = |ty: Type| matches!(ty, Type::Timestamp | Type::Time);
    let leaf = |leaf: &Expr| is_time(leaf.ty);
    let (mut compares, mut used) = (false, Vec::new());
    query.visit(&mut |query| {
        let mut keys: Vec<&Expr> = query.order_by.iter().map(|key| &key.expr).collect();
        match &query.body {
            Body::Select(select) => {
                keys.extend(select.group_by.iter().flatten().chain(select.items.iter().filter(|_| select.distinct)))
            }
            Body::Set { .. } => compares |= query.fields.iter().any(|field| is_time(field.ty)),
        }
        for expr in query.exprs() {
            used.extend(expr.columns().into_iter().map(|column| column.name.as_str()));
            compares |= !comparisons(expr, &leaf).is_empty();
            expr.visit(&mut |part| match &part.node {
                Node::Aggregate(aggregate) if aggregate.distinct => keys.extend(&aggregate.argument),
                Node::Window(window) => {
                    keys.extend(window.partition_by.iter().chain(window.order_by.iter().map(|key| &key.expr)))
                }
                Node::Subquery(subquery) if matches!(**subquery, Subquery::In(..)) => keys.extend(part.operands()),
                _ => {}
            });
        }
        compares |= keys.iter().any(|key| !carried(key, &leaf).is_empty());
    });
    let of_table = |table: &Arc<Table>| {
        let fields = table.all_fields().enumerate().filter(|(_, field)| used.contains(&field.name.as_str()));
        let read: Vec<Expr> = fields.filter_map(|(position, _)| table.expr(position).ok()).collect();
        let keys = if compares { &read[..] } else { &[] };
        in_scope(&Scope::whole(table), &Vec::from_iter(&read), keys, None, cut)
    };
    query.tables().into_iter().flat_map(of_table).collect()
}

/// The cut values on whose last digits this one depends.
fn carried<'e>(expr: &'e Expr, is_cut: &dyn Fn(&Expr) -> bool) -> Vec<&'e Expr> {
    match &expr.node {
        Node::Column(_) | Node::Subquery(_) => Vec::from_iter(is_cut(expr).then_some(expr)),
        Node::Call(Function::Extract(_) | Function::DateTrunc(_), _) => Vec::new(),
        Node::Call(Function::DateDiff(unit), _) if *unit != TimeUnit::Microsecond => Vec::new(),
        _ if matches!(expr.ty, Type::Boolean | Type::Date) => Vec::new(),
        _ => expr.operands().into_iter().flat_map(|operand| carried(operand, is_cut)).collect(),
    }
}

/// Each cut value that is compared, with the condition under which the comparison is a tie.
fn comparisons<'e>(expr: &'e Expr, is_cut: &dyn Fn(&Expr) -> bool) -> Vec<(&'e Expr, Expr)> {
    let mut found = Vec::new();
    expr.visit(&mut |part| {
        let operands = part.operands();
        let tie = match &part.node {
            Node::Compare(Comparison::Less | Comparison::GreaterOrEqual, _, limit) if is_floor(limit) => return,
            Node::Compare(Comparison::Greater | Comparison::LessOrEqual, limit, _) if is_floor(limit) => return,
            Node::Compare(..) | Node::Call(Function::NullIf, _) => {
                operands[0].clone().compare(Comparison::Equal, operands[1].clone())
            }
            Node::InList(..) => part.clone(),
            _ => return,
        };
        let leaves = operands.into_iter().flat_map(|operand| carried(operand, is_cut));
        found.extend(leaves.map(|leaf| (leaf, tie.clone())));
    });
    found
}

/// Whether a value is below this limit just when its cut value is. Before 1970, Parquet's values are cut upwards.
fn is_floor(limit: &Expr) -> bool {
    matches!(limit.as_literal(), Some(Value::Timestamp(1..) | Value::Time(_)))
}
