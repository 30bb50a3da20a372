//! Logic, comparison and arithmetic operators.

use sqlparser::ast::{BinaryOperator as Op, Expr as Ast, UnaryOperator};

use super::binder::Binder;
use super::duration::unit_of;
use super::literal::negative;
use super::parse::unsupported;
use super::temporal::Operand;
use crate::error::{Result, fail};
use crate::plan::{Arithmetic, Comparison, Decimal, Expr, Function, Node, Type};

/// The terms of `a AND b AND ...`, found without recursion since such chains can be very long.
pub fn chain<'t>(tree: &'t Ast, operator: &Op) -> Vec<&'t Ast> {
    let (mut terms, mut pending) = (Vec::new(), vec![tree]);
    while let Some(tree) = pending.pop() {
        match tree {
            Ast::BinaryOp { left, op, right } if op == operator => pending.extend([&**right, &**left]),
            term => terms.push(term),
        }
    }
    terms
}

impl Binder<'_> {
    pub(super) fn unary(&mut self, operator: &UnaryOperator, operand: &Ast) -> Result<Operand> {
        Ok(match operator {
            UnaryOperator::Not => Operand::Value(self.condition(operand)?.negated()),
            UnaryOperator::Plus | UnaryOperator::Minus => {
                let sign = if *operator == UnaryOperator::Minus { negative } else { |expr| expr };
                match self.operand(operand)? {
                    Operand::Value(expr) => Operand::Value(sign(self.number(expr)?)),
                    Operand::Elapsed(micros) => Operand::Elapsed(sign(micros)),
                    Operand::Interval(parts) => {
                        Operand::Interval(parts.into_iter().map(|(unit, count)| (unit, sign(count))).collect())
                    }
                }
            }
            other => return Err(unsupported(format_args!("the operator {other}"))),
        })
    }

    pub(super) fn binary(&mut self, whole: &Ast, left: &Ast, operator: &Op, right: &Ast) -> Result<Operand> {
        let value = match operator {
            Op::And | Op::Or => {
                let terms = self.guarded_terms(chain(whole, operator), *operator == Op::And);
                if *operator == Op::And { Expr::all(terms?) } else { Expr::any(terms?) }
            }
            Op::Eq => self.comparison(left, Comparison::Equal, right)?,
            Op::NotEq => self.comparison(left, Comparison::NotEqual, right)?,
            Op::Lt => self.comparison(left, Comparison::Less, right)?,
            Op::LtEq => self.comparison(left, Comparison::LessOrEqual, right)?,
            Op::Gt => self.comparison(left, Comparison::Greater, right)?,
            Op::GtEq => self.comparison(left, Comparison::GreaterOrEqual, right)?,
            Op::Spaceship => self.comparison(left, Comparison::NotDistinct, right)?,
            Op::Plus => return self.calculation(left, Arithmetic::Add, right),
            Op::Minus => return self.calculation(left, Arithmetic::Subtract, right),
            Op::Multiply => return self.calculation(left, Arithmetic::Multiply, right),
            Op::Divide => return self.calculation(left, Arithmetic::Divide, right),
            Op::Modulo => return self.calculation(left, Arithmetic::Remainder, right),
            Op::DuckIntegerDivide => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                self.quotient(left, right)?
            }
            Op::StringConcat => {
                // The parser binds || as tightly as *, and DuckDB more loosely than +, so the mix is never guessed.
                if matches!(left, Ast::BinaryOp { op, .. } if *op != Op::StringConcat) {
                    fail!("engines group || and arithmetic differently", help = "add parentheses");
                }
                let pieces = self.exprs(chain(whole, operator))?.into_iter().map(|piece| self.as_text(piece));
                Expr::call(Function::Concat, pieces.collect::<Result<_>>()?, Type::Text)
            }
            Op::PGRegexMatch | Op::PGRegexIMatch | Op::PGRegexNotMatch | Op::PGRegexNotIMatch => {
                let (text, pattern) = (self.expr(left)?, self.expr(right)?);
                let ignore_case = matches!(operator, Op::PGRegexIMatch | Op::PGRegexNotIMatch);
                let found = self.tilde(text, &pattern, ignore_case)?;
                if matches!(operator, Op::PGRegexMatch | Op::PGRegexIMatch) { found } else { found.negated() }
            }
            other => return Err(unsupported(format_args!("the operator {other}"))),
        };
        Ok(Operand::Value(value))
    }

    pub(super) fn comparison(&mut self, left: &Ast, comparison: Comparison, right: &Ast) -> Result<Expr> {
        if !matches!(comparison, Comparison::Distinct | Comparison::NotDistinct) {
            self.doubt_null_among([left, right]);
        }
        self.doubt_quoted_name(left, &[right]);
        match (self.operand(left)?, self.operand(right)?) {
            (Operand::Value(left), Operand::Value(right)) => {
                self.doubt_same_column(&left, &right);
                self.compared(left, comparison, right)
            }
            (left, right) => Ok(self.span_micros(left)?.compare(comparison, self.span_micros(right)?)),
        }
    }

    fn calculation(&mut self, left: &Ast, operator: Arithmetic, right: &Ast) -> Result<Operand> {
        let written = [left, right];
        match (self.operand(left)?, self.operand(right)?) {
            (Operand::Value(left), Operand::Value(right)) if !left.ty.is_temporal() && !right.ty.is_temporal() => {
                match operator {
                    Arithmetic::Divide | Arithmetic::Remainder => self.divided(left, operator, right, &written),
                    _ => self.arithmetic(left, operator, right),
                }
                .map(Operand::Value)
            }
            (left, right) => self.date_arithmetic(left, operator, right),
        }
    }

    pub(super) fn arithmetic(&self, left: Expr, operator: Arithmetic, right: Expr) -> Result<Expr> {
        let (mut left, mut right) = (self.number(left)?, self.number(right)?);
        if let Some(finest) = unit_of(&right).and_then(|right| Some(unit_of(&left)?.max(right))) {
            (left, right) = (self.in_unit(left, finest)?, self.in_unit(right, finest)?);
        }
        let scale = |expr: &Expr| if let Type::Decimal(scale) = expr.ty { scale } else { 0 };
        let ty = match left.ty.common(right.ty) {
            _ if operator == Arithmetic::Divide => Type::Float,
            Some(Type::Decimal(_)) if operator == Arithmetic::Multiply => Type::Decimal(scale(&left) + scale(&right)),
            common => common.unwrap_or(Type::Float),
        };
        if matches!(ty, Type::Decimal(scale) if scale > Decimal::MAX_DIGITS) {
            fail!(
                "the product would have more than {} decimal places",
                Decimal::MAX_DIGITS,
                help = "ROUND or CAST an operand"
            );
        }
        let fitted = |expr: Expr| {
            let own = if matches!(ty, Type::Decimal(_)) { Type::Decimal(scale(&expr)) } else { ty };
            Box::new(expr.widened(own))
        };
        Ok(Expr::new(Node::Arithmetic(operator, fitted(left), fitted(right)), ty))
    }
}
