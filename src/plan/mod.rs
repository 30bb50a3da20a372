//! What a check means, as plain typed data. The engine and the SQL printers both translate it, so they agree.

mod aggregation;
mod calendar;
mod connection;
pub mod convert;
mod date_spelling;
mod decimal;
mod dialect;
mod diff;
mod expr;
mod field;
mod function;
mod grouping;
mod json;
mod member;
mod nested;
mod number_style;
mod operator;
mod pattern;
mod peers;
mod probe;
mod query;
mod read;
mod rewrite;
mod selection;
mod sensitive;
mod split;
mod table;
mod text_look;
mod text_shape;
mod tree;
mod type_issue;
mod types;
mod validator;
mod value;
mod verbatim;
mod written_numbers;

pub use aggregation::{
    AggregateTable, Aggregation, CountHandle, Frequencies, FrequenciesHandle, Measure, Total, Totals, ValueHandle,
};
pub use calendar::{Calendar, Every, instant, wall_clock};
pub use connection::Connection;
pub use decimal::Decimal;
pub use dialect::Dialect;
pub use diff::{Change, Diff, DiffField, DiffKey, OWN, TARGET};
pub use field::{Field, Loss, resolve_name};
pub use function::{DatePart, Function, Side, TimeUnit};
pub use grouping::{GroupKey, Grouping, having_any};
pub use json::{Json, JsonStyle, json_string};
pub use member::{Access, Member, Step};
pub use nested::DottedNames;
pub use number_style::NumberStyle;
pub use operator::{Arithmetic, Cast, CastMode, Comparison, LikePart};
pub use pattern::Pattern;
pub use peers::{NullRows, PeerTest, Peers};
pub use probe::{Probe, Sample};
pub use read::{EmptyIsNull, Format, ReadOptions};
pub use selection::{RowShape, Rows, Scope, Selection};
pub use split::{Split, SplitSide};
pub use text_look::TextLook;
pub use text_shape::TextKind;
pub use tree::{
    Aggregate, AggregateFunction, Alias, Body, Column, Computed, Cte, Expr, Frame, FrameEdge, From, Inspect, Inspector,
    JoinKind, Node, Origin, Query, Relation, Select, SetOperator, SortKey, Subquery, Table, Unnesting, VerbatimQuery,
    Window, WindowFunction,
};
pub use type_issue::{TypeIssue, TypeIssueKind};
pub use types::{Original, Storage, Type, Width};
pub use validator::Validator;
pub use value::{MICROS_PER_DAY, MICROS_PER_SECOND, MONTHS, Value, WEEKDAYS};
pub use verbatim::{Piece, Verbatim};
pub use written_numbers::{WrittenNumbers, require_no_codes};
