//! The rule `format`.

use super::known::TextFormat;
use crate::error::Result;
use crate::outcome::{CellTest, Dimension};
use crate::plan::{Cast, CastMode, Comparison, Expr, Function, Node, Origin, TimeUnit, Type, Value, Width};
use crate::rules::params::NULLS;
use crate::rules::{Context, Family, Fields, Params, Planner, Rule};
use crate::yaml::{Key, Shape};

pub static FORMAT: Rule = Rule {
    name: "format",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Validity,
    fields: Fields::One,
    filtered: true,
    keys: &[
        Key::optional("is", Shape::Scalars, "The whole value has one of these formats."),
        Key::optional("contains", Shape::Scalars, "Or part of it has one of these."),
        Key::optional("not_contains", Shape::Scalars, "Or no part of it has any of these."),
        NULLS,
    ],
    meaning: "The text has a well-known format. The formats are `email`, `url` (with its scheme), `uuid`, `ip` (version 4 \
        or 6), `phone` (7 to 15 digits), `us_ssn`, `credit_card` (with Luhn's check digit, and any plain spaces or hyphens), `iban` (in capitals, with \
        its country's length and its check digits), `country_code` (ISO 3166, two capitals), `currency_code` (ISO 4217), `integer`, `number`, \
        `date` and `timestamp` (ISO 8601, on a day that exists) and `json` (nested at most 32 deep, and for `is` only). \
        Inside other text, a Social Security number needs its separators, and a phone number a `+` or the groups \
        that are usual in a large country. A card needs its issuer's groups or none. A number or an \
        address must stand apart from words, underscores and, for IPv6, colons. A field that was read as \
        numbers, dates or timestamps is judged by its values, however the file spells them. For a file's own column of dates in \
        another spelling than ISO's, a pass is `warn` until `read.types` says which is meant.",
    example: "field: note, not_contains: [email, credit_card]",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let given = Vec::from_iter(["is", "contains", "not_contains"].into_iter().filter_map(|key| params.item.get(key)));
    let item = match given[..] {
        [item] => item,
        [] => return Err(params.item.invalid("'format' needs 'is', 'contains' or 'not_contains'")),
        [first, second, ..] => {
            let message = format!("give '{}' or '{}', not both", first.name, second.name);
            return Err(second.invalid(message).with_help("write two checks"));
        }
    };
    let named = |each: crate::yaml::Item| crate::yaml::Item { name: "format", ..each }.choice(&TextFormat::NAMED);
    let formats = item.items().into_iter().map(named).collect::<Result<Vec<TextFormat>>>()?;
    let (is_whole, is_wanted, nulls_fail) = (item.name == "is", item.name != "not_contains", params.nulls_fail()?);
    if formats.is_empty() {
        return Err(item.invalid(format_args!("'{}' is empty", item.name)).with_help("list at least one format"));
    }
    if !is_whole && formats.contains(&TextFormat::Json) {
        TextFormat::Json.is_in(Expr::null(Type::Text)).map_err(|error| item.locate(error))?;
    }
    let nouns = Vec::from_iter(formats.iter().map(|format| format.noun())).join(" or ");
    Ok(Box::new(move |context| {
        let test =
            |format: &TextFormat| if is_whole { has_format(context, *format) } else { format.is_in(as_text(context)?) };
        if is_whole && formats.iter().any(|format| matches!(format, TextFormat::Date | TextFormat::Timestamp)) {
            doubt_other_spelling(context)?;
        }
        let found = Expr::any(formats.iter().map(test).collect::<Result<Vec<Expr>>>()?);
        Ok(match (is_whole, is_wanted) {
            (true, _) => context.value_rule(found.negated(), nulls_fail, format!("is not {nouns}")),
            (false, true) => context.value_rule(found.negated(), nulls_fail, format!("does not contain {nouns}")),
            (false, false) => context.value_rule(found, nulls_fail, format!("contains {nouns}")),
        })
    }))
}

/// Dates are read in many spellings, and the format is one of them.
fn doubt_other_spelling(context: &Context) -> Result<()> {
    let (table, mut is_iso) = (&context.scope.table, true);
    let is_column = matches!(table.origin, Origin::Files { .. }) && context.subjects[0].position < table.fields.len();
    if !context.subjects[0].field.ty.is_temporal() || !is_column || table.inspector.is_declared(context.name()) {
        return Ok(());
    }
    let (is_date, is_timestamp) = (TextFormat::Date.tester()?, TextFormat::Timestamp.tester()?);
    table.inspector.each_spelling(context.name(), &mut |text| {
        is_iso = is_date(text) || is_timestamp(text) || !text.contains(|own: char| own.is_ascii_digit());
        is_iso
    })?;
    context.caveats.borrow_mut().extend((!is_iso).then(|| {
        format!(
            "'{}' is not written as ISO 8601 has it; in read.types, make it text to judge its spelling, or {} to accept it",
            context.name(),
            context.subjects[0].field.ty
        )
    }));
    Ok(())
}

/// NULL for NULL.
fn has_format(context: &Context, format: TextFormat) -> Result<Expr> {
    let field = context.subjects[0].expr.clone();
    let where_filled = |holds: Expr| holds.only_where(Some(field.clone().null_test().negated()));
    let is_finite = || CellTest::IsNotFinite.condition(field.clone()).negated();
    let is_whole = |ty| field.clone().compare(Comparison::Equal, Expr::call(Function::Floor, vec![field.clone()], ty));
    Ok(match (format, field.ty) {
        (TextFormat::Number, Type::Float) => is_finite(),
        (TextFormat::Integer, Type::Float) => Expr::all([is_finite(), is_whole(Type::Float)]),
        (TextFormat::Integer, Type::Decimal(1..)) => is_whole(Type::Decimal(0)),
        (TextFormat::Date, Type::Timestamp) => {
            let day = Expr::call(Function::DateTrunc(TimeUnit::Day), vec![field.clone()], Type::Timestamp);
            field.clone().compare(Comparison::Equal, day)
        }
        (TextFormat::Integer | TextFormat::Number, Type::Integer | Type::Decimal(_))
        | (TextFormat::Date, Type::Date)
        | (TextFormat::Timestamp, Type::Timestamp)
        | (TextFormat::Json, Type::Nested) => where_filled(Expr::literal(Value::Boolean(true))),
        (TextFormat::Json, _) | (_, Type::Text | Type::Null | Type::Integer | Type::Decimal(0)) => {
            format.is(as_text(context)?)?
        }
        (_, Type::Nested | Type::Binary) => format.is(context.text()?)?,
        _ => where_filled(Expr::literal(Value::Boolean(false))),
    })
}

/// Phone and card numbers are often read as integers. A float has no spelling that all engines share.
fn as_text(context: &Context) -> Result<Expr> {
    let field = &context.subjects[0].expr;
    match field.ty {
        Type::Integer | Type::Decimal(_) | Type::Boolean | Type::Date | Type::Timestamp => {
            let cast = Cast { mode: CastMode::Strict, width: Width::Full };
            Ok(Expr::new(Node::Cast(Box::new(field.clone()), cast), Type::Text))
        }
        _ => context.text(),
    }
}
