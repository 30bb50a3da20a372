//! Which cells of a failed row are at fault. The tests are on a row's own cells, so they need no back end.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::plan::{Comparison, Expr, Function, Node, Pattern, Selection, Type, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Highlight {
    pub marks: Vec<Mark>,
    /// Further columns that make a row fail, but that the check has chosen not to mark.
    pub unmarked: Vec<usize>,
    pub circumstances: Option<Arc<Circumstances>>,
}

/// What other rows add to the fault of a failed row, such as the gap before it. All of it is hashed.
#[derive(Debug, Default, PartialEq)]
pub struct Circumstances {
    /// The cells by which a row is looked up.
    pub columns: Vec<usize>,
    pub by_cells: HashMap<u64, u64>,
    pub of_others: Option<u64>,
}

/// A column, whose cell is at fault in the rows that meet a condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// A position among the failed rows' fields, as are those in `when`.
    pub column: usize,
    /// All of these must hold.
    pub when: Vec<(usize, CellTest)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CellTest {
    IsNull,
    /// This and those below never hold for a NULL.
    HasValue,
    Compare(Comparison, Value),
    Matches(Pattern),
    /// A number with something after its point.
    HasFraction,
    /// NaN or infinite.
    IsNotFinite,
    Not(Box<CellTest>),
}

impl CellTest {
    pub fn having(value: &Value) -> Self {
        if value.is_null() { Self::IsNull } else { Self::Compare(Comparison::Equal, value.clone()) }
    }

    pub fn holds(&self, cell: &Value) -> bool {
        let cell = cell.unmasked();
        match self {
            _ if cell.is_null() => *self == Self::IsNull,
            Self::IsNull => false,
            Self::HasValue => true,
            // A 32-bit float's cell is its shortest spelling, and its value as a key is not.
            Self::Compare(Comparison::Equal, Value::Float(limit))
                if cell.as_f64().is_some_and(|cell| f64::from(cell as f32) == *limit) =>
            {
                true
            }
            Self::Compare(comparison, limit) => cell.compare(limit).is_some_and(|order| comparison.holds(order)),
            Self::Matches(pattern) => {
                matches!(cell, Value::Text(text) | Value::Nested(text) if pattern.regex().is_match(text))
            }
            Self::HasFraction => cell.as_f64().is_some_and(|number| number.is_finite() && number.fract() != 0.0),
            Self::IsNotFinite => cell.as_f64().is_some_and(|number| !number.is_finite()),
            Self::Not(test) => !test.holds(cell),
        }
    }

    /// The same test in a plan.
    pub fn condition(&self, cell: Expr) -> Expr {
        match self {
            Self::IsNull => cell.null_test(),
            Self::HasValue => cell.null_test().negated(),
            Self::Compare(comparison, limit) => cell.compare(*comparison, Expr::literal(limit.clone())),
            Self::Matches(pattern) => Expr::boolean(Node::Matches(Box::new(cell), pattern.clone())),
            Self::HasFraction => {
                let number = cell.widened(Type::Float);
                number.clone().compare(Comparison::NotEqual, Expr::call(Function::Floor, vec![number], Type::Float))
            }
            Self::IsNotFinite => {
                let size = Expr::call(Function::Abs, vec![cell.widened(Type::Float)], Type::Float);
                size.compare(Comparison::GreaterOrEqual, Expr::literal(Value::Float(f64::INFINITY)))
            }
            Self::Not(test) => test.condition(cell).negated(),
        }
    }
}

impl Highlight {
    /// These columns, in every row.
    pub fn of_columns(columns: impl IntoIterator<Item = usize>) -> Self {
        Self::of_marks(columns.into_iter().map(|column| Mark { column, when: Vec::new() }))
    }

    pub fn of_marks(marks: impl IntoIterator<Item = Mark>) -> Self {
        Self { marks: marks.into_iter().collect(), ..Self::default() }
    }

    /// The columns that can be marked, each once.
    pub fn columns(&self) -> Vec<usize> {
        self.marks.iter().map(|mark| mark.column).collect::<IndexSet<_>>().into_iter().collect()
    }

    /// The unmarked columns, and the other source columns that its computed fields are made from.
    pub fn columns_behind(&self, selection: &Selection) -> Vec<usize> {
        let (table, marked) = (&selection.scope.table, self.columns());
        let computed = marked.iter().filter(|column| selection.is_source_rows() && **column >= table.fields.len());
        let mut behind: IndexSet<usize> = self.unmarked.iter().copied().collect();
        for expr in computed.filter_map(|column| table.expr(*column).ok()) {
            let position = |name: &str| table.fields.iter().position(|field| field.name == name);
            behind.extend(expr.columns().into_iter().filter_map(|column| position(&column.name)));
        }
        behind.into_iter().filter(|column| !marked.contains(column)).collect()
    }

    pub fn marks(&self, column: usize, cells: &[Value]) -> bool {
        let holds = |(tested, test): &(usize, CellTest)| cells.get(*tested).is_some_and(|cell| test.holds(cell));
        self.marks.iter().any(|mark| mark.column == column && mark.when.iter().all(holds))
    }
}
