//! Lists, structs and maps as JSON text.

use std::fmt::Write;

use polars::prelude::*;
use polars_arrow::array::{Array, Utf8ViewArray};
use polars_arrow::bitmap::Bitmap;

use crate::plan::{Decimal, JsonStyle, Type, Value, json_string};
use crate::source::shape::Shape;
use crate::source::values::{in_nanoseconds, single_float};

/// With a `shape`, structs get its members under its names, whatever the file has.
pub fn to_json(series: &Series, shape: Option<&Shape>) -> PolarsResult<StringChunked> {
    let writer = Writer::of(series, shape)?;
    let (mut texts, mut json) = (StringChunkedBuilder::new(PlSmallStr::EMPTY, series.len()), String::new());
    for row in 0..series.len() {
        json.clear();
        writer.push(&mut json, row);
        texts.append_option(Some(&json).filter(|json| *json != "null"));
    }
    Ok(texts.finish())
}

/// Writes the values of one array.
struct Writer {
    validity: Option<Bitmap>,
    values: Values,
}

enum Values {
    Absent,
    /// Each with its key, a colon and any comma before them.
    Struct(Vec<(String, Writer)>),
    List(Vec<i64>, Box<Writer>),
    Text(Utf8ViewArray),
    Integers(Vec<i64>),
    Other(Series),
}

impl Writer {
    const ABSENT: Self = Self { validity: None, values: Values::Absent };

    fn of(series: &Series, shape: Option<&Shape>) -> PolarsResult<Self> {
        let series = series.rechunk();
        let values = match series.dtype() {
            _ if series.is_empty() => Values::Absent,
            DataType::Struct(_) => Values::Struct(Self::members(&series.struct_()?.fields_as_series(), shape)?),
            DataType::Array(inner, _) => return Self::of(&series.cast(&DataType::List(inner.clone()))?, shape),
            DataType::List(_) => {
                let lists = series.list()?;
                let elements = Self::of(&lists.get_inner(), shape.and_then(Shape::element))?;
                Values::List(lists.downcast_as_array().offsets().as_slice().to_vec(), Box::new(elements))
            }
            DataType::String => Values::Text(series.str()?.downcast_as_array().clone()),
            DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64 => {
                Values::Integers(series.cast(&DataType::Int64)?.i64()?.downcast_as_array().values().as_slice().to_vec())
            }
            _ => Values::Other(series.clone()),
        };
        Ok(Self { validity: series.chunks().first().and_then(|chunk| Array::validity(&**chunk).cloned()), values })
    }

    fn members(fields: &[Series], shape: Option<&Shape>) -> PolarsResult<Vec<(String, Self)>> {
        let mut members = Vec::new();
        let mut add = |name: &str, writer| {
            let comma = if members.is_empty() { "" } else { "," };
            members.push((format!("{comma}{}:", json_string(name)), writer));
        };
        match shape {
            Some(Shape::Struct(children)) => {
                for child in children {
                    let field = fields.iter().find(|field| field.name().as_str() == child.stored_name);
                    add(&child.name, field.map_or(Ok(Self::ABSENT), |field| Self::of(field, Some(&child.shape)))?);
                }
            }
            _ => {
                for field in fields {
                    add(field.name(), Self::of(field, None)?);
                }
            }
        }
        Ok(members)
    }

    fn push(&self, json: &mut String, row: usize) {
        match &self.values {
            _ if self.validity.as_ref().is_some_and(|validity| !validity.get_bit(row)) => json.push_str("null"),
            Values::Absent => json.push_str("null"),
            Values::Struct(members) => {
                json.push('{');
                for (key, member) in members {
                    json.push_str(key);
                    member.push(json, row);
                }
                json.push('}');
            }
            Values::List(offsets, elements) => {
                json.push('[');
                for element in offsets[row]..offsets[row + 1] {
                    json.push_str(if element > offsets[row] { "," } else { "" });
                    elements.push(json, element as usize);
                }
                json.push(']');
            }
            Values::Text(texts) => match texts.value(row) {
                text if text.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) => {
                    json.push_str(&json_string(text))
                }
                text => json.extend(["\"", text, "\""]),
            },
            Values::Integers(numbers) => _ = write!(json, "{}", numbers[row]),
            Values::Other(series) => {
                json.push_str(&value(series.get(row).unwrap_or_default()).to_json(JsonStyle::SHOWN))
            }
        }
    }
}

fn value(value: AnyValue) -> Value {
    match value {
        AnyValue::Null => Value::Null,
        AnyValue::Boolean(flag) => Value::Boolean(flag),
        AnyValue::Binary(bytes) => Value::Binary(bytes.to_vec()),
        AnyValue::Date(days) => Value::Date(days),
        AnyValue::Time(nanos) if nanos % 1000 != 0 => Value::Text(in_nanoseconds(nanos, Type::Time)),
        AnyValue::Datetime(nanos, TimeUnit::Nanoseconds, _) if nanos % 1000 != 0 => {
            Value::Text(in_nanoseconds(nanos, Type::Timestamp))
        }
        AnyValue::Time(nanos) => Value::Time(nanos / 1000),
        AnyValue::Datetime(count, unit, _) => Value::Timestamp(match unit {
            TimeUnit::Nanoseconds => count / 1000,
            TimeUnit::Microseconds => count,
            TimeUnit::Milliseconds => count.saturating_mul(1000),
        }),
        AnyValue::Decimal(units, _, scale) => Value::Decimal(Decimal { units, scale: scale as u8 }),
        AnyValue::Float32(number) => single_float(number),
        AnyValue::Float64(number) => Value::Float(number),
        other if other.is_integer() => Value::Nested(other.to_string()),
        other => Value::Text(other.str_value().into_owned()),
    }
}
