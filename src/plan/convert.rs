//! What a cast does to one value. DuckDB's conversions are the model.

use std::sync::LazyLock;

use chrono::{NaiveDate, NaiveTime};
use regex::Regex;

use super::{Decimal, MICROS_PER_DAY, MICROS_PER_SECOND, Type, Value, Width};

pub fn is_possible(from: Type, to: Type) -> bool {
    let is_number_like = |ty: Type| ty.is_numeric() || ty == Type::Boolean;
    match (from, to) {
        _ if from == to => true,
        (Type::Null, _) => true,
        (Type::Binary | Type::Nested, _) | (_, Type::Binary | Type::Nested) => false,
        (Type::Text, _) | (_, Type::Text) | (Type::Timestamp, Type::Time) => true,
        _ => (is_number_like(from) && is_number_like(to)) || (from.is_temporal() && to.is_temporal()),
    }
}

/// `None` where the value does not convert.
pub fn cast(value: &Value, to: Type, width: Width) -> Option<Value> {
    let converted = match (value, to) {
        (Value::Null, _) => return Some(Value::Null),
        (Value::Float(number), Type::Text) => Value::Text(float_text(*number)),
        (_, Type::Text) => Value::Text(value.to_string()),
        (Value::Text(text), _) => from_text(text, to)?,
        _ if value.ty() == to => value.clone(),
        (Value::Boolean(flag), _) => return cast(&Value::Integer((*flag).into()), to, width),
        (_, Type::Boolean) => Value::Boolean(value.as_f64()? != 0.0),
        (_, Type::Float) => Value::Float(value.as_f64()?),
        (Value::Float(number), Type::Integer) => Value::Integer(whole(number.round_ties_even())?.try_into().ok()?),
        (Value::Float(number), Type::Decimal(scale)) => {
            Value::Decimal(Decimal::new(whole((number * 10f64.powi(scale.into())).round())?, scale)?)
        }
        (_, Type::Integer) => Value::Integer(value.as_decimal()?.rescale(0)?.units.try_into().ok()?),
        (_, Type::Decimal(scale)) => Value::Decimal(value.as_decimal()?.rescale(scale)?),
        (_, Type::Timestamp) => Value::Timestamp(value.as_micros()?),
        (_, Type::Date) => Value::Date(value.as_micros()?.div_euclid(MICROS_PER_DAY).try_into().ok()?),
        (_, Type::Time) => Value::Time(value.as_micros()?.rem_euclid(MICROS_PER_DAY)),
        _ => return None,
    };
    let fits = match (&converted, width) {
        (Value::Integer(number), Width::Bits(bits @ ..64)) => (-(1 << (bits - 1))..1 << (bits - 1)).contains(number),
        (Value::Decimal(decimal), Width::Digits(digits)) => decimal.fits(digits),
        _ => true,
    };
    fits.then_some(converted)
}

/// A number as written, in the narrowest type that holds it exactly.
pub fn number(text: &str) -> Option<Value> {
    if let Ok(integer) = text.parse() {
        return Some(Value::Integer(integer));
    }
    let exact = Decimal::parse(text).filter(|_| !text.contains(['e', 'E'])).map(Value::Decimal);
    exact.or_else(|| text.parse().ok().map(Value::Float))
}

/// A date and time as written.
pub struct Moment {
    /// The wall clock, in microseconds since 1970.
    pub local: i64,
    pub offset_micros: i64,
    pub has_time: bool,
}

impl Moment {
    /// A pattern for an offset other than 0, after a clock.
    pub const OFFSET: &str = r":[0-9.]+ *[+-]0*:?0*[1-9]";

    /// Year first, as in `2025-12-01`, `2025/12/1 9:30` or `2025-12-01T09:30:00.5+01:00`.
    pub fn parse(text: &str) -> Option<Self> {
        static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
            let date = r"([0-9]{1,6})([-/ \\])([0-9]{1,2})([-/ \\])([0-9]{1,2})";
            let zone = r"(?:Z| UTC|([-+])([0-9]{2})(?::?([0-9]{2}))?)?";
            Regex::new(&format!("^{date}(?:(?:T| +)([0-9:.]+){zone})?$")).expect("the pattern is valid")
        });
        let parts = SHAPE.captures(text.trim_ascii()).filter(|parts| parts[2] == parts[4])?;
        let part = |index| parts.get(index).map_or(Some(0), |digits| digits.as_str().parse::<u32>().ok());
        let date = NaiveDate::from_ymd_opt(part(1)? as i32, part(3)?, part(5)?)?;
        let time = parts.get(6).map_or(Some(0), |clock| time_of_day(clock.as_str()))?;
        let sign = if parts.get(7).is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
        Some(Self {
            local: date.and_time(NaiveTime::MIN).and_utc().timestamp_micros() + time,
            offset_micros: sign * i64::from(part(8)? * 60 + part(9)?) * 60 * MICROS_PER_SECOND,
            has_time: parts.get(6).is_some(),
        })
    }

    /// A date, or the instant in UTC.
    pub fn value(&self) -> Value {
        if self.has_time {
            Value::Timestamp(self.local - self.offset_micros)
        } else {
            Value::Date(self.local.div_euclid(MICROS_PER_DAY) as i32)
        }
    }
}

fn time_of_day(text: &str) -> Option<i64> {
    let (clock, fraction) = text.split_once('.').unwrap_or((text, ""));
    let part = |digits: &str| digits.parse::<u8>().ok().filter(|_| digits.len() <= 2).map(i64::from);
    let (hour, minute, second) = match clock.split(':').collect::<Vec<_>>()[..] {
        [hour, minute] if fraction.is_empty() => (part(hour)?, part(minute)?, 0),
        [hour, minute, second] => (part(hour)?, part(minute)?, part(second)?),
        _ => return None,
    };
    let micros: u32 = format!("{fraction:0<6}").get(..6)?.parse().ok()?;
    let total = (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + i64::from(micros);
    (minute < 60 && second < 60 && total <= MICROS_PER_DAY).then_some(total)
}

fn from_text(text: &str, to: Type) -> Option<Value> {
    if to == Type::Boolean {
        let among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let truth = among(["true", "t", "yes", "y", "1"]);
        return (truth || among(["false", "f", "no", "n", "0"])).then_some(Value::Boolean(truth));
    }
    let is_space = |character| matches!(character, ' ' | '\t'..='\r');
    // DuckDB expects a time after a date and a space.
    if to == Type::Timestamp && text.ends_with(is_space) && !text.contains(':') {
        return None;
    }
    let text = text.trim_matches(is_space);
    match to {
        Type::Float => without_separators(text)?.parse().ok().map(Value::Float),
        Type::Integer => {
            text.parse().ok().or_else(|| radix_integer(text)).map(Value::Integer).or_else(|| {
                cast(&Value::Decimal(long_decimal(&without_separators(text)?)?), Type::Integer, Width::Full)
            })
        }
        Type::Decimal(scale) => long_decimal(&without_separators(text)?)?.rescale(scale).map(Value::Decimal),
        Type::Time => {
            time_of_day(text).or_else(|| Some(Moment::parse(text)?.local.rem_euclid(MICROS_PER_DAY))).map(Value::Time)
        }
        _ => cast(&Value::Timestamp(Moment::parse(text)?.local), to, Width::Full),
    }
}

/// Digits past the 38th can only be in the fraction, where they are about to be rounded away.
fn long_decimal(text: &str) -> Option<Decimal> {
    let plain_fraction = text
        .split_once('.')
        .is_some_and(|(whole, fraction)| whole.len() < 37 && fraction.bytes().all(|digit| digit.is_ascii_digit()));
    Decimal::parse(text).or_else(|| Decimal::parse(text.get(..39).filter(|_| plain_fraction)?))
}

fn radix_integer(text: &str) -> Option<i64> {
    let radix = match text.get(..2)? {
        "0x" | "0X" => 16,
        "0b" | "0B" => 2,
        _ => return None,
    };
    u64::from_str_radix(&text[2..], radix).ok().filter(|_| !text.contains('+'))?.try_into().ok()
}

/// `1_000` is 1000, but an underscore must stand between digits.
fn without_separators(text: &str) -> Option<std::borrow::Cow<'_, str>> {
    if !text.contains('_') {
        return Some(text.into());
    }
    let digit = |index: usize| text.as_bytes().get(index).is_some_and(u8::is_ascii_digit);
    let placed = text.match_indices('_').all(|(index, _)| index > 0 && digit(index - 1) && digit(index + 1));
    placed.then(|| text.replace('_', "").into())
}

fn whole(number: f64) -> Option<i128> {
    (number.abs() < 1e38).then_some(number as i128)
}

fn float_text(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    match text.split_once('e').and_then(|(mantissa, exponent)| Some((mantissa, exponent.parse::<i32>().ok()?))) {
        Some((mantissa, exponent)) => format!("{mantissa}e{exponent:+03}"),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, to: Type) -> String {
        cast(&Value::Text(text.into()), to, Width::Full).map_or("refused".into(), |value| value.to_string())
    }

    #[test]
    fn text_becomes_numbers() {
        let integers = [" 12 ", "1.5", "-1.5", "1e2", "0x1F", "1_000", "_1", "", "1 2", "9223372036854775808"];
        let expected = ["12", "2", "-2", "100", "31", "1000", "refused", "refused", "refused", "refused"];
        assert_eq!(integers.map(|text| read(text, Type::Integer)), expected);
        assert_eq!(read("1.005", Type::Decimal(2)), "1.01");
        assert_eq!(read("Infinity", Type::Float), "inf");
    }

    #[test]
    fn text_becomes_dates_and_drops_its_offset() {
        assert_eq!(read("2025/1/2", Type::Date), "2025-01-02");
        assert_eq!(read("2025-02-30", Type::Date), "refused");
        assert_eq!([Type::Date, Type::Timestamp].map(|to| read("2024-02-29 ", to)), ["2024-02-29", "refused"]);
        assert_eq!(read("2025-01-02T10:00:00.25+02:00", Type::Timestamp), "2025-01-02 10:00:00.25");
        assert_eq!(Moment::parse("2025-01-02T10:00+02:00").unwrap().value().to_string(), "2025-01-02 08:00:00");
    }

    #[test]
    fn floats_round_to_even_and_print_like_duckdb() {
        assert_eq!(cast(&Value::Float(2.5), Type::Integer, Width::Full), Some(Value::Integer(2)));
        assert_eq!(cast(&Value::Float(f64::NAN), Type::Integer, Width::Full), None);
        assert_eq!(cast(&Value::Integer(128), Type::Integer, Width::Bits(8)), None);
        assert_eq!([1e15, 1e16, 1.5e-5, f64::NAN].map(float_text), ["1000000000000000.0", "1e+16", "1.5e-05", "nan"]);
    }
}
