//! Values that belong in the column beside theirs.

use std::collections::{BTreeSet, HashMap};

use super::finding::{Finding, Suspects, count, idea};
use crate::plan::Value;
use crate::suggest::column_sample::ColumnSample;
use crate::suggest::idea::Idea;
use crate::suggest::naming::{in_sql, slug};
use crate::suggest::sample::Sample;
use crate::yaml::Yaml;

const MOST_LISTED: usize = 100;
const SEPARATORS: [char; 4] = [' ', ',', ';', '\t'];

/// Values that are rare here and common next door, where the two columns otherwise share none.
pub fn misplaced(sample: &Sample, suspects: &mut Suspects) -> Option<Finding> {
    let column = &sample.columns[suspects.column];
    let texts = suspects.other_texts(column);
    let beside = [suspects.column.checked_sub(1), Some(suspects.column + 1)].into_iter().flatten();
    let others = beside.filter_map(|position| sample.columns.get(position));
    for other in others.filter(|other| !other.is_personal && !column.is_personal) {
        let theirs: HashMap<&str, u64> = other.texts().take_while(|(_, count)| *count >= 5).collect();
        let shared: Vec<(&str, u64)> = texts.iter().copied().filter(|(text, _)| theirs.contains_key(text)).collect();
        let strays =
            shared.iter().filter(|(text, count)| count * 10 <= theirs[text] && text.contains(char::is_alphabetic));
        let strays: Vec<(&str, u64)> = strays.copied().collect();
        let is_stray = |value: &Value| strays.iter().any(|(text, _)| value.as_text() == Some(text));
        let rows = count(&strays, |_| true);
        if rows == 0
            || rows * 20 > column.filled
            || rows * 10 < count(&shared, |_| true) * 8
            || strays.len() > MOST_LISTED
        {
            continue;
        }
        let ours: HashMap<&str, u64> = texts.iter().copied().collect();
        let is_displaced = |next: &Value| next.as_text().is_none_or(|text| theirs.get(text) <= ours.get(text));
        let displaced = column.cells.iter().zip(&other.cells).filter(|(own, next)| is_stray(own) && is_displaced(next));
        // A city may have its state's name. A stray must leave a gap next door, or look unlike the values here.
        let looks_foreign = strays.iter().all(|(stray, _)| count(&texts, |text| look(text) == look(stray)) <= rows);
        if looks_foreign || displaced.count() as u64 * 10 >= rows * 8 {
            let listed = Yaml::WrappedList(strays.iter().map(|(text, _)| Yaml::text(text)).collect());
            let idea = idea(column, "valid_values", "misplaced").with("disallowed", listed);
            return suspects.accuse(
                sample,
                idea.because(format!("These belong in '{}'", other.field.name)),
                0.85,
                is_stray,
            );
        }
    }
    None
}

fn look(text: &str) -> [bool; 3] {
    [char::is_lowercase, char::is_uppercase, char::is_numeric].map(|test| text.contains(test))
}

/// A column is empty, and the one before it ends with a value of its kind. Both cells are wrong.
pub fn run_together(sample: &Sample) -> Vec<Finding> {
    let pair = |position: usize| joined(&sample.columns[position], &sample.columns[position + 1], position as u32);
    (0..sample.columns.len().saturating_sub(1)).filter_map(pair).collect()
}

fn joined(first: &ColumnSample, second: &ColumnSample, position: u32) -> Option<Finding> {
    if second.nulls() == 0 || second.nulls() > second.filled || second.is_personal {
        return None;
    }
    let known: BTreeSet<&str> =
        second.texts().take(MOST_LISTED).filter(|(_, count)| *count > 1).map(|(text, _)| text).collect();
    let ending = |cell: &Value| known.get(cell.as_text()?.rsplit_once(SEPARATORS)?.1).copied();
    let rows = (0..).zip(first.cells.iter().zip(&second.cells)).filter(|(_, (own, _))| ending(own).is_some());
    let (wrong, others): (Vec<_>, Vec<_>) = rows.partition(|(_, (_, next))| next.is_null());
    if wrong.len() < 2 || wrong.len() < others.len() || (wrong.len() as u64) * 4 < second.nulls() {
        return None;
    }
    let endings: BTreeSet<String> = wrong.iter().filter_map(|(_, (own, _))| ending(own)).map(regex::escape).collect();
    let pattern = format!("[ ,;\t]({})$", Vec::from_iter(endings).join("|")).replace('\t', r"\t").replace('\'', "''");
    let (own, next) = (&first.field.name, &second.field.name);
    let sql = format!("{} IS NOT NULL OR NOT REGEXP_MATCHES({}, '{pattern}')", in_sql(next), in_sql(own));
    let idea = Idea::expression(format!("{}_in_{}", slug(next), slug(own)), &sql).certain_if(false);
    Some(Finding {
        idea: idea.because(format!("'{next}' is empty, and its value is at the end of '{own}'")),
        cells: wrong.iter().flat_map(|(row, _)| [(position, *row), (position + 1, *row)]).collect(),
        likelihood: 0.95,
    })
}
