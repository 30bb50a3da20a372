//! Finds values that a check was written to see, and that reach it as NULL or as blanks.

use std::sync::Arc;

use indexmap::IndexSet;
use indexmap::map::{Entry, IndexMap};

use crate::error::Result;
use crate::plan::{CastMode, Comparison, Expr, Field, Function, Loss, Node, Pattern, Scope, Table, Type, Value};

/// Digits with the marks of thousands, a decimal comma, a currency or a percentage.
const NUMBER: &str = r"^\s*[-+(]?\s*[$€£¥₹]?\s*[-+]?\d[\d.,' \x{a0}\x{202f}]*\s*[$€£%]?[)-]?\s*$";
/// A date that does not start with its year.
const DATE: &str = r"^\s*((\d\d?|[A-Za-z]{3,9}\.?)[-./ ]+(\d\d?|[A-Za-z]{3,9}\.?),?[-./ ]+\d\d|[A-Za-z]{3}, \d)";
const YEAR_FIRST: &str = r"^\s*\d{4}[-./]\d";

/// For a dataset's rows that a cast loses: whether there are none, or the check has its caveat already.
/// A query may use one cast many times, and each question about it is a scan.
pub type SettledCasts = IndexMap<(String, Expr), bool>;

/// An expression that a verdict rests on, over one table's columns.
#[derive(Clone, PartialEq)]
pub struct Deciding {
    pub table: Arc<Table>,
    pub expr: Expr,
    /// It does not matter in a row where one of these is FALSE.
    pub guards: Vec<Expr>,
}

impl Deciding {
    /// A filter is not among its own guards: it also decides on the rows that it leaves out.
    pub fn new(table: Arc<Table>, expr: Expr, guards: &[Expr]) -> Self {
        let guards = guards.iter().flat_map(Expr::terms).filter(|guard| !expr.terms().contains(guard));
        Self { table, guards: guards.cloned().collect(), expr }
    }

    /// The rows in which this other expression has another result. To a condition, FALSE and NULL are one.
    pub fn differs_from(&self, other: Expr) -> Expr {
        match self.expr.ty {
            Type::Boolean => other.truth_test().compare(Comparison::NotEqual, self.expr.clone().truth_test()),
            _ => other.compare(Comparison::Distinct, self.expr.clone()),
        }
    }

    /// The rows that this other condition selects and its own does not, or in which another value differs.
    pub fn misses(&self, other: Expr) -> Expr {
        match self.expr.ty {
            Type::Boolean => Expr::all([other, self.expr.clone().truth_test().negated()]),
            _ => self.differs_from(other),
        }
    }

    /// The check's own scope, unless it decides on that or on another table.
    pub fn within(&self, scope: &Scope) -> Scope {
        let filter = Vec::from_iter(scope.filter.iter().flat_map(Expr::terms));
        let is_inside = self.table == scope.table && !self.expr.terms().iter().all(|term| filter.contains(term));
        if is_inside { scope.clone() } else { Scope::whole(&self.table) }
    }

    pub fn has_condition(&self) -> bool {
        self.expr.contains(&|part| part.ty == Type::Boolean)
    }

    pub fn caveats(&self, settled: &mut SettledCasts) -> Result<Vec<String>> {
        let (mut caveats, mut casts) = (Vec::new(), IndexSet::new());
        self.expr.visit(&mut |part| match &part.node {
            Node::Cast(operand, cast) if cast.mode == CastMode::Try => _ = casts.insert((part, &**operand)),
            _ => {}
        });
        for (cast, operand) in casts {
            let (Some(&column), Some((has_value, fault))) = (operand.columns().first(), lost_by(cast, operand)?) else {
                continue;
            };
            let is_lost = Expr::all(self.table.filter.iter().cloned().chain([cast.clone().null_test(), has_value]));
            let is_settled = match settled.entry((self.table.name.clone(), is_lost.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.table.inspector.has_row(&is_lost)? != Some(true)),
            };
            if !*is_settled && self.has_row([is_lost, self.is_left_open_by(cast)])? {
                *is_settled = true;
                caveats.push(format!("a conversion makes NULL of values in '{}': {fault}", column.name));
            }
        }
        caveats.extend(self.lost_column()?.into_iter().chain(self.unsettled_spellings()?));
        let columns = self.expr.columns().into_iter().filter(|_| self.has_condition());
        for field in columns.filter_map(|column| self.table.fields.iter().find(|field| field.name == column.name)) {
            let (blank, null) = (Value::Text(String::new()), Value::Null);
            if let Some(doubt) = field.blanks_unknown.as_ref().filter(|_| looks_for_blanks(&self.expr))
                && self.would_hold(field, &null, &blank)?
            {
                caveats.push(doubt.to_string());
            }
            if field.blanks_may_be_null && self.would_hold(field, &blank, &null)? {
                let name = &field.name;
                caveats.push(format!(
                    "the file may write NULL as \"\", which in '{name}' is read as a blank; set read.empty_is_null"
                ));
            }
        }
        Ok(caveats)
    }

    /// The rows in which the result is NULL, or in which a `COALESCE` or a `CASE` falls back because this part is,
    /// without converting the column in another way.
    fn is_left_open_by(&self, part: &Expr) -> Expr {
        let mut rows = vec![self.expr.clone().null_test()];
        let converts_again = |own: &Expr| matches!(own.node, Node::Cast(..)) && own != part && own.shares_data(part);
        self.expr.visit(&mut |case| match &case.node {
            Node::Case { branches, otherwise } if !otherwise.contains(&converts_again) => {
                let conditions = || branches.iter().map(|(condition, _)| condition);
                let open = conditions().find(|own| own.contains(&|own| own == part)).cloned().map(Expr::null_test);
                let untaken = conditions().map(|own| own.clone().truth_test().negated());
                rows.extend(open.map(|open| Expr::all(untaken.chain([open]))));
            }
            Node::Call(Function::Coalesce, choices) => {
                let of_column = Vec::from_iter(choices.iter().take_while(|own| own.shares_data(part)));
                if of_column.len() < choices.len() && of_column.iter().any(|own| own.contains(&|own| own == part)) {
                    rows.push(Expr::all(of_column.into_iter().cloned().map(Expr::null_test)));
                }
            }
            _ => {}
        });
        Expr::any(rows)
    }

    /// Unless it looks at the other column too, or says what the NULLs of a dropped one mean.
    fn lost_column(&self) -> Result<Option<String>> {
        let uses = |name: &str| self.expr.columns().iter().any(|column| column.name == name);
        for field in self.table.fields.iter().filter(|field| field.loss.is_some() && uses(&field.name)) {
            let (name, is_null) = (&field.name, Expr::column(field).null_test());
            let (is_hidden, mend) = match &field.loss {
                Some(Loss::Renamed(other)) if !uses(other) => (
                    self.table.expr(self.table.position(other)?)?.null_test().negated(),
                    format!(
                        "where '{other}' may be the same column; join them with COALESCE in a computed field, or give \
                         it a type in read.types if they differ"
                    ),
                ),
                Some(Loss::Dropped) => (
                    self.expr.clone().null_test(),
                    "though earlier files have it; give it a type in read.types if it was dropped on purpose"
                        .to_owned(),
                ),
                _ => continue,
            };
            if let Some(files) = &field.missing_from
                && self.has_row([is_null, is_hidden])?
            {
                return Ok(Some(format!("'{name}' is NULL in {files}, {mend}")));
            }
        }
        Ok(None)
    }

    /// Whichever way `02/02/2025` and `2/2/2025` are read, they are one day.
    fn unsettled_spellings(&self) -> Result<Option<String>> {
        const PAIRS: [[&str; 2]; 3] =
            [[r"^0\d[-./]", r"^\d[-./]"], [r"^\d+[-./]0\d[-./]", r"^\d+[-./]\d[-./]"], [r"\d,\d{3}$", r"^\d{4,}$"]];
        let Node::Column(column) = &self.expr.node else { return Ok(None) };
        let field = self.table.fields.iter().find(|field| field.name == column.name);
        let Some(issue) = field.and_then(|field| field.type_issue.as_ref()).filter(|issue| issue.is_ambiguous()) else {
            return Ok(None);
        };
        let has = |pattern| self.table.has_match(&self.expr, Pattern::new(pattern, false, false)?);
        for [one, other] in PAIRS {
            if has(one)? && has(other)? {
                return Ok(Some(format!("two spellings of one value count as different while {}", issue.error())));
            }
        }
        Ok(None)
    }

    /// The rows that meet these conditions, and in which the expression matters.
    pub fn reached(&self, conditions: impl IntoIterator<Item = Expr>) -> Expr {
        let guards = self.guards.iter().map(|guard| guard.clone().negated().truth_test().negated());
        Expr::all(guards.chain(conditions))
    }

    /// False also where that can't be told.
    pub fn has_row(&self, conditions: impl IntoIterator<Item = Expr>) -> Result<bool> {
        let all = Expr::all(self.table.filter.iter().cloned().chain([self.reached(conditions)]));
        Ok(self.table.inspector.has_row(&all)? == Some(true))
    }

    /// The expression with a value in place of a column or a member.
    pub fn with_value(&self, part: &Expr, value: &Value) -> Expr {
        let mut replaced = self.expr.clone();
        let mut pending = vec![&mut replaced];
        while let Some(expr) = pending.pop() {
            if expr == part {
                expr.node = Node::Literal(value.clone());
            } else {
                pending.extend(expr.operands_mut());
            }
        }
        replaced
    }

    /// Whether a condition would select some further row, or another result change, if a text that was read as one
    /// value were the other.
    fn would_hold(&self, field: &Field, read: &Value, meant: &Value) -> Result<bool> {
        let meant = self.with_value(&Expr::column(field), meant);
        self.has_row([Expr::column(field).having_value(read.clone()), self.misses(meant)])
    }
}

/// The rows that have a value of a lenient cast's kind, and what to say where it makes NULL of one.
fn lost_by(cast: &Expr, operand: &Expr) -> Result<Option<(Expr, &'static str)>> {
    let looks_like = |text: &Expr, pattern: &str| -> Result<Expr> {
        Ok(Expr::boolean(Node::Matches(Box::new(text.clone()), Pattern::new(pattern, false, false)?)))
    };
    // A conversion by a format casts only the text that has its shape.
    let shaped = match &operand.node {
        Node::Case { branches, .. } if let Node::Matches(text, _) = &branches[0].0.node => Some(&**text),
        _ => None,
    };
    Ok(Some(match (operand.ty, cast.ty.is_numeric(), cast.ty.is_temporal()) {
        (Type::Text, true, _) => (
            looks_like(shaped.unwrap_or(operand), NUMBER)?,
            "numbers that it can't read; take out their marks with REPLACE, or cast to a wider type",
        ),
        (Type::Text, _, true) if let Some(text) = shaped => (
            Expr::all([operand.clone().null_test(), looks_like(text, &format!("{DATE}|{YEAR_FIRST}"))?]),
            "dates in another format; join a conversion for each with COALESCE",
        ),
        (Type::Text, _, true) => {
            (looks_like(operand, DATE)?, "dates that don't start with the year; read them with TRY_STRPTIME")
        }
        (ty, true, _) if ty.is_numeric() => (operand.clone().null_test().negated(), "numbers too large for its type"),
        _ => return Ok(None),
    }))
}

fn looks_for_blanks(condition: &Expr) -> bool {
    let is_blank = |value: &Value| value.as_text() == Some("");
    condition.contains(&|part| match &part.node {
        Node::Literal(value) => is_blank(value),
        Node::InList(_, values) => values.iter().any(is_blank),
        Node::Call(Function::Length, _) => true,
        _ => false,
    })
}
