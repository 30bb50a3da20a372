//! What a failing check's rows have in common, as the page shows it.

use crate::insight::{self, Chart, Segment, percent};
use crate::run::CheckRun;
use crate::runtime::Progress;
use crate::text::{printable, shortened};

const SEGMENTS: usize = 3;
const LABEL_CHARACTERS: usize = 160;

pub struct Causes {
    pub headline: String,
    pub segments: Vec<Cause>,
}

pub struct Cause {
    pub label: String,
    /// The failed rows beside all rows, or this period beside the usual ones.
    pub bars: [Bar; 2],
    /// Other names for about the same rows.
    pub also: Vec<String>,
}

pub struct Bar {
    pub name: &'static str,
    /// From 0 to 100.
    pub length: f64,
    pub figure: String,
}

impl Causes {
    /// `None` where nothing stands out. The verdict stands without a cause, so an error is only logged.
    pub fn of(check: &CheckRun, chart: Option<&Chart>, progress: &Progress) -> Option<Self> {
        let by_point = |grouping: &crate::plan::Grouping| grouping.calendar.is_some() || grouping.failed_rows.is_none();
        let explained = match chart.filter(|_| check.grouping.as_ref().is_some_and(by_point)) {
            Some(chart) => insight::explain_point(chart, chart.latest_failure(), progress),
            None => insight::explain(check.evidence.as_ref().map(|_| check)?, progress),
        };
        let explanation =
            explained.inspect_err(|error| log::debug!("no cause for {}: {}", check.outcome.id, error.masked())).ok()?;
        let has_moved = explanation.comparison.as_ref().is_some_and(|comparison| comparison.cells.is_none());
        let label = |segment: &Segment| printable(&shortened(&segment.label(), LABEL_CHARACTERS)).into_owned();
        let cause = |segment: &Segment| {
            let bar = |name, part: f64, whole: f64, figure| Bar {
                name,
                length: 100.0 * part / whole.max(f64::MIN_POSITIVE),
                figure,
            };
            let share = |name, part: u64, whole: u64| bar(name, part as f64, whole as f64, percent(part, whole));
            let bars = match segment.change.filter(|_| has_moved) {
                Some(change) => {
                    let ([value, usual], largest) = (change.shown(), change.value.abs().max(change.usual.abs()));
                    [
                        bar("this time", change.value.abs(), largest, value),
                        bar("usually", change.usual.abs(), largest, usual),
                    ]
                }
                None => [
                    share("of failed rows", segment.failed_rows, explanation.failed_rows),
                    share("of all rows", segment.rows, explanation.rows),
                ],
            };
            Cause { label: label(segment), bars, also: segment.also.iter().map(label).collect() }
        };
        let segments: Vec<Cause> = explanation.segments.iter().take(SEGMENTS).map(cause).collect();
        let headline = printable(&explanation.headline().filter(|_| !segments.is_empty())?).into_owned();
        Some(Self { headline, segments })
    }
}
