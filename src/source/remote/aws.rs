//! S3's settings, from the environment and the profile as AWS's own tools take them.

use std::collections::HashMap;
use std::path::PathBuf;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};

use crate::error::{Result, fail};

const HELP: &str =
    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, or read.anonymous for a public bucket";

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Also says whether credentials are left to the metadata service.
pub fn builder(is_anonymous: bool) -> Result<(AmazonS3Builder, bool)> {
    let mut builder = AmazonS3Builder::new();
    // A variable that is set to nothing, as CI does for a missing secret, is not set.
    for name in
        std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(|name| name.starts_with("AWS_"))
    {
        if let (Ok(key), Some(value)) = (name.to_lowercase().parse(), variable(&name)) {
            builder = builder.with_config(key, value);
        }
    }
    if let Some(endpoint) = variable("AWS_EC2_METADATA_SERVICE_ENDPOINT") {
        builder = builder.with_metadata_endpoint(endpoint.trim_end_matches('/'));
    }
    let sources = [
        Key::AccessKeyId,
        Key::WebIdentityTokenFile,
        Key::ContainerCredentialsRelativeUri,
        Key::ContainerCredentialsFullUri,
    ];
    let needs_keys = !is_anonymous && sources.iter().all(|key| builder.get_config_value(key).is_none());
    let name = variable("AWS_PROFILE");
    let profile = profile(name.as_deref().unwrap_or("default"));
    let keys = [
        ("aws_access_key_id", Key::AccessKeyId),
        ("aws_secret_access_key", Key::SecretAccessKey),
        ("aws_session_token", Key::Token),
    ];
    let settings = [("region", Key::Region), ("endpoint_url", Key::Endpoint)];
    for (setting, key) in settings.into_iter().chain(keys.into_iter().filter(|_| needs_keys)) {
        if let (None, Some(value)) = (builder.get_config_value(&key), profile.get(setting)) {
            builder = builder.with_config(key, value);
        }
    }
    let has_none = needs_keys && !profile.contains_key("aws_access_key_id");
    let signs_in =
        ["sso_session", "sso_start_url", "role_arn", "credential_process"].iter().any(|key| profile.contains_key(*key));
    if needs_keys && signs_in || has_none && name.is_some() {
        fail!(
            "the AWS profile '{}' holds no keys that can be used as they are",
            name.as_deref().unwrap_or("default"),
            help = "run: eval \"$(aws configure export-credentials --format env)\""
        );
    }
    if has_none && variable("AWS_EC2_METADATA_DISABLED").is_some_and(|flag| flag.eq_ignore_ascii_case("true")) {
        fail!("there are no credentials for S3", help = "{HELP}");
    }
    Ok((builder.with_skip_signature(is_anonymous), has_none))
}

/// Its settings from both of the files.
fn profile(name: &str) -> HashMap<String, String> {
    let mut settings = HashMap::new();
    for (own, usual) in [("AWS_CONFIG_FILE", ".aws/config"), ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials")] {
        let file = variable(own).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(usual)));
        let mut is_inside = false;
        for line in file.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default().lines() {
            if let Some((section, _)) = line.trim().strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                is_inside = section.strip_prefix("profile ").unwrap_or(section).trim() == name;
            } else if let Some((key, value)) = line.split_once('=').filter(|_| is_inside) {
                // An indented key belongs to one service's own settings, and keeps its spaces so as to match nothing.
                settings.insert(key.trim_end().to_lowercase(), value.trim().to_owned());
            }
        }
    }
    settings
}
