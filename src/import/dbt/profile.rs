//! A connection from a dbt project's profile.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::project;
use crate::error::{Result, fail};
use crate::import::element::Element;
use crate::plan::Connection;
use crate::yaml::{self, Node};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\{\{\s*env_var\(\s*['"](\w+)['"]\s*(?:,\s*['"]?([^'")]*)['"]?\s*)?\)[^}]*\}\}"#)
        .expect("the pattern is valid")
});

/// dbt's `env_var` as a suite's `${NAME}`, which has no default: one that is not set now becomes its default.
fn with_variables(text: &str) -> String {
    let replaced = |found: &Captures| match found.get(2).filter(|_| std::env::var_os(&found[1]).is_none()) {
        Some(default) => default.as_str().to_owned(),
        None => format!("${{{}}}", &found[1]),
    };
    VARIABLE.replace_all(&text.replace("${", "$${"), replaced).into_owned()
}

fn read(path: &Path) -> Result<Node> {
    yaml::parse_with(&yaml::read(path)?, &path.display().to_string(), yaml::RepeatedKeys::KeepLast)
}

/// A project's profile, and the file that it is in.
struct Profile {
    settings: Node,
    file: PathBuf,
    project: PathBuf,
}

impl Profile {
    /// `None` where the manifest is in no project, or that has no profile in any of the places where dbt looks.
    fn of(manifest: &Path) -> Result<Option<Self>> {
        let Some(project) = project::folder(manifest) else { return Ok(None) };
        let name = read(&project.join(project::SETTINGS))?.get("profile").cloned();
        let own = std::env::var_os("DBT_PROFILES_DIR").map(PathBuf::from);
        let places = own.into_iter().chain([project.clone()]).chain(std::env::home_dir().map(|home| home.join(".dbt")));
        let Some(file) = places.map(|place| place.join("profiles.yml")).find(|file| file.is_file()) else {
            return Ok(None);
        };
        let profiles = read(&file)?;
        let settings = name.and_then(|name| profiles.get(name.text()?).cloned());
        Ok(settings.map(|settings| Self { settings, file, project }))
    }
}

/// From the profile's target of this name, or else its default one.
pub fn connection(manifest: &Path, name: &str) -> Result<Option<Connection>> {
    let Some(Profile { settings, file, project }) = Profile::of(manifest)? else { return Ok(None) };
    let output = || {
        let profile = Element::Value(&settings);
        let (by_default, outputs) = (profile.get("target").and_then(Element::text), profile.get("outputs")?);
        outputs.get(name).or_else(|| outputs.get(&filled_in(by_default.unwrap_or("default"))?))
    };
    log::debug!("the connection is read from {}", file.display());
    output().map(|output| of_output(output, name, &project).map_err(|error| error.within(file.display()))).transpose()
}

/// Where a model is, and the schema that it asks for.
pub struct Place<'a> {
    pub database: Option<&'a str>,
    pub schema: &'a str,
    pub own_schema: Option<&'a str>,
}

/// A target that would have put all the models where they are, if this one would not.
pub fn other_target(manifest: &Path, name: &str, models: &[Place]) -> Option<String> {
    let profile = Profile::of(manifest).ok()??;
    let outputs = Element::Value(&profile.settings).get("outputs")?;
    let fits = |output: Element| {
        let setting = |keys: &[&str]| keys.iter().find_map(|key| output.get(key)?.text()).and_then(filled_in);
        let (database, schema) =
            (setting(&["database", "dbname", "project", "catalog"]), setting(&["schema", "dataset"])?);
        let holds = |model: &Place| {
            let joined = model.own_schema.map(|own| format!("{schema}_{own}"));
            database.as_ref().zip(model.database).is_none_or(|(a, b)| a.eq_ignore_ascii_case(b))
                && joined.iter().chain([&schema]).any(|expected| expected.eq_ignore_ascii_case(model.schema))
        };
        Some(models.iter().all(holds))
    };
    if fits(outputs.get(name)?)? {
        return None;
    }
    let (other, _) = outputs.entries().into_iter().find(|(_, output)| fits(*output) == Some(true))?;
    other.text().map(String::from)
}

/// A setting as it is here and now, unless only dbt can tell.
fn filled_in(setting: &str) -> Option<String> {
    let text = with_variables(setting);
    let variable = text.strip_prefix("${").and_then(|name| std::env::var(name.strip_suffix('}')?).ok());
    Some(variable.unwrap_or(text)).filter(|text| !text.contains('{'))
}

fn of_output(output: Element, name: &str, project: &Path) -> Result<Connection> {
    let get = |keys: &str| keys.split(' ').find_map(|key| output.get(key)?.text()).map(with_variables);
    let options = |names: &[(&str, &str)]| {
        Vec::from_iter(names.iter().filter_map(|(ours, theirs)| Some(((*ours).to_owned(), get(theirs)?))))
    };
    let adapter = get("type").unwrap_or_default();
    let driver =
        Connection::DRIVERS.into_iter().find(|(driver, _)| *driver == adapter.replace("postgres", "postgresql"));
    let Some(mut connection) =
        driver.filter(|(driver, _)| *driver != "spark").map(|driver| Connection::new(name, driver))
    else {
        fail!(
            "rowcall can't connect as dbt's {adapter} adapter does",
            help = "write the connection in a suite, and name that with --suite"
        );
    };
    match connection.driver {
        "duckdb" => {
            let path = get("path").filter(|path| !path.starts_with(':'));
            let Some(path) = path else { fail!("its DuckDB database is in memory", help = "give the target a `path`") };
            connection.uri = Some(if path.starts_with("${") || path.contains(':') {
                path
            } else {
                project.join(path).display().to_string()
            });
        }
        "postgresql" => {
            let keys = [
                ("host", "host"),
                ("port", "port"),
                ("dbname", "dbname database"),
                ("user", "user"),
                ("sslmode", "sslmode"),
                ("password", "password pass"),
            ];
            let pair = |(key, value): &(String, String)| {
                format!("{key}='{}'", value.replace('\\', r"\\").replace('\'', r"\'"))
            };
            connection.uri = Some(
                options(&keys).iter().filter(|(_, value)| !value.is_empty()).map(pair).collect::<Vec<_>>().join(" "),
            );
        }
        "snowflake" => {
            connection.options = options(&[
                ("username", "user"),
                ("password", "password"),
                ("adbc.snowflake.sql.account", "account"),
                ("adbc.snowflake.sql.db", "database"),
                ("adbc.snowflake.sql.warehouse", "warehouse"),
                ("adbc.snowflake.sql.role", "role"),
                ("adbc.snowflake.sql.client_option.jwt_private_key", "private_key_path"),
            ]);
            let in_browser =
                get("authenticator").is_some_and(|how| how == "externalbrowser").then_some("auth_ext_browser");
            let login = get("private_key_path").map(|_| "auth_jwt").or(in_browser);
            connection.options.extend(login.map(|login| ("adbc.snowflake.sql.auth_type".to_owned(), login.to_owned())));
        }
        "bigquery" => {
            let location = get("location").map(|location| format!("?Location={location}")).unwrap_or_default();
            connection.uri =
                get("execution_project project database").map(|project| format!("bigquery:///{project}{location}"));
            connection.max_bytes_billed = get("maximum_bytes_billed").and_then(|bytes| bytes.parse().ok());
        }
        _ => {
            connection.options = options(&[
                ("databricks.server_hostname", "host"),
                ("databricks.http_path", "http_path"),
                ("databricks.access_token", "token"),
            ]);
        }
    }
    Ok(connection)
}
