//! A failed request in the project's own words. A server's words, and the library's, may hold keys and signatures.

use crate::error::{Error, ErrorKind};

#[derive(Clone, Debug)]
pub struct Fault {
    pub error: Error,
    /// Of the server's answer, if there was one.
    pub status: Option<u16>,
    /// Whether the same request may work in a moment.
    pub is_passing: bool,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, status: None, is_passing: false }
    }
}

impl Fault {
    fn passing(cause: &str, help: &str) -> Self {
        Self { error: Error::of_kind(ErrorKind::Io, cause).with_help(help), status: None, is_passing: true }
    }

    pub fn timed_out() -> Self {
        Self::passing("the request timed out", "check the network and the endpoint")
    }

    pub fn cut_off() -> Self {
        Self::passing("the response was cut off", "check the network, and run the checks again")
    }

    /// `code` is the server's own name for it, such as `NoSuchBucket`.
    pub fn of_status(status: u16, code: Option<&str>) -> Self {
        let (cause, help) = match (status, code.unwrap_or_default()) {
            (_, "NoSuchBucket" | "ContainerNotFound") => {
                ("there is no such bucket", "check its name, and the endpoint")
            }
            (404 | 410, _) => ("it was not found", "check the path"),
            (401 | 403, _) | (_, "ExpiredToken" | "InvalidToken") => (
                "access was refused",
                "check the credentials in the environment and what they may read, or set read.anonymous for public data",
            ),
            (301 | 307, _) | (_, "AuthorizationHeaderMalformed") => {
                ("the bucket is in another region", "set AWS_REGION")
            }
            (408 | 429 | 500.., _) => ("the server keeps failing", "run the checks again later"),
            _ => ("the server refused the request", "check the path and the endpoint"),
        };
        let code = code.map_or(String::new(), |code| format!(" {code}"));
        let fault = Self::passing(&format!("{cause} (HTTP {status}{code})"), help);
        Self { status: Some(status), is_passing: matches!(status, 408 | 429 | 500..), ..fault }
    }

    /// The library keeps its error types to itself, so their text is all there is to go by.
    pub fn of(error: &dyn std::error::Error) -> Self {
        let text = with_causes(error);
        let after = |mark: &str| text.split_once(mark).map(|(_, rest)| rest);
        if let Some(status) = after("status code: ").and_then(|rest| rest.get(..3)?.parse().ok()) {
            let code = after("<Code>").and_then(|rest| rest.split_once('<')).map(|(code, _)| code);
            return Self::of_status(
                status,
                code.filter(|code| code.len() < 50 && code.bytes().all(|byte| byte.is_ascii_alphabetic())),
            );
        }
        // Words of the URL must not count.
        let words = text.split(' ').filter(|word| !word.contains("://")).collect::<Vec<_>>().join(" ").to_lowercase();
        let has = |marks: &[&str]| marks.iter().any(|mark| words.contains(mark));
        let lasting = |cause, help| Self { is_passing: false, ..Self::passing(cause, help) };
        match () {
            _ if has(&["redirect without location"]) => Self::of_status(301, None),
            _ if has(&["range not satisfiable", "wanted range", "requested "]) => {
                crate::source::bytes::changed().into()
            }
            _ if has(&["timed out", "timeout error"]) => Self::timed_out(),
            _ if has(&["certificate"]) => {
                lasting("the server's certificate is not trusted", "set SSL_CERT_FILE to the one that signed it")
            }
            _ if has(&["dns error", "lookup address"]) => {
                lasting("the server's name is unknown", "check the path, the endpoint and the network")
            }
            _ if has(&["connection refused"]) => Self::passing("the connection was refused", "check the endpoint"),
            _ if has(&["unreachable", "connect error"]) => {
                Self::passing("the server can't be reached", "check the network and the endpoint")
            }
            _ if has(&["body", "connection closed", "connection reset", "end of file", "broken pipe"]) => {
                Self::cut_off()
            }
            _ if has(&["invalid path", "empty path segment", "illegal character"]) => lasting(
                "an object's name has an empty part, `..` or a control character",
                "rename it, or narrow the path",
            ),
            _ if has(&["non-partial"]) => lasting("the server does not send parts of a file", "check the endpoint"),
            _ if has(&["credential", "token"]) => {
                lasting("no credentials could be had", "check those in the environment")
            }
            _ => Self::passing("the server's answer can't be understood", "check the endpoint"),
        }
    }
}

fn with_causes(error: &dyn std::error::Error) -> String {
    let (mut text, mut cause) = (error.to_string(), error.source());
    while let Some(own) = cause {
        text = format!("{text}: {own}");
        cause = own.source();
    }
    text
}

/// For another library's error, where that was a failed request.
pub fn describe_fault(error: &dyn std::error::Error) -> Option<Error> {
    let text = with_causes(error);
    ["Error performing ", "HTTP error", "status code: "]
        .iter()
        .any(|mark| text.contains(mark))
        .then(|| Fault::of(error).error)
}
