//! Runs a graph whose inputs are of any length, on either back end, from any number of threads.

use std::ffi::CString;
use std::sync::Arc;

use ort::AsPointer;
use ort::session::Session;
use ort::value::{Tensor, TensorRef, TensorRefMut};
use rten::{ModelOptions, RunOptions, ThreadPool, ValueView, op_registry};

use super::{Backend, BackendError, failed, framing, onnxruntime};

#[derive(Clone, Copy)]
pub enum Values<'a> {
    Floats(&'a [f32]),
    #[cfg_attr(not(feature = "text"), expect(dead_code))]
    Tokens(&'a [i32]),
}

pub struct Input<'a> {
    pub name: &'a str,
    pub shape: &'a [usize],
    pub values: Values<'a>,
}

pub enum FlexibleGraph {
    Builtin(Box<rten::Model>),
    OnnxRuntime(Session),
}

impl FlexibleGraph {
    pub fn load(backend: Backend, onnx: Vec<u8>) -> Result<Self, BackendError> {
        if let Backend::OnnxRuntime(library) = backend {
            // It would keep a plan of memory for each length that it meets.
            let load = || {
                onnxruntime::builder(library)?.with_memory_pattern(false)?.commit_from_memory(&onnx)
            };
            return load().map(Self::OnnxRuntime).map_err(failed);
        }
        framing::check(&onnx)?;
        #[rustfmt::skip]
        let operators = op_registry!(
            Add, Cast, Concat, Conv, ConvTranspose, Div, Erf, Gather, Gemm, LayerNormalization,
            LeakyRelu, MatMul, Mul, Pow, ReduceMean, Reshape, Shape, Sigmoid, Slice, Softmax, Split,
            Sqrt, Sub, Tanh, Transpose, Unsqueeze
        );
        let model = ModelOptions::with_ops(operators).prepack_weights(true).load(onnx);
        Ok(Self::Builtin(model.map_err(failed)?.into()))
    }

    /// Gives the floats of `output`, which must be finite and of that `shape`.
    pub fn run(
        &self,
        inputs: &[Input],
        output: &str,
        shape: &[usize],
    ) -> Result<Vec<f32>, BackendError> {
        let values = match self {
            Self::Builtin(model) => on_builtin(model, inputs, output)?,
            Self::OnnxRuntime(session) => on_onnxruntime(session, inputs, output, shape)?,
        };
        let is_sound = values.len() == shape.iter().product::<usize>()
            && values.iter().all(|value| value.is_finite());
        is_sound
            .then_some(values)
            .ok_or_else(|| failed(format!("{output} is not {shape:?} numbers")))
    }
}

/// rten always runs in a pool, and its global one would spread a run over all cores.
fn on_one_thread() -> RunOptions {
    RunOptions::default().with_thread_pool(Some(Arc::new(ThreadPool::with_num_threads(1))))
}

fn on_builtin(
    model: &rten::Model,
    inputs: &[Input],
    output: &str,
) -> Result<Vec<f32>, BackendError> {
    let mut views = Vec::new();
    for &Input { name, shape, values } in inputs {
        let view = match values {
            Values::Floats(values) => ValueView::from_shape(shape, values).map_err(failed)?,
            Values::Tokens(values) => ValueView::from_shape(shape, values).map_err(failed)?,
        };
        views.push((model.node_id(name).map_err(failed)?, view.into()));
    }
    let output = [model.node_id(output).map_err(failed)?];
    let mut results = model.run(views, &output, Some(on_one_thread())).map_err(failed)?;
    let tensor = results.pop().and_then(|result| result.into_tensor::<f32>());
    Ok(tensor.map(|tensor| tensor.into_data()).unwrap_or_default())
}

fn on_onnxruntime(
    session: &Session,
    inputs: &[Input],
    output: &str,
    shape: &[usize],
) -> Result<Vec<f32>, BackendError> {
    let (mut views, mut tensors) = (Vec::new(), Vec::new());
    let (mut names, mut pointers) = (Vec::new(), Vec::new());
    for &Input { name, shape, values } in inputs {
        names.push(CString::new(name).map_err(failed)?);
        pointers.push(match values {
            Values::Floats(values) => {
                views.push(TensorRef::from_array_view((shape.to_vec(), values)).map_err(failed)?);
                views[views.len() - 1].ptr()
            }
            Values::Tokens(values) => {
                let wide: Vec<_> = values.iter().copied().map(i64::from).collect();
                tensors.push(Tensor::from_array((shape.to_vec(), wide)).map_err(failed)?);
                tensors[tensors.len() - 1].ptr()
            }
        });
    }
    let mut values = vec![0.0f32; shape.iter().product()];
    let result = TensorRefMut::from_array_view_mut((shape.to_vec(), values.as_mut_slice()));
    let (result, output) = (result.map_err(failed)?, [CString::new(output).map_err(failed)?]);
    // SAFETY: `views`, `tensors` and `result` own what the pointers point to.
    unsafe {
        onnxruntime::run(session, &names, &pointers, &output, &mut [result.ptr().cast_mut()])?
    };
    drop(result);
    Ok(values)
}
