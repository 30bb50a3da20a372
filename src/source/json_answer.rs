//! Tells where the records are in a JSON file of one object, and whether it is a server's answer that has none.

use std::ops::Range;

use super::delimited::{JsonColumn, JsonDetails};
use super::json_paging::{Paging, is_among};
use super::names::quoted;

/// What wrappers call their records, and records seldom call a list of their own.
const USUAL_KEYS: [&str; 9] =
    ["data", "results", "records", "rows", "value", "features", "hits", "entries", "documents"];
/// What an API calls its reasons for not answering.
const COMPLAINTS: [&str; 6] = ["error", "errors", "errorcode", "error_code", "errormessage", "error_message"];
/// Records have these too, so they are complaints only with nothing beside them but a status.
const REMARKS: [&str; 3] = ["message", "detail", "details"];
const STATUSES: [&str; 5] = ["code", "status", "statuscode", "success", "ok"];
/// What it calls the lists that stand beside its records.
const ASIDES: [&str; 4] = ["links", "_links", "meta", "warnings"];
/// What says where a page of an answer stands among the others. Underscores don't count.
const PAGING: [&str; 9] =
    ["page", "perpage", "totalpages", "next", "nextpage", "nextcursor", "nextpagetoken", "hasmore", "pagination"];
/// An answer has few keys, where a record may have many.
pub const MOST_KEYS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    /// There is `null` in place of a list.
    Null,
    Nothing,
    Objects,
    Lists,
    Texts,
    Others,
}

pub struct List {
    pub keys: Vec<String>,
    pub bytes: Range<u64>,
    /// Going by its first element.
    pub holds: Holds,
}

/// The lists in an object, at any depth of objects.
#[derive(Default)]
pub struct Outline {
    pub lists: Vec<List>,
    /// The outer object's first keys, up to one more than [`MOST_KEYS`].
    pub keys: Vec<String>,
    /// Whether the outer object has an `id`, as a record has and a wrapper has not.
    pub has_id: bool,
    pub paging: Paging,
    /// The way to a plain value that says that the request failed.
    refusal: Option<String>,
}

fn is_complaint<'k>(key: &str, mut outer_keys: impl Iterator<Item = &'k String>) -> bool {
    is_among(key, &COMPLAINTS)
        || is_among(key, &REMARKS) && outer_keys.all(|own| is_among(own, &REMARKS) || is_among(own, &STATUSES))
}

impl List {
    pub fn name(&self) -> String {
        self.keys.join(".")
    }

    fn is_called(&self, words: &[&str]) -> bool {
        self.keys.last().is_some_and(|key| is_among(key, words))
    }

    fn is_answer(&self, is_alone: bool) -> bool {
        self.is_called(&USUAL_KEYS) || is_alone && self.is_called(&["items"])
    }

    fn is_aside(&self) -> bool {
        self.keys.iter().any(|key| is_among(key, &ASIDES))
    }
}

impl Outline {
    /// For the keys that lead to a plain value outside the records, other than `null`, and that value's start.
    pub fn note(&mut self, keys: &[String], value: &[u8]) {
        self.paging.note(keys, value);
        let is_refusal = match value.to_ascii_lowercase().as_slice() {
            b"false" => is_among(&keys[0], &["success", "ok"]),
            b"\"error\"" | b"\"fail\"" | b"\"failed\"" => is_among(&keys[0], &STATUSES),
            b"\"\"" | b"0" | b"\"0\"" | b"\"ok\"" | b"\"none\"" | b"\"success" => false,
            _ => is_among(&keys[0], &COMPLAINTS),
        };
        self.refusal = self.refusal.take().or_else(|| is_refusal.then(|| keys.join(".")));
    }

    fn has_answer(&self, holds: Holds, is_alone: bool) -> bool {
        self.lists.iter().any(|list| list.holds == holds && list.is_answer(is_alone))
    }

    /// Taken for one row, or for its links or errors, an empty answer would pass a check on the number of rows.
    fn is_empty_answer(&self, is_alone: bool) -> bool {
        self.has_answer(Holds::Nothing, is_alone) && !self.has_answer(Holds::Objects, is_alone)
    }

    fn is_complaint(&self, list: &List) -> bool {
        let is_only_details = matches!(&self.keys[..], [only] if only == "details");
        !is_only_details && is_complaint(&list.keys[0], self.keys.iter())
            || list.keys.iter().any(|key| is_among(key, &COMPLAINTS))
    }

    fn candidates(&self, is_alone: bool) -> Vec<&List> {
        let is_empty = self.is_empty_answer(is_alone);
        let is_candidate = |list: &&List| match is_empty {
            true => list.holds == Holds::Nothing && list.is_answer(is_alone),
            false => list.holds == Holds::Objects,
        };
        self.lists.iter().filter(is_candidate).collect()
    }

    /// Its only list of objects. One of several files may as well be a single record, so there it needs a usual name.
    pub fn records(&self, is_alone: bool) -> Option<&List> {
        match self.candidates(is_alone)[..] {
            [list] if is_alone || list.is_called(&USUAL_KEYS) => Some(list),
            _ => None,
        }
    }

    pub fn caveats(&self, is_alone: bool) -> impl Iterator<Item = String> {
        let table = self.lists.iter().find(|list| list.holds == Holds::Lists && list.is_called(&USUAL_KEYS));
        let table = table.filter(|_| is_alone && !self.has_answer(Holds::Objects, is_alone)).map(|list| {
            format!("{} is a list of lists, whose rows were not read; write each as an object", quoted(&list.name()))
        });
        let is_answer = is_alone && !self.has_id && self.records(is_alone).is_some();
        let page = self.paging.other_pages().filter(|_| is_answer);
        table.into_iter().chain(self.lack_of_records(is_alone)).chain(page)
    }

    /// For a file that is a whole dataset, once its records are counted.
    pub fn lack_of_pages(&self, rows: u64) -> Option<String> {
        self.paging.other_records(rows).filter(|_| !self.has_id)
    }

    fn lack_of_records(&self, is_alone: bool) -> Option<String> {
        let candidates = self.candidates(is_alone);
        let has_none = !self.has_id && candidates.iter().all(|list| self.is_complaint(list) || list.is_aside());
        let is_absent = |list: &&List| match list.holds {
            Holds::Null => list.is_answer(is_alone) && !list.is_called(&["value"]),
            holds => holds == Holds::Nothing,
        };
        let absent = self.lists.iter().find(is_absent);
        let absent = absent.filter(|list| is_alone || list.holds == Holds::Null && list.keys.len() == 1);
        if let Some(absent) = absent.filter(|_| has_none) {
            return Some(format!(
                "it is one object with nothing in {}, so it may be an answer without records; \
                 set read.records to the list that holds them, or to none",
                quoted(&absent.name())
            ));
        }
        if let Some(key) = self.refusal.as_ref().filter(|_| self.is_empty_answer(is_alone) && !self.has_id) {
            return Some(format!(
                "it has no records, and its key {} says that the request failed; fetch it again, or set read.records",
                quoted(key)
            ));
        }
        let mut filled = self.lists.iter().filter(|list| matches!(list.holds, Holds::Objects | Holds::Texts));
        let complaint = filled.find(|list| self.is_complaint(list));
        let other = match self.is_empty_answer(is_alone) {
            true => complaint,
            false => candidates.first().filter(|_| is_alone && has_none).map(|first| complaint.unwrap_or(first)),
        };
        Some(format!(
            "it may be an answer without records, and has {}; fetch it again, or name that list in read.records",
            quoted(&other?.name())
        ))
    }
}

/// For a file of one record after another, by its end. A download that broke off may have kept the server's answer.
pub fn doubt_about_end(tail: &[u8], details: &JsonDetails) -> Option<String> {
    let line = tail.trim_ascii_end().rsplit(|byte| *byte == b'\n').next()?;
    let last: serde_json::Map<String, serde_json::Value> = serde_json::from_slice(line).ok()?;
    let is_about_failure = |key: &String| [&COMPLAINTS[..], &REMARKS, &STATUSES].iter().any(|own| is_among(key, own));
    let is_unlike_the_first = !is_about_failure(details.keys.first()?) && last.keys().all(is_about_failure);
    let (key, _) = last.iter().find(|(key, value)| is_complaint(key, last.keys()) && !value.is_null())?;
    is_unlike_the_first.then(|| {
        format!(
            "its last record has little but the key {}, so the export may have stopped early; export it again, or set \
             read.records to none if that is a row",
            quoted(key)
        )
    })
}

/// For a file of one object that was read as a row. A download that was refused often leaves the server's answer.
pub fn doubt_about_row(details: &JsonDetails, is_alone: bool) -> Option<String> {
    let columns = || details.keys.iter().zip(&details.columns).filter(|_| details.keys.len() <= MOST_KEYS);
    let has_id = details.keys.iter().any(|key| is_among(key, &["id"]));
    let is_filled = |own: &JsonColumn| own.has_scalars && !own.has_bare || own.has_nested;
    let is_refusal = |key: &str, own: &JsonColumn| {
        is_filled(own) && is_complaint(key, details.keys.iter())
            || !has_id && own.has_false && is_among(key, &["success", "ok"])
    };
    // In a record, `page` is a web page's address.
    let is_paging = |key: &str, own: &JsonColumn| {
        is_among(&key.replace('_', ""), &PAGING) && (key != "page" || own.has_bare)
            || own.has_false && is_among(&key.replace('_', ""), &["total", "count", "totalcount"])
    };
    let holds_more = !has_id && details.columns.iter().any(|own| own.has_nested);
    let is_wrapper = |key: &str, own: &JsonColumn| {
        holds_more && (is_paging(key, own) || is_alone && own.has_nested && is_among(key, &["data", "results"]))
    };
    if let Some((key, _)) = columns().find(|(key, own)| is_alone && is_refusal(key, own)) {
        Some(format!(
            "it is one object with the key {}, and may be a server's refusal; if it is a row, set read.records to none",
            quoted(key)
        ))
    } else if let Some((key, _)) = columns().find(|(key, own)| is_wrapper(key, own)) {
        Some(format!(
            "it is one object with the key {}, and may be a page of an answer; set read.records to the list that \
             holds the records, or to none",
            quoted(key)
        ))
    } else {
        None
    }
}
