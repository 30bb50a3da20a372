//! The sample shop: its results, its causes, and that it shows every rule.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Folder, assert_has};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data");

fn checks(now: &str) -> Vec<Value> {
    let report = Folder::new().run(&["check", SAMPLE, "--format", "json", "--now", now]).json();
    report["checks"].as_array().unwrap().clone()
}

#[test]
fn its_results_are_the_same_on_any_day() {
    for now in ["2025-07-01", "2090-01-01"] {
        let checks = checks(now);
        let others = checks.iter().filter(|check| check["status"] != "pass");
        let lines: Vec<_> =
            others.map(|check| format!("{} {} {}", check["status"], check["id"], check["failed_rows"])).collect();
        assert_eq!(
            lines.iter().map(|line| line.replace('"', "")).collect::<Vec<_>>(),
            [
                "fail reachable 47",
                "fail known_country 39",
                "warn newsletter_answered 78",
                "fail total_adds_up 88",
                "fail known_customer 18",
                "fail trackable 131",
                "fail loaded 26",
                "fail charged_once 28",
                "fail paid_in_full 14",
                "fail plausible_weight 15",
                "warn prices_checked null",
                "fail same_row_count null",
                "fail same_revenue null",
                "fail usual_visits 125",
            ]
        );
    }
}

#[test]
fn it_uses_every_rule() {
    let used: BTreeSet<String> =
        checks("2026-01-01").iter().map(|check| check["rule"].as_str().unwrap().into()).collect();
    let listing = Folder::new().run(&["rules"]).stdout;
    // Headings start at the margin, and each rule's line is indented.
    let lines = listing.lines().filter(|line| line.starts_with("  ") && !line.starts_with("   "));
    let rules: BTreeSet<String> = lines.filter_map(|line| line.split_whitespace().next()).map(String::from).collect();
    assert_eq!(used, rules);
}

#[test]
fn explain_finds_the_cause_of_each_planted_fault() {
    for (check, causes) in [
        ("reachable", &["source = 'kiosk'"][..]),
        ("known_country", &["source = 'partner'"]),
        ("newsletter_answered", &["signed_up since 2025-11-03"]),
        ("total_adds_up", &["coupon = 'AUTUMN15'"]),
        ("known_customer", &["channel = 'marketplace'"]),
        ("trackable", &["carrier = 'swiftbox' and placed_at since 2025-11-10"]),
        ("loaded", &["placed_at on 2025-10-26"]),
        ("charged_once", &["gateway = 'paybridge'"]),
        ("plausible_weight", &["supplier = 'Tern & Co'"]),
        ("email_format", &[]),
    ] {
        let report = Folder::new().run(&["explain", check, SAMPLE, "--format", "json"]).json();
        let mut labels: Vec<_> =
            report["segments"].as_array().unwrap().iter().map(|each| each["label"].as_str().unwrap()).collect();
        labels.sort_unstable();
        assert_eq!(labels, causes, "{check}");
    }
    let text = Folder::new().run(&["explain", "reachable", SAMPLE]).stdout;
    assert_has(&text, &["47 failed rows of 1,200", "91% have source = 'kiosk', against 9% of all rows"]);
}
