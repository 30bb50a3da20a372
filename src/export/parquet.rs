//! Rows as Parquet, with no value lost.
//!
//! A warehouse's column can hold more than its type in rowcall does: Snowflake's integers have 38 digits, and
//! PostgreSQL's `NUMERIC` has any number of places, and NaN. So the first row group chooses each column's type, and a
//! later value that does not fit is an error.

use std::borrow::Cow;

use polars::prelude::{
    AnyValue, Column, DataFrame, IntoColumn, ParquetWriter, PolarsError, Series, TimeUnit, TimeZone,
};

use super::rows::{Export, is_instant};
use super::sink::Sink;
use crate::error::{Error, Message, Result, invalid};
use crate::outcome::Row;
use crate::plan::{Decimal, Field, MICROS_PER_DAY, Storage, Type, Value, Width, convert};
use crate::source::dtype_of;

/// A row group is written once it has this many cells.
const GROUP_CELLS: usize = 1_000_000;

pub fn write(export: &mut Export, out: &mut Sink) -> Result<()> {
    let fields = export.fields;
    let (mut unstarted, mut writer, mut stored) = (Some(out), None, Vec::new());
    let mut write_group = |rows: Vec<Row>| {
        if let Some(out) = unstarted.take() {
            stored = fields.iter().enumerate().map(|(index, field)| stored_as(field, cells(&rows, index))).collect();
            writer = Some(ParquetWriter::new(out).batched(frame(&stored, &[])?.schema()).map_err(failed)?);
        }
        let frame = frame(&stored, &rows)?;
        writer.iter_mut().try_for_each(|writer| writer.write_batch(&frame).map_err(failed))
    };
    let mut group = Vec::new();
    export.each_batch(|batch| {
        group.extend(batch);
        if group.len() * fields.len() >= GROUP_CELLS { write_group(std::mem::take(&mut group)) } else { Ok(()) }
    })?;
    write_group(group)?;
    for (field, stored) in fields.iter().zip(&stored) {
        if field.ty.name() != stored.ty.name() {
            let Field { name, ty, .. } = field;
            export
                .written
                .notes
                .push(format!("'{name}' is written as {}, since Parquet's {ty} can't hold all its values", stored.ty));
        }
    }
    writer.iter().try_for_each(|writer| writer.finish().map(drop).map_err(failed))
}

fn failed(error: PolarsError) -> Error {
    invalid!("can't write the rows as Parquet: {error}")
}

fn cells(rows: &[Row], column: usize) -> impl Iterator<Item = &Value> + Clone {
    rows.iter().map(move |row| &row.cells[column])
}

/// The field with its own type if that holds all these values, else with a wider one, else as text.
fn stored_as<'a>(field: &Field, values: impl Iterator<Item = &'a Value> + Clone) -> Field {
    let holds_all = |field: &Field| values.clone().all(|value| exactly(value, field).is_some());
    // Few readers know Parquet's NULL type.
    if field.ty != Type::Null && holds_all(field) {
        return field.clone();
    }
    let places = values.clone().filter_map(Value::as_decimal).map(|decimal| decimal.reduced().scale).max().unwrap_or(0);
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

fn frame(fields: &[Field], rows: &[Row]) -> Result<DataFrame> {
    let columns = fields.iter().enumerate().map(|(index, field)| column(field, cells(rows, index)));
    DataFrame::new(rows.len(), columns.collect::<Result<_>>()?).map_err(failed)
}

fn column<'a>(field: &Field, values: impl Iterator<Item = &'a Value>) -> Result<Column> {
    let fit = |value| exactly(value, field).ok_or_else(|| does_not_fit(value, field));
    let values = values.map(fit).collect::<Result<Vec<_>>>()?;
    let cells: Vec<AnyValue> = values.iter().map(|value| any_value(value)).collect();
    let dtype = dtype_of(field);
    let mut series =
        Series::from_any_values_and_dtype(field.name.as_str().into(), &cells, &dtype, false).map_err(failed)?;
    if series.null_count() != values.iter().filter(|value| value.is_null()).count() {
        return Err(Error::internal(format_args!("a value of '{}' would be written as NULL", field.name)));
    }
    if is_instant(field) && dtype.is_datetime() {
        series = series.to_physical_repr().into_owned().into_datetime(TimeUnit::Microseconds, Some(TimeZone::UTC));
    }
    Ok(series.into_column())
}

fn does_not_fit(value: &Value, field: &Field) -> Error {
    let Field { name, ty, .. } = field;
    let message = Message::from(format!("'{name}' has the value ")).value(Some(name), value.quoted());
    Error::new(message.text(format_args!(", which does not fit the Parquet {ty} column that holds its earlier rows")))
        .with_help("export the rows as CSV or JSON")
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
        let field = stored_as(&Field::new("n", ty), values.iter());
        let column = column(&field, values.iter()).unwrap();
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

    #[test]
    fn a_later_value_that_does_not_fit_is_an_error() {
        let error = column(&Field::new("n", Type::Integer), [number("9223372036854775808")].iter()).unwrap_err();
        assert!(error.to_string().contains("'n' has the value 9223372036854775808"), "{error}");
        assert!(!error.masked().to_string().contains("922"));
    }
}
