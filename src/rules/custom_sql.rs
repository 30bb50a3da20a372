//! A query that the user writes, which returns the failed rows or a number.

use std::sync::Arc;

use super::Verdict;
use super::bounds::{Quantity, must_be};
use super::plan::{MetricPlan, shown};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::{Result, fail};
use crate::outcome::Dimension;
use crate::outcome::Highlight;
use crate::plan::{Probe, Rows, Sample, Selection, Type, Value};
use crate::sql::bind;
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
        must_be(false, "Bounds on the value; for rows, by default `{equal: 0}`."),
    ],
    meaning: "A SQL query's rows, or its one number. With `returns: rows` the value is how many there are, and they \
        are the failed rows. With `returns: number`, any result but one numeric cell is an error.",
    example: "query: SELECT * FROM orders WHERE total > (SELECT 10 * AVG(total) FROM orders)",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let sql = (params.sql)(&params.item.require("query")?)?;
    let number =
        params.item.read("returns", |item| item.choice(&[("rows", false), ("number", true)]))?.unwrap_or(false);
    if number {
        params.item.require("must_be")?;
    }
    let bounds = params.bounds(Quantity::Number)?;
    Ok(Box::new(move |context| {
        let query = bind::query(&sql.text, context.datasets, context.setting)?;
        let fields = query.fields.clone();
        let rows = Rows::Query(Arc::new(query));
        if !number {
            let subject = "The number of rows that the query returns".to_owned();
            return Ok(Plan::Metric(MetricPlan::counting(context.count(rows), Highlight::default(), subject, &bounds)));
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
        let probe = Probe::Count(Selection::new(context.scope.clone(), rows), Sample { rows: 1, columns: vec![0] });
        let bounds = bounds.clone();
        Ok(Plan::Metric(MetricPlan::new(vec![probe], move |answers, _| match answers {
            [Value::Integer(1), cell] => {
                Ok(Verdict::judged("The query's value", cell.clone(), &bounds, cell.ty() == Type::Float, shown))
            }
            _ => fail!(
                "the query must return one number, but has {} rows",
                answers[0],
                help = "aggregate it, or use returns: rows"
            ),
        })))
    }))
}
