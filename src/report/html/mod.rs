//! The report for a table's owner: one page that needs no network. The template escapes all text.

mod causes;
mod page;
mod picture;

pub use page::Page;
