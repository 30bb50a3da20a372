//! rowcall: a terminal workbench for data-quality triage. The crate is a binary and exports nothing.

mod backend;
mod cli;
mod error;
mod export;
mod fingerprint;
mod import;
mod insight;
mod outcome;
mod output;
mod plan;
mod rules;
mod run;
mod source;
mod sql;
mod suggest;
mod suite;
mod text;
mod triage;
mod tui;
mod warehouse;
mod watch;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {}
