//! A selection's rows, which stay in the warehouse until a page of them is wanted.

use std::collections::HashSet;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexSet;

use super::question::as_count;
use super::{Warehouse, batch};
use crate::backend::{Backend, RowSet, Summary};
use crate::error::{Result, fail};
use crate::outcome::{Row, SampledRow};
use crate::plan::{
    AggregateFunction, Body, Expr, Field, Function, Node, Query, Rows, Sample, Selection, SortKey, Split, Type, Value,
};
use crate::runtime::Progress;
use crate::sql::print::remote;

/// PostgreSQL allows 1,664 columns in a result.
pub const MOST_AGGREGATES: usize = 1500;
/// A driver's batch can be far larger than is worth holding as values.
const ROWS_AT_ONCE: usize = 4096;
/// A page is fetched with the rows round it, up to this many cells.
const BLOCK_CELLS: u64 = 100_000;

#[derive(Clone)]
pub struct RemoteRows {
    warehouse: Warehouse,
    selection: Selection,
    count: u64,
    sort: Option<SortKey>,
    /// The rows round the last page, with the position of the first. Each query for a page reads the whole table.
    block: Arc<Mutex<(u64, Vec<Row>)>>,
}

impl RemoteRows {
    pub fn new(warehouse: Warehouse, selection: Selection, count: u64) -> Self {
        Self { warehouse, selection, count, sort: None, block: Arc::default() }
    }

    pub fn first(&self, sample: &Sample, progress: &Progress) -> Result<Vec<Arc<SampledRow>>> {
        Ok(self
            .collect(&sample.columns, 0..sample.rows as u64, progress)?
            .into_iter()
            .map(|row| Arc::new(row.into()))
            .collect())
    }

    fn all_columns(&self) -> Vec<usize> {
        (0..self.selection.fields().len()).collect()
    }

    fn exprs(&self, columns: &[usize]) -> Vec<Expr> {
        cell_exprs(&self.selection, columns)
    }

    fn ordered(&self, columns: &[usize]) -> (Selection, Vec<SortKey>) {
        ordered_by(&self.selection, self.sort.as_ref(), columns)
    }

    fn fetch(
        &self,
        columns: &[usize],
        window: (u64, Option<u64>),
        progress: &Progress,
        receive: &mut dyn FnMut(Vec<Row>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let columns = if columns.is_empty() { &[0] } else { columns };
        let ((selection, order), exprs) = (self.ordered(columns), self.exprs(columns));
        let sql = remote::page(&selection, &exprs, &order, window, self.warehouse.style)?;
        let types: Vec<Type> = exprs.iter().map(|expr| expr.ty).collect();
        let width = self.selection.fields().len();
        let row = |values: Vec<Value>| {
            let mut cells = vec![Value::Null; width];
            columns.iter().zip(values).for_each(|(&column, value)| cells[column] = value);
            Row { place: None, cells }
        };
        self.warehouse.session.query(sql, progress, &mut |batch| {
            for start in (0..batch.num_rows()).step_by(ROWS_AT_ONCE) {
                progress.check()?;
                let part = batch.slice(start, ROWS_AT_ONCE.min(batch.num_rows() - start));
                if receive(batch::rows(&part, &types)?.into_iter().map(row).collect())?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    fn collect(&self, columns: &[usize], range: Range<u64>, progress: &Progress) -> Result<Vec<Row>> {
        let (wanted, mut all) = (range.end.min(self.count).saturating_sub(range.start), Vec::new());
        if wanted > 0 {
            self.fetch(columns, (range.start, Some(wanted)), progress, &mut |mut rows| {
                all.append(&mut rows);
                Ok(ControlFlow::Continue(()))
            })?;
        }
        if all.len() as u64 != wanted {
            return self.changed();
        }
        Ok(all)
    }

    fn changed<T>(&self) -> Result<T> {
        fail!(
            "the rows of '{}' have changed since they were counted",
            self.selection.scope.table.name,
            help = "run the check again"
        )
    }

    fn aggregates(&self, aggregates: &[Expr], progress: &Progress) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for some in aggregates.chunks(MOST_AGGREGATES) {
            let types: Vec<Type> = some.iter().map(|aggregate| aggregate.ty).collect();
            let sql = remote::aggregates(&self.selection, some, self.warehouse.style)?;
            values.extend(self.warehouse.session.row(sql, &types, progress).map_err(|failure| failure.error)?);
        }
        Ok(values)
    }
}

impl RowSet for RemoteRows {
    fn selection(&self) -> &Selection {
        &self.selection
    }

    fn count(&self) -> u64 {
        self.count
    }

    fn page(&self, range: Range<u64>, progress: &Progress) -> Result<Vec<Row>> {
        let (columns, range) = (self.all_columns(), range.start.min(self.count)..range.end.min(self.count));
        let block = || self.block.lock().unwrap_or_else(PoisonError::into_inner);
        let part = |(start, rows): &(u64, Vec<Row>)| {
            Some(rows.get(range.start.checked_sub(*start)? as usize..range.end.checked_sub(*start)? as usize)?.to_vec())
        };
        if let Some(rows) = part(&block()) {
            return Ok(rows);
        }
        let size = (BLOCK_CELLS / columns.len().max(1) as u64).max(1);
        let start = range.start - range.start % size;
        let fetched = (start, self.collect(&columns, start..range.end.max(start + size), progress)?);
        let rows = part(&fetched).unwrap_or_default();
        *block() = fetched;
        Ok(rows)
    }

    fn stream(
        &self,
        columns: &[usize],
        progress: &Progress,
        receive: &mut dyn FnMut(Vec<Row>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (mut received, mut flow) = (0, ControlFlow::Continue(()));
        if self.count > 0 {
            self.fetch(columns, (0, None), progress, &mut |rows| {
                received += rows.len() as u64;
                flow = receive(rows)?;
                Ok(flow)
            })?;
        }
        // A result that ends early without an error must not pass for all the rows.
        if flow.is_continue() && received < self.count { self.changed() } else { Ok(()) }
    }

    fn narrowed(&self, condition: Expr, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        self.warehouse.select(self.selection.narrowed(condition), progress)
    }

    fn sorted(&self, column: usize, descending: bool, _progress: &Progress) -> Result<Arc<dyn RowSet>> {
        let expr = self.selection.column(column)?;
        if expr.ty == Type::Nested {
            fail!("a warehouse can't sort by '{}', which is nested", self.selection.fields()[column].name);
        }
        Ok(Arc::new(Self {
            sort: Some(SortKey { expr, descending, nulls_first: false }),
            block: Arc::default(),
            ..self.clone()
        }))
    }

    fn find(&self, needle: &str, from: u64, backwards: bool, progress: &Progress) -> Result<Option<u64>> {
        let ((selection, order), columns) = (self.ordered(&self.all_columns()), self.exprs(&self.all_columns()));
        let sql = remote::search(&selection, &columns, &order, (needle, from, backwards), self.warehouse.style)?;
        let places = self.warehouse.session.row(sql, &[Type::Integer; 2], progress).map_err(|failure| failure.error)?;
        match places.iter().find(|place| !place.is_null()).map(as_count).transpose()? {
            Some(place) if place >= self.count => self.changed(),
            place => Ok(place),
        }
    }

    /// A row has no identity there but its values. Those that could be one of these are fetched, and compared here.
    fn holds(&self, rows: &[Row], progress: &Progress) -> Result<Vec<bool>> {
        let mut held = vec![false; rows.len()];
        if rows.is_empty() || self.count == 0 {
            return Ok(held);
        }
        let columns = &self.all_columns()[..self.selection.exported_columns()];
        let among = |(column, expr): (usize, Expr)| {
            let cells = || rows.iter().map(move |row| &row.cells[column]);
            let values: IndexSet<Value> = cells().filter(|cell| !cell.is_null()).cloned().collect();
            let is_exact = matches!(expr.ty, Type::Integer | Type::Decimal(_) | Type::Text | Type::Boolean);
            let is_usable = |value: &Value| !value.is_nan() && value.as_text().is_none_or(|text| text.len() <= 200);
            let nulls = cells().any(Value::is_null).then(|| expr.clone().null_test());
            let usable = is_exact && values.iter().all(is_usable);
            let listed =
                (!values.is_empty()).then(|| Expr::boolean(Node::InList(Box::new(expr), values.into_iter().collect())));
            usable.then(|| Expr::any(listed.into_iter().chain(nulls)))
        };
        let alike = Expr::all(self.exprs(columns).into_iter().enumerate().filter_map(among));
        let candidates = Self { selection: self.selection.narrowed(alike), sort: None, ..self.clone() };
        candidates.fetch(columns, (0, None), progress, &mut |found| {
            let found: HashSet<&[Value]> = found.iter().map(|row| &row.cells[..columns.len()]).collect();
            rows.iter().zip(&mut held).for_each(|(row, held)| *held |= found.contains(&row.cells[..columns.len()]));
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(held)
    }

    fn summarise(&self, exprs: &[Expr], top: usize, progress: &Progress) -> Result<Vec<Summary>> {
        let is_comparable = |expr: &Expr| !matches!(expr.ty, Type::Null | Type::Nested | Type::Binary);
        let aggregates = |expr: &Expr| {
            let nulls = Expr::count_where([expr.clone().null_test()]);
            let expr = if is_comparable(expr) { expr.clone() } else { Expr::null(Type::Integer) };
            let is_nan =
                (expr.ty == Type::Float).then(|| Expr::call(Function::IsNan, vec![expr.clone()], Type::Boolean));
            let extreme =
                |function| Expr::aggregate(function, expr.clone().only_where(is_nan.clone().map(Expr::negated)));
            [nulls, expr.clone().count_distinct(), extreme(AggregateFunction::Min), extreme(AggregateFunction::Max)]
        };
        let values = self.aggregates(&exprs.iter().flat_map(aggregates).collect::<Vec<_>>(), progress)?;
        let summary = |(expr, [nulls, distinct, min, max]): (&Expr, &[Value; 4])| {
            let (nulls, distinct) = (as_count(nulls)?, as_count(distinct)?);
            let mut commonest = Vec::new();
            if distinct > 0 && top > 0 {
                let sql = remote::commonest(&self.selection, expr, top, self.warehouse.style)?;
                commonest = self.warehouse.session.rows(sql, &[expr.ty, Type::Integer], progress)?;
            }
            let top = commonest.iter().map(|row| Ok((row[0].clone(), as_count(&row[1])?))).collect::<Result<_>>()?;
            Ok(Summary { nulls, distinct, min: min.clone(), max: max.clone(), top })
        };
        exprs.iter().zip(values.as_chunks().0).map(summary).collect()
    }

    fn count_where(&self, conditions: &[Expr], progress: &Progress) -> Result<Vec<u64>> {
        let counts: Vec<Expr> = conditions.iter().map(|condition| Expr::count_where([condition.clone()])).collect();
        self.aggregates(&counts, progress)?.iter().map(as_count).collect()
    }

    fn count_by_file(&self) -> Vec<(Arc<str>, u64)> {
        Vec::new()
    }

    fn within_file(&self, file: &str) -> Result<Arc<dyn RowSet>> {
        fail!("'{}' is a table in a warehouse, and has no file '{file}'", self.selection.scope.table.name)
    }
}

pub fn stream_marked(
    warehouse: &Warehouse,
    split: &Split,
    progress: &Progress,
    receive: &mut dyn FnMut(Vec<Row>) -> Result<()>,
) -> Result<()> {
    let types: Vec<Type> = split.table.fields.iter().map(|field| field.ty).chain([Type::Text]).collect();
    warehouse.session.query(remote::marked_rows(split, warehouse.style)?, progress, &mut |batch| {
        for start in (0..batch.num_rows()).step_by(ROWS_AT_ONCE) {
            progress.check()?;
            let part = batch.slice(start, ROWS_AT_ONCE.min(batch.num_rows() - start));
            receive(batch::rows(&part, &types)?.into_iter().map(|cells| Row { place: None, cells }).collect())?;
        }
        Ok(ControlFlow::Continue(()))
    })
}

/// A computed field that could not be bound is NULL on screen.
pub fn cell_exprs(selection: &Selection, columns: &[usize]) -> Vec<Expr> {
    columns.iter().map(|&column| selection.column(column).unwrap_or(Expr::null(Type::Null))).collect()
}

/// The selection, and an order for it that is the same from one page to the next: the sort, then the dataset's key or
/// the query's own order, then the columns that are fetched. Any other column would be read only to break ties between
/// rows that look the same.
pub fn ordered_by(selection: &Selection, sort: Option<&SortKey>, columns: &[usize]) -> (Selection, Vec<SortKey>) {
    let ascending = |expr| SortKey { expr, descending: false, nulls_first: false };
    let (mut exposed, mut order) = (selection.clone(), Vec::from_iter(sort.cloned()));
    order.extend(selection.repeated_keys().iter().filter(|_| sort.is_some()).cloned().map(ascending));
    if let Rows::Query(query) = &mut exposed.rows {
        order.extend(expose_order(Arc::make_mut(query)));
    } else if selection.is_source_rows() {
        order.extend(cell_exprs(selection, &selection.scope.table.key).into_iter().map(ascending));
    }
    // A computed field breaks no tie that all the stored columns leave.
    let stored = selection.exported_columns();
    let has_all = columns.iter().filter(|column| **column < stored).count() == stored;
    let mut fetched: Vec<usize> = columns.iter().copied().filter(|column| *column < stored || !has_all).collect();
    fetched.sort_unstable();
    order.extend(cell_exprs(selection, &fetched).into_iter().map(ascending));
    let mut seen = IndexSet::new();
    order.retain(|key| key.expr.ty != Type::Nested && seen.insert(key.expr.clone()));
    (exposed, order)
}

/// A query's order as keys over its output columns, which gain one for each key that is not among them.
fn expose_order(query: &mut Query) -> Vec<SortKey> {
    let Body::Select(select) = &mut query.body else { return query.order_by.clone() };
    let mut keys = Vec::new();
    for key in &query.order_by {
        let position = select.items.iter().position(|item| *item == key.expr).unwrap_or(select.items.len());
        if position == select.items.len() {
            select.star = false;
            select.items.push(key.expr.clone());
            query.fields.push(Field::new(format!("rowcall_order_{position}"), key.expr.ty));
        }
        keys.push(SortKey { expr: Expr::column(&query.fields[position]), ..key.clone() });
    }
    keys
}
