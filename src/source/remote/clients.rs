//! Each cloud's client, with its credentials and its endpoint from the environment.

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3ConfigKey, resolve_bucket_region};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{BackoffConfig, ClientConfigKey, ClientOptions, ObjectStore, RetryConfig};

use super::address::Cloud;
use super::aws::{self, variable};
use super::patience::{STALL, runtime};
use crate::error::{Result, invalid};

#[derive(Clone)]
pub struct Client {
    pub objects: Arc<dyn ObjectStore>,
    /// What to set, where the environment has no credentials and the cloud's metadata service is asked for some.
    pub lacks: Option<&'static str>,
}

/// `timeout` is for a whole request.
pub fn connect(cloud: Cloud, root: &str, is_anonymous: bool, timeout: Duration) -> Result<Client> {
    let backoff =
        BackoffConfig { init_backoff: Duration::from_millis(25), max_backoff: Duration::from_secs(3), base: 3.0 };
    let retry = RetryConfig { backoff, max_retries: 9, retry_timeout: STALL / 2 };
    let timeout = format!("{}s", timeout.as_secs());
    let is_plain = |endpoint: Option<String>| endpoint.is_some_and(|endpoint| endpoint.starts_with("http://"));
    let (built, lacks): (object_store::Result<Arc<dyn ObjectStore>>, _) = match cloud {
        Cloud::Amazon => {
            let (mut builder, has_none) = aws::builder(is_anonymous)?;
            let setting = |key| builder.get_config_value(&key);
            let endpoint = setting(AmazonS3ConfigKey::S3Endpoint).or(setting(AmazonS3ConfigKey::Endpoint));
            if let Some(region) = endpoint.is_none().then(|| region_of(root)).flatten() {
                builder = builder.with_region(region);
            }
            if is_plain(endpoint) {
                builder = builder.with_allow_http(true);
            }
            let builder = builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), timeout);
            let built = builder.with_url(root).with_retry(retry).build();
            (built.map(|store| Arc::new(store) as _), has_none.then_some("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"))
        }
        Cloud::Google => {
            let mut builder = GoogleCloudStorageBuilder::from_env();
            if let Some(host) = variable("STORAGE_EMULATOR_HOST") {
                builder = builder.with_base_url(&if host.contains("://") { host } else { format!("http://{host}") });
                builder = builder.with_config(GoogleConfigKey::Client(ClientConfigKey::AllowHttp), "true");
            }
            let keys = [
                GoogleConfigKey::ServiceAccount,
                GoogleConfigKey::ServiceAccountKey,
                GoogleConfigKey::ApplicationCredentials,
            ];
            let signed_in =
                std::env::home_dir().map(|home| home.join(".config/gcloud/application_default_credentials.json"));
            let has_none = keys.iter().all(|key| builder.get_config_value(key).is_none())
                && !signed_in.is_some_and(|file| file.exists());
            let builder = builder.with_config(GoogleConfigKey::Client(ClientConfigKey::Timeout), timeout);
            let built = builder.with_skip_signature(is_anonymous).with_url(root).with_retry(retry).build();
            (built.map(|store| Arc::new(store) as _), has_none.then_some("GOOGLE_APPLICATION_CREDENTIALS"))
        }
        Cloud::Azure => {
            let mut builder = with_connection_string(MicrosoftAzureBuilder::from_env());
            if let Some(account) = variable("AZURE_STORAGE_ACCOUNT") {
                builder = builder.with_account(account);
            }
            if let Some(key) = variable("AZURE_STORAGE_KEY") {
                builder = builder.with_access_key(key);
            }
            if is_plain(builder.get_config_value(&AzureConfigKey::Endpoint)) {
                builder = builder.with_allow_http(true);
            }
            if !root.contains('@') && builder.get_config_value(&AzureConfigKey::AccountName).is_none() {
                return Err(invalid!("no Azure storage account is named", help = "set AZURE_STORAGE_ACCOUNT_NAME"));
            }
            let keys =
                [AzureConfigKey::AccessKey, AzureConfigKey::SasKey, AzureConfigKey::Token, AzureConfigKey::ClientId];
            let has_none = keys.iter().all(|key| builder.get_config_value(key).is_none());
            let builder = builder.with_config(AzureConfigKey::Client(ClientConfigKey::Timeout), timeout);
            let built = builder.with_skip_signature(is_anonymous).with_url(root).with_retry(retry).build();
            (
                built.map(|store| Arc::new(store) as _),
                has_none.then_some("AZURE_STORAGE_CONNECTION_STRING or AZURE_STORAGE_ACCOUNT_KEY"),
            )
        }
    };
    // What follows a colon or a quote may be the value of a setting.
    let objects = built.map_err(|error| {
        let text = error.to_string();
        let cause = text
            .split_once("error: ")
            .map_or(&*text, |(_, cause)| cause)
            .split([':', '"', '\''])
            .next()
            .unwrap_or_default();
        invalid!("the store's settings in the environment can't be used ({})", cause.trim())
    })?;
    Ok(Client { objects, lacks: lacks.filter(|_| !is_anonymous) })
}

/// A bucket answers only in its own region, which need not be the user's.
fn region_of(root: &str) -> Option<String> {
    let (bucket, options) = (root.split_once("://")?.1, ClientOptions::new().with_timeout(STALL / 3));
    runtime().ok()?.block_on(resolve_bucket_region(bucket, &options)).ok()
}

fn with_connection_string(builder: MicrosoftAzureBuilder) -> MicrosoftAzureBuilder {
    let text = variable("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
    text.split(';').filter_map(|pair| pair.split_once('=')).fold(builder, |builder, (name, value)| match name.trim() {
        "AccountName" => builder.with_account(value),
        "AccountKey" => builder.with_access_key(value),
        "SharedAccessSignature" => builder.with_config(AzureConfigKey::SasKey, value),
        "BlobEndpoint" => builder.with_endpoint(value.to_owned()),
        "UseDevelopmentStorage" => builder.with_account("devstoreaccount1").with_use_emulator(value == "true"),
        _ => builder,
    })
}
