//! `read` options from the command line, for files that have no suite.

use super::read::{READ, read_options};
use crate::error::{Error, Result, fail};
use crate::plan::ReadOptions;
use crate::text::suggestion;
use crate::yaml::{self, Item, Node, Shape, Yaml};

const FLAG: &str = "--read";

#[derive(Clone, Default)]
pub struct ReadFlags {
    pub options: ReadOptions,
    /// The same, as a suite has them.
    pub entries: Vec<(&'static str, Yaml)>,
}

impl ReadFlags {
    /// A value is taken as it is typed, so `quote="` needs no YAML quotes. Lists and maps add up over several pairs.
    pub fn parse(pairs: &[(String, String)]) -> Result<Self> {
        Self::of_pairs(pairs).map_err(|error| error.without_location().within(FLAG))
    }

    fn of_pairs(pairs: &[(String, String)]) -> Result<Self> {
        let mut entries: Vec<(&'static str, Yaml)> = Vec::new();
        for (key, text) in pairs {
            let (name, value) = entry(key, text)?;
            match (entries.iter_mut().find(|(known, _)| *known == name), value) {
                (Some((_, Yaml::List(items))), Yaml::List(more)) => items.extend(more),
                (Some((_, Yaml::Map(members))), Yaml::Map(more)) => {
                    members.retain(|(member, _)| more.iter().all(|(later, _)| later != member));
                    members.extend(more);
                }
                (Some((_, earlier)), value) => *earlier = value,
                (None, value) => entries.push((name, value)),
            }
        }
        // Read back as a suite would be, so that both mean the same.
        let node = yaml::parse(&Yaml::map(entries.clone()).flow(), FLAG)?;
        Ok(Self { options: read_options(&item("read", &node))?, entries })
    }
}

fn item<'a>(name: &'a str, node: &'a Node) -> Item<'a> {
    Item { file: FLAG, name, line: node.line, node }
}

fn entry(key: &str, text: &str) -> Result<(&'static str, Yaml)> {
    let (name, member) = key.split_once('.').map_or((key, None), |(name, member)| (name, Some(member)));
    let Some(known) = READ.iter().find(|known| known.name == name) else {
        fail!("unknown key '{name}'", help = "{}", suggestion(name, READ.iter().map(|known| known.name)));
    };
    let is_word = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let value = match (&known.shape, member) {
        (Shape::Named(_), Some(member)) => Yaml::map([(member, Yaml::text(text))]),
        (_, Some(_)) => fail!("'{name}' has no parts", help = "write {name}=VALUE"),
        (Shape::Named(_), None) if text.starts_with('{') => {
            let node = yaml::parse(text, FLAG)?;
            let member = |member: &Item| Ok::<_, Error>((member.name.to_owned(), Yaml::Text(member.spelling()?)));
            Yaml::Map(item(name, &node).entries()?.iter().map(member).collect::<Result<_>>()?)
        }
        (Shape::Named(_), None) => fail!("'{name}' needs a field's name", help = "write it as in {name}.zip=text"),
        (Shape::Scalars, None) if text.starts_with('[') && text.ends_with(']') => {
            Yaml::texts(&item(name, &yaml::parse(text, FLAG)?).spellings()?)
        }
        (Shape::Scalars, None) => Yaml::texts(&[text.to_owned()]),
        (Shape::Flag | Shape::Count, None) if is_word => Yaml::plain(text),
        _ => Yaml::text(text),
    };
    Ok((known.name, value))
}
