//! A Parquet file as a table's log describes it: with the log's columns, and without its deleted rows.

use std::collections::HashMap;
use std::sync::Arc;

use roaring::RoaringBitmap;

use super::table::{ColumnarTable, Container};
use crate::error::{Result, fail};
use crate::plan::{Storage, Type};
use crate::source::shape::{Child, Shape};

/// The names of a file's columns and struct fields, by their ids.
type NamesById = HashMap<i64, String>;

impl ColumnarTable {
    /// For each of the log's columns, its position among the file's own.
    pub fn follow(&mut self, columns: &[Child]) -> Result<Vec<Option<usize>>> {
        let ids =
            if let Container::Parquet(footer) = &self.container { footer.names_by_id() } else { NamesById::new() };
        if ids.is_empty() && columns.iter().any(|column| column.id.is_some()) {
            fail!("its columns have no ids, though the table maps them by id");
        }
        let mut positions = Vec::new();
        for column in columns {
            let position = position_of(column, self.names.iter().map(String::as_str), &ids);
            if let Some(stored) = position.map(|position| &mut self.stored[position]) {
                let (ty, storage) = column.shape.ty();
                let widens = stored.ty.common(ty) == Some(ty) || (stored.ty, ty) == (Type::Binary, Type::Text);
                if !widens {
                    fail!("'{}' is {}, but {ty} in the table's log", column.name, stored.ty);
                }
                stored.is_utc = storage == Storage::Zoned;
                stored.logged_shape = stored.shape.as_ref().map(|own| Arc::new(fitted(&column.shape, own, &ids)));
            }
            positions.push(position);
        }
        Ok(positions)
    }

    /// Leaves out the rows with these numbers, from 0.
    pub fn delete(&mut self, rows: &RoaringBitmap) -> Result<()> {
        let Some(last) = rows.max() else { return Ok(()) };
        let (mut first, mut parts) = (0, Vec::new());
        for slices in std::mem::take(&mut self.parts) {
            let height = slices.iter().map(|(_, rows)| rows.len() as u32).sum::<u32>();
            let mut live = RoaringBitmap::new();
            live.insert_range(0..height);
            live -= rows.range(first..first + height).map(|row| row - first).collect::<RoaringBitmap>();
            first += height;
            if !live.is_empty() {
                self.live_rows.push((live.len() < height.into()).then_some(live));
                parts.push(slices);
            }
        }
        if last >= first {
            fail!("its deletion vector names a row past its last");
        }
        (self.parts, self.deleted_rows) = (parts, rows.clone());
        Ok(())
    }
}

/// Names in the log and in the files may differ in letter case.
fn position_of<'a>(column: &Child, mut names: impl Iterator<Item = &'a str> + Clone, ids: &NamesById) -> Option<usize> {
    let wanted = match column.id {
        Some(id) => ids.get(&id)?,
        None => &column.stored_name,
    };
    names
        .clone()
        .position(|name| name == wanted)
        .or_else(|| names.position(|name| name.to_lowercase() == wanted.to_lowercase()))
}

/// The log's shape, with each field's name in this file. One that the file lacks has none.
fn fitted(logged: &Shape, own: &Shape, ids: &NamesById) -> Shape {
    let child = |child: &Child, held: Option<&Child>| Child {
        stored_name: held.map(|held| held.name.clone()).unwrap_or_default(),
        shape: held.map_or_else(|| child.shape.clone(), |held| fitted(&child.shape, &held.shape, ids)),
        ..child.clone()
    };
    match (logged, own.element()) {
        (Shape::Struct(children), _) => {
            let held = |child| position_of(child, own.children().iter().map(|held| held.name.as_str()), ids);
            Shape::Struct(children.iter().map(|each| child(each, held(each).map(|at| &own.children()[at]))).collect())
        }
        (Shape::List(element), Some(held)) => Shape::List(Box::new(fitted(element, held, ids))),
        (Shape::Map(entry), Some(held)) => {
            let both = entry.children().iter().zip(held.children()).map(|(each, held)| child(each, Some(held)));
            Shape::Map(Box::new(Shape::Struct(both.collect())))
        }
        _ => logged.clone(),
    }
}
