//! The interface on a test terminal, in a scratch folder. Effects are collected and never carried out.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::{Buffer, Cell};
use tempfile::TempDir;

use crate::suite::Suite;
use crate::tui::jobs::Reply;
use crate::tui::state::{App, Effect};
use crate::tui::theme::{Choice, Theme};
use crate::tui::{Launch, Subject, keys, update, view};

/// 2026-01-01.
const NOW: i64 = 1_767_225_600_000_000;

pub struct Driver {
    pub app: App,
    pub folder: TempDir,
    terminal: Terminal<TestBackend>,
    replies: Receiver<Reply<App>>,
}

/// A suite with one dataset, `t`, whose checks are YAML flow maps.
pub fn suite(options: &str, checks: &[&str]) -> String {
    let checks: String = checks.iter().map(|check| format!("      - {check}\n")).collect();
    format!("version: 1\ndatasets:\n  t:\n    path: t.csv\n    {options}\n    checks:\n{checks}")
}

pub const REACHABLE: &str = "{id: reachable, rule: any_not_null, fields: [email, phone]}";

/// Every tenth customer comes from the kiosk, and has neither email nor phone. Every third lacks a country.
pub fn customers(count: usize) -> String {
    let line = |n: usize| {
        let (contact, source) =
            if n % 10 == 7 { (",".to_owned(), "kiosk") } else { (format!("c{n}@x.org,+{n} 5"), "web") };
        format!("{},Customer {n},{contact},{},{source}\n", 1000 + n, ["FR", "DE", ""][n % 3])
    };
    "id,name,email,phone,country,source\n".to_owned() + &(1..=count).map(line).collect::<String>()
}

pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

impl Driver {
    /// With the first frame drawn, and no work begun.
    pub fn launch(folder: TempDir, subject: Option<Subject>) -> Self {
        let subject =
            subject.unwrap_or_else(|| Subject::Suite(Suite::load(folder.path(), &Default::default()).unwrap()));
        let launch = Launch { subject, overrides: Default::default(), now: Some(NOW), flags: Default::default() };
        let (post, replies) = channel();
        let app = crate::tui::app(launch, Theme::new(Choice::Dark, true), move |reply| drop(post.send(reply)));
        let mut driver = Self { app, folder, terminal: Terminal::new(TestBackend::new(1, 1)).unwrap(), replies };
        driver.resize(80, 24);
        driver
    }

    pub fn begin(&mut self) -> &mut Self {
        let loaded = self.app.suite.clone();
        update::runs::start(&mut self.app, loaded);
        self
    }

    /// With the first run over.
    pub fn open(folder: TempDir) -> Self {
        let mut driver = Self::launch(folder, None);
        driver.begin().wait();
        driver
    }

    pub fn on(csv: &str, checks: &[&str]) -> Self {
        Self::open(folder_with(&[("t.csv", csv), ("rowcall.yaml", &suite("key: [id]", checks))]))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn draw(&mut self) {
        update::settle(&mut self.app);
        self.terminal.draw(|frame| view::draw(frame, &self.app)).unwrap();
    }

    /// Takes in one answer, if any job is at work.
    pub fn step(&mut self) -> bool {
        update::settle(&mut self.app);
        let is_busy = !self.app.jobs.is_idle();
        if is_busy {
            update::reply(&mut self.app, self.replies.recv().unwrap());
        }
        is_busy
    }

    pub fn wait(&mut self) -> &mut Self {
        while self.step() {}
        self.draw();
        self
    }

    /// Without waiting for the work that it starts.
    pub fn send(&mut self, event: Event) -> &mut Self {
        update::input(&mut self.app, event);
        self.draw();
        self
    }

    /// Keys as the table writes them, without waiting.
    pub fn hurry(&mut self, names: &str) -> &mut Self {
        names.split(' ').fold(self, |driver, name| driver.send(Event::Key(keys::key_named(name).unwrap())))
    }

    pub fn press(&mut self, names: &str) -> &mut Self {
        names.split(' ').fold(self, |driver, name| driver.hurry(name).wait())
    }

    /// Types in the open prompt, and presses Enter.
    pub fn answer(&mut self, text: &str) -> &mut Self {
        text.chars().for_each(|character| update::input(&mut self.app, Event::Key(KeyCode::Char(character).into())));
        self.press("Enter")
    }

    pub fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) -> &mut Self {
        self.send(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) -> &mut Self {
        self.mouse(MouseEventKind::Down(MouseButton::Left), self.find(text)).wait()
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.terminal.backend_mut().resize(width, height);
        self.send(Event::Resize(width, height))
    }

    pub fn buffer(&self) -> &Buffer {
        self.terminal.backend().buffer()
    }

    pub fn line(&self, y: u16) -> String {
        (0..self.buffer().area.width).map(|x| self.buffer()[(x, y)].symbol()).collect()
    }

    pub fn text(&self) -> String {
        (0..self.buffer().area.height).map(|y| self.line(y) + "\n").collect()
    }

    pub fn footer(&self) -> String {
        self.line(self.buffer().area.height - 1)
    }

    /// Where the text last starts.
    #[track_caller]
    pub fn find(&self, text: &str) -> (u16, u16) {
        let on_line = |y| self.line(y).rfind(text).map(|at| (self.line(y)[..at].chars().count() as u16, y));
        let found = (0..self.buffer().area.height).rev().find_map(on_line);
        found.unwrap_or_else(|| panic!("{text:?} is missing from:\n{}", self.text()))
    }

    #[track_caller]
    pub fn cell_at(&self, text: &str, offset: u16) -> &Cell {
        let (x, y) = self.find(text);
        &self.buffer()[(x + offset, y)]
    }

    /// Runs of spaces count as one.
    #[track_caller]
    pub fn shows(&mut self, texts: &[&str]) -> &mut Self {
        for text in texts {
            assert!(squeezed(&self.text()).contains(text), "{text:?} is missing from:\n{}", self.text());
        }
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!squeezed(&self.text()).contains(text), "{text:?} is in:\n{}", self.text());
        self
    }

    /// The text that the key would put on the clipboard.
    #[track_caller]
    pub fn copy(&mut self, key: &str) -> String {
        match self.press(key).app.effects.pop() {
            Some(Effect::Copy { text, .. }) => text,
            other => panic!("{other:?} on:\n{}", self.text()),
        }
    }
}

fn squeezed(text: &str) -> String {
    text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
