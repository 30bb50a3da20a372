//! Sends queries. A driver's calls block, so each runs on a thread of its own while the caller watches the clock.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use adbc_core::{Connection as _, Database, Statement};
use adbc_driver_manager::{ManagedConnection, ManagedDatabase};
use arrow_array::RecordBatch;
use arrow_schema::Schema;

use super::cancel::Canceller;
use super::secrets::{self, Secrets};
use super::{batch, driver, message};
use crate::error::{Error, Message, Result, invalid};
use crate::plan::{Connection, Dialect, Type, Value};
use crate::runtime::Progress;
use crate::runtime::shutdown::Cleanup;
use crate::sql::print;

const POLL: Duration = Duration::from_millis(20);
/// A connection that has been idle for longer may have been dropped by a server or a firewall.
const FRESH_FOR: Duration = Duration::from_secs(30);
const STOPPED: &str = "it was cancelled";

pub struct Session {
    profile: Profile,
    idle: Mutex<Vec<(ManagedConnection, Instant)>>,
    database: ManagedDatabase,
    /// The statements that have asked for columns and their types, which a dry run sends too.
    pub preliminaries: Mutex<Vec<String>>,
}

/// What is needed to wait for a warehouse and to report on it.
struct Profile {
    name: String,
    driver: &'static str,
    dialect: Dialect,
    timeout: Duration,
    max_bytes_billed: Option<u64>,
    secrets: Secrets,
}

#[derive(Clone)]
pub struct Failure {
    pub error: Error,
    /// The warehouse turned the statement down and is still there, so that a part of it may yet succeed.
    pub is_refusal: bool,
    /// The line of the statement that the warehouse points at, marked.
    place: Option<String>,
}

impl Failure {
    /// For a statement that holds no value from the data and reads none, so that its error needs no masking.
    pub fn with_place(self) -> Error {
        let error = if self.is_refusal { Error::new(self.error.to_string()) } else { self.error };
        self.place.into_iter().fold(error, Error::with_excerpt)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, is_refusal: false, place: None }
    }
}

type OnBatch<'a> = &'a mut dyn FnMut(RecordBatch) -> Result<ControlFlow<()>>;

enum Event {
    Batch(RecordBatch),
    Ended(Result<(), Failure>),
}

impl Session {
    pub fn open(connection: &Connection, progress: &Progress) -> Result<Arc<Self>> {
        let started = Instant::now();
        let &Connection { driver: name, dialect, timeout, max_bytes_billed, .. } = connection;
        let within = |error: Error| error.within(format_args!("the connection '{}'", connection.name));
        let (settings, secrets) = secrets::resolve(connection, |name| std::env::var(name).ok()).map_err(within)?;
        driver::check_settings(name, &settings).map_err(within)?;
        let mut driver = driver::load(name).map_err(within)?;
        let profile =
            Profile { name: connection.name.clone(), driver: name, dialect, timeout, max_bytes_billed, secrets };
        let opened = profile.call(progress, move || {
            let database = driver::open(&mut driver, name, settings)?;
            Ok((database.new_connection()?, database))
        })?;
        let (mut first, database) = opened.map_err(|error: adbc_core::error::Error| {
            // No cell has been read yet, so the cause needs no masking.
            let failure = Error::new(format!(
                "the connection '{}' could not be opened: {}",
                profile.name,
                profile.cause(&error.message)
            ));
            driver::advice_on_opening(name, &error).into_iter().fold(failure, Error::with_help)
        })?;
        log::debug!("opened the connection '{}' with the {name} driver in {:.3?}", profile.name, started.elapsed());
        let session = Self { profile, idle: Mutex::default(), database, preliminaries: Mutex::default() };
        if let Some(Err(cause)) = driver::first_command(name).map(|sql| session.command(&mut first, sql)) {
            log::debug!(
                "the connection '{}' did not take a setting: {}",
                session.name(),
                session.profile.cause(&cause)
            );
        }
        session.keep(first);
        Ok(Arc::new(session))
    }

    /// Notes a statement that reads no row, and hands it back.
    pub fn preliminary(&self, sql: String) -> String {
        if let Ok(mut sent) = self.preliminaries.lock() {
            sent.push(self.profile.secrets.scrub(&sql));
        }
        sql
    }

    pub fn name(&self) -> &str {
        &self.profile.name
    }

    pub fn driver(&self) -> &'static str {
        self.profile.driver
    }

    /// A table's columns as the driver lists them, without a query. The name has one to three parts.
    pub fn table_schema(self: &Arc<Self>, mut name: Vec<String>, progress: &Progress) -> Result<Schema> {
        let session = self.clone();
        self.profile.call(progress, move || {
            let (table, schema, catalog) = (name.pop().unwrap_or_default(), name.pop(), name.pop());
            let connection = session.connection()?;
            let columns = connection.get_table_schema(catalog.as_deref(), schema.as_deref(), &table);
            session.keep(connection);
            columns.map_err(|error| session.profile.error("could not list the columns", &error.message))
        })?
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
            invalid!("the connection '{}' gave a broken answer: {} rows in place of one", self.profile.name, rows.len())
        })?;
        Ok(row)
    }

    /// Hands over the result a batch at a time. The first has no rows, and gives the columns.
    pub fn query(self: &Arc<Self>, sql: String, progress: &Progress, receive: OnBatch) -> Result<()> {
        self.try_query(sql, progress, receive).map_err(|failure| failure.error)
    }

    pub fn try_query(self: &Arc<Self>, sql: String, progress: &Progress, receive: OnBatch) -> Result<(), Failure> {
        progress.check()?;
        let canceller = Canceller::default();
        let (for_signal, for_worker) = (canceller.clone(), canceller.clone());
        let _cleanup = Cleanup::register(move || for_signal.cancel());
        let (sender, events) = sync_channel(1);
        let session = self.clone();
        std::thread::spawn(move || {
            let result = session.work(&sql, &for_worker, &sender);
            for_worker.finish();
            sender.send(Event::Ended(result)).ok()
        });
        let mut waited = Duration::ZERO;
        let stopped = loop {
            match self.profile.wait(&events, &mut waited, progress) {
                Ok(Event::Batch(batch)) => match receive(batch) {
                    Ok(ControlFlow::Continue(())) => {}
                    done => break done.map(drop),
                },
                Ok(Event::Ended(result)) => return result,
                Err(error) => break Err(error),
            }
        };
        // The worker may be waiting to hand over a batch.
        drop(events);
        canceller.cancel();
        Ok(stopped?)
    }

    fn work(&self, sql: &str, canceller: &Canceller, events: &SyncSender<Event>) -> Result<(), Failure> {
        let mut connection = self.connection()?;
        let in_transaction = driver::has_read_only_transactions(self.driver());
        let begun = if in_transaction { self.command(&mut connection, "BEGIN READ ONLY") } else { Ok(()) };
        let result = begun
            .and_then(|()| self.profile.logged(sql, || run(&self.profile, &mut connection, sql, canceller, events)));
        let is_alive = match &result {
            _ if in_transaction => self.command(&mut connection, "ROLLBACK").is_ok(),
            Ok(()) => true,
            Err(cause)
                if driver::cancels_by_closing(self.driver()) && (cause == STOPPED || canceller.is_cancelled()) =>
            {
                false
            }
            Err(_) => self.answers(&mut connection),
        };
        if is_alive {
            self.keep(connection);
        }
        let what = if is_alive { "refused the query" } else { "was lost" };
        result.map_err(|cause| Failure {
            error: self.profile.error(what, &cause),
            is_refusal: is_alive && !driver::is_about_cost(&cause),
            place: message::place(&self.profile.secrets.scrub(&cause), sql, self.driver()),
        })
    }

    fn connection(&self) -> Result<ManagedConnection> {
        while let Some((mut connection, since)) = self.idle.lock().ok().and_then(|mut idle| idle.pop()) {
            if since.elapsed() < FRESH_FOR || self.answers(&mut connection) {
                return Ok(connection);
            }
        }
        self.database.new_connection().map_err(|error| self.profile.error("could not be opened again", &error.message))
    }

    /// For the next query.
    fn keep(&self, connection: ManagedConnection) {
        if let Ok(mut idle) = self.idle.lock() {
            idle.push((connection, Instant::now()));
        }
    }

    fn command(&self, connection: &mut ManagedConnection, sql: &str) -> Result<(), String> {
        self.profile
            .logged(sql, || prepared(connection, sql)?.execute_update().map(drop).map_err(|error| error.message))
    }

    fn answers(&self, connection: &mut ManagedConnection) -> bool {
        const PING: &str = "SELECT 1";
        let answer = self.profile.logged(PING, || {
            let mut batches = prepared(connection, PING)?.execute().map_err(|error| error.message)?;
            batches.try_for_each(|batch| batch.map(drop)).map_err(|error| error.to_string())
        });
        answer.is_ok()
    }
}

/// The error of this and of [`run`] is the driver's message, which may still hold secrets.
fn prepared(connection: &mut ManagedConnection, sql: &str) -> Result<impl Statement + use<>, String> {
    let mut statement = connection.new_statement().map_err(|error| error.message)?;
    statement.set_sql_query(sql).map_err(|error| error.message)?;
    Ok(statement)
}

fn run(
    profile: &Profile,
    connection: &mut ManagedConnection,
    sql: &str,
    canceller: &Canceller,
    events: &SyncSender<Event>,
) -> Result<(), String> {
    let send = |batch| events.send(Event::Batch(batch)).map_err(|_| STOPPED.to_owned());
    let mut statement = prepared(connection, sql)?;
    driver::limit(&mut statement, profile.driver, profile.timeout, profile.max_bytes_billed)?;
    let handle = statement.get_cancel_handle();
    let stop = statement.get_cancel_handle();
    let result = canceller.run(handle, || {
        let mut batches = statement.execute().map_err(|error| error.message)?;
        let mut sent = send(RecordBatch::new_empty(batches.schema()));
        while sent.is_ok()
            && let Some(batch) = batches.next()
        {
            sent = send(batch.map_err(|error| error.to_string())?);
        }
        // Nobody wants the rest, and a warehouse may go on producing it unless it is told.
        sent.inspect_err(|_| _ = stop.try_cancel())
    });
    result.unwrap_or_else(|| Err(STOPPED.to_owned()))
}

impl Profile {
    /// Makes a blocking call on another thread, and waits for it.
    fn call<T: Send + 'static>(&self, progress: &Progress, call: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (sender, answer) = sync_channel(1);
        std::thread::spawn(move || sender.send(call()).is_ok());
        self.wait(&answer, &mut Duration::default(), progress)
    }

    /// `waited` leaves out the time that the caller takes over each batch.
    fn wait<T>(&self, receiver: &Receiver<T>, waited: &mut Duration, progress: &Progress) -> Result<T> {
        let name = &self.name;
        loop {
            progress.check()?;
            if *waited >= self.timeout {
                let seconds = self.timeout.as_secs_f64();
                return Err(invalid!(
                    "the connection '{name}' timed out: no answer in {seconds} s",
                    help = "raise its `timeout`"
                ));
            }
            let started = Instant::now();
            let received = receiver.recv_timeout(POLL);
            *waited += started.elapsed();
            match received {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(invalid!("the connection '{name}' was lost: its driver stopped"));
                }
            }
        }
    }

    /// Logs a statement before and after `send`. Its literals may come from cells, so they are left out.
    fn logged(&self, sql: &str, send: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
        static STATEMENTS: AtomicU64 = AtomicU64::new(1);
        let (number, started) = (STATEMENTS.fetch_add(1, Relaxed), Instant::now());
        let shown = || self.secrets.scrub(&print::without_literals(sql, self.dialect));
        log::debug!("statement {number} to '{}': {}", self.name, shown());
        let result = send();
        let ending = if result.is_ok() { "took" } else { "stopped after" };
        log::debug!("statement {number} {ending} {:.3?}", started.elapsed());
        result
    }

    fn cause(&self, driver_message: &str) -> String {
        message::cause(&self.secrets.scrub(driver_message), self.driver)
    }

    /// A driver's message may quote a cell, so it is held apart as a value.
    fn error(&self, what: &str, driver_message: &str) -> Error {
        let cause = self.cause(driver_message);
        Error::new(Message::from(format!("the connection '{}' {what}: ", self.name)).value(None, cause))
    }
}
