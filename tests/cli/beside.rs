//! `rowcall FILE` uses the suite that covers the file.

use crate::support::{Folder, assert_has};

#[test]
fn a_file_is_checked_by_the_suite_beside_it_if_that_reads_it() {
    let suite = "version: 1\ndatasets:\n  t: {path: 't*.csv', checks: [{id: mine, rule: not_null, field: x}]}\n  \
        other: {path: gone.csv, checks: [{id: theirs, rule: not_null, field: x}]}\n";
    let rows = "id,x\n1,\n2,a\n";
    let folder = Folder::new().with("data/rowcall.yaml", suite).with("data/t1.csv", rows).with("data/u.csv", rows);
    let covered = folder.run(&["data/t1.csv"]);
    assert_has(&covered.stderr, &["Using the checks in data/rowcall.yaml"]);
    assert!(covered.code == 1 && covered.stdout.contains("mine") && !covered.stdout.contains("theirs"), "{covered:?}");
    for arguments in [&["data/u.csv"][..], &["data/t1.csv", "data/u.csv"], &["data/t1.csv", "--read", "types.id=text"]]
    {
        let suggested = folder.run(arguments);
        assert!(!suggested.stderr.contains("Using") && !suggested.stdout.contains("mine"), "{suggested:?}");
    }
    folder.write("data/rowcall.yaml", "version: 1\ndatasets: 5\n");
    assert_has(&folder.run(&["data/t1.csv"]).stderr, &["data/rowcall.yaml is not used"]);
}
