//! Between Polars' columns and the plan's values.

use polars::chunked_array::ops::row_encode::{_get_rows_encoded, _get_rows_encoded_unordered};
use polars::prelude::*;
use polars_arrow::array::BinaryArray;

use crate::error::Result;
use crate::plan::{Decimal, Type, Value};
use crate::source::admit_texts;
pub use crate::source::to_values;

const DIGITS: usize = Decimal::MAX_DIGITS as usize;

/// Polars' own NULL type lacks many kernels, so booleans stand in for it.
pub fn dtype(ty: Type) -> DataType {
    if ty == Type::Null { DataType::Boolean } else { crate::source::dtype_of(&crate::plan::Field::new("", ty)) }
}

/// The values must be of the type, or NULL.
pub fn to_column(values: &[Value], ty: Type) -> Column {
    macro_rules! gather {
        ($array:ty, $variant:pat => $cell:expr) => {
            values.iter().map(|value| if let $variant = value { Some($cell) } else { None }).collect::<$array>()
        };
    }
    match ty {
        Type::Null | Type::Boolean => gather!(BooleanChunked, Value::Boolean(flag) => *flag).into_column(),
        Type::Integer => gather!(Int64Chunked, Value::Integer(number) => *number).into_column(),
        Type::Float => gather!(Float64Chunked, Value::Float(number) => *number).into_column(),
        Type::Decimal(scale) => gather!(Int128Chunked, Value::Decimal(decimal) => decimal.units)
            .into_decimal_unchecked(DIGITS, scale.into())
            .into_column(),
        Type::Text | Type::Nested => {
            gather!(StringChunked, Value::Text(text) | Value::Nested(text) => text.as_str()).into_column()
        }
        Type::Date => gather!(Int32Chunked, Value::Date(days) => *days).into_date().into_column(),
        Type::Timestamp => gather!(Int64Chunked, Value::Timestamp(micros) => *micros)
            .into_datetime(TimeUnit::Microseconds, None)
            .into_column(),
        Type::Time => gather!(Int64Chunked, Value::Time(micros) => micros * 1000).into_time().into_column(),
        Type::Binary => gather!(BinaryChunked, Value::Binary(bytes) => bytes.as_slice()).into_column(),
    }
}

pub fn indices(rows: Vec<IdxSize>) -> IdxCa {
    IdxCa::from_vec(PlSmallStr::EMPTY, rows)
}

/// Each row as bytes, which are equal where the rows are.
pub fn encoded(columns: &[Column]) -> Result<BinaryArray<i64>> {
    admit_texts(columns)?;
    Ok(_get_rows_encoded_unordered(columns)?.into_array())
}

/// Each row as bytes, which sort as the rows do.
pub fn encoded_in_order(columns: &[Column], descending: &[bool], nulls_last: &[bool]) -> Result<BinaryArray<i64>> {
    admit_texts(columns)?;
    Ok(_get_rows_encoded(columns, descending, nulls_last)?.into_array())
}

/// About how much memory the columns take.
pub fn held_bytes(columns: &[Column]) -> usize {
    // Polars' estimate leaves out the 16 bytes that each text has besides its characters.
    let views = |column: &Column| if column.dtype().is_string() { 16 * column.len() } else { 0 };
    columns.iter().map(|column| column.as_materialized_series().estimated_size() + views(column)).sum()
}

/// The rows' positions in sorted order. Ties keep their order.
pub fn sorted_order(keys: &[Column], descending: Vec<bool>, nulls_last: Vec<bool>) -> Result<Vec<IdxSize>> {
    let height = keys.first().map_or(0, Column::len);
    let named = keys.iter().enumerate().map(|(index, key)| key.clone().with_name(index.to_string().into()));
    let by: Vec<Expr> = (0..keys.len()).map(|index| col(index.to_string())).collect();
    let options = SortMultipleOptions { descending, nulls_last, maintain_order: true, ..Default::default() };
    let frame = DataFrame::new(height, named.collect())?.lazy().with_row_index("row", None);
    let sorted = frame.sort_by_exprs(by, options).select([col("row")]).collect()?;
    Ok(sorted.column("row")?.idx()?.into_no_null_iter().collect())
}
