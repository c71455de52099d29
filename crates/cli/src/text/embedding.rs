//! The options that choose the embedder, and a file's embeddings.

use std::path::PathBuf;

use anyhow::{Context, Result};
use speech_privacy_neural::{BackendChoice, Embedder};

use super::sentences::Sentence;
use crate::choice::one_of;
use crate::progress::Progress;

const BACKENDS: [(&str, BackendChoice); 3] = [
    ("auto", BackendChoice::Auto),
    ("onnxruntime", BackendChoice::OnnxRuntime),
    ("builtin", BackendChoice::Builtin),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Embedding")]
pub struct Embedding {
    /// The folder of all-MiniLM-L6-v2, if it is not where `models get` puts it
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// What runs the model
    #[arg(long, default_value = "auto", value_parser = one_of(BACKENDS))]
    backend: BackendChoice,
    /// The ONNX Runtime library to try first
    #[arg(long, value_name = "FILE")]
    onnxruntime_path: Option<PathBuf>,
}

impl Embedding {
    fn embedder(&self) -> Result<Embedder> {
        let mut passed_over = Vec::new();
        let backend = self.backend.resolve(self.onnxruntime_path.as_deref(), &mut passed_over)?;
        for why in passed_over {
            eprintln!("speech-privacy: An ONNX Runtime was passed over: {why}");
        }
        Ok(Embedder::load(self.model.as_deref(), backend)?)
    }

    pub fn of(&self, sentences: &[Sentence]) -> Result<Vec<[f32; Embedder::WIDTH]>> {
        let mut embedder = self.embedder()?;
        for Sentence { line, text, .. } in sentences {
            embedder.check(text).with_context(|| format!("line {line}"))?;
        }
        let progress = Progress::new("Embedding");
        let embed = |(done, sentence): (usize, &Sentence)| {
            progress.show(done as f64 / sentences.len() as f64);
            Ok(embedder.embed(&sentence.text)?)
        };
        sentences.iter().enumerate().map(embed).collect()
    }
}
