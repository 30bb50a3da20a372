//! What a check means, as plain typed data. The engine and the SQL printers both translate it, so they agree.

mod connection;
pub mod convert;
mod decimal;
mod dialect;
mod expr;
mod field;
mod function;
mod pattern;
mod probe;
mod query;
mod read;
mod table;
mod type_issue;
mod types;
mod value;

pub use connection::Connection;
pub use decimal::Decimal;
pub use dialect::Dialect;
pub use expr::{Arithmetic, Cast, CastMode, Column, Comparison, Expr, LikePart, Node};
pub use field::{Field, resolve_name};
pub use function::{DatePart, Function, Side, TimeUnit};
pub use pattern::Pattern;
pub use probe::{Probe, Rows, Sample, Scope, Selection, Statistic};
pub use query::{
    Aggregate, AggregateFunction, Alias, Body, Cte, Frame, FrameEdge, From, JoinKind, Query, Relation, Select,
    SetOperator, SortKey, Subquery, Window, WindowFunction,
};
pub use read::{EmptyIsNull, Format, ReadOptions};
pub use table::{Computed, Origin, Table};
pub use type_issue::{TypeIssue, TypeIssueKind};
pub use types::{Storage, Type, Width};
pub use value::{MICROS_PER_DAY, MICROS_PER_SECOND, Value};
