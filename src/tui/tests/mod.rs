//! Tests that drive the whole interface, on real files and through the real engine.

mod across;
mod charts;
mod deciding;
mod deciding_rows;
mod drawing;
mod driver;
mod faults;
mod monkey;
mod revising;
mod running;
mod sifting;
