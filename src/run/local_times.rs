//! Times that are local in the data, and that a check takes for UTC.

use std::sync::LazyLock;

use chrono_tz::Tz;
use indexmap::IndexSet;
use regex::Regex;

use super::expected::Expected;
use super::lineage;
use super::lost_values::Deciding;
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::convert::Moment;
use crate::plan::{
    Arithmetic, Cast, CastMode, Column, Comparison, Expr, Function, MICROS_PER_DAY, MICROS_PER_SECOND, Node, Pattern,
    Rows, Scope, Storage, Table, TimeUnit, Type, Value, Width, wall_clock,
};
use crate::rules::Context;
use crate::suite::{Check, Suite};

/// Rows arrive while a run goes on, and clocks differ.
const CLOCK_SLACK: i64 = 30 * 60 * MICROS_PER_SECOND;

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
    Ok([alike_in_both_zones(suite, check, all)?, no_offset_dropped(all)?, ahead].concat())
}

/// Under `read.timezone` the data's times are local, but those in the suite are UTC.
fn alike_in_both_zones(suite: &Suite, check: &Check, all: &[Deciding]) -> Result<Vec<Expected>> {
    let mut expected = Vec::new();
    let Some(lacks_zone) = times_without_zone(suite, check) else { return Ok(expected) };
    for deciding @ Deciding { table, expr, guards } in &over_local_columns(all) {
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

/// Those that use one. A time that a dataset's query has calculated is local if the column that it was made from is.
fn over_local_columns(all: &[Deciding]) -> Vec<Deciding> {
    let (mut pending, mut found) = (all.to_vec(), Vec::new());
    while let Some(own) = pending.pop() {
        if !local_columns(&own.expr).is_empty() {
            found.push(own);
        } else if own.expr.contains(&|part| part.ty == Type::Timestamp) {
            pending.extend(lineage::into_query(&own));
        }
    }
    found.reverse();
    found
}

/// A cast of text to a timestamp drops its offset.
fn no_offset_dropped(all: &[Deciding]) -> Result<Vec<Expected>> {
    let mut expected = IndexSet::new();
    for Deciding { table, expr, guards } in all {
        let mut pending = vec![expr];
        while let Some(part) = pending.pop() {
            match &part.node {
                // Whether it converts does not depend on that.
                Node::IsNull(_) => continue,
                Node::Cast(text, _)
                    if (text.ty, part.ty) == (Type::Text, Type::Timestamp)
                        && let Some(column) = text.columns().first() =>
                {
                    let has_offset =
                        Expr::boolean(Node::Matches(text.clone(), Pattern::new(Moment::OFFSET, false, false)?));
                    let guards = guards.iter().filter(|guard| !guard.contains(&|own| own == part));
                    let caveat = format!(
                        "a cast drops the offsets of the times in '{}'; read them with STRPTIME and %z, or cast \
                         LEFT(…, 19) if the local clock is meant",
                        column.name
                    );
                    expected.insert(Expected::none(
                        Scope::whole(table),
                        Rows::Where(Expr::all(guards.cloned().chain([has_offset]).chain(could_matter(expr)?))),
                        caveat,
                    ));
                }
                _ => {}
            }
            pending.extend(part.operands());
        }
    }
    Ok(Vec::from_iter(expected))
}

/// For a condition: whether it would turn out otherwise if its casts kept their offsets.
fn could_matter(condition: &Expr) -> Result<Option<Expr>> {
    fn keep_offsets(expr: &mut Expr) -> Result<()> {
        match &expr.node {
            Node::Cast(text, _) if (text.ty, expr.ty) == (Type::Text, Type::Timestamp) => {
                let arguments = vec![expr.clone(), minutes_to_utc(text)?];
                *expr = Expr::call(Function::DateAdd(TimeUnit::Minute), arguments, expr.ty);
                Ok(())
            }
            _ => expr.operands_mut().into_iter().try_for_each(keep_offsets),
        }
    }
    let mut exact = condition.clone();
    keep_offsets(&mut exact)?;
    let differs = || exact.truth_test().compare(Comparison::NotEqual, condition.clone().truth_test());
    Ok((condition.ty == Type::Boolean).then(differs))
}

/// For the text of a time: the opposite of its offset, or 0.
fn minutes_to_utc(text: &Expr) -> Result<Expr> {
    let whole = |number| Expr::literal(Value::Integer(number));
    let mut minutes = whole(0);
    for (sign, operator) in [("[+]", Arithmetic::Subtract), ("-", Arithmetic::Add)] {
        for (digits, factor) in [("([0-9][0-9])", 60), ("[0-9][0-9]:?([0-9][0-9])", 1)] {
            let pattern = Pattern::new(&format!(":[0-9.]+ *{sign}{digits}"), false, false)?.capturing(1)?;
            let found = Expr::call(Function::RegexExtract(pattern), vec![text.clone()], Type::Text);
            let cast = Cast { mode: CastMode::Try, width: Width::Full };
            let number = Expr::new(Node::Cast(Box::new(found), cast), Type::Integer);
            let number = Expr::call(Function::Coalesce, vec![number, whole(0)], Type::Integer);
            let part = Node::Arithmetic(Arithmetic::Multiply, Box::new(number), Box::new(whole(factor)));
            let sum = Node::Arithmetic(operator, Box::new(minutes), Box::new(Expr::new(part, Type::Integer)));
            minutes = Expr::new(sum, Type::Integer);
        }
    }
    Ok(minutes)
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
fn times_without_zone(suite: &Suite, check: &Check) -> Option<impl Fn(i64) -> bool + use<>> {
    let of_datasets = check.datasets_read.iter().flat_map(|dataset| suite.datasets[*dataset].sql());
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
