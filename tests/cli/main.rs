//! Tests of the real binary. They share one test program, since each one more would link Polars again.

mod demo;
mod explain;
mod export;
mod import;
mod init;
mod input;
mod sample;
mod sql_text;
mod support;
mod terminal;
mod triage;
mod warehouse;
