//! Explains one group in one period: where its cells at fault gather, or which segment moved against usual periods.

use super::axis::Span;
use super::chart::{Chart, ChartPoint};
use super::explain::{Comparison, Explanation, explain, explain_rows, other_columns};
use super::movement::{Movement, Periods, Quantity, median};
use super::segment::{Change, Segment, SegmentKind};
use super::share::percent;
use crate::error::Result;
use crate::outcome::{CellTest, Highlight, Signal};
use crate::plan::{
    AggregateFunction, Aggregation, Every, Expr, Function, Grouping, Rows, Selection, TimeUnit, Type, Value,
};
use crate::rules::approximate;
use crate::run::Evidence;
use crate::runtime::Progress;
use crate::text::counted;

const USUAL_PERIODS: usize = 6;
const NAMED_VALUES: usize = 3;
const TOLD_SEGMENTS: usize = 8;

/// A number of each segment that may have moved, and what it is called.
struct Measure {
    quantity: Quantity,
    name: String,
    /// Whether the quantity is the logarithm of what is shown.
    is_logarithm: bool,
}

struct Explainer<'a> {
    chart: &'a Chart,
    at: ChartPoint,
    grouping: &'a Grouping,
    /// The point's rows.
    rows: &'a Evidence,
    progress: &'a Progress,
}

pub fn explain_point(chart: &Chart, at: ChartPoint, progress: &Progress) -> Result<Explanation> {
    let Some(grouping) = &chart.check.grouping else { return explain(&chart.check, progress) };
    let started = std::time::Instant::now();
    let at = if chart.line_fails(at) { at } else { chart.strongest(at) };
    let signal = chart.signal(at).or(chart.signals(at).first());
    let mut comparison = Comparison {
        place: chart.place_words(at),
        period: chart.calendar().zip(chart.period(at.step)).map(|(calendar, period)| calendar.label(period)),
        group: chart.series(at.line).group.clone(),
        signal: signal.cloned(),
        finding: chart.describe(at),
        ..Comparison::default()
    };
    let mut explanation = if !chart.has_rows(at) || !chart.group_fails(at) {
        comparison.answer = match (chart.has_rows(at), chart.group_fails(at)) {
            (false, true) => "all rows are missing, so no segment stands out".to_owned(),
            _ => format!("{} does not fail, so there is nothing to explain", comparison.place),
        };
        let rows = chart.point(at).map_or(0, |point| point.rows);
        Explanation { failed_rows: 0, rows, ..Explanation::without_segments(chart.check.evidence()?.clone()) }
    } else {
        let rows = chart.rows(at)?.fetch(progress)?;
        Explainer { chart, at, grouping, rows: &rows, progress }.explain(signal, &mut comparison)?
    };
    log::debug!("explained a group of {} in {:.3?}", chart.check.outcome.id, started.elapsed());
    explanation.comparison = Some(comparison);
    Ok(explanation)
}

impl Explainer<'_> {
    fn explain(&self, signal: Option<&Signal>, comparison: &mut Comparison) -> Result<Explanation> {
        if self.rows.rows.count() == 0 {
            comparison.answer = "none of its rows are in this dataset".to_owned();
            return Ok(Explanation::without_segments(self.rows.clone()));
        }
        if self.rows.rows.selection().rows != Rows::All {
            return self.gathering(self.rows.clone(), "failed rows", &self.chart.check.outcome.fields, comparison);
        }
        let measure = self.measure(signal)?;
        if let Some((signal, (column, test))) = signal.zip(signal.and_then(|signal| signal.cells.as_ref()))
            && matches!(measure, Some(Measure { quantity: Quantity::Rows, .. }))
        {
            let condition = test.condition(self.grouping.scope.table.expr(*column)?);
            let scope = self.rows.rows.selection().scope.clone();
            let rows = self.rows.backend.select(Selection::new(scope, Rows::Where(condition)), self.progress)?;
            let cells = Evidence { rows, highlight: Highlight::of_columns([*column]), ..self.rows.clone() };
            let explanation = self.gathering(cells, &cell_noun(signal, test), &self.symptoms(), comparison)?;
            return Ok(Explanation { subject: self.rows.clone(), ..explanation });
        }
        let mut explanation = Explanation::without_segments(self.rows.clone());
        explanation.rows = explanation.failed_rows;
        match (measure, self.periods()) {
            (Some(measure), Some(periods)) => {
                explanation.segments = self.movement(signal, &measure, &periods, comparison)?
            }
            (None, _) => comparison.answer = "this number can't be divided among segments".to_owned(),
            (_, None) => comparison.answer = "there are no rows of usual periods to compare with".to_owned(),
        }
        Ok(explanation)
    }

    /// The other fields whose cells went wrong too. They share a cause with this one, and are not that cause.
    fn symptoms(&self) -> Vec<String> {
        let is_symptom = |signal: &&Signal| !matches!(signal.name, "mix" | "new_value" | "vanished_value");
        self.chart.signals(self.at).iter().filter(is_symptom).filter_map(|signal| signal.field.clone()).collect()
    }

    /// What moved, by the signal's or the rule's name. A share of cells counts as rows.
    fn measure(&self, signal: Option<&Signal>) -> Result<Option<Measure>> {
        let (outcome, table) = (&self.chart.check.outcome, &self.grouping.scope.table);
        let (kind, field) = match (signal, &self.chart.series(self.at.line).signal) {
            (Some(signal), _) => (signal.name, signal.field.as_ref()),
            (None, Some((name, field))) => (*name, field.as_ref()),
            (None, None) => (outcome.rule, outcome.fields.first()),
        };
        let rows = Measure { quantity: Quantity::Rows, name: "row count".to_owned(), is_logarithm: false };
        let Some(field) = field else {
            return Ok(Some(rows)
                .filter(|_| matches!(kind, "volume" | "repeated_rows" | "row_count" | "row_count_reconciliation")));
        };
        let Ok(position) = table.position(field) else { return Ok(None) };
        let value = table.expr(position)?;
        let number = || {
            let is_finite = (value.ty == Type::Float).then(|| CellTest::IsNotFinite.condition(value.clone()).negated());
            value.clone().widened(Type::Float).only_where(is_finite)
        };
        let call = |function, arguments| Expr::call(function, arguments, Type::Float);
        let (function, noun, measured) = match (kind, &self.grouping.calendar) {
            ("level" | "average", _) => (AggregateFunction::Average, "average", number()),
            ("spread" | "standard_deviation", _) => (AggregateFunction::StdDevSample, "standard deviation", number()),
            ("sum", _) => (AggregateFunction::Sum, "sum", number()),
            ("min_value", _) if value.ty.is_numeric() => (AggregateFunction::Min, "minimum", number()),
            ("max_value", _) if value.ty.is_numeric() => (AggregateFunction::Max, "maximum", number()),
            ("size", _) => {
                let size =
                    call(Function::NullIf, vec![call(Function::Abs, vec![number()]), Expr::literal(Value::Float(0.0))]);
                (AggregateFunction::Average, "typical size", call(Function::Ln, vec![size]))
            }
            ("length", _) => {
                let length = Expr::call(Function::Length, vec![value.clone()], Type::Integer);
                (AggregateFunction::Average, "average length", length.widened(Type::Float))
            }
            ("lag", Some(calendar)) => {
                let ends = [&calendar.time, &value].map(|end| end.clone().widened(Type::Timestamp));
                let minutes = Expr::call(Function::DateDiff(TimeUnit::Minute), ends.to_vec(), Type::Integer);
                (AggregateFunction::Average, "average lag in minutes", minutes.widened(Type::Float))
            }
            _ => return Ok(Some(rows).filter(|_| signal.is_some() && kind != "columns")),
        };
        let (quantity, name) = (Quantity::Statistic(function, measured), format!("{noun} of '{field}'"));
        Ok(Some(Measure { quantity, name, is_logarithm: kind == "size" }))
    }

    /// The nearest steps that pass and have rows. Earlier ones on the same weekday and hour come first.
    fn usual_steps(&self) -> Vec<usize> {
        let (chart, own) = (self.chart, self.at.step);
        let Some(calendar) = chart.calendar() else { return Vec::new() };
        let is_usual = |step: &usize| {
            let at = ChartPoint { step: *step, ..self.at };
            chart.point(at).is_some_and(|point| point.rows > 0) && !chart.group_fails(at)
        };
        let slot = |step: usize| chart.period(step).map_or(0, |period| calendar.slot(period));
        let cycles: &[usize] = match calendar.every {
            Every::Hour => &[168, 24, 1],
            Every::Day => &[7, 1],
            Every::Week | Every::Month => &[1],
        };
        let mut found = Vec::new();
        for cycle in cycles {
            let is_alike = |step: &usize| slot(*step) % cycle == slot(own) % cycle && is_usual(step);
            found = (0..own).rev().filter(is_alike).take(USUAL_PERIODS).collect();
            if found.len() < 2 {
                found.extend((own + 1..=chart.last_step()).filter(is_alike).take(USUAL_PERIODS - 1));
            }
            if found.len() >= 2 {
                break;
            }
        }
        found
    }

    fn periods(&self) -> Option<Periods<'_>> {
        let mut steps = Some(self.usual_steps()).filter(|steps| !steps.is_empty())?;
        steps.push(self.at.step);
        Some(Periods {
            backend: &*self.rows.backend,
            scope: self.grouping.scope.narrowed(self.chart.condition(self.at, &steps)?),
            calendar: self.chart.calendar()?,
            own: self.chart.period(self.at.step)?,
            progress: self.progress,
        })
    }

    /// Where some of the point's rows gather among the others. `noun` names them.
    fn gathering(
        &self,
        some: Evidence,
        noun: &str,
        own_fields: &[String],
        comparison: &mut Comparison,
    ) -> Result<Explanation> {
        let mut explanation = explain_rows(&some, own_fields, Some(self.grouping), self.progress)?;
        if let (Rows::Where(condition), Some(periods)) = (&some.rows.selection().rows, self.periods())
            && !explanation.segments.is_empty()
        {
            comparison.usual_periods = compare_rates(&mut explanation.segments, condition, &periods)?;
            comparison.measure = Some(format!("percentage of {noun}"));
        }
        let Explanation { failed_rows, rows, .. } = explanation;
        comparison.cells = Some(noun.to_owned());
        comparison.answer = match explanation.segments.first() {
            Some(first) if first.failed_rows == failed_rows => format!("the {noun} are all {}", origin(first)),
            Some(first) => format!(
                "{} of the {noun} are {}, against {} of the rows",
                percent(first.failed_rows, failed_rows),
                origin(first),
                percent(first.rows, rows)
            ),
            None if rows == 0 => {
                "these are no rows of the dataset, so there is nothing to compare them with".to_owned()
            }
            None if failed_rows >= rows => "every row is affected, so all segments moved alike".to_owned(),
            None if failed_rows < 5 => format!("the {noun} are too few to show a pattern"),
            None => format!("no segment stands out: the {noun} are spread like the other rows"),
        };
        Ok(explanation)
    }

    fn movement(
        &self,
        signal: Option<&Signal>,
        measure: &Measure,
        periods: &Periods,
        comparison: &mut Comparison,
    ) -> Result<Vec<Segment>> {
        let in_rows = matches!(measure.quantity, Quantity::Rows);
        let own_fields = if in_rows { Vec::new() } else { [self.symptoms(), self.measured_fields(signal)].concat() };
        let columns = other_columns(&self.grouping.scope.table, &[], &own_fields, Some(self.grouping));
        let mixed = signal.filter(|_| in_rows).and_then(|signal| signal.field.as_deref());
        let (movement, usual) = periods.movement(&measure.quantity, &columns, mixed)?;
        comparison.usual_periods = usual.into_iter().map(|period| periods.calendar.label(period)).collect();
        comparison.measure = Some(measure.name.clone());
        let (mut segments, in_rows) = match movement {
            Movement::Segments { segments, in_rows } => (segments, in_rows),
            other => {
                comparison.answer = match other {
                    Movement::Alike => "all segments moved alike",
                    Movement::NoFields => "no field has few enough values to divide the rows by",
                    Movement::NoUsualPeriods => "there are no rows of usual periods to compare with",
                    _ => "no single segment accounts for it",
                }
                .to_owned();
                return Ok(Vec::new());
            }
        };
        if in_rows {
            comparison.measure = Some("row count".to_owned());
        } else if measure.is_logarithm {
            let changes = segments.iter_mut().filter_map(|segment| segment.change.as_mut());
            changes.for_each(|change| *change = Change { value: change.value.exp(), usual: change.usual.exp() });
        }
        comparison.answer = moved_words(&segments, in_rows, mixed.is_some());
        segments.truncate(TOLD_SEGMENTS);
        Ok(segments)
    }

    fn measured_fields(&self, signal: Option<&Signal>) -> Vec<String> {
        match signal {
            Some(signal) => Vec::from_iter(signal.field.clone()),
            None => self
                .chart
                .field(self.at.line)
                .map_or(self.chart.check.outcome.fields.clone(), |field| vec![field.to_owned()]),
        }
    }
}

/// Gives each segment the percentage of its rows that meet the condition, now and usually. It drops the segments in
/// which that is as it always was, and returns the usual periods.
fn compare_rates(segments: &mut Vec<Segment>, condition: &Expr, periods: &Periods) -> Result<Vec<Value>> {
    let mut aggregation = Aggregation::new(periods.scope.clone());
    let mut count_both = |within: Expr| {
        [Expr::all([within.clone(), condition.clone()]), within].map(|rows| aggregation.count(Rows::Where(rows)))
    };
    let handles: Vec<_> = segments.iter().map(|segment| segment.condition().map(&mut count_both)).collect();
    let (_, usual) = periods.measure(aggregation)?;
    for (segment, handles) in segments.iter_mut().zip(handles) {
        let Some([some, all]) = handles else { continue };
        let with_rows = usual.iter().map(|(_, totals)| totals).filter(|totals| totals.count(all) > 0);
        let rate = median(with_rows.map(|totals| 100.0 * totals.count(some) as f64 / totals.count(all) as f64));
        let value = 100.0 * segment.failed_rows as f64 / segment.rows.max(1) as f64;
        segment.change = rate.map(|usual| Change { value, usual });
    }
    // Where all segments are as usual, the check has failed for long, and where its rows gather is still the answer.
    let has_moved = |segment: &Segment| segment.change.is_none_or(|change| change.value > 1.2 * change.usual);
    if segments.iter().any(has_moved) {
        segments.retain(has_moved);
    }
    Ok(usual.into_iter().map(|(period, _)| periods.calendar.label(period)).collect())
}

/// `NULLs`, `zeros`.
fn cell_noun(signal: &Signal, test: &CellTest) -> String {
    match (signal.name, test) {
        (_, CellTest::IsNull) => "NULLs".to_owned(),
        ("zeros", CellTest::Compare(..)) => "zeros".to_owned(),
        ("negatives", CellTest::Compare(..)) => "negative values".to_owned(),
        (_, CellTest::Compare(_, value)) => format!("rows with {}", value.quoted()),
        _ => "unusual values".to_owned(),
    }
}

/// `from origin = 'LGA'`.
fn origin(segment: &Segment) -> String {
    match segment.kind {
        SegmentKind::Value(Value::Null) | SegmentKind::NotNull => format!("where {}", segment.label()),
        _ => format!("from {}", segment.label()),
    }
}

/// `only carrier = 'UA' moved: no rows, where 160 are usual`.
fn moved_words(segments: &[Segment], in_rows: bool, is_mix: bool) -> String {
    let words = |change: Change| match (in_rows, change.value.round() as u64) {
        (true, 0) => format!("no rows, against a usual {}", approximate(change.usual, 10.0)),
        (true, rows) => {
            format!("{}, against a usual {}", counted(rows, "row"), approximate(change.usual, 10.0))
        }
        (false, _) => format!("{}, against a usual {}", change.shown()[0], change.shown()[1]),
    };
    let changes = || segments.iter().filter_map(|segment| segment.change);
    let Some((first, change)) = segments.first().zip(changes().next()) else { return String::new() };
    if is_mix {
        let risen = segments.iter().find(|segment| segment.change.is_some_and(|own| own.value > own.usual));
        let instead = risen.filter(|risen| *risen != first).map(|risen| format!("; {} has more", risen.label()));
        return format!("{} has {}{}", first.label(), words(change), instead.unwrap_or_default());
    }
    if segments.len() == 1 {
        return format!("only {} moved: {}", first.label(), words(change));
    }
    let total =
        Change { value: changes().map(|change| change.value).sum(), usual: changes().map(|change| change.usual).sum() };
    let together = if in_rows { format!(": {}", words(total)) } else { String::new() };
    format!("only {} moved{together}", label_of_all(segments))
}

/// Of one field's segments: `hour = 13, 14, 15 and 7 more`. Spans that adjoin become one.
fn label_of_all(segments: &[Segment]) -> String {
    let field = segments[0].field().unwrap_or_default();
    let spans: Vec<&Span> = segments
        .iter()
        .filter_map(|segment| if let SegmentKind::Span(span) = &segment.kind { Some(span) } else { None })
        .collect();
    let starts = Vec::from_iter(spans.iter().filter(|span| spans.iter().all(|other| other.below != span.from)));
    let ends = Vec::from_iter(spans.iter().filter(|span| spans.iter().all(|other| other.from != span.below)));
    if let ([start], [end]) = (&starts[..], &ends[..]) {
        return format!("{field} {}", Span { from: start.from.clone(), below: end.below.clone() }.describe());
    }
    let words = |segment: &Segment| match &segment.kind {
        SegmentKind::Value(value) => value.quoted(),
        SegmentKind::Span(span) => span.describe(),
        SegmentKind::NotNull | SegmentKind::File(_) | SegmentKind::All(_) => segment.label(),
    };
    let named = Vec::from_iter(segments.iter().take(NAMED_VALUES).map(words)).join(", ");
    let more = match segments.len().saturating_sub(NAMED_VALUES) {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("{field} {}{named}{more}", if spans.is_empty() { "= " } else { "" })
}
