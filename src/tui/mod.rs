//! The terminal interface.
//!
//! A key becomes an action by the table in `keys`. `update` applies it to the `state`, and starts `jobs` for whatever
//! reads data. `view` draws the state and changes nothing. Only `session` and `system` touch the real terminal.

mod cell;
mod diff;
mod jobs;
mod keys;
mod paint;
mod session;
mod state;
mod system;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod view;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::ValueEnum;
pub use system::clipboard::hold_clipboard_if_asked;

use self::jobs::{Jobs, Reply};
use self::session::Message;
use self::state::{App, Pane, Suggestion};
use self::theme::{Choice, Theme};
use crate::error::io_cause;
use crate::error::{Result, invalid};
use crate::runtime::Progress;
use crate::suite::{Overrides, Suite};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "For the interface")]
pub struct Flags {
    /// Run again whenever the suite or its data files change
    #[arg(long)]
    pub watch: bool,
    /// The colours [default: $ROWCALL_THEME, else auto]
    #[arg(long, value_enum)]
    theme: Option<Choice>,
    /// Leave the mouse to the terminal, for selecting text
    #[arg(long)]
    no_mouse: bool,
}

pub struct Launch {
    pub subject: Subject,
    pub overrides: Overrides,
    /// Microseconds since 1970. Without it, each run reads the clock.
    pub now: Option<i64>,
    pub flags: Flags,
}

type Write = Box<dyn Fn(&Progress) -> Result<String> + Send + Sync>;

pub enum Subject {
    /// Already valid. Each later run loads its file again.
    Suite(Suite),
    /// A suite that was found for the data files named. It opens on their dataset, and `notice` says so.
    Covered { suite: Suite, datasets: Vec<usize>, notice: String },
    /// Data files without a suite. `write` reads them, so it runs on a worker, and gives the text of a suite whose
    /// paths are relative to `file`. One key saves it there.
    Suggested { file: PathBuf, data: Vec<PathBuf>, write: Write },
}

pub fn open(launch: Launch) -> Result<()> {
    let named = std::env::var("ROWCALL_THEME").ok().filter(|name| !name.is_empty());
    let unknown = |name| invalid!("ROWCALL_THEME is '{name}'", help = "set it to auto, dark, light or mono");
    let choice = match (launch.flags.theme, named) {
        (None, Some(name)) => Choice::from_str(&name, true).map_err(|_| unknown(name))?,
        (choice, _) => choice.unwrap_or_default(),
    };
    let (mouse, channel) = (!launch.flags.no_mouse, std::sync::mpsc::channel());
    let post = channel.0.clone();
    let app = app(launch, Theme::detect(choice), move |reply| drop(post.send(Message::Reply(reply))));
    session::run(app, mouse, channel, |app| update::runs::start(app, app.suite.clone()))
        .map_err(|error| invalid!("can't use the terminal: {}", io_cause(&error), help = "`rowcall check` needs none"))
}

/// The state of the first frame. No data has been read.
fn app(launch: Launch, theme: Theme, post: impl Fn(Reply<App>) + Send + Sync + 'static) -> App {
    let (mut wanted_dataset, mut account) = (None, None);
    let (file, suite, suggestion) = match launch.subject {
        Subject::Covered { suite, datasets, notice } => {
            (wanted_dataset, account) = (if let [only] = datasets[..] { Some(only) } else { None }, Some(notice));
            (suite.file.clone(), Some(Arc::new(suite)), None)
        }
        Subject::Suite(suite) => (suite.file.clone(), Some(Arc::new(suite)), None),
        Subject::Suggested { file, data, write } => {
            (file, None, Some(Suggestion { data, write: write.into(), text: None }))
        }
    };
    let mut app = App {
        file,
        overrides: launch.overrides,
        fixed_clock: launch.now,
        watching: launch.flags.watch,
        suggestion,
        suite: None,
        broken: None,
        clock: 0,
        run_began: Instant::now(),
        recording: None,
        store: None,
        store_error: None,
        undo: Arc::default(),
        undoable: 0,
        deciding_on: None,
        draft: None,
        still_new: Default::default(),
        account,
        wanted_check: None,
        conditions: Vec::new(),
        explaining_grid: None,
        board: Default::default(),
        records: Default::default(),
        column_choices: Default::default(),
        explaining: None,
        focus: Pane::Checks,
        zoomed: false,
        moved: false,
        overlay: None,
        prompt: None,
        notice: None,
        search: None,
        chosen_dialect: None,
        theme,
        screen: Default::default(),
        layout: Default::default(),
        jobs: Jobs::new(post),
        effects: Vec::new(),
        quitting: false,
    };
    suite.into_iter().for_each(|suite| update::runs::announce(&mut app, suite));
    if let Some(line) = app.board.dataset_lines.iter().position(|line| line.is_some() && *line == wanted_dataset) {
        app.board.choose_dataset(line);
    }
    app
}
