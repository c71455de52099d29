//! Runs a BERT graph, whose inputs are whole numbers and of any length, on either back end.

use ort::session::Session;
use ort::value::Tensor;
use rten::{ModelOptions, RunOptions, ValueView, op_registry};

use super::{Backend, BackendError, builtin, failed, onnxruntime};

const INPUTS: [&str; 3] = ["input_ids", "attention_mask", "token_type_ids"];
const OUTPUT: &str = "last_hidden_state";

pub enum TokenGraph {
    Builtin(Box<rten::Model>, RunOptions),
    OnnxRuntime(Session),
}

impl TokenGraph {
    pub fn load(backend: Backend, onnx: Vec<u8>) -> Result<Self, BackendError> {
        if let Backend::OnnxRuntime(library) = backend {
            return onnxruntime::session(library, &onnx).map(Self::OnnxRuntime).map_err(failed);
        }
        #[rustfmt::skip]
        let operators = op_registry!(
            Add, Cast, Concat, Div, Erf, Gather, MatMul, Mul, Pow, ReduceMean, Reshape, Shape, Slice,
            Softmax, Sqrt, Sub, Transpose, Unsqueeze
        );
        let model = ModelOptions::with_ops(operators).prepack_weights(true).load(onnx);
        Ok(Self::Builtin(model.map_err(failed)?.into(), builtin::on_one_thread()))
    }

    /// Gives a row for each token, one after another.
    pub fn run(&mut self, tokens: &[i32]) -> Result<Vec<f32>, BackendError> {
        let shape = [1, tokens.len()];
        let columns = [tokens.to_vec(), vec![1; tokens.len()], vec![0; tokens.len()]];
        let named = INPUTS.into_iter().zip(&columns);
        match self {
            Self::Builtin(model, options) => {
                let mut inputs = Vec::new();
                for (name, column) in named {
                    let view = ValueView::from_shape(shape, column).map_err(failed)?;
                    inputs.push((model.node_id(name).map_err(failed)?, view.into()));
                }
                let output = [model.node_id(OUTPUT).map_err(failed)?];
                let mut results =
                    model.run(inputs, &output, Some(options.clone())).map_err(failed)?;
                let rows = results.pop().and_then(|rows| rows.into_tensor::<f32>());
                rows.map(|rows| rows.into_data()).ok_or_else(|| failed("the output is not floats"))
            }
            Self::OnnxRuntime(session) => {
                let mut inputs = Vec::new();
                for (name, column) in named {
                    let wide: Vec<_> = column.iter().copied().map(i64::from).collect();
                    inputs.push((name, Tensor::from_array((shape, wide)).map_err(failed)?));
                }
                let results = session.run(inputs).map_err(failed)?;
                Ok(results[OUTPUT].try_extract_tensor::<f32>().map_err(failed)?.1.to_vec())
            }
        }
    }
}
