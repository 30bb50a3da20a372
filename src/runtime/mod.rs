//! What the process does around its work: progress and cancelling, output, the debug log, and panics.

pub mod debug;
pub mod output;
pub mod panic;
mod progress;

pub use progress::Progress;
