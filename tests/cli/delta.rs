//! Delta tables, whose logs the tests write themselves.

use polars::prelude::*;
use serde_json::{Value, json};

use crate::bucket::Bucket;
use crate::input::parquet;
use crate::nested::assert_checks;
use crate::stores::outcome;
use crate::support::{Folder, assert_has};

const SUM: &str = "rule: sum, field: a, must_be: {above: 0}";

fn protocol(features: &[&str]) -> Value {
    json!({"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features, "writerFeatures": features}})
}

fn column(name: &str, ty: impl Into<Value>) -> Value {
    json!({"name": name, "type": ty.into(), "nullable": true, "metadata": {}})
}

fn metadata(columns: &[Value], partitions: &[&str], settings: Value) -> Value {
    let schema = json!({"type": "struct", "fields": columns}).to_string();
    let format = json!({"provider": "parquet", "options": {}});
    json!({"metaData": {"id": "t", "format": format, "schemaString": schema, "partitionColumns": partitions, "configuration": settings}})
}

/// Writes the file, and gives the action that adds it.
fn add(folder: &Folder, path: &str, frame: DataFrame, partitions: Value) -> Value {
    let content = parquet(frame, Some(2));
    folder.write(&format!("t/{path}"), &content);
    let path = path.replace('%', "%25").replace(' ', "%20");
    json!({"add": {"path": path, "size": content.len(), "partitionValues": partitions, "modificationTime": 0, "dataChange": true}})
}

fn commit(folder: &Folder, version: u64, actions: &[Value]) {
    folder.write(
        &format!("t/_delta_log/{version:020}.json"),
        actions.iter().map(|action| format!("{action}\n")).collect::<String>(),
    );
}

/// Version 0 has 1, 2 and 4, and version 1 puts 8 in place of 4.
fn partitioned() -> Folder {
    let folder = Folder::new();
    let columns = metadata(&[column("p", "string"), column("a", "long")], &["p"], json!({}));
    let first = add(&folder, "p=x%3A y/1.parquet", df!("a" => [1i64, 2]).unwrap(), json!({"p": "x: y"}));
    let second = add(&folder, "p=none/1.parquet", df!("a" => [4i64]).unwrap(), json!({"p": null}));
    commit(&folder, 0, &[protocol(&[]), columns, first, second]);
    let mut third = add(&folder, "p=none/2.parquet", df!("a" => [8i64]).unwrap(), json!({"p": ""}));
    third["add"]["stats"] = json!({"numRecords": 1, "minValues": {"a": 8}, "maxValues": {"a": 8}}).to_string().into();
    commit(&folder, 1, &[json!({"remove": {"path": "p=none/1.parquet", "dataChange": true}}), third]);
    folder
}

#[test]
fn only_live_files_are_read() {
    let folder = partitioned();
    for (dataset, expected) in [
        ("path: t", "pass 11"),
        ("path: t; read: {format: parquet}", "pass 11"),
        ("path: t; read: {version: 0}", "pass 7"),
        ("path: t; read: {version: 2}", "error: version 2"),
        ("path: t/p=none", "pass 8"),
        ("path: t/*/1.parquet", "pass 3"),
        ("path: t/p=none/1.parquet", "warn 4"),
        ("path: t; filter: p IS NULL", "pass 8"),
        ("path: .", "error: Delta table"),
    ] {
        assert_checks(&folder, dataset, "", &[(SUM, expected)]);
    }
    assert_checks(&folder, "path: t", "", &[("rule: not_null, field: p, id: x", "fail 1, rows 1")]);
    assert_eq!(folder.run(&["rows", "x", "--format", "csv"]).stdout, "p,a\n,8\n");
    assert_has(&folder.run(&["init", "t"]).stdout, &["path: t\n"]);
}

#[test]
fn partitions_and_statistics_skip_files() {
    let folder = partitioned();
    folder.write("t/p=none/2.parquet", "damaged");
    for (filter, expected) in
        [("\"p = 'x: y'\"", "pass 3"), ("a < 8", "pass 3"), ("a IN (1, 9)", "pass 1"), ("a <= 8", "error: 2.parquet")]
    {
        assert_checks(&folder, &format!("path: t; filter: {filter}"), "", &[(SUM, expected)]);
    }
    assert_checks(&folder, "path: t; filter: p = 'z'", "", &[("rule: row_count, must_be: {above: 0}", "fail 0")]);
}

#[test]
fn statistics_do_not_hide_the_day_that_a_filter_cuts_off() {
    let folder = Folder::new();
    let mut actions = vec![protocol(&[]), metadata(&[column("a", "long"), column("at", "timestamp")], &[], json!({}))];
    for time in ["2025-01-30T09:00:00Z", "2025-01-31T09:00:00Z"] {
        let micros = chrono::DateTime::parse_from_rfc3339(time).unwrap().timestamp_micros();
        let at = Series::new("at".into(), [micros]).cast(&DataType::Datetime(TimeUnit::Microseconds, None)).unwrap();
        let mut file = add(&folder, &format!("{micros}.parquet"), df!("a" => [1i64], "at" => at).unwrap(), json!({}));
        file["add"]["stats"] = json!({"minValues": {"at": time}, "maxValues": {"at": time}}).to_string().into();
        actions.push(file);
    }
    commit(&folder, 0, &actions);
    for (filter, expected) in [("at <= '2025-01-31'", "warn 1"), ("at < '2025-01-31'", "pass 1")] {
        assert_checks(&folder, &format!("path: t; filter: {filter}"), "", &[(SUM, expected)]);
    }
}

#[test]
fn a_table_in_a_bucket_reads_alike() {
    let (folder, bucket) = (partitioned(), Bucket::start());
    for file in
        glob::glob(&format!("{}/t/*/*", glob::Pattern::escape(&folder.path().to_string_lossy()))).unwrap().flatten()
    {
        bucket.put(
            &format!("my lake/{}", file.strip_prefix(folder.path()).unwrap().display()),
            std::fs::read(&file).unwrap(),
        );
    }
    bucket.state().fails_every = Some(6);
    for (path, expected) in [("t", "pass 11"), ("t/p=none/", "pass 8"), ("t/*/1.parquet", "pass 3")] {
        assert_eq!(
            outcome(&bucket, &format!("path: 's3://lake/my lake/{path}'"), &format!("{{{SUM}}}"), &[]),
            expected
        );
    }
}

#[test]
fn a_deletion_vector_takes_rows_out() {
    let folder = Folder::new();
    let mut vector = 1_681_511_377u32.to_le_bytes().to_vec();
    roaring::RoaringTreemap::from_iter([0, 3]).serialize_into(&mut vector).unwrap();
    let mut sum = flate2::Crc::new();
    sum.update(&vector);
    folder.write(
        "t/deleted.bin",
        [&[1][..], &(vector.len() as u32).to_be_bytes(), &vector, &sum.sum().to_be_bytes()].concat(),
    );
    let mut file = add(&folder, "1.parquet", df!("a" => [1i64, 2, 4, 8, 16]).unwrap(), json!({}));
    let place = url::Url::from_file_path(folder.join("t/deleted.bin")).unwrap().to_string();
    file["add"]["deletionVector"] = json!({"storageType": "p", "pathOrInlineDv": place, "offset": 1, "sizeInBytes": vector.len(), "cardinality": 2});
    commit(&folder, 0, &[protocol(&["deletionVectors"]), metadata(&[column("a", "long")], &[], json!({})), file]);
    let cases = [(SUM, "pass 22"), ("rule: range, field: a, must_be: {below: 4}, id: x", "fail 2, rows 2 3")];
    let report = assert_checks(&folder, "path: t", "", &cases);
    assert_has(report["checks"][1]["sql"].as_str().unwrap(), &["file_row_number NOT IN (0, 3)"]);
    assert_eq!(folder.run(&["rows", "x", "--format", "csv"]).stdout, "a\n4\n16\n");
    std::fs::remove_file(folder.join("t/deleted.bin")).unwrap();
    assert_checks(&folder, "path: t", "", &[(SUM, "error: 1.parquet")]);
}

#[test]
fn the_log_names_and_types_the_columns() {
    let folder = Folder::new();
    let mapped = |name: &str, ty: Value, id: u8| {
        let mut column = column(name, ty);
        column["metadata"] =
            json!({"delta.columnMapping.id": id, "delta.columnMapping.physicalName": format!("c{id}")});
        column
    };
    let members =
        json!({"type": "struct", "fields": [mapped("renamed", "long".into(), 3), mapped("new", "date".into(), 6)]});
    let columns = [mapped("a", "double".into(), 1), mapped("s", members, 2), mapped("dropped", "string".into(), 5)];
    let mut frame = df!("c1" => [1i32], "c4" => ["old"]).unwrap();
    frame.hstack_mut(&[df!("c3" => [7i64]).unwrap().into_struct("c2".into()).into_column()]).unwrap();
    let settings = json!({"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "6"});
    commit(
        &folder,
        0,
        &[
            protocol(&["columnMapping", "typeWidening"]),
            metadata(&columns, &[], settings),
            add(&folder, "1.parquet", frame, json!({})),
        ],
    );
    let cases = [
        ("rule: not_null, field: s.new, id: x", "fail 1, rows 1"),
        ("rule: schema, columns: {a: float, dropped: text}", "pass 0"),
    ];
    assert_checks(&folder, "path: t", "", &cases);
    assert_eq!(
        folder.run(&["rows", "x", "--format", "json"]).json(),
        json!([{"a": 1.0, "s": {"renamed": 7, "new": null}, "dropped": null}])
    );
}

#[test]
fn a_feature_that_is_lacking_is_named() {
    let folder = Folder::new();
    commit(&folder, 0, &[protocol(&["timeCrystals"]), metadata(&[column("a", "long")], &[], json!({}))]);
    assert_checks(&folder, "path: t", "", &[(SUM, "error: timeCrystals")]);
    commit(&folder, 0, &[protocol(&["variantType"]), metadata(&[column("a", "variant")], &[], json!({}))]);
    assert_checks(&folder, "path: t", "", &[(SUM, "error: 'a' is a variant")]);
}

#[test]
fn a_paimon_table_is_refused() {
    let folder = Folder::new().with("t/snapshot/snapshot-1", "{}").with("t/bucket-0/1.csv", "a\n1\n");
    for (path, expected) in [("t", "error: Paimon"), ("t/bucket-0", "error: Paimon"), ("t/bucket-0/*.csv", "warn 1")] {
        assert_checks(&folder, &format!("path: {path}"), "", &[(SUM, expected)]);
    }
}

#[test]
fn a_timestamp_partition_without_a_zone_takes_read_timezone() {
    let folder = Folder::new();
    let file = |name: &str, at: &str| add(&folder, name, df!("a" => [1i64]).unwrap(), json!({"at": at}));
    let columns = metadata(&[column("at", "timestamp"), column("a", "long")], &["at"], json!({}));
    commit(
        &folder,
        0,
        &[
            protocol(&[]),
            columns,
            file("1.parquet", "2025-01-01 09:00:00"),
            file("2.parquet", "2025-01-01T00:00:00.000000Z"),
        ],
    );
    let check = "rule: unique_count, field: at, must_be: {above: 0}";
    assert_checks(&folder, "path: t", "", &[(check, "pass 2")]);
    assert_checks(&folder, "path: t; read: {timezone: Asia/Tokyo}", "", &[(check, "pass 1")]);
}

#[test]
fn a_partition_of_32_bit_floats_is_found_by_its_value() {
    let folder = Folder::new();
    let columns = metadata(&[column("p", "float"), column("a", "long")], &["p"], json!({}));
    let file = add(&folder, "p=0.1/1.parquet", df!("a" => [3i64]).unwrap(), json!({"p": "0.1"}));
    commit(&folder, 0, &[protocol(&[]), columns, file]);
    assert_checks(&folder, "path: t; filter: p = 0.1", "", &[(SUM, "pass 3")]);
}
