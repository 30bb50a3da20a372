//! Takes a member out of JSON text, in the type that it was given.

use std::borrow::Cow;

use polars::prelude::{self as pl, Column, IntoColumn, IntoSeries, StringChunked};

use crate::error::{Error, Message, Result};
use crate::plan::convert::{self, Moment};
use crate::plan::{Access, Decimal, Member, Storage, Type, Value, Width};
use crate::source::json_text;
use crate::source::typing::to_utc;
use crate::text::shortened;

/// `holder` is `Text` for text that nobody has checked to be JSON, and otherwise `Nested`.
pub fn member_value(json: &str, holder: Type, member: &Member, ty: Type) -> Result<Value> {
    text_of(json, holder, member, ty)?.map_or(Ok(Value::Null), |text| typed(&text, member, ty))
}

/// The same for each row of a column.
pub fn member_column(column: &Column, holder: Type, member: &Member, ty: Type) -> Result<Column> {
    let name = pl::PlSmallStr::EMPTY;
    let texts = column.str()?.iter().map(|json| json.map_or(Ok(None), |json| text_of(json, holder, member, ty)));
    if matches!(ty, Type::Text | Type::Nested) {
        let mut builder = pl::StringChunkedBuilder::new(name, column.len());
        for text in texts {
            builder.append_option(text?);
        }
        let texts: StringChunked = builder.finish();
        return Ok(texts.into_column());
    }
    let values = texts.map(|text| text?.map_or(Ok(Value::Null), |text| typed(&text, member, ty)));
    macro_rules! gather {
        ($array:ty, $variant:pat => $cell:expr) => {
            values
                .map(|value| Ok(if let $variant = value? { Some($cell) } else { None }))
                .collect::<Result<$array>>()?
        };
    }
    let series = match ty {
        Type::Null | Type::Text | Type::Nested => pl::Series::new_null(name, column.len()),
        Type::Boolean => gather!(pl::BooleanChunked, Value::Boolean(flag) => flag).into_series(),
        Type::Integer => gather!(pl::Int64Chunked, Value::Integer(number) => number).into_series(),
        Type::Float => gather!(pl::Float64Chunked, Value::Float(number) => number).into_series(),
        Type::Decimal(scale) => gather!(pl::Int128Chunked, Value::Decimal(decimal) => decimal.units)
            .into_decimal_unchecked(Decimal::MAX_DIGITS.into(), scale.into())
            .into_series(),
        Type::Date => gather!(pl::Int32Chunked, Value::Date(days) => days).into_date().into_series(),
        Type::Timestamp => gather!(pl::Int64Chunked, Value::Timestamp(micros) => micros)
            .into_datetime(pl::TimeUnit::Microseconds, None)
            .into_series(),
        Type::Time => gather!(pl::Int64Chunked, Value::Time(micros) => micros * 1000).into_time().into_series(),
        Type::Binary => gather!(pl::BinaryChunked, Value::Binary(bytes) => bytes).into_series(),
    };
    Ok(series.into_column())
}

#[inline]
fn text_of<'a>(json: &'a str, holder: Type, member: &Member, ty: Type) -> Result<Option<Cow<'a, str>>> {
    if holder == Type::Text && !json_text::is_valid(json) {
        return if member.is_lenient { Ok(None) } else { Err(no_json(json)) };
    }
    let Some(written) = json_text::find(json, &member.path) else { return Ok(None) };
    let text = match written.as_bytes().first() {
        _ if member.access == Access::Json => Cow::Borrowed(written),
        None | Some(b'n') => return Ok(None),
        Some(b'{' | b'[') if member.access == Access::Scalar => return Ok(None),
        Some(b'{' | b'[') if holder == Type::Text => Cow::Owned(json_text::minified(written)),
        Some(b'"') => json_text::string(written).ok_or_else(|| no_json(written))?,
        // SQL engines keep a number, and not its spelling.
        Some(b'-' | b'0'..=b'9') if ty == Type::Text && written.contains(['.', 'e', 'E']) => {
            written.parse::<f64>().map_or(Cow::Borrowed(written), |number| Cow::Owned(format!("{number:?}")))
        }
        _ => Cow::Borrowed(written),
    };
    Ok((!member.nulls.iter().any(|null| null.as_text() == Some(&text))).then_some(text))
}

fn no_json(text: &str) -> Error {
    let message = Message::from("'").value(None, shortened(text, 60)).text("' is not JSON");
    Error::new(message).with_help("put TRY_PARSE_JSON round the text, or leave the row out with a filter")
}

#[inline]
fn typed(text: &str, member: &Member, ty: Type) -> Result<Value> {
    let value = match ty {
        Type::Text => Some(Value::Text(text.to_owned())),
        Type::Nested => Some(Value::Nested(text.to_owned())),
        Type::Integer if let Ok(number) = text.parse() => Some(Value::Integer(number)),
        Type::Float if let Ok(number) = fast_float2::parse(text) => Some(Value::Float(number)),
        Type::Timestamp => Moment::parse(text).and_then(|moment| moment.value().as_micros()).map(Value::Timestamp),
        Type::Binary => bytes(text, member.access).map(Value::Binary),
        _ => convert::cast(&Value::Text(text.to_owned()), ty, Width::Full),
    };
    match (value, member.storage) {
        (Some(value), _) if member.nulls.contains(&value) => Ok(Value::Null),
        (Some(Value::Timestamp(micros)), Storage::Local(zone)) => Ok(Value::Timestamp(to_utc(micros, zone))),
        (Some(value), _) => Ok(value),
        (None, _) => {
            let message = Message::from("the member '").value(None, shortened(text, 60));
            Err(Error::new(message.text(format_args!("' can't be read as {ty}"))))
        }
    }
}

/// A struct's bytes are written as they are shown: `0x00ff`.
fn bytes(text: &str, access: Access) -> Option<Vec<u8>> {
    let Some(digits) = text.strip_prefix("0x").filter(|_| access == Access::Struct) else { return Some(text.into()) };
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}
