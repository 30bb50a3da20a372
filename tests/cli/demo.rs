//! `rowcall demo`.

use std::path::Path;

use crate::support::{Folder, assert_has};

#[test]
fn unpacks_the_whole_sample_and_checks_it() {
    let folder = Folder::new();
    let output = folder.run(&["demo"]);
    assert_eq!(output.code, 1, "{output:?}");
    assert_has(&output.stderr, &["Unpacked the sample into rowcall-demo"]);
    assert_has(&output.stdout, &["reachable"]);
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("sample-data").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|ending| ["csv", "parquet", "yaml"].iter().any(|data| ending == *data)) {
            let unpacked = folder.join("rowcall-demo").join(path.file_name().unwrap());
            assert!(std::fs::read(unpacked).unwrap() == std::fs::read(&path).unwrap(), "{path:?}");
        }
    }
}

#[test]
fn keeps_what_was_changed_and_restores_what_is_missing() {
    let folder = Folder::new();
    folder.run(&["demo", "a/b"]);
    let suite = "version: 1\ndatasets:\n  p:\n    path: products.csv\n    checks: [{rule: unique, field: sku}]\n";
    folder.write("a/b/rowcall.yaml", suite);
    std::fs::remove_file(folder.join("a/b/products.csv")).unwrap();
    assert_eq!(folder.run(&["demo", "a/b"]).code, 0);
    assert_eq!(std::fs::read_to_string(folder.join("a/b/rowcall.yaml")).unwrap(), suite);
}

#[test]
fn stays_out_of_a_folder_with_other_data() {
    let folder = Folder::new().with("orders.csv", "id\n1\n");
    for (target, cause) in [(".", "orders.csv that is not the sample's"), ("orders.csv", "is a file")] {
        let output = folder.run(&["demo", target]);
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, &[cause]);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
