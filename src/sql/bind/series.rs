//! Tables that are written in the query: `VALUES`, lists and series.

use sqlparser::ast::Expr as Ast;

use super::binder::Binder;
use super::meaning::integer;
use super::parse::unsupported;
use super::scope::SelectScope;
use super::split::call_of;
use super::temporal::{Operand, interval_in_words};
use crate::error::{Result, fail};
use crate::plan::{
    Alias, Arithmetic, Body, Column, Comparison, Dialect, Expr, Field, From, Node, Query, Relation, Select,
    SetOperator, TimeUnit, Type, Value,
};

pub fn is_series(name: &str) -> bool {
    ["GENERATE_SERIES", "GENERATE_ARRAY", "GENERATE_DATE_ARRAY", "GENERATE_TIMESTAMP_ARRAY"].contains(&name)
}

fn select(items: Vec<(String, Expr)>, from: Option<From>, filter: Option<Expr>) -> Query {
    let (fields, items) = items.into_iter().map(|(name, item)| (Field::new(name, item.ty), item)).unzip();
    Query::of_select(Select { filter, ..Select::of(items, from) }, fields)
}

/// Halves are joined, so that a long list stays shallow. All have the same fields.
fn union_of(mut rows: Vec<Query>) -> Query {
    if rows.len() == 1 {
        return rows.remove(0);
    }
    let right = Box::new(union_of(rows.split_off(rows.len() / 2)));
    let (fields, left) = (right.fields.clone(), Box::new(union_of(rows)));
    let body = Body::Set { operator: SetOperator::Union, all: true, left, right };
    Query { with: Vec::new(), body, order_by: Vec::new(), limit: None, offset: 0, fields }
}

impl Binder<'_> {
    /// Binds what can see no column round it.
    fn apart<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.levels.push(SelectScope { closed: true, ..SelectScope::default() });
        let bound = bind(self)?;
        self.levels.pop();
        Ok(bound)
    }

    /// Also whether any is a timestamp with a zone.
    fn values_apart<'t>(&mut self, trees: impl Iterator<Item = &'t Ast>) -> Result<(Vec<Expr>, bool)> {
        self.apart(|binder| binder.watching_instants(|binder| binder.exprs(trees)))
    }

    pub(super) fn values(&mut self, rows: Vec<&[Ast]>) -> Result<Query> {
        let width = rows.first().map_or(0, |row| row.len());
        if width == 0 || rows.iter().any(|row| row.len() != width) {
            fail!("a list needs a value, and each row of VALUES as many as the first");
        }
        let mut items = vec![Vec::new(); rows.len()];
        let mut zones = Vec::new();
        for position in 0..width {
            let (cells, has_zone) = self.values_apart(rows.iter().map(|row| &row[position]))?;
            zones.push(has_zone);
            let name = match self.dialect() {
                Dialect::Databricks => format!("col{}", position + 1),
                _ if self.is_written_for(&[Dialect::DuckDb]) => format!("col{position}"),
                _ => format!("column{}", position + 1),
            };
            items.iter_mut().zip(self.unified(cells)?.0).for_each(|(row, cell)| row.push((name.clone(), cell)));
        }
        let mut query = union_of(items.into_iter().map(|row| select(row, None, None)).collect());
        query.fields.iter_mut().zip(zones).for_each(|(field, has_zone)| field.has_zone = Some(has_zone));
        Ok(query)
    }

    /// `UNNEST` of a list in brackets or of a series.
    pub(super) fn unnested(&mut self, list: &Ast) -> Result<Query> {
        match (list, call_of(list)) {
            (Ast::Array(array), _) => self.values(array.elem.iter().map(std::slice::from_ref).collect()),
            (_, Some((name, arguments))) if is_series(&name) => self.series(&name, &arguments),
            _ => Err(unsupported("UNNEST of anything but a list in brackets or a series")),
        }
    }

    pub(super) fn series(&mut self, name: &str, arguments: &[&Ast]) -> Result<Query> {
        if !(2..=3).contains(&arguments.len()) {
            fail!("{name} takes (first, last, [step])");
        }
        let (mut ends, has_zone) = self.values_apart(arguments[..2].iter().copied())?;
        let has_zone = has_zone || self.dialect() == Dialect::Postgres && ends.iter().all(|end| end.ty == Type::Date);
        let step = arguments.get(2).map(|step| self.apart(|binder| binder.operand(step))).transpose()?;
        // PostgreSQL takes quoted text for the interval that is wanted here.
        let step = match step {
            Some(Operand::Value(ref own)) if let Some(Value::Text(words)) = own.as_literal() => {
                Some(interval_in_words(words)?)
            }
            step => step,
        };
        let (unit, size) = match step {
            Some(Operand::Interval(mut parts)) if parts.len() == 1 => {
                parts.pop().map(|(unit, size)| (Some(unit), size)).unwrap_or((None, integer(0)))
            }
            Some(step) => (None, step.into_value()?),
            None => ((name == "GENERATE_DATE_ARRAY").then_some(TimeUnit::Day), integer(1)),
        };
        let Some(&Value::Integer(size)) = size.as_literal().filter(|size| **size != Value::Integer(0)) else {
            fail!("the step of {name} must be a whole number other than 0, or an INTERVAL of one unit");
        };
        let first_day = ends[0].as_literal().and_then(Value::as_datetime).map(|first| chrono::Datelike::day(&first));
        if unit.and_then(TimeUnit::months).is_some() && first_day > Some(28) {
            fail!(
                "engines differ on a series of months that starts after the 28th",
                help = "start on the 1st, and take LAST_DAY of each value"
            );
        }
        for end in &mut ends {
            *end = match unit {
                Some(_) if name == "GENERATE_DATE_ARRAY" => self.coerced(end.clone(), Type::Date)?,
                Some(_) => self.moment(end.clone())?.widened(Type::Timestamp),
                None => self.coerced(end.clone(), Type::Integer)?,
            };
        }
        let (last, first) = (ends.remove(1), ends.remove(0));
        // This may be a step too many, which the filter below drops.
        let span = match unit {
            Some(TimeUnit::Week) => {
                self.quotient(self.date_diff(TimeUnit::Day, first.clone(), last.clone())?, integer(7))?
            }
            Some(unit) => self.date_diff(unit, first.clone(), last.clone())?,
            None => self.arithmetic(last.clone(), Arithmetic::Subtract, first.clone())?,
        };
        let (ty, steps) = (first.ty, if size == 1 { span } else { self.quotient(span, integer(size))? });
        let bounds =
            [("lowest", first), ("highest", last), ("steps", steps)].map(|(name, item)| (name.to_owned(), item));
        let relation = Relation::Series(Box::new(select(bounds.into(), None, None)));
        self.relations.push(relation.clone());
        let alias = Alias { id: self.relations.len() as u32, name: "series".to_owned() };
        let column = |name: &str, ty| {
            Expr::new(
                Node::Column(Column {
                    name: name.to_owned(),
                    relation: Some(alias.clone()),
                    storage: Default::default(),
                }),
                ty,
            )
        };
        let distance = self.arithmetic(column(Relation::STEP, Type::Integer), Arithmetic::Multiply, integer(size))?;
        let value = match unit {
            Some(unit) => self.date_add(column("lowest", ty), unit, distance)?,
            None => self.arithmetic(column("lowest", ty), Arithmetic::Add, distance)?,
        };
        let within = value.clone().compare(
            if size > 0 { Comparison::LessOrEqual } else { Comparison::GreaterOrEqual },
            column("highest", ty),
        );
        let mut query = select(vec![(name.to_lowercase(), value)], Some(From::Item(relation, alias)), Some(within));
        query.fields[0].has_zone = Some(has_zone && ty == Type::Timestamp);
        Ok(query)
    }
}
