//! Keys that would be equal, and fail a check, if they were written alike.

use super::expected::Expected;
use crate::error::Result;
use crate::plan::{Expr, Function, Node, Pattern, Rows, Scope, Side, Table, Type};
use crate::rules::{Metric, Plan, RowPlan, Tolerance};

/// A whole number, perhaps with the zeros that a program has put before or after it.
const WHOLE: &str = r"^[0-9]{1,15}(\.0+)?$";
const UUID_IN_CAPITALS: &str = "^[0-9A-F]{8}-[0-9A-F-]{27}$";

/// `scope` is the check's own.
pub fn expected(plan: &Plan, scope: &Scope, tolerance: Tolerance) -> Result<Option<Expected>> {
    let no_more = |near: Rows, exact: &Rows, caveat| match tolerance {
        Tolerance::None => Expected::none(scope.clone(), near, caveat),
        _ => Expected::as_many(scope.clone(), [near, exact.clone()], caveat),
    };
    Ok(match plan {
        Plan::Rows(RowPlan { rows: rows @ Rows::Matched { keys, target, target_keys, nulls_fail }, .. }) => {
            let (mut own, mut theirs, mut caveat) = (keys.clone(), target_keys.clone(), None);
            for (own, theirs) in own.iter_mut().zip(&mut theirs) {
                caveat = made_alike([(&scope.table, own), (&target.table, theirs)])?.or(caveat);
            }
            let near =
                Rows::Matched { keys: own, target: target.clone(), target_keys: theirs, nulls_fail: *nulls_fail };
            caveat.map(|(how, mend)| {
                let caveat = format!("some values differ from {}'s only {how}; {mend}", target.table.name);
                no_more(near, rows, caveat)
            })
        }
        Plan::Rows(RowPlan { rows, .. }) => {
            as_numbers(&scope.table, rows)?.map(|(near, caveat)| no_more(near, rows, caveat))
        }
        Plan::Metric(Metric { failed_rows: Some(failed), .. }, _) => as_numbers(&scope.table, &failed.rows)?
            .map(|(near, caveat)| Expected::as_many(scope.clone(), [near, failed.rows.clone()], caveat)),
        _ => None,
    })
}

/// The repeats that there would be if numbers counted by their value, and the caveat.
fn as_numbers(table: &Table, repeats: &Rows) -> Result<Option<(Rows, String)>> {
    let (mut near, mut name) = (repeats.clone(), None);
    let keys = match &mut near {
        Rows::Duplicated { keys, .. } => Vec::from_iter(keys),
        Rows::DuplicateValues { keys, .. } => keys.iter_mut().map(|(_, key)| key).collect(),
        _ => return Ok(None),
    };
    for key in keys {
        if let Some(own) = uneven_digits(table, key) {
            (*key, name) = (plain(key.clone())?, name.or(Some(own)));
        }
    }
    Ok(name.map(|name| {
        let caveat = format!(
            "'{name}' has one number both with and without zeros before or after it; make it text in read.types if \
             they differ, else CAST it in a computed field"
        );
        (near, caveat)
    }))
}

/// The name of a column that is text for the sake of a few of its numbers.
fn uneven_digits<'t>(table: &'t Table, key: &Expr) -> Option<&'t str> {
    let field = table.fields.iter().find(|field| Expr::column(field) == *key)?;
    let is_uneven = field.type_issue.as_ref().is_some_and(|issue| issue.is_mismatch());
    (is_uneven && !table.inspector.is_declared(&field.name)).then_some(&field.name)
}

/// Takes out of a pair of keys what may keep them apart in vain. It gives what that is, and the mend.
fn made_alike(sides: [(&Table, &mut Expr); 2]) -> Result<Option<(&'static str, &'static str)>> {
    let is_date = |key: &Expr| matches!(&key.node, Node::Cast(date, _) if date.ty == Type::Date);
    let is_declared = |(table, key): &(&Table, &mut Expr)| {
        let computed = table.computed.iter().filter(|own| own.expr.as_ref() == Ok(key)).map(|own| &own.field.name);
        key.columns().iter().map(|own| &own.name).chain(computed).any(|name| table.inspector.is_declared(name))
    };
    let is_said = sides.iter().any(is_declared);
    let [(own_table, own), (their_table, theirs)] = sides;
    if own.ty == Type::Timestamp && is_date(own) != is_date(theirs) {
        let time = if is_date(own) { theirs } else { own };
        *time = time.clone().try_cast(Type::Date).widened(Type::Timestamp);
        return Ok(Some((
            "in the time of day, as a date stands for its midnight",
            "CAST the times to DATE in a computed field",
        )));
    }
    if own.ty != Type::Text {
        return Ok(None);
    }
    if is_said {
        let has_capitals = |table: &Table, key| table.has_match(key, Pattern::new(UUID_IN_CAPITALS, false, false)?);
        if !has_capitals(own_table, own)? && !has_capitals(their_table, theirs)? {
            return Ok(None);
        }
        for key in [own, theirs] {
            *key = replaced(key.clone(), UUID_IN_CAPITALS, folded(key.clone()))?;
        }
        return Ok(Some(("in the letter case of a UUID", "take LOWER of both in computed fields")));
    }
    let spare_zeros = || Pattern::new(r"^0[0-9]+$|^[0-9]+\.0+$", false, false);
    let has_zeros = own_table.has_match(own, spare_zeros()?)? || their_table.has_match(theirs, spare_zeros()?)?;
    for key in [own, theirs] {
        *key = if has_zeros { plain(folded(key.clone()))? } else { folded(key.clone()) };
    }
    Ok(Some((
        "in letter case, outer spaces or zeros",
        "make them alike in computed fields, or make the column text in read.types if they differ",
    )))
}

/// In lower case, and without outer spaces.
pub fn folded(text: Expr) -> Expr {
    Expr::call(Function::Lower, vec![Expr::call(Function::Trim(Side::Both), vec![text], Type::Text)], Type::Text)
}

/// The text, with a whole number in its shortest spelling.
fn plain(text: Expr) -> Result<Expr> {
    let number = text.clone().try_cast(Type::Float).try_cast(Type::Integer).try_cast(Type::Text);
    replaced(text, WHOLE, number)
}

fn replaced(text: Expr, pattern: &str, by: Expr) -> Result<Expr> {
    let matches = Expr::boolean(Node::Matches(Box::new(text.clone()), Pattern::new(pattern, false, false)?));
    Ok(Expr::new(Node::Case { branches: vec![(matches, by)], otherwise: Box::new(text) }, Type::Text))
}
