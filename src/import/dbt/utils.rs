//! The generic tests of the dbt_utils package, each as the number that dbt holds to `error_if` and `warn_if`.

use super::generic_test::{GenericTest, field};
use crate::error::{Result, fail};
use crate::import::check::Check;
use crate::import::measure::{Measure, Scope, nested};
use crate::import::sql_text::{bracketed, name, unquoted};
use crate::import::threshold::{number, sign};
use crate::import::validity::{Condition, Literal, Validity};
use crate::plan::{Comparison, Decimal, Type};
use crate::yaml::Yaml;

pub fn measure(kind: &str, test: &mut GenericTest) -> Result<Measure> {
    match kind {
        "accepted_range" => accepted_range(test),
        "at_least_one" => at_least_one(test),
        "cardinality_equality" => cardinality_equality(test),
        "equal_rowcount" => compare_row_counts(test, true),
        "equality" => equality(test),
        "expression_is_true" => {
            let column = if test.has_column() { name(&test.field()?) + " " } else { String::new() };
            let expression = column + &test.required_sql("expression")?;
            let condition = test.sql("condition")?;
            Ok(Measure::rows_breaking(&test.scope.and(condition.as_deref()), &expression))
        }
        "fewer_rows_than" => compare_row_counts(test, false),
        "mutually_exclusive_ranges" => mutually_exclusive_ranges(test),
        "not_accepted_values" => test.listed_values(false),
        "not_constant" => {
            let values = format!("COUNT(DISTINCT {})", name(&test.field()?));
            groups_having(test, &format!("{values} AS different_values"), &format!("{values} = 1"))
        }
        "not_empty_string" => {
            let column = name(&test.field()?);
            let trims = test.settings.flag("trim_whitespace")?.unwrap_or(true);
            let text = if trims { format!("TRIM({column})") } else { column };
            Ok(Measure::rows_breaking(&test.scope, &format!("{text} <> ''")))
        }
        "not_null_proportion" => not_null_proportion(test),
        "recency" => recency(test),
        "relationships_where" => {
            let (from, to) = (test.sql("from_condition")?, test.sql("to_condition")?);
            test.relationship(from.as_deref(), to.as_deref())
        }
        "sequential_values" => sequential_values(test),
        "unique_combination_of_columns" => {
            test.settings.ignore(&["quote_columns"]);
            let columns = test.sql_list("combination_of_columns")?;
            if columns.is_empty() {
                fail!("it has no `combination_of_columns`");
            }
            let fields: Vec<_> = columns.iter().map(|column| field(test.draft, &test.scope.dataset, column)).collect();
            Ok(Measure::repeated_values(&test.scope, &fields, false))
        }
        _ => fail!(
            "only the tests of dbt itself, dbt_utils, dbt_expectations and Elementary are known",
            help = "import the project's manifest, or write it as an expression or custom_sql check"
        ),
    }
}

fn accepted_range(test: &mut GenericTest) -> Result<Measure> {
    let field = test.field()?;
    let ends = match test.settings.flag("inclusive")?.unwrap_or(true) {
        true => [("min_value", Comparison::GreaterOrEqual), ("max_value", Comparison::LessOrEqual)],
        false => [("min_value", Comparison::Greater), ("max_value", Comparison::Less)],
    };
    let (mut literal, mut conditions) = (Vec::new(), Vec::new());
    for (key, comparison) in ends {
        let item = test.settings.peek(key);
        let Some(bound) = test.sql(key)? else { continue };
        conditions.push(format!("{} {} {}", name(&field), sign(comparison), bracketed(&bound)));
        if let Some(item) = item.filter(|item| item.is_number_or_flag()) {
            literal.push(Condition::Value(comparison, Literal::of(item)?));
        }
    }
    if literal.len() == conditions.len() {
        return Validity::requiring(literal).invalid_count(&test.scope, &field);
    }
    Ok(Measure::rows_breaking(&test.scope, &conditions.join(" AND ")))
}

/// The groups of `group_by_columns` that meet a condition. Without such columns, all rows are one group.
fn groups_having(test: &mut GenericTest, shown: &str, condition: &str) -> Result<Measure> {
    let groups = test.sql_list("group_by_columns")?;
    Ok(Measure::rows_of(&format!("{}HAVING {condition}", grouped(&test.scope, &groups, shown))))
}

fn grouped(scope: &Scope, groups: &[String], aggregate: &str) -> String {
    match groups.join(", ").as_str() {
        "" => scope.select(aggregate),
        groups => format!("{}GROUP BY {groups}\n", scope.select(&format!("{groups}, {aggregate}"))),
    }
}

fn is_grouped(test: &GenericTest) -> bool {
    test.settings.peek("group_by_columns").is_some_and(|groups| !groups.items().is_empty())
}

fn at_least_one(test: &mut GenericTest) -> Result<Measure> {
    let values = format!("COUNT({})", name(&test.field()?));
    // The count of rows tells one such load from the next.
    groups_having(test, &format!("{values} AS present, COUNT(*) AS row_count"), &format!("{values} = 0"))
}

fn not_null_proportion(test: &mut GenericTest) -> Result<Measure> {
    let (field, is_grouped) = (test.field()?, is_grouped(test));
    let least = number(test.settings.required("at_least")?.scalar()?)?;
    let most = test.settings.text("at_most")?.map_or(Ok(Decimal::whole(1)), number)?;
    let present = format!("COUNT({})", name(&field));
    let outside = format!("{present} < {least} * COUNT(*) OR {present} > {most} * COUNT(*)");
    let measure = groups_having(test, &format!("1.0 * {present} / COUNT(*) AS not_null_proportion"), &outside)?;
    let is_coverage = most.to_f64() >= 1.0 && least.units > 0 && least.to_f64() <= 1.0 && !is_grouped;
    let rule = test.scope.check("not_null", &[field]).with("coverage", Yaml::plain(least));
    Ok(if is_coverage { measure.zero_when(rule) } else { measure })
}

/// `count` of a `datepart`, where both are known to be no other SQL.
fn interval(count: &str, datepart: &str) -> Result<String> {
    const PARTS: [&str; 8] = ["second", "minute", "hour", "day", "week", "month", "quarter", "year"];
    let datepart = datepart.to_lowercase();
    let Some(part) = PARTS.iter().find(|part| **part == datepart.trim_end_matches('s')) else {
        fail!("its datepart is '{datepart}', rather than one of {}", PARTS.join(", "));
    };
    Ok(format!("INTERVAL '{} {part}'", number(count)?))
}

/// Not a `freshness` check: dbt counts dates in the future, and can compare whole days.
fn recency(test: &mut GenericTest) -> Result<Measure> {
    let age = interval(&test.required_sql("interval")?, &test.required_sql("datepart")?)?;
    let latest = format!("MAX({})", test.required_sql("field")?);
    let stale = match test.settings.flag("ignore_time_component")?.unwrap_or(false) {
        true => format!("CAST({latest} AS DATE) < CAST(CURRENT_TIMESTAMP - {age} AS DATE)"),
        false => format!("{latest} < CURRENT_TIMESTAMP - {age}"),
    };
    groups_having(test, &format!("{latest} AS most_recent"), &format!("{latest} IS NULL OR {stale}"))
}

fn partition(columns: &[String]) -> String {
    if columns.is_empty() { String::new() } else { format!("PARTITION BY {} ", columns.join(", ")) }
}

fn sequential_values(test: &mut GenericTest) -> Result<Measure> {
    let (column, groups) = (name(&test.field()?), test.sql_list("group_by_columns")?);
    let step = test.sql("interval")?.unwrap_or("1".into());
    let step = test.sql("datepart")?.map_or(Ok(step.clone()), |datepart| interval(&step, &datepart))?;
    let previous = format!("LAG({column}) OVER ({}ORDER BY {column}) AS previous_value", partition(&groups));
    let pairs = test.scope.select(&[groups, vec![format!("{column} AS this_value"), previous]].concat().join(", "));
    Ok(Measure::rows_of(&format!(
        "SELECT *\nFROM {} AS pairs\nWHERE this_value <> previous_value + {step}",
        nested(&pairs)
    )))
}

fn mutually_exclusive_ranges(test: &mut GenericTest) -> Result<Measure> {
    let (lower, upper) = (test.required_sql("lower_bound_column")?, test.required_sql("upper_bound_column")?);
    let groups: Vec<String> = test.sql("partition_by")?.into_iter().collect();
    let to_next = match test.settings.text("gaps")?.unwrap_or("allowed") {
        "allowed" => "<=",
        "not_allowed" => "=",
        "required" => "<",
        other => fail!("its `gaps` is '{other}', rather than allowed, not_allowed or required"),
    };
    let to_own = if test.settings.flag("zero_length_range_allowed")?.unwrap_or(false) { "<=" } else { "<" };
    let window = format!("OVER ({}ORDER BY {lower}, {upper})", partition(&groups));
    let items = [
        format!("{lower} AS range_start"),
        format!("{upper} AS range_end"),
        format!("LEAD({lower}) {window} AS next_start"),
        format!("LEAD(1) {window} IS NULL AS is_last"),
    ];
    let ranges = nested(&test.scope.select(&[&groups[..], &items].concat().join(",\n  ")));
    Ok(Measure::rows_of(&format!(
        "SELECT *\nFROM {ranges} AS ranges\nWHERE (range_start {to_own} range_end) IS NOT TRUE\n  \
         OR NOT COALESCE(range_end {to_next} next_start, is_last)"
    )))
}

/// As in dbt_utils, a group that only one side has counts for nothing, and neither does an empty table.
fn compare_row_counts(test: &mut GenericTest, must_equal: bool) -> Result<Measure> {
    let (other, groups) = (test.other_table("compare_model")?, test.sql_list("group_by_columns")?);
    let counts = |scope: &Scope| nested(&grouped(scope, &groups, "COUNT(*) AS counted"));
    let pairs: Vec<String> = groups.iter().map(|group| format!("ours.{group} = theirs.{group}")).collect();
    let joined = match pairs.join(" AND ").as_str() {
        "" => format!("CROSS JOIN {} AS theirs", counts(&other)),
        on => format!("JOIN {} AS theirs ON {on}", counts(&other)),
    };
    let (wrong, weight) = match must_equal {
        true => ("<>", "ABS(ours.counted - theirs.counted)"),
        false => (">=", "GREATEST(ours.counted - theirs.counted, 1)"),
    };
    let from = format!(
        "FROM {} AS ours\n{joined}\nWHERE ours.counted {wrong} theirs.counted \
         AND ours.counted > 0 AND theirs.counted > 0",
        counts(&test.scope)
    );
    let shown = groups.iter().map(|group| format!("ours.{group}, ")).collect::<String>();
    let rows = format!("SELECT {shown}ours.counted AS our_rows, theirs.counted AS their_rows\n{from}");
    let rule = match must_equal && groups.is_empty() && test.scope.filter.is_none() {
        true => Check::new("row_count_reconciliation")
            .with("target", Yaml::Map(vec![("dataset".into(), Yaml::text(&other.dataset))])),
        false => Check::new("custom_sql").with("query", Yaml::text(&rows)),
    };
    Ok(Measure::number(format!("SELECT COALESCE(SUM({weight}), 0)\n{from}")).zero_when(rule))
}

/// The rows that one query has and the other lacks, either way round.
fn differences(ours: &str, theirs: &str) -> String {
    let only = |side: &str, first: &str, second: &str| {
        format!("SELECT '{side}' AS only_in, {side}.*\nFROM {} AS {side}", nested(&format!("{first}EXCEPT\n{second}")))
    };
    format!("{}\nUNION ALL\n{}", only("ours", ours, theirs), only("theirs", theirs, ours))
}

fn cardinality_equality(test: &mut GenericTest) -> Result<Measure> {
    let (ours, other, theirs) = (name(&test.field()?), test.other_table("to")?, test.required_sql("field")?);
    let counts = |scope: &Scope, column: String| grouped(scope, &[column], "COUNT(*) AS counted");
    Ok(Measure::rows_of(&differences(&counts(&test.scope, ours), &counts(&other, theirs))))
}

fn equality(test: &mut GenericTest) -> Result<Measure> {
    let other = test.other_table("compare_model")?;
    let (compared, excluded) = (test.sql_list("compare_columns")?, test.sql_list("exclude_columns")?);
    let places = test.settings.text("precision")?.map(number).transpose()?.filter(|places| places.units != 0);
    let is_name = |item: &String| name(&unquoted(item)) == *item || item.starts_with(['"', '`']);
    let is_by_names = places.is_none() && compared.iter().all(is_name);
    let has_all_columns = compared.is_empty();
    let items = if !compared.is_empty() && places.is_none() {
        compared
    } else {
        let Some(columns) = test.draft.columns(&test.scope.dataset) else {
            fail!(
                "it compares columns that only the data can name",
                help = "pass --data with a file for {}",
                test.scope.dataset
            );
        };
        let is_among =
            |names: &[String], column: &str| names.iter().any(|known| unquoted(known).eq_ignore_ascii_case(column));
        let kept = columns
            .into_iter()
            .filter(|it| (compared.is_empty() || is_among(&compared, &it.name)) && !is_among(&excluded, &it.name));
        let item = |column: crate::plan::Field| match (places, name(&column.name)) {
            (Some(places), name) if matches!(column.ty, Type::Float | Type::Decimal(_)) => {
                format!("ROUND({name}, {places}) AS {name}")
            }
            (_, name) => name,
        };
        kept.map(item).collect()
    };
    let rows = differences(&test.scope.select(&items.join(", ")), &other.select(&items.join(", ")));
    // dbt_utils adds to the count of differing rows how lopsided they are.
    let lopsided = "ABS(COALESCE(SUM(CASE WHEN only_in = 'ours' THEN 1 ELSE -1 END), 0))";
    let count = Measure::number(format!("SELECT COUNT(*) + {lopsided}\nFROM {} AS differences", nested(&rows)));
    if !is_by_names {
        return Ok(Measure::rows_of(&rows).counted_by(count));
    }
    let fields: Vec<_> = items.iter().map(|column| field(test.draft, &test.scope.dataset, column)).collect();
    let mut target = vec![("dataset".to_owned(), Yaml::text(&other.dataset))];
    // dbt's `where` narrows the model alone, and its EXCEPT counts no copies.
    target.extend(test.scope.filter.as_ref().map(|_| ("filter".to_owned(), Yaml::text("TRUE"))));
    let diff =
        test.scope.check("data_diff", if has_all_columns { &[] } else { &fields }).with("target", Yaml::Map(target));
    let mut is_there = |column: &String| {
        [&test.scope.dataset, &other.dataset].into_iter().any(|side| test.draft.column(side, column).is_some())
    };
    let ignored = Vec::from_iter(excluded.iter().map(|column| unquoted(column)).filter(|column| is_there(column)));
    let diff = diff
        .with_some("ignore", (has_all_columns && !ignored.is_empty()).then(|| Yaml::texts(&ignored)))
        .with_some("same_columns", has_all_columns.then(|| Yaml::plain(true)));
    Ok(count.zero_when(diff.with("key", Yaml::List(Vec::new())).with("ignore_copies", Yaml::plain(true))))
}
