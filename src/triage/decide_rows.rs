//! Deciding on some of a check's failed rows, whether or not they have Record anomalies.
//!
//! A row that has none is named in the decision on its Shape anomaly, which stays active until all its rows are named.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::decide::{Change, MOST_WAREHOUSE_ROWS, Undo};
use super::extent::Extent;
use super::review::CheckReview;
use super::row_status::{RowKey, RowReader};
use super::rows::{Failure, RowHashes, RowsRead};
use super::status::is_standing;
use super::store::Store;
use super::stored;
use crate::backend::RowSet;
use crate::error::{Result, fail};
use crate::outcome::{Row, Triage, fingerprint};
use crate::run::CheckRun;
use crate::runtime::Progress;
use crate::text::{counted, grouped};

/// Failed rows of one check, and anomalies by their positions in it.
#[derive(Clone, Default)]
pub struct Chosen {
    pub anomalies: Vec<usize>,
    pub rows: Vec<Row>,
    /// All of these rows.
    pub set: Option<Arc<dyn RowSet>>,
    /// Whether to leave alone the rows of `set` that have a status.
    pub only_active: bool,
}

/// The rows that a Shape anomaly's decision is to name.
struct Naming {
    anomaly: usize,
    extent: Extent,
    rows: RowHashes,
    status: Triage,
    is_complete: bool,
}

impl Store {
    /// Also gives the number of rows that it was made on. It is on disk when this returns.
    pub fn decide_rows(
        &self,
        check: &CheckRun,
        chosen: &Chosen,
        change: &Change,
        now: i64,
        progress: &Progress,
    ) -> Result<(Undo, u64)> {
        let review = self.decided(check, progress)?;
        let keys = self.keys_of(check, chosen, &review, progress)?;
        let mut positions: BTreeSet<usize> = chosen.anomalies.iter().copied().collect();
        positions.extend(keys.iter().filter_map(|key| key.listed));
        let mut by_shape = BTreeMap::<usize, Vec<RowKey>>::new();
        for key in &keys {
            match key.shape {
                Some(shape) => by_shape.entry(shape).or_default().push(*key),
                None if key.listed.is_some() => {}
                None => fail!("some of these rows belong to no anomaly", help = "run the check again"),
            }
        }
        let (mut failure, mut namings, mut noted) = (Failure::new(check), Vec::new(), Vec::new());
        for (shape, keys) in by_shape {
            let has_unlisted = keys.iter().any(|key| key.listed.is_none());
            let is_joining = review.named.get(&shape).is_some_and(|(status, _)| Some(*status) == change.status);
            if positions.contains(&shape) || !(has_unlisted || is_joining) {
                continue;
            }
            match change.status {
                Some(status) => namings.extend(self.naming(&mut failure, (shape, &keys), status, &review, progress)?),
                None => noted.push((shape, with_earlier_note(change, review.marks[shape].note.as_deref()))),
            }
        }
        let positions = Vec::from_iter(positions);
        self.read_for_decision(&mut failure, &positions, change, progress)?;
        let undo = self.database.write(|connection| {
            let mut undo = self.write_decisions(connection, &failure, &positions, change, now)?;
            for (shape, change) in &noted {
                undo.anomalies.extend(self.write_decisions(connection, &failure, &[*shape], change, now)?.anomalies);
            }
            for Naming { anomaly, extent, rows, status, is_complete } in namings {
                stored::save_set(connection, &rows)?;
                let anomaly = &check.outcome.anomalies[anomaly];
                let mut known = stored::for_run(connection, &self.suite, &check.outcome)?;
                let stored = self.claimed(connection, &mut known, &check.outcome, (anomaly, &extent), now)?;
                let change = Change { status: Some(status), note: change.note.clone() };
                undo.anomalies.push(self.change(connection, stored, (extent, is_complete), &change, now)?);
            }
            Ok(undo)
        })?;
        // Rows with one fingerprint share a decision, so it may reach some that were not chosen.
        let anomalies = &check.outcome.anomalies;
        let listed: HashSet<&String> =
            keys.iter().filter_map(|key| Some(&anomalies[key.listed?].fingerprint)).collect();
        let sharing = anomalies.iter().filter(|anomaly| listed.contains(&anomaly.fingerprint)).count();
        let unchosen = sharing.saturating_sub(keys.iter().filter(|key| key.listed.is_some()).count());
        Ok((undo, (keys.len() + unchosen) as u64))
    }

    fn keys_of(
        &self,
        check: &CheckRun,
        chosen: &Chosen,
        review: &CheckReview,
        progress: &Progress,
    ) -> Result<Vec<RowKey>> {
        let reader = RowReader::new(check)?;
        let mut keys = reader.keys(&chosen.rows)?;
        let Some(mut rows) = chosen.set.clone() else { return Ok(keys) };
        if chosen.only_active && review.coverage.selecting().next().is_some() {
            rows = rows.narrowed(review.coverage.outside(), progress)?;
        }
        if rows.count() > MOST_WAREHOUSE_ROWS && !self.reads_files(&check.outcome.id) {
            fail!(
                "a decision names at most {} rows of a warehouse, and these are {}",
                grouped(MOST_WAREHOUSE_ROWS),
                grouped(rows.count()),
                help = "make a standing decision on their condition"
            );
        }
        reader.each(&*rows, progress, |_, key| {
            if !chosen.only_active || review.row_status(&key) == Triage::Active {
                keys.push(key);
            }
        })?;
        Ok(keys)
    }

    /// `None` where the decision on the Shape anomaly stays as it is.
    fn naming(
        &self,
        failure: &mut Failure,
        (shape, keys): (usize, &[RowKey]),
        status: Triage,
        review: &CheckReview,
        progress: &Progress,
    ) -> Result<Option<Naming>> {
        let outcome = failure.outcome();
        let anomaly = &outcome.anomalies[shape];
        if self.may_read(failure, &[shape]) {
            failure.read_for(&[shape], progress)?;
        }
        let own = RowsRead::of(keys.iter().map(|key| key.hash));
        let all = failure.rows_of(anomaly).unwrap_or(&own);
        let chosen: HashSet<u64> = own.joined().as_slice().iter().copied().collect();
        let is_decided = review.marks[shape].status != Triage::Active && review.coverage.of_anomaly(shape).is_none();
        let (old_status, old) = match review.named.get(&shape) {
            Some((status, rows)) => (*status, rows.clone()),
            None if is_decided => (review.marks[shape].status, all.joined()),
            None => (status, RowHashes::default()),
        };
        let (status, rows) = if is_standing(status) {
            let is_other = |hash: &&u64| !chosen.contains(hash) && old.has(**hash);
            let others = all.fingerprints.as_slice().iter().filter(is_other).count() as u64;
            if old_status != status && others > 0 {
                fail!(
                    "rows without an anomaly of their own share one status, which is {} for {}",
                    old_status.name(),
                    counted(others, "other row"),
                    help = "choose that status, raise max_record_anomalies, or make a standing decision"
                );
            }
            // The listed rows that have been decided on one by one count towards the whole.
            let mut wanted = chosen;
            for (listed, mark) in outcome.anomalies.iter().zip(&review.marks).filter(|(_, mark)| mark.status == status)
            {
                if let Some(record) = listed.record.as_ref().filter(|_| mark.condition.is_none()) {
                    wanted.extend(fingerprint::from_text(&listed.fingerprint));
                    wanted.extend(record.spelling.map(|spelling| spelling.0));
                }
            }
            let kept = if old_status == status { old } else { RowHashes::default() };
            (status, kept.union(&all.joined().filtered(|hash| wanted.contains(&hash))))
        } else if chosen.iter().any(|hash| old.has(*hash)) {
            (old_status, old.filtered(|hash| !chosen.contains(&hash)))
        } else {
            return Ok(None);
        };
        let is_complete = failure.rows_of(anomaly).is_some_and(|all| all.is_within(&rows));
        let extent =
            Extent { set: Some(rows.digest()), ..Extent::of_shape_with(anomaly, failure, Some(all)).sealed(outcome) };
        Ok(Some(Naming { anomaly: shape, extent, rows, status, is_complete }))
    }
}

/// The rows of a Shape anomaly share one note, so a note on some of them must not replace that on the others.
fn with_earlier_note(change: &Change, earlier: Option<&str>) -> Change {
    let joined = |note: &str| match earlier {
        Some(earlier) if note.is_empty() || earlier.split("; ").any(|own| own == note) => earlier.to_owned(),
        Some(earlier) => format!("{earlier}; {note}"),
        None => note.to_owned(),
    };
    Change { status: change.status, note: change.note.as_deref().map(str::trim).map(joined) }
}
