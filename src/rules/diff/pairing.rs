//! From a diff's options and its two tables to its plan.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::columns::{Columns, Match, Remarks, in_target};
use super::likeness::{self, Forms, TextOptions, has_codes};
use super::options::DiffOptions;
use crate::error::{Result, fail};
use crate::plan::convert::Moment;
use crate::plan::{
    Change, Decimal, Diff, DiffField, DiffKey, Expr, Field, Node, OWN, Pattern, Storage, TARGET, Table, Type,
    TypeIssue, TypeIssueKind, WrittenNumbers,
};

pub fn plan_diff(options: &DiffOptions, tables: [&Table; 2]) -> Result<(Diff, Remarks)> {
    let columns = Columns::new(tables, options)?;
    if let Some(note) = columns.notes_on_unshared().first().filter(|_| options.needs_same_columns) {
        fail!("{note}", help = "pair the columns in `rename`, or list them in `ignore`");
    }
    let key = match &options.key {
        Some(names) => columns.named(names),
        None => tables[OWN].key.iter().map(|position| columns.required(*position)).collect(),
    };
    let key = key.map_err(|error| error.within("in the key"))?;
    let (mut compared, Remarks { notes, mut caveats }) = match &options.fields[..] {
        [] => {
            let mut shared = columns.shared();
            let by_members = columns.compare_by_members(&mut shared, options);
            (shared, Remarks { notes: [columns.notes_on_unshared(), by_members.notes].concat(), ..by_members })
        }
        names => (columns.named(names)?, Remarks::default()),
    };
    compared.retain(|found| !key.contains(found));
    let mut planner = Planner { options, tables, taken: HashSet::new(), notes };
    if options.is_lenient {
        compared.retain(|found| planner.can_compare(*found));
    }
    let fields = key.iter().chain(&compared).flat_map(|found| planner.sources(*found));
    caveats.extend(IndexSet::<String>::from_iter(fields.filter_map(|field| field.caveat.clone())));
    for (found, side) in key.iter().chain(&compared).flat_map(|found| [(found, OWN), (found, TARGET)]) {
        caveats.extend(tables[side].inspector.caveat(&tables[side].field(found[side]).name)?);
    }
    let has_tolerance = |found: &&Match| options.tolerance_on(tables[OWN], found[OWN]).is_some();
    for found in compared.iter().filter(|found| !has_tolerance(found)) {
        caveats.extend(planner.respelled(*found)?);
    }
    let unshared = [OWN, TARGET].map(|side| columns.unshared(side));
    caveats.extend(doubt_about_unshared(&unshared).filter(|_| options.fields.is_empty()));
    let is_keyed = !key.is_empty();
    if is_keyed && options.ignores_copies {
        fail!("'ignore_copies' is for whole rows, and a repeated key always fails", help = "add `key: []`");
    }
    let (key, compared) = if is_keyed { (key, compared) } else { (compared, Vec::new()) };
    if key.is_empty() {
        fail!(
            "{} and {} have no field to compare",
            tables[OWN].name,
            tables[TARGET].name,
            help = "pair their fields in `rename`, or ignore fewer"
        );
    }
    planner.require_tolerances_on(&compared, is_keyed)?;
    if is_keyed && compared.is_empty() && options.fields.is_empty() {
        let remarks = if unshared.iter().all(|names| !names.is_empty()) { &mut caveats } else { &mut planner.notes };
        remarks.push("only the keys are compared, since the sides have no other field to compare".to_owned());
    }

    // The dataset's own names are given out first, so that they stay as they are.
    let mut own_name = |[position, _]: &Match| planner.unused(&tables[OWN].field(*position).name);
    let key_names: Vec<String> = key.iter().map(&mut own_name).collect();
    let field_names: Vec<String> = compared.iter().map(own_name).collect();
    let change = Field::new(planner.unused("change"), Type::Text);
    let (mut keys, mut hidden_keys) = (Vec::new(), Vec::new());
    for (found, name) in key.into_iter().zip(key_names) {
        let mut forms = planner.key(found, name, is_keyed)?;
        hidden_keys.extend(forms.split_off(1));
        keys.extend(forms);
    }
    let fields = compared.into_iter().zip(field_names).map(|(found, name)| planner.field(found, name));
    let fields = fields.collect::<Result<_>>()?;
    let failing: Vec<Change> = Change::ALL.into_iter().filter(|change| !options.allowed.contains(change)).collect();
    if !is_keyed && !failing.contains(&Change::Added) && !failing.contains(&Change::Removed) {
        fail!("without a key a row is only ever added or removed, so 'changes' lets all pass", help = "give a `key`");
    }
    let shown_keys = keys.len();
    keys.append(&mut hidden_keys);
    Ok((
        Diff {
            change,
            keys,
            shown_keys,
            fields,
            is_keyed,
            counts_copies: !options.ignores_copies,
            is_of_totals: false,
            failing,
        },
        Remarks { notes: planner.notes, caveats },
    ))
}

/// Where the columns that each side has alone may well be the same ones.
fn doubt_about_unshared(unshared: &[Vec<&str>; 2]) -> Option<String> {
    let letters = |name: &str| name.replace(|own: char| !own.is_alphanumeric(), "").to_lowercase();
    let is_value =
        |name: &&&str| Decimal::parse(name).is_some() || name.find('@') > Some(0) || Moment::parse(name).is_some();
    let [own, theirs] = unshared;
    if let Some(value) = own.iter().chain(theirs).find(is_value).filter(|_| own.len() == theirs.len()) {
        return Some(format!(
            "the column '{value}' was not compared; if the files have no header, set read.header to false"
        ));
    }
    let mut pairs = own.iter().flat_map(|own| theirs.iter().map(move |theirs| (own, theirs)));
    let (own, theirs) = pairs.find(|(own, theirs)| letters(own) == letters(theirs))?;
    Some(format!("'{own}' and '{theirs}' were not compared; pair them in `rename`, or list them in `ignore`"))
}

struct Planner<'a> {
    options: &'a DiffOptions,
    tables: [&'a Table; 2],
    /// The names of the columns so far, in lower case.
    taken: HashSet<String>,
    notes: Vec<String>,
}

impl<'a> Planner<'a> {
    fn unused(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.to_lowercase()) {
            name.push('_');
        }
        name
    }

    fn sources(&self, found: Match) -> [&'a Field; 2] {
        [OWN, TARGET].map(|side| self.tables[side].field(found[side]))
    }

    /// A side that holds only NULLs takes the other's type.
    fn values(&self, found: Match) -> Result<[Expr; 2]> {
        let [own, target] = self.tables;
        let values = [own.expr(found[OWN])?, target.expr(found[TARGET]).map_err(|error| in_target(error, target))?];
        let ty = values.iter().map(|value| shown_type(value.ty)).find(|ty| *ty != Type::Null).unwrap_or(Type::Text);
        let values = values.map(|value| if value.ty == Type::Null { Expr::null(ty) } else { value });

        let values = [OWN, TARGET].map(|side| with_room_for(&values[side], values[1 - side].ty, self.tables[side]));

        let sources = self.sources(found);
        sources[OWN].require_same_unit(sources[TARGET])?;
        let issue = sources
            .iter()
            .filter_map(|field| field.type_issue.as_ref())
            .find(|issue| matches!(issue.kind, TypeIssueKind::Ambiguous | TypeIssueKind::DateMismatch));
        let is_typed = |value: &Expr| shown_type(value.ty) != Type::Text;
        if let Some(issue) = issue.filter(|_| values.iter().any(is_typed)) {
            return Err(issue.error().within(self.types_in_words(found)));
        }
        if likeness::forms(values.clone(), self.options.text).is_none() {
            fail!(
                "{}",
                self.types_in_words(found),
                help = "give both one type with read.types, CAST one in a computed field, or ignore it"
            );
        }
        Ok(values)
    }

    fn types_in_words(&self, found: Match) -> String {
        let [own, theirs] = self.sources(found);
        let (own_table, target) = (&self.tables[OWN].name, &self.tables[TARGET].name);
        let (own_type, their_type) = (own.type_name(), theirs.type_name());
        format!("'{}' is {own_type} in {own_table}, but '{}' is {their_type} in {target}", own.name, theirs.name)
    }

    fn can_compare(&mut self, found: Match) -> bool {
        let is_converted =
            self.sources(found).map(|field| field.ty).iter().filter(|ty| **ty == Type::Text).count() == 1;
        let can_compare = !is_converted && self.values(found).is_ok();
        if !can_compare {
            self.notes.push(format!("not compared: {}", self.types_in_words(found)));
        }
        can_compare
    }

    /// What is sensitive on one side is so on both.
    fn column(&self, found: Match, name: String, value: &Expr) -> Field {
        let is_sensitive = self.sources(found).iter().any(|field| field.is_sensitive);
        Field { storage: storage_of(value), is_sensitive, ..Field::new(name, shown_type(value.ty)) }
    }

    fn forms(&mut self, found: Match, values: [Expr; 2], is_key: bool) -> Forms {
        self.notes.extend(self.note_on_precision(found));
        // A few words among numbers are what a diff is meant to show. As keys, they would all be one NULL.
        let has_stray_words = !is_key
            && self.sources(found).iter().any(|field| field.type_issue.as_ref().is_some_and(TypeIssue::is_mismatch));
        let is_unseen =
            (0..2).any(|side| values[side].ty == Type::Text && self.tables[side].inspector.connection().is_some());
        likeness::forms(values, TextOptions { has_stray_words, is_unseen, ..self.options.text }).unwrap_or_default()
    }

    /// The column, and then any further ones that tell its values apart.
    fn key(&mut self, found: Match, name: String, is_keyed: bool) -> Result<Vec<DiffKey>> {
        let values = self.values(found)?;
        if is_keyed {
            self.require_one_spelling(&values)?;
        }
        let mut keys = Vec::new();
        for values in self.forms(found, values, true) {
            let name = if keys.is_empty() { name.clone() } else { self.unused(&format!("{name}_exact")) };
            let storage = Some(storage_of(&values[OWN])).filter(|storage| *storage == storage_of(&values[TARGET]));
            let field = self.column(found, name, &values[OWN]);
            let field = Field { storage: storage.unwrap_or_default(), ..field };
            keys.push(DiffKey { field, values });
        }
        Ok(keys)
    }

    /// The keys `1.1` and `1.10` may be two codes.
    fn require_one_spelling(&mut self, values: &[Expr; 2]) -> Result<()> {
        let [own, theirs] = [OWN, TARGET].map(|side| WrittenNumbers::of(self.tables[side], &values[side]));
        own.iter().chain(&theirs).try_for_each(WrittenNumbers::require_one_spelling)?;
        let Some((own, theirs)) = own.zip(theirs) else { return Ok(()) };
        match own.against(&theirs)? {
            Some(error) if own.is_uneven() || theirs.is_uneven() => return Err(error),
            note => self.notes.extend(note.map(|note| note.to_string())),
        }
        Ok(())
    }

    /// Values such as the versions `1.10` and `1.1` would be found equal.
    fn respelled(&self, found: Match) -> Result<Option<String>> {
        for [text, number] in [[OWN, TARGET], [TARGET, OWN]] {
            let (field, table) = (self.sources(found)[text], self.tables[text]);
            let is_converted = field.ty == Type::Text && self.sources(found)[number].ty.is_numeric();
            let is_rounded = is_converted && self.sources(found)[number].ty == Type::Float;
            if is_rounded && table.has_match(&table.expr(found[text])?, Pattern::new("-?[0-9]{16,}", true, false)?)? {
                return Ok(Some(format!(
                    "'{}' in {} has whole numbers of over 15 digits, which are compared as floats; give both sides \
                     one type in read.types",
                    field.name, table.name
                )));
            }
            let numbers = WrittenNumbers::of_field(self.tables[number], self.sources(found)[number]);
            if is_converted && numbers.is_some_and(|own| own.is_uneven()) {
                return Ok(Some(format!(
                    "'{}' in {} has uneven zeros, as codes such as 1.10 do, and is compared with text as numbers; give \
                     both sides one type in read.types",
                    self.sources(found)[number].name,
                    self.tables[number].name
                )));
            }
            if is_converted && has_codes(table, &table.expr(found[text])?)? {
                return Ok(Some(format!(
                    "'{}' in {} has text such as 1.10 or 12E3, which is compared as numbers; give both sides one type \
                     in read.types",
                    field.name, table.name
                )));
            }
        }
        let [own, theirs] =
            [OWN, TARGET].map(|side| WrittenNumbers::of_field(self.tables[side], self.sources(found)[side]));
        let uneven = own.zip(theirs).filter(|(own, theirs)| own.is_uneven() || theirs.is_uneven());
        Ok(uneven.map(|(own, theirs)| own.against(&theirs)).transpose()?.flatten().map(|error| error.to_string()))
    }

    fn field(&mut self, found: Match, name: String) -> Result<DiffField> {
        let values = self.values(found)?;
        let flag = Field::new(self.unused(&format!("{name}_differs")), Type::Boolean);
        let their_name = self.unused(&format!("{name}_target"));
        let columns = [self.column(found, name, &values[OWN]), self.column(found, their_name, &values[TARGET])];
        let forms = self.forms(found, columns.each_ref().map(Expr::column), false);
        let names = self.sources(found).map(|field| field.name.clone());

        let is_near = match self.options.tolerance_on(self.tables[OWN], found[OWN]) {
            Some(tolerance) if self.sources(found).iter().all(|field| field.ty != Type::Null) => {
                // Text has been rounded to the other side's places in the first form, and not in the next.
                let is_rounded = matches!(forms[0][OWN].ty, Type::Decimal(_))
                    && self.sources(found).iter().any(|field| field.ty == Type::Text);
                let Some(is_near) = tolerance.is_near(forms[0].clone()) else {
                    fail!(
                        "the tolerance on '{}' is for {}, but it is compared as {}",
                        names[OWN],
                        tolerance.subject(),
                        forms[0][OWN].ty,
                        help = "numbers take 0.01 or 1%, and dates and timestamps a span such as 1s"
                    );
                };
                let unrounded = forms.get(1).filter(|_| is_rounded).and_then(|form| tolerance.is_near(form.clone()));
                Some(Expr::all([is_near].into_iter().chain(unrounded).chain(super::likeness::is_whole(&forms))))
            }
            _ => None,
        };
        Ok(DiffField { names, values, columns, forms, is_near, flag })
    }

    fn require_tolerances_on(&self, compared: &[Match], is_keyed: bool) -> Result<()> {
        for (name, _) in &self.options.tolerance {
            let position = self.tables[OWN].position(name).map_err(|error| error.within("in 'tolerance'"))?;
            if !is_keyed {
                fail!("the tolerance on '{name}' needs a key, by which rows pair up", help = "give a `key`");
            }
            if compared.iter().all(|found| found[OWN] != position) {
                fail!("'{name}' has a tolerance, but is a key or is not compared", help = "remove its tolerance");
            }
        }
        Ok(())
    }

    fn note_on_precision(&self, found: Match) -> Option<String> {
        let sources = self.sources(found);
        let narrower = |side: usize| {
            let (narrow, wide) = (sources[side], sources[1 - side]);
            let is_single = |field: &Field| field.storage == Storage::SingleFloat;
            let is_zoned = |field: &Field| matches!(field.storage, Storage::Zoned | Storage::Local(_));
            let words = match (narrow.ty, wide.ty) {
                (Type::Float, ty) if ty.is_numeric() && is_single(narrow) && !is_single(wide) => {
                    "is a 32-bit float, so it is compared to about 7 digits".to_owned()
                }
                (Type::Float, Type::Decimal(1..)) => "is a float, so it is compared to about 16 digits".to_owned(),
                (Type::Decimal(places), Type::Decimal(more)) if places < more => {
                    format!("keeps {places} decimal places, and the other side more")
                }
                (Type::Integer, Type::Decimal(1..)) => "keeps no decimal places, unlike the other side".to_owned(),
                (Type::Date, Type::Timestamp) => "is a date, which equals a timestamp at midnight in UTC".to_owned(),
                (Type::Timestamp, Type::Timestamp) if is_zoned(wide) && !is_zoned(narrow) => {
                    "has no zone, and is taken to be in UTC".to_owned()
                }
                (Type::Text, ty) if !matches!(shown_type(ty), Type::Text | Type::Null) => {
                    format!("is text, and is converted to compare it with the other side's {}", wide.type_name())
                }
                _ => return None,
            };
            Some(format!("'{}' in {} {words}", narrow.name, self.tables[side].name))
        };
        narrower(OWN).or_else(|| narrower(TARGET))
    }
}

/// A warehouse's number without a declared scale has more places than its type here says, and is fetched in the other
/// side's type where that holds more.
fn with_room_for(value: &Expr, other: Type, table: &Table) -> Expr {
    let is_undeclared = value.ty == Type::Decimal(Decimal::UNDECLARED_SCALE) && table.inspector.connection().is_some();
    match other {
        Type::Float if is_undeclared => value.clone().widened(other),
        Type::Decimal(places) if is_undeclared && places > Decimal::UNDECLARED_SCALE => {
            Expr { ty: other, ..value.clone() }
        }
        _ => value.clone(),
    }
}

fn shown_type(ty: Type) -> Type {
    if matches!(ty, Type::Nested | Type::Binary) { Type::Text } else { ty }
}

/// A column that passes into the differences stays as its source holds it, but for text that needs a cast.
fn storage_of(value: &Expr) -> Storage {
    match &value.node {
        Node::Column(column) if !column.storage.blurs_text() => column.storage,
        _ => Storage::Plain,
    }
}
