//! `CAST`, and the type names that the warehouses use.

use sqlparser::ast::DataType;

use super::binder::Binder;
use super::conversion::plain_cast;
use super::meaning::integer;
use super::parse::unsupported;
use super::typing::has_storage;
use crate::error::{Result, fail};
use crate::plan::convert::{self, Moment};
use crate::plan::{Cast, CastMode, Comparison, Decimal, Dialect, Expr, Function, Node, Storage, Type, Value, Width};

pub struct TypeNames {
    pub names: &'static [&'static str],
    pub ty: Type,
    width: Width,
    pub meaning: &'static str,
}

const fn named(names: &'static [&'static str], ty: Type, width: Width, meaning: &'static str) -> TypeNames {
    TypeNames { names, ty, width, meaning }
}

const ZONED: &[&str] = &["TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE", "TIMESTAMP_TZ", "TIMESTAMP_LTZ"];

pub const TYPES: &[TypeNames] = &[
    named(
        &["TEXT", "VARCHAR", "STRING", "CHARACTER VARYING", "NVARCHAR"],
        Type::Text,
        Width::Full,
        "text of any length",
    ),
    named(&["BIGINT", "INT64", "INT8", "LONG"], Type::Integer, Width::Full, "a 64-bit integer"),
    named(&["INTEGER", "INT", "INT4"], Type::Integer, Width::Bits(32), "a 32-bit integer"),
    named(&["SMALLINT", "INT2"], Type::Integer, Width::Bits(16), "a 16-bit integer"),
    named(&["TINYINT"], Type::Integer, Width::Bits(8), "an 8-bit integer"),
    named(&["DOUBLE", "DOUBLE PRECISION", "FLOAT", "FLOAT8", "FLOAT64"], Type::Float, Width::Full, "a 64-bit float"),
    named(&["DECIMAL", "NUMERIC", "DEC"], Type::Decimal(3), Width::Digits(18), "`(digits, places)`; alone, `(18, 3)`"),
    named(&["NUMBER"], Type::Decimal(0), Width::Full, "`(digits, places)`; alone, `(38, 0)`"),
    named(&["BIGNUMERIC", "BIGDECIMAL"], Type::Decimal(12), Width::Full, "`(digits, places)`; alone, `(38, 12)`"),
    named(&["BOOLEAN", "BOOL"], Type::Boolean, Width::Full, "from `true`, `t`, `yes`, `y`, `1` and their opposites"),
    named(&["DATE"], Type::Date, Width::Full, "from text written year first"),
    named(&["TIME"], Type::Time, Width::Full, "a time of day"),
    named(
        &["TIMESTAMP", "DATETIME", "TIMESTAMP_NTZ", "TIMESTAMP WITHOUT TIME ZONE"],
        Type::Timestamp,
        Width::Full,
        "in UTC; an offset in the text is dropped",
    ),
    named(ZONED, Type::Timestamp, Width::Full, "keeps the offset of a literal"),
];

impl Binder<'_> {
    pub(super) fn cast(&mut self, operand: Expr, target: &DataType, lenient: bool) -> Result<Expr> {
        let written = target.to_string().to_uppercase();
        let (name, sizes) = written.strip_suffix(')').and_then(|open| open.split_once('(')).unwrap_or((&written, ""));
        let Some(known) = TYPES.iter().find(|known| known.names.contains(&name.trim())) else {
            return Err(unsupported(format_args!("the type {written}")));
        };
        let length = sizes.trim().parse::<u32>().ok().map(|length| integer(length.into()));
        let sizes: Vec<Option<u8>> = sizes.split_terminator(',').map(|size| size.trim().parse().ok()).collect();
        let (ty, width) = match (known.ty, &sizes[..]) {
            (ty @ Type::Text, _) | (ty, []) => (ty, known.width),
            (Type::Decimal(_), [Some(digits @ 1..=Decimal::MAX_DIGITS)]) => (Type::Decimal(0), Width::Digits(*digits)),
            (Type::Decimal(_), [Some(digits @ 1..=Decimal::MAX_DIGITS), Some(scale)]) if scale <= digits => {
                (Type::Decimal(*scale), Width::Digits(*digits))
            }
            _ => return Err(unsupported(format_args!("the type {written}"))),
        };
        let is_bare = known.ty == Type::Decimal(3) && sizes.is_empty();
        let (ty, width) = match (ty, length) {
            _ if is_bare => self.bare_numeric(&operand)?.unwrap_or((ty, width)),
            (Type::Integer, _) if self.is_written_for(&[Dialect::Snowflake, Dialect::BigQuery]) => (ty, Width::Full),
            (Type::Text, Some(length)) if self.follows(&[Dialect::Postgres], "a cast to VARCHAR(n) cuts the text") => {
                return Ok(Expr::call(Function::Left, vec![self.as_text(operand)?, length], ty));
            }
            (Type::Text, Some(length))
                if lenient && self.follows(&[Dialect::Snowflake], "TRY_CAST to VARCHAR(n) is NULL for longer text") =>
            {
                let text = self.as_text(operand)?;
                let size = Expr::call(Function::Length, vec![text.clone()], Type::Integer);
                return Ok(text.only_where(Some(size.compare(Comparison::LessOrEqual, length))));
            }
            _ => (ty, width),
        };
        // Their TIMESTAMP is an instant, so it keeps an offset.
        let keeps_offset = known.names == ZONED
            || name == "TIMESTAMP" && self.is_written_for(&[Dialect::BigQuery, Dialect::Databricks]);
        let moment = operand.as_literal().and_then(Value::as_text).and_then(Moment::parse);
        if let Some(date) =
            operand.as_literal().and_then(Value::as_text).filter(|_| moment.is_some() && ty.is_temporal())
        {
            super::text_order::require_long_year(date)?;
        }
        match moment {
            Some(moment) if keeps_offset => return Ok(Expr::literal(moment.value()).widened(Type::Timestamp)),
            Some(moment)
                if moment.offset_micros != 0 && ty == Type::Timestamp && self.setting.written_for.is_none() =>
            {
                fail!(
                    "engines differ on the offset in a TIMESTAMP",
                    help = "write TIMESTAMPTZ, or give the time in UTC"
                )
            }
            None if known.names == ZONED && operand.ty == Type::Text => {
                fail!(
                    "only a valid literal can become {written}",
                    help = "read the column as a timestamp with read.types"
                )
            }
            _ => {}
        }
        let operand = self.as_engine_casts(operand, ty, lenient)?;
        let converted = self.converted(operand, ty, width, lenient)?;
        // There it turns an integer into a number whose quotient keeps its remainder, so it must stay to be seen.
        let is_written = matches!(&converted.node, Node::Cast(_, cast) if cast.mode != CastMode::Implicit);
        let must_stay = ty == Type::Decimal(0) && self.dialect() == Dialect::Postgres && !is_written;
        Ok(if must_stay { plain_cast(converted, ty, CastMode::Strict) } else { converted })
    }

    pub(super) fn converted(&mut self, operand: Expr, ty: Type, width: Width, lenient: bool) -> Result<Expr> {
        if ty == Type::Text {
            return self.as_text(operand);
        }
        if !convert::is_possible(operand.ty, ty) {
            fail!("{} can't be cast to {ty}", operand.ty);
        }
        if let Some(issue) = self.type_issue(&operand).filter(|issue| issue.is_ambiguous()) {
            return Err(issue.error());
        }
        if operand.ty == Type::Text && ty.is_temporal() {
            self.require_long_years(&operand)?;
        }
        self.promoted_dates.remove(&operand);
        if operand.ty == Type::Null || (operand.ty == ty && width == Width::Full) {
            return Ok(operand.widened(ty));
        }
        if let Some(value) = operand.as_literal().and_then(|value| convert::cast(value, ty, width)) {
            return Ok(Expr::new(Node::Literal(value), ty));
        }
        let mode = if lenient { CastMode::Try } else { CastMode::Strict };
        Ok(Expr::new(Node::Cast(Box::new(operand), Cast { mode, width }), ty))
    }

    pub(super) fn as_text(&self, operand: Expr) -> Result<Expr> {
        self.require_one_spelling([&operand])?;
        let operand = match operand.ty {
            Type::Text | Type::Null => return Ok(operand.widened(Type::Text)),
            Type::Binary | Type::Nested => {
                fail!("{} can't be cast to text", operand.ty, help = "make the column text in read.types")
            }
            Type::Timestamp if has_storage(&operand, Storage::Zoned) => {
                fail!(
                    "engines write a zoned timestamp as text differently",
                    help = "use EXTRACT, or CAST it to DATE first"
                )
            }
            Type::Float if has_storage(&operand, Storage::SingleFloat) => {
                fail!("engines write a 32-bit float as text differently", help = "CAST it to DECIMAL first")
            }
            Type::Date if self.is_promoted_date(&operand) => operand.widened(Type::Timestamp),
            _ => operand,
        };
        Ok(Expr::new(Node::Cast(Box::new(operand), Cast { mode: CastMode::Strict, width: Width::Full }), Type::Text))
    }

    fn is_promoted_date(&self, date: &Expr) -> bool {
        let inherits = |operand: &Expr| operand.ty == Type::Date && self.is_promoted_date(operand);
        self.promoted_dates.contains(date) || date.operands().into_iter().any(inherits)
    }
}
