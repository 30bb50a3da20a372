//! Loads the suite, runs it, records the run and takes its results on board.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::{chart, navigate, rows};
use crate::error::{Error, Result, fail};
use crate::history::History;
use crate::run::{self, CheckRun, Run};
use crate::runtime::Progress;
use crate::runtime::output::write_text;
use crate::suite::Suite;
use crate::text::grouped;
use crate::triage::{Review, Store};
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, Board, Effect, Fetch, Pane, Prompt, Question, Suggestion};

/// Runs `loaded`, or else the suite as its file now has it.
pub fn start(app: &mut App, loaded: Option<Arc<Suite>>) {
    let (file, overrides, now) = (app.file.clone(), app.overrides.clone(), app.now());
    let suggestion = app.suggestion.clone();
    let work = move |worker: &Worker<App>| {
        let suite = match (loaded, suggestion) {
            (Some(suite), _) => suite,
            (None, None) => Arc::new(Suite::load(&file, &overrides)?),
            (None, Some(Suggestion { text, write, .. })) => {
                let text = text.map_or_else(|| write(&worker.progress), Ok)?;
                let suite = Suite::parse(&text, &file, &overrides)?;
                worker
                    .report(|app| app.suggestion.iter_mut().zip([text]).for_each(|(own, text)| own.text = Some(text)));
                Arc::new(suite)
            }
        };
        let announced = suite.clone();
        worker.report(move |app| announce(app, announced));
        let checks = Vec::from_iter(0..suite.checks.len());
        let options = run::Options { now, history: History::load(&suite, &checks, now).into(), checks };
        let run = run::run(&suite, &options, &worker.progress, &mut |check| {
            let (suite, check) = (suite.clone(), Arc::new(check.clone()));
            worker.report(move |app| {
                if shows(app, &suite) && !was_cut_short(&check) {
                    let index = check.index;
                    app.board.entries[index].run = Some(check);
                    app.board.unlisted = true;
                }
            });
        });
        Ok((suite, run))
    };
    app.run_began = Instant::now();
    app.jobs.replace(Lane::Run, "running", work, |app, ran| match ran {
        Ok((suite, run)) if run.cancelled && !shows(app, &suite) => {
            app.tell("Cancelled. These are still the results of the run before");
        }
        Ok((suite, run)) => record(app, suite, run),
        Err(error) if error.is_cancelled() => app.tell("Cancelled. Press r to run again"),
        Err(error) => app.broken = Some(error),
    });
}

/// Such a check shows as not run: nothing is wrong with it.
fn was_cut_short(check: &CheckRun) -> bool {
    check.outcome.error.as_ref().is_some_and(Error::is_cancelled)
}

fn shows(app: &App, suite: &Arc<Suite>) -> bool {
    app.suite.as_ref().is_some_and(|shown| Arc::ptr_eq(shown, suite))
}

/// A first run's results fill in as they come. A later run's wait for its end, so the screen never mixes two.
pub fn announce(app: &mut App, suite: Arc<Suite>) {
    app.broken = None;
    if app.watching {
        let folder = suite.file.parent().unwrap_or(Path::new(""));
        let data = suite
            .datasets
            .iter()
            .filter_map(|dataset| Some(folder.join(dataset.path().filter(|path| crate::source::is_local(path))?)));
        app.effects
            .push(Effect::Watch(data.chain([suite.file.clone()]).chain(suite.included.iter().cloned()).collect()));
    }
    if !shows(app, &suite) && app.board.entries.iter().all(|entry| entry.run.is_none()) {
        app.clock = app.now();
        adopt(app, Board::of(&suite), suite);
    }
}

fn adopt(app: &mut App, mut board: Board, suite: Arc<Suite>) {
    board.follow(&app.board);
    app.store = app.suggestion.is_none().then(|| Store::of(&suite));
    app.suite = Some(suite);
    let old = std::mem::replace(&mut app.board, board);
    let old_records = std::mem::take(&mut app.records);
    (app.explaining, app.explaining_grid) = (None, None);
    // It was made for the suite and the rows of the run before.
    if app.draft.take().is_some() {
        (app.overlay, app.prompt) = (None, None);
    }
    for lane in [Lane::Query, Lane::Follow, Lane::Page, Lane::Explain, Lane::Sheet] {
        app.jobs.abandon(lane);
    }
    app.overlay.iter_mut().for_each(|overlay| (overlay.asked, overlay.answer) = (None, None));
    if !app.moved {
        app.board.list(None);
    }
    app.wanted_check.take().into_iter().for_each(|id| app.board.select(&id));
    app.records.turn_to(app.board.selected(), app.board.run(), Fetch::Allowed);
    let same_check = old.current().map(|entry| &entry.id) == app.board.current().map(|entry| &entry.id);
    if let (true, Some(state), Some(before)) = (same_check, &mut app.records.chart, &old_records.chart) {
        let had_rows_open = old_records.grid().is_some_and(|grid| grid.content.point.is_some());
        if state.follow(before) && had_rows_open && state.chart.has_rows(state.at) {
            chart::load_rows(app).unwrap_or_else(|error| app.show_error(error));
        }
    }
    chart::go_to_latest_new(app);
    if let (true, Some(grid), Some(before)) = (same_check, app.records.grid_mut(), old_records.stack.first()) {
        grid.follow(before);
        grid.cursor = before.cursor;
        grid.cursor.at = grid.cursor.at.min(grid.len().saturating_sub(1));
        app.board.anomaly = old.anomaly;
        // A narrowing by status lists the rows of the run before.
        rows::resume(app, old_records.stack.iter().rfind(|grid| grid.content.only.is_none()).unwrap_or(before));
    }
    // The last handle on a dataset frees its memory or closes its connection, which no key should wait for.
    std::thread::spawn(move || drop((old, old_records)));
}

/// It takes its turn among the decisions, so that it shows each one made before it.
fn record(app: &mut App, suite: Arc<Suite>, mut run: Run) {
    let store = app.suggestion.is_none().then(|| Store::of(&suite));
    // Looking at the same data again and again must not teach a check that it is usual.
    run.checks.iter_mut().for_each(|check| check.outcome.observations.clear());
    let progress = app.recording.insert(Progress::default()).clone();
    let work = move |_: &Worker<App>| {
        let recorded =
            store.as_ref().map(|store| crate::runtime::panic::contain_panic(|| store.record(&mut run, &progress)));
        let (review, store_error) = match (recorded, store) {
            (Some(Err(error)), Some(store)) => (store.review(&mut run, &progress).unwrap_or_default(), Some(error)),
            (recorded, _) => (recorded.and_then(Result::ok).unwrap_or_default(), None),
        };
        Ok((run, review, store_error))
    };
    app.jobs.queue(Lane::Store, "recording the run", work, |app, recorded| {
        app.recording = None;
        match recorded {
            Ok(_) if app.quitting => {}
            Ok((run, review, store_error)) => finish(app, suite, run, review, store_error),
            Err(error) => app.show_error(error),
        }
    });
}

fn finish(app: &mut App, suite: Arc<Suite>, mut run: Run, mut review: Review, store_error: Option<Error>) {
    let is_first = shows(app, &suite);
    run.checks.iter_mut().for_each(|check| check.outcome.reword());
    let mut board = if is_first { std::mem::take(&mut app.board) } else { Board::of(&suite) };
    for check in run.checks {
        let entry = &mut board.entries[check.index];
        entry.review = review.remove(&entry.id).unwrap_or_default();
        entry.review.keep_new(&check, &mut app.still_new);
        if is_first && !entry.review.coverage.standing.is_empty() {
            app.forget_pages(check.index);
        }
        entry.run = (!was_cut_short(&check)).then(|| Arc::new(check));
    }
    for outcome in run.datasets {
        let dataset = board.datasets.iter_mut().find(|dataset| dataset.name == outcome.name);
        dataset.into_iter().zip([outcome]).for_each(|(dataset, outcome)| dataset.outcome = Some(outcome));
    }
    if is_first {
        // What the user has opened while the run went on stays open.
        board.list(board.selected().filter(|_| app.moved));
        app.board = board;
        if !app.moved && app.records.owner != app.board.selected() {
            app.records.turn_to(app.board.selected(), app.board.run(), Fetch::Allowed);
        }
        app.records.grid_mut().filter(|_| !app.moved).into_iter().for_each(|grid| grid.fetch = Fetch::Allowed);
    } else {
        adopt(app, board, suite);
    }
    if app.focus == Pane::Checks && app.overlay.is_none() && app.records.owner == app.board.selected() {
        navigate::go_to_first_new(app);
    }
    app.clock = run.now;
    app.store_error = store_error.as_ref().map(Error::to_string);
    let account = app.account.take();
    match (store_error, app.board.since(None)) {
        (Some(error), _) => app.show_error(error.within("this run is not recorded")),
        _ if run.cancelled => app.tell("Cancelled. Press r to run again"),
        _ if account.is_some() => app.confirm(account.unwrap_or_default()),
        (None, Some(since)) if !is_first || since.new + since.gone > 0 => {
            let [new, open, decided, gone] = [since.new, since.open, since.decided, since.gone].map(grouped);
            app.tell(format!("Anomalies: {new} new, {open} still open, {decided} decided, {gone} gone"));
        }
        _ => {}
    }
}

pub fn edit(app: &mut App) -> Result<()> {
    if app.suggestion.is_some() {
        fail!("these checks are only suggested", help = "press w to save them, then edit them");
    }
    let of_error = app.broken.as_ref().and_then(Error::location).map(|location| location.line);
    let of_check = app.suite.as_ref().zip(app.board.selected()).map(|(suite, check)| suite.line_of(check));
    app.effects.push(Effect::Edit { line: of_error.or(of_check).unwrap_or(1) });
    Ok(())
}

/// The file that [`edit`] takes its line from, which may be one that the suite includes.
pub fn edited_file(app: &App) -> std::path::PathBuf {
    let of_error = app.broken.as_ref().and_then(Error::location).map(|location| location.file.clone().into());
    let of_check =
        app.suite.as_ref().zip(app.board.selected()).and_then(|(suite, check)| suite.checks[check].file.clone());
    of_error.or(of_check).unwrap_or_else(|| app.file.clone())
}

/// Saves the suggested checks, under `name` if their own is taken.
pub fn save(app: &mut App, name: Option<&str>) -> Result<()> {
    let Some(suggestion) = &app.suggestion else { fail!("this suite is saved already, as {}", app.file.display()) };
    let Some(text) = suggestion.text.clone() else { fail!("there are no suggested checks yet") };
    if name.is_some_and(|name| Path::new(name).file_name() != Some(name.as_ref())) {
        fail!("the suite's paths start from where it lies", help = "give a file name without a folder");
    }
    let file: PathBuf = name.map_or_else(|| app.file.clone(), |name| app.file.with_file_name(name));
    if file.symlink_metadata().is_ok() {
        let stem = suggestion.data.first().and_then(|data| data.file_stem()).unwrap_or_default().to_string_lossy();
        app.prompt = Some(Prompt::new(Question::Save, name.map_or(format!("{stem}.rowcall.yaml"), str::to_owned)));
        fail!("{} exists already", file.display(), help = "choose another name");
    }
    let work = move |_: &Worker<App>| write_text(&file, false, &text).map(|()| file);
    app.jobs.queue(Lane::Store, "saving", work, |app, saved| match saved {
        Ok(file) => {
            app.confirm(format!("Saved the suite as {}", file.display()));
            (app.file, app.suggestion) = (file, None);
            start(app, None);
        }
        Err(error) => app.show_error(error),
    });
    Ok(())
}
