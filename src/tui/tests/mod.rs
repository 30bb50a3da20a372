//! Tests that drive the whole interface, on real files and through the real engine.
