//! Brings operands to the types that their operators need, or says why they can't be.

use super::binder::Binder;
use super::duration::{conversion, unit_of};
use crate::error::{Error, Result, fail, invalid};
use crate::plan::convert::{self, Moment};
use crate::plan::{Comparison, Expr, MICROS_PER_DAY, Node, Storage, Type, TypeIssue, TypeIssueKind, Value, Width};

/// `'email' is text`, for an error.
fn described(expr: &Expr) -> String {
    match &expr.node {
        Node::Column(column) => format!("'{}' is {}", column.name, expr.ty),
        Node::Literal(value) => format!("{} is {}", value.quoted(), expr.ty),
        _ => format!("an operand is {}", expr.ty),
    }
}

pub fn has_storage(expr: &Expr, storage: Storage) -> bool {
    expr.columns().iter().any(|column| column.storage == storage)
}

/// Text in quotes stands for a value of the type that it meets, provided that it loses nothing on the way.
fn adapted(text: &str, ty: Type, zoned: bool) -> Result<Expr> {
    let value = if ty.is_temporal() {
        let Some(moment) = Moment::parse(text) else {
            fail!("'{text}' is not a {ty}", help = "write it year first, as in '2025-12-01' or '2025-12-01 09:30:00'");
        };
        super::text_order::require_long_year(text)?;
        if ty == Type::Date && moment.local % MICROS_PER_DAY != 0 {
            fail!("engines differ on a date against '{text}'", help = "drop the time, or write TIMESTAMP '{text}'");
        }
        if moment.offset_micros != 0 && !zoned {
            fail!("engines differ on the offset in '{text}'", help = "write TIMESTAMPTZ '{text}'");
        }
        convert::cast(&moment.value(), ty, Width::Full)
    } else {
        let value = convert::cast(&Value::Text(text.to_owned()), ty, Width::Full);
        let written = convert::number(text.trim()).filter(|_| matches!(ty, Type::Integer | Type::Decimal(_)));
        if written
            .zip(value.as_ref())
            .is_some_and(|(written, value)| written.compare(value).is_some_and(|order| order.is_ne()))
        {
            fail!("engines differ on '{text}' as {ty}", help = "write the number without quotes");
        }
        value
    };
    value
        .map(Expr::literal)
        .ok_or_else(|| Error::new(format!("'{text}' is not of the type {ty}, which is needed here")))
}

impl Binder<'_> {
    /// The error for an operand of the wrong type, which names the value that made a column text, where one did.
    pub(super) fn wrong_type(&self, expr: &Expr, needed: &str, ty: Type) -> Error {
        match self.type_issue(expr) {
            Some(type_issue) => type_issue.error(),
            None if !convert::is_possible(expr.ty, ty) => {
                Error::new(format!("{}, but {needed} is needed here", described(expr)))
            }
            None => invalid!("{}, but {needed} is needed here", described(expr), help = "convert it with CAST"),
        }
    }

    pub(super) fn coerced(&self, expr: Expr, ty: Type) -> Result<Expr> {
        match expr.as_literal() {
            Some(Value::Text(text)) if ty != Type::Text => adapted(text, ty, false),
            _ if expr.ty.common(ty) == Some(ty) => Ok(expr.widened(ty)),
            _ => Err(self.wrong_type(&expr, ty.name(), ty)),
        }
    }

    pub(super) fn number(&self, expr: Expr) -> Result<Expr> {
        match expr.ty {
            Type::Null => Ok(expr.widened(Type::Integer)),
            ty if ty.is_numeric() => Ok(expr),
            _ => Err(self.wrong_type(&expr, "a number", Type::Float)),
        }
    }

    pub(super) fn moment(&self, expr: Expr) -> Result<Expr> {
        match (expr.ty, expr.as_literal()) {
            (Type::Date | Type::Timestamp, _) => Ok(expr),
            (Type::Null, _) => Ok(expr.widened(Type::Date)),
            (_, Some(Value::Text(text))) => {
                let timed = Moment::parse(text).is_some_and(|moment| moment.has_time);
                adapted(text, if timed { Type::Timestamp } else { Type::Date }, false)
            }
            _ => Err(self.wrong_type(&expr, "a date or timestamp", Type::Date)),
        }
    }

    /// A duration as a count of this unit. Anything else stays as it is.
    pub(super) fn in_unit(&self, expr: Expr, unit: i8) -> Result<Expr> {
        match unit_of(&expr).filter(|own| *own != unit).map(|own| conversion(own, unit)) {
            Some((operator, factor)) => self.arithmetic(expr, operator, factor),
            None => Ok(expr),
        }
    }

    /// The operands with quoted values adapted to the others, and the type that holds them all.
    pub(super) fn common_type(&self, operands: Vec<Expr>) -> Result<(Vec<Expr>, Type)> {
        let operands = match operands.iter().filter_map(unit_of).max() {
            Some(finest) => operands.into_iter().map(|operand| self.in_unit(operand, finest)).collect::<Result<_>>()?,
            None => operands,
        };
        let quoted = |expr: &Expr| expr.as_literal().is_some_and(|value| value.as_text().is_some());
        let typed: Vec<&Expr> = operands.iter().filter(|expr| !quoted(expr) && expr.ty != Type::Null).collect();
        let mut ty = Type::Null;
        for expr in &typed {
            let Some(common) = ty.common(expr.ty) else {
                if let Some(issue) = typed.iter().find_map(|expr| self.type_issue(expr)) {
                    return Err(issue.error());
                }
                fail!(
                    "{} and {}, which don't go together",
                    described(typed[0]),
                    described(expr),
                    help = "{}",
                    ty.help_to_meet(expr.ty)
                );
            };
            ty = common;
        }
        if ty == Type::Null && operands.iter().any(quoted) {
            ty = Type::Text;
        }
        let mut texts = operands.iter().filter_map(|expr| expr.as_literal()?.as_text());
        let type_issues: Vec<&TypeIssue> = typed.iter().filter_map(|expr| self.type_issue(expr)).collect();
        if let Some(type_issue) =
            texts.find_map(|text| type_issues.iter().find(|type_issue| type_issue.could_miss(text)))
        {
            return Err(type_issue.error());
        }
        let zoned = typed.iter().any(|expr| has_storage(expr, Storage::Zoned));
        let adapt = |expr: Expr| match expr.as_literal() {
            Some(Value::Text(text)) if ty != Type::Text => adapted(text, ty, zoned),
            _ => Ok(expr),
        };
        Ok((operands.into_iter().map(adapt).collect::<Result<_>>()?, ty))
    }

    pub(super) fn unified(&self, operands: Vec<Expr>) -> Result<(Vec<Expr>, Type)> {
        let (operands, ty) = self.common_type(operands)?;
        Ok((operands.into_iter().map(|expr| expr.widened(ty)).collect(), ty))
    }

    /// Refuses what has no order, and text whose order is not that of the numbers or dates it looks like.
    pub(super) fn require_order(&self, expr: &Expr) -> Result<()> {
        if let Some(issue) = self.type_issue(expr).filter(|issue| !issue.is_digit_codes()) {
            return Err(issue.error());
        }
        self.require_equality(expr)
    }

    /// Refuses to order text that holds numbers against numbers of another width, as in `'09' < '7'`.
    fn require_same_width(&self, side: &Expr, other: &Expr) -> Result<()> {
        let Some(type_issue) = self.type_issue(side) else { return Ok(()) };
        let TypeIssueKind::DigitCodes { width } = type_issue.kind else { return Ok(()) };
        let other_width =
            match (self.type_issue(other).map(|issue| issue.kind), other.as_literal().and_then(Value::as_text)) {
                (Some(TypeIssueKind::DigitCodes { width }), _) => width,
                (_, Some(text)) if convert::number(text).is_some() => Some(text.len()),
                _ => return Ok(()),
            };
        if width.is_some() && width == other_width { Ok(()) } else { Err(type_issue.error()) }
    }

    pub(super) fn require_equality(&self, expr: &Expr) -> Result<()> {
        match (self.type_issue(expr), expr.ty) {
            (Some(issue), _) if issue.is_ambiguous() => Err(issue.error()),
            (_, Type::Nested) => fail!("{}, and a nested column can only be tested with IS NULL", described(expr)),
            _ => Ok(()),
        }
    }

    pub(super) fn compared(&self, left: Expr, comparison: Comparison, right: Expr) -> Result<Expr> {
        use Comparison::{Distinct, Equal, NotDistinct, NotEqual};
        for (side, other) in [(&left, &right), (&right, &left)] {
            match comparison {
                Equal | NotEqual | Distinct | NotDistinct => {
                    self.require_equality(side)?;
                    self.require_same_spelling(side, [other])?
                }
                _ => self.require_order(side).and_then(|()| self.require_same_width(side, other))?,
            }
        }
        if !matches!(comparison, Equal | NotEqual | Distinct | NotDistinct) {
            self.require_text_order([&left, &right])?;
        }
        let (mut sides, ty) = self.common_type(vec![left, right])?;
        let (right, left) = (sides.remove(1), sides.remove(0));
        if (left.ty, right.ty) == (Type::Float, Type::Float) {
            // A float literal such as 1e-1 keeps its 64 bits, even against a narrower column.
            return Ok(Expr::new(Node::Compare(comparison, Box::new(left), Box::new(right)), Type::Boolean));
        }
        Ok(if ty == Type::Null {
            left.widened(Type::Text).compare(comparison, right)
        } else {
            left.compare(comparison, right)
        })
    }
}
