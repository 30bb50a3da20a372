//! Users' SQL, parsed and typed into plans.

use crate::error::Result;
use crate::plan::{Expr, Selection};

/// A condition typed by the user over a selection's fields. `now` is in microseconds since 1970.
pub fn narrowing(_text: &str, _selection: &Selection, _now: i64) -> Result<Expr> {
    todo!()
}
