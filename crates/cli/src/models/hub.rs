//! The Hugging Face hub and its cache, under the variables that its own clients honour.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use speech_privacy_neural::path_variable;
use speech_privacy_neural::published::PublishedFile;
use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};

use crate::progress::Progress;

const STEP_BYTES: u64 = 1 << 18;

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn cache() -> Option<PathBuf> {
    let caches =
        || path_variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = || path_variable("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    path_variable("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")))
}

/// The file's bytes, if another program has already downloaded them.
pub fn cached(file: &PublishedFile) -> Option<Vec<u8>> {
    let folder = cache()?.join(format!("models--{}", file.repository.replace('/', "--")));
    let mut snapshots = fs::read_dir(folder.join("snapshots")).ok()?.flatten();
    snapshots.find_map(|snapshot| file.read(&snapshot.path().join(file.path)).ok())
}

#[allow(
    deprecated,
    reason = "the post-quantum provider is a long C build, and the files are public"
)]
fn agent() -> ureq::Agent {
    let seconds =
        variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
    let patience = Some(Duration::from_secs(seconds.unwrap_or(30).into()));
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    let config = ureq::Agent::config_builder().tls_config(tls.build());
    config.timeout_connect(patience).timeout_per_read(patience).build().into()
}

/// Adds to `partial` what it lacks.
pub fn download(file: &PublishedFile, partial: &Path) -> Result<()> {
    let is_true =
        |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
    ensure!(
        !variable("HF_HUB_OFFLINE").is_some_and(is_true),
        "HF_HUB_OFFLINE is set; unset it, or name a folder with --from"
    );
    let mut output = File::options().append(true).create(true).open(partial)?;
    let mut done = output.metadata()?.len();
    if done >= file.bytes {
        return Ok(());
    }
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let endpoint = endpoint.trim_end_matches('/');
    let mut request =
        agent().get(format!("{endpoint}/{}/resolve/main/{}", file.repository, file.path));
    if done > 0 {
        request = request.header("Range", format!("bytes={done}-"));
    }
    // ureq keeps it from the hosts that the hub redirects to.
    if let Some(token) = variable("HF_TOKEN") {
        request = request.header("Authorization", format!("Bearer {}", token.trim()));
    }
    let response = request.call().context("the hub did not send it")?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        output.set_len(0)?;
        done = 0;
    }
    let progress = Progress::new(file.path);
    let mut body = response.into_body().into_reader().take(file.bytes - done);
    while done < file.bytes {
        let copied = io::copy(&mut body.by_ref().take(STEP_BYTES), &mut output).and_then(|bytes| {
            if bytes > 0 { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
        });
        done += copied.context("the download was cut short, and the same command resumes it")?;
        progress.show(done as f64 / file.bytes as f64);
    }
    Ok(())
}
