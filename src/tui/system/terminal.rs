//! Takes over the terminal, reads its input, and gives it back however the program ends.

use std::io::{self, stdout};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event,
};
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, terminal};

use crate::runtime::debug;
use crate::runtime::panic::panic_is_contained;

static TAKEN: AtomicBool = AtomicBool::new(false);
/// Held while input is read, so that the reader is out of the way before another program gets the terminal.
static READING: Mutex<()> = Mutex::new(());

/// The terminal is the interface's for as long as this lives.
pub struct Screen {
    mouse: bool,
}

impl Screen {
    pub fn take(mouse: bool) -> io::Result<Self> {
        let drawing_thread = std::thread::current().id();
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // A panic on any other thread, one of Polars' included, reaches a job and is shown as its error.
            if std::thread::current().id() == drawing_thread && !panic_is_contained() {
                restore();
                report(panic);
            }
        }));
        // The theme has settled NO_COLOR, and crossterm's own handling of it would also clear bold and reverse.
        crossterm::style::force_color_output(true);
        debug::hold();
        let screen = Self { mouse };
        screen.enter()?;
        Ok(screen)
    }

    fn enter(&self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        TAKEN.store(true, SeqCst);
        execute!(stdout(), EnterAlternateScreen, Clear(ClearType::All))?;
        // Without bracketed paste, pasted text still arrives as keys.
        let _ = execute!(stdout(), EnableBracketedPaste);
        if self.mouse { execute!(stdout(), EnableMouseCapture) } else { Ok(()) }
    }

    /// Gives the terminal back while `work` runs. The screen is blank afterwards.
    pub fn lend<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        restore();
        drop(READING.lock());
        let result = work();
        self.enter().map(|()| result)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
        debug::release();
    }
}

fn restore() {
    if TAKEN.swap(false, SeqCst) {
        // Each step is tried whatever became of the others: the terminal may be gone.
        let _ = execute!(stdout(), DisableMouseCapture);
        let _ = execute!(stdout(), DisableBracketedPaste);
        let _ = execute!(stdout(), LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// Hands over each event from a thread of its own, until `receive` returns false.
pub fn read_input(receive: impl Fn(io::Result<Event>) -> bool + Send + 'static) {
    const PATIENCE: Duration = Duration::from_millis(50);
    std::thread::spawn(move || {
        loop {
            let reading = READING.lock().unwrap_or_else(PoisonError::into_inner);
            if !TAKEN.load(SeqCst) {
                drop(reading);
                std::thread::sleep(PATIENCE);
                continue;
            }
            let event = event::poll(PATIENCE).and_then(|ready| ready.then(event::read).transpose());
            if event.transpose().is_some_and(|event| !receive(event)) {
                return;
            }
        }
    });
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    /// It runs itself again in a pseudo-terminal, as the process that panics.
    #[test]
    fn only_a_panic_while_drawing_leaves_the_screen() {
        const MARK: &str = "ROWCALL_TEST_PANIC";
        if std::env::var_os(MARK).is_some() {
            let _screen = Screen::take(true).unwrap();
            std::thread::spawn(|| panic!("on a worker")).join().unwrap_err();
            crate::runtime::panic::contain_panic::<()>(|| panic!("contained")).unwrap_err();
            println!("still drawing");
            panic!("while drawing it");
        }
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "only_a_panic_while_drawing"]);
        command.env(MARK, "1");
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let mut output = Vec::new();
        // A closed terminal may end the reading with an error.
        let _ = pair.master.try_clone_reader().unwrap().read_to_end(&mut output);
        assert!(!child.wait().unwrap().success());
        let output = String::from_utf8_lossy(&output);
        let (on_screen, after) = output.split_once("\x1b[?1049l").unwrap();
        assert!(on_screen.contains("still drawing") && on_screen.contains("\x1b[?1000l"), "{output}");
        assert!(after.contains("while drawing it\r\n"), "{output}");
        assert!(!output.contains("on a worker") && !output.contains("contained"), "{output}");
    }
}
