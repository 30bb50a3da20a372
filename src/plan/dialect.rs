//! The SQL dialects that plans are printed in.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    #[default]
    DuckDb,
    Snowflake,
    Databricks,
    BigQuery,
    Postgres,
}

impl Dialect {
    pub const ALL: [Self; 5] = [Self::DuckDb, Self::Snowflake, Self::Databricks, Self::BigQuery, Self::Postgres];

    pub fn name(self) -> &'static str {
        match self {
            Self::DuckDb => "duckdb",
            Self::Snowflake => "snowflake",
            Self::Databricks => "databricks",
            Self::BigQuery => "bigquery",
            Self::Postgres => "postgres",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_str() {
            "postgresql" => Some(Self::Postgres),
            "spark" => Some(Self::Databricks),
            name => Self::ALL.into_iter().find(|dialect| dialect.name() == name),
        }
    }
}
