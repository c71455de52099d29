//! The built-in back end against ONNX Runtime, and against damage.

mod graphs;
mod limits;
mod writer;

use std::time::Duration;

use speech_privacy_fuzz::{fuzz, seeds};

use self::graphs::random_graph;
use super::{Backend, BackendChoice, Runner, Signature, Step};

const STEPS: usize = 14;

fn has(onnx: &[u8], operator: &str) -> bool {
    // A node's `op_type`.
    let field = [&[0x22, operator.len() as u8], operator.as_bytes()].concat();
    onnx.windows(field.len()).any(|bytes| bytes == field)
}

fn random_steps(signature: &Signature) -> Vec<Step> {
    let (mut steps, mut random) =
        (vec![signature.blank_step(); STEPS], fastrand::Rng::with_seed(1));
    let values = steps.iter_mut().flat_map(|step| &mut step.inputs).flatten();
    values.for_each(|value| *value = 2.0 * random.f32() - 1.0);
    steps
}

fn outputs(runner: &mut dyn Runner, signature: &Signature, batch: usize) -> Vec<f32> {
    let mut steps = random_steps(signature);
    steps.chunks_mut(batch).for_each(|batch| runner.run(batch).unwrap());
    steps.into_iter().flat_map(|step| step.outputs).flatten().collect()
}

#[test]
fn random_graphs_give_what_onnx_runtime_gives() {
    let reference = BackendChoice::OnnxRuntime.resolve(None, &mut Vec::new()).unwrap();
    for seed in seeds(300) {
        let (onnx, signature) = random_graph(seed);
        let [ours, theirs] = [Backend::Builtin, reference].map(|backend| {
            let mut runner = backend.load(&onnx, &signature).unwrap().runner().unwrap();
            outputs(&mut *runner, &signature, 1)
        });
        // A value that lies between two levels may be rounded either way.
        let is_rounded = has(&onnx, "DynamicQuantizeLinear");
        let tolerance = if is_rounded { 0.03 } else { 1e-4 };
        let names = signature.outputs.iter().flat_map(|port| vec![&port.name; port.len()]);
        for ((ours, theirs), name) in ours.into_iter().zip(theirs).zip(names.cycle()) {
            assert!(
                (ours - theirs).abs() < tolerance,
                "seed {seed}, {name}: {ours} is not {theirs}"
            );
        }
    }
}

#[test]
fn neither_batches_nor_wiping_change_a_bit() {
    for seed in seeds(300) {
        let (onnx, signature) = random_graph(seed);
        let mut runner = Backend::Builtin.load(&onnx, &signature).unwrap().runner().unwrap();
        let expected = outputs(&mut *runner, &signature, 1);
        for batch in [2, 5, STEPS] {
            runner.wipe(&|_| false);
            assert!(outputs(&mut *runner, &signature, batch) == expected, "seed {seed}, {batch}");
        }
    }
}

#[test]
fn streams_that_share_batches_give_what_each_gives_alone() {
    for seed in seeds(40) {
        let (onnx, signature) = random_graph(seed);
        let graph = Backend::Builtin.load(&onnx, &signature).unwrap();
        // Each has its own input and batch. One is all NaN, and one stops early.
        let run = |stream: usize, wait| {
            let (mut runner, mut steps) =
                (graph.clone().runner().unwrap(), random_steps(&signature));
            let gain = if stream == 3 { f32::NAN } else { stream as f32 / 10.0 };
            steps.iter_mut().flat_map(|step| &mut step.inputs).flatten().for_each(|x| *x *= gain);
            steps.truncate(if stream == 5 { 2 } else { STEPS });
            runner.wait_for_others(wait);
            steps.chunks_mut(1 + stream % 3).for_each(|batch| runner.run(batch).unwrap());
            steps.into_iter().flat_map(|step| step.outputs).flatten().collect::<Vec<_>>()
        };
        std::thread::scope(|scope| {
            for stream in 0..10 {
                scope.spawn(move || {
                    let [shared, alone] = [10, 0].map(|ms| run(stream, Duration::from_millis(ms)));
                    assert!(stream == 3 || shared == alone, "seed {seed}, stream {stream}");
                });
            }
        });
    }
}

#[test]
fn a_damaged_graph_is_refused_or_runs() {
    let small = |operator| {
        let graphs = (0..).map(random_graph);
        graphs.filter(move |(onnx, _)| onnx.len() < 2500 && has(onnx, operator)).take(2)
    };
    let operators = [
        "MatMul",
        "MatMulInteger",
        "LayerNormalization",
        "Split",
        "Slice",
        "Unsqueeze",
        "Gather",
        "Conv",
        "GRU",
        "LSTM",
        "Tanh",
        "Relu",
    ];
    for (onnx, signature) in operators.into_iter().flat_map(small) {
        fuzz(&[onnx], 1000, |onnx| {
            let graph = Backend::Builtin.load(onnx, &signature);
            graph.and_then(|graph| graph.runner()?.run(&mut random_steps(&signature)[..2])).is_ok()
        });
    }
}
