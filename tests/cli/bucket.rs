//! A small S3 on loopback, which is also a plain web server and a metadata service without credentials.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::support::{Folder, Output};

pub const KEY: &str = "MADEUPKEYID";
pub const SECRET: &str = "made-up-secret";
const PAGE: usize = 1000;

#[derive(Default)]
pub struct State {
    /// Of the one bucket, `lake`.
    pub objects: BTreeMap<String, Vec<u8>>,
    pub is_public: bool,
    /// Every so many requests get a 503, or lose the end of their answer.
    pub fails_every: Option<usize>,
    pub cuts_every: Option<usize>,
    /// Objects get another ETag once this many requests for bytes have been answered.
    pub changes_after: Option<usize>,
    /// It ignores ranges, and does not say how long its answers are.
    pub streams: bool,
    /// Each request's first line and headers, in lower case.
    pub requests: Vec<String>,
    /// The key and the length of each answer that held an object's bytes.
    pub sent: Vec<(String, usize)>,
}

pub struct Bucket {
    pub endpoint: String,
    state: Arc<Mutex<State>>,
}

struct Answer(u16, String, Vec<u8>);

impl Bucket {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let bucket = Self { endpoint: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = bucket.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || serve(&stream, &state));
            }
        });
        bucket
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn put(&self, key: &str, content: impl AsRef<[u8]>) {
        self.state().objects.insert(key.to_owned(), content.as_ref().to_vec());
    }

    /// Nothing of the real environment reaches the binary, and every endpoint is this server.
    pub fn run(&self, folder: &Folder, arguments: &[&str], variables: &[(&str, &str)]) -> Output {
        let mut command = folder.command(arguments);
        command.env_clear().env("HOME", folder.path()).env("TMPDIR", folder.path());
        command.envs([
            ("AWS_ACCESS_KEY_ID", KEY),
            ("AWS_SECRET_ACCESS_KEY", SECRET),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ]);
        for name in ["AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_ENDPOINT"] {
            command.env(name, &self.endpoint);
        }
        for name in ["STORAGE_EMULATOR_HOST", "GCE_METADATA_HOST", "GCE_METADATA_IP"] {
            command.env(name, self.endpoint.trim_start_matches("http://"));
        }
        let output = command.envs(variables.iter().copied()).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output { code: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) {
    let lines: Vec<String> =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(first) = lines.first() else { return };
    let mut state = state.lock().unwrap();
    state.requests.push(lines.join("\n").to_lowercase());
    let is_due = |every: Option<usize>| every.is_some_and(|every| state.requests.len().is_multiple_of(every));
    let (fails, is_cut) = (is_due(state.fails_every), is_due(state.cuts_every));
    let Answer(status, mut headers, mut body) = if fails { refusal(503, "SlowDown") } else { state.answer(&lines) };
    if !state.streams {
        headers += &format!("Content-Length: {}\r\n", body.len());
    }
    drop(state);
    if first.starts_with("HEAD") {
        body.clear();
    } else if is_cut && headers.contains("ETag") {
        body.truncate(body.len() / 2);
    }
    _ = write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}\r\n")
        .and_then(|()| stream.write_all(&body));
}

/// As S3's own, it repeats the key's id.
fn refusal(status: u16, code: &str) -> Answer {
    Answer(
        status,
        String::new(),
        format!("<Error><Code>{code}</Code><AWSAccessKeyId>{KEY}</AWSAccessKeyId></Error>").into(),
    )
}

impl State {
    fn answer(&mut self, lines: &[String]) -> Answer {
        let url = url::Url::parse(&format!("http://host{}", lines[0].split(' ').nth(1).unwrap())).unwrap();
        let header =
            |name: &str| lines.iter().find_map(|line| line.to_lowercase().strip_prefix(name).map(str::to_owned));
        let path = object_store::path::Path::from_url_path(url.path()).unwrap().to_string();
        let (bucket, key) = path.split_once('/').unwrap_or((&path, ""));
        if bucket != "lake" {
            return refusal(404, "NoSuchBucket");
        }
        if !self.is_public && !header("authorization: ").is_some_and(|value| value.contains(&KEY.to_lowercase())) {
            return refusal(403, "InvalidAccessKeyId");
        }
        if key.is_empty() {
            return self.list(&url.query_pairs().into_owned().collect());
        }
        let Some(content) = self.objects.get(key) else { return refusal(404, "NoSuchKey") };
        let version = usize::from(self.changes_after.is_some_and(|count| self.sent.len() >= count));
        let mut headers = format!("ETag: \"{version}\"\r\nLast-Modified: Wed, 01 Jan 2025 00:00:00 GMT\r\n");
        let (mut status, mut range) = (200, 0..content.len());
        if let Some((first, last)) =
            header("range: bytes=").as_deref().filter(|_| !self.streams).and_then(|text| text.split_once('-'))
        {
            status = 206;
            range = match (first.parse::<usize>(), last.parse::<usize>()) {
                (Ok(first), last) => first..last.map_or(content.len(), |last| content.len().min(last + 1)),
                (_, length) => content.len().saturating_sub(length.unwrap())..content.len(),
            };
            headers += &format!("Content-Range: bytes {}-{}/{}\r\n", range.start, range.end - 1, content.len());
        }
        if lines[0].starts_with("GET") {
            self.sent.push((key.to_owned(), range.len()));
        }
        Answer(status, headers, content[range].to_vec())
    }

    fn list(&self, query: &BTreeMap<String, String>) -> Answer {
        let prefix = query.get("prefix").cloned().unwrap_or_default();
        let after = query.get("continuation-token").or(query.get("start-after")).cloned().unwrap_or_default();
        let objects: Vec<_> =
            self.objects.iter().filter(|(key, _)| key.starts_with(&prefix) && **key > after).take(PAGE + 1).collect();
        let entry = |(key, content): &(&String, &Vec<u8>)| {
            let facts = format!(
                "<Size>{}</Size><ETag>\"0\"</ETag><LastModified>2025-01-01T00:00:00Z</LastModified>",
                content.len()
            );
            format!("<Contents><Key>{key}</Key>{facts}</Contents>")
        };
        let mut body: String = objects.iter().take(PAGE).map(entry).collect();
        if objects.len() > PAGE {
            body += &format!("<NextContinuationToken>{}</NextContinuationToken>", objects[PAGE - 1].0);
        }
        Answer(200, String::new(), format!("<ListBucketResult>{body}</ListBucketResult>").into())
    }
}
