//! A back end and its rows, with every value that comes from a sensitive field masked.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use crate::backend::{Answer, Backend, RowSet, SampledRows, Summary};
use crate::error::{Result, masking};
use crate::outcome::{Row, SampledRow};
use crate::plan::{AggregateTable, Aggregation, Expr, Measure, Probe, Sample, Selection, Table, Total, Value};
use crate::run::{CheckRun, Evidence};
use crate::runtime::Progress;

/// One for each back end, so that the checks which shared a back end still do.
#[derive(Default)]
pub struct MaskedBackends(HashMap<*const (), Arc<dyn Backend>>);

impl MaskedBackends {
    pub fn mask_rows(&mut self, check: &mut CheckRun) {
        if !masking::is_on() {
            return;
        }
        [&mut check.evidence, &mut check.evaluated].into_iter().flatten().for_each(|own| self.mask_evidence(own));
        check.counted = check.counted.take().map(MaskedRows::over);
    }

    pub fn mask_evidence(&mut self, evidence: &mut Evidence) {
        if masking::is_on() {
            let masked = self.0.entry(Arc::as_ptr(&evidence.backend).cast());
            evidence.backend = masked.or_insert_with(|| Arc::new(MaskedBackend(evidence.backend.clone()))).clone();
            evidence.rows = MaskedRows::over(evidence.rows.clone());
        }
    }
}

/// Whether a measure gives values away, and is not just a count.
pub fn is_sensitive_measure(measure: &Measure, table: &Table) -> bool {
    match measure {
        Measure::Count(_) | Measure::Repeats(_) => false,
        Measure::Statistic(_, value) | Measure::Frequencies(value) => table.is_sensitive(value),
    }
}

struct MaskedBackend(Arc<dyn Backend>);

impl Backend for MaskedBackend {
    fn measure(&self, probes: &[Probe], progress: &Progress) -> Vec<Result<Answer>> {
        let mask = |(answer, probe): (Result<Answer>, &Probe)| {
            Ok(match (answer?, probe) {
                (Answer::Rows(SampledRows { rows, sample }), _) => {
                    let sample = masked_sample(&sample, rows.selection());
                    Answer::Rows(SampledRows { rows: MaskedRows::over(rows), sample })
                }
                (Answer::Table(table), Probe::Aggregate(asked)) => Answer::Table(Arc::new(masked_table(&table, asked))),
                _ => return Err(crate::backend::mismatch()),
            })
        };
        self.0.measure(probes, progress).into_iter().zip(probes).map(mask).collect()
    }

    fn first_rows(&self, wanted: &[(&dyn RowSet, &Sample)], progress: &Progress) -> Vec<Result<Vec<Arc<SampledRow>>>> {
        let own: Vec<_> = wanted.iter().map(|(rows, sample)| (rows.unmasked().unwrap_or(*rows), *sample)).collect();
        let found = self.0.first_rows(&own, progress).into_iter().zip(wanted);
        found.map(|(sample, (rows, _))| Ok(masked_sample(&sample?, rows.selection()))).collect()
    }
}

fn masked_table(answer: &AggregateTable, asked: &Aggregation) -> AggregateTable {
    let table = &asked.scope.table;
    // Of the dataset's time, the first key is the period.
    let is_period = |index: usize, key: &Expr| index == 0 && table.is_time(key);
    let groups = asked.groups.iter().enumerate();
    let keys: Vec<bool> = groups.map(|(index, key)| table.is_sensitive(key) && !is_period(index, key)).collect();
    let measures: Vec<bool> = asked.measures.iter().map(|measure| is_sensitive_measure(measure, table)).collect();
    let masked = answer.clone().into_iter().map(|(mut values, mut totals)| {
        mask_cells(&mut values, &keys);
        for (total, _) in totals.0.iter_mut().zip(&measures).filter(|(_, is_sensitive)| **is_sensitive) {
            match total {
                Total::Value(value) => value.mask(),
                Total::Frequencies(frequencies) => frequencies.counts.iter_mut().for_each(|(value, _)| value.mask()),
            }
        }
        (values, totals)
    });
    masked.collect()
}

fn mask_cells(cells: &mut [Value], sensitive: &[bool]) {
    cells.iter_mut().zip(sensitive).filter(|(_, is_sensitive)| **is_sensitive).for_each(|(cell, _)| cell.mask());
}

pub fn masked_sample(sample: &[Arc<SampledRow>], selection: &Selection) -> Vec<Arc<SampledRow>> {
    let sensitive = selection.sensitive_fields();
    let masked = |row: &Arc<SampledRow>| {
        let mut row = SampledRow::clone(row);
        row.cells.iter_mut().filter(|(position, _)| sensitive[*position]).for_each(|(_, cell)| cell.mask());
        Arc::new(row)
    };
    sample.iter().map(masked).collect()
}

pub fn masked_rows(rows: Arc<dyn RowSet>) -> Arc<dyn RowSet> {
    MaskedRows::over(rows)
}

struct MaskedRows {
    rows: Arc<dyn RowSet>,
    /// For each of the selection's fields.
    sensitive: Vec<bool>,
}

impl MaskedRows {
    fn over(rows: Arc<dyn RowSet>) -> Arc<dyn RowSet> {
        let sensitive = rows.selection().sensitive_fields();
        if sensitive.contains(&true) { Arc::new(Self { rows, sensitive }) } else { rows }
    }

    fn masked(&self, mut rows: Vec<Row>) -> Vec<Row> {
        rows.iter_mut().for_each(|row| mask_cells(&mut row.cells, &self.sensitive));
        rows
    }

    fn masked_summaries(&self, mut summaries: Vec<Summary>, exprs: &[Expr]) -> Vec<Summary> {
        for (summary, _) in summaries.iter_mut().zip(exprs).filter(|(_, expr)| self.selection().is_sensitive(expr)) {
            let Summary { nulls: _, distinct: _, min, max, top } = summary;
            top.iter_mut().map(|(value, _)| value).chain([min, max]).for_each(Value::mask);
        }
        summaries
    }
}

impl RowSet for MaskedRows {
    fn selection(&self) -> &Selection {
        self.rows.selection()
    }

    fn count(&self) -> u64 {
        self.rows.count()
    }

    fn unmasked(&self) -> Option<&dyn RowSet> {
        Some(&*self.rows)
    }

    fn page(&self, range: Range<u64>, progress: &Progress) -> Result<Vec<Row>> {
        Ok(self.masked(self.rows.page(range, progress)?))
    }

    fn stream(
        &self,
        columns: &[usize],
        progress: &Progress,
        receive: &mut dyn FnMut(Vec<Row>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.rows.stream(columns, progress, &mut |rows| receive(self.masked(rows)))
    }

    fn narrowed(&self, condition: Expr, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        self.rows.narrowed(condition, progress).map(Self::over)
    }

    fn sorted(&self, column: usize, descending: bool, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        self.rows.sorted(column, descending, progress).map(Self::over)
    }

    fn find(&self, needle: &str, from: u64, backwards: bool, progress: &Progress) -> Result<Option<u64>> {
        self.rows.find(needle, from, backwards, progress)
    }

    fn holds(&self, rows: &[Row], progress: &Progress) -> Result<Vec<bool>> {
        let unmasked = |row: &Row| Row { cells: Value::all_unmasked(&row.cells), ..row.clone() };
        self.rows.holds(&Vec::from_iter(rows.iter().map(unmasked)), progress)
    }

    fn summarise(&self, exprs: &[Expr], top: usize, progress: &Progress) -> Result<Vec<Summary>> {
        Ok(self.masked_summaries(self.rows.summarise(exprs, top, progress)?, exprs))
    }

    fn outline(&self, exprs: &[Expr], top: usize, progress: &Progress) -> Result<Vec<Summary>> {
        Ok(self.masked_summaries(self.rows.outline(exprs, top, progress)?, exprs))
    }

    fn count_where(&self, conditions: &[Expr], progress: &Progress) -> Result<Vec<u64>> {
        self.rows.count_where(conditions, progress)
    }

    fn count_with_subset(
        &self,
        subset: &dyn RowSet,
        conditions: &[Expr],
        combinations: &[Vec<usize>],
        progress: &Progress,
    ) -> Result<Option<Vec<(u64, u64)>>> {
        self.rows.count_with_subset(subset, conditions, combinations, progress)
    }

    fn row_numbers(&self) -> Option<&roaring::RoaringBitmap> {
        self.rows.row_numbers()
    }

    fn count_by_file(&self) -> Vec<(Arc<str>, u64)> {
        self.rows.count_by_file()
    }

    fn within_file(&self, file: &str) -> Result<Arc<dyn RowSet>> {
        self.rows.within_file(file).map(Self::over)
    }
}
