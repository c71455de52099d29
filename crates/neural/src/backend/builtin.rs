//! The pure-Rust back end.

use std::sync::Arc;

use rten::{ModelOptions, NodeId, RunOptions, ThreadPool, ValueView, op_registry};

use super::{BackendError, Graph, Port, Runner, Signature, failed};

pub struct Loaded {
    model: rten::Model,
    signature: Signature,
    input_ids: Vec<NodeId>,
    output_ids: Vec<NodeId>,
}

/// rten always runs in a pool, and its global one would spread a step over all cores.
pub fn on_one_thread() -> RunOptions {
    RunOptions::default().with_thread_pool(Some(Arc::new(ThreadPool::with_num_threads(1))))
}

impl Loaded {
    pub fn new(onnx: &[u8], signature: &Signature) -> Result<Self, BackendError> {
        // Only what the pack format allows, so that the rest is left out of the plugin.
        #[rustfmt::skip]
        let operators = op_registry!(
            Add, Cast, Concat, Div, DynamicQuantizeLinear, Erf, Identity, LayerNormalization, MatMul,
            MatMulInteger, Mul, Reshape, Sigmoid, Slice, Softmax, Split, Sqrt, Sub, Transpose,
            Unsqueeze
        );
        let model = ModelOptions::with_ops(operators).load(onnx.to_vec()).map_err(failed)?;
        let ids = |ports: &[Port]| -> Result<Vec<_>, _> {
            ports.iter().map(|port| model.node_id(&port.name).map_err(failed)).collect()
        };
        let (input_ids, output_ids) = (ids(&signature.inputs)?, ids(&signature.outputs)?);
        Ok(Self { model, signature: signature.clone(), input_ids, output_ids })
    }
}

impl Graph for Loaded {
    fn runner(self: Arc<Self>) -> Result<Box<dyn Runner>, BackendError> {
        let zeros = |ports: &[Port]| ports.iter().map(|port| vec![0.0; port.len()]).collect();
        Ok(Box::new(Tensors {
            inputs: zeros(&self.signature.inputs),
            outputs: zeros(&self.signature.outputs),
            options: on_one_thread(),
            graph: self,
        }))
    }
}

struct Tensors {
    graph: Arc<Loaded>,
    options: RunOptions,
    inputs: Vec<Vec<f32>>,
    outputs: Vec<Vec<f32>>,
}

impl Runner for Tensors {
    fn input(&mut self, index: usize) -> &mut [f32] {
        &mut self.inputs[index]
    }

    fn output(&mut self, index: usize) -> &mut [f32] {
        &mut self.outputs[index]
    }

    fn run(&mut self) -> Result<(), BackendError> {
        let Loaded { model, signature, input_ids, output_ids } = &*self.graph;
        let mut inputs = Vec::with_capacity(input_ids.len());
        for ((&id, port), values) in input_ids.iter().zip(&signature.inputs).zip(&self.inputs) {
            inputs.push((id, ValueView::from_shape(&port.shape, values).map_err(failed)?.into()));
        }
        let results = model.run(inputs, output_ids, Some(self.options.clone())).map_err(failed)?;
        for ((result, slot), port) in
            results.into_iter().zip(&mut self.outputs).zip(&signature.outputs)
        {
            let values = result.into_tensor::<f32>().map(|tensor| tensor.into_data());
            *slot = values
                .filter(|values| values.len() == port.len())
                .ok_or_else(|| failed(format!("{} is not {:?} floats", port.name, port.shape)))?;
        }
        Ok(())
    }

    fn exchange(&mut self, index: usize) {
        std::mem::swap(&mut self.outputs[index], &mut self.inputs[index]);
    }
}
