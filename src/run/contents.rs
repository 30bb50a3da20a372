//! What a dataset holds before its filter and its computed fields: its columns, their members, and where they are read.

use std::sync::Arc;

use crate::error::{Result, fail};
use crate::plan::{DottedNames, Origin, Step, Table, Type, Unnesting};
use crate::runtime::Progress;
use crate::source::{self, FileSource, Source, Unnested};
use crate::suite::Dataset;
use crate::warehouse::Warehouse;

#[derive(Clone)]
pub enum Reader {
    Files(Arc<dyn Source>),
    Warehouse(Arc<Warehouse>),
}

pub struct Contents {
    pub table: Table,
    pub reader: Reader,
    /// Where its rows come straight from files.
    pub files: Option<Arc<FileSource>>,
    pub notes: Vec<String>,
    /// Why its rows may not be all of its data, or may be more than it.
    pub caveats: Vec<String>,
}

impl Contents {
    /// Applies `unnest`, and adds the members of the nested columns. `names` are those that the suite uses.
    pub fn look_inside(&mut self, dataset: &Dataset, names: &DottedNames, progress: &Progress) -> Result<()> {
        for list in &dataset.unnest {
            // Only the list is wanted of the members so far.
            let mut own = DottedNames::default();
            own.add(list);
            if self.table.position(list).is_err() {
                self.add_members(dataset, &own, progress, &mut Vec::new())?;
            }
            self.unnest(dataset, list, progress).map_err(|error| error.within("in 'unnest'"))?;
        }
        let mut notes = Vec::new();
        self.add_members(dataset, names, progress, &mut notes)?;
        self.notes.extend(notes);
        // Reading the files could check only the names of columns.
        let mut declared = dataset.read.types.iter().filter(|_| self.files.is_some());
        declared
            .try_for_each(|(name, _)| self.table.position(name).map(drop).map_err(|error| error.within("read.types")))
    }

    fn add_members(
        &mut self,
        dataset: &Dataset,
        names: &DottedNames,
        progress: &Progress,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let members = match &self.reader {
            Reader::Files(source) => {
                let members = source::members(&**source, (names, &dataset.sensitive), &dataset.read, progress, notes)?;
                for (position, field) in self.table.fields.iter_mut().enumerate() {
                    field.has_all_members = members.complete_columns.contains(&position);
                    field.hides_keys = source.shape(position).is_some_and(|shape| shape.hides_keys());
                }
                members.fields
            }
            Reader::Warehouse(warehouse) => warehouse.members(&self.table, names, progress)?,
        };
        self.table.add_members(members, &Vec::from_iter(dataset.computed.iter().map(|(name, _)| name.as_str())));
        Ok(())
    }

    fn unnest(&mut self, dataset: &Dataset, name: &str, progress: &Progress) -> Result<()> {
        let position = self.table.position(name)?;
        let (list, name) = (self.table.expr(position)?, self.table.field(position).name.clone());
        if !matches!(list.ty, Type::Nested | Type::Text) {
            let held = if list.ty == Type::Null { "NULL in every row".to_owned() } else { list.ty.to_string() };
            fail!("'{name}' is {held}, and no list");
        }
        let is_declared =
            dataset.read.types.iter().any(|(own, _)| self.table.position(own).is_ok_and(|own| own == position));
        // A file that is one record may leave out an empty list, as any row may.
        let are_records =
            matches!(&self.reader, Reader::Files(source) if source.parts().iter().all(|part| part.rows <= 1));
        if let Some(files) = self.table.field(position).missing_from.as_ref().filter(|_| !is_declared && !are_records) {
            self.caveats.push(format!(
                "'{name}' is not in {files}, so `unnest` gives no rows there; make it nested in read.types if that is in order"
            ));
        }
        let (rows, is_sensitive) = (Arc::new(self.table.clone()), self.table.is_sensitive(&list));
        let unnested_name = name.clone();
        self.table = match &mut self.reader {
            Reader::Warehouse(warehouse) => warehouse.unnested(&rows, position, progress)?,
            Reader::Files(source) => {
                let path: &[Step] = list.as_member().map_or(&[], |(member, _)| &member.path);
                let place = (name.as_str(), rows.position(&list.columns()[0].name)?, path);
                let (unnested, element) =
                    Unnested::new(source.clone(), place, &dataset.read, progress, &mut self.notes)?;
                let (field, is_map) = (unnested.element().clone(), unnested.is_map());
                *source = Arc::new(unnested);
                Unnesting { rows, list, name, element, is_map }.table(field)
            }
        };
        self.table
            .fields
            .iter_mut()
            .for_each(|field| field.is_sensitive |= is_sensitive && field.name == unnested_name);
        Ok(())
    }
}

/// The table with `_file` as one more column. `duckdb` selects that from the files.
pub fn with_file_column(table: &Table, duckdb: Result<String>) -> Table {
    table.with_file_column(match &table.origin {
        Origin::Unnested(unnesting) => {
            let rows = Arc::new(with_file_column(&unnesting.rows, duckdb));
            Origin::Unnested(Arc::new(Unnesting { rows, ..Unnesting::clone(unnesting) }))
        }
        _ => Origin::Files { duckdb },
    })
}
