//! The changes that the screen suggests: to the selected check, and new checks from a column or a condition.

use crate::backend::Summary;
use crate::error::{Error, Result};
use crate::plan::{Expr, Field, Rows, Scope, Selection, Type, Value};
use crate::rules::Family;
use crate::sql::print;
use crate::suite::CheckEdit;
use crate::suite::document::escape_variables;
use crate::text::{counted, shortened};
use crate::tui::cell;
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, Choice, Draft, Menu, MenuItem, Question, RowsKind};
use crate::yaml::Yaml;

const ADDING: &str = "Add a check";
/// A column with more distinct values gets no list of them.
const MOST_LISTED: usize = 20;
/// The keys that are not about what passes.
const UNTUNED: [&str; 8] = ["id", "rule", "field", "fields", "description", "tags", "severity", "query"];

pub fn selected_check(app: &App) -> Result<usize> {
    app.board.selected().ok_or_else(|| Error::new("no check is selected"))
}

pub fn selected_dataset(app: &App) -> Result<usize> {
    app.board.shown_dataset().ok_or_else(|| Error::new("no dataset is selected"))
}

pub fn tune(app: &mut App) -> Result<()> {
    let (suite, index) = (app.shown_suite()?.clone(), selected_check(app)?);
    let (check, keys) = (&suite.checks[index], suite.keys_of(index)?);
    let mut items = Vec::from_iter(allowing(app, index));
    for entry in keys.entries().unwrap_or_default().iter().filter(|entry| !UNTUNED.contains(&entry.key.as_str())) {
        let value = Yaml::of(&entry.value).flow();
        let choice = Choice::Ask(Question::Setting, format!("{}: {value}", entry.key));
        items.push(MenuItem::new(format!("Change {}…", entry.key), shortened(&value, 100), choice));
    }
    let is_strict = check.rule.family == Family::Row && keys.get("coverage").or(keys.get("max_failures")).is_none();
    if is_strict {
        let setting = format!("max_failures: {}", app.board.run().and_then(|run| run.outcome.failed_rows).unwrap_or(0));
        items.push(MenuItem::new("Tolerate failures…", setting.clone(), Choice::Ask(Question::Setting, setting)));
    }
    let (label, severity) = match check.on_failure {
        crate::outcome::Status::Warn => ("Make it an error", "error"),
        _ => ("Make it a warning", "warn"),
    };
    let edit = CheckEdit::Set { check: index, key: "severity".to_owned(), value: Some(Yaml::plain(severity)) };
    items.extend([
        MenuItem::new(label, format!("severity: {severity}"), Choice::Propose(edit)),
        MenuItem::new("Set another key…", "", Choice::Ask(Question::Setting, String::new())),
        MenuItem::new("Drop the check", "", Choice::Propose(CheckEdit::Drop(index))),
    ]);
    app.open_draft(Draft::Menu(Menu { name: "Change the check", subject: check.id.clone(), items }));
    Ok(())
}

/// For the orange cell under the cursor.
fn allowing(app: &App, check: usize) -> Option<MenuItem> {
    let (grid, (field, value), rule) = (app.grid().ok()?, app.cell().ok()?, app.suite.as_ref()?.checks[check].rule);
    let ((row, fails), selection) = (grid.current()?, grid.content.rows.selection());
    let is_at_fault = fails && grid.content.highlight.marks(field, &row.cells) && selection.is_source_rows();
    if !is_at_fault || !is_nameable(value) || !rule.filtered {
        return None;
    }
    let label = format!("Allow {}", value.quoted());
    if rule.name == "valid_values" {
        let edit = CheckEdit::Allow { check, value: cell::text_of(value).into_owned() };
        return Some(MenuItem::new(label, "in its list of values", Choice::Propose(edit)));
    }
    let column = selection.column(field).ok()?;
    let condition =
        print::condition(&Expr::any([column.clone().having_value(value.clone()).negated(), column.null_test()]))
            .ok()?;
    let detail = format!("its filter leaves out the rows with that {}", grid.fields[field].name);
    Some(MenuItem::new(label, detail, Choice::Propose(CheckEdit::Filter { check, condition })))
}

fn is_nameable(value: &Value) -> bool {
    !matches!(value.visible(), Value::Null | Value::Nested(_) | Value::Binary(_) | Value::Masked(_))
}

pub fn add(app: &mut App) -> Result<()> {
    let (suite, dataset) = (app.shown_suite()?.clone(), selected_dataset(app)?);
    let is_its_own = |kind| matches!(kind, RowsKind::Failed | RowsKind::All | RowsKind::Value);
    let grid = app
        .records
        .grid()
        .filter(|grid| grid.content.rows.selection().is_source_rows() && is_its_own(grid.content.kind));
    let mut items = Vec::new();
    if let Some(condition) = grid.and_then(|_| app.shown_condition().ok()?) {
        let condition = escape_variables(&condition, &[]);
        for (label, expression) in
            [("No row is like these", format!("NOT ({condition})")), ("Every row is like these", condition)]
        {
            items.push(idea(dataset, label, "expression", vec![("expression", Yaml::Text(expression))]));
        }
    }
    let column = grid.and_then(|grid| Some((grid.field()?, grid.content.rows.selection().scope.table.clone())));
    if let Some((position, table)) = &column {
        let name = &table.field(*position).name;
        let field = || ("field", Yaml::text(name));
        items.push(idea(dataset, &format!("{name} is never NULL"), "not_null", vec![field()]));
        items.push(idea(dataset, &format!("{name} is unique"), "unique", vec![field()]));
        if let Some((_, value)) = app.cell().ok().filter(|(_, value)| is_nameable(value)) {
            let keys = vec![field(), ("disallowed", Yaml::List(vec![scalar(value)]))];
            items.push(idea(dataset, &format!("{name} is never {}", value.quoted()), "valid_values", keys));
        }
    }
    items.push(MenuItem::new("Write one…", "", Choice::Ask(Question::NewCheck, "rule: ".to_owned())));
    app.open_draft(Draft::Menu(Menu { name: ADDING, subject: suite.datasets[dataset].name.clone(), items }));
    let Some(((position, table), backend)) = column.zip(app.board.any_evidence().map(|found| found.backend.clone()))
    else {
        return Ok(());
    };
    let work = move |worker: &Worker<App>| {
        let rows = backend.select(Selection::new(Scope::whole(&table), Rows::All), &worker.progress)?;
        let summary = rows.outline(&[table.expr(position)?], MOST_LISTED, &worker.progress)?.remove(0);
        Ok(from_values(dataset, table.field(position), &summary))
    };
    // They come last, so that no line moves from under the cursor.
    app.jobs.replace(Lane::Sheet, "profiling", work, |app, more| match (&mut app.draft, more) {
        (Some(Draft::Menu(menu)), Ok(more)) if menu.name == ADDING => menu.items.extend(more),
        (_, Err(error)) => app.show_error(error),
        _ => {}
    });
    Ok(())
}

/// Checks that hold the column to the values that it has now.
fn from_values(dataset: usize, field: &Field, summary: &Summary) -> Vec<MenuItem> {
    let (name, mut items) = (&field.name, Vec::new());
    let key = || ("field", Yaml::text(name));
    if (1..=MOST_LISTED as u64).contains(&summary.distinct) && summary.top.iter().all(|(value, _)| is_nameable(value)) {
        let allowed = Yaml::List(summary.top.iter().map(|(value, _)| scalar(value)).collect());
        let label = format!("{name} keeps its {}", counted(summary.distinct, "value"));
        items.push(idea(dataset, &label, "valid_values", vec![key(), ("allowed", allowed)]));
    }
    let is_finite = |value: &Value| is_nameable(value) && value.as_f64().is_none_or(f64::is_finite);
    let is_ordered = field.ty.is_numeric() || matches!(field.ty, Type::Date | Type::Timestamp);
    if is_ordered && is_finite(&summary.min) && is_finite(&summary.max) {
        let bounds = Yaml::map([("between", Yaml::List(vec![scalar(&summary.min), scalar(&summary.max)]))]);
        items.push(idea(dataset, &format!("{name} keeps its range"), "range", vec![key(), ("must_be", bounds)]));
    }
    items
}

fn scalar(value: &Value) -> Yaml {
    if value.ty().is_numeric() { Yaml::plain(value) } else { Yaml::text(&cell::text_of(value)) }
}

fn idea(dataset: usize, label: &str, rule: &str, keys: Vec<(&str, Yaml)>) -> MenuItem {
    let detail = keys.last().filter(|(key, _)| *key != "field").map(|(_, value)| format!(" {}", value.flow()));
    let keys = Yaml::map([("rule", Yaml::plain(rule))].into_iter().chain(keys));
    let detail = format!("{rule}{}", shortened(&detail.unwrap_or_default(), 100));
    MenuItem::new(label, detail, Choice::Propose(CheckEdit::Add { dataset, keys }))
}
