//! The typed tree of expressions, tables and queries. Each holds the others, so their types are defined together.
//!
//! Expressions have SQL's three-valued logic, and operands already have the types that their node needs. A query keeps
//! the shape and the aliases that the user wrote, so it prints alike.

use std::sync::Arc;

use super::{
    Arithmetic, Cast, Comparison, Dialect, Field, Function, LikePart, Member, Pattern, Storage, TextLook, Type, Value,
};
use crate::error::{Error, Result};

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

/// A dataset once its columns and types are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// The dataset's name, which is unique in a suite.
    pub name: String,
    pub origin: Origin,
    /// The source's own columns.
    pub fields: Vec<Field>,
    pub computed: Vec<Computed>,
    /// The dataset's filter. It is part of every [`super::Scope`] on the table.
    pub filter: Option<Expr>,
    /// Positions among [`Table::all_fields`].
    pub key: Vec<usize>,
    pub inspector: Inspector,
    pub public: PublicTerms,
}

/// What masked SQL may say of a table's sensitive fields. It is no part of what a table means, so all are equal.
#[derive(Clone, Debug, Default)]
pub struct PublicTerms {
    /// The conditions that the suite's checks state, whose values are therefore not from the data.
    pub conditions: Arc<std::sync::Mutex<std::collections::HashSet<Expr>>>,
    /// Its keys that are looked up in a sensitive field elsewhere, whose values may then be listed beside them.
    pub joined_keys: Arc<std::sync::Mutex<Vec<Expr>>>,
    /// The members that are not sensitive, though their column may hold some that are.
    pub open_members: Vec<Expr>,
    /// The dataset's time, whose periods are shown.
    pub time: Option<Expr>,
}

impl PartialEq for PublicTerms {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for PublicTerms {}

/// Questions about a table's values that take a pass over them, and so are asked only when a check needs the answer.
/// The defaults are for a table whose values are not at hand.
pub trait Inspect: Send + Sync {
    /// `None` also where the user has said that the expression is text.
    fn look(&self, _text: &Expr) -> Result<Option<TextLook>> {
        Ok(None)
    }

    /// Whether the condition is TRUE for any row. `None` where that is not known.
    fn has_row(&self, _condition: &Expr) -> Result<Option<bool>> {
        Ok(None)
    }

    /// Whether `read.types` names the column or the member.
    fn is_declared(&self, _field: &str) -> bool {
        false
    }

    /// As [`Field::caveat`], for what only the values show.
    fn caveat(&self, _field: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// The name and the dialect of the connection that holds the table.
    fn connection(&self) -> Option<(&str, Dialect)> {
        None
    }

    /// The type that the warehouse gives a verbatim expression, or its objection.
    fn describe_expr(&self, _table: &Table, _expr: &Expr) -> Result<Field> {
        Err(Error::internal("only a warehouse can describe SQL"))
    }

    /// The same for the columns of a verbatim query.
    fn describe_query(&self, _query: &VerbatimQuery) -> Result<Vec<Field>> {
        Err(Error::internal("only a warehouse can describe SQL"))
    }

    /// Visits the numbers of a field as its files spell them, while `visit` returns true.
    fn each_spelling(&self, _field: &str, _visit: &mut dyn FnMut(&str) -> bool) -> Result<()> {
        Ok(())
    }

    /// The same as text values, for these rows, which ascend.
    fn spellings_at(&self, _field: &str, _rows: &[u64]) -> Result<Vec<Value>> {
        Ok(Vec::new())
    }
}

/// It is no part of what a table means, so all are equal.
#[derive(Clone)]
pub struct Inspector(pub Arc<dyn Inspect>);

impl Inspect for () {}

impl Default for Inspector {
    fn default() -> Self {
        Self(Arc::new(()))
    }
}

impl std::ops::Deref for Inspector {
    type Target = dyn Inspect;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for Inspector {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Inspector {}

impl std::fmt::Debug for Inspector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Inspector")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Computed {
    pub field: Field,
    /// Over source columns only: a use of a computed field is replaced by its expression when it is bound.
    /// One that could not be bound is an error for the checks that use it, and NULL on screen.
    pub expr: Result<Expr>,
}

/// What the table is called in SQL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The suite's `table`, as typed: parts between dots, each bare or in double quotes or backticks.
    Named(String),
    /// Files. DuckDB selects from this table function or parenthesised subquery, which has the same columns and
    /// types as `fields`. Where it is an error, DuckDB uses the dataset's name and gives the reason in a comment.
    /// The other dialects always use the dataset's name.
    Files {
        duckdb: Result<String>,
    },
    /// A table in another place than the statement's first. It is named as if both were in one engine.
    Elsewhere(Box<Origin>),
    /// A query in its warehouse's own SQL.
    Sql(String),
    /// A query over other datasets.
    Query(Arc<Query>),
    Unnested(Arc<Unnesting>),
}

/// A row for each element of a list, with the other columns repeated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unnesting {
    pub rows: Arc<Table>,
    pub list: Expr,
    /// Of the list, and of the column that holds the element.
    pub name: String,
    /// How an element is read. Its path is empty.
    pub element: Member,
    /// Whether the list is a map, whose elements are its entries.
    pub is_map: bool,
}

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
    /// The query's one row, repeated with a further column [`Relation::STEP`] that counts from 0 to its last column.
    Series(Box<Query>),
    /// It is only ever the whole `FROM` of a `SELECT *`.
    Verbatim(Arc<VerbatimQuery>),
}

impl Relation {
    pub const STEP: &str = "step";
}

/// A query that goes to a warehouse as its user wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VerbatimQuery {
    pub dialect: Dialect,
    pub text: String,
    /// The dataset of its check, whose table it may read under the warehouse's own name.
    pub home: Arc<Table>,
    /// The datasets that it names, each with its spelling there.
    pub datasets: Vec<(String, Arc<Table>)>,
    /// New names for all of its columns, where some have none or share one.
    pub renamed: Vec<String>,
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
    /// For [`AggregateFunction::Join`], as is the order of the texts, whose last key is the text itself.
    pub separator: String,
    pub order_by: Vec<SortKey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AggregateFunction {
    /// Of texts, into one. It occurs in queries only, and never over a window.
    Join,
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
    /// At this fraction from 0 to 1, interpolated as `PERCENTILE_CONT`. NaN is the largest value.
    Percentile(super::Decimal),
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
            (Self::Derived(a), Self::Derived(b)) | (Self::Series(a), Self::Series(b)) => a == b,
            (Self::Verbatim(a), Self::Verbatim(b)) => a == b,
            _ => false,
        }
    }
}

impl std::hash::Hash for Relation {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self {
            Self::Dataset(table) => table.hash(state),
            Self::Cte(cte) => cte.name.hash(state),
            Self::Derived(query) | Self::Series(query) => query.hash(state),
            Self::Verbatim(query) => query.hash(state),
        }
    }
}

/// The name alone: a table may have thousands of fields.
impl std::hash::Hash for Table {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
