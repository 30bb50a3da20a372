//! Which values come from sensitive fields, and plans without them. What can't be traced counts as sensitive.

use std::collections::HashSet;
use std::sync::{Arc, MutexGuard, PoisonError};

use super::{Body, Comparison, Computed, Expr, Field, Function, Node, Query, Relation, Rows, Selection, Table};
use crate::error::Result;
use crate::error::masking::{self, MASK};

impl Table {
    /// Marks the named fields, and those that are computed from them. A name that fits none is an error, since the
    /// field that was meant would be shown.
    pub fn mark_sensitive(&mut self, names: &[String], time: Option<&str>) -> Result<()> {
        let is_named =
            |field: &Field| masking::hides_all() || names.iter().any(|name| masking::overlap(name, &field.name));
        for name in names.iter().filter(|name| !self.all_fields().any(|field| masking::overlap(name, &field.name))) {
            self.position(name).map_err(|error| error.within("in 'sensitive'"))?;
        }
        // A path that leads to no member may be misspelled or pass through a list, so all of its column is hidden.
        let lost =
            Vec::from_iter(names.iter().filter(|name| self.position(name).and_then(|at| self.expr(at)).is_err()));
        self.fields
            .iter_mut()
            .for_each(|field| field.is_sensitive |= lost.iter().any(|name| masking::overlap(name, &field.name)));
        // A member goes by its own name, so that its siblings stay visible, unless all of its column came as sensitive.
        let is_member_hidden = |member: &Computed| {
            is_named(&member.field) || member.expr.as_ref().is_ok_and(|expr| self.is_sensitive(expr))
        };
        let members: Vec<bool> =
            self.computed.iter().map(|member| member.field.is_member && is_member_hidden(member)).collect();
        self.computed.iter_mut().zip(members).for_each(|(computed, is_hidden)| computed.field.is_sensitive = is_hidden);
        self.fields.iter_mut().for_each(|field| field.is_sensitive |= is_named(field));
        for index in 0..self.computed.len() {
            let computed = &self.computed[index];
            if computed.field.is_member {
                continue;
            }
            if is_named(&computed.field) {
                // An error in computing it names these.
                masking::hide_fields(computed.expr.iter().flat_map(Expr::columns).map(|column| column.name.clone()));
            }
            self.computed[index].field.is_sensitive =
                is_named(&computed.field) || computed.expr.as_ref().is_ok_and(|expr| self.is_sensitive(expr));
        }
        self.public.open_members = self
            .computed
            .iter()
            .filter(|member| member.field.is_member && !member.field.is_sensitive)
            .flat_map(|member| member.expr.clone())
            .collect();
        self.public.time = time.and_then(|name| self.expr(self.position(name).ok()?).ok());
        Ok(())
    }

    pub fn has_sensitive_fields(&self) -> bool {
        self.all_fields().any(|field| field.is_sensitive)
    }

    /// For an expression over its source columns.
    pub fn is_sensitive(&self, expr: &Expr) -> bool {
        let is_computed = |computed: &Computed| computed.field.is_sensitive && computed.expr.as_ref() == Ok(expr);
        match &expr.node {
            Node::Literal(_) => false,
            _ if self.computed.iter().any(is_computed) => true,
            _ if self.public.open_members.contains(expr) => false,
            Node::Column(column) => self.fields.iter().any(|field| field.is_sensitive && field.name == column.name),
            _ if is_opaque(expr) && self.has_sensitive_fields() => true,
            _ => expr.operands().into_iter().any(|operand| self.is_sensitive(operand)),
        }
    }

    /// Whether it is made of the dataset's time alone.
    pub fn is_time(&self, expr: &Expr) -> bool {
        let is_own = |time: &Expr| expr.columns().iter().all(|column| time.columns().contains(column));
        expr.ty.is_temporal() && self.public.time.as_ref().is_some_and(is_own)
    }

    /// Says that a condition was planned before any row was read.
    pub fn publish(&self, condition: &Expr) {
        let mut public = self.public_conditions();
        condition.visit(&mut |part| {
            if part.ty == super::Type::Boolean && !matches!(part.node, Node::And(_) | Node::Or(_)) {
                public.extend([part.clone(), part.clone().negated()]);
            }
        });
    }

    /// Says that these keys are compared with sensitive values of another dataset.
    pub fn join_to_sensitive(&self, keys: &[Expr]) {
        self.public.joined_keys.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(keys);
    }

    fn public_conditions(&self) -> MutexGuard<'_, HashSet<Expr>> {
        self.public.conditions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The mask is a column that no table has, so the SQL fails, and never returns other rows than were shown.
    fn masked_condition(&self, condition: &Expr, is_sensitive: &dyn Fn(&Expr) -> bool) -> Expr {
        let mask = |ty| Box::new(Expr::column(&Field::new(MASK, ty)));
        let inner = |part: &Expr| self.masked_condition(part, is_sensitive);
        let has_values = |part: &Expr| matches!(part.node, Node::Literal(_) | Node::InList(..)) || is_opaque(part);
        Expr::boolean(match &condition.node {
            Node::And(terms) => Node::And(terms.iter().map(inner).collect()),
            Node::Or(terms) => Node::Or(terms.iter().map(inner).collect()),
            Node::Not(term) => Node::Not(Box::new(inner(term))),
            Node::IsTrue(term) => Node::IsTrue(Box::new(inner(term))),
            Node::IsNull(_) => return condition.clone(),
            _ if !is_sensitive(condition) || !condition.contains(&has_values) => return condition.clone(),
            _ if self.public_conditions().contains(condition) => return condition.clone(),
            Node::Compare(Comparison::Less | Comparison::GreaterOrEqual, time, _) if self.is_time(time) => {
                return condition.clone();
            }
            Node::Compare(comparison, left, right) if right.as_literal().is_some() => {
                Node::Compare(*comparison, left.clone(), mask(left.ty))
            }
            Node::InList(operand, _) => Node::Compare(Comparison::Equal, operand.clone(), mask(operand.ty)),
            _ => mask(condition.ty).node,
        })
    }
}

/// Whether it may read columns that are not among its operands.
fn is_opaque(expr: &Expr) -> bool {
    match &expr.node {
        // It can name a whole row, as in `to_json(customers)`.
        Node::Call(Function::Verbatim(_), _) => true,
        Node::Column(_) | Node::Literal(_) | Node::Aggregate(_) | Node::Window(_) | Node::Call(..) => false,
        Node::Subquery(_) => true,
        _ => expr.operands().is_empty(),
    }
}

impl Query {
    /// For each of its fields. An item is traced where its columns are a dataset's own.
    pub fn sensitive_fields(&self) -> Vec<bool> {
        let tables = self.tables();
        let names = |name: &str| {
            tables.iter().any(|table| table.all_fields().any(|field| field.is_sensitive && field.name == name))
        };
        let reads_sensitive = |part: &Expr| match &part.node {
            Node::Column(column) => names(&column.name) || tables.iter().any(|table| table.is_sensitive(part)),
            Node::Subquery(_) => false,
            _ => tables.iter().any(|table| table.is_sensitive(part)) && !part.has_subquery(),
        };
        let mut is_touched = false;
        self.visit(&mut |query| {
            is_touched |= query.exprs().iter().any(|expr| expr.contains(&reads_sensitive));
            is_touched |= query.items().iter().any(|(relation, _)| {
                !matches!(relation, Relation::Dataset(_) | Relation::Cte(_) | Relation::Derived(_))
            });
        });
        let is_direct = self.items().iter().all(|(relation, _)| matches!(relation, Relation::Dataset(_)));
        match &self.body {
            Body::Select(select) if is_direct => select
                .items
                .iter()
                .map(|item| item.contains(&reads_sensitive) || is_touched && item.has_subquery())
                .collect(),
            _ => vec![is_touched; self.fields.len()],
        }
    }
}

impl Selection {
    pub fn has_sensitive_fields(&self) -> bool {
        self.rows.tables().into_iter().chain([&self.scope.table]).any(|table| table.has_sensitive_fields())
    }

    /// For each of [`Selection::fields`].
    pub fn sensitive_fields(&self) -> Vec<bool> {
        let (table, keys) = (&self.scope.table, self.value_keys());
        match &self.rows {
            _ if !self.has_sensitive_fields() => vec![false; self.fields().len()],
            _ if self.is_source_rows() => table.all_fields().map(|field| field.is_sensitive).collect(),
            Rows::Query(query) => query.sensitive_fields(),
            Rows::Differences { diff, .. } => diff.columns().map(|column| column.is_sensitive).collect(),
            Rows::DistinctValues { key, .. } => vec![table.is_sensitive(key)],
            _ if !keys.is_empty() => keys.iter().map(|(_, key)| table.is_sensitive(key)).chain([false]).collect(),
            _ => vec![true; self.fields().len()],
        }
    }

    /// For an expression that is made from [`Selection::column`].
    pub fn is_sensitive(&self, expr: &Expr) -> bool {
        if self.is_source_rows() {
            return self.scope.table.is_sensitive(expr);
        }
        let fields = self.fields().into_iter().zip(self.sensitive_fields());
        let hidden: Vec<String> = fields.filter(|(_, is_hidden)| *is_hidden).map(|(field, _)| field.name).collect();
        expr.contains(&|part| match &part.node {
            Node::Column(column) => hidden.contains(&column.name),
            _ => is_opaque(part) && !hidden.is_empty(),
        })
    }

    /// The same without the values that it took from sensitive fields, if it has any.
    pub fn masked(&self) -> Option<Self> {
        let joined = self.scope.table.public.joined_keys.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if !self.has_sensitive_fields() && joined.is_empty() || masking::is_revealed() {
            return None;
        }
        let (table, mut masked) = (&self.scope.table, self.clone());
        let of_source = |condition: &Expr| table.masked_condition(condition, &|expr| table.is_sensitive(expr));
        masked.scope.table = Arc::new(Table { filter: table.filter.as_ref().map(of_source), ..(**table).clone() });
        masked.scope.filter = self.scope.filter.as_ref().map(of_source);
        if let Rows::Where(condition) = &mut masked.rows {
            let is_sensitive = |expr: &Expr| table.is_sensitive(expr) || expr.contains(&|part| joined.contains(part));
            *condition = table.masked_condition(condition, &is_sensitive);
        }
        masked.narrowing =
            self.narrowing.as_ref().map(|condition| table.masked_condition(condition, &|expr| self.is_sensitive(expr)));
        (masked != *self).then_some(masked)
    }
}
