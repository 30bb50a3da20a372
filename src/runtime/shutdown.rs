//! What must be undone before the process ends, even by a signal: running queries and temporary files.
//!
//! Work registers its own cleanup for as long as it needs one. Once cleaning up has begun, any other thread that starts
//! or finishes such work stops for good. So nothing new is started, and a cancelled query never becomes a verdict.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

struct Registry {
    actions: BTreeMap<u64, Box<dyn FnOnce() + Send>>,
    last_id: u64,
    /// The thread that is ending the process.
    ending: Option<ThreadId>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { actions: BTreeMap::new(), last_id: 0, ending: None });
static CALLER_HAS_SIGNALS: AtomicBool = AtomicBool::new(false);

fn registry() -> MutexGuard<'static, Registry> {
    let registry = REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
    if registry.ending.is_none_or(|ending| ending == thread::current().id()) {
        return registry;
    }
    drop(registry);
    loop {
        thread::park();
    }
}

impl Registry {
    fn add(&mut self, action: impl FnOnce() + Send + 'static) -> Cleanup {
        self.last_id += 1;
        self.actions.insert(self.last_id, Box::new(action));
        Cleanup(self.last_id)
    }
}

/// Its action runs if the process ends before this is dropped.
#[must_use]
pub struct Cleanup(u64);

impl Cleanup {
    /// The action must finish in a bounded time.
    pub fn register(action: impl FnOnce() + Send + 'static) -> Self {
        registry().add(action)
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        let action = registry().actions.remove(&self.0);
        drop(action);
    }
}

/// A file or folder that is removed if a signal ends the process while this lives. Otherwise its owner removes it.
pub struct Temporary<T> {
    pub inner: T,
    _cleanup: Cleanup,
}

impl<T: AsRef<Path>> Temporary<T> {
    pub fn create(create: impl FnOnce() -> io::Result<T>) -> io::Result<Self> {
        // Under the lock, so that no signal finds it made and not yet registered.
        let mut registry = registry();
        let inner = create()?;
        let path = inner.as_ref().to_owned();
        let remove = move || _ = std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path));
        Ok(Self { inner, _cleanup: registry.add(remove) })
    }

    pub fn into_parts(self) -> (T, Cleanup) {
        (self.inner, self._cleanup)
    }
}

/// A signal waits until the work is done. The work must be brief, and must neither register nor drop a cleanup.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _registry = registry();
    work()
}

/// Runs every action that is still registered. The process must end next.
pub fn clean_up() {
    let mut registry = registry();
    registry.ending = Some(thread::current().id());
    let actions = std::mem::take(&mut registry.actions);
    drop(registry);
    thread::scope(|scope| actions.into_values().for_each(|action| drop(scope.spawn(action))));
}

/// Cleans up, and ends as the signal would have, so that the parent sees the cause.
pub fn die_of(signal: i32) {
    clean_up();
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// Makes the signals that end a process clean up first. It must come before a driver is loaded: Go's runtime adapts
/// the handlers that it finds to its own stacks.
pub fn handle_signals() -> io::Result<()> {
    let ending = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|signal| !is_ignored(*signal));
    // Past a limit on the size of files, a write must fail as on a full disk, and not end the process.
    // SAFETY: it takes no pointer.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let mut signals = signal_hook::iterator::Signals::new(ending)?;
    thread::spawn(move || signals.forever().filter(|_| !CALLER_HAS_SIGNALS.load(SeqCst)).for_each(die_of));
    Ok(())
}

/// For a caller that listens for itself, since it has a terminal to restore before it calls [`die_of`].
pub fn leave_signals_to_caller() {
    CALLER_HAS_SIGNALS.store(true, SeqCst);
}

/// As under `nohup`, or in a script's background job.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and without a new action the call only writes to it.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
