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

use crate::error::panic_is_contained;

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
        let screen = Self { mouse };
        screen.enter()?;
        Ok(screen)
    }

    fn enter(&self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        TAKEN.store(true, SeqCst);
        execute!(stdout(), EnterAlternateScreen, Clear(ClearType::All))?;
        // Without bracketed paste, as on older Windows consoles, pasted text still arrives as keys.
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
