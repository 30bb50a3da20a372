//! Text that a check looks for, and that the data has in another spelling.

use indexmap::IndexSet;

use super::expected::Expected;
use super::lost_values::Deciding;
use super::near_keys::folded;
use super::near_misses::missed;
use crate::plan::{Comparison, Decimal, Expr, Field, Function, Node, Scope, Table, Type, Value};
use crate::suite::Check;

/// Here and below, `scope` is the check's own.
pub fn by_spelling(all: &[Deciding], scope: &Scope) -> IndexSet<Expected> {
    all.iter().filter_map(|own| missed(own, scope, |test| any_spelling(&own.table, test))).collect()
}

/// A list of values, or SQL that tests nothing but one column, may name a wrong spelling on purpose.
pub fn by_letter_case(check: &Check, [deciding, selecting]: [&[Deciding]; 2], scope: &Scope) -> IndexSet<Expected> {
    let is_filter =
        |own: &Deciding| [&scope.filter, &scope.table.filter].into_iter().flatten().any(|filter| *filter == own.expr);
    let tests = deciding.iter().filter(|own| own.has_condition() && !is_filter(own));
    let is_about_one =
        IndexSet::<&String>::from_iter(tests.flat_map(|own| own.expr.columns()).map(|own| &own.name)).len() < 2;
    let is_whole_test =
        |own: &&Deciding| check.sql.is_some() && check.datasets_read.len() == 1 && is_about_one && !is_filter(own);
    let all = if check.sql.is_some() { deciding } else { selecting };
    let doubted = all.iter().filter(|own| !is_whole_test(own));
    doubted.filter_map(|own| missed(own, scope, |test| any_case(&own.table, test))).collect()
}

/// What a test holds against some values, and those values.
pub fn sought_in(test: &Expr) -> Option<(&Expr, &[Value])> {
    match &test.node {
        Node::Compare(Comparison::Equal | Comparison::NotEqual, text, value) => {
            Some((text, std::slice::from_ref(value.as_literal()?)))
        }
        Node::InList(text, values) => Some((text, values)),
        _ => None,
    }
}

/// The field of text that a test holds against some values, its expression, and those values. It is a column or a member
/// of files, and has no type in `read.types`.
fn looked_for<'a>(table: &'a Table, test: &'a Expr) -> Option<(&'a Field, &'a Expr, &'a [Value])> {
    let (text, sought) = sought_in(test)?;
    let is_open = text.ty == Type::Text && table.inspector.connection().is_none();
    let mut inner = text;
    while let Node::Call(Function::Trim(_) | Function::Lower | Function::Upper | Function::Coalesce, operands) =
        &inner.node
    {
        inner = &operands[0];
    }
    let mut members = table.computed.iter().filter(|own| own.field.is_member);
    let member = || members.find(|own| own.expr.as_ref() == Ok(inner)).map(|own| &own.field);
    let field = is_open.then(|| table.fields.iter().find(|field| Expr::column(field) == *inner).or_else(member))??;
    (!table.inspector.is_declared(&field.name)).then_some((field, text, sought))
}

/// A test that holds where `meant` does, or where it does not if the one written was `<>`.
fn in_sense_of(test: &Expr, meant: Expr) -> Expr {
    if matches!(test.node, Node::Compare(Comparison::NotEqual, ..)) { meant.negated() } else { meant }
}

/// `status = 'Paid'`, where no row spells it so.
fn any_case(table: &Table, test: &Expr) -> Option<(Expr, String)> {
    /// Each value that no row has takes a pass over the column.
    const MOST_PASSES: usize = 8;
    let (field, text, sought) = looked_for(table, test)?;
    let is_among = |values: &[Value]| Expr::boolean(Node::InList(Box::new(text.clone()), values.to_vec()));
    let is_absent = |values: &&[Value]| matches!(table.inspector.has_row(&is_among(values)), Ok(Some(false)));
    let mut absent = sought.chunks(sought.len().div_ceil(MOST_PASSES).max(1)).filter(is_absent).peekable();
    absent.peek()?;
    let is_near = Expr::all([is_among(sought).negated(), is_like(text, sought)?]);
    if sought.len() > 2 && matches!(table.inspector.has_row(&is_near), Ok(Some(false))) {
        return None;
    }
    let is_alike = is_like(text, absent.flatten())?;
    let caveat = format!(
        "no row of '{}' has the text that is looked for, but some have it in another letter case, or with spaces or \
         zeros; spell it as they do, or make the field text in read.types",
        field.name
    );
    Some((in_sense_of(test, Expr::any([is_among(sought), is_alike])), caveat))
}

fn is_like<'v>(text: &Expr, values: impl IntoIterator<Item = &'v Value>) -> Option<Expr> {
    let words = Vec::from_iter(alike(values).into_iter().map(Value::Text));
    (!words.is_empty()).then(|| Expr::boolean(Node::InList(Box::new(folded(text.clone())), words)))
}

/// These texts in lower case and without outer spaces, and a whole number with any zeros before it.
pub fn alike<'v>(values: impl IntoIterator<Item = &'v Value>) -> IndexSet<String> {
    const MOST_ZEROS: usize = 9;
    let words = values.into_iter().filter_map(Value::as_text).map(|word| word.trim().to_lowercase());
    let padded = |word: String| match word.parse::<u64>() {
        Ok(number) if !word.starts_with('+') => {
            Vec::from_iter((1..=word.len() + MOST_ZEROS).map(|width| format!("{number:0width$}")))
        }
        _ => vec![word],
    };
    words.filter(|word| !word.is_empty()).flat_map(padded).collect()
}

/// In text, `'true'` does not find `TRUE` or `t`, nor `'1'` find `1.0`.
fn any_spelling(table: &Table, test: &Expr) -> Option<(Expr, String)> {
    let (field, text, sought) = looked_for(table, test)?;
    let others = sought.iter().filter_map(Value::as_text).flat_map(spellings).map(Value::Text);
    let others = IndexSet::<Value>::from_iter(others.filter(|other| !sought.contains(other)));
    let mismatch = field.type_issue.as_ref().filter(|issue| issue.is_mismatch());
    // A column that only a word for NULL keeps from its type has no codes.
    let is_typed = mismatch.is_some() && !field.null_words.is_empty();
    let by_value = sought.iter().filter_map(|own| same_value(text, own.as_text().filter(|_| is_typed)?));
    let by_value = Vec::from_iter(by_value);
    if others.is_empty() && by_value.is_empty() {
        return None;
    }
    let caveat = match mismatch {
        Some(issue) => format!("a value in quotes misses its other spellings, as {}", issue.error()),
        None => format!(
            "'{}' is text, and has a number or a boolean that is looked for in another spelling; give it a type in read.types",
            field.name
        ),
    };
    let in_any = Node::InList(Box::new(text.clone()), sought.iter().cloned().chain(others).collect());
    Some((in_sense_of(test, Expr::any([Expr::boolean(in_any)].into_iter().chain(by_value))), caveat))
}

/// Whether the text reads as the same boolean or number.
fn same_value(text: &Expr, sought: &str) -> Option<Expr> {
    let (ty, value) = match sought.to_lowercase().parse() {
        Ok(flag) => (Type::Boolean, Value::Boolean(flag)),
        Err(_) => (Type::Float, Value::Float(Decimal::parse(sought)?.to_f64())),
    };
    Some(text.clone().try_cast(ty).having_value(value).truth_test())
}

/// As programs write a boolean or a number. Zeros in front make a code, which is spelled so on purpose.
fn spellings(text: &str) -> Vec<String> {
    const MOST_ZEROS: u8 = 9;
    match (text.to_lowercase().as_str(), Decimal::parse(text).map(Decimal::reduced)) {
        ("true", _) => ["true", "True", "TRUE", "t"].map(String::from).to_vec(),
        ("false", _) => ["false", "False", "FALSE", "f"].map(String::from).to_vec(),
        _ if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]) => Vec::new(),
        (_, Some(number)) => {
            (number.scale..=MOST_ZEROS).filter_map(|scale| Some(number.rescale(scale)?.to_string())).collect()
        }
        (_, None) => Vec::new(),
    }
}
