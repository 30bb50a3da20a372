//! What the user takes away: SQL, a cell or a row on the clipboard, and rows in a file.

use std::path::PathBuf;

use crate::error::{Result, fail};
use crate::export::{self, Format};
use crate::plan::{Dialect, Field, JsonStyle, Origin, RowShape, Value, json_string};
use crate::runtime::output::write_file;
use crate::sql::print;
use crate::text::counted;
use crate::tui::cell;
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, Effect, Failing, Prompt, Question};

pub fn copy_sql(app: &mut App) -> Result<()> {
    let (text, rows, dialect) = (app.sql()?, app.sql_subject()?, app.dialect().name());
    let file = app.records.grid().and_then(|grid| grid.content.file.as_ref());
    let what = format!("the {dialect} SQL for {}", if file.is_some() { "all files" } else { &rows });
    let caveat = file.map(|file| format!("SQL can't pick out {file}, so it may return more rows"));
    app.effects.push(Effect::Copy { text, what, caveat: missing_table(app).or(caveat) });
    Ok(())
}

/// What the SQL needs, where its engine reads files but can't read these as rowcall does.
fn missing_table(app: &App) -> Option<String> {
    let selection = match app.shown_chart() {
        Some(state) => state.chart.rows(state.at).ok()?.selection,
        None => app.records.grid()?.content.rows.selection().clone(),
    };
    let own = (selection.shape() != RowShape::Result).then_some(&selection.scope.table);
    let mut tables =
        own.into_iter().chain(selection.rows.tables()).filter(|_| print::traits(app.dialect()).reads_files);
    tables.find_map(|table| match &table.origin {
        Origin::Files { duckdb: Err(reason) } => {
            Some(format!("It runs once the data is loaded as the table {}: {reason}", table.name))
        }
        _ => None,
    })
}

pub fn next_dialect(app: &mut App) {
    let current = Dialect::ALL.iter().position(|dialect| *dialect == app.dialect()).unwrap_or(0);
    app.chosen_dialect = Some(Dialect::ALL[(current + 1) % Dialect::ALL.len()]);
    if app.overlay.is_none() {
        app.tell(format!("SQL is now written for {}", app.dialect().name()));
    }
}

pub fn copy_cell(app: &mut App) -> Result<()> {
    let (field, value) = app.cell()?;
    let what = format!("the value of {}", app.grid()?.fields[field].name);
    app.effects.push(Effect::Copy { text: cell::text_of(value).into_owned(), what, caveat: None });
    Ok(())
}

pub fn copy_row(app: &mut App) -> Result<()> {
    let (grid, row) = (app.grid()?, app.row()?);
    let member =
        |(field, value): (&Field, &Value)| format!("{}: {}", json_string(&field.name), value.to_json(JsonStyle::SHOWN));
    let members = grid.fields.iter().zip(&row.cells).map(member);
    let text = format!("{{{}}}", members.collect::<Vec<_>>().join(", "));
    app.effects.push(Effect::Copy { text, what: "the row as JSON".to_owned(), caveat: None });
    Ok(())
}

pub fn ask_for_file(app: &mut App) -> Result<()> {
    app.grid()?;
    let id = &app.board.finished()?.outcome.id;
    let name = id.replace(|character: char| !character.is_alphanumeric() && character != '_', "-");
    app.prompt = Some(Prompt::new(Question::Export, format!("{}.csv", name.trim_start_matches('-'))));
    Ok(())
}

pub fn export(app: &mut App, typed: &str) -> Result<()> {
    let path = match (typed.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(typed),
    };
    let Some(format) = Format::of_path(&path) else {
        fail!("{typed} names no format", help = "end the name in .csv, .json, .jsonl, .parquet or .xlsx")
    };
    if path.symlink_metadata().is_ok() {
        fail!("{typed} exists already", help = "choose another name");
    }
    let (rows, options) = (app.grid()?.content.rows.clone(), export::Options { format, ..Default::default() });
    let content = &app.grid()?.content;
    let highlight =
        if matches!(content.failing, Failing::All) { content.highlight.clone() } else { Default::default() };
    let work = move |worker: &Worker<App>| {
        let written =
            write_file(&path, false, |file| export::write(&*rows, &highlight, options, file, &worker.progress))?;
        let account = format!("Wrote {} to {}", counted(written.rows, "row"), path.display());
        let guarded =
            written.guarded_cells_note().map(|note| format!("{note}; .json and .parquet keep the text as it is"));
        Ok((account, Vec::from_iter(guarded.into_iter().chain(written.notes))))
    };
    app.jobs.queue(Lane::Export, "exporting", work, |app, written| match written {
        Ok((account, notes)) if notes.is_empty() => app.confirm(account),
        Ok((account, notes)) => app.tell(format!("{account}. {}", notes.join(". "))),
        Err(error) => app.show_error(error.within("nothing was exported")),
    });
    Ok(())
}
