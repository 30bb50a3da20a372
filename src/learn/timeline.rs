//! The periods or runs of one group, on which any number of series can be judged.

use chrono::NaiveDateTime;

use super::band::{Band, Model, bands};
use super::series::{Cadence, Kind, Sample};

pub struct Timeline {
    pub cadence: Cadence,
    /// In order.
    pub moments: Vec<Moment>,
    pub sensitivity: Sensitivity,
    /// Whether it is one of several groups, which together have more chances to stray.
    pub is_one_of_many: bool,
}

/// A period, or a run.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub step: i64,
    pub slot: usize,
    /// Against the average period.
    pub length: f64,
    /// On the clocks of the dataset's zone.
    pub start: NaiveDateTime,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Teaches,
    Judged,
    /// It has not ended, so it is judged only on what does not grow with its rows.
    Unfinished,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sensitivity {
    Low,
    #[default]
    Normal,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measured {
    pub value: f64,
    /// How many rows it was measured on.
    pub rows: f64,
    /// A change of this much never matters.
    pub slack: f64,
}

impl Kind {
    pub fn grows_with_rows(self) -> bool {
        matches!(self, Self::Count | Self::Sum | Self::Extreme)
    }
}

impl Role {
    pub fn is_judged_on(self, kind: Kind) -> bool {
        self == Self::Judged || self == Self::Unfinished && !kind.grows_with_rows()
    }
}

impl Timeline {
    /// Whether the later of these two moments comes so soon after the earlier that it may only repeat it.
    pub fn could_be_retry(&self, earlier: usize, later: usize) -> bool {
        const HOURS: i64 = 18;
        (self.moments[later].start - self.moments[earlier].start).num_hours() < HOURS
    }

    /// For each moment that has a finite value and enough history.
    pub fn bands(&self, model: Model, measured: impl Fn(usize) -> Option<Measured>) -> Vec<Option<Band>> {
        let width = match self.sensitivity {
            Sensitivity::Low => 1.5,
            Sensitivity::Normal => 1.0,
            Sensitivity::High => 0.7,
        };
        let model = Model {
            threshold: width * (model.threshold + if self.is_one_of_many { 0.7 } else { 0.0 }),
            relative_slack: width * model.relative_slack,
            slack_limit: width * model.slack_limit,
            ..model
        };
        let length = |moment: &Moment| if matches!(model.kind, Kind::Count | Kind::Sum) { moment.length } else { 1.0 };
        let sample = |(index, moment): (usize, &Moment)| {
            let is_partial = moment.role == Role::Unfinished && model.kind.grows_with_rows();
            let Measured { value, rows, slack } = measured(index).filter(|it| it.value.is_finite() && !is_partial)?;
            Some((
                index,
                Sample {
                    step: moment.step,
                    slot: moment.slot,
                    value: value / length(moment),
                    rows,
                    slack: width * slack,
                },
            ))
        };
        let (positions, samples): (Vec<usize>, Vec<Sample>) =
            self.moments.iter().enumerate().filter_map(sample).unzip();
        let mut all = vec![None; self.moments.len()];
        for (position, band) in positions.into_iter().zip(bands(&samples, self.cadence, &model)) {
            let length = length(&self.moments[position]);
            all[position] = band.map(|band| Band {
                low: band.low * length,
                expected: band.expected * length,
                high: band.high * length,
                ..band
            });
        }
        all
    }
}
