//! What can go wrong with the store, and how to tell the user.

use std::fmt::Display;
use std::io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};

use rusqlite::ErrorCode;

use crate::error::{Error, ErrorKind, invalid, io_cause};

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("{}", io_cause(.0))]
    System(#[from] std::io::Error),
    #[error("{0}")]
    Damaged(String),
    #[error("format {found}")]
    Newer { found: usize, known: usize },
}

pub type Attempt<T> = Result<T, Fault>;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

impl Fault {
    pub(super) fn is_permission_denied(&self) -> bool {
        match self {
            Self::System(error) => matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem),
            Self::Sqlite(error) => matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied | ErrorCode::CannotOpen)
            ),
            Self::Damaged(_) | Self::Newer { .. } => false,
        }
    }

    pub(super) fn into_error(self, file: impl Display, access: Access) -> Error {
        let damaged = |detail: &dyn Display| {
            invalid!(
                "the triage store {file} is damaged ({detail}) and was left untouched",
                help = "restore a copy of it, or move it aside to start afresh"
            )
        };
        let refused = |reason: &dyn Display| match access {
            Access::Read => Error::of_kind(ErrorKind::Io, format!("can't read the triage store {file}: {reason}")),
            Access::Write => Error::of_kind(ErrorKind::Io, format!("can't write the triage store {file}: {reason}"))
                .with_help("nothing was saved, and earlier decisions are intact"),
        };
        match &self {
            Self::Newer { found, known } => invalid!(
                "the triage store {file} has format {found}, from a newer rowcall, and was left untouched",
                help = "this one reads formats up to {known}, so upgrade it"
            ),
            Self::Damaged(detail) => damaged(detail),
            _ if self.is_permission_denied() && access == Access::Write => refused(&"it or its folder is read-only"),
            Self::System(error) if matches!(error.kind(), StorageFull | QuotaExceeded) => refused(&"the disk is full"),
            Self::System(_) => refused(&self),
            Self::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DiskFull) => refused(&"the disk is full"),
                Some(ErrorCode::SystemIoFailure) => refused(&"the disk is full or failing"),
                Some(ErrorCode::DatabaseBusy) => refused(&"another program keeps it locked"),
                Some(ErrorCode::CannotOpen) => refused(&"it can't be opened"),
                Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => {
                    damaged(error)
                }
                Some(_) => refused(error),
            },
        }
    }
}
