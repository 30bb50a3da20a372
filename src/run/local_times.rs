//! Under `read.timezone` the data's times are local, but those in the suite are UTC. Finds the rows for which that counts.

use std::sync::LazyLock;

use chrono_tz::Tz;
use indexmap::IndexSet;
use regex::Regex;

use super::lost_values::Deciding;
use crate::error::Result;
use crate::plan::{Column, Comparison, Expr, Function, Node, Storage, Table, Type};
use crate::suite::{Check, Suite};

/// A time with an offset or a zone, or the clock.
static INSTANT: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"timestamptz|timestamp_tz|time zone|convert_timezone|now\s*\(|current_timestamp|localtimestamp|getdate|sysdate";
    Regex::new(&format!(r"(?i-u)\d:\d\d(:\d\d(\.\d+)?)?\s*(z|utc|[+-]\d\d)|{clock}")).expect("the pattern is valid")
});

pub fn caveat(suite: &Suite, check: &Check, all: &[Deciding]) -> Result<Option<String>> {
    for deciding in all.iter().filter(|deciding| deciding.expr.ty == Type::Boolean) {
        let mut on_local_clock = deciding.expr.clone();
        if local_columns(&deciding.expr).is_empty() || names_an_instant(suite, check, &deciding.table.name) {
            continue;
        }
        let Some((name, zone)) = move_to_local_clock(&mut on_local_clock, &deciding.table)? else { continue };
        // A filter on the time is among its own guards.
        let guards = deciding.guards.iter().flat_map(Expr::terms).filter(|guard| local_columns(guard).is_empty());
        let rows = Deciding { table: deciding.table.clone(), expr: on_local_clock, guards: guards.cloned().collect() };
        let [local, utc] = [&rows.expr, &deciding.expr].map(|condition| condition.clone().truth_test());
        if rows.has_row([local.compare(Comparison::NotEqual, utc)])? {
            return Ok(Some(format!(
                "'{name}' is read in {zone} but tested in UTC, and some rows would fare otherwise by the local clock; \
                 give the time its offset, or test {name} AT TIME ZONE '{zone}'"
            )));
        }
    }
    Ok(None)
}

/// The plan does not tell such a time from one that was written without a zone.
fn names_an_instant(suite: &Suite, check: &Check, dataset: &str) -> bool {
    let datasets = suite.datasets.iter().filter(|own| own.name == dataset);
    let of_dataset = datasets.flat_map(|own| own.computed.iter().map(|(_, sql)| sql).chain(&own.filter));
    let sql = check.texts.iter().map(|(_, sql)| sql).chain(of_dataset).map(|sql| &sql.text);
    sql.chain(&check.constants).any(|text| INSTANT.is_match(text))
}

fn local_columns(expr: &Expr) -> IndexSet<(&String, Tz)> {
    let zone = |column: &Column| if let Storage::Local(zone) = column.storage { Some(zone) } else { None };
    expr.columns().into_iter().filter_map(|column| Some((&column.name, zone(column)?))).collect()
}

/// Changes each comparison that has one local column, and no other zone. Gives the first such column.
fn move_to_local_clock(expr: &mut Expr, table: &Table) -> Result<Option<(String, Tz)>> {
    if !is_comparison(expr) || expr.operands().iter().any(|operand| operand.contains(&is_comparison)) {
        let moved = expr.operands_mut().into_iter().map(|operand| move_to_local_clock(operand, table));
        return Ok(moved.collect::<Result<Vec<_>>>()?.into_iter().flatten().next());
    }
    let has_zone = expr.contains(&|part| match &part.node {
        Node::Call(Function::WallClock(_) | Function::Instant(_), _) => true,
        Node::Column(column) => column.storage == Storage::Zoned,
        _ => false,
    });
    let [(name, zone)] = Vec::from_iter(local_columns(expr))[..] else { return Ok(None) };
    if has_zone || is_found_in_utc(expr, table)? {
        return Ok(None);
    }
    let name = name.clone();
    let replaced = expr.replace_columns(&mut |column, ty| {
        let own = Expr::new(Node::Column(column.clone()), ty);
        Some(if column.name == name { Expr::call(Function::WallClock(zone), vec![own], ty) } else { own })
    });
    Ok(replaced.map(|()| (name, zone)))
}

/// Whether it asks for an exact time that some row has in UTC, which shows that UTC was meant.
fn is_found_in_utc(comparison: &Expr, table: &Table) -> Result<bool> {
    let is_found = match &comparison.node {
        Node::InList(time, _) if time.ty == Type::Timestamp => comparison.clone(),
        Node::Compare(Comparison::Equal | Comparison::NotEqual, time, other) if time.ty == Type::Timestamp => {
            (**time).clone().compare(Comparison::Equal, (**other).clone())
        }
        _ => return Ok(false),
    };
    Ok(table.inspector.has_row(&is_found)? == Some(true))
}

fn is_comparison(expr: &Expr) -> bool {
    matches!(expr.node, Node::Compare(..) | Node::InList(..))
}
