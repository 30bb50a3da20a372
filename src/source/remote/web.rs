//! A file on a web server, which may not know its size, and may not send parts of it.

use std::ops::Range;
use std::sync::LazyLock;

use futures::{StreamExt, TryStreamExt};
use object_store::client::{HttpClient, HttpConnector, HttpRequest, HttpRequestBody, ReqwestConnector};
use object_store::{ClientOptions, HeaderValue};

use super::fault::Fault;
use super::patience::{Patience, in_time};
use super::store::Response;
use crate::error::{Error, Result, invalid};

pub struct WebFile {
    url: String,
    client: HttpClient,
    pub patience: Patience,
}

impl WebFile {
    pub fn new(url: &str) -> Result<Self> {
        static CLIENT: LazyLock<Result<HttpClient>> = LazyLock::new(|| {
            let agent = HeaderValue::from_static(concat!("rowcall/", env!("CARGO_PKG_VERSION")));
            let options = ClientOptions::new().with_allow_http(true).with_timeout_disabled().with_user_agent(agent);
            ReqwestConnector::default().connect(&options).map_err(|error| Fault::of(&error).error)
        });
        let mut url = url::Url::parse(url).map_err(|error| invalid!("it is no valid URL ({error})"))?;
        url.set_fragment(None);
        Ok(Self { url: url.into(), client: CLIENT.clone()?, patience: Patience::new(7) })
    }

    /// Also says whether the answer is only the range. A server may ignore it, and then the size is unknown.
    pub async fn get(&self, range: Option<Range<u64>>) -> Result<(Response, bool), Fault> {
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.uri_mut() = self.url.parse().map_err(|_| invalid!("it is no valid URL"))?;
        if let Some(range) = &range {
            let bytes = format!("bytes={}-{}", range.start, range.end - 1);
            request.headers_mut().insert("range", HeaderValue::from_str(&bytes).map_err(Error::internal)?);
        }
        let answer = in_time(self.client.execute(request)).await?;
        if !answer.status().is_success() {
            let fault = Fault::of_status(answer.status().as_u16(), None);
            let help = "rowcall sends no login to a web server, so use a signed URL or a pipe from curl";
            let error = if matches!(fault.status, Some(401 | 403)) { fault.error.with_help(help) } else { fault.error };
            return Err(Fault { error, ..fault });
        }
        let header = |name: &str| answer.headers().get(name).and_then(|value| value.to_str().ok());
        let version = header("etag").or(header("last-modified")).map(str::to_owned);
        let is_part = answer.status().as_u16() == 206;
        let size = match range.filter(|_| is_part) {
            Some(range) => (header("content-range")
                .and_then(|text| text.strip_prefix(&format!("bytes {}-", range.start))))
            .and_then(|rest| rest.split_once('/')?.1.parse().ok())
            .ok_or_else(|| invalid!("the server sent another part of the file than was asked for"))?,
            None if is_part => return Err(Fault::cut_off()),
            None => header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0),
        };
        let body = answer.into_body().bytes_stream().map_err(|error| Fault::of(&error)).boxed();
        Ok((Response { size, version, body }, is_part))
    }
}
