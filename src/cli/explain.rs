//! `rowcall explain`.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::common::{Exit, Globals, SuitePath, parse_moment, with_progress};
use super::triage::{Format, json_text};
use crate::error::{Result, fail, invalid};
use crate::insight::{self, Chart, ChartPoint, Comparison, Explanation, Segment, SegmentKind, percent};
use crate::outcome::Status;
use crate::plan::{Calendar, Every, Json, JsonStyle, Value};
use crate::run::CheckRun;
use crate::runtime::output::{self, tell};
use crate::text::{counted, grouped, printable, shortened};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The check's id
    check: String,
    #[command(flatten)]
    path: SuitePath,
    /// For a check over time: a date or time in the period to explain [default: the latest that fails]
    #[arg(long, value_name = "TIME")]
    period: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args, globals: &Globals) -> Result<Exit> {
    let check = Arc::new(globals.run_one(&globals.load(&args.path.suite)?, &args.check)?);
    let point = chosen_point(&check, args.period.as_deref())?;
    let explained = with_progress(|progress| match &point {
        Some((chart, at)) => insight::explain_point(chart, *at, progress),
        None => insight::explain(&check, progress),
    });
    let explanation = match explained {
        Ok(explanation) => explanation,
        Err(error) if check.outcome.status == Status::Error || check.evidence.is_some() => {
            tell(format_args!("error: {error}"));
            return Ok(Exit::CheckError);
        }
        Err(error) => return Err(error),
    };
    output::print(&match args.format {
        Format::Text => text(&check.outcome.id, &explanation),
        Format::Json => json(&check.outcome.id, &explanation)?,
    })?;
    Ok(Exit::Passed)
}

/// The group and period to explain. `None` for all of the check's failed rows together.
fn chosen_point(check: &Arc<CheckRun>, period: Option<&str>) -> Result<Option<(Chart, ChartPoint)>> {
    let grouping = check.grouping.as_ref();
    let calendar = grouping.and_then(|grouping| grouping.calendar.as_ref());
    if period.is_some() && calendar.is_none() && check.outcome.status != Status::Error {
        fail!(
            "the check '{}' has no periods",
            check.outcome.id,
            help = "leave out --period, or give the check `every`"
        );
    }
    let is_whole = grouping.is_none_or(|grouping| calendar.is_none() && grouping.failed_rows.is_some());
    let Some(chart) = (!is_whole).then(|| Chart::of(check)).flatten() else { return Ok(None) };
    let Some((typed, calendar)) = period.zip(calendar) else {
        let at = chart.latest_failure();
        return Ok(chart.group_fails(at).then_some((chart, at)));
    };
    let Some(step) = chart.step_of(period_of(typed, calendar)?) else {
        let (first, last) = (chart.step_words(0), chart.step_words(chart.last_step()));
        fail!(
            "the check '{}' has no period at {typed}",
            check.outcome.id,
            help = "choose one from {} to {}",
            first,
            last
        );
    };
    let at = chart.worst_at(step);
    Ok(Some((chart, at)))
}

/// A date is taken in the dataset's zone, as periods are named. A time without an offset is in UTC.
fn period_of(typed: &str, calendar: &Calendar) -> Result<i64> {
    let unreadable =
        |_| invalid!("'{typed}' is not a date or time", help = "write it as 2025-12-01 or 2025-12-01T14:00:00Z");
    let completed = [typed.to_owned(), format!("{typed}-01"), format!("{}:00", typed.replace(' ', "T"))];
    let moment = completed.iter().map(|text| parse_moment(text)).reduce(|found, next| found.or(next));
    let moment = moment.transpose().map_err(unreadable)?.unwrap_or_default();
    match (typed.contains(':'), calendar.every) {
        (true, _) => Ok(calendar.at(moment)),
        (false, Every::Hour) => {
            fail!("this check's periods are hours", help = "give a time too, as in {}T14:00:00Z", typed)
        }
        (false, _) => Ok(calendar.of_key(moment)),
    }
}

const BAR: usize = 20;
/// A wider label has a line to itself.
const WIDEST_LABEL: usize = 40;

fn bar(share: f64) -> String {
    let filled = ((share * BAR as f64).round() as usize).clamp(usize::from(share > 0.0), BAR);
    "█".repeat(filled) + &"·".repeat(BAR - filled)
}

fn text(check: &str, explanation: &Explanation) -> String {
    let Explanation { failed_rows, rows, segments, .. } = explanation;
    let of_all = if *rows > 0 { format!(" of {}", grouped(*rows)) } else { String::new() };
    let mut lines = vec![format!("{check}: {}{of_all}", counted(*failed_rows, "failed row")), explanation.summary()];
    let comparison = explanation.comparison.as_ref();
    if let Some(comparison) = comparison {
        lines[0] = format!("{check}: {}", comparison.finding);
        lines.extend(comparison.basis());
    }
    let labels: Vec<String> =
        segments.iter().map(|each| printable(&shortened(&each.label(), 60 * each.parts().len())).into()).collect();
    let width = labels.iter().map(|label| label.width()).filter(|width| *width <= WIDEST_LABEL).max().unwrap_or(0);
    for (segment, label) in segments.iter().zip(&labels) {
        lines.push(String::new());
        let of_rows = |side, part: u64, whole: u64| {
            (side, part as f64 / whole as f64, format!("{:>5}  {}", percent(part, whole), counted(part, "row")))
        };
        let sides = match segment.change.filter(|_| comparison.is_some_and(|comparison| comparison.cells.is_none())) {
            Some(change) => {
                let ([value, usual], largest) = (change.shown(), change.value.abs().max(change.usual.abs()));
                [("this", change.value.abs() / largest, value), ("usual", change.usual.abs() / largest, usual)]
            }
            None => [of_rows("failed", segment.failed_rows, *failed_rows), of_rows("all", segment.rows, *rows)],
        };
        let beside = if label.width() > width {
            lines.push(label.clone());
            ""
        } else {
            label
        };
        for (label, (side, share, number)) in [beside, ""].into_iter().zip(sides) {
            lines.push(format!("{label}{}  {side:>6} {} {number}", " ".repeat(width - label.width()), bar(share)));
        }
        if let Some(change) = segment.change.filter(|_| comparison.is_some_and(|comparison| comparison.cells.is_some()))
        {
            let [value, usual] = change.shown();
            lines.push(format!("{:width$}  {value}% of its rows, against a usual {usual}%", ""));
        }
        lines.extend(segment.also.iter().map(|other| format!("{:width$}    also {}", "", other.label_with_rate())));
    }
    lines.iter().map(|line| printable(line).into_owned() + "\n").collect()
}

fn json(check: &str, explanation: &Explanation) -> Result<String> {
    #[derive(Serialize)]
    struct Report<'a> {
        version: u32,
        check: &'a str,
        failed_rows: u64,
        rows: Option<u64>,
        summary: String,
        segments: Vec<Item<'a>>,
        #[serde(flatten)]
        point: Option<Point<'a>>,
    }
    #[derive(Serialize)]
    struct Point<'a> {
        period: Option<Json>,
        group: IndexMap<&'a str, Json>,
        signal: Option<&'static str>,
        field: Option<&'a str>,
        message: &'a str,
        measure: Option<&'a str>,
        usual_periods: Vec<Json>,
    }
    fn point(comparison: &Comparison) -> Point<'_> {
        let json = |value: &Value| Json(value.clone(), JsonStyle::EXPLANATION);
        Point {
            period: comparison.period.as_ref().map(json),
            group: comparison.group.iter().map(|(name, value)| (name.as_str(), json(value))).collect(),
            signal: comparison.signal.as_ref().map(|signal| signal.name),
            field: comparison.signal.as_ref().and_then(|signal| signal.field.as_deref()),
            message: &comparison.finding,
            measure: comparison.measure.as_deref(),
            usual_periods: comparison.usual_periods.iter().map(json).collect(),
        }
    }
    #[derive(Serialize)]
    struct Item<'a> {
        kind: &'static str,
        field: Option<&'a str>,
        value: Json,
        from: Json,
        below: Json,
        label: String,
        failed_rows: u64,
        rows: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        measured: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        usual: Option<f64>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        parts: Vec<Item<'a>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        also: Vec<Item<'a>>,
    }
    fn item(segment: &Segment) -> Item<'_> {
        let (kind, value, ends) = match &segment.kind {
            SegmentKind::Value(value) => ("value", value.clone(), [&None, &None]),
            SegmentKind::NotNull => ("not_null", Value::Text("not NULL".to_owned()), [&None, &None]),
            SegmentKind::Span(span) => ("span", Value::Text(span.describe()), [&span.from, &span.below]),
            SegmentKind::File(file) => ("file", Value::Text(file.to_string()), [&None, &None]),
            SegmentKind::All(_) => ("all", Value::Null, [&None, &None]),
        };
        let [from, below] = ends.map(|end| end.clone().unwrap_or_default());
        let [value, from, below] = [value, from, below].map(|value| Json(value, JsonStyle::EXPLANATION));
        let (failed_rows, rows) = (segment.failed_rows, segment.rows);
        let (measured, usual) = segment.change.map(|change| (change.value, change.usual)).unzip();
        Item {
            kind,
            field: segment.field(),
            value,
            from,
            below,
            label: segment.label(),
            failed_rows,
            rows,
            measured,
            usual,
            parts: segment.parts().iter().filter(|_| kind == "all").map(item).collect(),
            also: segment.also.iter().map(item).collect(),
        }
    }
    json_text(&Report {
        version: 1,
        check,
        failed_rows: explanation.failed_rows,
        rows: (explanation.subject.rows.selection().is_source_rows() || explanation.finding.is_some())
            .then_some(explanation.rows),
        summary: explanation.summary(),
        segments: explanation.segments.iter().map(item).collect(),
        point: explanation.comparison.as_ref().map(point),
    })
}
