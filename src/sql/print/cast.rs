//! Conversions. DuckDB's are the meaning, and the other dialects round, trim and test until theirs match.

use super::analysis::is_null;
use super::fragment::{Operand, Sql, atom, sql};
use super::printer::Printer;
use super::spelling::OFFSET;
use crate::error::Result;
use crate::plan::{Cast, CastMode, Decimal, Expr, Node, Pattern, Type, Value, Width};

const NUMBER: &str = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?";
const CLOCK: &str = r"([01]?\d|2[0-3]):[0-5]?\d(:[0-5]?\d(\.\d+)?)?";
const DATE_SHAPE: &str = r"\d{4}(-\d\d?-|/\d\d?/)\d\d?";
/// For an engine that has no `TRY_CAST` to turn down the 30th of February.
const REAL_DATE: &str = r"(\d{4}[-/]((0?[1-9]|1[0-2])[-/](0?[1-9]|1\d|2[0-8])|(0?[13-9]|1[0-2])[-/](29|30)|(0?[13578]|1[02])[-/]31)|(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)[-/]0?2[-/]29)";

impl Printer<'_> {
    pub(super) fn plain_cast(&self, sql: &Sql, ty: Type) -> Result<Sql> {
        Ok(atom!("CAST({sql} AS {})", self.type_name(ty)?))
    }

    pub(super) fn cast(&self, operand: &Expr, to: Type, cast: Cast) -> Result<Sql> {
        if is_null(operand) {
            return self.literal(&Value::Null, to);
        }
        // A float's shortest digits, which every engine writes well enough for a decimal to read.
        if let (Node::Cast(float, _), Type::Text, Type::Decimal(scale)) = (&operand.node, operand.ty, to)
            && float.ty == Type::Float
        {
            let digits = self.plain_cast(&self.expr(float)?, Type::Text)?;
            return self.exact_or_float(
                &self.syntax.text_to_decimal(&digits, scale, cast.mode == CastMode::Try),
                to,
                cast,
            );
        }
        let x = self.expr(operand)?;
        let (from, lenient) = (operand.ty, cast.mode == CastMode::Try);
        if from == to && cast.width == Width::Full && to != Type::Integer {
            return Ok(x);
        }
        if self.traits().is_reference || cast.mode == CastMode::Implicit {
            return self.native_cast(&x, to, cast.width, lenient);
        }
        match (from, to) {
            (_, Type::Text) => {
                let text = self.syntax.cast_to_text(&Operand { expr: operand, sql: x });
                text.map_or_else(|| self.refuse(format!("CAST of a {from} to text")), Ok)
            }
            (Type::Text, _) => self.parsed(operand, to, cast),
            (_, Type::Boolean) if from.is_numeric() => Ok(sql!(Predicate, "{} <> 0", x.side())),
            (Type::Boolean, _) if to.is_numeric() => {
                self.exact_or_float(&atom!("CASE {} WHEN TRUE THEN 1 WHEN FALSE THEN 0 END", x.side()), to, cast)
            }
            (Type::Float, Type::Integer) => self.exact_or_float(&self.syntax.round_half_even(&x), to, cast),
            (Type::Float, Type::Decimal(scale)) => self.exact_or_float(&self.round_scaled(&x, scale as i8), to, cast),
            (Type::Decimal(1..), Type::Integer) => self.exact_or_float(&atom!("ROUND({x})"), to, cast),
            (Type::Decimal(longer), Type::Decimal(scale)) if longer > scale => {
                self.exact_or_float(&atom!("ROUND({x}, {scale})"), to, cast)
            }
            _ if from.is_numeric() && to.is_numeric() => self.exact_or_float(&x, to, cast),
            (Type::Date | Type::Timestamp, Type::Date | Type::Timestamp) | (Type::Timestamp, Type::Time) => {
                self.plain_cast(&x, to)
            }
            _ => self.refuse(format!("CAST of a {from} to {to}")),
        }
    }

    fn native_cast(&self, x: &Sql, to: Type, width: Width, lenient: bool) -> Result<Sql> {
        let traits = self.traits();
        let name = match (to, width) {
            (_, Width::Bits(8)) if traits.enforces_widths => "TINYINT".to_owned(),
            (_, Width::Bits(16)) if traits.enforces_widths => "SMALLINT".to_owned(),
            (_, Width::Bits(32)) if traits.enforces_widths && to == Type::Integer => "INTEGER".to_owned(),
            (Type::Decimal(scale), Width::Digits(digits)) if traits.casts_take_precision => {
                format!("DECIMAL({digits}, {scale})")
            }
            _ => self.type_name(to)?,
        };
        Ok(traits.cast(x, &name, lenient))
    }

    /// A number that is already rounded, in its new type.
    fn exact_or_float(&self, x: &Sql, to: Type, cast: Cast) -> Result<Sql> {
        let lenient = cast.mode == CastMode::Try && to != Type::Float;
        if !lenient || self.traits().enforces_widths {
            return self.native_cast(x, to, cast.width, lenient);
        }
        // The upper bound is left out, since a float can't hold the number just below it.
        let (operator, limit) = match (to, cast.width) {
            (Type::Decimal(scale), width) => {
                let digits = if let Width::Digits(digits) = width { digits } else { Decimal::MAX_DIGITS };
                (">", format!("1e{}", digits.saturating_sub(scale)))
            }
            (_, Width::Bits(bits)) => (">=", (1u128 << (bits - 1)).to_string()),
            _ => (">=", self.syntax.decimal(Decimal { units: 1 << 63, scale: 0 }).text),
        };
        let converted = self.native_cast(x, to, cast.width, self.traits().try_cast_takes_numbers)?;
        Ok(atom!("CASE WHEN {0} {operator} -{limit} AND {0} < {limit} THEN {converted} END", x.side()))
    }

    fn parsed(&self, text: &Expr, to: Type, cast: Cast) -> Result<Sql> {
        let lenient = cast.mode == CastMode::Try;
        let x = self.expr(text)?;
        let date = if self.traits().try_cast.is_some() { DATE_SHAPE } else { REAL_DATE };
        let moment = format!(r"{date}([ T]{CLOCK}{OFFSET}?\s*)?");
        let (shape, converted) = match to {
            Type::Boolean => {
                let otherwise = if lenient { String::new() } else { format!(" ELSE {}", self.plain_cast(&x, to)?) };
                return Ok(atom!(
                    "CASE WHEN LOWER({x}) IN ('true', 't', 'yes', 'y', '1') THEN TRUE \
                     WHEN LOWER({x}) IN ('false', 'f', 'no', 'n', '0') THEN FALSE{otherwise} END"
                ));
            }
            Type::Float => {
                (format!("({NUMBER}|[+-]?(?i:nan|inf|infinity))"), self.native_cast(&x, to, Width::Full, lenient)?)
            }
            Type::Integer | Type::Decimal(_) => {
                // By way of a decimal, which reads and rounds '1.5' and '1e3'.
                let scale = if let Type::Decimal(scale) = to { scale } else { 0 };
                let exact = self.syntax.text_to_decimal(&x, scale, lenient);
                (NUMBER.to_owned(), self.exact_or_float(&exact, to, cast)?)
            }
            Type::Date | Type::Timestamp => (moment, self.syntax.text_to_moment(&x, to, lenient)),
            Type::Time => (CLOCK.to_owned(), self.native_cast(&x, to, Width::Full, lenient)?),
            _ => return self.refuse(format!("CAST of text to {to}")),
        };
        if !lenient || self.syntax.parses_strictly(to) {
            return Ok(converted);
        }
        // DuckDB takes white space after a bare date for the start of a clock.
        let shape = format!(r"\s*{shape}{}", if to == Type::Timestamp { "" } else { r"\s*" });
        let fits = Expr::boolean(Node::Matches(Box::new(text.clone()), Pattern::new(&shape, true, false)?));
        Ok(atom!("CASE WHEN {} THEN {converted} END", self.expr(&fits)?))
    }
}
