//! The report for a pull request or a CI job's summary, in GitHub's Markdown.

use std::fmt::Write;

use super::data::{CheckReport, Contents, Report};
use super::excerpt::Excerpt;
use super::words::{counts, findings, mark, result};
use crate::text::{grouped, printable, printable_lines};

pub const CONTENTS: Contents = Contents { rows: true, sql: true };

const LISTED_GROUPS: usize = 10;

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
    let mut table = String::from("| | Check | Dataset | Rule | Result |\n|---|---|---|---|---|\n");
    for check in checks.iter().map(|check| check.outcome) {
        let verdict = if check.error.is_some() { "could not run".to_owned() } else { cell(&result(check)) };
        let _ = writeln!(
            table,
            "| {} | {} | {} | {} | {verdict} |",
            mark(check.status),
            cell(&check.id),
            cell(&check.dataset),
            check.rule
        );
    }
    table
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

pub fn render(report: &Report) -> String {
    let summary: Vec<String> = counts(report.tally).into_iter().map(|(_, count)| count).collect();
    let mut page = format!("## rowcall: {}\n", summary.join(", "));
    let (failing, passing) = report.failing_and_passing();
    if !failing.is_empty() {
        let _ = write!(page, "\n{}", overview(&failing));
    }
    for check in failing {
        let outcome = check.outcome;
        let notes = outcome.notes.iter().map(String::as_str);
        let messages = findings(outcome, LISTED_GROUPS);
        let said: Vec<&str> = outcome
            .description
            .as_deref()
            .into_iter()
            .chain(messages.iter().map(String::as_str))
            .chain(notes)
            .collect();
        let _ =
            write!(page, "\n### {} {}\n\n{}", mark(outcome.status), code(&outcome.id), block("text", &said.join("\n")));
        if let Some(Ok(excerpt)) = &check.excerpt {
            let _ = write!(page, "\n{}", rows(excerpt));
        }
        if let Some(Ok(sql)) = &check.sql {
            let _ = write!(
                page,
                "\n<details><summary>SQL for the failed rows</summary>\n\n{}\n</details>\n",
                block("sql", sql)
            );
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
