//! From text to typed columns. Each value gets a flag for every way in which it can be read, and a column is read in
//! a way that all of its values share.

mod build;
mod cell;
mod clock;
mod column;
mod cursor;
mod date;
mod date_format;
mod date_sql;
mod decide;
mod doubts;
mod flags;
mod issues;
mod moment;
mod number;
mod options;
mod serial;
mod sql;
mod tally;
mod usual;

pub use build::Builder;
pub use cell::{Cell, Quotes, Style};
pub use column::{Candidate, Decided, Reading, detected_options};
pub use decide::decide;
pub use flags::of_missing_word;
pub use moment::to_utc;
pub use options::Spellings;
pub use sql::{text_sql, typed_text_sql};
pub use tally::Tally;
