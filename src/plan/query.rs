//! A user's query, bound and typed. It keeps the shape and the aliases that the user wrote, so it prints alike.

use std::sync::Arc;

use super::{Expr, Field, Table};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub with: Vec<Arc<Cte>>,
    pub body: Body,
    /// Over a `Select`, these are expressions like its items. Over a `Set`, they are output columns without a relation.
    pub order_by: Vec<SortKey>,
    pub limit: Option<u64>,
    pub offset: u64,
    /// The output columns. Their names differ by more than letter case.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cte {
    /// Differs from the name of every dataset and of every other CTE in the statement.
    pub name: String,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    Select(Box<Select>),
    /// Columns pair by position. Each side's types widen implicitly to those of the enclosing query's `fields`.
    Set {
        operator: SetOperator,
        all: bool,
        left: Box<Query>,
        right: Box<Query>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SetOperator {
    Union,
    Except,
    Intersect,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Select {
    pub distinct: bool,
    /// One for each of the query's `fields`. Uses of an item's alias or position elsewhere are replaced by the item.
    pub items: Vec<Expr>,
    /// The items are just the `*` that the user wrote, and may be printed so.
    pub star: bool,
    pub from: Option<From>,
    pub filter: Option<Expr>,
    /// `Some` when rows are aggregated, and empty when into one group.
    pub group_by: Option<Vec<Expr>>,
    pub having: Option<Expr>,
    pub qualify: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum From {
    Item(Relation, Alias),
    /// `USING` has become an `on`. Only an inner join can lack one, and is then a cross join.
    Join {
        kind: JoinKind,
        left: Box<From>,
        right: Box<From>,
        on: Option<Expr>,
    },
}

#[derive(Clone, Debug, Eq)]
pub enum Relation {
    /// With its filter applied and its computed fields (those that could be bound) as further columns.
    Dataset(Arc<Table>),
    Cte(Arc<Cte>),
    Derived(Box<Query>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alias {
    /// Unique in the statement.
    pub id: u32,
    /// Unique in its `FROM` and among the enclosing queries'.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

/// NULLs are skipped. `FILTER (WHERE ..)` and `COUNT_IF` have become a `CASE` in the argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregate {
    pub function: AggregateFunction,
    /// `None` in `COUNT(*)`.
    pub argument: Option<Expr>,
    pub distinct: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AggregateFunction {
    Count,
    /// Of integers it is a `Decimal(0)`.
    Sum,
    /// Also on booleans, for `BOOL_AND` and `BOOL_OR`.
    Min,
    Max,
    /// This and those below give floats.
    Average,
    StdDevSample,
    StdDevPopulation,
    VarianceSample,
    VariancePopulation,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub function: WindowFunction,
    pub arguments: Vec<Expr>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    /// `None` is the standard's default: from the partition's start to the last row that ties with this one.
    pub frame: Option<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile(u32),
    /// `(value)` or `(value, default)`, this many rows away.
    Lag(u32),
    Lead(u32),
    FirstValue,
    LastValue,
    /// No argument in `COUNT(*)`.
    Aggregate(AggregateFunction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// `ROWS`; else `RANGE`, whose edges are only ever unbounded or the current row.
    pub rows: bool,
    pub start: FrameEdge,
    pub end: FrameEdge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameEdge {
    Unbounded,
    /// From the current row: negative precedes it.
    Offset(i64),
}

/// Each may use the columns of enclosing queries.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subquery {
    /// NULL without a row, and an error with several.
    Scalar(Query),
    Exists(Query),
    /// The query's one column widens implicitly to the operand's type.
    In(Expr, Query),
}

/// A CTE goes by its name: its query is compared where it is defined, and again at each use could take for ever.
impl PartialEq for Relation {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dataset(a), Self::Dataset(b)) => a == b,
            (Self::Cte(a), Self::Cte(b)) => a.name == b.name,
            (Self::Derived(a), Self::Derived(b)) => a == b,
            _ => false,
        }
    }
}

impl std::hash::Hash for Relation {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self {
            Self::Dataset(table) => table.hash(state),
            Self::Cte(cte) => cte.name.hash(state),
            Self::Derived(query) => query.hash(state),
        }
    }
}

impl Select {
    /// Every expression in its clauses, join conditions included.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut exprs: Vec<&Expr> = self.items.iter().chain(self.group_by.iter().flatten()).collect();
        exprs.extend([&self.filter, &self.having, &self.qualify].into_iter().flatten());
        exprs.extend(self.from.iter().flat_map(From::conditions));
        exprs
    }
}

impl From {
    pub fn items(&self) -> Vec<(&Relation, &Alias)> {
        match self {
            Self::Item(relation, alias) => vec![(relation, alias)],
            Self::Join { left, right, .. } => [left.items(), right.items()].concat(),
        }
    }

    fn conditions(&self) -> Vec<&Expr> {
        match self {
            Self::Item(..) => Vec::new(),
            Self::Join { left, right, on, .. } => [left.conditions(), right.conditions(), on.iter().collect()].concat(),
        }
    }
}

impl Subquery {
    pub fn query(&self) -> &Query {
        match self {
            Self::Scalar(query) | Self::Exists(query) | Self::In(_, query) => query,
        }
    }
}

impl Query {
    /// The expressions of its own clauses, without those of the queries inside it.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut exprs = if let Body::Select(select) = &self.body { select.exprs() } else { Vec::new() };
        exprs.extend(self.order_by.iter().map(|key| &key.expr));
        exprs
    }

    /// The items of its own `FROM`.
    pub fn items(&self) -> Vec<(&Relation, &Alias)> {
        match &self.body {
            Body::Select(select) => select.from.iter().flat_map(From::items).collect(),
            Body::Set { .. } => Vec::new(),
        }
    }

    /// Visits it and every query inside it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        let mut inner: Vec<&Self> = self.with.iter().map(|cte| &cte.query).collect();
        if let Body::Set { left, right, .. } = &self.body {
            inner.extend([&**left, &**right]);
        }
        for (relation, _) in self.items() {
            if let Relation::Derived(query) = relation {
                inner.push(query);
            }
        }
        for expr in self.exprs() {
            expr.visit(&mut |expr| {
                if let super::Node::Subquery(subquery) = &expr.node {
                    inner.push(subquery.query());
                }
            });
        }
        inner.into_iter().for_each(|query| query.visit(visitor));
    }

    /// The datasets that it reads, each once.
    pub fn tables(&self) -> Vec<&Arc<Table>> {
        let mut tables: Vec<&Arc<Table>> = Vec::new();
        self.visit(&mut |query| {
            for (relation, _) in query.items() {
                if let Relation::Dataset(table) = relation
                    && tables.iter().all(|known| known.name != table.name)
                {
                    tables.push(table);
                }
            }
        });
        tables
    }
}
