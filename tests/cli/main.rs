//! Tests of the real binary. They share one test program, since each one more would link Polars again.

mod commands;
mod demo;
mod docs;
mod explain;
mod export;
mod import;
mod import_verdicts;
mod init;
mod input;
mod properties;
mod readers;
mod reports;
mod rules;
mod sample;
mod shielding;
mod signals;
mod sql_text;
mod suite;
mod support;
mod terminal;
mod triage;
mod types;
mod user_sql;
mod warehouse;
