//! What the user takes away: SQL, a cell or a row on the clipboard, and rows in a file.

use std::path::PathBuf;

use crate::error::{Result, fail};
use crate::export::{self, Format};
use crate::plan::{Dialect, Value};
use crate::runtime::output::write_file;
use crate::text::counted;
use crate::tui::cell;
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, Effect, Prompt, Question};

pub fn copy_sql(app: &mut App) -> Result<()> {
    let (text, grid) = (app.sql()?, app.grid()?);
    let (dialect, rows) = (app.dialect().name(), counted(grid.len() as u64, "row"));
    let what = format!("the {dialect} SQL for {}", if grid.lens.file.is_some() { "all files" } else { &rows });
    let caveat = grid.lens.file.as_ref().map(|file| format!("SQL can't pick out {file}, so it may return more rows"));
    app.effects.push(Effect::Copy { text, what, caveat });
    Ok(())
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
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let members = grid.fields.iter().zip(&row.cells).map(|(field, value)| {
        let json = match value {
            Value::Null => "null".to_owned(),
            Value::Float(number) if !number.is_finite() => quoted(&value.to_string()),
            Value::Boolean(_) | Value::Integer(_) | Value::Decimal(_) | Value::Float(_) | Value::Nested(_) => {
                value.to_string()
            }
            _ => quoted(&cell::text_of(value)),
        };
        format!("{}: {json}", quoted(&field.name))
    });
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
    let Some(format) = Format::of_path(&path) else { fail!("end the name in .csv, .json or .parquet") };
    if path.symlink_metadata().is_ok() {
        fail!("{typed} exists already", help = "choose another name");
    }
    let (rows, options) = (app.grid()?.lens.rows.clone(), export::Options { format, ..Default::default() });
    let work = move |worker: &Worker<App>| {
        let written = write_file(&path, false, |file| export::write(&*rows, options, file, &worker.progress))?;
        Ok(format!("Wrote {} to {}", counted(written, "row"), path.display()))
    };
    app.jobs.queue(Lane::Export, "exporting", work, |app, written| match written {
        Ok(account) => app.confirm(account),
        Err(error) => app.complain(error.within("nothing was exported")),
    });
    Ok(())
}
