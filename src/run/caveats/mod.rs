//! Why a check that passes may not have looked at what its author had in mind. Some reasons show in its plan. The
//! others are rows that must be there or must not, which the run then asks for.

pub mod dialect;
mod dropped_offsets;
mod empty_parts;
mod expected;
mod lineage;
mod local_times;
mod lost_values;
mod midnight;
mod near_filters;
mod near_keys;
mod near_misses;
mod null_words;
mod other_data;
mod review;
mod spellings;
mod tested;
mod timeless;
mod variables;

pub use empty_parts::empty_parts;
pub use expected::{Expected, changes_past_the_filter};
pub use near_filters::SeenPartitions;
pub use review::Review;
pub use tested::Tested;
pub use timeless::differences_without_time;
