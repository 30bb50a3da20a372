//! The parts of a split text. A list is no value here, so `SPLIT` lives only until it is counted or indexed.

use sqlparser::ast::{self, Expr as Ast, FunctionArg, FunctionArgExpr, FunctionArguments};

use super::binder::Binder;
use super::literal::{quoted_text, whole_number};
use super::meaning::{either, integer, text};
use super::parse::unsupported;
use crate::error::{Result, fail};
use crate::plan::{Arithmetic, Comparison, Dialect, Expr, Function, Type, Value};

/// A plain call's name in upper case, and its arguments.
pub fn call_of(tree: &Ast) -> Option<(String, Vec<&Ast>)> {
    match tree {
        Ast::Nested(inner) => call_of(inner),
        Ast::Function(ast::Function { name, args: FunctionArguments::List(list), .. }) => {
            Some((name.to_string().to_uppercase(), plain_arguments(&list.args)?))
        }
        _ => None,
    }
}

pub fn plain_arguments(arguments: &[FunctionArg]) -> Option<Vec<&Ast>> {
    arguments
        .iter()
        .map(
            |argument| if let FunctionArg::Unnamed(FunctionArgExpr::Expr(tree)) = argument { Some(tree) } else { None },
        )
        .collect()
}

pub fn is_split(tree: &Ast) -> bool {
    call_of(tree).is_some_and(|(name, _)| ["SPLIT", "STRING_SPLIT", "STRING_TO_ARRAY"].contains(&name.as_str()))
}

struct Split {
    text: Expr,
    separator: String,
    /// `STRING_TO_ARRAY` and `STRING_SPLIT` count from 1.
    first_index: i64,
}

impl Binder<'_> {
    fn split(&mut self, tree: &Ast) -> Result<Split> {
        let Some((name, arguments)) =
            call_of(tree).filter(|(_, arguments)| is_split(tree) && (1..=2).contains(&arguments.len()))
        else {
            return Err(unsupported("a list that does not come from SPLIT(text, separator)"));
        };
        let separator = arguments.get(1).map_or(Ok(text(",")), |separator| self.expr(separator))?;
        let mut separator = quoted_text(&separator, "the separator")?.to_owned();
        if self.dialect() == Dialect::Databricks {
            separator = match regex_syntax::parse(&separator).map(regex_syntax::hir::Hir::into_kind) {
                Ok(regex_syntax::hir::HirKind::Literal(plain)) => String::from_utf8_lossy(&plain.0).into_owned(),
                _ => return Err(unsupported("SPLIT at a pattern")),
            };
        }
        if separator.is_empty() {
            fail!("{name} needs a separator that is not empty");
        }
        Ok(Split { text: self.typed(arguments[0], Type::Text)?, separator, first_index: i64::from(name != "SPLIT") })
    }

    fn count_of(&mut self, split: &Split) -> Result<Expr> {
        let length = |text| Expr::call(Function::Length, vec![text], Type::Integer);
        let without =
            Expr::call(Function::Replace, vec![split.text.clone(), text(&split.separator), text("")], Type::Text);
        let removed = self.arithmetic(length(split.text.clone()), Arithmetic::Subtract, length(without))?;
        let separators = self.quotient(removed, integer(split.separator.chars().count() as i64))?;
        let count = self.arithmetic(separators, Arithmetic::Add, integer(1))?;
        Ok(match self.dialect() {
            Dialect::Postgres => either(split.text.clone().having_value(Value::Text(String::new())), integer(0), count),
            _ => count,
        })
    }

    pub(super) fn part_count(&mut self, name: &str, tree: &Ast) -> Result<Expr> {
        let split = self.split(tree)?;
        let count = self.count_of(&split)?;
        // PostgreSQL's empty array has no dimension to measure.
        let lacks_zero = name == "ARRAY_LENGTH" && self.dialect() == Dialect::Postgres;
        Ok(if lacks_zero { Expr::call(Function::NullIf, vec![count, integer(0)], Type::Integer) } else { count })
    }

    /// NULL past the last part.
    pub(super) fn split_part(&mut self, tree: &Ast, index: &Ast) -> Result<Expr> {
        let split = self.split(tree)?;
        let (index, first) =
            match call_of(index).as_ref().map(|(name, arguments)| (name.trim_start_matches("SAFE_"), &arguments[..])) {
                Some(("OFFSET", &[index])) => (index, 0),
                Some(("ORDINAL", &[index])) => (index, 1),
                _ if self.is_written_for(&[Dialect::DuckDb]) => (index, 1),
                _ if split.first_index == 0 && self.is_in_doubt(&[Dialect::DuckDb]) => {
                    fail!(
                        "engines count the parts of a SPLIT from 0 or from 1",
                        help = "set `written_for`, or use SPLIT_PART"
                    )
                }
                _ => (index, split.first_index),
            };
        let number = i64::from(whole_number::<u16>(&self.expr(index)?, "the index")?) + 1 - first;
        let exists = self.count_of(&split)?.compare(Comparison::GreaterOrEqual, integer(number));
        let part =
            Expr::call(Function::SplitPart, vec![split.text, text(split.separator), integer(number)], Type::Text);
        Ok(if number == 0 { Expr::null(Type::Text) } else { part.only_where(Some(exists)) })
    }
}
