//! A struct with only the fields that lead to some members, so that Parquet's other leaves are neither read nor decoded.

use polars::prelude::{ArrowDataType, ArrowField};

use crate::source::shape::Shape;

/// The keys that lead to each wanted member of a column. Without any, the whole column is wanted.
pub type Members = [Vec<String>];

/// The same members by the names that the file has for them, as far as the keys lead.
pub fn as_stored(members: &Members, logged: Option<&Shape>) -> Vec<Vec<String>> {
    let Some(logged) = logged else { return members.to_vec() };
    let stored = |keys: &Vec<String>| {
        let mut shape = logged;
        let child = |key: &String| {
            let child = shape.children().iter().find(|child| child.name == *key)?;
            shape = &child.shape;
            Some(child.stored_name.clone())
        };
        keys.iter().map_while(child).collect()
    };
    members.iter().map(stored).collect()
}

/// Adds the path of each field that is kept whole to `kept`. `path` is that of the field's parent.
pub fn pruned(field: &ArrowField, members: &[&[String]], path: &[String], kept: &mut Vec<Vec<String>>) -> ArrowField {
    let path = [path, &[field.name.to_string()]].concat();
    let is_whole = members.is_empty() || members.iter().any(|keys| keys.is_empty());
    let (ArrowDataType::Struct(children), false) = (&field.dtype, is_whole) else {
        kept.push(path);
        return field.clone();
    };
    let mut own = Vec::new();
    for (index, child) in children.iter().enumerate() {
        let inside: Vec<&[String]> =
            members.iter().filter(|keys| keys[0] == child.name.as_str()).map(|keys| &keys[1..]).collect();
        // A struct needs one field, even in a file that has none of the members.
        if !inside.is_empty() || own.is_empty() && index + 1 == children.len() {
            own.push(pruned(child, &inside, &path, kept));
        }
    }
    ArrowField { dtype: ArrowDataType::Struct(own), ..field.clone() }
}
