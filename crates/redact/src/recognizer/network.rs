//! Whisper-base's encoder, and one step of its decoder.

use speech_privacy_dsp::log_mel::BANDS;
use speech_privacy_infer::writer::{list, number};
use speech_privacy_infer::{Backend, BackendError, FlexibleGraph, Input, Values};

use crate::transformer::{HEAD_WIDTH, Network, OUTPUT};

const WIDTH: usize = 512;
const LAYERS: usize = 6;
const HEADS: usize = WIDTH / HEAD_WIDTH;
const EPSILON: f32 = 1e-5;
const TOKENS: usize = 51_865;
/// The layers and heads whose attention follows the speech, as its publisher lists them.
pub const ALIGNMENT_HEADS: [(usize, i64); 8] =
    [(3, 1), (4, 2), (4, 3), (4, 7), (5, 1), (5, 2), (5, 4), (5, 6)];

pub struct Whisper {
    encoder: Box<dyn FlexibleGraph>,
    decoder: Box<dyn FlexibleGraph>,
}

fn projections(attention: &str) -> [String; 4] {
    ["q", "k", "v", "out"].map(|part| format!("{attention}.{part}_proj"))
}

fn with_feed_forward(net: &mut Network, x: &str, layer: &str) -> String {
    let normed = net.norm(x, &format!("{layer}.final_layer_norm"));
    let change = net.feed_forward(&normed, [&format!("{layer}.fc1"), &format!("{layer}.fc2")]);
    net.add(x, &change)
}

/// Gives the keys and values that each layer of the decoder reads.
fn encoder(net: &mut Network) -> Vec<String> {
    let mut x = net.graph.input("spectra");
    for stride in [1, 2] {
        let [kernel, bias] = ["weight", "bias"]
            .map(|part| net.weights(&format!("model.encoder.conv{stride}.{part}")));
        let shape = [list("kernel_shape", &[3]), list("pads", &[1, 1]), list("strides", &[stride])];
        x = net.graph.node_with("Conv", &[&x, &kernel, &bias], shape);
        x = net.gelu(&x);
    }
    x = net.reshaped(&x, &[WIDTH as i64, -1]);
    x = net.transposed(&x, &[1, 0]);
    x = net.placed(&x, "model.encoder.embed_positions.weight");
    for layer in (0..LAYERS).map(|index| format!("model.encoder.layers.{index}")) {
        let normed = net.norm(&x, &format!("{layer}.self_attn_layer_norm"));
        let read = net.self_attention(&normed, projections(&format!("{layer}.self_attn")));
        x = net.add(&x, &read);
        x = with_feed_forward(net, &x, &layer);
    }
    x = net.norm(&x, "model.encoder.layer_norm");
    let memory = |index| {
        let names = projections(&format!("model.decoder.layers.{index}.encoder_attn"));
        let pair = [1, 2].map(|part| net.linear(&x, &names[part]));
        net.memory(&pair)
    };
    (0..LAYERS).flat_map(memory).collect()
}

/// Gives the next token's scores, the alignment heads' weights, and this token's keys and values.
fn decoder(net: &mut Network) -> Vec<String> {
    let token = net.graph.integer_input("token");
    let mut x = net.embedding(&token, "model.decoder.embed_tokens");
    x = net.placed(&x, "model.decoder.embed_positions.weight");
    let (mut alignments, mut news) = (Vec::new(), Vec::new());
    for index in 0..LAYERS {
        let (layer, slots) = (format!("model.decoder.layers.{index}"), [2 * index, 2 * index + 1]);
        let names = projections(&format!("{layer}.self_attn"));
        let normed = net.norm(&x, &format!("{layer}.self_attn_layer_norm"));
        let pair = slots.map(|slot| {
            let new = net.linear(&normed, &names[1 + slot % 2]);
            let past = net.graph.input(&format!("past{slot}"));
            let all = net.graph.node_with("Concat", &[&past, &new], Some(number("axis", 0)));
            news.push(new);
            net.graph.slice(&all, 1, i32::MAX.into(), 0)
        });
        let (queries, memory) = (net.linear(&normed, &names[0]), net.memory(&pair));
        let [read, _] = net.attention(&queries, &memory);
        let read = net.linear(&read, &names[3]);
        x = net.add(&x, &read);

        let names = projections(&format!("{layer}.encoder_attn"));
        let normed = net.norm(&x, &format!("{layer}.encoder_attn_layer_norm"));
        let queries = net.linear(&normed, &names[0]);
        let memory = slots.map(|slot| net.graph.input(&format!("heard{slot}")));
        let [read, weights] = net.attention(&queries, &memory);
        for &(_, head) in ALIGNMENT_HEADS.iter().filter(|head| head.0 == index) {
            alignments.push(net.graph.slice(&weights, head, head + 1, 0));
        }
        let read = net.linear(&read, &names[3]);
        x = net.add(&x, &read);
        x = with_feed_forward(net, &x, &layer);
    }
    x = net.norm(&x, "model.decoder.layer_norm");
    [vec![net.linear(&x, "model.decoder.embed_tokens")], alignments, news].concat()
}

impl Whisper {
    pub fn load(safetensors: &[u8], backend: Backend) -> Result<Self, BackendError> {
        let load = |write: fn(&mut Network) -> Vec<String>| {
            let mut net = Network::new(safetensors, WIDTH, EPSILON);
            let parts = write(&mut net);
            net.load(&parts, backend)
        };
        Ok(Self { encoder: load(encoder)?, decoder: load(decoder)? })
    }

    /// `spectra` come band after band, with an even number of frames and at most 3,000.
    pub fn hear(&self, spectra: &[f32]) -> Result<Decoding<'_>, BackendError> {
        let frames = spectra.len() / BANDS / 2;
        let positions: Vec<_> = (0..frames as i32).collect();
        let inputs = [
            Input {
                name: "spectra",
                shape: &[1, BANDS, 2 * frames],
                values: Values::Floats(spectra),
            },
            Input { name: "positions", shape: &[frames], values: Values::Integers(&positions) },
        ];
        let heard = self.encoder.run(&inputs, OUTPUT, &[2 * LAYERS * frames * WIDTH])?;
        let past = std::array::from_fn(|_| vec![0.0; WIDTH]);
        Ok(Decoding { decoder: &*self.decoder, frames, heard, past })
    }
}

pub struct Decoding<'a> {
    decoder: &'a dyn FlexibleGraph,
    frames: usize,
    heard: Vec<f32>,
    /// Each begins with a row that the graph drops, since an input cannot be empty.
    past: [Vec<f32>; 2 * LAYERS],
}

pub struct Prediction {
    pub scores: Vec<f32>,
    /// Head after head, over frames of 20 ms.
    pub attention: Vec<f32>,
}

impl Decoding<'_> {
    pub fn after(&mut self, token: usize) -> Result<Prediction, BackendError> {
        let rows = self.past[0].len() / WIDTH;
        let (token, position) = ([token as i32], [rows as i32 - 1]);
        let names: [_; 2 * LAYERS] =
            std::array::from_fn(|slot| [format!("past{slot}"), format!("heard{slot}")]);
        let shapes = [[HEADS, HEAD_WIDTH, self.frames], [HEADS, self.frames, HEAD_WIDTH]];
        let past_shape = &[rows, WIDTH];
        let mut inputs = vec![
            Input { name: "token", shape: &[1], values: Values::Integers(&token) },
            Input { name: "positions", shape: &[1], values: Values::Integers(&position) },
        ];
        for (slot, heard) in self.heard.chunks(self.frames * WIDTH).enumerate() {
            let ([past_name, name], past) = (&names[slot], Values::Floats(&self.past[slot]));
            inputs.push(Input { name: past_name, shape: past_shape, values: past });
            inputs.push(Input { name, shape: &shapes[slot % 2], values: Values::Floats(heard) });
        }
        let weights = ALIGNMENT_HEADS.len() * self.frames;
        let mut scores =
            self.decoder.run(&inputs, OUTPUT, &[TOKENS + weights + 2 * LAYERS * WIDTH])?;
        let news = scores.split_off(TOKENS + weights);
        self.past.iter_mut().zip(news.chunks(WIDTH)).for_each(|(past, new)| past.extend(new));
        Ok(Prediction { attention: scores.split_off(TOKENS), scores })
    }
}
