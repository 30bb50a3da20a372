//! The band in which a value is usual.

use super::fit::{Fit, Forecast};
use super::loads::Loads;
use super::robust::{deviation, median_of, recurring};
use super::series::{Cadence, Kind, MANY_ROWS, Sample, Scale};
use super::teaching::{after_launch, without_incidents, without_outages};

/// The fewest samples with rows that can teach anything.
const LEAST_SAMPLES: usize = 5;
/// So many samples are seldom all near the usual by chance.
const STEADY_SAMPLES: usize = 14;
/// Counts are often steadier than chance, as where a timetable sets them, but are given this much of its variance.
const LEAST_DISPERSION: f64 = 0.2;

/// On the scale of logarithms: a band that misses half a load, and the narrowest that may take its place.
const USELESS_REACH: f64 = std::f64::consts::LN_2;
const LEAST_REACH: f64 = 0.35;

/// Of the values that a field usually has, the loss of this share always matters.
const MOST_LOST: f64 = 0.75;

/// The distance from which a period is surely an incident.
const INCIDENT: f64 = 1.25;

/// A swing that recurs counts as this many standard deviations.
const SWING_DEVIATIONS: f64 = 2.5;

#[derive(Clone, Copy, Debug)]
pub struct Model {
    pub kind: Kind,
    /// How many standard deviations a value may stray.
    pub threshold: f64,
    /// A change that never matters, however flat the history: a fraction of the expected value.
    pub relative_slack: f64,
    /// The most that the relative slack can come to.
    pub slack_limit: f64,
    /// Whether a small count may be free of chance, as that of a field's categories is.
    pub can_be_fixed: bool,
    /// Whether it counts faults, so that going back up to an old level is no recovery.
    pub counts_faults: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band {
    pub low: f64,
    pub expected: f64,
    pub high: f64,
    /// How far the value lies from the expected one, as a multiple of the way to the band's edge.
    pub distance: f64,
}

impl Band {
    /// The distance from a band that has no width.
    pub const FARTHEST: f64 = 1000.0;

    pub fn is_unusual(&self) -> bool {
        self.distance > 1.0
    }
}

/// A band for each sample that has enough before it.
pub fn bands(samples: &[Sample], cadence: Cadence, model: &Model) -> Vec<Option<Band>> {
    let mut lessons: Option<(i64, Option<Lessons>)> = None;
    let mut incidents = Vec::new();
    // Periods without rows are judged by what came before the first of them, so a feed that stops never becomes usual.
    let mut silence = None;
    let mut missed_rows = 0.0;
    let band = |sample: &Sample| {
        // Hours are learned once a day.
        let of_day = if cadence == Cadence::Hourly { (sample.slot % 24) as i64 } else { 0 };
        let origin = (sample.step - of_day).min(silence.unwrap_or(i64::MAX));
        silence = silence.or(Some(sample.step)).filter(|_| sample.rows == 0.0);
        if lessons.as_ref().is_none_or(|(learned_at, ..)| *learned_at != origin) {
            let position = |step: i64| samples.partition_point(|sample| sample.step < step);
            let history = &samples[position(origin - cadence.window())..position(origin)];
            let history = without_incidents(&without_outages(history, cadence), &incidents, cadence, model.kind);
            lessons = Some((origin, Lessons::new(&history, origin, cadence, model)));
        }
        if sample.rows > 0.0 {
            missed_rows = 0.0;
        }
        let lessons = lessons.as_ref()?.1.as_ref()?;
        let lesson = lessons.for_judging(sample, model.kind);
        let band = lesson.band(sample, model);
        // A weekday may only have seemed idle, by chance.
        incidents.extend((band.distance > INCIDENT && !lesson.is_idle_at(sample)).then_some(sample.step));
        let Some(silent_for) = silence.map(|since| sample.step - since + 1) else { return Some(band) };
        missed_rows += band.expected;
        // Chance can empty one small period, but hardly several in a row, or one of a series that is always full.
        let is_too_long = missed_rows > model.threshold.powi(2) && silent_for > lesson.longest_silence;
        let is_stop = model.kind == Kind::Count && band.expected >= 1.0 && (lesson.is_steady || is_too_long);
        Some(if is_stop { Band { low: band.low.max(1.0), distance: band.distance.max(1.001), ..band } } else { band })
    };
    samples.iter().map(band).collect()
}

struct Lessons {
    whole: Lesson,
    /// Where the periods between the loads would blind the band.
    of_loads: Option<(Loads, Lesson)>,
}

impl Lessons {
    fn new(history: &[Sample], origin: i64, cadence: Cadence, model: &Model) -> Option<Self> {
        let whole = Lesson::best(history, origin, cadence, model)?;
        let is_needed = |loads: &Loads| whole.is_blind(model) || loads.are_outnumbered && !model.kind.grows_with_rows();
        let of_loads = Loads::among(history).filter(is_needed).and_then(|loads| {
            let own = Lesson::best(&loads.samples, origin, cadence, model).filter(|own| !own.is_blind(model))?;
            Some((loads, own))
        });
        Some(Self { whole, of_loads })
    }

    fn for_judging(&self, sample: &Sample, kind: Kind) -> &Lesson {
        let is_out_of_turn = |loads: &Loads| {
            self.whole.is_idle_at(sample) || kind.grows_with_rows() && loads.avoid(sample, self.whole.is_idle.len())
        };
        match &self.of_loads {
            Some((loads, own)) if loads.are_due_at(sample) => own,
            Some((loads, own)) if loads.could_include(sample) && !is_out_of_turn(loads) => own,
            _ => &self.whole,
        }
    }
}

/// What one stretch of history teaches.
struct Lesson {
    scale: Scale,
    fit: Fit,
    /// For each place in the cycle, whether it nearly never has rows.
    is_idle: Vec<bool>,
    /// The deviation of the errors, but not below what chance gives.
    error: f64,
    /// The variance of the errors that is not sampling noise.
    variance: f64,
    /// How much of the sampling noise that chance would give is there.
    dispersion: f64,
    usual_rows: f64,
    /// Widens the band while the errors are few.
    caution: f64,
    /// For each place in the cycle, how far down and up the value has gone again and again, whatever its deviation says.
    swings: Vec<[f64; 2]>,
    /// The range of the middle four fifths of the values.
    common: [f64; 2],
    /// For a value that keeps well to one side of 0, the nearest to 0 that its band may reach, however much it swings.
    floor: Option<f64>,
    /// The most periods in a row that had no rows.
    longest_silence: i64,
    /// Whether no period has fallen far below the usual rows.
    is_steady: bool,
}

impl Lesson {
    /// The first periods of a feed fit no trend that the later ones do, and would leave a band that catches nothing.
    fn best(history: &[Sample], origin: i64, cadence: Cadence, model: &Model) -> Option<Self> {
        let whole = Self::new(history, origin, cadence, model)?;
        let grown = after_launch(history, cadence);
        if grown.len() == history.len() || !whole.is_blind(model) {
            return Some(whole);
        }
        let fits_better = |own: &Self| matches!(own.scale, Scale::Log(_)) && 2.0 * own.error < whole.error;
        // So few periods, chosen for their fit, look steadier than they are.
        let widened = |own: Self| Self {
            variance: own.variance.max((LEAST_REACH / model.threshold / own.caution).powi(2)),
            ..own
        };
        Some(Self::new(grown, origin, cadence, model).filter(fits_better).map_or(whole, widened))
    }

    /// Whether its band would miss half a load.
    fn is_blind(&self, model: &Model) -> bool {
        matches!(self.scale, Scale::Log(_)) && model.threshold * self.caution * self.error >= USELESS_REACH
    }

    fn new(history: &[Sample], origin: i64, cadence: Cadence, model: &Model) -> Option<Self> {
        let span = origin - history.first()?.step;
        if span < cadence.least_history() || history.len() < LEAST_SAMPLES {
            return None;
        }
        let (scale, cycle) = (Scale::of(model.kind, history), cadence.cycle(span));
        let is_idle = idle_places(history, cycle);
        let busy = history.iter().filter(|sample| !is_idle[sample.slot % cycle]);
        let scaled: Vec<Sample> = busy.map(|sample| Sample { value: scale.forward(sample.value), ..*sample }).collect();
        let fit = Fit::new(&scaled, origin, cycle, cadence.level_span());
        let usual_rows = median_of(scaled.iter().map(|sample| sample.rows));
        let errors =
            fit.errors.iter().map(|(index, error)| error / thinness(model.kind, usual_rows, scaled[*index].rows));
        let errors: Vec<f64> = errors.collect();
        let usual_noise =
            median_of(scaled.iter().map(|sample| sampling_variance(model.kind, sample.value, sample.rows)));
        let observed = deviation(&errors, (usual_noise * LEAST_DISPERSION).sqrt()).powi(2);
        let is_large_count = model.kind == Kind::Count && usual_noise < 0.1;
        let mut dispersion =
            if is_large_count { (1.5 * observed / usual_noise).clamp(LEAST_DISPERSION, 1.0) } else { 1.0 };
        let usual = median_of(scaled.iter().map(|sample| sample.value));
        let strays = scaled.iter().filter(|sample| sample.value != usual).count();
        if model.can_be_fixed && scaled.len() >= STEADY_SAMPLES && 20 * strays <= scaled.len() {
            dispersion = 0.0;
        }
        // The first term of Student's t, for a deviation that is itself estimated.
        let caution = (1.0 + (model.threshold.powi(2) + 1.0) / (4.0 * errors.len().max(1) as f64)).min(2.0);
        let variance = (observed - dispersion * usual_noise).max(0.0);
        let largest = largest_swing(model.kind, scale, &scaled, usual_rows);
        let swings_of = |errors: &[f64]| [-1.0, 1.0].map(|side| recurring(errors, side, largest));
        let mut swings = vec![swings_of(&errors); cycle];
        if let (Kind::Sum, Scale::Log(_), true) = (model.kind, scale, usual_rows >= MANY_ROWS) {
            // A batch that comes on some Fridays says nothing of Mondays.
            let per_row = |sample: &Sample| sample.value - sample.rows.max(1.0).ln();
            let (usual, all) = (median_of(scaled.iter().map(per_row)), swings[0]);
            let is_by_rows = |(index, error): &(usize, f64)| {
                error.abs() > USELESS_REACH && 2.0 * (per_row(&scaled[*index]) - usual).abs() < error.abs()
            };
            swings.fill(swings_of(&Vec::from_iter(
                fit.errors.iter().map(|own| if is_by_rows(own) { 0.0 } else { own.1 }),
            )));
            fit.errors
                .iter()
                .filter(|own| is_by_rows(own))
                .for_each(|(index, _)| swings[scaled[*index].slot % cycle] = all);
        }
        let mut values =
            Vec::from_iter(history.iter().filter(|_| model.kind == Kind::Extreme).map(|sample| sample.value));
        values.sort_unstable_by(f64::total_cmp);
        let common = [values.len() / 10, values.len().saturating_sub(1 + values.len() / 10)]
            .map(|at| values.get(at).copied().unwrap_or_default());
        let silences = history.split(|sample| sample.rows > 0.0);
        let longest_silence = silences.map(<[Sample]>::len).max().unwrap_or(0) as i64;
        let is_steady = scaled.len() >= STEADY_SAMPLES
            && scaled.iter().all(|sample| sample.rows > 0.0 && sample.rows >= 0.75 * usual_rows);
        Some(Self {
            scale,
            fit,
            is_idle,
            error: observed.max(usual_noise * LEAST_DISPERSION).sqrt(),
            variance,
            dispersion,
            usual_rows,
            caution,
            swings,
            common,
            floor: floor(&scaled).filter(|_| scale == Scale::Linear && usual_rows >= MANY_ROWS),
            longest_silence,
            is_steady,
        })
    }

    fn is_idle_at(&self, sample: &Sample) -> bool {
        self.is_idle[sample.slot % self.is_idle.len()]
    }

    fn band(&self, sample: &Sample, model: &Model) -> Band {
        let scale = self.scale;
        let is_idle = self.is_idle_at(sample);
        let Forecast { expected, latest, overall } =
            if is_idle { Forecast::exactly(scale.forward(0.0)) } else { self.fit.forecast(sample.step, sample.slot) };
        let natural = self.variance.sqrt() * thinness(model.kind, self.usual_rows, sample.rows);
        let reach = |from: f64, side: f64| {
            let chance = self.sampling_reach(model, from, side * model.threshold, sample.rows);
            let swing = self.swings[sample.slot % self.swings.len()][usize::from(side > 0.0)] * model.threshold
                / SWING_DEVIATIONS;
            let edge = scale.back(from + side * chance.hypot(model.threshold * self.caution * natural).max(swing));
            let edge = self
                .floor
                .filter(|floor| side * floor < 0.0)
                .map_or(edge, |floor| side * (side * edge).min(side * floor));
            let from = scale.back(from);
            let slack = sample.slack.max((model.relative_slack * from.abs()).min(model.slack_limit));
            // A change by a factor reaches less far down than up.
            let slack =
                if side < 0.0 && matches!(scale, Scale::Log(_)) { slack / (1.0 + model.relative_slack) } else { slack };
            // A field that is mostly NULL anyway can still lose the values that it has.
            let is_loss = side > 0.0 && model.counts_faults && scale == Scale::Arcsine;
            let slack = if is_loss { slack.min(MOST_LOST * (1.0 - from)) } else { slack };
            side * (side * edge).max(side * from + slack)
        };
        let [latest, overall] = [latest, overall].map(|[least, greatest]| (reach(least, -1.0), reach(greatest, 1.0)));
        // After a lasting change the old level is usual too, but what lies far from both is not.
        let is_between = sample.value > latest.1.min(overall.1) && sample.value < latest.0.max(overall.0);
        // A count of faults also falls and rises with the rows.
        let has_fallen = model.kind == Kind::Share || 10.0 * scale.back(expected) < overall.0;
        let is_mended = model.counts_faults && has_fallen && overall.0 > latest.1;
        let (mut low, mut high) = if self.fit.is_settled && (is_between || is_mended) {
            latest
        } else {
            (latest.0.min(overall.0), latest.1.max(overall.1))
        };
        match model.kind {
            Kind::Count => (low, high) = (low.max(0.0).round(), high.round()),
            Kind::Share => (low, high) = (low.max(0.0), high.min(1.0)),
            Kind::Size => low = low.max(0.0),
            // Without rows a sum is 0, which says nothing of the size that one row could give it.
            Kind::Sum if is_idle => {
                high = high.max(scale.back(self.fit.forecast(sample.step, sample.slot).expected) / 10.0)
            }
            // An extreme jumps between a few values, in which a trend or a cycle is only chance.
            Kind::Extreme => (low, high) = (low.min(self.common[0]), high.max(self.common[1])),
            Kind::Sum | Kind::Level => {}
        }
        let expected = scale.back(expected).max(low).min(high);
        Band { low, expected, high, distance: self.distance(sample.value, [low, expected, high]) }
    }

    /// On the scale, how far chance alone takes a value in this many standard deviations, up or down.
    fn sampling_reach(&self, model: &Model, from: f64, deviations: f64, rows: f64) -> f64 {
        let deviations = deviations * self.dispersion.sqrt();
        if model.kind != Kind::Count {
            return deviations * sampling_variance(model.kind, from, rows).sqrt();
        }
        // The square root of a count has the deviation 1/2, however small the count is.
        let root = (self.scale.back(from) + 0.375).sqrt() + deviations / 2.0;
        self.scale.forward((root.max(0.0).powi(2) - 0.375).max(0.0)) - from
    }

    fn distance(&self, value: f64, [low, expected, high]: [f64; 3]) -> f64 {
        let edge = if value < expected { low } else { high };
        let from_expected = |point: f64| (self.scale.forward(point) - self.scale.forward(expected)).abs();
        let distance = (from_expected(value) / from_expected(edge)).min(Band::FARTHEST);
        // The band as it is shown decides, and float error at its edge does not.
        let is_outside = (value < low || value > high) && (value - edge).abs() > 1e-9 * edge.abs().max(1e-3);
        match is_outside {
            true => distance.max(1.001),
            false if value == expected => 0.0,
            false => distance.min(1.0),
        }
    }
}

/// On the scale. Rows that go missing every other week are still missing, and so is most of a field, or its unit.
fn largest_swing(kind: Kind, scale: Scale, scaled: &[Sample], usual_rows: f64) -> f64 {
    let values = || scaled.iter().map(|sample| sample.value);
    match (kind, scale) {
        (Kind::Count, _) => 0.0,
        (_, Scale::Arcsine) => scale.forward(0.7),
        (Kind::Size, Scale::Log(_)) => std::f64::consts::LN_10,
        _ if usual_rows < MANY_ROWS => f64::INFINITY,
        (Kind::Sum, Scale::Log(_)) => std::f64::consts::LN_10,
        (Kind::Level, _) if values().all(|value| value > 0.0) => 9.0 * median_of(values()),
        _ => f64::INFINITY,
    }
}

/// A tenth of its low values, where those are at least a quarter of the usual one. Skewed amounts swing far up and
/// little down, so a band that reaches as far both ways would take in 0.
fn floor(samples: &[Sample]) -> Option<f64> {
    let usual = median_of(samples.iter().map(|sample| sample.value));
    let mut ratios = Vec::from_iter(samples.iter().map(|sample| sample.value / usual));
    if usual == 0.0 || samples.len() < STEADY_SAMPLES {
        return None;
    }
    let (_, low, _) = ratios.select_nth_unstable_by(samples.len() / 20, f64::total_cmp);
    (*low >= 0.25).then_some(*low * usual / 10.0)
}

/// A place is idle when three in four of its samples have no rows, while others are not.
fn idle_places(history: &[Sample], cycle: usize) -> Vec<bool> {
    let mut counts = vec![(0, 0); cycle];
    for sample in history {
        let (empty, all) = &mut counts[sample.slot % cycle];
        (*empty, *all) = (*empty + usize::from(sample.rows == 0.0), *all + 1);
    }
    let is_idle: Vec<bool> = counts.iter().map(|(empty, all)| *all > 0 && 4 * empty >= 3 * all).collect();
    if is_idle.iter().all(|idle| *idle) { vec![false; cycle] } else { is_idle }
}

/// On the scale, for a scaled value.
fn sampling_variance(kind: Kind, scaled: f64, rows: f64) -> f64 {
    match kind {
        Kind::Count => (-scaled).exp().min(1.0),
        Kind::Share => 0.25 / rows.max(1.0),
        Kind::Sum | Kind::Size | Kind::Level | Kind::Extreme => 0.0,
    }
}

/// How much noisier than usual an average of so few rows is.
fn thinness(kind: Kind, usual_rows: f64, rows: f64) -> f64 {
    if matches!(kind, Kind::Size | Kind::Level) { (usual_rows / rows.max(1.0)).max(1.0).sqrt() } else { 1.0 }
}
