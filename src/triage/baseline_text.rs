//! A baseline as text to commit: a line that gives the format, then a JSON object a line, sorted.
//!
//! It holds no cell from the data but those that a condition names, and changes only when a decision does.

use std::path::Path;

use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, Exported};
use super::extent::{Details, Distance, Extent};
use super::inputs::Inputs;
use super::judge::Decision;
use super::rows::RowHashes;
use super::standing::{StandingDecision, parse_day};
use super::status::status_named;
use crate::error::{Error, Result, fail, invalid};
use crate::outcome::{Triage, fingerprint};
use crate::text::suggestion;

const HEADING: &str = "# rowcall baseline, format ";
const EXPORT_AGAIN: &str = "write the file again with `rowcall triage export`";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    /// Its decisions apply on any inputs.
    First = 1,
    /// Adds `inputs`, `dates`, `decided` and `details`.
    Second = 2,
    /// Adds standing decisions.
    Third = 3,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Line {
    check: String,
    fingerprint: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    inputs: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    dates: String,
    status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decided: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    excess: Option<Distance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covers: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    breaches: Vec<String>,
    #[serde(default, skip_serializing_if = "Details::is_empty")]
    details: Details,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct StandingLine {
    check: String,
    #[serde(rename = "where")]
    condition: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    variables: String,
    status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decided: Option<String>,
}

/// What tells the two kinds of line apart.
#[derive(Deserialize)]
struct AnyLine {
    #[serde(rename = "where")]
    condition: Option<serde::de::IgnoredAny>,
}

impl Baseline {
    pub fn read(file: &Path) -> Result<Self> {
        let name = file.display().to_string();
        let bytes =
            std::fs::read(file).map_err(|error| Error::io(format_args!("can't read the baseline {name}"), &error))?;
        // Some shells redirect output as UTF-16, with the mark that this looks for.
        let baseline = Self::parse(&encoding_rs::UTF_8.decode(&bytes).0, &name)?;
        log::debug!("read {name}, with decisions on {} checks", baseline.lines.len());
        Ok(baseline)
    }

    fn parse(text: &str, name: &str) -> Result<Self> {
        let format = match text.lines().next().and_then(|first| first.trim_end().strip_prefix(HEADING)) {
            Some("1") => Format::First,
            Some("2") => Format::Second,
            Some("3") => Format::Third,
            Some(other) => {
                fail!("{name} has format {other}, and this rowcall reads formats up to 3", help = "upgrade it")
            }
            None => {
                return Err(
                    invalid!("this is no baseline", help = "write one with `rowcall triage export`").at(name, 1)
                );
            }
        };
        let mut baseline = Self::default();
        for (index, line) in text.lines().enumerate() {
            if !line.trim().is_empty() && !line.starts_with('#') {
                baseline.add(line, format).map_err(|error| error.at(name, index + 1))?;
            }
        }
        Ok(baseline)
    }

    fn add(&mut self, text: &str, format: Format) -> Result<()> {
        if parsed::<AnyLine>(text)?.condition.is_some() {
            if format != Format::Third {
                fail!(
                    "this decision is of format 3, in a baseline of format {}",
                    format as u8,
                    help = "{EXPORT_AGAIN}"
                );
            }
            if let Some(twin) = self.add_standing(parsed::<StandingLine>(text)?.into_decision()?) {
                fail!("the rows where {} are decided twice", twin.condition, help = "keep one of their lines");
            }
            return Ok(());
        }
        let line: Line = parsed(text)?;
        let mut inputs = Inputs { flags: line.inputs.clone(), dates: line.dates.clone(), warehouse: String::new() };
        if format == Format::First {
            if inputs != Inputs::default() || line.decided.is_some() || !line.details.is_empty() {
                fail!("this decision is of format 2, in a baseline of format 1", help = "{EXPORT_AGAIN}");
            }
            inputs = Inputs::unknown();
        }
        let key = (fingerprint::to_text(number(&line.fingerprint)?), inputs);
        if self.lines.entry(line.check.clone()).or_default().insert(key, line.to_exported()?).is_some() {
            fail!("{} is decided twice", line.fingerprint, help = "keep one of its lines");
        }
        Ok(())
    }

    /// It is in the oldest format that says all, so that an upgrade alone changes no file.
    pub fn to_text(&self) -> String {
        let mut lines = self.lines.values().flatten();
        let fits_first =
            lines.all(|((_, inputs), line)| inputs.is_unknown() && line.decision.covers.details.is_empty());
        let format = match (self.standing.is_empty(), fits_first) {
            (true, true) => Format::First,
            (true, false) => Format::Second,
            (false, _) => Format::Third,
        };
        let mut text = format!("{HEADING}{}\n", format as u8);
        for decision in self.standing.values() {
            text += &serde_json::to_string(&StandingLine::of(decision)).expect("a line is plain data with text keys");
            text.push('\n');
        }
        for (check, lines) in &self.lines {
            for ((fingerprint, inputs), Exported { decision, rows }) in lines {
                let line = Line {
                    check: check.clone(),
                    fingerprint: fingerprint.clone(),
                    inputs: if format == Format::First { String::new() } else { inputs.flags.clone() },
                    dates: inputs.dates.clone(),
                    status: decision.status.name().to_owned(),
                    note: decision.note.clone(),
                    decided: decision.at.filter(|_| format != Format::First).and_then(moment_text),
                    rows: decision.covers.rows,
                    excess: decision.covers.excess.map(Distance),
                    covers: rows
                        .as_ref()
                        .map(|rows| rows.as_slice().iter().copied().map(fingerprint::to_text).collect()),
                    breaches: decision.covers.breaches.iter().cloned().collect(),
                    details: decision.covers.details.clone(),
                };
                text += &serde_json::to_string(&line).expect("a line is plain data with text keys");
                text.push('\n');
            }
        }
        text
    }
}

impl Line {
    fn to_exported(&self) -> Result<Exported> {
        let status = status(&self.status)?;
        let numbers = |texts: &Vec<String>| texts.iter().map(|text| number(text)).collect::<Result<Vec<u64>>>();
        let covers = Extent {
            rows: self.rows,
            excess: self.excess.map(|excess| excess.0),
            set: None,
            breaches: numbers(&self.breaches)?.into_iter().map(fingerprint::to_text).collect(),
            details: self.details.clone(),
        };
        let at = self.decided.as_deref().map(moment).transpose()?;
        Ok(Exported {
            decision: Decision { status, note: self.note.clone(), at, is_made_here: false, covers },
            rows: self.covers.as_ref().map(numbers).transpose()?.map(RowHashes::new),
        })
    }
}

fn number(text: &str) -> Result<u64> {
    fingerprint::from_text(text).ok_or_else(|| invalid!("'{text}' is no fingerprint, which has 16 hexadecimal digits"))
}

impl StandingLine {
    fn of(decision: &StandingDecision) -> Self {
        Self {
            check: decision.check.clone(),
            condition: decision.condition.clone(),
            variables: decision.variables.clone(),
            status: decision.status.name().to_owned(),
            until: decision.last_day.map(|day| day.to_string()),
            note: decision.note.clone(),
            decided: decision.decided_at.and_then(moment_text),
        }
    }

    fn into_decision(self) -> Result<StandingDecision> {
        Ok(StandingDecision {
            status: status(&self.status)?,
            last_day: self.until.as_deref().map(parse_day).transpose()?,
            decided_at: self.decided.as_deref().map(moment).transpose()?,
            check: self.check,
            condition: self.condition.trim().to_owned(),
            variables: self.variables,
            note: self.note,
            ..StandingDecision::default()
        })
    }
}

fn parsed<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let error = error.to_string();
        let reason = error.rsplit_once(" at line ").map_or(error.as_str(), |(reason, _)| reason);
        invalid!("this is no decision ({reason})", help = "{EXPORT_AGAIN}")
    })
}

fn status(name: &str) -> Result<Triage> {
    status_named(name)
        .ok_or_else(|| invalid!("no status '{name}'", help = "{}", suggestion(name, Triage::ALL.map(Triage::name))))
}

fn moment(text: &str) -> Result<i64> {
    let at =
        DateTime::parse_from_rfc3339(text).map_err(|_| invalid!("'{text}' is no time", help = "{EXPORT_AGAIN}"))?;
    Ok(at.timestamp_micros())
}

fn moment_text(micros: i64) -> Option<String> {
    Some(DateTime::from_timestamp_micros(micros)?.to_rfc3339_opts(SecondsFormat::AutoSi, true))
}
