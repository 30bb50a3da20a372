//! Files in S3, Google Cloud Storage and Azure, and on the web.

mod address;
mod aws;
mod clients;
mod fault;
mod file;
mod listing;
mod patience;
mod store;
mod web;

pub use address::{Address, has_secret, is_url, without_query};
pub use fault::describe_fault;
pub use file::{open_object, open_web};
pub use listing::{Listed, locate};
pub use store::{Object, Store};
