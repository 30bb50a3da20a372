//! Aggregates, window functions and sort keys.

use super::analysis::{before_widening, is_constant, is_null, may_be_nan};
use super::fragment::{Operand, Sql, atom, joined, sql};
use super::printer::Printer;
use crate::error::Result;
use crate::plan::{Aggregate, AggregateFunction, Expr, Frame, FrameEdge, SortKey, Type, Window, WindowFunction};

impl Printer<'_> {
    pub(super) fn aggregate(&self, aggregate: &Aggregate) -> Result<Sql> {
        if let (AggregateFunction::Join, Some(text)) = (aggregate.function, &aggregate.argument) {
            return self.with_unrecognised_keys(&[]).joined_texts(aggregate, text);
        }
        self.with_unrecognised_keys(&[]).aggregated(
            aggregate.function,
            aggregate.argument.as_ref(),
            aggregate.distinct,
            "",
        )
    }

    fn joined_texts(&self, aggregate: &Aggregate, text: &Expr) -> Result<Sql> {
        if aggregate.distinct && aggregate.order_by.len() > 1 {
            return self.refuse("joining DISTINCT texts in the order of something else");
        }
        let (value, mut order) = (self.expr(text)?, Vec::new());
        for key in aggregate.order_by.iter().filter(|key| key.expr == *text || !is_constant(&key.expr)) {
            // Not every engine takes NULLS FIRST here, and a NULL text is skipped wherever it stands.
            let (sql, usual) = (self.expr(&key.expr)?, self.traits().nulls_first[usize::from(key.descending)]);
            if key.expr != *text && usual.is_some_and(|usual| usual != key.nulls_first) {
                order.push(format!("{} IS NULL{}", sql.side(), if key.nulls_first { " DESC" } else { "" }));
            }
            order.extend(self.sort_key(sql, &SortKey { nulls_first: usual.unwrap_or(key.nulls_first), ..key.clone() }));
        }
        let (distinct, ordered) = (
            if aggregate.distinct { "DISTINCT " } else { "" },
            self.syntax.in_code_point_order(value.clone(), Type::Text),
        );
        let arguments = format!("{distinct}{ordered}, {}", self.string(&aggregate.separator)?);
        Ok(self.syntax.joined_texts(&value, &arguments, &order.join(", ")))
    }

    /// `over` follows each call.
    fn aggregated(
        &self,
        function: AggregateFunction,
        argument: Option<&Expr>,
        distinct: bool,
        over: &str,
    ) -> Result<Sql> {
        let call = |name: &str, x: &Sql| atom!("{name}({}{x}){over}", if distinct { "DISTINCT " } else { "" });
        let Some(argument) = argument else { return Ok(call("COUNT", &atom!("*"))) };
        let argument = &if argument.ty == Type::Null { Expr::null(Type::Integer) } else { argument.clone() };
        let (x, ty) = (self.expr(argument)?, argument.ty);
        let on_floats = |name| match self.traits().averages_as_floats {
            true => Result::<Sql>::Ok(call(name, &self.loose_unless_null(argument)?)),
            false => Ok(call(name, &self.expr(&argument.clone().widened(Type::Float))?)),
        };
        Ok(match function {
            AggregateFunction::Count => call("COUNT", &self.stored(argument)?),
            AggregateFunction::Sum => call("SUM", &self.summand(x, ty)?),
            AggregateFunction::Min => self.syntax.min(Operand { expr: argument, sql: x }, &call),
            AggregateFunction::Max => self.syntax.max(Operand { expr: argument, sql: x }, &call, !over.is_empty()),
            AggregateFunction::Average
                if before_widening(argument).ty != Type::Float && !self.traits().averages_as_floats =>
            {
                let exact = if is_null(argument) { argument } else { before_widening(argument) };
                let x = self.expr(exact)?;
                let sum = self.plain_cast(&call("SUM", &self.summand(x.clone(), exact.ty)?), Type::Float)?;
                sql!(Product, "{sum} / NULLIF({}, 0)", call("COUNT", &x))
            }
            AggregateFunction::Average => on_floats("AVG")?,
            AggregateFunction::StdDevSample => on_floats("STDDEV_SAMP")?,
            AggregateFunction::StdDevPopulation => on_floats("STDDEV_POP")?,
            AggregateFunction::VarianceSample => on_floats("VAR_SAMP")?,
            AggregateFunction::VariancePopulation => on_floats("VAR_POP")?,
            AggregateFunction::Join => return self.refuse("joining texts with OVER"),
            AggregateFunction::Percentile(_) if distinct => return self.refuse("a percentile with DISTINCT"),
            AggregateFunction::Percentile(fraction) if !over.is_empty() => {
                match self.syntax.window_percentile(&self.expr(&argument.clone().widened(Type::Float))?, fraction) {
                    Some(call) => atom!("{call}{over}"),
                    None => return self.refuse("a percentile with OVER"),
                }
            }
            AggregateFunction::Percentile(fraction) => {
                self.syntax.percentile(&self.expr(&argument.clone().widened(Type::Float))?, fraction)
            }
        })
    }

    fn loose_unless_null(&self, expr: &Expr) -> Result<Sql> {
        if is_null(expr) { self.expr(expr) } else { self.loose(expr) }
    }

    fn summand(&self, x: Sql, ty: Type) -> Result<Sql> {
        let overflows = ty == Type::Integer && self.traits().sums_in_64_bits;
        if overflows { self.plain_cast(&x, Type::Decimal(0)) } else { Ok(x) }
    }

    /// A value by which rows are partitioned or matched, under which NaN equals NaN.
    pub(super) fn key(&self, expr: &Expr) -> Result<Sql> {
        match expr.ty {
            Type::Float if !self.traits().has_float_keys => self.plain_cast(&self.expr(expr)?, Type::Text),
            Type::Null => self.expr(&Expr::null(Type::Integer)),
            _ => self.stored(expr),
        }
    }

    pub(super) fn window(&self, window: &Window) -> Result<Sql> {
        let has_frame = matches!(
            window.function,
            WindowFunction::FirstValue | WindowFunction::LastValue | WindowFunction::Aggregate(_)
        );
        let mut clauses = Vec::new();
        let keys = window.partition_by.iter().filter(|key| !is_constant(key)).map(|key| self.key(key));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        clauses.extend((!keys.is_empty()).then(|| format!("PARTITION BY {}", joined(keys, ", "))));
        let mut order = Vec::new();
        for key in window.order_by.iter().filter(|key| !is_constant(&key.expr)) {
            let sql = self.stored(&key.expr)?;
            if has_frame && self.traits().frames_fix_null_order && key.nulls_first == key.descending {
                order.push(format!("{} IS NULL{}", sql.side(), if key.nulls_first { " DESC" } else { "" }));
                order.extend(self.sort_key(sql, &SortKey { nulls_first: !key.descending, ..key.clone() }));
            } else {
                order.extend(self.sort_key(sql, key));
            }
        }
        let wants_order = !matches!(window.function, WindowFunction::Aggregate(_)) || window.frame.is_some();
        if order.is_empty() && wants_order && self.traits().windows_need_order {
            order.push("1".to_owned());
        }
        clauses.extend((!order.is_empty()).then(|| format!("ORDER BY {}", order.join(", "))));
        let standard = Frame { rows: false, start: FrameEdge::Unbounded, end: FrameEdge::Offset(0) };
        let spelled_out =
            (window.function == WindowFunction::LastValue && self.traits().last_value_needs_frame).then_some(standard);
        clauses.extend(window.frame.or(spelled_out).filter(|_| has_frame).map(frame));

        let over = format!(" OVER ({})", clauses.join(" "));
        let shifted = |name: &str, rows: u32| -> Result<String> {
            let value = self.expr(&window.arguments[0])?;
            Ok(match (window.arguments.get(1), rows) {
                (None, 1) => format!("{name}({value})"),
                (None, _) => format!("{name}({value}, {rows})"),
                (Some(default), _) => format!("{name}({value}, {rows}, {})", self.expr(default)?),
            })
        };
        let call = match window.function {
            WindowFunction::Aggregate(function) => {
                return self.aggregated(function, window.arguments.first(), false, &over);
            }
            WindowFunction::RowNumber => "ROW_NUMBER()".to_owned(),
            WindowFunction::Rank => "RANK()".to_owned(),
            WindowFunction::DenseRank => "DENSE_RANK()".to_owned(),
            WindowFunction::PercentRank => "PERCENT_RANK()".to_owned(),
            WindowFunction::CumeDist => "CUME_DIST()".to_owned(),
            WindowFunction::Ntile(buckets) => format!("NTILE({buckets})"),
            WindowFunction::Lag(rows) => shifted("LAG", rows)?,
            WindowFunction::Lead(rows) => shifted("LEAD", rows)?,
            WindowFunction::FirstValue => format!("FIRST_VALUE({})", self.expr(&window.arguments[0])?),
            WindowFunction::LastValue => format!("LAST_VALUE({})", self.expr(&window.arguments[0])?),
        };
        Ok(atom!("{call}{over}"))
    }

    /// The terms of an `ORDER BY` for a key that is printed as `sql`.
    pub(super) fn sort_key(&self, sql: Sql, key: &SortKey) -> Vec<String> {
        let usual = self.traits().nulls_first[usize::from(key.descending)];
        let nulls = match key.nulls_first {
            first if usual == Some(first) => "",
            true => " NULLS FIRST",
            false => " NULLS LAST",
        };
        let suffix = format!("{}{nulls}", if key.descending { " DESC" } else { "" });
        let nan_last = (!self.traits().nan_is_largest && may_be_nan(&key.expr)).then(|| self.syntax.is_nan(&sql));
        let terms = nan_last.into_iter().chain([self.syntax.in_code_point_order(sql, key.expr.ty)]);
        terms.map(|term| format!("{term}{suffix}")).collect()
    }

    /// Whether the engine's own order for it is the right one, so that an output column's name serves as the key.
    pub(super) fn sorts_as_is(&self, key: &Expr) -> bool {
        let misplaces_nan = !self.traits().nan_is_largest && may_be_nan(key);
        let misplaces_text = self.traits().sorts_text_by_locale && key.ty == Type::Text;
        !misplaces_nan && !misplaces_text
    }
}

fn frame(frame: Frame) -> String {
    let edge = |edge, unbounded: &str| match edge {
        FrameEdge::Unbounded => format!("UNBOUNDED {unbounded}"),
        FrameEdge::Offset(0) => "CURRENT ROW".to_owned(),
        FrameEdge::Offset(rows @ ..0) => format!("{} PRECEDING", rows.unsigned_abs()),
        FrameEdge::Offset(rows) => format!("{rows} FOLLOWING"),
    };
    let unit = if frame.rows { "ROWS" } else { "RANGE" };
    format!("{unit} BETWEEN {} AND {}", edge(frame.start, "PRECEDING"), edge(frame.end, "FOLLOWING"))
}
