//! Checks that learn, where each run sees only that night's file, or where the data is nested.

use serde_json::{Value, json};

use crate::near_misses::assert_statuses;
use crate::support::{Folder, assert_has};

struct Feed {
    folder: Folder,
    nights: u32,
}

impl Feed {
    fn new(dataset: &str, check: &str) -> Self {
        let suite = format!("version: 1\ndatasets:\n  t: {{path: t.jsonl, {dataset} checks: [{{{check}}}]}}\n");
        Self { folder: Folder::new().with("rowcall.yaml", suite), nights: 0 }
    }

    /// Checks and records the next night's rows, and gives the check's report.
    fn load(&mut self, row: impl Fn(u32) -> Value) -> Value {
        self.nights += 1;
        self.folder.write("t.jsonl", String::from_iter((0..60).map(|id| format!("{}\n", row(id)))));
        let now = format!("2025-03-{:02}T06:00:00Z", self.nights);
        self.folder.run(&["check", "--format", "json", "--record", "--now", &now]).json()["checks"][0].take()
    }

    /// After enough of the usual nights to learn from.
    fn taught(check: &str, row: impl Fn(u32) -> Value) -> Self {
        let mut feed = Self::new("key: [id],", check);
        let last = (0..9).map(|_| feed.load(&row)).last().unwrap();
        assert_eq!(last["status"], "pass", "{last}");
        feed
    }
}

fn messages(check: &Value) -> String {
    check["anomalies"].to_string()
}

#[test]
fn a_member_that_goes_is_seen_and_one_that_comes_is_no_incident() {
    let mut feed = Feed::taught("rule: monitor", |id| json!({"id": id, "p": {"a": id % 7, "b": "x"}}));
    assert_eq!(feed.load(|id| json!({"id": id, "p": {"a": id % 7, "b": "x", "c": 1}}))["status"], "pass");
    let gone = feed.load(|id| json!({"id": id, "p": {"b": "x"}}));
    assert_has(&messages(&gone), &["The member 'p.a' is gone"]);
    assert!(!messages(&gone).contains("p.c"));
}

#[test]
fn a_member_that_few_rows_have_may_be_absent() {
    let row = |id: u32| json!({"id": id, "p": if id == 0 { json!({"a": 1, "debug": 1}) } else { json!({"a": 1}) }});
    assert_eq!(Feed::taught("rule: monitor", row).load(|id| json!({"id": id, "p": {"a": 1}}))["status"], "pass");
}

#[test]
fn a_named_object_is_watched_with_its_members() {
    let mut feed = Feed::taught("rule: monitor, fields: [p]", |id| json!({"id": id, "p": {"a": id % 7}}));
    assert_has(&messages(&feed.load(|id| json!({"id": id, "p": {"a": null}}))), &["100% of 'p.a' is NULL"]);
}

#[test]
fn last_nights_file_under_a_new_date_is_seen_but_a_second_run_on_it_is_no_incident() {
    for (dataset, last) in [("time: day,", "fail"), ("", "pass")] {
        let mut feed = Feed::new(dataset, "rule: monitor, ignore: [day]");
        let mut load = |day: u32, source: u32| {
            feed.load(|id| json!({"day": format!("2025-02-{day:02}"), "v": (id * id + source * (id + 1)) % 97}))
        };
        let taught = (1..=10).map(|day| load(day, day)).last().unwrap();
        assert_eq!([&taught["status"], &load(11, 10)["status"]], ["pass", last], "{dataset}");
    }
}

#[test]
fn lists_that_go_empty_are_seen() {
    let mut feed = Feed::taught("rule: monitor", |id| json!({"id": id, "items": [id]}));
    let emptied = feed.load(|id| json!({"id": id, "items": []}));
    assert_has(&messages(&emptied), &["100% of 'items' is an empty list"]);
    assert_has(&emptied["notes"].to_string(), &["nothing inside 'items' is watched"]);
    assert_has(&feed.folder.run(&["check", "--now", "2025-03-10T07:00:00Z"]).stdout, &["[[]"]);
}

#[test]
fn cents_that_are_lost_or_gained_are_seen_though_the_type_changes() {
    let [whole, with_cents] =
        [|id: u32| json!({"id": id, "v": 50 + id}), |id| json!({"id": id, "v": f64::from(id) + 50.25})];
    for (usual, tonight) in [(whole, with_cents), (with_cents, whole)] {
        assert_has(&messages(&Feed::taught("rule: monitor", usual).load(tonight)), &["has decimals"]);
    }
}

#[test]
fn a_group_that_has_stopped_is_still_missed_after_a_week() {
    let check = "rule: row_count, group_by: [g], must_be: usual";
    let mut feed = Feed::taught(check, |id| json!({"id": id, "g": id % 2}));
    for _ in 0..9 {
        assert_has(&messages(&feed.load(|id| json!({"id": id, "g": 0}))), &["g = 1"]);
    }
}

#[test]
fn a_change_that_could_not_be_judged_is_no_pass_beside_a_fixed_bound() {
    let mut feed = Feed::new("", "rule: row_count, must_be: {above: 0}, must_change: {at_least: 0}");
    let statuses = [(); 2].map(|()| feed.load(|id| json!({"id": id}))["status"].take());
    assert_eq!(statuses, ["warn", "pass"]);
}

#[test]
fn a_row_without_a_time_is_doubted_by_a_metric_that_it_would_fail() {
    let folder = Folder::new().with("t.csv", "day,v\n2025-03-01,5\n2025-03-01,6\n,\n,-9\n");
    let cases = [
        ("rule: null_count, field: v", "warn"),
        ("rule: null_percentage, field: v", "warn"),
        ("rule: null_count, field: v, must_be: {at_most: 5}", "pass"),
        ("rule: min_value, field: v, must_be: {at_least: 0}", "warn"),
        ("rule: max_value, field: v, must_be: {at_most: 9}", "pass"),
        ("rule: max_value, field: v, must_be: {at_least: 0}", "pass"),
    ];
    assert_statuses(&folder, "path: t.csv, time: day, recent: 7d", &cases);
}

#[test]
fn a_query_over_a_file_that_was_left_in_place_is_no_pass() {
    let suite = "version: 1\ndatasets:\n  t: {path: t.jsonl}\n  lines: {path: t.jsonl, unnest: v}\n  \
        q: {query: SELECT v FROM lines, checks: [{rule: not_null, field: v}]}\n";
    let folder =
        Folder::new().with("rowcall.yaml", suite).with("t.jsonl", r#"{"v": [1]}"#).with("u.jsonl", r#"{"v": [null]}"#);
    assert_eq!(folder.run(&["check", "--format", "json", "--path", "t=u.jsonl"]).json()["checks"][0]["status"], "warn");
}
