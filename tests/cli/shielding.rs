//! Errors come only from the rows that SQL reaches, long flat SQL is not nested, and advice can be followed.

use crate::support::{Folder, assert_has, assert_verdicts};

fn query(sql: &str) -> String {
    format!("rule: custom_sql, query: \"{sql}\"")
}

#[test]
fn a_filter_shields_the_widening_of_an_integer() {
    let folder = Folder::new().with("t.csv", "id,n\n1,5\n2,9000000000000000000\n");
    let cases = [
        ("rule: row_count, filter: n < 100 AND n > 0.00000000000000000001, must_be: {equal: 1}", "pass 1"),
        ("rule: expression, filter: n < 100, expression: n > 0.00000000000000000001", "pass 0"),
        ("rule: expression, expression: n > 100 OR n > 0.00000000000000000001", "pass 0"),
        ("rule: expression, expression: n > 0.00000000000000000001", "error: can't cast"),
    ];
    assert_verdicts(&folder, "", &cases);
}

#[test]
fn a_subquery_fails_only_on_the_rows_that_reach_it() {
    let many = "(SELECT u.id FROM t u WHERE u.id <= t.id)";
    let cases = [
        (query("SELECT id FROM t WHERE CASE WHEN id > 5 THEN (SELECT id FROM t) ELSE 0 END > 0"), "pass 0"),
        (query(&format!("SELECT id FROM t WHERE CASE WHEN id = 1 THEN {many} ELSE 0 END = 1")), "fail 1"),
        (query(&format!("SELECT id FROM t WHERE id > 1 OR {many} = 7")), "fail 2"),
        (query(&format!("SELECT id FROM t WHERE COALESCE(NULLIF(id, 1), {many}) = 0")), "pass 0"),
        (query(&format!("SELECT id FROM t WHERE (id = 1 AND {many} = 1) OR (id = 9 AND {many} = 2)")), "fail 1"),
        (query("SELECT id FROM t WHERE id > 5 AND id IN (SELECT CAST(val AS INT) FROM t)"), "pass 0"),
        (query(&format!("SELECT id FROM t WHERE id = 1 OR {many} = 7")), "error: a subquery that stands for one value"),
    ];
    let cases: Vec<_> = cases.iter().map(|(check, verdict)| (check.as_str(), *verdict)).collect();
    assert_verdicts(&Folder::new().with("t.csv", "id,val\n1,a\n2,b\n3,c\n"), "", &cases);
}

#[test]
fn a_query_shields_a_computed_cast() {
    let folder = Folder::new().with("t.csv", "id,kind,val\n1,n,5\n2,s,abc\n3,n,50\n4,s,def\n");
    let computed = "    computed: {num: CAST(val AS INT), next: 'COALESCE(id, 0) + 1'}\n";
    let cases = [
        (query("SELECT * FROM t WHERE kind = 'n' AND num > 10"), "fail 1"),
        (query("SELECT id FROM t WHERE kind <> 'n' OR num > 10"), "fail 3"),
        (query("SELECT x.num FROM (SELECT t.num FROM t WHERE kind = 'n') x WHERE x.num = 5"), "fail 1"),
        (query("SELECT num, COUNT(*) FROM t WHERE kind = 'n' GROUP BY num HAVING COUNT(*) > 1"), "pass 0"),
        (query("SELECT a.id FROM t a LEFT JOIN t b ON b.id = a.id + 10 WHERE b.next IS NOT NULL"), "pass 0"),
        (query("SELECT id FROM t WHERE num > 10"), "error: can't cast 'abc'"),
    ];
    let cases: Vec<_> = cases.iter().map(|(check, verdict)| (check.as_str(), *verdict)).collect();
    assert_verdicts(&folder, computed, &cases);
}

#[test]
fn a_long_union_is_flat() {
    let folder = Folder::new().with("t.csv", "id\n1\n2\n");
    let chain = |parts: usize, operator: &str| {
        let parts: Vec<_> = (0..parts).map(|part| format!("SELECT id + {part} AS n FROM t")).collect();
        parts.join(operator)
    };
    let count = |chain: String, rows: usize| query(&format!("SELECT 1 FROM ({chain}) u HAVING COUNT(*) <> {rows}"));
    let cases = [
        (count(chain(130, " UNION ALL "), 260), "pass 0"),
        (count(chain(300, " UNION "), 301), "pass 0"),
        (count(chain(130, " EXCEPT "), 1), "pass 0"),
        (query(&chain(300, " EXCEPT ")), "error: the query chains more than 256"),
    ];
    let cases: Vec<_> = cases.iter().map(|(check, verdict)| (check.as_str(), *verdict)).collect();
    assert_verdicts(&folder, "", &cases);
}

#[test]
fn no_advice_names_a_cast_that_is_refused() {
    let folder = Folder::new().with("t.csv", "{\"tags\": [1], \"n\": 1, \"day\": \"2025-01-31\"}\n");
    let union = query("SELECT tags FROM t UNION ALL SELECT n FROM t");
    let checks = [
        "rule: range, field: tags, must_be: {above: 0}",
        "rule: expression, expression: 'COALESCE(tags, n) IS NULL'",
        "rule: expression, expression: tags + 1 > 0",
        "rule: expression, expression: day > n",
        "rule: expression, expression: ABS(day) > 0",
        &union,
    ];
    let report = assert_verdicts(&folder, "    read: {format: jsonl}\n", &checks.map(|check| (check, "error: ")));
    for check in report["checks"].as_array().unwrap() {
        assert!(!check["error"].as_str().unwrap().contains("CAST"), "{}", check["error"]);
    }
}

#[test]
fn advice_allows_for_a_date_format_that_is_set() {
    let folder = Folder::new().with("t.csv", "a,b\n31|01|2025,01/02/2025\n30|01|2025,02/01/2025\n31|02|2025,\n");
    let checks = ["a", "b"].map(|field| format!("rule: freshness, field: {field}, max_age: 1d"));
    let read = "    read: {delimiter: ',', date_format: '%d|%m|%Y'}\n";
    let report = assert_verdicts(&folder, read, &[(&checks[0], "error: 'a' is text")]);
    assert_has(report["checks"][0]["error"].as_str().unwrap(), &["does not fit read.date_format '%d|%m|%Y'"]);
    let report = assert_verdicts(&folder, "    read: {date_format: '%Y%m%d'}\n", &[(&checks[1], "error: 'b' is text")]);
    assert_has(report["checks"][0]["error"].as_str().unwrap(), &["read.date_format '%Y%m%d' does not fit them"]);
}
