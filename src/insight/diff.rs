//! Explains a diff: where its changed or removed rows gather among the dataset's.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use crate::backend::{RowSet, Summary};
use crate::error::Result;
use crate::outcome::{DiffSummary, Highlight, Row};
use crate::plan::{Change, Diff, Expr, Field, OWN, Rows, Scope, Selection, Table, Value};
use crate::run::Evidence;
use crate::runtime::Progress;
use crate::text::{counted, grouped};

/// The differences of the commonest kind that has rows in the dataset.
pub struct DiffSubject {
    pub differences: Evidence,
    /// The same as rows of the dataset. They only serve to count, and have no SQL.
    pub as_source_rows: Evidence,
    /// The fields that explain nothing: the one that changed, and those that the differences don't hold.
    pub left_out: Vec<String>,
    /// `'total' changed in 270 rows, always × 100`.
    pub finding: String,
}

impl DiffSubject {
    /// `None` unless these are differences, and some of them are rows of the dataset.
    pub fn of(evidence: &Evidence, summary: Option<&DiffSummary>, progress: &Progress) -> Result<Option<Self>> {
        let selection = evidence.rows.selection();
        let Some((diff, summary)) = selection.diff().zip(summary) else { return Ok(None) };
        let fields = &summary.fields;
        let kinds = fields.iter().map(|field| diff.is_changed_in(field.position)).chain([diff.is(Change::Removed)]);
        let mut kinds = Vec::from_iter(kinds);
        let counts = evidence.rows.count_where(&kinds, progress)?;
        let commonest =
            (0..kinds.len()).filter(|kind| counts[*kind] > 0).min_by_key(|kind| std::cmp::Reverse(counts[*kind]));
        let Some(kind) = commonest else { return Ok(None) };
        let rows = evidence.rows.narrowed(kinds.swap_remove(kind), progress)?;

        let table = &selection.scope.table;
        let changed = fields.get(kind).map(|field| diff.value_column(field.position, OWN));
        let columns: Vec<Option<usize>> = (0..table.fields.len())
            .map(|position| column_with(diff, &table.expr(position).ok()?).filter(|column| Some(*column) != changed))
            .collect();
        let left_out = table.fields.iter().zip(&columns).filter(|(_, column)| column.is_none());
        let finding = match (fields.get(kind), counts[kind]) {
            (Some(field), rows) if rows == field.rows => field.sentence.to_string(),
            (Some(field), rows) => format!("'{}' changed in {}", field.name, counted(rows, "row")),
            (None, 1) => "1 row was removed".to_owned(),
            (None, rows) => format!("{} rows were removed", grouped(rows)),
        };
        let left_out = left_out.map(|(field, _)| field.name.clone()).collect();
        let stored = Table { computed: Vec::new(), key: Vec::new(), ..Table::clone(table) };
        let scope = Scope { table: Arc::new(stored), filter: selection.scope.filter.clone() };
        let source_rows = AsSourceRows { selection: Selection::new(scope, Rows::All), rows: rows.clone(), columns };
        Ok(Some(Self {
            differences: Evidence { rows, ..evidence.clone() },
            as_source_rows: Evidence {
                rows: Arc::new(source_rows),
                highlight: Highlight::default(),
                ..evidence.clone()
            },
            left_out,
            finding,
        }))
    }
}

/// The column of a difference that holds this source column unchanged, and under its name. A condition on it then
/// means the same for the differences as for the dataset.
fn column_with(diff: &Diff, source: &Expr) -> Option<usize> {
    let keys = diff.keys[..diff.shown_keys].iter().zip(1..).map(|(key, column)| (&key.values[OWN], &key.field, column));
    let fields = diff.fields.iter().enumerate();
    let fields = fields.map(|(at, field)| (&field.values[OWN], &field.columns[OWN], diff.value_column(at, OWN)));
    let is_alike = |field: &Field| {
        let [column] = source.columns()[..] else { return false };
        (&column.name, source.ty) == (&field.name, field.ty)
            && (column.storage == field.storage || column.storage.blurs_text())
    };
    keys.chain(fields).find(|(value, field, _)| *value == source && is_alike(field)).map(|(.., column)| column)
}

struct AsSourceRows {
    selection: Selection,
    rows: Arc<dyn RowSet>,
    /// For each of the dataset's fields, the column of a difference that holds it.
    columns: Vec<Option<usize>>,
}

impl AsSourceRows {
    fn source_row(&self, row: &Row) -> Row {
        let cell = |column: &Option<usize>| column.map_or(Value::Null, |column| row.cells[column].clone());
        Row { place: None, cells: self.columns.iter().map(cell).collect() }
    }

    fn with(&self, rows: Arc<dyn RowSet>) -> Arc<dyn RowSet> {
        Arc::new(Self { selection: self.selection.clone(), rows, columns: self.columns.clone() })
    }
}

impl RowSet for AsSourceRows {
    fn selection(&self) -> &Selection {
        &self.selection
    }

    fn count(&self) -> u64 {
        self.rows.count()
    }

    fn page(&self, range: Range<u64>, progress: &Progress) -> Result<Vec<Row>> {
        Ok(self.rows.page(range, progress)?.iter().map(|row| self.source_row(row)).collect())
    }

    fn stream(
        &self,
        columns: &[usize],
        progress: &Progress,
        receive: &mut dyn FnMut(Vec<Row>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let columns = Vec::from_iter(columns.iter().filter_map(|column| self.columns[*column]));
        self.rows.stream(&columns, progress, &mut |rows| receive(rows.iter().map(|row| self.source_row(row)).collect()))
    }

    fn narrowed(&self, condition: Expr, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        Ok(self.with(self.rows.narrowed(condition, progress)?))
    }

    fn sorted(&self, column: usize, descending: bool, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        let sorted = self.columns[column].map(|column| self.rows.sorted(column, descending, progress)).transpose()?;
        Ok(self.with(sorted.unwrap_or_else(|| self.rows.clone())))
    }

    fn find(&self, needle: &str, from: u64, backwards: bool, progress: &Progress) -> Result<Option<u64>> {
        self.rows.find(needle, from, backwards, progress)
    }

    fn holds(&self, rows: &[Row], progress: &Progress) -> Result<Vec<bool>> {
        self.rows.holds(rows, progress)
    }

    fn summarise(&self, exprs: &[Expr], top: usize, progress: &Progress) -> Result<Vec<Summary>> {
        self.rows.summarise(exprs, top, progress)
    }

    fn outline(&self, exprs: &[Expr], top: usize, progress: &Progress) -> Result<Vec<Summary>> {
        self.rows.outline(exprs, top, progress)
    }

    fn count_where(&self, conditions: &[Expr], progress: &Progress) -> Result<Vec<u64>> {
        self.rows.count_where(conditions, progress)
    }

    fn count_by_file(&self) -> Vec<(Arc<str>, u64)> {
        Vec::new()
    }

    fn within_file(&self, file: &str) -> Result<Arc<dyn RowSet>> {
        self.rows.within_file(file)
    }
}
