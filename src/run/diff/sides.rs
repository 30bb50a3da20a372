//! The two sides of a reconciliation, kept so that they can be compared in more detail later.

use crate::plan::Aggregation;
use crate::run::place::Place;
use crate::suite::Check;

#[derive(Clone)]
pub struct ReconciledSides {
    pub measured: [Aggregation; 2],
    pub places: [Place; 2],
    /// The fields that the check measures, each with its name in the target.
    pub fields: Vec<(String, String)>,
}

impl ReconciledSides {
    pub fn new(check: &Check, measured: [&Aggregation; 2], places: [Place; 2]) -> Self {
        let theirs = if check.target_fields.is_empty() { &check.fields } else { &check.target_fields };
        let fields = check.fields.iter().cloned().zip(theirs.iter().cloned()).collect();
        Self { measured: measured.map(Aggregation::clone), places, fields }
    }
}
