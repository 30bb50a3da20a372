//! A dataset's rows that fail any check, each with how many it fails and with the marks of them all.
//!
//! Each check becomes a condition on one row, so the result is a selection like any other, with SQL of its own.

use std::sync::Arc;

use indexmap::IndexSet;

use super::failure::{position_of, row_condition, within_scope};
use super::query_rows::{MOST_LISTED, all_rows, source_rows};
use crate::backend::RowSet;
use crate::error::{Result, fail};
use crate::outcome::{CellTest, Highlight, Mark, Row, Status};
use crate::plan::{
    Arithmetic, Computed, Expr, Field, Function, Node, Pattern, Rows, Scope, Selection, Table, Type, Value, having_any,
};
use crate::run::{CheckRun, Evidence};
use crate::runtime::Progress;

const BETWEEN_IDS: &str = " · ";
/// A key of several fields takes a term for each value, where one of a single field takes a list.
const MOST_COMPOUND_KEYS: usize = 500;

pub struct WorstRows {
    /// In the dataset's order. Their last two fields are how many checks each fails, and which.
    pub rows: Arc<dyn RowSet>,
    pub highlight: Highlight,
    /// The failing checks whose rows could not be named one by one.
    pub left_out: Vec<String>,
}

impl WorstRows {
    pub fn count_column(selection: &Selection) -> usize {
        selection.fields().len().saturating_sub(2)
    }
}

/// `checks` are the suite's, of which those count whose failed rows are the dataset's.
pub fn worst_rows(dataset: &str, checks: &[&CheckRun], progress: &Progress) -> Result<WorstRows> {
    let (mut failures, mut left_out) = (Vec::new(), Vec::new());
    for check in checks.iter().filter(|check| matches!(check.outcome.status, Status::Fail | Status::Warn)) {
        let Some(evidence) = check.evidence.as_ref().filter(|evidence| evidence.rows.count() > 0) else { continue };
        if !check.datasets.iter().any(|name| name == dataset) {
            continue;
        }
        match as_condition(evidence, dataset, progress)? {
            Some((rows, condition)) => failures.push((check.outcome.id.as_str(), rows, condition)),
            None if check.outcome.dataset == dataset => left_out.push(check.outcome.id.clone()),
            None => {}
        }
    }
    // A check that goes by file has one column more than the others.
    let widest = failures.iter().map(|(_, rows, _)| rows).max_by_key(|rows| table_of(rows).fields.len());
    let Some(widest) = widest else {
        if left_out.is_empty() {
            fail!("no row of {dataset} fails a check", help = "v shows all of its rows");
        }
        fail!("the rows of {} can't be ranked", left_out.join(", "), help = "open them from their own check");
    };

    let literal = |text: String| Expr::literal(Value::Text(text));
    let ids = failures
        .iter()
        .map(|(id, _, fails)| either(fails, literal(format!("{BETWEEN_IDS}{id}")), literal(String::new())));
    let ids = Expr::call(Function::Concat, ids.chain([literal(String::new())]).collect(), Type::Text);
    let start = Expr::literal(Value::count(BETWEEN_IDS.chars().count() as u64 + 1));
    let [one, zero] = [1, 0].map(|number| Expr::literal(Value::Integer(number)));
    let ones: Vec<Expr> = failures.iter().map(|(.., fails)| either(fails, one.clone(), zero.clone())).collect();
    let mut table = Table::clone(table_of(widest));
    add_field(&mut table, "fails", sum(&ones));
    add_field(&mut table, "failed_checks", Expr::call(Function::Substring, vec![ids, start], Type::Text));

    let mut highlight = Highlight::default();
    for (id, rows, _) in &failures {
        let pattern = Pattern::new(&format!("(^|{BETWEEN_IDS}){}({BETWEEN_IDS}|$)", regex::escape(id)), false, false)?;
        let is_listed = (table.all_fields().count() - 1, CellTest::Matches(pattern));
        let moved = |position: usize| table.position(&table_of(rows).field(position).name);
        for Mark { column, when } in &rows.highlight.marks {
            let when = when.iter().map(|(tested, test)| Ok((moved(*tested)?, test.clone())));
            let when = when.chain([Ok(is_listed.clone())]).collect::<Result<_>>()?;
            highlight.marks.push(Mark { column: moved(*column)?, when });
        }
    }
    let any = Expr::any(failures.iter().map(|(.., fails)| fails.clone()));
    let rows = widest.backend.select(Selection::new(Scope::whole(&Arc::new(table)), Rows::Where(any)), progress)?;
    Ok(WorstRows { rows, highlight, left_out })
}

fn table_of(evidence: &Evidence) -> &Table {
    &evidence.rows.selection().scope.table
}

/// The check's rows of the dataset, and what holds for just those.
fn as_condition(failed: &Evidence, dataset: &str, progress: &Progress) -> Result<Option<(Evidence, Expr)>> {
    let evidence = match failed.rows.selection().repeated_rows() {
        Some(repeated) => {
            let keys = repeated.repeated_keys();
            let highlight = Highlight::of_columns(keys.iter().filter_map(|key| position_of(table_of(failed), key)));
            Evidence { rows: failed.backend.select(repeated, progress)?, highlight, ..failed.clone() }
        }
        None => source_rows(failed, progress)?.unwrap_or_else(|| failed.clone()),
    };
    let selection = evidence.rows.selection();
    let condition = match &selection.rows {
        _ if selection.scope.table.name != dataset => None,
        Rows::Duplicated { keys, .. } | Rows::Orphaned { keys, .. } | Rows::Matched { keys, .. } => {
            having_their_keys(&*evidence.rows, keys, progress)?.map(|own| within_scope(selection, Some(own)))
        }
        Rows::UnlikePeers(peers) => {
            // Of two equal values in a sequence only one fails, so the dataset's key may be needed to tell which.
            let table = &selection.scope.table;
            let keys = table.key.iter().filter_map(|position| table.expr(*position).ok());
            let own = peers.keys.iter().chain([&peers.value]).cloned();
            let keys = if table.key.is_empty() { Vec::from_iter(own) } else { keys.collect() };
            let named =
                having_their_keys(&*evidence.rows, &keys, progress)?.map(|own| within_scope(selection, Some(own)));
            let count = |named: &Expr| {
                evidence.backend.select(Selection::new(Scope::whole(table), Rows::Where(named.clone())), progress)
            };
            let found = named.as_ref().map(count).transpose()?;
            named.filter(|_| found.is_some_and(|found| found.count() == evidence.rows.count()))
        }
        _ => row_condition(selection),
    };
    Ok(condition.map(|condition| (evidence, condition)))
}

/// Whether such a row fails depends on its key alone. `None` where there are too many to list.
fn having_their_keys(rows: &dyn RowSet, keys: &[Expr], progress: &Progress) -> Result<Option<Expr>> {
    let table = &rows.selection().scope.table;
    let columns: Option<Vec<usize>> = keys.iter().map(|key| position_of(table, key)).collect();
    let Some(columns) = columns.filter(|_| rows.count() <= 10 * MOST_LISTED) else { return Ok(None) };
    let key = |row: Row| Vec::from_iter(columns.iter().map(|column| row.cells[*column].clone()));
    let values: IndexSet<Vec<Value>> = all_rows(rows, &columns, progress)?.into_iter().map(key).collect();
    if values.len() > if keys.len() > 1 { MOST_COMPOUND_KEYS } else { MOST_LISTED as usize } {
        return Ok(None);
    }
    let field = |column: &usize| Ok((table.field(*column).name.clone(), table.expr(*column)?));
    let fields = columns.iter().map(field).collect::<Result<Vec<_>>>()?;
    Ok(having_any(&fields, values.iter().map(Vec::as_slice).collect()))
}

fn either(condition: &Expr, then: Expr, otherwise: Expr) -> Expr {
    let ty = then.ty;
    Expr::new(Node::Case { branches: vec![(condition.clone(), then)], otherwise: Box::new(otherwise) }, ty)
}

/// By halves, so that a thousand checks make no deep tree.
fn sum(terms: &[Expr]) -> Expr {
    if let [only] = terms {
        return only.clone();
    }
    let (left, right) = terms.split_at(terms.len() / 2);
    Expr::new(Node::Arithmetic(Arithmetic::Add, Box::new(sum(left)), Box::new(sum(right))), Type::Integer)
}

fn add_field(table: &mut Table, name: &str, expr: Expr) {
    let mut name = name.to_owned();
    while table.all_fields().any(|field| field.name.eq_ignore_ascii_case(&name)) {
        name.push('_');
    }
    table.computed.push(Computed { field: Field::new(name, expr.ty), expr: Ok(expr) });
}
