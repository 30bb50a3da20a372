//! From the judged lines to a check's verdict, its anomalies and its failed rows.

use super::grouped::Grouped;
use super::judge::{Lines, Subject, group_of};
use super::layout::{Cell, Layout, Line};
use crate::learn::Role;
use crate::outcome::{Anomaly, CellTest, Group, GroupFailure, Highlight, Mark, fingerprint};
use crate::plan::{Calendar, Comparison, GroupKey, Rows, Selection, Value};
use crate::rules::{Judgement, Verdict};
use crate::text::{counted, grouped as with_commas};

pub struct Findings {
    /// Its value is the number of groups that fail.
    pub verdict: Verdict,
    pub anomalies: Vec<Anomaly>,
    pub evaluated_rows: u64,
    pub has_judged: bool,
    pub failed_rows: (Selection, Highlight),
}

/// A cell that fails, or a run of empty cells at the end of a line.
struct Failure<'a> {
    line: &'a Line<'a>,
    cell: &'a Cell<'a>,
    judgement: &'a Judgement,
    verdict: &'a Verdict,
    /// The last period of a run.
    through: Option<i64>,
}

/// `suffix` ends each message, and `cap` is `max_record_anomalies`.
pub fn findings(
    check: &str,
    subject: &Subject,
    grouped: &Grouped,
    (layout, lines): (&Layout, &Lines),
    suffix: &str,
    cap: usize,
) -> Findings {
    let calendar = grouped.grouping.calendar.as_ref();
    let mut failures: Vec<Failure> =
        layout.lines.iter().zip(&lines.judgements).flat_map(|(line, judged)| failures(line, judged, layout)).collect();
    failures.sort_by_key(|failure| failure.cell.period);
    let mut anomalies: Vec<Anomaly> =
        failures.iter().map(|failure| failure.anomaly(check, subject, grouped, suffix)).collect();
    let noun = match calendar {
        Some(calendar) if grouped.grouping.fields.is_empty() => calendar.every.name(),
        None if grouped.grouping.fields.is_empty() => "run",
        _ => "group",
    };
    if anomalies.len() > cap {
        // The latest periods stay, and within a period the first groups.
        let mut order = Vec::from_iter(0..failures.len());
        order.sort_by_key(|index| std::cmp::Reverse(failures[*index].cell.period));
        let mut is_listed = vec![false; failures.len()];
        order[..cap].iter().for_each(|index| is_listed[*index] = true);
        let (listed, rest): (Vec<_>, Vec<_>) =
            anomalies.into_iter().zip(is_listed).partition(|(_, is_listed)| *is_listed);
        // Any change among them makes it another anomaly, so that a decision covers only these, as they are.
        let measures = |group: &GroupFailure| {
            let distances = group.distances.iter().flatten().map(|(_, distance)| format!("{distance:.9e} "));
            let breaches = group.breaches.iter().map(fingerprint::of_breach);
            distances.chain(breaches).collect::<String>()
        };
        let measures: Vec<String> = rest.iter().flat_map(|(anomaly, _)| &anomaly.group).map(measures).collect();
        let each = rest
            .iter()
            .zip(&measures)
            .flat_map(|((anomaly, _), measures)| [anomaly.fingerprint.as_str(), &anomaly.message, measures]);
        let fingerprint = fingerprint::of_words(&Vec::from_iter(["rest", check].into_iter().chain(each)));
        let (more, verb) =
            (counted(rest.len() as u64, &format!("more {noun}")), if rest.len() == 1 { "fails" } else { "fail" });
        let rest = Anomaly::new(format!("{more} {verb}; raise max_record_anomalies to list them{suffix}"), fingerprint);
        anomalies = listed.into_iter().map(|(anomaly, _)| anomaly).chain([rest]).collect();
    }
    let judged = lines.judgements.iter().flatten().filter_map(|judgement| judgement.verdict.as_ref());
    let cells = || layout.lines.iter().flat_map(|line| &line.cells);
    let (failing, judged_count) = (failures.len() as u64, judged.clone().count() as u64);
    let verdict = Verdict {
        value: Value::count(failing),
        shown_value: format!("{} of {}", with_commas(failing), counted(judged_count, noun)),
        shown_bound: match subject {
            Subject::Rows(_, tolerance, _) => tolerance.shown(),
            Subject::Metric(metric, expectation, _) => Some(expectation.shown(metric.unit)),
            Subject::Monitor(_) => Some("usual".to_owned()),
        },
        excess: (failing > 0).then_some(failing as f64),
        notes: notes(subject, (layout, lines), calendar, judged.flat_map(|verdict| &verdict.notes)),
        ..Verdict::default()
    };
    Findings {
        verdict,
        anomalies,
        evaluated_rows: cells().filter(|cell| cell.is_recent).map(|cell| cell.own.rows()).sum(),
        has_judged: judged_count > 0,
        failed_rows: failed_rows(subject, grouped, &failures),
    }
}

fn failures<'a>(line: &'a Line, judgements: &'a [Judgement], layout: &Layout) -> Vec<Failure<'a>> {
    let first_of_the_end = line.cells.iter().rposition(|cell| cell.rows() > 0).map_or(0, |last| last + 1);
    let mut failures = Vec::new();
    for (index, (cell, judgement)) in line.cells.iter().zip(judgements).enumerate() {
        let Some(verdict) = judgement.verdict.as_ref().filter(|verdict| verdict.excess.is_some()) else { continue };
        let last = layout.span.map(|span| span.last_due.min(span.current - 1)).filter(|_| index >= first_of_the_end);
        failures.push(Failure {
            line,
            cell,
            judgement,
            verdict,
            through: last.filter(|last| Some(*last) > cell.period),
        });
        if index >= first_of_the_end {
            break;
        }
    }
    failures
}

fn notes<'a>(
    subject: &Subject,
    (layout, lines): (&Layout, &Lines),
    calendar: Option<&Calendar>,
    of_cells: impl Iterator<Item = &'a String>,
) -> Vec<String> {
    const MOST: usize = 3;
    let mut notes = layout.notes.clone();
    notes.extend(of_cells.collect::<indexmap::IndexSet<_>>().into_iter().take(MOST).cloned());
    if layout.too_small > 0 {
        notes.push(format!("not judged, for fewer rows than min_rows: {}", counted(layout.too_small, "group")));
    }
    let cells = layout.lines.iter().flat_map(|line| &line.cells).zip(lines.judgements.iter().flatten());
    let is_monitor = matches!(subject, Subject::Monitor(_));
    let waiting = cells.filter(|(cell, judgement)| {
        cell.role == Role::Unfinished && (is_monitor || judgement.verdict.is_none() && !judgement.lacks_history)
    });
    if let Some((calendar, period)) = calendar.zip(waiting.filter_map(|(cell, _)| cell.period).min()) {
        let what = if is_monitor { "its row count" } else { "it" };
        notes.push(format!("{} has not ended, so {what} is not judged yet", calendar.describe(period)));
    }
    notes
}

impl Failure<'_> {
    fn anomaly(&self, check: &str, subject: &Subject, grouped: &Grouped, suffix: &str) -> Anomaly {
        let (calendar, group) = (grouped.grouping.calendar.as_ref(), group_of(&grouped.grouping, self.line));
        let periods = || self.cell.period.into_iter().chain(self.through);
        let labels: Vec<Value> =
            calendar.iter().flat_map(|calendar| periods().map(|period| calendar.label(period))).collect();
        let when = calendar.zip(self.cell.period).map(|(calendar, first)| match self.through {
            Some(last) => {
                let length = counted((last - first + 1) as u64, calendar.every.name());
                format!("{} to {}, {length} without rows", calendar.describe(first), calendar.describe(last))
            }
            None => calendar.describe(first),
        });
        let place = Vec::from_iter(when.into_iter().chain(described(&group))).join(", ");
        let message =
            if place.is_empty() { self.verdict.message.clone() } else { format!("{place}: {}", self.verdict.message) };
        let anomaly = Anomaly::new(message + suffix, fingerprint::of_group(check, &labels, &group));
        let counts_failed_rows = match subject {
            Subject::Rows(..) => true,
            Subject::Metric(metric, ..) => metric.failed_rows.as_ref().is_some_and(|rows| !rows.only_on_failure),
            Subject::Monitor(_) => false,
        };
        let failure = GroupFailure {
            rows: self.cell.rows(),
            failed_rows: match self.verdict.value {
                Value::Integer(count) if counts_failed_rows => Some(count.unsigned_abs()),
                _ => None,
            },
            distances: grouped.extremes.as_ref().map(|extremes| extremes.distances(self.cell.own)),
            group,
            period: labels.into_iter().next(),
            value: self.verdict.value.clone(),
            excess: self.verdict.excess.unwrap_or_default(),
            breaches: self.verdict.breaches.clone(),
            reconciled: self.verdict.reconciled.clone(),
            signals: self.verdict.signals.clone(),
        };
        Anomaly {
            group: Some(failure),
            limits: self.verdict.signals.is_empty().then_some(self.judgement.limits),
            ..anomaly
        }
    }

    /// The cells behind its signals, in its own rows.
    fn marks(&self, grouped: &Grouped) -> Vec<Mark> {
        let grouping = &grouped.grouping;
        let mut own_rows = Vec::new();
        if let (Some(clock), Some(calendar), Some(period)) = (&grouped.clock, &grouping.calendar, self.cell.period) {
            let ends = [(Comparison::GreaterOrEqual, period), (Comparison::Less, period + 1)];
            own_rows.extend(
                ends.map(|(comparison, period)| {
                    (clock.position, CellTest::Compare(comparison, calendar.start(period)))
                }),
            );
        }
        for ((name, _), value) in grouping.fields.iter().zip(&self.line.values) {
            own_rows
                .extend(grouping.scope.table.position(name).ok().map(|position| (position, CellTest::having(value))));
        }
        // Where some cells of a column are singled out, the others are not at fault, whatever they did to its average.
        let all_cells = || self.verdict.signals.iter().filter_map(|signal| signal.cells.as_ref());
        let is_general =
            |test: &CellTest| matches!(test, CellTest::HasValue | CellTest::Compare(Comparison::NotEqual, _));
        let strongest_of = |column: usize| all_cells().find(|(own, _)| *own == column).map(|(_, test)| test);
        let marked =
            all_cells().filter(|(column, test)| !is_general(test) || strongest_of(*column).is_some_and(is_general));
        marked
            .map(|(column, test)| Mark { column: *column, when: [&own_rows[..], &[(*column, test.clone())]].concat() })
            .collect()
    }
}

fn described(group: &Group) -> impl Iterator<Item = String> {
    group.iter().map(
        |(name, value)| {
            if value.is_null() { format!("{name} is NULL") } else { format!("{name} = {}", value.quoted()) }
        },
    )
}

/// The rule's own within the groups that fail, or all the rows of those groups.
fn failed_rows(subject: &Subject, grouped: &Grouped, failures: &[Failure]) -> (Selection, Highlight) {
    let with_rows = || failures.iter().filter(|failure| failure.cell.own.rows() > 0);
    let keys: Vec<GroupKey> = with_rows().map(|failure| (&failure.line.values[..], failure.cell.period)).collect();
    let (rows, highlight) = match subject {
        Subject::Rows(plan, ..) => (plan.rows.clone(), plan.highlight.clone()),
        Subject::Metric(metric, ..) => metric
            .failed_rows
            .as_ref()
            .map_or((Rows::All, Highlight::default()), |own| (own.rows.clone(), own.highlight.clone())),
        Subject::Monitor(_) => (Rows::All, Highlight::of_marks(with_rows().flat_map(|failure| failure.marks(grouped)))),
    };
    let selection = grouped.grouping.selection(rows.clone(), &keys);
    if let Rows::DuplicateValues { keys: own, .. } = &rows {
        let columns = selection.value_keys();
        let position = |(_, key): &(String, _)| columns.iter().position(|(_, column)| column == key);
        return (selection, Highlight::of_columns(own.iter().filter_map(position)));
    }
    (selection, highlight)
}
