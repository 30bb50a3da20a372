//! Checks over time and by group, in the reports and in `explain`.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has};

/// 240 parcels a day through October and November, with an incident on each of six days.
fn parcels(checks: &[&str]) -> Folder {
    let mut csv = String::from("day,month,depot,size,van,kilos\n");
    for (month, day) in (1..=31).map(|day| (10, day)).chain((1..=30).map(|day| (11, day))) {
        for n in 0..240 {
            let (depot, size) = (["north", "south", "west"][n % 3], ["S", "M", "L", "XL"][n % 4]);
            let (mut van, mut kilos) = (format!("V{}", 10 + (n / 12 + day) % 10), 5 + (n * 7 + day) % 11);
            match (month, day) {
                (11, 3) if depot == "north" => van.clear(),
                (11, 7) if n >= 120 => continue,
                (11, 12) if depot == "west" => continue,
                (11, 17) => continue,
                (11, 20) => kilos *= 1000,
                (11, 25) if size == "XL" => kilos *= 1000,
                _ => {}
            }
            csv += &format!("2025-{month}-{day:02},{month},{depot},{size},{van},{kilos}\n");
        }
    }
    let checks: String = checks.iter().map(|check| format!("      - {check}\n")).collect();
    let suite = format!("version: 1\ndatasets:\n  t:\n    path: t.csv\n    time: day\n    checks:\n{checks}");
    Folder::new().with("t.csv", csv).with("rowcall.yaml", suite)
}

const MONITOR: &str = "{id: watch, rule: monitor}";
const VOLUME: &str = "{id: volume, rule: row_count, every: day, must_be: usual}";

fn explain(folder: &Folder, check: &str, period: &str) -> Value {
    folder.run(&["explain", check, "--period", period, "--format", "json"]).json()
}

#[test]
fn explain_names_the_segment_that_moved_or_says_that_all_did() {
    let folder = parcels(&[MONITOR, VOLUME, "{id: weight, rule: average, field: kilos, every: day, must_be: usual}"]);
    let summary = |check, period| explain(&folder, check, period)["summary"].as_str().unwrap().to_owned();
    assert_eq!(summary("watch", "2025-11-03"), "the NULLs are all from depot = 'north'");
    assert_eq!(summary("watch", "2025-11-07"), "all segments moved alike");
    assert_eq!(summary("watch", "2025-11-17"), "all rows are missing, so no segment stands out");
    assert_eq!(summary("weight", "2025-11-20"), "all segments moved alike");
    assert_has(&summary("weight", "2025-11-25"), &["only size = 'XL' moved"]);
    assert_has(&summary("watch", "2025-11-12"), &["depot = 'west'", "no rows, against a usual 80"]);
    assert_has(&summary("volume", "2025-11-13"), &["does not fail"]);

    let vanished = explain(&folder, "volume", "2025-11-12");
    let (segment, usual) = (&vanished["segments"][0], vanished["usual_periods"].as_array().unwrap());
    assert_eq!(
        [&segment["value"], &segment["measured"], &segment["usual"]],
        [&json!("west"), &json!(0.0), &json!(80.0)]
    );
    assert_eq!(usual[usual.len() - 2..], [json!("2025-10-29"), json!("2025-11-05")], "the same weekday");
    assert_has(&folder.run(&["explain", "watch"]).stdout, &["watch: 2025-11-25:", "only size = 'XL' moved", "usual █"]);
}

#[test]
fn explain_refuses_a_period_that_the_check_does_not_have() {
    let folder = parcels(&[VOLUME, "{id: vans, rule: not_null, field: van}"]);
    for (check, period, words) in [
        ("volume", "2024-01-01", "choose one from 2025-10-01 to 2025-11-30"),
        ("volume", "yesterday", "'yesterday' is not a date or time"),
        ("vans", "2025-11-03", "has no periods"),
    ] {
        let output = folder.run(&["explain", check, "--period", period]);
        assert_eq!(output.code, 2, "{output:?}");
        assert_has(&output.stderr, &[words]);
    }
}

#[test]
fn reports_lead_with_the_latest_periods() {
    let by_depot = "{id: vans, rule: null_percentage, field: van, group_by: [depot], must_be: {at_most: 1}}";
    let folder = parcels(&[MONITOR, by_depot, "{id: some, rule: row_count, every: month, must_be: {above: 0}}"]);
    let report = |format| folder.run(&["check", "--format", format]).stdout;
    let text = report("text");
    assert_has(&text, &["●", "▲", "░", "and 3 more failures", "✗ north ▆", "✓ south", "rowcall explain watch"]);
    assert!(!text.contains("2025-11-03:"), "{text}");
    assert_eq!(text.lines().filter(|line| line.contains("some")).count(), 1, "{text}");
    for report in [text, report("markdown"), report("junit")] {
        let places = ["2025-11-25:", "2025-11-20:", "2025-11-17:"].map(|period| report.find(period));
        assert!(places[0].is_some() && places.is_sorted(), "{report}");
    }
}
