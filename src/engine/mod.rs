//! The back end for files, which works on a part of a file at a time.
//!
//! Polars holds the columns, evaluates expressions, sorts and gathers rows. Sets of keys, exact sums, and the numbering
//! of keys behind groups, joins and windows are our own code.

mod backend;
mod coded;
mod comparison;
mod dense_keys;
mod diff;
mod evaluated;
mod frequencies;
mod grouping;
mod inspect;
mod keys;
mod lower;
mod matcher;
mod numbering;
mod parallel;
mod parts;
mod pass;
mod peers;
mod precision;
mod pruning;
mod query;
mod rows;
mod samples;
mod scalar;
mod seen_keys;
mod shard;
mod sources;
mod spill;
mod statistic;
mod stored;
mod summary;
mod text;
mod text_tests;
mod values;
mod vector;

use polars::prelude::{DataFrame, PolarsError};

pub use backend::Engine;
pub use diff::{DiffInput, Differences, differences};
pub use inspect::inspector;
pub use parallel::{cores, locked, map as map_on_all_cores};
pub use spill::spill_early;
pub use stored::{RowWriter, StoredRows};
pub use values::to_column;

use crate::error::Error;
use crate::plan::{Expr, Field, Value};
use crate::runtime::panic::contain_panic;

impl From<PolarsError> for Error {
    fn from(error: PolarsError) -> Self {
        match error {
            // The wrapping is a dump of the plan.
            PolarsError::Context { error, .. } | PolarsError::ExprContext { error, .. } => Self::from(*error),
            PolarsError::IO { ref error, .. }
                if let Some(own) = error.get_ref().and_then(|inner| inner.downcast_ref::<Self>()) =>
            {
                own.clone()
            }
            PolarsError::ComputeError(message) => Self::new("").quoting(message),
            other => Self::new("").quoting(other.to_string().lines().next().unwrap_or_default()),
        }
    }
}

/// Polars' warnings are about its own API, and on standard error they would tear the screen.
pub fn silence_warnings() {
    polars::error::set_warning_function(|_, _| {});
}

/// Whether a row with these values could meet all the conditions.
pub fn could_meet(conditions: &[Expr], cells: &[(Field, Value)]) -> bool {
    let meets = || {
        let column = |(field, value): &(Field, Value)| {
            values::to_column(&[Expr::column(field).as_stored(value.clone())], field.ty)
                .with_name(field.name.as_str().into())
        };
        let row = DataFrame::new(1, cells.iter().map(column).collect())?;
        Ok(lower::truths(&lower::evaluate(&row, &Expr::all(conditions.iter().cloned()))?)?.set_bits() > 0)
    };
    contain_panic(meets).unwrap_or(true)
}
