//! Members of nested columns as a table's fields, and the dotted names by which a suite asks for them.

use std::sync::Arc;

use super::{Computed, Expr, Field, Function, Member, Node, Origin, Step, Table, Type, Unnesting, resolve_name};

impl Expr {
    pub fn member(self, member: Member, ty: Type) -> Self {
        if ty == Type::Null { Self::null(ty) } else { Self::call(Function::Member(Arc::new(member)), vec![self], ty) }
    }

    /// Whether both read some of the same data. Two members of one column don't, unless one lies inside the other.
    pub fn shares_data(&self, other: &Self) -> bool {
        let theirs = other.data_read();
        let overlap = |(column, path): &(&str, &[Step])| {
            theirs.iter().any(|(other, steps)| other == column && path.iter().zip(*steps).all(|(a, b)| a == b))
        };
        self.data_read().iter().any(overlap)
    }

    /// Each column that it reads, with the path to the part that it needs.
    fn data_read(&self) -> Vec<(&str, &[Step])> {
        match (&self.node, self.as_member()) {
            (Node::Column(column), _) => vec![(&column.name, &[])],
            (_, Some((member, Self { node: Node::Column(column), .. }))) => vec![(&column.name, &member.path)],
            _ => self.operands().into_iter().flat_map(Self::data_read).collect(),
        }
    }

    /// The member that it takes out, and what from.
    pub fn as_member(&self) -> Option<(&Member, &Self)> {
        match &self.node {
            Node::Call(Function::Member(member), operands) => Some((member, &operands[0])),
            _ => None,
        }
    }
}

impl Computed {
    /// The field for what these keys lead to in a column. `field` gives all but its name.
    pub fn member(column: &Field, keys: &[String], field: Field, expr: crate::error::Result<Expr>) -> Self {
        let name = format!("{}.{}", column.name, keys.join("."));
        Self { field: Field { name, is_member: true, ..field }, expr }
    }
}

impl Table {
    /// The positions of the source's columns, and of the members inside them.
    pub fn source_positions(&self) -> Vec<usize> {
        let own = |(position, field): &(usize, &Field)| *position < self.fields.len() || field.is_member;
        self.all_fields().enumerate().filter(own).map(|(position, _)| position).collect()
    }

    pub fn has_members_in(&self, outer: &Field) -> bool {
        self.all_fields().any(|inner| inner.is_inside(outer))
    }

    /// Adds those whose names are free. A column of the same name wins, and so does one of `reserved`.
    pub fn add_members(&mut self, members: Vec<Computed>, reserved: &[&str]) {
        for member in members {
            let name = &member.field.name;
            let is_named = |other: &str| other.to_lowercase() == name.to_lowercase();
            let is_repeated = self.computed.iter().any(|other| other.field.name == *name);
            if let Some(column) = self.fields.iter_mut().find(|field| is_named(&field.name)) {
                // An unnested member has become that column.
                if !self.origin.unnests(name) {
                    column.caveat = Some(format!(
                        "the column '{name}' hides a member of the same name, which was not checked; \
                         reach that with JSON_VALUE in a computed field"
                    ));
                }
            } else if !is_repeated && !reserved.iter().any(|other| is_named(other)) {
                self.computed.push(member);
            }
        }
    }
}

impl Origin {
    /// Whether that name is of an unnested list, or of something inside its elements.
    fn unnests(&self, name: &str) -> bool {
        let Self::Unnested(unnesting) = self else { return false };
        let rest = name.strip_prefix(&unnesting.name);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.')) || unnesting.rows.origin.unnests(name)
    }
}

impl Unnesting {
    /// The element takes the list's place, or comes last where the list is a member.
    pub fn table(self, element: Field) -> Table {
        let mut table = Table { computed: Vec::new(), ..Table::clone(&self.rows) };
        match table.fields.iter_mut().find(|field| field.name == self.name) {
            Some(list) => *list = element,
            None => table.fields.push(element),
        }
        Table { origin: Origin::Unnested(Arc::new(self)), ..table }
    }
}

/// What a suite writes with dots in it, each in its parts. Most are no members: `orders.total`, `1.5`, `t.csv`.
#[derive(Clone, Debug, Default)]
pub struct DottedNames(Vec<Vec<String>>);

impl DottedNames {
    /// The text may be one name, or SQL with names in it.
    pub fn add(&mut self, text: &str) {
        let (mut parts, mut quote) = (vec![String::new()], None);
        for character in text.chars().chain([' ']) {
            match (character, quote) {
                _ if quote == Some(character) => quote = None,
                ('"' | '`', None) => quote = Some(character),
                ('.', _) => parts.push(String::new()),
                _ if quote.is_some() || character.is_alphanumeric() || character == '_' => {
                    parts.last_mut().into_iter().for_each(|part| part.push(character));
                }
                _ => self.push(std::mem::replace(&mut parts, vec![String::new()])),
            }
        }
        if !text.contains(['\n', '(', '=', '<', '>', '\'', '"']) {
            self.push(text.split('.').map(str::to_owned).collect());
        }
    }

    fn push(&mut self, parts: Vec<String>) {
        if parts.len() > 1 && parts.iter().all(|part| !part.is_empty()) && !self.0.contains(&parts) {
            self.0.push(parts);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        other.0.iter().for_each(|parts| self.push(parts.clone()));
    }

    /// The keys that follow this column's name, with or without a table's name before it.
    pub fn inside(&self, column: &str) -> Vec<&[String]> {
        let length = column.split('.').count();
        let mut found = Vec::new();
        for (parts, start) in self.0.iter().flat_map(|parts| [(parts, 0), (parts, 1)]) {
            if let Some((name, keys)) = parts[start..].split_at_checked(length)
                && resolve_name(&name.join("."), "field", [column].into_iter()).is_ok()
                && !keys.is_empty()
                && !found.contains(&keys)
            {
                found.push(keys);
            }
        }
        found
    }
}
