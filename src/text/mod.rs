//! Text for people, as messages and displays share it.

mod format;
mod spelling;
mod terminal;

pub use format::{counted, grouped, shortened};
pub use spelling::{nearest, suggestion};
pub use terminal::{printable, printable_json, printable_lines, symbol_for};
