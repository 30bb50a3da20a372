//! Holds each of `monitor`'s numbers against its usual band, and words those that stray.

use std::collections::HashMap;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::copies;
use super::gauge::{Gauge, LEVEL, Words};
use super::mix::{self, Mix, Shift};
use super::plan::{MixGauge, Monitor};
use super::profile::Profile;
use crate::learn::{Band, Cadence, Kind, Measured, Model, Role, Timeline, median_of};
use crate::outcome::{Breach, CellTest, Limits, Point, Series, Signal};
use crate::plan::Value;
use crate::rules::metric::approximate;
use crate::rules::verdict::{Judgement, Verdict};
use crate::text::counted;

/// A signal in one moment, with what tells it from all others for a decision.
type Found = (usize, Signal, String);

/// What one gauge or mix found. Its series have no periods or group yet.
#[derive(Default)]
struct Findings {
    signals: Vec<Found>,
    series: Vec<Series>,
    /// For each moment.
    was_judged: Vec<bool>,
}

impl Monitor {
    /// How many periods before those that teach are needed too.
    pub fn extra_history(cadence: Cadence) -> i64 {
        mix::reach(cadence)
    }

    /// A judgement for each moment, then the series of the volume and of each signal that was found.
    pub fn judge(&self, timeline: &Timeline, profiles: &[Profile]) -> (Vec<Judgement>, Vec<Series>) {
        let of_gauges =
            self.gauges.par_iter().enumerate().map(|(index, gauge)| self.judge_gauge(gauge, index, timeline, profiles));
        let of_mixes =
            self.mixes.par_iter().enumerate().map(|(index, gauge)| self.judge_mix(gauge, index, timeline, profiles));
        let findings: Vec<Findings> = of_gauges.chain(of_mixes).collect();
        let mut found = vec![Vec::new(); profiles.len()];
        for (index, signal, identity) in findings.iter().flat_map(|findings| &findings.signals) {
            let mix = self.mixes.iter().position(|gauge| Some(&gauge.field.name) == signal.field.as_ref());
            let is_by_design = mix.is_some_and(|mix| {
                let mixes = mixes_at(profiles, mix);
                match signal.name {
                    "nulls" => false,
                    "new_value" | "vanished_value" | "mix"
                        if mix::changes_each_period(&timeline.moments, &mixes, *index) =>
                    {
                        true
                    }
                    _ => mix::names_its_period(&timeline.moments, &mixes, *index),
                }
            });
            if !is_by_design {
                found[*index].push((signal.clone(), identity.clone()));
            }
        }
        self.unusual_copies(timeline, profiles).into_iter().for_each(|index| found[index].insert(0, copies::signal()));
        let mut series: Vec<Series> = findings.iter().flat_map(|findings| findings.series.clone()).collect();
        for one in &mut series {
            for (point, found) in one.points.iter_mut().zip(&found).filter(|(point, _)| point.passed == Some(false)) {
                point.passed =
                    Some(!found.iter().any(|(signal, _)| one.signal == Some((signal.name, signal.field.clone()))));
            }
        }
        series.retain(|one| {
            one.signal == Some(("volume", None)) || one.points.iter().any(|point| point.passed == Some(false))
        });
        let judgement = |(index, mut found): (usize, Vec<(Signal, String)>)| {
            if timeline.moments[index].role == Role::Teaches {
                return Judgement::default();
            }
            let lately = &profiles[index.saturating_sub(timeline.cadence.level_span())..index];
            found.extend(self.changed_columns(lately, &profiles[index]));
            let was_judged = findings.iter().any(|findings| findings.was_judged[index]);
            let is_unfinished = timeline.moments[index].role == Role::Unfinished && profiles[index].rows == 0;
            let verdict = (was_judged || !found.is_empty()).then(|| verdict(found));
            Judgement { verdict, lacks_history: !was_judged && !is_unfinished, ..Judgement::default() }
        };
        (found.into_iter().enumerate().map(judgement).collect(), series)
    }

    /// A wide table has more gauges that could stray by chance.
    fn for_width(&self, model: Model) -> Model {
        const USUAL_GAUGES: f64 = 150.0;
        let more = 2.0 * (self.gauges.len() as f64 / USUAL_GAUGES).max(1.0).ln();
        if model.kind == Kind::Count {
            model
        } else {
            Model { threshold: (model.threshold.powi(2) + more).sqrt(), ..model }
        }
    }

    fn judge_gauge(&self, gauge: &Gauge, position: usize, timeline: &Timeline, profiles: &[Profile]) -> Findings {
        let own_reading = |index: usize| profiles[index].readings[position];
        // A wild value raises the period's own deviation, and must not be let through for that.
        let reading = |index: usize| {
            let own = own_reading(index)?;
            let earlier = (index.saturating_sub(timeline.cadence.level_span())..index).filter_map(own_reading);
            let is_by_deviation = gauge.model.kind == Kind::Level && own.slack > 0.0;
            Some(Measured {
                slack: if is_by_deviation { own.slack.min(median_of(earlier.map(|it| it.slack))) } else { own.slack },
                ..own
            })
        };
        let bands = timeline.bands(self.for_width(gauge.model), reading);
        let factor = if gauge.model.kind == Kind::Share { 100.0 } else { 1.0 };
        let mut findings = Findings::default();
        let mut points = Vec::new();
        for (index, band) in bands.iter().enumerate() {
            let judged =
                band.zip(reading(index)).filter(|_| timeline.moments[index].role.is_judged_on(gauge.model.kind));
            let limits = band.map(|band| limits(band, factor, gauge.only_rises)).unwrap_or_default();
            let unusual =
                judged.filter(|(band, own)| band.is_unusual() && (own.value > band.expected || !gauge.only_rises));
            let unusual = unusual.filter(|(band, own)| match gauge.signal {
                "level" => !is_counter(timeline, index, own_reading),
                // A running number gains a digit now and then.
                "length" => !(0.0..1.05).contains(&(own.value - band.expected)),
                _ => true,
            });
            if let Some((band, own)) = unusual {
                let is_high = own.value > band.expected;
                let signal = gauge_signal(gauge, own.value * factor, limits, band.distance, is_high);
                let identity = format!("{} {is_high} {}", gauge.signal, signal.field.as_deref().unwrap_or_default());
                findings.signals.push((index, signal, identity));
            }
            let value = match reading(index) {
                Some(Measured { value, .. }) if gauge.model.kind == Kind::Count => Value::count(value as u64),
                other => other.map_or(Value::Null, |own| Value::Float(own.value * factor)),
            };
            points.push(Point {
                period: None,
                value,
                limits,
                rows: profiles[index].rows,
                passed: judged.map(|_| unusual.is_none()),
            });
            findings.was_judged.push(judged.is_some());
        }
        if gauge.signal == "volume" || !findings.signals.is_empty() {
            let field = gauge.field.as_ref().map(|(_, name)| name.clone());
            let subject = match gauge.words {
                Words::Share(words) => format!("The share of {} that {words}", whole(field.as_deref())),
                Words::Amount(noun, _) => amount(noun, field.as_deref()),
            };
            findings.series.push(Series {
                group: Vec::new(),
                signal: Some((gauge.signal, field)),
                subject,
                is_percentage: factor > 1.0,
                points,
            });
        }
        findings
    }

    fn judge_mix(&self, gauge: &MixGauge, position: usize, timeline: &Timeline, profiles: &[Profile]) -> Findings {
        let mixes = mixes_at(profiles, position);
        let shifts = mix::shifts(timeline, &mixes);
        let bands = timeline.bands(self.for_width(LEVEL), |index| Some(shifts[index].as_ref()?[0].size));
        let judged = |index: usize| {
            bands[index].zip(shifts[index].as_ref()).filter(|_| timeline.moments[index].role != Role::Teaches)
        };
        let mut findings = Findings {
            was_judged: (0..profiles.len()).map(|index| judged(index).is_some()).collect(),
            ..Findings::default()
        };
        // For each value with a signal, the limits in the moments that have it.
        let mut charted: IndexMap<(&'static str, &Value), HashMap<usize, Limits>> = IndexMap::new();
        for (index, (band, shifts)) in (0..profiles.len()).filter_map(|index| Some((index, judged(index)?))) {
            let largest = shifts[0].size.value;
            let has_moved = |shift: &&Shift| {
                band.is_unusual() && largest >= band.expected && shift.size.value >= band.high.min(largest)
            };
            let moved = shifts.iter().filter(has_moved).map(|shift| {
                let signal = mix_signal(gauge, shift, band);
                (
                    Signal { strength: signal.strength * (shift.size.value / largest), ..signal },
                    &shift.value,
                    shift.share > shift.usual_share,
                )
            });
            let mut moved = Vec::from_iter(moved);
            for (value, share) in mix::missed_at_their_time(timeline, &mixes, index) {
                moved.extend(
                    moved
                        .iter()
                        .all(|(_, own, _)| *own != value)
                        .then(|| (missed_signal(gauge, value, share), value, false)),
                );
            }
            for (signal, value, has_risen) in moved {
                charted.entry((signal.name, value)).or_default().insert(index, signal.limits);
                let identity = format!("mix {has_risen} {} {}", value.quoted(), gauge.field.name);
                findings.signals.push((index, signal, identity));
            }
        }
        for ((name, value), limits) in charted {
            let point = |index: usize| {
                let share = mixes[index].map(|mix| 100.0 * mix.shares.get(value).copied().unwrap_or(0.0));
                Point {
                    period: None,
                    value: share.map_or(Value::Null, Value::Float),
                    limits: limits.get(&index).copied().unwrap_or_default(),
                    rows: profiles[index].rows,
                    passed: judged(index).map(|_| !limits.contains_key(&index)),
                }
            };
            let (field, points) = (&gauge.field.name, (0..profiles.len()).map(point).collect());
            let subject = format!("The share of '{field}' that is {}", value.quoted());
            findings.series.push(Series {
                group: Vec::new(),
                signal: Some((name, Some(field.clone()))),
                subject,
                is_percentage: true,
                points,
            });
        }
        findings
    }
}

/// Whether an average has risen in every period up to this one, as that of an id does. How far it rises follows the volume.
fn is_counter(timeline: &Timeline, index: usize, reading: impl Fn(usize) -> Option<Measured>) -> bool {
    let oldest = timeline.moments[index].step - timeline.cadence.window();
    let readings = (timeline.moments.partition_point(|moment| moment.step < oldest)..=index).filter_map(reading);
    // The values of one period, whose deviation is its slack, lie above those of the period before.
    Vec::from_iter(readings).windows(2).all(|pair| pair[1].value - pair[0].value > pair[0].slack)
}

fn mixes_at(profiles: &[Profile], position: usize) -> Vec<Option<&Mix>> {
    profiles.iter().map(|profile| profile.mixes[position].as_ref()).collect()
}

fn limits(band: Band, factor: f64, only_rises: bool) -> Limits {
    Limits { low: Some(if only_rises { 0.0 } else { band.low * factor }), high: Some(band.high * factor) }
}

fn whole(field: Option<&str>) -> String {
    field.map_or("the rows".to_owned(), |name| format!("'{name}'"))
}

fn amount(noun: &str, field: Option<&str>) -> String {
    format!("The {noun}{}", field.map(|name| format!(" of '{name}'")).unwrap_or_default())
}

/// The value, and the end of a sentence that says what is usual.
fn figures(value: f64, limits: Limits, unit: &str) -> (String, String) {
    let (low, high) = (limits.low.unwrap_or(value), limits.high.unwrap_or(value));
    let nearest = (value - low).abs().min((value - high).abs());
    let show = |number: f64| format!("{}{unit}", approximate(number, (high - low).min(10.0 * nearest)));
    let range = if show(low) == show(high) { show(low) } else { format!("{} to {}", show(low), show(high)) };
    (format!("{}{unit}", approximate(value, (10.0 * nearest).min(value.abs()))), format!(", where {range} is usual"))
}

fn gauge_signal(gauge: &Gauge, value: f64, limits: Limits, strength: f64, is_high: bool) -> Signal {
    let field = gauge.field.as_ref().map(|(_, name)| name.as_str());
    let message = match gauge.words {
        Words::Share(words) => {
            let (value, usual) = figures(value, limits, "%");
            format!("{value} of {} {words}{usual}", whole(field))
        }
        Words::Amount(noun, unit) => {
            let (value, usual) = figures(value, limits, unit);
            format!("{} is {value}{usual}", amount(noun, field))
        }
    };
    // Where a share has fallen, the cells at fault are the others.
    let at_fault = |test: &CellTest| {
        if is_high || gauge.model.kind != Kind::Share { test.clone() } else { CellTest::Not(Box::new(test.clone())) }
    };
    let cells = gauge.field.as_ref().map(|(position, _)| *position).zip(gauge.cells.as_ref().map(at_fault));
    Signal { name: gauge.signal, field: field.map(str::to_owned), value, limits, message, strength, cells }
}

fn mix_signal(gauge: &MixGauge, shift: &Shift, band: Band) -> Signal {
    let [low, high] =
        [-band.high, band.high].map(|reach| Some(100.0 * mix::share_at(mix::angle(shift.usual_share) + reach)));
    let (limits, value, field) = (Limits { low, high }, 100.0 * shift.share, &gauge.field.name);
    let ((shown, usual), quoted) = (figures(value, limits, "%"), shift.value.quoted());
    let (name, message) = match shift.share {
        0.0 => ("vanished_value", format!("No '{field}' is {quoted}{usual}")),
        _ if shift.is_new => ("new_value", format!("{shown} of '{field}' is {quoted}, which is new")),
        _ => ("mix", format!("{shown} of '{field}' is {quoted}{usual}")),
    };
    let cells = (shift.share > shift.usual_share).then(|| (gauge.position, CellTest::having(&shift.value)));
    Signal { name, field: Some(field.clone()), value, limits, message, strength: band.distance, cells }
}

fn missed_signal(gauge: &MixGauge, value: &Value, least_share: f64) -> Signal {
    let (field, low) = (&gauge.field.name, 100.0 * least_share);
    let message = format!(
        "No '{field}' is {}, where {}% or more were at this time of the last weeks",
        value.quoted(),
        approximate(low, low)
    );
    let limits = Limits { low: Some(low), high: None };
    let strength = 1.0 + mix::angle(least_share) / mix::SLACK;
    Signal { name: "vanished_value", field: Some(field.clone()), value: 0.0, limits, message, strength, cells: None }
}

fn verdict(mut found: Vec<(Signal, String)>) -> Verdict {
    found.sort_by(|(a, _), (b, _)| b.strength.total_cmp(&a.strength));
    let (signals, breaches): (Vec<Signal>, Vec<Breach>) =
        found.into_iter().map(|(signal, identity)| (signal, Breach::Signal(identity))).unzip();
    let message = match &signals[..] {
        [] => String::new(),
        [only] => only.message.clone(),
        [first, others @ ..] => format!("{}, and {}", first.message, counted(others.len() as u64, "more signal")),
    };
    let excess = signals.first().map(|strongest| strongest.strength);
    Verdict { value: Value::count(signals.len() as u64), excess, breaches, message, signals, ..Verdict::default() }
}
