//! Offsets that a cast of text to a timestamp drops.

use indexmap::IndexSet;

use super::expected::Expected;
use super::lost_values::Deciding;
use crate::error::Result;
use crate::plan::convert::Moment;
use crate::plan::{Arithmetic, Comparison, Expr, Function, Node, Pattern, Rows, Scope, TimeUnit, Type, Value};

pub fn expected(all: &[Deciding]) -> Result<Vec<Expected>> {
    let mut expected = IndexSet::new();
    for Deciding { table, expr, guards } in all {
        let mut pending = vec![expr];
        while let Some(part) = pending.pop() {
            match &part.node {
                // Whether it converts does not depend on that.
                Node::IsNull(_) => continue,
                Node::Cast(text, _)
                    if (text.ty, part.ty) == (Type::Text, Type::Timestamp)
                        && let Some(column) = text.columns().first() =>
                {
                    let has_offset =
                        Expr::boolean(Node::Matches(text.clone(), Pattern::new(Moment::OFFSET, false, false)?));
                    let guards = guards.iter().filter(|guard| !guard.contains(&|own| own == part));
                    let caveat = format!(
                        "a cast drops the offsets of the times in '{}'; read them with STRPTIME and %z, or cast \
                         LEFT(…, 19) if the local clock is meant",
                        column.name
                    );
                    expected.insert(Expected::none(
                        Scope::whole(table),
                        Rows::Where(Expr::all(guards.cloned().chain([has_offset]).chain(could_matter(expr)?))),
                        caveat,
                    ));
                }
                _ => {}
            }
            pending.extend(part.operands());
        }
    }
    Ok(Vec::from_iter(expected))
}

/// For a condition: whether it would turn out otherwise if its casts kept their offsets.
fn could_matter(condition: &Expr) -> Result<Option<Expr>> {
    fn keep_offsets(expr: &mut Expr) -> Result<()> {
        match &expr.node {
            Node::Cast(text, _) if (text.ty, expr.ty) == (Type::Text, Type::Timestamp) => {
                let arguments = vec![expr.clone(), minutes_to_utc(text)?];
                *expr = Expr::call(Function::DateAdd(TimeUnit::Minute), arguments, expr.ty);
                Ok(())
            }
            _ => expr.operands_mut().into_iter().try_for_each(keep_offsets),
        }
    }
    let mut exact = condition.clone();
    keep_offsets(&mut exact)?;
    let differs = || exact.truth_test().compare(Comparison::NotEqual, condition.clone().truth_test());
    Ok((condition.ty == Type::Boolean).then(differs))
}

/// For the text of a time: the opposite of its offset, or 0.
fn minutes_to_utc(text: &Expr) -> Result<Expr> {
    let whole = |number| Expr::literal(Value::Integer(number));
    let mut minutes = whole(0);
    for (sign, operator) in [("[+]", Arithmetic::Subtract), ("-", Arithmetic::Add)] {
        for (digits, factor) in [("([0-9][0-9])", 60), ("[0-9][0-9]:?([0-9][0-9])", 1)] {
            let pattern = Pattern::new(&format!(":[0-9.]+ *{sign}{digits}"), false, false)?.capturing(1)?;
            let found = Expr::call(Function::RegexExtract(pattern), vec![text.clone()], Type::Text);
            let number = Expr::call(Function::Coalesce, vec![found.try_cast(Type::Integer), whole(0)], Type::Integer);
            let part = Node::Arithmetic(Arithmetic::Multiply, Box::new(number), Box::new(whole(factor)));
            let sum = Node::Arithmetic(operator, Box::new(minutes), Box::new(Expr::new(part, Type::Integer)));
            minutes = Expr::new(sum, Type::Integer);
        }
    }
    Ok(minutes)
}
