//! A value inside a nested column or inside JSON text.

use super::{Storage, Value};

/// It is NULL where its path leads nowhere, or to JSON's `null`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub path: Vec<Step>,
    pub access: Access,
    /// How it is held. The value that is taken out is plain.
    pub storage: Storage,
    /// What stands for NULL: texts before any conversion, and other values after it.
    pub nulls: Vec<Value>,
    /// Whether text that is no JSON gives NULL, and not an error.
    pub is_lenient: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(String),
    /// From 0.
    Index(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// A struct's field, which has a type of its own.
    Struct,
    /// By its text, converted to the expression's type. A string loses its quotes, and an object or a list is JSON.
    Text,
    /// As `Text`, but an object or a list is NULL.
    Scalar,
    /// As JSON writes it, with a string's quotes, and `null` as a word.
    Json,
}

impl Member {
    pub fn new(path: Vec<Step>, access: Access) -> Self {
        Self { path, access, storage: Storage::Plain, nulls: Vec::new(), is_lenient: false }
    }

    pub fn at_keys(keys: &[String], access: Access) -> Self {
        Self::new(keys.iter().cloned().map(Step::Key).collect(), access)
    }
}
