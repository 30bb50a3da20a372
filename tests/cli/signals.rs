//! What a signal leaves behind. The differential suite covers running queries.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::Folder;

const EXPORT: [&str; 4] = ["rows", "pairs", "--output", "out/rows.csv"];

/// Its check has enough failed rows that an export of them can be caught half done.
fn folder() -> Folder {
    let numbers: String = (0..600).map(|number| format!("{number}\n")).collect();
    let check = "{id: pairs, rule: custom_sql, query: 'SELECT x.a, y.a AS b FROM t AS x CROSS JOIN t AS y'}";
    Folder::with_checks(&format!("a\n{numbers}"), &[check]).with("out/rows.csv", "mine")
}

fn files(folder: &Folder) -> Vec<String> {
    let entries = std::fs::read_dir(folder.join("out")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Starts it with this action for the signal, and sends the signal once its temporary file is there.
fn signalled(folder: &Folder, mut command: Command, signal: i32, action: libc::sighandler_t) -> Child {
    // SAFETY: `signal` may be called between `fork` and `exec`, and touches no memory.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, action);
            Ok(())
        })
    };
    let mut child = command.arg("--force").stderr(Stdio::null()).spawn().unwrap();
    while files(folder).len() < 2 {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be signalled");
        std::thread::sleep(Duration::from_millis(1));
    }
    // SAFETY: it touches no memory.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
    child
}

#[test]
fn a_signal_during_an_export_leaves_the_old_file_and_no_other() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let folder = folder();
        let status = signalled(&folder, folder.command(&EXPORT), signal, libc::SIG_DFL).wait().unwrap();
        assert_eq!((status.signal(), files(&folder)), (Some(signal), vec!["rows.csv".to_owned()]));
        assert_eq!(std::fs::read_to_string(folder.join("out/rows.csv")).unwrap(), "mine");
    }
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let folder = folder();
    assert!(signalled(&folder, folder.command(&EXPORT), libc::SIGHUP, libc::SIG_IGN).wait().unwrap().success());
    assert_eq!(std::fs::read_to_string(folder.join("out/rows.csv")).unwrap().lines().count(), 360_001);
}
