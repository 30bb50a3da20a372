//! The report for a pull request or a CI job's summary, in GitHub's Markdown.

use std::fmt::Write;

use super::data::{CheckReport, Contents, Report};
use super::excerpt::Excerpt;
use super::findings::Finding;
use super::words::{counts, findings, mark, result};
use crate::text::{counted, grouped, printable, printable_lines};

pub const CONTENTS: Contents = Contents { rows: true, sql: true };

const LISTED_GROUPS: usize = 10;
const TABLE_HEAD: &str = "| | Check | Dataset | Rule | Result |\n|---|---|---|---|---|\n";

/// Users' text goes in a code span, where it can't become markup, a link or a mention.
fn code(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(longest_backticks(&text) + 1);
    let pad = if text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// In a table a bar ends the cell, even inside a code span.
fn cell(text: &str) -> String {
    code(text).replace('|', "\\|")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

fn block(language: &str, text: &str) -> String {
    let fence = "`".repeat((longest_backticks(text) + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}\n", printable_lines(text))
}

fn overview(checks: &[&CheckReport]) -> String {
    TABLE_HEAD.to_owned() + &String::from_iter(checks.iter().map(|check| overview_line(check)))
}

fn overview_line(check: &CheckReport) -> String {
    let check = check.outcome;
    let verdict = if check.error.is_some() { "could not run".to_owned() } else { cell(&result(check)) };
    format!(
        "| {} | {} | {} | {} | {verdict} |\n",
        mark(check.status),
        cell(&check.id),
        cell(&check.dataset),
        check.rule
    )
}

fn rows(excerpt: &Excerpt) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut table = line(excerpt.header.iter().map(|name| cell(name)).collect())
        + &line(vec!["---".to_owned(); excerpt.header.len()]);
    for row in &excerpt.rows {
        table += &line(
            row.iter()
                .map(|each| if each.at_fault { format!("**{}** ✗", cell(&each.text)) } else { cell(&each.text) })
                .collect(),
        );
    }
    if excerpt.more > 0 {
        let _ = writeln!(table, "\nAnd {} more.", grouped(excerpt.more));
    }
    table
}

fn overview_lines(finding: &Finding) -> String {
    let Some(incident) = finding.folded() else {
        return finding.checks.iter().map(|check| overview_line(check)).collect();
    };
    let first = &finding.checks[0].outcome;
    let (summary, rows) = (cell(&incident.summary), counted(incident.rows, "row"));
    format!("| {} | {summary} | {} | | {rows} |\n", mark(first.status), cell(&first.dataset))
}

/// One section for all of its checks, with the rows of the first.
fn folded(finding: &Finding, summary: &str) -> String {
    let first = finding.checks[0];
    let said = [findings(first.outcome, 1), finding.notes()].concat().join("\n");
    let mut text = format!("\n### {} {}\n\n{}", mark(first.outcome.status), code(summary), block("text", &said));
    if let Some(Ok(excerpt)) = &first.excerpt {
        let _ = write!(text, "\n{}", rows(excerpt));
    }
    let _ = write!(text, "\n<details><summary>The checks</summary>\n\n{}\n</details>\n", overview(&finding.checks));
    text + &sql(first)
}

fn section(check: &CheckReport, with_rows: bool) -> String {
    let outcome = check.outcome;
    let said = [Vec::from_iter(outcome.description.clone()), findings(outcome, LISTED_GROUPS), outcome.notes.clone()];
    let mut text =
        format!("\n### {} {}\n\n{}", mark(outcome.status), code(&outcome.id), block("text", &said.concat().join("\n")));
    if let Some(Ok(excerpt)) = check.excerpt.as_ref().filter(|_| with_rows) {
        let _ = write!(text, "\n{}", rows(excerpt));
    }
    text + &sql(check)
}

fn sql(check: &CheckReport) -> String {
    let Some(Ok(sql)) = &check.sql else { return String::new() };
    format!("\n<details><summary>SQL for the failed rows</summary>\n\n{}\n</details>\n", block("sql", sql))
}

pub fn render(report: &Report) -> String {
    let summary: Vec<String> = counts(report.tally).into_iter().map(|(_, count)| count).collect();
    let mut page = format!("## rowcall: {}\n", summary.join(", "));
    let ((_, passing), found) = (report.failing_and_passing(), Finding::all(report));
    if !found.is_empty() {
        let _ = write!(page, "\n{TABLE_HEAD}{}", String::from_iter(found.iter().map(overview_lines)));
    }
    for finding in &found {
        if let Some(incident) = finding.folded() {
            page += &folded(finding, &incident.summary);
            continue;
        }
        if let Some(incident) = finding.incident {
            let _ = write!(page, "\n**One incident:** {}\n", code(&incident.summary));
        }
        for (position, check) in finding.checks.iter().enumerate() {
            page += &section(check, finding.has_new_rows(position));
        }
    }
    if !passing.is_empty() {
        let _ = write!(
            page,
            "\n<details><summary>{} passed</summary>\n\n{}\n</details>\n",
            passing.len(),
            overview(&passing)
        );
    }
    for dataset in report.datasets.iter().filter(|dataset| !dataset.notes.is_empty()) {
        let _ = write!(page, "\nNotes on {}:\n\n{}", code(&dataset.name), block("text", &dataset.notes.join("\n")));
    }
    page
}
