//! Which timestamps an engine has with a zone. The plan has them all in UTC, but `AT TIME ZONE` moves the two kinds
//! opposite ways.

use sqlparser::ast::{self, Expr as Ast};

use super::binder::Binder;
use super::temporal::Operand;
use crate::error::Result;
use crate::plan::{Dialect, Expr, Node, Subquery, Type};

fn has_zone(ty: &ast::DataType) -> bool {
    ["TZ", "WITH TIME ZONE"].iter().any(|end| ty.to_string().to_uppercase().ends_with(end))
}

impl Binder<'_> {
    /// What `bind` gives, and whether it has bound an instant.
    pub(super) fn watching_instants<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, bool)> {
        let earlier = self.has_instant.replace(false);
        let bound = bind(self);
        let has_instant = self.has_instant.replace(earlier);
        Ok((bound?, has_instant))
    }

    pub(super) fn note_instant(&self, is_instant: bool) {
        self.has_instant.set(self.has_instant.get() || is_instant);
    }

    /// For the operand that `tree` was bound to. `has_instant` is about its own operands.
    pub(super) fn is_instant(&self, tree: &Ast, operand: &Operand, has_instant: bool) -> bool {
        let Operand::Value(expr) = operand else { return false };
        if expr.ty != Type::Timestamp && !self.promoted_dates.contains(expr) {
            return false;
        }
        match (tree, &expr.node) {
            (Ast::Cast { data_type, .. }, _) => has_zone(data_type),
            (Ast::TypedString(typed), _) => has_zone(&typed.data_type),
            (Ast::Subquery(_), Node::Subquery(own)) if let Subquery::Scalar(query) = &**own => {
                query.fields[0].is_instant()
            }
            (Ast::Identifier(name), Node::Literal(_)) if name.value.eq_ignore_ascii_case("CURRENT_TIMESTAMP") => true,
            (Ast::Function(call), _) => match call.name.to_string().to_uppercase().as_str() {
                "NOW" | "CURRENT_TIMESTAMP" | "TO_TIMESTAMP" => true,
                "STRPTIME" | "TRY_STRPTIME" => call.args.to_string().to_lowercase().contains("%z"),
                "DATE_TRUNC" if self.dialect() == Dialect::Postgres && truncates_a_date(expr) => true,
                _ => has_instant,
            },
            _ => has_instant,
        }
    }
}

/// PostgreSQL makes an instant of the date first.
fn truncates_a_date(truncated: &Expr) -> bool {
    !truncated.contains(&|part| part.ty == Type::Timestamp)
}
