//! One type for each column of a dataset, from what all of its files hold.

use std::sync::Arc;

use super::column::ColumnReading;
use super::columnar::Stored;
use super::context::ReadContext;
use super::doubts;
use super::file::{Content, OpenFile};
use super::names::quoted;
use super::shape::Shape;
use super::typing::{Candidate, Tally, decide};
use crate::error::{Result, fail};
use crate::plan::{EmptyIsNull, Field, Storage, Type};

/// The files' `columns` follow `names`. Where a table's log gives their types, `declared` has one for each.
pub fn columns(
    names: &[String],
    declared: &[Stored],
    files: &[OpenFile],
    file_names: &[Arc<str>],
    context: &ReadContext,
    notes: &mut Vec<String>,
) -> Result<Vec<ColumnReading>> {
    let forced = context.forced_types(names);
    let mut candidates = Vec::new();
    let mut stored_fields = Vec::new();
    for (position, name) in names.iter().enumerate() {
        let holders =
            files.iter().enumerate().filter_map(|(index, file)| Some((index, &file.content, file.columns[position]?)));
        let stored = holders.clone().filter_map(|(index, content, column)| match content {
            Content::Columnar(columnar) => Some((&*file_names[index], &columnar.stored[column])),
            Content::Delimited(_) => None,
        });
        let stored: Vec<_> = declared.get(position).map_or_else(|| stored.collect(), |own| vec![("the log", own)]);
        let exact_or_single = stored
            .iter()
            .find(|(_, own)| own.ty.is_numeric() && (own.ty != Type::Float || own.storage == Storage::SingleFloat))
            .map(|(file, _)| *file);
        let field = stored_field(name, stored, forced[position], context)?;
        if let (Some(file), Some(Field { ty: Type::Float, storage: Storage::Plain, .. })) = (exact_or_single, &field) {
            notes.push(format!(
                "{} has another type of number in {file}, and is read as 64-bit floats, which may round",
                quoted(name)
            ));
        }
        if let Some(unit) = field.as_ref().and_then(|field| field.storage.unit()) {
            notes.push(format!("{} is a duration, read as a count of {unit}", quoted(name)));
        }
        if field.is_none() {
            candidates.push(candidate(name, holders, forced[position], file_names, context)?);
        }
        stored_fields.push(field);
    }
    let mut decided = decide(candidates, context.spellings, file_names, notes)?;
    doubts::mark_blanks(&mut decided, files, context);
    doubts::mark_null_words(&mut decided, context);
    let mut decided = decided.into_iter();
    let column = |(position, stored): (usize, Option<Field>)| {
        stored.map(Box::new).map(ColumnReading::Stored).or_else(|| {
            let mut decided = decided.next()?;
            doubts::mark_odd_json(&mut decided, position, (files, file_names), context);
            Some(ColumnReading::Parsed(Box::new(decided)))
        })
    };
    let mut columns = Vec::from_iter(stored_fields.into_iter().enumerate().filter_map(column));
    doubts::mark_stored_null_words(&mut columns, &forced, files, context);
    Ok(columns)
}

/// For each nested column whose files declare its type, the type that holds all of theirs.
pub fn shapes(columns: &[ColumnReading], files: &[OpenFile]) -> Vec<Option<Shape>> {
    let shape = |position: usize| {
        let mut shapes = files.iter().filter_map(|file| match &file.content {
            Content::Columnar(columnar) => columnar.stored[file.columns[position]?].shape.as_deref(),
            Content::Delimited(_) => None,
        });
        let first = shapes.next()?.clone();
        Some(shapes.fold(first, Shape::common))
    };
    columns.iter().enumerate().map(|(position, column)| column.is_stored_nested().then(|| shape(position))?).collect()
}

/// The positions of the times that may have digits below the microsecond, and no type in `read.types`.
pub fn cut_columns(
    names: &[String],
    columns: &[ColumnReading],
    files: &[OpenFile],
    context: &ReadContext,
) -> Vec<usize> {
    let forced = context.forced_types(names);
    let is_cut = |position: &usize| match &columns[*position] {
        ColumnReading::Parsed(decided) => decided.is_cut(),
        ColumnReading::Stored(_) => files.iter().any(|file| match (&file.content, file.columns[*position]) {
            (Content::Columnar(columnar), Some(own)) => columnar.stored[own].has_nanoseconds,
            _ => false,
        }),
    };
    (0..columns.len()).filter(|position| forced[*position].is_none()).filter(is_cut).collect()
}

fn candidate<'a>(
    name: &str,
    holders: impl Iterator<Item = (usize, &'a Content, usize)>,
    mut forced: Option<Type>,
    file_names: &[Arc<str>],
    context: &ReadContext,
) -> Result<Candidate> {
    let mut tally = Tally::default();
    let (mut has_blanks, mut has_nested, mut has_scalars) = (false, false, false);
    let mut by_separator: [Option<Tally>; 2] = [None, None];
    for (index, content, column) in holders {
        match content {
            Content::Delimited(table) => {
                tally.merge(table.tally(column), index, 0);
                let alike = by_separator[usize::from(table.has_semicolons())].get_or_insert_default();
                alike.merge(table.tally(column), index, 0);
                let (nested, scalars) = table.nesting(column);
                (has_nested, has_scalars) = (has_nested || nested, has_scalars || scalars);
                has_blanks |= table.has_blanks(column) && !context.spellings.null_values.contains(&String::new());
            }
            // Stored text stays text, whatever it looks like.
            Content::Columnar(_) if *forced.get_or_insert(Type::Text) == Type::Text => {}
            Content::Columnar(columnar) => {
                let own = columnar.tally(column, forced, context).map_err(|error| error.within(&file_names[index]))?;
                tally.merge(&own, index, 0);
            }
        }
    }
    let forced = forced.or((has_nested && !has_scalars).then_some(Type::Nested));
    let [others, semicolons] = by_separator;
    let (has_semicolons, by_separator) = (semicolons.is_some(), others.zip(semicolons).map(Into::into));
    Ok(Candidate { name: name.to_owned(), tally, forced, has_blanks, has_semicolons, by_separator })
}

/// The field that holds the stored values of all files, unless the options ask for them to be read as text.
fn stored_field(
    name: &str,
    stored: Vec<(&str, &Stored)>,
    forced: Option<Type>,
    context: &ReadContext,
) -> Result<Option<Field>> {
    let options = context.options;
    let mut typed = stored.iter().filter(|(_, stored)| stored.ty != Type::Null);
    let Some((first_file, first)) = typed.next().or(stored.first()) else { return Ok(None) };
    let mut field = Field { storage: first.storage, ..Field::new(name, first.ty) };
    for (file, other) in typed {
        field.ty = match field.ty.common(other.ty) {
            Some(ty) => ty,
            None if forced.is_some() => return Ok(None),
            None => fail!(
                "{} is {} in {first_file} but {} in {file}",
                quoted(name),
                first.ty,
                other.ty,
                help = "give it one type in read.types"
            ),
        };
        let finest_unit = match (field.storage, other.storage) {
            (Storage::Duration(a), Storage::Duration(b)) => Some(Storage::Duration(a.max(b))),
            _ => None,
        };
        if field.storage.unit() != other.storage.unit()
            && (finest_unit.is_none() || forced.is_some_and(|ty| ty != Type::Integer))
        {
            let [own, theirs] = [first.storage, other.storage].map(|storage| storage.unit().unwrap_or("no unit"));
            fail!(
                "{} is in {own} in {first_file} but in {theirs} in {file}",
                quoted(name),
                help = "store it as a duration in all files, and give it no other type in read.types"
            );
        }
        let either = |storage| field.storage == storage || other.storage == storage;
        field.storage = match field.ty {
            _ if field.storage == other.storage && first.ty == other.ty => field.storage,
            Type::Integer if let Some(unit) = finest_unit => unit,
            Type::Integer if either(Storage::NarrowInteger) => Storage::NarrowInteger,
            Type::Decimal(0) if either(Storage::WideInteger) => Storage::WideInteger,
            Type::Timestamp if either(Storage::Zoned) => Storage::Zoned,
            _ => Storage::Plain,
        };
    }
    let is_narrower = |own: &Stored| own.ty != Type::Null && own.ty.name() != field.ty.name() && forced.is_none();
    let narrower = stored.iter().find(|(_, own)| is_narrower(own) && field.storage != Storage::WideInteger);
    field.narrower_in = narrower.map(|(file, own)| ((*file).to_owned(), own.ty.name()));
    if forced.is_none() && stored.iter().any(|(_, own)| own.is_period) {
        field.caveat = Some(format!(
            "{} is a Period of pandas, which is read as a count of periods since 1970; store it as a date, or make it \
             an integer in read.types",
            quoted(name)
        ));
    }
    if let Some(zone) = options.timezone.filter(|_| field.ty == Type::Timestamp && field.storage == Storage::Plain) {
        field.storage = Storage::Local(zone);
    }
    let is_kept = match (forced, field.ty) {
        (None | Some(Type::Text), Type::Text) => {
            options.null_values.is_empty()
                && options.trim != Some(true)
                && options.empty_is_null != Some(EmptyIsNull::All)
        }
        (Some(Type::Decimal(least)), Type::Decimal(scale)) => scale >= least,
        (Some(forced), ty) => forced == ty,
        (None, _) => true,
    };
    Ok(is_kept.then_some(field))
}
