//! Checks whose failed rows largely coincide, and so are one finding.

use std::cmp::Reverse;

use super::failure::{COINCIDING, Failure, row_condition};
use super::links::{Linker, Shared};
use crate::error::Result;
use crate::outcome::{DatasetOutcome, Status};
use crate::plan::Expr;
use crate::run::CheckRun;
use crate::runtime::Progress;
use crate::text::{counted, grouped};

/// Linking may read some rows of each check, so only this many are tried, the most pressing first.
const LINKED_CHECKS: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    /// In suite order.
    pub members: Vec<Member>,
    /// The failed rows of the check that has the most, among those on the first dataset.
    pub rows: u64,
    /// One sentence, with no value from the data.
    pub summary: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Its position among the suite's checks.
    pub index: usize,
    pub id: String,
    pub dataset: String,
    /// Members with the same number fail on the same rows. The others' rows are linked to those by a key.
    pub row_set: usize,
}

impl Incident {
    pub fn has(&self, check: usize) -> bool {
        self.members.iter().any(|member| member.index == check)
    }
}

/// Checks on the same rows of one dataset. Each coincides with the first, so no chain leads away from it.
struct SameRows<'a> {
    failures: Vec<Failure<'a>>,
    is_exact: bool,
}

/// In the order of their first checks. Rows that can't be read link nothing.
pub fn incidents(checks: &[&CheckRun], datasets: &[DatasetOutcome], progress: &Progress) -> Vec<Incident> {
    let started = std::time::Instant::now();
    let failing = checks.iter().filter(|check| matches!(check.outcome.status, Status::Fail | Status::Warn));
    let mut failures: Vec<Failure> =
        failing.filter_map(|check| Some(Failure { check, evidence: check.evidence.as_ref()? })).collect();
    failures.retain(|failure| failure.count() > 0);
    if failures.len() < 2 {
        return Vec::new();
    }
    failures.sort_by_key(|failure| Reverse(failure.count()));
    let mut linker = Linker::new(checks, datasets, progress);
    let mut sets = same_rows(failures, &linker, progress);
    sets.sort_by_key(|set| {
        let first = set.failures[0];
        (first.check.outcome.status, !first.selection().is_source_rows(), first.check.index)
    });

    let mut linked: Vec<(Vec<SameRows>, Option<Shared>)> = Vec::new();
    for (position, set) in sets.into_iter().enumerate() {
        let mut earlier = linked.iter_mut().filter(|_| position < LINKED_CHECKS);
        let found = earlier.find_map(|(sets, how)| {
            let shared = sets.iter().find_map(|other| linker.shared(other.failures[0], set.failures[0]))?;
            Some((sets, how, shared))
        });
        match found {
            Some((sets, how, shared)) => {
                sets.push(set);
                how.get_or_insert(shared);
            }
            None => linked.push((vec![set], None)),
        }
    }
    let mut found: Vec<Incident> = linked.iter().filter_map(|(sets, how)| incident(sets, how.as_ref())).collect();
    found.sort_by_key(|incident| incident.members[0].index);
    log::debug!("found {} in {:.3?}", counted(found.len() as u64, "incident"), started.elapsed());
    found
}

/// `waiting` has those with the most rows first.
fn same_rows<'a>(mut waiting: Vec<Failure<'a>>, linker: &Linker, progress: &Progress) -> Vec<SameRows<'a>> {
    let mut sets = Vec::new();
    while !waiting.is_empty() {
        let first = waiting.remove(0);
        let table = &first.selection().scope.table;
        let could_coincide = |other: &&Failure| {
            [first, **other].iter().all(|failure| failure.selection().is_source_rows())
                && other.selection().scope.table.name == table.name
                && other.count() as f64 >= COINCIDING * first.count() as f64
        };
        let others: Vec<Failure> = waiting.iter().filter(could_coincide).copied().collect();
        let shared = shared_rows(first, &others, progress).unwrap_or_else(|_| {
            log::debug!("the rows of {} could not be compared with others", first.check.outcome.id);
            Vec::new()
        });
        let mut set = SameRows { failures: vec![first], is_exact: true };
        for (other, shared) in others.into_iter().zip(shared) {
            if coincide(shared, first.count(), other.count(), linker.rows_of(&table.name)) {
                set.is_exact &= shared == first.count();
                set.failures.push(other);
                waiting.retain(|failure| failure.check.index != other.check.index);
            }
        }
        sets.push(set);
    }
    sets
}

/// Two checks that each fail on most rows share many by chance, and those don't count.
fn coincide(shared: u64, larger: u64, smaller: u64, all: u64) -> bool {
    let by_chance = larger as f64 * smaller as f64 / all.max(larger) as f64;
    let beyond_chance = shared as f64 - by_chance;
    shared == larger
        || shared as f64 >= COINCIDING * larger as f64 && beyond_chance >= 0.6 * (larger as f64 - by_chance)
}

/// How many of `first`'s rows each other check fails on too. Files answer from memory, and a warehouse in one query.
fn shared_rows(first: Failure, others: &[Failure], progress: &Progress) -> Result<Vec<u64>> {
    if let Some(own) = first.evidence.rows.row_numbers() {
        let shared = |other: &Failure| other.evidence.rows.row_numbers().map_or(0, |rows| rows.intersection_len(own));
        return Ok(others.iter().map(shared).collect());
    }
    let conditions: Vec<Expr> = others.iter().filter_map(|other| row_condition(other.selection())).collect();
    let counts =
        if conditions.is_empty() { Vec::new() } else { first.evidence.rows.count_where(&conditions, progress)? };
    let (mut counts, own) = (counts.into_iter(), row_condition(first.selection()));
    let shared = |other: &Failure| match (row_condition(other.selection()), &own) {
        (Some(_), _) => Ok(counts.next().unwrap_or(0)),
        (None, Some(own)) => Ok(other.evidence.rows.count_where(std::slice::from_ref(own), progress)?[0]),
        (None, None) => Ok(0),
    };
    others.iter().map(shared).collect()
}

fn incident(sets: &[SameRows], link: Option<&Shared>) -> Option<Incident> {
    let member = |row_set: usize, Failure { check, .. }: &Failure| Member {
        index: check.index,
        id: check.outcome.id.clone(),
        dataset: check.outcome.dataset.clone(),
        row_set,
    };
    let members = sets.iter().enumerate().flat_map(|(number, set)| set.failures.iter().map(move |f| member(number, f)));
    let mut members: Vec<Member> = members.collect();
    members.sort_by_key(|member| member.index);
    let first = sets[0].failures[0];
    let rows = match link {
        _ if members.len() < 2 => return None,
        Some(Shared { values: 1, key }) => format!("rows with the same {key}"),
        Some(Shared { values, key }) => format!("rows with the same {} values of {key}", grouped(*values)),
        None => rows_in_words(first, sets[0].is_exact),
    };
    let summary = format!("{} fail on {rows}", counted(members.len() as u64, "check"));
    Some(Incident { members, rows: first.count(), summary })
}

/// `row 1 of survey`, `the same 40 rows of orders`.
fn rows_in_words(failure: Failure, is_exact: bool) -> String {
    let dataset = &failure.selection().scope.table.name;
    let place = failure.check.outcome.anomalies.iter().find_map(|anomaly| anomaly.record.as_ref()?.place.as_ref());
    match (failure.count(), place) {
        (1, Some(place)) if failure.evidence.rows.count_by_file().len() > 1 => {
            format!("row {} of {}", grouped(place.row), place.file)
        }
        (1, Some(place)) => format!("row {} of {dataset}", grouped(place.row)),
        (1, None) => format!("the same row of {dataset}"),
        (rows, _) => {
            format!("{}the same {} of {dataset}", if is_exact { "" } else { "largely " }, counted(rows, "row"))
        }
    }
}
