//! Names a field's commonest changes. Its first rows suggest some, and each is then counted in all of them.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::backend::RowSet;
use crate::error::{Message, Result};
use crate::outcome::{ChangedField, DiffCounts};
use crate::plan::{
    Arithmetic, Change, Comparison, Decimal, Diff, DiffField, Expr, Function, MICROS_PER_SECOND, Node, OWN, Side,
    TARGET, TimeUnit, Type, Value,
};
use crate::rules::Unit;
use crate::runtime::Progress;
use crate::text::{counted, grouped};

const DESCRIBED_FIELDS: usize = 12;
const CHANGES_PER_FIELD: usize = 3;
const SAMPLED_ROWS: usize = 500;
/// Any two numbers are some factor apart, so it takes this many rows to make that a finding.
const LEAST_FOR_A_CONSTANT: u64 = 3;

/// A way in which values may have changed.
struct Guess {
    words: Message,
    /// On a difference.
    holds: Expr,
    least_rows: u64,
}

pub fn describe(diff: &Diff, counts: &DiffCounts, rows: &dyn RowSet, progress: &Progress) -> Result<Vec<ChangedField>> {
    let mut changed: Vec<usize> = (0..diff.fields.len()).filter(|field| counts.cells[*field] > 0).collect();
    changed.sort_by_key(|field| std::cmp::Reverse(counts.cells[*field]));
    let describe = |(rank, position): (usize, usize)| {
        let (name, total) = (diff.fields[position].names[OWN].clone(), counts.cells[position]);
        let mut sentence = Message::from(format!("'{name}' changed in {}", counted(total, "row")));
        let mut found = Vec::new();
        if rank < DESCRIBED_FIELDS && diff.fails(Change::Changed) {
            found = commonest(diff, position, rows.narrowed(diff.is_changed_in(position), progress)?, progress)?;
        }
        for (index, (words, rows)) in found.into_iter().enumerate() {
            sentence = match rows {
                1 if total == 1 => sentence.text(", ").joined(words),
                _ if rows == total => sentence.text(", always ").joined(words),
                _ => sentence
                    .text(if index == 0 { ": " } else { ", " })
                    .joined(words)
                    .text(format!(" in {}", grouped(rows))),
            };
        }
        Ok(ChangedField { position, name, rows: total, sentence })
    };
    changed.into_iter().enumerate().map(describe).collect()
}

/// Each with its number of rows. No row counts twice.
fn commonest(
    diff: &Diff,
    position: usize,
    mut rows: Arc<dyn RowSet>,
    progress: &Progress,
) -> Result<Vec<(Message, u64)>> {
    let (total, mut found) = (rows.count(), Vec::new());
    while found.len() < CHANGES_PER_FIELD && rows.count() > 0 {
        let guesses = guesses(&diff.fields[position], &sample(diff, position, &*rows, progress)?);
        let counts = rows.count_where(&Vec::from_iter(guesses.iter().map(|guess| guess.holds.clone())), progress)?;
        let counted = guesses.into_iter().zip(counts).filter(|(guess, rows)| *rows >= guess.least_rows.max(total / 10));
        // Of those that fit as well, the first is the plainest.
        let Some((guess, count)) = counted.min_by_key(|(_, rows)| std::cmp::Reverse(*rows)) else { break };
        found.push((guess.words, count));
        if count == rows.count() {
            break;
        }
        // On extreme values a guess may overflow, and then the rest just goes unnamed.
        let Ok(rest) = rows.narrowed(guess.holds.truth_test().negated(), progress) else { break };
        rows = rest;
    }
    progress.check().map(|()| found)
}

/// The first pairs of values in which neither is NULL.
fn sample(diff: &Diff, position: usize, rows: &dyn RowSet, progress: &Progress) -> Result<Vec<[Value; 2]>> {
    let (columns, mut pairs) = ([OWN, TARGET].map(|side| diff.value_column(position, side)), Vec::new());
    rows.stream(&columns, progress, &mut |rows| {
        let all = rows.iter().map(|row| columns.map(|column| row.cells[column].clone()));
        pairs.extend(all.filter(|pair| !pair.iter().any(Value::is_null)).take(SAMPLED_ROWS));
        Ok(ControlFlow::Break(()))
    })?;
    Ok(pairs)
}

fn guesses(field: &DiffField, sample: &[[Value; 2]]) -> Vec<Guess> {
    let [own, theirs] = field.columns.each_ref().map(Expr::column);
    let plain = |words: &str, holds: Expr| Guess { words: words.into(), holds, least_rows: 1 };
    let mut guesses = vec![plain("to NULL", theirs.clone().null_test()), plain("from NULL", own.clone().null_test())];
    // A value without a field is masked whenever anything is.
    let name = Some(field.names[OWN].as_str()).filter(|_| !field.columns[OWN].is_sensitive);
    let value = |message: Message, value: &Value| message.value(name, value.quoted());
    if let Some([from, to]) = mode(sample.iter().cloned()) {
        let words = value(value("from ".into(), &from).text(" to "), &to);
        let holds = Expr::all([own.clone().having_value(from), theirs.clone().having_value(to)]);
        guesses.push(Guess { words, holds, least_rows: 2 });
    }
    match (own.ty, theirs.ty) {
        (Type::Text, Type::Text) => guesses.extend(of_texts([own, theirs.clone()], sample)),
        (a, b) if a.is_numeric() && b.is_numeric() => guesses.extend(of_numbers([own, theirs.clone()], sample)),
        (a, b) if a.is_temporal() && b.is_temporal() => guesses.extend(of_moments([own, theirs.clone()], sample)),
        _ => {}
    }
    if let Some(to) = mode(sample.iter().map(|[_, to]| to.clone())) {
        let words = value("to ".into(), &to);
        guesses.push(Guess { words, holds: theirs.having_value(to), least_rows: LEAST_FOR_A_CONSTANT });
    }
    guesses
}

/// Of those that are as common, the first.
fn mode<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Option<T> {
    let items = Vec::from_iter(items);
    let mut counts: HashMap<&T, usize> = HashMap::new();
    items.iter().for_each(|item| *counts.entry(item).or_default() += 1);
    items.iter().min_by_key(|item| std::cmp::Reverse(counts[item])).cloned()
}

fn equal(left: Expr, right: Expr) -> Expr {
    left.compare(Comparison::Equal, right)
}

fn of_texts([own, theirs]: [Expr; 2], sample: &[[Value; 2]]) -> Vec<Guess> {
    let guess = |words: String, holds, least_rows| Guess { words: words.into(), holds, least_rows };
    let alike = |function: Function| {
        let [own, theirs] = [&own, &theirs].map(|text| Expr::call(function.clone(), vec![text.clone()], Type::Text));
        equal(own, theirs)
    };
    let is_cut = Expr::call(Function::StartsWith, vec![own.clone(), theirs.clone()], Type::Boolean);
    let mut guesses = vec![
        guess("in letter case".into(), alike(Function::Lower), 1),
        guess("in outer spaces".into(), alike(Function::Trim(Side::Both)), 1),
        guess("to ''".into(), theirs.clone().having_value(Value::Text(String::new())), 1),
    ];
    if let Some(length) = mode(sample.iter().filter_map(|[_, to]| Some(to.as_text()?.chars().count() as u64))) {
        let has_length = Expr::call(Function::Length, vec![theirs], Type::Integer).having_value(Value::count(length));
        guesses.push(guess(
            format!("cut to {}", counted(length, "character")),
            Expr::all([is_cut.clone(), has_length]),
            2,
        ));
    }
    guesses.push(guess("cut short".into(), is_cut, 1));
    guesses
}

fn of_numbers(values: [Expr; 2], sample: &[[Value; 2]]) -> Vec<Guess> {
    let [own, theirs] = values.map(|value| value.widened(Type::Float));
    let number = |number: f64| Expr::literal(Value::Float(number));
    let float = |left: &Expr, operator, right: Expr| {
        Expr::new(Node::Arithmetic(operator, Box::new(left.clone()), Box::new(right)), Type::Float)
    };
    let size = |value: Expr| Expr::call(Function::Abs, vec![value], Type::Float);
    let gap = |expected: Expr| size(float(&theirs, Arithmetic::Subtract, expected));
    let noise =
        float(&float(&size(own.clone()), Arithmetic::Add, size(theirs.clone())), Arithmetic::Multiply, number(1e-14));
    let is_within = |expected: Expr, limit: f64| {
        float(&gap(expected), Arithmetic::Subtract, noise.clone()).compare(Comparison::LessOrEqual, number(limit))
    };
    let pairs = || sample.iter().filter_map(|[from, to]| from.as_f64().zip(to.as_f64()));
    // To ten digits, which drops the error of the arithmetic.
    let commonest = |of: fn(f64, f64) -> f64| {
        let spelled = pairs().map(|(from, to)| of(from, to)).filter(|number| number.is_finite() && *number != 0.0);
        mode(spelled.map(|number| format!("{number:.9e}")))?.parse::<f64>().ok()
    };

    let mut guesses = Vec::new();
    let mut constant =
        |words: String, holds| guesses.push(Guess { words: words.into(), holds, least_rows: LEAST_FOR_A_CONSTANT });
    if let Some(factor) = commonest(|from, to| to / from).filter(|factor| *factor != 1.0) {
        let words = match 1.0 / factor {
            -1.0 => "to the other sign".to_owned(),
            divisor if divisor > 1.0 && (divisor - divisor.round()).abs() < 1e-9 => format!("÷ {}", divisor.round()),
            _ => format!("× {factor}"),
        };
        constant(words, is_within(float(&own, Arithmetic::Multiply, number(factor)), 0.0));
    }
    if let Some(offset) = commonest(|from, to| to - from) {
        let words = format!("{} {}", if offset < 0.0 { "−" } else { "+" }, offset.abs());
        constant(words, is_within(float(&own, Arithmetic::Add, number(offset)), 0.0));
    }
    let places = |(_, to): (f64, f64)| Some(Decimal::parse(&to.to_string())?.scale);
    // A rounded number may end in zeros, so the longest says how many places were kept.
    if let Some(places) = pairs().filter_map(places).max().filter(|places| *places <= 15) {
        let (step, kept) = (10f64.powi(-i32::from(places)), counted(places.into(), "decimal place"));
        let is_round = is_within(Expr::call(Function::Round(places as i8), vec![theirs.clone()], Type::Float), 0.0);
        let is_smaller = size(theirs.clone()).compare(Comparison::Less, size(own.clone()));
        // Numbers that are equal as floats differ further on, which is no rounding to these places.
        let is_apart = own.clone().compare(Comparison::NotEqual, theirs.clone());
        let rounded = Expr::all([is_round.clone(), is_apart, is_within(own.clone(), step / 2.0)]);
        let cut = Expr::all([is_round, is_smaller, is_within(own.clone(), step * (1.0 - 1e-6))]);
        for (words, holds) in [(format!("rounded to {kept}"), rounded), (format!("cut to {kept}"), cut)] {
            guesses.push(Guess { words: words.into(), holds, least_rows: 2 });
        }
    }
    guesses
}

fn of_moments(values: [Expr; 2], sample: &[[Value; 2]]) -> Vec<Guess> {
    let [own, theirs] = values.map(|value| value.widened(Type::Timestamp));
    let units = [
        (TimeUnit::Millisecond, "millisecond"),
        (TimeUnit::Second, "second"),
        (TimeUnit::Minute, "minute"),
        (TimeUnit::Day, "day"),
    ];
    let cut = |(unit, name): (TimeUnit, &str)| Guess {
        words: format!("cut to the {name}").into(),
        holds: equal(Expr::call(Function::DateTrunc(unit), vec![own.clone()], Type::Timestamp), theirs.clone()),
        least_rows: 1,
    };
    let mut guesses = Vec::from_iter(units.map(cut));
    let shifts = sample.iter().filter_map(|[from, to]| to.as_micros()?.checked_sub(from.as_micros()?));
    if let Some(shift) = mode(shifts.filter(|shift| shift % MICROS_PER_SECOND == 0)) {
        let span = Unit::Seconds.show(&Value::Integer((shift / MICROS_PER_SECOND).abs()));
        let apart = Expr::call(Function::DateDiff(TimeUnit::Microsecond), vec![own, theirs], Type::Integer);
        guesses.push(Guess {
            words: format!("{span} {}", if shift < 0 { "earlier" } else { "later" }).into(),
            holds: apart.having_value(Value::Integer(shift)),
            least_rows: 2,
        });
    }
    guesses
}
