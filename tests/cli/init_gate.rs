//! `rowcall init` on a table that grows by the day: the suite, unedited, is a gate.

use crate::support::{Folder, NOW, assert_has};

const HEADER: &str = "birth_date,due_on,day,shop,minutes,badge\n";

fn trips(day: u32) -> String {
    let row = |row: u32| {
        let (shop, minutes) = (["north", "south", "east", "west"][row as usize % 4], 20 + (row * 37 + day * 11) % 90);
        let badge = if row == 7 { String::new() } else { format!("B{:04}", (row * 131 + day * 17) % 9000) };
        format!(
            "19{}-01-{:02},2025-12-{:02},2025-11-{day:02},{shop},{minutes},{badge}\n",
            50 + row % 40,
            1 + row % 28,
            1 + row % 28
        )
    };
    (0..200 + day % 5).map(row).collect()
}

fn history() -> String {
    HEADER.to_owned() + &(1..=21).map(trips).collect::<String>()
}

#[track_caller]
fn init(folder: &Folder, data: &str, now: &str) -> String {
    let output = folder.run(&["init", data, "--now", now]);
    assert_eq!(output.code, 0, "{output:?}");
    folder.write("rowcall.yaml", &output.stdout);
    output.stdout
}

fn lines_changed(day: u32, change: impl Fn(usize, Vec<&str>) -> Option<String>) -> String {
    let changed = |(index, line): (usize, &str)| Some(change(index, line.split(',').collect())? + "\n");
    trips(day).lines().enumerate().filter_map(changed).collect()
}

#[test]
fn ordinary_days_pass_without_a_warning_and_incidents_fail() {
    let folder = Folder::new().with("t.csv", history());
    assert_has(&init(&folder, "t.csv", NOW), &["time: day\n", "- {rule: monitor, recent: 1d}\n"]);
    let exit_code = |load: &str, flags: &[&str]| {
        folder.write("t.csv", history() + load);
        folder.run(&[&["check"], flags].concat()).code
    };
    assert_eq!(exit_code("", &["--strict"]), 0);
    assert_eq!(exit_code(&trips(22), &["--strict"]), 0);
    let incidents = [
        ("half a load", lines_changed(22, |index, cells| (index < 100).then(|| cells.join(",")))),
        ("a lost shop", lines_changed(22, |_, cells| Some(cells.join(",").replace("west", "east")))),
        (
            "NULLs",
            lines_changed(22, |index, cells| {
                Some(cells[..5].join(",") + "," + if index % 3 == 0 { "" } else { cells[5] })
            }),
        ),
        ("another unit", lines_changed(22, |_, cells| Some(format!("{}00,{}", cells[..5].join(","), cells[5])))),
        ("a double load", trips(22).repeat(2)),
        ("a missing day", trips(23)),
    ];
    for (incident, load) in incidents {
        assert_eq!(exit_code(&load, &[]), 1, "{incident}");
    }
}

#[test]
fn up_to_date_data_has_its_next_day_due() {
    let folder = Folder::new().with("t.csv", history());
    assert_has(&init(&folder, "t.csv", "2025-11-22T02:30:00Z"), &["time: {field: day, due: 2h}"]);
    assert_eq!(folder.run(&["check", "--strict", "--now", "2025-11-22T02:30:00Z"]).code, 0);
    assert_eq!(folder.run(&["check", "--now", "2025-11-23T02:30:00Z"]).code, 1);
    folder.write("t.csv", history() + &trips(23));
    assert_eq!(folder.run(&["check", "--now", "2025-11-24T02:30:00Z"]).code, 1);
}

#[test]
fn an_unusual_latest_day_is_named_and_weakens_the_gate_as_little_as_it_can() {
    let folder = Folder::new().with("t.csv", history() + &trips(22).repeat(3));
    let suite = init(&folder, "t.csv", NOW);
    assert_has(&suite, &["unusual or incomplete now", "{rule: monitor, recent: 1d, severity: warn}"]);
    assert_eq!(folder.run(&["check"]).code, 0);
    let other_unit =
        history() + &lines_changed(22, |_, cells| Some(format!("{}00,{}", cells[..5].join(","), cells[5])));
    folder.write("t.csv", &other_unit);
    assert_has(&init(&folder, "t.csv", NOW), &["{rule: monitor, recent: 1d, ignore: [minutes]}"]);
    assert_eq!(folder.run(&["check"]).code, 0);
    folder.write("t.csv", other_unit + &trips(23).repeat(2));
    assert_eq!(folder.run(&["check"]).code, 1);
}

#[test]
fn a_data_file_shows_the_unusual_days_of_its_whole_history() {
    let days = (1..=28).map(|day| trips(day).repeat(if day == 20 { 2 } else { 1 }));
    let folder = Folder::new().with("t.csv", HEADER.to_owned() + &days.collect::<String>());
    let output = folder.run(&["t.csv"]);
    assert_eq!(output.code, 0, "{output:?}");
    assert_has(&output.stdout, &["t.unusual_days", "2025-11-20"]);
    assert!(!init(&folder, "t.csv", NOW).contains("unusual_days"));
}

#[test]
fn a_date_partition_is_the_time_however_it_is_spelled() {
    let rows: String = (0..30).map(|row| format!("{row}.5,2025-01-01\n")).collect();
    for (partition, time) in
        [("dt=2025-11-", "time: dt"), ("year=2025/month=11/day=", "time: row_date"), ("dt=202511", "time: row_date")]
    {
        let folder = Folder::new();
        (1..=12).for_each(|day| folder.write(&format!("t/{partition}{day:02}/a.csv"), format!("n,created\n{rows}")));
        assert_has(&init(&folder, "t", NOW), &[time, "rule: monitor"]);
        assert_eq!(folder.run(&["check"]).code, 0);
    }
}

#[test]
fn sparse_dates_get_longer_periods_or_none() {
    let table = |name: &str, each_day: usize| {
        let days = (1..=12).flat_map(|month| (1..=28).map(move |day| format!("2024-{month:02}-{day:02}\n")));
        Folder::new().with("t.csv", format!("{name}\n{}", days.map(|day| day.repeat(each_day)).collect::<String>()))
    };
    for (name, each_day, time) in [("created", 5, Some("week")), ("created", 1, Some("month")), ("born_on", 30, None)] {
        let suite = init(&table(name, each_day), "t.csv", NOW);
        let every = suite.split_once("every: ").and_then(|(_, rest)| rest.split('}').next());
        assert_eq!((every, suite.contains("monitor")), (time, time.is_some()), "{suite}");
    }
}
