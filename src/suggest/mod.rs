//! Proposes a suite for data files.
