//! A share of some rows, for a person.

/// `93%`. Only none is `0%`, and only all is `100%`.
pub fn percent(part: u64, whole: u64) -> String {
    let share = 100.0 * part as f64 / whole.max(1) as f64;
    match share {
        _ if part == 0 => "0%".to_owned(),
        _ if part >= whole => "100%".to_owned(),
        ..0.1 => "<0.1%".to_owned(),
        ..0.95 => format!("{share:.1}%"),
        99.0.. => format!("{}%", (share * 10.0).floor() / 10.0),
        _ => format!("{share:.0}%"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_share_is_never_rounded_to_none_or_all() {
        let shown = [0, 1, 40, 800, 9_300, 9_900, 9_999, 10_000].map(|part| super::percent(part, 10_000));
        assert_eq!(shown, ["0%", "<0.1%", "0.4%", "8%", "93%", "99%", "99.9%", "100%"]);
    }
}
