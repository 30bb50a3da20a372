//! The SQL that users write: its meaning where engines go wrong, and what is refused.

use crate::support::{Folder, assert_has, assert_verdicts, verdict};

const TABLE: &str = "\
id,n,x,word,day,team
1,5,0.5,9,2025-12-20,red
2,-5,2.5,a.b,2025-10-31,red
3,0,,10,,blue
4,,NaN,ÉTÉ,2025-12-01,blue
";

fn folder() -> Folder {
    Folder::new().with("t.csv", TABLE).with("teams.csv", "team,live,size\nred,true,5\nblue,false,\n")
}

fn suite_for(key: &str, sql: &str) -> String {
    let rule = if key == "query" { "custom_sql" } else { key };
    let sql = serde_json::Value::from(sql);
    format!(
        "version: 1\ndatasets:\n  teams: {{path: teams.csv}}\n  t:\n    path: t.csv\n    checks: [{{id: it, rule: {rule}, {key}: {sql}}}]\n"
    )
}

/// The query's rows as CSV lines without the header, joined by spaces.
fn answer(query: &str) -> String {
    let output = folder().with("rowcall.yaml", suite_for("query", query)).run(&["rows", "it", "--raw"]);
    assert_eq!(output.code, 0, "{query}: {output:?}");
    output.stdout.lines().skip(1).collect::<Vec<_>>().join(" ")
}

fn refusal(key: &str, sql: &str) -> String {
    let found = verdict(&folder().with("rowcall.yaml", suite_for(key, sql)).report()["checks"][0]);
    found.strip_prefix("error: ").unwrap_or_else(|| panic!("{sql} gave {found}")).to_owned()
}

#[test]
fn expressions_keep_their_standard_meaning() {
    for (expression, values) in [
        ("LENGTH(word) - 3", "-2 0 -1 0"),
        ("n % 3", "2 -2 0 "),
        ("10 / n", "2.0 -2.0  "),
        ("ROUND(x)", "1.0 3.0  NaN"),
        ("ROUND(2.675e0, 2)", "2.67 2.67 2.67 2.67"),
        ("1.25 * 1.25 * id", "1.5625 3.1250 4.6875 6.2500"),
        ("(n > 0) IS NOT TRUE", "false true true true"),
        ("n NOT IN (5, NULL)", "false   "),
        ("x > 1e300", "false false  true"),
        ("STRPOS(word, '.')", "0 2 0 0"),
        ("word ILIKE 'ét_'", "false false false true"),
        ("CURRENT_DATE - day", "12 62  31"),
        ("day + INTERVAL '1 month'", "2026-01-20 2025-11-30  2026-01-01"),
        ("DATEDIFF(month, day, CURRENT_DATE)", "1 3  1"),
        ("DATE_TRUNC(day, MONTH) = '2025-12-01'", "true false  true"),
        ("IFF(word RLIKE '^[0-9]+$', word::INT, -1)", "9 -1 10 -1"),
        ("NVL(`n`, LEN(team))", "5 -5 0 4"),
        ("n <> ALL(ARRAY[5, id])", "false true true "),
        ("word LIKE ANY ('_', 'a%')", "true true false false"),
        ("DECODE(n, 5, 'five', NULL, 'none', 'other')", "five other other none"),
        ("DIV0(10, n)", "2.0 -2.0 0.0 "),
    ] {
        let found = answer(&format!("SELECT id, {expression} FROM t"));
        let found: Vec<&str> = found.split(' ').map(|row| &row[2..]).collect();
        assert_eq!(found.join(" "), values, "{expression}");
    }
}

#[test]
fn queries_keep_their_standard_meaning() {
    for (query, rows) in [
        ("SELECT id FROM t LEFT JOIN teams m ON m.team = t.team AND m.live WHERE m.team IS NULL", "3 4"),
        ("SELECT id FROM t WHERE n NOT IN (SELECT size FROM teams)", ""),
        ("SELECT id FROM t WHERE NOT EXISTS (SELECT 1 FROM teams WHERE size = n)", "2 3 4"),
        ("SELECT id, (SELECT COUNT(*) FROM t u WHERE u.n > t.n) FROM t", "1,0 2,2 3,1 4,0"),
        ("SELECT team, COUNT(n) - COUNT(*), SUM(1) FROM t GROUP BY 1 ORDER BY 1", "blue,-1,2 red,0,2"),
        ("SELECT id FROM t ORDER BY n DESC LIMIT 2 OFFSET 2", "2 4"),
        ("SELECT id, SUM(id) OVER (ORDER BY team) FROM t", "1,10 2,10 3,7 4,7"),
        ("SELECT id FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY team ORDER BY day) = 1", "2 4"),
        ("WITH t AS (SELECT n FROM t) SELECT n FROM t EXCEPT SELECT size FROM teams ORDER BY n;", "-5 0"),
    ] {
        assert_eq!(answer(query), rows, "{query}");
    }
}

#[test]
fn a_failed_cast_or_an_overflow_is_one_checks_error_unless_it_is_shielded() {
    assert_verdicts(
        &folder(),
        "    read: {types: {word: text}}\n    computed: {number: CAST(word AS INT), broken: nowhere + 1}\n",
        &[
            ("rule: expression, expression: number > 9", "error: can't cast 'a.b' in 'word' to a 32-bit integer"),
            ("rule: expression, expression: number > 9, filter: id % 2 = 1", "fail 1, rows 1"),
            ("rule: expression, expression: id % 2 = 0 OR number > 9", "fail 1, rows 1"),
            ("rule: not_null, field: id, filter: id <> 2 AND n <> 1 AND number > 9", "pass 0"),
            ("rule: sum, field: number, filter: id % 2 = 1, must_be: {equal: 19}", "pass 19"),
            (
                "rule: expression, expression: n * 9223372036854775807 > 0",
                "error: overflow: the result for 5 * 9223372036854775807",
            ),
            ("rule: not_null, field: broken", "error: computed field 'broken': no field 'nowhere'"),
            ("rule: not_null, field: n", "fail 1, rows 4"),
        ],
    );
}

#[test]
fn a_refusal_names_the_construct_and_marks_its_place() {
    assert_eq!(
        refusal("expression", "n > 0 AND SOUNDEX(team) = 'R300'"),
        "the function SOUNDEX is not supported; `rowcall rules sql` lists what is\n  \
         n > 0 AND SOUNDEX(team) = 'R300'\n            ^^^^^^^^^^^^^"
    );
    assert_has(
        &refusal("query", "SELECT id\nFROM t\nWHERE taem = 'x'"),
        &["did you mean 'team'?", "line 3: WHERE taem"],
    );
    for (key, sql, words) in [
        ("expression", "n >", "but the text ends"),
        ("expression", "n > 0; DROP TABLE t", "expected one expression"),
        ("expression", "n + 1", "a condition is needed"),
        ("expression", "team > 5", "'team' is text and 5 is integer"),
        ("expression", "team = \"red\"", "text takes single quotes"),
        ("expression", "day = '31/10/2025'", "write it year first"),
        ("expression", "n = '0.5'", "without quotes"),
        ("expression", "SUM(n) > 0", "works on many rows"),
        ("expression", "n IN (SELECT size FROM teams)", "use the rule reference or custom_sql"),
        ("expression", "(n, id) IN ((5, 1))", "a row value such as (n, id); compare each field"),
        ("expression", "team NOT LIKE ANY ('r%', 'b%')", "is not supported"),
        ("query", "SELECT id FROM t WHERE n > ALL (SELECT size FROM teams)", "> ALL of a subquery"),
        ("expression", "team SIMILAR TO 'r%'", "SIMILAR TO"),
        ("query", "SELECT * FROM read_csv('teams.csv')", "the table function read_csv is not allowed"),
        ("query", "SELECT * FROM 'teams.csv'", "no dataset 'teams.csv'"),
        ("query", "SELECT 1; SELECT 2", "several statements"),
        ("query", "DELETE FROM t", "only a query is allowed"),
        ("query", "SELECT * INTO copy FROM t", "SELECT INTO"),
        ("query", "WITH RECURSIVE r AS (SELECT 1) SELECT * FROM r", "WITH RECURSIVE"),
        ("query", "SELECT team FROM t JOIN teams ON TRUE", "in several tables"),
        ("query", "SELECT id, COUNT(*) FROM t GROUP BY team", "'id' is neither in GROUP BY"),
        ("query", "SELECT id FROM t WHERE COUNT(*) > 1", "can't be used here"),
        ("query", "SELECT SUM(n) OVER (ORDER BY id RANGE 1 PRECEDING) FROM t", "a RANGE frame"),
        ("query", "SELECT (SELECT id FROM t) FROM teams", "returned 4 rows"),
    ] {
        assert_has(&refusal(key, sql), &[words]);
    }
}

#[test]
fn a_pattern_that_snowflake_would_read_otherwise_is_refused_there() {
    assert_verdicts(
        &folder(),
        "dialect: snowflake\n",
        &[
            ("rule: expression, expression: team RLIKE 'e'", "error: RLIKE matches the whole value in Snowflake"),
            ("rule: expression, expression: team RLIKE '^r.*$'", "fail 2, rows 3 4"),
        ],
    );
}

#[test]
fn huge_sql_is_refused_or_answered_but_never_crashes() {
    assert_has(
        &refusal("expression", &format!("{}n > 0{}", "(".repeat(5000), ")".repeat(5000))),
        &["nested more than"],
    );
    assert_has(&refusal("expression", &format!("n{} > 0", " + 1".repeat(15_000))), &["nested more than"]);
    assert_has(&refusal("expression", &format!("n{} > 0", " + n".repeat(100_000))), &["words and operators"]);
    let alternatives: Vec<String> = (1..2000).map(|number| format!("n = {number}")).collect();
    assert_eq!(answer(&format!("SELECT id FROM t WHERE {}", alternatives.join(" OR "))), "1");
    let nested = |before: &str, after: &str| format!("{}n{}", before.repeat(40), after.repeat(40));
    assert_eq!(answer(&format!("SELECT id FROM t WHERE {} = 5", nested("NULLIF(", ", 0)"))), "1");
    assert_has(&refusal("expression", &nested("((", " BETWEEN 0 AND 1)::INT)")), &["which is the limit"]);
    let twice = |level: usize| format!(", c{level} AS (SELECT a.id FROM c{0} a JOIN c{0} b USING (id))", level - 1);
    assert_eq!(
        answer(&format!("WITH c0 AS (SELECT 7 AS id){} SELECT * FROM c59", String::from_iter((1..60).map(twice)))),
        "7"
    );
    let doubling: String = (1..60).map(|level| format!("      c{level}: c{0} + c{0}\n", level - 1)).collect();
    let cases =
        [("rule: not_null, field: c59", "error: computed field"), ("rule: not_null, field: c2", "fail 1, rows 4")];
    assert_verdicts(&folder(), &format!("    computed:\n      c0: n\n{doubling}"), &cases);
}

#[test]
fn a_query_for_a_number_must_give_exactly_one() {
    let number = "rule: custom_sql, returns: number, must_be: {at_most: 2}, query: SELECT";
    let queries =
        ["MAX(id) FROM t", "MAX(id) FROM t WHERE FALSE", "id FROM t", "id FROM t WHERE FALSE", "MAX(team) FROM t"];
    let queries = queries.map(|query| format!("{number} {query}"));
    let expected = [
        "fail 4",
        "fail null",
        "error: the query must return one number, but has 4 rows",
        "error: the query must return one number, but has 0 rows",
        "error: the query must return a number, but 'max' is text",
    ];
    assert_verdicts(&folder(), "", &Vec::from_iter(queries.iter().map(String::as_str).zip(expected)));
}
