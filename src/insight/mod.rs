//! What failed rows have in common, and what a column holds.
