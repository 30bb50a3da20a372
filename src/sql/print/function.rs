//! Calls of scalar functions: those that take any type, and those on text.

use super::analysis::{integer, lower_bound, may_be_nan};
use super::fragment::{Sql, atom, joined, sql};
use super::printer::Printer;
use crate::error::Result;
use crate::plan::{Comparison, Expr, Function, Node, Side, Type, Value};

/// Unicode's space separators, which DuckDB's `TRIM` removes.
const SPACES: &str = " \u{a0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\u{2004}\u{2005}\u{2006}\u{2007}\u{2008}\u{2009}\
    \u{200a}\u{202f}\u{205f}\u{3000}";

impl Printer<'_> {
    pub(super) fn call(&self, function: &Function, arguments: &[Expr], ty: Type) -> Result<Sql> {
        let plain = |name: &str| Ok(Sql::call(name, &self.exprs(arguments)?));
        let argument = |position: usize| self.expr(&arguments[position]);
        match function {
            Function::Coalesce | Function::Greatest | Function::Least if arguments.len() == 1 => {
                self.expr(&arguments[0])
            }
            Function::Coalesce => Ok(Sql::call("COALESCE", &self.peers(arguments)?)),
            Function::NullIf => self.null_if(&arguments[0], &arguments[1]),
            Function::Greatest | Function::Least => {
                Ok(self.syntax.greatest_or_least(*function == Function::Least, arguments, self.peers(arguments)?, ty))
            }
            Function::Member(member) => self.member(&arguments[0], member, ty),
            Function::Length => plain("LENGTH"),
            Function::Lower | Function::Upper => self.recased(&arguments[0], *function == Function::Upper, None),
            Function::Trim(side) => self.trim(*side, arguments),
            Function::Substring => self.substring(&arguments[0], &arguments[1], arguments.get(2)),
            Function::Left => self.left_or_right("LEFT", &arguments[0], &arguments[1]),
            Function::Right => self.left_or_right("RIGHT", &arguments[0], &arguments[1]),
            Function::Replace => plain("REPLACE"),
            Function::Concat => {
                let operands = self.exprs(arguments)?;
                Ok(sql!(Concat, "{}", joined(operands.iter().map(Sql::tight), " || ")))
            }
            Function::Position => Ok(self.syntax.position(&argument(0)?, &argument(1)?)),
            Function::StartsWith => Ok(self.syntax.starts_with(&argument(0)?, &argument(1)?)),
            Function::EndsWith => Ok(self.syntax.ends_with(&argument(0)?, &argument(1)?)),
            Function::Contains => Ok(self.syntax.contains(&argument(0)?, &argument(1)?)),
            Function::PadLeft => plain("LPAD"),
            Function::PadRight => plain("RPAD"),
            Function::SplitPart => {
                Ok(self.syntax.split_part(&argument(0)?, &argument(1)?, &self.operand(&arguments[2])?))
            }
            Function::RegexReplace { pattern, replacement, all } => {
                self.syntax.replace(&argument(0)?, pattern, replacement, *all)
            }
            Function::RegexExtract(pattern) => self.syntax.captured(&argument(0)?, pattern),
            Function::Md5 => Ok(self.syntax.md5(&argument(0)?)),
            Function::Divisor => argument(0),
            Function::Quotient => {
                let is_known = integer(&arguments[1]).is_some_and(|divisor| divisor != 0);
                let divisor = if is_known { argument(1)? } else { atom!("NULLIF({}, 0)", argument(1)?) };
                Ok(self.syntax.quotient(&argument(0)?, &divisor))
            }
            Function::Verbatim(verbatim) => self.held_value(self.verbatim(verbatim, arguments)?, verbatim.storage, ty),
            Function::Instant(zone) => Ok(self.syntax.local_in_utc(&atom!("{}", argument(0)?.tight()), zone.name())),
            Function::IsValid(validator) => self.is_valid(*validator, &arguments[0]),
            Function::ContainsValid(validator, candidates) => {
                self.contains_valid(*validator, candidates, &arguments[0])
            }
            Function::Extract(part) => self.extract(*part, &arguments[0]),
            Function::DateTrunc(unit) => Ok(self.syntax.truncated(*unit, &self.operand(&arguments[0])?)),
            Function::WallClock(zone) => Ok(self.syntax.utc_in_zone(&argument(0)?, zone.name())),
            Function::DateAdd(unit) => {
                Ok(self.syntax.date_add(*unit, &self.operand(&arguments[0])?, &self.operand(&arguments[1])?))
            }
            Function::DateDiff(unit) => self.date_diff(*unit, &arguments[0], &arguments[1]),
            Function::Abs
            | Function::Sign
            | Function::Round(_)
            | Function::Truncate
            | Function::Floor
            | Function::Ceil
            | Function::Power
            | Function::Sqrt
            | Function::Exp
            | Function::Ln
            | Function::Log10
            | Function::IsNan => self.number_function(function, arguments, ty),
        }
    }

    fn null_if(&self, value: &Expr, unwanted: &Expr) -> Result<Sql> {
        if !self.traits().nan_is_largest && may_be_nan(value) && may_be_nan(unwanted) {
            let equal = self.comparison(Comparison::Equal, value, unwanted)?;
            return Ok(atom!("IF({equal}, NULL, {})", self.expr(value)?));
        }
        Ok(atom!("NULLIF({}, {})", self.expr(value)?, self.loose(unwanted)?))
    }

    /// `LOWER` or `UPPER`. Engines differ over a few letters, which are changed first, unless the result is only
    /// compared with values that hold none of them.
    pub(super) fn recased(&self, text: &Expr, upper: bool, compared_with: Option<&[Value]>) -> Result<Sql> {
        let sql = self.expr(text)?;
        let (name, from, to, affected): (_, _, _, &[&str]) = match upper {
            true => ("UPPER", "ß", "ẞ", &["SS", "ß", "ẞ"]),
            false => ("LOWER", "İΣ", "iσ", &["i", "σ", "ς"]),
        };
        let differs = if upper { !self.traits().is_reference } else { self.traits().recases_by_context };
        // An expression in a grouped query must be spelled as its GROUP BY spells it.
        let is_grouped = self.select().is_some_and(|select| select.group_by.is_some());
        let is_affected =
            |value: &Value| value.as_text().is_some_and(|text| affected.iter().any(|part| text.contains(part)));
        let is_ascii = matches!(&text.node, Node::Literal(Value::Text(text)) if text.is_ascii());
        Ok(
            match differs
                && !is_ascii
                && (is_grouped || compared_with.is_none_or(|values| values.iter().any(is_affected)))
            {
                true => atom!("{name}(TRANSLATE({sql}, '{from}', '{to}'))"),
                false => atom!("{name}({sql})"),
            },
        )
    }

    fn trim(&self, side: Side, arguments: &[Expr]) -> Result<Sql> {
        let mut operands = self.exprs(arguments)?;
        if operands.len() == 1 && !self.traits().is_reference {
            operands.push(self.string(SPACES)?);
        }
        Ok(self.syntax.trim(side, &operands))
    }

    /// Engines agree only on a start from 1 and a length from 0.
    fn substring(&self, text: &Expr, start: &Expr, length: Option<&Expr>) -> Result<Sql> {
        let text = self.expr(text)?;
        let is_forward = length.is_none_or(|length| lower_bound(length) >= Some(0));
        if self.traits().is_reference || lower_bound(start) >= Some(1) && is_forward {
            let counts = [start].into_iter().chain(length).map(|count| self.count(count));
            return Ok(Sql::call("SUBSTR", &[Ok(text)].into_iter().chain(counts).collect::<Result<Vec<_>>>()?));
        }
        let given = self.count(start)?;
        let from_end = format!("LENGTH({text}) + 1 + {}", given.factor());
        let first = match (lower_bound(start), integer(start)) {
            (Some(0..), _) => given.term().into_owned(),
            (_, Some(_)) => from_end,
            _ => format!("CASE WHEN {} < 0 THEN {from_end} ELSE {given} END", given.side()),
        };
        let size = length.map(|length| self.count(length)).transpose()?;
        let part = match &size {
            None => atom!("SUBSTR({text}, GREATEST({first}, 1))"),
            Some(size) => {
                let other = format!("{first} + {}", size.factor());
                let low = if is_forward { first.clone() } else { format!("LEAST({first}, {other})") };
                atom!("SUBSTR({text}, GREATEST({low}, 1), GREATEST({first}, {other}, 1) - GREATEST({low}, 1))")
            }
        };
        // GREATEST skips NULLs in some engines.
        let unknown = [(start, &given)].into_iter().chain(length.zip(size.as_ref()));
        let known: Vec<Sql> = unknown
            .filter(|(count, _)| integer(count).is_none())
            .map(|(_, count)| sql!(Predicate, "{} IS NOT NULL", count.side()))
            .collect();
        Ok(if known.is_empty() { part } else { atom!("CASE WHEN {} THEN {part} END", Sql::all(known)) })
    }

    fn left_or_right(&self, name: &str, text: &Expr, count: &Expr) -> Result<Sql> {
        let (text, given) = (self.expr(text)?, self.count(count)?);
        if self.traits().left_takes_negative_count || lower_bound(count) >= Some(0) {
            return Ok(atom!("{name}({text}, {given})"));
        }
        let rest = format!("GREATEST(LENGTH({text}) + {}, 0)", given.factor());
        Ok(match integer(count) {
            Some(_) => atom!("{name}({text}, {rest})"),
            None => atom!("{name}({text}, CASE WHEN {} < 0 THEN {rest} ELSE {given} END)", given.side()),
        })
    }
}
