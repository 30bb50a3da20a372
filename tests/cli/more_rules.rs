//! Percentiles, formats, required and excluded values, dependencies and sequences.

use crate::support::{Folder, assert_has, assert_verdicts};

fn table(csv: &str) -> Folder {
    Folder::new().with("t.csv", csv)
}

fn messages(check: &serde_json::Value) -> Vec<&str> {
    check["anomalies"].as_array().unwrap().iter().map(|anomaly| anomaly["message"].as_str().unwrap()).collect()
}

#[test]
fn percentiles_interpolate() {
    let folder = table("n,g,x\n40,a,1\n10,a,NaN\n,b,2\n30,b,3\n20,b,4\n");
    assert_verdicts(
        &folder,
        "",
        &[
            ("rule: median, field: n, must_be: {equal: 25}", "pass 25.0"),
            ("rule: percentile, field: n, at: 0, must_be: {above: 10}", "fail 10.0"),
            ("rule: percentile, field: n, at: 100, must_be: {at_most: 40}", "pass 40.0"),
            ("rule: percentile, field: n, at: 12.5%, must_be: {below: 13}", "fail 13.75"),
            ("rule: median, field: n, group_by: [g], must_be: {equal: 25}", "pass 0"),
            ("rule: median, field: x, must_be: {above: 0}", "fail null"),
            ("rule: median, field: g, must_be: {above: 0}", "error: median needs a numeric field"),
        ],
    );
}

#[test]
fn extremes_and_ranges_take_dates_and_times() {
    let folder = table("day,at,n\n2025-03-01,08:30,1\n2025-03-09,17:00,2\n,23:15:30,3\n");
    assert_verdicts(
        &folder,
        "",
        &[
            ("rule: min_value, field: day, must_be: {at_least: 2025-03-01}", "pass \"2025-03-01\""),
            ("rule: max_value, field: day, must_be: {below: 2025-03-09}", "fail \"2025-03-09\""),
            ("rule: max_value, field: day, must_be: {below: '2025-03-09 00:00:01'}", "pass \"2025-03-09\""),
            ("rule: max_value, field: at, must_be: {at_most: '23:15'}", "fail \"23:15:30\""),
            ("rule: range, field: at, must_be: {between: ['09:00', '17:00']}", "fail 2, rows 1 3"),
            ("rule: max_value, field: day, must_be: {below: 5}", "error: 'day' is date, but the bound 5"),
            ("rule: max_value, field: n, must_be: {below: 2025-01-01}", "error: 'n' is integer, but the bound"),
            ("rule: max_value, field: day, must_be: usual", "error: `usual` and `must_change` need numbers"),
        ],
    );
}

#[test]
fn each_format_tells_good_values_from_bad() {
    let deep = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
    let cases: [(&str, &[&str], &[&str]); 20] = [
        ("is: email", &["a.b+c@mail.example.org", "zoë@exämple.de"], &["a@b", "a..b@c.de", "a@b,de", " a@b.de"]),
        ("is: url", &["https://example.org/a?b#c", "http://[::1]:80"], &["example.org", "http://", "http://a b"]),
        ("is: uuid", &["0e2f6a3c-9b1d-4c7e-8a55-00AA11bb22cc"], &["0e2f6a3c9b1d4c7e8a5500aa11bb22cc"]),
        ("is: ip", &["10.0.0.255", "2001:db8::1", "::ffff:1.2.3.4"], &["10.0.0.256", "1.2.3", "1::2::3"]),
        ("is: phone", &["+44 20 7946 0958", "(555) 010-2030 x12"], &["12345", "555--0102030", "call"]),
        ("is: us_ssn", &["123-45-6789", "123456789"], &["666-45-6789", "123-00-6789", "123-456789"]),
        ("is: credit_card", &["5500-0000-0000-0004", "378282246310005"], &["5500000000000005", "0000000000000000"]),
        (
            "is: iban",
            &["DE89 3704 0044 0532 0130 00", "NO9386011117947", "MA64011519000001205000534921"],
            &["DE88370400440532013000", "DE89", "DE5137040044053201300", "XX46370400440532013000"],
        ),
        ("is: country_code", &["NO", "NA"], &["UK", "no", "NOR"]),
        ("is: [currency_code, integer]", &["EUR", "-12"], &["EUX", "1.5"]),
        ("is: number", &["-1.5e3", ".5"], &["1,5", "NaN", "5%"]),
        ("is: date", &["2000-02-29"], &["1900-02-29", "2025-04-31", "2025-1-1"]),
        ("is: timestamp", &["2025-01-31T23:59:59.5+01:00"], &["2025-01-31", "2025-01-31 24:00"]),
        ("is: json", &[r#"{"a": [1, "\"]", null]}"#, "-0.5", &deep(32)], &["{'a': 1}", "[1,]", "01", &deep(33)]),
        ("contains: url", &["see https://example.org."], &["see example.org"]),
        ("not_contains: ip", &["version 1.2.3.4.5", "at 10:30:15"], &["from 10.0.0.1.", "via fe80::1 today"]),
        ("not_contains: phone", &["on 2025-01-31, order 5550102030"], &["call 555-010-2030", "or +4722334455!"]),
        ("not_contains: us_ssn", &["order 123456789"], &["it is 123-45-6789."]),
        (
            "not_contains: credit_card",
            &["ref 5500 0000 0000 0005", "x55000000000000041234567"],
            &["5500 0000 0000 0004 12/30", "in 2024 5500 0000 0000 0004", "5500000000000005, 5500000000000004"],
        ),
        ("not_contains: iban", &["to BE68 5390 0754 7035"], &["to BE68 5390 0754 7034 EUR 5"]),
    ];
    for (keys, good, bad) in cases {
        let rows: String =
            good.iter().chain(bad).map(|text| format!("1,\"{}\"\n", text.replace('"', "\"\""))).collect();
        let failed = Vec::from_iter((1..=bad.len()).map(|row| (good.len() + row).to_string())).join(" ");
        let (check, verdict) =
            (format!("rule: format, field: v, {keys}"), format!("fail {}, rows {failed}", bad.len()));
        assert_verdicts(&table(&format!("n,v\n{rows}1,\n")), "    read: {types: {v: text}}\n", &[(&check, &verdict)]);
    }
}

#[test]
fn a_format_judges_typed_fields_by_their_values() {
    let folder = table(
        "card,x,at\n5500000000000004,2,2025-01-01 00:00:00\n5500000000000005,2.5,2025-01-01 09:00:00\n,,2025-01-02 00:00:00\n",
    );
    assert_verdicts(
        &folder,
        "",
        &[
            ("rule: format, field: card, is: credit_card, nulls: fail", "fail 2, rows 2 3"),
            ("rule: format, field: x, is: integer", "fail 1, rows 2"),
            ("rule: format, field: at, is: date", "fail 1, rows 2"),
            ("rule: format, field: at, is: timestamp", "pass 0"),
            ("rule: format, field: x, is: email", "fail 2, rows 1 2"),
        ],
    );
}

#[test]
fn a_dependency_names_the_commonest_value() {
    let folder = table("zip,city,g\n1,Oslo,a\n1,Olso,b\n1,Oslo,a\n2,Bern,a\n2,Rome,b\n1,,a\n,Lima,a\n,Kyiv,a\n3,,a\n");
    let report = assert_verdicts(
        &folder,
        "",
        &[
            ("rule: dependency, field: city, determined_by: zip", "fail 3, rows 2 4 5"),
            ("rule: dependency, field: city, determined_by: zip, nulls: fail_if_known", "fail 4, rows 2 4 5 6"),
            ("rule: dependency, field: city, determined_by: zip, nulls: fail", "fail 7, rows 2 4 5 6 7 8 9"),
            ("rule: dependency, field: city, determined_by: [zip, g]", "pass 0"),
            ("rule: dependency, field: city, determined_by: zip, group_by: [g]", "pass 0"),
            ("rule: dependency, field: city, determined_by: city", "error: 'city' is in its own"),
        ],
    );
    assert_eq!(report["checks"][0]["anomalies"][0]["fields"], serde_json::json!(["city"]));
    assert_eq!(
        messages(&report["checks"][1]),
        [
            "The field 'city' has the value 'Olso', but the rows with zip = 1 mostly have 'Oslo'",
            "The field 'city' has the value 'Bern', and the rows with zip = 2 disagree",
            "The field 'city' has the value 'Rome', and the rows with zip = 2 disagree",
            "The field 'city' has no value assigned, but the rows with zip = 1 mostly have 'Oslo'",
        ]
    );
}

#[test]
fn a_sequence_finds_gaps_and_repeats_in_any_order() {
    let folder = table(
        "id,n,x,day,g\n9,2,0.2,2025-02-28,a\n1,1,0.1,2025-01-31,a\n2,2,0.3,2025-03-31,b\n3,5,0.4,2025-05-31,a\n4,3,0.6,,b\n",
    );
    assert_verdicts(
        &folder,
        "",
        &[
            ("rule: sequence, field: n", "fail 2, rows 1 4"),
            ("rule: sequence, field: n, group_by: [g]", "fail 1"),
            ("rule: sequence, field: x, step: 0.1", "fail 1, rows 5"),
            ("rule: sequence, field: day, step: 1mo", "fail 1, rows 4"),
            ("rule: sequence, field: day, step: 4w, nulls: fail", "fail 3, rows 3 4 5"),
            ("rule: sequence, field: day", "error: 'day' is a date, so its step is whole days"),
            ("rule: sequence, field: n, step: 1d", "error: 'n' is integer, so its step is a number"),
        ],
    );
}

#[test]
fn values_can_be_required_excluded_and_corrected() {
    let folder = table("city,n,total\nOslo,1,2\nOlso,2,4\n,3,7\n").with("banned.csv", "city,n\nOlso,1\n,2\n");
    let report = assert_verdicts(
        &folder,
        "  banned: {path: banned.csv}\n",
        &[
            ("rule: required_values, field: city, values: [Oslo, oslo, Kyiv]", "fail 2"),
            ("rule: valid_values, field: city, corrections: {Olso: Oslo}", "fail 1, rows 2"),
            ("rule: expression, expression: total = 2 * n, highlight: total", "fail 1, rows 3"),
            ("rule: required_values, field: n, values: [1, 3.0]", "pass 0"),
            ("rule: not_exists_in, field: city, target: {dataset: banned}", "fail 1, rows 2"),
            ("rule: not_exists_in, field: city, target: {dataset: banned}, nulls: fail", "fail 2, rows 2 3"),
            ("rule: not_exists_in, fields: [city, n], target: {dataset: banned}", "pass 0"),
        ],
    );
    let checks = &report["checks"];
    assert_has(messages(&checks[0])[0], &["'oslo', 'Kyiv'"]);
    assert_eq!(messages(&checks[1]), ["The field 'city' has the value 'Olso', which should be 'Oslo'"]);
    assert_has(messages(&checks[2])[0], &["total = 7, n = 3"]);
    assert_eq!(checks[2]["anomalies"][0]["fields"], serde_json::json!(["total"]));
}

#[test]
fn mistakes_in_their_keys_are_named() {
    for (check, words) in [
        ("{rule: percentile, field: n, at: 101, must_be: {above: 0}}", "from 0 to 100"),
        ("{rule: format, field: n, is: emial}", "did you mean 'email'"),
        ("{rule: format, field: n, is: email, contains: url}", "not both"),
        ("{rule: format, field: n, contains: json}", "is: json"),
        ("{rule: sequence, field: n, step: 0}", "above 0"),
        ("{rule: dependency, field: n, determined_by: []}", "is empty"),
        ("{rule: required_values, field: n, values: []}", "is empty"),
    ] {
        assert_has(&Folder::with_checks("n\n1\n", &[check]).run(&["check"]).stderr, &["rowcall.yaml:6", words]);
    }
}

#[test]
fn soda_checks_become_these_rules() {
    let checks = "checks for t:\n  - percentile(n, 0.95) < 3\n  - values in (n) must not exist in banned (n)\n  \
        - invalid_count(phone) = 0:\n      valid format: phone number\n";
    let folder = table("n,phone\n1,555-010-2030\n").with("banned.csv", "n\n2\n").with("checks.yml", checks);
    let suite = folder.run(&["import", "checks.yml"]).stdout;
    assert_has(&suite, &["rule: percentile", "at: 95", "rule: not_exists_in", "is: phone"]);
}
