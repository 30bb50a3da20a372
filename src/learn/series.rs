//! A series of numbers, and the scale on which each kind of number varies evenly.

/// With so many rows in a period, neither an empty one nor a tenfold one comes by chance.
pub const MANY_ROWS: f64 = 20.0;

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Counts periods. It ascends, and skips those of which nothing is known.
    pub step: i64,
    /// Its place in the week: the weekday, or for hours 24 times the weekday and the hour.
    pub slot: usize,
    pub value: f64,
    /// How many rows the value was measured on.
    pub rows: f64,
    /// A change of this much never matters.
    pub slack: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Of rows or values. It changes by factors, and a small one is noisy.
    Count,
    /// From 0 to 1.
    Share,
    /// It grows with the rows, and can be negative.
    Sum,
    /// It changes by factors, and is never negative: a deviation, or a typical size.
    Size,
    Level,
    /// A minimum or a maximum.
    Extreme,
}

/// How often a series has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cadence {
    Hourly,
    Daily,
    /// Weeks, months or irregular runs, in which no cycle is looked for.
    Plain,
}

impl Cadence {
    /// The earlier periods that teach.
    pub fn window(self) -> i64 {
        match self {
            Self::Hourly => 4 * 168,
            Self::Daily => 56,
            Self::Plain => 36,
        }
    }

    /// The periods before the first that can be judged.
    pub fn least_history(self) -> i64 {
        match self {
            Self::Hourly => 72,
            Self::Daily | Self::Plain => 7,
        }
    }

    /// The latest periods, whose median is the level. A change that lasts for most of them has become usual.
    pub fn level_span(self) -> usize {
        match self {
            Self::Hourly => 73,
            Self::Daily => 13,
            Self::Plain => 7,
        }
    }

    /// So many periods in a row without any rows are no weekend.
    pub fn shortest_outage(self) -> usize {
        match self {
            Self::Hourly => 72,
            Self::Daily => 7,
            Self::Plain => 4,
        }
    }

    /// The steps after which a pattern repeats. Hours need two weeks to tell one weekday from another.
    pub fn cycle(self, history: i64) -> usize {
        match self {
            Self::Hourly if history < 2 * 168 => 24,
            Self::Hourly => 168,
            Self::Daily => 7,
            Self::Plain => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Linear,
    /// Of the value plus this.
    Log(f64),
    /// On it, the sampling noise of a share depends on the rows alone.
    Arcsine,
}

impl Scale {
    pub fn of(kind: Kind, history: &[Sample]) -> Self {
        let with_rows = || history.iter().filter(|sample| sample.rows > 0.0).map(|sample| sample.value);
        let typical = || super::robust::median_of(with_rows());
        // A few periods that lost their values must not cost the others their scale.
        let is_positive = || {
            let lost = history.iter().filter(|sample| sample.value == 0.0 && sample.rows >= MANY_ROWS).count();
            with_rows().filter(|value| *value <= 0.0).count() <= lost.min(with_rows().count() / 10).min(3)
        };
        match kind {
            Kind::Count => Self::Log(1.0),
            Kind::Share => Self::Arcsine,
            Kind::Sum | Kind::Extreme if is_positive() && typical() > 0.0 => Self::Log(typical() / 100.0),
            Kind::Size if typical() > 0.0 => Self::Log(typical() / 100.0),
            Kind::Sum | Kind::Size | Kind::Level | Kind::Extreme => Self::Linear,
        }
    }

    pub fn forward(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log(offset) => (value + offset).max(offset / 1000.0).ln(),
            Self::Arcsine => value.clamp(0.0, 1.0).sqrt().asin(),
        }
    }

    pub fn back(self, scaled: f64) -> f64 {
        match self {
            Self::Linear => scaled,
            Self::Log(offset) => (scaled.exp() - offset).max(0.0),
            Self::Arcsine => scaled.clamp(0.0, std::f64::consts::FRAC_PI_2).sin().powi(2),
        }
    }
}
