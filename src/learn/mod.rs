//! What is usual for a series of numbers, learned from its earlier values alone. It is plain arithmetic, and knows
//! nothing of checks or data. docs/monitoring.md states the method and its limits.

mod band;
mod fit;
mod loads;
mod robust;
mod series;
mod teaching;
#[cfg(test)]
mod tests;
mod timeline;

pub use band::{Band, Model};
pub use robust::median_of;
pub use series::{Cadence, Kind};
pub use timeline::{Measured, Moment, Role, Sensitivity, Timeline};
