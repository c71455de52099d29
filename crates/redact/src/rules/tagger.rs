//! DistilBERT's odds that a word is part of a name.

use std::collections::HashMap;

use rten_text::models::{Model, WordPiece};
use rten_text::pre_tokenizers::{Bert, PreTokenizer};
use speech_privacy_infer::{Backend, BackendError, FlexibleGraph, Input, Values};

use crate::models::{NAMES, TAGGER_TOKENS, TAGGER_WEIGHTS};
use crate::transformer::{Network, OUTPUT, softmax};
use crate::{Error, Word};

const WIDTH: usize = 768;
const LAYERS: usize = 6;
const EPSILON: f32 = 1e-12;
const START: i32 = 101;
const END: i32 = 102;
/// The first is for no entity, and the last two for others, such as languages and events.
const LABELS: usize = 9;
const NAME_LABELS: std::ops::Range<usize> = 1..7;
/// In tokens. Each is tagged with context on both sides.
const CHUNK: usize = 192;
const CHUNK_STEP: usize = 160;
/// With no capital this many words either way, a transcript has lost them.
const SENTENCE: usize = 20;

pub struct Tagger {
    pieces: WordPiece,
    graph: Box<dyn FlexibleGraph>,
}

fn network(net: &mut Network) -> String {
    let tokens = net.graph.integer_input("tokens");
    let mut x = net.embedding(&tokens, "distilbert.embeddings.word_embeddings");
    x = net.placed(&x, "distilbert.embeddings.position_embeddings.weight");
    x = net.norm(&x, "distilbert.embeddings.LayerNorm");
    for layer in (0..LAYERS).map(|index| format!("distilbert.transformer.layer.{index}")) {
        let names = ["q", "k", "v", "out"].map(|part| format!("{layer}.attention.{part}_lin"));
        let read = net.self_attention(&x, names);
        x = net.add(&x, &read);
        x = net.norm(&x, &format!("{layer}.sa_layer_norm"));
        let change =
            net.feed_forward(&x, [&format!("{layer}.ffn.lin1"), &format!("{layer}.ffn.lin2")]);
        x = net.add(&x, &change);
        x = net.norm(&x, &format!("{layer}.output_layer_norm"));
    }
    net.linear(&x, "classifier")
}

/// The cause might quote the text.
fn failed(_: impl std::error::Error) -> BackendError {
    BackendError("the tokenizer failed".into())
}

impl Tagger {
    pub fn load(backend: Backend) -> Result<Self, Error> {
        let vocabulary = NAMES.read(&TAGGER_TOKENS, None)?;
        let ids: HashMap<_, _> =
            String::from_utf8_lossy(&vocabulary).lines().map(String::from).zip(0..).collect();
        let weights = NAMES.read(&TAGGER_WEIGHTS, None)?;
        let mut net = Network::new(&weights, WIDTH, EPSILON);
        let scores = network(&mut net);
        Ok(Self {
            pieces: WordPiece::from_vocab(ids, Default::default()),
            graph: net.load(&[scores], backend)?,
        })
    }

    /// The tagger leans on capitals. So a word that has lost its own gets one if its vocabulary,
    /// which is in order of frequency, has it that way first, or does not know the word.
    fn recased(&self, word: &str) -> String {
        let lower = word.to_lowercase();
        let mut letters = lower.chars();
        let capital: String =
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        let rank = |form: &str| self.pieces.get_token_id(form).unwrap_or(u32::MAX);
        if rank(&capital) <= rank(&lower) { capital } else { lower }
    }

    pub fn chances(&self, words: &[Word]) -> Result<Vec<f32>, Error> {
        let (mut tokens, mut owners, splitter) = (Vec::new(), Vec::new(), Bert::new());
        let is_cased = |word: &Word| {
            word.text.starts_with(char::is_uppercase) && word.text.contains(char::is_lowercase)
        };
        for (at, word) in words.iter().enumerate() {
            let keeps_case =
                words[at.saturating_sub(SENTENCE)..].iter().take(2 * SENTENCE).any(is_cased);
            for piece in splitter.pre_tokenize(&word.text).map_err(failed)? {
                let piece = if keeps_case { piece.into() } else { self.recased(piece) };
                tokens.extend(
                    self.pieces.encode(&piece).map_err(failed)?.into_iter().map(|id| id as i32),
                );
                owners.resize(tokens.len(), piece.contains(char::is_alphabetic).then_some(at));
            }
        }
        let mut chances = vec![0.0f32; words.len()];
        for first in (0..tokens.len()).step_by(CHUNK_STEP) {
            let chunk =
                [&[START], &tokens[first..tokens.len().min(first + CHUNK)], &[END]].concat();
            let (shape, positions) = (&[chunk.len()], (0..chunk.len() as i32).collect::<Vec<_>>());
            let inputs = [("tokens", &chunk), ("positions", &positions)]
                .map(|(name, values)| Input { name, shape, values: Values::Integers(values) });
            let scores = self.graph.run(&inputs, OUTPUT, &[chunk.len() * LABELS])?;
            for (scores, owner) in
                scores[LABELS..scores.len() - LABELS].chunks(LABELS).zip(&owners[first..])
            {
                if let &Some(at) = owner {
                    chances[at] = chances[at].max(softmax(scores)[NAME_LABELS].iter().sum());
                }
            }
        }
        Ok(chances)
    }
}
