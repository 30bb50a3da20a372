//! What every reader is given while a dataset is opened.

use std::sync::Arc;

use super::bytes::Spool;
use super::typing::Spellings;
use crate::plan::{ReadOptions, Type, resolve_name};
use crate::runtime::Progress;

pub struct ReadContext<'a> {
    pub options: &'a ReadOptions,
    pub spellings: &'a Spellings,
    pub spool: Arc<Spool>,
    pub progress: &'a Progress,
}

impl ReadContext<'_> {
    /// For each of these columns, the type that `read.types` gives it.
    pub fn forced_types(&self, names: &[String]) -> Vec<Option<Type>> {
        let mut forced = vec![None; names.len()];
        for (name, ty) in &self.options.types {
            if let Ok(column) = resolve_name(name, "field", names.iter().map(String::as_str)) {
                forced[column] = Some(*ty);
            }
        }
        forced
    }
}
