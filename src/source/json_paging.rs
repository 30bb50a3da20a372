//! Tells from the keys beside an answer's records whether it is only one page of them.

use super::names::quoted;

/// Underscores don't count in any of these.
const NEXT_PAGE: [&str; 9] = [
    "next",
    "nextpage",
    "nextcursor",
    "nextpagetoken",
    "nexttoken",
    "nextlink",
    "odatanextlink",
    "nextrecordsurl",
    "continuationtoken",
];
/// Where an answer says how large it is, other than in its outer object.
const ABOUT_PAGES: [&str; 7] = ["meta", "_meta", "metadata", "pagination", "paging", "page", "hits"];
const PAGE_COUNTS: [&str; 3] = ["totalpages", "nbpages", "lastpage"];
const RECORD_COUNTS: [&str; 7] =
    ["totalcount", "totalresults", "totalelements", "totalrecords", "totalrows", "nbhits", "odatacount"];
/// Beside one of these, a bare `total` counts records, and not money.
const PAGE_PLACES: [&str; 9] =
    ["page", "perpage", "pagesize", "limit", "offset", "skip", "startat", "maxresults", "took"];

#[derive(Default)]
pub struct Paging {
    /// The way to the key which says that there is another page.
    next_page: Option<Vec<String>>,
    /// The ways to the objects which say that none follows, whatever cursor they hold.
    on_last_page: Vec<Vec<String>>,
    /// The keys that may give the number of all records, each with its value and whether it surely does.
    totals: Vec<(String, u64, bool)>,
    has_page_place: bool,
    page_count: u64,
    /// Whether it points to a next page, and does not only count them.
    points_on: bool,
    /// Whether it says outright that another follows.
    says_more: bool,
}

pub fn is_among(key: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(key))
}

impl Paging {
    /// For the keys that lead to a plain value outside the records, other than `null`.
    pub fn note(&mut self, keys: &[String], value: &[u8]) {
        let key = keys[keys.len() - 1].replace(['_', '@', '.'], "");
        let says_whether =
            is_among(&key, &["more", "hasmore", "hasnext", "hasnextpage", "istruncated", "exceededtransferlimit"]);
        let number = str::from_utf8(value).ok().and_then(|text| text.trim_matches('"').parse::<u64>().ok());
        let number = number.filter(|_| keys.len() == 1 || is_among(&keys[0], &ABOUT_PAGES));
        let is_total = is_among(&key, &["total", "count", "totalitems"]) || keys == ["hits", "total", "value"];
        if let Some(number) = number.filter(|_| is_total || is_among(&key, &RECORD_COUNTS)) {
            self.totals.push((keys.join("."), number, !is_total));
        }
        self.has_page_place |= is_among(&key, &PAGE_PLACES) && number.is_some();
        let counts_pages = is_among(&key, &PAGE_COUNTS) || key == "pages" && keys.len() > 1;
        let is_cursor = keys[0] == "LastEvaluatedKey"
            || keys == ["paging", "next", "after"]
            || keys == ["offset"] && value.starts_with(b"\"itr");
        let is_not_last = is_among(&key, &["islast", "islastpage"]) && value == b"false";
        let has_others = counts_pages && number > Some(1) || is_cursor || is_not_last;
        self.page_count = self.page_count.max(number.filter(|_| counts_pages).unwrap_or(0));
        match value {
            b"false" if !is_not_last => {
                let depth = if is_among(&keys[0], &ABOUT_PAGES) { 0 } else { keys.len() - 1 };
                self.on_last_page.extend(says_whether.then(|| keys[..depth].to_vec()));
            }
            b"true" if is_among(&key, &["islast", "islastpage"]) => self.on_last_page.push(Vec::new()),
            b"\"\"" | b"0" | b"-1" => {}
            _ if has_others || says_whether && value == b"true" || is_among(&key, &NEXT_PAGE) => {
                self.says_more |= says_whether || is_not_last;
                self.points_on |= !counts_pages;
                self.next_page = Some(keys.to_vec())
            }
            _ => {}
        }
    }

    pub fn other_pages(&self) -> Option<String> {
        let keys = self.next_page.as_ref().filter(|keys| !self.on_last_page.iter().any(|own| keys.starts_with(own)))?;
        Some(format!(
            "its key {} says that it is one of several pages; check a folder of them all, or set read.records",
            quoted(&keys.join("."))
        ))
    }

    /// How many pages it says that there are, and whether it says that one follows it.
    pub fn place(&self) -> (u64, bool) {
        (self.page_count, (self.says_more || self.points_on && self.page_count == 0) && self.other_pages().is_some())
    }

    pub fn other_records(&self, rows: u64) -> Option<String> {
        let (key, ..) =
            self.totals.iter().find(|(_, total, is_sure)| *total > rows && (*is_sure || self.has_page_place))?;
        Some(format!(
            "its key {} counts more records than it has; check a folder of all the pages, or set read.records",
            quoted(key)
        ))
    }
}
