//! Loads the grid's pages, and leads to other rows: narrowed, sorted, all of them, or those behind a value.

use crate::error::{Result, fail};
use crate::insight::{self, Segment};
use crate::outcome::Highlight;
use crate::plan::{Expr, Rows, Scope, Selection, Table, Value};
use crate::run::Evidence;
use crate::runtime::Progress;
use crate::sql::bind;
use crate::triage::RowReader;
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, Failing, Fetch, Grid, GridContent, Only, Pane, RowsKind, Topic};

/// Asks for the page that the screen needs most, in place of one that it no longer needs.
pub fn load_pages(app: &mut App) {
    let height = usize::from(app.layout.list(Pane::Rows).height);
    let ahead = !app.board.is_remote();
    let grid = app.records.grid().filter(|grid| grid.fetch == Fetch::Allowed);
    let wanted = grid.and_then(|grid| Some((grid.id, grid.content.clone(), grid.missing_page(height, ahead)?)));
    let loading = wanted.as_ref().map(|(id, _, (number, _))| (*id, *number));
    if std::mem::replace(&mut app.records.loading, loading) == loading {
        return;
    }
    let Some((id, content, (number, range))) = wanted else { return app.jobs.abandon(Lane::Page) };
    let keep = move |app: &mut App, page: Result<_>| {
        app.records.loading = None;
        let Some(grid) = app.records.grid_mut().filter(|grid| grid.id == id) else { return };
        match page {
            Ok(page) => grid.keep(number, page, height),
            Err(error) => grid.fetch = Fetch::Failed(error.to_string()),
        }
    };
    let owner = app.board.current().and_then(|entry| Some((entry.run.clone()?, entry.review.coverage.clone())));
    let work = move |worker: &Worker<App>| {
        content.load(range, owner.as_ref().map(|(check, coverage)| (&**check, coverage)), &worker.progress)
    };
    app.jobs.replace(Lane::Page, "fetching rows", work, keep);
}

pub trait MakeContent: FnOnce(&Progress) -> Result<GridContent> + Send + 'static {}
impl<F: FnOnce(&Progress) -> Result<GridContent> + Send + 'static> MakeContent for F {}

/// As [`make_grid`], and gives the grid the keys.
pub fn show(app: &mut App, label: &'static str, in_place: bool, start: usize, make: impl MakeContent) {
    app.moved = true;
    app.focus = Pane::Rows;
    app.overlay = None;
    make_grid(app, label, in_place, start, make);
}

/// Makes a grid's content on a worker, and shows it with the cursor on the row at `start`.
fn make_grid(app: &mut App, label: &'static str, in_place: bool, start: usize, make: impl MakeContent) {
    let done = move |app: &mut App, content: Result<GridContent>| match content {
        Ok(content) => {
            let mut grid = Grid::new(content, Fetch::Allowed);
            app.records.grid().inspect(|previous| grid.follow(previous));
            grid.cursor.at = start.min(grid.len().saturating_sub(1));
            if in_place {
                app.records.stack.pop();
            }
            app.records.stack.push(grid);
        }
        Err(error) => app.show_error(error),
    };
    app.jobs.replace(Lane::Query, label, move |worker| make(&worker.progress), done);
}

/// Once the content is made, its grid is the only one. It leaves the keys where they are.
pub fn replace_grids(app: &mut App, label: &'static str, make: impl MakeContent) {
    let done = |app: &mut App, content: Result<GridContent>| match content {
        Ok(content) => app.records.stack = vec![Grid::new(content, Fetch::Allowed)],
        Err(error) => {
            app.records.stack.clear();
            app.show_error(error);
        }
    };
    app.jobs.replace(Lane::Query, label, move |worker| make(&worker.progress), done);
}

/// Narrows and sorts a new run's failed rows as those of the run before were, if their columns are still the same.
pub fn resume(app: &mut App, before: &Grid) {
    let Some(grid) = app.records.grid() else { return };
    let (old, new) = (before.content.rows.selection(), grid.content.rows.selection());
    let is_alike = before.fields == grid.fields && old.scope.table.computed == new.scope.table.computed;
    if before.content.kind != RowsKind::Failed || before.is_plain() || !is_alike {
        return;
    }
    let (narrowing, sort) = (old.narrowing.clone(), before.content.sort);
    let content =
        GridContent { trail: before.content.trail.clone(), file: before.content.file.clone(), ..grid.content.clone() };
    make_grid(app, "arranging the rows", content.trail.is_empty(), before.cursor.at, move |progress| {
        let mut rows = content.rows.clone();
        if let Some(file) = &content.file {
            rows = rows.within_file(file)?;
        }
        if let Some(condition) = narrowing {
            rows = rows.narrowed(condition, progress)?;
        }
        content.arranged(rows, sort, progress)
    });
}

/// Back to the check's failed rows, in their own order.
pub fn reset(app: &mut App) {
    app.jobs.abandon(Lane::Query);
    app.records.leave_derived();
    if let Some(grid) = app.records.grid_mut().filter(|grid| grid.content.sort.is_some()) {
        let content = GridContent { rows: grid.content.unsorted.clone(), sort: None, ..grid.content.clone() };
        let sorted = std::mem::replace(grid, Grid::new(content, Fetch::Allowed));
        grid.follow(&sorted);
    }
}

/// `words` say what the condition does.
pub fn narrow(app: &mut App, condition: Expr, words: String) -> Result<()> {
    let mut content = app.grid()?.content.clone();
    content.trail.push(words);
    show(app, "narrowing", false, 0, move |progress| {
        let (rows, sort) = (content.unsorted.narrowed(condition, progress)?, content.sort);
        content.arranged(rows, sort, progress)
    });
    Ok(())
}

/// From all failed rows to the active ones, then to the new ones where there are any, and back.
pub fn narrow_to_status(app: &mut App) -> Result<()> {
    let shown = app.grid()?.content.only;
    let base = app.records.stack.iter().rposition(|grid| grid.content.only.is_none()).unwrap_or(0);
    let mut content = app.records.stack[base].content.clone();
    let (check, entry) =
        (app.board.finished()?.clone(), app.board.current().filter(|_| content.kind == RowsKind::Failed));
    let Some(entry) = entry.filter(|entry| !entry.anomalies().is_empty()) else {
        fail!("only the failed rows of a failing check have a status");
    };
    let (review, has_new) = (entry.review.clone(), entry.changes().new > 0);
    app.jobs.abandon(Lane::Query);
    app.records.stack.truncate(base + 1);
    let (only, words) = match shown {
        None => (Only::Active, "nobody has decided"),
        Some(Only::Active) if has_new => (Only::New, "the failure is new"),
        Some(_) => return Ok(()),
    };
    content.only = Some(only);
    content.trail.push(words.to_owned());
    show(app, "narrowing", false, 0, move |progress| {
        let rows =
            RowReader::new(&check)?.active_among(content.unsorted.clone(), &review, only == Only::New, progress)?;
        let sort = content.sort;
        content.arranged(rows, sort, progress)
    });
    Ok(())
}

pub fn narrow_to_segment(app: &mut App, subject: Evidence, segment: Segment) {
    let file = if let insight::SegmentKind::File(file) = &segment.kind { Some(file.to_string()) } else { None };
    if let Some(grid) = app.explained_grid() {
        let mut content = GridContent { file: file.or(grid.content.file.clone()), ..grid.content.clone() };
        content.trail.push(segment.label());
        return show(app, "narrowing", false, 0, move |progress| {
            let (rows, sort) = (segment.narrow(&*content.unsorted, progress)?, content.sort);
            content.arranged(rows, sort, progress)
        });
    }
    let point = app.grouped_chart().map(|state| state.at);
    let is_own = app.board.evidence().is_some_and(|evidence| evidence.rows.selection().is_source_rows())
        && (point.is_none() || subject.rows.selection().rows != Rows::All);
    app.records.leave_derived();
    let sort = app.records.grid().filter(|_| is_own).and_then(|grid| grid.content.sort);
    show(app, "narrowing", false, 0, move |progress| {
        let rows = segment.narrow(&*subject.rows, progress)?;
        let content =
            GridContent::new(if is_own { RowsKind::Failed } else { RowsKind::Value }, rows.clone(), subject.highlight);
        GridContent { trail: vec![segment.label()], file, point, ..content }.arranged(rows, sort, progress)
    });
}

pub fn narrow_by_text(app: &mut App, text: &str) -> Result<()> {
    let condition = bind::narrowing(text, app.grid()?.content.rows.selection(), app.clock)?;
    narrow(app, condition, text.trim().to_owned())
}

pub fn narrow_to_cell(app: &mut App) -> Result<()> {
    let (grid, (field, value)) = (app.grid()?, app.cell()?);
    let name = &grid.fields[field].name;
    if matches!(value, Value::Nested(_)) {
        fail!("the field '{name}' is nested, and can't be compared", help = "search it with /");
    }
    let condition = grid.content.rows.selection().column(field)?.having_value(value.clone());
    narrow(app, condition, equality(name, value))
}

fn equality(name: &str, value: &Value) -> String {
    if value.is_null() { format!("{name} IS NULL") } else { format!("{name} = {}", value.quoted()) }
}

pub fn sort(app: &mut App) -> Result<()> {
    let grid = app.grid()?;
    let Some(field) = grid.field() else { return Ok(()) };
    let sort = match grid.content.sort {
        Some((column, false)) if column == field => Some((field, true)),
        Some((column, true)) if column == field => None,
        _ => Some((field, false)),
    };
    let (content, unsorted) = (grid.content.clone(), grid.content.unsorted.clone());
    show(app, "sorting", true, 0, move |progress| content.arranged(unsorted, sort, progress));
    Ok(())
}

/// The columns of a table that a check names.
fn named_columns(table: &Table, fields: &[String]) -> Highlight {
    Highlight::of_columns(fields.iter().filter_map(|name| table.position(name).ok()))
}

pub fn toggle_all(app: &mut App) -> Result<()> {
    if let Some(all) = app.records.stack.iter().position(|grid| grid.content.kind == RowsKind::All) {
        app.jobs.abandon(Lane::Query);
        app.records.stack.truncate(all);
        return Ok(());
    }
    open_all(app)?;
    (app.moved, app.focus, app.overlay) = (true, Pane::Rows, None);
    Ok(())
}

/// Where every check passes, one without rows of its own shows the data. A warehouse's waits to be asked for.
pub fn offer_data(app: &mut App) {
    let is_blank = app.records.chart.is_none()
        && !app.records.is_derived()
        && app.records.grid().is_none_or(|grid| grid.len() == 0);
    let is_due = is_blank && !app.records.has_offered_data && !app.is_running() && !app.quitting;
    if is_due && !app.board.is_remote() && app.board.passes() {
        app.records.has_offered_data = true;
        // A dataset whose rows no check has read has none to show.
        open_all(app).ok();
    }
}

fn open_all(app: &mut App) -> Result<()> {
    let check = app.board.finished()?;
    let Some(evidence) = app.board.any_evidence().cloned() else {
        fail!(
            "no check has read the rows of '{}'",
            check.outcome.dataset,
            help = "add one that does, such as row_count"
        );
    };
    let selection = evidence.rows.selection().clone();
    let (own, table) = (check.evidence.is_some(), selection.scope.table.clone());
    let named = named_columns(&table, &check.outcome.fields);
    // Without a filter on the dataset, a row's index is its position among all rows.
    let place = app.records.grid().and_then(|grid| grid.current()?.0.place.as_ref());
    let start = place.filter(|_| table.filter.is_none()).map_or(0, |place| place.index as usize);
    make_grid(app, "opening all rows", false, start, move |progress| {
        let (highlight, failing) = match selection.repeated_rows() {
            _ if own && selection.is_source_rows() => (evidence.highlight, Failing::Among(evidence.rows)),
            Some(repeated) if own => (named, Failing::Among(evidence.backend.select(repeated, progress)?)),
            _ => (named, Failing::None),
        };
        let all = evidence.backend.select(Selection::new(Scope::whole(&table), Rows::All), progress)?;
        Ok(GridContent { failing, ..GridContent::new(RowsKind::All, all, highlight) })
    });
    Ok(())
}

/// A grouped value opens its rows, and any other row its detail.
pub fn open_row(app: &mut App) {
    let Some((grid, (row, _))) = app.records.grid().and_then(|grid| Some((grid, grid.current()?))) else { return };
    let (scope, keys) = (&grid.content.rows.selection().scope, grid.content.rows.selection().value_keys());
    if keys.is_empty() {
        return app.toggle_sheet(Topic::Detail);
    }
    let Some(backend) = app.board.evidence().map(|evidence| evidence.backend.clone()) else { return };
    let pairs = || keys.iter().zip(&row.cells);
    let words: Vec<String> = pairs().map(|((name, _), value)| equality(name, value)).collect();
    let condition = Expr::all(pairs().map(|((_, key), value)| key.clone().having_value(value.clone())));
    let names: Vec<String> = keys.iter().map(|(name, _)| name.clone()).collect();
    let highlight = named_columns(&scope.table, &names);
    let (selection, point) = (Selection::new(scope.clone(), Rows::Where(condition)), grid.content.point);
    let opened_from = grid.key(grid.cursor.at).map(|_| row.clone());
    show(app, "opening its rows", false, 0, move |progress| {
        let rows = backend.select(selection, progress)?;
        Ok(GridContent {
            trail: vec![words.join(" AND ")],
            point,
            opened_from,
            ..GridContent::new(RowsKind::Value, rows, highlight)
        })
    });
}
