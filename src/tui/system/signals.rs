//! Job control and requests to end, which must find the terminal restored.

#[derive(Clone, Copy, Debug)]
pub enum Signal {
    Suspend,
    End(i32),
}

pub use platform::{listen, stop, while_child_has_terminal};

#[cfg(unix)]
mod platform {
    use std::io::{Error, ErrorKind, IsTerminal};
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

    use super::Signal;

    static CHILD_HAS_TERMINAL: AtomicBool = AtomicBool::new(false);

    pub fn listen(receive: impl Fn(Signal) + Send + 'static) -> std::io::Result<()> {
        let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
        crate::runtime::shutdown::leave_signals_to_caller();
        std::thread::spawn(report_lost_terminal);
        std::thread::spawn(move || {
            for signal in signals.forever() {
                match signal {
                    SIGINT | SIGQUIT if CHILD_HAS_TERMINAL.load(SeqCst) => {}
                    SIGTSTP => receive(Signal::Suspend),
                    _ => receive(Signal::End(signal)),
                }
            }
        });
        Ok(())
    }

    /// A terminal that closes signals only its own session, and crossterm would read from it without end.
    fn report_lost_terminal() {
        let mut input = libc::pollfd { fd: libc::STDIN_FILENO, events: 0, revents: 0 };
        if std::io::stdin().is_terminal() {
            // SAFETY: the pointer is to one live `pollfd`.
            while unsafe { libc::poll(&mut input, 1, -1) } < 0
                && Error::last_os_error().kind() == ErrorKind::Interrupted
            {}
        }
        if input.revents & libc::POLLHUP != 0 {
            let _ = signal_hook::low_level::raise(SIGHUP);
        }
    }

    /// Stops the whole job, as Ctrl-Z does outside raw mode, and returns once it is resumed.
    pub fn stop() {
        // The group's signal could land on another thread and let this one run on, so this process raises its own.
        // SAFETY: neither call touches memory.
        with_stop_action(libc::SIG_IGN, || unsafe { libc::kill(0, SIGTSTP) });
        with_stop_action(libc::SIG_DFL, || unsafe { libc::raise(SIGTSTP) });
    }

    /// Ctrl-C is then the child's business, and Ctrl-Z stops both.
    pub fn while_child_has_terminal<T>(work: impl FnOnce() -> T) -> T {
        CHILD_HAS_TERMINAL.store(true, SeqCst);
        let result = with_stop_action(libc::SIG_DFL, work);
        CHILD_HAS_TERMINAL.store(false, SeqCst);
        result
    }

    fn with_stop_action<T>(handler: libc::sighandler_t, work: impl FnOnce() -> T) -> T {
        // SAFETY: all zeroes is a valid `sigaction`.
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = unsafe { std::mem::zeroed() };
        action.sa_sigaction = handler;
        // SAFETY: both pointers are to live values, and the handler is one of the system's own.
        unsafe { libc::sigaction(SIGTSTP, &action, &mut previous) };
        let result = work();
        // SAFETY: it puts back what the call above gave.
        unsafe { libc::sigaction(SIGTSTP, &previous, std::ptr::null_mut()) };
        result
    }
}

#[cfg(not(unix))]
mod platform {
    pub fn listen(_receive: impl Fn(super::Signal) + Send + 'static) -> std::io::Result<()> {
        Ok(())
    }

    pub fn stop() {}

    pub fn while_child_has_terminal<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
