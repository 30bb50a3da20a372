//! The members of a table's nested columns, with their types: from the files' own, or else from all their values.

use super::survey::{Found, Survey, same_keys};
use crate::error::{Result, fail, invalid};
use crate::plan::{
    Access, Computed, DottedNames, EmptyIsNull, Expr, Field, Member, ReadOptions, Storage, Type, TypeIssue,
    TypeIssueKind, Value, resolve_name,
};
use crate::runtime::Progress;
use crate::source::doubts::nan_among_text;
use crate::source::names::{listed, quoted, without_joints};
use crate::source::shape::Shape;
use crate::source::table::Source;
use crate::source::typing::{Candidate, Decided, Reading, Spellings, decide};

/// Of one column, besides those that the suite names.
const MOST_MEMBERS: usize = 200;

/// A member's field, without its name, and how to take it out.
pub type Typed = (Field, Result<Member>);

/// The paths inside one column that the suite names, each with any type that `read.types` gives it.
pub type Named<'a> = [(&'a [String], Option<Type>)];

pub struct Members {
    pub fields: Vec<Computed>,
    /// The positions of the columns that hold nothing but these.
    pub complete_columns: Vec<usize>,
}

/// One column's members, each with its path.
struct Listing {
    found: Vec<(Vec<String>, Typed)>,
    is_complete: bool,
}

/// An object is a field only where the suite names it, since its members say all that it does. Text has members
/// only where the suite names one. A `sensitive` column's keys may be data, so of JSON it has only those that are named.
pub fn members(
    source: &dyn Source,
    (names, sensitive): (&DottedNames, &[String]),
    options: &ReadOptions,
    progress: &Progress,
    notes: &mut Vec<String>,
) -> Result<Members> {
    let is_column =
        |name: &str| resolve_name(name, "field", source.fields().iter().map(|own| own.name.as_str())).is_ok();
    let mut names = names.clone();
    options.types.iter().for_each(|(name, _)| names.add(name));
    let mut members = Members { fields: Vec::new(), complete_columns: Vec::new() };
    for (column, field) in source.fields().iter().enumerate() {
        if !matches!(field.ty, Type::Nested | Type::Text) {
            continue;
        }
        let options = source.options_inside(column, options);
        let typing = Typing { source, options, spellings: &Spellings::new(options)?, progress };
        let full_name = |keys: &[String]| format!("{}.{}", field.name, keys.join("."));
        let paths = names.inside(&field.name).into_iter().filter(|keys| !is_column(&full_name(keys)));
        let named: Vec<_> = paths.map(|keys| (keys, typing.options.type_of(&full_name(keys)))).collect();
        if field.ty == Type::Text && (named.is_empty() || !typing.starts_like_json(column)?) {
            continue;
        }
        let is_sensitive = sensitive.iter().any(|name| name.trim().to_lowercase() == field.name.to_lowercase());
        let found = match typing.column(column, &named, is_sensitive && source.shape(column).is_none(), notes) {
            Ok(Listing { found, is_complete }) => {
                members.complete_columns.extend(is_complete.then_some(column));
                found
            }
            Err(error) if error.is_cancelled() || named.iter().any(|(_, ty)| ty.is_some()) => return Err(error),
            // The column itself can still be checked.
            Err(error) => Vec::from_iter(named.iter().map(|(keys, _)| (keys.to_vec(), unreadable(error.clone())))),
        };
        for (keys, (own, member)) in found {
            let expr = member.map(|member| Expr::column(field).member(member, own.ty));
            members.fields.push(Computed::member(field, &keys, own, expr));
        }
    }
    Ok(members)
}

/// Where some rows have values that a check on this member is surely meant for, but that would be NULL to it.
fn unseen_values(column: &str, path: &[String], found: &[Found]) -> Option<crate::error::Error> {
    let name = |own: &Found| quoted(&joined(column, &own.keys));
    let is_on_the_way = |own: &&Found| own.keys.len() < path.len() && same_keys(&own.keys, &path[..own.keys.len()]);
    if let Some(holder) = found.iter().filter(is_on_the_way).find(|own| own.has_objects && own.has_lists) {
        return Some(invalid!(
            "{} is an object in some rows and a list in others, so its members would be NULL there",
            name(holder),
            help = "take the value out with JSON_VALUE in a computed field"
        ));
    }
    if let Some(holder) = found.iter().filter(is_on_the_way).find(|own| own.has_encoded) {
        return Some(invalid!(
            "in some rows {} is an object that was written as a string, so its members would be NULL there",
            name(holder),
            help = "take the string out with JSON_VALUE in a computed field, and the value out of that"
        ));
    }
    let [first, second, ..] = Vec::from_iter(found.iter().filter(|own| same_keys(&own.keys, path)))[..] else {
        return None;
    };
    Some(invalid!(
        "some rows have {} and others {}",
        name(first),
        name(second),
        help = "join them with COALESCE and JSON_VALUE in a computed field"
    ))
}

fn unreadable(error: crate::error::Error) -> Typed {
    (Field::new("", Type::Null), Err(error))
}

pub struct Typing<'a> {
    pub source: &'a dyn Source,
    pub options: &'a ReadOptions,
    pub spellings: &'a Spellings,
    pub progress: &'a Progress,
}

impl Typing<'_> {
    /// Whether any of its first values is an object. Most dots after a text column's name mean something else.
    fn starts_like_json(&self, column: usize) -> Result<bool> {
        for part in 0..self.source.parts().len() {
            let frame = self.source.read(part, &[column])?;
            let mut values = frame.columns()[0].str()?.iter().flatten().peekable();
            if values.peek().is_some() {
                return Ok(values.any(|text| text.trim_ascii_start().starts_with('{')));
            }
        }
        Ok(false)
    }

    fn column(&self, column: usize, named: &Named, only_named: bool, notes: &mut Vec<String>) -> Result<Listing> {
        let field = &self.source.fields()[column];
        let mut stored = Vec::new();
        self.source.shape(column).inspect(|shape| list_members(shape, &[], &mut stored));
        let is_as_declared = |(keys, shape): &(Vec<String>, &Shape)| {
            named.iter().all(|(path, ty)| !same_keys(path, keys) || ty.is_none_or(|ty| ty == shape.ty().0))
        };
        let mut count = 0;
        let mut is_listed = |keys: &[String], is_object: bool| {
            let is_offered = !is_object && !only_named;
            count += usize::from(is_offered);
            named.iter().any(|(path, _)| same_keys(path, keys)) || is_offered && count <= MOST_MEMBERS
        };
        let mut is_complete = !only_named;
        let mut found: Vec<(Vec<String>, Typed)> = if self.source.shape(column).is_some()
            && stored.iter().all(is_as_declared)
        {
            stored.retain(|(keys, shape)| is_listed(keys, matches!(shape, Shape::Struct(_))));
            let typed = |(keys, shape): &(Vec<String>, &Shape)| {
                let (own, member) = self.of_shape(&field.name, keys, shape);
                let is_open = self.options.type_of(&joined(&field.name, keys)).is_none();
                let caveat = other_spelling(&field.name, keys, stored.iter().map(|(keys, _)| keys)).filter(|_| is_open);
                (keys.clone(), (Field { caveat, ..own }, member))
            };
            stored.iter().map(typed).collect()
        } else {
            let mut found = self.survey(column, named)?;
            let faults: Vec<_> =
                named.iter().filter_map(|(path, _)| Some((*path, unseen_values(&field.name, path, &found)?))).collect();
            let holds_more =
                |own: &Found| own.has_too_many_keys || own.has_objects && (own.has_scalars || own.has_lists);
            is_complete &= !found.iter().any(holds_more);
            found.remove(0);
            found.retain(|own| is_listed(&own.keys, own.has_objects && !own.has_scalars && !own.has_lists));
            let unless_faulty = |(own, typed): (&Found, Typed)| {
                let fault = faults.iter().find(|(path, _)| same_keys(path, &own.keys));
                let (field, member) = fault.map_or(typed, |(_, error)| unreadable(error.clone()));
                (own.keys.clone(), (Field { missing_from: self.files_other_than(&own.files), ..field }, member))
            };
            found.iter().zip(self.of_values(&field.name, &found, notes)?).map(unless_faulty).collect()
        };
        if count > MOST_MEMBERS {
            let name = quoted(&field.name);
            notes.push(format!(
                "{name} has {count} members; past {MOST_MEMBERS}, only those that the suite names are fields"
            ));
        }
        if self.source.shape(column).is_some() {
            found.iter_mut().for_each(|(keys, (own, _))| own.missing_from = self.source.files_without(column, keys));
        }
        Ok(Listing { found, is_complete: is_complete && count <= MOST_MEMBERS })
    }

    /// The other files that have rows, listed for a message. `files` ascend.
    fn files_other_than(&self, files: &[usize]) -> Option<String> {
        let filled = self.source.parts().chunk_by(|a, b| a.file == b.file).map(|parts| parts[0].file);
        let others = Vec::from_iter(filled.filter(|file| files.binary_search(file).is_err()));
        (!others.is_empty()).then(|| listed(&Vec::from_iter(others.iter().map(|file| &self.source.files()[*file]))))
    }

    pub fn survey(&self, column: usize, named: &Named) -> Result<Vec<Found>> {
        let field = &self.source.fields()[column];
        let is_unchecked = field.ty == Type::Text || self.options.type_of(&field.name) == Some(Type::Nested);
        Survey { source: self.source, column, is_unchecked, named, spellings: self.spellings }.run(self.progress)
    }

    pub fn of_shape(&self, column: &str, keys: &[String], shape: &Shape) -> Typed {
        if *shape == Shape::Unreadable {
            return unreadable(invalid!(
                "{} differs in type or spelling between the files, or has a type that rowcall does not read",
                quoted(&joined(column, keys)),
                help = "give it a type in read.types"
            ));
        }
        let (ty, mut storage) = shape.ty();
        if let Some(zone) = self.options.timezone.filter(|_| ty == Type::Timestamp && storage == Storage::Plain) {
            storage = Storage::Local(zone);
        }
        let field = plain_field(ty, storage);
        let nulls = if ty == Type::Text { self.null_texts(false) } else { self.spellings.stored_nulls(&field) };
        (field, Ok(Member { storage, nulls, ..Member::at_keys(keys, Access::Struct) }))
    }

    fn null_texts(&self, with_blank: bool) -> Vec<Value> {
        let blank = (with_blank || self.options.empty_is_null == Some(EmptyIsNull::All)).then(String::new);
        self.spellings.null_values.iter().cloned().chain(blank).map(Value::Text).collect()
    }

    /// Types as a JSON file's columns would get them, as far as a plain cast in SQL reads the values alike.
    pub fn of_values(&self, column: &str, found: &[Found], notes: &mut Vec<String>) -> Result<Vec<Typed>> {
        let candidate = |own: &Found| {
            let name = joined(column, &own.keys);
            let is_nested = (own.has_objects || own.has_lists) && !own.has_scalars;
            let forced = self.options.type_of(&name).or(is_nested.then_some(Type::Nested));
            let has_blanks = own.tally.quoted_empty || own.tally.only_spaces;
            Candidate { name, tally: own.tally.clone(), forced, has_blanks, has_semicolons: false, by_separator: None }
        };
        let mut typed = Vec::new();
        for own in found {
            let mut own_notes = Vec::new();
            let decided = decide(vec![candidate(own)], self.spellings, self.source.files(), &mut own_notes)?.remove(0);
            let Decided { field, reading, tally, .. } = &decided;
            let is_text = *reading == Reading::AsWritten;
            if !is_text && (!decided.is_castable() || tally.only_spaces || tally.padded_null) {
                typed.push(self.kept_as_text(&decided, &own.keys)?);
                continue;
            }
            notes.extend(own_notes);
            let nulls = self.null_texts(!is_text && tally.quoted_empty);
            let member = Member { storage: field.storage, nulls, ..Member::at_keys(&own.keys, Access::Text) };
            let type_issue = field.type_issue.clone();
            let is_text = field.ty == Type::Text && !decided.is_declared;
            let is_mixed = own.has_objects || own.has_lists || tally.has_bare_values();
            let narrower_in = (is_text && is_mixed).then(|| ("some rows".to_owned(), "another JSON value than text"));
            let caveat = (is_text && own.has_nan)
                .then(|| nan_among_text(&field.name, self.spellings))
                .flatten()
                .or(field.caveat.clone())
                .or_else(|| {
                    other_spelling(column, &own.keys, found.iter().map(|own| &own.keys))
                        .filter(|_| !decided.is_declared)
                });
            let null_words = Vec::from_iter(decided.null_words().map(String::from));
            typed.push((
                Field { type_issue, narrower_in, caveat, null_words, ..plain_field(field.ty, field.storage) },
                Ok(member),
            ));
        }
        Ok(typed)
    }

    fn kept_as_text(&self, decided: &Decided, keys: &[String]) -> Result<Typed> {
        let (name, ty) = (quoted(&decided.field.name), decided.field.ty);
        let cause =
            "a member must be written as JSON and ISO 8601 have it, with an offset on all of its times or on none";
        let help = "convert its text in a computed field";
        if decided.is_declared {
            fail!("{name} is {ty} in read.types, but {cause}", help = "{help}");
        }
        let kind = if ty.is_temporal() { TypeIssueKind::DateMismatch } else { TypeIssueKind::Mismatch };
        let issue = TypeIssue::new(kind, invalid!("{name} is text and not {ty}, since {cause}", help = "{help}"));
        let member = Member { nulls: self.null_texts(false), ..Member::at_keys(keys, Access::Text) };
        Ok((Field { type_issue: Some(issue), ..Field::new("", Type::Text) }, Ok(member)))
    }
}

/// As `unitPrice` beside `unit_price`. Two that differ by letter case alone are an error.
fn other_spelling<'k>(column: &str, keys: &[String], mut all: impl Iterator<Item = &'k Vec<String>>) -> Option<String> {
    let (key, outer) = keys.split_last()?;
    let is_alike = |other: &&Vec<String>| {
        other.split_last().is_some_and(|(last, rest)| {
            rest == outer && !last.eq_ignore_ascii_case(key) && without_joints(last) == without_joints(key)
        })
    };
    let [own, other] = [keys, all.find(is_alike)?].map(|keys| quoted(&joined(column, keys)));
    Some(format!("{own} may be spelled {other} in other rows; check both, and give each a type in read.types"))
}

/// Only the storage that says something about the value outlasts taking it out.
fn plain_field(ty: Type, storage: Storage) -> Field {
    let has_zone = Some(matches!(storage, Storage::Zoned | Storage::Local(_)));
    let storage = if storage == Storage::WideInteger { storage } else { Storage::Plain };
    Field { storage, has_zone, ..Field::new("", ty) }
}

fn joined(column: &str, keys: &[String]) -> String {
    keys.iter().fold(column.to_owned(), |name, key| format!("{name}.{key}"))
}

fn list_members<'s>(shape: &'s Shape, keys: &[String], members: &mut Vec<(Vec<String>, &'s Shape)>) {
    for child in shape.children().iter().filter(|child| !child.name.is_empty()) {
        let keys = [keys, std::slice::from_ref(&child.name)].concat();
        members.push((keys.clone(), &child.shape));
        list_members(&child.shape, &keys, members);
    }
}
