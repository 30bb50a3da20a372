//! The sheet of all columns: jumping to one, hiding it and pinning it.

use super::rows;
use crate::error::{Result, fail};
use crate::insight::{self, WorstRows};
use crate::plan::{Rows, Scope, Selection};
use crate::runtime::Progress;
use crate::tui::state::{Answer, App, ColumnChoices, Pane, Question, RowsKind, Topic};

pub fn toggle_sheet(app: &mut App) -> Result<()> {
    if app.records.grid().is_none() && !is_open(app) {
        rows::toggle_all(app)?;
    }
    app.toggle_sheet(Topic::Columns);
    let field = app.records.grid().and_then(|grid| grid.field());
    app.overlay.iter_mut().for_each(|overlay| overlay.choice = field.unwrap_or(0));
    Ok(())
}

pub fn is_open(app: &App) -> bool {
    app.overlay.as_ref().is_some_and(|overlay| overlay.topic == Topic::Columns)
}

/// Of all rows of the check's dataset, or else of the rows on screen.
pub fn summaries(app: &App) -> Option<impl FnOnce(&Progress) -> Result<Answer> + Send + use<>> {
    let content = &app.records.grid()?.content;
    let (shown, table) = (content.unsorted.clone(), content.rows.selection().scope.table.clone());
    let backend = app.board.any_evidence().map(|evidence| evidence.backend.clone());
    let backend = backend.filter(|_| shown.selection().is_source_rows() && content.kind != RowsKind::Target);
    Some(move |progress: &Progress| {
        let rows = match backend {
            Some(backend) => backend.select(Selection::new(Scope::whole(&table), Rows::All), progress)?,
            None => shown,
        };
        Ok(Answer::Columns(insight::summarise_columns(&*rows, progress)?, rows.count()))
    })
}

/// The sheet's column, or else the cursor's.
fn chosen(app: &App) -> Result<(usize, String)> {
    let grid = app.grid()?;
    let field = app.overlay.as_ref().filter(|_| is_open(app)).map(|overlay| overlay.choice).or(grid.field());
    let Some(field) = field.filter(|field| *field < grid.fields.len()) else { fail!("there are no columns here") };
    Ok((field, grid.fields[field].name.clone()))
}

fn choices(app: &mut App) -> Result<&mut ColumnChoices> {
    let dataset = app.grid()?.content.rows.selection().scope.table.name.clone();
    Ok(app.column_choices.entry(dataset).or_default())
}

pub fn jump(app: &mut App) -> Result<()> {
    let (field, name) = chosen(app)?;
    choices(app)?.hidden.retain(|hidden| *hidden != name);
    arrange(app);
    app.overlay = None;
    super::navigate::focus(app, Pane::Rows);
    if let Some(grid) = app.records.grid_mut() {
        (grid.column, grid.aimed) = (grid.order.iter().position(|shown| *shown == field).unwrap_or(0), true);
    }
    Ok(())
}

/// Enter in the sheet's prompt.
pub fn jump_by_name(app: &mut App, typed: &str) -> Result<()> {
    let Some(field) = best_match(app, typed) else { fail!("no column's name holds '{typed}'") };
    app.overlay.iter_mut().for_each(|overlay| overlay.choice = field);
    jump(app)
}

/// The same name, else the first that starts so, else the first that holds it.
fn best_match(app: &App, typed: &str) -> Option<usize> {
    let (typed, fields) = (typed.to_lowercase(), &app.records.grid()?.fields);
    let names = fields.iter().map(|field| field.name.to_lowercase()).enumerate();
    let matching = names.filter(|(_, name)| name.contains(&typed));
    matching.min_by_key(|(_, name)| (*name != typed, !name.starts_with(&typed))).map(|(field, _)| field)
}

fn refuse_differences(app: &App) -> Result<()> {
    if app.grid()?.content.rows.selection().diff().is_some() {
        fail!("the columns of a diff go by their changes", help = "D narrows it to one column");
    }
    Ok(())
}

pub fn toggle_hidden(app: &mut App) -> Result<()> {
    refuse_differences(app)?;
    let ((field, name), grid) = (chosen(app)?, app.grid()?);
    let (is_marked, is_last) = (grid.content.highlight.columns().contains(&field), grid.order == [field]);
    let choices = choices(app)?;
    if !choices.hidden.contains(&name) && is_marked {
        fail!("'{name}' has cells at fault, so it stays in view");
    } else if is_last {
        fail!("'{name}' is the last column in view");
    }
    choices.toggle_hidden(&name);
    if app.overlay.is_none() {
        app.tell(format!("'{name}' is hidden. K lists all columns"));
    }
    Ok(())
}

pub fn toggle_pinned(app: &mut App) -> Result<()> {
    refuse_differences(app)?;
    let (_, name) = chosen(app)?;
    choices(app)?.toggle_pinned(&name);
    Ok(())
}

pub fn settle(app: &mut App) {
    arrange(app);
    let typed = app.prompt.as_ref().filter(|prompt| prompt.question == Question::Column).map(|prompt| prompt.text());
    if let Some(field) = typed.filter(|typed| !typed.is_empty()).and_then(|typed| best_match(app, &typed)) {
        app.overlay.iter_mut().for_each(|overlay| overlay.choice = field);
    }
}

fn arrange(app: &mut App) {
    let Some(grid) = app.records.grid_mut() else { return };
    let selection = grid.content.rows.selection();
    let mut choices = app.column_choices.get(&selection.scope.table.name).cloned().unwrap_or_default();
    if grid.content.kind == RowsKind::Worst {
        let count = &grid.fields[WorstRows::count_column(selection)].name;
        choices.pinned.retain(|name| name != count);
        choices.pinned.insert(0, count.clone());
    }
    grid.arrange(choices);
}
