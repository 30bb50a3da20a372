//! Text as YAML scalars that read back unchanged, in block and flow context alike.

use std::fmt::Write;

use crate::text::{printable, symbol_for};

/// Words that some YAML reader takes for a boolean or a null, and the merge key.
const RESERVED: [&str; 10] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null", "<<"];

/// Bare where that is safe, else in quotes. It is always one line, and always text: `12` and `no` are quoted.
pub fn scalar(text: &str) -> String {
    let bare = text.starts_with(|first: char| first.is_alphabetic() || matches!(first, '_' | '/'))
        || text.starts_with("../")
        || text.starts_with("./");
    let bare = bare
        && !text.ends_with(' ')
        && text.chars().all(|character| character.is_alphanumeric() || "_-./ +".contains(character))
        && !RESERVED.contains(&text.to_lowercase().as_str());
    let needs_escape = |character| symbol_for(character).is_some() || matches!(character, '\u{fffe}' | '\u{ffff}');
    if bare {
        return text.to_owned();
    }
    if !text.contains(needs_escape) && (!text.contains('\'') || text.contains(['"', '\\'])) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if needs_escape(character) => _ = write!(quoted, "\\u{:04x}", character as u32),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// `# text`, on one line whatever the text holds.
pub fn comment(text: &str) -> String {
    format!("# {}", printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn quotes_only_what_needs_it() {
        assert_eq!(
            ["order id", "NO", "02", "a: b", "it's", "a\tb"].map(scalar).join(", "),
            r#"order id, 'NO', '02', 'a: b', "it's", "a\tb""#
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn any_text_reads_back(text in "(?s).{0,6}|[ -~\n\u{85}\u{ffff}]{0,6}") {
            let document = format!("a: {} {}\nb: [{}]", scalar(&text), comment(&text), scalar(&text));
            let read: serde_yaml::Value = serde_yaml::from_str(&document).unwrap();
            prop_assert_eq!(read["a"].as_str(), Some(text.as_str()));
            prop_assert_eq!(read["b"][0].as_str(), Some(text.as_str()));
        }
    }
}
