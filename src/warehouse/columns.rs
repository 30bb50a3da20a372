//! A table's columns, and the plan's type for each of the warehouse's.

use std::ops::ControlFlow;
use std::time::Instant;

use arrow_schema::{DataType, Schema};

use super::batch::UNDECLARED_SCALE;
use super::client::Warehouse;
use super::driver;
use super::session::Failure;
use crate::error::{Result, invalid};
use crate::plan::{Field, Storage, Type, Value};
use crate::runtime::Progress;
use crate::sql::print::remote::{self, ColumnQuery};
use crate::sql::print::{self, Traits};

/// How the names start of the types that are checked as text, and whose order is that of their text.
const ORDERED_AS_TEXT: [&str; 7] = ["uuid", "char", "character", "bpchar", "citext", "name", "\"char\""];

pub fn describe(warehouse: &Warehouse, table: &str, progress: &Progress) -> Result<(Vec<Field>, Vec<String>)> {
    let started = Instant::now();
    let declared = declared_columns(warehouse, table, progress)?;
    log::debug!("read the {} columns of {table} in {:.3?}", declared.len(), started.elapsed());
    fields_of(warehouse, &remote::table_name(table, warehouse.style)?, declared, progress)
}

/// The same for a query in the warehouse's own SQL.
pub fn describe_query(warehouse: &Warehouse, query: &str, progress: &Progress) -> Result<(Vec<Field>, Vec<String>)> {
    let declared = declared_in_result(warehouse, query, progress)?;
    let mut names = std::collections::HashSet::new();
    if let Some((name, _)) = declared.iter().find(|(name, _)| !names.insert(name.to_lowercase())) {
        return Err(invalid!("two of its columns are called '{name}'", help = "give one another name with AS"));
    }
    fields_of(warehouse, &format!("(\n{query}\n) AS result"), declared, progress)
}

/// `relation` is what they are selected from.
fn fields_of(
    warehouse: &Warehouse,
    relation: &str,
    declared: Vec<(String, String)>,
    progress: &Progress,
) -> Result<(Vec<Field>, Vec<String>)> {
    let traits = print::traits(warehouse.style.dialect);
    let (mut fields, mut notes) = (Vec::new(), Vec::new());
    for (name, declared) in declared {
        let (ty, storage) = plan_type(&declared.to_lowercase(), traits);
        if matches!(storage, Storage::Rendered | Storage::Address) {
            notes.push(format!("'{name}' has the type {declared}, and is checked as text"));
        }
        let is_like_text =
            ORDERED_AS_TEXT.contains(&declared.to_lowercase().split('(').next().unwrap_or_default().trim());
        let has_own_order = storage == Storage::Address || storage == Storage::Rendered && !is_like_text;
        fields.push(Field { storage, has_own_order, ..Field::new(name, ty) });
    }
    if !traits.lists_collations
        && let Err(error) = mark_collated(warehouse, relation, &mut fields, progress)
    {
        progress.check()?;
        notes.push(format!("text is compared under its own collation, if it has one, since asking failed: {error}"));
    }
    let collated = fields.iter().filter(|field| field.storage == Storage::Collated);
    notes.extend(collated.map(|field| format!("'{}' has a collation, and is compared without it", field.name)));
    Ok((fields, notes))
}

/// Each column's name, and the name of its type.
fn declared_columns(warehouse: &Warehouse, table: &str, progress: &Progress) -> Result<Vec<(String, String)>> {
    let mut no_columns = invalid!("the warehouse lists no columns for it");
    if driver::lists_columns_best(warehouse.session.driver()) {
        match warehouse.session.table_schema(remote::table_path(table)?, progress) {
            Ok(schema) if !schema.fields().is_empty() => return Ok(of_schema(&schema)),
            Ok(_) => {}
            // A query may still find them, as it does for a wildcard table.
            Err(error) => no_columns = error,
        }
    }
    let declared =
        listed(warehouse, remote::table_columns(table, warehouse.style)?, progress).map_err(|failure| failure.error)?;
    if declared.is_empty() { Err(no_columns) } else { Ok(declared) }
}

/// The columns of a query that holds a user's own SQL, of which there is at least one. An error shows its place.
pub fn of_result(warehouse: &Warehouse, query: &str, progress: &Progress) -> Result<Vec<Field>> {
    let field = |(name, declared): (String, String)| {
        let (ty, storage) = plan_type(&declared.to_lowercase(), print::traits(warehouse.style.dialect));
        Field { storage, ..Field::new(name, ty) }
    };
    Ok(declared_in_result(warehouse, query, progress)?.into_iter().map(field).collect())
}

/// The same, each with the name of its type.
pub fn declared_in_result(warehouse: &Warehouse, query: &str, progress: &Progress) -> Result<Vec<(String, String)>> {
    let ask = |how| listed(warehouse, how, progress).map_err(Failure::with_place);
    let mut declared = ask(remote::result_columns(query, warehouse.style)?)?;
    if declared.is_empty() && driver::lists_columns_best(warehouse.session.driver()) {
        declared = ask(ColumnQuery::EmptyResult(remote::null_row(query)))?;
    }
    if declared.is_empty() { Err(invalid!("the warehouse lists no columns for it")) } else { Ok(declared) }
}

fn listed(warehouse: &Warehouse, how: ColumnQuery, progress: &Progress) -> Result<Vec<(String, String)>, Failure> {
    let mut declared = Vec::new();
    match how {
        ColumnQuery::EmptyResult(sql) => {
            warehouse.session.try_query(warehouse.session.preliminary(sql), progress, &mut |batch| {
                if declared.is_empty() {
                    declared = of_schema(&batch.schema());
                }
                Ok(ControlFlow::Continue(()))
            })?
        }
        ColumnQuery::Listing(sql) => {
            let rows = warehouse.session.try_rows(warehouse.session.preliminary(sql), &[Type::Text; 2], progress)?;
            declared.extend(rows.iter().map(|row| (row[0].to_string(), row[1].to_string())));
        }
    }
    Ok(declared)
}

fn of_schema(schema: &Schema) -> Vec<(String, String)> {
    schema.fields().iter().map(|field| (field.name().clone(), type_name(field))).collect()
}

fn mark_collated(warehouse: &Warehouse, relation: &str, fields: &mut [Field], progress: &Progress) -> Result<()> {
    let is_text = |field: &&mut Field| (field.ty, field.storage) == (Type::Text, Storage::Plain);
    let texts: Vec<&mut Field> = fields.iter_mut().filter(is_text).collect();
    if texts.is_empty() {
        return Ok(());
    }
    let names: Vec<&str> = texts.iter().map(|field| field.name.as_str()).collect();
    let sql = warehouse.session.preliminary(remote::collations(relation, &names, warehouse.style)?);
    let answers = warehouse.session.rows(sql, &vec![Type::Boolean; texts.len()], progress)?.concat();
    for (field, _) in texts.into_iter().zip(answers).filter(|(_, answer)| *answer == Value::Boolean(true)) {
        field.storage = Storage::Collated;
    }
    Ok(())
}

/// The name that [`plan_type`] knows for a result's column. Drivers send JSON as text, and say so in the metadata.
fn type_name(field: &arrow_schema::Field) -> String {
    let is_about_type = |key: &str| !["description", "default"].iter().any(|word| key.to_lowercase().contains(word));
    let is_tagged = |tags: &[&str]| {
        let mut types = field.metadata().iter().filter(|(key, _)| is_about_type(key));
        types.any(|(_, value)| value.rsplit([':', '.']).next().is_some_and(|tag| tags.contains(&&*tag.to_lowercase())))
    };
    // BigQuery's driver lists some columns with a wrong Arrow type, and the true one in the metadata.
    let listed_as = |key: &str, value: &str| field.metadata().get(key).is_some_and(|found| found == value);
    match field.data_type() {
        _ if listed_as("Repeated", "true") => "array",
        _ if listed_as("Type", "DATETIME") => "timestamp_ntz",
        DataType::Decimal128(0, _) if listed_as("Type", "NUMERIC") => "decimal(38,9)",
        _ if is_tagged(&["variant", "object", "array", "map", "json", "geography", "geometry", "wkt", "wkb"]) => "json",
        // PostgreSQL's sends a type that Arrow lacks as text or bytes, and names it.
        _ if let Some(name) = field.metadata().get("ADBC:postgresql:typname") => name,
        DataType::Decimal128(_, scale) => return format!("decimal(38,{scale})"),
        DataType::Decimal256(..) => "numeric",
        DataType::Timestamp(_, Some(_)) => "timestamp with time zone",
        DataType::Timestamp(_, None) => "timestamp_ntz",
        DataType::Date32 | DataType::Date64 => "date",
        DataType::Time32(_) | DataType::Time64(_) => "time",
        DataType::Boolean => "boolean",
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => "text",
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => "binary",
        DataType::Int8 | DataType::Int16 | DataType::Int32 => "integer",
        other if other.is_integer() => "bigint",
        DataType::Float32 => "real",
        other if other.is_floating() => "double",
        DataType::Struct(_) => "struct",
        other if other.is_nested() => "array",
        other => return other.to_string(),
    }
    .to_owned()
}

pub fn plan_type(declared: &str, traits: &Traits) -> (Type, Storage) {
    let (name, rest) = declared.split_once(['(', '<']).unwrap_or((declared, ""));
    let (arguments, suffix) = rest.split_once(')').unwrap_or((rest, ""));
    let plain = |ty| (ty, Storage::Plain);
    match format!("{name}{suffix}").as_str() {
        _ if declared.ends_with(']') => plain(Type::Nested),
        _ if ["json", "jsonb", "struct", "map", "array", "union", "variant"].contains(&name) => plain(Type::Nested),
        "boolean" => plain(Type::Boolean),
        "bigint" => plain(Type::Integer),
        "tinyint" | "smallint" | "int" | "integer" | "utinyint" | "usmallint" | "uinteger" => {
            (Type::Integer, Storage::NarrowInteger)
        }
        "ubigint" | "hugeint" => (Type::Decimal(0), Storage::WideInteger),
        "numeric" | "decimal" => {
            match arguments.split_once(',').and_then(|(_, scale)| scale.trim().parse::<i16>().ok()) {
                Some(0) if traits.integers_are_decimals => plain(Type::Integer),
                Some(scale @ ..=38) => plain(Type::Decimal(scale.max(0) as u8)),
                _ => plain(Type::Decimal(UNDECLARED_SCALE)),
            }
        }
        "real" | "float" => (Type::Float, Storage::SingleFloat),
        "double" | "double precision" => plain(Type::Float),
        "text" | "string" | "varchar" | "character varying" => plain(Type::Text),
        _ if name.starts_with("text collate") || name.starts_with("string collate") => (Type::Text, Storage::Collated),
        "date" => plain(Type::Date),
        "timestamp" if traits.timestamp_has_zone => (Type::Timestamp, Storage::Zoned),
        "timestamp with time zone" => (Type::Timestamp, Storage::Zoned),
        "timestamp"
        | "timestamp without time zone"
        | "timestamp_ntz"
        | "timestamp_s"
        | "timestamp_ms"
        | "timestamp_ns" => plain(Type::Timestamp),
        "time" | "time without time zone" => plain(Type::Time),
        "binary" | "bytea" | "blob" => plain(Type::Binary),
        "inet" => (Type::Text, Storage::Address),
        "void" => plain(Type::Null),
        _ => (Type::Text, Storage::Rendered),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Dialect;

    #[test]
    fn declared_types_keep_their_scale_and_zone() {
        for (declared, dialect, ty, storage) in [
            ("numeric(10,2)", Dialect::Postgres, Type::Decimal(2), Storage::Plain),
            ("numeric", Dialect::Postgres, Type::Decimal(UNDECLARED_SCALE), Storage::Plain),
            ("timestamp(3) with time zone", Dialect::Postgres, Type::Timestamp, Storage::Zoned),
            ("timestamp", Dialect::DuckDb, Type::Timestamp, Storage::Plain),
            ("timestamp", Dialect::Databricks, Type::Timestamp, Storage::Zoned),
            ("decimal(38,0)", Dialect::Snowflake, Type::Integer, Storage::Plain),
            ("decimal(4,1)[]", Dialect::DuckDb, Type::Nested, Storage::Plain),
            ("array<decimal(4,1)>", Dialect::Databricks, Type::Nested, Storage::Plain),
            ("uuid", Dialect::Postgres, Type::Text, Storage::Rendered),
        ] {
            assert_eq!(plan_type(declared, print::traits(dialect)), (ty, storage), "{declared}");
        }
    }
}
