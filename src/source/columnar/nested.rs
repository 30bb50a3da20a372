//! Lists, structs and maps as JSON text.

use polars::prelude::*;

use crate::plan::{Decimal, Value};

pub fn to_json(series: &Series) -> PolarsResult<StringChunked> {
    let series = series.rechunk();
    let text = |value: AnyValue| {
        (!value.is_null()).then(|| {
            let mut json = String::new();
            push(&mut json, value);
            json
        })
    };
    Ok(series.iter().map(text).collect())
}

fn push(json: &mut String, value: AnyValue) {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    let shown = |value: Value| string(&value.to_string());
    let text = match value {
        AnyValue::Null => "null".to_owned(),
        AnyValue::List(items) | AnyValue::Array(items, _) => {
            json.push('[');
            for (index, item) in items.rechunk().iter().enumerate() {
                json.push_str(if index > 0 { "," } else { "" });
                push(json, item);
            }
            "]".to_owned()
        }
        AnyValue::Struct(_, _, fields) => {
            json.push('{');
            for (index, (field, member)) in fields.iter().zip(value._iter_struct_av()).enumerate() {
                json.extend([if index > 0 { "," } else { "" }, &string(field.name()), ":"]);
                push(json, member);
            }
            "}".to_owned()
        }
        AnyValue::Binary(bytes) => shown(Value::Binary(bytes.to_vec())),
        AnyValue::Date(days) => shown(Value::Date(days)),
        AnyValue::Time(nanos) => shown(Value::Time(nanos / 1000)),
        AnyValue::Datetime(count, unit, _) => shown(Value::Timestamp(match unit {
            TimeUnit::Nanoseconds => count / 1000,
            TimeUnit::Microseconds => count,
            TimeUnit::Milliseconds => count.saturating_mul(1000),
        })),
        AnyValue::Decimal(units, _, scale) => Decimal { units, scale: scale as u8 }.to_string(),
        AnyValue::Float32(number) if number.is_finite() => format!("{number:?}"),
        AnyValue::Float64(number) if number.is_finite() => format!("{number:?}"),
        other if other.is_integer() || other.is_boolean() => other.to_string(),
        other => string(&other.str_value()),
    };
    json.push_str(&text);
}
