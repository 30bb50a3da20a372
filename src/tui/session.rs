//! The loop that joins the state to a real terminal: messages in, frames and effects out.

use std::io::{self, BufWriter, Stdout, stdout};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{Event, MouseEventKind};
use crossterm::execute;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::jobs::{Lane, Reply, Worker};
use super::state::{App, Effect};
use super::system::clipboard::Clipboard;
use super::system::signals::{self, Signal};
use super::system::terminal::{self, Screen};
use super::system::{editor, watcher};
use super::{update, view};

/// How often progress is drawn.
const TICK: Duration = Duration::from_millis(80);
/// How long files must lie still before `--watch` runs again, so that one is not read while it is being written.
const QUIET: Duration = Duration::from_millis(300);
/// How long the work that is left gets to stop: a warehouse must hear that its query is cancelled.
const GRACE: Duration = Duration::from_millis(1500);

pub enum Message {
    Input(io::Result<Event>),
    Reply(Reply<App>),
    Signal(Signal),
    Changed(Instant),
}

struct Session {
    app: App,
    screen: Screen,
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    post: Sender<Message>,
    clipboard: Arc<Mutex<Clipboard>>,
    watched: Vec<PathBuf>,
    watcher: Option<notify::RecommendedWatcher>,
    changed: Option<Instant>,
    ended_by: Option<i32>,
}

/// `begin` starts the work, once the first frame is on screen.
pub fn run(
    app: App,
    mouse: bool,
    (post, messages): (Sender<Message>, Receiver<Message>),
    begin: impl FnOnce(&mut App),
) -> io::Result<()> {
    let (for_signals, for_input) = (post.clone(), post.clone());
    signals::listen(move |signal| drop(for_signals.send(Message::Signal(signal))))?;
    let screen = Screen::take(mouse)?;
    let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, stdout())))?;
    terminal::read_input(move |event| match &event {
        Ok(Event::Mouse(mouse)) if matches!(mouse.kind, MouseEventKind::Moved | MouseEventKind::Drag(_)) => true,
        Ok(_) => for_input.send(Message::Input(event)).is_ok(),
        Err(_) => for_input.send(Message::Input(event)).is_ok_and(|()| false),
    });
    let mut session = Session {
        app,
        screen,
        terminal,
        post,
        clipboard: Arc::default(),
        watched: Vec::new(),
        watcher: None,
        changed: None,
        ended_by: None,
    };
    let served = session.draw().and_then(|()| {
        begin(&mut session.app);
        session.serve(&messages)
    });
    session.end(&messages);
    served
}

impl Session {
    fn draw(&mut self) -> io::Result<()> {
        self.terminal.autoresize()?;
        let area = self.terminal.get_frame().area();
        if area != self.app.screen {
            update::input(&mut self.app, Event::Resize(area.width, area.height));
        }
        update::settle(&mut self.app);
        self.terminal.draw(|frame| view::draw(frame, &self.app)).map(drop)
    }

    fn serve(&mut self, messages: &Receiver<Message>) -> io::Result<()> {
        loop {
            let is_quiet = self.app.jobs.is_idle() && self.changed.is_none();
            let first = if is_quiet { messages.recv().ok() } else { messages.recv_timeout(TICK).ok() };
            // All that waits is taken in before one frame is drawn, so a held key never falls behind.
            let began = Instant::now();
            let more = std::iter::from_fn(|| (began.elapsed() < TICK).then(|| messages.try_recv().ok()).flatten());
            for message in first.into_iter().chain(more) {
                match message {
                    Message::Input(event) => update::input(&mut self.app, event?),
                    Message::Reply(reply) => update::reply(&mut self.app, reply),
                    Message::Signal(Signal::Suspend) => self.app.effects.push(Effect::Suspend),
                    Message::Signal(Signal::End(signal)) => self.ended_by = Some(signal),
                    Message::Changed(when) => self.changed = Some(when),
                }
                for effect in std::mem::take(&mut self.app.effects) {
                    if effect == Effect::Abort {
                        return Ok(());
                    }
                    self.carry_out(effect)?;
                }
                if self.ended_by.is_some() || (self.app.quitting && !self.app.is_writing()) {
                    return Ok(());
                }
            }
            if self.changed.take_if(|when| when.elapsed() >= QUIET).is_some_and(|when| when > self.app.run_began) {
                update::runs::start(&mut self.app, None);
            }
            self.draw()?;
        }
    }

    fn carry_out(&mut self, effect: Effect) -> io::Result<()> {
        match effect {
            Effect::Copy { text, what, caveat } => self.copy(text, what, caveat),
            Effect::Osc52(text) => execute!(stdout(), CopyToClipboard::to_clipboard_from(text))?,
            Effect::Watch(paths) if paths != self.watched => {
                let post = self.post.clone();
                match watcher::watch(&paths, move || drop(post.send(Message::Changed(Instant::now())))) {
                    Ok(watcher) => (self.watcher, self.watched) = (Some(watcher), paths),
                    Err(error) => self.app.show_error(error),
                }
            }
            Effect::Edit { line } => {
                let edit =
                    || signals::while_child_has_terminal(|| editor::edit(&update::runs::edited_file(&self.app), line));
                match self.screen.lend(edit)? {
                    Ok(()) => update::runs::start(&mut self.app, None),
                    Err(error) => self.app.show_error(error),
                }
                self.repaint()?;
            }
            Effect::Suspend => {
                // A stopped process can't answer a paste.
                self.hand_over_clipboard();
                self.screen.lend(signals::stop)?;
                self.repaint()?;
            }
            Effect::Redraw => self.repaint()?,
            Effect::Watch(_) | Effect::Abort => {}
        }
        Ok(())
    }

    /// Clears by resizing, since `Terminal::clear` asks for the cursor's position and would wait on the input's reader.
    fn repaint(&mut self) -> io::Result<()> {
        self.terminal.resize(self.app.screen)
    }

    fn copy(&mut self, text: String, what: String, caveat: Option<String>) {
        let clipboard = self.clipboard.clone();
        let work =
            move |_: &Worker<App>| Ok((clipboard.lock().unwrap_or_else(PoisonError::into_inner).copy(&text), text));
        self.app.jobs.queue(Lane::Clipboard, "copying", work, move |app, copied| match copied {
            Ok((delivery, text)) => {
                if !delivery.desktop {
                    app.effects.push(Effect::Osc52(text));
                }
                match caveat {
                    Some(caveat) => app.tell(format!("{}. {caveat}", delivery.account(&what))),
                    None if delivery.desktop || delivery.tmux => app.confirm(delivery.account(&what)),
                    None => app.tell(delivery.account(&what)),
                }
            }
            Err(error) => app.show_error(error),
        });
    }

    fn hand_over_clipboard(&self) {
        if let Ok(mut clipboard) = self.clipboard.try_lock() {
            clipboard.hand_over();
        }
    }

    fn end(mut self, messages: &Receiver<Message>) {
        update::quit(&mut self.app);
        let is_costly = self.app.board.datasets.iter().any(|dataset| dataset.is_remote) || self.app.is_writing();
        for lane in [Lane::Page, Lane::Export] {
            self.app.jobs.abandon(lane);
        }
        self.hand_over_clipboard();
        drop(self.terminal);
        drop(self.screen);
        let deadline = Instant::now() + GRACE;
        while is_costly && !self.app.jobs.is_idle() {
            match messages.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Message::Reply(reply)) => drop(self.app.jobs.accept(reply)),
                Ok(_) => {}
                Err(_) => break,
            }
        }
        self.ended_by.into_iter().for_each(crate::runtime::shutdown::die_of);
    }
}
