//! Conditions that just miss rows which their author would have them select.

use std::sync::Arc;

use indexmap::IndexSet;

use super::expected::Expected;
use super::lost_values::Deciding;
use super::near_keys::folded;
use crate::plan::{
    Arithmetic, Body, Comparison, Decimal, Expr, Field, Function, MICROS_PER_DAY, Node, Query, Rows, Scope, Subquery,
    Table, Type, Value,
};
use crate::suite::{Check, Suite};

/// Those of money. A product has twice as many, which is still coarser than what floats lose.
const MOST_PLACES: u32 = 4;

/// Here and below, `scope` is the check's own.
pub fn by_floats(all: &[Deciding], scope: &Scope) -> IndexSet<Expected> {
    all.iter().filter_map(|own| missed(own, scope, |test| exact_sums(&own.table, test))).collect()
}

pub fn by_spelling(all: &[Deciding], scope: &Scope) -> IndexSet<Expected> {
    all.iter().filter_map(|own| missed(own, scope, |test| any_spelling(&own.table, test))).collect()
}

/// A list of values, or SQL that tests nothing but one column, may name a wrong spelling on purpose.
pub fn by_letter_case(check: &Check, [deciding, selecting]: [&[Deciding]; 2], scope: &Scope) -> IndexSet<Expected> {
    let is_whole_test = |own: &&Deciding| {
        let is_filter = [&scope.filter, &scope.table.filter].into_iter().flatten().any(|filter| *filter == own.expr);
        let is_about_one = own.expr.columns().windows(2).all(|two| two[0] == two[1]);
        check.sql.is_some() && check.datasets_read.len() == 1 && is_about_one && !is_filter
    };
    let all = if check.sql.is_some() { deciding } else { selecting };
    let doubted = all.iter().filter(|own| !is_whole_test(own));
    doubted.filter_map(|own| missed(own, scope, |test| any_case(&own.table, test))).collect()
}

/// `counted` are the rows that the check itself counts.
pub fn by_midnight(
    (suite, check): (&Suite, &Check),
    (all, counted): (&[Deciding], &[&Rows]),
    scope: &Scope,
    now: i64,
) -> IndexSet<Expected> {
    if suite.sql_of(check).any(|sql| sql.text.contains("00:00")) {
        return IndexSet::new();
    }
    let queries = counted.iter().filter_map(|rows| if let Rows::Query(query) = rows { Some(query) } else { None });
    let of_tables = all.iter().filter_map(|own| missed(own, scope, |test| whole_day(test, now)));
    of_tables.chain(queries.filter_map(|query| across_tables(query, scope, now))).collect()
}

/// Where the date is another table's, only the whole query can show what is missed.
fn across_tables(query: &Query, scope: &Scope, now: i64) -> Option<Expected> {
    let (mut meant, mut caveat) = (query.clone(), None);
    meant.rewrite(&mut |test| {
        let is_across =
            || test.has_subquery() || !test.columns().windows(2).all(|two| two[0].relation == two[1].relation);
        if let Some((other, why)) = whole_day(test, now).filter(|_| is_across()) {
            (*test, caveat) = (other, Some(why));
        }
    });
    let caveat = caveat?;
    let rows = [meant, query.clone()].map(|own| Rows::Query(Arc::new(before_aggregation(own))));
    Some(Expected::as_many(scope.clone(), rows, caveat))
}

/// A query that gives one value always has one row, so what counts is the rows that it is made from.
fn before_aggregation(mut query: Query) -> Query {
    if let Body::Select(select) = &mut query.body
        && select.having.is_none()
        && select.group_by.take_if(|groups| groups.is_empty()).is_some()
    {
        select.items = vec![Expr::literal(Value::Integer(1))];
        (query.fields, query.order_by) = (vec![Field::new("one", Type::Integer)], Vec::new());
        (select.distinct, select.qualify, query.limit) = (false, None, None);
    }
    query
}

/// `reading` gives what a test may have been meant as, and the caveat.
fn missed(deciding: &Deciding, scope: &Scope, reading: impl Fn(&Expr) -> Option<(Expr, String)>) -> Option<Expected> {
    let (mut meant, mut caveat) = (deciding.expr.clone(), None);
    let mut pending = vec![&mut meant];
    while let Some(part) = pending.pop() {
        if let Some((other, why)) = reading(part) {
            (*part, caveat) = (other, Some(why));
        } else {
            pending.extend(part.operands_mut());
        }
    }
    let caveat = caveat?;
    Some(Expected::none(deciding.within(scope), Rows::Where(deciding.reached([deciding.misses(meant)])), caveat))
}

/// As floats, 11.91 - 11.90 is less than 0.01.
fn exact_sums(table: &Table, test: &Expr) -> Option<(Expr, String)> {
    let Node::Compare(comparison, left, right) = &test.node else { return None };
    let calculates = |part: &Expr| {
        part.ty == Type::Float
            && matches!(part.node, Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply, ..))
    };
    let columns = Some(test.columns()).filter(|_| left.ty == Type::Float && test.contains(&calculates))?;
    let is_used = |field: &&Field| field.ty == Type::Float && columns.iter().any(|column| column.name == field.name);
    let is_short = |field: &Field| field.number_style.is_some_and(|style| style.most_places() <= MOST_PLACES);
    let field = table.fields.iter().find(is_used).filter(|_| table.fields.iter().filter(is_used).all(is_short))?;
    let [left, right] = [left, right].map(|side| match side.contains(&calculates) {
        true => Expr::call(Function::Round(2 * MOST_PLACES as i8), vec![(**side).clone()], Type::Float),
        false => (**side).clone(),
    });
    let caveat = format!(
        "'{}' is read as floats, whose rounding takes some rows just past a bound; make the fields decimal in \
         read.types, or float if that is meant",
        field.name
    );
    Some((left.compare(*comparison, right), caveat))
}

/// `at <= '2025-12-30'` ends at that day's first instant.
fn whole_day(test: &Expr, now: i64) -> Option<(Expr, String)> {
    let is_midnight = |value: &Value| value.as_micros().is_some_and(|time| time % MICROS_PER_DAY == 0 && time != now);
    let adds = |part: &Expr| matches!(part.node, Node::Call(Function::DateAdd(_), _));
    let is_day = |side: &Expr| match &side.node {
        Node::Literal(value) => is_midnight(value),
        // Whoever adds a day means its start.
        Node::Cast(date, _) => date.ty == Type::Date && !date.contains(&adds),
        _ => false,
    };
    let is_same_row = |day: &Expr, time: &Expr| day.columns().iter().any(|own| time.columns().contains(own));
    let ends_at = |day: &Expr, time: &Expr| is_day(day) && !is_same_row(day, time);
    let position = match &test.node {
        Node::Compare(Comparison::LessOrEqual | Comparison::Equal, time, day) if ends_at(day, time) => 0,
        Node::Compare(Comparison::GreaterOrEqual | Comparison::Equal, day, time) if ends_at(day, time) => 1,
        Node::InList(_, days) if days.iter().all(is_midnight) => 0,
        Node::Subquery(own) if matches!(&**own, Subquery::In(_, days) if days.fields[0].ty == Type::Date) => 0,
        _ => return None,
    };
    let time = test.operands()[position];
    let column = *time.columns().first().filter(|_| time.ty == Type::Timestamp && !is_day(time))?;
    let mut meant = test.clone();
    *meant.operands_mut()[position] = time.clone().try_cast(Type::Date).widened(Type::Timestamp);
    let caveat = format!(
        "a date stands for its midnight, so the later times of that day in '{}' are left out; cast them to DATE, or \
         write the time as 00:00",
        column.name
    );
    Some((meant, caveat))
}

/// The field of text that a test holds against some values, its expression, and those values. It is a column or a member
/// of files, and has no type in `read.types`.
fn looked_for<'a>(table: &'a Table, test: &'a Expr) -> Option<(&'a Field, &'a Expr, &'a [Value])> {
    let (text, sought) = match &test.node {
        Node::Compare(Comparison::Equal | Comparison::NotEqual, text, value) => {
            (text, std::slice::from_ref(value.as_literal()?))
        }
        Node::InList(text, values) => (text, &values[..]),
        _ => return None,
    };
    let is_open = text.ty == Type::Text && table.inspector.connection().is_none();
    let mut members = table.computed.iter().filter(|own| own.field.is_member);
    let member = || members.find(|own| own.expr.as_ref() == Ok(text)).map(|own| &own.field);
    let field = is_open.then(|| table.fields.iter().find(|field| Expr::column(field) == **text).or_else(member))??;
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
    let absent = sought.chunks(sought.len().div_ceil(MOST_PASSES).max(1)).filter(is_absent).flatten();
    let words = absent.filter_map(Value::as_text).map(|word| word.trim().to_lowercase());
    let words = IndexSet::<Value>::from_iter(words.filter(|word| !word.is_empty()).map(Value::Text));
    if words.is_empty() {
        return None;
    }
    let is_alike = Expr::boolean(Node::InList(Box::new(folded(text.clone())), Vec::from_iter(words)));
    let caveat = format!(
        "no row of '{}' has the text that is looked for, but some have it in another letter case or with spaces; spell \
         it as they do, or make the field text in read.types",
        field.name
    );
    Some((in_sense_of(test, Expr::any([is_among(sought), is_alike])), caveat))
}

/// In text, `'true'` does not find `TRUE` or `t`, nor `'1'` find `1.0`.
fn any_spelling(table: &Table, test: &Expr) -> Option<(Expr, String)> {
    let (field, text, sought) = looked_for(table, test)?;
    let others = sought.iter().filter_map(Value::as_text).flat_map(spellings).map(Value::Text);
    let others = IndexSet::<Value>::from_iter(others.filter(|other| !sought.contains(other)));
    if others.is_empty() {
        return None;
    }
    let caveat = match field.type_issue.as_ref().filter(|issue| issue.is_mismatch()) {
        Some(issue) => format!("a value in quotes misses its other spellings, as {}", issue.error()),
        None => format!(
            "'{}' is text, and has a number or a boolean that is looked for in another spelling; give it a type in read.types",
            field.name
        ),
    };
    let in_any = Node::InList(Box::new(text.clone()), sought.iter().cloned().chain(others).collect());
    Some((in_sense_of(test, Expr::boolean(in_any)), caveat))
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
