//! Leads to rows that belong to no one check: the worst ones, those of a dataset without checks, and the target of a
//! reference. It also brings the copies under `unique` together.

use std::sync::Arc;

use crate::error::{Result, fail};
use crate::insight::{self, Reference, WorstRows};
use crate::outcome::Highlight;
use crate::plan::{Rows, Scope, Selection};
use crate::run::{self, CheckRun, Evidence};
use crate::runtime::Progress;
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, Failing, Fetch, Grid, GridContent, Pane, RowsKind};

/// What a worker has made for the grid.
struct Opened {
    content: GridContent,
    cursor: usize,
    notice: Option<String>,
}

fn open(app: &mut App, label: &'static str, make: impl FnOnce(&Progress) -> Result<Opened> + Send + 'static) {
    (app.moved, app.overlay) = (true, None);
    app.jobs.replace(
        Lane::Query,
        label,
        move |worker| make(&worker.progress),
        |app, opened| match opened {
            Ok(Opened { content, cursor, notice }) => {
                let mut grid = Grid::new(content, Fetch::Allowed);
                grid.cursor.at = cursor.min(grid.len().saturating_sub(1));
                app.records.stack.push(grid);
                app.focus = Pane::Rows;
                notice.into_iter().for_each(|notice| app.tell(notice));
            }
            Err(error) => app.show_error(error),
        },
    );
}

/// All rows of a dataset, from a check that has read it or else by opening it.
fn dataset_rows(app: &App, name: &str) -> impl FnOnce(&Progress) -> Result<Evidence> + Send + use<> {
    let mut evaluated = app.board.entries.iter().filter_map(|entry| entry.run.as_ref()?.evaluated.as_ref());
    let known = evaluated.find(|evidence| evidence.rows.selection().scope.table.name == name).cloned();
    let (suite, name, now) = (app.suite.clone(), name.to_owned(), app.clock);
    move |progress| match (known, suite) {
        (Some(known), _) => {
            let all = Selection::new(Scope::whole(&known.rows.selection().scope.table), Rows::All);
            Ok(Evidence { rows: known.backend.select(all, progress)?, ..known })
        }
        (None, Some(suite)) => run::browse(&suite, &name, now, progress),
        (None, None) => fail!("there is no suite yet"),
    }
}

pub fn toggle_worst(app: &mut App) -> Result<()> {
    if let Some(worst) = app.records.stack.iter().position(|grid| grid.content.kind == RowsKind::Worst) {
        app.jobs.abandon(Lane::Query);
        app.records.stack.truncate(worst);
        app.overlay = None;
        return Ok(());
    }
    let Some(dataset) = app.board.shown_dataset() else { fail!("no dataset is selected") };
    if app.board.entries.iter().any(|entry| entry.run.is_none()) && app.is_running() {
        fail!("some checks have yet to run", help = "press W again when they are done");
    }
    let name = app.board.datasets[dataset].name.clone();
    let checks: Vec<Arc<CheckRun>> = app.board.entries.iter().filter_map(|entry| entry.run.clone()).collect();
    open(app, "ranking the rows", move |progress| {
        let checks = Vec::from_iter(checks.iter().map(Arc::as_ref));
        let WorstRows { rows, highlight, left_out } = insight::worst_rows(&name, &checks, progress)?;
        let sort = Some((WorstRows::count_column(rows.selection()), true));
        let content = GridContent::new(RowsKind::Worst, rows.clone(), highlight).arranged(rows, sort, progress)?;
        let notice = (!left_out.is_empty())
            .then(|| format!("Not counted, since their rows can't be named one by one: {}", left_out.join(", ")));
        Ok(Opened { content, cursor: 0, notice })
    });
    Ok(())
}

/// For a dataset that no check has read. It leaves the keys where they are.
pub fn browse(app: &mut App) -> Result<()> {
    let Some(dataset) = app.board.shown_dataset() else { fail!("no dataset is selected") };
    let all = dataset_rows(app, &app.board.datasets[dataset].name);
    let work = move |worker: &Worker<App>| {
        let content = GridContent::new(RowsKind::All, all(&worker.progress)?.rows, Highlight::default());
        Ok(GridContent { failing: Failing::None, ..content })
    };
    app.jobs.replace(Lane::Query, "opening all rows", work, |app, content| match content {
        Ok(content) => app.records.stack.push(Grid::new(content, Fetch::Allowed)),
        Err(error) => app.show_error(error),
    });
    Ok(())
}

pub fn follow_reference(app: &mut App) -> Result<()> {
    let row = app.row()?.clone();
    let Some(reference) = app.reference_at_cursor() else {
        fail!("no reference starts from this column", help = "move to a field that a `reference` check looks up");
    };
    let name = reference.target.table.name.clone();
    let all = dataset_rows(app, &name);
    open(app, "looking up the key", move |progress| {
        let targets = all(progress)?.backend.select(Selection::new(reference.target.clone(), Rows::All), progress)?;
        let found = Reference::follow(&reference, &row, targets, progress)?;
        let content = GridContent::new(RowsKind::Target, found.rows.clone(), Highlight::default());
        let content = GridContent { failing: Failing::None, trail: vec![found.words], ..content };
        Ok(Opened {
            content: content.arranged(found.rows, found.near_in.map(|column| (column, false)), progress)?,
            cursor: found.nearest as usize,
            notice: found.near_in.map(|_| format!("No row of {name} has this key. These come nearest")),
        })
    });
    Ok(())
}

/// A decision is about one check, so the screen must show which.
pub fn require_one_check(app: &mut App) -> Result<()> {
    let is_on_rows = app.focus == Pane::Rows || app.overlay.is_some();
    if is_on_rows
        && app.records.grid().is_some_and(|grid| matches!(grid.content.kind, RowsKind::Worst | RowsKind::Target))
    {
        fail!("these rows are not those of one check", help = "go back with Esc to decide");
    }
    if app.overlay.is_none() && super::incidents::unfold_at_cursor(app) {
        fail!("that line stood for several checks", help = "choose one of them, and press the key again");
    }
    Ok(())
}

pub fn settle(app: &mut App) {
    let unchecked = app.board.chosen_dataset().filter(|dataset| app.board.of_dataset(Some(*dataset)).next().is_none());
    if std::mem::replace(&mut app.records.browsed, unchecked) != unchecked && app.records.owner.is_none() {
        app.jobs.abandon(Lane::Query);
        app.records.stack.clear();
        if unchecked.is_some_and(|dataset| !app.board.datasets[dataset].is_remote) {
            browse(app).unwrap_or_else(|error| app.show_error(error));
        }
    }
    gather_copies(app);
}

/// In place of the file's order, the rows of a `unique` are sorted by its key.
fn gather_copies(app: &mut App) {
    let is_due = |grid: &&Grid| grid.content.sort.is_none() && grid.len() > 2 && app.records.gathered != Some(grid.id);
    let Some(grid) = app.records.grid().filter(is_due).filter(|_| !app.jobs.is_busy(Lane::Query)) else { return };
    let Some(column) = insight::column_of_copies(grid.content.rows.selection()) else { return };
    let (id, content) = (grid.id, grid.content.clone());
    app.records.gathered = Some(id);
    let unsorted = content.unsorted.clone();
    let work = move |worker: &Worker<App>| content.arranged(unsorted, Some((column, false)), &worker.progress);
    app.jobs.replace(Lane::Query, "sorting", work, move |app, content| {
        // Where they can't be sorted, the file's order serves.
        if let (Some(grid), Ok(content)) = (app.records.grid_mut().filter(|grid| grid.id == id), content) {
            let before = std::mem::replace(grid, Grid::new(content, grid.fetch.clone()));
            grid.follow(&before);
            // The cursor stays on its row, which the selected anomaly is about.
            if app.board.current_anomaly().is_some_and(|anomaly| anomaly.record.is_some())
                && !app.board.is_remote()
                && !app.records.is_derived()
            {
                super::narrowed::follow_anomaly(app);
            }
        }
    });
}
