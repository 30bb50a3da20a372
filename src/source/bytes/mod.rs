//! The bytes of a file that must not change: where they are stored, and reads of any range of them.

mod copy;
mod handle;
mod local;
mod pipe;
mod source;

pub use copy::{Spool, SpoolWriter};
pub use handle::{Bytes, Reader, changed, count_lines};
pub use local::LocalFile;
pub use pipe::{STANDARD_INPUT, is_pipe, is_standard_input, read_pipe};
pub use source::{ByteSource, Version};
