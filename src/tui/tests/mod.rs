//! Tests that drive the whole interface, on real files and through the real engine.

mod deciding;
mod driver;
mod drawing;
mod monkey;
mod running;
mod sifting;
