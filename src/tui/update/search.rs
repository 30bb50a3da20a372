//! Search: in the list that has the keys, and failing that in all of the grid's rows.

use super::navigate;
use crate::error::{Result, fail};
use crate::tui::cell;
use crate::tui::jobs::Lane;
use crate::tui::state::{App, Fetch, Pane};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// The cursor's own line counts.
    FromHere,
    Forwards,
    Backwards,
}

pub fn find(app: &mut App, direction: Direction) -> Result<()> {
    let Some(needle) = app.search.clone() else { fail!("nothing is being searched for", help = "press /") };
    let start = |at: usize, length: usize| match direction {
        Direction::FromHere => at,
        Direction::Forwards => (at + 1) % length.max(1),
        Direction::Backwards => (at + length.saturating_sub(1)) % length.max(1),
    };
    if app.focus == Pane::Checks {
        super::incidents::unfold_matching(app, &needle);
    }
    if app.focus != Pane::Rows {
        let (cursor, length) = app.cursor(app.focus);
        let first = start(cursor.at, length);
        let mut order = (0..length)
            .map(|n| if direction == Direction::Backwards { first + length - n } else { first + n } % length);
        if let Some(found) = order.find(|line| words_on(app, *line).to_lowercase().contains(&needle)) {
            navigate::go_to(app, app.focus, found);
            return Ok(());
        }
    }
    let Some(grid) = app.records.grid().filter(|grid| grid.len() > 0) else { fail!("nothing here holds '{needle}'") };
    let (id, content, from) = (grid.id, grid.content.clone(), start(grid.cursor.at, grid.len()) as u64);
    let work = move |worker: &crate::tui::jobs::Worker<App>| {
        let Some(found) = content.rows.find(&needle, from, direction == Direction::Backwards, &worker.progress)? else {
            fail!("none of these rows holds '{needle}'");
        };
        let row = content.rows.page(found..found + 1, &worker.progress)?.pop().unwrap_or_default();
        Ok((found as usize, row.cells.iter().map(|value| cell::holds(value, &needle)).collect::<Vec<_>>()))
    };
    app.jobs.replace(Lane::Query, "searching", work, move |app, found| match found {
        Ok((position, matching)) => {
            let Some(grid) = app.records.grid_mut().filter(|grid| grid.id == id) else { return };
            let column = grid.order.iter().position(|field| matching.get(*field) == Some(&true));
            (grid.column, grid.aimed, grid.fetch) = (column.unwrap_or(grid.column), true, Fetch::Allowed);
            navigate::go_to(app, Pane::Rows, position);
            app.focus = Pane::Rows;
        }
        Err(error) => app.show_error(error),
    });
    Ok(())
}

fn words_on(app: &App, line: usize) -> String {
    let board = &app.board;
    match app.focus {
        Pane::Datasets => board.dataset_lines[line].map(|index| board.datasets[index].name.clone()).unwrap_or_default(),
        Pane::Checks => {
            let entry = &board.entries[board.listed[line]];
            format!("{}\n{}\n{}", entry.id, entry.rule, entry.fields())
        }
        _ => board.current().map_or(String::new(), |entry| {
            let status = if entry.is_new(line) { "new" } else { entry.triage(line).name() };
            format!("{status}\n{}\n{}", entry.anomalies()[line].message, entry.note(line).unwrap_or_default())
        }),
    }
}
