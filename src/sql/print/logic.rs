//! Conditions: logic, comparisons, lists and `LIKE`.

use super::analysis::{before_widening, can_fail, is_null, is_zoned};
use super::fragment::{Level, Sql, atom, sql, wrapped};
use super::printer::Printer;
use crate::error::Result;
use crate::plan::{Comparison, Expr, Function, LikePart, Node, Storage, Subquery, Type, Value};

impl Printer<'_> {
    /// SQL that is TRUE where it is, and may be FALSE where it is NULL or the reverse.
    pub(super) fn condition(&self, expr: &Expr) -> Result<Sql> {
        Ok(Sql::all(self.conjuncts(expr)?))
    }

    /// As [`Printer::condition`], a line of a `WHERE` each.
    pub(super) fn conjuncts(&self, expr: &Expr) -> Result<Vec<Sql>> {
        let mut operands = Vec::new();
        flatten(expr, &mut operands);
        // Engines reorder the operands of AND, but not the branches of CASE.
        let guarded = operands.iter().skip(1).position(|operand| can_fail(operand));
        let (first, rest) = operands.split_at(guarded.map_or(operands.len(), |position| position + 1));
        let mut lines = self.operands_with_between(first, true, |operand| self.test(operand))?;
        if !rest.is_empty() {
            // A bound on a time can't fail, and skips partitions only outside the CASE.
            let is_bound = |term: &&&Expr| {
                let Node::Compare(_, time, limit) = &term.node else { return false };
                matches!(time.node, Node::Column(_)) && time.ty.is_temporal() && limit.as_literal().is_some()
            };
            let bounds = rest.iter().filter(is_bound).map(|bound| self.expr(bound)).collect::<Result<Vec<_>>>()?;
            let rest = self.condition(&Expr::all(rest.iter().map(|&operand| operand.clone())))?;
            let guard = atom!("CASE WHEN {} THEN {rest} END", Sql::all(lines.clone()));
            if !self.traits().repeats_guard_conditions {
                lines.clear();
            } else {
                lines.extend(bounds);
            }
            lines.push(guard);
        }
        Ok(lines)
    }

    fn test(&self, conjunct: &Expr) -> Result<Sql> {
        let (inner, negated) = if let Node::Not(inner) = &conjunct.node { (&**inner, true) } else { (conjunct, false) };
        match &inner.node {
            Node::Subquery(subquery) if matches!(**subquery, Subquery::In(..)) => self.subquery_test(subquery, negated),
            _ => self.expr(conjunct),
        }
    }

    /// A boolean expression, or its negation.
    pub(super) fn logic(&self, expr: &Expr, negated: bool) -> Result<Sql> {
        let not = if negated { "NOT " } else { "" };
        let sql = match &expr.node {
            _ if self.is_unrecognised_key(expr) => self.expr(expr)?,
            Node::Not(operand) => return self.logic(operand, !negated),
            Node::IsNull(operand) => {
                let operand = before_widening(operand);
                let sql =
                    if let Node::Column(column) = &operand.node { self.column(column)? } else { self.expr(operand)? };
                return Ok(sql!(Predicate, "{} IS {not}NULL", sql.side()));
            }
            Node::IsTrue(operand) if !self.traits().has_is_true => atom!("COALESCE({}, FALSE)", self.expr(operand)?),
            Node::IsTrue(operand) => {
                let (operand, truth) =
                    if let Node::Not(inner) = &operand.node { (inner, "FALSE") } else { (operand, "TRUE") };
                return Ok(sql!(Predicate, "{} IS {not}{truth}", self.expr(operand)?.side()));
            }
            Node::Compare(comparison, left, right) => {
                return self.comparison(if negated { comparison.opposite() } else { *comparison }, left, right);
            }
            Node::InList(operand, values) => return self.list(operand, values, negated),
            Node::Like { text, pattern, ignore_case } => return self.like(text, pattern, *ignore_case, not),
            Node::Matches(text, pattern) => return self.syntax.matches(&self.expr(text)?, pattern, negated),
            Node::Subquery(subquery) if !matches!(**subquery, Subquery::Scalar(_)) => {
                return self.subquery(subquery, negated);
            }
            Node::And(operands) => {
                if let [low, high] = &operands[..]
                    && let Some(between) = self.between(low, high, negated)?
                {
                    return Ok(between);
                }
                self.junction(operands, true)?
            }
            Node::Or(operands) => self.junction(operands, false)?,
            _ => self.expr(expr)?,
        };
        Ok(if negated { sql!(Not, "NOT {}", sql.tight()) } else { sql })
    }

    fn junction(&self, operands: &[Expr], all: bool) -> Result<Sql> {
        let join = if all { Sql::all } else { Sql::any };
        let Some(guarded) = operands.iter().skip(1).position(can_fail) else {
            return Ok(join(
                self.operands_with_between(&operands.iter().collect::<Vec<_>>(), all, |operand| self.expr(operand))?,
            ));
        };
        let (first, rest) = operands.split_at(guarded + 1);
        let (first, rest) = (self.junction(first, all)?, self.junction(rest, all)?);
        let both = join(vec![first.clone(), rest]);
        Ok(match all {
            true => atom!("CASE WHEN NOT {} THEN FALSE ELSE {both} END", first.tight()),
            false => atom!("CASE WHEN {first} THEN TRUE ELSE {both} END"),
        })
    }

    /// The operands of an AND or an OR, with two bounds on one value as a `BETWEEN`.
    fn operands_with_between(
        &self,
        mut operands: &[&Expr],
        all: bool,
        print: impl Fn(&Expr) -> Result<Sql>,
    ) -> Result<Vec<Sql>> {
        let mut printed = Vec::new();
        while let [first, rest @ ..] = operands {
            let between = match rest.first() {
                Some(second) if all => self.between(first, second, false)?,
                _ => None,
            };
            operands = if between.is_some() { &rest[1..] } else { rest };
            printed.push(between.map_or_else(|| print(first), Ok)?);
        }
        Ok(printed)
    }

    fn between(&self, first: &Expr, second: &Expr, negated: bool) -> Result<Option<Sql>> {
        let (Node::Compare(Comparison::GreaterOrEqual, value, low), Node::Compare(Comparison::LessOrEqual, same, high)) =
            (&first.node, &second.node)
        else {
            return Ok(None);
        };
        if value != same || [low, high].iter().any(|bound| bound.as_literal().is_none_or(Value::is_nan)) {
            return Ok(None);
        }
        let ((value, low), (same, high)) = (self.compared(value, low, true)?, self.compared(value, high, true)?);
        let not = if negated { "NOT " } else { "" };
        Ok((value == same).then(|| sql!(Predicate, "{} {not}BETWEEN {} AND {}", value.side(), low.side(), high.side())))
    }

    pub(super) fn comparison(&self, comparison: Comparison, left: &Expr, right: &Expr) -> Result<Sql> {
        let (operator, ordered) = match comparison {
            Comparison::Equal => ("=", false),
            Comparison::NotEqual => ("<>", false),
            Comparison::Less => ("<", true),
            Comparison::LessOrEqual => ("<=", true),
            Comparison::Greater => (">", true),
            Comparison::GreaterOrEqual => (">=", true),
            Comparison::Distinct => ("IS DISTINCT FROM", false),
            Comparison::NotDistinct => ("IS NOT DISTINCT FROM", false),
        };
        let (a, b) = self.compared(left, right, ordered)?;
        let plain = sql!(Predicate, "{} {operator} {}", a.side(), b.side());
        Ok(self.syntax.with_nan_largest(plain, comparison, [(left, &a), (right, &b)]))
    }

    fn compared(&self, left: &Expr, right: &Expr, ordered: bool) -> Result<(Sql, Sql)> {
        let compared_with_literals = |operand, value| -> Result<(Sql, Sql)> {
            let (operand, mut literals) = self.compared_with_literals(operand, std::slice::from_ref(value), ordered)?;
            Ok((operand, literals.remove(0)))
        };
        let (a, b) = match (left.as_literal(), right.as_literal()) {
            _ if is_null(left) || is_null(right) => return self.pair(left, right),
            (_, Some(value)) => compared_with_literals(left, value)?,
            (Some(value), _) => compared_with_literals(right, value).map(|(b, a)| (a, b))?,
            _ if is_zoned(left) && is_zoned(right) => (self.stored(left)?, self.stored(right)?),
            _ => self.pair(left, right)?,
        };
        Ok(if ordered {
            (self.syntax.in_code_point_order(a, left.ty), self.syntax.in_same_order(b, left.ty))
        } else {
            (a, b)
        })
    }

    /// An operand and the literals that it is compared with. A column stays bare if it can, so that an index serves.
    fn compared_with_literals(&self, operand: &Expr, values: &[Value], ordered: bool) -> Result<(Sql, Vec<Sql>)> {
        let reduced = |value: &Value| match value {
            Value::Decimal(decimal) => self.loose_literal(&Value::Decimal(decimal.reduced())),
            _ => self.loose_literal(value),
        };
        let mut literals = values.iter().map(reduced).collect::<Result<Vec<_>>>()?;
        let sql = match &operand.node {
            Node::Column(column) if operand.ty == Type::Timestamp && !matches!(column.storage, Storage::Local(_)) => {
                let literal = |value: &Value| self.syntax.timestamp_beside(&value.to_string(), is_zoned(operand));
                literals = values.iter().map(literal).collect();
                self.column(column)?
            }
            Node::Call(case @ (Function::Lower | Function::Upper), arguments)
                if !ordered && !self.is_unrecognised_key(operand) =>
            {
                self.recased(&arguments[0], *case == Function::Upper, Some(values))?
            }
            _ if operand.ty == Type::Float => self.expr(operand)?,
            _ => self.loose(operand)?,
        };
        Ok((sql, literals))
    }

    fn list(&self, operand: &Expr, values: &[Value], negated: bool) -> Result<Sql> {
        if is_null(operand) {
            return self.literal(&Value::Null, Type::Boolean);
        }
        if values.len() > 1 && values.iter().any(Value::is_nan) {
            let numbers: Vec<Value> = values.iter().filter(|value| !value.is_nan()).cloned().collect();
            let listed = (!numbers.is_empty()).then(|| Expr::boolean(Node::InList(Box::new(operand.clone()), numbers)));
            let is_nan = Expr::call(Function::IsNan, vec![operand.clone()], Type::Boolean);
            return self.logic(&Expr::any(listed.into_iter().chain([is_nan])), negated);
        }
        if let [only] = values {
            let comparison = if negated { Comparison::NotEqual } else { Comparison::Equal };
            return self.comparison(comparison, operand, &Expr::literal(only.clone()));
        }
        let (sql, literals) = self.compared_with_literals(operand, values, false)?;
        let literals: Vec<String> = literals.into_iter().map(|literal| literal.text).collect();
        Ok(sql!(Predicate, "{} {}IN ({})", sql.side(), if negated { "NOT " } else { "" }, wrapped(&literals)))
    }

    fn like(&self, text: &Expr, parts: &[LikePart], ignore_case: bool, not: &str) -> Result<Sql> {
        let by_backslash = self.traits().like_escapes_by_backslash;
        let escape = if by_backslash { '\\' } else { '!' };
        let is_special = |character| matches!(character, '%' | '_' | '\\');
        let escapes = parts.iter().any(|part| matches!(part, LikePart::Text(text) if text.contains(is_special)));
        let mut pattern = String::new();
        for part in parts {
            match part {
                LikePart::One => pattern.push('_'),
                LikePart::Many => pattern.push('%'),
                LikePart::Text(text) => text.chars().for_each(|character| {
                    pattern.extend((escapes && ['%', '_', escape].contains(&character)).then_some(escape));
                    pattern.push(character);
                }),
            }
        }
        let clause = if escapes && !by_backslash { " ESCAPE '!'" } else { "" };
        let lowered: String = pattern.chars().filter_map(|character| character.to_lowercase().next()).collect();
        let native = self.traits().has_ilike
            && (!self.traits().recases_by_context || !lowered.contains(['i', 'σ', 'ς', '_', '\u{307}']));
        let (text, operator, pattern) = match (ignore_case, native) {
            (false, _) => (self.expr(text)?, "LIKE", pattern),
            (true, true) => (self.expr(text)?, "ILIKE", pattern),
            (true, false) => {
                let seen = [Value::Text(lowered.replace('_', "i"))];
                (self.recased(text, false, Some(&seen))?, "LIKE", lowered)
            }
        };
        Ok(sql!(Predicate, "{} {not}{operator} {}{clause}", text.side(), self.string(&pattern)?.at(Level::Atom)))
    }

    /// The expression, evaluated only for the rows that meet the condition if others could make it raise an error.
    pub(super) fn guarded(condition: Option<&Expr>, expr: &Expr) -> Expr {
        match condition {
            Some(condition) if can_fail(expr) => {
                let branches = vec![(condition.clone(), expr.clone())];
                Expr::new(Node::Case { branches, otherwise: Box::new(Expr::null(expr.ty)) }, expr.ty)
            }
            _ => expr.clone(),
        }
    }
}

fn flatten<'e>(expr: &'e Expr, operands: &mut Vec<&'e Expr>) {
    match &expr.node {
        Node::And(all) => all.iter().for_each(|operand| flatten(operand, operands)),
        Node::IsTrue(operand) => flatten(operand, operands),
        _ => operands.push(expr),
    }
}
