//! Keeps the partitions that a dataset's filter just misses from being skipped, so that the miss can be seen.

use super::midnight::whole_day;
use super::spellings::in_any_case;
use crate::plan::Expr;

pub fn as_it_may_be_meant(term: &Expr, now: i64) -> Expr {
    let mut meant = term.clone();
    let mut pending = vec![&mut meant];
    while let Some(part) = pending.pop() {
        match whole_day(part, now).map(|(other, _)| other).or_else(|| in_any_case(part)) {
            Some(other) => *part = other,
            None => pending.extend(part.operands_mut()),
        }
    }
    Expr::any([term.clone(), meant])
}
