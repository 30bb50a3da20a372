//! A window on a set of rows: the few pages in memory, the cursor, and where the columns lie.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{ColumnChoices, Cursor};
use crate::backend::RowSet;
use crate::error::Result;
use crate::insight::{ChartPoint, Explanation};
use crate::outcome::{DiffSummary, Highlight, Row};
use crate::plan::{Field, Value};
use crate::run::CheckRun;
use crate::runtime::Progress;
use crate::text::grouped;
use crate::triage::{Coverage, RowKey, RowReader};
use crate::tui::{cell, diff, paint};

const PAGES_KEPT: usize = 8;
/// A cell has an edge on either side, which holds its outline when it violates.
const EDGES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowsKind {
    Failed,
    All,
    /// All rows that have one value, or that lie in one group or period.
    Value,
    /// Those that fail any check of their dataset.
    Worst,
    /// Rows of the dataset that a reference looks in.
    Target,
}

/// Which rows a grid shows, and which of their cells violate.
#[derive(Clone)]
pub struct GridContent {
    pub kind: RowsKind,
    pub rows: Arc<dyn RowSet>,
    pub unsorted: Arc<dyn RowSet>,
    /// A column, and whether it descends.
    pub sort: Option<(usize, bool)>,
    /// What it has been narrowed by, in words.
    pub trail: Vec<String>,
    /// The one file that it is narrowed to, which its SQL can't say.
    pub file: Option<String>,
    pub highlight: Highlight,
    pub failing: Failing,
    /// The group and period that they all belong to.
    pub point: Option<ChartPoint>,
    /// Where they are differences, and not the check's own.
    pub diff: Option<Arc<DiffSummary>>,
    /// The status that it has been narrowed to.
    pub only: Option<Only>,
    /// The failed value whose rows these are.
    pub opened_from: Option<Row>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Only {
    Active,
    New,
}

/// Which of a grid's rows fail.
#[derive(Clone)]
pub enum Failing {
    All,
    Among(Arc<dyn RowSet>),
    None,
}

pub struct Page {
    rows: Vec<Row>,
    failed: Vec<bool>,
    /// For the check's own failed rows, what their statuses depend on. It is empty for any others.
    keys: Vec<RowKey>,
    /// Of each column: before a number's point, and from there on.
    widths: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fetch {
    Allowed,
    /// Until the user asks: a warehouse charges for each page.
    Held,
    Failed(String),
}

pub struct Grid {
    pub id: u64,
    pub content: GridContent,
    pub fields: Vec<Field>,
    /// Positions among the fields, as shown: the keys first.
    pub order: Vec<usize>,
    keys: usize,
    /// Those that `order` follows.
    choices: ColumnChoices,
    widths: Vec<usize>,
    /// Of each column, the most cells that a number's point and fraction take.
    pub fractions: Vec<usize>,
    number_width: usize,
    /// For the rows' statuses. It is 0 while all are active.
    pub status_width: usize,
    /// Whether all of its rows are marked.
    pub is_marked: bool,
    /// Where it is narrowed.
    pub explanation: Option<Result<Explanation>>,
    pub cursor: Cursor,
    /// The cursor's, and the first shown after those that stay put. Both count in `order`.
    pub column: usize,
    left: usize,
    /// Whether the violating cells have been brought on screen, or the user has chosen a column.
    pub aimed: bool,
    pub fetch: Fetch,
    pub pages: BTreeMap<usize, Page>,
}

/// A column on screen. `x` and `width` take in its edges.
#[derive(Clone, Copy, Debug)]
pub struct ShownColumn {
    pub column: usize,
    pub x: usize,
    pub width: usize,
    pub whole: bool,
}

pub struct ColumnLayout {
    pub number_width: usize,
    /// Where the line between the columns that stay put and the others lies.
    pub divider: usize,
    pub pinned: usize,
    pub columns: Vec<ShownColumn>,
}

impl GridContent {
    pub fn new(kind: RowsKind, rows: Arc<dyn RowSet>, highlight: Highlight) -> Self {
        Self {
            kind,
            unsorted: rows.clone(),
            rows,
            sort: None,
            trail: Vec::new(),
            file: None,
            highlight,
            failing: Failing::All,
            point: None,
            diff: None,
            only: None,
            opened_from: None,
        }
    }

    /// The same view of these rows, in this order.
    pub fn arranged(self, unsorted: Arc<dyn RowSet>, sort: Option<(usize, bool)>, progress: &Progress) -> Result<Self> {
        let rows = match sort {
            Some((column, descending)) => unsorted.sorted(column, descending, progress)?,
            None => unsorted.clone(),
        };
        Ok(Self { rows, unsorted, sort, ..self })
    }

    /// A cell as the grid shows it. One at fault keeps every digit, since the fault may lie in the last.
    pub fn shown_cell<'a>(&self, (row, fails): (&'a Row, bool), field: usize) -> Cow<'a, Value> {
        let (value, violates) = (&row.cells[field], fails && self.highlight.marks(field, &row.cells));
        if violates { Cow::Borrowed(value) } else { cell::without_noise(value) }
    }

    /// `owner` is the selected check, with its standing decisions.
    pub fn load(&self, range: Range<u64>, owner: Option<(&CheckRun, &Coverage)>, progress: &Progress) -> Result<Page> {
        let rows = self.rows.page(range, progress)?;
        let failed = match &self.failing {
            Failing::Among(failed) => failed.holds(&rows, progress)?,
            Failing::All => vec![true; rows.len()],
            Failing::None => vec![false; rows.len()],
        };
        let mut widths = vec![(0, 0); rows.first().map_or(0, |row| row.cells.len())];
        for (row, fails) in rows.iter().zip(&failed) {
            for (field, (whole, fraction)) in widths.iter_mut().enumerate() {
                let value = self.shown_cell((row, *fails), field);
                let own = cell::fraction_width(&value);
                (*whole, *fraction) = (cell::width(&value).saturating_sub(own).max(*whole), own.max(*fraction));
            }
        }
        if let Some(shown) = self.rows.selection().diff() {
            let mut whole: Vec<usize> = widths.iter().map(|(whole, fraction)| whole + fraction).collect();
            diff::widen(shown, &rows, &mut whole);
            widths = whole.into_iter().map(|width| (width, 0)).collect();
        }
        let are_its_rows = |check: &CheckRun| {
            let own = check.evidence.as_ref().map(|evidence| evidence.rows.selection().fields());
            self.kind != RowsKind::Value
                && !check.outcome.anomalies.is_empty()
                && own == Some(self.rows.selection().fields())
        };
        let keys = match owner.filter(|(check, _)| failed.contains(&true) && are_its_rows(check)) {
            Some((check, coverage)) => RowReader::new(check)?.keys_of_page(&rows, coverage, progress)?,
            None => Vec::new(),
        };
        Ok(Page { rows, failed, keys, widths })
    }
}

impl Grid {
    pub fn new(content: GridContent, fetch: Fetch) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let selection = content.rows.selection();
        let fields = selection.fields();
        let keys = if selection.is_source_rows() { selection.scope.table.key.clone() } else { Vec::new() };
        let sorted_by = content.sort.map(|(column, _)| column);
        let heading = |(field, index): (&Field, _)| {
            paint::text_width(&field.name).clamp(1, 200) + if sorted_by == Some(index) { 2 } else { 0 }
        };
        let (order, keys) = match selection.diff() {
            Some(shown) => diff::order(shown, &content.highlight),
            None => (
                keys.iter().copied().chain((0..fields.len()).filter(|field| !keys.contains(field))).collect(),
                keys.len(),
            ),
        };
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            order,
            keys,
            choices: ColumnChoices::default(),
            widths: fields.iter().zip(0..).map(heading).collect(),
            fractions: vec![0; fields.len()],
            number_width: 3,
            status_width: 0,
            is_marked: false,
            explanation: None,
            fields,
            content,
            cursor: Cursor::default(),
            column: 0,
            left: 0,
            aimed: false,
            fetch,
            pages: BTreeMap::new(),
        }
    }

    /// Keeps the columns where they were in another grid of the same fields.
    pub fn follow(&mut self, other: &Self) {
        let shows_marks = self.content.highlight.columns().iter().all(|field| other.order.contains(field));
        if self.fields == other.fields && self.key_fields() == other.key_fields() && shows_marks {
            (self.keys, self.choices) = (other.keys, other.choices.clone());
            (self.column, self.left, self.aimed) = (other.column, other.left, other.aimed);
            self.order.clone_from(&other.order);
            self.widths.iter_mut().zip(&other.widths).for_each(|(own, other)| *own = (*own).max(*other));
        }
    }

    fn key_fields(&self) -> &[usize] {
        let selection = self.content.rows.selection();
        if selection.is_source_rows() { &selection.scope.table.key } else { &[] }
    }

    pub fn hidden_columns(&self) -> usize {
        if self.choices.hidden.is_empty() { 0 } else { self.fields.len() - self.order.len() }
    }

    /// Hides and pins columns. The cursor stays on its field, if that is still shown.
    pub fn arrange(&mut self, choices: ColumnChoices) {
        if self.choices != choices && self.content.rows.selection().diff().is_none() {
            let field = self.field();
            (self.order, self.keys) = choices.order(&self.fields, self.key_fields(), &self.content.highlight.columns());
            let kept = self.order.iter().position(|shown| Some(*shown) == field);
            (self.column, self.choices) =
                (kept.unwrap_or(self.column.min(self.order.len().saturating_sub(1))), choices);
            self.left = self.left.min(self.column);
        }
    }

    pub fn len(&self) -> usize {
        self.content.rows.count() as usize
    }

    /// Whether its rows are the check's failed rows in their own order, as the Record anomalies are.
    pub fn is_plain(&self) -> bool {
        self.content.kind == RowsKind::Failed && self.content.trail.is_empty() && self.content.sort.is_none()
    }

    /// The position among the fields of the cursor's column.
    pub fn field(&self) -> Option<usize> {
        self.order.get(self.column).copied()
    }

    fn page_rows(&self) -> usize {
        (20_000 / self.fields.len().max(1)).clamp(64, 256)
    }

    /// The row, and whether it fails, if its page is in memory.
    pub fn row(&self, position: usize) -> Option<(&Row, bool)> {
        let page = self.pages.get(&(position / self.page_rows()))?;
        let within = position % self.page_rows();
        Some((page.rows.get(within)?, *page.failed.get(within)?))
    }

    /// What the status of a failed row depends on, if its page is in memory.
    pub fn key(&self, position: usize) -> Option<&RowKey> {
        self.row(position).filter(|(_, fails)| *fails)?;
        self.pages.get(&(position / self.page_rows()))?.keys.get(position % self.page_rows())
    }

    /// Of a Record anomaly's row, if its page is in memory.
    pub fn position_of(&self, anomaly: usize) -> Option<usize> {
        let mut positions =
            self.pages.iter().flat_map(|(number, page)| (number * self.page_rows()..).take(page.keys.len()));
        positions.find(|position| self.key(*position).is_some_and(|key| key.listed == Some(anomaly)))
    }

    /// Whether all of its rows are in memory.
    pub fn is_complete(&self) -> bool {
        self.pages.values().map(|page| page.rows.len()).sum::<usize>() == self.len()
    }

    pub fn current(&self) -> Option<(&Row, bool)> {
        self.row(self.cursor.at)
    }

    /// The pages for a window of this height, the most urgent first. `ahead` adds the next screen either way.
    fn wanted_pages(&self, height: usize, ahead: bool) -> impl Iterator<Item = usize> + use<> {
        let (size, last) = (self.page_rows(), self.len().saturating_sub(1));
        let (top, bottom) = (self.cursor.top, self.cursor.top + height.saturating_sub(1));
        let around = [bottom + height, top.saturating_sub(height)].into_iter().filter(move |_| ahead);
        let shown = (top..bottom).step_by(size).chain([bottom]);
        [self.cursor.at].into_iter().chain(shown).chain(around).map(move |row| row.min(last) / size)
    }

    /// The page to load next, and its rows.
    pub fn missing_page(&self, height: usize, ahead: bool) -> Option<(usize, Range<u64>)> {
        let number = self.wanted_pages(height, ahead).find(|number| !self.pages.contains_key(number))?;
        let rows = (number * self.page_rows()) as u64..((number + 1) * self.page_rows()).min(self.len()) as u64;
        (!rows.is_empty()).then_some((number, rows))
    }

    /// It makes room by dropping the farthest page that a window of this height has no use for.
    pub fn keep(&mut self, number: usize, page: Page, height: usize) {
        for ((width, fraction), (whole, seen)) in self.widths.iter_mut().zip(&mut self.fractions).zip(&page.widths) {
            *fraction = (*fraction).max(*seen);
            *width = (*width).max(whole + *fraction);
        }
        let places = page.rows.iter().filter_map(|row| row.place.as_ref().map(|place| place.row));
        let highest = places.max().unwrap_or((number * self.page_rows() + page.rows.len()) as u64);
        self.number_width = self.number_width.max(grouped(highest).len());
        let wanted: Vec<usize> = self.wanted_pages(height, true).collect();
        let spare = self.pages.keys().copied().filter(|other| !wanted.contains(other));
        if let Some(far) = spare.max_by_key(|other| other.abs_diff(number)).filter(|_| self.pages.len() >= PAGES_KEPT) {
            self.pages.remove(&far);
        }
        self.pages.insert(number, page);
    }

    pub fn slots(&self, room: usize) -> ColumnLayout {
        let start = self.number_width + 2 + self.status_width;
        let fits = |cap: &usize| start + self.widths.iter().map(|width| width.min(cap) + EDGES).sum::<usize>() < room;
        let cap = [200, 120, 80, 60, 48, 40, 32].into_iter().find(fits).unwrap_or((room / 4).clamp(24, 40));
        let width = |column: usize| {
            // The fault may lie at the end of a violating value, so more of it shows.
            let field = self.order[column];
            let is_marked = column >= self.keys && self.content.highlight.columns() == [field];
            self.widths[field].min(if is_marked { cap.max(room / 2) } else { cap }) + EDGES
        };
        let mut columns = Vec::new();
        let mut x = start;
        while columns.len() < self.keys && x + width(columns.len()) <= room * 3 / 5 {
            columns.push(ShownColumn { column: columns.len(), x, width: width(columns.len()), whole: true });
            x += width(columns.len() - 1);
        }
        let (pinned, divider) = (columns.len(), x);
        x += 1;
        for column in self.left.max(pinned)..self.order.len() {
            let shown = width(column).min(room.saturating_sub(x));
            if shown < width(column).min(6) {
                break;
            }
            columns.push(ShownColumn { column, x, width: shown, whole: shown == width(column) });
            x += shown;
        }
        ColumnLayout { number_width: self.number_width, divider, pinned, columns }
    }

    /// Scrolls sideways to the cursor, which starts on the first violating cell.
    pub fn reveal_column(&mut self, room: usize) {
        if !self.aimed && !self.pages.is_empty() {
            self.aimed = true;
            self.aim(room);
        }
        self.scroll_to(self.column, room);
    }

    fn aim(&mut self, room: usize) {
        let highlight = self.content.highlight.clone();
        let fields = highlight.columns();
        let marked = |grid: &Self| -> Vec<usize> {
            (0..grid.order.len()).filter(|column| fields.contains(&grid.order[*column])).collect()
        };
        // What a computed field at fault is made from explains it.
        let behind = highlight.columns_behind(self.content.rows.selection());
        let is_wanted = |column: &usize| fields.contains(&self.order[*column]) || behind.contains(&self.order[*column]);
        let columns: Vec<usize> = (0..self.order.len()).filter(is_wanted).collect();
        columns.iter().rev().for_each(|column| self.scroll_to(*column, room));
        if !columns.iter().all(|column| self.shows(*column, room)) {
            // They lie too far apart to be seen together, so they move up beside the keys.
            self.order[self.keys..].sort_by_key(|field| (!fields.contains(field), !behind.contains(field)));
            self.left = 0;
        }
        if self.content.point.is_some() && self.cursor.at == 0 {
            // Only some of a period's rows have a cell at fault, so the cursor starts on the first that is in memory.
            let has_mark = |row: &Row| fields.iter().any(|field| highlight.marks(*field, &row.cells));
            let first =
                (0..self.page_rows()).find(|position| self.row(*position).is_some_and(|(row, _)| has_mark(row)));
            self.cursor = Cursor { at: first.unwrap_or(0), top: first.unwrap_or(0).saturating_sub(1) };
        }
        let columns = marked(self);
        let violates = |column: &&usize| {
            let field = self.order[**column];
            self.current().is_some_and(|(row, _)| highlight.marks(field, &row.cells))
        };
        self.column = columns.iter().find(violates).or(columns.first()).copied().unwrap_or(0);
    }

    fn shows(&self, column: usize, room: usize) -> bool {
        self.slots(room).columns.iter().any(|slot| slot.column == column && slot.whole)
    }

    fn scroll_to(&mut self, column: usize, room: usize) {
        let pinned = self.slots(room).pinned;
        if column >= pinned && !self.shows(column, room) {
            let rightwards = column > self.left;
            self.left = column;
            if rightwards {
                self.scroll_back_while_showing(column, pinned, room);
            }
        }
        // A window that has grown has room for more on the left.
        let last = self.order.len().saturating_sub(1);
        if self.shows(last, room) {
            self.scroll_back_while_showing(last, pinned, room);
        }
    }

    fn scroll_back_while_showing(&mut self, column: usize, pinned: usize, room: usize) {
        while self.left > pinned {
            self.left -= 1;
            if !self.shows(column, room) {
                self.left += 1;
                return;
            }
        }
    }
}
