//! The ONNX Runtime back end.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use ort::AsPointer;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::session::builder::SessionBuilder;
use ort::sys::OrtValue;
use ort::value::Tensor;

use super::{BackendError, Graph, OnnxRuntime, Port, Runner, Signature, failed};

pub struct Loaded {
    session: Session,
    signature: Signature,
    input_names: Vec<CString>,
    output_names: Vec<CString>,
}

pub fn builder(library: OnnxRuntime) -> ort::Result<SessionBuilder> {
    Ok(Session::builder(library.0)?
        .with_intra_threads(1)?
        .with_inter_threads(1)?
        .with_intra_op_spinning(false)?
        .with_log_level(LogLevel::Fatal)?)
}

/// Calls the C API, since ort's `run` takes the session for itself and streams would queue.
///
/// # Safety
///
/// Each pointer is to a live tensor, and nothing else uses the outputs.
pub unsafe fn run(
    session: &Session,
    input_names: &[CString],
    inputs: &[*const OrtValue],
    output_names: &[CString],
    outputs: &mut [*mut OrtValue],
) -> Result<(), BackendError> {
    assert_eq!((input_names.len(), output_names.len()), (inputs.len(), outputs.len()));
    let pointers = |names: &[CString]| -> Vec<*const c_char> {
        names.iter().map(|name| name.as_ptr()).collect()
    };
    // SAFETY: ONNX Runtime allows concurrent runs of a CPU session. Each list of names is as long
    // as its list of tensors, all outlive the call, and it checks their shapes and types.
    unsafe {
        let status = (ort::api().Run)(
            session.ptr().cast_mut(),
            std::ptr::null(),
            pointers(input_names).as_ptr(),
            inputs.as_ptr(),
            inputs.len(),
            pointers(output_names).as_ptr(),
            outputs.len(),
            outputs.as_mut_ptr(),
        );
        ort::Error::result_from_status(status).map_err(failed)
    }
}

impl Loaded {
    pub fn new(
        library: OnnxRuntime,
        onnx: &[u8],
        signature: &Signature,
    ) -> Result<Self, BackendError> {
        let names = |ports: &[Port]| -> Result<Vec<_>, _> {
            ports.iter().map(|port| CString::new(port.name.as_str()).map_err(failed)).collect()
        };
        Ok(Self {
            session: builder(library)
                .and_then(|mut b| b.commit_from_memory(onnx))
                .map_err(failed)?,
            signature: signature.clone(),
            input_names: names(&signature.inputs)?,
            output_names: names(&signature.outputs)?,
        })
    }
}

impl Graph for Loaded {
    fn runner(self: Arc<Self>) -> Result<Box<dyn Runner>, BackendError> {
        let zeros = |ports: &[Port]| -> Result<Vec<_>, _> {
            let tensor =
                |port: &Port| Tensor::from_array((port.shape.clone(), vec![0.0; port.len()]));
            ports.iter().map(|port| tensor(port).map_err(failed)).collect()
        };
        let (inputs, outputs) = (zeros(&self.signature.inputs)?, zeros(&self.signature.outputs)?);
        Ok(Box::new(Tensors { graph: self, inputs, outputs }))
    }
}

struct Tensors {
    graph: Arc<Loaded>,
    inputs: Vec<Tensor<f32>>,
    outputs: Vec<Tensor<f32>>,
}

impl Runner for Tensors {
    fn input(&mut self, index: usize) -> &mut [f32] {
        self.inputs[index].extract_tensor_mut().1
    }

    fn output(&mut self, index: usize) -> &mut [f32] {
        self.outputs[index].extract_tensor_mut().1
    }

    fn run(&mut self) -> Result<(), BackendError> {
        let Loaded { session, input_names, output_names, .. } = &*self.graph;
        let inputs: Vec<_> = self.inputs.iter().map(AsPointer::ptr).collect();
        let mut outputs: Vec<_> = self.outputs.iter_mut().map(AsPointer::ptr_mut).collect();
        // SAFETY: `self` owns the tensors.
        unsafe { run(session, input_names, &inputs, output_names, &mut outputs) }
    }

    fn exchange(&mut self, index: usize) {
        std::mem::swap(&mut self.outputs[index], &mut self.inputs[index]);
    }
}
