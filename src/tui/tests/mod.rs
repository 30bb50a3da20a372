//! Tests that drive the whole interface, on real files and through the real engine.

mod across;
mod charts;
mod deciding;
mod drawing;
mod driver;
mod monkey;
mod running;
mod sifting;
