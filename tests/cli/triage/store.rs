//! The store on disk: nothing is lost, and nothing is written unasked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::{NOT_NULL, acknowledge, column, listed, record, recorded, set, suite, table};
use crate::support::{Folder, assert_has};

pub const STORE: &str = ".rowcall/state.db";

pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(
            |path| if path.is_dir() { snapshot(&path) } else { [(path.clone(), std::fs::read(path).unwrap())].into() },
        )
        .collect()
}

#[test]
fn only_recording_and_deciding_write() {
    let folder = Folder::with_checks(&table(&[2]), &[NOT_NULL]);
    let read_all = || {
        let before = snapshot(folder.path());
        for command in [&["check"][..], &["triage", "list"], &["triage", "export"], &["explain", "c"]] {
            assert!(folder.run(command).code < 2);
        }
        assert!(snapshot(folder.path()) == before);
    };
    read_all();
    assert!(!folder.join(".rowcall").exists());
    record(&folder, &table(&[2]));
    acknowledge(&folder);
    folder.write("t.csv", table(&[3]));
    read_all();
}

#[test]
fn format_1_stays_readable() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/store-v1");
    let folder = Folder::new();
    for (from, to) in
        [("state.db", STORE), ("rowcall.yaml", "rowcall.yaml"), ("t.csv", "t.csv"), ("baseline.jsonl", "known")]
    {
        folder.write(to, std::fs::read(fixture.join(from)).unwrap());
    }
    let statuses = |flags: &[&str]| {
        let report = folder.run(&[&["check", "--format", "json"], flags].concat()).json();
        report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|check| column(&check["anomalies"], "status"))
            .collect::<Vec<_>>()
    };
    let expected = ["acknowledged", "active", "invalid", "discarded"];
    assert_eq!(statuses(&[]), expected);
    assert_eq!(folder.run(&["triage", "export"]).stdout, std::fs::read_to_string(folder.join("known")).unwrap());
    assert_eq!(statuses(&["--record"]), expected);
    assert_has(&folder.run(&["triage", "list"]).stdout, &["note: Asked the shop", "1 resolved"]);
    // The hash of a run's files must be stable too, or old anomalies would never resolve.
    let data = std::fs::read(folder.join("t.csv")).unwrap();
    folder.write("known.db", std::fs::read(fixture.join("state.db")).unwrap());
    std::fs::rename(folder.join("known.db"), folder.join(STORE)).unwrap();
    record(&folder, "id,email,amount\n1,a@example.com,5\n");
    assert_eq!(listed(&folder, "status"), ["resolved"; 5]);
    folder.write("t.csv", data);
    std::fs::remove_file(folder.join(STORE)).unwrap();
    assert_eq!(statuses(&["--baseline", "known"]), expected);
}

#[test]
fn a_damaged_or_newer_store_is_reported_and_left_untouched() {
    let folder = recorded(100, NOT_NULL, &table(&[2]));
    acknowledge(&folder);
    let sound = std::fs::read(folder.join(STORE)).unwrap();
    let edited = |range: std::ops::Range<usize>, byte| {
        let mut bytes = sound.clone();
        bytes[range].fill(byte);
        bytes
    };
    for (bytes, words) in [
        (b"no database at all".to_vec(), "is damaged"),
        (sound[..sound.len() / 2].to_vec(), "is damaged"),
        (edited(4096..sound.len(), 0xab), "is damaged"),
        (edited(68..72, 1), "it is not rowcall's"),
        (edited(63..64, 99), "has format 99, from a newer rowcall"),
    ] {
        folder.write(STORE, bytes);
        let before = snapshot(folder.path());
        for (command, code) in [
            (&["check", "--fail-on", "active"][..], 1),
            (&["check", "--record"], 2),
            (&["triage", "list"], 2),
            (&["triage", "export"], 2),
            (&["triage", "set", "invalid", "--check", "c"], 2),
        ] {
            let output = folder.run(command);
            assert_eq!(output.code, code, "{output:?}");
            assert_has(&output.stderr, &[words, "left untouched"]);
        }
        assert!(snapshot(folder.path()) == before);
    }
}

#[test]
fn two_suites_in_one_folder_keep_their_own_decisions() {
    let folder = recorded(100, NOT_NULL, &table(&[2]));
    acknowledge(&folder);
    folder.write("other.yaml", suite(100, "key: [id]", NOT_NULL));
    assert_eq!(folder.run(&["check", "other.yaml", "--record", "--fail-on", "active"]).code, 1);
    folder.write("other.yaml", suite(100, "key: [id]", "{id: c, rule: not_null, field: id}"));
    folder.run(&["check", "other.yaml", "--record"]);
    let elsewhere = Folder::new().run(&["check", folder.path().to_str().unwrap(), "--fail-on", "active"]);
    assert_eq!(elsewhere.code, 0);
}

#[test]
fn processes_that_write_at_once_lose_nothing() {
    let folder = recorded(100, NOT_NULL, &table(&[1, 2, 3, 4, 5, 6]));
    let fingerprints = listed(&folder, "fingerprint");
    let commands = fingerprints.iter().flat_map(|fingerprint| {
        [vec!["check", "--record"], vec!["triage", "set", "acknowledged", "--fingerprint", fingerprint]]
    });
    let children: Vec<_> = commands
        .map(|command| folder.command(&command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
        .collect();
    let codes: Vec<_> = children.into_iter().map(|mut child| child.wait().unwrap().code().unwrap()).collect();
    assert_eq!(codes, [1, 0].repeat(6));
    assert_eq!(listed(&folder, "status"), ["acknowledged"; 6]);
}

#[test]
fn a_process_killed_while_it_writes_loses_no_decision() {
    let folder = recorded(20_000, NOT_NULL, &table(&[2]));
    acknowledge(&folder);
    folder.write("t.csv", table(&[2]) + &(10..20_000).map(|id| format!("{id},\n")).collect::<String>());
    let size = || folder.join(STORE).metadata().unwrap().len();
    let before = size();
    let mut child = folder.command(&["check", "--record"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // The file grows once the transaction no longer fits in memory, well before it commits.
    while size() == before {
        assert!(child.try_wait().unwrap().is_none() || size() > before, "it ended without writing");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let statuses = listed(&folder, "status");
    assert!(statuses[0] == "acknowledged" && [1, 19_991].contains(&statuses.len()), "{}", statuses.len());
    record(&folder, &table(&[2]));
    assert_eq!(listed(&folder, "status")[0], "acknowledged");
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_up_is_an_error_and_loses_no_decision() {
    let folder = recorded(2000, NOT_NULL, &table(&[2]));
    acknowledge(&folder);
    folder.write("t.csv", table(&[2]) + &(10..2000).map(|id| format!("{id},\n")).collect::<String>());
    // A limit on file sizes makes a write fail partway, as a full disk does.
    let limited = ["-c", "trap '' XFSZ; ulimit -f 128; exec \"$0\" check --record", env!("CARGO_BIN_EXE_rowcall")];
    let output = std::process::Command::new("sh").args(limited).current_dir(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["the disk is full", "earlier decisions are intact"]);
    assert_eq!(listed(&folder, "status"), ["acknowledged"]);
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_still_checks_and_says_that_it_recorded_nothing() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let chmod = |path: PathBuf, mode| std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode)).unwrap();
    for (has_store, is_old) in [(false, false), (true, false), (true, true)] {
        let folder = if is_old {
            super::released::frozen("release-0.1.0")
        } else {
            Folder::with_checks(&table(&[2]), &[NOT_NULL])
        };
        let check = if is_old { "reachable" } else { "c" };
        if has_store && !is_old {
            record(&folder, &table(&[2]));
            acknowledge(&folder);
        }
        if has_store {
            chmod(folder.join(".rowcall"), 0o555);
        }
        // Permissions don't bind root, which runs it as nobody, by a path that nobody can reach.
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        let (built, program) = (env!("CARGO_BIN_EXE_rowcall"), folder.join("rowcall"));
        std::fs::hard_link(built, &program).or_else(|_| std::fs::copy(built, &program).map(drop)).unwrap();
        chmod(folder.join(""), 0o555);
        let run = |arguments: &[&str]| {
            let mut command = std::process::Command::new(if is_root { program.as_path() } else { Path::new(built) });
            if is_root {
                command.uid(65534).gid(65534);
            }
            let output = command.current_dir(folder.path()).args(arguments).output().unwrap();
            (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
        };
        let (code, said) = run(&["check", "--record", "--fail-on", "active", "--select", check]);
        assert_eq!(code, i32::from(!has_store), "{said}");
        assert_has(&said, &["read-only", "not recorded"]);
        if has_store {
            let (code, said) = run(&["triage", "set", "invalid", "--check", check]);
            assert_eq!(code, 2);
            assert_has(&said, &["read-only", "nothing was saved"]);
            chmod(folder.join(".rowcall"), 0o755);
        }
        chmod(folder.join(""), 0o755);
    }
}

#[test]
fn no_variables_value_reaches_the_store() {
    let suite = "version: 1\nvars: {token: a}\ndatasets:\n  t:\n    path: ${token}.csv\n    checks:\n      \
        - {id: c, rule: not_null, field: x, filter: \"'${token}' <> ''\"}\n      \
        - {id: m, rule: null_count, field: x, filter: \"'${token}' <> ''\"}\n";
    let folder = Folder::new().with("rowcall.yaml", suite).with("s3cr3t.csv", table(&[2]));
    assert_eq!(folder.run(&["check", "--record", "--var", "token=s3cr3t"]).code, 1);
    set(&folder, &["acknowledged", "--check", "c", "--check", "m"]);
    assert!(!String::from_utf8_lossy(&std::fs::read(folder.join(STORE)).unwrap()).contains("s3cr3t"));
}

#[cfg(unix)]
#[test]
fn a_full_disk_does_not_leave_the_store_visible_to_git() {
    let folder = Folder::with_checks(&table(&[2]), &[NOT_NULL]);
    let limited = ["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" check --record", env!("CARGO_BIN_EXE_rowcall")];
    let output = std::process::Command::new("sh").args(limited).current_dir(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(!folder.join(STORE).exists());
    for _ in 0..2 {
        record(&folder, &table(&[2]));
        assert_eq!(std::fs::read_to_string(folder.join(".rowcall/.gitignore")).unwrap(), "*\n");
        folder.write(".rowcall/.gitignore", "");
    }
}
