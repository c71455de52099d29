//! The built-in back end for graphs whose time goes to large products.

use std::sync::Arc;

use rten::{Model, ModelOptions, RunOptions, ThreadPool, ValueView, op_registry};

use crate::framing;
use crate::graph::{BackendError, FlexibleGraph, Input, Values, failed};

pub fn load(onnx: Vec<u8>) -> Result<Model, BackendError> {
    framing::check(&onnx)?;
    #[rustfmt::skip]
    let operators = op_registry!(
        Abs, Add, Cast, Concat, ConstantOfShape, Conv, ConvTranspose, Div, DynamicQuantizeLinear,
        Equal, Erf, Gather, Gemm, If, InstanceNormalization, LSTM, LayerNormalization, LeakyRelu,
        Log, LogSoftmax, MatMul, MatMulInteger, MaxPool, Mul, Pow, ReduceMax, ReduceMean, Reshape,
        Shape, Sigmoid, Slice, Softmax, Split, Sqrt, Squeeze, Sub, Tanh, TopK, Transpose, Unsqueeze
    );
    ModelOptions::with_ops(operators).prepack_weights(true).load(onnx).map_err(failed)
}

/// rten always runs in a pool, and its global one would spread a run over all cores.
fn on_one_thread() -> RunOptions {
    RunOptions::default().with_thread_pool(Some(Arc::new(ThreadPool::with_num_threads(1))))
}

impl FlexibleGraph for Model {
    fn run_unchecked(
        &self,
        inputs: &[Input],
        output: &str,
        _: &[usize],
    ) -> Result<Vec<f32>, BackendError> {
        let mut views = Vec::new();
        for &Input { name, shape, values } in inputs {
            let view = match values {
                Values::Floats(values) => ValueView::from_shape(shape, values).map_err(failed)?,
                Values::Integers(values) => ValueView::from_shape(shape, values).map_err(failed)?,
                Values::Levels(values) => ValueView::from_shape(shape, values).map_err(failed)?,
            };
            views.push((self.node_id(name).map_err(failed)?, view.into()));
        }
        let output = [self.node_id(output).map_err(failed)?];
        let mut results = self.run(views, &output, Some(on_one_thread())).map_err(failed)?;
        let tensor = results.pop().and_then(|result| result.into_tensor::<f32>());
        Ok(tensor.map(|tensor| tensor.into_data()).unwrap_or_default())
    }
}
