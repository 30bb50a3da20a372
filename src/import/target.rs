//! Where an imported suite is to run, and whose SQL it holds.

use std::path::{Path, PathBuf};

use crate::plan::{Connection, Dialect};

#[derive(Default)]
pub struct Target {
    /// Without one, the tables are files.
    pub connection: Option<Connection>,
    pub written_for: Option<Dialect>,
}

/// The `manifest.json` that a path stands for: itself, or that of a dbt project.
pub fn manifest_at(path: &Path) -> Option<PathBuf> {
    let project = if path.ends_with("dbt_project.yml") { path.to_owned() } else { path.join("dbt_project.yml") };
    if !project.is_file() {
        let is_named = path.extension().is_some_and(|end| end == "json")
            && path.file_name()?.to_string_lossy().contains("manifest");
        return is_named.then(|| path.to_owned());
    }
    let settings = crate::yaml::read(&project).and_then(|text| crate::yaml::parse(&text, "")).ok();
    let own = settings.as_ref().and_then(|settings| settings.get("target-path")?.text());
    Some(project.with_file_name(own.unwrap_or("target")).join("manifest.json"))
}
