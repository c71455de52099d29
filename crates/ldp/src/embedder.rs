//! What a sentence means, as a unit vector.

use std::path::Path;

use speech_privacy_infer::published::{Published, PublishedFile, Unusable};
use speech_privacy_infer::{Backend, BackendError, FlexibleGraph, Input, Values};

use crate::tokenizer::Tokenizer;

const MINILM_TOKENIZER: PublishedFile = PublishedFile {
    repository: "Xenova/all-MiniLM-L6-v2",
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    path: "tokenizer.json",
    bytes: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

const MINILM_GRAPH: PublishedFile = PublishedFile {
    repository: "Xenova/all-MiniLM-L6-v2",
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    path: "onnx/model.onnx",
    bytes: 90_387_606,
    sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
};

/// Sentence Transformers' model (Reimers and Gurevych), as Xenova exported it to ONNX.
pub const MINILM: Published = Published {
    name: "all-MiniLM-L6-v2",
    purpose: "sentence embeddings for ldptextembed",
    licence: "Apache-2.0",
    files: &[MINILM_TOKENIZER, MINILM_GRAPH],
};

/// The most that the model was trained on.
const MOST_TOKENS: usize = 256;

/// Why there is no embedding. It never quotes the text.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum EmbedderError {
    #[error(transparent)]
    File(#[from] Unusable),
    #[error("the text is over the limit of {} bytes", Embedder::MOST_BYTES)]
    TooManyBytes,
    #[error("the text is over the limit of {MOST_TOKENS} tokens, which is about 200 words")]
    TooManyTokens,
    #[error(transparent)]
    Backend(#[from] BackendError),
}

/// all-MiniLM-L6-v2 on a back end.
pub struct Embedder {
    tokenizer: Tokenizer,
    graph: Box<dyn FlexibleGraph>,
}

impl Embedder {
    /// The number of values in an embedding.
    pub const WIDTH: usize = 384;
    /// Of the only graph that it loads.
    pub const SHA256: &str = MINILM_GRAPH.sha256;
    /// The longest text.
    pub const MOST_BYTES: usize = 4096;

    /// Loads the model from `folder`, or from where `speech-privacy models get` puts it.
    pub fn load(folder: Option<&Path>, backend: Backend) -> Result<Self, EmbedderError> {
        let folder = folder.filter(|&folder| folder != MINILM.name || folder.is_dir());
        let read = |file| MINILM.read(file, folder);
        let tokenizer = Tokenizer::from_json(&read(&MINILM_TOKENIZER)?)?;
        Ok(Self { tokenizer, graph: backend.load_flexible(read(&MINILM_GRAPH)?)? })
    }

    fn tokens(&self, text: &str) -> Result<Vec<i32>, EmbedderError> {
        if text.len() > Self::MOST_BYTES {
            return Err(EmbedderError::TooManyBytes);
        }
        let tokens = self.tokenizer.tokens(text)?;
        if tokens.len() > MOST_TOKENS { Err(EmbedderError::TooManyTokens) } else { Ok(tokens) }
    }

    /// Fails for the texts that [`Self::embed`] refuses, and much sooner.
    pub fn check(&self, text: &str) -> Result<(), EmbedderError> {
        self.tokens(text).map(drop)
    }

    /// The direction of the mean of the tokens' last states.
    pub fn embed(&mut self, text: &str) -> Result<[f32; Self::WIDTH], EmbedderError> {
        let tokens = self.tokens(text)?;
        let (shape, [zeros, ones]) = (&[1, tokens.len()], [0, 1].map(|n| vec![n; tokens.len()]));
        let inputs =
            [("input_ids", &tokens), ("attention_mask", &ones), ("token_type_ids", &zeros)]
                .map(|(name, values)| Input { name, shape, values: Values::Integers(values) });
        let states =
            self.graph.run(&inputs, "last_hidden_state", &[1, tokens.len(), Self::WIDTH])?;
        let mut sum = [0.0; Self::WIDTH];
        for state in states.chunks(Self::WIDTH) {
            sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt();
        Ok(sum.map(|value| value / length))
    }
}
