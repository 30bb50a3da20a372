//! Times that are local in the data, and that a check takes for UTC.

use std::sync::LazyLock;

use chrono_tz::Tz;
use indexmap::IndexSet;
use regex::Regex;

use super::expected::Expected;
use super::lost_values::Deciding;
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::convert::Moment;
use crate::plan::{
    Column, Comparison, Expr, Function, MICROS_PER_DAY, Node, Rows, Scope, Storage, Table, Type, Value, wall_clock,
};
use crate::rules::{CLOCK_SLACK, Context};
use crate::suite::{Check, Dataset, Suite};

/// A date with any time of day, and then any offset.
static MOMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(\d{4}[-/]\d\d?[-/]\d\d?(?:[ T]\d\d?:[\d:.]+)?)(\s*(?:z|utc|[+-]\d\d))?")
        .expect("the pattern is valid")
});

/// Today's date, without a zone as its argument.
static TODAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(current_date\b\s*($|[^\s(])|(current_date|today)\s*\(\s*\))").expect("the pattern is valid")
});

pub fn expected(suite: &Suite, check: &Check, context: &Context, all: &[Deciding]) -> Result<Vec<Expected>> {
    let ahead = Vec::from_iter(none_ahead(suite, check, context));
    Ok([alike_in_both_zones(suite, check, all)?, ahead].concat())
}

/// Under `read.timezone` the data's times are local, but those in the suite are UTC.
fn alike_in_both_zones(suite: &Suite, check: &Check, all: &[Deciding]) -> Result<Vec<Expected>> {
    let mut expected = Vec::new();
    for deciding @ Deciding { table, expr, guards } in all.iter().filter(|own| !local_columns(&own.expr).is_empty()) {
        let Some(lacks_zone) = times_without_zone(suite, check, &table.name) else { continue };
        let mut local = expr.clone();
        let moved = match expr.ty {
            _ if deciding.has_condition() => move_comparisons(&mut local, table, &lacks_zone)?,
            Type::Date => move_to_local_clock(&mut local, table, &lacks_zone)?,
            _ => None,
        };
        let Some((name, zone)) = moved else { continue };
        // A filter on the time is in the same doubt.
        let guards = guards.iter().filter(|guard| local_columns(guard).is_empty()).cloned();
        let differs = deciding.differs_from(local);
        let caveat = format!(
            "'{name}' is read in {zone} but tested in UTC, and some rows would fare otherwise by the local clock; \
             give the time its offset, or test {name} AT TIME ZONE '{zone}'"
        );
        expected.push(Expected::none(Scope::whole(table), Rows::Where(Expr::all(guards.chain([differs]))), caveat));
    }
    Ok(expected)
}

/// `time.timezone` says where days start, and not how times are read. East of UTC, stale ones then look fresh.
fn none_ahead(suite: &Suite, check: &Check, context: &Context) -> Option<Expected> {
    let zone = suite.datasets[check.dataset].time.as_ref()?.zone;
    let subject = context.subjects.first().filter(|_| check.rule.dimension == Dimension::Timeliness)?;
    let (field, expr) = (&subject.field, &subject.expr);
    let now = context.setting.now;
    let is_as_read = subject.position < context.scope.table.fields.len() && field.storage == Storage::Plain;
    if field.ty != Type::Timestamp || !is_as_read || wall_clock(now, zone)? <= now {
        return None;
    }
    let [now, horizon] = [CLOCK_SLACK, MICROS_PER_DAY].map(|ahead| Expr::literal(Value::Timestamp(now + ahead)));
    let is_ahead = [(Comparison::Greater, now), (Comparison::LessOrEqual, horizon)]
        .map(|(side, limit)| expr.clone().compare(side, limit));
    let caveat = format!(
        "'{}' has no zone and is read as UTC, which puts it ahead of now; if it is in {zone}, say so in read.timezone, \
         or convert it in a computed field",
        field.name
    );
    Some(Expected::none(context.scope.clone(), Rows::Where(Expr::all(is_ahead)), caveat))
}

/// A test for the times written without a zone, which the plan does not tell from the clock or from a time with an
/// offset. `None` if the check asks for UTC by name.
fn times_without_zone(suite: &Suite, check: &Check, dataset: &str) -> Option<impl Fn(i64) -> bool + use<>> {
    let of_datasets =
        suite.read_by(check).filter(|own| own.name == dataset || own.query().is_some()).flat_map(Dataset::sql);
    let sql = check.texts.iter().map(|(_, sql)| sql).chain(of_datasets).map(|sql| &sql.text);
    let texts = Vec::from_iter(sql.chain(&check.constants));
    let bare = texts.iter().flat_map(|text| MOMENT.captures_iter(text)).filter(|found| found.get(2).is_none());
    let times = Vec::from_iter(bare.filter_map(|found| Some(Moment::parse(&found[1])?.local)));
    let has_today = texts.iter().any(|text| TODAY.is_match(text));
    let lacks_zone = move |time: i64| times.contains(&time) || has_today && time % MICROS_PER_DAY == 0;
    texts.iter().all(|text| !text.to_lowercase().contains("'utc'")).then_some(lacks_zone)
}

fn local_columns(expr: &Expr) -> IndexSet<(&String, Tz)> {
    let zone = |column: &Column| if let Storage::Local(zone) = column.storage { Some(zone) } else { None };
    expr.columns().into_iter().filter_map(|column| Some((&column.name, zone(column)?))).collect()
}

/// Gives the first column that it has moved.
fn move_comparisons(expr: &mut Expr, table: &Table, lacks_zone: &dyn Fn(i64) -> bool) -> Result<Option<(String, Tz)>> {
    if is_comparison(expr) && !expr.operands().iter().any(|operand| operand.contains(&is_comparison)) {
        return move_to_local_clock(expr, table, lacks_zone);
    }
    let moved = expr.operands_mut().into_iter().map(|operand| move_comparisons(operand, table, lacks_zone));
    Ok(moved.collect::<Result<Vec<_>>>()?.into_iter().flatten().next())
}

/// Changes an expression that has one local column and no other zone, and gives that column.
fn move_to_local_clock(
    expr: &mut Expr,
    table: &Table,
    lacks_zone: &dyn Fn(i64) -> bool,
) -> Result<Option<(String, Tz)>> {
    let is_instant = |value: &Value| value.as_micros().is_some_and(|time| !lacks_zone(time));
    let has_zone = expr.contains(&|part| match &part.node {
        Node::Call(Function::WallClock(_) | Function::Instant(_), _) => true,
        Node::Column(column) => column.storage == Storage::Zoned,
        Node::Literal(value) => is_instant(value),
        Node::InList(_, values) => values.iter().all(is_instant),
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
        _ if comparison.contains(&|part| matches!(part.node, Node::Call(Function::DateTrunc(_), _))) => {
            return Ok(false);
        }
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
