//! The stable identity of an anomaly. Stores and baselines hold these, so the encoding must never change.
//!
//! A fingerprint is the first 8 bytes of a BLAKE3 hash, in hexadecimal. What is hashed is a list of strings, each
//! as its length in bytes (8 bytes, little-endian) and its UTF-8:
//!
//! - a Shape anomaly: `shape`, the check's id;
//! - a Record anomaly: `record`, the check's id, the row's identity, then `cell`, name, value for each violating cell,
//!   or `null`, name where that cell is NULL;
//! - a row's identity, which is hashed in the same way: `row`, then name, value for each identifying cell that is not
//!   NULL. Those are the key's cells, or all where there is no key or it is all NULL. It is the same for every check,
//!   so a wide row needs hashing only once. A diff's row goes by its change and its key;
//! - a group's anomaly: `group`, the check's id, then name, `value`, value (or name, `null`, nothing) for its periods,
//!   whose name is `period`, and for each of its fields. Text stays as it is;
//! - a way in which a check fails: `breach`, then its words in [`of_breach`].
//!
//! Names are trimmed and in lower case, and cells are sorted by them, so moving columns changes nothing. A value
//! carries no type (see [`spell`]), since the type of a file's column can drift from one load to the next.
//! So the texts `1.1` and `1.10` share a fingerprint, and a second hash, [`Spelling`], tells them apart. That hash
//! also holds the cells that a violating computed field is made from, which can be worse while it stays the same,
//! and the row's [`super::Circumstances`].

use std::fmt::Write;
use std::sync::OnceLock;

use chrono::{DateTime, NaiveDateTime};

use super::{Breach, Highlight, Place, Row};
use crate::error::Result;
use crate::plan::{Decimal, Expr, MICROS_PER_DAY, MICROS_PER_SECOND, Selection, Value};

pub fn of_shape(check: &str) -> String {
    of_words(&["shape", check])
}

/// `periods` has the period, or the first and the last of a run of empty ones.
pub fn of_group(check: &str, periods: &[Value], group: &[(String, Value)]) -> String {
    let spelled = |value: &Value| match value.unmasked() {
        Value::Null => ["null".to_owned(), String::new()],
        Value::Text(text) => ["value".to_owned(), text.clone()],
        _ => ["value".to_owned(), spell(value, &mut String::new()).to_owned()],
    };
    let mut cells: Vec<(String, [String; 2])> =
        group.iter().map(|(name, value)| (name.trim().to_lowercase(), spelled(value))).collect();
    cells.sort();
    let periods = periods.iter().map(|period| ("period".to_owned(), spelled(period)));
    let words: Vec<String> = periods.chain(cells).flat_map(|(name, [kind, text])| [name, kind, text]).collect();
    of_words(&Vec::from_iter(["group", check].into_iter().chain(words.iter().map(String::as_str))))
}

pub fn of_breach(breach: &Breach) -> String {
    let (kind, column) = match breach {
        Breach::NoRows => ("no rows", ""),
        Breach::NoValue => ("no value", ""),
        Breach::Low => ("low", ""),
        Breach::High => ("high", ""),
        Breach::ChangeToo => ("change too", ""),
        Breach::ZeroTarget => ("zero target", ""),
        Breach::MissingColumn(name) | Breach::PartlyMissingColumn(name, _) => ("missing", name.as_str()),
        Breach::MistypedColumn(name, _) => ("mistyped", name.as_str()),
        Breach::NoHistory => ("no history", ""),
        Breach::Signal(signal) => return of_words(&["breach", "signal", signal]),
        Breach::Unread(caveat) => return of_words(&["breach", "unread", caveat]),
        Breach::UnwantedColumn(name) => ("unwanted", name.as_str()),
    };
    of_words(&["breach", kind, &column.trim().to_lowercase()])
}

/// TRUE for the rows whose key is all NULL, where rows have a key.
pub fn lack_of_key(selection: &Selection) -> Result<Option<Expr>> {
    let lacks = selection.key().into_iter().map(|column| Ok(selection.column(column)?.null_test()));
    let lacks = lacks.collect::<Result<Vec<_>>>()?;
    Ok((!lacks.is_empty()).then(|| Expr::all(lacks)))
}

/// The positions of the cells that a [`RowHasher`] reads. `is_keyed` says that no row lacks its key.
pub fn columns(selection: &Selection, highlight: &Highlight, is_keyed: bool) -> Vec<usize> {
    let mut columns = selection.key();
    if columns.is_empty() || !is_keyed {
        columns.extend(0..selection.exported_columns());
    }
    columns.extend(columns_besides_identity(selection, highlight));
    columns.sort_unstable();
    columns.dedup();
    columns
}

/// In no order, and some more than once.
pub fn columns_besides_identity(selection: &Selection, highlight: &Highlight) -> Vec<usize> {
    let tested = highlight.marks.iter().flat_map(|mark| &mark.when).map(|(tested, _)| *tested);
    highlight.columns().into_iter().chain(tested).chain(highlight.columns_behind(selection)).collect()
}

pub fn to_text(fingerprint: u64) -> String {
    format!("{fingerprint:016x}")
}

pub fn from_text(text: &str) -> Option<u64> {
    let well_formed = text.len() == 16 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    u64::from_str_radix(text, 16).ok().filter(|_| well_formed)
}

/// A hash of any strings, in the encoding of fingerprints.
pub fn of_words(words: &[&str]) -> String {
    let mut bytes = Vec::new();
    put(&mut bytes, words);
    to_text(hash(&bytes))
}

/// A hash of values in this order, whatever their types.
pub fn of_values<'a>(values: impl Iterator<Item = &'a Value>) -> u64 {
    let (mut bytes, mut buffer) = (Vec::new(), String::new());
    for value in values {
        put(&mut bytes, &[if value.is_null() { "null" } else { "cell" }, spell(value, &mut buffer)]);
    }
    hash(&bytes)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RowHash {
    pub fingerprint: u64,
    /// `None` if none of the texts in the fingerprint has a second spelling.
    pub spelling: Option<Spelling>,
}

/// Adds the digits that the file has to the spelling of each row whose key holds a fraction that was detected in text.
/// Such a key is a code, as `1.10` is, though it is read as a number. `cell_at` takes a position among `hashes` and a column.
pub fn add_written_keys<'r>(
    selection: &Selection,
    cell_at: impl Fn(usize, usize) -> (&'r Value, Option<&'r Place>),
    hashes: &mut [RowHash],
) -> Result<()> {
    let table = &selection.scope.table;
    for (name, column) in Cells::new(selection, selection.key()).0.into_iter().filter(|_| selection.is_source_rows()) {
        let field = table.field(column);
        if field.number_style.is_none() {
            continue;
        }
        let with_fraction = |position: usize| {
            let (cell, place) = cell_at(position, column);
            cell.unmasked().as_f64().filter(|number| number.fract() != 0.0)?;
            Some((position, place?.index))
        };
        let (positions, indexes): (Vec<usize>, Vec<u64>) = (0..hashes.len()).filter_map(with_fraction).unzip();
        for (position, text) in positions.into_iter().zip(table.inspector.spellings_at(&field.name, &indexes)?) {
            let (mut written, hash) = (AsWritten::default(), &mut hashes[position]);
            if let Some(spelling) = hash.spelling {
                written.add_all(spelling);
            }
            put(&mut written.names, &[name.as_str()]);
            put(&mut written.texts, &[text.as_text().unwrap_or_default().trim()]);
            *hash = written.with_fingerprint(hash.fingerprint);
        }
    }
    Ok(())
}

/// How the texts in a fingerprint are written. Its high bits hash the fingerprint and the names of those cells, and its
/// low bits their texts. So two can be compared only where the same cells are text: a number has no spelling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelling(pub u64);

impl Spelling {
    const TEXT_BITS: u64 = (1 << 20) - 1;

    /// Whether these, which ascend, spell the same cells, but never in this way.
    pub fn differs_from(self, known: &[u64]) -> bool {
        let cells = self.0 & !Self::TEXT_BITS;
        let first = known.get(known.partition_point(|other| *other < cells));
        first.is_some_and(|other| other & !Self::TEXT_BITS == cells) && known.binary_search(&self.0).is_err()
    }
}

/// The cells of a row whose texts [`spell`] respells, or gives for other texts too.
#[derive(Default)]
struct AsWritten {
    names: Vec<u8>,
    texts: Vec<u8>,
}

impl AsWritten {
    fn add(&mut self, name: &str, cell: &Value) {
        let Value::Text(text) = cell.unmasked() else { return };
        if matches!(text.as_bytes(), b"0" | [_, _, _, _, b'-', _, _, b'-', _, _]) || typed(text).is_some() {
            put(&mut self.names, &[name]);
            put(&mut self.texts, &[text]);
        }
    }

    fn add_all(&mut self, spelling: Spelling) {
        self.names.extend((spelling.0 & !Spelling::TEXT_BITS).to_le_bytes());
        self.texts.extend((spelling.0 & Spelling::TEXT_BITS).to_le_bytes());
    }

    fn with_fingerprint(mut self, fingerprint: u64) -> RowHash {
        let spelling = (!self.names.is_empty()).then(|| {
            self.names.extend(fingerprint.to_le_bytes());
            Spelling(hash(&self.names) & !Spelling::TEXT_BITS | hash(&self.texts) & Spelling::TEXT_BITS)
        });
        RowHash { fingerprint, spelling }
    }
}

/// Fingerprints many rows of one selection.
pub struct RowHasher {
    selection: Selection,
    /// Made on first use, since rows may come with their identities.
    identifying: OnceLock<Identifying>,
    violation: Violation,
}

impl RowHasher {
    pub fn new(check: &str, selection: &Selection, highlight: &Highlight) -> Self {
        Self {
            selection: selection.clone(),
            identifying: OnceLock::new(),
            violation: Violation::new(check, selection, highlight),
        }
    }

    pub fn number(&self, row: &Row) -> u64 {
        self.hash(row).fingerprint
    }

    pub fn hash(&self, row: &Row) -> RowHash {
        self.violation.of(row, self.identifying.get_or_init(|| Identifying::new(&self.selection)).identity(row))
    }

    /// For a row whose identity may be known already, and whose identifying cells are then not needed.
    pub fn hash_known(&self, row: &Row, identity: Option<RowHash>) -> RowHash {
        identity.map_or_else(|| self.hash(row), |identity| self.violation.of(row, identity))
    }
}

/// Positions in a row, sorted by the names under which they are hashed.
struct Cells(Vec<(String, usize)>);

impl Cells {
    fn new(selection: &Selection, columns: Vec<usize>) -> Self {
        let made = (!selection.is_source_rows()).then(|| selection.fields());
        let field =
            |column: usize| made.as_ref().map_or_else(|| selection.scope.table.field(column), |all| &all[column]);
        let mut cells: Vec<_> = columns.into_iter().map(|at| (field(at).name.trim().to_lowercase(), at)).collect();
        cells.sort_by(|a, b| (&a.0, &field(a.1).name).cmp(&(&b.0, &field(b.1).name)));
        cells.dedup();
        Self(cells)
    }
}

/// Gives rows their identities.
pub struct Identifying {
    key: Cells,
    /// All but the computed fields.
    whole: Cells,
}

impl Identifying {
    pub fn new(selection: &Selection) -> Self {
        let whole = Cells::new(selection, (0..selection.exported_columns()).collect());
        Self { key: Cells::new(selection, selection.key()), whole }
    }

    pub fn identity(&self, row: &Row) -> RowHash {
        let mut written = AsWritten::default();
        let (mut bytes, mut spelling) = (Vec::with_capacity(256), String::new());
        put(&mut bytes, &["row"]);
        let is_filled = |(_, column): &&(String, usize)| !row.cells[*column].is_null();
        let cells = if self.key.0.iter().any(|cell| is_filled(&cell)) { &self.key } else { &self.whole };
        for (name, column) in cells.0.iter().filter(is_filled) {
            put(&mut bytes, &[name, spell(&row.cells[*column], &mut spelling)]);
            written.add(name, &row.cells[*column]);
        }
        written.with_fingerprint(hash(&bytes))
    }
}

/// The part of a Record anomaly's fingerprint that belongs to its check.
struct Violation {
    check: String,
    cells: Cells,
    behind: Cells,
    highlight: Highlight,
    /// A diff marks the fields that have changed in any row, so its unmarked NULLs must not count.
    is_diff: bool,
}

impl Violation {
    fn new(check: &str, selection: &Selection, highlight: &Highlight) -> Self {
        let cells = Cells::new(selection, highlight.columns());
        let behind = Cells::new(selection, highlight.columns_behind(selection));
        Self {
            check: check.to_owned(),
            cells,
            behind,
            highlight: highlight.clone(),
            is_diff: selection.diff().is_some(),
        }
    }

    fn of(&self, row: &Row, identity: RowHash) -> RowHash {
        let mut written = AsWritten::default();
        if let Some(spelling) = identity.spelling {
            written.add_all(spelling);
        }
        let (mut bytes, mut spelling) = (Vec::with_capacity(256), String::new());
        put(&mut bytes, &["record", &self.check, &to_text(identity.fingerprint)]);
        for (name, column) in &self.cells.0 {
            match &row.cells[*column] {
                _ if self.is_diff && !self.highlight.marks(*column, &row.cells) => {}
                Value::Null => put(&mut bytes, &["null", name]),
                _ if !self.highlight.marks(*column, &row.cells) => {}
                cell => {
                    put(&mut bytes, &["cell", name, spell(cell, &mut spelling)]);
                    written.add(name, cell);
                }
            }
        }
        let circumstances = self.highlight.circumstances.as_ref().and_then(|circumstances| {
            let cells = of_values(circumstances.columns.iter().map(|column| &row.cells[*column]));
            circumstances.by_cells.get(&cells).copied().or(circumstances.of_others)
        });
        // A stray word elsewhere changes which cells have a spelling, and must not hide that these have changed.
        if !self.behind.0.is_empty() || circumstances.is_some() {
            written.names.clear();
        }
        for (name, column) in &self.behind.0 {
            let cell = &row.cells[*column];
            put(&mut written.names, &["behind", name]);
            put(&mut written.texts, &[if cell.is_null() { "null" } else { "cell" }, spell(cell, &mut spelling)]);
        }
        if let Some(digest) = circumstances {
            put(&mut written.names, &["circumstances"]);
            put(&mut written.texts, &[&to_text(digest)]);
        }
        written.with_fingerprint(hash(&bytes))
    }
}

fn put(bytes: &mut Vec<u8>, words: &[&str]) {
    for word in words {
        bytes.extend((word.len() as u64).to_le_bytes());
        bytes.extend(word.as_bytes());
    }
}

fn hash(bytes: &[u8]) -> u64 {
    blake3::hash(bytes).as_bytes()[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Numbers in plain digits without trailing zeros, and a timestamp at midnight as its date. It does not use `Display`,
/// which is for people and free to change.
fn spell<'a>(value: &'a Value, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    // Writing to a string can't fail.
    let _ = match value {
        Value::Masked(value) => return spell(value, buffer),
        Value::Nested(text) => return text,
        Value::Text(text) => match typed(text) {
            Some(value) => write!(buffer, "{}", spell(&value, &mut String::new())),
            None => return text,
        },
        Value::Null => Ok(()),
        Value::Boolean(flag) => write!(buffer, "{flag}"),
        Value::Integer(number) => write!(buffer, "{number}"),
        Value::Decimal(decimal) => write!(buffer, "{}", decimal.reduced()),
        // Adding zero turns -0.0 into 0.0.
        Value::Float(number) => write!(buffer, "{}", number + 0.0),
        Value::Date(days) => spell_moment(value, (*days).into(), buffer),
        Value::Timestamp(micros) => spell_moment(value, *micros, buffer),
        Value::Time(micros) => spell_clock(*micros, buffer),
        Value::Binary(bytes) => bytes.iter().try_for_each(|byte| write!(buffer, "{byte:02x}")),
    };
    buffer
}

/// What text would be read as, had no stray word kept its column text: `1.50`, `True` or `2025-01-01T10:00:00Z`.
fn typed(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    match unsigned {
        [b't' | b'T' | b'f' | b'F', ..] if text.len() <= 5 => {
            text.to_ascii_lowercase().parse().ok().map(Value::Boolean)
        }
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', ..] => {
            let text = format!("{} {}", text.get(..10)?, text.get(11..)?);
            let plain = NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f").map(|at| at.and_utc());
            let zoned = || DateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f%#z").map(|at| at.to_utc());
            Some(Value::Timestamp(plain.or_else(|_| zoned()).ok()?.timestamp_micros()))
        }
        [b'0', b'.', ..] | [b'1'..=b'9', ..] if unsigned.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.')) => {
            Decimal::parse(text).map(Value::Decimal)
        }
        _ => None,
    }
}

fn spell_moment(value: &Value, raw: i64, buffer: &mut String) -> std::fmt::Result {
    let Some(moment) = value.as_datetime() else { return write!(buffer, "@{raw}") };
    write!(buffer, "{}", moment.date())?;
    match moment.and_utc().timestamp_micros().rem_euclid(MICROS_PER_DAY) {
        0 => Ok(()),
        micros => {
            buffer.push(' ');
            spell_clock(micros, buffer)
        }
    }
}

fn spell_clock(micros: i64, buffer: &mut String) -> std::fmt::Result {
    let (seconds, fraction) = (micros / MICROS_PER_SECOND, micros % MICROS_PER_SECOND);
    write!(buffer, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    if fraction == 0 { Ok(()) } else { write!(buffer, ".{fraction:06}") }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::plan::{Field, Origin, Rows, Scope, Table};

    fn print(cells: &[(&str, Value)], key: &[usize], violating: &[usize]) -> String {
        let table = Table {
            inspector: Default::default(),
            public: Default::default(),
            name: "t".into(),
            origin: Origin::Named("t".into()),
            fields: cells.iter().map(|(name, cell)| Field::new(*name, cell.ty())).collect(),
            computed: Vec::new(),
            filter: None,
            key: key.to_vec(),
        };
        let selection = Selection::new(Scope::whole(&Arc::new(table)), Rows::All);
        let row = Row { place: None, cells: cells.iter().map(|(_, cell)| cell.clone()).collect() };
        to_text(RowHasher::new("reachable", &selection, &Highlight::of_columns(violating.to_vec())).number(&row))
    }

    fn text(text: &str) -> Value {
        Value::Text(text.into())
    }

    #[test]
    fn fingerprints_keep_their_values() {
        assert_eq!(of_shape("reachable"), "4b7495afac482c1e");
        assert_eq!(of_breach(&Breach::High), "122c9276548fadd3");
        assert_eq!(of_breach(&Breach::MissingColumn("Note".into())), "7870f9d25ed7336f");
        let cells = [("id", Value::Integer(17)), ("email", Value::Null), ("name", text("Zoë"))];
        assert_eq!(print(&cells, &[0], &[1]), "26a860416df2627d");
        assert_eq!(print(&cells, &[], &[2]), "8be43c36a6f4ccb3");
    }

    #[test]
    fn values_keep_their_spellings() {
        for (value, spelling) in [
            (Value::Boolean(true), "true"),
            (Value::Float(-0.0), "0"),
            (Value::Float(1e21), "1000000000000000000000"),
            (Value::Float(0.1), "0.1"),
            (Value::Float(f64::NAN), "NaN"),
            (Value::Float(f64::NEG_INFINITY), "-inf"),
            (Value::Decimal(Decimal::parse("-12.500").unwrap()), "-12.5"),
            (Value::Date(20_000), "2024-10-04"),
            (Value::Date(i32::MAX), "@2147483647"),
            (Value::Timestamp(20_000 * MICROS_PER_DAY), "2024-10-04"),
            (Value::Timestamp(-1), "1969-12-31 23:59:59.999999"),
            (Value::Time(3_661_000_000), "01:01:01"),
            (Value::Binary(vec![0, 255]), "00ff"),
            (text("-1.50"), "-1.5"),
            (text("0.0"), "0"),
            (text("01.50"), "01.50"),
            (text("1.2.0"), "1.2.0"),
            (text("12e3"), "12e3"),
            (text("True"), "true"),
            (text("Tree"), "Tree"),
            (text("2025-01-01T10:00:00Z"), "2025-01-01 10:00:00"),
            (text("2025-01-01 01:00:00.000+01"), "2025-01-01"),
            (text("2025-01-01 or so"), "2025-01-01 or so"),
        ] {
            assert_eq!(spell(&value, &mut String::new()), spelling);
        }
    }

    #[test]
    fn a_drifting_type_changes_nothing() {
        let whole = print(&[("n", Value::Integer(5))], &[], &[0]);
        for drifted in [Value::Float(5.0), Value::Decimal(Decimal::parse("5.00").unwrap()), text("5")] {
            assert_eq!(print(&[("n", drifted)], &[], &[0]), whole);
        }
    }

    #[test]
    fn column_order_letter_case_and_new_empty_columns_change_nothing() {
        assert_eq!(
            print(&[("a", text("x")), ("b", text("y"))], &[], &[1]),
            print(&[("B", text("y")), ("new", Value::Null), ("A ", text("x"))], &[], &[0]),
        );
    }

    #[test]
    fn with_a_key_only_the_key_and_the_violating_cells_count() {
        let row = |id, bad, other| print(&[("id", text(id)), ("bad", text(bad)), ("other", text(other))], &[0], &[1]);
        assert_eq!(row("1", "x", "a"), row("1", "x", "b"));
        assert_ne!(row("1", "x", "a"), row("2", "x", "a"));
        assert_ne!(row("1", "x", "a"), row("1", "y", "a"));
    }

    #[test]
    fn look_alikes_differ() {
        let prints =
            [Value::Null, text(""), text("NULL"), text("007"), text("7")].map(|v| print(&[("a", v)], &[], &[0]));
        assert_eq!(prints.iter().collect::<std::collections::HashSet<_>>().len(), prints.len());
        let split = |a, b| print(&[("a", text(a)), ("b", text(b))], &[], &[]);
        assert_ne!(split("xy", "z"), split("x", "yz"));
    }
}
