//! Finds the segments in which a check's failures gather.

use std::collections::HashMap;

use super::chance::Count;
use super::diff::DiffSubject;
use super::rank::{self, FALSE_ALARM, LEAST_LEAD, SignificanceTest};
use super::segment::{Segment, SegmentKind};
use super::sides::{Sides, evaluated_rows};
use super::spans::Search;
use super::{combine, percent, prune, query_rows};
use crate::error::Result;
use crate::outcome::{Group, Highlight, Signal};
use crate::plan::{Expr, Grouping, RowShape, Table, Type, Value};
use crate::run::{CheckRun, Evidence};
use crate::runtime::Progress;
use crate::text::counted;

const TOP_VALUES: usize = 8;
const SAMPLED_ROWS: u64 = 500;
const CUTS: usize = 32;
/// How many single conditions are compared with each other and as many combinations, and how many segments are told.
const COMPARED: usize = 12;
const TOLD: usize = 6;

#[derive(Clone)]
pub struct Explanation {
    pub failed_rows: u64,
    /// The evaluated rows; 0 where the failed rows are no rows of the dataset.
    pub rows: u64,
    /// The strongest first.
    pub segments: Vec<Segment>,
    /// The rows that the segments divide: the check's own, except that repeated values and a query's rows become
    /// the dataset's rows behind them.
    pub subject: Evidence,
    /// Where it is about one group or period.
    pub comparison: Option<Comparison>,
    /// For a diff, which of its differences are explained: `'total' changed in 270 rows, always × 100`.
    pub finding: Option<String>,
}

#[derive(Clone, Default)]
pub struct Comparison {
    /// `2025-12-01, country = 'FR'`.
    pub place: String,
    pub period: Option<Value>,
    pub group: Group,
    pub signal: Option<Signal>,
    /// What is to be explained, and what was found.
    pub finding: String,
    pub answer: String,
    /// What `failed_rows` counts: `NULLs`. `None` where the segments are those whose number moved.
    pub cells: Option<String>,
    /// What each segment's change is of: `row count`.
    pub measure: Option<String>,
    pub usual_periods: Vec<Value>,
}

impl Comparison {
    /// Which periods it was compared with.
    pub fn basis(&self) -> Option<String> {
        let periods = Vec::from_iter(self.usual_periods.iter().map(Value::to_string)).join(", ");
        self.measure
            .as_ref()
            .filter(|_| !periods.is_empty())
            .map(|measure| format!("Compared the {measure} with {periods}"))
    }
}

impl Explanation {
    pub(super) fn without_segments(subject: Evidence) -> Self {
        Self {
            failed_rows: subject.rows.count(),
            rows: 0,
            segments: Vec::new(),
            subject,
            comparison: None,
            finding: None,
        }
    }

    /// `93% have source = 'kiosk', against 8% of all rows`.
    pub fn headline(&self) -> Option<String> {
        if let Some(comparison) = &self.comparison {
            return Some(comparison.answer.clone());
        }
        let Some(first) = self.segments.first() else { return self.finding.clone() };
        let share = if first.failed_rows == self.failed_rows {
            "all".into()
        } else {
            percent(first.failed_rows, self.failed_rows)
        };
        let finding = self.finding.as_ref().map(|finding| format!("{finding}; ")).unwrap_or_default();
        Some(format!("{finding}{share} {}, against {} of all rows", first.predicate(), percent(first.rows, self.rows)))
    }

    /// The headline, or why there is none.
    pub fn summary(&self) -> String {
        self.headline().unwrap_or_else(|| match self.failed_rows {
            0 => "No row fails, so there is nothing to explain".to_owned(),
            failed if failed > query_rows::MOST_LISTED && self.subject.rows.shape() == RowShape::Result => {
                "No pattern was looked for: the query returns too many rows to find each in its dataset".to_owned()
            }
            _ if self.subject.rows.selection().diff().is_some() => {
                "No pattern to look for: no row was changed or removed. To explain added rows, swap the sides"
                    .to_owned()
            }
            _ if !self.subject.rows.selection().is_source_rows() => {
                "No pattern to look for: these are no rows of the dataset, so there is nothing to compare them with"
                    .to_owned()
            }
            failed if failed >= self.rows => {
                "No pattern: every evaluated row fails, so there is nothing to compare them with".to_owned()
            }
            failed @ ..5 => format!("No pattern: {} can't be told from chance", counted(failed, "failed row")),
            _ => "No pattern: the failed rows are spread like all the others".to_owned(),
        })
    }
}

pub fn explain(check: &CheckRun, progress: &Progress) -> Result<Explanation> {
    let started = std::time::Instant::now();
    let explanation = match DiffSubject::of(check.evidence()?, check.outcome.diff.as_ref(), progress)? {
        Some(DiffSubject { differences, as_source_rows, left_out, finding }) => {
            let found = explain_rows(&as_source_rows, &left_out, None, progress)?;
            Explanation { subject: differences, finding: Some(finding), ..found }
        }
        None => explain_rows(check.evidence()?, &check.outcome.fields, check.grouping.as_ref(), progress)?,
    };
    log::debug!("explained {} in {:.3?}", check.outcome.id, started.elapsed());
    Ok(explanation)
}

/// Where some rows gather among those of their scope. `own_fields` and the grouping's fields are no explanation.
pub(super) fn explain_rows(
    failed: &Evidence,
    own_fields: &[String],
    grouping: Option<&Grouping>,
    progress: &Progress,
) -> Result<Explanation> {
    let mut explanation = Explanation::without_segments(subject_of(failed, progress)?);
    let subject = &explanation.subject;
    let Some(all) = evaluated_rows(subject, progress)? else { return Ok(explanation) };
    let whole = Count::new(explanation.failed_rows, all.count());
    explanation.rows = whole.rows;
    if whole.failed > 1 && whole.failed < whole.rows {
        let clustering = clustering(subject, progress)?;
        let sides = Sides { failed: &*subject.rows, all: &*all, whole, clustering, progress };
        let table = &subject.rows.selection().scope.table;
        let own_fields = [own_fields, &query_rows::tested_fields(&failed.rows.selection().rows, table)].concat();
        let segments = candidates(&other_columns(table, &subject.highlight.columns(), &own_fields, grouping), &sides)?;
        explanation.segments = prune::independent(segments, &sides)?;
        explanation.segments.truncate(TOLD);
    }
    Ok(explanation)
}

fn subject_of(evidence: &Evidence, progress: &Progress) -> Result<Evidence> {
    if let Some(rows) = query_rows::source_rows(evidence, progress)? {
        return Ok(rows);
    }
    let values = evidence.rows.selection();
    let Some(repeated) = values.repeated_rows() else { return Ok(evidence.clone()) };
    let columns = values.value_keys().into_iter().filter_map(|(name, _)| values.scope.table.position(&name).ok());
    let rows = evidence.backend.select(repeated, progress)?;
    Ok(Evidence { rows, highlight: Highlight::of_columns(columns), ..evidence.clone() })
}

fn clustering(subject: &Evidence, progress: &Progress) -> Result<f64> {
    let Some(values) = subject.rows.selection().repeated_values() else { return Ok(1.0) };
    let groups = subject.backend.select(values, progress)?.count();
    // A very large group is a placeholder that unrelated rows share, rather than copies.
    Ok((subject.rows.count() as f64 / groups.max(1) as f64).clamp(1.0, 4.0))
}

/// The columns that may explain the failures: not the check's own, its time or its groups, nor any made from the same
/// source columns.
pub(super) fn other_columns(
    table: &Table,
    marked: &[usize],
    named: &[String],
    grouping: Option<&Grouping>,
) -> Vec<(usize, Expr)> {
    let own = marked.iter().copied().chain(named.iter().filter_map(|name| table.position(name).ok()));
    let dividing = grouping.into_iter().flat_map(Grouping::keys).map(|(_, key)| key);
    let own: Vec<Expr> = own.filter_map(|position| table.expr(position).ok()).chain(dividing).collect();
    let usable = |expr: &Expr| {
        // A computed field's error on any row would end the whole explanation.
        let is_comparable = !matches!(expr.ty, Type::Null | Type::Nested | Type::Binary) && !expr.can_fail();
        is_comparable && !own.iter().any(|own| own.shares_data(expr))
    };
    let columns = (0..table.all_fields().count()).filter_map(|position| Some((position, table.expr(position).ok()?)));
    columns.filter(|(_, expr)| usable(expr)).collect()
}

/// The segments that chance does not account for, the strongest first.
fn candidates(columns: &[(usize, Expr)], sides: &Sides) -> Result<Vec<Segment>> {
    let files = file_segments(sides);
    let significance = SignificanceTest { sides, fields: columns.len() + usize::from(!files.is_empty()) };
    let (mut segments, mut searches) = first_pass(columns, sides)?;
    segments.extend(files);

    // Only a span that is nearly convincing already is worth finer cuts.
    let strength = |search: &Search| search.best(sides.whole).map_or(0.0, |(_, count)| count.strength(sides.whole));
    searches.retain(|search| strength(search) > -FALSE_ALARM.ln() * 2.0);
    searches.sort_by_cached_key(|search| std::cmp::Reverse(strength(search).to_bits()));
    searches.truncate(COMPARED);
    for search in &mut searches {
        if let Some((span, _)) = search.best(sides.whole) {
            search.refine(&span, CUTS);
        }
    }
    let mut counts = sides.count(&searches.iter().flat_map(Search::questions).collect::<Vec<_>>())?.into_iter();
    for mut search in searches {
        search.learn(&mut counts);
        if let Some((span, count)) = search.best(sides.whole) {
            segments.push(Segment::new(SegmentKind::Span(span), Some((search.name, search.column)), count));
        }
    }

    let combined = combine::combinations(&segments, &significance)?;
    segments.retain(|segment| significance.admits(segment));
    rank::sort(&mut segments, sides.whole);
    segments.truncate(COMPARED);
    segments.extend(combined.into_iter().take(COMPARED));
    rank::sort(&mut segments, sides.whole);
    Ok(segments)
}

/// Counts the commonest values of the failed rows, and a coarse grid over each number and date.
fn first_pass(columns: &[(usize, Expr)], sides: &Sides) -> Result<(Vec<Segment>, Vec<Search>)> {
    if columns.is_empty() {
        return Ok(Default::default());
    }
    let table = &sides.failed.selection().scope.table;
    let exprs: Vec<Expr> = columns.iter().map(|(_, expr)| expr.clone()).collect();
    let summaries = sides.failed.outline(&exprs, TOP_VALUES, sides.progress)?;
    let ordered = exprs.iter().filter(|expr| expr.ty.is_numeric() || expr.ty.is_temporal()).count();
    let sample = if ordered > 0 { sides.failed.page(0..SAMPLED_ROWS, sides.progress)? } else { Vec::new() };
    let cuts = (25 * CUTS / ordered.max(1)).clamp(4, CUTS);

    let least = (sides.whole.failed as f64 * LEAST_LEAD).max(2.0);
    let (mut segments, mut searches) = (Vec::new(), Vec::new());
    for ((position, expr), summary) in columns.iter().zip(&summaries) {
        let name = &table.field(*position).name;
        let values = summary.top.iter().map(|(value, failed)| (SegmentKind::Value(value.clone()), *failed));
        let valued = sides.whole.failed.saturating_sub(summary.nulls);
        for (kind, failed) in
            values.chain([(SegmentKind::Value(Value::Null), summary.nulls), (SegmentKind::NotNull, valued)])
        {
            if failed as f64 >= least {
                segments.push(Segment::new(kind, Some((name.clone(), expr.clone())), Count::new(failed, failed)));
            }
        }
        searches.extend(Search::new(name, expr, summary, sample.iter().map(|row| &row.cells[*position]), cuts));
    }

    let questions = segments.iter().filter_map(Segment::condition).chain(searches.iter().flat_map(Search::questions));
    let mut counts = sides.count(&questions.collect::<Vec<_>>())?.into_iter();
    for (segment, count) in segments.iter_mut().zip(&mut counts) {
        (segment.failed_rows, segment.rows) = (count.failed, count.rows);
    }
    searches.iter_mut().for_each(|search| search.learn(&mut counts));
    Ok((segments, searches))
}

fn file_segments(sides: &Sides) -> Vec<Segment> {
    let all: HashMap<_, _> = sides.all.count_by_file().into_iter().collect();
    let segments = sides.failed.count_by_file().into_iter().filter(|_| all.len() > 1).map(|(file, failed)| {
        let count = Count::new(failed, all.get(&file).copied().unwrap_or(0));
        Segment::new(SegmentKind::File(file), None, count)
    });
    segments.collect()
}
