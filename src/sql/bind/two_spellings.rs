//! Refuses a test for equality that would take two spellings of a number, such as `1.1` and `1.10`, for one value.

use super::binder::Binder;
use super::operands::value_operands;
use super::origin::ValueOrigin;
use crate::error::Result;
use crate::plan::{
    AggregateFunction, CastMode, Expr, Function, Node, Query, WindowFunction, WrittenNumbers, require_no_codes,
};

/// Whether its values are those of its operands, and not calculated from them.
fn passes_numbers(expr: &Expr) -> bool {
    use AggregateFunction::{Max, Min};
    use WindowFunction::{FirstValue, Lag, LastValue, Lead};
    expr.ty.is_numeric()
        && match &expr.node {
            Node::Case { .. } | Node::Call(Function::Coalesce | Function::NullIf, _) => true,
            Node::Cast(_, cast) => cast.mode == CastMode::Implicit,
            Node::Aggregate(aggregate) => matches!(aggregate.function, Min | Max),
            Node::Window(window) => matches!(window.function, Lag(_) | Lead(_) | FirstValue | LastValue),
            _ => false,
        }
}

/// The columns among the origins whose file spells their numbers.
fn written<'a>(origins: &[ValueOrigin<'a>]) -> Vec<WrittenNumbers<'a>> {
    let mut columns: Vec<WrittenNumbers> = Vec::new();
    for origin in origins {
        let ValueOrigin::Rows(table, expr) = origin else { continue };
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            pending.extend(if passes_numbers(expr) { value_operands(expr) } else { Vec::new() });
            columns.extend(WrittenNumbers::of(table, expr).filter(|column| !columns.contains(column)));
        }
    }
    columns
}

/// Where each column has one way to write a number, a difference between them is only that of two programs.
fn require_same_spellings(left: &[WrittenNumbers], right: &[WrittenNumbers]) -> Result<()> {
    for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
        if a.is_uneven() || b.is_uneven() {
            a.against(b)?.map_or(Ok(()), Err)?;
        }
    }
    Ok(())
}

impl Binder<'_> {
    fn written_numbers(&self, expr: &Expr) -> Vec<WrittenNumbers<'_>> {
        if expr.ty.is_numeric() { written(&self.origins(expr, passes_numbers)) } else { Vec::new() }
    }

    /// For values that are grouped, or told apart from each other.
    pub(super) fn require_one_spelling<'e>(&self, keys: impl IntoIterator<Item = &'e Expr>) -> Result<()> {
        let mut columns = keys.into_iter().flat_map(|key| self.written_numbers(key));
        columns.try_for_each(|column| column.require_one_spelling())
    }

    /// For a value that is tested for equality with each of `others`.
    pub(super) fn require_same_spelling<'e>(
        &self,
        value: &Expr,
        others: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<()> {
        let others = Vec::from_iter(others);
        if let (Node::Column(column), true) = (&value.node, value.ty.is_numeric()) {
            let quoted = others.iter().filter_map(|other| other.as_literal()?.as_text());
            require_no_codes(&format!("'{}'", column.name), quoted)?;
        }
        let mut texts = others.iter().filter_map(|other| other.as_literal()?.as_text()).peekable();
        if texts.peek().is_some()
            && self.type_issue(value).is_none()
            && let Some((table, text)) = self.over_one_table(value)
        {
            table.require_same_date_spelling(&text, texts)?;
        }
        let columns = self.written_numbers(value);
        if columns.is_empty() {
            return Ok(());
        }
        let mut listed = Vec::new();
        for other in others {
            match other.as_literal() {
                Some(literal) => listed.push(literal.to_string()),
                None => require_same_spellings(&columns, &self.written_numbers(other))?,
            }
        }
        for column in columns.iter().filter(|column| column.is_uneven()) {
            column.against_list(&listed)?.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// For `value IN (query)`.
    pub(super) fn require_same_spelling_in(&self, value: &Expr, query: &Query) -> Result<()> {
        require_same_spellings(&self.written_numbers(value), &written(&self.output_origins(query, 0, passes_numbers)))
    }

    /// For a column of a set operation that removes or matches rows.
    pub(super) fn require_distinct_outputs(&self, sides: [&Query; 2], position: usize) -> Result<()> {
        let [left, right] = sides.map(|side| written(&self.output_origins(side, position, passes_numbers)));
        left.iter().chain(&right).try_for_each(WrittenNumbers::require_one_spelling)?;
        require_same_spellings(&left, &right)
    }
}
