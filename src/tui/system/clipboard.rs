//! The desktop's clipboard, tmux's buffer and OSC 52, with a true account of which took the text.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const HOLDER_MARK: &str = "ROWCALL_HOLD_CLIPBOARD";
/// On X11 and Wayland the owner serves each paste, so the text dies with it.
const NEEDS_OWNER: bool = cfg!(all(unix, not(target_os = "macos")));

#[derive(Default)]
pub struct Clipboard {
    desktop: Option<arboard::Clipboard>,
    /// What this process last gave the desktop.
    owned: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delivery {
    /// Otherwise the terminal must be asked, by OSC 52, which gives no answer.
    pub desktop: bool,
    pub tmux: bool,
}

impl Delivery {
    pub fn account(self, what: &str) -> String {
        match (self.desktop, self.tmux) {
            (true, _) => format!("Copied {what} to the clipboard"),
            (false, true) => format!("Copied {what} to tmux's buffer"),
            (false, false) => format!("Sent {what} to the terminal (OSC 52), which may ignore it"),
        }
    }
}

impl Clipboard {
    pub fn copy(&mut self, text: &str) -> Delivery {
        let set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let local = !set("SSH_CONNECTION") && !set("SSH_TTY");
        // Without a display, arboard would wait and then blame a time-out.
        if self.desktop.is_none() && local && (!NEEDS_OWNER || set("DISPLAY") || set("WAYLAND_DISPLAY")) {
            self.desktop = arboard::Clipboard::new().ok();
        }
        let desktop = self.desktop.as_mut().is_some_and(|desktop| desktop.set_text(text).is_ok());
        self.owned = desktop.then(|| text.to_owned());
        // `-w` passes it on to the outer terminal, and is unknown before tmux 3.2.
        let tmux = set("TMUX") && (load_tmux_buffer(&["-w", "-"], text) || load_tmux_buffer(&["-"], text));
        Delivery { desktop, tmux }
    }

    /// Before this process ends or stops: leaves its text with one that lasts until something else is copied.
    pub fn hand_over(&mut self) {
        let (Some(desktop), Some(text)) = (&mut self.desktop, self.owned.take()) else { return };
        if !NEEDS_OWNER || desktop.get_text().ok().as_ref() != Some(&text) {
            return;
        }
        let Ok(program) = std::env::current_exe() else { return };
        let mut command = Command::new(program);
        command.env(HOLDER_MARK, "1").current_dir("/").stdout(Stdio::piped());
        if let Some(mut holder) = feed(&mut command, &text) {
            // Its one byte says that it owns the text.
            let _ = holder.stdout.take().map(|mut ready| ready.read(&mut [0]));
            std::thread::spawn(move || holder.wait());
            // Dropped so soon after a copy, the handle would print a warning that the text may be lost.
            std::mem::forget(self.desktop.take());
        }
    }
}

fn feed(command: &mut Command, text: &str) -> Option<Child> {
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    // A child that refuses the text says so by how it ends.
    let _ = child.stdin.take()?.write_all(text.as_bytes());
    Some(child)
}

fn load_tmux_buffer(arguments: &[&str], text: &str) -> bool {
    let tmux = feed(Command::new("tmux").arg("load-buffer").args(arguments).stdout(Stdio::null()), text);
    tmux.is_some_and(|mut tmux| tmux.wait().is_ok_and(|status| status.success()))
}

/// Called first in `main`. Where this process was started only to keep copied text on the clipboard, it never returns.
pub fn hold_clipboard_if_asked() {
    if std::env::var_os(HOLDER_MARK).is_none() {
        return;
    }
    // SAFETY: it touches no memory. A session of its own lets the holder outlive the terminal's window.
    #[cfg(unix)]
    unsafe {
        libc::setsid()
    };
    if let Ok(text) = std::io::read_to_string(std::io::stdin())
        && let Ok(mut desktop) = arboard::Clipboard::new()
        && desktop.set_text(&text).is_ok()
    {
        let _ = writeln!(std::io::stdout());
        // Unlike arboard's `wait`, asking also ends when the display does.
        while desktop.get_text().is_ok_and(|current| current == text) {
            std::thread::sleep(Duration::from_secs(2));
        }
    }
    std::process::exit(0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copied_is_said_only_where_it_is_known() {
        let account = |desktop, tmux| Delivery { desktop, tmux }.account("the cell");
        assert_eq!(account(true, false), "Copied the cell to the clipboard");
        assert!(account(false, true).starts_with("Copied the cell to tmux's buffer"));
        assert!(!account(false, false).to_lowercase().contains("copied"));
    }
}
