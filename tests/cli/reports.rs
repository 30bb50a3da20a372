//! The text, JUnit and Markdown reports, and users' text in them.

use quick_xml::events::Event;

use crate::support::{Folder, assert_has};

fn hostile() -> Folder {
    Folder::with_checks(
        "id,no\x1b[31mte\n1,\"</failure>&\x1b[2J\u{9b}|`@all\n```\"\n2,fine\n",
        &[
            r#"{id: "a<b>\"|`\e", rule: valid_values, field: "no\e[31mte", allowed: [fine], description: "]]> # \e]0;x"}"#,
            "{id: warns, rule: row_count, must_be: {above: 5}, severity: warn}",
            "{id: breaks, rule: expression, expression: \"no\\e > 1\"}",
            "{id: passes, rule: not_null, field: id}",
        ],
    )
}

#[test]
fn the_text_report_puts_failures_first_with_their_rows() {
    let checks =
        ["{id: ids, rule: unique, field: id}", "{id: named, rule: not_null, field: name, description: All have one.}"];
    let output = Folder::with_checks("id,name,city\n1,a,x\n2,,\"\"\n3,,NULL\n4,,\n5,,\n", &checks).run(&["check"]);
    let expected = "\
✗ named  not_null on t  4 of 5
    All have one.
    The field 'name' has no value assigned
      row  id  name  city
        2   2 [NULL] ''
        3   3 [NULL] 'NULL'
        4   4 [NULL] NULL
      and 1 more row

✓ ids  unique  0 of 5
";
    assert!(output.stdout.starts_with(expected), "{}", output.stdout);
    assert!(output.stdout.ends_with("rowcall sql named\n\n1 failed, 1 passed\n"), "{}", output.stdout);
}

#[test]
fn no_report_lets_a_control_character_through() {
    for format in ["text", "json", "junit", "markdown"] {
        let output = hostile().run(&["check", "--format", format]);
        assert_eq!(output.code, 3);
        let control =
            output.stdout.chars().chain(output.stderr.chars()).find(|each| each.is_control() && *each != '\n');
        assert_eq!(control, None, "{format}");
    }
}

#[test]
fn junit_is_well_formed_and_follows_the_exit_code() {
    let elements = |arguments: &[&str]| {
        let xml = hostile().run(arguments).stdout;
        let mut reader = quick_xml::Reader::from_str(&xml);
        let mut names = Vec::new();
        loop {
            match reader.read_event().unwrap() {
                Event::Start(element) => {
                    element.attributes().for_each(|attribute| drop(attribute.unwrap()));
                    names.push(AsRef::<str>::as_ref(&element.name()).to_owned());
                }
                Event::Eof => return (names.join(" "), xml),
                _ => {}
            }
        }
    };
    let (names, xml) = elements(&["check", "--format", "junit"]);
    assert_eq!(names, "testsuites testsuite testcase failure testcase system-out testcase error testcase system-out");
    assert_has(&xml, &[r#"tests="4" failures="1" errors="1""#, "&lt;/failure&gt;&amp;", "t.csv row 1: "]);
    assert_has(&elements(&["check", "--format", "junit", "--strict"]).1, &[r#"tests="4" failures="2" errors="1""#]);
}

#[test]
fn markdown_keeps_users_text_in_code() {
    let page = hostile().run(&["check", "--format", "markdown"]).stdout;
    assert_has(
        &page,
        &[
            "## rowcall: 1 failed, 1 could not run, 1 warned, 1 passed\n",
            "| ✗ | ``a<b>\"\\|`␛`` | `t` | valid_values | `1 of 2` |\n",
            "````text\n]]> # ␛]0;x\n",
            "**```` </failure>&␛[2J�\\|`@all↵``` ````** ✗",
        ],
    );
}
