//! What the interface needs from the machine. Nothing here knows its state.

pub mod clipboard;
pub mod editor;
pub mod signals;
pub mod terminal;
pub mod watcher;
