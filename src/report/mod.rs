//! A run as text for a person, or for a program. `data` gathers what is said, and each format only renders it.

mod data;
mod excerpt;
mod figure;
mod findings;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod plot;
pub mod text;
mod words;

pub use data::Report;
