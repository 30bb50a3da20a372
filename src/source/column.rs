//! How the values of one of a dataset's columns are read.

use super::typing::Decided;
use crate::plan::{Field, Type};

pub enum ColumnReading {
    /// As the files store them, in a type that holds them all.
    Stored(Box<Field>),
    /// From their text.
    Parsed(Box<Decided>),
}

impl ColumnReading {
    pub fn is_stored_nested(&self) -> bool {
        matches!(self, Self::Stored(field) if field.ty == Type::Nested)
    }

    pub fn field(&self) -> &Field {
        match self {
            Self::Stored(field) => field,
            Self::Parsed(decided) => &decided.field,
        }
    }

    pub fn field_mut(&mut self) -> &mut Field {
        match self {
            Self::Stored(field) => field,
            Self::Parsed(decided) => &mut decided.field,
        }
    }

    pub fn parsed(&self) -> Option<&Decided> {
        if let Self::Parsed(decided) = self { Some(decided) } else { None }
    }
}
