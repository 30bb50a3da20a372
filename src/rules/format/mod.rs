//! Text in a well-known format, such as an email address or a card number.

mod codes;
mod known;
mod rule;

pub use known::TextFormat;
pub use rule::FORMAT;
