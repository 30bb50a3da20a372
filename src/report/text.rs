//! The report for a person at a terminal or reading a CI log: failures first, each with a few of its rows.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::data::{CheckReport, Contents, Report};
use super::excerpt::{Cell, Excerpt};
use super::figure::FigureLine;
use super::findings::Finding;
use super::plot::{BAND, Glyph, Ink};
use super::words::{counts, findings, mark, result};
use crate::outcome::{CheckOutcome, Status, Triage};
use crate::text::{counted, grouped, printable, printable_lines};

pub const CONTENTS: Contents = Contents { rows: true, sql: false };

const LISTED_GROUPS: usize = 3;
const LINE_WIDTH: usize = 110;
const DIM: &str = "2";
const BOLD: &str = "1";
const ORANGE: &str = "1;38;5;208";

struct Page {
    text: String,
    colour: bool,
}

fn colour_of(status: Status) -> &'static str {
    match status {
        Status::Pass => "32",
        Status::Warn => "33",
        Status::Fail => "31",
        Status::Error => "35",
    }
}

fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// `suite` is the argument that names the suite in the commands that it suggests. `rowcall diff` has none.
pub fn render(report: &Report, suite: Option<&str>, colour: bool) -> String {
    let mut page = Page { text: String::new(), colour };
    let (failing, passing) = report.failing_and_passing();
    Finding::all(report).iter().for_each(|finding| page.finding(finding));
    let width = passing
        .iter()
        .map(|check| printable(&check.outcome.id).width())
        .filter(|width| *width <= 48)
        .max()
        .unwrap_or(0);
    for check in passing.iter().map(|check| check.outcome) {
        let detail = page.painted(&printable(&format!("{}  {}", check.rule, result(check))), DIM);
        let _ = writeln!(page.text, "{} {}  {detail}", page.mark(Status::Pass), padded(&printable(&check.id), width));
        check.notes.iter().for_each(|note| page.indented(&format!("note: {note}"), DIM));
    }
    page.text.push_str(if passing.is_empty() { "" } else { "\n" });
    for dataset in report.datasets.iter().filter(|dataset| !dataset.notes.is_empty()) {
        let _ = writeln!(page.text, "Notes on {}", printable(&dataset.name));
        dataset.notes.iter().for_each(|note| page.indented(note, DIM));
        page.text.push('\n');
    }
    let has_period = |check: &CheckOutcome| {
        check.anomalies.iter().flat_map(|anomaly| &anomaly.group).any(|failure| failure.period.is_some())
    };
    let arguments = |check: &CheckOutcome| format!("{}{}", shell_words::quote(&check.id), suite.unwrap_or_default());
    let mut hint = Vec::new();
    if let Some(check) = failing.iter().find(|check| check.outcome.failed_rows > Some(0)) {
        if suite.is_some() {
            hint.push(format!("All failed rows: rowcall rows {}", arguments(check.outcome)));
            hint.push(format!("Their SQL:       rowcall sql {}", arguments(check.outcome)));
        } else {
            hint.push("Add --rows FILE for all of the differences, or --sql for their SQL.".to_owned());
        }
    }
    if let Some(check) = failing.iter().find(|check| has_period(check.outcome)) {
        hint.push(format!("What moved:      rowcall explain {}", arguments(check.outcome)));
    }
    if let Some((check, sides)) =
        failing.iter().find_map(|check| Some((check.outcome, check.outcome.reconciled.as_ref()?)))
    {
        let names = shell_words::join([&check.dataset, &sides.target_dataset]);
        let suite = suite.filter(|suite| !suite.is_empty()).map(|suite| format!(" --suite{suite}"));
        hint.push(format!("What differs:    rowcall diff {names}{}", suite.unwrap_or_default()));
    }
    if !hint.is_empty() {
        let hint = hint.join("\n");
        let _ = writeln!(page.text, "{}\n", page.painted(&printable_lines(&hint), DIM));
    }
    let summary: Vec<String> =
        counts(report.tally).iter().map(|(status, count)| page.painted(count, colour_of(*status))).collect();
    page.text + &summary.join(", ") + "\n"
}

impl Page {
    fn painted(&self, text: &str, style: &str) -> String {
        if self.colour && !style.is_empty() { format!("\x1b[{style}m{text}\x1b[0m") } else { text.to_owned() }
    }

    fn mark(&self, status: Status) -> String {
        self.painted(mark(status), colour_of(status))
    }

    fn indented(&mut self, text: &str, style: &str) {
        for line in printable_lines(text).lines() {
            let _ = writeln!(self.text, "    {}", self.painted(line, style));
        }
    }

    fn finding(&mut self, finding: &Finding) {
        if let Some(incident) = finding.folded() {
            self.folded(finding, &incident.summary);
        } else {
            if let Some(incident) = finding.incident {
                let _ = writeln!(self.text, "{}", self.painted(&printable(&format!("◆ {}:", incident.summary)), BOLD));
            }
            for (position, check) in finding.checks.iter().enumerate() {
                self.failure(check.outcome);
                check.figure.iter().for_each(|line| self.figure_line(line, check.outcome.status));
                if finding.has_new_rows(position) {
                    self.excerpt(check);
                }
            }
        }
        self.text.push('\n');
    }

    /// One heading for all of its checks, with the rows of the first.
    fn folded(&mut self, finding: &Finding, summary: &str) {
        let first = finding.checks[0];
        let _ = writeln!(self.text, "{} {}", self.mark(first.outcome.status), self.painted(&printable(summary), BOLD));
        findings(first.outcome, 1).iter().take(1).for_each(|message| self.indented(&printable(message), ""));
        self.excerpt(first);
        for same in finding.checks.chunk_by(|a, b| a.outcome.status == b.outcome.status) {
            let mut line = if same[0].outcome.status == Status::Fail { "failed:" } else { "warned:" }.to_owned();
            for (position, check) in same.iter().enumerate() {
                let id = printable(&check.outcome.id);
                if position > 0 && line.width() + id.width() > LINE_WIDTH {
                    self.indented(&std::mem::replace(&mut line, " ".to_owned()), DIM);
                }
                line += &format!(" {id}{}", if position + 1 < same.len() { "," } else { "" });
            }
            self.indented(&line, DIM);
        }
        finding.notes().iter().for_each(|note| self.indented(note, DIM));
        let anomalies = || finding.checks.iter().flat_map(|check| &check.outcome.anomalies);
        self.triage(anomalies().filter(|anomaly| anomaly.status != Triage::Active).count(), anomalies().count());
    }

    fn excerpt(&mut self, check: &CheckReport) {
        match &check.excerpt {
            Some(Ok(excerpt)) => self.rows(excerpt),
            Some(Err(error)) => self.indented(&format!("its rows could not be read: {error}"), DIM),
            None => {}
        }
    }

    fn failure(&mut self, check: &CheckOutcome) {
        let about = self.painted(&printable(&format!("{} on {}", check.rule, check.dataset)), DIM);
        let verdict = if check.status == Status::Error { "could not run".to_owned() } else { result(check) };
        let id = self.painted(&printable(&check.id), BOLD);
        let _ = writeln!(self.text, "{} {id}  {about}  {}", self.mark(check.status), printable(&verdict));
        check.description.iter().for_each(|description| self.indented(description, DIM));
        let messages = findings(check, LISTED_GROUPS);
        let notes = Vec::from_iter(check.notes.iter().filter(|note| !messages.iter().any(|own| own.contains(*note))));
        for message in messages {
            // A value's own line ends stay visible; an error's are its layout.
            self.indented(&if check.error.is_some() { message.into() } else { printable(&message) }, "");
        }
        notes.iter().for_each(|note| self.indented(&format!("note: {note}"), DIM));
        let decided = check.anomalies.iter().filter(|anomaly| anomaly.status != Triage::Active).count();
        self.triage(decided, check.anomalies.len());
    }

    fn triage(&mut self, decided: usize, anomalies: usize) {
        if decided > 0 {
            self.indented(&format!("triage: {decided} of {} decided", grouped(anomalies as u64)), DIM);
        }
    }

    fn figure_line(&mut self, line: &FigureLine, status: Status) {
        let symbol = |glyph: &Glyph| if glyph.in_band && glyph.ink == Ink::Blank { BAND } else { glyph.symbol };
        let mut text = self.painted(&line.before, DIM);
        for run in line.glyphs.chunk_by(|a, b| a.ink == b.ink) {
            let style = match run[0].ink {
                Ink::Blank => DIM,
                Ink::Failure => colour_of(status),
                Ink::Value | Ink::Bound => "",
            };
            text += &self.painted(&String::from_iter(run.iter().map(symbol)), style);
        }
        let _ = writeln!(self.text, "      {}", (text + &line.after).trim_end());
    }

    fn rows(&mut self, excerpt: &Excerpt) {
        let width = |column: usize| {
            excerpt
                .rows
                .iter()
                .map(|row| row[column].text.width())
                .chain([excerpt.header[column].width()])
                .max()
                .unwrap_or(0)
        };
        let aligned = |text: &str, column: usize| match excerpt.rows.first() {
            Some(row) if row[column].numeric => format!("{}{text}", " ".repeat(width(column) - text.width())),
            _ => padded(text, width(column)),
        };
        let header: String =
            excerpt.header.iter().enumerate().map(|(column, name)| format!(" {} ", aligned(name, column))).collect();
        let _ = writeln!(self.text, "     {}", self.painted(header.trim_end(), DIM));
        for row in &excerpt.rows {
            let cell = |(column, cell): (usize, &Cell)| match aligned(&cell.text, column) {
                text if cell.at_fault => self.painted(&format!("[{text}]"), ORANGE),
                text => format!(" {text} "),
            };
            let line: String = row.iter().enumerate().map(cell).collect();
            let _ = writeln!(self.text, "     {}", line.trim_end());
        }
        if excerpt.more > 0 {
            self.indented(&format!("  and {}", counted(excerpt.more, "more row")), DIM);
        }
    }
}
