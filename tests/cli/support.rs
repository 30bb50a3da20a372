//! A scratch folder in which the binary runs.

use std::path::{Path, PathBuf};

use serde_json::Value;

pub const NOW: &str = "2026-01-01T00:00:00Z";

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `t.csv`, and a suite whose dataset `t` has these checks, each a YAML flow map.
    pub fn with_checks(csv: &str, checks: &[&str]) -> Self {
        let checks: String = checks.iter().map(|check| format!("      - {check}\n")).collect();
        let suite = format!("version: 1\ndatasets:\n  t:\n    path: t.csv\n    checks:\n{checks}");
        Self::new().with("t.csv", csv).with("rowcall.yaml", suite)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    /// The binary, set to run in this folder on a fixed clock.
    pub fn command(&self, arguments: &[&str]) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_rowcall"));
        command.current_dir(self.path()).args(arguments);
        if !arguments.contains(&"--now") {
            command.args(["--now", NOW]);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output { code: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// The JSON report of the folder's suite.
    pub fn report(&self) -> Value {
        self.run(&["check", "--format", "json"]).json()
    }
}

impl Output {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is missing from:\n{text}");
    }
}
