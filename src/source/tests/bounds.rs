//! The bounds of a part enclose every time that reading it gives.

use std::path::Path;

use polars::prelude::*;

use super::rows;
use crate::plan::{ReadOptions, Type, Value};
use crate::runtime::Progress;
use crate::source::{FileSource, Source};

/// 2025-03-30 02:30, which Berlin's clocks skipped.
const SKIPPED: i64 = 1_743_301_800_000_000;
const MINUTE: i64 = 60_000_000;

fn write(path: &Path, counts: Vec<Option<i64>>, unit: TimeUnit, statistics: StatisticsOptions) {
    let times = Int64Chunked::from_iter_options("at".into(), counts.into_iter()).into_datetime(unit, None);
    let mut frame = DataFrame::new(times.len(), vec![times.into_column()]).unwrap();
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let writer = ParquetWriter::new(std::fs::File::create(path).unwrap());
    writer.with_statistics(statistics).with_row_group_size(Some(2)).finish(&mut frame).unwrap();
}

fn open(folder: &Path, options: &ReadOptions) -> FileSource {
    FileSource::open(folder, "t", options, &|_| true, &Progress::default()).unwrap()
}

fn times(least: i64, greatest: i64) -> Option<(Value, Value)> {
    Some((Value::Timestamp(least), Value::Timestamp(greatest)))
}

#[test]
fn they_come_from_statistics_and_from_partitions() {
    let folder = tempfile::tempdir().unwrap();
    let file = |day: &str| folder.path().join(format!("t/day={day}/a.parquet"));
    let (known, unknown) = (StatisticsOptions::default(), StatisticsOptions::empty());
    write(&file("1970-01-02"), vec![Some(7), Some(5), None, None, Some(9), Some(6)], TimeUnit::Milliseconds, known);
    write(&file("1970-01-03"), vec![Some(-1_999), Some(2_999)], TimeUnit::Nanoseconds, known);
    write(&file("__HIVE_DEFAULT_PARTITION__"), vec![Some(1)], TimeUnit::Microseconds, unknown);
    let source = open(folder.path(), &ReadOptions::default());
    assert_eq!([0, 1, 2].map(|part| source.bounds(part, 0)), [times(5_000, 9_000), times(-1, 2), None]);
    let day = |day| Some((Value::Date(day), Value::Date(day)));
    assert_eq!([0, 1, 2].map(|part| source.bounds(part, 1)), [day(1), day(2), None]);
    assert_eq!(&**source.file_name(1), "t/day=1970-01-03/a.parquet");

    let as_text = ReadOptions { types: vec![("at".to_owned(), Type::Text)], ..ReadOptions::default() };
    assert_eq!(open(folder.path(), &as_text).bounds(0, 0), None);
}

#[test]
fn they_hold_where_a_later_wall_clock_time_is_an_earlier_instant() {
    let folder = tempfile::tempdir().unwrap();
    let counts = [0, 29, 31, 40].map(|minutes| Some(SKIPPED + minutes * MINUTE));
    write(&folder.path().join("t"), counts.to_vec(), TimeUnit::Microseconds, StatisticsOptions::default());
    let options = ReadOptions { timezone: Some(chrono_tz::Europe::Berlin), ..ReadOptions::default() };
    let source = open(folder.path(), &options);
    let (least, greatest) = source.bounds(0, 0).unwrap();
    for row in rows(&source).unwrap() {
        assert!((least.as_micros()..=greatest.as_micros()).contains(&row[0].as_micros()), "{}", row[0]);
    }
}
