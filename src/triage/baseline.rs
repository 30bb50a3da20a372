//! The decisions as text to commit: a line that gives the format, then a JSON object a line, sorted.
//!
//! It holds no value from the data, and no time, so that it changes only when a decision does.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::entry::{self, Decision, Entry};
use super::extent::{Extent, RowPrints};
use super::judge::{Decisions, FailedRows};
use super::status::{is_standing, status_named};
use super::store::Store;
use crate::error::{Error, Result, fail, invalid};
use crate::outcome::Triage;
use crate::outcome::fingerprint;
use crate::run::Run;
use crate::runtime::Progress;
use crate::text::suggestion;

const HEADING: &str = "# rowcall baseline, format ";
const FORMAT: &str = "1";

/// Decisions by check id.
#[derive(Debug, Default, PartialEq)]
pub struct Baseline(BTreeMap<String, Decisions>);

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Line {
    check: String,
    fingerprint: String,
    status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<u64>,
    /// Text, since JSON has no infinity and its readers may round.
    #[serde(skip_serializing_if = "Option::is_none")]
    excess: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covers: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    breaches: Vec<String>,
}

impl Store {
    pub fn baseline(&self) -> Result<Baseline> {
        self.database.read(|connection| {
            let entries = entry::all(connection, &self.suite)?;
            let mut checks = BTreeMap::<_, Decisions>::new();
            for (entry, decision) in entries.iter().filter_map(|entry| Some((entry, entry.standing()?))) {
                let decisions = checks.entry(entry.check.clone()).or_default();
                decisions.by_fingerprint.insert(entry.fingerprint.clone(), decision.clone());
                if entry.is_shape {
                    decisions.shape_rows = entry::load_set(connection, &decision.covers)?;
                }
            }
            // A row that was left active must not inherit the decision on its Shape anomaly.
            for entry in &entries {
                if let Some(decisions) = checks.get_mut(&entry.check)
                    && decisions.inherited(&entry.check, &entry.fingerprint).is_some()
                {
                    decisions.by_fingerprint.insert(entry.fingerprint.clone(), Decision::default());
                }
            }
            Ok(Baseline(checks))
        })
    }

    /// Takes a baseline's decisions, but for anomalies that have been decided on here or are known to be gone. Gives
    /// how many it took, and how many it left.
    pub fn adopt(&self, baseline: &Baseline, now: i64) -> Result<(u64, u64)> {
        self.database.write(|connection| {
            let (mut taken, mut left) = (0, 0);
            for (check, decisions) in &baseline.0 {
                let mut entries = entry::of_check(connection, &self.suite, check)?;
                let last_run = self.last_run(connection, check)?;
                for (fingerprint, decision) in decisions.by_fingerprint.iter().collect::<BTreeMap<_, _>>() {
                    let is_shape = *fingerprint == fingerprint::of_shape(check);
                    let mut entry = entries.remove(fingerprint).unwrap_or_else(|| Entry {
                        check: check.clone(),
                        fingerprint: fingerprint.clone(),
                        is_shape,
                        message: "Known from a baseline, and not seen here yet".to_owned(),
                        first_seen: now,
                        last_seen: now,
                        last_run,
                        seen: decision.covers.clone(),
                        ..Entry::default()
                    });
                    if entry.is_gone() || entry.decision.at.is_some() {
                        left += 1;
                        continue;
                    }
                    let rows = decisions.shape_rows.as_ref().filter(|_| is_shape && is_standing(decision.status));
                    rows.map(|rows| entry::save_set(connection, rows)).transpose()?;
                    entry.decide(Decision {
                        status: decision.status,
                        note: entry.decision.note.clone().or_else(|| decision.note.clone()),
                        at: None,
                        covers: Extent { set: rows.map(RowPrints::digest), ..decision.covers.clone() },
                    });
                    entry::save(connection, &self.suite, &entry)?;
                    taken += 1;
                }
            }
            Ok((taken, left))
        })
    }
}

impl Baseline {
    pub fn read(file: &Path) -> Result<Self> {
        let name = file.display();
        let bytes =
            std::fs::read(file).map_err(|error| Error::io(format_args!("can't read the baseline {name}"), &error))?;
        // Some shells redirect output as UTF-16, with the mark that this looks for.
        Self::parse(&encoding_rs::UTF_8.decode(&bytes).0, &name.to_string())
    }

    fn parse(text: &str, name: &str) -> Result<Self> {
        match text.lines().next().and_then(|first| first.trim_end().strip_prefix(HEADING)) {
            Some(FORMAT) => {}
            Some(format) => {
                fail!("{name} has format {format}, and this rowcall reads format {FORMAT}", help = "upgrade it")
            }
            None => {
                return Err(
                    invalid!("this is no baseline", help = "write one with `rowcall triage export`").at(name, 1)
                );
            }
        }
        let mut baseline = Self::default();
        for (index, line) in text.lines().enumerate() {
            if !line.trim().is_empty() && !line.starts_with('#') {
                baseline.add(line).map_err(|error| error.at(name, index + 1))?;
            }
        }
        Ok(baseline)
    }

    fn add(&mut self, text: &str) -> Result<()> {
        let line: Line = serde_json::from_str(text).map_err(|error| {
            let error = error.to_string();
            let reason = error.rsplit_once(" at line ").map_or(error.as_str(), |(reason, _)| reason);
            invalid!("this is no decision ({reason})", help = "write the file again with `rowcall triage export`")
        })?;
        let number = |text: &String| {
            fingerprint::from_text(text)
                .ok_or_else(|| Error::new(format!("'{text}' is no fingerprint, which has 16 hexadecimal digits")))
        };
        let Some(status) = status_named(&line.status) else {
            fail!("no status '{}'", line.status, help = "{}", suggestion(&line.status, Triage::ALL.map(Triage::name)));
        };
        let excess = line.excess.map(|text| {
            let excess = text.parse::<f64>().ok().filter(|excess| !excess.is_nan());
            excess.ok_or_else(|| Error::new(format!("the excess '{text}' is no number")))
        });
        let breaches =
            line.breaches.iter().map(|text| number(text).map(fingerprint::to_text)).collect::<Result<_>>()?;
        let covers = Extent { rows: line.rows, excess: excess.transpose()?, set: None, breaches };
        let decisions = self.0.entry(line.check).or_default();
        if let Some(rows) = line.covers {
            decisions.shape_rows = Some(RowPrints::new(rows.iter().map(number).collect::<Result<_>>()?));
        }
        let fingerprint = fingerprint::to_text(number(&line.fingerprint)?);
        if decisions
            .by_fingerprint
            .insert(fingerprint, Decision { status, note: line.note, at: None, covers })
            .is_some()
        {
            fail!("{} is decided twice", line.fingerprint, help = "keep one of its lines");
        }
        Ok(())
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("{HEADING}{FORMAT}\n");
        for (check, decisions) in &self.0 {
            let shape = fingerprint::of_shape(check);
            for (fingerprint, decision) in decisions.by_fingerprint.iter().collect::<BTreeMap<_, _>>() {
                let rows = decisions.shape_rows.as_ref().filter(|_| *fingerprint == shape);
                let line = Line {
                    check: check.clone(),
                    fingerprint: fingerprint.clone(),
                    status: decision.status.name().to_owned(),
                    note: decision.note.clone(),
                    rows: decision.covers.rows,
                    excess: decision.covers.excess.map(|excess| excess.to_string()),
                    covers: rows.map(|rows| rows.as_slice().iter().copied().map(fingerprint::to_text).collect()),
                    breaches: decision.covers.breaches.iter().cloned().collect(),
                };
                text += &serde_json::to_string(&line).unwrap_or_default();
                text.push('\n');
            }
        }
        text
    }

    /// Gives its statuses to the anomalies that are still active.
    pub fn apply(&self, run: &mut Run, progress: &Progress) -> Result<()> {
        for check in &mut run.checks {
            let Some(decisions) = self.0.get(&check.outcome.id) else { continue };
            let statuses = decisions.judge(&mut FailedRows::new(check, progress))?;
            for (anomaly, status) in check.outcome.anomalies.iter_mut().zip(statuses) {
                if anomaly.status == Triage::Active {
                    anomaly.status = status;
                }
            }
        }
        Ok(())
    }
}
