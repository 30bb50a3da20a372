//! Other tools' rule files as suites.
