//! `rowcall explain`.

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::common::{Exit, Globals, SuitePath, with_progress};
use super::triage::{Format, json_text};
use crate::error::Result;
use crate::insight::{self, Explanation, Kind, percent};
use crate::outcome::Status;
use crate::plan::{Json, JsonStyle, Value};
use crate::runtime::output::{self, tell};
use crate::text::{counted, grouped, printable, shortened};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The check's id
    check: String,
    #[command(flatten)]
    path: SuitePath,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args, globals: &Globals) -> Result<Exit> {
    let check = globals.run_one(&globals.load(&args.path.suite)?, &args.check)?;
    let explanation = match with_progress(|progress| insight::explain(&check, progress)) {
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

fn text(check: &str, explanation: &Explanation) -> String {
    const BAR: usize = 20;
    let Explanation { failed_rows, rows, segments, .. } = explanation;
    let of_all = if *rows > 0 { format!(" of {}", grouped(*rows)) } else { String::new() };
    let mut lines = vec![format!("{check}: {}{of_all}", counted(*failed_rows, "failed row")), explanation.summary()];
    let labels: Vec<String> = segments.iter().map(|each| printable(&shortened(&each.label(), 60)).into()).collect();
    let width = labels.iter().map(|label| label.width()).max().unwrap_or(0);
    for (segment, label) in segments.iter().zip(&labels) {
        lines.push(String::new());
        for (label, side, part, whole) in
            [(label.as_str(), "failed", segment.failed_rows, *failed_rows), ("", "all", segment.rows, *rows)]
        {
            let filled = ((part as f64 / whole as f64 * BAR as f64).round() as usize).clamp(1, BAR);
            let (padding, bar) = (" ".repeat(width - label.width()), "█".repeat(filled) + &"·".repeat(BAR - filled));
            lines.push(format!(
                "{label}{padding}  {side:>6} {bar} {:>5}  {}",
                percent(part, whole),
                counted(part, "row")
            ));
        }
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
    }
    let items = explanation.segments.iter().map(|segment| {
        let (kind, value, ends) = match &segment.kind {
            Kind::Value(value) => ("value", value.clone(), [&None, &None]),
            Kind::NotNull => ("not_null", Value::Text("not NULL".to_owned()), [&None, &None]),
            Kind::Span(span) => ("span", Value::Text(span.describe()), [&span.from, &span.below]),
            Kind::File(file) => ("file", Value::Text(file.to_string()), [&None, &None]),
        };
        let [from, below] = ends.map(|end| end.clone().unwrap_or_default());
        let [value, from, below] = [value, from, below].map(|value| Json(value, JsonStyle::EXPLANATION));
        let (failed_rows, rows) = (segment.failed_rows, segment.rows);
        Item { kind, field: segment.field(), value, from, below, label: segment.label(), failed_rows, rows }
    });
    json_text(&Report {
        version: 1,
        check,
        failed_rows: explanation.failed_rows,
        rows: explanation.subject.rows.selection().is_source_rows().then_some(explanation.rows),
        summary: explanation.summary(),
        segments: items.collect(),
    })
}
