//! How long requests are waited for and repeated, so that any fault is an error within a minute.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use super::fault::Fault;
use crate::error::{Error, Result};

/// The longest wait for an answer, or for more of one.
pub const STALL: Duration = Duration::from_secs(15);
const REQUESTS_AT_ONCE: usize = 32;
const FIRST_PAUSE: Duration = Duration::from_millis(50);

pub fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().enable_all().build());
    RUNTIME.as_ref().map_err(|error| Error::io("can't start threads for the network", error))
}

/// One step of a request.
pub async fn in_time<T, E: std::error::Error>(step: impl Future<Output = Result<T, E>>) -> Result<T, Fault> {
    tokio::time::timeout(STALL, step).await.map_err(|_| Fault::timed_out())?.map_err(|error| Fault::of(&error))
}

/// The requests to one server.
pub struct Patience {
    attempts: u32,
    slots: Semaphore,
    /// The latest fault that repeating did not cure. The requests that wait behind it fail with it.
    outage: Mutex<Option<(Instant, Fault)>>,
}

impl Patience {
    pub fn new(attempts: u32) -> Self {
        Self { attempts, slots: Semaphore::new(REQUESTS_AT_ONCE), outage: Mutex::default() }
    }

    pub async fn run<T, F: Future<Output = Result<T, Fault>>>(&self, request: impl Fn() -> F) -> Result<T, Fault> {
        let _slot = self.slots.acquire().await;
        let outage = || self.outage.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut attempt, mut first_fault) = (1, None);
        loop {
            let known = outage().clone();
            if let Some((_, fault)) = known.filter(|(since, _)| since.elapsed() < STALL / 3) {
                return Err(fault);
            }
            let fault = match request().await {
                Err(fault) if fault.is_passing => fault,
                done => return done,
            };
            if attempt == self.attempts || first_fault.get_or_insert_with(Instant::now).elapsed() >= STALL * 2 / 3 {
                *outage() = Some((Instant::now(), fault.clone()));
                return Err(fault);
            }
            log::debug!("repeating a request, after: {}", fault.error);
            tokio::time::sleep(FIRST_PAUSE * (1 << (attempt - 1))).await;
            attempt += 1;
        }
    }
}
