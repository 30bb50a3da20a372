//! One column that decides another, with a few rows that disagree.
//!
//! Columns that merely go together also have exceptions. Those cluster in some groups, or another column vouches for
//! them, while slips are scattered over all groups.

use std::collections::HashMap;

use rayon::prelude::*;

use super::finding::{Finding, Suspects};
use super::spelling::is_near;
use crate::plan::Type;
use crate::suggest::column_sample::{ColumnSample, NO_VALUE};
use crate::suggest::idea::{Idea, Topic};
use crate::suggest::naming::slug;
use crate::suggest::sample::Sample;
use crate::yaml::Yaml;

const MOST_COLUMNS: usize = 60;
/// How many rows must repeat an earlier row's determinant.
const LEAST_REPEATS: u32 = 12;
const MOST_DISAGREEING: f64 = 0.15;

/// A column's rows, by its values that repeat.
struct Determinant {
    position: usize,
    groups: Vec<Vec<u32>>,
}

/// How well a determinant decides a column.
#[derive(Default)]
struct Fit {
    determinant: usize,
    /// Of the groups with two values or more.
    groups: u32,
    rows: u32,
    /// The rows outside their group's commonest value, and outside the commonest of all groups.
    minority: u32,
    minority_ungrouped: u32,
    /// The rows that `dependency` would fail.
    outvoted: Vec<Outvoted>,
    /// The rows without a value, in groups where most have one.
    unfilled: Vec<u32>,
}

struct Outvoted {
    row: u32,
    /// Its group's position, rows and minority.
    group: (u32, u32, u32),
    /// `None` in a tie.
    winner: Option<u32>,
}

impl Determinant {
    fn new(position: usize, column: &ColumnSample) -> Self {
        let mut groups = vec![Vec::new(); column.counts.iter().take_while(|(_, count)| *count > 1).count()];
        for (row, code) in (0..).zip(&column.codes) {
            groups.get_mut(*code as usize).into_iter().for_each(|group| group.push(row));
        }
        Self { position, groups }
    }

    fn fit(&self, column: &ColumnSample) -> Fit {
        let mut fit = Fit { determinant: self.position, ..Fit::default() };
        let (mut votes, mut overall) = (vec![0u32; column.counts.len()], vec![0u32; column.counts.len()]);
        let mut filled: Vec<(u32, usize)> = Vec::new();
        for (number, group) in (0..).zip(&self.groups) {
            let codes = group.iter().map(|row| (*row, column.codes[*row as usize]));
            filled.clear();
            filled.extend(codes.clone().filter(|(_, code)| *code != NO_VALUE).map(|(row, code)| (row, code as usize)));
            if filled.len() < group.len() && filled.len() * 2 >= group.len() {
                fit.unfilled.extend(codes.filter(|(_, code)| *code == NO_VALUE).map(|(row, _)| row));
            }
            if filled.len() < 2 {
                continue;
            }
            filled.iter().for_each(|(_, code)| votes[*code] += 1);
            let (most, leader) = filled.iter().map(|(_, code)| (votes[*code], *code)).max().unwrap_or_default();
            let is_tie = filled.iter().any(|(_, code)| votes[*code] == most && *code != leader);
            let (rows, winner) = (filled.len() as u32, (!is_tie).then_some(leader as u32));
            for (row, code) in &filled {
                (votes[*code], overall[*code]) = (0, overall[*code] + 1);
                if winner != Some(*code as u32) {
                    fit.outvoted.push(Outvoted { row: *row, group: (number, rows, rows - most), winner });
                }
            }
            (fit.groups, fit.rows, fit.minority) = (fit.groups + 1, fit.rows + rows, fit.minority + rows - most);
        }
        fit.minority_ungrouped = fit.rows - overall.iter().max().unwrap_or(&0);
        fit
    }
}

impl Fit {
    /// The share that disagrees, of the rows that could.
    fn rate(&self) -> f64 {
        f64::from(self.minority) / f64::from(self.rows - self.groups)
    }

    /// The share of the column's variety that the determinant leaves unexplained.
    fn unexplained(&self) -> f64 {
        self.rate() * f64::from(self.rows) / f64::from(self.minority_ungrouped)
    }

    fn has_evidence(&self, column: &ColumnSample) -> bool {
        self.groups >= 3
            && self.rows - self.groups >= LEAST_REPEATS
            && self.minority_ungrouped >= 8
            && u64::from(self.rows) * 5 >= column.filled
    }

    /// Whether the rows are lone slips: outvoted clearly, and no more to a group than chance puts there.
    fn are_scattered(&self, rows: &[&Outvoted], column: &ColumnSample) -> bool {
        let is_lone = |own: &&&Outvoted| {
            let (_, size, minority) = own.group;
            let expected = self.rate() * f64::from(size);
            own.winner.is_some()
                && minority * 3 <= size
                && f64::from(minority) <= 1.0 + expected + 2.5 * expected.sqrt()
        };
        let mut alike: HashMap<(u32, u32), usize> = HashMap::new();
        rows.iter().for_each(|own| *alike.entry((own.group.0, column.codes[own.row as usize])).or_default() += 1);
        rows.iter().filter(is_lone).count() * 10 >= rows.len() * 6
            && alike.values().all(|count| *count <= 3.max(rows.len() / 3))
    }

    /// Whether the outvoted values are several misspellings of their groups' own.
    fn are_typos(&self, column: &ColumnSample) -> bool {
        let text = |code: u32| column.counts[code as usize].0.as_text();
        let own_code = |own: &Outvoted| column.codes[own.row as usize];
        let is_typo = |own: &&Outvoted| {
            own.winner.and_then(text).zip(text(own_code(own))).is_some_and(|(right, own)| is_near(own, right))
        };
        self.outvoted.iter().any(|own| own_code(own) != own_code(&self.outvoted[0]))
            && self.outvoted.iter().filter(is_typo).count() * 10 >= self.outvoted.len() * 9
    }
}

/// `known` has the cells that other findings explain.
pub fn find(sample: &Sample, suspects: &[Suspects], known: &[Finding]) -> Vec<Finding> {
    let repeats =
        |column: &ColumnSample| column.distinct() > 1 && column.filled - column.distinct() >= LEAST_REPEATS.into();
    let usable =
        sample.columns.iter().enumerate().filter(|(_, column)| repeats(column) && column.field.ty != Type::Nested);
    let usable: Vec<(usize, &ColumnSample)> = usable.take(MOST_COLUMNS).collect();
    let can_decide = usable.iter().filter(|(_, column)| column.is_discrete() || column.field.ty == Type::Date);
    let determinants: Vec<Determinant> =
        can_decide.map(|(position, column)| Determinant::new(*position, column)).collect();
    let of_column = |&(position, column): &(usize, &ColumnSample)| {
        let others = determinants.iter().filter(|determinant| determinant.position != position);
        let fits = others.map(|determinant| determinant.fit(column));
        let mut fits: Vec<Fit> =
            fits.filter(|fit| fit.has_evidence(column) && fit.rate() <= 0.55 && fit.unexplained() <= 0.75).collect();
        fits.sort_by(|a, b| a.rate().total_cmp(&b.rate()));
        let mut is_explained: Vec<bool> = column.codes.iter().map(|code| suspects[position].has(*code)).collect();
        let own_cells = known.iter().flat_map(|finding| &finding.cells).filter(|(own, _)| *own as usize == position);
        own_cells.for_each(|(_, row)| is_explained[*row as usize] = true);
        let slips = with_slips(sample, column, &fits, &is_explained).map(|fit| finding(sample, position, fit, 0.8));
        let is_closest = |fit: &&Fit| fits[0].rate() * 2.0 >= fit.rate();
        let disputed = fits
            .iter()
            .filter(|_| slips.is_none())
            .take_while(is_closest)
            .find(|fit| is_disputed(sample, position, fit, &determinants));
        (slips, disputed.map(|fit| (fit.determinant, finding(sample, position, fit, 0.6))))
    };
    let (slips, disputed): (Vec<_>, Vec<_>) = usable.par_iter().map(of_column).unzip();
    // One loose fit may be chance. Several for one determinant mean that it names a thing which the rows describe.
    let disputed: Vec<(usize, Finding)> = disputed.into_iter().flatten().collect();
    let deciders: Vec<usize> = disputed.iter().map(|(determinant, _)| *determinant).collect();
    let is_shared = |determinant: usize| deciders.iter().filter(|other| **other == determinant).count() > 1;
    let disputed = disputed.into_iter().filter(|(determinant, _)| is_shared(*determinant)).map(|(_, finding)| finding);
    slips.into_iter().flatten().chain(disputed).collect()
}

/// The best determinant that shows slips in the column. `fits` has the closest first.
fn with_slips<'a>(sample: &Sample, column: &ColumnSample, fits: &'a [Fit], is_explained: &[bool]) -> Option<&'a Fit> {
    let mut is_vouched_for = vec![false; column.codes.len()];
    let is_close = |fit: &&Fit| fit.rate() <= MOST_DISAGREEING && (fit.unexplained() <= 0.25 || fit.are_typos(column));
    for fit in fits.iter().filter(is_close) {
        let new: Vec<&Outvoted> = fit.outvoted.iter().filter(|own| !is_explained[own.row as usize]).collect();
        let doubted = new.iter().filter(|own| is_vouched_for[own.row as usize]).count();
        let has_news =
            !new.is_empty() || can_fill(fit, column) && fit.unfilled.iter().any(|row| !is_explained[*row as usize]);
        if has_news && doubted * 10 <= new.len() * 3 && fit.are_scattered(&new, column) {
            return Some(fit);
        }
        if fit.outvoted.is_empty() && u64::from(fit.rows) * 10 >= column.filled * 9 {
            return None;
        }
        let decider = &sample.columns[fit.determinant];
        let mut agrees: Vec<bool> = decider
            .codes
            .iter()
            .map(|code| decider.counts.get(*code as usize).is_some_and(|(_, count)| *count > 1))
            .collect();
        fit.outvoted.iter().for_each(|own| agrees[own.row as usize] = false);
        is_vouched_for.iter_mut().zip(agrees).for_each(|(vouched, agrees)| *vouched |= agrees);
    }
    None
}

/// Whether many rows report on each thing and often disagree, as when several sources are merged. Each value then
/// belongs to one thing, and the table has no date by which it could have changed.
fn is_disputed(sample: &Sample, position: usize, fit: &Fit, determinants: &[Determinant]) -> bool {
    let Some(reversed) = determinants.iter().find(|own| own.position == position) else { return false };
    let is_dated = |column: &ColumnSample| column.field.ty == Type::Date || column.is_called("date day month year");
    fit.rate() > MOST_DISAGREEING
        && fit.groups >= 10
        && fit.rows >= 6 * fit.groups
        && sample.columns[position].distinct() >= fit.groups.into()
        && !sample.columns.iter().any(is_dated)
        && reversed.fit(&sample.columns[fit.determinant]).rate() <= 0.35
}

/// Whether most of the column's NULLs are in groups that have the value.
fn can_fill(fit: &Fit, column: &ColumnSample) -> bool {
    !fit.unfilled.is_empty() && fit.unfilled.len() as u64 * 10 >= column.nulls() * 7
}

fn finding(sample: &Sample, position: usize, fit: &Fit, likelihood: f64) -> Finding {
    let (column, decider) = (&sample.columns[position], &sample.columns[fit.determinant].field.name);
    let name = Some(format!("{}_by_{}", slug(&column.field.name), slug(decider)));
    let mut idea = Idea { name, ..Idea::new(Topic::Values, "dependency", &[column]) }
        .with("determined_by", Yaml::List(vec![Yaml::text(decider)]))
        .because(format!(
            "'{decider}' decides '{}' in {:.0}% of the rows",
            column.field.name,
            (100.0 - 100.0 * fit.rate()).floor().min(99.0)
        ))
        .tolerating(MOST_DISAGREEING, sample.rows)
        .certain_if(false);
    let mut rows: Vec<u32> = fit.outvoted.iter().map(|own| own.row).collect();
    if can_fill(fit, column) {
        idea = idea.with("nulls", Yaml::plain("fail_if_known"));
        rows.extend(&fit.unfilled);
    }
    let cells = rows.into_iter().map(|row| (position as u32, row)).collect();
    Finding { idea, cells, likelihood: likelihood - fit.rate() / 2.0 }
}
