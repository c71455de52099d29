//! From an ONNX graph to a program: names become views, and states stay in place between steps.

use std::collections::HashMap;

use rten_onnx::onnx::{GraphProto, NodeProto};

use super::initializers::Initializers;
use super::node::Node;
use super::program::Program;
use super::scope::{Kind, Scope};
use super::view::{AXES, View};
use crate::graph::{Port, Signature, State};

pub fn compile(graph: &GraphProto, signature: &Signature) -> Result<Program, String> {
    let mut scope = Scope {
        program: Program::default(),
        initializers: Initializers::new(&graph.initializer),
        values: HashMap::new(),
        unread: HashMap::new(),
        windows: HashMap::new(),
        in_place: HashMap::new(),
    };
    for Port { name, shape } in &signature.inputs {
        let view = scope.program.temporary(shape)?;
        scope.program.inputs.push(view);
        scope.values.insert(name, (view, Kind::Floats));
    }
    let mut reads: HashMap<&str, usize> = HashMap::new();
    let names = graph.node.iter().flat_map(|node| &node.input).chain(signature.output_names());
    names.for_each(|name| *reads.entry(name).or_default() += 1);
    let only_reader = |name: &String, kind: &str| {
        let node = graph.node.iter().find(|node| node.input.contains(name))?;
        node.output.first().filter(|_| reads[name.as_str()] == 1 && Node(node).kind() == kind)
    };
    let mut unwritten = HashMap::new();
    for state in &signature.states {
        let view = scope.program.state(&state.shape)?;
        let joined = only_reader(&state.input, "Slice").and_then(|to| only_reader(to, "Concat"));
        if joined == Some(&state.output) {
            scope.windows.insert(&state.output, view);
            scope.values.insert(&state.input, (view, Kind::Floats));
        } else if can_stay(state, &graph.node, &reads) {
            scope.in_place.insert([&state.input, &state.output], view);
            scope.values.insert(&state.input, (view, Kind::Floats));
        } else {
            scope.unread.insert(&state.input, view);
        }
        unwritten.insert(state.output.as_str(), (state.input.as_str(), view));
    }
    let mut rest = &graph.node[..];
    while !rest.is_empty() {
        let fused = scope.fuse(rest, &reads);
        let node;
        (node, rest) = rest[fused.map_or(0, |(len, _)| len - 1)..].split_first().expect("it fits");
        let in_context = |fault| format!("{:?} cannot be run: {fault}", Node(node).kind());
        match fused {
            Some((_, view)) => _ = scope.values.insert(&node.output[0], (view, Kind::Floats)),
            None => scope.add_node(Node(node)).map_err(in_context)?,
        }
        for name in &node.output {
            if let Some((input, state)) = unwritten.remove(name.as_str()) {
                scope.store(name, input, state).map_err(|fault| format!("{name:?}: {fault}"))?;
            }
        }
    }
    if let Some(name) = unwritten.keys().min() {
        return Err(format!("nothing gives {name:?}"));
    }
    signature.outputs.iter().try_for_each(|port| scope.add_output(port))?;
    scope.program.arrange().map(|()| scope.program)
}

/// Whether a state needs no copy: its readers keep no view of it, and are done when it is written.
/// An integer product between them would no longer serve several steps at once.
fn can_stay(state: &State, nodes: &[NodeProto], reads: &HashMap<&str, usize>) -> bool {
    let first = nodes.iter().position(|node| node.input.contains(&state.input));
    let last = nodes.iter().position(|node| node.output.contains(&state.output));
    let Some(span) = first.zip(last).and_then(|(first, last)| nodes.get(first..=last)) else {
        return false;
    };
    let kind = |node| Node(node).kind();
    let readers = span.iter().filter(|node| matches!(kind(node), "Add" | "Sub" | "MatMul"));
    let count = readers.flat_map(|node| &node.input).filter(|&name| *name == state.input).count();
    count == reads[state.input.as_str()] && span.iter().all(|node| kind(node) != "MatMulInteger")
}

impl<'a> Scope<'a> {
    fn add_node(&mut self, node: Node<'a>) -> Result<(), String> {
        let views = self.operator(node)?;
        for (index, (name, view)) in node.0.output.iter().zip(views).enumerate() {
            let kind = match (node.kind(), index) {
                ("DynamicQuantizeLinear", 0 | 2) => Kind::Levels,
                ("MatMulInteger", _) => Kind::Sums,
                ("ArgMax", _) => Kind::Indices(self.floats(node.input(0)?)?.sizes[AXES - 1]),
                _ => Kind::Floats,
            };
            self.values.insert(name, (view, kind));
        }
        Ok(())
    }

    fn store(&mut self, next: &'a str, input: &'a str, state: View) -> Result<(), String> {
        // Later nodes may still want the old value.
        self.floats(input)?;
        let next = self.floats(next)?;
        if next == state { Ok(()) } else { self.program.copy(next, state) }
    }

    fn add_output(&mut self, Port { name, shape }: &'a Port) -> Result<(), String> {
        let (view, output) = (self.floats(name)?, self.program.temporary(shape)?);
        self.program.outputs.push(output);
        self.program.copy(view, output).map_err(|fault| format!("{name:?}: {fault}"))
    }
}
