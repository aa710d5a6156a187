//! A folder or an S3 bucket as a set of objects, each named by its content.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use serde::{Deserialize, Serialize};

/// Requests that are under way at once.
pub const AT_ONCE: usize = 16;
/// What a listing gives for one request, and a deletion takes.
const PAGE: usize = 1000;
/// With none of these, the client would ask the address at which a cloud machine has its own.
const CREDENTIALS: [&str; 5] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
];

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Traffic {
    pub lists: u64,
    pub gets: u64,
    pub puts: u64,
    pub deletes: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
}

type Open = Box<dyn Fn() -> Result<Box<dyn ObjectStore>>>;

pub struct Remote {
    /// Connects, since a folder that is not mounted now may be later.
    open: Open,
    store: Option<Box<dyn ObjectStore>>,
    pub prefix: Path,
    runtime: tokio::runtime::Runtime,
    pub traffic: Traffic,
}

/// A server may quote a request's credentials in its answer.
fn without_secrets(error: impl std::fmt::Display) -> anyhow::Error {
    let secrets = std::env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok()?;
        let is_secret = name.starts_with("AWS_")
            && ["KEY", "SECRET", "TOKEN"].iter().any(|it| name.contains(it));
        value.into_string().ok().filter(|value| is_secret && !value.is_empty())
    });
    let text = secrets.fold(error.to_string(), |text, secret| text.replace(&secret, "[hidden]"));
    // Its answer can also hold a token that was fetched, which is in no variable.
    let code =
        text.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<')).map_or("", |it| it.0);
    anyhow!("{}{code}", text.split('<').next().unwrap_or_default())
}

fn bucket(url: &str) -> Result<AmazonS3Builder> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|it| !it.is_empty());
    let is_whole = |name: &&str| match *name {
        "AWS_WEB_IDENTITY_TOKEN_FILE" => is_set("AWS_ROLE_ARN"),
        "AWS_CONTAINER_CREDENTIALS_FULL_URI" => is_set("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        _ => true,
    };
    ensure!(
        CREDENTIALS.into_iter().filter(is_whole).any(is_set),
        "the store needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    );
    let endpoints = ["AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"].map(std::env::var);
    ensure!(
        endpoints.iter().flatten().all(|it| !it.contains('@')),
        "the endpoint cannot hold credentials"
    );
    let retry = RetryConfig {
        max_retries: 4,
        retry_timeout: Duration::from_secs(60),
        ..RetryConfig::default()
    };
    let builder = AmazonS3Builder::from_env().with_url(url).with_retry(retry);
    // The usual limit is for a whole request, however large its object.
    let builder = builder.with_config("aws_timeout".parse()?, "5min");
    Ok(builder.with_allow_http(endpoints.iter().flatten().any(|it| it.starts_with("http://"))))
}

impl Remote {
    /// `place` is `s3://BUCKET/PREFIX`, or a folder from `base`. No request is made yet.
    pub fn new(place: &str, base: &std::path::Path) -> Result<Self> {
        let (open, prefix): (Open, _) = match place.split_once("://") {
            Some((_, rest)) if rest.split('/').next().is_some_and(|it| it.contains('@')) => {
                bail!("the store's address cannot hold credentials: put them in the environment")
            }
            Some(("s3", rest)) => {
                let prefix = Path::parse(rest.split_once('/').unwrap_or_default().1)?;
                let store = bucket(place)?.build().map_err(without_secrets)?;
                (Box::new(move || Ok(Box::new(store.clone()))), prefix)
            }
            Some(("file", _)) | None => {
                let folder = base.join(place.trim_start_matches("file://"));
                let open = move || {
                    // Not the folders above it, whose absence is a disk that is not mounted.
                    match std::fs::create_dir(&folder) {
                        Err(error) if !folder.is_dir() => Err(error)
                            .with_context(|| format!("cannot create {}", folder.display())),
                        _ => Ok(Box::new(
                            LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true),
                        ) as _),
                    }
                };
                (Box::new(open), Path::default())
            }
            Some(_) => bail!(
                "a store is a folder or `s3://BUCKET/PREFIX`; AWS_ENDPOINT_URL names another server"
            ),
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { open, store: None, prefix, runtime, traffic: Traffic::default() })
    }

    fn ask<T>(
        &mut self,
        request: impl AsyncFnOnce(&dyn ObjectStore) -> object_store::Result<T>,
    ) -> Result<T> {
        let store = self.store.take().map_or_else(&self.open, Ok)?;
        self.runtime.block_on(request(&**self.store.insert(store))).map_err(without_secrets)
    }

    pub fn list(&mut self, folder: &Path) -> Result<Vec<ObjectMeta>> {
        let listed: Vec<_> =
            self.ask(async |store| store.list(Some(folder)).try_collect().await)?;
        self.traffic.lists += 1 + (listed.len() / PAGE) as u64;
        Ok(listed)
    }

    /// `None` for one that is gone.
    pub fn get(&mut self, objects: &[ObjectMeta]) -> Result<Vec<Option<Vec<u8>>>> {
        let contents: Vec<Option<Vec<u8>>> = self.ask(async |store| {
            let one = async |object: &ObjectMeta| match store.get(&object.location).await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                found => Ok(Some(found?.bytes().await?.into())),
            };
            stream::iter(objects).map(one).buffered(AT_ONCE).try_collect().await
        })?;
        self.traffic.gets += objects.len() as u64;
        self.traffic.bytes_read += contents.iter().flatten().map(|it| it.len() as u64).sum::<u64>();
        Ok(contents)
    }

    pub fn put(&mut self, path: &Path, content: Vec<u8>) -> Result<()> {
        self.traffic.puts += 1;
        self.traffic.bytes_written += content.len() as u64;
        self.ask(async |store| store.put(path, content.into()).await).map(drop)
    }

    pub fn delete(&mut self, paths: Vec<Path>) -> Result<()> {
        self.traffic.deletes += paths.len().div_ceil(PAGE) as u64;
        self.ask(async |store| {
            let deleted =
                store.delete_stream(stream::iter(paths).map(Ok).boxed()).collect::<Vec<_>>().await;
            let mut failures = deleted.into_iter().filter_map(Result::err);
            failures
                .find(|it| !matches!(it, object_store::Error::NotFound { .. }))
                .map_or(Ok(()), Err)
        })
    }
}
