//! Where engines read the same SQL differently. With `written_for` that engine's meaning is bound. Without it
//! rowcall's is, and a difference from the suite's or the connection's dialect becomes a note.

use sqlparser::ast::{self, Expr as Ast};

use super::binder::{Binder, Doubt, Setting};
use super::operands::value_operands;
use super::slips::could_have_slip;
use crate::error::Result;
use crate::plan::Dialect::{self, BigQuery, Databricks, DuckDb, Postgres, Snowflake};
use crate::plan::{
    AggregateFunction, Arithmetic, CastMode, Comparison, Expr, Function, Node, Side, Storage, Type, Value, Width,
};
use crate::sql::lexer::{self, Kind};
use crate::sql::print::traits;

/// All that BigQuery's `TRIM` removes.
const WHITE_SPACE: &str = "\t\n\u{b}\u{c}\r \u{85}\u{a0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\u{2004}\u{2005}\u{2006}\
                           \u{2007}\u{2008}\u{2009}\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}";

/// Whether it is worth binding the text again for its doubts. rowcall's meaning is nearly DuckDB's.
pub fn could_differ(text: &str, setting: Setting) -> bool {
    setting.written_for.is_none() && (setting.dialect != DuckDb || text.contains(r"\\")) || could_have_slip(text)
}

pub fn integer(number: i64) -> Expr {
    Expr::literal(Value::Integer(number))
}

pub fn text(text: impl Into<String>) -> Expr {
    Expr::literal(Value::Text(text.into()))
}

/// `a` where the condition is TRUE, else `b`. They have one type.
pub fn either(condition: Expr, a: Expr, b: Expr) -> Expr {
    let ty = a.ty;
    Expr::new(Node::Case { branches: vec![(condition, a)], otherwise: Box::new(b) }, ty)
}

fn is_at_least(expr: &Expr, least: i64) -> bool {
    match &expr.node {
        Node::Literal(Value::Integer(number)) => *number >= least,
        Node::Call(Function::Length | Function::Position, _) => least <= 0,
        Node::Arithmetic(Arithmetic::Add, left, right) => is_at_least(left, 0) && is_at_least(right, least),
        _ => false,
    }
}

/// Whether PostgreSQL has this integer in 32 bits or fewer.
fn has_32_bits(integer: &Expr) -> bool {
    match &integer.node {
        Node::Column(column) => column.storage == Storage::NarrowInteger,
        Node::Cast(_, cast) if cast.mode != CastMode::Implicit => cast.width != Width::Full,
        Node::Aggregate(_) | Node::Window(_) => false,
        _ => value_operands(integer).into_iter().filter(|operand| operand.ty == Type::Integer).all(has_32_bits),
    }
}

/// Whether PostgreSQL has it as an integer. `EXTRACT` and a sum of 64-bit integers are `NUMERIC` there.
fn is_postgres_integer(expr: &Expr) -> bool {
    match &expr.node {
        Node::Aggregate(aggregate) if aggregate.function == AggregateFunction::Sum => {
            aggregate.argument.iter().all(|argument| argument.ty == Type::Integer && has_32_bits(argument))
        }
        Node::Call(Function::Extract(_) | Function::Sign, _) => false,
        Node::Cast(operand, cast) if cast.mode == CastMode::Implicit => is_postgres_integer(operand),
        Node::Literal(value) => {
            value.ty() == expr.ty && matches!(expr.ty, Type::Integer | Type::Decimal(0)) || value.is_null()
        }
        Node::Arithmetic(..)
        | Node::Negate(_)
        | Node::Case { .. }
        | Node::Call(Function::Coalesce | Function::NullIf | Function::Abs, _) => {
            matches!(expr.ty, Type::Integer | Type::Decimal(0))
                && value_operands(expr).into_iter().all(is_postgres_integer)
        }
        _ => expr.ty == Type::Integer,
    }
}

/// Whether PostgreSQL has it as a number with places, though its value is whole and it may be bound as an integer.
fn is_postgres_fraction(tree: &Ast) -> bool {
    match tree {
        Ast::Nested(inner) | Ast::UnaryOp { expr: inner, .. } => is_postgres_fraction(inner),
        Ast::BinaryOp { left, right, .. } => is_postgres_fraction(left) || is_postgres_fraction(right),
        Ast::Case { conditions, else_result, .. } => {
            conditions.iter().map(|when| &when.result).chain(else_result.as_deref()).any(is_postgres_fraction)
        }
        Ast::Extract { .. } | Ast::Ceil { .. } | Ast::Floor { .. } => true,
        Ast::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) => digits.contains('.'),
        Ast::Function(function) => match (function.name.to_string().to_uppercase().as_str(), &function.args) {
            ("ROUND" | "TRUNC" | "CEILING" | "DIV" | "DATE_PART", _) => true,
            ("MIN" | "MAX" | "SUM" | "ABS" | "COALESCE" | "NULLIF" | "GREATEST" | "LEAST", ast::FunctionArguments::List(list)) => {
                list.args.iter().any(|argument| {
                    matches!(argument, ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(own)) if is_postgres_fraction(own))
                })
            }
            _ => false,
        },
        _ => false,
    }
}

impl Binder<'_> {
    pub(super) fn is_written_for(&self, dialects: &[Dialect]) -> bool {
        self.setting.written_for.is_some_and(|dialect| dialects.contains(&dialect))
    }

    /// The dialect that settles a construct for which rowcall has no meaning of its own.
    pub(super) fn dialect(&self) -> Dialect {
        self.setting.written_for.unwrap_or(self.setting.dialect)
    }

    /// Whether the SQL is written for one of the dialects in which `difference` holds.
    pub(super) fn follows(&self, dialects: &[Dialect], difference: &str) -> bool {
        if self.is_in_doubt(dialects) {
            self.doubt(difference, false);
        }
        self.is_written_for(dialects)
    }

    pub(super) fn is_in_doubt(&self, dialects: &[Dialect]) -> bool {
        self.setting.written_for.is_none() && dialects.contains(&self.setting.dialect)
    }

    pub(super) fn doubt(&self, difference: &str, is_grave: bool) {
        let (title, name) = (traits(self.setting.dialect).title, self.setting.dialect.name());
        let note = format!("in {title}, but not here, {difference}; set `written_for: {name}` for that meaning");
        self.doubts.borrow_mut().push(Doubt { note, is_grave });
    }

    pub(super) fn doubts_of<T>(mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<Vec<Doubt>> {
        bind(&mut self)?;
        self.doubt_lost_backslash();
        self.doubt_backspace();
        self.doubt_bare_date();
        let is_escaped = |token: &lexer::Token| {
            token.kind == Kind::Text && token.text.starts_with('\'') && token.text.contains('\\')
        };
        let is_noted = self.doubts.borrow().iter().any(|doubt| doubt.note.contains("backslash"));
        if !is_noted && lexer::tokens(self.text, self.setting.dialect).iter().any(is_escaped) {
            self.follows(&[Snowflake, BigQuery, Databricks], "a backslash in text starts an escape");
        }
        Ok(self.doubts.into_inner())
    }

    /// `/` and `%`. `written` has the operands as the text has them.
    pub(super) fn divided(&mut self, left: Expr, operator: Arithmetic, right: Expr, written: &[&Ast]) -> Result<Expr> {
        let is_whole = operator == Arithmetic::Divide
            && is_postgres_integer(&left)
            && is_postgres_integer(&right)
            && !written.iter().copied().any(is_postgres_fraction);
        if is_whole && self.follows(&[Postgres], "`/` on two integers drops the remainder") {
            return self.quotient(left, right);
        }
        let result = self.arithmetic(left.clone(), operator, right.clone())?;
        if operator == Arithmetic::Divide
            && self.is_written_for(&[DuckDb])
            && right.as_literal().is_none_or(|value| value.as_f64() == Some(0.0))
        {
            let unbounded = self.arithmetic(left, Arithmetic::Multiply, Expr::literal(Value::Float(f64::INFINITY)))?;
            return Ok(either(self.number(right)?.having_value(Value::Integer(0)), unbounded, result));
        }
        Ok(self.refusing_zero(result))
    }

    /// Division that drops the remainder.
    pub(super) fn quotient(&mut self, left: Expr, right: Expr) -> Result<Expr> {
        let mut whole = |number: Expr| match self.number(number)? {
            number if number.ty == Type::Decimal(0) => self.converted(number, Type::Integer, Width::Full, false),
            number => self.coerced(number, Type::Integer),
        };
        let operands = vec![whole(left)?, whole(right)?];
        Ok(self.refusing_zero(Expr::call(Function::Quotient, operands, Type::Integer)))
    }

    /// Makes a division by zero an error, where the engine that the SQL is written for has one.
    fn refusing_zero(&self, mut division: Expr) -> Expr {
        if self.is_written_for(&[Snowflake, BigQuery, Databricks, Postgres])
            && let [dividend, divisor] = &mut division.operands_mut()[..]
            && divisor.as_literal().is_none_or(|value| value.as_f64() == Some(0.0))
            && !matches!(&divisor.node, Node::Call(Function::NullIf, both) if both[1].as_literal().and_then(Value::as_f64) == Some(0.0))
        {
            **divisor = Expr::call(Function::Divisor, vec![divisor.clone(), dividend.clone()], divisor.ty);
        }
        division
    }

    /// The result of a function that skips NULLs here, and is NULL with any of its arguments in these dialects.
    pub(super) fn null_with_any(&self, dialects: &[Dialect], name: &str, arguments: &[Expr], result: Expr) -> Expr {
        let unknown = arguments.iter().filter(|argument| argument.as_literal().is_none_or(Value::is_null));
        let present: Vec<Expr> = unknown.map(|argument| argument.clone().null_test().negated()).collect();
        let applies = !present.is_empty() && self.follows(dialects, &format!("{name} is NULL when any argument is"));
        result.only_where(applies.then(|| Expr::all(present)))
    }

    /// Where NULLs go when `ORDER BY` does not say.
    pub(super) fn nulls_come_first(&self, descending: bool) -> bool {
        match descending {
            true => self.follows(&[Postgres, Snowflake], "NULLs come first in a descending ORDER BY"),
            false => self.follows(&[BigQuery, Databricks], "NULLs come first in an ascending ORDER BY"),
        }
    }

    /// `TRIM`, `LTRIM` or `RTRIM`, with a comma between any two arguments.
    pub(super) fn trim_call(&self, side: Side, mut arguments: Vec<Expr>) -> Result<Expr> {
        if arguments.len() == 2 && self.follows(&[Databricks], "TRIM, LTRIM and RTRIM take the characters first") {
            arguments.reverse();
        }
        self.text_call(Function::Trim(side), arguments, Type::Text)
    }

    /// A call of a function on text, whose arguments have their types.
    pub(super) fn text_call(&self, function: Function, mut arguments: Vec<Expr>, ty: Type) -> Result<Expr> {
        let not_below = |count: &Expr, least: i64| {
            either(count.clone().compare(Comparison::Less, integer(least)), integer(least), count.clone())
        };
        match (&function, &arguments[..]) {
            (Function::Trim(Side::Both | Side::Leading | Side::Trailing), [_]) => {
                if self.follows(&[BigQuery], "TRIM also removes tabs and line ends") {
                    arguments.push(text(WHITE_SPACE));
                } else if self.is_written_for(&[Snowflake, Databricks, Postgres]) {
                    arguments.push(text(" "));
                }
            }
            (Function::Left | Function::Right, [_, count])
                if !is_at_least(count, 0)
                    && self.follows(&[Snowflake, Databricks], "LEFT and RIGHT give '' for a negative count") =>
            {
                arguments[1] = not_below(count, 0);
            }
            (Function::Substring, [_, start, rest @ ..])
                if !is_at_least(start, 1)
                    && self.follows(&[Postgres], "a start below 1 lies before the text in SUBSTRING") =>
            {
                let first = not_below(start, 1);
                if let [length] = rest {
                    let end = self.arithmetic(start.clone(), Arithmetic::Add, length.clone())?;
                    arguments[2] = not_below(&self.arithmetic(end, Arithmetic::Subtract, first.clone())?, 0);
                }
                arguments[1] = first;
            }
            (Function::Substring, [_, start, rest @ ..]) => {
                let dialects = [Snowflake, BigQuery, Databricks];
                let may_be_zero =
                    !is_at_least(start, 1) && start.as_literal().is_none_or(|start| start.as_f64() == Some(0.0));
                let start =
                    (may_be_zero && !rest.is_empty() && self.follows(&dialects, "SUBSTRING takes a start of 0 for 1"))
                        .then(|| either(start.clone().having_value(Value::Integer(0)), integer(1), start.clone()));
                if let [length] = rest
                    && !is_at_least(length, 0)
                    && self.is_written_for(&dialects)
                {
                    arguments[2] = not_below(length, 0);
                }
                start.into_iter().for_each(|start| arguments[1] = start);
            }
            _ => {}
        }
        Ok(Expr::call(function, arguments, ty))
    }

    pub(super) fn logarithm(&self, arguments: Vec<Expr>) -> Result<Expr> {
        let mut numbers =
            arguments.into_iter().map(|number| self.coerced(number, Type::Float)).collect::<Result<Vec<_>>>()?;
        let of = |function, number| Expr::call(function, vec![number], Type::Float);
        let Some(dialect) = self.setting.written_for else {
            return Err(crate::error::invalid!(
                "engines differ on LOG",
                help = "use LN or LOG10, or set `written_for`"
            ));
        };
        if dialect != BigQuery {
            numbers.reverse();
        }
        let number = numbers.remove(0);
        match numbers.pop() {
            Some(base) if base.as_literal().and_then(Value::as_f64) == Some(10.0) => Ok(of(Function::Log10, number)),
            Some(base) => self.arithmetic(of(Function::Ln, number), Arithmetic::Divide, of(Function::Ln, base)),
            None if matches!(dialect, BigQuery | Databricks) => Ok(of(Function::Ln, number)),
            None => Ok(of(Function::Log10, number)),
        }
    }
}
