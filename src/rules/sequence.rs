//! Numbers, dates or times that follow one another without a gap or a repeat.

use super::params::NULLS;
use super::plan::stated;
use super::{Context, Family, Fields, Params, Plan, Planner, Rule};
use crate::error::{Result, fail, invalid};
use crate::outcome::Dimension;
use crate::plan::{
    Arithmetic, DatePart, Decimal, Expr, Function, MICROS_PER_DAY, MICROS_PER_SECOND, Node, NullRows, PeerTest, Peers,
    Rows, Storage, Type, Value, Width, convert,
};
use crate::yaml::{Item, Key, Shape};

pub static SEQUENCE: Rule = Rule {
    name: "sequence",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Completeness,
    fields: Fields::One,
    filtered: true,
    keys: &[
        Key::optional(
            "step",
            Shape::Scalar,
            "A number, by default 1, or a span such as `15m`, `1d`, `3mo` or `1y`. Months and years go by the calendar, \
             whatever the day. For times without an offset, they and days go by the clocks of `read.timezone`, unlike `24h`.",
        ),
        NULLS,
    ],
    meaning: "In order of the field, each value is `step` after the one before. The row after a gap fails. Of rows with \
        one value, only the first can pass, in order of the key and then of the columns. With `group_by`, each group \
        is a sequence.",
    example: "field: invoice_number, step: 1",
    read,
};

#[derive(Clone, Copy)]
enum Step {
    Number(Decimal),
    Micros(i64),
    /// As many microseconds, but written in days or weeks.
    Days(i64),
    Months(i64),
}

impl Step {
    fn read(item: &Item) -> Result<Self> {
        let text = item.node.text().unwrap_or_default().trim();
        let count = |unit: &str| text.strip_suffix(unit)?.trim().parse::<u16>().ok().map(i64::from);
        let micros = || item.duration().ok()?.checked_mul(MICROS_PER_SECOND);
        let step = (Decimal::parse(text).map(|number| Self::Number(number.reduced())))
            .or(count("mo").or(count("y").map(|years| 12 * years)).map(Self::Months))
            .or_else(|| micros().map(if text.ends_with(['d', 'w']) { Self::Days } else { Self::Micros }));
        match step {
            Some(
                step @ (Self::Number(Decimal { units: 1.., .. })
                | Self::Micros(1..)
                | Self::Days(1..)
                | Self::Months(1..)),
            ) => Ok(step),
            _ => Err(item.expected("a number above 0, or a span such as 15m, 1d, 3mo or 1y")),
        }
    }

    /// The value to put in order, and the step as [`PeerTest::Step`] takes it.
    fn along(self, context: &Context) -> Result<(Expr, Value)> {
        let fallback = if matches!(self, Self::Number(_)) { Type::Integer } else { Type::Timestamp };
        let is_ordered = |ty: Type| ty.is_numeric() || ty.is_temporal();
        let (field, name) =
            (context.typed("a numeric, date or timestamp field", is_ordered, fallback)?, context.name());
        // A local day is not always 24 hours long.
        let is_by_calendar = matches!(self, Self::Days(_) | Self::Months(_));
        let field = match context.subjects[0].field.storage {
            Storage::Local(zone) if is_by_calendar => {
                Expr::call(Function::WallClock(zone), vec![field], Type::Timestamp)
            }
            _ => field,
        };
        Ok(match (self, field.ty) {
            (Self::Number(step), ty) if ty.is_numeric() => {
                let step_type = if step.scale == 0 { Type::Integer } else { Type::Decimal(step.scale) };
                let ty = ty.common(step_type).unwrap_or(ty);
                let step = convert::cast(&Value::Decimal(step), ty, Width::Full);
                (
                    field.widened(ty),
                    step.ok_or_else(|| invalid!("the step is too large for '{name}'", help = "lower it"))?,
                )
            }
            (Self::Micros(micros) | Self::Days(micros), Type::Date) if micros % MICROS_PER_DAY == 0 => {
                (field, Value::Integer(micros / MICROS_PER_DAY))
            }
            (Self::Micros(micros) | Self::Days(micros), Type::Timestamp) => (field, Value::Integer(micros)),
            (Self::Months(months), Type::Date | Type::Timestamp) => (month_number(&field), Value::Integer(months)),
            (_, Type::Date) => {
                fail!("'{name}' is a date, so its step is whole days", help = "write one such as step: 1d")
            }
            (_, Type::Timestamp) => {
                fail!("'{name}' is a timestamp, so its step is a span", help = "write one such as step: 1h")
            }
            _ => fail!("'{name}' is {}, so its step is a number", field.ty, help = "write one such as step: 1"),
        })
    }
}

fn month_number(moment: &Expr) -> Expr {
    let part = |part| Expr::call(Function::Extract(part), vec![moment.clone()], Type::Integer);
    let calculate = |operator, a, b| Expr::new(Node::Arithmetic(operator, Box::new(a), Box::new(b)), Type::Integer);
    let years = calculate(Arithmetic::Multiply, part(DatePart::Year), Expr::literal(Value::Integer(12)));
    calculate(Arithmetic::Add, years, part(DatePart::Month))
}

fn read(params: &Params) -> Result<Planner> {
    let step = params.item.read("step", Step::read)?.unwrap_or(Step::Number(Decimal::whole(1)));
    let typed = params.item.read("step", Item::text)?.unwrap_or_else(|| "1".to_owned());
    let nulls = if params.nulls_fail()? { NullRows::All } else { NullRows::None };
    Ok(Box::new(move |context| {
        let (value, step) = step.along(context)?;
        let peers = Peers { groups: Vec::new(), keys: Vec::new(), value, test: PeerTest::Step(step), nulls };
        let fault = format!("not {typed} after the one before");
        let rows = Rows::UnlikePeers(Box::new(peers));
        Ok(Plan::Rows(context.row_plan(rows, format!("have a value that is {fault}"), move |cells| match cells {
            [(name, Value::Null)] => format!("The field '{name}' has no value assigned"),
            _ => format!("{}, which is {fault}", stated(cells)),
        })))
    }))
}
