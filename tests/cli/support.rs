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
        // A binary that hangs fails its own test, rather than stalling them all.
        let patience = std::time::Duration::from_secs(300);
        let output = assert_cmd::Command::from_std(self.command(arguments)).timeout(patience).output().unwrap();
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

/// A check's result in one line: `fail 2 of 7, rows 3 5`, or `error: ...`.
pub fn verdict(check: &Value) -> String {
    if let Some(error) = check["error"].as_str() {
        return format!("error: {error}");
    }
    let mut line = format!("{} {}", check["status"].as_str().unwrap(), check["value"]);
    let rows: Vec<String> = check["anomalies"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|anomaly| Some(anomaly.get("row")?.to_string()))
        .collect();
    if !rows.is_empty() {
        line += &format!(", rows {}", rows.join(" "));
    }
    line
}

/// Runs each check on the folder's `t.csv`, with `dataset` as the rest of the dataset's keys, and holds its
/// [`verdict`] against the expected one. An expected error need only start the real one.
#[track_caller]
pub fn assert_verdicts(folder: &Folder, dataset: &str, cases: &[(&str, &str)]) -> Value {
    let checks: String = cases.iter().map(|(check, _)| format!("      - {{{check}}}\n")).collect();
    folder
        .write("rowcall.yaml", format!("version: 1\ndatasets:\n  t:\n    path: t.csv\n    checks:\n{checks}{dataset}"));
    let report = folder.report();
    let found = report["checks"].as_array().unwrap().iter().map(verdict);
    let fits = |found: &str, expected: &str| {
        found == expected || (expected.starts_with("error: ") && found.starts_with(expected))
    };
    let wrong = found.zip(cases).filter(|(found, (_, expected))| !fits(found, expected));
    let wrong: Vec<String> =
        wrong.map(|(found, (check, expected))| format!("{check}\n   found {found}\n  wanted {expected}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(report["checks"].as_array().unwrap().len(), cases.len());
    report
}
