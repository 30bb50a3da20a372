//! Users' SQL into plans, and plans into each dialect's SQL.

pub mod bind;
pub mod lexer;
pub mod print;
