//! What lies inside nested columns, which the engine holds as JSON text: their members, and a row for each element.

mod extract;
mod members;
mod survey;
mod unnest;

pub use extract::{member_column, member_value};
pub use members::members;
pub use unnest::Unnested;
