//! The Polars type that holds each field, and the plan's values from Polars' columns.

use polars::prelude::{Column, DataType, TimeUnit};

use crate::error::{Error, Result};
use crate::plan::{Decimal, Field, MICROS_PER_SECOND, Storage, Type, Value};
use crate::runtime::memory;
use crate::text::grouped;

pub fn dtype_of(field: &Field) -> DataType {
    match field.ty {
        Type::Null => DataType::Null,
        Type::Boolean => DataType::Boolean,
        Type::Integer => DataType::Int64,
        Type::Decimal(scale) => DataType::Decimal(Decimal::MAX_DIGITS.into(), scale.into()),
        Type::Float if field.storage == Storage::SingleFloat => DataType::Float32,
        Type::Float => DataType::Float64,
        Type::Text | Type::Nested => DataType::String,
        Type::Date => DataType::Date,
        Type::Timestamp => DataType::Datetime(TimeUnit::Microseconds, None),
        Type::Time => DataType::Time,
        Type::Binary => DataType::Binary,
    }
}

/// Rows may share one long text, so that a small file is huge once each row has a copy. Ask before making those.
pub fn admit_texts(columns: &[Column]) -> Result<()> {
    let texts = columns.iter().filter(|column| matches!(column.dtype(), DataType::String | DataType::Binary));
    let bytes = texts.map(|column| column.as_materialized_series().estimated_size()).sum();
    memory::admit(bytes, format_args!("the text of {} rows", grouped(columns.first().map_or(0, Column::len) as u64)))
}

/// For a column in a type that [`dtype_of`] gives.
pub fn to_values(column: &Column, ty: Type) -> Result<Vec<Value>> {
    fn each<T>(cells: impl Iterator<Item = Option<T>>, value: impl Fn(T) -> Value) -> Vec<Value> {
        cells.map(|cell| cell.map_or(Value::Null, &value)).collect()
    }
    admit_texts(std::slice::from_ref(column))?;
    let series = column.as_materialized_series();
    let physical = series.to_physical_repr();
    Ok(match series.dtype() {
        DataType::Null => vec![Value::Null; series.len()],
        DataType::Boolean => each(series.bool()?.iter(), Value::Boolean),
        DataType::Int64 => each(series.i64()?.iter(), Value::Integer),
        DataType::Float64 => each(series.f64()?.iter(), Value::Float),
        DataType::Float32 => each(series.f32()?.iter(), single_float),
        DataType::Decimal(_, scale) => {
            each(physical.i128()?.iter(), |units| Value::Decimal(Decimal { units, scale: *scale as u8 }))
        }
        DataType::String if ty == Type::Nested => each(series.str()?.iter(), |json| Value::Nested(json.to_owned())),
        DataType::String => each(series.str()?.iter(), |text| Value::Text(text.to_owned())),
        DataType::Date => each(physical.i32()?.iter(), Value::Date),
        DataType::Datetime(TimeUnit::Microseconds, _) => each(physical.i64()?.iter(), Value::Timestamp),
        DataType::Time => each(physical.i64()?.iter(), |nanos| Value::Time(nanos / 1000)),
        DataType::Binary => each(series.binary()?.iter(), |bytes| Value::Binary(bytes.to_vec())),
        other => return Err(Error::internal(format!("a column of the type {other} reached the engine"))),
    })
}

/// By way of its shortest spelling, so that 0.1 is not shown as 0.10000000149.
pub fn single_float(number: f32) -> Value {
    Value::Float(number.to_string().parse().unwrap_or(number.into()))
}

/// A timestamp or a time of day, with all its digits.
pub fn in_nanoseconds(nanos: i64, ty: Type) -> String {
    const PER_SECOND: i64 = 1_000_000_000;
    let micros = nanos.div_euclid(PER_SECOND) * MICROS_PER_SECOND;
    let seconds = if ty == Type::Time { Value::Time(micros) } else { Value::Timestamp(micros) };
    let fraction = format!(".{:09}", nanos.rem_euclid(PER_SECOND));
    format!("{seconds}{}", fraction.trim_end_matches('0').trim_end_matches('.'))
}
