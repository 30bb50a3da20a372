//! What earlier runs left in `.rowcall/state.db`: the file itself, and the observations that checks learn from.
//!
//! It lies below `run`, which is handed a [`History`] and never opens the store. `triage` keeps its decisions in the
//! same file.

mod check_sql;
mod context;
mod database;
mod dates;
mod fault;
mod migration;
mod observations;
mod snapshot;

pub use context::Contexts;
pub use database::{Database, suite_name};
pub use fault::{Attempt, Fault};
pub use observations::save as save_observations;
pub use snapshot::History;
