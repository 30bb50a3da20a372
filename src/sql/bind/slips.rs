//! Valid SQL that hardly anyone means, and that can't fail a check.

use std::sync::LazyLock;

use regex::Regex;
use sqlparser::ast::{self, Expr as Ast};

use super::binder::{Binder, Doubt};
use super::scope::same_name;
use crate::error::{Result, fail};
use crate::plan::Dialect::{BigQuery, Databricks, Postgres, Snowflake};
use crate::plan::{Body, Comparison, Expr, Field, Node, Query, Select, Type};
use crate::sql::lexer::{self, Kind};

static SLIP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?i-u)[=<>,(]\s*null\b|\bnull\s*[=<>!]|['"]\s*(is|in|not|like|[=<>!])|\\[bdsw]|\[\^?\w-\w|%\[|\[[_%]|\b(exists|join)\b|[\s=<>(,]\d{4}-\d\d-\d|(^|[\s(])\d+\s*(is|in|not|between|[=<>!])"#,
    )
    .expect("the pattern is valid")
});

static BARE_DATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b(19|20)\d\d-[01]\d-[0-3]\d\b").expect("the pattern is valid"));

static CHARACTER_CLASS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[\^?((0-9|a-z|A-Z)[^\]]*|[_%]|[[:punct:]&&[^\]%_.{]][[:punct:]&&[^\]]]+)\]")
        .expect("the pattern is valid")
});

/// Whether the text could have one of those that are doubts.
pub fn could_have_slip(text: &str) -> bool {
    SLIP.is_match(text)
}

impl Binder<'_> {
    /// For the sides of a comparison, or for a value and the list that it is looked up in.
    pub(super) fn doubt_null_among<'t>(&self, operands: impl IntoIterator<Item = &'t Ast>) {
        if operands.into_iter().any(|tree| matches!(tree, Ast::Value(own) if own.value == ast::Value::Null)) {
            self.slip("a comparison with NULL, also in an IN list, is never true or false; write IS NULL".to_owned());
        }
    }

    /// For a value that is tested by itself, or against other text in quotes.
    pub(super) fn doubt_quoted_name(&self, tested: &Ast, others: &[&Ast]) {
        let (Some((text, is_number)), true) =
            (name_like(tested), others.iter().all(|other| matches!(other, Ast::Value(_))))
        else {
            return;
        };
        let mut visible = self.levels.iter().flat_map(|level| &level.columns);
        if self.table.is_some_and(|table| table.position(text).is_ok()) || visible.any(|own| same_name(&own.name, text))
        {
            if is_number {
                return self.slip(format!("{text} is a number, and not the field of that name; put the name in double quotes, or the dialect's backticks"));
            }
            let mend =
                if self.is_written_for(&[BigQuery, Databricks]) { "write it in backticks" } else { "drop the quotes" };
            self.slip(format!("'{text}' in these quotes is text, and not the field of that name; {mend}"));
        }
    }

    /// Only SQL Server has classes there.
    pub(super) fn doubt_class_in_like(&self, pattern: &str) {
        if let Some(class) = CHARACTER_CLASS.find(pattern) {
            self.slip(format!("in LIKE, {} is plain text; use a regular expression", class.as_str()));
        }
    }

    /// These dialects read `'\d'` as `d`.
    pub(super) fn doubt_lost_backslash(&self) {
        let classes = [r"\d", r"\s", r"\w", r"\D", r"\S", r"\W"];
        if self.is_written_for(&[Snowflake, Databricks]) && self.has_escape(&classes) {
            self.slip(format!(
                r"in {} the backslash of \d, \s or \w in quotes is dropped; double it",
                self.dialect().name()
            ));
        }
    }

    /// These dialects read `\b` as a backspace, and not as the edge of a word.
    pub(super) fn doubt_backspace(&self) {
        let has_pattern = self.text.contains('~') || self.text.to_lowercase().contains("regexp");
        let mend = match () {
            () if self.is_written_for(&[Snowflake, Databricks, BigQuery]) => "double its backslash",
            () if self.is_written_for(&[Postgres]) && has_pattern => r"write \y",
            () => return,
        };
        if self.has_escape(&[r"\b"]) {
            self.slip(format!(r"in {} \b is a backspace; for the edge of a word, {mend}", self.dialect().name()));
        }
    }

    /// In text in plain quotes, with a backslash that is not doubled.
    fn has_escape(&self, escapes: &[&str]) -> bool {
        let tokens = lexer::tokens(self.text, self.dialect());
        let texts = tokens.iter().filter(|token| token.kind == Kind::Text && token.text.starts_with(['\'', '"']));
        texts.map(|token| token.text.replace(r"\\", "")).any(|text| escapes.iter().any(|escape| text.contains(escape)))
    }

    /// In `b.id = id` inside a subquery on `b`, both are the subquery's. A float is tested so for NaN.
    pub(super) fn doubt_same_column(&self, left: &Expr, right: &Expr) {
        if let Node::Column(column) = &left.node
            && left == right
            && column.relation.is_some()
            && left.ty != Type::Float
        {
            self.slip(format!("'{}' is compared with itself; name each side's table", column.name));
        }
    }

    /// `2025-01-31` without quotes is 1993.
    pub(super) fn doubt_bare_date(&self) {
        let tokens = lexer::tokens(self.text, self.dialect());
        let is_quoted = |at: usize| {
            tokens
                .iter()
                .any(|own| !matches!(own.kind, Kind::Word | Kind::Symbol) && (own.start..own.end()).contains(&at))
        };
        if let Some(date) = BARE_DATE.find_iter(self.text).find(|found| !is_quoted(found.start())) {
            self.slip(format!("{} without quotes is a subtraction, and no date", date.as_str()));
        }
    }

    fn slip(&self, note: String) {
        self.doubts.borrow_mut().push(Doubt { note, is_grave: true });
    }
}

/// Text in quotes, or a number, which it tells apart.
fn name_like(tree: &Ast) -> Option<(&str, bool)> {
    match tree {
        Ast::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(text), .. }) => Some((text, false)),
        Ast::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) if digits.len() > 1 => {
            Some((digits, true))
        }
        _ => None,
    }
}

/// In `a IN (SELECT a FROM b)`, where `b` has no `a`, each row finds itself.
pub fn require_own_column(operand: &Expr, query: &Query) -> Result<()> {
    if let (Body::Select(select), Node::Column(column)) = (&query.body, &operand.node)
        && select.items[0] == *operand
    {
        fail!(
            "the subquery's tables have no '{}', so it returns the outer row's own value",
            column.name,
            help = "select the column that they have"
        );
    }
    Ok(())
}

/// Of two results with one name the first keeps it, though `SELECT *, a * 2 AS a` means the second.
pub fn doubt_repeated_names(select: &Select, names: &[String], fields: &mut [Field]) {
    let are_equal = |a: &Expr, b: &Expr| {
        let says_so = |part: &Expr| matches!(&part.node, Node::Compare(Comparison::Equal, left, right) if [[a, b], [b, a]].contains(&[left, right]));
        a == b || select.exprs().iter().any(|expr| expr.contains(&says_so))
    };
    let renamed = Vec::from_iter((0..fields.len()).filter(|at| fields[*at].name != names[*at]));
    for later in renamed {
        if let Some(first) = names[..later].iter().position(|name| same_name(name, &names[later]))
            && !are_equal(&select.items[first], &select.items[later])
        {
            fields[first].caveat = Some(format!(
                "the query has two columns '{}', and the second is now '{}'; give each its own name",
                names[first], fields[later].name
            ));
        }
    }
}
