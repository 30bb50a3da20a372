//! `data_diff` and `rowcall diff` on files.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has};

fn pair(old: &str, new: &str) -> Folder {
    Folder::new().with("a.csv", old).with("b.csv", new)
}

/// The check in the JSON report of `rowcall diff a.csv b.csv`.
fn diff(folder: &Folder, flags: &[&str]) -> Value {
    folder.run(&[&["diff", "a.csv", "b.csv", "--format", "json"], flags].concat()).json()["checks"][0].clone()
}

fn rows(folder: &Folder, flags: &[&str]) -> String {
    folder.run(&[&["diff", "a.csv", "b.csv", "--rows", "-"], flags].concat()).stdout
}

/// `keys` are those of a check of `a` against `b`, and `dataset` more of the keys of `a`.
fn with_suite(folder: Folder, dataset: &str, keys: &str) -> Folder {
    let check = format!("{{id: d, rule: data_diff, target: {{dataset: b}}, {keys}}}");
    let suite =
        format!("version: 1\ndatasets:\n  a: {{path: a.csv, checks: [{check}], {dataset}}}\n  b: {{path: b.csv}}\n");
    folder.with("rowcall.yaml", suite)
}

/// Whether two cells of one key count as the same.
#[track_caller]
fn are_same(old: &str, new: &str, flags: &[&str]) -> bool {
    let check =
        diff(&pair(&format!("id,v\n1,{old}\n"), &format!("id,v\n1,{new}\n")), &[&["--key", "id"], flags].concat());
    assert_eq!(check["error"], Value::Null, "{old} and {new}");
    check["status"] == "pass"
}

#[test]
fn each_kind_of_change_has_its_row_in_key_order() {
    let folder =
        pair("id,n,s\n9,1,a\n,5,z\n3,2,b\n4,3,c\n5,4,d\n", "s,id,n\nd,5,4\nd,5,4\nq,7,0\nB,3,2\nz,,5\na,9,1.0\n");
    let check = diff(&folder, &["--key", "id"]);
    let counts = json!({"added": 1, "removed": 1, "changed": 1, "repeated": 1, "same": 2, "fields": {"s": 1}});
    assert_eq!((&check["diff"], &check["value"], &check["evaluated_rows"]), (&counts, &json!(4), &json!(6)));
    assert_eq!(check["anomalies"][0]["message"], "Changed: 's' from 'b' to 'B'");
    assert_eq!(check["anomalies"][0]["fields"], json!(["s", "s_target"]));
    let expected =
        "change,id,n,n_target,s,s_target\nchanged,3,2,2.0,b,B\nremoved,4,3,,c,\nrepeated,5,4,,d,\nadded,7,,0.0,,q\n";
    assert_eq!(rows(&folder, &["--key", "id"]), expected);
    assert_eq!(diff(&folder, &["--key", "id", "--changes", "added"])["value"], 2);

    let text = folder.run(&["diff", "a.csv", "b.csv"]);
    assert_eq!(text.code, 1);
    assert_has(&text.stdout, &["1 changed, 1 removed, 1 added, 1 repeated, 2 the same", "by the key id", "[b][B"]);
    assert_eq!(folder.run(&["diff", "a.csv", "a.csv"]).code, 0);
}

#[test]
fn values_compare_by_meaning() {
    for (old, new) in [
        ("5", "5.00"),
        ("-0.0", "0"),
        ("NaN", "nan"),
        ("", ""),
        ("2025-01-01T10:00:00Z", "2025-01-01T11:00:00+01:00"),
        ("2025-01-01", "2025-01-01 00:00:00"),
        ("true", "1"),
    ] {
        assert!(are_same(old, new, &[]), "{old} and {new}");
    }
    let long = "x".repeat(300);
    for (old, new) in [
        ("a", "A"),
        ("a", "a "),
        ("\"\"", ""),
        ("0", ""),
        ("007", "7"),
        ("inf", "NaN"),
        ("9007199254740993", "9.007199254740992e15"),
        ("0.1", "0.10000000000000002"),
        ("2025-01-01", "2025-01-01 00:00:00.000001"),
        ("thirteen byte", "thirteen bytE"),
        (&format!("{long}a{long}"), &format!("{long}b{long}")),
    ] {
        assert!(!are_same(old, new, &[]), "{old} and {new}");
    }
    assert!(are_same("Ab", " aB ", &["--trim", "--ignore-case"]));
}

#[test]
fn a_tolerance_holds_up_to_its_limit_and_never_for_what_is_no_number() {
    for (old, new, tolerance, is_same) in [
        ("1.00", "1.01", "v=0.01", true),
        ("1.00", "1.0101", "v=0.01", false),
        ("200", "202", "v=1%", true),
        ("200", "203", "v=1%", false),
        ("9223372036854775807", "-9223372036854775807", "v=5", false),
        ("inf", "1.5", "v=1%", false),
        ("NaN", "1.5", "v=9", false),
        ("2025-01-01 10:00:00", "2025-01-01 10:00:01", "v=1s", true),
        ("2025-01-01 10:00:00", "2025-01-01 09:59:59.4", "v=500ms", false),
    ] {
        assert_eq!(are_same(old, new, &["--tolerance", tolerance]), is_same, "{old} and {new} within {tolerance}");
    }
    let folder = pair("id,v\n1,1.5\n2,2\n", "id,v\n1,\n2,2\n");
    assert_eq!(diff(&folder, &["--tolerance", "v=100"])["value"], 1);
}

#[test]
fn a_stray_word_among_numbers_is_a_change() {
    let folder = pair("id,v\n1,1.5\n2,2.5\n3,\n4,4.5\n5,5\n6,6\n", "id,v\n1,1.50\n2,oops\n3,oops\n4,4.5\n5,5\n6,6\n");
    assert_eq!(rows(&folder, &[]), "change,id,v,v_target\nchanged,2,2.5,oops\nchanged,3,,oops\n");
}

#[test]
fn a_copy_in_another_format_has_no_differences() {
    let table = r#"{"id":1,"digits":"12","day":"2025-01-01","x":0.1,"list":[1,2],"object":{"b":1.0,"a":null},"s":""}
{"id":2,"digits":"7","day":null,"x":1e300,"list":[],"object":{"a":"x"},"s":"a\nb"}"#;
    let suite =
        "version: 1\ndatasets:\n  t: {path: t.jsonl, checks: [{id: all, rule: expression, expression: 'FALSE'}]}\n";
    let folder = Folder::new().with("t.jsonl", table).with("rowcall.yaml", suite);
    for copy in ["c.csv", "c.json", "c.parquet"] {
        assert_eq!(folder.run(&["rows", "all", "--output", copy]).code, 0);
        for key in ["--key=id", "--no-key"] {
            let output = folder.run(&["diff", "t", copy, key]);
            assert_eq!(output.code, 0, "{output:?}");
        }
    }
}

#[test]
fn values_that_move_between_cells_are_changes() {
    let folder = pair("id,x,y\n1,a,b\n2,c,\n3,e,f\n4,g,h\n", "id,x,y\n1,b,a\n2,,c\n3,g,h\n4,e,f\n");
    assert_eq!(diff(&folder, &["--key", "id"])["diff"]["fields"], json!({"x": 4, "y": 4}));
}

#[test]
fn without_a_key_copies_count() {
    let folder = pair("v,w\nx,1\nx,1\nx,1\ny,2\ny,2\n", "v,w\ny,2\nx,1\ny,2\ny,2\n");
    assert_eq!(rows(&folder, &[]), "change,v,w\nremoved,x,1\nremoved,x,1\nadded,y,2\n");
    assert_has(&diff(&folder, &[])["notes"].to_string(), &["no key was found"]);
    assert_eq!(folder.run(&["diff", "a.csv", "a.csv"]).code, 0);
    assert_eq!(with_suite(folder, "", "ignore_copies: true").report()["checks"][0]["status"], "pass");
}

#[test]
fn it_finds_a_key_of_several_fields() {
    let table = "note,order_id,line_no\na,1,1\nb,1,2\nc,2,1\n";
    assert_has(&diff(&pair(table, table), &[])["notes"].to_string(), &["by the key order_id, line_no"]);
}

#[test]
fn what_cannot_be_compared_is_named() {
    let folder = pair("id,v,w,only\n1,2025-01-01,abc,1\n", "id,v,w\n1,5,5\n");
    for (flags, words) in [
        (&["--field", "v"][..], &["'v' is date in a", "integer in b"][..]),
        (&["--field", "w"], &["'w'", "text", "integer"]),
        (&["--key", "only"], &["in the key", "b has no field to compare with 'only'"]),
        (&["--ignore", "nope"], &["no field 'nope'"]),
        (&["--ignore", "v,w", "--tolerance", "id=1", "--key", "id"], &["'id' has a tolerance"]),
    ] {
        assert_has(diff(&folder, flags)["error"].as_str().unwrap_or_default(), words);
    }
    assert_has(&diff(&folder, &["--ignore", "v,w"])["notes"].to_string(), &["only in a: 'only'"]);
    assert_has(&folder.run(&["diff", "a.csv", "c.csv"]).stderr, &["no file or folder c.csv"]);
    assert_has(&with_suite(folder, "", "group_by: [v]").run(&["check"]).stderr, &["takes no 'group_by'"]);
}

#[test]
fn nothing_compared_is_no_pass() {
    let disjoint = with_suite(pair("id,v\n1,a\n", "id,v\n2,a\n"), "key: [id]", "changes: [changed]");
    assert_eq!(disjoint.report()["checks"][0]["status"], "warn");
    assert_eq!(diff(&pair("id,v\n", "id,v\n"), &[])["status"], "warn");
    assert_eq!(diff(&pair("id,v\n", "id,v\n1,a\n"), &[])["diff"]["added"], 1);
}

#[test]
fn filters_and_recent_narrow_both_sides() {
    let sides = || pair("id,day,v\n1,2025-01-01,a\n2,2025-03-01,b\n", "id,day,v\n1,2025-01-01,X\n2,2025-03-01,b\n");
    for (dataset, keys) in [("key: [id]", "filter: id > 1"), ("key: [id], time: day, recent: 2d", "")] {
        let check = &with_suite(sides(), dataset, keys).report()["checks"][0];
        assert_eq!((&check["status"], &check["diff"]["same"]), (&json!("pass"), &json!(1)), "{check}");
    }
}

fn shop(edit: impl Fn(u32, &mut [String; 4])) -> String {
    let line = |id: u32| {
        let channel = if id.is_multiple_of(5) { "app" } else { "web" };
        let mut cells =
            [channel.into(), format!("{id}.25"), format!("2025-01-01 10:{:02}:00", id % 60), format!("Name {id}")];
        edit(id, &mut cells);
        format!("{id},{}\n", cells.join(","))
    };
    format!("id,channel,total,at,name\n{}", (1..=200).map(line).collect::<String>())
}

#[test]
fn the_commonest_changes_are_named_and_explained() {
    let changed = shop(|id, [channel, total, at, name]| {
        if channel == "app" {
            *total = (id * 100 + 25).to_string();
        }
        match id {
            1..=4 => *at = at.replace(" 10:", " 12:"),
            11..=13 => *name = name.to_uppercase(),
            14..=15 => name.clear(),
            _ => {}
        }
    });
    let folder = with_suite(pair(&shop(|_, _| {}), &changed), "key: [id]", "");
    let expected = [
        "'total' changed in 40 rows, always × 100",
        "'name' changed in 5 rows: in letter case in 3, to NULL in 2",
        "'at' changed in 4 rows, always 2h later",
    ];
    assert_eq!(folder.report()["checks"][0]["common_changes"], json!(expected));
    assert_has(&folder.run(&["explain", "d"]).stdout, &["always × 100; all have channel = 'app'"]);
    assert_has(&folder.run(&["diff", "a", "b"]).stdout, &expected);
}

#[test]
fn a_decision_covers_just_that_change() {
    let folder = with_suite(pair("id,v,w\n1,a,\n2,b,x\n", "id,v,w\n1,X,\n2,b,x\n"), "key: [id]", "");
    folder.run(&["check", "--record"]);
    assert_eq!(folder.run(&["triage", "set", "acknowledged", "--check", "d"]).code, 0);
    let statuses = |target: &str| {
        folder.write("b.csv", target);
        let report = folder.report();
        Vec::from_iter(report["checks"][0]["anomalies"].as_array().unwrap().iter().map(|it| it["status"].to_string()))
    };
    assert_eq!(statuses("id,v,w\n2,b,y\n1,X,\n"), ["\"acknowledged\"", "\"active\""]);
    assert_eq!(statuses("id,v,w\n1,Y,\n2,b,x\n"), ["\"active\""]);
    assert_eq!(statuses("id,v,w\n2,b,x\n"), ["\"active\""]);
}

#[test]
fn sensitive_values_are_masked_on_both_sides() {
    let sides = pair("id,ssn\n1,old-secret\n2,old-secret\n", "id,ssn\n1,new-secret\n2,new-secret\n");
    let folder = with_suite(sides, "key: [id], sensitive: [ssn]", "");
    for arguments in [&["check"][..], &["check", "--format", "json"], &["explain", "d"]] {
        let said = folder.run(arguments).stdout;
        assert!(said.contains("***") && !said.contains("secret"), "{said}");
    }
}

#[test]
fn a_script_can_make_a_doubt_or_a_lost_column_fail() {
    let folder = Folder::new().with("a.csv", "id,k,unit_price\n1,x,5\n").with("b.csv", "id,k,UnitPrice\n1,x,6\n");
    let code = |flags: &[&str]| folder.run(&[&["diff", "a.csv", "b.csv"], flags].concat()).code;
    assert_eq!([code(&[]), code(&["--strict"]), code(&["--strict", "--rows", "-"])], [0, 1, 1]);
    folder.write("b.csv", "id,k\n1,x\n");
    assert_eq!([code(&["--same-columns"]), code(&["--same-columns", "--ignore", "unit_price"])], [3, 0]);
}
