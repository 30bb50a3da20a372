//! Results that may be too large for memory, a row at a time.

use std::ops::ControlFlow;

use super::batch;
use super::client::Warehouse;
use super::question::as_count;
use crate::error::{Result, fail};
use crate::plan::{Change, Diff, Expr, Rows, Scope, Selection, Type, Value};
use crate::runtime::Progress;
use crate::sql::print::{counted_differences, remote};

const ROWS_AT_ONCE: usize = 4096;

/// Equal differences that a warehouse found, or its count of a kind that it sends no rows for.
pub struct CountedDifference {
    /// `None` for the rows that are the same.
    pub change: Option<Change>,
    pub cells: Vec<Value>,
    pub copies: u64,
    /// Without a key, the copies that both sides have.
    pub same: u64,
}

impl Warehouse {
    /// The values of these expressions in each of the scope's rows, in no set order.
    pub fn each_row(
        &self,
        scope: &Scope,
        exprs: &[Expr],
        progress: &Progress,
        receive: &mut dyn FnMut(Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        let sql = remote::page(&Selection::new(scope.clone(), Rows::All), exprs, &[], (0, None), self.style)?;
        self.each_result_row(sql, &Vec::from_iter(exprs.iter().map(|expr| expr.ty)), progress, receive)
    }

    /// In order of their keys. Both of the diff's tables are here.
    pub fn each_difference(
        &self,
        selection: &Selection,
        diff: &Diff,
        progress: &Progress,
        receive: &mut dyn FnMut(CountedDifference) -> Result<()>,
    ) -> Result<()> {
        let width = diff.exported_columns();
        let types: Vec<Type> = diff.columns().take(width).map(|field| field.ty).chain([Type::Integer; 3]).collect();
        let (mut received, mut expected) = (0, 0);
        self.each_result_row(counted_differences(selection, self.style)?, &types, progress, &mut |mut cells| {
            let counts = cells.split_off(width);
            (received, expected) = (received + 1, as_count(&counts[2])?);
            let change = Change::of_cell(&cells[Diff::CHANGE_COLUMN]);
            receive(CountedDifference { change, cells, copies: as_count(&counts[0])?, same: as_count(&counts[1])? })
        })?;
        if received != expected {
            fail!("the warehouse sent {received} of the {expected} rows of its answer", help = "run the check again");
        }
        Ok(())
    }

    fn each_result_row(
        &self,
        sql: String,
        types: &[Type],
        progress: &Progress,
        receive: &mut dyn FnMut(Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        self.session.query(sql, progress, &mut |batch| {
            for start in (0..batch.num_rows()).step_by(ROWS_AT_ONCE) {
                progress.check()?;
                let part = batch.slice(start, ROWS_AT_ONCE.min(batch.num_rows() - start));
                batch::rows(&part, types)?.into_iter().try_for_each(&mut *receive)?;
                progress.advance(part.num_rows() as u64);
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}
