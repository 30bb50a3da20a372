//! Dates that were meant as whole days, and that stand for their first instant beside a timestamp.

use std::str::FromStr;
use std::sync::Arc;

use chrono::NaiveDate;
use indexmap::IndexSet;

use super::expected::Expected;
use super::lineage::Lineage;
use super::lost_values::Deciding;
use super::near_misses::missed;
use crate::plan::{
    Body, Comparison, Expr, Field, Function, MICROS_PER_DAY, Node, Pattern, Query, Rows, Scope, Subquery, Type, Value,
};
use crate::suite::{Check, Suite};

/// `counted` are the rows that the check itself counts.
pub fn expected(
    (suite, check): (&Suite, &Check),
    (all, counted): (&[Deciding], &[&Rows]),
    scope: &Scope,
    now: i64,
) -> IndexSet<Expected> {
    if suite.sql_of(check).any(|sql| sql.text.contains("00:00")) {
        return IndexSet::new();
    }
    let queries = counted.iter().filter_map(|rows| if let Rows::Query(query) = rows { Some(query) } else { None });
    let of_tables = all.iter().filter_map(|own| {
        // In a warehouse, such text is often what a table is partitioned by, and the search would read all of it.
        let is_in_files = own.table.inspector.connection().is_none();
        missed(own, scope, |test| whole_day(test, now).or_else(|| whole_day_of_text(test).filter(|_| is_in_files)))
    });
    of_tables.chain(queries.flat_map(|query| across_tables(query, scope, now))).collect()
}

/// Where the date is another table's, or the time a group's, only the whole query can show what is missed.
fn across_tables(query: &Query, scope: &Scope, now: i64) -> Vec<Expected> {
    let (lineage, mut expected) = (Lineage::of(query), Vec::new());
    let (mut meant, mut caveat) = (query.clone(), None);
    let (conditions, is_in_files) = (conditions_of_joins(query), scope.table.inspector.connection().is_none());
    meant.rewrite(&mut |test| {
        let is_total = is_in_files && test.contains(&|part| matches!(part.node, Node::Aggregate(_)));
        let is_across = || {
            is_total || test.has_subquery() || !test.columns().windows(2).all(|two| two[0].relation == two[1].relation)
        };
        let Some((other, why)) = whole_day(test, now).filter(|_| is_across()) else { return };
        match conditions.as_ref().and_then(|own| lineage.traced(&later_times(test, &other)?, Some(own))) {
            Some(traced) => expected.extend(traced.into_iter().map(|own| {
                Expected::none(Scope::whole(&own.table), Rows::Where(own.reached([own.expr.clone()])), why.clone())
            })),
            None => (*test, caveat) = (other, Some(why)),
        }
    });
    if let Some(caveat) = caveat {
        let rows = [meant, query.clone()].map(|own| Rows::Query(Arc::new(before_aggregation(own))));
        expected.push(Expected::as_many(scope.clone(), rows, caveat));
    }
    expected
}

/// All that the rows of its joins must meet. `None` without a join.
fn conditions_of_joins(query: &Query) -> Option<Expr> {
    let mut all = None::<Vec<Expr>>;
    query.visit(&mut |query| match &query.body {
        Body::Select(select) if query.items().len() > 1 => {
            let clauses = query.exprs().into_iter().skip(select.items.len());
            all.get_or_insert_default().extend(clauses.filter(|own| own.ty == Type::Boolean).cloned());
        }
        _ => {}
    });
    all.map(Expr::all)
}

/// Those that no date equals. To join by whole days instead could pair far more rows than the query does.
fn later_times(written: &Expr, by_day: &Expr) -> Option<Expr> {
    let Node::Compare(Comparison::Equal, ..) = written.node else { return None };
    let (time, day) = written.operands().into_iter().zip(by_day.operands()).find(|(own, other)| own != other)?;
    Some(time.clone().compare(Comparison::NotEqual, day.clone()))
}

/// A query that gives one value always has one row, so what counts is the rows that it is made from.
fn before_aggregation(mut query: Query) -> Query {
    if let Body::Select(select) = &mut query.body
        && select.having.is_none()
        && select.group_by.take_if(|groups| groups.is_empty()).is_some()
    {
        select.items = vec![Expr::literal(Value::Integer(1))];
        (query.fields, query.order_by) = (vec![Field::new("one", Type::Integer)], Vec::new());
        (select.distinct, select.qualify, query.limit) = (false, None, None);
    }
    query
}

/// `at <= '2025-12-30'` ends at that day's first instant.
fn whole_day(test: &Expr, now: i64) -> Option<(Expr, String)> {
    let is_midnight = |value: &Value| value.as_micros().is_some_and(|time| time % MICROS_PER_DAY == 0 && time != now);
    let adds = |date: &Expr| match &date.node {
        Node::Call(Function::DateAdd(_), parts) => matches!(parts[1].as_literal(), Some(Value::Integer(1..))),
        _ => false,
    };
    let is_day = |side: &Expr| match &side.node {
        Node::Literal(value) => is_midnight(value),
        // Whoever adds a day means its start.
        Node::Cast(date, _) => date.ty == Type::Date && !adds(date),
        _ => false,
    };
    let is_same_row = |day: &Expr, time: &Expr| day.columns().iter().any(|own| time.columns().contains(own));
    let ends_at = |day: &Expr, time: &Expr| is_day(day) && !is_same_row(day, time);
    let position = match &test.node {
        Node::Compare(Comparison::LessOrEqual | Comparison::Equal, time, day) if ends_at(day, time) => 0,
        Node::Compare(Comparison::GreaterOrEqual | Comparison::Equal, day, time) if ends_at(day, time) => 1,
        Node::InList(_, days) if days.iter().all(is_midnight) => 0,
        Node::Subquery(own) if matches!(&**own, Subquery::In(_, days) if days.fields[0].ty == Type::Date) => 0,
        _ => return None,
    };
    let time = test.operands()[position];
    let column = *time.columns().first().filter(|_| time.ty == Type::Timestamp && !is_day(time))?;
    let mut meant = test.clone();
    *meant.operands_mut()[position] = time.clone().try_cast(Type::Date).widened(Type::Timestamp);
    let caveat = format!(
        "a date stands for its midnight, so the later times of that day in '{}' are left out; cast them to DATE, or \
         write the time as 00:00",
        column.name
    );
    Some((meant, caveat))
}

/// As text, `2025-12-30 09:00` comes after `2025-12-30` too.
fn whole_day_of_text(test: &Expr) -> Option<(Expr, String)> {
    const DATE_LENGTH: usize = "2025-12-30".len();
    let is_day = |value: &Value| {
        value.as_text().is_some_and(|text| text.len() == DATE_LENGTH && NaiveDate::from_str(text).is_ok())
    };
    let text = match &test.node {
        Node::Compare(Comparison::LessOrEqual | Comparison::Equal, text, day) if is_day(day.as_literal()?) => text,
        Node::InList(text, days) if days.iter().all(is_day) => text,
        _ => return None,
    };
    let Node::Column(column) = &text.node else { return None };
    let mut meant = test.clone();
    let length = Expr::literal(Value::Integer(DATE_LENGTH as i64));
    *meant.operands_mut()[0] = Expr::call(Function::Left, vec![(**text).clone(), length], Type::Text);
    let has_time = Node::Matches(text.clone(), Pattern::new(r"^[\d-]{10}[ T]\d\d?:", false, false).ok()?);
    let meant = Expr::any([test.clone(), Expr::all([meant, Expr::boolean(has_time)])]);
    let caveat =
        format!("'{}' is text, and its times on that date come after the bare date; cast it to DATE", column.name);
    Some((meant, caveat))
}
