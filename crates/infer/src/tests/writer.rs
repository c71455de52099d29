//! Writes small random graphs with states, whose one input is named "input".

use std::ops::{Deref, DerefMut};

use fastrand::Rng;
use rten_onnx::onnx::{AttributeProto, AttributeType};

use crate::writer::{self, attribute};
pub use crate::writer::{float, list, number};
use crate::{Port, Signature, State};

pub struct Writer {
    graph: writer::Writer,
    pub signature: Signature,
    pub random: Rng,
}

impl Deref for Writer {
    type Target = writer::Writer;

    fn deref(&self) -> &Self::Target {
        &self.graph
    }
}

impl DerefMut for Writer {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.graph
    }
}

pub fn text(name: &str, value: &str) -> AttributeProto {
    AttributeProto { s: Some(value.into()), ..attribute(name, AttributeType::STRING) }
}

pub fn texts(name: &str, values: &[&str]) -> AttributeProto {
    let strings = values.iter().map(|&value| value.into()).collect();
    AttributeProto { strings, ..attribute(name, AttributeType::STRINGS) }
}

impl Writer {
    pub fn new(seed: u64, shape: &[usize]) -> Self {
        let inputs = vec![Port { name: "input".into(), shape: shape.into() }];
        let signature = Signature { inputs, outputs: Vec::new(), states: Vec::new() };
        Self { graph: Default::default(), signature, random: Rng::with_seed(seed) }
    }

    pub fn output(&mut self, name: &str, shape: &[usize]) {
        self.signature.outputs.push(Port { name: name.into(), shape: shape.into() });
    }

    /// An ONNX file, and what it takes and gives.
    pub fn finish(self) -> (Vec<u8>, Signature) {
        let Self { mut graph, signature, .. } = self;
        let states = signature.states.iter().map(|state| state.input.as_str());
        ["input"].into_iter().chain(states).for_each(|name| drop(graph.input(name)));
        (graph.finish(signature.output_names().map(String::as_str)).unwrap(), signature)
    }

    pub fn weights(&mut self, shape: &[usize], largest: f32) -> String {
        let mut random = self.random.fork();
        self.floats(
            shape,
            (0..shape.iter().product()).map(|_| largest * (2.0 * random.f32() - 1.0)),
        )
    }

    pub fn state_input(&mut self, shape: &[usize]) -> String {
        let input = format!("state{}", self.signature.states.len());
        let state = State { input: input.clone(), output: String::new(), shape: shape.into() };
        self.signature.states.push(state);
        input
    }

    pub fn state_output(&mut self, input: &str, output: &str) {
        let state = self.signature.states.iter_mut().find(|state| state.input == input);
        state.unwrap().output = output.into();
    }

    /// `step` makes the next value from the last one. Gives both.
    pub fn state(
        &mut self,
        shape: &[usize],
        step: impl FnOnce(&mut Self, &str) -> String,
    ) -> [String; 2] {
        let input = self.state_input(shape);
        let output = step(self, &input);
        self.state_output(&input, &output);
        [input, output]
    }

    pub fn integer_product(&mut self, name: &str, depth: usize, columns: usize) -> String {
        let levels = (0..depth * columns).map(|_| self.random.i8(-63..=63)).collect();
        let matrix = self.levels(&[depth, columns], levels);
        let scales = self.weights(&[columns], 0.03 / (depth as f32).sqrt());
        self.graph.integer_product(name, &matrix, &scales)
    }
}
