//! Everything that the interface knows. `update` changes it, and `view` only reads it.

mod board;
mod chart;
mod column_choices;
mod cursor;
mod decision;
mod diff;
mod draft;
mod grid;
mod incidents;
mod layout;
mod narrowing;
mod overlay;
mod prompt;
mod records;
mod situation;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub use board::{Board, Changes, CheckState};
pub use chart::{ChartLayout, ChartState};
pub use column_choices::ColumnChoices;
pub use cursor::{Cursor, moved};
pub use decision::DecisionScope;
pub use draft::{Choice, Draft, EditDraft, Menu, MenuItem, StandingDraft, Undoable};
pub use grid::{ColumnLayout, Failing, Fetch, Grid, GridContent, Only, RowsKind, ShownColumn};
pub use layout::{Layout, Pane, PaneContents};
pub use overlay::{Answer, Overlay, Sheet, Topic};
pub use prompt::{Prompt, Question};
use ratatui::layout::Rect;
pub use records::Records;

use super::jobs::{Jobs, Lane};
pub use super::keys::ChartView;
use super::theme::Theme;
use crate::error::{Error, Result, fail};
use crate::insight::{ChartPoint, Explanation, Reference};
use crate::outcome::{Highlight, Row};
use crate::plan::{Dialect, Selection, Value};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::sql::print::{self, Style};
use crate::suite::{Overrides, Suite};
use crate::triage::Store;

pub struct App {
    pub file: PathBuf,
    pub overrides: Overrides,
    pub fixed_clock: Option<i64>,
    pub watching: bool,
    /// Until the suggested checks are saved.
    pub suggestion: Option<Suggestion>,
    /// The one whose results are on screen.
    pub suite: Option<Arc<Suite>>,
    /// Why the suite could not be loaded again.
    pub broken: Option<crate::error::Error>,
    /// The clock of the run on screen, and when the latest run began.
    pub clock: i64,
    pub run_began: Instant,
    /// While a finished run is set against the store.
    pub recording: Option<Progress>,

    pub store: Option<Store>,
    /// Why the last run could not be recorded.
    pub store_error: Option<String>,
    /// The store's worker keeps it, so that an undo always follows the steps before it.
    pub undo: Arc<Mutex<Vec<Undoable>>>,
    pub undoable: usize,
    /// What the open menu or prompt decides on.
    pub deciding_on: Option<DecisionScope>,
    /// While its sheet is open.
    pub draft: Option<Draft>,
    /// The anomalies that were new in a run since the program started, and that nobody has decided on.
    pub still_new: HashSet<(String, u64)>,
    /// What to say and what to select, by its id, when the run under way ends.
    pub account: Option<String>,
    pub wanted_check: Option<String>,
    /// Those typed so far, the latest last.
    pub conditions: Vec<String>,
    /// The narrowed grid for which an explanation is being sought.
    pub explaining_grid: Option<u64>,

    pub board: Board,
    pub records: Records,
    /// By dataset.
    pub column_choices: std::collections::HashMap<String, ColumnChoices>,
    /// The check, and the point of its chart, for which an explanation is being sought.
    pub explaining: Option<(usize, Option<ChartPoint>)>,
    pub focus: Pane,
    pub zoomed: bool,
    /// Until the user moves, the selection follows the most pressing check.
    pub moved: bool,
    pub overlay: Option<Overlay>,
    pub prompt: Option<Prompt>,
    pub notice: Option<Notice>,
    /// In lower case.
    pub search: Option<String>,
    pub chosen_dialect: Option<Dialect>,

    pub theme: Theme,
    pub screen: Rect,
    pub layout: Layout,
    pub jobs: Jobs<App>,
    pub effects: Vec<Effect>,
    /// The program ends once nothing is left to write.
    pub quitting: bool,
}

pub type Suggest = Arc<dyn Fn(&Progress) -> Result<String> + Send + Sync>;

#[derive(Clone)]
pub struct Suggestion {
    pub data: Vec<PathBuf>,
    pub write: Suggest,
    pub text: Option<String>,
}

/// What only the real terminal or machine can do.
#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    Copy {
        text: String,
        what: String,
        caveat: Option<String>,
    },
    /// Asks the terminal to copy.
    Osc52(String),
    Edit {
        line: usize,
    },
    Watch(Vec<PathBuf>),
    Redraw,
    Suspend,
    /// Without waiting for anything.
    Abort,
}

pub struct Notice {
    pub tone: Tone,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Done,
    Plain,
    Error,
}

impl App {
    pub fn tell(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { tone: Tone::Plain, text: text.into() });
    }

    pub fn confirm(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { tone: Tone::Done, text: text.into() });
    }

    /// It also calls off a quit, which would hide it.
    pub fn show_error(&mut self, error: Error) {
        self.notice = Some(Notice { tone: Tone::Error, text: error.to_string() });
        self.quitting = false;
    }

    pub fn now(&self) -> i64 {
        self.fixed_clock.unwrap_or_else(|| chrono::Utc::now().timestamp_micros())
    }

    pub fn is_running(&self) -> bool {
        self.jobs.is_busy(Lane::Run) || self.recording.is_some()
    }

    /// Whether leaving now would lose a decision, a copy or an export.
    pub fn is_writing(&self) -> bool {
        [Lane::Store, Lane::Clipboard, Lane::Export].into_iter().any(|lane| self.jobs.is_busy(lane))
    }

    pub fn has_keys(&self, pane: Pane) -> bool {
        self.focus == pane && self.overlay.is_none()
    }

    /// A pane's cursor, and how many lines it has.
    pub fn cursor(&self, pane: Pane) -> (Cursor, usize) {
        match pane {
            Pane::Datasets => (self.board.dataset, self.board.dataset_lines.len()),
            Pane::Checks => (self.board.checks, self.board.listed.len()),
            Pane::Anomalies => (self.board.anomaly, self.board.anomalies().len()),
            Pane::Rows => self.records.grid().map(|grid| (grid.cursor, grid.len())).unwrap_or_default(),
        }
    }

    /// Opens a sheet, or closes it if it is open.
    pub fn toggle_sheet(&mut self, topic: Topic) {
        let was_open = self.overlay.as_ref().is_some_and(|overlay| overlay.topic == topic);
        self.moved |= topic != Topic::Help && topic != Topic::Summary;
        self.overlay = (!was_open).then(|| Overlay::new(topic));
    }

    /// Has the open sheet laid out again.
    pub fn refresh_sheet(&mut self) {
        self.overlay.iter_mut().for_each(|overlay| overlay.sheet = None);
    }

    /// The chart, while no rows lie over it.
    pub fn shown_chart(&self) -> Option<&ChartState> {
        self.records.chart.as_ref().filter(|_| self.records.stack.is_empty())
    }

    /// The chart of a check with groups or periods, where decisions and explanations are about one of them.
    pub fn grouped_chart(&self) -> Option<&ChartState> {
        self.records.chart.as_ref().filter(|state| state.chart.check.grouping.is_some())
    }

    /// The group and period on screen: the chart's cursor, or the point whose rows are open.
    pub fn shown_point(&self) -> Option<ChartPoint> {
        let cursor = self.records.chart.as_ref()?.at;
        self.records.grid().map_or(Some(cursor), |grid| grid.content.point)
    }

    /// The position of its anomaly.
    pub fn point_anomaly(&self) -> Option<usize> {
        self.records.chart.as_ref()?.chart.anomaly(self.shown_point()?)
    }

    /// Of the narrowed rows, else of the chart's cursor, else of the selected check.
    pub fn explanation(&self) -> Option<&Result<Explanation>> {
        if let Some(grid) = self.explained_grid() {
            return grid.explanation.as_ref();
        }
        match &self.records.chart {
            Some(state) => state.explanation(),
            None => self.board.current()?.explanation.as_ref(),
        }
    }

    /// The grid on screen, or why there is none.
    pub fn grid(&self) -> Result<&Grid> {
        match self.records.grid() {
            Some(grid) => Ok(grid),
            None if self.records.chart.is_some() => {
                fail!("this key works on rows", help = "open them with Enter on the chart")
            }
            None => Err(self.board.finished()?.evidence().err().unwrap_or(Error::new("there are no rows here"))),
        }
    }

    pub fn row(&self) -> Result<&Row> {
        let grid = self.grid()?;
        match grid.current() {
            Some((row, _)) => Ok(row),
            None if grid.len() == 0 => fail!("there are no rows here"),
            None => fail!("this row has not been fetched yet"),
        }
    }

    /// The cursor's field and its value.
    pub fn cell(&self) -> Result<(usize, &Value)> {
        let row = self.row()?;
        let shown = |field| self.shown_diff().map_or(field, |(diff, _)| super::diff::shown_column(diff, row, field));
        let cell = self.grid()?.field().map(shown).and_then(|field| Some((field, row.cells.get(field)?)));
        cell.ok_or_else(|| Error::new("there are no columns here"))
    }

    /// The position of the Record anomaly of the cursor's row.
    pub fn row_anomaly(&self) -> Option<usize> {
        let grid = self.records.grid()?;
        grid.key(grid.cursor.at)?.listed
    }

    /// Has a check's rows loaded again, with what now covers each.
    pub fn forget_pages(&mut self, check: usize) {
        self.records.forget_pages(check);
        self.jobs.abandon(Lane::Page);
    }

    pub fn shown_suite(&self) -> Result<&Arc<Suite>> {
        self.suite.as_ref().ok_or_else(|| Error::new("there are no checks yet"))
    }

    pub fn open_draft(&mut self, draft: Draft) {
        self.jobs.abandon(Lane::Sheet);
        (self.draft, self.overlay, self.moved) = (Some(draft), Some(Overlay::new(Topic::Draft)), true);
    }

    /// The reference that starts from the cursor's column, or else the selected check's own.
    pub fn reference_at_cursor(&self) -> Option<Reference> {
        let grid = self.records.grid()?;
        let (selection, field) = (grid.content.rows.selection(), grid.field()?);
        let of = |entry: &CheckState| {
            let run = entry.run.as_ref().filter(|run| run.outcome.dataset == selection.scope.table.name)?;
            Reference::of(run).filter(|_| selection.is_source_rows())
        };
        let own = self.board.current().and_then(of);
        let mut all = own.clone().into_iter().chain(self.board.entries.iter().filter_map(of));
        all.find(|reference| reference.columns.contains(&field)).or(own)
    }

    fn style(&self) -> Style {
        let own = self.board.any_evidence().map(|found| found.style);
        let own = own.or(self.suite.as_ref().map(|suite| suite.style)).unwrap_or_default();
        Style { dialect: self.chosen_dialect.unwrap_or(own.dialect), ..own }
    }

    pub fn dialect(&self) -> Dialect {
        self.style().dialect
    }

    /// What [`App::sql`] returns, in words: `47 rows`, `2025-12-01`.
    pub fn sql_subject(&self) -> Result<String> {
        match self.shown_chart() {
            Some(state) => state.chart.rows(state.at).map(|_| state.chart.place_words(state.at)),
            None => Ok(crate::text::counted(self.grid()?.len() as u64, "row")),
        }
    }

    /// The statement that returns the rows on screen, or says at its top that it can't.
    pub fn sql(&self) -> Result<String> {
        let statement = |selection: &Selection, highlight: &Highlight, sort| {
            let mut computed = highlight.columns();
            computed.retain(|column| *column >= selection.exported_columns());
            contain_panic(|| print::arranged(selection, &computed, sort, self.style()))
        };
        if let Some(state) = self.shown_chart() {
            let rows = state.chart.rows(state.at)?;
            return statement(&rows.selection, &rows.highlight, None);
        }
        let content = &self.grid()?.content;
        // The order of the worst rows repeats their conditions, with the keys that masking takes out of those.
        let is_masked = content.kind == RowsKind::Worst && content.rows.selection().masked().is_some();
        let sql = statement(content.rows.selection(), &content.highlight, content.sort.filter(|_| !is_masked))?;
        let caveat = "-- The rows on screen are those of one file. This returns them from every file.\n";
        Ok(if content.file.is_some() { format!("{caveat}{sql}") } else { sql })
    }
}
