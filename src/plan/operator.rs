//! The operators of expressions, and the kinds of cast.

use super::Width;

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
