//! Sends queries. A driver's calls block, so each runs on a thread of its own while the caller watches the clock.

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use adbc_core::{CancelHandle, Connection as _, Database, Statement};
use adbc_driver_manager::{ManagedConnection, ManagedDatabase};
use arrow_array::RecordBatch;

use super::secrets::{self, Secrets};
use super::{batch, driver};
use crate::error::{Error, Result};
use crate::plan::{Connection, Dialect, Type, Value};
use crate::runtime::Progress;
use crate::text::shortened;

const POLL: Duration = Duration::from_millis(20);
/// How long a cancel request gets to leave, before the process may end.
const CANCEL_GRACE: Duration = Duration::from_secs(2);
/// A connection that has been idle for longer may have been dropped by a server or a firewall.
const FRESH_FOR: Duration = Duration::from_secs(30);
const LONGEST_MESSAGE: usize = 500;

pub struct Session {
    link: Link,
    idle: Mutex<Vec<(ManagedConnection, Instant)>>,
    database: ManagedDatabase,
    is_postgres: bool,
}

/// What is needed to wait for a warehouse and to report on it.
struct Link {
    name: String,
    timeout: Duration,
    secrets: Secrets,
}

#[derive(Clone)]
pub struct Failure {
    pub error: Error,
    /// The warehouse turned the statement down and is still there, so that a part of it may yet succeed.
    pub is_refusal: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, is_refusal: false }
    }
}

type Recipient<'a> = &'a mut dyn FnMut(RecordBatch) -> Result<ControlFlow<()>>;

enum Event {
    Started(Box<dyn CancelHandle>),
    Batch(RecordBatch),
    Ended(Result<(), Failure>),
}

impl Session {
    pub fn open(connection: &Connection, progress: &Progress) -> Result<Arc<Self>> {
        let place = format!("the connection '{}'", connection.name);
        let name = connection.driver;
        let (settings, secrets) =
            secrets::resolve(connection, |name| std::env::var(name).ok()).map_err(|error| error.within(&place))?;
        let mut driver = driver::load(name).map_err(|error| error.within(&place))?;
        let link = Link { name: connection.name.clone(), timeout: connection.timeout, secrets };
        let (sender, opened) = sync_channel(1);
        std::thread::spawn(move || {
            let database = driver::open(&mut driver, name, settings);
            sender.send(database.and_then(|database| Ok((database.new_connection()?, database)))).ok();
        });
        let (first, database) = link
            .wait(&opened, &mut Duration::default(), progress)?
            .map_err(|error| link.error("could not be opened", &error.message))?;
        let is_postgres = name == "postgresql" && connection.dialect == Dialect::Postgres;
        Ok(Arc::new(Self { link, idle: Mutex::new(vec![(first, Instant::now())]), database, is_postgres }))
    }

    /// All the rows of a small result, with columns of these types.
    pub fn rows(self: &Arc<Self>, sql: String, types: &[Type], progress: &Progress) -> Result<Vec<Vec<Value>>> {
        self.try_rows(sql, types, progress).map_err(|failure| failure.error)
    }

    pub fn try_rows(
        self: &Arc<Self>,
        sql: String,
        types: &[Type],
        progress: &Progress,
    ) -> Result<Vec<Vec<Value>>, Failure> {
        let mut rows = Vec::new();
        self.try_query(sql, progress, &mut |batch| {
            rows.append(&mut batch::rows(&batch, types)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(rows)
    }

    /// The one row of an aggregate query. Anything else is an error, since a missing count must not read as 0.
    pub fn row(self: &Arc<Self>, sql: String, types: &[Type], progress: &Progress) -> Result<Vec<Value>, Failure> {
        let [row] = self.try_rows(sql, types, progress)?.try_into().map_err(|rows: Vec<_>| {
            self.link.error("gave a broken answer", &format!("{} rows in place of one", rows.len()))
        })?;
        Ok(row)
    }

    /// Hands over the result a batch at a time. The first has no rows, and gives the columns.
    pub fn query(self: &Arc<Self>, sql: String, progress: &Progress, receive: Recipient) -> Result<()> {
        self.try_query(sql, progress, receive).map_err(|failure| failure.error)
    }

    fn try_query(self: &Arc<Self>, sql: String, progress: &Progress, receive: Recipient) -> Result<(), Failure> {
        progress.check()?;
        let (sender, events) = sync_channel(1);
        let session = self.clone();
        std::thread::spawn(move || sender.send(Event::Ended(session.work(&sql, &sender))).ok());
        let (mut running, mut waited) = (None, Duration::ZERO);
        let stopped = loop {
            match self.link.wait(&events, &mut waited, progress) {
                Ok(Event::Started(handle)) => running = Some(handle),
                Ok(Event::Batch(batch)) => match receive(batch) {
                    Ok(ControlFlow::Continue(())) => {}
                    done => break done.map(drop),
                },
                Ok(Event::Ended(result)) => return result,
                Err(error) => break Err(error),
            }
        };
        if let Some(handle) = running {
            let (sender, sent) = sync_channel(1);
            std::thread::spawn(move || sender.send(handle.try_cancel().is_ok()).ok());
            // Some drivers only mark the statement, and tell the warehouse from the call that runs it.
            let deadline = Instant::now() + CANCEL_GRACE;
            let left = || deadline.saturating_duration_since(Instant::now());
            if sent.recv_timeout(left()) == Ok(true) {
                while !left().is_zero() && events.recv_timeout(left()).is_ok_and(|it| !matches!(it, Event::Ended(_))) {}
            }
        }
        Ok(stopped?)
    }

    fn work(&self, sql: &str, events: &SyncSender<Event>) -> Result<(), Failure> {
        let mut connection = self.connection()?;
        let result = self.run(&mut connection, sql, events);
        let is_alive = match &result {
            _ if self.is_postgres => command(&mut connection, "ROLLBACK").is_ok(),
            Ok(()) => true,
            Err(_) => answers(&mut connection),
        };
        if is_alive && let Ok(mut idle) = self.idle.lock() {
            idle.push((connection, Instant::now()));
        }
        let what = if is_alive { "refused the query" } else { "was lost" };
        result.map_err(|cause| Failure { error: self.link.error(what, &cause), is_refusal: is_alive })
    }

    fn connection(&self) -> Result<ManagedConnection> {
        while let Some((mut connection, since)) = self.idle.lock().ok().and_then(|mut idle| idle.pop()) {
            if since.elapsed() < FRESH_FOR || answers(&mut connection) {
                return Ok(connection);
            }
        }
        self.database.new_connection().map_err(|error| self.link.error("could not be opened again", &error.message))
    }

    fn run(&self, connection: &mut ManagedConnection, sql: &str, events: &SyncSender<Event>) -> Result<(), String> {
        let cause = |error: adbc_core::error::Error| error.message;
        let send = |event| events.send(event).map_err(|_| "nobody waits for it".to_owned());
        if self.is_postgres {
            command(connection, "BEGIN READ ONLY").map_err(cause)?;
        }
        let mut statement = connection.new_statement().map_err(cause)?;
        statement.set_sql_query(sql).map_err(cause)?;
        send(Event::Started(statement.get_cancel_handle()))?;
        let batches = statement.execute().map_err(cause)?;
        send(Event::Batch(RecordBatch::new_empty(batches.schema())))?;
        for batch in batches {
            send(Event::Batch(batch.map_err(|error| error.to_string())?))?;
        }
        Ok(())
    }
}

fn command(connection: &mut ManagedConnection, sql: &str) -> adbc_core::error::Result<()> {
    let mut statement = connection.new_statement()?;
    statement.set_sql_query(sql)?;
    statement.execute_update().map(drop)
}

fn answers(connection: &mut ManagedConnection) -> bool {
    connection.new_statement().is_ok_and(|mut statement| {
        statement.set_sql_query("SELECT 1").is_ok()
            && statement.execute().is_ok_and(|mut batches| batches.all(|batch| batch.is_ok()))
    })
}

impl Link {
    /// `waited` leaves out the time that the caller takes over each batch.
    fn wait<T>(&self, receiver: &Receiver<T>, waited: &mut Duration, progress: &Progress) -> Result<T> {
        loop {
            progress.check()?;
            if *waited >= self.timeout {
                let seconds = self.timeout.as_secs_f64();
                return Err(self.error("timed out", &format!("no answer in {seconds} s; raise its `timeout`")));
            }
            let started = Instant::now();
            let received = receiver.recv_timeout(POLL);
            *waited += started.elapsed();
            match received {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.error("was lost", "its driver stopped")),
            }
        }
    }

    fn error(&self, what: &str, cause: &str) -> Error {
        Error::new(format!("the connection '{}' {what}: {}", self.name, gist(&self.secrets.scrub(cause))))
    }
}

/// A driver's message without the wrapping before it, or the statement, plan and stack after it.
fn gist(message: &str) -> String {
    let mut lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut gist = lines.next().unwrap_or("no reason was given").to_owned();
    if gist.ends_with(':') {
        gist.extend(lines.next().map(|more| format!(" {more}")));
    }
    let after = |text: &str, marker| text.rsplit_once(marker).map_or(text, |(_, rest)| rest).trim().to_owned();
    let gist =
        ["ERROR: ", "FATAL: ", "Producer error: ", "desc = "].iter().fold(gist, |text, marker| after(&text, marker));
    shortened(&gist, LONGEST_MESSAGE).into_owned()
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn a_message_is_cut_to_its_cause() {
        let postgres = "Failed to prepare query: ERROR:  relation \"t\" does not exist\nLINE 1: x\n\nQuery was: x";
        assert_eq!(gist(postgres), "relation \"t\" does not exist");
        assert_eq!(
            gist("SQL compilation error:\nObject 'T' does not exist"),
            "SQL compilation error: Object 'T' does not exist"
        );
    }
}
