//! A column's name and type, and how a name that the user typed is looked up.

use super::{NumberStyle, Storage, Type, TypeIssue};
use crate::error::{Error, Result, fail};
use crate::text::suggestion;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub storage: Storage,
    /// Whether it is a member of a nested column, such as `payload.user.id`. Those are among the computed fields.
    pub is_member: bool,
    pub type_issue: Option<TypeIssue>,
    /// Set where the file can't tell `''` from NULL: the error for a blank rule, which asks for `empty_is_null`.
    pub blanks_unknown: Option<Error>,
    /// Whether it has `""`, in a file that writes its missing numbers so.
    pub blanks_may_be_null: bool,
    /// Texts that it may have in place of NULL, with or without spaces round them: `\N`, `NULL`, or `NA` among numbers.
    pub null_words: Vec<String>,
    /// Set where only some of a dataset's files have the column: the others, listed for a message.
    pub missing_from: Option<String>,
    /// Set where its values in those files may have been lost.
    pub loss: Option<Loss>,
    /// Set where a file stores it as a narrower type: that file, and the type's name.
    pub narrower_in: Option<(String, &'static str)>,
    /// Why a check that tests it can at best warn.
    pub caveat: Option<String>,
    /// For a nested column: whether its members are all fields, and together say all that it holds.
    pub has_all_members: bool,
    /// Whether it holds a map or an encoded variant, whose keys no path reaches.
    pub hides_keys: bool,
    /// Set for numbers that were detected in text, and so could be codes such as `1.10`.
    pub number_style: Option<NumberStyle>,
    /// Whether it is text that its warehouse orders otherwise, as an enum.
    pub has_own_order: bool,
    /// Where it is calculated: whether it is a timestamp that an engine has with a zone.
    pub has_zone: Option<bool>,
    /// Whether its values are masked wherever they are shown.
    pub is_sensitive: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Loss {
    /// A column of its type that just those files have may be this one under another name.
    Renamed(String),
    /// The last file is among them.
    Dropped,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            storage: Storage::Plain,
            is_member: false,
            type_issue: None,
            blanks_unknown: None,
            blanks_may_be_null: false,
            null_words: Vec::new(),
            missing_from: None,
            loss: None,
            narrower_in: None,
            caveat: None,
            has_all_members: false,
            hides_keys: false,
            number_style: None,
            has_own_order: false,
            has_zone: None,
            is_sensitive: false,
        }
    }

    /// Whether it is a point in time, and not what some clock shows.
    pub fn is_instant(&self) -> bool {
        self.has_zone.unwrap_or(matches!(self.storage, Storage::Zoned | Storage::Local(_)))
    }

    /// Refuses two durations that are counts of different units.
    pub fn require_same_unit(&self, other: &Self) -> Result<()> {
        match (self.storage.unit(), other.storage.unit()) {
            (Some(own), Some(theirs)) if self.storage != other.storage => fail!(
                "'{}' is in {own}, but '{}' is in {theirs}",
                self.name,
                other.name,
                help = "bring one to the other's unit with * 1000, as in a computed field"
            ),
            _ => Ok(()),
        }
    }

    /// Whether it is a member of that field, at any depth.
    pub fn is_inside(&self, outer: &Self) -> bool {
        self.is_member && self.name.strip_prefix(&outer.name).is_some_and(|rest| rest.starts_with('.'))
    }

    pub fn type_name(&self) -> &'static str {
        if self.storage == Storage::WideInteger { Type::Integer.name() } else { self.ty.name() }
    }
}

/// The position of the exact name, else of the only one that differs from it by letter case and outer spaces.
pub fn resolve_name<'a>(name: &str, kind: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    if let Some(exact) = names.clone().position(|candidate| candidate == name) {
        return Ok(exact);
    }
    let folded = name.trim().to_lowercase();
    let alike: Vec<_> = names.clone().enumerate().filter(|(_, other)| other.trim().to_lowercase() == folded).collect();
    match alike[..] {
        [(index, _)] => Ok(index),
        [] => fail!("no {kind} '{name}'", help = "{}", suggestion(name, names)),
        [(_, first), (_, second), ..] => {
            fail!("the {kind} '{name}' could be '{first}' or '{second}'", help = "spell it exactly")
        }
    }
}
