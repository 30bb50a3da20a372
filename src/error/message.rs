//! Text for the user in which values from the data are held apart, so that they can be masked.

use std::fmt::{self, Display};

use super::masking::{self, MASK};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Message(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Piece {
    Text(String),
    Value { field: Option<String>, text: String },
}

impl Message {
    /// Adds rowcall's own words, or names from the suite.
    pub fn text(mut self, text: impl Display) -> Self {
        self.0.push(Piece::Text(text.to_string()));
        self
    }

    /// Adds a value from the data, with its field where that is known.
    pub fn value(mut self, field: Option<&str>, value: impl Display) -> Self {
        self.0.push(Piece::Value { field: field.map(str::to_owned), text: value.to_string() });
        self
    }

    pub fn joined(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// Masks each value whose field `hides` chooses.
    pub fn masked(&self, hides: impl Fn(Option<&str>) -> bool) -> Self {
        let mask = |piece: &Piece| match piece {
            Piece::Value { field, .. } if hides(field.as_deref()) => Piece::Text(MASK.to_owned()),
            other => other.clone(),
        };
        Self(self.0.iter().map(mask).collect())
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Piece::Text(text)])
    }
}

impl From<&String> for Message {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Value { field, .. } if masking::hides(field.as_deref()) => f.write_str(MASK),
            Piece::Text(text) | Piece::Value { text, .. } => f.write_str(text),
        })
    }
}
