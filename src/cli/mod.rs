//! Arguments and wiring.

mod common;
mod demo;
mod explain;
mod import;
mod init;
mod triage;
