//! How the rows of two datasets pair up and compare, and the columns of their differences.

use super::{Comparison, Expr, Field, Node, Type, Value};

/// The positions of the two sides in each pair below: the check's dataset, and its target.
pub const OWN: usize = 0;
pub const TARGET: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Changed,
    Removed,
    Added,
    Repeated,
}

impl Change {
    pub const ALL: [Self; 4] = [Self::Changed, Self::Removed, Self::Added, Self::Repeated];

    pub fn name(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Removed => "removed",
            Self::Added => "added",
            Self::Repeated => "repeated",
        }
    }

    pub fn of_cell(cell: &Value) -> Option<Self> {
        Self::ALL.into_iter().find(|change| cell.as_text() == Some(change.name()))
    }

    pub fn value(self) -> Value {
        Value::Text(self.name().to_owned())
    }
}

/// A difference has these columns: its change, the keys, and each field on both sides. After them, and not exported,
/// comes a flag for each field that says whether it differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diff {
    pub change: Field,
    pub keys: Vec<DiffKey>,
    /// How many of the keys are columns. The others only tell apart values that those would take for one.
    pub shown_keys: usize,
    pub fields: Vec<DiffField>,
    /// Without a key, every column is among `keys`.
    pub is_keyed: bool,
    /// Without a key: whether each copy of a row that the other side lacks is a difference.
    pub counts_copies: bool,
    /// Whether each side is first grouped by the keys. The fields' values are then aggregates.
    pub is_of_totals: bool,
    /// The kinds that fail. The others are counted, but have no rows.
    pub failing: Vec<Change>,
}

/// Nested values are compared and shown as JSON text, and bytes as `0x` and their digits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DiffKey {
    pub field: Field,
    /// Over each side's source, and of the field's type.
    pub values: [Expr; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DiffField {
    /// As each side has it.
    pub names: [String; 2],
    /// Over each side's source.
    pub values: [Expr; 2],
    /// The columns of a difference that hold those values.
    pub columns: [Field; 2],
    /// The values are equal when each of these pairs is. They are over `columns`, and each pair has one type.
    pub forms: Vec<[Expr; 2]>,
    /// Over `columns`, and TRUE where unequal values are near enough.
    pub is_near: Option<Expr>,
    pub flag: Field,
}

impl DiffField {
    /// Over its columns, and never NULL.
    pub fn differs(&self) -> Expr {
        let unequal = |[own, theirs]: &[Expr; 2]| {
            Expr::boolean(Node::Compare(Comparison::Distinct, Box::new(own.clone()), Box::new(theirs.clone())))
        };
        let is_far = self.is_near.clone().map(|is_near| is_near.truth_test().negated());
        Expr::all([Expr::any(self.forms.iter().map(unequal))].into_iter().chain(is_far))
    }
}

impl Diff {
    pub const CHANGE_COLUMN: usize = 0;

    /// All of them, the flags included.
    pub fn columns(&self) -> impl Iterator<Item = &Field> + Clone {
        let keys = self.keys[..self.shown_keys].iter().map(|key| &key.field);
        let values = self.fields.iter().flat_map(|field| &field.columns);
        [&self.change].into_iter().chain(keys).chain(values).chain(self.fields.iter().map(|field| &field.flag))
    }

    pub fn exported_columns(&self) -> usize {
        self.value_column(self.fields.len(), OWN)
    }

    /// The change and the keys, which together identify a difference.
    pub fn identity(&self) -> Vec<usize> {
        (0..=self.shown_keys).collect()
    }

    pub fn value_column(&self, field: usize, side: usize) -> usize {
        1 + self.shown_keys + 2 * field + side
    }

    pub fn flag_column(&self, field: usize) -> usize {
        self.exported_columns() + field
    }

    /// The field whose value, on either side, is in this column.
    pub fn field_at(&self, column: usize) -> Option<usize> {
        Some(column.checked_sub(1 + self.shown_keys)? / 2).filter(|field| *field < self.fields.len())
    }

    pub fn column(&self, position: usize) -> Expr {
        match position.checked_sub(self.exported_columns()) {
            Some(field) => self.is_changed_in(field),
            None => self.columns().nth(position).map_or(Expr::null(Type::Null), Expr::column),
        }
    }

    /// This and the next are conditions on a difference.
    pub fn is(&self, change: Change) -> Expr {
        Expr::column(&self.change).having_value(change.value())
    }

    pub fn is_changed_in(&self, field: usize) -> Expr {
        Expr::all([self.is(Change::Changed), self.fields[field].differs()])
    }

    /// What one side is read for: its keys, and then its values. Each comes with the column that holds it.
    pub fn inputs(&self, side: usize) -> impl Iterator<Item = (&[Expr; 2], &Field)> + Clone {
        let values = self.fields.iter().map(move |field| (&field.values, &field.columns[side]));
        self.keys.iter().map(|key| (&key.values, &key.field)).chain(values)
    }

    pub fn fails(&self, change: Change) -> bool {
        self.failing.contains(&change)
    }
}
