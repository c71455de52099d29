//! Small random graphs, with every operator and every kind of state that a live pack may have.

use fastrand::Rng;

use super::writer::{Writer, float, list, number, text, texts};
use crate::Signature;

/// Its numbers stay near 1.
#[derive(Clone)]
struct Value {
    name: String,
    shape: Vec<usize>,
}

/// An ONNX file, and what it takes and gives. Half are short, so that rounding hides no fault.
pub fn random_graph(seed: u64) -> (Vec<u8>, Signature) {
    let mut random = Rng::with_seed(seed);
    let shape = vec![random.usize(1..4), [3, 20, 64][random.usize(..3)]];
    let mut writer = Writer::new(random.u64(..), &shape);
    let mut values = vec![Value { name: "input".into(), shape }];
    for _ in 0..if seed.is_multiple_of(2) { 12 } else { 3 } {
        let recent = values.len().saturating_sub(3)..values.len();
        let value = writer.layer(values[random.usize(recent)].clone());
        writer.output(&value.name, &value.shape);
        values.push(value);
    }
    writer.finish()
}

impl Writer {
    fn layer(&mut self, Value { name, mut shape }: Value) -> Value {
        let (name, rank) = (name.as_str(), shape.len());
        let (axis, width) = (self.random.usize(..rank), shape[rank - 1]);
        let columns = [1, 5, 32, 48, 75, 128][self.random.usize(..6)];
        let name = match self.random.u8(..27) {
            0 => {
                let kinds = ["Erf", "Sigmoid", "Softmax", "Identity", "Tanh", "Relu"];
                let kind = self.random.choice(kinds).unwrap();
                self.node(kind, &[name])
            }
            1 => {
                let positive = self.node("Sigmoid", &[name]);
                let root = self.node("Sqrt", &[&positive]);
                self.node("Div", &[&positive, &root])
            }
            2 => {
                let mut other = shape.clone();
                other[axis] = 1;
                let dropped = self.random.usize(..=rank);
                let other = self.weights(&other[dropped..], 1.0);
                let mut pair = [name, &other];
                self.random.shuffle(&mut pair);
                let kind = self.random.choice(["Add", "Sub", "Mul"]).unwrap();
                self.node(kind, &pair)
            }
            3 => {
                let [scale, bias] = [(); 2].map(|()| self.weights(&[width], 1.0));
                self.node_with(
                    "LayerNormalization",
                    &[name, &scale, &bias],
                    [float("epsilon", 0.5)],
                )
            }
            4 => {
                shape[rank - 1] = columns;
                let matrix = self.weights(&[width, columns], (width as f32).sqrt().recip());
                self.node("MatMul", &[name, &matrix])
            }
            5 => {
                shape[rank - 1] = columns;
                self.integer_product(name, width, columns)
            }
            6 if shape[rank - 2] < 80 => {
                let mut order: Vec<_> = (0..rank).collect();
                order.swap(rank - 1, rank - 2);
                let turned = self.transposed(name, &order);
                shape[rank - 1] = shape[rank - 2];
                let product = self.node("MatMul", &[name, &turned]);
                let scale = self.weights(&[], 1.0 / width as f32);
                self.node("Mul", &[&product, &scale])
            }
            7 if rank < 4 => {
                shape.insert(axis, 1);
                let axes = self.numbers(&[axis as i64 - rank as i64 - 1]);
                self.node("Unsqueeze", &[name, &axes])
            }
            8 => {
                shape = vec![shape[0], shape[1..].iter().product()];
                let sizes = self.numbers(&[0, -1]);
                self.node("Reshape", &[name, &sizes])
            }
            9 if shape[axis] > 2 => {
                let sizes = self.numbers(&[1, shape[axis] as i64 - 1]);
                let along = || Some(number("axis", axis as i64));
                let [first, rest] = self.several("Split", &[name, &sizes], along());
                self.node_with("Concat", &[&rest, &first], along())
            }
            10 if shape[axis] > 2 => {
                shape[axis] -= 2;
                self.slice(name, 1, -1, axis as i64)
            }
            11 => {
                let [old, _] = self.state(&shape, |writer, _| writer.node("Erf", &[name]));
                self.node("Add", &[&old, name])
            }
            12 if shape.iter().product::<usize>() < 500 => {
                let newest = shape[axis] as i64;
                shape[axis] += self.random.usize(1..5);
                let [_, window] = self.state(&shape, |writer, old| {
                    let kept = writer.slice(old, newest, i64::MAX, axis as i64);
                    writer.node_with("Concat", &[&kept, name], Some(number("axis", axis as i64)))
                });
                self.node("Identity", &[&window])
            }
            // A product inside a loop, which steps cannot do together.
            13 => {
                let [_, next] = self.state(&shape, |writer, old| {
                    let product = writer.integer_product(old, width, width);
                    let sum = writer.node("Add", &[&product, name]);
                    writer.node("Sigmoid", &[&sum])
                });
                self.node("Erf", &[&next])
            }
            14 => return self.codebook(columns),
            15..=17 if shape.iter().product::<usize>() < 2000 => {
                return self.convolution(name, &shape);
            }
            18 | 19 if shape.iter().product::<usize>() < 2000 && shape[0] <= 256 => {
                return self.recurrent(name, &shape);
            }
            20..=24 => return self.fusable(name, shape, columns),
            _ => {
                let mut order: Vec<_> = (0..rank).collect();
                self.random.shuffle(&mut order);
                shape = order.iter().map(|&from| shape[from]).collect();
                self.transposed(name, &order)
            }
        };
        Value { name, shape }
    }

    /// Runs of nodes as packs have them. Some have a part that another reader keeps from fusing.
    fn fusable(&mut self, x: &str, mut shape: Vec<usize>, columns: usize) -> Value {
        let (rank, width) = (shape.len(), shape[shape.len() - 1]);
        let (part, part_shape, name) = match self.random.u8(..4) {
            0 => {
                let weights = (0..width * columns).map(|_| self.random.i8(-63..=63)).collect();
                let [matrix, none] =
                    [self.levels(&[width, columns], weights), self.levels(&[], vec![0])];
                let scales = self.weights(&[columns], 0.03 / (width as f32).sqrt());
                let [levels, scale, zero] = self.several("DynamicQuantizeLinear", &[x], None);
                let sums = self.node("MatMulInteger", &[&levels, &matrix, &zero, &none]);
                let scales = self.node("Mul", &[&scale, &scales]);
                let sums = self.node_with("Cast", &[&sums], Some(number("to", 1)));
                let (product, bias) =
                    (self.node("Mul", &[&sums, &scales]), self.weights(&[columns], 1.0));
                shape[rank - 1] = columns;
                (product.clone(), shape.clone(), self.node("Add", &[&product, &bias]))
            }
            1 if rank == 2 => {
                let (taps, weights) = (shape[0], self.weights(&shape, 1.0 / shape[0] as f32));
                let factor = [1.0, 1.0, 0.5][self.random.usize(..3)];
                let ones = self.floats(&[1, taps], vec![factor; taps]);
                let product = self.node("Mul", &[x, &weights]);
                let sums = self.node("MatMul", &[&ones, &product]);
                (product, std::mem::replace(&mut shape, vec![1, width]), sums)
            }
            2 => {
                let (old, rate) = (self.state_input(&shape), self.floats(&[], [0.3]));
                let error = self.node("Sub", &[x, &old]);
                let change = self.node("Mul", &[&rate, &error]);
                let next = self.node("Add", &[&old, &change]);
                self.state_output(&old, &next);
                let later = if self.random.bool() { x } else { &old };
                (change, shape.clone(), self.node("Sub", &[&next, later]))
            }
            _ => {
                let [root, one, half] =
                    [2f32.sqrt(), 1.0, 0.5].map(|value| self.floats(&[], [value]));
                let scaled = self.node("Div", &[x, &root]);
                let error = self.node("Erf", &[&scaled]);
                let gate = self.node("Add", &[&error, &one]);
                let gated = self.node("Mul", &[x, &gate]);
                (gate, shape.clone(), self.node("Mul", &[&gated, &half]))
            }
        };
        if self.random.u8(..4) == 0 {
            self.output(&part, &part_shape);
        }
        Value { name, shape }
    }

    fn transposed(&mut self, name: &str, order: &[usize]) -> String {
        let order: Vec<_> = order.iter().map(|&axis| axis as i64).collect();
        self.node_with("Transpose", &[name], [list("perm", &order)])
    }

    fn reshaped(&mut self, name: &str, shape: &[usize]) -> String {
        let sizes = self.numbers(&shape.iter().map(|&size| size as i64).collect::<Vec<_>>());
        self.node("Reshape", &[name, &sizes])
    }

    /// With three axes, which it keeps as they lie if it has them.
    fn three_axes(&mut self, name: &str, shape: &[usize]) -> (String, [usize; 3]) {
        let three = match *shape {
            [a, b, c] => return (name.into(), [a, b, c]),
            [a, b] => [1, a, b],
            _ => [shape[0], shape[1] * shape[2], shape[3]],
        };
        (self.reshaped(name, &three), three)
    }

    /// Its scores come from the input, since an earlier layer's rounding could change the winner.
    fn codebook(&mut self, columns: usize) -> Value {
        let [rows, width] = self.signature.inputs[0].shape[..] else { unreachable!() };
        let (scores, rows, choices) = match self.random.u8(..3) {
            0 => (self.integer_product("input", width, columns), rows, columns),
            1 => (self.transposed("input", &[1, 0]), width, rows),
            // These often tie.
            _ => (self.node("Relu", &["input"]), rows, width),
        };
        let (keeps, axis) = (self.random.bool(), if self.random.bool() { 1 } else { -1 });
        let attributes = [number("axis", axis), number("keepdims", keeps.into())];
        let indices = self.node_with("ArgMax", &[&scores], attributes);
        let row: &[usize] = [&[5][..], &[64], &[2, 3]][self.random.usize(..3)];
        let table = [&[choices + self.random.usize(..2)], row].concat();
        let table = self.weights(&table, 1.0);
        let shape = [&[rows, 1][..1 + usize::from(keeps)], row].concat();
        Value { name: self.node("Gather", &[&table, &indices]), shape }
    }

    fn convolution(&mut self, name: &str, shape: &[usize]) -> Value {
        let (mut name, [batch, mut channels, mut len]) = self.three_axes(name, shape);
        if self.random.bool() {
            (name, channels, len) = (self.transposed(&name, &[0, 2, 1]), len, channels);
        }
        let [taps, stride, dilation] = [5, 4, 4].map(|end| self.random.usize(1..end));
        let past = (taps - 1) * dilation;
        if past > 0 && (past >= len || self.random.bool()) {
            [_, name] = self.state(&[batch, channels, past + len], |writer, old| {
                let kept = writer.slice(old, len as i64, i64::MAX, 2);
                writer.node_with("Concat", &[&kept, &name], [number("axis", 2)])
            });
            len += past;
        }
        let divisors: Vec<_> = (1..=channels).filter(|&n| channels.is_multiple_of(n)).collect();
        let groups = [1, channels, self.random.choice(divisors).unwrap()][self.random.usize(..3)];
        let (filters, depth) = (groups * self.random.usize(1..3), channels / groups);
        let weights = self.weights(&[filters, depth, taps], ((depth * taps) as f32).sqrt().recip());
        let bias = self.weights(&[filters], 1.0);
        let attributes = [
            number("group", groups as i64),
            list("strides", &[stride as i64]),
            list("dilations", &[dilation as i64]),
            list("kernel_shape", &[taps as i64]),
            list("pads", &[0, 0]),
        ];
        let is_stated = [groups > 1, stride > 1, dilation > 1, false, false]
            .map(|is_needed| is_needed || self.random.bool());
        let attributes = attributes.into_iter().zip(is_stated).filter(|one| one.1).map(|one| one.0);
        let inputs = &[&name[..], &weights, &bias][..self.random.usize(2..=3)];
        let shape = vec![batch, filters, (len - past - 1) / stride + 1];
        Value { name: self.node_with("Conv", inputs, attributes), shape }
    }

    fn recurrent(&mut self, name: &str, shape: &[usize]) -> Value {
        let (mut name, [mut times, mut batch, width]) = self.three_axes(name, shape);
        if batch < 8 && self.random.bool() {
            (name, times, batch) = (self.transposed(&name, &[1, 0, 2]), batch, times);
        }
        let (is_lstm, size) = (self.random.bool(), [1, 2, 5, 32][self.random.usize(..4)]);
        let gates = size * if is_lstm { 4 } else { 3 };
        let [from_input, from_hidden] = [width, size]
            .map(|depth| self.weights(&[1, gates, depth], (depth as f32).sqrt().recip()));
        let bias = if self.random.bool() { self.weights(&[1, 2 * gates], 1.0) } else { "".into() };
        let mut attributes = vec![number("hidden_size", size as i64)];
        if self.random.bool() {
            let activations = &["Sigmoid", "Tanh", "Tanh"][..2 + usize::from(is_lstm)];
            attributes.extend([text("direction", "forward"), texts("activations", activations)]);
        }
        let count = if self.random.u8(..4) == 0 { 0 } else { 1 + usize::from(is_lstm) };
        let states: Vec<_> = (0..count).map(|_| self.state_input(&[1, batch, size])).collect();
        let mut inputs = vec![&name[..], &from_input, &from_hidden, &bias, ""];
        inputs.extend(states.iter().map(String::as_str));
        let outputs = if is_lstm {
            self.several::<3>("LSTM", &inputs, attributes).to_vec()
        } else {
            attributes.push(number("linear_before_reset", self.random.i64(0..2)));
            self.several::<2>("GRU", &inputs, attributes).to_vec()
        };
        states.iter().zip(&outputs[1..]).for_each(|(old, next)| self.state_output(old, next));
        Value { name: outputs[0].clone(), shape: vec![times, 1, batch, size] }
    }
}
