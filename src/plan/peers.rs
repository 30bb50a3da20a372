//! Tests of a row against its peers: the other rows of a scope that have the same keys.

use super::{Arithmetic, Comparison, Expr, Function, Node, Table, TimeUnit, Type, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Peers {
    /// Of `group_by` and `every`. Peers share these too, and NULL is a group.
    pub groups: Vec<Expr>,
    /// A row with a NULL in any of these has no peers.
    pub keys: Vec<Expr>,
    pub value: Expr,
    pub test: PeerTest,
    pub nulls: NullRows,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PeerTest {
    /// Selects the rows whose value is not the single commonest.
    Commonest,
    /// Selects the rows whose value is not this much after the one before. It is of the value's type, but counts days
    /// for dates and microseconds for timestamps. Equal values are in the order of [`Peers::tie_breakers`].
    Step(Value),
}

/// Which of the rows with a NULL value or key are selected. Such rows never count against others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NullRows {
    None,
    All,
    /// Those that lack a value which a peer has.
    WithKnownValue,
}

impl Peers {
    /// A step between floats may be off by this share of itself.
    pub const FLOAT_SLACK: f64 = 1e-6;

    pub fn partition(&self) -> impl Iterator<Item = &Expr> {
        self.groups.iter().chain(&self.keys)
    }

    /// Holds for the rows that have their keys and their value.
    pub fn is_complete(&self) -> Expr {
        Expr::all(self.keys.iter().chain([&self.value]).map(|part| part.clone().null_test().negated()))
    }

    /// Holds for the rows that can be selected.
    pub fn takes_part(&self) -> Option<Expr> {
        match self.nulls {
            NullRows::None => Some(self.is_complete()),
            NullRows::All => None,
            NullRows::WithKnownValue => Some(Expr::all(self.keys.iter().map(|key| key.clone().null_test().negated()))),
        }
    }

    /// Holds where the value is not `step` after `previous`.
    pub fn misses_step(&self, previous: Expr, step: &Value) -> Expr {
        let (value, size) = (&self.value, Expr::literal(step.clone()));
        let apart = |unit| Expr::call(Function::DateDiff(unit), vec![previous.clone(), value.clone()], Type::Integer);
        let less = |other: &Expr| {
            Expr::new(
                Node::Arithmetic(Arithmetic::Subtract, Box::new(value.clone()), Box::new(other.clone())),
                value.ty,
            )
        };
        match (value.ty, step) {
            (Type::Date, _) => apart(TimeUnit::Day).compare(Comparison::NotEqual, size),
            (Type::Timestamp, _) => apart(TimeUnit::Microsecond).compare(Comparison::NotEqual, size),
            (_, Value::Float(step)) => {
                let bound = |share: f64| Expr::literal(Value::Float(step * (1.0 + share * Self::FLOAT_SLACK)));
                let ends = [(Comparison::Less, bound(-1.0)), (Comparison::Greater, bound(1.0))];
                Expr::any(ends.map(|(comparison, bound)| less(&previous).compare(comparison, bound)))
            }
            // The gap itself could overflow.
            _ => less(&size).compare(Comparison::NotEqual, previous.clone()),
        }
    }

    /// The source columns that order rows of equal value, so that every engine selects the same ones: the key, then
    /// the others. NULLs come last.
    pub fn tie_breakers(table: &Table) -> Vec<usize> {
        let is_ordered = |position: &usize| {
            table
                .fields
                .get(*position)
                .is_some_and(|field| !matches!(field.ty, Type::Null | Type::Binary | Type::Nested))
        };
        let others = (0..table.fields.len()).filter(|position| !table.key.contains(position));
        table.key.iter().copied().chain(others).filter(is_ordered).collect()
    }
}
