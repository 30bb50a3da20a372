//! The bytes of a remote file. Each is fetched once, when it is first wanted, and is then kept in a temporary file.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use futures::{FutureExt, StreamExt};

use super::fault::Fault;
use super::patience::{Patience, STALL, runtime};
use super::store::{Object, Response};
use super::web::WebFile;
use crate::error::{Error, Result, invalid};
use crate::runtime::Progress;
use crate::source::bytes::{ByteSource, Bytes, Spool, Version, changed};

/// Long enough that the wait for an answer matters little, and short enough that several share a file.
const REQUEST_BYTES: u64 = 4 << 20;
/// Ranges share a request where the bytes between them add no more than one part in this many.
const WASTE: u64 = 16;

enum Server {
    Bucket(Object),
    Web(WebFile),
}

#[derive(Clone)]
struct RemoteFile(Arc<State>);

struct State {
    server: Server,
    size: u64,
    /// That of the first answer, where no listing gave one.
    version: OnceLock<Option<String>>,
    spool: Arc<Spool>,
    /// Those that are fetched or on their way, by their start. They don't overlap.
    pieces: Mutex<BTreeMap<u64, Arc<Piece>>>,
}

struct Piece {
    range: Range<u64>,
    /// Where it lies in the spool, once it has come.
    place: OnceLock<Result<u64>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An object that a listing shows to be unchanged is not fetched again, whichever dataset or run asks.
pub fn open_object(object: &Object, spool: &Arc<Spool>) -> Result<Bytes> {
    static OPENED: LazyLock<Mutex<HashMap<String, RemoteFile>>> = LazyLock::new(Mutex::default);
    let mut opened = locked(&OPENED);
    let is_same = |file: &&RemoteFile| file.0.size == object.size && file.0.version.get() == Some(&object.version);
    let known = opened.get(&object.url()).filter(is_same).cloned();
    let file = known
        .unwrap_or_else(|| RemoteFile::new(Server::Bucket(object.clone()), object.size, object.version.clone(), spool));
    if object.version.is_some() {
        opened.insert(object.url(), file.clone());
    }
    Bytes::new(file)
}

/// It is fetched whole, unless `in_parts` is set and the server sends parts.
pub fn open_web(url: &str, in_parts: bool, spool: &Arc<Spool>, progress: &Progress) -> Result<Bytes> {
    let web = WebFile::new(url)?;
    let download = || async {
        let (mut response, is_part) = web.get(in_parts.then_some(0..1)).await?;
        if is_part {
            return Ok(Err(response));
        }
        progress.begin(progress.state().0, response.size);
        let mut copy = spool.writer_of_stream();
        while let Some(bytes) = next(&mut response).await? {
            progress.check()?;
            progress.advance(bytes.len() as u64);
            copy.push(&bytes)?;
        }
        Ok(Ok(copy.finish()?))
    };
    match runtime()?.block_on(web.patience.run(download)).map_err(|fault| fault.error)? {
        Ok(whole) => Ok(whole),
        Err(Response { size, version, .. }) => Bytes::new(RemoteFile::new(Server::Web(web), size, version, spool)),
    }
}

async fn next(response: &mut Response) -> Result<Option<bytes::Bytes>, Fault> {
    tokio::time::timeout(STALL, response.body.next()).await.map_err(|_| Fault::timed_out())?.transpose()
}

impl State {
    fn patience(&self) -> &Patience {
        match &self.server {
            Server::Bucket(object) => &object.store.patience,
            Server::Web(web) => &web.patience,
        }
    }

    async fn fetch(&self, range: Range<u64>, place: u64) -> Result<(), Fault> {
        let mut response = match &self.server {
            Server::Bucket(object) => object.get(range.clone()).await?,
            Server::Web(web) => match web.get(Some(range.clone())).await? {
                (response, true) => response,
                _ => return Err(invalid!("the server has stopped sending parts of the file").into()),
            },
        };
        if response.size != self.size || *self.version.get_or_init(|| response.version.clone()) != response.version {
            return Err(changed().into());
        }
        let (mut at, end) = (place, place + (range.end - range.start));
        while let Some(bytes) = next(&mut response).await? {
            if at + bytes.len() as u64 > end {
                return Err(invalid!("the server sent more of the file than was asked for").into());
            }
            self.spool.write_at(at, &bytes)?;
            at += bytes.len() as u64;
        }
        if at == end { Ok(()) } else { Err(Fault::cut_off()) }
    }

    async fn fill(self: Arc<Self>, piece: Arc<Piece>) {
        let place = self.spool.reserve(piece.range.end - piece.range.start);
        let fetching = self.patience().run(|| self.fetch(piece.range.clone(), place));
        let fetched = match std::panic::AssertUnwindSafe(fetching).catch_unwind().await {
            Ok(Ok(())) => Ok(place),
            Ok(Err(Fault { status: Some(404 | 416), .. })) if self.version.get().is_some() => Err(changed()),
            Ok(Err(fault)) => Err(fault.error),
            Err(_) => Err(Error::internal("a request panicked")),
        };
        if fetched.is_err() {
            locked(&self.pieces).remove(&piece.range.start);
        }
        piece.place.get_or_init(|| fetched);
    }
}

impl RemoteFile {
    fn new(server: Server, size: u64, version: Option<String>, spool: &Arc<Spool>) -> Self {
        let version = version.map_or_else(OnceLock::new, |known| OnceLock::from(Some(known)));
        Self(Arc::new(State { server, size, version, spool: spool.clone(), pieces: Mutex::default() }))
    }

    /// The pieces that cover a range, in order. Those that are missing are asked for.
    fn request(&self, range: Range<u64>) -> Result<Vec<Arc<Piece>>> {
        let (runtime, mut pieces) = (runtime()?, locked(&self.0.pieces));
        let (mut covering, mut at, end) = (Vec::new(), range.start, range.end.min(self.0.size));
        while at < end {
            let known = pieces.range(..=at).next_back().map(|(_, piece)| piece.clone());
            let piece = known.filter(|piece| piece.range.end > at).unwrap_or_else(|| {
                let next = pieces.range(at..).next().map_or(end, |(start, _)| *start);
                let piece =
                    Arc::new(Piece { range: at..end.min(next).min(at + REQUEST_BYTES), place: OnceLock::new() });
                pieces.insert(at, piece.clone());
                runtime.spawn(self.0.clone().fill(piece.clone()));
                piece
            });
            at = piece.range.end;
            covering.push(piece);
        }
        Ok(covering)
    }
}

impl ByteSource for RemoteFile {
    fn len(&self) -> u64 {
        self.0.size
    }

    /// Every answer is held against the first, so all that was fetched is of one version.
    fn version(&self) -> Option<Version> {
        Some(Version::of(()))
    }

    fn read_at(&self, start: u64, buffer: &mut [u8]) -> Result<()> {
        let end = start + buffer.len() as u64;
        for piece in self.request(start..end)? {
            let (place, own) = (piece.place.wait().clone()?, start.max(piece.range.start)..end.min(piece.range.end));
            let target = &mut buffer[(own.start - start) as usize..(own.end - start) as usize];
            self.0.spool.read_at(place + (own.start - piece.range.start), target)?;
        }
        Ok(())
    }

    /// Requests are merged by [`ByteSource::prefetch`], and reads come from the spool.
    fn merge_gap(&self) -> u64 {
        1 << 10
    }

    fn prefetch(&self, ranges: &[Range<u64>]) {
        let mut ranges = ranges.to_vec();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let wanted = (earlier.end - earlier.start).saturating_add(later.end - later.start).min(REQUEST_BYTES);
            let is_near = later.start.saturating_sub(earlier.end) <= wanted / WASTE;
            earlier.end = if is_near { earlier.end.max(later.end) } else { earlier.end };
            is_near
        });
        // A read of the same bytes gives any error.
        ranges.into_iter().for_each(|range| drop(self.request(range)));
    }
}
