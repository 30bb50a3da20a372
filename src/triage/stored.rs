//! An anomaly as the store has it, and the statements that read and write one.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Row, named_params};

use super::extent::Extent;
use super::inputs::{Inputs, best_fits};
use super::judge::Decision;
use super::rows::RowHashes;
use super::standing::{StandingDecision, day_at};
use super::status::{is_standing, status_named};
use crate::history::{Attempt, Fault};
use crate::outcome::{Anomaly, CheckOutcome, Context, Record, Triage, fingerprint};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredAnomaly {
    pub check: String,
    pub fingerprint: String,
    pub inputs: Inputs,
    pub is_shape: bool,
    pub message: String,
    /// `customer_id = 17`, or `row 17`.
    pub location: Option<String>,
    pub first_seen: i64,
    pub last_seen: i64,
    /// The [`Context::exact`] in which it was last seen. Empty for one that is known only from a baseline.
    pub(super) context: String,
    pub(super) last_run: i64,
    pub(super) seen: Extent,
    /// When it was last seen, it was worse than the decision covers, or another occasion.
    pub(super) outgrown: bool,
    pub(super) gone_at: Option<i64>,
    /// It stays when the anomaly returns, and ends the lines of baselines from before.
    pub(super) last_gone_at: Option<i64>,
    pub(super) decision: Decision,
    /// Lets a slow writer see that someone decided in the meantime.
    pub(super) revision: i64,
    /// The id of the standing decision that covered it when it was last seen.
    pub(super) covered_by: Option<i64>,
    /// That decision, while it holds and the anomaly is otherwise active. Only a listing fills it in.
    pub covering: Option<StandingDecision>,
}

/// By fingerprint.
pub type StoredAnomalies = HashMap<String, StoredAnomaly>;

impl StoredAnomaly {
    /// The one day that a decision on it covers, if that is over.
    pub fn only_day_before(&self, now: i64) -> Option<&str> {
        self.seen.details.day.as_deref().filter(|day| **day < *day_at(now).to_string())
    }

    pub(super) fn new(outcome: &CheckOutcome, anomaly: &Anomaly, now: i64) -> Self {
        Self {
            check: outcome.id.clone(),
            fingerprint: anomaly.fingerprint.clone(),
            inputs: Inputs::of(outcome, anomaly),
            is_shape: anomaly.record.is_none(),
            first_seen: now,
            ..Self::default()
        }
    }

    pub(super) fn see(&mut self, anomaly: &Anomaly, extent: Extent, context: &Context, now: i64) {
        self.message = anomaly.masked_message().to_owned();
        self.location = anomaly.record.as_ref().and_then(location);
        self.context = context.exact.clone();
        self.last_seen = now;
        self.seen = extent;
        self.gone_at = None;
    }

    pub(super) fn decide(&mut self, decision: Decision) {
        self.decision = decision;
        self.outgrown = false;
        self.revision += 1;
    }

    pub(super) fn mark_gone(&mut self, now: i64) {
        (self.gone_at, self.last_gone_at) = (Some(now), self.last_gone_at.max(Some(now)));
        (self.seen.set, self.decision.covers.set, self.covered_by) = (None, None, None);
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
        let own = self.status_of(if self.is_shape { 0 } else { self.seen.rows.unwrap_or(1) });
        self.covering.as_ref().map_or(own, |decision| decision.status)
    }

    /// That of the row which is this many among those with its fingerprint, counting from 1.
    pub(super) fn status_of(&self, occurrence: u64) -> Triage {
        match self.gone_at {
            Some(_) => Triage::Resolved,
            None if self.outgrown || occurrence > self.decision.covers.rows.unwrap_or(0) => Triage::Active,
            None => self.decision.status,
        }
    }

    /// Whether a run in this context, to which it applies, can show that it is gone.
    pub(super) fn is_sought_in(&self, context: &Context) -> bool {
        if self.context.is_empty() { !self.may_belong_elsewhere(context) } else { self.context == context.exact }
    }

    /// Rows and periods outlast the date in a path, but whoever names a date means what was last seen on it.
    pub fn was_recorded_with(&self, context: &Context) -> bool {
        self.inputs.has_flags_of(context)
            && (context.dates.is_empty() || self.context.is_empty() || self.context == context.exact)
    }

    /// Whether it is from format 1, and runs on other inputs may rely on it too.
    fn may_belong_elsewhere(&self, context: &Context) -> bool {
        let has_other_inputs = context.has_variables || !context.inputs.is_empty() || !context.dates.is_empty();
        self.inputs.is_unknown() && has_other_inputs && !self.is_tied_to_its_context()
    }

    /// Of an anomaly from format 1: no rows identify it, so it is known to be the same only where it was last seen.
    fn is_tied_to_its_context(&self) -> bool {
        self.inputs.is_unknown() && self.seen.rows.unwrap_or(0) == 0 && !self.context.is_empty()
    }

    /// Whether it stands for the groups past the cap.
    pub(super) fn is_rest_of_groups(&self) -> bool {
        self.is_shape && self.seen.details.group.is_none() && self.fingerprint != fingerprint::of_shape(&self.check)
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

const KEY: &str = "suite = ? AND check_id = ? AND fingerprint = ? AND inputs = ? AND dates = ? AND warehouse = ?";

fn key<'a>(suite: &'a str, stored: &'a StoredAnomaly) -> [&'a str; 6] {
    let Inputs { flags, dates, warehouse } = &stored.inputs;
    [suite, &stored.check, &stored.fingerprint, flags, dates, warehouse]
}

pub fn all(connection: &Connection, suite: &str) -> Attempt<Vec<StoredAnomaly>> {
    select(connection, "suite = ? ORDER BY check_id, rowid", &[suite])
}

/// On any inputs.
pub fn with_fingerprint(
    connection: &Connection,
    suite: &str,
    check: &str,
    fingerprint: &str,
) -> Attempt<Vec<StoredAnomaly>> {
    select(connection, "suite = ? AND check_id = ? AND fingerprint = ?", &[suite, check, fingerprint])
}

/// Those that apply to this run of a check. Gone ones pile up run by run, so only those that it lists again are read.
pub fn for_run(connection: &Connection, suite: &str, outcome: &CheckOutcome) -> Attempt<StoredAnomalies> {
    with_gone(connection, suite, outcome, Some(&[]))
}

/// The same, with the gone ones of these further fingerprints, or else all of them.
pub fn with_gone(
    connection: &Connection,
    suite: &str,
    outcome: &CheckOutcome,
    further: Option<&[u64]>,
) -> Attempt<StoredAnomalies> {
    const APPLIES: &str = "suite = ?1 AND check_id = ?2 AND inputs IN (?3, '*')";
    const IS_WANTED: &str = "fingerprint IN (
        SELECT fingerprint FROM anomalies WHERE suite = ?1 AND check_id = ?2 AND gone_at IS NULL
        UNION ALL SELECT value FROM json_each(?4))";
    let (check, inputs) = (outcome.id.as_str(), outcome.context.inputs.as_str());
    let mut candidates = match further {
        None => select(connection, APPLIES, &[suite, check, inputs])?,
        Some(further) => {
            let listed = outcome.anomalies.iter().map(|anomaly| anomaly.fingerprint.clone());
            let wanted = serde_json::Value::from_iter(listed.chain(further.iter().copied().map(fingerprint::to_text)));
            select(connection, &format!("{APPLIES} AND {IS_WANTED}"), &[suite, check, inputs, &wanted.to_string()])?
        }
    };
    candidates.retain(|stored| !stored.is_tied_to_its_context() || stored.context == outcome.context.exact);
    Ok(best_fits(candidates, outcome, |stored| (&stored.fingerprint, &stored.inputs)))
}

/// The same anomaly as the store has it now.
pub fn reload(connection: &Connection, suite: &str, stored: &StoredAnomaly) -> Attempt<Option<StoredAnomaly>> {
    Ok(select(connection, KEY, &key(suite, stored))?.pop())
}

fn select(connection: &Connection, condition: &str, arguments: &[&str]) -> Attempt<Vec<StoredAnomaly>> {
    let mut statement = connection.prepare_cached(&format!(
        "SELECT check_id, fingerprint, inputs, dates, warehouse, kind, message, location, context, first_seen, last_seen,
            last_run, outgrown, gone_at, last_gone_at, revision, status, note, decided_at, decided_here,
            seen_rows, seen_excess, seen_set, seen_breaches, seen_details,
            decided_rows, decided_excess, decided_set, decided_breaches, decided_details, covered_by
        FROM anomalies WHERE {condition}"
    ))?;
    let anomalies = statement.query_and_then(rusqlite::params_from_iter(arguments), |row| {
        let status: String = row.get(16)?;
        let status = status_named(&status).ok_or_else(|| Fault::Damaged(format!("it has a status '{status}'")))?;
        Ok(StoredAnomaly {
            check: row.get(0)?,
            fingerprint: row.get(1)?,
            inputs: Inputs { flags: row.get(2)?, dates: row.get(3)?, warehouse: row.get(4)? },
            is_shape: row.get::<_, String>(5)? == "shape",
            message: row.get(6)?,
            location: row.get(7)?,
            context: row.get(8)?,
            first_seen: row.get(9)?,
            last_seen: row.get(10)?,
            last_run: row.get(11)?,
            outgrown: row.get(12)?,
            gone_at: row.get(13)?,
            last_gone_at: row.get(14)?,
            revision: row.get(15)?,
            covered_by: row.get(30)?,
            covering: None,
            seen: extent_at(row, 20)?,
            decision: Decision {
                status,
                note: row.get(17)?,
                at: row.get(18)?,
                is_made_here: row.get(19)?,
                covers: extent_at(row, 25)?,
            },
        })
    })?;
    anomalies.collect()
}

/// From the five columns that start at `first`.
fn extent_at(row: &Row, first: usize) -> Attempt<Extent> {
    let details = serde_json::from_str(&row.get::<_, String>(first + 4)?);
    Ok(Extent {
        rows: row.get::<_, Option<i64>>(first)?.map(i64::unsigned_abs),
        excess: row.get(first + 1)?,
        set: row.get(first + 2)?,
        breaches: row.get::<_, String>(first + 3)?.split_whitespace().map(str::to_owned).collect(),
        details: details.map_err(|_| Fault::Damaged("the details of an anomaly can't be read".into()))?,
    })
}

pub fn save(connection: &Connection, suite: &str, stored: &StoredAnomaly) -> Attempt<()> {
    // An update in place keeps the row id, which is the order of listing.
    let mut statement = connection.prepare_cached(
        "INSERT INTO anomalies VALUES (:suite, :check, :fingerprint, :inputs, :warehouse, :dates, :kind, :message,
            :location, :context, :first_seen, :last_seen, :last_run, :seen_rows, :seen_excess, :seen_set,
            :seen_breaches, :seen_details, :outgrown, :gone_at, :last_gone_at, :status, :note, :decided_at,
            :decided_here, :decided_rows, :decided_excess, :decided_set, :decided_breaches, :decided_details, :revision,
            :covered_by)
        ON CONFLICT DO UPDATE SET message = :message, location = :location, context = :context, last_seen = :last_seen,
            last_run = :last_run, seen_rows = :seen_rows, seen_excess = :seen_excess, seen_set = :seen_set,
            seen_breaches = :seen_breaches, seen_details = :seen_details, outgrown = :outgrown, gone_at = :gone_at,
            last_gone_at = :last_gone_at, status = :status, note = :note, decided_at = :decided_at,
            decided_here = :decided_here, decided_rows = :decided_rows, decided_excess = :decided_excess,
            decided_set = :decided_set, decided_breaches = :decided_breaches, decided_details = :decided_details,
            revision = :revision, covered_by = :covered_by",
    )?;
    let StoredAnomaly { inputs, seen, decision, .. } = stored;
    let spaced = |extent: &Extent| Vec::from_iter(extent.breaches.iter().map(String::as_str)).join(" ");
    let json = |extent: &Extent| serde_json::to_string(&extent.details).expect("details are plain data with text keys");
    statement.execute(named_params! {
        ":suite": suite,
        ":check": stored.check,
        ":fingerprint": stored.fingerprint,
        ":inputs": inputs.flags,
        ":warehouse": inputs.warehouse,
        ":dates": inputs.dates,
        ":kind": if stored.is_shape { "shape" } else { "record" },
        ":message": stored.message,
        ":location": stored.location,
        ":context": stored.context,
        ":first_seen": stored.first_seen,
        ":last_seen": stored.last_seen,
        ":last_run": stored.last_run,
        ":seen_rows": seen.rows.map(u64::cast_signed),
        ":seen_excess": seen.excess,
        ":seen_set": seen.set,
        ":seen_breaches": spaced(seen),
        ":seen_details": json(seen),
        ":outgrown": stored.outgrown,
        ":gone_at": stored.gone_at,
        ":last_gone_at": stored.last_gone_at,
        ":status": decision.status.name(),
        ":note": decision.note,
        ":decided_at": decision.at,
        ":decided_here": decision.is_made_here,
        ":decided_rows": decision.covers.rows.map(u64::cast_signed),
        ":decided_excess": decision.covers.excess,
        ":decided_set": decision.covers.set,
        ":decided_breaches": spaced(&decision.covers),
        ":decided_details": json(&decision.covers),
        ":revision": stored.revision,
        ":covered_by": stored.covered_by,
    })?;
    Ok(())
}

pub fn delete(connection: &Connection, suite: &str, stored: &StoredAnomaly) -> Attempt<()> {
    connection.prepare_cached(&format!("DELETE FROM anomalies WHERE {KEY}"))?.execute(key(suite, stored))?;
    Ok(())
}

/// Gives an anomaly from a baseline or from format 1 the inputs on which it has now been seen. Where other inputs may
/// rely on its decision, that also stays behind for them.
pub fn claim(
    connection: &Connection,
    suite: &str,
    stored: &mut StoredAnomaly,
    inputs: Inputs,
    context: &Context,
) -> Attempt<()> {
    if stored.inputs == inputs {
        return Ok(());
    }
    let update = format!("UPDATE anomalies SET inputs = ?, dates = ?, warehouse = ? WHERE {KEY}");
    let arguments = [&*inputs.flags, &inputs.dates, &inputs.warehouse].into_iter().chain(key(suite, stored));
    connection.prepare_cached(&update)?.execute(rusqlite::params_from_iter(arguments))?;
    if stored.standing().is_some() && stored.may_belong_elsewhere(context) {
        save(connection, suite, stored)?;
    }
    stored.inputs = inputs;
    Ok(())
}

/// Drops what [`claim`] left behind, once the anomaly is gone or decided anew. It would otherwise cover a return.
pub fn drop_unclaimed_copy(connection: &Connection, suite: &str, stored: &StoredAnomaly) -> Attempt<()> {
    if !stored.inputs.is_unknown() {
        let delete = "DELETE FROM anomalies WHERE suite = ? AND check_id = ? AND fingerprint = ? AND inputs = '*'";
        connection.prepare_cached(delete)?.execute([suite, &stored.check, &stored.fingerprint])?;
    }
    Ok(())
}

/// The rows of an extent, where it names them.
pub fn load_set(connection: &Connection, extent: &Extent) -> Attempt<Option<RowHashes>> {
    let Some(digest) = &extent.set else { return Ok(None) };
    let find = "SELECT fingerprints FROM row_sets WHERE digest = ?";
    let bytes: Option<Vec<u8>> = connection.query_row(find, [digest], |row| row.get(0)).optional()?;
    match bytes.map(|bytes| RowHashes::from_bytes(&bytes)) {
        Some(rows) if rows.digest() == *digest => Ok(Some(rows)),
        _ => Err(Fault::Damaged("the rows of a decision are missing".into())),
    }
}

pub fn save_set(connection: &Connection, rows: &RowHashes) -> Attempt<()> {
    connection.execute("INSERT OR IGNORE INTO row_sets VALUES (?, ?)", (rows.digest(), rows.to_bytes()))?;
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
