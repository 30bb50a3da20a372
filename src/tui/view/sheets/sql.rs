//! The SQL for the rows on screen, under a line of dialects.

use crate::error::Result;
use crate::plan::Dialect;
use crate::tui::paint::{plain, span, wrap};
use crate::tui::state::{App, Sheet};
use crate::tui::view::highlight;

pub fn sheet(app: &App, room: usize) -> Result<Sheet> {
    let (theme, dialect) = (&app.theme, app.dialect());
    let tab = |own: Dialect| span(format!(" {} ", own.name()), if own == dialect { theme.badge } else { theme.dim });
    let escapes = matches!(dialect, Dialect::Snowflake | Dialect::Databricks | Dialect::BigQuery);
    let text = match app.sql() {
        Ok(sql) => highlight::sql(sql.trim_end(), escapes, theme),
        Err(error) => vec![span(error.to_string(), theme.fail)],
    };
    Ok(Sheet {
        title: vec![plain(&app.board.finished()?.outcome.id)],
        corner: vec![span(app.sql_subject()?, theme.dim)],
        lines: [vec![Dialect::ALL.map(tab).into(), Vec::new()], wrap(&text, room)].concat(),
        width: 68,
        ..Sheet::default()
    })
}
