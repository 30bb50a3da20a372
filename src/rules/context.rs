//! What a rule may ask while it makes its plan: fields with their types, other datasets, and the clock.

use std::cell::RefCell;

use crate::error::{Error, Result, fail};
use crate::outcome::Highlight;
use crate::plan::{Expr, Field, Origin, Scope, Table, Type, WrittenNumbers};
use crate::sql::bind::{self, Datasets, Setting};

/// SQL from a suite.
#[derive(Clone, Debug, PartialEq)]
pub struct Sql {
    /// For messages.
    pub typed: String,
    /// With its variables filled in.
    pub text: String,
}

pub struct Context<'a> {
    pub rule: &'static str,
    pub scope: Scope,
    pub filter: Option<&'a Sql>,
    /// The check's fields.
    pub subjects: Vec<Subject>,
    pub datasets: &'a dyn Datasets,
    pub setting: Setting,
    /// The position of the dataset's time field, where the check goes by it.
    pub time: Option<usize>,
    /// For the check's report.
    pub notes: RefCell<Vec<String>>,
    /// Notes under which a pass is only a warning.
    pub caveats: RefCell<Vec<String>>,
    /// The further fields and filters that it tests, such as a target's.
    pub elsewhere: RefCell<Vec<(Scope, Vec<Expr>)>>,
}

/// The other side of a reference or a reconciliation.
pub struct OtherSide {
    pub dataset: String,
    pub fields: Vec<String>,
    pub filter: Option<Sql>,
}

/// A field that a check is about.
#[derive(Clone)]
pub struct Subject {
    pub position: usize,
    pub field: Field,
    pub expr: Expr,
}

impl Sql {
    pub fn filter_on(&self, table: &Table, setting: Setting) -> Result<Expr> {
        Ok(bind::condition(&self.text, table, setting).map_err(|error| error.within("in the filter"))?.0)
    }
}

impl<'a> Context<'a> {
    pub fn new(
        rule: &'static str,
        (dataset, fields, filter): (&str, &[String], Option<&'a Sql>),
        datasets: &'a dyn Datasets,
        setting: Setting,
    ) -> Result<Self> {
        let table = datasets.table(dataset)?;
        let subject = |name: &String| {
            let position = table.position(name)?;
            Ok(Subject { position, field: table.field(position).clone(), expr: table.expr(position)? })
        };
        let subjects = fields.iter().map(subject).collect::<Result<_>>()?;
        let scope = Scope { filter: filter.map(|filter| filter.filter_on(&table, setting)).transpose()?, table };
        Ok(Self {
            rule,
            scope,
            filter,
            subjects,
            datasets,
            setting,
            time: None,
            notes: RefCell::default(),
            caveats: RefCell::default(),
            elsewhere: RefCell::default(),
        })
    }

    /// The same for the other side of a reference or reconciliation, under `filter`.
    pub fn target(&self, target: &OtherSide, filter: Option<&'a Sql>) -> Result<Self> {
        let other = Self::new(self.rule, (&target.dataset, &target.fields, filter), self.datasets, self.setting)
            .map_err(|error| error.within(format_args!("in the target '{}'", target.dataset)))?;
        self.subjects
            .iter()
            .zip(&other.subjects)
            .try_for_each(|(own, theirs)| own.field.require_same_unit(&theirs.field))?;
        let tested = other.subjects.iter().map(|subject| &subject.expr).chain(&other.scope.filter);
        self.elsewhere.borrow_mut().push((other.scope.clone(), tested.cloned().collect()));
        Ok(other)
    }

    /// A comparison of something with itself can't fail.
    pub fn doubt_if_same(&self, target: &Self) {
        let is_same_field = |(own, theirs): (&Subject, &Subject)| own.position == theirs.position;
        let (own, theirs) = (&self.scope.table, &target.scope.table);
        let is_same_place = match (&own.origin, &theirs.origin) {
            (Origin::Files { duckdb: Ok(own) }, Origin::Files { duckdb: Ok(theirs) }) => own == theirs,
            (Origin::Named(own), Origin::Named(theirs)) => own.eq_ignore_ascii_case(theirs),
            _ => false,
        };
        let is_copy = is_same_place
            && own.inspector.connection() == theirs.inspector.connection()
            && (&own.filter, &own.computed) == (&theirs.filter, &theirs.computed);
        if (own.name == theirs.name || is_copy)
            && (self.scope.filter == target.scope.filter || self.rule == "reference" && target.scope.filter.is_none())
            && self.subjects.iter().zip(&target.subjects).all(is_same_field)
        {
            let caveat = "its target is the very data that it checks; name another dataset, field or filter there";
            self.caveats.borrow_mut().push(caveat.to_owned());
        }
    }

    /// The same for other fields of its dataset.
    pub fn with_fields(&self, fields: &[String]) -> Result<Self> {
        Self::new(self.rule, (&self.scope.table.name, fields, None), self.datasets, self.setting)
    }

    pub fn name(&self) -> &str {
        &self.subjects[0].field.name
    }

    pub fn names(&self) -> Vec<String> {
        self.subjects.iter().map(|subject| subject.field.name.clone()).collect()
    }

    /// The check's fields, in every failed row.
    pub fn highlight(&self) -> Highlight {
        Highlight::of_columns(self.subjects.iter().map(|subject| subject.position))
    }

    /// The fields as keys, which must have an equality.
    pub fn keys(&self) -> Result<Vec<Expr>> {
        if let Some(nested) = self.subjects.iter().find(|subject| subject.field.ty == Type::Nested) {
            fail!("'{}' is nested, and only the rules about NULLs take a nested field", nested.field.name);
        }
        (0..self.subjects.len())
            .filter_map(|index| self.written_numbers(index))
            .try_for_each(|column| column.require_one_spelling())?;
        Ok(self.subjects.iter().map(|subject| subject.expr.clone()).collect())
    }

    /// One of the check's fields, if its numbers were detected in text.
    pub fn written_numbers(&self, subject: usize) -> Option<WrittenNumbers<'_>> {
        WrittenNumbers::of(&self.scope.table, &self.subjects[subject].expr)
    }

    /// For a number that two sides spell differently. Where each side keeps to one style, as prices do, it is a note.
    pub fn report_spellings(&self, difference: Option<Error>, is_uneven: bool) -> Result<()> {
        match difference {
            Some(error) if is_uneven => return Err(error),
            note => self.notes.borrow_mut().extend(note.map(|note| note.to_string())),
        }
        Ok(())
    }

    /// The one field, which must be of a type that `accepts`. One that holds only NULLs becomes `fallback`.
    pub fn typed(&self, needed: &str, accepts: fn(Type) -> bool, fallback: Type) -> Result<Expr> {
        let Subject { field, expr, .. } = &self.subjects[0];
        match &field.type_issue {
            _ if accepts(field.ty) => Ok(expr.clone()),
            _ if field.ty == Type::Null => Ok(expr.clone().widened(fallback)),
            Some(type_issue) => Err(type_issue.error()),
            None => fail!(
                "{} needs {needed}, but '{}' is {}",
                self.rule,
                field.name,
                field.type_name(),
                help = "{}",
                match field.ty {
                    Type::Nested | Type::Binary =>
                        "make it text in read.types, and take the value out in a computed field",
                    // A CAST would give rowcall's own spelling, and not the file's.
                    _ if fallback == Type::Text => "make it text in read.types",
                    _ => "set its type in read.types, or CAST it in a computed field",
                }
            ),
        }
    }

    pub fn number(&self) -> Result<Expr> {
        self.typed("a numeric field", Type::is_numeric, Type::Integer)
    }

    pub fn text(&self) -> Result<Expr> {
        self.typed("a text field", |ty| ty == Type::Text, Type::Text)
    }
}
