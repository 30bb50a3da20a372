//! Reads one side of a diff: its keys and values, under the names that they have in a difference.

use std::sync::Arc;

use polars::prelude::{Column, DataFrame, DataType, IntoColumn, StringChunked};

use super::json;
use crate::engine::lower::{evaluate, filtered, truths};
use crate::engine::parts::positions;
use crate::engine::precision::Risk;
use crate::engine::pruning::could_match;
use crate::engine::stored::StoredRows;
use crate::error::{Error, Result};
use crate::plan::{Diff, Expr, Field, Node, Scope, Storage, Type, Value};
use crate::runtime::Progress;
use crate::source::{Part, Source};

pub enum DiffInput {
    /// All of a dataset's rows and columns.
    Files(Arc<dyn Source>),
    /// The rows of the scope, with a column for each of [`Diff::inputs`].
    Fetched(StoredRows),
}

pub struct SideReader<'a> {
    pub name: &'a str,
    diff: &'a Diff,
    side: usize,
    source: Arc<dyn Source>,
    filter: Option<Expr>,
    /// Over the source, one for each of the inputs.
    exprs: Vec<Expr>,
}

impl<'a> SideReader<'a> {
    pub fn new(input: DiffInput, scope: &'a Scope, diff: &'a Diff, side: usize, progress: &Progress) -> Result<Self> {
        let (source, filter, exprs): (Arc<dyn Source>, _, _) = match input {
            DiffInput::Files(source) => {
                require_all_digits(&*source, scope, diff, side, progress)?;
                let exprs = diff.inputs(side).map(|(values, _)| values[side].clone()).collect();
                (source, scope.condition().map(Expr::into_filter), exprs)
            }
            DiffInput::Fetched(rows) => {
                let exprs = rows.fields().iter().map(Expr::column).collect();
                (Arc::new(rows), None, exprs)
            }
        };
        Ok(Self { name: &scope.table.name, diff, side, source, filter, exprs })
    }

    pub fn parts(&self) -> &[Part] {
        self.source.parts()
    }

    /// A part's rows that are in the scope and, unless that is all of them, their positions in the part.
    pub fn read(&self, part: usize) -> Result<Option<(DataFrame, Option<Vec<u32>>)>> {
        if self.filter.as_ref().is_some_and(|filter| !could_match(filter, &*self.source, part)) {
            return Ok(None);
        }
        let frame = self.source.read(part, &positions(self.source.fields(), self.exprs.iter().chain(&self.filter)))?;
        let Some(filter) = &self.filter else { return Ok(Some((self.inputs(&frame)?, None))) };
        let kept = truths(&evaluate(&frame, filter)?)?;
        let rows = kept.true_idx_iter().map(|row| row as u32).collect();
        Ok(Some((self.inputs(&filtered(&frame, kept)?)?, Some(rows))))
    }

    /// Some of the rows that [`SideReader::read`] gave.
    pub fn read_rows(&self, part: usize, rows: &[u32]) -> Result<DataFrame> {
        let columns = positions(self.source.fields(), &self.exprs);
        let is_whole = rows.len() == self.parts()[part].rows;
        self.inputs(&if is_whole {
            self.source.read(part, &columns)?
        } else {
            self.source.read_rows(part, &columns, rows)?
        })
    }

    /// The columns whose values must all be equal for two rows to be, beside the keys.
    pub fn forms(&self, inputs: &DataFrame) -> Result<Vec<Column>> {
        let mut columns = Vec::new();
        for field in &self.diff.fields {
            for form in &field.forms {
                columns.push(column_of(inputs, &form[self.side]).map_err(|error| self.within(error, &field.values))?);
            }
        }
        Ok(columns)
    }

    fn inputs(&self, frame: &DataFrame) -> Result<DataFrame> {
        let column = |(expr, (values, field)): (&Expr, (&[Expr; 2], &Field))| {
            let mut column = column_of(frame, expr).map_err(|error| self.within(error, values))?;
            if let Ok(bytes) = column.binary() {
                let spelled = |bytes: Option<&[u8]>| bytes.map(|bytes| Value::Binary(bytes.to_vec()).to_string());
                column = bytes.iter().map(spelled).collect::<StringChunked>().into_column();
            } else if values.iter().any(|value| value.ty == Type::Nested) {
                column =
                    column.str()?.iter().map(|text| text.map(json::canonical)).collect::<StringChunked>().into_column();
            } else if field.ty == Type::Float {
                let is_single = field.storage == Storage::SingleFloat;
                column = column.cast(&if is_single { DataType::Float32 } else { DataType::Float64 })?;
            }
            Ok(column.with_name(field.name.as_str().into()))
        };
        let columns = self.exprs.iter().zip(self.diff.inputs(self.side)).map(column).collect::<Result<_>>()?;
        Ok(DataFrame::new(frame.height(), columns)?)
    }

    fn within(&self, error: Error, values: &[Expr; 2]) -> Error {
        let name = values[self.side].columns().first().map_or("", |column| column.name.as_str());
        match (values[self.side].ty, values[1 - self.side].ty) {
            (own, other) if own == other => error.within(format_args!("comparing '{name}' of {}", self.name)),
            (own, other) => error
                .within(format_args!("'{name}' is {own} in {}, but {other} on the other side", self.name))
                .with_help("give both one type with read.types, CAST one in a computed field, or ignore it"),
        }
    }
}

/// A plain column is taken as it is, which for a 32-bit float is in 32 bits.
fn column_of(frame: &DataFrame, expr: &Expr) -> Result<Column> {
    match &expr.node {
        Node::Column(column) if expr.ty != Type::Null => Ok(frame.column(&column.name)?.clone()),
        _ => evaluate(frame, expr),
    }
}

/// Two times that were cut to the microsecond could pass for equal, unless the field has a tolerance.
fn require_all_digits(source: &dyn Source, scope: &Scope, diff: &Diff, side: usize, progress: &Progress) -> Result<()> {
    let exact_fields = diff.fields.iter().filter(|field| field.is_near.is_none()).map(|field| &field.values[side]);
    let exact = diff.keys.iter().map(|key| &key.values[side]).chain(exact_fields);
    let cut = source.cut_columns();
    for column in exact.filter(|value| value.ty != Type::Date).flat_map(Expr::columns) {
        if cut.contains(&column.name.as_str()) && source.has_lost_digits(&column.name, progress)? {
            return Err(Risk { table: scope.table.clone(), column: column.name.clone(), ties: None }.error());
        }
    }
    Ok(())
}
