//! The error that every layer returns.

/// Why work stopped. A message names the place, the cause and the mend, and is shown to the user as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cancelled before it finished")]
    Cancelled,
    #[error("{0}")]
    Message(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::Message(message.into())
    }

    /// Puts the place in front of the message.
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Cancelled => self,
            Self::Message(message) => Self::Message(format!("{place}: {message}")),
        }
    }
}

/// Returns an [`Error::Message`], formatted as by `format!`.
macro_rules! fail {
    ($($argument:tt)*) => { return Err($crate::error::Error::Message(format!($($argument)*))) };
}
pub(crate) use fail;

thread_local! {
    static CONTAINING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Runs `work` and turns a panic into an error, so that one bad file or check stops no other.
pub fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = CONTAINING.replace(true);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    CONTAINING.set(outer);
    result.unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        fail!("internal error, please report it: {}", cause.unwrap_or("a panic without a message"))
    })
}

/// Whether a panic on this thread will become an error, in which case a panic hook should stay silent.
pub fn panic_is_contained() -> bool {
    CONTAINING.get()
}
