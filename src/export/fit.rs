//! Values as Parquet columns, with none lost.
//!
//! A warehouse's column can hold more than its type in rowcall does: Snowflake's integers have 38 digits, and
//! PostgreSQL's `NUMERIC` has any number of places, and NaN. Such a column gets a wider type, or else text.

use std::borrow::Cow;

use polars::prelude::{AnyValue, Series, TimeUnit, TimeZone};

use crate::error::{Error, Result};
use crate::plan::{Decimal, Field, MICROS_PER_DAY, Storage, Type, Value, Width, convert};
use crate::source::dtype_of;

/// The field with its own type if that holds all these values, else with a wider one, else as text.
pub fn stored_as(field: &Field, values: &[Value]) -> Field {
    let holds_all = |field: &Field| values.iter().all(|value| exactly(value, field).is_some());
    // Few readers know Parquet's NULL type.
    if field.ty != Type::Null && holds_all(field) {
        return field.clone();
    }
    let places = values.iter().filter_map(Value::as_decimal).map(|decimal| decimal.reduced().scale).max().unwrap_or(0);
    let wider = match field.ty {
        Type::Integer => Type::Decimal(places),
        Type::Decimal(scale) => Type::Decimal(scale.max(places)),
        Type::Float => Type::Float,
        _ => Type::Text,
    };
    Some(Field::new(&field.name, wider)).filter(holds_all).unwrap_or_else(|| Field::new(&field.name, Type::Text))
}

/// The same value in the field's type, if it has one there.
fn exactly<'a>(value: &'a Value, field: &Field) -> Option<Cow<'a, Value>> {
    match (value, field.ty) {
        (Value::Null, _) | (Value::Text(_) | Value::Nested(_), Type::Text | Type::Nested) => Some(Cow::Borrowed(value)),
        (_, Type::Text | Type::Nested) => Some(Cow::Owned(Value::Text(value.to_string()))),
        (Value::Decimal(decimal), _) if !decimal.fits(Decimal::MAX_DIGITS) => None,
        (Value::Time(MICROS_PER_DAY..), _) => None,
        (Value::Float(number), Type::Float) if field.storage == Storage::SingleFloat => {
            is_single(*number).then_some(Cow::Borrowed(value))
        }
        (_, ty) if value.ty() == ty => Some(Cow::Borrowed(value)),
        (Value::Float(_), _) => None,
        (_, ty) => {
            let converted = convert::cast(value, ty, Width::Full)?;
            converted.compare(value)?.is_eq().then_some(Cow::Owned(converted))
        }
    }
}

/// Whether it is a 32-bit float, or the shortest spelling of one.
fn is_single(number: f64) -> bool {
    let single = number as f32;
    number.is_nan() || f64::from(single) == number || single.to_string().parse() == Ok(number)
}

/// The field is one that [`stored_as`] gave for these values.
pub fn to_series(field: &Field, values: &[Value]) -> Result<Series> {
    let values: Vec<_> = values.iter().map(|value| exactly(value, field).unwrap_or(Cow::Borrowed(value))).collect();
    let cells: Vec<AnyValue> = values.iter().map(|value| any_value(value)).collect();
    let dtype = dtype_of(field);
    let series = Series::from_any_values_and_dtype(field.name.as_str().into(), &cells, &dtype, false)?;
    if series.null_count() != values.iter().filter(|value| value.is_null()).count() {
        return Err(Error::internal(format_args!("a value of '{}' would be written as NULL", field.name)));
    }
    if field.storage == Storage::Zoned && dtype.is_datetime() {
        return Ok(series.to_physical_repr().into_owned().into_datetime(TimeUnit::Microseconds, Some(TimeZone::UTC)));
    }
    Ok(series)
}

fn any_value(value: &Value) -> AnyValue<'_> {
    match value {
        Value::Null => AnyValue::Null,
        Value::Masked(value) => any_value(value),
        Value::Boolean(flag) => AnyValue::Boolean(*flag),
        Value::Integer(number) => AnyValue::Int64(*number),
        Value::Decimal(decimal) => AnyValue::Decimal(decimal.units, 38, decimal.scale.into()),
        Value::Float(number) => AnyValue::Float64(*number),
        Value::Text(text) | Value::Nested(text) => AnyValue::String(text),
        Value::Date(days) => AnyValue::Date(*days),
        Value::Timestamp(micros) => AnyValue::Datetime(*micros, TimeUnit::Microseconds, None),
        Value::Time(micros) => AnyValue::Time(micros * 1000),
        Value::Binary(bytes) => AnyValue::Binary(bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Value {
        match (text.parse(), Decimal::parse(text)) {
            (Ok(integer), _) => Value::Integer(integer),
            (_, Some(decimal)) => Value::Decimal(decimal),
            _ => Value::Float(text.parse().unwrap()),
        }
    }

    /// The column's type, and what it holds.
    fn written(ty: Type, numbers: &[&str]) -> (Type, Vec<String>) {
        let values: Vec<Value> = numbers.iter().map(|text| number(text)).collect();
        let field = stored_as(&Field::new("n", ty), &values);
        let column = to_series(&field, &values).unwrap();
        (field.ty, (0..column.len()).map(|row| column.get(row).unwrap().str_value().into_owned()).collect())
    }

    #[test]
    fn a_column_widens_until_it_holds_every_value() {
        for (ty, numbers, stored) in [
            (Type::Integer, ["1", "9223372036854775807"], Type::Integer),
            (Type::Integer, ["1", "9223372036854775808"], Type::Decimal(0)),
            (Type::Decimal(2), ["1.50000", "0.12345"], Type::Decimal(5)),
            (Type::Decimal(2), ["1.50", "NaN"], Type::Text),
            (Type::Decimal(12), ["0.000000000001", "123456789012345678901234567890"], Type::Text),
        ] {
            assert_eq!(written(ty, &numbers), (stored, numbers.map(str::to_owned).to_vec()));
        }
    }
}
