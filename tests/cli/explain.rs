//! `rowcall explain` finds planted causes, and none in noise.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has};

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % limit
    }
}

struct Order {
    /// From 1 to 30 in November, growing with the id.
    day: u64,
    shop: u64,
    city: u64,
    cents: u64,
    has_coupon: bool,
}

/// 1,500 orders whose `x` is NULL with the chance, in thousandths, that `risk` gives.
fn orders(seed: u64, risk: impl Fn(&Order) -> u64) -> String {
    let mut dice = Dice(seed);
    let mut csv = "id,day,shop,till,city,amount,coupon,x\n".to_owned();
    for id in 0..1500 {
        let (shop, city, cents) = (dice.below(8), dice.below(150), dice.below(300).pow(2));
        let order = Order { day: 1 + id / 50, shop, city, cents, has_coupon: dice.below(10) == 0 };
        let coupon = if order.has_coupon { format!("C{}", dice.below(999)) } else { String::new() };
        let x = if dice.below(1000) < risk(&order) { "" } else { "ok" };
        let (day, till, amount) = (order.day, shop * 2 + dice.below(2), cents as f64 / 100.0);
        csv += &format!("{id},2025-11-{day:02},s{shop},t{till},c{city},{amount:.2},{coupon},{x}\n");
    }
    csv
}

fn explain(folder: &Folder) -> Value {
    folder.run(&["explain", "c", "--format", "json"]).json()
}

fn labels(report: &Value) -> Vec<&str> {
    report["segments"].as_array().unwrap().iter().map(|segment| segment["label"].as_str().unwrap()).collect()
}

fn explain_orders(seed: u64, risk: impl Fn(&Order) -> u64) -> Value {
    explain(&Folder::with_checks(&orders(seed, risk), &["{id: c, rule: not_null, field: x}"]))
}

#[test]
fn finds_a_planted_cause_and_not_its_echoes() {
    type Cause = fn(&Order) -> bool;
    let causes: [(Cause, &[&str]); 6] = [
        (|order| order.shop == 3, &["shop = 's3'"]),
        (|order| order.day >= 24, &["day since 2025-11-24"]),
        (|order| (8..=11).contains(&order.day), &["day from 2025-11-08 to 2025-11-11"]),
        (|order| order.has_coupon, &["coupon is not NULL"]),
        (|order| order.city == 77, &["city = 'c77'"]),
        (|order| order.shop == 1 || order.has_coupon, &["coupon is not NULL", "shop = 's1'"]),
    ];
    for (seed, (cause, expected)) in (1..).zip(causes) {
        let report = explain_orders(seed, |order| if cause(order) { 700 } else { 5 });
        let mut found = labels(&report);
        found.sort_unstable();
        assert_eq!(found, expected);
    }
}

#[test]
fn finds_a_span_of_a_skewed_number() {
    let report = explain_orders(7, |order| if order.cents < 1000 { 800 } else { 5 });
    let segment = &report["segments"][0];
    assert_eq!(
        (&segment["kind"], &segment["field"], &segment["from"]),
        (&json!("span"), &json!("amount"), &Value::Null)
    );
    assert!((9.5..10.5).contains(&segment["below"].as_f64().unwrap()), "{segment}");
}

#[test]
fn stays_silent_on_noise() {
    for seed in 100..124 {
        let report = explain_orders(seed, |_| [8, 20, 80, 500][seed as usize % 4]);
        assert_eq!(report["segments"], json!([]), "seed {seed}");
        assert_has(report["summary"].as_str().unwrap(), &["No pattern"]);
    }
}

#[test]
fn the_copies_of_a_row_are_one_piece_of_evidence() {
    for seed in 0..4 {
        let mut csv = orders(seed, |_| 0);
        let mut dice = Dice(seed + 50);
        for part in 0..6 {
            csv += &format!("{}\n", csv.lines().nth(1 + part * 250 + dice.below(250) as usize).unwrap()).repeat(2);
        }
        for check in ["{id: c, rule: unique, field: id}", "{id: c, rule: duplicate_count, field: id}"] {
            let report = explain(&Folder::with_checks(&csv, &[check]));
            assert_eq!((&report["failed_rows"], &report["segments"]), (&json!(18), &json!([])));
        }
    }
}

#[test]
fn counts_against_the_evaluated_rows_and_leaves_the_checks_own_fields_out() {
    let mut csv = "kind,source,x\n".to_owned();
    csv +=
        &["a,kiosk,\n".repeat(20), "a,kiosk,1\n".repeat(5), "a,web,1\n".repeat(175), "b,kiosk,\n".repeat(300)].concat();
    let suite = "version: 1\ndatasets:\n  t:\n    path: t.csv\n    \
        computed: {lacks: x IS NULL, clean: 'NULLIF(x, 0)'}\n    \
        checks: [{id: c, rule: not_null, field: clean, filter: kind = 'a'}]\n";
    let report = explain(&Folder::new().with("t.csv", csv).with("rowcall.yaml", suite));
    assert_eq!(report["summary"], "all have source = 'kiosk', against 12% of all rows");
    let segment = json!({
        "kind": "value", "field": "source", "value": "kiosk", "from": null, "below": null,
        "label": "source = 'kiosk'", "failed_rows": 20, "rows": 25,
    });
    assert_eq!((&report["rows"], &report["segments"]), (&json!(200), &json!([segment])));
}

#[test]
fn names_a_source_file() {
    let suite = "version: 1\ndatasets:\n  t:\n    path: loads\n    checks: [{id: c, rule: not_null, field: x}]\n";
    let folder = Folder::new().with("rowcall.yaml", suite);
    for (name, nulls) in [("a", 1), ("b", 30), ("c", 0)] {
        folder.write(
            &format!("loads/{name}.csv"),
            ["n,x\n".into(), "1,\n".repeat(nulls), "2,y\n1,y\n".repeat(40)].concat(),
        );
    }
    let report = explain(&folder);
    assert_eq!(labels(&report), ["file loads/b.csv", "n = 1"]);
    assert_eq!(report["segments"][0]["value"], "loads/b.csv");
}

#[test]
fn survives_extreme_values_and_keeps_control_characters_off_the_terminal() {
    let mut csv = "f,d,i,s,x\n".to_owned();
    csv += &"NaN,9999-12-31,9223372036854775807,\x1b[2J\u{9b},\ninf,0001-01-01,-9223372036854775808,\x1b[2J\u{9b},\n"
        .repeat(10);
    csv += &"1.5,2025-01-01,1,a,y\n".repeat(200);
    let folder = Folder::with_checks(&csv, &["{id: c, rule: not_null, field: x}"]);
    assert_eq!(explain(&folder)["segments"][0]["value"], "\x1b[2J\u{9b}");
    for format in ["text", "json"] {
        assert!(!folder.run(&["explain", "c", "--format", format]).stdout.contains(['\x1b', '\u{9b}']));
    }
}

#[test]
fn says_why_there_is_nothing_to_explain() {
    let checks = [
        "{id: passes, rule: not_null, field: a}",
        "{id: all, rule: not_null, field: b}",
        "{id: query, rule: custom_sql, query: SELECT a FROM t}",
        "{id: metric, rule: row_count, must_be: {equal: 9}}",
        "{id: broken, rule: not_null, field: nope}",
    ];
    let folder = Folder::with_checks("a,b\n1,\n2,\n", &checks);
    for (check, code, words) in [
        ("passes", 0, "No row fails"),
        ("all", 0, "every evaluated row fails"),
        ("query", 0, "nothing to compare them with"),
        ("metric", 2, "has no failed rows"),
        ("broken", 3, "no field 'nope'"),
        ("pases", 2, "did you mean 'passes'"),
    ] {
        let output = folder.run(&["explain", check]);
        assert_eq!(output.code, code, "{output:?}");
        assert_has(&(output.stdout + &output.stderr), &[words]);
    }
}

#[test]
fn names_a_cause_of_two_or_three_conditions() {
    let report = explain_orders(11, |order| if order.shop == 3 && order.day >= 21 { 900 } else { 5 });
    assert_eq!(labels(&report), ["shop = 's3' and day since 2025-11-21"]);
    let segment = &report["segments"][0];
    assert_eq!((&segment["kind"], &segment["field"]), (&json!("all"), &Value::Null));
    let parts = segment["parts"].as_array().unwrap();
    assert_eq!([&parts[0]["value"], &parts[1]["from"]], ["s3", "2025-11-21"]);
    assert_eq!(parts[1]["rows"], 500);

    let mut dice = Dice(12);
    let mut csv = "a,b,c,d,x\n".to_owned();
    for _ in 0..3000 {
        let [a, b, c, d] = [3, 3, 4, 5].map(|values| dice.below(values));
        let fails = dice.below(100) < if (a, b, c) == (0, 1, 2) { 80 } else { 1 };
        csv += &format!("a{a},b{b},c{c},d{d},{}\n", if fails { "" } else { "ok" });
    }
    let report = explain(&Folder::with_checks(&csv, &["{id: c, rule: not_null, field: x}"]));
    let mut parts = Vec::from_iter(labels(&report).into_iter().flat_map(|label| label.split(" and ")));
    parts.sort_unstable();
    assert_eq!((labels(&report).len(), parts), (1, vec!["a = 'a0'", "b = 'b1'", "c = 'c2'"]));
}

#[test]
fn adds_no_condition_by_chance() {
    for seed in 200..212 {
        let report = explain_orders(seed, |order| if order.shop == 2 { 300 } else { 20 });
        assert_eq!(labels(&report), ["shop = 's2'"], "seed {seed}");
    }
}

#[test]
fn keeps_a_cause_that_fits_as_well() {
    let csv = ["source,version,x\n", &"kiosk,v2,\n".repeat(30), &"web,v1,1\napp,v3,1\n".repeat(100)].concat();
    let folder = Folder::with_checks(&csv, &["{id: c, rule: not_null, field: x}"]);
    let report = explain(&folder);
    assert_eq!(labels(&report), ["source = 'kiosk'"]);
    assert_eq!(report["segments"][0]["also"][0]["label"], "version = 'v2'");
    assert_has(&folder.run(&["explain", "c"]).stdout, &["also version = 'v2' (30 of 30 fail)"]);
}

#[test]
fn explains_the_rows_of_a_query_that_come_from_one_dataset() {
    let csv = orders(21, |order| if order.shop == 5 { 600 } else { 0 });
    let explain_query =
        |query: &str| explain(&Folder::with_checks(&csv, &[&format!("{{id: c, rule: custom_sql, query: '{query}'}}")]));
    for query in [
        "SELECT city FROM t AS o WHERE o.x IS NULL",
        "SELECT * FROM t WHERE id IN (SELECT id FROM t WHERE x IS NULL)",
        "WITH marked AS (SELECT id AS n, x IS NULL AS lacks FROM t) SELECT n FROM marked WHERE lacks",
        "SELECT a.id FROM t AS a JOIN t AS b ON a.id = b.id GROUP BY a.id HAVING COUNT(b.x) = 0",
    ] {
        let report = explain_query(query);
        assert_eq!((labels(&report), &report["rows"]), (vec!["shop = 's5'"], &json!(1500)), "{query}");
        assert_eq!(report["failed_rows"], csv.matches(",\n").count(), "{query}");
    }
    let groups = explain_query("SELECT shop, COUNT(*) AS n FROM t WHERE x IS NULL GROUP BY shop");
    assert_eq!((&groups["segments"], &groups["rows"]), (&json!([]), &Value::Null));
}
