//! A check's failed rows, as they are set against those of other checks.

use crate::plan::{Expr, Node, Rows, Selection, Table};
use crate::run::{CheckRun, Evidence};

/// The share of each check's failed rows that the other must have too.
pub const COINCIDING: f64 = 0.75;

#[derive(Clone, Copy)]
pub struct Failure<'a> {
    pub check: &'a CheckRun,
    pub evidence: &'a Evidence,
}

impl Failure<'_> {
    pub fn selection(&self) -> &Selection {
        self.evidence.rows.selection()
    }

    pub fn count(&self) -> u64 {
        self.evidence.rows.count()
    }
}

/// What holds for just these rows of the table, where a row's own cells decide it.
pub fn row_condition(selection: &Selection) -> Option<Expr> {
    let own = match &selection.rows {
        Rows::All => None,
        Rows::Where(condition) => Some(condition.clone()),
        _ => return None,
    };
    Some(within_scope(selection, own))
}

/// The filters come first, since they may shield the condition from rows on which it would raise an error.
pub fn within_scope(selection: &Selection, own: Option<Expr>) -> Expr {
    let filters = selection.scope.condition().map(Expr::into_filter);
    Expr::all(filters.into_iter().chain(own).chain(selection.narrowing.clone())).into_filter()
}

/// The field that a key is, perhaps widened to another type.
pub fn position_of(table: &Table, key: &Expr) -> Option<usize> {
    let own = (0..table.all_fields().count()).find(|position| table.expr(*position).is_ok_and(|expr| expr == *key));
    own.or_else(|| if let Node::Cast(inner, _) = &key.node { position_of(table, inner) } else { None })
}
