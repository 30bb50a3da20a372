//! Failures of the decoders, in the project's words.

use polars::prelude::PolarsResult;

use crate::error::{Error, Message, Result};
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
    // The library's words may quote a value.
    let message = Message::from("the file is cut off or damaged (").value(None, shortened(cause, 100)).text(")");
    Err(Error::new(message).with_help("fetch or export it again"))
}
