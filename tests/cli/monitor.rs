//! `monitor` and `must_be: usual`, on a made-up shop with growth, a weekly cycle and no rows on Sundays.

use chrono::{Days, NaiveDate};
use serde_json::Value;

use crate::groups::{summary, write_suite};
use crate::support::{Folder, assert_has};

const HEADER: &str = "day,id,land,code,minutes\n";

#[derive(Clone)]
struct Sale {
    id: usize,
    land: &'static str,
    code: String,
    minutes: Option<u64>,
}

/// Day 0 is a Monday.
fn date(day: usize) -> NaiveDate {
    NaiveDate::from_ymd_opt(2025, 9, 1).unwrap() + Days::new(day as u64)
}

fn sales(day: usize) -> Vec<Sale> {
    let random = |row: usize, salt: usize, below: u64| {
        u64::from_le_bytes(blake3::hash(format!("{day} {row} {salt}").as_bytes()).as_bytes()[..8].try_into().unwrap())
            % below
    };
    let count = [200, 220, 230, 220, 190, 120, 0][day % 7] * (400 + day) / 400 * (95 + random(0, 0, 10) as usize) / 100;
    let sale = |row| Sale {
        id: 1000 * day + row,
        land: ["NL", "NL", "NL", "BE", "BE", "LU"][random(row, 1, 6) as usize],
        code: format!("AB{:04}", random(row, 2, 10_000)),
        minutes: Some(20 + random(row, 3, 60)),
    };
    (0..count).map(sale).collect()
}

fn lines(day: usize, sales: &[Sale]) -> String {
    let minutes = |sale: &Sale| sale.minutes.map(|minutes| minutes.to_string()).unwrap_or_default();
    sales
        .iter()
        .map(|sale| format!("{},{},{},{},{}\n", date(day), sale.id, sale.land, sale.code, minutes(sale)))
        .collect()
}

fn table(days: usize, spoil: impl Fn(usize, &mut Vec<Sale>)) -> String {
    let of_day = |day| {
        let mut sales = sales(day);
        spoil(day, &mut sales);
        lines(day, &sales)
    };
    HEADER.to_owned() + &(0..days).map(of_day).collect::<String>()
}

type Incident = (usize, fn(&mut Vec<Sale>), &'static str);

/// Each with its day, and one of its three strongest signals.
const INCIDENTS: [Incident; 13] = [
    (21, |sales| sales.truncate(sales.len() / 2), "volume"),
    (23, |sales| sales.retain(|sale| sale.land != "LU"), "vanished_value land"),
    (25, |sales| sales.iter_mut().step_by(3).for_each(|sale| sale.minutes = None), "nulls minutes"),
    (
        29,
        |sales| sales.iter_mut().for_each(|sale| sale.minutes = sale.minutes.map(|minutes| 60 * minutes)),
        "size minutes",
    ),
    (31, |sales| sales.extend(sales.clone()), "repeated_rows"),
    (36, Vec::clear, "volume"),
    (38, |sales| sales.iter_mut().step_by(3).for_each(|sale| sale.minutes = Some(0)), "zeros minutes"),
    (41, |own| own.extend(sales(40)), "volume"),
    (43, |sales| sales.iter_mut().for_each(|sale| sale.code = sale.code.to_lowercase()), "lower_case code"),
    (45, |sales| sales.iter_mut().step_by(4).for_each(|sale| sale.land = "FR"), "new_value land"),
    (50, |sales| sales.iter_mut().for_each(|sale| sale.code.truncate(4)), "length code"),
    (52, |sales| sales.iter_mut().step_by(3).for_each(|sale| sale.code = "AB0000".into()), "mix code"),
    (
        54,
        |sales| sales.iter_mut().for_each(|sale| sale.minutes = sale.minutes.map(|minutes| 2 * minutes)),
        "level minutes",
    ),
];

fn spoiled(days: usize) -> String {
    table(days, |day, sales| INCIDENTS.iter().filter(|(own, ..)| *own == day).for_each(|(_, spoil, _)| spoil(sales)))
}

fn anomalies(check: &Value) -> &[Value] {
    check["anomalies"].as_array().unwrap()
}

fn signals(anomaly: &Value) -> Vec<String> {
    let named = |signal: &Value| {
        format!("{} {}", signal["signal"].as_str().unwrap(), signal["field"].as_str().unwrap_or_default())
    };
    anomaly["signals"].as_array().unwrap().iter().map(|signal| named(signal).trim_end().to_owned()).collect()
}

#[test]
fn each_incident_is_one_anomaly_that_names_its_signal_and_healthy_days_pass() {
    let folder = Folder::new().with("t.csv", spoiled(56));
    write_suite(&folder, "    time: day", &["rule: monitor", "rule: monitor, ignore: [minutes, code, land]"]);
    let report = folder.report();
    let found = anomalies(&report["checks"][0]);
    let periods = Vec::from_iter(found.iter().map(|anomaly| anomaly["period"].as_str().unwrap()));
    assert_eq!(periods, INCIDENTS.map(|(day, ..)| date(day).to_string()));
    for (anomaly, (.., signal)) in found.iter().zip(INCIDENTS) {
        assert!(signals(anomaly).iter().take(3).any(|own| own == signal), "{signal}: {anomaly}");
    }
    assert_has(&found[2]["message"].to_string(), &["2025-09-26: 3", "% of 'minutes' is NULL, where 0% to"]);
    assert_eq!(anomalies(&report["checks"][1]).len(), 4);
    let rows = folder.run(&["rows", "c0", "--format", "json"]).json();
    assert!(rows.as_array().unwrap().iter().all(|row| periods.contains(&row["day"].as_str().unwrap())));
    assert_eq!(report["checks"][0]["failed_rows"], rows.as_array().unwrap().len());
}

#[test]
fn a_trickle_between_the_loads_does_not_hide_a_change_in_their_mix() {
    for (is_spoiled, status) in [(false, "pass"), (true, "fail")] {
        let feed = |day: usize, own: &mut Vec<Sale>| match day % 7 {
            0 | 3 if is_spoiled && day == 56 => own.iter_mut().for_each(|sale| sale.land = "NL"),
            0 | 3 => {}
            _ => own.truncate(2),
        };
        let folder = Folder::new().with("t.csv", table(57, feed));
        write_suite(&folder, "    time: day", &["rule: monitor, recent: 1d"]);
        assert_eq!(folder.report()["checks"][0]["status"], status);
    }
}

#[test]
fn a_value_that_comes_on_some_weekdays_is_missed_on_those() {
    let mondays = |day: usize, own: &mut Vec<Sale>| {
        own.iter_mut().step_by(5).filter(|_| day.is_multiple_of(7) && day < 42).for_each(|sale| sale.land = "DE");
    };
    let folder = Folder::new().with("t.csv", table(52, mondays));
    write_suite(&folder, "    time: day", &["rule: monitor, recent: 20d"]);
    let report = folder.report();
    let found = Vec::from_iter(anomalies(&report["checks"][0]).iter().map(|own| own["message"].to_string()));
    assert_eq!(found.len(), 1, "{found:?}");
    assert_has(&found[0], &["2025-10-13: No 'land' is 'DE', where 20% or more"]);
}

#[test]
fn by_the_hour_a_change_of_mix_is_still_reported_a_day_later() {
    let of_hour = |hour: usize| {
        let land = |row: usize| if hour >= 200 || row.is_multiple_of(2) { "NL" } else { "BE" };
        String::from_iter((0..40).map(|row| format!("{} {:02}:{row:02},{}\n", date(hour / 24), hour % 24, land(row))))
    };
    let folder = Folder::new().with("t.csv", format!("at,land\n{}", String::from_iter((0..230).map(of_hour))));
    write_suite(&folder, "    time: {field: at, every: hour}", &["rule: monitor, recent: 1h"]);
    assert_has(&folder.report()["checks"][0]["anomalies"].to_string(), &["No 'land' is 'BE'"]);
}

#[test]
fn a_rebuild_that_spoils_every_period_alike_or_empties_one_is_no_pass() {
    let folder = Folder::new().with("t.csv", table(24, |_, _| ()));
    write_suite(&folder, "    time: day", &["rule: monitor, recent: 1d"]);
    folder.run(&["check", "--record"]);
    let rebuilt = |spoil: fn(usize, &mut Vec<Sale>)| {
        folder.write("t.csv", table(25, spoil));
        let check = &folder.report()["checks"][0];
        format!("{} {}", check["status"], check["notes"])
    };
    assert_has(
        &rebuilt(|_, own| own.iter_mut().for_each(|sale| sale.minutes = Some(0))),
        &["warn", "the mix of 'minutes'"],
    );
    assert_has(
        &rebuilt(|_, own| own.iter_mut().for_each(|sale| sale.code = "N/A".into())),
        &["warn", "the mix of 'code'"],
    );
    assert_has(&rebuilt(|day, own| own.retain(|_| day != 10)), &["warn", "2025-09-11 had rows"]);
    assert_has(&rebuilt(|day, own| own.retain(|_| day > 10)), &["pass"]);
    folder.write("t.csv", table(25, |_, _| ()).lines().map(|line| format!("{}\n", negated(line))).collect::<String>());
    assert_has(&folder.report()["checks"][0]["notes"].to_string(), &["the sign of 'minutes'"]);
}

fn negated(line: &str) -> String {
    line.rsplit_once(',')
        .filter(|_| line != HEADER.trim())
        .map_or(line.to_owned(), |(start, last)| format!("{start},-{last}"))
}

/// The days with the signal `repeated_load`, where each day has the sales of the one that `source` gives, under new ids.
fn copied_days(check: &str, source: impl Fn(usize) -> usize) -> Vec<usize> {
    let loaded = |day: usize, own: &mut Vec<Sale>| {
        *own = sales(source(day));
        own.iter_mut().enumerate().for_each(|(row, sale)| sale.id = 1000 * day + row);
    };
    let folder = Folder::new().with("t.csv", table(33, loaded));
    write_suite(&folder, "    time: day", &[check]);
    let report = folder.report();
    let is_copy = |anomaly: &&Value| signals(anomaly).contains(&"repeated_load".to_owned());
    let periods = Vec::from_iter(anomalies(&report["checks"][0]).iter().filter(is_copy).map(|own| &own["period"]));
    (0..33).filter(|day| periods.contains(&&Value::from(date(*day).to_string()))).collect()
}

#[test]
fn a_load_that_repeats_the_one_before_is_seen_for_as_long_as_it_lasts() {
    let stuck = |day: usize| if day > 22 && day % 7 != 6 { 22 } else { day };
    assert_eq!(copied_days("rule: monitor", stuck), [23, 24, 25, 26, 28, 29, 30, 31, 32]);
    assert_eq!(copied_days("rule: monitor, recent: 1d", stuck), [32]);
    assert_eq!(copied_days("rule: monitor", |day| if day == 3 { 2 } else { day }), [0; 0]);
}

#[test]
fn copies_that_are_a_habit_or_could_be_chance_are_usual() {
    let weekends = |day: usize| if day == 28 { 25 } else { day - (day % 7).saturating_sub(4) };
    assert_eq!(copied_days("rule: monitor", weekends), [28]);
    assert_eq!(copied_days("rule: monitor", |day| day / 2 * 2), [0; 0]);
    assert_eq!(copied_days("rule: monitor", |day| if day == 23 { 1 } else { day % 3 }), [0; 0]);
    assert_eq!(copied_days("rule: monitor, fields: [land]", |day| if day == 23 { 22 } else { day }), [0; 0]);
}

#[test]
fn neither_later_data_nor_recent_changes_a_verdict() {
    let folder = Folder::new().with("t.csv", spoiled(39));
    let checks = ["rule: monitor", "rule: average, field: minutes, every: day, must_be: usual"];
    write_suite(&folder, "    time: day", &checks);
    let before = folder.report();
    write_suite(&folder, "    time: day\n    recent: 1d", &checks);
    let recent = folder.report();
    folder.write("t.csv", spoiled(47));
    write_suite(&folder, "    time: day", &checks);
    let after = folder.report();
    for check in 0..2 {
        let [before, recent, after] = [&before, &recent, &after].map(|report| anomalies(&report["checks"][check]));
        assert_eq!(before, &after[..before.len()]);
        assert_eq!(recent, &before[before.len() - 1..]);
    }
}

#[test]
fn usual_allows_for_the_weekday_and_takes_a_direction() {
    let folder = Folder::new().with("t.csv", spoiled(40));
    let volume = "rule: row_count, every: day, must_be: usual";
    let checks = [
        volume,
        &format!("{volume}, direction: up"),
        "rule: null_percentage, field: minutes, every: day, must_be: usual",
        "rule: average, field: minutes, every: day, must_be: usual, direction: down, sensitivity: low",
        &format!("{volume}, group_by: land, filter: \"land = 'LU'\", direction: down"),
    ];
    write_suite(&folder, "    time: day", &checks);
    let report = folder.report();
    let found = Vec::from_iter(report["checks"].as_array().unwrap().iter().map(summary));
    let expected = [
        "fail 3 2025-09-22 2025-10-02 2025-10-07",
        "fail 1 2025-10-02",
        "fail 1 2025-09-26",
        "fail 2 2025-10-07 2025-10-09",
        "fail 2 2025-09-24/LU 2025-10-07/LU",
    ];
    assert_eq!(found, expected);
    let half = &anomalies(&report["checks"][0])[0];
    assert!(
        half["value"].as_f64() < half["low"].as_f64()
            && half["low"].as_f64() < Some(200.0)
            && half["high"].as_f64() > Some(215.0)
    );
}

#[test]
fn recorded_periods_teach_where_only_one_day_is_at_hand() {
    let folder = Folder::new();
    write_suite(&folder, "    path: '${day}.csv'\n    time: day\nvars: {day: x}", &["rule: monitor"]);
    let check = |day: usize, text: String| {
        folder.write(&format!("{}.csv", date(day)), text);
        folder.run(&["check", "--record", "--format", "json", "--var", &format!("day={}", date(day))]).json()["checks"]
            [0]
        .clone()
    };
    let alone = |day: usize| HEADER.to_owned() + &lines(day, &sales(day));
    assert_eq!(summary(&check(0, alone(0))), "warn 0");
    assert_eq!(summary(&check(19, table(20, |_, _| ()))), "pass 0");
    assert_eq!(summary(&check(21, alone(21))), "pass 0");
    assert_eq!(summary(&check(21, alone(21) + &lines(17, &sales(17)[..1]))), "pass 0");
    assert_eq!(signals(&anomalies(&check(22, HEADER.to_owned() + &lines(22, &sales(22)[..90])))[0]), ["volume"]);
    assert_eq!(
        signals(&anomalies(&check(23, alone(23).replace("minutes", "duration")))[0]),
        ["columns minutes", "columns duration"]
    );
}

#[test]
fn without_a_time_recorded_runs_teach() {
    let folder = Folder::new();
    write_suite(
        &folder,
        "",
        &[
            "rule: monitor, ignore: [day, id]",
            "rule: row_count, must_be: usual",
            "rule: row_count, must_change: {at_least: -20%}",
        ],
    );
    let run = |hour: usize, rows: usize| {
        folder.write("t.csv", HEADER.to_owned() + &lines(7 * hour, &sales(7 * hour)[..rows]));
        let report = folder
            .run(&["check", "--record", "--format", "json", "--now", &format!("2026-01-01T{hour:02}:00:00Z")])
            .json();
        report["checks"].as_array().unwrap().clone()
    };
    let statuses =
        |checks: &[Value]| Vec::from_iter(checks.iter().map(|check| check["status"].as_str().unwrap().to_owned()));
    assert_eq!(statuses(&run(0, 180)), ["warn"; 3]);
    let second = run(1, 182);
    assert_eq!(statuses(&second), ["warn", "warn", "pass"]);
    assert_has(&second[1]["notes"].to_string(), &["it has 1 recorded run and needs 7"]);
    (2..8).for_each(|hour| drop(run(hour, 180 + hour % 3)));
    assert_eq!(statuses(&run(8, 178)), ["pass"; 3]);
    let halved = run(9, 90);
    assert_eq!(statuses(&halved), ["fail"; 3]);
    assert_has(&anomalies(&halved[2])[0]["message"].to_string(), &["is 90 and was 178, a change of -49.438%"]);
    assert!(anomalies(&halved[1])[0]["low"].as_f64() > Some(90.0));
}

#[test]
fn a_field_that_names_its_month_may_change_with_it() {
    let with_month = |line: &str| {
        format!(
            "{line},{}\n",
            line.get(5..7).filter(|_| line.starts_with('2')).map_or("month", |month| month.trim_start_matches('0'))
        )
    };
    let folder = Folder::new().with("t.csv", table(35, |_, _| ()).lines().map(with_month).collect::<String>());
    write_suite(&folder, "    time: day", &["rule: monitor, fields: [month]"]);
    assert_eq!(summary(&folder.report()["checks"][0]), "pass 0");
}

#[test]
fn a_value_that_changes_each_day_is_still_watched() {
    let rate = |day: usize| if day == 19 { 108.0 } else { 1.08 + 0.001 * (day * 7 % 11) as f64 };
    let lines: String = (0..20).map(|day| format!("{},{},b{}\n", date(day), rate(day), 10 + day)).collect();
    let folder = Folder::new().with("t.csv", format!("day,rate,batch\n{lines}"));
    write_suite(&folder, "    time: day", &["rule: monitor"]);
    assert_eq!(summary(&folder.report()["checks"][0]), "fail 1 2025-09-20");
}

#[test]
fn a_retry_on_the_same_day_is_judged_by_the_days_before() {
    let folder = Folder::new();
    write_suite(&folder, "", &["rule: row_count, must_change: {at_least: -20%}"]);
    let run = |now: &str, rows: usize| {
        folder.write("t.csv", format!("x\n{}", "1\n".repeat(rows)));
        folder.run(&["check", "--record", "--now", now]).code
    };
    (1..9).for_each(|day| assert_eq!(run(&format!("2025-12-0{day}T06:00:00Z"), 50), 0));
    assert_eq!([run("2025-12-09T06:00:00Z", 5), run("2025-12-09T06:05:00Z", 5)], [1, 1]);
}

/// Records a table of 22 days, and then checks this text as the next night's.
fn after_a_recorded_night(checks: &[&str], text: &str) -> (Folder, Vec<Value>) {
    let folder = Folder::new().with("t.csv", table(22, |_, _| ()));
    write_suite(&folder, "    time: day", checks);
    assert_eq!(folder.run(&["check", "--record", "--strict"]).code, 0);
    folder.write("t.csv", text);
    let checks = folder.report()["checks"].as_array().unwrap().clone();
    (folder, checks)
}

#[test]
fn a_growing_table_that_changes_its_columns_is_seen_and_a_retry_sees_it_too() {
    let (healthy, checks) = (table(24, |_, _| ()), ["rule: monitor, recent: 1d", "rule: monitor"]);
    let (folder, found) = after_a_recorded_night(&checks, &healthy.replace("minutes", "duration"));
    for check in &found {
        assert_eq!(summary(check), format!("fail 1 {}", date(23)));
        assert_eq!(signals(&anomalies(check)[0]), ["columns minutes", "columns duration"]);
    }
    assert_eq!([0, 1].map(|_| folder.run(&["check", "--record", "--select", "c0"]).code), [1, 1]);
    folder.write("t.csv", &healthy);
    assert_eq!(folder.run(&["check", "--strict"]).code, 0);
    write_suite(&folder, "    time: day", &["rule: monitor, recent: 1d, ignore: [code]"]);
    assert_eq!(folder.run(&["check", "--strict", "--record"]).code, 0);
    // An ignored column may go, and another may come back.
    let without_code = |line: &str| {
        line.split(',').enumerate().filter(|(at, _)| *at != 3).map(|(_, cell)| cell).collect::<Vec<_>>().join(",")
            + "\n"
    };
    write_suite(&folder, "    time: day", &["rule: monitor, recent: 1d"]);
    for (days, name, code) in [(25, "minutes", 0), (26, "duration", 1), (27, "minutes", 0)] {
        folder.write(
            "t.csv",
            table(days, |_, _| ()).replace("minutes", name).lines().map(without_code).collect::<String>(),
        );
        assert_eq!(folder.run(&["check", "--strict", "--record"]).code, code, "{days}");
    }
}

#[test]
fn a_rebuild_that_changes_every_period_alike_is_no_pass() {
    type Spoil = fn(&mut Vec<Sale>);
    let spoils: [(Spoil, &str); 3] = [
        (|sales| sales.truncate(sales.len() * 3 / 5), "the row count"),
        (
            |sales| sales.iter_mut().for_each(|sale| sale.minutes = sale.minutes.map(|own| 60 * own)),
            "size of 'minutes'",
        ),
        (|sales| sales.iter_mut().for_each(|sale| sale.minutes = None), "NULLs in 'minutes'"),
    ];
    for (spoil, words) in spoils {
        let (folder, found) =
            after_a_recorded_night(&["rule: monitor, recent: 1d"], &table(23, |_, sales| spoil(sales)));
        assert_eq!(found[0]["status"], "warn");
        assert_has(&found[0]["notes"].to_string(), &[words, "since they were recorded"]);
        assert_eq!([0, 1].map(|_| folder.run(&["check", "--strict", "--record"]).code), [1, 0]);
        folder.write("t.csv", table(23, |_, _| ()));
        assert!(!folder.report()["checks"][0]["notes"].to_string().contains("since they were recorded"));
    }
}

#[test]
fn lost_categories_and_a_maximum_that_collapses_are_unusual() {
    let checks = ["unique_count, field: land", "max_value, field: minutes"]
        .map(|rule| format!("rule: {rule}, every: day, recent: 1d, must_be: usual"));
    let last_day = |spoil: fn(&mut Sale)| {
        let folder = Folder::new().with(
            "t.csv",
            table(40, |day, sales| {
                sales[..].iter_mut().take(1).for_each(|sale| sale.minutes = Some(150 + day as u64 * 277 % 700));
                sales.iter_mut().filter(|_| day == 39).for_each(spoil);
            }),
        );
        write_suite(&folder, "    time: day", &checks.each_ref().map(String::as_str));
        Vec::from_iter(folder.report()["checks"].as_array().unwrap().iter().map(|check| check["status"].clone()))
    };
    assert_eq!(last_day(|_| ()), ["pass", "pass"]);
    assert_eq!(last_day(|sale| (sale.land, sale.minutes) = ("NL", Some(0))), ["fail", "fail"]);
}

#[test]
fn dates_that_become_stand_ins_or_change_their_spelling_are_seen() {
    for (odd, every, signal) in
        [("1900-01-01", 5, "early_dates"), ("9999-12-31", 5, "late_dates"), ("16-08-1997", 1, "iso_dates")]
    {
        let spoil = |day: usize, sales: &mut Vec<Sale>| {
            for (row, sale) in sales.iter_mut().enumerate() {
                sale.code = if day == 29 && row % every == 0 {
                    odd.to_owned()
                } else {
                    format!("{}-03-15", 1975 + sale.id % 31)
                };
            }
        };
        let folder = Folder::new().with("t.csv", table(30, spoil));
        write_suite(&folder, "    time: day", &["rule: monitor, recent: 1d"]);
        let found = signals(&anomalies(&folder.report()["checks"][0])[0]);
        assert!(found.contains(&format!("{signal} code")), "{found:?}");
    }
}

#[test]
fn a_decision_on_a_period_outlasts_a_move_of_its_band() {
    let short_day = |day: usize, sales: &mut Vec<Sale>| sales.truncate(if day == 22 { 9 } else { usize::MAX });
    let folder = Folder::new().with("t.csv", table(23, short_day));
    write_suite(&folder, "    time: day", &["rule: row_count, every: day, must_be: usual"]);
    assert_eq!(folder.run(&["check", "--record"]).code, 1);
    assert_eq!(folder.run(&["triage", "set", "acknowledged", "--check", "c0"]).code, 0);
    let late_rows = String::from_iter((0..22).map(|day| lines(day, &Vec::from_iter(sales(day).into_iter().take(9)))));
    folder.write("t.csv", table(23, short_day) + &late_rows);
    assert_eq!(folder.run(&["check", "--fail-on", "active"]).code, 0);
}
