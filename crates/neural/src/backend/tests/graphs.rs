//! Small random graphs, with every operator and every kind of state that a live pack may have.

use std::cell::RefCell;

use fastrand::Rng;
use rten_onnx::onnx::*;

use crate::backend::{Port, Signature, State};

/// Its numbers stay near 1.
#[derive(Clone)]
struct Value {
    name: String,
    shape: Vec<usize>,
}

struct Writer {
    graph: GraphProto,
    signature: Signature,
    random: Rng,
}

fn number(name: &str, value: i64) -> AttributeProto {
    let (name, r#type) = (Some(name.into()), Some(AttributeType::INT));
    AttributeProto { name, r#type, i: Some(value), ..Default::default() }
}

fn floats(name: &str) -> ValueInfoProto {
    let tensor_type = Some(TypeProtoTensor { elem_type: Some(DataType::FLOAT), shape: None });
    let r#type = Some(TypeProto { tensor_type, sequence: None });
    ValueInfoProto { name: Some(name.into()), r#type }
}

/// An ONNX file, and what it takes and gives.
pub fn random_graph(seed: u64) -> (Vec<u8>, Signature) {
    let mut random = Rng::with_seed(seed);
    let shape = vec![random.usize(1..4), [3, 20, 64][random.usize(..3)]];
    let inputs = vec![Port { name: "input".into(), shape: shape.clone() }];
    let signature = Signature { inputs, outputs: Vec::new(), states: Vec::new() };
    let mut writer = Writer { graph: GraphProto::default(), signature, random };
    let mut values = vec![Value { name: "input".into(), shape }];
    for _ in 0..12 {
        let recent = values.len().saturating_sub(3)..values.len();
        let value = values[writer.random.usize(recent)].clone();
        values.push(writer.layer(value));
    }
    let Writer { mut graph, mut signature, .. } = writer;
    signature
        .outputs
        .extend(values.into_iter().skip(1).map(|Value { name, shape }| Port { name, shape }));
    let states = signature.states.iter().map(|state| state.input.as_str());
    graph.input = ["input"].into_iter().chain(states).map(floats).collect();
    graph.output = signature.output_names().map(|name| floats(name)).collect();
    let opset_import = vec![OperatorSetIdProto { domain: None, version: Some(17) }];
    let model =
        ModelProto { ir_version: Some(8), graph: Some(graph), opset_import, ..Default::default() };
    (model.write_buf().unwrap(), signature)
}

impl Writer {
    fn constant(&mut self, kind: DataType, shape: &[usize], bytes: Vec<u8>) -> String {
        let name = format!("constant{}", self.graph.initializer.len());
        self.graph.initializer.push(TensorProto {
            name: Some(name.clone()),
            dims: shape.iter().map(|&size| size as i64).collect(),
            data_type: Some(kind),
            raw_data: Some(RefCell::new(bytes)),
            ..Default::default()
        });
        name
    }

    fn weights(&mut self, shape: &[usize], largest: f32) -> String {
        let values = (0..shape.iter().product()).map(|_| largest * (2.0 * self.random.f32() - 1.0));
        let bytes = values.flat_map(f32::to_le_bytes).collect();
        self.constant(DataType::FLOAT, shape, bytes)
    }

    fn numbers(&mut self, numbers: &[i64]) -> String {
        let bytes = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        self.constant(DataType::INT64, &[numbers.len()], bytes)
    }

    fn several<const N: usize>(
        &mut self,
        kind: &str,
        inputs: &[&str],
        attribute: Option<AttributeProto>,
    ) -> [String; N] {
        let outputs = std::array::from_fn(|index| format!("{}.{index}", self.graph.node.len()));
        self.graph.node.push(NodeProto {
            op_type: Some(kind.into()),
            input: inputs.iter().map(|&name| name.into()).collect(),
            output: outputs.to_vec(),
            attribute: attribute.into_iter().collect(),
            ..Default::default()
        });
        outputs
    }

    fn node(&mut self, kind: &str, inputs: &[&str]) -> String {
        self.node_with(kind, inputs, None)
    }

    fn node_with(&mut self, kind: &str, inputs: &[&str], with: Option<AttributeProto>) -> String {
        let [output] = self.several(kind, inputs, with);
        output
    }

    fn slice(&mut self, name: &str, start: i64, end: i64, axis: i64) -> String {
        let [start, end, axis] = [start, end, axis].map(|number| self.numbers(&[number]));
        self.node("Slice", &[name, &start, &end, &axis])
    }

    /// `step` makes the next value from the last one. Gives both.
    fn state(
        &mut self,
        shape: &[usize],
        step: impl FnOnce(&mut Self, &str) -> String,
    ) -> [String; 2] {
        let input = format!("state{}", self.signature.states.len());
        let output = step(self, &input);
        let state = State { input: input.clone(), output: output.clone(), shape: shape.into() };
        self.signature.states.push(state);
        [input, output]
    }

    fn integer_product(&mut self, name: &str, depth: usize, columns: usize) -> String {
        let bytes =
            (0..depth * columns).map(|_| self.random.i8(-63..=63).cast_unsigned()).collect();
        let matrix = self.constant(DataType::INT8, &[depth, columns], bytes);
        let [levels, scale, zero] = self.several("DynamicQuantizeLinear", &[name], None);
        let sums = self.node("MatMulInteger", &[&levels, &matrix, &zero]);
        let sums = self.node_with("Cast", &[&sums], Some(number("to", 1)));
        let scales = self.weights(&[columns], 0.03 / (depth as f32).sqrt());
        let scales = self.node("Mul", &[&scale, &scales]);
        self.node("Mul", &[&sums, &scales])
    }

    fn layer(&mut self, Value { name, mut shape }: Value) -> Value {
        let (name, rank) = (name.as_str(), shape.len());
        let (axis, width) = (self.random.usize(..rank), shape[rank - 1]);
        let columns = [1, 5, 32, 48, 75, 128][self.random.usize(..6)];
        let name = match self.random.u8(..15) {
            0 => {
                let kind = self.random.choice(["Erf", "Sigmoid", "Softmax", "Identity"]).unwrap();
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
                let (f, r#type) = (Some(0.5), Some(AttributeType::FLOAT));
                let epsilon = AttributeProto { f, r#type, i: None, ..number("epsilon", 0) };
                self.node_with("LayerNormalization", &[name, &scale, &bias], Some(epsilon))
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
            _ => {
                let mut order: Vec<_> = (0..rank).collect();
                self.random.shuffle(&mut order);
                shape = order.iter().map(|&from| shape[from]).collect();
                self.transposed(name, &order)
            }
        };
        Value { name, shape }
    }

    fn transposed(&mut self, name: &str, order: &[usize]) -> String {
        let (ints, r#type) =
            (order.iter().map(|&axis| axis as i64).collect(), Some(AttributeType::INTS));
        let order = AttributeProto { ints, r#type, i: None, ..number("perm", 0) };
        self.node_with("Transpose", &[name], Some(order))
    }
}
