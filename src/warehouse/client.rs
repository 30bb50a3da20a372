//! An open connection to a warehouse, with the style of the SQL that it takes.

use std::sync::Arc;

use super::session::Session;
use crate::error::Result;
use crate::plan::Connection;
use crate::runtime::Progress;
use crate::sql::print::{self, Style};

/// Clones share their connections.
#[derive(Clone)]
pub struct Warehouse {
    pub(super) session: Arc<Session>,
    pub(super) style: Style,
}

impl Warehouse {
    pub fn connect(connection: &Connection, style: Style, progress: &Progress) -> Result<Self> {
        progress.begin(format!("connecting to {}", connection.name), 0);
        let session = Session::open(connection, progress)?;
        let quote_identifiers = style.quote_identifiers || print::traits(connection.dialect).listed_names_need_quotes;
        Ok(Self { session, style: Style { dialect: connection.dialect, quote_identifiers } })
    }

    /// That of the SQL it sends, in which failed-rows SQL for its tables belongs too.
    pub fn style(&self) -> Style {
        self.style
    }
}
