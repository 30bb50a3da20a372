//! Failures of the decoders, in the project's words.

use polars::prelude::PolarsResult;

use crate::error::{Result, invalid};
use crate::runtime::panic::contain_panic;
use crate::source::bytes::Bytes;
use crate::text::shortened;

/// Runs a library on a file's bytes. An error or a panic means that the file is damaged.
pub fn decoding<T>(bytes: &Bytes, work: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
    let cause = match contain_panic(|| Ok(work())) {
        Ok(Ok(decoded)) => return Ok(decoded),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its content contradicts itself".to_owned(),
    };
    bytes.verify()?;
    let cause = cause.lines().next().unwrap_or_default().rsplit(": ").next().unwrap_or_default();
    Err(invalid!("the file is cut off or damaged ({})", shortened(cause, 100), help = "fetch or export it again"))
}
