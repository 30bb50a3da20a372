//! What identifies a row.

use std::collections::HashSet;

use super::column_sample::ColumnSample;
use super::idea::{Idea, Topic, tolerance};
use super::sample::Sample;
use crate::plan::{Table, Type};
use crate::yaml::Yaml;

/// How many of the first columns may be part of a key of several.
const LEADING_COLUMNS: usize = 6;
/// A combination counts only if chance alone would have given it this many repeats.
const EXPECTED_REPEATS: f64 = 10.0;

/// The column that is most plainly the dataset's own id, even if it has a few repeats.
pub fn own_id(sample: &Sample) -> Option<usize> {
    let nouns = sample.nouns();
    let rank = |(index, column): (usize, &ColumnSample)| {
        let is_own =
            column.is_called_id() && column.words[..column.words.len() - 1].iter().all(|word| nouns.contains(word));
        let is_full = column.nulls() <= tolerance(0.01, sample.height());
        let is_code =
            column.field.ty == Type::Text && column.texts().all(|(text, _)| text.len() <= 200 && !text.contains(' '));
        let leads = index == 0 && (column.is_called_id() || sample.height() >= 5 && (is_code || counts_up(column)));
        let most_repeats =
            if is_own { (column.filled / 20).max(column.filled.min(15) / 5) } else { tolerance(0.005, column.filled) };
        let fits = column.is_discrete() && is_full && column.filled - column.distinct() <= most_repeats;
        (fits && (is_own || leads)).then_some((!is_own, index))
    };
    sample.columns.iter().enumerate().filter_map(rank).min().map(|(_, index)| index)
}

/// Where each load is a snapshot, its ids come again in the next.
pub fn within_each_file(sample: &Sample) -> Option<Idea> {
    let id = sample.columns.first().filter(|column| column.is_called_id() && sample.has_a_file_for_each_load)?;
    let idea = Idea::new(Topic::Keys, "unique", &[id]).with("group_by", Yaml::texts(&[Table::FILE_COLUMN.to_owned()]));
    own_id(sample).is_none().then(|| idea.certain_if(sample.height() >= 20))
}

fn counts_up(column: &ColumnSample) -> bool {
    column.field.ty == Type::Integer
        && column.cells.is_sorted_by(|a, b| a.compare(b).is_some_and(|order| order.is_le()))
}

/// Whether it is another name for the row, such as a customer's email.
pub fn is_second_key(column: &ColumnSample) -> bool {
    let is_named = column.is_called_id() || column.is_called("email username login isbn iban serial slug");
    column.is_discrete() && is_named && column.filled >= 30 && column.filled - column.distinct() <= column.filled / 200
}

/// `linked` are the columns that refer to other rows, and so may well repeat in the next load.
pub fn ideas(sample: &Sample, linked: &[usize]) -> Vec<Idea> {
    let own = own_id(sample);
    let mut ideas = Vec::new();
    for (index, column) in sample.columns.iter().enumerate() {
        let mut idea = Idea::new(Topic::Keys, "unique", &[column]);
        if column.nulls() > 0 || own != Some(index) {
            idea = idea.with("ignore_nulls", Yaml::plain(true));
        }
        // Each repeat makes two rows fail.
        if own == Some(index) {
            idea.tolerance = 2 * (sample.rows / 20).max(3);
            idea.identifies_rows = column.nulls() == 0;
            ideas.push(idea.certain_if(!linked.contains(&index) && (column.is_called_id() || sample.height() >= 10)));
        } else if is_second_key(column) && !linked.contains(&index) {
            idea.tolerance = 2 * tolerance(0.005, column.values_in_all());
            ideas.push(idea.certain_if(column.filled >= 200 && column.field.ty == Type::Text));
        }
    }
    if own.is_none() {
        let is_keyed = !ideas.is_empty();
        ideas.extend(
            combination(sample)
                .or_else(|| unique_column(sample, &ideas))
                .or_else(|| whole_rows(sample).filter(|_| !is_keyed)),
        );
    }
    ideas
}

/// A column that happens to have no repeats: nothing says that it is an id, but it shows a row that came twice.
fn unique_column(sample: &Sample, known: &[Idea]) -> Option<Idea> {
    let is_unique = |column: &&ColumnSample| {
        (column.is_discrete() || column.field.ty.is_temporal())
            && column.distinct() == sample.height()
            && column.filled >= 5
    };
    let width = |column: &&ColumnSample| {
        (!column.is_called_id(), column.texts().map(|(text, _)| text.len()).max().unwrap_or(usize::MAX))
    };
    let column = sample.columns.iter().filter(is_unique).min_by_key(width).filter(|_| known.is_empty())?;
    // In a sample of a large table, many columns have no repeats.
    (sample.height() == sample.rows || column.field.ty == Type::Text || column.is_called_id())
        .then(|| Idea::new(Topic::Keys, "unique", &[column]).certain_if(false))
}

/// The fewest columns that are unique together, and not by chance.
fn combination(sample: &Sample) -> Option<Idea> {
    let is_usable = |(index, column): &(usize, &ColumnSample)| {
        let is_temporal = column.field.ty.is_temporal();
        let is_measure = column.is_called("amount price total quantity qty count value weight cost");
        column.nulls() == 0
            && column.distinct() > 1
            && (is_temporal || column.is_discrete() && *index < LEADING_COLUMNS && !is_measure)
    };
    let usable: Vec<&ColumnSample> =
        sample.columns.iter().enumerate().filter(is_usable).map(|(_, column)| column).take(8).collect();
    let mut choices: Vec<u32> = (1..1 << usable.len()).filter(|choice: &u32| choice.count_ones() <= 4).collect();
    choices.sort_by_key(|choice| choice.count_ones());
    let height = sample.height() as f64;
    let mut nearest: Option<Vec<&ColumnSample>> = None;
    for choice in choices {
        let columns: Vec<&ColumnSample> =
            usable.iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1).map(|(_, column)| *column).collect();
        let combinations: f64 = columns.iter().map(|column| column.distinct() as f64).product();
        let is_series = matches!(columns[..], [only] if only.field.ty == Type::Date);
        let has_near_key = columns.iter().any(|column| column.distinct() as f64 > 0.9 * height);
        if !is_series && has_near_key
            || combinations < height * 0.99
            || height * height / (2.0 * combinations) < EXPECTED_REPEATS
        {
            continue;
        }
        match repeats(&columns, tolerance(0.002, sample.height())) {
            Some(0) => {
                nearest = Some(columns);
                break;
            }
            Some(_) if nearest.is_none() => nearest = Some(columns),
            _ => {}
        }
    }
    let idea = Idea::new(Topic::Keys, "unique", &nearest?);
    Some(Idea { identifies_rows: true, tolerance: 2 * tolerance(0.002, sample.rows), ..idea })
}

/// Without a key, a load that ran twice still shows as rows that repeat in every column.
fn whole_rows(sample: &Sample) -> Option<Idea> {
    const MOST_COLUMNS: usize = 40;
    let columns: Vec<&ColumnSample> =
        sample.columns.iter().filter(|column| column.field.ty != Type::Nested).take(MOST_COLUMNS).collect();
    let most = tolerance(0.005, sample.height());
    (sample.height() >= 5 && !columns.is_empty() && repeats(&columns, most).is_some()).then(|| {
        let idea = Idea::new(Topic::Keys, "unique", &columns).because("no key was found").certain_if(false);
        Idea { name: Some("no_row_twice".to_owned()), tolerance: 2 * tolerance(0.005, sample.rows), ..idea }
    })
}

/// `None` if there are more than `most`.
fn repeats(columns: &[&ColumnSample], most: u64) -> Option<u64> {
    let mut seen = HashSet::with_hasher(foldhash::fast::RandomState::default());
    (0..columns[0].cells.len()).try_fold(0, |repeats, row| {
        let is_new = seen.insert(columns.iter().map(|column| &column.cells[row]).collect::<Vec<_>>());
        Some(repeats + u64::from(!is_new)).filter(|repeats| *repeats <= most)
    })
}
