//! Operations on the values of one row, with exactly the plan's meaning.

use chrono::{Datelike, Months, NaiveDate, NaiveTime, Timelike};

use crate::error::Message;
use crate::error::{Error, Result};
use crate::plan::{
    Arithmetic, CastMode, DatePart, Decimal, Expr, Function, MICROS_PER_DAY, Node, TimeUnit, Type, Value, Width,
    convert,
};

/// The value of the expression's top node, given those of its operands.
pub fn apply(expr: &Expr, operands: &[Value]) -> Result<Value> {
    if let Node::Call(function @ (Function::Greatest | Function::Least), _) = &expr.node {
        let present = operands.iter().filter(|value| !value.is_null());
        let order = |a: &&Value, b: &&Value| a.compare(b).unwrap_or(std::cmp::Ordering::Equal);
        let extreme = if *function == Function::Least { present.min_by(order) } else { present.max_by(order) };
        return Ok(extreme.cloned().unwrap_or_default());
    }
    if operands.iter().any(Value::is_null) {
        return Ok(Value::Null);
    }
    let result = match (&expr.node, operands) {
        (Node::Cast(operand, cast), [value]) => match convert::cast(value, expr.ty, cast.width) {
            None if cast.mode == CastMode::Try => Some(Value::Null),
            None => {
                let place =
                    operand.columns().first().map(|column| format!(" in '{}'", column.name)).unwrap_or_default();
                let target = match (cast.width, expr.ty) {
                    (Width::Bits(bits), _) => format!("a {bits}-bit integer"),
                    (Width::Digits(digits), Type::Decimal(scale)) => format!("DECIMAL({digits}, {scale})"),
                    (_, ty) => ty.to_string(),
                };
                let columns = operand.columns();
                let field = columns.first().filter(|_| columns.len() == 1).map(|column| column.name.as_str());
                let message =
                    Message::from("can't cast ").value(field, value.quoted()).text(format!("{place} to {target}"));
                return Err(Error::new(message).with_help("use TRY_CAST, or leave the row out with a filter"));
            }
            converted => converted,
        },
        (Node::Arithmetic(operator, ..), [left, right]) => arithmetic(*operator, left, right),
        (Node::Call(Function::Member(member), holder), [Value::Text(json) | Value::Nested(json)]) => {
            return crate::source::member_value(json, holder[0].ty, member, expr.ty);
        }
        (Node::Negate(_), [value]) => negated(value),
        (Node::Call(Function::Divisor, arguments), [divisor, _]) if divisor.as_f64() == Some(0.0) => {
            let place =
                arguments[0].columns().first().map(|column| format!(" ('{}')", column.name)).unwrap_or_default();
            return Err(Error::new(format!(
                "division by zero{place}, which is an error in the engine of `written_for`"
            ))
            .with_help("divide by NULLIF(divisor, 0), or leave the row out with a filter"));
        }
        (Node::Call(Function::Divisor, _), [divisor, _]) => Some(divisor.clone()),
        (Node::Call(Function::Quotient, _), [_, Value::Integer(0)]) => Some(Value::Null),
        (Node::Call(Function::Quotient, _), [Value::Integer(a), Value::Integer(b)]) => {
            a.checked_div(*b).map(Value::Integer)
        }
        (Node::Call(function, _), [Value::Text(text), rest @ ..]) => super::text::apply(function, text, rest),
        (Node::Call(function, _), [moment @ (Value::Date(_) | Value::Timestamp(_)), rest @ ..]) => {
            on_moment(function, moment, rest.first())
        }
        (Node::Call(function, _), [number, rest @ ..]) => on_number(function, number, rest.first(), expr.ty),
        _ => None,
    };
    result.ok_or_else(|| overflow(expr, operands))
}

fn overflow(expr: &Expr, operands: &[Value]) -> Error {
    let sign = match &expr.node {
        Node::Arithmetic(Arithmetic::Add, ..) => " + ",
        Node::Arithmetic(Arithmetic::Subtract, ..) => " - ",
        Node::Arithmetic(Arithmetic::Multiply, ..) => " * ",
        _ => ", ",
    };
    let values = operands.iter().map(Value::quoted).collect::<Vec<_>>().join(sign);
    let help = match operands.first() {
        Some(Value::Date(_) | Value::Timestamp(_)) => "leave the row out with a filter",
        _ if expr.ty == Type::Integer => "CAST an operand to DECIMAL(38, 0) or DOUBLE",
        _ => "CAST an operand to DOUBLE",
    };
    let message = Message::from("overflow: the result for ").value(None, values);
    Error::new(message.text(format!(" does not fit the type {}", expr.ty))).with_help(help)
}

fn arithmetic(operator: Arithmetic, left: &Value, right: &Value) -> Option<Value> {
    if operator == Arithmetic::Remainder && right.as_f64() == Some(0.0) {
        return Some(Value::Null);
    }
    Some(match (left, right) {
        (Value::Integer(a), Value::Integer(b)) => Value::Integer(match operator {
            Arithmetic::Add => a.checked_add(*b)?,
            Arithmetic::Subtract => a.checked_sub(*b)?,
            Arithmetic::Multiply => a.checked_mul(*b)?,
            Arithmetic::Divide => return None,
            Arithmetic::Remainder => a.wrapping_rem(*b),
        }),
        (Value::Decimal(a), Value::Decimal(b)) => Value::Decimal(match operator {
            Arithmetic::Add => a.checked_add(*b)?,
            Arithmetic::Subtract => a.checked_add(b.negated())?,
            Arithmetic::Multiply => a.checked_mul(*b)?,
            Arithmetic::Divide => return None,
            Arithmetic::Remainder => {
                let scale = a.scale.max(b.scale);
                Decimal::new(a.rescale(scale)?.units % b.rescale(scale)?.units, scale)?
            }
        }),
        (Value::Float(a), Value::Float(b)) if operator == Arithmetic::Remainder => Value::Float(a % b),
        _ => return None,
    })
}

fn negated(value: &Value) -> Option<Value> {
    match value {
        Value::Integer(number) => number.checked_neg().map(Value::Integer),
        Value::Decimal(decimal) => Some(Value::Decimal(decimal.negated())),
        other => other.as_f64().map(|number| Value::Float(-number)),
    }
}

fn on_number(function: &Function, number: &Value, second: Option<&Value>, ty: Type) -> Option<Value> {
    let float = number.as_f64()?;
    if *function == Function::Sign {
        return Some(Value::Integer(i64::from(float > 0.0) - i64::from(float < 0.0)));
    }
    let Some(exact) = number.as_decimal() else { return on_float(function, float, second).map(Value::Float) };
    let one = 10i128.pow(exact.scale.into());
    let result = match function {
        Function::Abs => Decimal { units: exact.units.abs(), ..exact },
        Function::Round(0..) => exact,
        Function::Round(places) => {
            let tens = Decimal { units: exact.units / one, scale: places.unsigned_abs() }.rescale(0)?;
            Decimal::new(tens.units.checked_mul(10i128.pow(places.unsigned_abs().into()))?, 0)?
        }
        Function::Truncate => Decimal::new(exact.units / one, 0)?,
        Function::Floor => Decimal::new(exact.units.div_euclid(one), 0)?,
        Function::Ceil => Decimal::new(-(-exact.units).div_euclid(one), 0)?,
        _ => return None,
    };
    convert::cast(&Value::Decimal(result), ty, Width::Full)
}

#[inline]
pub fn on_float(function: &Function, float: f64, second: Option<&Value>) -> Option<f64> {
    Some(match function {
        Function::Round(places) => {
            let factor = 10u128.pow(places.unsigned_abs().into()) as f64;
            let rounded =
                if *places < 0 { (float / factor).round() * factor } else { round_product(float, factor) / factor };
            if rounded.is_finite() { rounded } else { float }
        }
        Function::Truncate => float.trunc(),
        Function::Floor => float.floor(),
        Function::Ceil => float.ceil(),
        Function::Power => float.powf(second?.as_f64()?),
        Function::Sqrt => float.sqrt(),
        Function::Exp => float.exp(),
        Function::Ln => float.ln(),
        Function::Log10 => float.log10(),
        _ => return None,
    })
}

/// 2.675 is a little less in binary, so a product that only rounding has made a half must go down.
fn round_product(number: f64, factor: f64) -> f64 {
    let product = number * factor;
    let was_rounded_up = || number.mul_add(factor, -product) * number < 0.0;
    if product.fract().abs() == 0.5 && was_rounded_up() { product.trunc() } else { product.round() }
}

pub fn on_moment(function: &Function, moment: &Value, second: Option<&Value>) -> Option<Value> {
    let micros = moment.as_micros()?;
    let month_number =
        |moment: &Value| moment.as_datetime().map(|at| i64::from(at.year()) * 12 + i64::from(at.month0()));
    let of_datetime = |at: chrono::NaiveDateTime| at.and_utc().timestamp_micros();
    let result = match function {
        Function::Extract(part) => return extract(*part, moment).map(Value::Integer),
        Function::DateDiff(unit) => {
            let position = |moment: &Value| match (unit.months(), unit.micros()) {
                (Some(months), _) => Some(month_number(moment)?.div_euclid(months)),
                (_, size) => Some(moment.as_micros()?.div_euclid(size?.min(MICROS_PER_DAY))),
            };
            let steps = position(second?)?.checked_sub(position(moment)?)?;
            return Some(Value::Integer(if *unit == TimeUnit::Week { steps / 7 } else { steps }));
        }
        Function::WallClock(zone) => crate::plan::wall_clock(micros, *zone)?,
        Function::Instant(zone) => crate::plan::instant(micros, *zone)?,
        Function::DateTrunc(unit) => match (unit.months(), unit.micros()) {
            (Some(months), _) => {
                let first = month_number(moment)?.div_euclid(months) * months;
                let date = NaiveDate::from_ymd_opt(first.div_euclid(12) as i32, first.rem_euclid(12) as u32 + 1, 1)?;
                of_datetime(date.and_time(NaiveTime::MIN))
            }
            // 1970 began on a Thursday, three days into its week.
            (_, size) => micros - micros.checked_add(3 * MICROS_PER_DAY)?.rem_euclid(size?),
        },
        Function::DateAdd(unit) => {
            let Value::Integer(count) = second? else { return None };
            match (unit.months(), moment.as_datetime()?) {
                (Some(months), at) => {
                    let months = Months::new(count.checked_mul(months)?.unsigned_abs().try_into().ok()?);
                    of_datetime(if *count < 0 {
                        at.checked_sub_months(months)?
                    } else {
                        at.checked_add_months(months)?
                    })
                }
                (None, _) => micros.checked_add(count.checked_mul(unit.micros()?)?)?,
            }
        }
        _ => return None,
    };
    convert::cast(&Value::Timestamp(result), moment.ty(), Width::Full)
}

fn extract(part: DatePart, moment: &Value) -> Option<i64> {
    let at = moment.as_datetime()?;
    Some(i64::from(match part {
        DatePart::Year => return Some(at.year().into()),
        DatePart::Quarter => at.month0() / 3 + 1,
        DatePart::Month => at.month(),
        DatePart::Week => at.iso_week().week(),
        DatePart::Day => at.day(),
        DatePart::DayOfWeek => at.weekday().num_days_from_sunday(),
        DatePart::IsoDayOfWeek => at.weekday().number_from_monday(),
        DatePart::DayOfYear => at.ordinal(),
        DatePart::Hour => at.hour(),
        DatePart::Minute => at.minute(),
        DatePart::Second => at.second(),
    }))
}
