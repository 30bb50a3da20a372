//! The error that every layer returns.

pub mod masking;
mod message;

use std::fmt::{self, Display};

pub use message::Message;

/// Why work stopped. It is shown as `location: context: message; help`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Details {
    kind: ErrorKind,
    location: Option<FileLine>,
    /// What was being done, outermost first: `dataset 'orders'`, `in the filter`.
    context: Vec<String>,
    message: Message,
    /// How to fix it.
    help: Option<String>,
    /// Lines of the user's own text with the place marked, shown below the rest.
    excerpts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// A command, a suite or data that can't be used as it is.
    Invalid,
    /// The operating system refused to read or write.
    Io,
    Cancelled,
    /// A fault in rowcall.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileLine {
    pub file: String,
    /// From 1.
    pub line: usize,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<Message>) -> Self {
        Self::of_kind(ErrorKind::Invalid, message)
    }

    pub fn of_kind(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self(Box::new(Details {
            kind,
            location: None,
            context: Vec::new(),
            message: message.into(),
            help: None,
            excerpts: Vec::new(),
        }))
    }

    pub fn cancelled() -> Self {
        Self::of_kind(ErrorKind::Cancelled, "cancelled before it finished")
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::of_kind(ErrorKind::Internal, format!("internal error, please report it: {cause}"))
    }

    /// `attempt` is what failed, such as `can't read a.csv`.
    pub fn io(attempt: impl Display, cause: &std::io::Error) -> Self {
        Self::of_kind(ErrorKind::Io, format!("{attempt}: {}", io_cause(cause)))
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds a library's own words, which may hold a value from the data.
    pub fn quoting(mut self, words: impl Display) -> Self {
        self.0.message = std::mem::take(&mut self.0.message).value(None, words);
        self
    }

    pub fn with_excerpt(mut self, excerpt: String) -> Self {
        self.0.excerpts.push(excerpt);
        self
    }

    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    pub fn at(mut self, file: impl Display, line: usize) -> Self {
        self.0.location = Some(FileLine { file: file.to_string(), line });
        self
    }

    /// Says what was being done. Cancelling is the same everywhere, so it takes no context.
    pub fn within(mut self, context: impl Display) -> Self {
        if !self.is_cancelled() {
            self.0.context.insert(0, context.to_string());
        }
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn is_cancelled(&self) -> bool {
        self.kind() == ErrorKind::Cancelled
    }

    pub fn location(&self) -> Option<&FileLine> {
        self.0.location.as_ref()
    }

    pub fn without_location(mut self) -> Self {
        self.0.location = None;
        self
    }

    /// The same error with no value from the data in it.
    pub fn masked(&self) -> Self {
        Self(Box::new(Details { message: self.0.message.masked(|_| true), ..(*self.0).clone() }))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(FileLine { file, line }) = self.location() {
            write!(f, "{file}:{line}: ")?;
        }
        for context in &self.0.context {
            write!(f, "{context}: ")?;
        }
        write!(f, "{}", self.0.message)?;
        if let Some(help) = self.help() {
            write!(f, "; {help}")?;
        }
        self.0.excerpts.iter().try_for_each(|excerpt| write!(f, "\n{excerpt}"))
    }
}

impl std::error::Error for Error {}

/// The system's words, without its error number.
pub fn io_cause(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_lowercase()
}

/// An [`ErrorKind::Invalid`] error: `invalid!("no field '{name}'", help = "did you mean '{}'?", near)`. Both texts
/// are formatted as by `format!`.
macro_rules! invalid {
    (@split [$($message:tt)*] $(,)?) => { $crate::error::Error::new(format!($($message)*)) };
    (@split [$($message:tt)*] , help = $($help:tt)+) => {
        $crate::error::Error::new(format!($($message)*)).with_help(format!($($help)+))
    };
    (@split [$($message:tt)*] , $argument:expr $(, $($rest:tt)*)?) => {
        $crate::error::invalid!(@split [$($message)*, $argument] $(, $($rest)*)?)
    };
    ($format:literal $($rest:tt)*) => { $crate::error::invalid!(@split [$format] $($rest)*) };
}
pub(crate) use invalid;

/// Returns what [`invalid!`] makes.
macro_rules! fail {
    ($($argument:tt)*) => { return Err($crate::error::invalid!($($argument)*)) };
}
pub(crate) use fail;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_shows_its_place_its_cause_and_its_help() {
        let error = invalid!("no field '{}'", "emial", help = "did you mean '{}'?", "email");
        let error = error.within("in the filter").within("dataset 't'").at("rowcall.yaml", 7);
        assert_eq!(
            error.to_string(),
            "rowcall.yaml:7: dataset 't': in the filter: no field 'emial'; did you mean 'email'?"
        );
        assert_eq!(error.location().map(|location| location.line), Some(7));
        assert_eq!(Error::cancelled().within("dataset 't'"), Error::cancelled());
    }

    #[test]
    fn masking_hides_the_values_and_nothing_else() {
        let message = Message::from("row 3 has '").value(Some("ssn"), "078-05-1120").text("'");
        let error = Error::new(message).with_help("fix it").within("a.csv");
        assert_eq!(error.to_string(), "a.csv: row 3 has '078-05-1120'; fix it");
        assert_eq!(error.masked().to_string(), "a.csv: row 3 has '***'; fix it");
    }
}
