//! What earlier releases wrote still holds: their stores, their baselines and their report.
//!
//! The fixtures were written by those releases, and are never amended. In the report, the sample's folder is `/sample-data`.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value;

use super::store::{STORE, snapshot};
use super::{column, listed};
use crate::support::{Folder, assert_has};

const FIRST: &str = "release-0.1.0";
const KEPT_COPY: &str = ".rowcall/state.format-1.db";
/// The clock of the last run in the frozen stores.
const THEN: &str = "2025-12-04T06:00:00Z";
const STATUSES: [&str; 8] = [
    "acknowledged acknowledged acknowledged acknowledged",
    "invalid active",
    "discarded",
    "acknowledged",
    "discarded",
    "acknowledged",
    "duplicate duplicate",
    "acknowledged",
];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn read(path: PathBuf) -> Vec<u8> {
    std::fs::read(path).unwrap()
}

/// A folder with this frozen store, its baseline, and their suite and data.
pub fn frozen(name: &str) -> Folder {
    let folder = Folder::new();
    for file in ["rowcall.yaml", "orders-eu.csv", "orders-us.csv", "log.csv"] {
        folder.write(file, read(fixture(FIRST).join(file)));
    }
    folder.with(STORE, read(fixture(name).join("state.db"))).with("known", read(fixture(name).join("baseline.jsonl")))
}

/// For each check, its anomalies' statuses.
fn statuses(folder: &Folder, flags: &[&str]) -> Vec<String> {
    let report = folder.run(&[&["check", "--format", "json", "--now", THEN], flags].concat()).json();
    report["checks"].as_array().unwrap().iter().map(|check| column(&check["anomalies"], "status").join(" ")).collect()
}

fn format_of(folder: &Folder) -> i32 {
    let store = rusqlite::Connection::open(folder.join(STORE)).unwrap();
    store.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

/// Holds that `now` has all that `then` had. Objects may have gained fields.
#[track_caller]
fn assert_keeps(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            for (name, value) in then {
                let place = format!("{place}.{name}");
                assert_keeps(value, now.get(name).unwrap_or_else(|| panic!("{place} is gone")), &place);
            }
        }
        (Value::Array(then), Value::Array(now)) => {
            assert_eq!(then.len(), now.len(), "the length of {place}");
            for (index, (then, now)) in then.iter().zip(now).enumerate() {
                assert_keeps(then, now, &format!("{place}[{index}]"));
            }
        }
        // Where a line of SQL breaks depends on the length of the checkout's path.
        (Value::String(then), Value::String(now)) if place.ends_with("sql") => {
            let words = |sql: &str| sql.split_whitespace().collect::<Vec<_>>().join(" ");
            assert_eq!(words(then), words(now), "{place}");
        }
        _ => assert_eq!(then, now, "{place}"),
    }
}

#[test]
fn the_report_on_the_sample_keeps_every_released_field_and_fingerprint() {
    let then: Value = serde_json::from_slice(&read(fixture(FIRST).join("sample-report.json"))).unwrap();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data");
    let printed = Folder::new().run(&["check", sample, "--format", "json"]).stdout;
    let now: Value = serde_json::from_str(&printed.replace(sample, "/sample-data")).unwrap();
    assert_eq!(now["version"], then["version"]);
    for (list, key) in [("checks", "id"), ("datasets", "name")] {
        for released in then[list].as_array().unwrap() {
            let found = now[list].as_array().unwrap().iter().find(|each| each[key] == released[key]);
            assert_keeps(released, found.unwrap_or(&Value::Null), released[key].as_str().unwrap());
        }
    }
    for status in then["summary"].as_object().unwrap().keys() {
        let checks = now["checks"].as_array().unwrap().iter().filter(|check| check["status"] == *status);
        assert_eq!(now["summary"][status], checks.count());
    }
}

#[test]
fn an_old_store_is_read_without_being_changed() {
    let folder = frozen(FIRST);
    let before = snapshot(folder.path());
    assert_eq!(statuses(&folder, &[]), STATUSES);
    assert_eq!(statuses(&folder, &["--var", "region=us"])[1], "acknowledged");
    let then: Value = serde_json::from_slice(&read(fixture(FIRST).join("list.json"))).unwrap();
    assert_keeps(&then, &folder.run(&["triage", "list", "--format", "json"]).json(), "list");
    assert!(snapshot(folder.path()) == before);
}

#[test]
fn an_old_baseline_applies_and_can_be_imported() {
    let folder = frozen(FIRST);
    std::fs::remove_file(folder.join(STORE)).unwrap();
    assert_eq!(statuses(&folder, &["--baseline", "known"]), STATUSES);
    assert_eq!(folder.run(&["triage", "import", "known"]).stdout, "Imported 12 decisions\n");
    assert_eq!(folder.run(&["triage", "export"]).stdout.as_bytes(), read(folder.join("known")));
    for _ in 0..2 {
        assert_eq!(statuses(&folder, &["--record"]), STATUSES);
        assert_eq!(statuses(&folder, &["--record", "--var", "region=us"])[1], "acknowledged");
    }
}

#[test]
fn the_first_write_migrates_and_keeps_the_old_file() {
    let folder = frozen(FIRST);
    let notes = listed(&folder, "note");
    assert_eq!(statuses(&folder, &["--record"]), STATUSES);
    assert_eq!(format_of(&folder), 3);
    assert!(read(folder.join(KEPT_COPY)) == read(fixture(FIRST).join("state.db")));
    assert_eq!(listed(&folder, "note"), notes);
    assert_eq!(statuses(&folder, &[]), STATUSES);
    assert_eq!(statuses(&folder, &["--record", "--var", "region=us"])[1], "acknowledged");
}

/// Its own suite has what format 2 added: inputs, dates, spellings, periods, a NaN and observations.
#[test]
fn format_2_stays_readable() {
    let folder = Folder::new();
    for file in fixture("store-v2").read_dir().unwrap().map(|entry| entry.unwrap()) {
        folder.write(&file.file_name().to_string_lossy(), read(file.path()));
    }
    let expected = ["acknowledged", "invalid", "discarded", "acknowledged", "duplicate", "acknowledged"];
    let decided = ["--select", "tag:decided", "--var", "region=us", "--var", "day=2025-12-03"];
    assert_eq!(statuses(&folder, &[&decided[..], &["--baseline", "baseline.jsonl"]].concat()), expected);

    folder.write(STORE, read(folder.join("state.db")));
    assert_eq!(statuses(&folder, &decided), expected);
    assert_eq!(folder.run(&["triage", "export"]).stdout.as_bytes(), read(folder.join("baseline.jsonl")));
    let then: Value = serde_json::from_slice(&read(folder.join("list.json"))).unwrap();
    assert_keeps(&then, &folder.run(&["triage", "list", "--format", "json"]).json(), "list");
    // Without the recorded runs and periods, these could judge nothing.
    let learning = ["check", "--strict", "--select", "tag:learns", "--now", "2025-12-05"];
    assert_eq!(folder.run(&[&learning[..], &["--var", "region=us", "--var", "day=2025-12-03"]].concat()).code, 0);
    assert_eq!(statuses(&folder, &[&decided[..], &["--record"]].concat()), expected);
}

#[test]
fn an_old_decision_on_an_empty_day_covers_no_later_one() {
    let gate = ["check", "--select", "has_errors", "--fail-on", "active", "--now"];
    let folder = frozen(FIRST);
    assert_eq!([THEN, "2025-12-05"].map(|now| folder.run(&[&gate[..], &[now]].concat()).code), [0, 1]);
}

#[test]
fn an_old_decision_serves_every_region_until_its_anomaly_is_fixed() {
    let folder = frozen(FIRST);
    let data = read(folder.join("orders-eu.csv"));
    folder.write("orders-us.csv", &data);
    statuses(&folder, &["--record"]);
    assert_eq!(statuses(&folder, &["--var", "region=us"])[1], "invalid active");
    folder.write("orders-eu.csv", String::from_utf8_lossy(&data).replace("lost", "paid"));
    statuses(&folder, &["--record"]);
    folder.write("orders-eu.csv", &data);
    folder.write("known", folder.run(&["triage", "export"]).stdout);
    std::fs::remove_file(folder.join(STORE)).unwrap();
    assert_eq!(statuses(&folder, &["--baseline", "known"])[1], "active active");
}

#[test]
fn processes_that_migrate_at_once_lose_nothing() {
    let folder = frozen(FIRST);
    let start = |_| {
        let mut command = folder.command(&["check", "--record", "--now", THEN]);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let children: Vec<_> = (0..6).map(start).collect();
    let codes: Vec<_> = children.into_iter().map(|mut child| child.wait().unwrap().code()).collect();
    assert_eq!(codes, [Some(1); 6]);
    assert!(read(folder.join(KEPT_COPY)) == read(fixture(FIRST).join("state.db")));
    assert_eq!(statuses(&folder, &[]), STATUSES);
}

/// Adds so many anomalies of another suite that a migration does not fit in SQLite's cache.
fn enlarged() -> Folder {
    let folder = frozen(FIRST);
    let fill = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20000)
        INSERT INTO anomalies (suite, check_id, fingerprint, kind, message, context, first_seen, last_seen, last_run,
            seen_breaches, outgrown, status, decided_breaches, revision)
        SELECT 'other.yaml', 'c', n, 'record', hex(zeroblob(200)), '', 0, 0, 1, '', 0, 'active', '', 0 FROM numbers";
    rusqlite::Connection::open(folder.join(STORE)).unwrap().execute_batch(fill).unwrap();
    folder
}

#[test]
fn a_process_killed_while_it_migrates_loses_nothing() {
    let folder = enlarged();
    let old = read(folder.join(STORE));
    let mut command = folder.command(&["check", "--record", "--now", THEN]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let has_grown = || folder.join(STORE).metadata().unwrap().len() > old.len() as u64;
    while !has_grown() {
        assert!(child.try_wait().unwrap().is_none() || has_grown(), "it ended without migrating");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(statuses(&folder, &[]), STATUSES);
    assert_eq!(statuses(&folder, &["--record"]), STATUSES);
    assert_eq!(format_of(&folder), 3);
    assert!(read(folder.join(KEPT_COPY)) == old);
}

#[cfg(unix)]
#[test]
fn without_room_for_the_copy_nothing_is_migrated() {
    let folder = frozen(FIRST);
    let before = snapshot(folder.path());
    let limited = ["-c", "trap '' XFSZ; ulimit -f 8; exec \"$0\" check --record", env!("CARGO_BIN_EXE_rowcall")];
    let output = std::process::Command::new("sh").args(limited).current_dir(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["earlier decisions are intact"]);
    assert!(snapshot(folder.path()) == before);
}
