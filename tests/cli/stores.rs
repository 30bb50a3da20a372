//! Object stores and web servers, against a mock on loopback.

use polars::prelude::*;

use crate::bucket::{Bucket, KEY, SECRET};
use crate::input::parquet;
use crate::support::{Folder, assert_has, verdict};

const COUNT: &str = "{rule: row_count, must_be: {above: 0}}";
const SUM: &str = "{rule: sum, field: a, must_be: {above: 0}}";

/// The verdict of one check, which must give away no credential, even under `--debug`.
#[track_caller]
pub fn outcome(bucket: &Bucket, dataset: &str, check: &str, variables: &[(&str, &str)]) -> String {
    let folder = Folder::new()
        .with("rowcall.yaml", format!("version: 1\ndatasets:\n  t: {{{dataset}, checks: [{check}]}}\n"))
        .with(".aws/credentials", format!("[ann]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"));
    let output = bucket.run(&folder, &["check", "--format", "json", "--debug"], variables);
    let all = format!("{}{}", output.stdout, output.stderr);
    assert!(!all.contains(KEY) && !all.contains(SECRET), "{all}");
    verdict(&output.json()["checks"][0])
}

/// Two columns of the same size that don't compress, in ten row groups.
fn numbers() -> Vec<u8> {
    let noise = |seed: u64| {
        Vec::from_iter(
            (1..=200_000u64).map(|row| (row.wrapping_mul(seed).rotate_left(23).wrapping_mul(seed) >> 20) as i64),
        )
    };
    parquet(df!("a" => noise(0x9e37_79b9_7f4a_7c15), "b" => noise(0xff51_afd7_ed55_8ccd)).unwrap(), Some(20_000))
}

#[test]
fn folders_globs_and_partitions_are_as_on_a_disk() {
    let bucket = Bucket::start();
    for (key, content) in [
        ("t/day=1/x y.csv", "a\n1\n"),
        ("t/day=2/x.csv", "a\n2\n4\n"),
        ("t/_SUCCESS", ""),
        ("t/day=2_$folder$", ""),
        ("t/_temporary/x.csv", "a\n100\n"),
        ("t2/x.csv", "a\n100\n"),
        ("ice/metadata/v1.metadata.json", "{}"),
        ("ice/data/1.csv", "a\n1\n"),
    ] {
        bucket.put(key, content);
    }
    for (dataset, expected) in [
        ("path: s3://lake/t", "pass 7"),
        ("path: s3://lake/t/day=1/x y.csv", "pass 1"),
        ("path: 's3://lake/t/*/x.csv'", "pass 6"),
        ("path: 's3://lake/t/**/*.csv'", "pass 7"),
        ("path: 's3://lake/ice/data/*.csv'", "warn 1"),
    ] {
        assert_eq!(outcome(&bucket, dataset, SUM, &[]), expected, "{dataset}");
    }
    assert_has(&outcome(&bucket, "path: s3://lake/ice/data", SUM, &[]), &["error", "Iceberg"]);
    bucket.state().sent.clear();
    assert_eq!(outcome(&bucket, "path: s3://lake/t/, filter: day = 2", SUM, &[]), "pass 6");
    assert_eq!(bucket.state().sent, [("t/day=2/x.csv".to_owned(), 6)]);
    assert_has(&bucket.run(&Folder::new(), &["init", "s3://lake/t"], &[]).stdout, &["  t:", "s3://lake/t"]);
}

#[test]
fn a_listing_of_several_pages_is_complete() {
    let bucket = Bucket::start();
    (0..1100).for_each(|file| bucket.put(&format!("t/{file}.csv"), "a\n1\n"));
    bucket.state().fails_every = Some(20);
    assert_eq!(outcome(&bucket, "path: s3://lake/t", SUM, &[]), "pass 1100");
}

#[test]
fn only_the_needed_bytes_are_fetched_and_passing_faults_change_nothing() {
    let (bucket, content) = (Bucket::start(), numbers());
    let folder = Folder::new().with("t.parquet", &content);
    folder.write("rowcall.yaml", format!("version: 1\ndatasets:\n  t: {{path: t.parquet, checks: [{SUM}]}}\n"));
    let expected = verdict(&folder.report()["checks"][0]);
    bucket.put("t.parquet", &content);
    assert_eq!(outcome(&bucket, "path: s3://lake/t.parquet", SUM, &[]), expected);
    let sent: usize = bucket.state().sent.iter().map(|(_, bytes)| bytes).sum();
    assert!(sent < content.len() * 6 / 10, "{sent} of {}", content.len());

    bucket.state().is_public = true;
    bucket.state().fails_every = Some(5);
    bucket.state().cuts_every = Some(7);
    for path in ["s3://lake/t.parquet".to_owned(), format!("{}/lake/t.parquet", bucket.endpoint)] {
        assert_eq!(outcome(&bucket, &format!("path: {path}"), SUM, &[]), expected);
    }
}

#[test]
fn an_object_that_changes_is_an_error() {
    let bucket = Bucket::start();
    bucket.put("t.parquet", numbers());
    bucket.state().changes_after = Some(4);
    assert_has(&outcome(&bucket, "path: s3://lake/t.parquet", SUM, &[]), &["error", "changed while"]);
}

#[test]
fn credentials_come_from_the_environment() {
    let bucket = Bucket::start();
    bucket.put("t.csv", "a\n1\n");
    let (path, no_keys) = ("path: s3://lake/t.csv", [("AWS_ACCESS_KEY_ID", ""), ("AWS_SECRET_ACCESS_KEY", "")]);
    let with = |more: (&'static str, &'static str)| [&no_keys[..], &[more]].concat();
    assert_eq!(outcome(&bucket, path, COUNT, &with(("AWS_PROFILE", "ann"))), "pass 1");
    assert_has(&outcome(&bucket, path, COUNT, &with(("AWS_PROFILE", "bob"))), &["error", "profile 'bob'"]);
    assert_has(&outcome(&bucket, path, COUNT, &no_keys), &["error", "no credentials"]);
    assert_has(
        &outcome(&bucket, path, COUNT, &with(("AWS_EC2_METADATA_DISABLED", ""))),
        &["error", "metadata service"],
    );
    assert_has(
        &outcome(&bucket, path, COUNT, &[("AWS_ACCESS_KEY_ID", "OTHER")]),
        &["error", "refused", "InvalidAccessKeyId"],
    );

    bucket.state().is_public = true;
    bucket.state().requests.clear();
    assert_eq!(outcome(&bucket, "path: s3://lake/t.csv, read: {anonymous: true}", COUNT, &[]), "pass 1");
    assert_eq!(outcome(&bucket, "path: 'gs://lake/*.csv', read: {anonymous: true}", COUNT, &[]), "pass 1");
    assert!(bucket.state().requests.iter().all(|request| !request.contains("authorization")));
}

#[test]
fn what_is_not_there_is_an_error_that_names_the_cause() {
    let bucket = Bucket::start();
    bucket.put("t.csv", "a\n1\n2\n3\n");
    for (path, words) in [
        ("s3://pond/t.csv".to_owned(), "no such bucket"),
        ("s3://lake/u.csv".to_owned(), "no such object"),
        ("s3://lake/*.json".to_owned(), "matches no object"),
        (format!("s3://{KEY}:{SECRET}@lake/t.csv"), "holds a login"),
        ("ftp://lake/t.csv".to_owned(), "does not read ftp://"),
        (format!("{}/lake/t.csv", bucket.endpoint), "refused"),
    ] {
        assert_has(&outcome(&bucket, &format!("path: '{path}'"), COUNT, &[]), &["error", words]);
    }
    bucket.state().is_public = true;
    bucket.state().cuts_every = Some(1);
    assert_has(&outcome(&bucket, &format!("path: {}/lake/t.csv", bucket.endpoint), COUNT, &[]), &["error", "cut off"]);
}

#[test]
fn a_web_server_need_not_send_ranges_and_its_query_stays_secret() {
    let bucket = Bucket::start();
    bucket.put("t.parquet", numbers());
    bucket.put("api", r#"{"data": [{"a": 1}, {"a": null}]}"#);
    bucket.state().is_public = true;
    bucket.state().streams = true;
    assert_eq!(outcome(&bucket, &format!("path: {}/lake/t.parquet", bucket.endpoint), COUNT, &[]), "pass 200000");
    let signed = format!("path: '{}/lake/api?signature={SECRET}'", bucket.endpoint);
    assert_eq!(outcome(&bucket, &signed, "{rule: not_null, field: a}", &[]), "fail 1, rows 2");
    assert_has(&outcome(&bucket, &signed.replace("api", "gone"), COUNT, &[]), &["error", "not found"]);
}
