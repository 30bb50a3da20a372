//! A mutation fuzzer: a damaged file is read whole or refused in plain words, and never ends in a panic.

use std::io::Write;

use polars::prelude::*;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{open, rows, seeded};

const CSV: &str = "sep=,\nReport\n\nid,name,amount,day,at,big,flag\r\n1,\"a \"\"b\"\"\nc\",\"1,234.5\",31/12/2025,\
    2025-01-01T01:02:03.456+01:00,9223372036854775807,true\r\n2,Köln,-1e3,1/2/2024,2025-01-01 10:00,-99999999999999999999,\r\n,,,,,,\r\n";
const JSON: &str =
    r#"[{"id": 1, "a": "x\"\u00e9", "n": {"k": [1, NaN]}, "f": -Infinity}, {"a": null, "d": "2025-01-01"}, {}]"#;
const PIECES: [&[u8]; 22] = [
    b"\"",
    b",",
    b";",
    b"\n",
    b"\r",
    b" ",
    b"\0",
    b"\xff",
    b"\xc3",
    b"9",
    b"0",
    b"-",
    b".",
    b"e",
    b":",
    b"{",
    b"}",
    b"[",
    b"\\",
    b"NaN",
    b"\"\"",
    b"99999999999999999999",
];

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn typed(write: impl FnOnce(&mut Vec<u8>, &mut DataFrame)) -> Vec<u8> {
    let mut frame = df!("id" => [1, 2, 3], "name" => [Some("a"), None, Some("a much longer name")]).unwrap();
    let mut bytes = Vec::new();
    write(&mut bytes, &mut frame);
    bytes
}

fn text_seeds() -> Vec<(&'static str, Vec<u8>)> {
    let long = format!("{CSV}{}", "3,\"x\ny\",1,1/1/2020,2020-01-01,1,false\n".repeat(30));
    let wide: Vec<u8> = format!("\u{feff}{CSV}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let lines = JSON[1..JSON.len() - 1].replace("}, {", "}\n{");
    vec![
        ("t.csv", CSV.into()),
        ("t.csv", long.into()),
        ("t.csv", wide),
        ("t.json", JSON.into()),
        ("t.jsonl", lines.into()),
    ]
}

fn binary_seeds() -> Vec<(&'static str, Vec<u8>)> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_row_matrix(0, 0, [["a", "b"], ["c", "d"]]).unwrap();
    vec![
        ("t.csv.gz", gzip(CSV.as_bytes())),
        ("t.csv.zst", zstd::encode_all(CSV.as_bytes(), 1).unwrap()),
        ("t.xlsx", workbook.save_to_buffer().unwrap()),
        ("t.parquet", typed(|bytes, frame| _ = ParquetWriter::new(bytes).finish(frame).unwrap())),
        ("t.arrow", typed(|bytes, frame| IpcWriter::new(bytes).finish(frame).unwrap())),
        (
            "t.feather",
            typed(|bytes, frame| {
                IpcWriter::new(bytes).with_compression(Some(IpcCompression::LZ4)).finish(frame).unwrap()
            }),
        ),
        ("t.arrows", typed(|bytes, frame| IpcStreamWriter::new(bytes).finish(frame).unwrap())),
    ]
}

#[track_caller]
fn assert_is_handled(name: &str, content: &[u8], reads_once_open: bool) {
    let folder = tempfile::tempdir().unwrap();
    let error = match open(folder.path(), name, content) {
        Ok(source) => {
            _ = source.duckdb_relation(false);
            rows(&source).err().inspect(|error| assert!(!reads_once_open, "{error}"))
        }
        Err(error) => Some(error),
    };
    let message = error.map_or(name.to_owned(), |error| error.to_string());
    assert!(
        message.starts_with(name) && !message.contains("internal error") && !message.contains("changed"),
        "{message}"
    );
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn text(seed in select(text_seeds()), edits in prop::collection::vec((any::<Index>(), 0..4usize, select(&PIECES[..])), 1..6)) {
        let (name, mut content) = seed;
        for (at, removed, piece) in edits {
            let at = at.index(content.len());
            content.splice(at..content.len().min(at + removed), piece.iter().copied());
        }
        assert_is_handled(name, &content, true);
    }

    #[test]
    fn binary(seed in select(binary_seeds()), edits in prop::collection::vec(any::<(Index, u8)>(), 1..4)) {
        let (name, mut content) = seed;
        for (at, byte) in edits {
            *at.get_mut(&mut content) = byte;
        }
        assert_is_handled(name, &content, false);
    }
}

#[test]
fn a_huge_or_negative_size_anywhere_is_not_allocated() {
    for (name, content) in
        binary_seeds().into_iter().filter(|(name, _)| !name.contains("csv") && !name.contains("xlsx"))
    {
        for at in (5..content.len()).step_by(if name == "t.parquet" { 1 } else { 4 }) {
            let mut content = content.clone();
            content[at] = if name == "t.parquet" { content[at] | 1 } else { 0xfa };
            assert_is_handled(name, &content, false);
        }
    }
}

#[test]
fn a_cut_off_file_is_refused_wherever_its_format_can_tell() {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in binary_seeds()
        .into_iter()
        .chain([("t.json", r#"[{"id": 1, "a": "some text"}, {"id": 2.5, "a": null}]"#.into())])
    {
        assert!(rows(&open(folder.path(), name, &content).unwrap()).unwrap().len() <= 3);
        for length in (8..content.len()).step_by(content.len() / 40) {
            let error = open(folder.path(), name, &content[..length]).err().map(|error| error.to_string());
            assert!(error.as_ref().is_some_and(|error| error.contains("cut off")), "{name} at {length}: {error:?}");
        }
    }
}
