//! YAML files: a tree with lines, typed reading of its values, and the description of a format's keys.

mod item;
pub mod keys;
mod tree;

pub use item::Item;
pub use keys::{Key, Shape};
pub use tree::*;
