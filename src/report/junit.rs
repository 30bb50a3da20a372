//! JUnit XML, which CI systems show as tests: a suite for each dataset and a case for each check.

use std::fmt::Write;

use super::data::{CheckReport, Contents, Report};
use super::words::{in_order, messages, result};
use crate::outcome::Status;
use crate::text::{printable, printable_lines};

pub const CONTENTS: Contents = Contents { rows: false, sql: true };

const MESSAGES: usize = 20;

/// XML 1.0 can't hold most control characters even as references, so they become symbols first.
fn escaped(text: &str) -> String {
    quick_xml::escape::escape(printable_lines(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned()
}

fn attribute(text: &str) -> String {
    escaped(&printable(text))
}

/// Under `strict` a warning is a failure, as it is for the exit code.
pub fn render(report: &Report, strict: bool) -> String {
    let fails =
        |check: &CheckReport| check.outcome.status == Status::Fail || (strict && check.outcome.status == Status::Warn);
    let totals = |checks: &[&CheckReport]| {
        let failures = checks.iter().filter(|check| fails(check)).count();
        let errors = checks.iter().filter(|check| check.outcome.status == Status::Error).count();
        format!(r#"tests="{}" failures="{failures}" errors="{errors}" time="0""#, checks.len())
    };
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let _ = writeln!(xml, r#"<testsuites name="rowcall" {}>"#, totals(&Vec::from_iter(&report.checks)));
    for dataset in report.datasets {
        let checks: Vec<&CheckReport> =
            report.checks.iter().filter(|check| check.outcome.dataset == dataset.name).collect();
        if checks.is_empty() {
            continue;
        }
        let name = attribute(&dataset.name);
        let _ = writeln!(xml, r#"  <testsuite name="{name}" {} skipped="0">"#, totals(&checks));
        for check in checks {
            let outcome = check.outcome;
            let _ = writeln!(xml, r#"    <testcase classname="{name}" name="{}" time="0">"#, attribute(&outcome.id));
            let headline = messages(outcome, 1).first().map(|message| attribute(message)).unwrap_or_default();
            let body = escaped(&details(check));
            let _ = match outcome.status {
                Status::Error => {
                    writeln!(xml, r#"      <error type="{}" message="{headline}">{body}</error>"#, outcome.rule)
                }
                _ if fails(check) => {
                    writeln!(xml, r#"      <failure type="{}" message="{headline}">{body}</failure>"#, outcome.rule)
                }
                _ => writeln!(xml, "      <system-out>{body}</system-out>"),
            };
            xml.push_str("    </testcase>\n");
        }
        xml.push_str("  </testsuite>\n");
    }
    xml + "</testsuites>\n"
}

fn details(check: &CheckReport) -> String {
    let outcome = check.outcome;
    let mut lines = vec![
        outcome
            .error
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_else(|| format!("{}: {}", outcome.status.name(), result(outcome))),
    ];
    lines.extend(in_order(outcome).into_iter().take(MESSAGES).map(|anomaly| {
        let place = anomaly.record.as_ref().and_then(|record| record.place.as_ref());
        let signals = anomaly.group.iter().flat_map(|failure| failure.signals.iter().skip(1).take(MESSAGES));
        format!(
            "{}{}{}",
            place.map(|place| format!("{} row {}: ", place.file, place.row)).unwrap_or_default(),
            anomaly.message,
            String::from_iter(signals.map(|signal| format!("\n  {}", signal.message)))
        )
    }));
    lines.extend(outcome.notes.iter().map(|note| format!("note: {note}")));
    if let Some(Ok(sql)) = &check.sql
        && outcome.status != Status::Pass
    {
        lines.push(format!("\n{sql}"));
    }
    lines.join("\n")
}
