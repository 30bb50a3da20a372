//! Functions over many rows: aggregates and windows.

use sqlparser::ast::{self, Expr as Ast, WindowFrameBound as Bound};

use super::binder::Binder;
use super::catalogue::Form;
use super::literal::whole_number;
use super::parse::unsupported;
use super::scope::{Clause, same_name};
use crate::error::{Result, fail};
use crate::plan::{
    Aggregate, AggregateFunction, Arithmetic, Dialect, Expr, Frame, FrameEdge, Node, Type, Value, Window,
    WindowFunction,
};

pub fn is_aggregate(expr: &Expr) -> bool {
    matches!(expr.node, Node::Aggregate(_))
}

pub fn is_window(expr: &Expr) -> bool {
    matches!(expr.node, Node::Window(_))
}

impl Binder<'_> {
    pub(super) fn over_rows(
        &mut self,
        name: &str,
        form: &Form,
        trees: &[&Ast],
        distinct: bool,
        call: &ast::Function,
    ) -> Result<Expr> {
        let Some(level) = self.levels.last_mut() else {
            fail!("{name} works on many rows, and this is about one", help = "use a metric rule or custom_sql");
        };
        let (needed, inside) = match call.over {
            Some(_) => (Clause::Windows, Clause::Aggregates),
            None => (Clause::Aggregates, Clause::Scalar),
        };
        if level.clause < needed {
            fail!("{name} can't be used here", help = "filter on aggregates with HAVING, and on windows with QUALIFY");
        }
        let outer = (std::mem::replace(&mut level.clause, inside), level.outputs_first);
        level.outputs_first = false;
        let bound = self.rows_function(name, form, trees, distinct, call)?;
        (self.level().clause, self.level().outputs_first) = outer;
        let nested =
            |operand: &Expr| operand.contains(&|part| is_window(part) || (is_aggregate(part) && is_aggregate(&bound)));
        if bound.operands().into_iter().any(nested) {
            fail!("{name} can't hold another function over many rows", help = "put one of them in a subquery");
        }
        let columns = bound.columns();
        if is_aggregate(&bound) && !columns.is_empty() && !columns.iter().any(|column| self.is_own(column)) {
            return Err(unsupported("an aggregate of the enclosing query's columns"));
        }
        Ok(bound)
    }

    /// A row's share of its partition's sum.
    pub(super) fn ratio(&mut self, tree: &Ast, distinct: bool, call: &ast::Function) -> Result<Expr> {
        let total = self.over_rows("SUM", &Form::Aggregate(AggregateFunction::Sum), &[tree], distinct, call)?;
        if !matches!(&total.node, Node::Window(window) if window.order_by.is_empty() && window.frame.is_none()) {
            fail!("RATIO_TO_REPORT needs OVER (...), with no ORDER BY or frame");
        }
        self.expr(tree).and_then(|own| self.arithmetic(own, Arithmetic::Divide, total))
    }

    fn rows_function(
        &mut self,
        name: &str,
        form: &Form,
        trees: &[&Ast],
        distinct: bool,
        call: &ast::Function,
    ) -> Result<Expr> {
        let mut arguments = self.exprs(trees.iter().copied())?;
        let percentile =
            matches!(form, Form::Percentile).then(|| self.percentile(name, &mut arguments, call)).transpose()?;
        let form = percentile.as_ref().unwrap_or(form);
        let (function, ty) = match form {
            Form::Join => return self.joined_texts(name, arguments, distinct, call),
            Form::Window(_) if distinct || call.filter.is_some() || call.over.is_none() => {
                fail!("{name} needs OVER (...), and takes no DISTINCT or FILTER")
            }
            Form::Window(function) => self.window_arguments(*function, &mut arguments)?,
            _ => {
                let (aggregate, ty) = self.aggregate(name, form, arguments.pop(), distinct, call.filter.as_deref())?;
                if call.over.is_none() {
                    return Ok(Expr::new(Node::Aggregate(Box::new(aggregate)), ty));
                }
                if distinct {
                    return Err(unsupported("DISTINCT in a window function"));
                }
                arguments.extend(aggregate.argument);
                (WindowFunction::Aggregate(aggregate.function), ty)
            }
        };
        let mut window = Window { function, arguments, partition_by: Vec::new(), order_by: Vec::new(), frame: None };
        match &call.over {
            Some(ast::WindowType::WindowSpec(spec)) => self.window_spec(spec, &mut window)?,
            Some(ast::WindowType::NamedWindow(name)) => self.named_window(name, &mut window)?,
            None => {}
        }
        if percentile.is_some() && (!window.order_by.is_empty() || window.frame.is_some()) {
            return Err(unsupported(format_args!("{name} over an ordered window")));
        }
        if function == WindowFunction::LastValue
            && window.frame.is_none()
            && self.follows(&[Dialect::Snowflake], "LAST_VALUE without a frame sees the whole partition")
        {
            window.frame = Some(Frame { rows: true, start: FrameEdge::Unbounded, end: FrameEdge::Unbounded });
        }
        if !matches!(function, WindowFunction::Aggregate(_) | WindowFunction::FirstValue | WindowFunction::LastValue) {
            window.frame = None;
        }
        Ok(Expr::new(Node::Window(Box::new(window)), ty))
    }

    fn aggregate(
        &mut self,
        name: &str,
        form: &Form,
        argument: Option<Expr>,
        distinct: bool,
        filter: Option<&Ast>,
    ) -> Result<(Aggregate, Type)> {
        use AggregateFunction::{Count, Max, Min, Sum};
        let one = || Expr::literal(Value::Integer(1));
        let function = if let Form::Aggregate(function) = form { *function } else { Count };
        let mut argument = match (argument, function) {
            (None, _) => None,
            (Some(condition), _) if matches!(form, Form::CountIf) => {
                Some(self.choice(vec![self.coerced(condition, Type::Boolean)?], vec![one()])?)
            }
            (Some(value), _) if name == "ANY_VALUE" => Some(self.require_equality(&value).map(|()| value)?),
            (Some(flag), _) if (name.contains('_') || name == "EVERY") && matches!(function, Min | Max) => {
                Some(self.coerced(flag, Type::Boolean)?)
            }
            (Some(value), Min | Max) => {
                self.require_order(&value)?;
                self.require_text_order([&value])?;
                Some(value)
            }
            (Some(value), Count) => Some(value),
            (Some(number), _) => Some(self.number(number)?),
        };
        self.require_one_spelling(argument.iter().filter(|_| distinct))?;
        if let Some(filter) = filter {
            let condition = self.condition(filter)?;
            argument = Some(self.choice(vec![condition], vec![argument.unwrap_or_else(one)])?);
        }
        let ty = match (function, argument.as_ref().map_or(Type::Integer, |argument| argument.ty)) {
            (Count, _) => Type::Integer,
            (Sum, Type::Integer) => Type::Decimal(0),
            (Sum | Min | Max, ty) => ty,
            _ => Type::Float,
        };
        Ok((Aggregate::new(function, argument, distinct), ty))
    }

    fn window_arguments(&self, function: WindowFunction, arguments: &mut Vec<Expr>) -> Result<(WindowFunction, Type)> {
        use WindowFunction::{CumeDist, FirstValue, Lag, LastValue, Lead, Ntile, PercentRank};
        Ok(match function {
            Ntile(_) => match whole_number(&arguments.remove(0), "the number of buckets")? {
                0 => fail!("NTILE needs at least one bucket"),
                buckets => (Ntile(buckets), Type::Integer),
            },
            Lag(_) | Lead(_) => {
                let rows =
                    if arguments.len() > 1 { whole_number(&arguments.remove(1), "the number of rows")? } else { 1 };
                let ty = arguments[0].ty;
                if let Some(default) = arguments.get_mut(1) {
                    *default = self.coerced(default.clone(), ty)?;
                }
                (if matches!(function, Lag(_)) { Lag(rows) } else { Lead(rows) }, ty)
            }
            FirstValue | LastValue => (function, arguments[0].ty),
            PercentRank | CumeDist => (function, Type::Float),
            _ => (function, Type::Integer),
        })
    }

    fn named_window(&mut self, name: &ast::Ident, window: &mut Window) -> Result<()> {
        let definition = self.level().windows.iter().find(|known| same_name(&known.0.value, &name.value)).cloned();
        self.at(&Ast::Identifier(name.clone()), |binder| match definition.map(|definition| definition.1) {
            Some(ast::NamedWindowExpr::WindowSpec(spec)) => binder.window_spec(&spec, window),
            Some(ast::NamedWindowExpr::NamedWindow(other)) => binder.named_window(&other, window),
            None => fail!("no window '{}'", name.value, help = "define it in a WINDOW clause"),
        })
    }

    fn window_spec(&mut self, spec: &ast::WindowSpec, window: &mut Window) -> Result<()> {
        if let Some(base) = &spec.window_name {
            self.named_window(base, window)?;
        }
        // The kind of a timestamp among its keys is not that of its value.
        window.partition_by.extend(self.watching_instants(|binder| binder.exprs(&spec.partition_by))?.0);
        self.require_one_spelling(&window.partition_by)?;
        for key in &spec.order_by {
            let (expr, _) = self.watching_instants(|binder| binder.expr(&key.expr))?;
            let key = self.sort_key(expr, key)?;
            self.require_text_order([&key.expr])?;
            window.order_by.push(key);
        }
        let Some(frame) = &spec.window_frame else { return Ok(()) };
        let rows = frame.units == ast::WindowFrameUnits::Rows;
        let mut edge = |bound: &Bound, is_start: bool| match bound {
            Bound::CurrentRow if frame.units != ast::WindowFrameUnits::Groups => Ok(FrameEdge::Offset(0)),
            Bound::Preceding(None) if is_start => Ok(FrameEdge::Unbounded),
            Bound::Following(None) if !is_start => Ok(FrameEdge::Unbounded),
            Bound::Preceding(Some(count)) | Bound::Following(Some(count)) if rows => {
                let count = i64::from(whole_number::<u32>(&self.expr(count)?, "a frame's number of rows")?);
                Ok(FrameEdge::Offset(if matches!(bound, Bound::Preceding(_)) { -count } else { count }))
            }
            _ => Err(unsupported(format_args!("a {} frame with the edge {bound}", frame.units))),
        };
        let start = edge(&frame.start_bound, true)?;
        let end = edge(frame.end_bound.as_ref().unwrap_or(&Bound::CurrentRow), false)?;
        window.frame = Some(Frame { rows, start, end });
        Ok(())
    }
}
