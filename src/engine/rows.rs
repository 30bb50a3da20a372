//! A selection's rows as a bitmap of row numbers. Cells are read only for the parts that a request touches.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use polars::prelude::{Column, DataFrame, Series};
use roaring::RoaringBitmap;

use super::lower::{Errors, lower, select, truths};
use super::parallel;
use super::parts::{Parts, positions};
use super::summary;
use super::values::{sorted_order, to_values};
use crate::backend::{Frames, RowSet, Summary};
use crate::error::{Error, Result};
use crate::outcome::Row;
use crate::plan::{Expr, Field, Node, Original, Selection, Type, Value};
use crate::runtime::{Progress, memory};
use crate::text::counted;

/// About how many cells are held as values at once while all rows go by.
const BATCH_CELLS: usize = 1 << 20;
/// So many fit in the processor's cache.
const CACHED_CELLS: usize = 1 << 15;

#[derive(Clone)]
pub struct LocalRows {
    selection: Selection,
    data: Arc<dyn Parts>,
    members: Arc<RoaringBitmap>,
    /// The members as sorted; without it they ascend.
    order: Option<Arc<Vec<u32>>>,
}

/// Rows of one part, counted from its first.
struct Batch {
    part: usize,
    first_row: u32,
    rows: Vec<u32>,
}

impl LocalRows {
    pub fn new(selection: Selection, data: Arc<dyn Parts>, members: Arc<RoaringBitmap>) -> Self {
        Self { selection, data, members, order: None }
    }

    /// The same rows under a selection that has the same fields.
    pub fn with_selection(&self, selection: Selection) -> Self {
        Self { selection, ..self.clone() }
    }

    /// The columns that the data has, which computed fields are made from.
    fn stored_fields(&self) -> Vec<Field> {
        let mut fields = self.selection.fields();
        fields.truncate(self.selection.exported_columns());
        fields
    }

    fn span(&self, part: usize) -> Range<u32> {
        let part = &self.data.parts()[part];
        part.first_row as u32..(part.first_row + part.rows as u64) as u32
    }

    fn batch(&self, part: usize, rows: &RoaringBitmap) -> Batch {
        let span = self.span(part);
        Batch { part, first_row: span.start, rows: rows.range(span.clone()).map(|row| row - span.start).collect() }
    }

    pub(super) fn parts_with(&self, rows: &RoaringBitmap) -> Vec<usize> {
        (0..self.data.parts().len()).filter(|part| rows.range_cardinality(self.span(*part)) > 0).collect()
    }

    /// Evaluates the expressions on these rows, and hands each part's results to `digest`.
    fn scan<T: Send>(
        &self,
        rows: &RoaringBitmap,
        (exprs, errors): (&[Expr], Errors),
        progress: &Progress,
        digest: impl Fn(&Batch, Vec<Column>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let columns = positions(&self.stored_fields(), exprs);
        let lowered: Vec<_> = exprs.iter().map(|expr| lower(expr, &errors)).collect();
        parallel::map(&self.parts_with(rows), progress, |&part| {
            let batch = self.batch(part, rows);
            digest(&batch, select(&self.data.fetch(part, &columns, &batch.rows)?, &lowered)?)
        })
    }

    /// One for each field. A computed field that could not be bound is NULL.
    fn column_exprs(&self) -> Vec<Expr> {
        let stored = self.stored_fields();
        let computed = stored.len()..self.selection.fields().len();
        let computed = computed.map(|position| self.selection.column(position).unwrap_or(Expr::null(Type::Null)));
        stored.iter().map(Expr::column).chain(computed).collect()
    }

    /// The frame's rows as values. Cells outside `columns` are NULL.
    fn rows_of(&self, frame: &DataFrame, numbers: &[u32], exprs: &[Expr], columns: &[usize]) -> Result<Vec<Row>> {
        let blank = |row: &u32| Row { place: self.data.place(*row), cells: vec![Value::Null; exprs.len()] };
        let mut rows: Vec<Row> = numbers.iter().map(blank).collect();
        for position in columns {
            let expr = &exprs[*position];
            let column = match &expr.node {
                Node::Column(column) => frame.column(&column.name)?.clone(),
                _ => select(frame, &[lower(expr, &Errors::Ignore)])?.remove(0),
            };
            rows.iter_mut().zip(to_values(&column, expr.ty)?).for_each(|(row, value)| row.cells[*position] = value);
        }
        Ok(rows)
    }

    /// What `keep` makes of each of the rows, by their numbers. That has about `cells` cells in all. Each part is read
    /// for the columns that `columns_in` gives for it.
    pub(super) fn fetch<T: Send>(
        &self,
        (rows, cells): (&RoaringBitmap, usize),
        columns_in: impl Fn(usize) -> Vec<usize> + Sync,
        keep: impl Fn(u32, Row) -> T + Sync,
        progress: &Progress,
    ) -> Result<HashMap<u32, T>> {
        let (fields, exprs) = (self.stored_fields(), self.column_exprs());
        memory::admit(cells * size_of::<Value>(), format_args!("the cells of {}", counted(rows.len(), "row")))?;
        let step = (CACHED_CELLS / exprs.len().max(1)).max(64);
        let fetched = parallel::map(&self.parts_with(rows), progress, |&part| {
            let (batch, columns) = (self.batch(part, rows), columns_in(part));
            let stored = positions(&fields, columns.iter().map(|position| &exprs[*position]));
            let (frame, mut kept) = (self.data.fetch(part, &stored, &batch.rows)?, Vec::new());
            for (index, own) in batch.rows.chunks(step).enumerate() {
                let numbers: Vec<u32> = own.iter().map(|row| batch.first_row + row).collect();
                let rows = self.rows_of(&frame.slice((index * step) as i64, own.len()), &numbers, &exprs, &columns)?;
                kept.extend(numbers.into_iter().zip(rows).map(|(number, row)| (number, keep(number, row))));
            }
            Ok(kept)
        })?;
        Ok(fetched.into_iter().flatten().collect())
    }

    /// Equal for sets that one reading can serve.
    pub(super) fn data_identity(&self) -> *const () {
        self.data.identity()
    }

    pub(super) fn firsts(&self, count: usize) -> RoaringBitmap {
        self.members.iter().take(count).collect()
    }

    fn numbers(&self, range: Range<u64>) -> Vec<u32> {
        let (start, end) = (range.start.min(self.count()) as usize, range.end.min(self.count()) as usize);
        match (&self.order, self.members.select(start as u32)) {
            (Some(order), _) => order[start..end.max(start)].to_vec(),
            (None, Some(first)) => self.members.range(first..).take(end.saturating_sub(start)).collect(),
            (None, None) => Vec::new(),
        }
    }

    fn page_of(&self, range: Range<u64>, columns: &[usize], progress: &Progress) -> Result<Vec<Row>> {
        let numbers = self.numbers(range);
        let cells = numbers.len() * self.selection.fields().len();
        let mut rows = self.fetch((&numbers.iter().collect(), cells), |_| columns.to_vec(), |_, row| row, progress)?;
        Ok(numbers.iter().filter_map(|number| rows.remove(number)).collect())
    }

    pub fn narrow(&self, condition: Expr, progress: &Progress) -> Result<Self> {
        let kept = self.scan(
            &self.members,
            (&[condition.clone().into_filter()], Errors::Raise),
            progress,
            |batch, results| {
                Ok(truths(&results[0])?.true_idx_iter().map(|index| batch.first_row + batch.rows[index]).collect())
            },
        )?;
        let members = roaring::MultiOps::<RoaringBitmap>::union(kept);
        Ok(Self::new(self.selection.narrowed(condition), self.data.clone(), Arc::new(members)))
    }

    fn summaries(
        &self,
        exprs: &[Expr],
        top: usize,
        progress: &Progress,
        tally: fn(&Column, Type) -> Result<summary::Tally>,
    ) -> Result<Vec<Summary>> {
        let tallies = self.scan(&self.members, (exprs, Errors::Ignore), progress, |_, columns| {
            columns.iter().zip(exprs).map(|(column, expr)| tally(column, expr.ty)).collect::<Result<Vec<_>>>()
        })?;
        parallel::map(&Vec::from_iter(0..exprs.len()), progress, |&index| {
            summary::combine(tallies.iter().map(|part| &part[index]).collect(), exprs[index].ty, top)
        })
    }

    /// Those of the rows with a cell that holds the needle.
    fn matching(&self, rows: &RoaringBitmap, needle: &regex::Regex, progress: &Progress) -> Result<RoaringBitmap> {
        let exprs = self.column_exprs();
        let found = self.scan(rows, (&exprs, Errors::Ignore), progress, |batch, columns| {
            let needle = needle.clone();
            let mut found = vec![false; batch.rows.len()];
            for (column, expr) in columns.iter().zip(&exprs) {
                if let Ok(texts) = column.str() {
                    found
                        .iter_mut()
                        .zip(texts.iter())
                        .for_each(|(found, text)| *found |= needle.is_match(text.unwrap_or("NULL")));
                } else {
                    let cells = to_values(column, expr.ty)?;
                    found.iter_mut().zip(cells).for_each(|(found, cell)| *found |= needle.is_match(&cell.to_string()));
                }
            }
            Ok(batch.rows.iter().zip(found).filter(|(_, found)| *found).map(|(row, _)| batch.first_row + row).collect())
        })?;
        Ok(roaring::MultiOps::<RoaringBitmap>::union(found))
    }
}

impl Frames for LocalRows {
    fn parts(&self) -> usize {
        self.data.parts().len()
    }

    fn numbers(&self, part: usize) -> Vec<u32> {
        self.members.range(self.span(part)).collect()
    }

    fn read(&self, part: usize, columns: &[usize]) -> Result<Vec<Series>> {
        let frame = self.data.fetch(part, columns, &self.batch(part, &self.members).rows)?;
        Ok(frame.columns().iter().map(|column| column.as_materialized_series().clone()).collect())
    }

    fn read_original(&self, part: usize, columns: &[usize], form: Original) -> Result<Vec<Option<Series>>> {
        let Some(source) = self.data.source() else { return Ok(vec![None; columns.len()]) };
        let rows = self.batch(part, &self.members).rows;
        let is_whole = rows.len() == source.parts()[part].rows;
        source.read_original(part, columns, (!is_whole).then_some(&rows), form)
    }
}

impl RowSet for LocalRows {
    fn frames(&self) -> Option<&dyn Frames> {
        self.order.is_none().then_some(self)
    }

    fn selection(&self) -> &Selection {
        &self.selection
    }

    fn count(&self) -> u64 {
        self.members.len()
    }

    fn page(&self, range: Range<u64>, progress: &Progress) -> Result<Vec<Row>> {
        self.page_of(range, &Vec::from_iter(0..self.selection.fields().len()), progress)
    }

    fn stream(
        &self,
        columns: &[usize],
        progress: &Progress,
        receive: &mut dyn FnMut(Vec<Row>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let exprs = self.column_exprs();
        let step = (BATCH_CELLS / exprs.len().max(1)).max(1);
        if self.order.is_some() {
            for start in (0..self.count()).step_by(4 * step) {
                if receive(self.page_of(start..start + 4 * step as u64, columns, progress)?)?.is_break() {
                    break;
                }
            }
            return Ok(());
        }
        let stored = positions(&self.stored_fields(), columns.iter().map(|position| &exprs[*position]));
        for parts in self.parts_with(&self.members).chunks(parallel::cores()) {
            let fetched = parallel::map(parts, progress, |&part| {
                let batch = self.batch(part, &self.members);
                Ok((self.data.fetch(batch.part, &stored, &batch.rows)?, batch))
            })?;
            for (frame, batch) in fetched {
                for (index, rows) in batch.rows.chunks(step).enumerate() {
                    progress.check()?;
                    let numbers: Vec<u32> = rows.iter().map(|row| batch.first_row + row).collect();
                    let slice = frame.slice((index * step) as i64, rows.len());
                    if receive(self.rows_of(&slice, &numbers, &exprs, columns)?)?.is_break() {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    fn narrowed(&self, condition: Expr, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        Ok(Arc::new(self.narrow(condition, progress)?))
    }

    fn sorted(&self, column: usize, descending: bool, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        let key = self.selection.column(column)?;
        let ties = self.selection.repeated_keys().iter().filter(|tie| **tie != key && tie.ty != Type::Nested).cloned();
        let keys: Vec<Expr> = [key.clone()].into_iter().chain(ties).collect();
        let pieces = self.scan(&self.members, (&keys, Errors::Ignore), progress, |_, keys| Ok(keys))?;
        let whole = |index: usize| summary::concatenated(pieces.iter().map(|piece| piece[index].clone()));
        let mut order = Vec::new();
        if let Some(keys) = (0..keys.len()).map(whole).collect::<Result<Option<Vec<Column>>>>()? {
            let members: Vec<u32> = self.members.iter().collect();
            order = sorted_order(&keys, vec![descending; keys.len()], vec![true; keys.len()])?;
            order.iter_mut().for_each(|index| *index = members[*index as usize]);
        }
        Ok(Arc::new(Self { order: Some(Arc::new(order)), ..self.clone() }))
    }

    fn find(&self, needle: &str, from: u64, backwards: bool, progress: &Progress) -> Result<Option<u64>> {
        let needle = regex::RegexBuilder::new(&regex::escape(needle)).case_insensitive(true).build();
        let needle = needle.map_err(|_| Error::new("the text to search for is too long"))?;
        let count = self.count();
        let from = from.min(count.saturating_sub(1));
        let spans = if backwards { [0..from + 1, from + 1..count] } else { [from..count, 0..from] };
        // Most matches are near, so the window starts small and grows.
        let mut window = 1000;
        for mut span in spans {
            while !span.is_empty() {
                let size = window.min(span.end - span.start);
                let searched = if backwards { span.end - size..span.end } else { span.start..span.start + size };
                span = if backwards { span.start..searched.start } else { searched.end..span.end };
                let numbers = self.numbers(searched.clone());
                let found = self.matching(&numbers.iter().collect(), &needle, progress)?;
                let hit = |number: &u32| found.contains(*number);
                if let Some(index) =
                    if backwards { numbers.iter().rposition(hit) } else { numbers.iter().position(hit) }
                {
                    return Ok(Some(searched.start + index as u64));
                }
                window = (window * 16).min(4_000_000);
            }
        }
        Ok(None)
    }

    fn holds(&self, rows: &[Row], _: &Progress) -> Result<Vec<bool>> {
        let own =
            |place: &crate::outcome::Place| self.data.source().is_some() && self.members.contains(place.index as u32);
        Ok(rows.iter().map(|row| row.place.as_ref().is_some_and(own)).collect())
    }

    fn summarise(&self, exprs: &[Expr], top: usize, progress: &Progress) -> Result<Vec<Summary>> {
        self.summaries(exprs, top, progress, |column, _| summary::tally(column))
    }

    fn outline(&self, exprs: &[Expr], top: usize, progress: &Progress) -> Result<Vec<Summary>> {
        self.summaries(exprs, top, progress, |column, ty| summary::tally(column)?.thinned(ty))
    }

    fn count_where(&self, conditions: &[Expr], progress: &Progress) -> Result<Vec<u64>> {
        let counts = self.scan(&self.members, (conditions, Errors::Ignore), progress, |_, columns| {
            columns.iter().map(|column| Ok(truths(column)?.set_bits() as u64)).collect::<Result<Vec<u64>>>()
        })?;
        Ok((0..conditions.len()).map(|index| counts.iter().map(|part| part[index]).sum()).collect())
    }

    fn count_with_subset(
        &self,
        subset: &dyn RowSet,
        conditions: &[Expr],
        combinations: &[Vec<usize>],
        progress: &Progress,
    ) -> Result<Option<Vec<(u64, u64)>>> {
        let Some(subset) = subset.row_numbers() else { return Ok(None) };
        let counts = self.scan(&self.members, (conditions, Errors::Ignore), progress, |batch, columns| {
            let inside = subset.range(self.span(batch.part)).map(|row| row - batch.first_row);
            summary::count_combinations(&columns, combinations, &batch.rows, inside)
        })?;
        let total =
            |index: usize| counts.iter().fold((0, 0), |sum, part| (sum.0 + part[index].0, sum.1 + part[index].1));
        Ok(Some((0..combinations.len()).map(total).collect()))
    }

    fn row_numbers(&self) -> Option<&RoaringBitmap> {
        (self.data.source().is_some() && self.selection.is_source_rows()).then_some(&*self.members)
    }

    fn count_by_file(&self) -> Vec<(Arc<str>, u64)> {
        let Some(source) = self.data.source() else { return Vec::new() };
        let mut counts: Vec<_> = source.files().iter().map(|file| (file.clone(), 0)).collect();
        for (index, part) in source.parts().iter().enumerate() {
            counts[part.file].1 += self.members.range_cardinality(self.span(index));
        }
        counts
    }

    fn within_file(&self, file: &str) -> Result<Arc<dyn RowSet>> {
        let source = self.data.source().ok_or_else(|| Error::new("these rows are not from a file"))?;
        let mut inside = RoaringBitmap::new();
        for index in 0..source.parts().len() {
            if &**source.file_name(index) == file {
                inside.insert_range(self.span(index));
            }
        }
        Ok(Arc::new(Self::new(self.selection.clone(), self.data.clone(), Arc::new(inside & &*self.members))))
    }
}
