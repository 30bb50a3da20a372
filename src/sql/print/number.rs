//! Arithmetic, and the functions on numbers.

use super::Printer;
use super::expr::{before_widening, integer, is_null};
use super::fragment::{Level, Sql, atom, sql};
use super::literal::loose_float;
use crate::error::Result;
use crate::plan::{AggregateFunction, Arithmetic, Dialect, Expr, Function, Node, Storage, Type, Value, Width};

impl Printer<'_> {
    pub(super) fn arithmetic(&self, whole: &Expr, operator: Arithmetic, left: &Expr, right: &Expr) -> Result<Sql> {
        let divisor = right.as_literal().and_then(Value::as_f64);
        let divides = matches!(operator, Arithmetic::Divide | Arithmetic::Remainder);
        if is_null(left) || is_null(right) || divides && divisor == Some(0.0) && left.columns().is_empty() {
            return self.literal(&Value::Null, whole.ty);
        }
        let is_whole = |expr: &Expr| match expr.as_literal() {
            Some(Value::Float(number)) => number.fract() == 0.0 && number.abs() < 1e9,
            _ => before_widening(expr).ty == Type::Integer,
        };
        let (a, mut b) = match whole.ty {
            Type::Float
                if operator == Arithmetic::Divide
                    && self.syntax.traits().divides_integers_as_floats
                    && is_whole(left)
                    && is_whole(right) =>
            {
                (self.loose(left)?, self.loose(right)?)
            }
            Type::Integer if !divides && !is_small(whole) && !is_wide(right) => (self.wide(left)?, self.expr(right)?),
            Type::Decimal(_) => {
                let (a, b) = self.pair(left, right)?;
                self.syntax.decimal_operands(whole, operator, [(left, a), (right, b)])?
            }
            _ => self.pair(left, right)?,
        };
        if divides && divisor.is_none_or(|divisor| divisor == 0.0) {
            b = atom!("NULLIF({b}, 0)");
        }
        Ok(match operator {
            Arithmetic::Add => sql!(Sum, "{} + {}", a.term(), b.factor()),
            Arithmetic::Subtract => sql!(Sum, "{} - {}", a.term(), b.factor()),
            Arithmetic::Multiply => sql!(Product, "{} * {}", a.factor(), b.at(Level::Signed)),
            Arithmetic::Divide => sql!(Product, "{} / {}", a.factor(), b.at(Level::Signed)),
            Arithmetic::Remainder if whole.ty == Type::Float && !self.syntax.traits().has_float_remainder => {
                return self.refuse("the remainder (% or MOD) of a float");
            }
            Arithmetic::Remainder => self.remainder(&a, &b),
        })
    }

    pub(super) fn remainder(&self, a: &Sql, b: &Sql) -> Sql {
        if self.is(Dialect::BigQuery) {
            atom!("MOD({a}, {b})")
        } else {
            sql!(Product, "{} % {}", a.factor(), b.at(Level::Signed))
        }
    }

    pub(super) fn negation(&self, operand: &Expr) -> Result<Sql> {
        Ok(sql!(Signed, "-{}", self.wide_unless_small(operand)?.tight()))
    }

    fn wide_unless_small(&self, operand: &Expr) -> Result<Sql> {
        if is_small(operand) { self.expr(operand) } else { self.wide(operand) }
    }

    /// An integer in 64 bits, and any other number as it is.
    fn wide(&self, operand: &Expr) -> Result<Sql> {
        let sql = self.expr(operand)?;
        if operand.ty != Type::Integer || is_wide(operand) || !self.syntax.traits().has_narrow_numbers {
            return Ok(sql);
        }
        self.plain_cast(&sql, Type::Integer)
    }

    /// An integer where some engines want 32 bits, such as a position in a text.
    pub(super) fn count(&self, count: &Expr) -> Result<Sql> {
        let sql = self.expr(count)?;
        let is_narrow = integer(count).is_some_and(|count| i32::try_from(count).is_ok())
            || is_small(count) && !count.contains(&|expr| matches!(expr.node, Node::Call(Function::Extract(_), _)));
        Ok(if is_narrow || !self.syntax.traits().has_narrow_numbers { sql } else { atom!("CAST({sql} AS INTEGER)") })
    }

    pub(super) fn number_function(&self, function: &Function, arguments: &[Expr], ty: Type) -> Result<Sql> {
        let operand = &arguments[0];
        if *function == Function::Abs {
            return Ok(atom!("ABS({})", self.wide_unless_small(operand)?));
        }
        let x = self.expr(operand)?;
        Ok(match function {
            Function::IsNan => self.syntax.is_nan(&x),
            Function::Sign if self.is(Dialect::DuckDb) => atom!("SIGN({x})"),
            Function::Sign if may_be_nan(operand) => {
                let sign = self.plain_cast(&atom!("SIGN({x})"), Type::Integer)?;
                atom!("CASE WHEN {} THEN 0 ELSE {sign} END", self.syntax.is_nan(&x))
            }
            Function::Sign => self.plain_cast(&atom!("SIGN({x})"), Type::Integer)?,
            Function::Round(places) if ty == Type::Float => self.round_float(&x, *places),
            Function::Round(0..) | Function::Truncate | Function::Floor | Function::Ceil
                if operand.ty == Type::Integer =>
            {
                x
            }
            Function::Round(places) if ty == Type::Integer && self.is(Dialect::BigQuery) => {
                atom!("CAST(ROUND(CAST({x} AS NUMERIC), {places}) AS INT64)")
            }
            Function::Round(0) => atom!("ROUND({x})"),
            Function::Round(places) => atom!("ROUND({}, {places})", self.wide(operand)?),
            Function::Truncate => self.syntax.to_whole("TRUNC", &x, ty),
            Function::Floor => self.syntax.to_whole("FLOOR", &x, ty),
            Function::Ceil => self.syntax.to_whole("CEIL", &x, ty),
            Function::Power => self.power(operand, &arguments[1])?,
            Function::Sqrt => self.total(atom!("SQRT({x})"), operand, &x, false),
            Function::Ln => self.total(atom!("LN({x})"), operand, &x, true),
            Function::Log10 if self.is(Dialect::Snowflake) => self.total(atom!("LOG(10, {x})"), operand, &x, true),
            Function::Log10 => self.total(atom!("LOG10({x})"), operand, &x, true),
            _ => atom!("EXP({x})"),
        })
    }

    /// By the float's exact value: 2.675 is a little less than that, and rounds down.
    fn round_float(&self, x: &Sql, places: i8) -> Sql {
        match places {
            0 => self.syntax.round_half_away(x),
            _ if self.is(Dialect::DuckDb) => atom!("ROUND({x}, {places})"),
            ..0 | 16.. => self.round_scaled(x, places),
            _ => {
                let (factor, scale) = (x.factor(), 10i64.pow(places.unsigned_abs().into()));
                // Scaling can round up to a half. Taking powers of two from the product is exact, and shows if it did.
                let (mut error, mut rest) = (String::new(), scale);
                while rest != 0 {
                    let power = rest.signum() << (rest.abs() as f64).log2().round() as u32;
                    error = match error.is_empty() {
                        true => format!("{factor} * {power} - {factor} * {scale}"),
                        false => format!("{error} {} {factor} * {}", if power < 0 { '-' } else { '+' }, power.abs()),
                    };
                    rest -= power;
                }
                let scaled = sql!(Product, "{factor} * {scale}");
                let is_half = match self.syntax.traits().has_float_remainder {
                    true => format!("ABS({scaled}) % 1 = 0.5"),
                    false => format!("ABS({scaled}) - FLOOR(ABS({scaled})) = 0.5"),
                };
                let is_short = format!("{is_half} AND ({error}) * {} < 0", x.at(Level::Signed));
                let (down, usual) = (format!("{scaled} - SIGN({x}) / 2"), self.round_float(&scaled, 0));
                sql!(Product, "CASE WHEN {is_short} THEN {down} ELSE {usual} END / {scale}")
            }
        }
    }

    /// Scaled, rounded and scaled back.
    pub(super) fn round_scaled(&self, x: &Sql, places: i8) -> Sql {
        let scale = loose_float(10f64.powi(places.unsigned_abs().into()));
        match places {
            0 => self.round_float(x, 0),
            1.. => sql!(Product, "{} / {scale}", self.round_float(&sql!(Product, "{} * {scale}", x.factor()), 0)),
            _ => sql!(Product, "{} * {scale}", self.round_float(&sql!(Product, "{} / {scale}", x.factor()), 0)),
        }
    }

    /// A root or logarithm. Where IEEE 754 has NaN or infinity, the other engines have an error or NULL.
    fn total(&self, call: Sql, operand: &Expr, x: &Sql, is_logarithm: bool) -> Sql {
        let is_safe =
            !is_logarithm && (self.is(Dialect::Databricks) || lower_bound(before_widening(operand)) >= Some(0));
        if is_safe || self.is(Dialect::DuckDb) {
            return call;
        }
        let ([nan, least], x) = (["NaN", "-Infinity"].map(|name| self.syntax.special_float(name)), x.side());
        let at_zero = if is_logarithm { format!(" WHEN {x} = 0 THEN {least}") } else { String::new() };
        atom!("CASE WHEN {x} < 0 THEN {nan}{at_zero} ELSE {call} END")
    }

    /// As in [`Printer::total`], some engines raise an error for NaN or infinity.
    fn power(&self, base: &Expr, exponent: &Expr) -> Result<Sql> {
        let (x, y) = (self.expr(base)?, self.loose(exponent)?);
        let plain = atom!("POWER({x}, {y})");
        let known = |expr: &Expr| expr.as_literal().and_then(Value::as_f64);
        if self.is(Dialect::DuckDb)
            || self.is(Dialect::Databricks)
            || known(base).is_some_and(|base| base > 0.0)
            || known(exponent).is_some_and(|exponent| exponent >= 0.0 && exponent.fract() == 0.0)
        {
            return Ok(plain);
        }
        let [nan, infinity] = ["NaN", "Infinity"].map(|name| self.syntax.special_float(name));
        let (x, y) = (x.side(), self.expr(exponent)?);
        let (whole, y) = (atom!("FLOOR({y})"), y.side());
        Ok(atom!(
            "CASE WHEN {x} < 0 AND {y} <> {whole} THEN {nan} WHEN {x} = 0 AND {y} < 0 THEN {infinity} ELSE {plain} END"
        ))
    }
}

pub fn may_be_nan(expr: &Expr) -> bool {
    expr.ty == Type::Float
        && match &expr.node {
            Node::Literal(value) => value.is_nan(),
            Node::Cast(operand, _) => operand.ty == Type::Text || may_be_nan(operand),
            Node::Arithmetic(Arithmetic::Divide, left, right) => !is_finite(left) || !is_finite(right),
            _ => true,
        }
}

fn is_finite(expr: &Expr) -> bool {
    expr.as_literal().and_then(Value::as_f64).is_some_and(f64::is_finite) || before_widening(expr).ty != Type::Float
}

/// Whether every engine has this integer in 64 bits or more.
fn is_wide(expr: &Expr) -> bool {
    match &expr.node {
        Node::Column(column) => column.storage != Storage::NarrowInteger,
        Node::Literal(_) => !is_small(expr),
        Node::Arithmetic(Arithmetic::Remainder, left, _) => is_wide(left),
        Node::Arithmetic(..) | Node::Negate(_) | Node::Call(Function::Abs, _) => !is_small(expr),
        Node::Cast(_, cast) => cast.width == Width::Full,
        Node::Call(Function::Coalesce | Function::Greatest | Function::Least, arguments) => {
            arguments.iter().any(is_wide)
        }
        Node::Call(Function::NullIf, arguments) => is_wide(&arguments[0]),
        Node::Aggregate(aggregate) => aggregate.function == AggregateFunction::Count,
        _ => false,
    }
}

/// Whether this integer, and each step towards it, is sure to fit in 32 bits.
fn is_small(expr: &Expr) -> bool {
    fn magnitude(expr: &Expr) -> Option<u64> {
        let most = match &expr.node {
            Node::Literal(Value::Integer(number)) => number.unsigned_abs(),
            Node::Call(Function::Length | Function::Position, _) => 1 << 30,
            Node::Call(Function::Extract(_), _) => 300_000,
            Node::Negate(operand) => magnitude(operand)?,
            Node::Call(Function::Abs, arguments) => magnitude(&arguments[0])?,
            Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, a, b) => magnitude(a)? + magnitude(b)?,
            Node::Arithmetic(Arithmetic::Multiply, a, b) => magnitude(a)? * magnitude(b)?,
            _ => return None,
        };
        i32::try_from(most).is_ok().then_some(most)
    }
    magnitude(expr).is_some()
}

/// The least value that this integer can have, where its form tells.
pub fn lower_bound(expr: &Expr) -> Option<i64> {
    match &expr.node {
        Node::Call(Function::Length | Function::Position | Function::Abs, _) => Some(0),
        Node::Arithmetic(Arithmetic::Add, left, right) => lower_bound(left)?.checked_add(lower_bound(right)?),
        _ => integer(expr),
    }
}
