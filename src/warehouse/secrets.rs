//! A connection's settings with the environment filled in, and the scrubbing that keeps them out of messages.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::error::{Result, fail};
use crate::plan::Connection;

const MASK: &str = "***";
/// Hiding anything shorter would riddle a message, and is done only for what is known to be a password.
const SHORTEST_PIECE: usize = 4;
const SECRET_NAME: &str = r"[\w.-]*(?:pass|pwd|secret|token|key|credential|auth(?:orization|$))[\w.-]*";

static IS_SECRET: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i)^{SECRET_NAME}$")));
/// The value in `password=value` or `password='a value'`.
static PAIR: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i){SECRET_NAME}\s*=\s*(?:'((?:\\.|[^'])*)'|([^\s&;]+))")));

#[derive(Clone)]
pub struct Settings {
    pub uri: Option<String>,
    pub options: Vec<(String, String)>,
}

/// Texts to hide, the longest first, each with what is shown in its place.
#[derive(Default)]
pub struct Secrets(Vec<(String, String)>);

/// The place that a connection reaches, without its secrets, so that it stays the same when one is replaced. It is
/// empty if a variable is not set.
pub fn address(connection: &Connection) -> String {
    resolve(connection, |name| std::env::var(name).ok())
        .map_or(String::new(), |(settings, _)| settings.address(connection.driver))
}

/// The connection with each password that is written out replaced by a variable, and the names of those variables.
pub fn with_variables_for_secrets(connection: &Connection) -> (Connection, Vec<String>) {
    let (mut safe, mut names) = (connection.clone(), Vec::new());
    let stem = connection.name.to_uppercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    let uri = safe.uri.iter_mut().map(|uri| (false, uri));
    for (is_secret, text) in uri.chain(safe.options.iter_mut().map(|(name, value)| (IS_SECRET.is_match(name), value))) {
        let whole = (is_secret && !["true", "false"].contains(&text.as_str())).then_some(0..text.len());
        let mut secrets = whole.map_or_else(|| passwords(text), |whole| Vec::from_iter([whole]));
        secrets.retain(|secret| !secret.is_empty() && !text[secret.clone()].contains("${"));
        secrets.sort_by_key(|secret| secret.start);
        secrets.dedup_by(|later, earlier| later.start < earlier.end);
        for secret in secrets.into_iter().rev() {
            names.push(format!(
                "{stem}_PASSWORD{}",
                if names.is_empty() { String::new() } else { format!("_{}", names.len() + 1) }
            ));
            text.replace_range(secret, &format!("${{{}}}", names[names.len() - 1]));
        }
    }
    (safe, names)
}

pub fn resolve(connection: &Connection, read: impl Fn(&str) -> Option<String>) -> Result<(Settings, Secrets)> {
    let mut secrets = Secrets::default();
    let uri = connection.uri.as_deref().map(|uri| secrets.filled(uri, &read)).transpose()?;
    uri.iter().for_each(|uri| secrets.find_in(uri));
    let mut options = Vec::new();
    for (name, value) in &connection.options {
        let value = secrets.filled(value, &read)?;
        if IS_SECRET.is_match(name) && !["true", "false"].contains(&value.as_str()) {
            secrets.add(&value);
        } else {
            secrets.find_in(&value);
        }
        options.push((name.clone(), value));
    }
    secrets.0.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
    Ok((Settings { uri, options }, secrets))
}

impl Secrets {
    pub fn scrub(&self, message: &str) -> String {
        let (mut scrubbed, mut rest) = (String::new(), message);
        while let Some(next) = rest.chars().next() {
            let found = self.0.iter().find(|(secret, _)| rest.starts_with(secret));
            scrubbed.push_str(found.map_or(&rest[..next.len_utf8()], |(_, shown)| shown));
            rest = &rest[found.map_or(next.len_utf8(), |(secret, _)| secret.len())..];
        }
        scrubbed
    }

    /// Whatever comes from the environment may be a secret, and is shown by its variable's name.
    fn filled(&mut self, text: &str, read: impl Fn(&str) -> Option<String>) -> Result<String> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                filled.extend([before, "${"]);
                rest = after;
                continue;
            }
            let is_name =
                |name: &str| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
            let Some((name, after)) = after.split_once('}').filter(|(name, _)| is_name(name)) else {
                fail!(
                    "a ${{ in its settings is not followed by a variable's name and }}",
                    help = "write $${{ for a literal one"
                );
            };
            let Some(value) = read(name) else {
                fail!("the environment variable {name} is not set", help = "export it first")
            };
            filled.extend([before, &value]);
            if value.len() >= SHORTEST_PIECE {
                self.0.push((value, format!("${{{name}}}")));
            }
            rest = after;
        }
        Ok(filled + rest)
    }

    fn find_in(&mut self, uri: &str) {
        passwords(uri).into_iter().for_each(|password| self.add(&uri[password]));
    }

    /// A driver may repeat a secret decoded, escaped, or cut at a character that it took for a separator.
    fn add(&mut self, secret: &str) {
        for form in [secret.to_owned(), percent_decoded(secret)] {
            let pieces = form.split(|it: char| it.is_whitespace() || "@/:?#&%=\"'\\".contains(it));
            let pieces = pieces.filter(|piece| piece.len() >= SHORTEST_PIECE - 1).chain([form.as_str()]);
            self.0.extend(pieces.filter(|piece| !piece.is_empty()).map(|piece| (piece.to_owned(), MASK.to_owned())));
        }
    }
}

impl Settings {
    fn address(&self, driver: &str) -> String {
        let public = |text: &str| {
            // An `@` in a parameter would make all that lies between the port and it look like a password.
            let is_in_query = |at: usize| text[..at].split_once('?').is_some_and(|(_, query)| query.contains('='));
            let mut hidden = passwords(text);
            hidden.retain(|password| !(text[password.end..].starts_with('@') && is_in_query(password.end)));
            hidden.extend(text.find('?').map(|query| passwords(&text[..query])).unwrap_or_default());
            let kept = text.char_indices().filter(|(at, _)| !hidden.iter().any(|password| password.contains(at)));
            kept.map(|(_, character)| character).collect::<String>()
        };
        let options = self.options.iter().filter(|(name, _)| !IS_SECRET.is_match(name));
        let mut parts: Vec<String> = options.map(|(name, value)| format!("{name}={}", public(value))).collect();
        parts.sort();
        let uri = self.uri.as_deref().unwrap_or_default();
        let file = (driver == "duckdb").then(|| std::fs::canonicalize(uri).ok()).flatten();
        let place = file.map_or_else(|| public(uri), |file| file.display().to_string());
        format!("{driver} {place} {}", parts.join(" "))
    }
}

/// Where a URI or a list of `name=value` pairs has its passwords.
fn passwords(uri: &str) -> Vec<Range<usize>> {
    let start = uri.find("://").map_or(0, |scheme| scheme + "://".len());
    let login =
        uri[start..].rsplit_once('@').and_then(|(login, _)| Some(start + login.find(':')? + 1..start + login.len()));
    let pairs = PAIR.captures_iter(uri).filter_map(|pair| pair.get(1).or(pair.get(2)));
    login.into_iter().chain(pairs.map(|value| value.range())).collect()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Dialect;

    fn resolved(uri: &str, options: &[(&str, &str)]) -> Result<(Settings, Secrets)> {
        let connection = Connection {
            name: "prod".to_owned(),
            driver: "postgresql",
            dialect: Dialect::Postgres,
            uri: Some(uri.to_owned()),
            options: options.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect(),
            timeout: std::time::Duration::from_secs(1),
            max_bytes_billed: None,
        };
        resolve(&connection, |name| (name == "URI").then(|| "postgresql://ann:h%40nter2@db/shop".to_owned()))
    }

    fn scrubbed(uri: &str, message: &str) -> String {
        resolved(uri, &[("adbc.x.auth_token", "t0ken"), ("adbc.x.db", "shop")]).unwrap().1.scrub(message)
    }

    #[test]
    fn variables_are_filled_in_and_shown_by_name() {
        let (settings, secrets) = resolved("${URI}?a=$${b}", &[]).unwrap();
        assert_eq!(settings.uri.unwrap(), "postgresql://ann:h%40nter2@db/shop?a=${b}");
        assert_eq!(secrets.scrub("bad: postgresql://ann:h%40nter2@db/shop, h@nter2"), "bad: ${URI}, ***");
        let message = |uri| resolved(uri, &[]).err().unwrap().to_string();
        assert_eq!(message("${GONE}"), "the environment variable GONE is not set; export it first");
        assert!(!message("pa${ss word").contains("ss word"));
    }

    #[test]
    fn an_address_follows_the_place_and_not_the_secrets() {
        let address = |uri, token| resolved(uri, &[("db", "shop"), ("token", token)]).unwrap().0.address("postgresql");
        assert_eq!(address("${URI}?sslpassword=a", "b"), "postgresql postgresql://ann:@db/shop?sslpassword= db=shop");
        assert_eq!(address("x://ann:old@prod", "old"), address("x://ann:new@prod", "new"));
        assert_ne!(address("x://ann:old@prod", "old"), address("x://ann:old@staging", "old"));
    }

    #[test]
    fn passwords_are_hidden_wherever_they_are_written() {
        assert_eq!(scrubbed("x://ann:left@right@db", "no host 'right@db' for ann"), "no host '***@db' for ann");
        assert_eq!(scrubbed("ann:pw@account/shop", "pw t0ken shop"), "*** *** shop");
        assert_eq!(scrubbed("host=db password='two words'", "db: words"), "db: ***");
        assert_eq!(scrubbed("sc://db/;token=abc123;user_id=ann", "abc123 ann"), "*** ann");
        assert_eq!(scrubbed("x://db?clientSecret=s3cr&port=1", "é s3cr port=1"), "é *** port=1");
    }
}
