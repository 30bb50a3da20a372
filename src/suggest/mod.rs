//! Proposes a suite for data files.

pub mod yaml;
