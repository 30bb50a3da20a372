//! A pass's expressions, evaluated on one part. Each column is read in the cheapest form that serves its expressions.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use polars::prelude::{self as pl, BooleanChunked, Column, DataFrame, IdxCa, IntoColumn};
use polars_arrow::array::BooleanArray;

use super::coded;
use super::lower::{Errors, lower, select};
use super::parts::{members_used, positions};
use crate::error::{Error, Result};
use crate::plan::{Expr, Field, Node, Type};
use crate::runtime::panic::contain_panic;
use crate::source::Source;

/// An expression, with the filter that shields it if it can fail.
pub type Shielded = (Expr, Option<Expr>);

/// An expression's value in each row of a part.
pub struct Evaluated {
    pub ty: Type,
    /// Where the rows share a few values: those, and each row's position among them.
    pub coded: Option<(Column, IdxCa)>,
    column: OnceCell<Result<Column>>,
}

impl Evaluated {
    fn plain(ty: Type, column: Result<Column>) -> Self {
        Self { ty, coded: None, column: column.into() }
    }

    pub fn column(&self) -> Result<Column> {
        let decode = || {
            let (values, codes) = self.coded.as_ref().ok_or_else(|| Error::internal("an expression was left out"))?;
            Ok(values.take(codes)?)
        };
        self.column.get_or_init(decode).clone()
    }
}

pub struct Evaluator<'a> {
    source: &'a dyn Source,
    exprs: &'a IndexSet<Shielded>,
    lowered: Vec<pl::Expr>,
    /// For each expression, the position of the one field that it uses, if that is text.
    only_texts: Vec<Option<usize>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(source: &'a dyn Source, exprs: &'a IndexSet<Shielded>) -> Self {
        let lowered = |(expr, shield): &Shielded| {
            lower(
                expr,
                &shield.as_ref().map_or(Errors::Raise, |shield| Errors::RaiseWhere(lower(shield, &Errors::Ignore))),
            )
        };
        let texts = source.fields().iter().enumerate().filter(|(_, field)| field.ty == Type::Text);
        let texts: HashMap<&str, usize> = texts.map(|(position, field)| (field.name.as_str(), position)).collect();
        let only_text = |shielded: &Shielded| {
            let mut names = with_shield(shielded).flat_map(Expr::columns).map(|column| column.name.as_str());
            let first = names.next()?;
            names.all(|name| name == first).then(|| texts.get(first).copied())?
        };
        Self {
            source,
            exprs,
            lowered: exprs.iter().map(lowered).collect(),
            only_texts: exprs.iter().map(only_text).collect(),
        }
    }

    /// One for each expression, of which only the wanted ones have values. Also says whether that took any column.
    pub fn evaluate(&self, part: usize, mut wanted: IndexSet<usize>) -> Result<(Vec<Evaluated>, bool)> {
        let (source, fields) = (self.source, self.source.fields());
        let unevaluated = |(expr, _): &Shielded| Evaluated { ty: expr.ty, coded: None, column: OnceCell::new() };
        let mut results = Vec::from_iter(self.exprs.iter().map(unevaluated));
        let with_values = columns_with_values(wanted.iter().flat_map(|number| with_shield(&self.exprs[*number])));
        let mut coded = HashMap::new();
        wanted.retain(|number| {
            let only_text = self.only_texts[*number].filter(|at| with_values.contains(fields[*at].name.as_str()));
            let column =
                only_text.and_then(|at| coded.entry(at).or_insert_with(|| source.read_coded(part, at)).as_ref());
            let answer = |column| contain_panic(|| Ok(coded::answers(column, &self.lowered[*number]))).ok()?;
            let Some((column, answers)) = column.zip(column.and_then(answer)) else { return true };
            let result = &mut results[*number];
            match coded::flags_of_rows(&answers, column) {
                Some(flags) => result.column = Ok(flags).into(),
                None => result.coded = Some((answers, column.codes.clone())),
            }
            false
        });
        let exprs: Vec<&Expr> = wanted.iter().flat_map(|number| with_shield(&self.exprs[*number])).collect();
        let (mut known, mut columns) = (Vec::new(), Vec::new());
        for position in positions(fields, exprs.iter().copied()) {
            let field = &fields[position];
            if let Some(Some(column)) = coded.get(&position) {
                known.push(column.entries.take(&column.codes)?);
            } else if !with_values.contains(field.name.as_str())
                && let Some(stand_in) = self.null_stand_in(part, position, field)
            {
                known.push(stand_in);
            } else {
                columns.push(position);
            }
        }
        let members: Vec<_> = columns.iter().map(|column| members_used(&fields[*column], &exprs)).collect();
        let frame = source.read_members(part, &columns, &members)?.hstack(&known)?;
        let lowered = Vec::from_iter(wanted.iter().map(|number| self.lowered[*number].clone()));
        for (number, column) in wanted.iter().zip(evaluate_each(&frame, &lowered)) {
            results[*number] = Evaluated::plain(results[*number].ty, column);
        }
        Ok((results, frame.width() > 0 || !coded.is_empty()))
    }

    /// A column that is NULL where the field is.
    fn null_stand_in(&self, part: usize, position: usize, field: &Field) -> Option<Column> {
        let valid = self.source.read_validity(part, position)?;
        let array = BooleanArray::new(pl::ArrowDataType::Boolean, valid.clone(), Some(valid));
        Some(BooleanChunked::with_chunk(field.name.as_str().into(), array).into_column())
    }
}

fn with_shield((expr, shield): &Shielded) -> impl Iterator<Item = &Expr> {
    [expr].into_iter().chain(shield)
}

/// The names of the columns that are used for more than a test for NULL.
fn columns_with_values<'a>(exprs: impl Iterator<Item = &'a Expr>) -> HashSet<&'a str> {
    let (mut names, mut pending) = (HashSet::new(), Vec::from_iter(exprs));
    while let Some(expr) = pending.pop() {
        match &expr.node {
            Node::Column(column) => _ = names.insert(column.name.as_str()),
            Node::IsNull(operand) if matches!(operand.node, Node::Column(_)) => {}
            _ => pending.extend(expr.operands()),
        }
    }
    names
}

/// One failed cast aborts all that Polars evaluates with it, so a batch that fails is halved until the culprit is alone.
fn evaluate_each(frame: &DataFrame, exprs: &[pl::Expr]) -> Vec<Result<Column>> {
    match contain_panic(|| select(frame, exprs)) {
        Ok(columns) => columns.into_iter().map(Ok).collect(),
        Err(error) if exprs.len() == 1 => vec![Err(error)],
        Err(_) => exprs.chunks(exprs.len().div_ceil(2)).flat_map(|half| evaluate_each(frame, half)).collect(),
    }
}
