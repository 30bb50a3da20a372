//! The real interface in a pseudo-terminal, with no way to the real clipboard or to tmux.
#![cfg(unix)]

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};
use vt100::{Color, MouseProtocolMode, Parser, Screen};

use crate::support::{Folder, NOW};

const BINARY: &str = env!("CARGO_BIN_EXE_rowcall");
/// Only so that a failure ends.
const PATIENCE: Duration = Duration::from_secs(120);
const DARK: (&str, &str) = ("ROWCALL_THEME", "dark");

struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    child: Box<dyn Child + Send + Sync>,
    parser: Parser,
    raw: Vec<u8>,
    first_modes: String,
}

fn shop() -> Folder {
    let check = "{id: reachable, rule: any_not_null, fields: [email, phone]}";
    Folder::with_checks("name,email,phone\nAda,a@x.org,\nBob,,\n", &[check])
}

fn script(folder: &Folder, name: &str, body: &str) -> String {
    folder.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(folder.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    folder.join(name).to_str().unwrap().to_owned()
}

impl Terminal {
    fn start(folder: &Folder, words: &[&str], environment: &[(&str, &str)]) -> Self {
        let pair = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
        let first_modes = format!("{:?}", pair.master.get_termios().unwrap().local_flags);
        let mut command = CommandBuilder::new(words[0]);
        command.args(&words[1..]);
        command.cwd(folder.path());
        command.env_clear();
        let cut_off = [("TERM", "xterm-256color"), ("PATH", "/usr/bin:/bin"), ("SSH_TTY", "none")];
        cut_off.iter().chain(environment).for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..length].to_vec());
            }
        });
        let parser = Parser::new(NonZeroU16::new(24).unwrap(), NonZeroU16::new(80).unwrap(), 0);
        let keys = pair.master.take_writer().unwrap();
        Self { master: pair.master, keys, output, child, parser, raw: Vec::new(), first_modes }
    }

    /// With the failed row on screen.
    fn open(folder: &Folder, flags: &[&str], environment: &[(&str, &str)]) -> Self {
        let mut terminal = Self::start(folder, &[&[BINARY, "--now", NOW], flags].concat(), environment);
        terminal.press("", "▐NULL");
        terminal
    }

    /// Whether there may be more.
    #[track_caller]
    fn read(&mut self) -> bool {
        match self.output.recv_timeout(PATIENCE) {
            Ok(bytes) => {
                self.parser.process(&bytes);
                self.raw.extend(bytes);
                true
            }
            Err(RecvTimeoutError::Disconnected) => false,
            Err(RecvTimeoutError::Timeout) => panic!("it is stuck on:\n{}", self.screen().contents()),
        }
    }

    #[track_caller]
    fn wait_until(&mut self, holds: impl Fn(&Self) -> bool) {
        while !holds(self) {
            assert!(self.read(), "it ended on:\n{}", self.screen().contents());
        }
    }

    #[track_caller]
    fn press(&mut self, keys: &str, until: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self.wait_until(|terminal| terminal.screen().contents().contains(until));
    }

    fn screen(&self) -> &Screen {
        self.parser.screen()
    }

    fn has_sent(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.raw).contains(text)
    }

    /// The colours of a violating cell's edge, and of its background.
    fn violation(&self) -> (Color, Color) {
        let mut cells = (0..24).flat_map(|row| (0..80).filter_map(move |column| self.screen().cell(row, column)));
        (cells.find(|cell| cell.contents() == "▐").unwrap().fgcolor(), cells.next().unwrap().bgcolor())
    }

    #[track_caller]
    fn assert_restored(&self) {
        let screen = self.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
        assert_eq!(format!("{:?}", self.master.get_termios().unwrap().local_flags), self.first_modes);
    }

    #[track_caller]
    fn end(&mut self, keys: &str) -> ExitStatus {
        self.keys.write_all(keys.as_bytes()).unwrap();
        while self.read() {}
        self.assert_restored();
        self.child.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = self.child.kill();
        }
    }
}

#[test]
fn quitting_and_ctrl_c_restore_the_terminal() {
    for keys in ["q", "\x03", "/half typed\x03"] {
        let folder = shop();
        let mut terminal = Terminal::open(&folder, &[], &[DARK]);
        assert!(terminal.screen().alternate_screen());
        assert_ne!(terminal.screen().mouse_protocol_mode(), MouseProtocolMode::None);
        assert_eq!(terminal.violation(), (Color::Idx(208), Color::Idx(130)));
        assert!(terminal.end(keys).success());
        assert_eq!(terminal.screen().contents().trim(), "");
    }
}

#[test]
fn a_signal_restores_the_terminal_and_still_ends_it() {
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        let folder = shop();
        let mut terminal = Terminal::open(&folder, &["--no-mouse"], &[DARK]);
        assert_eq!(terminal.screen().mouse_protocol_mode(), MouseProtocolMode::None);
        // SAFETY: it touches no memory.
        assert_eq!(unsafe { libc::kill(terminal.child.process_id().unwrap() as i32, signal) }, 0);
        assert!(terminal.end("").signal().is_some());
    }
}

#[test]
fn it_ends_when_its_terminal_closes_without_a_signal() {
    let folder = shop();
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut command = CommandBuilder::new(BINARY);
    command.args(["--theme", "dark"]);
    command.cwd(folder.path());
    command.set_controlling_tty(false);
    let mut child = pair.slave.spawn_command(command).unwrap();
    pair.master.try_clone_reader().unwrap().read_exact(&mut [0; 1000]).unwrap();
    drop(pair);
    assert!(!child.wait().unwrap().success());
}

#[test]
fn ctrl_z_gives_the_shell_its_terminal_until_fg() {
    let folder = shop();
    let job = ["/bin/sh", "-m", "-c", "\"$0\"; echo the shell is back; read line; fg", BINARY];
    let mut terminal = Terminal::start(&folder, &job, &[DARK]);
    terminal.press("", "▐NULL");
    terminal.press("\x1a", "the shell is back");
    terminal.assert_restored();
    terminal.press("\n", "▐NULL");
    terminal.press("s", "SELECT");
    assert!(terminal.end("\x03").success());
}

#[test]
fn without_a_desktop_the_sql_goes_to_the_terminal_and_to_tmux() {
    let folder = shop();
    let mut terminal = Terminal::open(&folder, &[], &[DARK]);
    // Quitting waits for the copy. The rest is `SELECT` in base 64.
    assert!(terminal.end("yq").success() && terminal.has_sent("\x1b]52;c;U0VMRUNU"));

    let path = format!("{}:/usr/bin:/bin", folder.path().display());
    let mut terminal = Terminal::open(&folder, &[], &[DARK, ("TMUX", "none"), ("PATH", &path)]);
    script(&folder, "tmux", "exit 1");
    terminal.press("y", "Sent the duckdb SQL for 1 row to the terminal");
    script(&folder, "tmux", "test \"$1\" = load-buffer && cat > buffer");
    terminal.press("y", "Copied the duckdb SQL for 1 row to tmux's buffer");
    let copied = std::fs::read_to_string(folder.join("buffer")).unwrap();
    assert_eq!(copied.trim_end(), folder.run(&["sql", "reachable"]).stdout.trim_end());
}

#[test]
fn the_theme_follows_the_terminal_and_no_color() {
    let folder = shop();
    let mut terminal = Terminal::start(&folder, &[BINARY], &[("COLORTERM", "truecolor")]);
    terminal.wait_until(|terminal| terminal.has_sent("\x1b[c"));
    terminal.press("\x1b]10;rgb:0000/0000/0000\x07\x1b]11;rgb:ffff/ffff/ffff\x07\x1b[?62c", "▐NULL");
    assert_eq!(terminal.violation().1, Color::Rgb(0xff, 0xe0, 0xbd));

    let terminal = Terminal::open(&folder, &[], &[("NO_COLOR", "1")]);
    assert!(!terminal.has_sent("38;5;") && !terminal.has_sent("48;5;"));
    assert!(terminal.screen().cell(0, 1).unwrap().inverse());

    let mut terminal = Terminal::start(&folder, &[BINARY], &[("ROWCALL_THEME", "pink")]);
    assert_eq!(terminal.end("").exit_code(), 2);
    assert!(terminal.has_sent("auto, dark, light or mono"));
}

#[test]
fn the_editor_gets_the_terminal_and_its_change_is_run() {
    let folder = shop();
    let body = "echo \"editing $1\"; read name; sed \"s/reachable/$name/\" \"$2\" > new; mv new \"$2\"";
    let mut terminal = Terminal::open(&folder, &[], &[DARK, ("EDITOR", &script(&folder, "vim", body))]);
    terminal.press("E", "editing +6");
    terminal.assert_restored();
    terminal.press("renamed\n", "✗ renamed");
    assert!(terminal.end("q").success());

    Terminal::open(&folder, &[], &[DARK, ("EDITOR", "no-such-editor")]).press("E", "can't start the editor");
}

#[test]
fn watch_runs_again_when_the_data_or_the_suite_changes() {
    let folder = shop();
    let mut terminal = Terminal::open(&folder, &["--watch"], &[DARK]);
    folder.write("t.csv", "name,email,phone\nCyd,,\nDee,,\nEve,e@x.org,\n");
    terminal.press("", "Dee");
    folder.write("rowcall.yaml", "version: 1\ndatasets: [");
    terminal.press("", "those of the last run");
    terminal.press("", "Dee");
    assert!(terminal.end("q").success());
}

#[test]
fn a_decision_on_screen_survives_being_killed() {
    let folder = shop();
    let mut terminal = Terminal::open(&folder, &[], &[DARK]);
    terminal.press("a", "Acknowledged 1 anomaly");
    // SAFETY: it touches no memory.
    assert_eq!(unsafe { libc::kill(terminal.child.process_id().unwrap() as i32, libc::SIGKILL) }, 0);
    terminal.child.wait().unwrap();
    assert_eq!(folder.run(&["check", "--fail-on", "active"]).code, 0);
}

#[test]
fn a_data_file_opens_with_suggested_checks_that_one_key_saves() {
    let rows: String = (1..=50).map(|n| format!("{n},{}\n", ["new", "paid"][n % 2])).collect();
    let folder = Folder::new().with("orders.csv", format!("order_id,status\n{rows}"));
    let mut terminal = Terminal::start(&folder, &[BINARY, "orders.csv"], &[DARK]);
    terminal.press("", "w save suite");
    terminal.press("w", "Saved the suite");
    assert!(terminal.end("q").success());
    assert_eq!(folder.run(&["check"]).code, 0);
}

#[test]
fn differences_show_old_beside_new_and_a_reconciliation_leads_to_them() {
    let check = "{rule: sum_reconciliation, field: total, target: {dataset: b}}";
    let suite = |key: &str| {
        format!("version: 1\ndatasets:\n  a: {{path: a.csv, checks: [{check}], {key}}}\n  b: {{path: b.csv, {key}}}\n")
    };
    let folder = Folder::new()
        .with("a.csv", "id,shop,total\n1,north,5\n2,south,6\n3,south,7\n")
        .with("b.csv", "id,shop,total\n1,north,5\n2,south,60\n")
        .with("rowcall.yaml", suite("key: [id]"));
    let mut terminal = Terminal::start(&folder, &[BINARY, "diff", "a.csv", "b.csv"], &[DARK]);
    terminal.press("", "6 → 60▌");
    terminal.press("4D", "1 difference where total changed");

    let mut terminal = Terminal::start(&folder, &[BINARY], &[DARK]);
    terminal.press("", "D differences");
    terminal.press("D", "a → b · 1 changed · 1 removed");

    folder.write("rowcall.yaml", suite(""));
    let mut terminal = Terminal::start(&folder, &[BINARY], &[DARK]);
    terminal.press("", "D differences");
    terminal.press("D", "13 → 60▌");
}
