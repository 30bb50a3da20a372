//! What the process does around its work: progress and cancelling, memory, output, the debug log, panics, and ending.

pub mod debug;
pub mod memory;
pub mod output;
pub mod panic;
pub mod processor;
mod progress;
pub mod shutdown;

pub use progress::Progress;
