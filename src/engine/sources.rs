//! The opened files of each dataset.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::plan::Table;
use crate::source::{Source, WithFileName};

/// By the dataset's name.
pub struct Sources(pub HashMap<String, Arc<dyn Source>>);

impl Sources {
    pub fn of(&self, table: &Table) -> Result<Arc<dyn Source>> {
        let source = self.0.get(&table.name).cloned();
        let source = source.ok_or_else(|| Error::new(format!("the dataset '{}' is not a file", table.name)))?;
        // Only `Table::with_file_column` adds a column.
        Ok(if table.fields.len() > source.fields().len() { Arc::new(WithFileName::new(source)) } else { source })
    }
}
