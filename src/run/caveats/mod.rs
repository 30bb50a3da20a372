//! Why a check that passes may not have looked at what its author had in mind. Some reasons show in its plan. The
//! others are rows that must be there or must not, which the run then asks for.

pub mod dialect;
pub mod dropped_offsets;
mod expected;
mod lineage;
pub mod local_times;
mod lost_values;
pub mod midnight;
pub mod near_keys;
pub mod near_misses;
pub mod null_words;
pub mod other_data;
pub mod spellings;
mod tested;
pub mod variables;

pub use expected::{Expected, changes_past_the_filter};
pub use tested::{Tested, failures_without_time};
