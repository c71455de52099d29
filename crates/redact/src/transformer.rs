//! The layers of a transformer, written as a graph around its publisher's weights.
//!
//! The published graphs hide the attention that gives word times, and take only 30 s at once.

use safetensors::SafeTensors;
use speech_privacy_infer::writer::{Writer, float, list, number};
use speech_privacy_infer::{Backend, BackendError, FlexibleGraph, Levels};

pub const HEAD_WIDTH: usize = 64;
/// The name of each graph's one output.
pub const OUTPUT: &str = "output";
const PINNED: &str = "the file's hash was checked";

pub struct Network<'a> {
    pub graph: Writer,
    tensors: SafeTensors<'a>,
    heads: usize,
    epsilon: f32,
}

impl<'a> Network<'a> {
    pub fn new(safetensors: &'a [u8], width: usize, epsilon: f32) -> Self {
        let tensors = SafeTensors::deserialize(safetensors).expect(PINNED);
        Self { graph: Writer::default(), tensors, heads: width / HEAD_WIDTH, epsilon }
    }

    fn tensor(&self, name: &str) -> (Vec<usize>, &'a [[u8; 4]]) {
        let tensor = self.tensors.tensor(name).expect(PINNED);
        (tensor.shape().into(), tensor.data().as_chunks().0)
    }

    pub fn weights(&mut self, name: &str) -> String {
        let (shape, values) = self.tensor(name);
        self.graph.floats(&shape, values.iter().copied().map(f32::from_le_bytes))
    }

    fn quantized(&self, name: &str) -> Levels {
        let (shape, values) = self.tensor(&format!("{name}.weight"));
        Levels::of(values, shape[1])
    }

    pub fn embedding(&mut self, indices: &str, name: &str) -> String {
        let Levels { levels, scales } = self.quantized(name);
        let table = self.graph.levels(&[scales.len(), levels.len() / scales.len()], levels);
        let scales = self.graph.floats(&[scales.len(), 1], scales);
        let [rows, scales] = [table, scales].map(|all| self.graph.node("Gather", &[&all, indices]));
        let rows = self.graph.node_with("Cast", &[&rows], Some(number("to", 1)));
        self.graph.node("Mul", &[&rows, &scales])
    }

    /// Adds the learnt positions of the frames in `x`, whose numbers are the input `positions`.
    pub fn placed(&mut self, x: &str, name: &str) -> String {
        let (table, indices) = (self.weights(name), self.graph.integer_input("positions"));
        let rows = self.graph.node("Gather", &[&table, &indices]);
        self.add(x, &rows)
    }

    pub fn linear(&mut self, x: &str, name: &str) -> String {
        let rounded = self.quantized(name);
        let columns = rounded.scales.len();
        let matrix =
            self.graph.levels(&[rounded.levels.len() / columns, columns], rounded.turned());
        let scales = self.graph.floats(&[columns], rounded.scales);
        let product = self.graph.integer_product(x, &matrix, &scales);
        let bias = format!("{name}.bias");
        if self.tensors.tensor(&bias).is_err() {
            return product;
        }
        let bias = self.weights(&bias);
        self.add(&product, &bias)
    }

    pub fn add(&mut self, one: &str, other: &str) -> String {
        self.graph.node("Add", &[one, other])
    }

    pub fn norm(&mut self, x: &str, name: &str) -> String {
        let [gain, bias] = ["weight", "bias"].map(|part| self.weights(&format!("{name}.{part}")));
        let epsilon = Some(float("epsilon", self.epsilon));
        self.graph.node_with("LayerNormalization", &[x, &gain, &bias], epsilon)
    }

    fn with_scalar(&mut self, operator: &str, x: &str, value: f32) -> String {
        let value = self.graph.floats(&[], [value]);
        self.graph.node(operator, &[x, &value])
    }

    /// In the form that both back ends fuse.
    pub fn gelu(&mut self, x: &str) -> String {
        let scaled = self.with_scalar("Div", x, std::f32::consts::SQRT_2);
        let error = self.graph.node("Erf", &[&scaled]);
        let gate = self.with_scalar("Add", &error, 1.0);
        let gated = self.graph.node("Mul", &[x, &gate]);
        self.with_scalar("Mul", &gated, 0.5)
    }

    pub fn feed_forward(&mut self, x: &str, [first, second]: [&str; 2]) -> String {
        let wide = self.linear(x, first);
        let wide = self.gelu(&wide);
        self.linear(&wide, second)
    }

    pub fn reshaped(&mut self, x: &str, shape: &[i64]) -> String {
        let shape = self.graph.numbers(shape);
        self.graph.node("Reshape", &[x, &shape])
    }

    pub fn transposed(&mut self, x: &str, order: &[i64]) -> String {
        self.graph.node_with("Transpose", &[x], Some(list("perm", order)))
    }

    fn by_head(&mut self, frames: &str, order: &[i64]) -> String {
        let split = self.reshaped(frames, &[-1, self.heads as i64, HEAD_WIDTH as i64]);
        self.transposed(&split, order)
    }

    /// Keys as `[head, value, frame]`, and values as `[head, frame, value]`.
    pub fn memory(&mut self, [keys, values]: &[String; 2]) -> [String; 2] {
        [self.by_head(keys, &[1, 2, 0]), self.by_head(values, &[1, 0, 2])]
    }

    /// What `queries` read from a [`memory`](Self::memory), and their weights by head.
    pub fn attention(&mut self, queries: &str, [keys, values]: &[String; 2]) -> [String; 2] {
        let queries = self.with_scalar("Mul", queries, (HEAD_WIDTH as f32).powf(-0.5));
        let queries = self.by_head(&queries, &[1, 0, 2]);
        let scores = self.graph.node("MatMul", &[&queries, keys]);
        let weights = self.graph.node("Softmax", &[&scores]);
        let read = self.graph.node("MatMul", &[&weights, values]);
        let read = self.transposed(&read, &[1, 0, 2]);
        [self.reshaped(&read, &[-1, (self.heads * HEAD_WIDTH) as i64]), weights]
    }

    /// `names` are the projections of the queries, keys, values and output.
    pub fn self_attention(&mut self, x: &str, names: [String; 4]) -> String {
        let [queries, keys, values] = [0, 1, 2].map(|part| self.linear(x, &names[part]));
        let memory = self.memory(&[keys, values]);
        let [read, _] = self.attention(&queries, &memory);
        self.linear(&read, &names[3])
    }

    /// A graph whose [`OUTPUT`] is all of `parts`, one after the other.
    pub fn load(
        mut self,
        parts: &[String],
        backend: Backend,
    ) -> Result<Box<dyn FlexibleGraph>, BackendError> {
        let flat: Vec<_> = parts.iter().map(|part| self.reshaped(part, &[-1])).collect();
        let flat: Vec<_> = flat.iter().map(String::as_str).collect();
        self.graph.node_with("Concat", &flat, Some(number("axis", 0)));
        self.graph.name_last(OUTPUT);
        backend.load_flexible(self.graph.finish([OUTPUT])?)
    }
}

/// Turns scores into probabilities.
pub fn softmax(scores: &[f32]) -> Vec<f32> {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    let odds: Vec<_> = scores.iter().map(|score| (score - top).exp()).collect();
    let sum: f32 = odds.iter().sum();
    odds.into_iter().map(|one| one / sum).collect()
}

pub fn argmax(values: &[f32]) -> usize {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
