//! What the names of columns and datasets hint at.

use std::collections::HashSet;

/// In lower case, split at punctuation and at capitals: `orderID` and `Order id` are alike.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for character in name.chars() {
        if after_lower && character.is_uppercase() || !character.is_alphanumeric() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase().filter(|character| character.is_alphanumeric()));
        after_lower = character.is_lowercase();
    }
    spaced.split_whitespace().map(String::from).collect()
}

pub fn slug(name: &str) -> String {
    words(name).join("_")
}

/// The name, with a number after it if it is taken.
pub fn unused(name: String, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or(name)
}

pub fn singular(word: &str) -> String {
    match (word.strip_suffix("ies"), word.strip_suffix("es"), word.strip_suffix('s')) {
        (Some(stem), ..) => format!("{stem}y"),
        (_, Some(stem), _) if stem.ends_with(['s', 'x']) || stem.ends_with("ch") || stem.ends_with("sh") => {
            stem.to_owned()
        }
        (.., Some(stem)) if !stem.ends_with('s') => stem.to_owned(),
        _ => word.to_owned(),
    }
}

/// A column's name in the suite's SQL.
pub fn in_sql(name: &str) -> String {
    // Keywords have no underscore, but for these.
    let is_plain = name.contains('_')
        && !name.starts_with("current_")
        && !name.ends_with("_user")
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.chars().all(|character| matches!(character, 'a'..='z' | '0'..='9' | '_'));
    if is_plain { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_words_however_they_are_written() {
        assert_eq!(
            [slug("orderID"), slug("Order  id"), slug("Body Mass (g)")],
            ["order_id", "order_id", "body_mass_g"]
        );
        assert_eq!(
            ["countries", "addresses", "orders", "class"].map(singular),
            ["country", "address", "order", "class"]
        );
    }
}
