//! Writes ONNX graphs, for weights whose publishers give none that suits.

use std::cell::RefCell;

pub use rten_onnx::onnx::AttributeProto as Attribute;
use rten_onnx::onnx::{
    AttributeType, DataType, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto,
    TypeProto, TypeProtoTensor, ValueInfoProto,
};

use crate::graph::{BackendError, failed};

/// A graph in the making. Each value is known by the name that its method gives.
#[derive(Default)]
pub struct Writer(GraphProto);

/// An attribute that has no value yet.
pub fn attribute(name: &str, kind: AttributeType) -> Attribute {
    Attribute { name: Some(name.into()), r#type: Some(kind), ..Default::default() }
}

/// An attribute that is a whole number.
pub fn number(name: &str, value: i64) -> Attribute {
    Attribute { i: Some(value), ..attribute(name, AttributeType::INT) }
}

/// An attribute that is a float.
pub fn float(name: &str, value: f32) -> Attribute {
    Attribute { f: Some(value), ..attribute(name, AttributeType::FLOAT) }
}

/// An attribute that is a list of whole numbers.
pub fn list(name: &str, values: &[i64]) -> Attribute {
    Attribute { ints: values.into(), ..attribute(name, AttributeType::INTS) }
}

fn edge(name: &str, kind: DataType) -> ValueInfoProto {
    let tensor_type = Some(TypeProtoTensor { elem_type: Some(kind), shape: None });
    let r#type = Some(TypeProto { tensor_type, sequence: None });
    ValueInfoProto { name: Some(name.into()), r#type }
}

impl Writer {
    /// An input of floats, of any shape.
    pub fn input(&mut self, name: &str) -> String {
        self.0.input.push(edge(name, DataType::FLOAT));
        name.into()
    }

    /// An input of whole numbers, of any shape.
    pub fn integer_input(&mut self, name: &str) -> String {
        self.0.input.push(edge(name, DataType::INT64));
        name.into()
    }

    /// The file of a graph that gives these floats.
    pub fn finish<'a>(
        mut self,
        outputs: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<u8>, BackendError> {
        self.0.output = outputs.into_iter().map(|name| edge(name, DataType::FLOAT)).collect();
        let opset_import = vec![OperatorSetIdProto { domain: None, version: Some(17) }];
        let (ir_version, graph) = (Some(8), Some(self.0));
        let model = ModelProto { ir_version, graph, opset_import, ..Default::default() };
        model.write_buf().map_err(failed)
    }

    /// Gives the last node's output a name of the caller's, which no node may have used yet.
    pub fn name_last(&mut self, name: &str) {
        self.0.node.last_mut().expect("there is a node").output = vec![name.into()];
    }

    fn constant(&mut self, kind: DataType, shape: &[usize], bytes: Vec<u8>) -> String {
        let name = format!("constant{}", self.0.initializer.len());
        self.0.initializer.push(TensorProto {
            name: Some(name.clone()),
            dims: shape.iter().map(|&size| size as i64).collect(),
            data_type: Some(kind),
            raw_data: Some(RefCell::new(bytes)),
            ..Default::default()
        });
        name
    }

    /// A constant of floats.
    pub fn floats(&mut self, shape: &[usize], values: impl IntoIterator<Item = f32>) -> String {
        let bytes = values.into_iter().flat_map(f32::to_le_bytes).collect();
        self.constant(DataType::FLOAT, shape, bytes)
    }

    /// A constant of 8-bit weights.
    pub fn levels(&mut self, shape: &[usize], values: Vec<i8>) -> String {
        self.constant(DataType::INT8, shape, values.into_iter().map(i8::cast_unsigned).collect())
    }

    /// A constant list of whole numbers.
    pub fn numbers(&mut self, numbers: &[i64]) -> String {
        let bytes = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        self.constant(DataType::INT64, &[numbers.len()], bytes)
    }

    /// An operator with `N` outputs.
    pub fn several<const N: usize>(
        &mut self,
        kind: &str,
        inputs: &[&str],
        attributes: impl IntoIterator<Item = Attribute>,
    ) -> [String; N] {
        let outputs = std::array::from_fn(|index| format!("{}.{index}", self.0.node.len()));
        self.0.node.push(NodeProto {
            op_type: Some(kind.into()),
            input: inputs.iter().map(|&name| name.into()).collect(),
            output: outputs.to_vec(),
            attribute: attributes.into_iter().collect(),
            ..Default::default()
        });
        outputs
    }

    /// An operator with no attributes.
    pub fn node(&mut self, kind: &str, inputs: &[&str]) -> String {
        self.node_with(kind, inputs, None)
    }

    /// An operator with one output.
    pub fn node_with(
        &mut self,
        kind: &str,
        inputs: &[&str],
        with: impl IntoIterator<Item = Attribute>,
    ) -> String {
        let [output] = self.several(kind, inputs, with);
        output
    }

    /// The part of a value from `start` to `end` along one axis.
    pub fn slice(&mut self, name: &str, start: i64, end: i64, axis: i64) -> String {
        let [start, end, axis] = [start, end, axis].map(|number| self.numbers(&[number]));
        self.node("Slice", &[name, &start, &end, &axis])
    }

    /// A value times a matrix of [`levels`](Self::levels), whose columns have these `scales`.
    pub fn integer_product(&mut self, name: &str, matrix: &str, scales: &str) -> String {
        let [levels, scale, zero] = self.several("DynamicQuantizeLinear", &[name], None);
        let sums = self.node("MatMulInteger", &[&levels, matrix, &zero]);
        let sums = self.node_with("Cast", &[&sums], Some(number("to", 1)));
        let scales = self.node("Mul", &[&scale, scales]);
        self.node("Mul", &[&sums, &scales])
    }
}
