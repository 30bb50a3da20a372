//! The keys of a suite: each is described once, for validation, the reference and the JSON Schema.

use serde_json::{Value as Json, json};

pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
    pub meaning: &'static str,
}

pub enum Shape {
    Text,
    Flag,
    Count,
    /// A number, a date or text.
    Scalar,
    /// A list of scalars, or one alone.
    Scalars,
    Choice(&'static [&'static str]),
    Map(&'static [Key]),
    /// A map whose keys are the user's.
    Named(&'static Shape),
    AnyOf(&'static [Shape]),
    Checks,
}

impl Key {
    pub const fn optional(name: &'static str, shape: Shape, meaning: &'static str) -> Self {
        Self { name, shape, required: false, meaning }
    }

    pub const fn required(name: &'static str, shape: Shape, meaning: &'static str) -> Self {
        Self { name, shape, required: true, meaning }
    }
}

pub fn json_schema<'a>(keys: impl Iterator<Item = &'a Key> + Clone) -> Json {
    let described = |key: &Key| {
        let mut schema = key.shape.json_schema();
        schema["description"] = key.meaning.into();
        (key.name.to_owned(), schema)
    };
    let required: Vec<&str> = keys.clone().filter(|key| key.required).map(|key| key.name).collect();
    let properties: serde_json::Map<_, _> = keys.map(described).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

impl Shape {
    fn json_schema(&self) -> Json {
        let scalar = json!({"type": ["string", "number", "boolean", "null"]});
        match self {
            Self::Text | Self::Scalar => json!({"type": ["string", "number", "boolean"]}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Count => json!({"type": "integer", "minimum": 0}),
            Self::Scalars => json!({"anyOf": [scalar, {"type": "array", "items": scalar}]}),
            Self::Choice(choices) => json!({"enum": choices}),
            Self::Map(keys) => json_schema(keys.iter()),
            Self::Named(shape) => json!({"type": "object", "additionalProperties": shape.json_schema()}),
            Self::AnyOf(shapes) => json!({"anyOf": Vec::from_iter(shapes.iter().map(Self::json_schema))}),
            Self::Checks => json!({"type": ["array", "null"], "items": {"$ref": "#/definitions/check"}}),
        }
    }
}

/// A Markdown table of the keys.
pub fn table<'a>(keys: impl IntoIterator<Item = &'a Key>) -> String {
    let row =
        |key: &Key| format!("| `{}` | {}{} |\n", key.name, if key.required { "Required. " } else { "" }, key.meaning);
    format!("| Key | Meaning |\n|---|---|\n{}", keys.into_iter().map(row).collect::<String>())
}
