//! What a reconciliation compared.

use crate::plan::Value;

/// The two sides of a reconciliation.
#[derive(Clone, Debug, PartialEq)]
pub struct Reconciled {
    /// `row count`, `sum of total`.
    pub metric: String,
    pub target_dataset: String,
    pub source_value: Value,
    pub target_value: Value,
}
