//! A column that is nearly always a sum or a product of others.

use super::finding::{Finding, Suspects};
use crate::suggest::column_sample::ColumnSample;
use crate::suggest::idea::Idea;
use crate::suggest::naming::{self, in_sql, slug};
use crate::suggest::sample::Sample;
use crate::yaml::Yaml;

const MOST_COLUMNS: usize = 16;
/// A formula is tried on so many rows first, and most fail on the first few of them.
const FIRST_ROWS: usize = 400;
/// Of the rows, and of those in which any one operand matters.
const LEAST_AGREEING: f64 = 0.85;
const RESULTS: &str = "total sum net gross amount revenue balance profit due";

/// In SQL, with the operands as `a`, `b` and `c`; as a function; and each operand's value that changes nothing.
type Formula = (&'static str, fn(f64, f64, f64) -> f64, &'static [f64]);

const FORMULAS: [Formula; 9] = [
    ("a + b", |a, b, _| a + b, &[0.0, 0.0]),
    ("a * b", |a, b, _| a * b, &[1.0, 1.0]),
    ("a - b", |a, b, _| a - b, &[0.0, 0.0]),
    ("a + b + c", |a, b, c| a + b + c, &[0.0, 0.0, 0.0]),
    ("a + b - c", |a, b, c| a + b - c, &[0.0, 0.0, 0.0]),
    ("a * b + c", |a, b, c| a * b + c, &[1.0, 1.0, 0.0]),
    ("a * b - c", |a, b, c| a * b - c, &[1.0, 1.0, 0.0]),
    ("a * b * (1 - c)", |a, b, c| a * b * (1.0 - c), &[1.0, 1.0, 0.0]),
    ("a * b * (1 + c)", |a, b, c| a * b * (1.0 + c), &[1.0, 1.0, 0.0]),
];

struct Numbers<'a> {
    position: usize,
    column: &'a ColumnSample,
    /// NaN for NULL.
    cells: Vec<f64>,
    /// How many decimal places its values have, up to 6.
    places: i32,
}

impl<'a> Numbers<'a> {
    fn new(position: usize, column: &'a ColumnSample) -> Self {
        let cells: Vec<f64> = column.cells.iter().map(|cell| cell.as_f64().unwrap_or(f64::NAN)).collect();
        let fits = |places: &i32| {
            let scaled = cells.iter().take(1000).map(|cell| cell * 10f64.powi(*places));
            scaled.filter(|cell| (cell - cell.round()).abs() > 1e-4).count() * 20 <= cells.len().min(1000)
        };
        Self { position, column, places: (0..6).find(fits).unwrap_or(6), cells }
    }

    /// A little over half of its last place, which rounding accounts for.
    fn slack(&self) -> f64 {
        format!("6e{}", -self.places - 1).parse().unwrap_or_default()
    }
}

pub fn find(sample: &Sample, suspects: &[Suspects]) -> Vec<Finding> {
    let is_amount =
        |column: &ColumnSample| column.field.ty.is_numeric() && column.distinct() > 1 && !column.is_called_id();
    let amounts = sample.columns.iter().enumerate().filter(|(_, column)| is_amount(column)).take(MOST_COLUMNS);
    let columns: Vec<Numbers> = amounts.map(|(position, column)| Numbers::new(position, column)).collect();
    // Any of a formula's columns could be the wrong one. It is taken to be the one named as a result, else the last.
    let mut results: Vec<&Numbers> = columns.iter().rev().filter(|own| own.column.distinct() >= 8).collect();
    results.sort_by_key(|own| RESULTS.split(' ').position(|word| own.column.is_called(word)).unwrap_or(usize::MAX));
    let (mut findings, mut explained) = (Vec::new(), Vec::<Vec<usize>>::new());
    for result in results {
        let is_new = |operands: &[&Numbers]| {
            let shared = |known: &Vec<usize>| {
                operands.iter().chain([&result]).filter(|own| known.contains(&own.position)).count()
            };
            !explained.iter().any(|known| known.contains(&result.position) && shared(known) > 1)
        };
        let others: Vec<&Numbers> = columns.iter().filter(|own| own.position != result.position).collect();
        let pairs = || others.iter().flat_map(|a| others.iter().map(move |b| vec![*a, *b]));
        let found = FORMULAS.iter().find_map(|formula| {
            let mut choices: Vec<Vec<&Numbers>> = pairs().filter(|pair| pair[0].position != pair[1].position).collect();
            if formula.2.len() == 3 {
                let third =
                    |pair: &Vec<&Numbers>, own: &&&Numbers| pair.iter().all(|other| other.position != own.position);
                choices = choices
                    .iter()
                    .flat_map(|pair| {
                        others.iter().filter(move |own| third(pair, own)).map(move |own| vec![pair[0], pair[1], *own])
                    })
                    .collect();
            }
            choices
                .into_iter()
                .filter(|operands| is_new(operands))
                .find_map(|operands| Some((wrong_rows(formula, &operands, result)?, formula, operands)))
        });
        let Some((rows, formula, operands)) = found else { continue };
        explained.push(operands.iter().chain([&result]).map(|own| own.position).collect());
        // Where an operand is a stand-in or an outlier, the result may well be right.
        let blames_operand =
            |row: &&u32| operands.iter().any(|own| suspects[own.position].has(own.column.codes[**row as usize]));
        if rows.iter().filter(blames_operand).count() * 2 <= rows.len() {
            let cells = rows.iter().map(|row| (result.position as u32, *row)).collect();
            findings.push(Finding { idea: idea(sample, formula, &operands, result), cells, likelihood: 0.9 });
        }
    }
    findings
}

/// `None` unless the formula nearly always holds, and needs each of its operands.
fn wrong_rows((_, calculate, neutral): &Formula, operands: &[&Numbers], result: &Numbers) -> Option<Vec<u32>> {
    let (height, slack) = (result.cells.len(), result.slack());
    let holds = |row: usize| {
        let operand = |index: usize| operands.get(index).map_or(0.0, |own| own.cells[row]);
        let error = (result.cells[row] - calculate(operand(0), operand(1), operand(2))).abs();
        (!error.is_nan()).then_some(error < slack)
    };
    // A row in which the result is 0, or just one of the operands, fits many formulas.
    let is_telling = |row: usize| {
        result.cells[row] != 0.0 && operands.iter().all(|own| (own.cells[row] - result.cells[row]).abs() > slack)
    };
    let (mut agreeing, mut disagreeing) = (0, 0);
    for row in (0..height).step_by((height / FIRST_ROWS).max(1)).filter(|row| is_telling(*row)) {
        agreeing += usize::from(holds(row) == Some(true));
        disagreeing += usize::from(holds(row) == Some(false));
        if disagreeing > 8 + 2 * agreeing {
            return None;
        }
    }
    if agreeing < 3 {
        return None;
    }
    let judged: Vec<(usize, bool)> = (0..height).filter_map(|row| Some((row, holds(row)?))).collect();
    let mostly_holds = |matters: &dyn Fn(usize) -> bool, least: f64| {
        let verdicts: Vec<bool> = judged.iter().filter(|(row, _)| matters(*row)).map(|(_, holds)| *holds).collect();
        let agreeing = verdicts.iter().filter(|holds| **holds).count();
        agreeing >= 8 && agreeing as f64 >= least * verdicts.len() as f64
    };
    let is_needed = |(own, neutral): (&&Numbers, &f64)| {
        mostly_holds(&|row| (own.cells[row] - neutral).abs() > slack && result.cells[row] != 0.0, 0.6)
    };
    let is_rule = mostly_holds(&|row| result.cells[row] != 0.0, LEAST_AGREEING)
        && mostly_holds(&is_telling, 0.5)
        && operands.iter().zip(*neutral).all(is_needed);
    is_rule.then(|| judged.iter().filter(|(_, holds)| !holds).map(|(row, _)| *row as u32).collect())
}

/// The right value is a computed field, so that the grid and the message show it beside the wrong one.
fn idea(sample: &Sample, (formula, ..): &Formula, operands: &[&Numbers], result: &Numbers) -> Idea {
    let spelled = |spell: fn(&str) -> String| {
        let operand = |letter: char| "abc".find(letter).map(|index| spell(&operands[index].column.field.name));
        String::from_iter(formula.chars().map(|letter| operand(letter).unwrap_or_else(|| letter.to_string())))
    };
    let name = &result.column.field.name;
    let mut taken = sample.columns.iter().map(|column| column.field.name.to_lowercase()).collect();
    let expected = naming::unused(format!("expected_{}", slug(name)), &mut taken);
    let is_exact = operands.iter().all(|own| own.column.field.ty != crate::plan::Type::Float);
    let places = result.places.max(operands.iter().map(|own| own.places).sum::<i32>().min(6));
    let computed = if is_exact { spelled(in_sql) } else { format!("ROUND({}, {places})", spelled(in_sql)) };
    let sql = format!("ABS({} - {}) < {}", in_sql(name), in_sql(&expected), result.slack());
    let idea = Idea::expression(format!("{}_adds_up", slug(name)), &sql).with("highlight", Yaml::text(name));
    let reason = format!("{name} is {} in nearly all rows", spelled(str::to_owned));
    Idea {
        computed: Some((expected, computed)),
        ..idea.because(reason).tolerating(0.01, sample.rows).certain_if(false)
    }
}
