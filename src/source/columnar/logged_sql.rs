//! DuckDB's SQL for what a table's log changes about a file: the fields of its structs, and its deleted rows.

use roaring::RoaringBitmap;

use crate::error::{Result, fail};
use crate::plan::{Field, Storage};
use crate::source::duckdb::nested_type_name;
use crate::source::shape::{Child, Shape};
use crate::sql::print::duckdb::{identifier, literal, type_name};

/// The most deleted rows of one file that SQL lists.
const MOST_DELETIONS: u64 = 100_000;

/// A value that the file has in the shape `own`, in the shape `logged`. `depth` keeps the names of lambdas apart.
pub fn reshaped(value: &str, own: &Shape, logged: &Shape, depth: usize) -> String {
    let element = format!("element_{depth}");
    let each = |list: &str, own: &Shape, logged: &Shape| {
        format!("list_transform({list}, lambda {element}: {})", reshaped(&element, own, logged, depth + 1))
    };
    match (own, logged) {
        _ if own == logged => value.to_owned(),
        (Shape::Struct(held), Shape::Struct(children)) => {
            let member = |child: &Child| {
                let own = held.iter().find(|held| held.name == child.stored_name);
                let member = own.map_or_else(
                    || format!("CAST(NULL AS {})", nested_type_name(&child.shape)),
                    |own| reshaped(&format!("{value}.{}", identifier(&own.name)), &own.shape, &child.shape, depth),
                );
                format!("{}: {member}", literal(&child.name))
            };
            format!(
                "CASE WHEN {value} IS NOT NULL THEN {{{}}} END",
                Vec::from_iter(children.iter().map(member)).join(", ")
            )
        }
        (Shape::List(own), Shape::List(logged)) => each(value, own, logged),
        (Shape::Map(own), Shape::Map(logged)) => {
            format!("map_from_entries({})", each(&format!("map_entries({value})"), own, logged))
        }
        (Shape::Scalar(_, Storage::Plain), Shape::Scalar(_, Storage::Zoned)) => format!("timezone('UTC', {value})"),
        (_, Shape::Scalar(ty, storage)) => {
            format!("CAST({value} AS {})", type_name(&Field { storage: *storage, ..Field::new("", *ty) }))
        }
        _ => value.to_owned(),
    }
}

/// The condition that the other rows meet.
pub fn not_deleted(rows: &RoaringBitmap) -> Result<String> {
    if rows.len() > MOST_DELETIONS {
        fail!("it has too many deleted rows to list");
    }
    Ok(format!("file_row_number NOT IN ({})", Vec::from_iter(rows.iter().map(|row| row.to_string())).join(", ")))
}
