//! What a name in the text refers to.

use sqlparser::ast::Ident;

use super::binder::Binder;
use super::scope::{SelectScope, VisibleColumn, same_name};
use crate::error::{Error, Result, fail};
use crate::plan::{Expr, Function, Node, Side, Step, Type, TypeIssue, resolve_name};

/// The first word is the table's name, and also the start of a field's.
fn ambiguous(words: &[&str]) -> Error {
    let (whole, rest) = (words.join("."), words[1..].join("."));
    Error::new(format!("{whole} could be the field '{rest}' of the table, or the field '{whole}'"))
        .with_help(format!("write {rest} for the first, or \"{whole}\" for the second"))
}

impl Binder<'_> {
    pub(super) fn level(&mut self) -> &mut SelectScope {
        self.levels.last_mut().expect("clauses are bound inside a SELECT")
    }

    /// A field, with or without its table's name before it, and with any keys of a member after it.
    pub(super) fn name(&mut self, parts: &[Ident]) -> Result<Expr> {
        let words: Vec<&str> = parts.iter().map(|part| part.value.as_str()).collect();
        let Some(table) = self.table else { return self.path_in_query(&words) };
        let (whole, rest) = (words.join("."), words[1..].join("."));
        let found = match words[..] {
            [first, _, ..]
                if same_name(first, &table.name) && table.position(&rest).is_ok() && table.position(&whole).is_ok() =>
            {
                return Err(ambiguous(&words));
            }
            [first, _, ..] if same_name(first, &table.name) => table.position(&rest).or_else(|error| {
                table.position(&whole).map_err(|own| if table.position(first).is_ok() { own } else { error })
            }),
            [first, _, ..] if table.position(first).is_err() && table.position(&whole).is_err() => fail!(
                "'{first}' is not this dataset, nor one of its fields",
                help = "check its spelling, or use custom_sql to join"
            ),
            _ => table.position(&whole),
        };
        let position = found.map_err(|error| match parts {
            [Ident { quote_style: Some('"'), .. }] => {
                let help = format!("{} (text takes single quotes)", error.help().unwrap_or_default());
                error.with_help(help)
            }
            _ => error,
        })?;
        if !self.named_fields.contains(&position) {
            self.named_fields.push(position);
        }
        self.note_instant(table.field(position).is_instant());
        table.expr(position)
    }

    /// The longest run of the words that names a column, and then the keys inside that.
    fn path_in_query(&mut self, words: &[&str]) -> Result<Expr> {
        let is_relation =
            |word: &str| self.levels.iter().flat_map(|level| &level.relations).any(|(typed, _)| same_name(typed, word));
        let qualified = (words.len() > 1 && is_relation(words[0])).then(|| (Some(words[0]), &words[1..]));
        if let Some((relation, rest)) = qualified
            && self.is_dotted_field(words)
            && self.name_in_query(relation, &rest.join(".")).is_ok()
        {
            return Err(ambiguous(words));
        }
        for (relation, words) in qualified.into_iter().chain([(None, words)]) {
            if let Ok(column) = self.name_in_query(relation, &words.join(".")) {
                return Ok(column);
            }
            let words: Vec<&str> = words.iter().flat_map(|word| word.split('.')).collect();
            for (name, keys) in (1..words.len()).rev().map(|length| words.split_at(length)) {
                if let Ok(holder) = self.name_in_query(relation, &name.join(".")) {
                    return self.member_field(&holder, keys, false);
                }
            }
        }
        match (qualified, words) {
            (Some((relation, rest)), _) => self.name_in_query(relation, rest[0]),
            (None, [relation, name]) => self.name_in_query(Some(relation), name),
            (None, _) => self.name_in_query(None, words[0]),
        }
    }

    /// Whether the words name a column or a member, with none of them taken for a table.
    fn is_dotted_field(&mut self, words: &[&str]) -> bool {
        let holder = self.name_in_query(None, words[0]).ok().filter(|holder| holder.ty == Type::Nested);
        holder.is_some_and(|holder| self.member_field(&holder, &words[1..], false).is_ok())
            || self.name_in_query(None, &words.join(".")).is_ok()
    }

    /// The dataset's field for what these keys lead to inside a value. JSON's own operators mind the letter case.
    pub(super) fn member_field(&mut self, holder: &Expr, keys: &[&str], is_exact: bool) -> Result<Expr> {
        let (outer_path, column) =
            holder.as_member().map_or((&[][..], holder), |(member, column)| (&member.path, column));
        let outer_keys =
            outer_path.iter().map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None });
        let (Some((table, Expr { node: Node::Column(own), .. })), Some(outer_keys)) =
            (self.over_one_table(column), outer_keys.collect::<Option<Vec<_>>>())
        else {
            fail!(
                "'{}' is not in a column of one dataset, so its type is unknown",
                keys.join("."),
                help = "use ->> and CAST"
            );
        };
        let name = [&[own.name.as_str()], &outer_keys[..], keys].concat().join(".");
        let position = table.position(&name)?;
        let field = table.field(position);
        if !field.is_member || is_exact && field.name != name {
            fail!("no member '{name}'");
        }
        self.note_instant(field.is_instant());
        let mut member = table.expr(position)?;
        member.replace_columns(&mut |_, _| Some(column.clone()));
        if self.table.is_some() && !self.named_fields.contains(&position) {
            self.named_fields.push(position);
        }
        Ok(member)
    }

    fn name_in_query(&self, relation: Option<&str>, name: &str) -> Result<Expr> {
        let visible = &self.levels[self.levels.iter().rposition(|level| level.closed).unwrap_or(0)..];
        let reachable = |column: &&VisibleColumn| match relation {
            Some(relation) => column.relation.as_deref().is_some_and(|own| same_name(own, relation)),
            None => !column.merged,
        };
        for (outwards, level) in visible.iter().rev().enumerate() {
            let output =
                level.outputs.iter().find(|(own, _)| outwards == 0 && relation.is_none() && same_name(own, name));
            let mut found: Vec<&VisibleColumn> =
                level.columns.iter().filter(reachable).filter(|column| same_name(&column.name, name)).collect();
            if found.windows(2).all(|pair| pair[0].relation == pair[1].relation) && found.len() > 1 {
                found = vec![found[resolve_name(name, "field", found.iter().map(|column| column.name.as_str()))?]];
            }
            match (&found[..], output) {
                (_, Some((own, expr))) if found.is_empty() || level.outputs_first => {
                    self.note_instant(level.instants.contains(own));
                    return Ok(expr.clone());
                }
                ([], _) => {}
                ([column], _) => {
                    self.note_instant(column.is_instant);
                    return column.expr.clone();
                }
                ([first, ..], _) => {
                    let relation = first.relation.as_deref().unwrap_or("table");
                    fail!("'{name}' is in several tables", help = "say which, as in {relation}.{name}")
                }
            }
        }
        if let Some(relation) = relation {
            let relations = visible.iter().flat_map(|level| &level.relations);
            resolve_name(relation, "table", relations.map(|(typed, _)| typed.as_str()))?;
        }
        let known = visible.iter().flat_map(|level| &level.columns).filter(reachable);
        fail!("no field '{name}'", help = "{}", crate::text::suggestion(name, known.map(|column| column.name.as_str())))
    }

    /// The issue of a text column, also behind functions that keep the look of its values.
    pub(super) fn type_issue(&self, expr: &Expr) -> Option<&TypeIssue> {
        if expr.ty != crate::plan::Type::Text {
            return None;
        }
        match &expr.node {
            Node::Column(column) => match self.table {
                Some(table) => table.fields.iter().find(|field| field.name == column.name)?.type_issue.as_ref(),
                None => self.type_issues.get(column),
            },
            Node::Call(Function::Member(_), _) => {
                let (table, own) = self.over_one_table(expr)?;
                table.computed.iter().find(|computed| computed.expr.as_ref() == Ok(&own))?.field.type_issue.as_ref()
            }
            Node::Call(
                Function::Coalesce
                | Function::NullIf
                | Function::Replace
                | Function::Lower
                | Function::Upper
                | Function::Trim(Side::Both | Side::Leading | Side::Trailing),
                _,
            )
            | Node::Case { .. }
            | Node::Window(_) => expr.operands().into_iter().find_map(|operand| self.type_issue(operand)),
            _ => None,
        }
    }
}
