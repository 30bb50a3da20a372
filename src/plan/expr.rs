//! Building and walking expressions.

use super::{
    Aggregate, AggregateFunction, Cast, CastMode, Column, Comparison, Expr, Field, Function, Node, Storage, Subquery,
    Type, Value, Width,
};

/// The one list of each node's operands, for shared and for mutable references.
macro_rules! operands {
    ($expr:ident, $iter:ident $(, $mut:tt)?) => {
        match &$($mut)? $expr.node {
            Node::Column(_) | Node::Literal(_) => Vec::new(),
            Node::Not(operand)
            | Node::IsNull(operand)
            | Node::IsTrue(operand)
            | Node::InList(operand, _)
            | Node::Like { text: operand, .. }
            | Node::Matches(operand, _)
            | Node::Negate(operand)
            | Node::Cast(operand, _) => vec![operand],
            Node::And(operands) | Node::Or(operands) | Node::Call(_, operands) => operands.$iter().collect(),
            Node::Compare(_, left, right) | Node::Arithmetic(_, left, right) => vec![left, right],
            Node::Case { branches, otherwise } => {
                branches.$iter().flat_map(|(when, then)| [when, then]).chain([&$($mut)? **otherwise]).collect()
            }
            Node::Aggregate(aggregate) => {
                aggregate.argument.$iter().chain(aggregate.order_by.$iter().map(|key| &$($mut)? key.expr)).collect()
            }
            Node::Window(window) => {
                let order = window.order_by.$iter().map(|key| &$($mut)? key.expr);
                window.arguments.$iter().chain(window.partition_by.$iter()).chain(order).collect()
            }
            Node::Subquery(subquery) => match &$($mut)? **subquery {
                Subquery::In(operand, _) => vec![operand],
                Subquery::Scalar(_) | Subquery::Exists(_) => Vec::new(),
            },
        }
    };
}

impl Aggregate {
    pub fn new(function: AggregateFunction, argument: Option<Expr>, distinct: bool) -> Self {
        Self { function, argument, distinct, separator: String::new(), order_by: Vec::new() }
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
        let value = if let Value::Masked(value) = value { *value } else { value };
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

    /// NULL where the value does not convert.
    pub fn try_cast(self, ty: Type) -> Self {
        Self::new(Node::Cast(Box::new(self), Cast { mode: CastMode::Try, width: Width::Full }), ty)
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
        match value.as_f64() {
            Some(number) if self.holds_single_floats() => Value::Float(f64::from(number as f32)),
            _ => value,
        }
    }

    /// Whether its values are those of a column of 32-bit floats, or constants that one could hold.
    fn holds_single_floats(&self) -> bool {
        let operands = match &self.node {
            Node::Column(column) => return column.storage == Storage::SingleFloat,
            Node::Call(Function::Coalesce | Function::NullIf | Function::Abs, operands) => operands.iter().collect(),
            Node::Case { branches, otherwise } => branches.iter().map(|(_, then)| then).chain([&**otherwise]).collect(),
            Node::Aggregate(own) if matches!(own.function, AggregateFunction::Min | AggregateFunction::Max) => {
                Vec::from_iter(&own.argument)
            }
            _ => return false,
        };
        let fits = |value: &Value| value.as_f64().is_none_or(|number| f64::from(number as f32) == number);
        let mut others = operands.into_iter().filter(|operand| !operand.as_literal().is_some_and(fits)).peekable();
        self.ty == Type::Float && others.peek().is_some() && others.all(Self::holds_single_floats)
    }

    /// Holds for the rows in which it has this value, which may be NULL.
    pub fn having_value(self, value: Value) -> Self {
        if value.is_null() { self.null_test() } else { self.compare(Comparison::Equal, Self::literal(value)) }
    }

    /// NULL in the other rows, which an aggregate skips.
    pub fn only_where(self, condition: Option<Self>) -> Self {
        let Some(condition) = condition else { return self };
        let ty = self.ty;
        Self::new(Node::Case { branches: vec![(condition, self)], otherwise: Box::new(Self::null(ty)) }, ty)
    }

    pub fn aggregate(function: AggregateFunction, argument: Self) -> Self {
        let ty = match (function, argument.ty) {
            (AggregateFunction::Count, _) => Type::Integer,
            (AggregateFunction::Sum, Type::Integer) => Type::Decimal(0),
            (AggregateFunction::Sum | AggregateFunction::Min | AggregateFunction::Max, ty) => ty,
            _ => Type::Float,
        };
        Self::new(Node::Aggregate(Box::new(Aggregate::new(function, Some(argument), false))), ty)
    }

    /// Counts the rows that meet all the conditions.
    pub fn count_where(conditions: impl IntoIterator<Item = Self>) -> Self {
        let conditions: Vec<Self> = conditions.into_iter().collect();
        let one = Self::literal(Value::Integer(1));
        Self::count((!conditions.is_empty()).then(|| one.only_where(Some(Self::all(conditions)))), false)
    }

    pub fn count_distinct(self) -> Self {
        Self::count(Some(self), true)
    }

    fn count(argument: Option<Self>, distinct: bool) -> Self {
        let aggregate = Aggregate::new(AggregateFunction::Count, argument, distinct);
        Self::new(Node::Aggregate(Box::new(aggregate)), Type::Integer)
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
        operands!(self, iter)
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Self> {
        operands!(self, iter_mut, mut)
    }

    /// Visits it and all that is below it, parents first.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        self.operands().into_iter().for_each(|operand| operand.visit(visitor));
    }

    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.contains(test))
    }

    /// `None` where `replacement` gives none, or where the expression is about more than one row.
    pub fn replace_columns(&mut self, replacement: &mut impl FnMut(&Column, Type) -> Option<Self>) -> Option<()> {
        match &self.node {
            Node::Column(column) => replacement(column, self.ty).map(|replaced| *self = replaced),
            Node::Aggregate(_) | Node::Window(_) | Node::Subquery(_) => None,
            _ => self.operands_mut().into_iter().try_for_each(|operand| operand.replace_columns(replacement)),
        }
    }

    /// Makes its columns those of this item of a `FROM`.
    pub fn qualify(&mut self, alias: &super::Alias) {
        if let Node::Column(column) = &mut self.node {
            column.relation = Some(alias.clone());
        }
        self.operands_mut().into_iter().for_each(|operand| operand.qualify(alias));
    }

    /// The conditions that an `AND` joins, or else itself.
    pub fn terms(&self) -> Vec<&Self> {
        if let Node::And(all) = &self.node { all.iter().flat_map(Self::terms).collect() } else { vec![self] }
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
                // An integer has up to 19 of a decimal's 38 digits.
                CastMode::Implicit => matches!(
                    (operand.ty, expr.ty),
                    (Type::Decimal(_), Type::Decimal(_)) | (Type::Integer, Type::Decimal(20..))
                ),
                CastMode::Try => false,
            },
            Node::Arithmetic(..) | Node::Negate(_) | Node::Call(Function::Abs | Function::Round(_), _) => {
                expr.ty != Type::Float
            }
            Node::Call(Function::DateAdd(_) | Function::Divisor, _) => true,
            Node::Call(Function::Verbatim(verbatim), _) => verbatim.can_fail,
            Node::Call(Function::Member(member), json) => json[0].ty == Type::Text && !member.is_lenient,
            _ => false,
        })
    }
}
