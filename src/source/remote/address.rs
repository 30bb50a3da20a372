//! What a URL in a dataset's `path` points at.

use crate::error::{Result, fail};

/// The parameters that are known to hold no secret. Any other may be a signature or a token.
const PLAIN_PARAMETERS: [&str; 16] = [
    "format",
    "download",
    "dl",
    "raw",
    "output",
    "export",
    "gid",
    "accesstype",
    "limit",
    "$limit",
    "offset",
    "page",
    "per_page",
    "ref",
    "v",
    "version",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    Amazon,
    Google,
    Azure,
}

pub enum Address<'a> {
    /// `root` is the scheme and the bucket. The key is taken as it is typed, as the clouds' own tools take it.
    Bucket {
        cloud: Cloud,
        root: &'a str,
        key: &'a str,
    },
    Web,
}

pub fn is_url(path: &str) -> bool {
    path.split_once("://")
        .is_some_and(|(scheme, _)| !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

fn is_web(path: &str) -> bool {
    path.split_once("://").is_some_and(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_lowercase()))
}

/// A path as messages and reports show it.
pub fn without_query(path: &str) -> &str {
    if is_web(path) { path.split(['?', '#']).next().unwrap_or(path) } else { path }
}

/// Whether its query may hold a credential.
pub fn has_secret(path: &str) -> bool {
    let query = path.split_once('?').filter(|_| is_web(path)).map_or("", |(_, query)| query);
    let mut names =
        query.split_terminator(['&', ';']).map(|pair| pair.split('=').next().unwrap_or(pair).to_lowercase());
    names.any(|name| !PLAIN_PARAMETERS.contains(&name.as_str()))
}

impl<'a> Address<'a> {
    /// Its errors don't repeat the URL, which may hold a password.
    pub fn parse(url: &'a str) -> Result<Self> {
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        let (authority, key) = rest.split_once('/').unwrap_or((rest, ""));
        let cloud = match &*scheme.to_lowercase() {
            "s3" | "s3a" => Some(Cloud::Amazon),
            "gs" => Some(Cloud::Google),
            "az" | "azure" | "abfs" | "abfss" => Some(Cloud::Azure),
            "http" | "https" => None,
            _ => fail!("rowcall does not read {scheme}://", help = "it reads s3://, gs://, az:// and https://"),
        };
        // Azure names the container before an @. A key for S3 may have a slash in it.
        let has_login = match cloud {
            Some(Cloud::Azure) => authority.contains(':') || key.contains("sig="),
            Some(_) => authority.contains([':', '@']) || key.contains('?') && key.contains("secret"),
            None => authority.contains('@'),
        };
        if has_login {
            fail!("the path holds a login, and a suite must hold no credential", help = "set it in the environment");
        }
        if authority.is_empty() {
            fail!("the path names no bucket or host after {scheme}://");
        }
        let root = &url[..scheme.len() + "://".len() + authority.len()];
        Ok(cloud.map_or(Self::Web, |cloud| Self::Bucket { cloud, root, key }))
    }
}
