//! Masks sensitive values on their way out of a run, after its checks have been judged on the true ones.
//!
//! All that a run hands over passes through here, so the layers above need know nothing of masking. `rows` wraps the
//! back ends, whose sensitive cells then print as `***`. `findings` words a check's messages again without them. Errors
//! mask themselves when they are printed, and so does SQL.

mod findings;
mod rows;

pub use findings::{mask_error, mask_findings, masked_notes};
pub use rows::{MaskedBackends, masked_rows};
