//! When two values mean the same, though their types differ.

use super::tolerance::{calculate, size};
use crate::error::Result;
use crate::plan::convert::Moment;
use crate::plan::{
    Arithmetic, Cast, CastMode, Comparison, Expr, Function, Node, Pattern, Side, Storage, Table, Type, Value, Width,
};

/// A cast would put `15/03/18` in the year 15, as a faulty migration may have done too.
const SHORT_YEAR: &str = "^ *[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{1,2}( |T|$)";

#[derive(Clone, Copy, Default)]
pub struct TextOptions {
    pub trim: bool,
    pub ignore_case: bool,
    /// Whether text that does not convert to the other side's type is a difference, and no error.
    pub has_stray_words: bool,
    /// A warehouse's text is not searched beforehand for ids that are too long for a float, so each one is a difference.
    pub is_unseen: bool,
}

/// The values are equal when each of these pairs is, and each pair has one type. The first is the one to show.
pub type Forms = Vec<[Expr; 2]>;

/// `None` for types that don't compare. A nested or binary value compares with its like, or with text.
pub fn forms(values: [Expr; 2], text: TextOptions) -> Option<Forms> {
    let swapped = |forms: Forms| forms.into_iter().map(|[own, theirs]| [theirs, own]).collect();
    let [own, theirs] = values;
    ordered_forms([own.clone(), theirs.clone()], text).or_else(|| ordered_forms([theirs, own], text).map(swapped))
}

/// As [`forms`], but it knows each pair of types in one order only.
fn ordered_forms([first, second]: [Expr; 2], text: TextOptions) -> Option<Forms> {
    Some(match (first.ty, second.ty) {
        (Type::Text, Type::Text) => vec![[first, second].map(|value| folded(value, text))],
        (Type::Nested, Type::Nested | Type::Text) | (Type::Binary, Type::Binary | Type::Text) => vec![[first, second]],
        (Type::Text, Type::Nested | Type::Binary) => return None,
        (Type::Text, _) => text_beside_typed(first, second, text)?,
        (Type::Boolean, Type::Integer) => vec![[cast(first, Type::Integer, CastMode::Strict), second]],
        (Type::Float, ty) if ty.is_numeric() => float_beside_number(first, second),
        (_, Type::Float) | (_, Type::Text) => return None,
        (own, theirs) => {
            let ty = own.common(theirs)?;
            vec![[first.widened(ty), second.widened(ty)]]
        }
    })
}

fn folded(mut value: Expr, text: TextOptions) -> Expr {
    for (is_wanted, function) in [(text.trim, Function::Trim(Side::Both)), (text.ignore_case, Function::Lower)] {
        if is_wanted {
            value = Expr::call(function, vec![value], Type::Text);
        }
    }
    value
}

fn cast(value: Expr, ty: Type, mode: CastMode) -> Expr {
    if value.ty == ty { value } else { Expr::new(Node::Cast(Box::new(value), Cast { mode, width: Width::Full }), ty) }
}

/// A format without types may hold either one, so the text is converted, and text that does not convert is an error.
/// A second form keeps what converting would drop: leading zeros, further places, or an offset.
fn text_beside_typed(written: Expr, typed: Expr, text: TextOptions) -> Option<Forms> {
    let mode = if text.has_stray_words { CastMode::Try } else { CastMode::Strict };
    let both_as = |ty: Type| [cast(written.clone(), ty, mode), typed.clone().widened(ty)];
    let never = |pattern: &str| {
        let found = Node::Matches(Box::new(written.clone()), Pattern::new(pattern, false, false).ok()?);
        Some([Expr::boolean(found).truth_test(), Expr::literal(Value::Boolean(false))])
    };
    let no_code = || never("^ *[+0][0-9]+ *$");
    let mut forms = match typed.ty {
        Type::Integer => {
            let spelled = cast(typed.clone(), Type::Text, CastMode::Strict);
            vec![[folded(written.clone(), text), spelled], both_as(Type::Integer)]
        }
        Type::Decimal(_) => vec![both_as(typed.ty), both_as(Type::Float), no_code()?],
        Type::Float => {
            let no_code = || if text.is_unseen { never("^ *([+0][0-9]+|-?[0-9]{16,}) *$") } else { no_code() };
            [float_beside_number(cast(written.clone(), Type::Float, mode), typed.clone()), vec![no_code()?]].concat()
        }
        Type::Date | Type::Timestamp => {
            vec![both_as(Type::Timestamp), never(&format!("{SHORT_YEAR}|{}", Moment::OFFSET))?]
        }
        Type::Time => vec![both_as(Type::Time), never("[^0-9:. ]")?],
        Type::Boolean => vec![both_as(Type::Boolean)],
        _ => return None,
    };
    if text.has_stray_words {
        forms.push([written.null_test(), typed.null_test()]);
    }
    Some(forms)
}

/// TRUE where converting the text has dropped nothing, such as an offset, that a tolerance would then not see.
pub fn is_whole(forms: &Forms) -> impl Iterator<Item = Expr> {
    let is_false = |side: &Expr| side.as_literal() == Some(&Value::Boolean(false));
    let dropped = forms.iter().filter(move |form| form.iter().any(is_false));
    dropped.map(|[own, theirs]| own.clone().compare(Comparison::Equal, theirs.clone()))
}

fn is_single(value: &Expr) -> bool {
    matches!(&value.node, Node::Column(column) if column.storage == Storage::SingleFloat)
}

fn float_beside_number(float: Expr, other: Expr) -> Forms {
    let has_singles = is_single(&float) || is_single(&other);
    let as_float = |value: &Expr| {
        let wide = value.clone().widened(Type::Float);
        if has_singles && !is_single(value) { rounded_to_single(wide) } else { wide }
    };
    let mut forms = vec![[as_float(&float), as_float(&other)]];
    if matches!(other.ty, Type::Integer | Type::Decimal(0)) {
        // From here on a float skips whole numbers, so two ids could pass for one.
        let least = float_literal(2f64.powi(if has_singles { 24 } else { 53 }));
        let exactly = |value: &Expr| {
            let is_large = size(value.clone().widened(Type::Float)).compare(Comparison::GreaterOrEqual, least.clone());
            cast(value.clone(), other.ty, CastMode::Try).only_where(Some(is_large))
        };
        forms.push([exactly(&float), exactly(&other)]);
    }
    forms
}

fn float_literal(number: f64) -> Expr {
    Expr::literal(Value::Float(number))
}

/// To the 24 bits of a 32-bit float, by Veltkamp's splitting: some warehouses have no such type to cast to.
fn rounded_to_single(number: Expr) -> Expr {
    let scaled = calculate(number.clone(), Arithmetic::Multiply, float_literal(2f64.powi(29) + 1.0));
    let excess = calculate(scaled.clone(), Arithmetic::Subtract, number.clone());
    let fits = size(number.clone()).compare(Comparison::Less, float_literal(1e39));
    let branches = vec![(fits, calculate(scaled, Arithmetic::Subtract, excess))];
    Expr::new(Node::Case { branches, otherwise: Box::new(number) }, Type::Float)
}

/// Whether text has part numbers such as `12E3`, or versions such as `1.10` beside `1.9`. No program writes numbers so.
pub fn has_codes(table: &Table, text: &Expr) -> Result<bool> {
    let has = |pattern| table.has_match(text, Pattern::new(pattern, true, false)?);
    Ok(has("[0-9]+E[0-9]+")? || has(r"[0-9]+\.[0-9]+0")? && has(r"[0-9]+\.[0-9]")?)
}
