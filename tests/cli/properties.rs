//! On random tables the engine agrees with a naive row-by-row evaluator, whatever the order, split or format.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::Folder;

#[derive(Clone, Debug)]
struct Row {
    id: usize,
    n: Option<i64>,
    x: Option<f64>,
    s: Option<&'static str>,
}

/// A check's value, and for a row rule the ids of its failing rows.
type Expected = (Option<f64>, Vec<usize>);

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let texts =
        prop::sample::select(vec!["", " ", "a", "ab", "A,b", "é日", "q\"q", "a\nb", "a long value, past twelve bytes"]);
    let floats = prop::sample::select(vec![-1.5, -0.0, 0.0, 0.1, 0.25, 7.5, 1e15]);
    let cells = (prop::option::of(-3i64..6), prop::option::of(floats), prop::option::of(texts));
    let numbered =
        |cells: Vec<_>| cells.into_iter().zip(1..).map(|((n, x, s), id)| Row { id, n, x, s }).collect::<Vec<_>>();
    prop::collection::vec(cells, 1..40).prop_map(numbered).prop_shuffle()
}

fn expectations(all: &[Row], least: i64) -> Vec<(&'static str, Expected)> {
    let rows: Vec<&Row> = all.iter().filter(|row| row.n.is_none_or(|n| n >= least)).collect();
    let failing = |fails: &dyn Fn(&Row) -> bool| {
        let mut ids: Vec<usize> = rows.iter().filter(|row| fails(row)).map(|row| row.id).collect();
        ids.sort_unstable();
        (Some(ids.len() as f64), ids)
    };
    let metric = |value: Option<f64>| (value, Vec::new());
    let count = |test: &dyn Fn(&Row) -> bool| metric(failing(test).0);
    let sharing = |row: &Row, same: &dyn Fn(&Row, &Row) -> bool| {
        Vec::from_iter(rows.iter().filter(|other| same(row, other)).map(|other| other.id))
    };
    let numbers: Vec<f64> = rows.iter().filter_map(|row| Some(row.n? as f64)).collect();
    let floats = || rows.iter().filter_map(|row| row.x);
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    let squares: f64 = numbers.iter().map(|number| (number - mean).powi(2)).sum();
    vec![
        ("any_not_null, fields: [n, s]", failing(&|row| row.n.is_none() && row.s.is_none())),
        ("not_null, fields: [x, s]", failing(&|row| row.x.is_none() || row.s.is_none())),
        (
            "valid_values, field: s, allowed: [a, '', é日]",
            failing(&|row| row.s.is_some_and(|s| !["a", "", "é日"].contains(&s))),
        ),
        (
            "valid_values, field: n, disallowed: [0, 5], nulls: fail",
            failing(&|row| row.n.is_none_or(|n| n == 0 || n == 5)),
        ),
        ("regex, field: s, pattern: '^a.*b$'", failing(&|row| row.s.is_some_and(|s| s != "ab"))),
        (
            "string_length, field: s, must_be: {between: [1, 2]}",
            failing(&|row| row.s.is_some_and(|s| !(1..=2).contains(&s.chars().count()))),
        ),
        (
            "range, field: x, must_be: {at_least: 0, below: 7.5}",
            failing(&|row| row.x.is_some_and(|x| !(0.0..7.5).contains(&x))),
        ),
        (
            "reference, field: n, target: {dataset: t, field: id}",
            failing(&|row| row.n.is_some_and(|n| n < 1 || n as usize > all.len())),
        ),
        ("unique, field: x", failing(&|row| sharing(row, &|a, b| a.x == b.x).len() > 1)),
        (
            "unique, fields: [n, s], ignore_nulls: true",
            failing(&|row| {
                row.n.is_some() && row.s.is_some() && sharing(row, &|a, b| (a.n, a.s) == (b.n, b.s)).len() > 1
            }),
        ),
        (
            "expression, expression: n * 2 > x",
            failing(&|row| row.n.zip(row.x).is_some_and(|(n, x)| n as f64 * 2.0 <= x)),
        ),
        ("null_count, field: x", count(&|row| row.x.is_none())),
        ("blank_count, field: s, trim: true", count(&|row| matches!(row.s, Some("" | " ")))),
        ("duplicate_count, field: n", count(&|row| sharing(row, &|a, b| a.n == b.n).get(1) == Some(&row.id))),
        (
            "unique_count, field: s, must_be: {above: 0}",
            count(&|row| row.s.is_some() && sharing(row, &|a, b| a.s == b.s)[0] == row.id),
        ),
        ("row_count, must_be: {above: 0}", count(&|_| true)),
        ("min_value, field: x, must_be: {above: 0}", metric(floats().reduce(f64::min))),
        ("max_value, field: n, must_be: {above: 0}", metric(numbers.iter().copied().reduce(f64::max))),
        ("sum, field: x, must_be: {above: 0}", metric(Some(floats().sum()))),
        ("average, field: n, must_be: {above: 0}", metric((!numbers.is_empty()).then_some(mean))),
        (
            "standard_deviation, field: n, must_be: {above: 0}",
            metric((numbers.len() > 1).then(|| (squares / (numbers.len() - 1) as f64).sqrt())),
        ),
    ]
}

fn as_csv(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let (n, x) = (row.n.map(|n| n.to_string()), row.x.map(|x| format!("{x:?}")));
        let s = row.s.map(|s| format!("\"{}\"", s.replace('"', "\"\"")));
        format!("{},{},{},{}\n", row.id, n.unwrap_or_default(), x.unwrap_or_default(), s.unwrap_or_default())
    };
    format!("id,n,x,s\n{}", rows.iter().map(line).collect::<String>())
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 40, ..Config::default() })]

    #[test]
    fn the_engine_agrees_with_a_naive_evaluator(rows in rows(), least in -3i64..3, chunk in 1usize..12) {
        let expected = expectations(&rows, least);
        let check = |(check, _): &(&str, Expected)| format!("      - {{rule: {check}, filter: n IS NULL OR n >= {least}}}\n");
        let checks: String = expected.iter().map(check).collect();
        let suite = format!(
            "version: 1\ndatasets:\n  t:\n    path: t.csv\n    key: [id]\n    read: {{types: {{s: text}}}}\n    checks:\n{checks}      \
             - {{id: everything, rule: expression, expression: 'FALSE'}}\n"
        );
        let folder = Folder::new().with("rowcall.yaml", suite).with("t.csv", as_csv(&rows));
        for (index, rows) in rows.chunks(chunk).rev().enumerate() {
            folder.write(&format!("parts/{index:02}.csv"), as_csv(rows));
        }
        let record = |row: &Row| format!("{}\n", json!({"id": row.id, "n": row.n, "x": row.x, "s": row.s}));
        folder.write("t.jsonl", rows.iter().rev().map(record).collect::<String>());
        prop_assert_eq!(folder.run(&["rows", "everything", "--output", "t.parquet"]).code, 0);

        for path in ["t=t.csv", "t=parts", "t=t.jsonl", "t=t.parquet"] {
            let report = folder.run(&["check", "--format", "json", "--path", path]).json();
            for (found, (check, (value, ids))) in report["checks"].as_array().unwrap().iter().zip(&expected) {
                prop_assert_eq!(&found["error"], &Value::Null, "{} on {}", check, path);
                let close = found["value"].as_f64().zip(*value).map(|(a, b)| (a - b).abs() <= 1e-12 * b.abs().max(1.0));
                prop_assert!(close.unwrap_or(found["value"].is_null() && value.is_none()), "{} on {}: {} for {:?}", check, path, found["value"], value);
                let anomalies = found["anomalies"].as_array().unwrap().iter();
                let mut found: Vec<usize> = anomalies.filter_map(|anomaly| Some(anomaly["key"]["id"].as_u64()? as usize)).collect();
                found.sort_unstable();
                prop_assert_eq!(&found, ids, "{} on {}", check, path);
            }
        }
    }
}
