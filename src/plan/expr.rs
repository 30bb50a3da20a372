//! Typed expressions with SQL's three-valued logic. Operands already have the types that their node needs.

use super::{Aggregate, Alias, Field, Function, Pattern, Storage, Subquery, Type, Value, Width, Window};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub node: Node,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Column(Column),
    /// Of the expression's type, or NULL.
    Literal(Value),
    Not(Box<Expr>),
    /// An operand that could raise an error does so only on rows which the operands before it leave undecided.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    IsNull(Box<Expr>),
    /// Never NULL. `IS FALSE` is `IsTrue(Not(..))`.
    IsTrue(Box<Expr>),
    /// Both sides have one type. Text compares by code point. NaN equals itself and is the largest float.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// One or more values of the operand's type, none of them NULL.
    InList(Box<Expr>, Vec<Value>),
    /// Ignoring case means that both sides are put in lower case.
    Like {
        text: Box<Expr>,
        pattern: Vec<LikePart>,
        ignore_case: bool,
    },
    /// The pattern is found somewhere in the text.
    Matches(Box<Expr>, Pattern),
    /// Both sides are integers, both decimals (of any scales) or both floats. An exact result that overflows is an error.
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    Negate(Box<Expr>),
    /// Only the branch that is taken can raise an error.
    Case {
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    /// To the expression's type.
    Cast(Box<Expr>, Cast),
    Call(Function, Vec<Expr>),
    /// These three occur in queries only.
    Aggregate(Box<Aggregate>),
    Window(Box<Window>),
    Subquery(Box<Subquery>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    /// Exactly as the source has it.
    pub name: String,
    /// In a query, the item of a `FROM` that it belongs to.
    pub relation: Option<Alias>,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// `IS DISTINCT FROM`, which is never NULL.
    Distinct,
    NotDistinct,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// On floats only. By zero it is NULL.
    Divide,
    /// Has the dividend's sign. By zero it is NULL.
    Remainder,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LikePart {
    Text(String),
    /// `_`
    One,
    /// `%`
    Many,
}

/// DuckDB's conversions: text is trimmed, and `'1.5'` and the decimal 1.5 round away from zero to the integer 2,
/// while a float rounds half to even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cast {
    pub mode: CastMode,
    pub width: Width,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastMode {
    /// The binder's widening: NULL to anything, integer to decimal or float, decimal to a longer scale or float,
    /// date to timestamp.
    Implicit,
    /// A value that does not convert is an error.
    Strict,
    /// A value that does not convert is NULL.
    Try,
}

impl Comparison {
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal | Self::NotDistinct => order.is_eq(),
            Self::NotEqual | Self::Distinct => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
            Self::Distinct => Self::NotDistinct,
            Self::NotDistinct => Self::Distinct,
        }
    }
}

impl Expr {
    pub fn new(node: Node, ty: Type) -> Self {
        Self { node, ty }
    }

    pub fn boolean(node: Node) -> Self {
        Self::new(node, Type::Boolean)
    }

    pub fn column(field: &Field) -> Self {
        Self::new(Node::Column(Column { name: field.name.clone(), relation: None, storage: field.storage }), field.ty)
    }

    pub fn literal(value: Value) -> Self {
        Self { ty: value.ty(), node: Node::Literal(value) }
    }

    pub fn null(ty: Type) -> Self {
        Self::new(Node::Literal(Value::Null), ty)
    }

    pub fn call(function: Function, arguments: Vec<Self>, ty: Type) -> Self {
        Self::new(Node::Call(function, arguments), ty)
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Node::Literal(value) = &self.node { Some(value) } else { None }
    }

    /// TRUE when there are none.
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        let flat =
            conditions.into_iter().flat_map(|each| if let Node::And(all) = each.node { all } else { vec![each] });
        Self::joined(flat.collect(), Node::And, true)
    }

    /// FALSE when there are none.
    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        let flat = conditions.into_iter().flat_map(|each| if let Node::Or(any) = each.node { any } else { vec![each] });
        Self::joined(flat.collect(), Node::Or, false)
    }

    fn joined(mut conditions: Vec<Self>, join: fn(Vec<Self>) -> Node, when_empty: bool) -> Self {
        match conditions.len() {
            0 => Self::literal(Value::Boolean(when_empty)),
            1 => conditions.remove(0),
            _ => Self::boolean(join(conditions)),
        }
    }

    pub fn negated(self) -> Self {
        match self.node {
            Node::Not(inner) => *inner,
            Node::Compare(comparison, left, right) => Self::boolean(Node::Compare(comparison.opposite(), left, right)),
            _ => Self::boolean(Node::Not(Box::new(self))),
        }
    }

    pub fn null_test(self) -> Self {
        Self::boolean(Node::IsNull(Box::new(self)))
    }

    pub fn truth_test(self) -> Self {
        Self::boolean(Node::IsTrue(Box::new(self)))
    }

    /// TRUE on the same rows. In a filter, a term that is NULL drops its row, and so shields the later terms too.
    pub fn into_filter(self) -> Self {
        match self.node {
            Node::And(terms) if terms.iter().any(Self::can_fail) => Self::all(terms.into_iter().map(Self::truth_test)),
            _ => self,
        }
    }

    /// Widens both sides to their common type, which they must have.
    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        let ty = self.ty.common(other.ty).unwrap_or(self.ty);
        let (left, right) = (self.widened(ty), other.widened(ty));
        let fit = |side: &Self, to: &Self| match side.as_literal() {
            Some(value) if !value.is_null() => Self::literal(to.as_stored(value.clone())),
            _ => side.clone(),
        };
        Self::boolean(Node::Compare(comparison, Box::new(fit(&left, &right)), Box::new(fit(&right, &left))))
    }

    /// A number as this column would hold it, so that a 32-bit 0.1 equals the 0.1 that a user types.
    pub fn as_stored(&self, value: Value) -> Value {
        match (&self.node, value.as_f64()) {
            (Node::Column(Column { storage: Storage::SingleFloat, .. }), Some(number)) => {
                Value::Float(f64::from(number as f32))
            }
            _ => value,
        }
    }

    /// Holds for the rows in which it has this value, which may be NULL.
    pub fn having_value(self, value: Value) -> Self {
        if value.is_null() { self.null_test() } else { self.compare(Comparison::Equal, Self::literal(value)) }
    }

    /// An implicit cast, made at once for a literal.
    pub fn widened(self, ty: Type) -> Self {
        if self.ty == ty {
            return self;
        }
        let converted = self.as_literal().and_then(|value| match ty {
            _ if value.is_null() => Some(Value::Null),
            Type::Float => value.as_f64().map(Value::Float),
            Type::Decimal(scale) => value.as_decimal()?.rescale(scale).map(Value::Decimal),
            Type::Timestamp => value.as_micros().map(Value::Timestamp),
            _ => None,
        });
        let cast = Cast { mode: CastMode::Implicit, width: Width::Full };
        Self::new(converted.map_or_else(|| Node::Cast(Box::new(self), cast), Node::Literal), ty)
    }

    /// The direct operands. A subquery's own clauses are not among them.
    pub fn operands(&self) -> Vec<&Self> {
        match &self.node {
            Node::Column(_) | Node::Literal(_) => Vec::new(),
            Node::Not(operand)
            | Node::IsNull(operand)
            | Node::IsTrue(operand)
            | Node::InList(operand, _)
            | Node::Like { text: operand, .. }
            | Node::Matches(operand, _)
            | Node::Negate(operand)
            | Node::Cast(operand, _) => vec![operand],
            Node::And(operands) | Node::Or(operands) | Node::Call(_, operands) => operands.iter().collect(),
            Node::Compare(_, left, right) | Node::Arithmetic(_, left, right) => vec![left, right],
            Node::Case { branches, otherwise } => {
                branches.iter().flat_map(|(when, then)| [when, then]).chain([&**otherwise]).collect()
            }
            Node::Aggregate(aggregate) => aggregate.argument.iter().collect(),
            Node::Window(window) => {
                let order = window.order_by.iter().map(|key| &key.expr);
                window.arguments.iter().chain(&window.partition_by).chain(order).collect()
            }
            Node::Subquery(subquery) => match &**subquery {
                Subquery::In(operand, _) => vec![operand],
                Subquery::Scalar(_) | Subquery::Exists(_) => Vec::new(),
            },
        }
    }

    /// Visits it and all that is below it, parents first.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        self.operands().into_iter().for_each(|operand| operand.visit(visitor));
    }

    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.contains(test))
    }

    pub fn has_subquery(&self) -> bool {
        self.contains(&|part| matches!(part.node, Node::Subquery(_)))
    }

    pub fn columns(&self) -> Vec<&Column> {
        let mut columns = Vec::new();
        self.visit(&mut |expr| {
            if let Node::Column(column) = &expr.node {
                columns.push(column);
            }
        });
        columns
    }

    /// Whether some value could make it raise an error, so that the conditions before it must be applied first.
    pub fn can_fail(&self) -> bool {
        self.contains(&|expr| match &expr.node {
            Node::Cast(operand, cast) => match cast.mode {
                CastMode::Strict => expr.ty != Type::Text,
                CastMode::Implicit => matches!((operand.ty, expr.ty), (Type::Decimal(_), Type::Decimal(_))),
                CastMode::Try => false,
            },
            Node::Arithmetic(..) | Node::Negate(_) | Node::Call(Function::Abs | Function::Round(_), _) => {
                expr.ty != Type::Float
            }
            Node::Call(Function::DateAdd(_), _) => true,
            _ => false,
        })
    }
}
