//! Reaching into JSON text and nested columns, by each dialect's operators and functions.

use sqlparser::ast::{self, AccessExpr, BinaryOperator as Op, Expr as Ast, FunctionArg, FunctionArgExpr, Subscript};

use super::binder::Binder;
use super::literal::{quoted_text, whole_number};
use super::parse::unsupported;
use crate::error::{Result, fail, invalid};
use crate::plan::{Access, Dialect, Expr, Member, Step, Type};

/// What a spelling gives.
#[derive(Clone, Copy, PartialEq)]
enum Gives {
    Text,
    /// Text, but NULL for an object or a list.
    Scalar,
    /// JSON, to be reached into again, cast, or tested for NULL.
    Json,
    /// A value that compares as what it is, as Snowflake's `VARIANT` does.
    Variant,
}

const FUNCTIONS: [(&str, Gives); 14] = [
    ("JSON_EXTRACT_STRING", Gives::Text),
    ("JSON_EXTRACT_PATH_TEXT", Gives::Text),
    ("JSONB_EXTRACT_PATH_TEXT", Gives::Text),
    ("GET_JSON_OBJECT", Gives::Text),
    ("JSON_VALUE", Gives::Scalar),
    ("JSON_EXTRACT_SCALAR", Gives::Scalar),
    ("JSON_EXTRACT", Gives::Json),
    ("JSON_QUERY", Gives::Json),
    ("JSON_EXTRACT_PATH", Gives::Json),
    ("JSONB_EXTRACT_PATH", Gives::Json),
    ("PARSE_JSON", Gives::Json),
    ("TRY_PARSE_JSON", Gives::Json),
    ("GET_PATH", Gives::Variant),
    ("GET", Gives::Variant),
];

fn is_json_type(data_type: &ast::DataType) -> bool {
    ["JSON", "JSONB", "VARIANT"].contains(&&*data_type.to_string().to_uppercase())
}

/// `None` for SQL that does not reach into JSON.
fn gives(tree: &Ast) -> Option<Gives> {
    match tree {
        Ast::Nested(inner) => gives(inner),
        Ast::BinaryOp { op: Op::LongArrow | Op::HashLongArrow, .. } => Some(Gives::Text),
        Ast::BinaryOp { op: Op::Arrow | Op::HashArrow, .. } => Some(Gives::Json),
        Ast::CompoundFieldAccess { root, .. } if super::split::is_split(root) => None,
        Ast::JsonAccess { .. } | Ast::CompoundFieldAccess { .. } => Some(Gives::Variant),
        Ast::Cast { data_type, .. } if is_json_type(data_type) => Some(Gives::Json),
        Ast::Function(call) if call.over.is_none() && call.filter.is_none() => {
            let name = call.name.to_string();
            FUNCTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name)).map(|(_, gives)| *gives)
        }
        _ => None,
    }
}

/// Whether [`Binder::json`] binds it.
pub fn is_json(tree: &Ast) -> bool {
    let casts_json = matches!(tree, Ast::Cast { expr, format: None, .. } if matches!(gives(expr), Some(Gives::Json | Gives::Variant)));
    casts_json || gives(tree).is_some()
}

impl Binder<'_> {
    pub(super) fn json(&mut self, tree: &Ast) -> Result<Expr> {
        if let (Ast::Cast { kind, expr, data_type, .. }, None) = (tree, gives(tree)) {
            let (holder, member) = self.reached(expr)?;
            let is_lenient = matches!(kind, ast::CastKind::TryCast | ast::CastKind::SafeCast);
            let cast = self.cast(holder.member(member, Type::Text), data_type, is_lenient)?;
            if cast.ty == Type::Text && gives(expr) == Some(Gives::Json) {
                fail!("engines differ on the quotes round JSON that is cast to text", help = "use ->> or JSON_VALUE");
            }
            return Ok(cast);
        }
        let (holder, member) = self.reached(tree)?;
        let keys = member.path.iter().map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None });
        let keys = keys.collect::<Option<Vec<&str>>>().filter(|_| holder.ty == Type::Nested);
        Ok(match gives(tree) {
            Some(Gives::Variant) if let Some(Ok(typed)) = keys.map(|keys| self.member_field(&holder, &keys, true)) => {
                typed
            }
            Some(Gives::Json) => holder.member(member, Type::Nested),
            Some(Gives::Scalar) => holder.member(Member { access: Access::Scalar, ..member }, Type::Text),
            _ => holder.member(member, Type::Text),
        })
    }

    /// The outermost value that it starts from, and the whole path from there.
    fn reached(&mut self, tree: &Ast) -> Result<(Expr, Member)> {
        let mut is_lenient = false;
        let ((holder, mut member), steps) = match tree {
            Ast::Nested(inner) => return self.reached(inner),
            Ast::BinaryOp { left, op: Op::HashArrow | Op::HashLongArrow, right } => {
                let listed = self.expr(right)?;
                let keys = quoted_text(&listed, "the path")?.trim().trim_matches(['{', '}']).split_terminator(',');
                (self.holder(left)?, keys.map(|key| key_or_index(key.trim().trim_matches('"'))).collect())
            }
            Ast::BinaryOp { left, right, .. } => (self.holder(left)?, self.key_or_path(right)?),
            Ast::Cast { kind, expr, .. } => {
                is_lenient = matches!(kind, ast::CastKind::TryCast | ast::CastKind::SafeCast);
                (self.holder(expr)?, Vec::new())
            }
            Ast::JsonAccess { value, .. } if matches!(**value, Ast::BinaryOp { .. }) => {
                fail!("a path with a colon can't follow an operator", help = "put it in parentheses: (payload:id)")
            }
            Ast::JsonAccess { value, path } => {
                let holder = self.holder(value)?;
                let step = |element: &ast::JsonPathElem| match element {
                    ast::JsonPathElem::Dot { key, .. } => Ok(Step::Key(key.clone())),
                    ast::JsonPathElem::Bracket { key } | ast::JsonPathElem::ColonBracket { key } => self.step(key),
                };
                (holder, path.path.iter().map(step).collect::<Result<_>>()?)
            }
            Ast::CompoundFieldAccess { root, access_chain } => self.subscripted(root, access_chain)?,
            Ast::Function(call) => {
                let name = call.name.to_string().to_uppercase();
                is_lenient = ["TRY_PARSE_JSON", "GET_JSON_OBJECT"].contains(&&*name);
                self.json_call(&name, call)?
            }
            other => return Err(unsupported(format_args!("`{other}`"))),
        };
        member.path.extend(steps);
        member.is_lenient |= is_lenient;
        Ok((holder, member))
    }

    fn holder(&mut self, tree: &Ast) -> Result<(Expr, Member)> {
        if matches!(gives(tree), Some(Gives::Json | Gives::Variant)) {
            return self.at(tree, |binder| binder.reached(tree));
        }
        let holder = self.expr(tree)?;
        self.at(tree, |_| whole(holder))
    }

    fn json_call(&mut self, name: &str, call: &ast::Function) -> Result<((Expr, Member), Vec<Step>)> {
        let ast::FunctionArguments::List(list) = &call.args else { return Err(unsupported(format_args!("`{call}`"))) };
        let trees = list.args.iter().map(|argument| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(tree)) if list.clauses.is_empty() => Ok(tree),
            _ => Err(unsupported(format_args!("`{call}`"))),
        });
        let trees: Vec<&Ast> = trees.collect::<Result<_>>()?;
        let takes_keys = name.contains("EXTRACT_PATH");
        let steps = match trees[..] {
            [_] if name.ends_with("PARSE_JSON") || name == "JSON_VALUE" => Vec::new(),
            _ if name.ends_with("PARSE_JSON") => fail!("{name} takes (text)"),
            [_, key] if name == "GET" => vec![self.step(key)?],
            // PostgreSQL takes one key here, and Snowflake a path.
            [_, path] if !(name.starts_with("JSONB") || takes_keys && self.setting.dialect == Dialect::Postgres) => {
                parse_path(quoted_text(&self.expr(path)?, "the path")?)?
            }
            [_, ref keys @ ..] if takes_keys && !keys.is_empty() => {
                let keys = self.exprs(keys.iter().copied())?;
                keys.iter().map(|key| Ok(key_or_index(quoted_text(key, "a key")?))).collect::<Result<_>>()?
            }
            _ => fail!("{name} takes (json, path)"),
        };
        Ok((self.holder(trees[0])?, steps))
    }

    /// `a.b['c'].d`, where the names before the first bracket are a field's.
    fn subscripted(&mut self, root: &Ast, chain: &[AccessExpr]) -> Result<((Expr, Member), Vec<Step>)> {
        let name = |access: &AccessExpr| match access {
            AccessExpr::Dot(Ast::Identifier(name)) => Some(name.clone()),
            _ => None,
        };
        let (holder, rest) = match root {
            Ast::Identifier(first) => {
                let parts: Vec<ast::Ident> = [first.clone()].into_iter().chain(chain.iter().map_while(name)).collect();
                (whole(self.name(&parts)?)?, &chain[parts.len() - 1..])
            }
            _ => (self.holder(root)?, chain),
        };
        let mut steps = Vec::new();
        for access in rest {
            steps.push(match access {
                AccessExpr::Dot(Ast::Identifier(name)) => Step::Key(name.value.clone()),
                AccessExpr::Subscript(Subscript::Index { index }) => match self.step(index)? {
                    Step::Index(_) if !matches!(gives(root), Some(Gives::Variant)) => fail!(
                        "some engines count a list's elements from 0, and some from 1",
                        help = "write list -> 0 or list:[0] for the first, or set `unnest` on the dataset"
                    ),
                    step => step,
                },
                other => return Err(unsupported(format_args!("`{other}`"))),
            });
        }
        Ok((holder, steps))
    }

    fn step(&mut self, tree: &Ast) -> Result<Step> {
        let key = self.expr(tree)?;
        Ok(match key.ty {
            Type::Text => Step::Key(quoted_text(&key, "a key")?.to_owned()),
            _ => Step::Index(whole_number(&key, "a position in a list")?),
        })
    }

    fn key_or_path(&mut self, tree: &Ast) -> Result<Vec<Step>> {
        match self.step(tree)? {
            Step::Key(path) if path == "$" || path.starts_with("$.") || path.starts_with("$[") => parse_path(&path),
            step => Ok(vec![step]),
        }
    }
}

/// All of a value. Where that is a member itself, the path goes on from its column.
fn whole(holder: Expr) -> Result<(Expr, Member)> {
    if let Some((member, column)) = holder.as_member().filter(|_| holder.ty == Type::Nested) {
        return Ok((
            column.clone(),
            Member { is_lenient: member.is_lenient, ..Member::new(member.path.clone(), Access::Text) },
        ));
    }
    let holder = match holder.ty {
        Type::Text | Type::Nested => holder,
        Type::Null => holder.widened(Type::Text),
        ty => fail!("JSON text or a nested field is needed here, but this is {ty}"),
    };
    Ok((holder, Member::new(Vec::new(), Access::Text)))
}

fn key_or_index(text: &str) -> Step {
    text.parse().map_or_else(|_| Step::Key(text.to_owned()), Step::Index)
}

/// `$.a[0]."b c"['d']`, with or without the `$.`.
fn parse_path(text: &str) -> Result<Vec<Step>> {
    let step = |rest: &'_ str| -> Option<(Step, usize)> {
        for (opening, closing) in [(".\"", "\""), ("['", "']"), ("[\"", "\"]")] {
            if let Some(quoted) = rest.strip_prefix(opening) {
                let (key, _) = quoted.split_once(closing).filter(|(key, _)| !key.contains('\\'))?;
                return Some((Step::Key(key.to_owned()), opening.len() + key.len() + closing.len()));
            }
        }
        if let Some((index, _)) = rest.strip_prefix('[').and_then(|inside| inside.split_once(']')) {
            return Some((Step::Index(index.parse().ok()?), index.len() + 2));
        }
        let key = rest.strip_prefix('.')?.split(['.', '[']).next()?;
        (!key.is_empty() && !key.contains(['*', '?', '(', '/'])).then(|| (Step::Key(key.to_owned()), key.len() + 1))
    };
    let whole = match text.strip_prefix('$') {
        Some(rest) => rest.to_owned(),
        None if text.starts_with('[') => text.to_owned(),
        None => format!(".{text}"),
    };
    let (mut steps, mut rest) = (Vec::new(), whole.as_str());
    while !rest.is_empty() {
        let refusal = || {
            invalid!("the path '{text}' is not supported", help = "write keys and positions only, as in $.items[0].sku")
        };
        let (next, length) = step(rest).ok_or_else(refusal)?;
        steps.push(next);
        rest = &rest[length..];
    }
    Ok(steps)
}
