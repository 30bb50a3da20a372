//! A query that the user writes, which returns the failed rows or a number.

use std::collections::HashSet;
use std::sync::Arc;

use super::bounds::{Bounds, metric_must_be};
use super::metric::{FailedRows, Metric, Reading, Source, Unit};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::{Result, fail};
use crate::learn::Kind;
use crate::outcome::Dimension;
use crate::outcome::Highlight;
use crate::plan::{Body, Cte, From, Node, Origin, Query, Relation, Rows, Type, Value};
use crate::sql::bind;
use crate::text::counted;
use crate::yaml::{Key, Shape};

pub static CUSTOM_SQL: Rule = Rule {
    name: "custom_sql",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Custom,
    fields: Fields::None,
    filtered: false,
    keys: &[
        Key::required("query", Shape::Text, "One `SELECT`, whose tables are the suite's datasets."),
        Key::optional("returns", Shape::Choice(&["rows", "number"]), "`rows`, the default, or `number`."),
        metric_must_be(false, "Bounds on the value; for rows, by default `{equal: 0}`."),
    ],
    meaning: "A SQL query's rows, or its one number. With `returns: rows` the value is how many there are, and they \
        are the failed rows. With `returns: number`, any result but one numeric cell is an error. \
        So is a query without `returns` that could not fail, as it always has one row, or never more than the bounds allow. \
        Where the bounds may be meant for its one column of numbers, a pass is `warn` until `returns` is set.",
    example: "query: SELECT * FROM orders WHERE total > (SELECT 10 * AVG(total) FROM orders)",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let sql = (params.sql)(&params.item.require("query")?)?;
    let number =
        params.item.read("returns", |item| item.choice(&[("rows", false), ("number", true)]))?.unwrap_or(false);
    if number && params.item.get("must_change").is_none() {
        params.item.require("must_be")?;
    }
    let [is_said, has_bounds] = ["returns", "must_be"].map(|key| params.item.get(key).is_some());
    let expectation = params.expectation(Unit::Number)?;
    Ok(Box::new(move |context| {
        let query = bind::query_beside(&sql.text, &context.scope.table, context.datasets, context.setting)?;
        let fields = query.fields.clone();
        // A query that goes to a warehouse as written shows its form only where rowcall can read it too.
        let is_verbatim = matches!(query.items()[..], [(Relation::Verbatim(_), _)]);
        let as_read = (is_verbatim && !is_said && has_bounds)
            .then(|| bind::query(&sql.text, context.datasets, context.setting).ok())
            .flatten();
        let form = as_read.as_ref().unwrap_or(&query);
        if !is_said {
            require_a_way_to_fail(form, expectation.bounds.as_ref(), expectation.has_change())?;
        }
        if !is_said && has_bounds && is_one_total(form) {
            let caveat = "the query returns totals, and the bounds are on the number of its rows; keep the totals \
                          that fail with HAVING, or add `returns: rows`";
            context.caveats.borrow_mut().push(caveat.to_owned());
        } else if !is_said
            && expectation.bounds.as_ref().is_some_and(|bounds| has_bounds && may_mean_value(form, bounds))
        {
            let caveat = "the bounds are on the number of the query's rows, and not on its value; add `returns: number`, \
                          or `returns: rows`";
            context.caveats.borrow_mut().push(caveat.to_owned());
        }
        let rows = Rows::Query(Arc::new(query));
        if !number {
            let failed = FailedRows { rows: rows.clone(), highlight: Highlight::default(), only_on_failure: false };
            let source =
                Source::Query { rows, wants_cell: false, read: |rows, _| Ok(Reading::exact(Value::count(rows))) };
            let metric = Metric::new("The number of rows that the query returns", source);
            return Ok(Plan::Metric(
                Metric { kind: Kind::Count, failed_rows: Some(failed), ..metric },
                expectation.clone(),
            ));
        }
        match &fields[..] {
            [field] if field.ty.is_numeric() || field.ty == Type::Null => {}
            [field] => fail!("the query must return a number, but '{}' is {}", field.name, field.ty),
            _ => fail!(
                "the query must return one number, but has {} columns",
                fields.len(),
                help = "keep one, or use returns: rows"
            ),
        }
        let source = Source::Query { rows, wants_cell: true, read: only_cell };
        Ok(Plan::Metric(Metric::new("The query's value", source), expectation.clone()))
    }))
}

fn require_a_way_to_fail(query: &Query, bounds: Option<&Bounds>, has_change: bool) -> Result<()> {
    /// Each count up to a `LIMIT` is tried.
    const MOST_TRIED: u64 = 100_000;
    let passes_with = |rows: i64| bounds.map(|bounds| bounds.excess(&Value::Integer(rows), false).is_none());
    let returned = if passes_with(1) != Some(false) && always_has_one_row(query, &mut HashSet::new()) {
        "always returns one row".to_owned()
    } else if let Some(most) = most_rows(query).filter(|most| (1..=MOST_TRIED).contains(most) && !has_change)
        && (0..=most as i64).all(|rows| passes_with(rows) == Some(true))
    {
        format!("returns at most {}", if most == 1 { "one row".to_owned() } else { counted(most, "row") })
    } else {
        return Ok(());
    };
    fail!(
        "the query {returned}, and the bounds are on the number of rows, so it can't fail",
        help = "add `returns: number` to bound its value"
    )
}

fn most_rows(query: &Query) -> Option<u64> {
    let of_body = match &query.body {
        Body::Select(select) if select.group_by.as_ref().is_some_and(Vec::is_empty) => Some(1),
        Body::Select(select) => match &select.from {
            Some(From::Item(Relation::Cte(cte), _)) => most_rows(&cte.query),
            Some(From::Item(Relation::Derived(inner), _)) => most_rows(inner),
            _ => None,
        },
        Body::Set { .. } => None,
    };
    of_body.into_iter().chain(query.limit).min()
}

/// Whether it has only one column, of counts or the like that nothing has sifted.
fn is_one_total(query: &Query) -> bool {
    match &query.body {
        Body::Select(select) => {
            select.having.is_none() && matches!(&select.items[..], [item] if matches!(item.node, Node::Aggregate(_)))
        }
        Body::Set { left, right, .. } => is_one_total(left) && is_one_total(right),
    }
}

/// Whether it has only one column of numbers, and little to say by how many rows it has.
fn may_mean_value(query: &Query, bounds: &Bounds) -> bool {
    let Body::Select(select) = &query.body else { return false };
    let [item] = &select.items[..] else { return false };
    let passes_with = |rows: i64| bounds.excess(&Value::Integer(rows), false).is_none();
    let is_sifted = select.distinct || select.filter.is_some() || select.having.is_some() || select.qualify.is_some();
    item.ty.is_numeric()
        && item.as_literal().is_none()
        && passes_with(1)
        && (query.limit == Some(1) && !query.order_by.is_empty()
            || passes_with(0) && passes_with(i64::MAX)
            || !is_sifted && !matches!(item.node, Node::Column(_)))
}

/// `known` has the CTEs found to have one row. Each may be used twice by the next, so none is walked again.
fn always_has_one_row(query: &Query, known: &mut HashSet<*const Cte>) -> bool {
    let Body::Select(select) = &query.body else { return false };
    let is_one_group = select.group_by.as_ref().is_some_and(Vec::is_empty);
    let mut is_bare = || select.filter.is_none() && select.from.as_ref().is_none_or(|from| is_one_row(from, known));
    (is_one_group || is_bare())
        && select.having.is_none()
        && select.qualify.is_none()
        && query.limit != Some(0)
        && query.offset == 0
}

fn is_one_row(from: &From, known: &mut HashSet<*const Cte>) -> bool {
    match from {
        From::Item(Relation::Cte(cte), _) => {
            known.contains(&Arc::as_ptr(cte)) || always_has_one_row(&cte.query, known) && known.insert(Arc::as_ptr(cte))
        }
        From::Item(Relation::Derived(query), _) => always_has_one_row(query, known),
        From::Item(Relation::Dataset(table), _)
            if let (Origin::Query(query), None) = (&table.origin, &table.filter) =>
        {
            always_has_one_row(query, known)
        }
        From::Item(..) => false,
        From::Join { left, right, on, .. } => {
            on.iter().all(|on| on.columns().is_empty()) && is_one_row(left, known) && is_one_row(right, known)
        }
    }
}

fn only_cell(rows: u64, cell: Option<&Value>) -> Result<Reading> {
    match (rows, cell) {
        (1, Some(cell)) => Ok(Reading::calculated(cell.clone())),
        _ => {
            fail!("the query must return one number, but has {rows} rows", help = "aggregate it, or use returns: rows")
        }
    }
}
