//! Rows that can be fetched by number: a source's own, its grouped values, or a query's result.

use std::collections::HashSet;
use std::sync::Arc;

use polars::prelude::{Column, DataFrame};
use roaring::RoaringBitmap;

use super::keys::Grouping;
use super::lower::{Errors, lower, select};
use super::values::indices;
use crate::error::Result;
use crate::outcome::Place;
use crate::plan::{Expr, Field, Node, Step, Type};
use crate::source::{Part, Source};

pub trait Parts: Send + Sync {
    fn parts(&self) -> &[Part];

    /// These columns, named as their fields, for rows that ascend and count from the part's first.
    fn fetch(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame>;

    /// The files, where the rows are a source's own.
    fn source(&self) -> Option<&dyn Source> {
        None
    }

    /// Equal for those whose rows are the same, so that one reading can serve them all.
    fn identity(&self) -> *const () {
        std::ptr::from_ref(self).cast()
    }

    fn place(&self, row: u32) -> Option<Place> {
        Some(self.source()?.place(row.into()))
    }
}

/// The positions of the fields that the expressions use.
pub fn positions<'a>(fields: &[Field], exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<usize> {
    let used: HashSet<&str> = exprs.into_iter().flat_map(Expr::columns).map(|column| column.name.as_str()).collect();
    (0..fields.len()).filter(|position| used.contains(fields[*position].name.as_str())).collect()
}

/// The keys that lead to each member that the expressions take out of a struct. None where they need all of it.
pub fn members_used(field: &Field, exprs: &[&Expr]) -> Vec<Vec<String>> {
    let is_field = |expr: &Expr| matches!(&expr.node, Node::Column(column) if column.name == field.name);
    let (mut members, mut uses) = (Vec::new(), 0);
    for expr in exprs.iter().filter(|_| field.ty == Type::Nested) {
        expr.visit(&mut |part| {
            uses += usize::from(is_field(part));
            if let Some((member, _)) = part.as_member().filter(|(_, holder)| is_field(holder)) {
                let key = |step: &Step| if let Step::Key(key) = step { Some(key.clone()) } else { None };
                members.push(member.path.iter().map_while(key).collect());
            }
        });
    }
    if members.len() == uses { members } else { Vec::new() }
}

/// A source's own rows.
pub struct SourceRows(pub Arc<dyn Source>);

impl Parts for SourceRows {
    fn parts(&self) -> &[Part] {
        self.0.parts()
    }

    fn fetch(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
        fetch(&*self.0, part, columns, rows)
    }

    fn source(&self) -> Option<&dyn Source> {
        Some(&*self.0).filter(|source| !source.files().is_empty())
    }

    fn identity(&self) -> *const () {
        Arc::as_ptr(&self.0).cast()
    }
}

fn fetch(source: &dyn Source, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
    if rows.len() == source.parts()[part].rows {
        source.read(part, columns)
    } else {
        source.read_rows(part, columns, rows)
    }
}

/// Each distinct key goes by the first source row that has it, so the keys themselves need not be kept.
pub struct Groups {
    pub source: Arc<dyn Source>,
    pub keys: Vec<Expr>,
    /// One for each key, then perhaps the count.
    pub fields: Vec<Field>,
    pub groups: Arc<Grouping>,
}

impl Parts for Groups {
    fn parts(&self) -> &[Part] {
        self.source.parts()
    }

    fn fetch(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
        let frame = fetch(&*self.source, part, &positions(self.source.fields(), &self.keys), rows)?;
        let mut all = select(&frame, &self.keys.iter().map(|key| lower(key, &Errors::Raise)).collect::<Vec<_>>())?;
        let first_row = self.parts()[part].first_row as u32;
        let repeats = &self.groups.repeats;
        let count = |row: &u32| match repeats.binary_search_by_key(&(first_row + row), |(first, _)| *first) {
            Ok(found) => i64::from(repeats[found].1),
            Err(_) => 1,
        };
        all.push(Column::new(Default::default(), rows.iter().map(count).collect::<Vec<i64>>()));
        let named = |position: &usize| all[*position].clone().with_name(self.fields[*position].name.as_str().into());
        Ok(DataFrame::new(rows.len(), columns.iter().map(named).collect())?)
    }
}

pub struct InMemory {
    frame: DataFrame,
    parts: Vec<Part>,
}

impl InMemory {
    pub fn new(frame: DataFrame) -> Self {
        const PART_ROWS: usize = 1 << 16;
        let part =
            |first: usize| Part { first_row: first as u64, rows: PART_ROWS.min(frame.height() - first), file: 0 };
        Self { parts: (0..frame.height()).step_by(PART_ROWS).map(part).collect(), frame }
    }

    pub fn all_rows(&self) -> RoaringBitmap {
        let mut rows = RoaringBitmap::new();
        rows.insert_range(0..self.frame.height() as u32);
        rows
    }
}

impl Parts for InMemory {
    fn parts(&self) -> &[Part] {
        &self.parts
    }

    fn fetch(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
        let rows = indices(rows.iter().map(|row| self.parts[part].first_row as u32 + row).collect());
        let taken = columns.iter().map(|position| self.frame.columns()[*position].take(&rows));
        Ok(DataFrame::new(rows.len(), taken.collect::<Result<_, _>>()?)?)
    }
}
