//! Adds a column for each window and subquery of an expression, before the expression is evaluated.

use polars::prelude::{BooleanChunked, IdxCa, PlSmallStr};

use super::join::take_or_null;
use super::{Runner, Stage};
use crate::engine::lower::{Errors, Lowering, filtered, select, truths};
use crate::engine::values::to_column;
use crate::error::Result;
use crate::plan::{Expr, Function, Node, Subquery};

fn is_not_true(condition: &Expr) -> Expr {
    condition.clone().truth_test().negated()
}

impl Runner<'_> {
    pub(super) fn prepare(&mut self, stage: &mut Stage, expr: &Expr) -> Result<()> {
        self.prepare_behind(stage, expr, &mut Vec::new())
    }

    /// SQL reaches the expression only on the rows where all `guards` are TRUE.
    fn prepare_behind(&mut self, stage: &mut Stage, expr: &Expr, guards: &mut Vec<Expr>) -> Result<()> {
        let is_known = || stage.known.contains_key(expr) && !stage.partial.contains(expr);
        let outer_guards = guards.len();
        match &expr.node {
            Node::Aggregate(_) => {}
            Node::Window(_) | Node::Subquery(_) if is_known() => {}
            Node::Window(window) => {
                let column = self.window(stage, window, expr.ty)?;
                self.remember(stage, expr, column)?;
            }
            Node::Subquery(subquery) => self.prepare_subquery(stage, expr, subquery, guards)?,
            Node::And(operands) | Node::Or(operands) | Node::Call(Function::Coalesce, operands)
                if expr.has_subquery() =>
            {
                for operand in operands {
                    self.prepare_behind(stage, operand, guards)?;
                    guards.push(match expr.node {
                        Node::And(_) => is_not_true(&operand.clone().negated()),
                        Node::Or(_) => is_not_true(operand),
                        _ => operand.clone().null_test(),
                    });
                }
            }
            Node::Case { branches, otherwise } if expr.has_subquery() => {
                for (test, value) in branches {
                    self.prepare_behind(stage, test, guards)?;
                    guards.push(test.clone());
                    self.prepare_behind(stage, value, guards)?;
                    guards.pop();
                    guards.push(is_not_true(test));
                }
                self.prepare_behind(stage, otherwise, guards)?;
            }
            _ => expr.operands().into_iter().try_for_each(|operand| self.prepare_behind(stage, operand, guards))?,
        }
        guards.truncate(outer_guards);
        Ok(())
    }

    /// It runs for all rows, and after an error once more for those that reach it.
    fn prepare_subquery(&mut self, stage: &mut Stage, expr: &Expr, subquery: &Subquery, guards: &[Expr]) -> Result<()> {
        let error = match self.subquery(stage, subquery) {
            Ok(column) => return self.remember(stage, expr, column),
            Err(error) => error,
        };
        let guard = Lowering { known: &stage.known }.expr(&Expr::all(guards.iter().cloned()), &Errors::Ignore);
        let reached = truths(&select(&stage.frame, &[guard])?[0])?;
        if error.is_cancelled() || reached.unset_bits() == 0 && !reached.is_empty() {
            return Err(error);
        }
        let values = if reached.set_bits() == 0 {
            to_column(&[], expr.ty)
        } else {
            let frame = filtered(&stage.frame, reached.clone())?;
            self.subquery(&mut Stage { frame, known: stage.known.clone(), partial: stage.partial.clone() }, subquery)?
        };
        let mut positions = 0u32..;
        let rows: IdxCa = reached.iter().map(|is_reached| if is_reached { positions.next() } else { None }).collect();
        let mut column = take_or_null(&values, &rows)?;
        // Another place in the same expression may need it on other rows.
        if let Some(earlier) = stage.known.get(expr) {
            let reached = BooleanChunked::from_bitmap(PlSmallStr::EMPTY, reached);
            column = column.zip_with(&reached, stage.frame.column(earlier)?)?;
        }
        stage.partial.insert(expr.clone());
        self.remember(stage, expr, column)
    }
}
