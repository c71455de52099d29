//! The sound that is measured on: mono floats, from Debian's recordings or from a file.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

const AUDIOBOOK: &str = "/usr/share/pocketsphinx/test/data/librivox";
const SENTENCES: &str = "/usr/share/codec2/raw/speech_orig_16k.wav";

pub struct Speech {
    pub samples: Vec<f32>,
    pub rate_hz: u32,
}

impl Speech {
    /// 36 s of several speakers, so many `times` over. It was recorded at 16 kHz.
    pub fn of_debian(rate_hz: u32, times: usize) -> Result<Self> {
        let listed = std::fs::read_dir(AUDIOBOOK).context("pocketsphinx-testdata is missing")?;
        let mut files: Vec<_> = listed.flatten().map(|entry| entry.path()).collect();
        files.retain(|path| path.extension().is_some_and(|extension| extension == "wav"));
        files.sort();
        let mut sox = Command::new("sox");
        sox.args(["-R", "-V1"]).args(files).args([SENTENCES, "-t", "f32", "-", "gain", "-3"]);
        let output = sox.args(["rate", &rate_hz.to_string()]).output().context("cannot run sox")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(Self { samples: floats(&output.stdout).collect::<Vec<_>>().repeat(times), rate_hz })
    }

    /// Reads bare samples.
    pub fn read(path: &Path, rate_hz: u32) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {path:?}"))?;
        ensure!(bytes.len() >= rate_hz as usize, "{path:?} is too short");
        Ok(Self { samples: floats(&bytes).collect(), rate_hz })
    }

    pub fn seconds(&self) -> f64 {
        self.samples.len() as f64 / f64::from(self.rate_hz)
    }

    pub fn buffers(&self, buffer_ms: u32) -> std::slice::ChunksExact<'_, f32> {
        self.samples.chunks_exact((self.rate_hz * buffer_ms / 1000) as usize)
    }
}

pub fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes)
}

pub fn write(path: &Path, samples: &[f32]) -> Result<()> {
    std::fs::write(path, bytemuck::cast_slice(samples))
        .with_context(|| format!("cannot write {path:?}"))
}
