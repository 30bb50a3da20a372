//! The ways in which engines reach into nested values and JSON text.

use super::super::fragment::{Sql, atom};
use crate::error::Result;
use crate::plan::{Access, Member, Step};

/// Each goes by the function or the type that is its mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    JsonExtract,
    Variant,
    GetJsonObject,
    JsonValue,
    Jsonb,
}

/// Prints text as a string.
pub type Literal<'a> = &'a dyn Fn(&str) -> Result<Sql>;

impl Nesting {
    /// Whether a struct's field follows a dot. The others hold structs as they hold JSON.
    pub fn has_structs(self) -> bool {
        !matches!(self, Self::Variant | Self::Jsonb)
    }

    pub fn zoned_type(self) -> &'static str {
        match self {
            Self::JsonExtract | Self::Jsonb => "TIMESTAMPTZ",
            Self::Variant => "TIMESTAMP_TZ",
            Self::GetJsonObject | Self::JsonValue => "TIMESTAMP",
        }
    }

    /// JSON text, or a nested value of any type, in the form that the engine's JSON functions take.
    pub fn document(self, x: Sql, is_text: bool, is_lenient: bool) -> Sql {
        match (self, is_text) {
            (Self::JsonExtract, true) if is_lenient => atom!("TRY_CAST({x} AS JSON)"),
            (Self::JsonExtract, _) => atom!("CAST({x} AS JSON)"),
            (Self::Variant, true) if is_lenient => atom!("TRY_PARSE_JSON({x})"),
            (Self::Variant, true) => atom!("PARSE_JSON({x})"),
            (Self::GetJsonObject, false) => atom!("TO_JSON({x})"),
            (Self::JsonValue, false) => atom!("TO_JSON_STRING({x})"),
            // Before version 16 it has no way to try a cast, so text that is no JSON is an error even where it need not be.
            (Self::Jsonb, true) => atom!("CAST({x} AS JSONB)"),
            (Self::Jsonb, false) => atom!("TO_JSONB({x})"),
            (Self::Variant, false) | (Self::GetJsonObject | Self::JsonValue, true) => x,
        }
    }

    /// The text of a member of a [`Nesting::document`].
    pub fn text(self, document: &Sql, member: &Member, literal: Literal) -> Result<Sql> {
        let path = || literal(&self.path(&member.path));
        let as_written = |access| self.text(document, &Member::new(member.path.clone(), access), literal);
        Ok(match (self, member.access) {
            (Self::JsonValue, Access::Scalar) => atom!("JSON_VALUE({document}, {})", path()?),
            (Self::JsonValue, Access::Json) => atom!("JSON_QUERY({document}, {})", path()?),
            (Self::JsonValue, _) => {
                atom!("COALESCE({}, NULLIF({}, 'null'))", as_written(Access::Scalar)?, as_written(Access::Json)?)
            }
            (_, Access::Scalar) => {
                let (json, text) = (as_written(Access::Json)?, as_written(Access::Text)?);
                atom!("CASE WHEN LEFT({json}, 1) NOT IN ('{{', '[') THEN {text} END")
            }
            (Self::JsonExtract, Access::Json) => atom!("CAST(JSON_EXTRACT({document}, {}) AS VARCHAR)", path()?),
            (Self::JsonExtract, _) => atom!("JSON_EXTRACT_STRING({document}, {})", path()?),
            (Self::GetJsonObject, Access::Json) => {
                atom!("TO_JSON(TRY_VARIANT_GET(TRY_PARSE_JSON({document}), {}))", path()?)
            }
            (Self::GetJsonObject, _) => atom!("GET_JSON_OBJECT({document}, {})", path()?),
            (Self::Variant, Access::Json) => atom!("TO_JSON({})", self.value(document, &member.path, literal)?),
            (Self::Variant, _) => atom!("CAST({} AS VARCHAR)", self.value(document, &member.path, literal)?),
            (Self::Jsonb, Access::Json) => atom!("CAST({} AS TEXT)", self.value(document, &member.path, literal)?),
            (Self::Jsonb, _) => match member.path.split_last() {
                Some((last, path)) => atom!("({} ->> {})", self.value(document, path, literal)?, step(last, literal)?),
                None => atom!("({document} #>> '{{}}')"),
            },
        })
    }

    /// A member that stays nested, in a type that can be reached into again. JSON's `null` is NULL.
    pub fn nested(self, document: &Sql, member: &Member, literal: Literal) -> Result<Sql> {
        let path = || literal(&self.path(&member.path));
        Ok(match self {
            Self::JsonExtract => atom!("JSON_EXTRACT_STRING({document}, {})", path()?),
            Self::Variant => atom!("STRIP_NULL_VALUE({})", self.value(document, &member.path, literal)?),
            Self::GetJsonObject => atom!("TRY_PARSE_JSON(GET_JSON_OBJECT({document}, {}))", path()?),
            Self::JsonValue => atom!("PARSE_JSON(NULLIF(JSON_QUERY({document}, {}), 'null'))", path()?),
            Self::Jsonb => atom!("NULLIF({}, 'null')", self.value(document, &member.path, literal)?),
        })
    }

    /// What follows a table in `FROM` to give a row for each element of a list, and the element.
    pub fn elements(self, list: &Sql, is_json: bool, is_text: bool, alias: &str) -> (String, Sql) {
        let document = || self.document(list.clone(), is_text, false);
        match self {
            Self::JsonExtract if is_json => (String::new(), atom!("UNNEST(CAST({} AS JSON[]))", document())),
            Self::JsonExtract => (String::new(), atom!("UNNEST({list})")),
            Self::Variant => (
                format!(", LATERAL FLATTEN(INPUT => {}) AS {alias}", document()),
                atom!("STRIP_NULL_VALUE({alias}.value)"),
            ),
            Self::GetJsonObject if is_json => (
                format!("\nLATERAL VIEW EXPLODE(FROM_JSON({}, 'ARRAY<VARIANT>')) {alias} AS value", document()),
                atom!("IF(IS_VARIANT_NULL({alias}.value), NULL, {alias}.value)"),
            ),
            Self::GetJsonObject => (format!("\nLATERAL VIEW EXPLODE({list}) {alias} AS value"), atom!("{alias}.value")),
            Self::JsonValue if is_json => (
                format!(", UNNEST(JSON_QUERY_ARRAY({})) AS {alias}", document()),
                atom!("PARSE_JSON(NULLIF({alias}, 'null'))"),
            ),
            Self::JsonValue => (format!(", UNNEST({list}) AS {alias}"), atom!("{alias}")),
            Self::Jsonb => (
                format!(", JSONB_ARRAY_ELEMENTS(NULLIF({}, 'null')) AS {alias}", document()),
                atom!("NULLIF({alias}.value, 'null')"),
            ),
        }
    }

    /// For the engines that have a type for JSON values.
    fn value(self, document: &Sql, path: &[Step], literal: Literal) -> Result<Sql> {
        let written = self.path(path);
        if self == Self::Variant && !path.is_empty() && !written.contains('\\') {
            return Ok(atom!("GET_PATH({document}, {})", literal(written[1..].trim_start_matches('.'))?));
        }
        path.iter().try_fold(document.clone(), |value, next| {
            let next = step(next, literal)?;
            Ok(if self == Self::Jsonb { atom!("({value} -> {next})") } else { atom!("GET({value}, {next})") })
        })
    }

    fn path(self, path: &[Step]) -> String {
        let is_word = |key: &str| {
            !key.starts_with(|first: char| first.is_ascii_digit())
                && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let step = |step: &Step| match step {
            Step::Index(index) => format!("[{index}]"),
            Step::Key(key) if is_word(key) => format!(".{key}"),
            Step::Key(key) if self == Self::GetJsonObject => format!("['{key}']"),
            Step::Key(key) => format!(".\"{}\"", key.replace('\\', "\\\\").replace('"', "\\\"")),
        };
        ["$".to_owned()].into_iter().chain(path.iter().map(step)).collect()
    }
}

fn step(step: &Step, literal: Literal) -> Result<Sql> {
    match step {
        Step::Key(key) => Ok(atom!("{}", literal(key)?.tight())),
        Step::Index(index) => Ok(atom!("{index}")),
    }
}
