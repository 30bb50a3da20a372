//! Which text may be put in order, and which rows have a say in that.

use polars::prelude::{Column, DataFrame};

use crate::input::{parquet, suite};
use crate::support::{Folder, assert_verdicts, verdict};

/// Those of the columns whose `MAX` is refused, or those where it is not. ` ; ` separates columns, and `|` values.
fn columns_where(is_refused: bool, columns: &str) -> Vec<&str> {
    let columns: Vec<&str> = columns.split(" ; ").collect();
    let height = columns.iter().map(|values| values.split('|').count()).max().unwrap();
    let column = |(index, values): (usize, &&str)| {
        let mut values: Vec<Option<&str>> = values.split('|').map(Some).collect();
        values.resize(height, None);
        Column::new(format!("c{index}").into(), values)
    };
    let frame = DataFrame::new(height, columns.iter().enumerate().map(column).collect()).unwrap();
    let check = |index| format!("{{id: c{index}, rule: custom_sql, query: SELECT MAX(c{index}) FROM t}}");
    let checks: Vec<String> = (0..columns.len()).map(check).collect();
    let suite = suite("t.parquet", "", &Vec::from_iter(checks.iter().map(String::as_str)));
    let report = Folder::new().with("t.parquet", parquet(frame, None)).with("rowcall.yaml", suite).report();
    let was_refused = |index: usize| {
        let verdict = verdict(&report["checks"][index + 1]);
        assert!(verdict.starts_with("fail 1") || verdict.contains("not in order"), "{verdict}");
        verdict.starts_with("error")
    };
    (0..columns.len()).filter(|index| was_refused(*index) == is_refused).map(|index| columns[index]).collect()
}

#[test]
fn measures_that_sort_wrongly_as_text_are_found() {
    let columns = "\
        15.03.18|20.02.18 ; 1.3.18|2.1.18 ; 03/2024|12/2023 ; 03.2024|12.2023 ; Mar 2024|Dec 2023 ; Mar-24|Apr-24 ; \
        5. März 2024|6. Juni 2024 ; 5 de marzo de 2024|6 de enero de 2024 ; marzo 5, 2024|enero 6, 2025 ; \
        Januar 2024|Februar 2024 ; Mar  5 13:00:00|Apr  6 13:00:00 ; 5 Mar|6 Apr ; 15/03|20/02 ; Q1 2024|Q4 2023 ; \
        1Q24|4Q23 ; W5 2024|W6 2023 ; Week 9|Week 10 ; Spring 2024|Fall 2024 ; Monday|Friday ; Jan|Feb ; \
        01:00 PM|09:30 AM ; 1pm|9am ; 9:30|13:00 ; 9h30|13h00 ; 100:00:00|25:00:00 ; 59:59|01:00:00 ; \
        13:00:00+01:00|12:30:00+00:00 ; 2024-03-05 01:00 PM CST|2024-03-05 09:30 AM CST ; 2025-9|2025-10 ; \
        2024-03-05T10:00:00|2024-03-05 11:00:00 ; 2024-03-05T10:00+02:00|2024-03-05T09:00+00:00 ; 2025-12|TBD ; \
        2024-W9|2024-W10 ; 2024年3月|2024年10月 ; 2024/3/5|2024/10/5 ; Tue, 05 Mar 2024 13:00:00 CST|n/a|n/a|n/a ; \
        9 kg|10 kg ; 5kg|9g ; 900MB|1.5GB ; $9|$10 ; 9 €|10 € ; USD 9|USD 10 ; 9%|10% ; -5|-6 ; (5)|(6) ; 9|10 ; \
        1h30m|45m ; 3 days|2 weeks ; 2 days 3 hours|10 days ; PT5M|PT10M ; 2 weeks ago|3 days ago ; 1.9.0|1.10.0 ; \
        v9|v10 ; 10.0.0.9|10.0.0.10 ; 5-9|10-14 ; <5|10 ; 9°C|10°C ; 5'9\"|5'11\" ; 1/2|1/4 ; 9th|10th ; 50 km/h|100 km/h ; \
        [05/Mar/2024:13:00:00 +0000]|[06/Apr/2024:13:00:00 +0000] ; 1.9.0-beta|1.10.0-rc1 ; kr 9|kr 10 ; 9 to 5|10 to 6 ; \
        10:00 31/12/2023|09:00 01/01/2024 ; 31/12 10:00|01/01 10:00 ; 12-31 10:00|01-01 10:00 ; 10:00 31.12.|09:00 01.01. ; \
        31/12/2023-10:00|01/01/2024-10:00 ; 31.12.2023-10:00:00 Uhr|01.01.2024-10:00:00 Uhr ; 31122023 10:00|01012024 10:00 ; \
        31/12/202310:00|01/01/202410:00 ; 31/12/2023T10:00|01/01/2024T10:00 ; 31122023|01012024 ; 2024-31-01|2024-15-02 ; \
        12-23|01-24 ; 31-12|01-01 ; Okt-23|Dez-23 ; janv.-24|févr.-24 ; enero 2024|abril 2024 ; январь 2024|апрель 2024 ; \
        2024년 9월 5일|2024년 10월 5일 ; 3月9日|3月10日 ; 12月31日2023|01月01日2024 ; 31_12_2023|01_01_2024 ; 2024M9|2024M10 ; \
        sexta-feira, 29 de dezembro de 2023|segunda-feira, 1 de janeiro de 2024 ; '31/12/2023|'01/01/2024 ; \
        =\"31/12/2023\"|=\"01/01/2024\" ; \u{200e}31/\u{200e}12/\u{200e}2023|\u{200e}01/\u{200e}01/\u{200e}2024 ; \
        P12 2023|P01 2024 ; Wk 9|Wk 10 ; KW9|KW10 ; SEK 900|SEK 1200 ; 900kr|1200kr ; Rs. 900|Rs. 1200 ; 900.00CR|1200.00CR ; \
        '900|'1200 ; =\"900\"|=\"1200\" ; $90k-$99k|$100k-$120k ; 900kcal|1200kcal ; 9psi|10psi ; 72F|100F ; \
        9 mons 3 days|10 mons 1 day ; 9 Business Days|10 Business Days ; 9 sq ft|10 sq ft ; 9|10|N/A|unknown|ask Bob ; \
        Level 9|Level 10 ; grade_9|grade_10 ; ٣١/١٢/٢٠٢٣|٠١/٠١/٢٠٢٤ ; ９|１０";
    assert_eq!(columns_where(false, columns), [""; 0]);
}

#[test]
fn words_ids_and_measures_that_sort_rightly_keep_their_order() {
    let columns = "\
        2025-12|2025-01 ; 2025-Q1|2024-Q4 ; 2025-W05|2025-W10 ; FY2024|FY2025 ; 2025-12-01|2025-12-01 10:00:00 ; \
        2025-12-01T10:00:00Z|2025-12-02T09:00:00Z ; 2025-12-01 10:00:00.5|2025-12-01 10:00:00.25 ; 2024/25|2023/24 ; \
        09:30|13:00 ; 25:00:00|08:00:00 ; 007|010 ; 05 kg|10 kg ; 555-123-4567|555-987-6543 ; 2025-12|| ; \
        Ann|May|Bob ; C9|C10 ; ORD-9|ORD-10 ; 12A|9C ; 1001A|2002B ; 3f9a1c2|9be0d41|1234567 ; a@example.com|b1@example.com ; \
        123e4567-e89b-12d3-a456-426614174000|550e8400-e29b-41d4-a716-446655440000 ; 12 Main Street North|9 Old Mill Road ; \
        Room 1234|Room 99 ; SW1A 1AA|M1 1AE ; N14228|N9EAMQ ; Market 12|Decision 3 ; \
        12 Main St|9 Oak Ave ; 12 George St 2000|9 Bay Rd 2010 ; 12 main st|9 main st ; 12 MILL GREEN|9 THE CRESCENT ; 12 Main St Apt 14|9 5th Ave ; \
        20231231|20240101 ; 20231231 10:00|20240101 09:00 ; 10-14|15-19|20-24 ; SEK 900|SEK 800 ; 1234AB|987CD ; \
        AB12-3456|AB13-0001 ; BA 12|LH 345 ; Ann|May|June|Bob|Cy ; Ann|Bob|42 ; 2024-13-01|2024-01-02|2024-01-03";
    assert_eq!(columns_where(true, columns), [""; 0]);
}

#[test]
fn rows_that_are_filtered_out_have_no_say() {
    let folder = Folder::new().with("t.csv", "id,ym\n1,2025-01\n2,2025-12\n3,unknown\n");
    let (refused, late) =
        ("error: 'ym' is text that looks like dates", "rule: expression, expression: ym >= '2025-06'");
    let cases = [
        (late, refused),
        ("rule: expression, expression: ym >= '2025-06', filter: ym <> 'unknown'", "fail 1, rows 1"),
        ("rule: expression, expression: ym >= '2025-06', filter: id > 1", refused),
        ("rule: expression, expression: ym = 'unknown' OR ym >= '2025-06'", "fail 1, rows 1"),
        ("rule: expression, expression: id = 1 OR ym >= '2025-06'", refused),
        ("rule: expression, expression: CASE WHEN id < 3 THEN ym >= '2025-06' ELSE TRUE END", "fail 1, rows 1"),
        ("rule: expression, expression: CASE ym WHEN 'unknown' THEN TRUE ELSE ym >= '2025-06' END", "fail 1, rows 1"),
        ("rule: expression, expression: CASE WHEN id = 1 THEN TRUE ELSE ym >= '2025-06' END", refused),
        ("rule: row_count, filter: ym <> 'unknown' AND ym >= '2025-06', must_be: {equal: 1}", "pass 1"),
        ("rule: custom_sql, query: SELECT 1 FROM t WHERE id < 3 HAVING MAX(ym) <> '2025-12'", "pass 0"),
        ("rule: custom_sql, query: SELECT MAX(ym) FROM t WHERE id < 3 AND id IN (SELECT id FROM t)", "fail 1"),
        ("rule: custom_sql, query: SELECT MAX(a.ym) FROM t a CROSS JOIN t b WHERE b.id < 3", refused),
        ("rule: custom_sql, query: SELECT id FROM t QUALIFY id < 3 AND RANK() OVER (ORDER BY ym) = 1", refused),
    ];
    assert_verdicts(&folder, "", &cases);
    assert_verdicts(&folder, "    filter: ym <> 'unknown'\n", &[(late, "fail 1, rows 1")]);
}

#[test]
fn joined_dates_and_quantities_among_placeholders_have_no_order() {
    let folder =
        Folder::new().with("t.csv", "a,b,d,t\n9 kg,10 kg,03/04/2023,10:00\nN/A,N/A,01/02/2024,09:00\nnone,none,,\n");
    let cases = [
        ("rule: expression, expression: a >= b", "error: 'a' is text that looks like quantities"),
        ("rule: custom_sql, query: 'SELECT MAX(CONCAT(d, t)) FROM t'", "error: the text made from 'd'"),
    ];
    assert_verdicts(&folder, "", &cases);
}

#[test]
fn days_before_a_clock_have_no_order_as_text() {
    let folder = Folder::new().with("t.csv", "took,limit_\n10d 01:00:00,9d 01:00:00\n");
    assert_verdicts(
        &folder,
        "",
        &[("rule: expression, expression: took <= limit_", "error: 'took' is text that looks")],
    );
}

#[test]
fn a_format_with_a_zones_name_does_not_drop_the_zone() {
    let folder = Folder::new()
        .with("t.csv", "a,b\n2025-02-01 10:00 PST,2025-02-01 11:00 EST\n2025-02-01 10:00 UTC,2025-02-01 11:00 UTC\n");
    let read = "    read: {date_format: '%Y-%m-%d %H:%M %Z'}\n";
    assert_verdicts(&folder, read, &[("rule: expression, expression: b >= a", "fail 1, rows 1")]);
}

#[test]
fn a_listed_code_does_not_match_a_number_that_has_lost_its_start() {
    let folder = Folder::new().with("t.csv", "zip\n2134\n49\n2\n");
    let cases = [
        (
            "rule: valid_values, field: zip, allowed: ['02134', 49]",
            "error: 'zip' in t has '2134' and the check has '02134'",
        ),
        ("rule: required_values, field: zip, values: ['+49']", "error: 'zip' in t has '49' and the check has '+49'"),
        ("rule: valid_values, field: zip, allowed: [2134, 49, 02]", "error: 'zip' in t has '2' and the check has '02'"),
        ("rule: valid_values, field: zip, allowed: ['007', 2134, 49, 2]", "pass 0"),
    ];
    assert_verdicts(&folder, "", &cases);
}
