//! All that the page says, in words for someone who owns the data and did not write the checks.

use std::sync::Arc;

use askama::Template;

use super::causes::Causes;
use super::picture::{self, GroupBars, Timeline};
use crate::insight::{Chart, percent};
use crate::outcome::{CheckOutcome, Status, Tally, Triage};
use crate::report::data::{CheckReport, Contents, Report};
use crate::report::excerpt::{Excerpt, Room};
use crate::report::findings::Finding;
use crate::report::words::{counts, findings, mark, result};
use crate::run::Run;
use crate::runtime::Progress;
use crate::text::{counted, grouped, printable, printable_lines};

/// Each explanation reads the dataset again, so only the first findings get one.
const EXPLAINED: usize = 12;
const LISTED_GROUPS: usize = 5;

#[derive(Template)]
#[template(path = "page.html")]
pub struct Page {
    headline: String,
    status: &'static str,
    when: String,
    /// A status, and how many checks have it.
    counts: Vec<(&'static str, String)>,
    sections: Vec<Section>,
    passed: Vec<Card>,
    datasets: Vec<Dataset>,
}

/// One check, or those of an incident.
struct Section {
    incident: Option<String>,
    cards: Vec<Card>,
    /// The checks of a large incident after its first.
    others: Vec<Card>,
}

struct Card {
    id: String,
    /// Its description, or else its id.
    title: String,
    dataset: String,
    rule: &'static str,
    status: &'static str,
    mark: &'static str,
    label: &'static str,
    result: String,
    verdict: String,
    messages: Vec<String>,
    notes: Vec<String>,
    causes: Option<Causes>,
    timelines: Vec<Timeline>,
    groups: GroupBars,
    rows: Option<Excerpt>,
    rows_caption: String,
    sql: Option<String>,
}

struct Dataset {
    name: String,
    size: String,
    tally: String,
    notes: Vec<String>,
}

impl Page {
    pub fn gather(run: &Run, progress: &Progress) -> Self {
        let report = Report::with_room(run, Contents { rows: true, sql: true }, Room::PAGE, progress);
        let card = |report: &CheckReport, with_rows: bool, with_causes: bool| {
            let check = run.checks.iter().find(|check| check.outcome.id == report.outcome.id);
            let chart =
                check.filter(|check| Chart::exists_for(check)).and_then(|check| Chart::of(&Arc::new(check.clone())));
            let causes = check.filter(|_| with_causes).and_then(|check| Causes::of(check, chart.as_ref(), progress));
            Card { causes, ..Card::new(report, chart.as_ref(), with_rows) }
        };
        let section = |(position, finding): (usize, &Finding)| {
            let told = if finding.folded().is_some() { 1 } else { finding.checks.len() };
            let full = |at| {
                card(finding.checks[at], finding.has_new_rows(at), position < EXPLAINED && finding.has_new_rows(at))
            };
            Section {
                incident: finding.incident.map(|incident| printable(&incident.summary).into_owned()),
                cards: (0..told).map(full).collect(),
                others: finding.checks[told..].iter().map(|check| Card::new(check, None, false)).collect(),
            }
        };
        let dataset = |dataset: &crate::outcome::DatasetOutcome| {
            let own = run.checks.iter().filter(|check| check.outcome.dataset == dataset.name);
            let tally = counts(own.map(|check| check.outcome.status).collect());
            (!tally.is_empty() || !dataset.notes.is_empty()).then(|| Dataset {
                name: printable(&dataset.name).into_owned(),
                size: dataset.rows.map(|rows| counted(rows, "row")).unwrap_or_default(),
                tally: Vec::from_iter(tally.into_iter().map(|(_, count)| count)).join(", "),
                notes: dataset.notes.iter().map(|note| printable_lines(note)).collect(),
            })
        };
        let when = chrono::DateTime::from_timestamp_micros(run.now).unwrap_or_default();
        Self {
            headline: headline(report.tally),
            status: run.checks.iter().map(|check| check.outcome.status).min().unwrap_or(Status::Pass).name(),
            when: when.format("%-d %B %Y, %H:%M UTC").to_string(),
            counts: counts(report.tally).into_iter().map(|(status, count)| (status.name(), count)).collect(),
            sections: Finding::all(&report).iter().enumerate().map(section).collect(),
            passed: report.failing_and_passing().1.into_iter().map(|check| card(check, false, false)).collect(),
            datasets: report.datasets.iter().filter_map(dataset).collect(),
        }
    }
}

fn headline(Tally { pass, warn, fail, error }: Tally) -> String {
    let all = counted((pass + warn + fail + error) as u64, "check");
    match (fail, error, warn) {
        (1.., ..) => format!("{} of {all} failed", grouped(fail as u64)),
        (0, 1.., _) => format!("{} of {all} could not run", grouped(error as u64)),
        (0, 0, 1..) => format!("Nothing failed, with {}", counted(warn as u64, "warning")),
        _ if pass == 1 => "The check passed".to_owned(),
        _ => format!("All {all} passed"),
    }
}

/// The size of the failure, where rows or groups are counted.
fn verdict(check: &CheckOutcome) -> String {
    let has_groups = check.anomalies.iter().any(|anomaly| anomaly.group.is_some());
    let counts_rows = check.failed_rows.is_some_and(|rows| check.value.as_f64() == Some(rows as f64));
    match (check.failed_rows, check.evaluated_rows) {
        _ if check.error.is_some() => "It could not run, so nothing is known about the data.".to_owned(),
        _ if has_groups => format!("{} failed.", check.shown_value),
        (Some(failed @ 1..), Some(all)) if counts_rows && check.shown_value.contains(" of ") => {
            format!("{} of {} ({}) failed.", grouped(failed), counted(all, "row"), percent(failed, all))
        }
        _ => String::new(),
    }
}

/// A regular expression means nothing to this reader, and the SQL has it.
fn without_pattern(message: &str) -> String {
    let words = [("the pattern '", "the expected format"), ("the forbidden pattern '", "a forbidden format")];
    let plain = words.iter().find_map(|(pattern, plain)| Some(format!("{}{plain}", message.rsplit_once(pattern)?.0)));
    plain.unwrap_or_else(|| message.to_owned())
}

impl Card {
    fn is_numeric(&self, column: impl std::borrow::Borrow<usize>) -> bool {
        self.rows.iter().flat_map(|excerpt| excerpt.rows.first()).any(|row| row[*column.borrow()].numeric)
    }

    fn new(report: &CheckReport, chart: Option<&Chart>, with_rows: bool) -> Self {
        let check = report.outcome;
        let is_example = check.anomalies.len() > 1 && check.anomalies.iter().all(|anomaly| anomaly.record.is_some());
        let message = |message: String| {
            let message =
                if check.rule == "regex" && check.error.is_none() { without_pattern(&message) } else { message };
            format!("{}{}", if is_example { "For example: " } else { "" }, printable_lines(&message))
        };
        let mut notes: Vec<String> = check.notes.iter().map(|note| printable_lines(note)).collect();
        let decided = check.anomalies.iter().filter(|anomaly| anomaly.status != Triage::Active).count();
        notes.extend(
            (decided > 0)
                .then(|| format!("someone has decided on {decided} of its {} anomalies", check.anomalies.len())),
        );
        let excerpt = report.excerpt.as_ref().filter(|_| with_rows);
        notes.extend(
            excerpt.and_then(|rows| {
                Some(printable_lines(&format!("its rows could not be read: {}", rows.as_ref().err()?)))
            }),
        );
        let rows = excerpt.and_then(|rows| rows.as_ref().ok()).cloned();
        let caption = |rows: &Excerpt| match (rows.rows.len() as u64, rows.more) {
            (shown, 0) => counted(shown, "failed row"),
            (shown, more) => format!("{shown} of {}", counted(shown + more, "failed row")),
        };
        Self {
            id: printable(&check.id).into_owned(),
            title: printable(check.description.as_deref().unwrap_or(&check.id)).into_owned(),
            dataset: printable(&check.dataset).into_owned(),
            rule: check.rule,
            status: check.status.name(),
            mark: mark(check.status),
            label: match check.status {
                Status::Fail => "Failed",
                Status::Error => "Could not run",
                Status::Warn => "Warning",
                Status::Pass => "Passed",
            },
            result: printable(&result(check)).into_owned(),
            verdict: verdict(check),
            messages: findings(check, LISTED_GROUPS).into_iter().map(message).collect(),
            notes,
            causes: None,
            timelines: chart.map(picture::timelines).unwrap_or_default(),
            groups: chart.map(picture::group_bars).unwrap_or_default(),
            rows_caption: rows.as_ref().map(caption).unwrap_or_default(),
            rows,
            sql: report.sql.as_ref().and_then(|sql| sql.as_ref().ok()).map(|sql| printable_lines(sql)),
        }
    }
}
