//! One bucket: the objects in it, and requests for their bytes.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};

use super::address::Cloud;
use super::clients::{self, Client};
use super::fault::Fault;
use super::patience::{Patience, STALL, in_time};
use crate::error::Result;
use crate::runtime::Progress;

/// A request that keeps bringing bytes is not cut short.
const NO_TIMEOUT: Duration = Duration::from_secs(86_400);

pub struct Store {
    /// The scheme and the bucket.
    pub root: String,
    cloud: Cloud,
    is_anonymous: bool,
    client: Client,
    pub(super) patience: Patience,
}

#[derive(Clone)]
pub struct Object {
    pub store: Arc<Store>,
    pub key: Path,
    pub size: u64,
    /// Its ETag, where a listing gave one.
    pub version: Option<String>,
}

/// The start of an answer to a request for bytes.
pub struct Response {
    /// Of the whole file.
    pub size: u64,
    pub version: Option<String>,
    pub body: BoxStream<'static, Result<bytes::Bytes, Fault>>,
}

impl Object {
    pub fn url(&self) -> String {
        format!("{}/{}", self.store.root, self.key)
    }

    pub(super) async fn get(&self, range: Range<u64>) -> Result<Response, Fault> {
        let options = GetOptions { range: Some(range.into()), ..GetOptions::default() };
        let answer = in_time(self.store.client.objects.get_opts(&self.key, options)).await?;
        let (size, version) = (answer.meta.size, version_of(&answer.meta));
        Ok(Response { size, version, body: answer.into_stream().map_err(|error| Fault::of(&error)).boxed() })
    }
}

/// Azure lists ETags without the quotes that it sends them with.
fn version_of(meta: &ObjectMeta) -> Option<String> {
    meta.e_tag.as_ref().map(|tag| tag.trim_start_matches("W/").trim_matches('"').to_owned())
}

impl Store {
    pub fn connect(cloud: Cloud, root: &str, is_anonymous: bool) -> Result<Arc<Self>> {
        // A client takes a while to make, and keeps its connections and its tokens.
        static CLIENTS: LazyLock<Mutex<HashMap<(String, bool), Client>>> = LazyLock::new(Mutex::default);
        let mut clients = CLIENTS.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (root.to_owned(), is_anonymous);
        let client =
            clients.get(&key).cloned().map_or_else(|| clients::connect(cloud, root, is_anonymous, NO_TIMEOUT), Ok)?;
        clients.insert(key, client.clone());
        // The client repeats a request itself, except where it stalls.
        Ok(Arc::new(Self { root: root.to_owned(), cloud, is_anonymous, client, patience: Patience::new(2) }))
    }

    /// A client for a library that waits by itself, on threads of its own.
    pub fn separate_client(&self) -> Result<Arc<dyn ObjectStore>> {
        Ok(clients::connect(self.cloud, &self.root, self.is_anonymous, 3 * STALL)?.objects)
    }

    fn object(self: &Arc<Self>, meta: ObjectMeta) -> Object {
        Object { store: self.clone(), version: version_of(&meta), size: meta.size, key: meta.location }
    }

    /// A first request that fails without credentials most likely failed to get some.
    fn explained(&self, fault: Fault) -> Fault {
        let Some(variables) = self.client.lacks else { return fault };
        let help = format!(
            "the environment has no credentials, so the cloud's metadata service was asked for some: set {variables}, \
             or read.anonymous for public data"
        );
        Fault { error: fault.error.with_help(help), ..fault }
    }

    pub(super) async fn head(self: &Arc<Self>, key: &Path) -> Result<Object, Fault> {
        let meta = self.patience.run(|| in_time(self.client.objects.head(key))).await;
        meta.map(|meta| self.object(meta)).map_err(|fault| self.explained(fault))
    }

    /// Up to `most` of the objects below a folder, at any depth.
    pub(super) async fn list(
        self: &Arc<Self>,
        folder: &Path,
        most: usize,
        progress: &Progress,
    ) -> Result<Vec<Object>, Fault> {
        let list = || async {
            let (mut listing, mut objects) = (self.client.objects.list(Some(folder)).take(most), Vec::new());
            while let Some(meta) = in_time(listing.try_next()).await? {
                progress.check()?;
                objects.push(self.object(meta));
            }
            Ok(objects)
        };
        self.patience.run(list).await.map_err(|fault| self.explained(fault))
    }
}
