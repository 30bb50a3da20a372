//! Arithmetic, and the functions on numbers.

use super::analysis::{before_widening, is_null, is_small, is_wide, lower_bound, may_be_nan};
use super::fragment::{Level, Sql, atom, sql};
use super::printer::Printer;
use super::spelling::loose_float;
use crate::error::Result;
use crate::plan::{Arithmetic, Expr, Function, Type, Value};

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
                    && self.traits().divides_integers_as_floats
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
            Arithmetic::Remainder if whole.ty == Type::Float && !self.traits().has_float_remainder => {
                return self.refuse("the remainder (% or MOD) of a float");
            }
            Arithmetic::Remainder => self.syntax.remainder(&a, &b),
        })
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
        if operand.ty != Type::Integer || is_wide(operand) || !self.traits().has_narrow_numbers {
            return Ok(sql);
        }
        self.plain_cast(&sql, Type::Integer)
    }

    /// An integer where some engines want 32 bits, such as a position in a text.
    pub(super) fn count(&self, count: &Expr) -> Result<Sql> {
        Ok(self.syntax.narrow_integer(&self.operand(count)?))
    }

    pub(super) fn number_function(&self, function: &Function, arguments: &[Expr], ty: Type) -> Result<Sql> {
        let operand = &arguments[0];
        if *function == Function::Abs {
            return Ok(atom!("ABS({})", self.wide_unless_small(operand)?));
        }
        let x = self.expr(operand)?;
        Ok(match function {
            Function::IsNan => self.syntax.is_nan(&x),
            Function::Sign if self.traits().is_reference => atom!("SIGN({x})"),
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
            Function::Round(0) => atom!("ROUND({x})"),
            Function::Round(places) => self.syntax.round_exact(&self.wide(operand)?, *places, ty),
            Function::Truncate => self.syntax.to_whole("TRUNC", &x, ty),
            Function::Floor => self.syntax.to_whole("FLOOR", &x, ty),
            Function::Ceil => self.syntax.to_whole("CEIL", &x, ty),
            Function::Power => self.power(operand, &arguments[1])?,
            Function::Sqrt => self.root_or_logarithm(atom!("SQRT({x})"), operand, &x, false),
            Function::Ln => self.root_or_logarithm(atom!("LN({x})"), operand, &x, true),
            Function::Log10 => self.root_or_logarithm(self.syntax.log10(&x), operand, &x, true),
            _ => atom!("EXP({x})"),
        })
    }

    /// By the float's exact value: 2.675 is a little less than that, and rounds down.
    fn round_float(&self, x: &Sql, places: i8) -> Sql {
        match places {
            0 => self.syntax.round_half_away(x),
            _ if self.traits().is_reference => atom!("ROUND({x}, {places})"),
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
                let is_half = match self.traits().has_float_remainder {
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
    fn root_or_logarithm(&self, call: Sql, operand: &Expr, x: &Sql, is_logarithm: bool) -> Sql {
        let is_safe =
            !is_logarithm && (self.traits().roots_give_nan || lower_bound(before_widening(operand)) >= Some(0));
        if is_safe || self.traits().is_reference {
            return call;
        }
        let ([nan, least], x) = (["NaN", "-Infinity"].map(|name| self.syntax.special_float(name)), x.side());
        let at_zero = if is_logarithm { format!(" WHEN {x} = 0 THEN {least}") } else { String::new() };
        atom!("CASE WHEN {x} < 0 THEN {nan}{at_zero} ELSE {call} END")
    }

    /// As in [`Printer::root_or_logarithm`], some engines raise an error for NaN or infinity.
    fn power(&self, base: &Expr, exponent: &Expr) -> Result<Sql> {
        let (x, y) = (self.expr(base)?, self.loose(exponent)?);
        let plain = atom!("POWER({x}, {y})");
        let known = |expr: &Expr| expr.as_literal().and_then(Value::as_f64);
        if self.traits().roots_give_nan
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
