//! Window functions, with the standard's frames and ties.

use std::ops::Range;

use polars::prelude::Column;

use super::super::statistic::Accumulator;
use super::super::values::{to_column, to_values};
use super::{Runner, Stage, number_groups, numbers_column};
use crate::error::Result;
use crate::plan::{Frame, FrameEdge, Type, Value, Window, WindowFunction};

const DEFAULT_FRAME: Frame = Frame { rows: false, start: FrameEdge::Unbounded, end: FrameEdge::Offset(0) };

/// A row's place in its sorted partition.
struct Position {
    index: usize,
    ties: Range<usize>,
    /// How many sets of ties come before its own.
    sets_before: usize,
    size: usize,
}

impl Position {
    fn frame(&self, frame: Frame) -> Range<usize> {
        let moved = |by: i64| self.index.saturating_add_signed(by as isize).min(self.size);
        let start = match frame.start {
            FrameEdge::Unbounded => 0,
            FrameEdge::Offset(by) if frame.rows => moved(by),
            FrameEdge::Offset(_) => self.ties.start,
        };
        let end = match frame.end {
            FrameEdge::Unbounded => self.size,
            FrameEdge::Offset(by) if frame.rows => moved(by + 1),
            FrameEdge::Offset(_) => self.ties.end,
        };
        start..end.max(start)
    }

    /// The first `size % buckets` buckets hold one row more.
    fn bucket(&self, buckets: usize) -> usize {
        let (least, larger) = (self.size / buckets, self.size % buckets);
        let in_larger = larger * (least + 1);
        1 + if self.index < in_larger { self.index / (least + 1) } else { larger + (self.index - in_larger) / least }
    }
}

impl Runner<'_> {
    pub(super) fn window(&mut self, stage: &mut Stage, window: &Window, ty: Type) -> Result<Column> {
        let height = stage.frame.height();
        let keys = [self.evaluate(stage, &window.partition_by)?, vec![numbers_column(&stage.domain()?)]].concat();
        let partitions = number_groups(&keys, height)?.0;
        let (order, keys) = self.order(stage, Some(numbers_column(&partitions)), &window.order_by)?;
        let ties = number_groups(&keys, height)?.0;
        let columns = self.evaluate(stage, &window.arguments)?;
        let arguments = columns.iter().zip(&window.arguments).map(|(column, argument)| to_values(column, argument.ty));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let mut results = vec![Value::Null; height];
        for rows in order.chunk_by(|a, b| partitions[*a as usize] == partitions[*b as usize]) {
            let mut positions = Vec::with_capacity(rows.len());
            for (sets_before, tied) in rows.chunk_by(|a, b| ties[*a as usize] == ties[*b as usize]).enumerate() {
                let ties = positions.len()..positions.len() + tied.len();
                positions.extend(ties.clone().map(|index| Position {
                    index,
                    ties: ties.clone(),
                    sets_before,
                    size: rows.len(),
                }));
            }
            // A frame that shrinks from its start grows when it is walked backwards.
            let frame = window.frame.unwrap_or(DEFAULT_FRAME);
            if frame.end == FrameEdge::Unbounded {
                positions.reverse();
            }
            let mut running: Option<(Range<usize>, Accumulator)> = None;
            for position in positions {
                self.progress.check()?;
                let argument = |which: usize, index: usize| Some(&arguments.get(which)?[*rows.get(index)? as usize]);
                let (index, span, size) = (position.index, position.frame(frame), rows.len() as f64);
                let other_row =
                    |other: Option<usize>| other.and_then(|other| argument(0, other)).or(argument(1, index));
                results[rows[index] as usize] = match window.function {
                    WindowFunction::RowNumber => Value::count(index as u64 + 1),
                    WindowFunction::Rank => Value::count(position.ties.start as u64 + 1),
                    WindowFunction::DenseRank => Value::count(position.sets_before as u64 + 1),
                    WindowFunction::PercentRank => Value::Float(position.ties.start as f64 / (size - 1.0).max(1.0)),
                    WindowFunction::CumeDist => Value::Float(position.ties.end as f64 / size),
                    WindowFunction::Ntile(buckets) => Value::count(position.bucket(buckets as usize) as u64),
                    WindowFunction::Lag(by) => other_row(index.checked_sub(by as usize)).cloned().unwrap_or_default(),
                    WindowFunction::Lead(by) => other_row(Some(index + by as usize)).cloned().unwrap_or_default(),
                    WindowFunction::FirstValue => other_row(span.min()).cloned().unwrap_or_default(),
                    WindowFunction::LastValue => other_row(span.max()).cloned().unwrap_or_default(),
                    // The rows are walked backwards or forwards, and a neighbour with the same frame has the answer.
                    WindowFunction::Aggregate(_) if running.as_ref().is_some_and(|(done, _)| *done == span) => results
                        [rows[if frame.end == FrameEdge::Unbounded { index + 1 } else { index - 1 }] as usize]
                        .clone(),
                    WindowFunction::Aggregate(function) => {
                        let of = window.arguments.first().map_or(Type::Boolean, |argument| argument.ty);
                        let (done, mut total) = (running.take())
                            .filter(|(done, _)| span.start <= done.start && done.end <= span.end)
                            .unwrap_or_else(|| (span.start..span.start, Accumulator::new(function, of)));
                        for other in (span.start..done.start).chain(done.end..span.end) {
                            total.add(argument(0, other).unwrap_or(&Value::Boolean(true)));
                        }
                        running.insert((span, total)).1.value()?
                    }
                };
            }
        }
        Ok(to_column(&results, ty))
    }
}
