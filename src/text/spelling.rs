//! Suggestions for a misspelled name.

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&word, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness >= 0.78)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, candidate)| candidate)
}

/// The help for an unknown name: the nearest valid one, else the first few of them.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 16;
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(word, candidates.iter().copied()) {
        Some(name) => format!("did you mean '{name}'?"),
        None if candidates.is_empty() => "there are none".to_owned(),
        None if candidates.len() > LISTED => format!("expected one of {}, ...", candidates[..LISTED].join(", ")),
        None => format!("expected one of {}", candidates.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_the_nearest_name_or_lists_them() {
        assert_eq!(suggestion("emial", ["id", "email"]), "did you mean 'email'?");
        assert_eq!(suggestion("zzz", ["id", "email"]), "expected one of id, email");
    }
}
