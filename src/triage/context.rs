//! What a check looked at, so that a run on other files or variables is not taken for proof of a fix.

use std::collections::HashMap;
use std::sync::Arc;

use crate::outcome::fingerprint;
use crate::run::CheckRun;
use crate::suite::Suite;
use crate::warehouse;

#[derive(Clone)]
pub struct Inputs {
    datasets: Arc<[DatasetInput]>,
    checks: Arc<HashMap<String, CheckInput>>,
}

struct CheckInput {
    /// Of the variables that it uses.
    hash: String,
    reads_files: bool,
}

struct DatasetInput {
    name: String,
    /// Of its path, or its table and warehouse, and the variables that it uses.
    hash: String,
}

impl Inputs {
    pub fn of(suite: &Suite) -> Self {
        let hash = |path: &str, used: &[String]| {
            let mut vars: Vec<_> = suite.vars.iter().filter(|(name, _)| used.contains(name)).collect();
            vars.sort();
            let words = vars.into_iter().flat_map(|(name, value)| [name.as_str(), value]);
            fingerprint::of_words(&[path].into_iter().chain(words).collect::<Vec<_>>())
        };
        let addresses: Vec<String> = suite.connections.iter().map(warehouse::address).collect();
        let datasets = suite.datasets.iter().map(|dataset| {
            let place = match &dataset.location {
                crate::suite::Location::Warehouse { connection, table } => {
                    format!("{} {table}", addresses[*connection])
                }
                crate::suite::Location::Files { path, .. } => path.clone(),
            };
            DatasetInput { name: dataset.name.clone(), hash: hash(&place, &dataset.vars_used) }
        });
        let checks = suite.checks.iter().map(|check| {
            let reads_files = suite.datasets[check.dataset].path().is_some();
            (check.id.clone(), CheckInput { hash: hash("", &check.vars_used), reads_files })
        });
        Self { datasets: datasets.collect(), checks: Arc::new(checks.collect()) }
    }

    /// Equal for two runs of a check that looked at the same thing. Being a hash, it gives no value away.
    pub fn context(&self, check: &CheckRun) -> String {
        let read = self.datasets.iter().filter(|dataset| check.datasets.contains(&dataset.name));
        let mut hashes: Vec<&str> = read.map(|dataset| dataset.hash.as_str()).collect();
        hashes.sort_unstable();
        hashes.extend(self.checks.get(&check.outcome.id).map(|check| check.hash.as_str()));
        fingerprint::of_words(&hashes)
    }

    /// Whether all its failed rows can be read without fetching them from a warehouse.
    pub fn reads_files(&self, check: &str) -> bool {
        self.checks.get(check).is_none_or(|check| check.reads_files)
    }
}
