//! Each kind of scalar expression.

use sqlparser::ast::{self, Expr as Ast};

use super::binder::Binder;
use super::literal::{literal, quoted_text};
use super::parse::unsupported;
use super::split::is_split;
use super::temporal::Operand;
use crate::error::{Error, Result, fail};
use crate::plan::Dialect::{BigQuery, Databricks, Postgres};
use crate::plan::{Comparison, Expr, Function, LikePart, MICROS_PER_DAY, Node, Side, Subquery, Type, Value};
use crate::text::shortened;

fn negated_if(negated: bool, expr: Expr) -> Expr {
    if negated { expr.negated() } else { expr }
}

impl Binder<'_> {
    pub(super) fn expr(&mut self, tree: &Ast) -> Result<Expr> {
        self.at(tree, |binder| binder.operand_here(tree)?.into_value())
    }

    pub(super) fn exprs<'t>(&mut self, trees: impl IntoIterator<Item = &'t Ast>) -> Result<Vec<Expr>> {
        trees.into_iter().map(|tree| self.expr(tree)).collect()
    }

    pub(super) fn typed(&mut self, tree: &Ast, ty: Type) -> Result<Expr> {
        let expr = self.expr(tree)?;
        self.at(tree, |binder| binder.coerced(expr, ty))
    }

    pub(super) fn condition(&mut self, tree: &Ast) -> Result<Expr> {
        let expr = self.expr(tree)?;
        self.at(tree, |_| match expr.ty {
            Type::Boolean | Type::Null => Ok(expr.widened(Type::Boolean)),
            ty => fail!("a condition is needed here, but this is {ty}", help = "compare it with something"),
        })
    }

    /// As [`Self::expr`], where an interval is allowed too.
    pub(super) fn operand(&mut self, tree: &Ast) -> Result<Operand> {
        self.at(tree, |binder| binder.operand_here(tree))
    }

    fn operand_here(&mut self, tree: &Ast) -> Result<Operand> {
        let (operand, has_instant) = self.watching_instants(|binder| binder.operand_of_any_kind(tree))?;
        self.note_instant(self.is_instant(tree, &operand, has_instant));
        Ok(operand)
    }

    fn operand_of_any_kind(&mut self, tree: &Ast) -> Result<Operand> {
        match tree {
            Ast::Nested(inner) => self.operand(inner),
            _ if super::json::is_json(tree) => self.json(tree).map(Operand::Value),
            Ast::Interval(interval) => self.interval(interval),
            Ast::BinaryOp { left, op, right } => self.binary(tree, left, op, right),
            Ast::UnaryOp { op, expr } => self.unary(op, expr),
            Ast::Cast { expr, data_type: ast::DataType::Interval { .. }, .. } => {
                super::temporal::interval_in_words(quoted_text(&self.expr(expr)?, "an interval")?)
            }
            _ => self.value(tree).map(Operand::Value),
        }
    }

    fn value(&mut self, tree: &Ast) -> Result<Expr> {
        Ok(match tree {
            Ast::Identifier(name) => match self.clock(name) {
                Some(clock) => clock,
                None => self.name(std::slice::from_ref(name))?,
            },
            Ast::CompoundIdentifier(parts) => self.name(parts)?,
            Ast::Value(value) => Expr::literal(literal(&value.value)?),
            Ast::TypedString(typed) => {
                self.cast(Expr::literal(literal(&typed.value.value)?), &typed.data_type, false)?
            }
            Ast::Cast { kind, expr, data_type, format: None } => {
                let operand = self.expr(expr)?;
                self.cast(operand, data_type, matches!(kind, ast::CastKind::TryCast | ast::CastKind::SafeCast))?
            }
            Ast::IsNull(operand) | Ast::IsNotNull(operand) => {
                self.doubt_quoted_name(operand, &[]);
                negated_if(matches!(tree, Ast::IsNotNull(_)), self.expr(operand)?.null_test())
            }
            Ast::IsUnknown(operand) => self.condition(operand)?.null_test(),
            Ast::IsNotUnknown(operand) => self.condition(operand)?.null_test().negated(),
            Ast::IsTrue(operand) => self.condition(operand)?.truth_test(),
            Ast::IsNotTrue(operand) => self.condition(operand)?.truth_test().negated(),
            Ast::IsFalse(operand) => self.condition(operand)?.negated().truth_test(),
            Ast::IsNotFalse(operand) => self.condition(operand)?.negated().truth_test().negated(),
            Ast::IsDistinctFrom(left, right) => self.comparison(left, Comparison::Distinct, right)?,
            Ast::IsNotDistinctFrom(left, right) => self.comparison(left, Comparison::NotDistinct, right)?,
            Ast::Between { expr, negated, low, high } => {
                let low = self.comparison(expr, Comparison::GreaterOrEqual, low)?;
                let high = self.comparison(expr, Comparison::LessOrEqual, high)?;
                super::parse::within_limits(negated_if(*negated, Expr::all([low, high])))?
            }
            Ast::In { expr, target: ast::InTarget::List(list), negated, global: false } => {
                negated_if(*negated, self.in_list(expr, list)?)
            }
            Ast::In { expr, target: ast::InTarget::Subquery(query), negated, global: false } => {
                negated_if(*negated, self.in_subquery(expr, query)?)
            }
            Ast::In { expr, target: ast::InTarget::Unnest(list), negated, global: false }
                if let Ast::Array(list) = &**list
                    && !list.elem.is_empty() =>
            {
                negated_if(*negated, self.in_list(expr, &list.elem)?)
            }
            Ast::CompoundFieldAccess { root, access_chain }
                if is_split(root)
                    && let [ast::AccessExpr::Subscript(ast::Subscript::Index { index })] = &access_chain[..] =>
            {
                self.split_part(root, index)?
            }
            Ast::Exists { subquery, negated } => {
                let exists = Subquery::Exists(self.subquery(subquery)?);
                negated_if(*negated, Expr::boolean(Node::Subquery(Box::new(exists))))
            }
            Ast::Subquery(query) => self.scalar_subquery(query)?,
            Ast::Like { negated, any: false, expr, pattern, escape_char } => {
                negated_if(*negated, self.like(expr, pattern, escape_char.as_deref(), false)?)
            }
            Ast::ILike { negated, any: false, expr, pattern, escape_char } => {
                negated_if(*negated, self.like(expr, pattern, escape_char.as_deref(), true)?)
            }
            Ast::Like { negated: false, any: true, expr, pattern, escape_char } => {
                self.like_any(expr, pattern, escape_char.as_deref(), false)?
            }
            Ast::ILike { negated: false, any: true, expr, pattern, escape_char } => {
                self.like_any(expr, pattern, escape_char.as_deref(), true)?
            }
            Ast::AnyOp { left, compare_op, right, .. } => self.quantified(left, compare_op, right, false)?,
            Ast::AllOp { left, compare_op, right } => self.quantified(left, compare_op, right, true)?,
            Ast::RLike { negated, expr, pattern, .. } => {
                negated_if(*negated, self.call_on("RLIKE", [&**expr, pattern])?)
            }
            Ast::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())?
            }
            Ast::Function(function) => self.function(function)?,
            Ast::Extract { field, expr, .. } => self.part_of_tree(&field.to_string(), expr)?,
            Ast::Ceil { expr, field: ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime) } => {
                self.call_on("CEIL", [&**expr])?
            }
            Ast::Floor { expr, field: ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime) } => {
                self.call_on("FLOOR", [&**expr])?
            }
            Ast::Position { expr, r#in } => self.call_on("STRPOS", [&**r#in, expr])?,
            Ast::Substring { expr, substring_from: Some(start), substring_for: None, .. } if matches!(&**start, Ast::Value(typed) if literal(&typed.value).is_ok_and(|start| start.as_text().is_some_and(|start| start.parse::<i64>().is_err()))) =>
            {
                let (text, pattern) = (self.typed(expr, Type::Text)?, self.expr(start)?);
                self.substring_by_pattern(text, &pattern)?
            }
            Ast::Substring { expr, substring_from: Some(start), substring_for, .. } => {
                self.call_on("SUBSTRING", [&**expr, start].into_iter().chain(substring_for.as_deref()))?
            }
            Ast::Trim { trim_where, trim_what, expr, trim_characters } => {
                let side = match trim_where {
                    Some(ast::TrimWhereField::Leading) => Side::Leading,
                    Some(ast::TrimWhereField::Trailing) => Side::Trailing,
                    _ => Side::Both,
                };
                let trees = [&**expr].into_iter().chain(trim_what.as_deref()).chain(trim_characters.iter().flatten());
                let arguments: Vec<Expr> = trees.map(|tree| self.typed(tree, Type::Text)).collect::<Result<_>>()?;
                if arguments.len() > 2 {
                    fail!("TRIM takes the text and, at most, the characters to remove");
                }
                match trim_characters {
                    Some(_) => self.trim_call(side, arguments)?,
                    None => self.text_call(Function::Trim(side), arguments, Type::Text)?,
                }
            }
            Ast::SimilarTo { negated, expr, pattern, escape_char: None } => {
                let (text, pattern) = (self.expr(expr)?, self.expr(pattern)?);
                negated_if(*negated, self.similar(text, &pattern)?)
            }
            Ast::AtTimeZone { timestamp, time_zone } => self.at_time_zone(timestamp, time_zone)?,
            Ast::Collate { .. } => return Err(unsupported("COLLATE")),
            Ast::Tuple(_) => fail!(
                "engines differ on NULLs in a row value such as {}",
                shortened(&tree.to_string(), 60),
                help = "compare each field, with EXISTS for a subquery"
            ),
            other => return Err(unsupported(format_args!("`{other}`"))),
        })
    }

    /// The clock's names that need no parentheses.
    fn clock(&self, name: &ast::Ident) -> Option<Expr> {
        match name.value.to_uppercase().as_str() {
            _ if name.quote_style.is_some() => None,
            "CURRENT_DATE" => Some(self.today()),
            "CURRENT_TIMESTAMP" | "LOCALTIMESTAMP" => Some(Expr::literal(Value::Timestamp(self.setting.now))),
            _ => None,
        }
    }

    pub(super) fn today(&self) -> Expr {
        Expr::literal(Value::Date(self.setting.now.div_euclid(MICROS_PER_DAY) as i32))
    }

    fn in_list(&mut self, operand: &Ast, list: &[Ast]) -> Result<Expr> {
        self.doubt_null_among(list);
        self.doubt_quoted_name(operand, &Vec::from_iter(list));
        let all = self.exprs([operand].into_iter().chain(list))?;
        self.require_equality(&all[0])?;
        self.require_same_spelling(&all[0], &all[1..])?;
        let wide_literal = all[1..].iter().any(|item| item.ty == Type::Float);
        let (mut items, _) = self.unified(all)?;
        let operand = items.remove(0);
        let (values, others): (Vec<Expr>, Vec<Expr>) =
            items.into_iter().partition(|item| item.as_literal().is_some_and(|value| !value.is_null()));
        let values = values.iter().filter_map(Expr::as_literal).cloned();
        let values: Vec<Value> =
            values.map(|value| if wide_literal { value } else { operand.as_stored(value) }).collect();
        let listed = (!values.is_empty()).then(|| Expr::boolean(Node::InList(Box::new(operand.clone()), values)));
        let others: Result<Vec<Expr>> =
            others.into_iter().map(|other| self.compared(operand.clone(), Comparison::Equal, other)).collect();
        super::parse::within_limits(Expr::any(listed.into_iter().chain(others?)))
    }

    pub(super) fn like(&mut self, text: &Ast, pattern: &Ast, escape: Option<&Ast>, ignore_case: bool) -> Result<Expr> {
        self.doubt_quoted_name(text, &[pattern]);
        let text = Box::new(self.typed(text, Type::Text)?);
        let escape = match escape.map(|escape| self.expr(escape)).transpose()? {
            Some(escape) => match quoted_text(&escape, "ESCAPE")?.chars().collect::<Vec<_>>()[..] {
                [character] => Some(character),
                _ => fail!("ESCAPE takes one character"),
            },
            None => None,
        };
        let typed = self.typed(pattern, Type::Text)?;
        let Some(Value::Text(typed)) = typed.as_literal() else {
            fail!(
                "a LIKE pattern must be text in quotes",
                help = "for another field, use STARTS_WITH, ENDS_WITH or CONTAINS"
            );
        };
        self.doubt_class_in_like(typed);
        if let Some((table, text)) = self.over_one_table(&text) {
            table.require_like_date_spelling(&text, typed)?;
        }
        let by_backslash = escape.is_none()
            && typed.contains('\\')
            && self.follows(&[Postgres, BigQuery, Databricks], "a backslash escapes the next character in LIKE");
        let escape = escape.or(by_backslash.then_some('\\'));
        let (mut pattern, mut characters) = (Vec::new(), typed.chars());
        while let Some(character) = characters.next() {
            let plain = match character {
                _ if Some(character) == escape => {
                    characters.next().ok_or_else(|| Error::new("the LIKE pattern ends with its escape character"))?
                }
                '%' | '_' => {
                    pattern.push(if character == '%' { LikePart::Many } else { LikePart::One });
                    continue;
                }
                _ => character,
            };
            match pattern.last_mut() {
                Some(LikePart::Text(run)) => run.push(plain),
                _ => pattern.push(LikePart::Text(plain.into())),
            }
        }
        Ok(Expr::boolean(Node::Like { text, pattern, ignore_case }))
    }

    fn case(&mut self, operand: Option<&Ast>, arms: &[ast::CaseWhen], otherwise: Option<&Ast>) -> Result<Expr> {
        let outer = self.guards.len();
        let bound = self.guarded_arms(operand, arms, otherwise);
        self.guards.truncate(outer);
        let (conditions, results) = bound?;
        self.choice(conditions, results)
    }

    /// The conditions and the results. Each is reached only by the rows that no earlier arm took.
    fn guarded_arms(
        &mut self,
        operand: Option<&Ast>,
        arms: &[ast::CaseWhen],
        otherwise: Option<&Ast>,
    ) -> Result<(Vec<Expr>, Vec<Expr>)> {
        let outer = self.guards.len();
        let (mut conditions, mut results) = (Vec::new(), Vec::new());
        for arm in arms {
            let condition = match operand {
                Some(operand) => {
                    self.watching_instants(|own| own.comparison(operand, Comparison::Equal, &arm.condition))?.0
                }
                None => self.condition(&arm.condition)?,
            };
            self.guard(condition.clone().truth_test().negated());
            conditions.push(condition);
        }
        self.guards.truncate(outer);
        for (arm, condition) in arms.iter().zip(&conditions) {
            let earlier = self.guards.len();
            self.guard(condition.clone());
            results.push(self.expr(&arm.result)?);
            self.guards.truncate(earlier);
            self.guard(condition.clone().truth_test().negated());
        }
        results.extend(self.exprs(otherwise)?);
        Ok((conditions, results))
    }

    /// A `CASE`. A result more than there are conditions is its `ELSE`.
    pub(super) fn choice(&self, conditions: Vec<Expr>, results: Vec<Expr>) -> Result<Expr> {
        let (mut results, ty) = self.unified(results)?;
        let otherwise = Box::new(results.split_off(conditions.len()).pop().unwrap_or(Expr::null(ty)));
        let branches = conditions.into_iter().zip(results).collect();
        super::parse::within_limits(Expr::new(Node::Case { branches, otherwise }, ty))
    }
}
