//! An anomaly as the store has it, and the statements that read and write one.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, named_params};

use super::extent::{Extent, RowPrints};
use super::status::{is_standing, status_named};
use crate::history::{Attempt, Fault};
use crate::outcome::{Anomaly, Record, Triage};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub check: String,
    pub fingerprint: String,
    pub is_shape: bool,
    pub message: String,
    /// `customer_id = 17`, or `row 17`.
    pub location: Option<String>,
    pub first_seen: i64,
    pub last_seen: i64,
    /// Empty for one that is known only from a baseline.
    pub(super) context: String,
    pub(super) last_run: i64,
    pub(super) seen: Extent,
    /// When it was last seen, there was more of a Shape anomaly than the decision covers.
    pub(super) outgrown: bool,
    pub(super) gone_at: Option<i64>,
    pub(super) decision: Decision,
    /// Lets a slow writer see that someone decided in the meantime.
    pub(super) revision: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    pub status: Triage,
    pub note: Option<String>,
    /// `None` unless it was made here.
    pub at: Option<i64>,
    pub covers: Extent,
}

/// By fingerprint.
pub type Entries = HashMap<String, Entry>;

impl Entry {
    pub(super) fn new(check: &str, anomaly: &Anomaly, now: i64) -> Self {
        Self {
            check: check.to_owned(),
            fingerprint: anomaly.fingerprint.clone(),
            is_shape: anomaly.record.is_none(),
            first_seen: now,
            ..Self::default()
        }
    }

    pub(super) fn see(&mut self, anomaly: &Anomaly, extent: Extent, context: &str, now: i64) {
        self.message = anomaly.message.clone();
        self.location = anomaly.record.as_ref().and_then(location);
        self.context = context.to_owned();
        self.last_seen = now;
        self.seen = extent;
        self.gone_at = None;
    }

    pub(super) fn decide(&mut self, decision: Decision) {
        self.decision = decision;
        self.outgrown = false;
        self.revision += 1;
    }

    /// Makes it active if it was taken for fixed.
    pub(super) fn reopen(&mut self) {
        if self.gone_at.take().is_some() || self.decision.status == Triage::Resolved {
            self.decide(Decision { note: self.decision.note.clone(), ..Decision::default() });
        }
    }

    /// Active while any part of it is.
    pub fn status(&self) -> Triage {
        self.status_of(if self.is_shape { 0 } else { self.seen.rows.unwrap_or(1) })
    }

    /// That of the row which is this many among those with its fingerprint, counting from 1.
    pub(super) fn status_of(&self, occurrence: u64) -> Triage {
        match self.gone_at {
            Some(_) => Triage::Resolved,
            None if self.outgrown || occurrence > self.decision.covers.rows.unwrap_or(0) => Triage::Active,
            None => self.decision.status,
        }
    }

    /// Whether a run in this context can show that it is gone.
    pub(super) fn is_sought_in(&self, context: &str) -> bool {
        self.context == context || self.context.is_empty()
    }

    /// Whether a run has shown that it is no longer there.
    pub fn is_gone(&self) -> bool {
        self.gone_at.is_some()
    }

    pub fn note(&self) -> Option<&str> {
        self.decision.note.as_deref()
    }

    /// When it was last seen.
    pub fn rows(&self) -> Option<u64> {
        self.seen.rows
    }

    /// The decision, if it is one that spares the anomaly when that is seen again.
    pub(super) fn standing(&self) -> Option<&Decision> {
        (self.gone_at.is_none() && is_standing(self.decision.status)).then_some(&self.decision)
    }
}

/// The file's name stays out, as it may hold a variable's value.
fn location(record: &Record) -> Option<String> {
    if record.key.is_empty() {
        return record.place.as_ref().map(|place| format!("row {}", place.row));
    }
    Some(record.key.iter().map(|(name, value)| format!("{name} = {}", value.quoted())).collect::<Vec<_>>().join(", "))
}

pub fn all(connection: &Connection, suite: &str) -> Attempt<Vec<Entry>> {
    select(connection, "suite = ? ORDER BY check_id, rowid", &[suite])
}

pub fn of_check(connection: &Connection, suite: &str, check: &str) -> Attempt<Entries> {
    let entries = select(connection, "suite = ? AND check_id = ?", &[suite, check])?;
    Ok(entries.into_iter().map(|entry| (entry.fingerprint.clone(), entry)).collect())
}

pub fn one(connection: &Connection, suite: &str, check: &str, fingerprint: &str) -> Attempt<Option<Entry>> {
    Ok(select(connection, "suite = ? AND check_id = ? AND fingerprint = ?", &[suite, check, fingerprint])?.pop())
}

fn select(connection: &Connection, condition: &str, arguments: &[&str]) -> Attempt<Vec<Entry>> {
    let mut statement = connection.prepare_cached(&format!(
        "SELECT check_id, fingerprint, kind, message, location, context, first_seen, last_seen, last_run, seen_rows,
            seen_excess, seen_set, seen_breaches, outgrown, gone_at, status, note, decided_at, decided_rows,
            decided_excess, decided_set, decided_breaches, revision
        FROM anomalies WHERE {condition}"
    ))?;
    let entries = statement.query_and_then(rusqlite::params_from_iter(arguments), |row| {
        let extent = |first: usize| -> Attempt<Extent> {
            let rows = row.get::<_, Option<i64>>(first)?.map(i64::unsigned_abs);
            let breaches = row.get::<_, String>(first + 3)?.split_whitespace().map(str::to_owned).collect();
            Ok(Extent { rows, excess: row.get(first + 1)?, set: row.get(first + 2)?, breaches })
        };
        let status: String = row.get(15)?;
        let status = status_named(&status).ok_or_else(|| Fault::Damaged(format!("it has a status '{status}'")))?;
        Ok(Entry {
            check: row.get(0)?,
            fingerprint: row.get(1)?,
            is_shape: row.get::<_, String>(2)? == "shape",
            message: row.get(3)?,
            location: row.get(4)?,
            context: row.get(5)?,
            first_seen: row.get(6)?,
            last_seen: row.get(7)?,
            last_run: row.get(8)?,
            seen: extent(9)?,
            outgrown: row.get(13)?,
            gone_at: row.get(14)?,
            decision: Decision { status, note: row.get(16)?, at: row.get(17)?, covers: extent(18)? },
            revision: row.get(22)?,
        })
    })?;
    entries.collect()
}

pub fn save(connection: &Connection, suite: &str, entry: &Entry) -> Attempt<()> {
    // An update in place keeps the row id, which is the order of listing.
    let mut statement = connection.prepare_cached(
        "INSERT INTO anomalies (suite, check_id, fingerprint, kind, message, location, context, first_seen, last_seen,
            last_run, seen_rows, seen_excess, seen_set, seen_breaches, outgrown, gone_at, status, note, decided_at,
            decided_rows, decided_excess, decided_set, decided_breaches, revision)
        VALUES (:suite, :check, :fingerprint, :kind, :message, :location, :context, :first_seen,
            :last_seen, :last_run, :seen_rows, :seen_excess, :seen_set, :seen_breaches, :outgrown, :gone_at, :status,
            :note, :decided_at, :decided_rows, :decided_excess, :decided_set, :decided_breaches, :revision)
        ON CONFLICT DO UPDATE SET message = :message, location = :location, context = :context, last_seen = :last_seen,
            last_run = :last_run, seen_rows = :seen_rows, seen_excess = :seen_excess, seen_set = :seen_set,
            outgrown = :outgrown, gone_at = :gone_at, status = :status, note = :note, decided_at = :decided_at,
            decided_rows = :decided_rows, decided_excess = :decided_excess, decided_set = :decided_set,
            seen_breaches = :seen_breaches, decided_breaches = :decided_breaches, revision = :revision",
    )?;
    let Entry { seen, decision, .. } = entry;
    let spaced = |extent: &Extent| Vec::from_iter(extent.breaches.iter().map(String::as_str)).join(" ");
    statement.execute(named_params! {
        ":suite": suite,
        ":check": entry.check,
        ":fingerprint": entry.fingerprint,
        ":kind": if entry.is_shape { "shape" } else { "record" },
        ":message": entry.message,
        ":location": entry.location,
        ":context": entry.context,
        ":first_seen": entry.first_seen,
        ":last_seen": entry.last_seen,
        ":last_run": entry.last_run,
        ":seen_rows": seen.rows.map(u64::cast_signed),
        ":seen_excess": seen.excess,
        ":seen_set": seen.set,
        ":seen_breaches": spaced(seen),
        ":outgrown": entry.outgrown,
        ":gone_at": entry.gone_at,
        ":status": decision.status.name(),
        ":note": decision.note,
        ":decided_at": decision.at,
        ":decided_rows": decision.covers.rows.map(u64::cast_signed),
        ":decided_excess": decision.covers.excess,
        ":decided_set": decision.covers.set,
        ":decided_breaches": spaced(&decision.covers),
        ":revision": entry.revision,
    })?;
    Ok(())
}

/// The rows of an extent, where it names them.
pub fn load_set(connection: &Connection, extent: &Extent) -> Attempt<Option<RowPrints>> {
    let Some(digest) = &extent.set else { return Ok(None) };
    let find = "SELECT fingerprints FROM row_sets WHERE digest = ?";
    let bytes: Option<Vec<u8>> = connection.query_row(find, [digest], |row| row.get(0)).optional()?;
    match bytes.map(|bytes| RowPrints::from_bytes(&bytes)) {
        Some(prints) if prints.digest() == *digest => Ok(Some(prints)),
        _ => Err(Fault::Damaged("the rows of a decision are missing".into())),
    }
}

pub fn save_set(connection: &Connection, prints: &RowPrints) -> Attempt<()> {
    connection.execute("INSERT OR IGNORE INTO row_sets VALUES (?, ?)", (prints.digest(), prints.to_bytes()))?;
    Ok(())
}

pub fn drop_unused_sets(connection: &Connection) -> Attempt<()> {
    Ok(connection.execute_batch(
        "DELETE FROM row_sets WHERE digest NOT IN (
            SELECT seen_set FROM anomalies WHERE seen_set IS NOT NULL
            UNION SELECT decided_set FROM anomalies WHERE decided_set IS NOT NULL
        )",
    )?)
}
