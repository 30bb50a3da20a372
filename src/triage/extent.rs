//! How much of an anomaly there is, and whether a decision made on so much still covers it.
//!
//! The rule: it covers a failure only while that is no worse by any measure, and only on the occasion it was made on.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::rows::{Failure, RowsRead, forbids_rows, is_whole_check};
use super::standing::day_at;
use crate::outcome::{Anomaly, Breach, CheckOutcome, Context, GroupFailure, Reconciled, fingerprint};
use crate::plan::{RowShape, Value};

/// In a table that has lost no more rows than this, a row's decision holds whatever share they were.
const FEW_ROWS: u64 = 10;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extent {
    /// The rows that share a Record anomaly's fingerprint, or a Shape anomaly's failed rows.
    pub rows: Option<u64>,
    /// How far a Shape anomaly's value is from its bound.
    pub excess: Option<f64>,
    /// The digest of a Shape anomaly's [`RowsRead::joined`], where they were read.
    pub set: Option<String>,
    /// The fingerprints of the ways in which a Shape anomaly's check fails.
    pub breaches: BTreeSet<String>,
    pub details: Details,
}

/// What format 2 added, in the JSON that stores and baselines both hold. What is absent limits nothing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Details {
    /// For a group or period, its fingerprint. For a run of empty periods, that of the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// The failed rows and the evaluated rows, of the check or the group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_of: Option<(u64, u64)>,
    /// By the fingerprint of a breach, how far the worst value lies outside its bound, how strong a signal is, or where
    /// a metric's value lies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distances: Option<BTreeMap<String, Distance>>,
    /// How far apart the sides of a reconciliation are: as a number, and as a share of the greater side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<(Distance, Distance)>,
    /// A hash for each column that a `schema` check finds at fault, with the files or the type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<BTreeSet<String>>,
    /// The only clock that it covers, in microseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moment: Option<i64>,
    /// The only day that it covers, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day: Option<String>,
    /// The day of a low row count. On a later day, any other count is another load.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_day: Option<String>,
    /// The only [`Context::dates`] that it covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dates: Option<String>,
    /// The spellings of a Record anomaly's rows. A Shape anomaly's are in its set.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub spellings: BTreeSet<String>,
    /// Whether a group has failed rows of its own. It is said of what was seen, and never of a decision.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_rows: bool,
}

/// Written as text, since JSON has no infinity and its readers may round.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Distance(pub f64);

impl Distance {
    fn new(distance: f64) -> Self {
        Self(if distance.is_nan() { f64::INFINITY } else { distance })
    }
}

impl TryFrom<String> for Distance {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let number = text.parse::<f64>().ok().filter(|number| !number.is_nan());
        number.map(Self).ok_or_else(|| format!("the distance '{text}' is no number"))
    }
}

impl From<Distance> for String {
    fn from(distance: Distance) -> Self {
        distance.0.to_string()
    }
}

impl Details {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The occasion that any anomaly of this check is tied to, whatever rows or period it names.
    fn of_occasion(outcome: &CheckOutcome) -> Self {
        let context = &outcome.context;
        // Data that stays stale gets older, so an age that is no greater on a later run is another outage.
        let is_an_age = outcome.rule == "freshness";
        Self {
            moment: is_an_age.then_some(context.now),
            day: context.tests_by_clock.then(|| day_of(context)),
            dates: context.tests_by_date.then(|| context.dates.clone()),
            ..Self::default()
        }
    }

    fn with_load_day(self, outcome: &CheckOutcome, breaches: &[Breach]) -> Self {
        let is_short =
            outcome.rule == "row_count" && matches!(breaches, [Breach::Low] | [Breach::Low, Breach::ChangeToo]);
        Self { load_day: is_short.then(|| day_of(&outcome.context)), ..self }
    }

    fn for_one_day_if(self, is_so: bool, context: &Context) -> Self {
        Self { day: self.day.or_else(|| is_so.then(|| day_of(context))), ..self }
    }
}

impl Extent {
    /// One for each fingerprint among the check's anomalies. A Shape anomaly's names its rows if they have been read.
    pub fn of_each<'a>(failure: &Failure<'a>) -> BTreeMap<&'a str, Self> {
        let outcome = failure.outcome();
        let mut extents = BTreeMap::<&str, Self>::new();
        for anomaly in &outcome.anomalies {
            let empty = || Self { details: Details::of_occasion(outcome), ..Self::default() };
            let extent = extents.entry(&anomaly.fingerprint).or_insert_with(empty);
            let Some(record) = &anomaly.record else {
                *extent = Self::of_shape(anomaly, failure).sealed(outcome);
                continue;
            };
            extent.rows = Some(extent.rows.unwrap_or(0) + 1);
            extent.details.failed_of = failed_of(outcome);
            if let Some(spelling) = record.spelling {
                extent.details.spellings.insert(fingerprint::to_text(spelling.0));
            }
        }
        extents
    }

    pub fn of_shape(anomaly: &Anomaly, failure: &Failure) -> Self {
        Self::of_shape_with(anomaly, failure, failure.rows_of(anomaly))
    }

    pub fn of_shape_with(anomaly: &Anomaly, failure: &Failure, rows: Option<&RowsRead>) -> Self {
        let mut extent = match &anomaly.group {
            Some(group) => Self::of_group(group, failure.outcome()),
            None if is_whole_check(anomaly, failure.outcome()) => return Self::of_check(failure, rows),
            None => Self::of_groups_past_the_cap(failure.outcome()),
        };
        (extent.set, extent.details.has_rows) = (rows.map(|rows| rows.joined().digest()), failure.has_rows(anomaly));
        extent
    }

    /// As a decision made now keeps it. Numbers can't tell tomorrow's rows from today's, so without the rows that it
    /// should name, it holds for today only.
    pub fn decided(mut self, is_shape: bool, now: i64) -> Self {
        if is_shape && self.set.is_none() && self.can_name_rows() {
            self.details.day.get_or_insert_with(|| day_at(now).to_string());
        }
        self.details.has_rows = false;
        self
    }

    /// Their anomaly's fingerprint changes with any of them, so only the occasion is left to compare.
    fn of_groups_past_the_cap(outcome: &CheckOutcome) -> Self {
        let has_periods = outcome.series.iter().flat_map(|series| &series.points).any(|point| point.period.is_some());
        let holds_for_one_day = outcome.context.follows_clock && !has_periods;
        let details = Details::of_occasion(outcome).for_one_day_if(holds_for_one_day, &outcome.context);
        Self { excess: Some(0.0), details, ..Self::default() }
    }

    fn of_group(group: &GroupFailure, outcome: &CheckOutcome) -> Self {
        let strengths = group.breaches.iter().cloned().zip(group.signals.iter().map(|signal| signal.strength));
        let distances = if group.signals.is_empty() { group.distances.clone() } else { Some(strengths.collect()) };
        let is_unbounded = has_no_bound(group.excess, distances.as_deref());
        // A period is an occasion of its own.
        let holds_for_one_day = group.period.is_none()
            && (group.rows == 0
                || lacks_a_load(&group.breaches)
                || is_empty_sum(outcome, &group.value)
                || is_unbounded
                || outcome.context.follows_clock
                || forbids_rows(outcome, &group.value, group.excess, &group.breaches));
        let occasion = Details::of_occasion(outcome).for_one_day_if(holds_for_one_day, &outcome.context);
        Self {
            rows: group.failed_rows,
            excess: Some(Distance::new(group.excess).0),
            set: None,
            breaches: group.breaches.iter().map(fingerprint::of_breach).collect(),
            details: Details {
                group: Some(fingerprint::of_group(&outcome.id, group.period.as_slice(), &group.group)),
                failed_of: Some((group.failed_rows.unwrap_or(0), group.rows)),
                distances: distances
                    .as_deref()
                    .map(furthest_by_breach)
                    .or_else(|| placed(outcome, &group.value, &group.breaches)),
                difference: group.reconciled.as_ref().and_then(difference),
                ..if group.period.is_some() { occasion } else { occasion.with_load_day(outcome, &group.breaches) }
            },
        }
    }

    /// Of the Shape anomaly that stands for the whole check.
    fn of_check(failure: &Failure, rows: Option<&RowsRead>) -> Self {
        let (outcome, context) = (failure.outcome(), &failure.outcome().context);
        let distances = outcome
            .distances
            .as_deref()
            .map(furthest_by_breach)
            .or_else(|| placed(outcome, &outcome.value, &outcome.breaches));
        let names_rows = rows.is_some_and(|rows| !rows.fingerprints.as_slice().is_empty());
        // What a query returns, or a value that is counted, can look the same for other rows on another day.
        let is_identified = names_rows && (failure.is_unmeasurable() || fails_source_rows(failure));
        let is_for_these_dates = context.tests_by_date || (!is_identified && outcome.failed_rows > Some(0));
        let holds_for_one_day = holds_for_one_day(failure, names_rows) || (context.follows_clock && !is_identified);
        Self {
            rows: outcome.failed_rows,
            excess: Some(Distance::new(outcome.excess).0),
            set: rows.map(|rows| rows.joined().digest()),
            breaches: outcome.breaches.iter().map(fingerprint::of_breach).collect(),
            details: Details {
                failed_of: failed_of(outcome),
                distances,
                difference: outcome.reconciled.as_ref().and_then(difference),
                columns: faulty_columns(&outcome.breaches),
                dates: is_for_these_dates.then(|| context.dates.clone()),
                has_rows: failure.is_unmeasurable(),
                ..Details::of_occasion(outcome)
                    .for_one_day_if(holds_for_one_day, context)
                    .with_load_day(outcome, &outcome.breaches)
            },
        }
    }

    /// With a hash in place of the numbers that would give a sensitive value away. It covers only the same numbers.
    pub fn sealed(mut self, outcome: &CheckOutcome) -> Self {
        if !outcome.has_sensitive_measures {
            return self;
        }
        // With distances, the excess counts rows.
        let excess = self.excess.iter_mut().filter(|_| self.details.distances.is_none());
        let mut numbers = Vec::from_iter(excess);
        numbers.extend(self.details.distances.iter_mut().flatten().map(|(_, distance)| &mut distance.0));
        numbers.extend(self.details.difference.iter_mut().flat_map(|(gap, share)| [&mut gap.0, &mut share.0]));
        let finite = numbers.into_iter().filter(|number| number.is_finite());
        let digits: String = finite.map(|number| format!("{:.11e} ", std::mem::take(number))).collect();
        self.breaches.extend([seal(), fingerprint::of_words(&["measures", &outcome.id, &digits])]);
        self
    }

    pub fn is_for_another_occasion(&self, context: &Context) -> bool {
        let Details { moment, day, dates, .. } = &self.details;
        moment.is_some_and(|moment| moment != context.now)
            || day.as_ref().is_some_and(|day| *day != day_of(context))
            || dates.as_ref().is_some_and(|dates| *dates != context.dates)
    }

    /// The measure by which a Shape anomaly is worse than this, as far as the numbers alone show.
    pub fn worsening(&self, anomaly: &Anomaly, failure: &Failure) -> Option<&'static str> {
        let found = Self::of_shape_with(anomaly, failure, None);
        let found = if self.breaches.contains(&seal()) { found.sealed(failure.outcome()) } else { found };
        let value = anomaly.group.as_ref().map_or(&failure.outcome().value, |group| &group.value).unmasked();
        let size = match value {
            Value::Float(value) => Some(*value),
            // A signal's strength is a float, though the value counts the signals.
            _ => anomaly.group.as_ref().filter(|group| !group.signals.is_empty()).map(|group| group.excess),
        };
        // Late rows move a learned band, though the period's own value has stayed.
        let is_same_period =
            anomaly.group.as_ref().is_some_and(|group| group.period.is_some() && group.distances.is_none())
                && self.details.distances.is_some()
                && self.details.distances == found.details.distances;
        let (then, now) = (self.details.failed_of, found.details.failed_of);
        // A load that was missing has come, and is at fault in its own way.
        let has_arrived = anomaly.group.as_ref().is_some_and(|group| group.rows > 0) && matches!(then, Some((_, 0)));
        if has_arrived || !found.breaches.is_subset(&self.breaches) || self.rows.is_some() != found.rows.is_some() {
            Some("it is another kind of failure")
        } else if self.has_other_columns_than(&found) {
            Some("a column is missing from other files, or has another type")
        } else if found.rows > self.rows {
            Some("more rows fail")
        } else if !is_same_period && is_further(self.excess.unwrap_or(0.0), found.excess.unwrap_or(0.0), size) {
            Some("its value is further from the bound")
        } else if self.details.load_day.as_ref().is_some_and(|day| Some(day) != found.details.load_day.as_ref())
            && self.details.distances != found.details.distances
        {
            Some("it is a later load")
        } else if is_empty_sum(failure.outcome(), value) && !self.was_zero(&found) {
            Some("its sum has become 0, as when the values are lost")
        } else if self.has_nearer_sides_than(&found) {
            Some("its sides are further apart")
        } else if self.has_nearer_values_than(&found) {
            Some("its worst value is further from the bound")
        } else if (fails_source_rows(failure) && is_greater_share(then, now)) || has_lost_most_rows(then, now) {
            Some("a greater share of the rows fails")
        } else if fails_by_every_row(failure.outcome()) && now.map(|(_, rows)| rows) > then.map(|(_, rows)| rows) {
            Some("more rows have those values")
        } else if anomaly.group.as_ref().is_some_and(|group| has_no_bound(group.excess, group.distances.as_deref()))
            && then != now
        {
            Some("it can't be measured, and its rows have changed")
        } else {
            None
        }
    }

    pub fn has_lost_most_rows(&self, outcome: &CheckOutcome) -> bool {
        has_lost_most_rows(self.details.failed_of, failed_of(outcome))
    }

    /// Whether a decision on it would name rows.
    pub fn can_name_rows(&self) -> bool {
        let lacks_rows = self.breaches.contains(&fingerprint::of_breach(&Breach::NoRows));
        let is_unmeasurable = self.excess == Some(f64::INFINITY) && !lacks_rows;
        self.details.has_rows || (self.details.group.is_none() && (self.rows > Some(0) || is_unmeasurable))
    }

    /// Of a metric that is 0 in `found`. Without its own value, only the same distance from the bound shows that.
    fn was_zero(&self, found: &Self) -> bool {
        let is_zero = |distances: &BTreeMap<String, Distance>| distances.values().all(|distance| distance.0 == 0.0);
        self.details.distances.as_ref().map_or(self.excess == found.excess, is_zero)
    }

    fn has_other_columns_than(&self, found: &Self) -> bool {
        let (Some(then), Some(now)) = (&self.details.columns, &found.details.columns) else { return false };
        !now.is_subset(then)
    }

    fn has_nearer_sides_than(&self, found: &Self) -> bool {
        let (Some(then), Some(now)) = (self.details.difference, found.details.difference) else { return false };
        let ((Distance(gap), Distance(share)), (Distance(new_gap), Distance(new_share))) = (then, now);
        // The noise in a difference is that of the sides, whose size is the gap over the share.
        is_further(gap, new_gap, Some(gap / share)) || is_further(share, new_share, Some(1.0))
    }

    fn has_nearer_values_than(&self, found: &Self) -> bool {
        let (Some(then), Some(now)) = (&self.details.distances, &found.details.distances) else { return false };
        now.iter().any(|(breach, now)| then.get(breach).is_none_or(|then| is_further(then.0, now.0, Some(then.0))))
    }
}

/// Among the breaches of an extent that is sealed.
fn seal() -> String {
    fingerprint::of_words(&["sealed"])
}

fn fails_source_rows(failure: &Failure) -> bool {
    failure
        .check
        .evidence
        .as_ref()
        .is_some_and(|evidence| matches!(evidence.rows.shape(), RowShape::Source | RowShape::Difference))
}

/// A count of values that must be 0, as dbt's `accepted_values` is, has a filter that keeps only bad rows.
fn fails_by_every_row(outcome: &CheckOutcome) -> bool {
    outcome.rule == "unique_count" && outcome.value.as_f64() == Some(outcome.excess)
}

/// `None` where a side has no number, or both are 0.
fn difference(sides: &Reconciled) -> Option<(Distance, Distance)> {
    let (source, target) = (sides.source_value.unmasked().as_f64()?, sides.target_value.unmasked().as_f64()?);
    let gap = (source - target).abs();
    let share = gap / source.abs().max(target.abs());
    share.is_finite().then_some((Distance(gap), Distance(share)))
}

fn faulty_columns(breaches: &[Breach]) -> Option<BTreeSet<String>> {
    let hash = |breach: &Breach| {
        let found = match breach {
            Breach::MissingColumn(_) | Breach::UnwantedColumn(_) => "",
            Breach::PartlyMissingColumn(_, found) | Breach::MistypedColumn(_, found) => found.as_str(),
            _ => return None,
        };
        Some(fingerprint::of_words(&[&fingerprint::of_breach(breach), found]))
    };
    let columns: BTreeSet<String> = breaches.iter().filter_map(hash).collect();
    (!columns.is_empty()).then_some(columns)
}

/// A metric's own value, signed so that greater is worse. Its distance from the bound would hide a worse value once the
/// bound is loosened, or where any change from 0 is infinite.
fn placed(outcome: &CheckOutcome, value: &Value, breaches: &[Breach]) -> Option<BTreeMap<String, Distance>> {
    let is_plain = !outcome.has_sensitive_measures && !outcome.rule.ends_with("reconciliation");
    let number =
        value.as_f64().or_else(|| Some(value.as_micros()? as f64)).filter(|number| is_plain && number.is_finite())?;
    let (side, distance) = match breaches {
        [Breach::Low] | [Breach::Low, Breach::ChangeToo] => ("low", -number),
        [Breach::High] | [Breach::High, Breach::ChangeToo] => ("high", number),
        _ => return None,
    };
    let name = fingerprint::of_words(&["value", side, outcome.rule, &outcome.fields.join(",").to_lowercase()]);
    Some(BTreeMap::from([(name, Distance(distance))]))
}

fn furthest_by_breach(distances: &[(Breach, f64)]) -> BTreeMap<String, Distance> {
    let mut furthest = BTreeMap::new();
    for (breach, distance) in distances {
        let known = furthest.entry(fingerprint::of_breach(breach)).or_insert(Distance(0.0));
        known.0 = known.0.max(Distance::new(*distance).0);
    }
    furthest
}

fn is_greater_share(then: Option<(u64, u64)>, now: Option<(u64, u64)>) -> bool {
    then.zip(now)
        .is_some_and(|(then, now)| u128::from(then.0) * u128::from(now.1) < u128::from(now.0) * u128::from(then.1))
}

/// Whether over half of the evaluated rows are gone, and the failed ones are a greater share of what is left.
fn has_lost_most_rows(then: Option<(u64, u64)>, now: Option<(u64, u64)>) -> bool {
    then.zip(now).is_some_and(|((_, then), (_, now))| then.saturating_sub(now) > now.max(FEW_ROWS))
        && is_greater_share(then, now)
}

fn lacks_a_load(breaches: &[Breach]) -> bool {
    breaches.iter().any(Breach::is_missing_load)
}

/// A sum is 0 also where its values were lost.
fn is_empty_sum(outcome: &CheckOutcome, value: &Value) -> bool {
    outcome.rule == "sum" && value.unmasked().as_f64() == Some(0.0)
}

fn has_no_bound(excess: f64, distances: Option<&[(Breach, f64)]>) -> bool {
    !excess.is_finite() || distances.unwrap_or_default().iter().any(|(_, distance)| !distance.is_finite())
}

fn failed_of(outcome: &CheckOutcome) -> Option<(u64, u64)> {
    outcome.failed_rows.zip(outcome.evaluated_rows)
}

/// `float` is the measured value where that is a float, whose last digits the order of the rows sways.
fn is_further(then: f64, now: f64, float: Option<f64>) -> bool {
    let noise = float.filter(|value| value.is_finite()).map_or(0.0, |value| value.abs().max(then) * 1e-12);
    now > then + noise
}

/// Whether nothing but the date tells this failure from tomorrow's.
fn holds_for_one_day(failure: &Failure, names_rows: bool) -> bool {
    let outcome = failure.outcome();
    let is_unbounded = has_no_bound(outcome.excess, outcome.distances.as_deref());
    // The hash of the evaluated rows says nothing of other datasets.
    let reads_others = failure.check.datasets.iter().any(|name| *name != outcome.dataset);
    lacks_a_load(&outcome.breaches)
        || is_empty_sum(outcome, &outcome.value)
        || (outcome.rule == "custom_sql"
            && outcome.value.unmasked().as_f64() == Some(0.0)
            && outcome.breaches == [Breach::Low])
        || (failure.is_unmeasurable() && reads_others)
        || (!names_rows && is_unbounded)
}

fn day_of(context: &Context) -> String {
    day_at(context.now).to_string()
}
