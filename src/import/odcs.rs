//! The Open Data Contract Standard, version 3: what its schema promises, its quality rules and its latency.

use super::check::{Check, CheckWithSeverity, Label};
use super::column_types;
use super::draft::Draft;
use super::element::{Element, Settings};
use super::measure::{Measure, Scope, max_age, nested};
use super::sql_text::{TableName, name, without_database};
use super::threshold::{Threshold, number};
use super::validity::{Condition, Literal, Validity};
use crate::error::{Error, Result, fail};
use crate::plan::{Comparison, Type};
use crate::rules::TextFormat;
use crate::yaml::Yaml;

const OPERATORS: [(&str, Comparison); 6] = [
    ("mustBe", Comparison::Equal),
    ("mustNotBe", Comparison::NotEqual),
    ("mustBeGreaterThan", Comparison::Greater),
    ("mustBeGreaterOrEqualTo", Comparison::GreaterOrEqual),
    ("mustBeLessThan", Comparison::Less),
    ("mustBeLessOrEqualTo", Comparison::LessOrEqual),
];

/// Keys of a quality rule that change no verdict.
const HARMLESS: [&str; 7] =
    ["dimension", "businessImpact", "schedule", "scheduler", "method", "customProperties", "authoritativeDefinitions"];

const OPTIONS: [&str; 6] = ["minimum", "maximum", "minLength", "maxLength", "pattern", "multipleOf"];

struct Contract<'a, 'b> {
    objects: Vec<Element<'a>>,
    /// Before version 3.1, `date` stood for timestamps too.
    dates_may_be_timestamps: bool,
    draft: &'b mut Draft,
}

pub fn read(root: Element, draft: &mut Draft) {
    let version = text(root, "apiVersion").map(|version| version.trim_start_matches('v'));
    let dates_may_be_timestamps = version.is_none_or(|version| version == "3" || version.starts_with("3.0"));
    let mut contract = Contract { objects: root.list("schema"), dates_may_be_timestamps, draft };
    contract.objects.clone().into_iter().for_each(|object| contract.object(object));
    for rule in root.list("quality") {
        contract.draft.leave_out(rule, "a quality rule", "it belongs under an object or a property");
    }
    for level in root.list("slaProperties") {
        let what = format!("the service level {}", text(level, "property").unwrap_or_default());
        match contract.latency(level, text(root, "slaDefaultElement")) {
            Ok((scope, label, check)) => {
                contract.draft.add(&scope.dataset, level, &what, Ok((label, CheckWithSeverity::failing(check))))
            }
            Err(error) => contract.draft.leave_out(level, &what, error),
        }
    }
}

fn text<'a>(item: Element<'a>, key: &str) -> Option<&'a str> {
    item.get(key)?.text()
}

fn flag(item: Element, key: &str) -> Option<bool> {
    item.get(key)?.flag().ok()
}

/// What the data calls an object or a property.
fn physical(item: Element) -> String {
    text(item, "physicalName").or(text(item, "name")).unwrap_or_default().to_owned()
}

fn named<'a>(candidates: &[Element<'a>], name: &str) -> Option<Element<'a>> {
    ["name", "physicalName", "id"]
        .iter()
        .find_map(|key| candidates.iter().copied().find(|item| text(*item, key) == Some(name)))
}

fn column(object: Option<Element>, property: &str) -> String {
    object.and_then(|object| named(&object.list("properties"), property)).map_or(property.to_owned(), physical)
}

impl<'a> Contract<'a, '_> {
    fn scope(&mut self, object: Element) -> Scope {
        let stored = physical(object);
        // Dots may as well be a part of the name, as in a topic's.
        let parts = TableName::parse(&stored);
        let schema = parts.schema.as_deref().map(without_database);
        let dataset = match schema.filter(|schema| self.draft.has_file_in(schema, &parts.name)) {
            Some(_) if !self.draft.has_file(&stored) => self.draft.table_in(&parts, &[]),
            _ => self.draft.table(&stored),
        };
        text(object, "name").inspect(|name| self.draft.also_called(&dataset, name));
        Scope::whole(&dataset)
    }

    fn add(&mut self, scope: &Scope, item: Element, kind: &str, fields: &[String], check: Result<Check>) {
        let read = check.map(|check| (Label::new(&scope.dataset, kind, fields), CheckWithSeverity::failing(check)));
        self.draft.add(&scope.dataset, item, kind, read);
    }

    fn object(&mut self, object: Element<'a>) {
        if physical(object).is_empty() {
            return self.draft.leave_out(object, "an object", "it has no name");
        }
        let (scope, properties) = (self.scope(object), object.list("properties"));
        self.schema(&scope, object, &properties);

        let mut key: Vec<Element> =
            properties.iter().copied().filter(|it| flag(*it, "primaryKey") == Some(true)).collect();
        key.sort_by_key(|property| {
            text(*property, "primaryKeyPosition").and_then(|at| at.parse::<u32>().ok()).unwrap_or(u32::MAX)
        });
        let key_fields: Vec<String> = key.iter().copied().map(physical).collect();
        if let Some(&first) = key.first() {
            self.add(&scope, first, "primary_key", &key_fields, Ok(scope.check("unique", &key_fields)));
            self.draft.dataset(&scope.dataset).key = key_fields.clone();
        }

        for property in properties {
            let fields = [physical(property)];
            if flag(property, "required").unwrap_or(key_fields.contains(&fields[0])) {
                self.add(&scope, property, "required", &fields, Ok(scope.check("not_null", &fields)));
            }
            // A file without types has its type from its values, and a decision on the schema would cover any of them.
            let is_untyped =
                self.draft.target.connection.is_none() && self.draft.dataset(&scope.dataset).file.is_untyped;
            if text(property, "logicalType").is_some_and(|ty| ty == "number" || ty == "integer" && is_untyped) {
                // Stored text or booleans are no numbers whatever they hold, and adding to them is an error.
                let is_stored = self.draft.column(&scope.dataset, &fields[0]).is_some()
                    && !self.draft.dataset(&scope.dataset).file.is_untyped;
                let (column, plus) = (name(&fields[0]), if is_stored { " + 0" } else { "" });
                let is_number = format!("{column} IS NULL OR TRY_CAST({column}{plus} AS DOUBLE) IS NOT NULL");
                let check = Measure::rows_breaking(&scope, &is_number).check(&Threshold::zero());
                self.add(&scope, property, "number", &fields, Ok(check));
            }
            if flag(property, "unique") == Some(true) && key_fields != fields {
                let check = scope.check("unique", &fields).with("ignore_nulls", Yaml::plain(true));
                self.add(&scope, property, "unique", &fields, Ok(check));
            }
            for (option, value) in property.get("logicalTypeOptions").map(Element::entries).unwrap_or_default() {
                let option_name = option.text().unwrap_or_default();
                if let Some(check) = type_option(&scope, property, option_name, value).transpose() {
                    self.add(&scope, option, option_name, &fields, check);
                }
            }
            for (key, option) in OPTIONS.iter().filter_map(|key| Some((key, property.get(key)?))) {
                self.draft.leave_out(
                    option,
                    &format!("the {key} of {}", fields[0]),
                    "it belongs under logicalTypeOptions",
                );
            }
            let length = text(property, "physicalType")
                .filter(|ty| ty.contains('(') && column_types::named(ty) == Some(Type::Text));
            if let Some(ty) =
                length.filter(|_| property.get("logicalTypeOptions").and_then(|own| own.get("maxLength")).is_none())
            {
                self.draft.leave_out(
                    property,
                    &format!("the length of {} ({ty})", fields[0]),
                    "only a maxLength is checked",
                );
            }
            if let Some(listed) = property.get("enum") {
                let values = listed.items().into_iter().map(|item| Literal::of(item.get("value").unwrap_or(item)));
                let validity =
                    values.collect::<Result<_>>().map(|values| Validity::requiring(vec![Condition::OneOf(values)]));
                let count = validity.and_then(|validity| validity.invalid_count(&scope, &fields[0]));
                self.add(&scope, listed, "enum", &fields, count.map(|count| count.check(&Threshold::zero())));
            }
            if let Some(nested) = property.get("properties").or(property.get("items")) {
                self.draft.leave_out(
                    nested,
                    &format!("what is nested in {}", fields[0]),
                    "checks apply to whole columns",
                );
            }
            self.rules(&scope, object, Some(property));
        }
        self.rules(&scope, object, None);
    }

    fn schema(&mut self, scope: &Scope, object: Element, properties: &[Element]) {
        let (mut columns, mut untyped) = (Vec::new(), Vec::new());
        for &property in properties {
            // A file may hold a number as an integer, a float or a decimal, so its values are checked instead.
            let declared = match text(property, "logicalType") {
                Some("number") => None,
                logical => logical.or(text(property, "physicalType")),
            };
            let exact = if declared == Some("date") { self.type_of_date(scope, property) } else { declared };
            let ty = exact.and_then(|exact| self.draft.column_type(&scope.dataset, &physical(property), exact));
            untyped.extend(
                declared.filter(|_| ty.is_none()).map(|declared| format!("{} ({declared})", physical(property))),
            );
            columns.push((physical(property), Yaml::plain(ty.unwrap_or("any"))));
        }
        if !columns.is_empty() {
            self.add(scope, object, "schema", &[], Ok(Check::new("schema").with("columns", Yaml::Map(columns))));
        }
        if !untyped.is_empty() {
            let what = format!("the type of {}", untyped.join(", "));
            self.draft.leave_out(object, &what, "rowcall has no such type, so the column only has to exist");
        }
    }

    /// `None` where neither the contract nor the data tells a date from a timestamp.
    fn type_of_date<'p>(&mut self, scope: &Scope, property: Element<'p>) -> Option<&'p str> {
        let mut declared = text(property, "physicalType").filter(|declared| column_types::named(declared).is_some());
        // Dates that are held as text become dates in a file without types. In any other, nothing says that they are.
        let is_other =
            declared.take_if(|declared| !column_types::named(declared).is_some_and(Type::is_temporal)).is_some();
        if is_other && !self.draft.dataset(&scope.dataset).file.is_untyped {
            return None;
        }
        if declared.is_some() || !self.dates_may_be_timestamps {
            return declared.or(Some("date"));
        }
        let found = self.draft.column(&scope.dataset, &physical(property))?;
        Some(if found.ty == Type::Timestamp { "timestamp" } else { "date" })
    }

    fn rules(&mut self, scope: &Scope, object: Element<'a>, property: Option<Element<'a>>) {
        let owner = property.unwrap_or(object);
        for item in owner.list("relationships") {
            match self.relationship(scope, item, property) {
                Ok((fields, check)) => self.add(scope, item, "relationship", &fields, Ok(check)),
                Err(error) => self.draft.leave_out(item, "a relationship", error),
            }
        }
        for item in owner.list("quality") {
            let kind = text(item, "metric").or(text(item, "rule")).or(text(item, "type")).unwrap_or("text");
            let read = self.quality(scope, object, property.map(physical), kind, item);
            self.draft.add(&scope.dataset, item, &format!("the {kind} rule"), read);
        }
    }

    /// The table and column of `object.property` or `schema/ID/properties/ID`.
    fn locate(&mut self, reference: &str) -> Result<(Scope, String)> {
        let parts: Vec<&str> = reference.trim_start_matches(['#', '/']).split(['.', '/']).collect();
        let ([table, property] | ["schema", table, "properties", property]) = parts[..] else {
            fail!("'{reference}' is not a property of this contract");
        };
        let object = named(&self.objects, table);
        let scope = match object {
            Some(object) => self.scope(object),
            None => Scope::whole(&self.draft.table(table)),
        };
        Ok((scope, column(object, property)))
    }

    fn relationship(
        &mut self,
        scope: &Scope,
        item: Element,
        property: Option<Element>,
    ) -> Result<(Vec<String>, Check)> {
        let mut side =
            |key| item.list(key).into_iter().map(|end| self.locate(end.scalar()?)).collect::<Result<Vec<_>>>();
        let (mut from, to) = (side("from")?, side("to")?);
        from.extend(property.filter(|_| from.is_empty()).map(|property| (scope.clone(), physical(property))));
        let is_one_table =
            |ends: &[(Scope, String)], table: &Scope| ends.iter().all(|(of, _)| of.dataset == table.dataset);
        let Some((target, _)) = to
            .first()
            .filter(|(target, _)| from.len() == to.len() && is_one_table(&to, target) && is_one_table(&from, scope))
        else {
            fail!("it needs as many properties of this object in `from` as of one other in `to`");
        };
        let [fields, keys] = [&from, &to].map(|ends| ends.iter().map(|(_, column)| column.clone()).collect::<Vec<_>>());
        let check = Measure::orphans(scope, &fields, target, &keys, false).check(&Threshold::zero());
        Ok((fields, check))
    }

    fn quality(
        &mut self,
        scope: &Scope,
        object: Element,
        field: Option<String>,
        kind: &str,
        item: Element,
    ) -> Result<(Label, Vec<CheckWithSeverity>)> {
        let mut settings = Settings::of([item.get("arguments"), Some(item)].into_iter().flatten());
        let mut fields: Vec<String> =
            settings.texts("properties")?.iter().map(|property| column(Some(object), property)).collect();
        fields.extend(field.filter(|_| fields.is_empty()));
        let count = match (kind, &fields[..]) {
            ("text", _) => fail!("it is only a description"),
            ("custom", _) => fail!("it is for the engine {}", text(item, "engine").unwrap_or("that it names")),
            ("sql", _) => {
                let query = filled(settings.required("query")?.scalar()?, scope, fields.first());
                let query = self.draft.query(&query)?;
                match settings.peek("mustBe").filter(|expected| expected.flag().is_ok()) {
                    Some(_) => Measure::number(format!("SELECT CAST({} AS INTEGER)", nested(&query))),
                    None => Measure::number(query),
                }
            }
            ("rowCount", _) => Measure::row_count(scope),
            ("duplicateValues" | "duplicateCount", [_, ..]) => Measure::repeated_values(scope, &fields, true),
            ("nullValues", [field]) => Measure::nulls(scope, field),
            ("missingValues", [field]) => {
                let values = settings.take("missingValues").map(Literal::list).transpose()?.filter(|it| !it.is_empty());
                Validity { missing: values.map(Condition::OneOf).into_iter().collect(), ..Validity::default() }
                    .missing_count(scope, field)
            }
            ("invalidValues" | "validValues", [field]) => {
                let values = settings.take("validValues").map(Literal::list).transpose()?.map(Condition::OneOf);
                let pattern = settings.text("pattern")?.map(|pattern| Condition::Matches(pattern.to_owned()));
                Validity::requiring(values.into_iter().chain(pattern).collect()).invalid_count(scope, field)?
            }
            _ => fail!("it is not one of the standard's metrics, or lacks the property that it measures"),
        };
        let is_percentage =
            settings.text("unit")?.is_some_and(|unit| unit == "%" || unit.to_lowercase().starts_with("percent"))
                && !["sql", "rowCount"].contains(&kind);
        let measure = if is_percentage { count.percentage(scope) } else { count };
        let accepted =
            accepted(&mut settings, is_percentage || kind == "sql")?.or((kind == "validValues").then(Threshold::zero));
        let accepted = accepted.ok_or_else(|| Error::new("it has no operator such as mustBe"))?;
        let severity = settings.text("severity")?.unwrap_or_default().to_lowercase();
        let usual = Label::new(&scope.dataset, kind, &fields);
        let label = Label {
            id: settings.text("id")?.map_or(usual.id, String::from),
            description: settings.text("description")?.or(settings.text("name")?).map(String::from),
            tags: settings.texts("tags")?,
        };
        settings.ignore(&["arguments", "metric", "rule", "type"]);
        settings.ignore(&HARMLESS);
        settings.finish()?;
        let only_warns = ["warn", "warning", "info"].contains(&severity.as_str());
        Ok((label, vec![CheckWithSeverity { check: measure.check(&accepted), only_warns }]))
    }

    fn latency(&mut self, level: Element, usual_element: Option<&str>) -> Result<(Scope, Label, Check)> {
        if !matches!(text(level, "property"), Some("latency" | "ly" | "freshness")) {
            fail!("only latency can be checked on the data");
        }
        let mut settings = Settings::of([level]);
        let element = text(level, "element").or(usual_element).ok_or_else(|| Error::new("it names no element"))?;
        let max_age = max_age(settings.required("value")?.scalar()?, settings.required("unit")?.scalar()?)?;
        let (scope, column) = self.locate(element)?;
        let fields = [column];
        let check = scope.check("freshness", &fields).with("max_age", max_age);
        Ok((scope.clone(), Label::new(&scope.dataset, "latency", &fields), check))
    }
}

/// The query with its placeholders, such as `{object}` or `${property}`, replaced.
fn filled(query: &str, scope: &Scope, field: Option<&String>) -> String {
    let tables = ["object", "table", "model"].map(|word| (word, &scope.dataset));
    let columns = field.into_iter().flat_map(|field| ["property", "column", "field"].map(|word| (word, field)));
    tables.into_iter().chain(columns).fold(query.to_owned(), |query, (word, value)| {
        query.replace(&format!("${{{word}}}"), &name(value)).replace(&format!("{{{word}}}"), &name(value))
    })
}

fn accepted(settings: &mut Settings, may_be_percentage: bool) -> Result<Option<Threshold>> {
    let bound = |item: Element| {
        if !may_be_percentage && item.scalar().is_ok_and(|text| text.trim_end().ends_with('%')) {
            fail!("its bound has a %, but it counts rows", help = "write `unit: percent`");
        }
        item.flag().map_or_else(|_| number(item.scalar()?), |flag| number(if flag { "1" } else { "0" }))
    };
    let mut parts = Vec::new();
    for (key, comparison) in OPERATORS {
        parts.extend(settings.take(key).map(bound).transpose()?.map(|bound| Threshold::Is(comparison, bound)));
    }
    for key in ["mustBeBetween", "mustNotBeBetween"] {
        let Some(ends) = settings.take(key) else { continue };
        let [low, high] = ends.items()[..] else { fail!("its {key} is not a list of two numbers") };
        // The standard leaves both ends out.
        let between = Threshold::All(vec![
            Threshold::Is(Comparison::Greater, bound(low)?),
            Threshold::Is(Comparison::Less, bound(high)?),
        ]);
        parts.push(if key == "mustBeBetween" { between } else { between.negated() });
    }
    Ok((!parts.is_empty()).then_some(Threshold::All(parts)))
}

const STRING_FORMATS: [(&str, TextFormat); 3] =
    [("email", TextFormat::Email), ("uuid", TextFormat::Uuid), ("uri", TextFormat::Url)];

/// `None` for an option that only qualifies another.
fn type_option(scope: &Scope, property: Element, option: &str, value: Element) -> Result<Option<Check>> {
    let field = physical(property);
    // Version 3.0 has flags for the exclusive bounds, where 3.1 has values.
    let is_exclusive = |key| property.get("logicalTypeOptions").and_then(|options| flag(options, key)) == Some(true);
    let condition = match option {
        "exclusiveMinimum" | "exclusiveMaximum" if value.flag().is_ok() => return Ok(None),
        "minimum" if !is_exclusive("exclusiveMinimum") => {
            Condition::Value(Comparison::GreaterOrEqual, Literal::of(value)?)
        }
        "maximum" if !is_exclusive("exclusiveMaximum") => {
            Condition::Value(Comparison::LessOrEqual, Literal::of(value)?)
        }
        "minimum" | "exclusiveMinimum" => Condition::Value(Comparison::Greater, Literal::of(value)?),
        "maximum" | "exclusiveMaximum" => Condition::Value(Comparison::Less, Literal::of(value)?),
        "minLength" => Condition::Length(Comparison::GreaterOrEqual, Literal::of(value)?),
        "maxLength" => Condition::Length(Comparison::LessOrEqual, Literal::of(value)?),
        "pattern" => Condition::Matches(value.scalar()?.to_owned()),
        "format"
            if let Some((_, format)) =
                STRING_FORMATS.iter().find(|(name, _)| value.scalar().is_ok_and(|own| own == *name)) =>
        {
            Condition::Format(*format)
        }
        "multipleOf" => {
            let (column, step) = (name(&field), number(value.scalar()?)?.reduced());
            let is_multiple = match step.scale {
                0 => format!("{column} % {step} = 0"),
                _ => format!("ABS({column} / {step} - ROUND({column} / {step})) < 0.000001"),
            };
            return Ok(Some(Measure::rows_breaking(scope, &is_multiple).check(&Threshold::zero())));
        }
        _ => fail!("rowcall has no rule for this option of {field}"),
    };
    Ok(Some(Validity::requiring(vec![condition]).invalid_count(scope, &field)?.check(&Threshold::zero())))
}
