//! Refuses to order text that looks like dates, times or quantities, unless its order as text is theirs too.

use super::binder::Binder;
use super::origin::ValueOrigin;
use crate::error::{Error, Message, Result, fail};
use crate::plan::{Body, Comparison, Expr, Node, Query, TextKind, TextLook, Type, Value};

fn is_text(expr: &Expr) -> bool {
    expr.ty == Type::Text
}

/// Whether a condition can be used on text that nobody has looked at, as when partitions are skipped.
pub fn is_safe_unseen(condition: &Expr) -> bool {
    use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
    let is_misleading = |side: &Expr| {
        // The width of bare digits was checked when they were bound.
        let text = side.as_literal().and_then(Value::as_text).filter(|text| text.parse::<u64>().is_err());
        let look = text.map(TextLook::of_literal);
        look.is_some_and(|look| look.example().is_some() && !look.is_year_first())
    };
    !condition.contains(&|part| match &part.node {
        Node::Compare(Less | LessOrEqual | Greater | GreaterOrEqual, left, right) => {
            is_misleading(left) || is_misleading(right)
        }
        _ => false,
    })
}

impl Binder<'_> {
    /// For values that are put in order among themselves and against each other.
    pub(super) fn require_text_order<'e>(&self, values: impl IntoIterator<Item = &'e Expr>) -> Result<()> {
        let values: Vec<&Expr> = values.into_iter().collect();
        if !values.iter().all(|value| is_text(value)) {
            return Ok(());
        }
        // All rows are tried first, since many checks can share that pass over the column.
        let origins: Vec<_> = values.iter().map(|value| self.origins(value, is_text)).collect();
        require_order(origins.iter().flatten().map(|origin| (origin, None))).or_else(|_| {
            let guarded = values.iter().zip(&origins).flat_map(|(value, origins)| {
                let guards = self.guards_of(value);
                origins.iter().map(move |origin| (origin, rows_reached(origin, &guards)))
            });
            require_order(guarded)
        })
    }

    /// A cast reads `15/03/18` as a day in the year 15.
    pub(super) fn require_long_years(&self, text: &Expr) -> Result<()> {
        for origin in self.origins(text, is_text) {
            let ValueOrigin::Rows(table, expr) = origin else { continue };
            let Some(look) = table.inspector.look(&expr)?.filter(TextLook::is_mostly_measures) else { continue };
            if let Some((TextKind::DateOrTime, example)) =
                look.example().filter(|(_, text)| has_three_short_parts(text))
            {
                let name = text_column(&expr);
                let message = Message::from(format!("'{name}' has dates such as '")).value(Some(name), example);
                return Err(Error::new(message.text("', whose first number a cast would take for the whole year"))
                    .with_help("give its type in read.types and its format in read.date_format, or put the year first in four digits"));
            }
        }
        Ok(())
    }

    /// An `ORDER BY` decides which rows there are only together with `LIMIT` or `OFFSET`.
    pub(super) fn require_result_order(&self, query: &Query) -> Result<()> {
        for key in query.order_by.iter().filter(|key| is_text(&key.expr)) {
            let output = query.fields.iter().position(|field| Expr::column(field) == key.expr);
            match (&query.body, output) {
                (Body::Set { .. }, Some(position)) => {
                    let origins = self.output_origins(query, position, is_text);
                    require_order(origins.iter().map(|origin| (origin, rows_reached(origin, &[]))))?
                }
                _ => self.require_text_order([&key.expr])?,
            }
        }
        Ok(())
    }
}

/// The name of the first column of text or JSON that it uses.
fn text_column(expr: &Expr) -> &str {
    let mut first = None;
    expr.visit(&mut |part| {
        if let (Node::Column(column), Type::Text | Type::Nested) = (&part.node, part.ty) {
            first.get_or_insert(column.name.as_str());
        }
    });
    first.unwrap_or_default()
}

/// The same for text in quotes.
pub fn require_long_year(date: &str) -> Result<()> {
    if has_three_short_parts(date) {
        fail!(
            "the first number of '{date}' would be taken for the whole year",
            help = "write it year first, as in '2025-12-01'"
        );
    }
    Ok(())
}

fn has_three_short_parts(date: &str) -> bool {
    let parts = date.trim().split(['-', '/', ' ']).take(3);
    parts.filter(|part| part.len() <= 2 && part.parse::<u8>().is_ok()).count() == 3
}

/// The dataset's filter and the guards as one condition, if there are any.
fn rows_reached(origin: &ValueOrigin, guards: &[Expr]) -> Option<Expr> {
    let ValueOrigin::Rows(table, _) = origin else { return None };
    let conditions: Vec<Expr> = table.filter.iter().chain(guards).cloned().collect();
    (!conditions.is_empty()).then(|| Expr::all(conditions))
}

/// Each origin comes with the condition on the rows that count.
fn require_order<'o, 't: 'o>(origins: impl Iterator<Item = (&'o ValueOrigin<'t>, Option<Expr>)>) -> Result<()> {
    let (origins, mut together) = (Vec::from_iter(origins), TextLook::default());
    // To break ties, or to tell that values differ, any order will do.
    let is_compared = origins.len() > 1;
    let (mut columns, mut meets_literal) = (Vec::new(), false);
    for (origin, reached) in origins {
        match origin {
            ValueOrigin::Literal(Value::Text(text)) => {
                let look = TextLook::of_literal(text);
                meets_literal |= look.example().is_some();
                together.merge(&look);
            }
            ValueOrigin::Rows(table, expr) if is_text(expr) => {
                let Some(whole) = table.inspector.look(expr)? else { continue };
                if let Node::Column(column) = &expr.node
                    && is_compared
                    && table.fields.iter().any(|field| field.name == column.name && field.has_own_order)
                {
                    fail!(
                        "'{}' has an order of its own in the warehouse, and would be ordered as text here",
                        column.name,
                        help = "list the values with IN, set `written_for`, or make it text in read.types"
                    );
                }
                let look = table.inspector.look(&expr.clone().only_where(reached))?.unwrap_or(whole);
                together.merge(&look);
                columns.push((expr, look));
            }
            _ => {}
        }
    }
    if together.is_in_order() {
        return Ok(());
    }
    let few_are_enough = meets_literal || together.is_quantities_and_placeholders();
    let suspect =
        columns.iter().find(|(_, look)| look.is_mostly_measures() || few_are_enough && look.has_some_measures());
    match suspect.and_then(|(expr, look)| Some((expr, look.example()?))) {
        Some((expr, (kind, example))) => Err(order_error(expr, kind, example)),
        None => Ok(()),
    }
}

fn order_error(expr: &Expr, kind: TextKind, example: &str) -> Error {
    let name = text_column(expr);
    let subject = match expr.node {
        Node::Column(_) => format!("'{name}' is text that"),
        _ => format!("the text made from '{name}'"),
    };
    let (noun, fix) = match (kind, &expr.node) {
        (TextKind::DateOrTime, Node::Column(_)) => (
            "dates or times",
            "give its type in read.types and its format in read.date_format, convert it in a computed field",
        ),
        (TextKind::DateOrTime, _) => ("dates or times", "write it year first and CAST it"),
        (_, Node::Column(_)) => ("quantities", "make numbers of it with read.types or in a computed field"),
        _ => ("quantities", "CAST it to a number"),
    };
    let field = (expr.columns().len() == 1).then_some(name);
    let message = Message::from(format!("{subject} looks like {noun}, such as '")).value(field, example);
    Error::new(message.text("', and as text they are not in order"))
        .with_help(format!("{fix}, or make '{name}' text in read.types to order it as text"))
}
