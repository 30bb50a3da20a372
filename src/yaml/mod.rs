//! YAML files: reading them as a tree with lines, typed values, a format's keys, writing and editing.

mod edit;
mod emit;
mod file;
mod item;
pub mod keys;
mod node;
mod parse;
mod scalar;
mod span;

pub use edit::{Edit, Step, edited, item_text};
pub use emit::{Emitter, Yaml};
pub use file::read;
pub use item::Item;
pub use keys::{Key, Shape};
pub use node::{Content, Kind, MapEntry, Node};
pub use parse::{RepeatedKeys, parse, parse_with};
