//! `monitor`: many numbers about each period, each held against what is usual for it.

mod columns;
mod copies;
mod gauge;
mod mix;
mod plan;
mod profile;
mod rule;
mod signals;

pub use plan::Monitor;
pub use rule::MONITOR;
