//! Users' queries, evaluated clause by clause on frames in memory.
//!
//! A subquery that uses the enclosing query's columns runs once for all their distinct values, its *domain*. The
//! domain joins the subquery's tables, and its row number becomes a further key of every grouping, window and limit.

mod group;
mod join;
mod prepare;
mod subquery;
mod window;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use polars::prelude::{Column, DataFrame, PlSmallStr};

use super::lower::{self, Errors, Known, Lowering, column_name, filtered, is_in_relation, truths};
use super::numbering::{PIECE_ROWS, number_groups};
use super::parallel::RunningTotal;
use super::parts::positions;
use super::sources::Sources;
use super::values::{dtype, held_bytes, indices, sorted_order, to_column};
use super::{parallel, summary};
use crate::error::{Error, Result, fail};
use crate::plan::{
    self, Alias, Body, Expr, Field, From, JoinKind, Node, Query, Relation, Select, SetOperator, SortKey, Table,
};
use crate::runtime::{Progress, memory};
use crate::text::grouped;

/// The column of a domain's row numbers. Other columns start with a digit or `#`.
const DOMAIN: &str = "domain";
/// For the numbers that grouping, joining or sorting gives each row.
const WORKING_BYTES_PER_ROW: usize = 12;
/// Two sets of rows are numbered together in 32 bits.
const MAX_ROWS: usize = i32::MAX as usize;

pub fn run(sources: &Sources, query: &Query, progress: &Progress) -> Result<DataFrame> {
    let mut used = HashSet::new();
    query.visit(&mut |query| used.extend(query.exprs().into_iter().flat_map(Expr::columns).map(column_name)));
    progress.begin("running a query", 0);
    let mut runner = Runner { sources, progress, used, ctes: HashMap::new(), cte_bytes: 0, columns_made: 0 };
    let mut frame = runner.query(query, None)?.named(query.fields.iter().map(|field| field.name.as_str().into()))?;
    frame.rechunk_mut_par();
    Ok(frame)
}

struct Runner<'a> {
    sources: &'a Sources,
    progress: &'a Progress,
    /// The columns that any clause names; no others are read.
    used: HashSet<PlSmallStr>,
    ctes: HashMap<String, Output>,
    /// What those hold, until the query ends.
    cte_bytes: usize,
    columns_made: usize,
}

/// Rows on their way through a `SELECT`.
struct Stage {
    frame: DataFrame,
    known: Known,
    /// The subqueries among `known` that have a value only on the rows that reach them.
    partial: HashSet<Expr>,
}

#[derive(Clone)]
struct Output {
    columns: Vec<Column>,
    /// Each row's place in the domain, or 0 without one.
    domain: Vec<u32>,
}

impl Output {
    fn take(&self, rows: Vec<u32>) -> Result<Self> {
        let domain = rows.iter().map(|row| self.domain[*row as usize]).collect();
        let rows = indices(rows);
        Ok(Self { columns: self.columns.iter().map(|column| column.take(&rows)).collect::<Result<_, _>>()?, domain })
    }

    fn named(self, names: impl Iterator<Item = PlSmallStr>) -> Result<DataFrame> {
        let columns = self.columns.into_iter().zip(names).map(|(column, name)| column.with_name(name));
        Ok(DataFrame::new(self.domain.len(), columns.collect())?)
    }
}

impl Stage {
    fn new(frame: DataFrame) -> Self {
        Self { frame, known: Known::new(), partial: HashSet::new() }
    }

    fn domain(&self) -> Result<Vec<u32>> {
        match self.frame.column(DOMAIN) {
            Ok(domain) => Ok(domain.idx()?.into_no_null_iter().collect()),
            Err(_) => Ok(vec![0; self.frame.height()]),
        }
    }

    /// Frees the tables' columns that none of these needs.
    fn drop_unused<'e>(&mut self, exprs: impl Iterator<Item = &'e Expr> + Clone) {
        if !exprs.clone().any(Expr::has_subquery) {
            let used: HashSet<PlSmallStr> = exprs.flat_map(Expr::columns).map(column_name).collect();
            let is_unused = |name: &&PlSmallStr| is_in_relation(name) && !used.contains(*name);
            self.frame = self
                .frame
                .drop_many(Vec::from_iter(self.frame.get_column_names().into_iter().filter(is_unused).cloned()));
        }
    }

    /// Rows of different places in the domain never share a group.
    fn number_groups(&self, mut keys: Vec<Column>) -> Result<(Vec<u32>, Vec<u32>)> {
        keys.extend(self.frame.column(DOMAIN).ok().cloned());
        number_groups(&keys, self.frame.height())
    }
}

fn numbers_column(numbers: &[u32]) -> Column {
    Column::new(DOMAIN.into(), numbers)
}

/// For each key, whether it descends, and whether its NULLs come last.
fn directions(keys: &[SortKey]) -> [Vec<bool>; 2] {
    [keys.iter().map(|key| key.descending).collect(), keys.iter().map(|key| !key.nulls_first).collect()]
}

fn terms(condition: Option<&Expr>) -> Vec<&Expr> {
    match condition {
        Some(Expr { node: Node::And(terms), .. }) => terms.iter().collect(),
        other => other.into_iter().collect(),
    }
}

impl Runner<'_> {
    fn query(&mut self, query: &Query, domain: Option<DataFrame>) -> Result<Output> {
        self.progress.check()?;
        let (output, mut stage) = match &query.body {
            Body::Select(select) => self.select(select, &query.order_by, domain)?,
            Body::Set { operator, all, left, right } => {
                let output = self.set_operation(*operator, *all, [left, right], &query.fields)?;
                let frame = output.clone().named(query.fields.iter().map(|field| field.name.as_str().into()))?;
                (output, Stage::new(frame))
            }
        };
        let is_cut = query.limit.is_some() || query.offset > 0;
        if query.order_by.is_empty() && !is_cut {
            return Ok(output);
        }
        let mut rows = self.order(&mut stage, &query.order_by)?;
        let mut seen: HashMap<u32, u64> = HashMap::new();
        if is_cut {
            rows.retain(|row| {
                let position = seen.entry(output.domain[*row as usize]).or_default();
                *position += 1;
                *position > query.offset && query.limit.is_none_or(|limit| *position - query.offset <= limit)
            });
        }
        output.take(rows)
    }

    /// The result, and the same rows with all that `ORDER BY` may use.
    fn select(&mut self, select: &Select, order_by: &[SortKey], domain: Option<DataFrame>) -> Result<(Output, Stage)> {
        let mut pending = terms(select.filter.as_ref());
        let mut frame = match &select.from {
            Some(from) => self.tables(from, &mut pending)?,
            None => DataFrame::new(1, Vec::new())?,
        };
        if let Some(domain) = &domain {
            frame = self.join(JoinKind::Inner, domain.clone(), frame, Vec::new(), &mut pending)?;
        }
        let mut stage = Stage::new(frame);
        self.keep(&mut stage, pending)?;
        if let Some(keys) = &select.group_by {
            let late = select.items.iter().chain(&select.having).chain(&select.qualify);
            self.group(&mut stage, keys, late.chain(order_by.iter().map(|key| &key.expr)), domain)?;
        }
        self.keep(&mut stage, terms(select.having.as_ref()))?;
        // Windows see the rows from before QUALIFY and DISTINCT.
        for expr in select.items.iter().chain(&select.qualify).chain(order_by.iter().map(|key| &key.expr)) {
            self.prepare(&mut stage, expr)?;
        }
        self.keep(&mut stage, terms(select.qualify.as_ref()))?;
        let mut output = Output { columns: self.evaluate(&mut stage, &select.items)?, domain: stage.domain()? };
        if select.distinct {
            let firsts = stage.number_groups(output.columns.clone())?.1;
            stage.frame = stage.frame.take(&indices(firsts.clone()))?;
            output = output.take(firsts)?;
        }
        Ok((output, stage))
    }

    /// Applies the terms one after another, so that each shields the next.
    fn keep(&mut self, stage: &mut Stage, terms: Vec<&Expr>) -> Result<()> {
        for term in terms {
            let kept = truths(&self.evaluate(stage, [term])?[0])?;
            stage.frame = filtered(&stage.frame, kept)?;
        }
        Ok(())
    }

    fn evaluate<'e>(&mut self, stage: &mut Stage, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Column>> {
        self.progress.check()?;
        let mut lowered = Vec::new();
        for expr in exprs {
            self.prepare(stage, expr)?;
            lowered.push(Lowering { known: &stage.known }.expr(expr, &Errors::Raise));
        }
        let height = stage.frame.height();
        if height <= PIECE_ROWS || lowered.iter().all(|expr| matches!(expr, polars::prelude::Expr::Column(_))) {
            let columns = lower::select(&stage.frame, &lowered)?;
            return self.admit_rows(height, held_bytes(&columns)).map(|()| columns);
        }
        let held = RunningTotal::default();
        let pieces = parallel::map(&Vec::from_iter((0..height).step_by(2 * PIECE_ROWS)), self.progress, |&start| {
            let columns = lower::select(&stage.frame.slice(start as i64, 2 * PIECE_ROWS), &lowered)?;
            self.admit_rows(height, held.add(held_bytes(&columns))).map(|()| columns)
        })?;
        let whole = |index: usize| summary::concatenated(pieces.iter().map(|piece| piece[index].clone()));
        (0..lowered.len()).map(|index| Ok(whole(index)?.unwrap_or_default())).collect()
    }

    /// The columns that all cores make of the groups, one after another.
    fn in_batches(
        &self,
        batches: &[Range<usize>],
        ty: plan::Type,
        work: impl Fn(Range<usize>) -> Result<Column> + Sync,
    ) -> Result<Column> {
        let pieces = parallel::map(batches, self.progress, |batch| work(batch.clone()))?;
        Ok(summary::concatenated(pieces)?.unwrap_or_else(|| to_column(&[], ty)))
    }

    /// A query's rows don't spill.
    fn admit_rows(&self, rows: usize, bytes: usize) -> Result<()> {
        if rows > MAX_ROWS {
            fail!("the query would hold more than {} rows, which is the limit", grouped(MAX_ROWS as u64));
        }
        memory::admit(self.cte_bytes + bytes + rows * WORKING_BYTES_PER_ROW, "the query's rows")
    }

    fn admit(&self, frame: DataFrame) -> Result<DataFrame> {
        self.admit_rows(frame.height(), held_bytes(frame.columns())).map(|()| frame)
    }

    fn remember(&mut self, stage: &mut Stage, expr: &Expr, column: Column) -> Result<()> {
        self.columns_made += 1;
        let name = PlSmallStr::from(format!("#{}", self.columns_made));
        stage.frame.with_column(column.with_name(name.clone()))?;
        stage.known.insert(expr.clone(), name);
        Ok(())
    }

    /// The rows in order.
    fn order(&mut self, stage: &mut Stage, keys: &[SortKey]) -> Result<Vec<u32>> {
        let columns = self.evaluate(stage, keys.iter().map(|key| &key.expr))?;
        if columns.is_empty() {
            return Ok((0..stage.frame.height() as u32).collect());
        }
        let [descending, nulls_last] = directions(keys);
        sorted_order(&columns, descending, nulls_last)
    }

    /// Datasets and inner joins take the terms of the `WHERE` that they can use out of `pending`.
    fn tables(&mut self, from: &From, pending: &mut Vec<&Expr>) -> Result<DataFrame> {
        match from {
            From::Item(Relation::Dataset(table), alias) => {
                // One that can fail must stay behind the terms and joins before it.
                let is_own = |term: &mut &Expr| {
                    !term.can_fail()
                        && !term.has_subquery()
                        && term.columns().iter().all(|column| column.relation.as_ref() == Some(alias))
                };
                self.dataset(table, alias, Expr::all(pending.extract_if(.., is_own).cloned()))
            }
            From::Item(Relation::Cte(cte), alias) => {
                if !self.ctes.contains_key(&cte.name) {
                    let output = self.query(&cte.query, None)?;
                    self.cte_bytes += held_bytes(&output.columns);
                    self.ctes.insert(cte.name.clone(), output);
                }
                self.ctes[&cte.name].clone().named(cte.query.fields.iter().map(|field| name_under(alias, field)))
            }
            From::Item(Relation::Derived(query), alias) => {
                self.query(query, None)?.named(query.fields.iter().map(|field| name_under(alias, field)))
            }
            From::Item(Relation::Series(query), alias) => self.series(query, alias),
            From::Item(Relation::Verbatim(_), _) => Err(Error::internal("a query for a warehouse was run on files")),
            From::Join { kind, left, right, on } => {
                let pending = if *kind == JoinKind::Inner { pending } else { &mut Vec::new() };
                let (left, right) = (self.tables(left, pending)?, self.tables(right, pending)?);
                self.join(*kind, left, right, terms(on.as_ref()), pending)
            }
        }
    }

    fn series(&mut self, bounds: &Query, alias: &Alias) -> Result<DataFrame> {
        const MOST_STEPS: i64 = 10_000_000;
        let row = self.query(bounds, None)?;
        let last = row.columns[row.columns.len() - 1].i64()?.get(0).unwrap_or(-1).max(-1);
        if last >= MOST_STEPS {
            fail!("the series has more than 10,000,000 values, which is the limit", help = "take longer steps");
        }
        let mut rows = row.take(vec![0; (last + 1) as usize])?;
        rows.columns.push(Column::new(PlSmallStr::EMPTY, Vec::from_iter(0..=last)));
        let step = Field::new(Relation::STEP, plan::Type::Integer);
        rows.named(bounds.fields.iter().chain([&step]).map(|field| name_under(alias, field)))
    }

    /// Each part is narrowed as it is read, so that only the rows that are kept take memory.
    fn dataset(&self, table: &Table, alias: &Alias, kept: Expr) -> Result<DataFrame> {
        let source = self.sources.of(table)?;
        let wanted = table.all_fields().enumerate().filter(|(_, field)| self.used.contains(&name_under(alias, field)));
        let wanted: Vec<(usize, &Field)> = wanted.collect();
        let exprs = wanted.iter().map(|(position, _)| table.expr(*position)).collect::<Result<Vec<_>>>()?;
        let stored = positions(&table.fields, exprs.iter().chain(&table.filter));
        let lowered: Vec<_> = exprs.iter().map(|expr| lower::lower(expr, &Errors::Raise)).collect();
        let filter = table.filter.clone().map(Expr::into_filter);
        let (rows, bytes) = (RunningTotal::default(), RunningTotal::default());
        let pieces = parallel::map(&Vec::from_iter(0..source.parts().len()), self.progress, |&part| {
            let mut frame = source.read(part, &stored)?;
            if let Some(filter) = &filter {
                frame = filtered(&frame, truths(&lower::evaluate(&frame, filter)?)?)?;
            }
            let columns = lower::select(&frame, &lowered)?.into_iter().zip(&wanted);
            let columns = columns.map(|(column, (_, field))| column.with_name(name_under(alias, field)));
            let frame = DataFrame::new(frame.height(), columns.collect())?;
            let frame = filtered(&frame, truths(&lower::evaluate(&frame, &kept)?)?)?;
            self.admit_rows(rows.add(frame.height()), bytes.add(held_bytes(frame.columns())))?;
            Ok(frame)
        })?;
        let column = |(index, (_, field)): (usize, &(usize, &Field))| {
            let whole = summary::concatenated(pieces.iter().map(|piece| piece.columns()[index].clone()))?;
            Ok(whole.unwrap_or_else(|| to_column(&[], field.ty)).with_name(name_under(alias, field)))
        };
        let columns = wanted.iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(DataFrame::new(pieces.iter().map(DataFrame::height).sum(), columns)?)
    }

    fn set_operation(
        &mut self,
        operator: SetOperator,
        all: bool,
        sides: [&Query; 2],
        fields: &[Field],
    ) -> Result<Output> {
        let (left, right) = (self.query(sides[0], None)?, self.query(sides[1], None)?);
        let mut columns = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            let mut column = widened(&left.columns[index], sides[0].fields[index].ty, field.ty)?;
            column.append_owned(widened(&right.columns[index], sides[1].fields[index].ty, field.ty)?)?;
            columns.push(column);
        }
        let (from_left, height) = (left.domain.len(), left.domain.len() + right.domain.len());
        self.admit_rows(height, held_bytes(&columns))?;
        if operator == SetOperator::Union && all {
            // A union of unions would otherwise double its chunks each time.
            return Ok(Output { columns: columns.iter().map(Column::rechunk).collect(), domain: vec![0; height] });
        }
        let (groups, firsts) = number_groups(&columns, height)?;
        let mut on_right = vec![0usize; firsts.len()];
        groups[from_left..].iter().for_each(|group| on_right[*group as usize] += 1);
        let keep = |row: &u32| {
            let group = groups[*row as usize] as usize;
            let matched = on_right[group] > 0;
            on_right[group] = on_right[group].saturating_sub(1);
            (all || firsts[group] == *row)
                && match operator {
                    SetOperator::Union => true,
                    SetOperator::Except => !matched,
                    SetOperator::Intersect => matched,
                }
        };
        let candidates = if operator == SetOperator::Union { height } else { from_left };
        Output { columns, domain: vec![0; height] }.take((0..candidates as u32).filter(keep).collect())
    }
}

fn name_under(alias: &Alias, field: &Field) -> PlSmallStr {
    column_name(&plan::Column { name: field.name.clone(), relation: Some(alias.clone()), storage: field.storage })
}

fn widened(column: &Column, from: plan::Type, to: plan::Type) -> Result<Column> {
    let frame = DataFrame::new(column.len(), vec![column.clone().with_name("value".into())])?;
    Ok(lower::evaluate(&frame, &Expr::column(&Field::new("value", from)).widened(to))?.cast(&dtype(to))?)
}
