//! Runs of nodes that become one instruction. Each gives the bits that its nodes would.

use std::collections::HashMap;

use rten_onnx::onnx::{DataType, NodeProto};

use super::floats::Arithmetic;
use super::node::Node;
use super::scope::Scope;
use super::view::{AXES, Place, View};

/// For each node in order: its operator, inputs and outputs, with a letter for each value.
type Pattern = &'static [(&'static str, &'static str, &'static str)];

const LINEAR: Pattern = &[
    ("DynamicQuantizeLinear", "x", "lsz"),
    ("MatMulInteger", "lwzo", "i"),
    ("Mul", "sc", "f"),
    ("Cast", "i", "j"),
    ("Mul", "jf", "p"),
    ("Add", "pb", "y"),
];
const GELU: Pattern = &[
    ("Div", "xr", "d"),
    ("Erf", "d", "e"),
    ("Add", "eo", "g"),
    ("Mul", "xg", "p"),
    ("Mul", "ph", "y"),
];
const FILTER: Pattern = &[("Mul", "xw", "p"), ("MatMul", "op", "y")];
const UPDATE: Pattern = &[("Mul", "ab", "p"), ("Add", "sp", "y")];

/// The name that each letter stands for.
struct Names<'a>([Option<&'a str>; 26]);

impl<'a> Names<'a> {
    /// `reads` counts each value's readers, and the graph's edge as one.
    fn of(pattern: Pattern, nodes: &'a [NodeProto], reads: &HashMap<&str, usize>) -> Option<Self> {
        let (mut names, nodes) = (Self([None; 26]), nodes.get(..pattern.len())?);
        for (&(kind, inputs, outputs), node) in pattern.iter().zip(nodes) {
            let sizes = (node.input.len(), node.output.len());
            (Node(node).kind() == kind && sizes == (inputs.len(), outputs.len())).then_some(())?;
            let letters = inputs.bytes().chain(outputs.bytes());
            for (letter, name) in letters.zip(node.input.iter().chain(&node.output)) {
                (names.0[usize::from(letter - b'a')].get_or_insert(name) == name).then_some(())?;
            }
        }
        let inputs = || pattern.iter().flat_map(|node| node.1.bytes());
        let is_private = |letter: u8| {
            reads.get(names.get(letter)) == Some(&inputs().filter(|&one| one == letter).count())
        };
        let mut inner = pattern[..pattern.len() - 1].iter().flat_map(|node| node.2.bytes());
        inner.all(is_private).then_some(names)
    }

    fn get(&self, letter: u8) -> &'a str {
        self.0[usize::from(letter - b'a')].unwrap_or_default()
    }
}

impl<'a> Scope<'a> {
    /// If `nodes` begin with such a run: how long it is, and what its last node gives.
    pub fn fuse(
        &mut self,
        nodes: &'a [NodeProto],
        reads: &HashMap<&str, usize>,
    ) -> Option<(usize, View)> {
        type Fuse<'a> = fn(&mut Scope<'a>, &Names<'a>, &'a [NodeProto]) -> Option<View>;
        let all: [(Pattern, Fuse<'a>); 4] = [
            (LINEAR, Self::linear),
            (GELU, Self::gelu),
            (FILTER, Self::filter),
            (UPDATE, Self::update),
        ];
        all.into_iter().find_map(|(pattern, fuse)| {
            Some((pattern.len(), fuse(self, &Names::of(pattern, nodes, reads)?, nodes)?))
        })
    }

    fn linear(&mut self, names: &Names<'a>, nodes: &'a [NodeProto]) -> Option<View> {
        (Node(&nodes[3]).number("to", 0) == i64::from(DataType::FLOAT.0)).then_some(())?;
        let mut matrix = self.matrix(Node(&nodes[1])).ok()?;
        let row = |letter| self.initializers.shaped(names.get(letter), &[matrix.columns]);
        let (scales, biases) = (row(b'c')?, row(b'b')?);
        matrix.rescale(&scales, &biases);
        let rows = self.floats(names.get(b'x')).ok()?;
        self.program.integer_product(rows, None, matrix).ok()
    }

    fn gelu(&mut self, names: &Names<'a>, _: &[NodeProto]) -> Option<View> {
        let is =
            |letter, value| self.initializers.shaped(names.get(letter), &[]) == Some(vec![value]);
        (is(b'r', std::f32::consts::SQRT_2) && is(b'o', 1.0) && is(b'h', 0.5)).then_some(())?;
        let view = self.floats(names.get(b'x')).ok()?;
        self.program.unary(Arithmetic::Gelu, view).ok()
    }

    fn filter(&mut self, names: &Names<'a>, _: &[NodeProto]) -> Option<View> {
        let rows = self.floats(names.get(b'x')).ok()?;
        let &[taps, width] = rows.shape() else { return None };
        let ones = self.initializers.shaped(names.get(b'o'), &[1, taps])?;
        ones.iter().all(|&one| one == 1.0).then_some(())?;
        let weights = self.floats_shaped(names.get(b'w'), rows.shape()).ok()?;
        self.program.shaped(Arithmetic::Filter, [rows, weights], &[1, width]).ok()
    }

    fn update(&mut self, names: &Names<'a>, _: &[NodeProto]) -> Option<View> {
        let state = *self.in_place.get(&[names.get(b's'), names.get(b'y')])?;
        let [a, b] = [b'a', b'b'].map(|letter| {
            let view = self.floats(names.get(letter)).ok()?;
            let is_apart = !matches!(view.place, Place::State(_)) && view.rank <= state.rank;
            view.broadcast(state.sizes).ok().filter(|_| is_apart)
        });
        let (a, b) = a.zip(b).filter(|(_, b)| b.strides[AXES - 1] == 1)?;
        (a.strides[AXES - 1] == 0).then(|| self.program.accumulate([a, b], state))
    }
}
