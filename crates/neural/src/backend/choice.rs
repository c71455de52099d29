//! From a user's wish to a back end.

use std::path::Path;

use super::{Backend, BackendError, OnnxRuntime};

/// Which back end is wanted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum BackendChoice {
    /// ONNX Runtime if it is usable, or else the built-in one.
    #[default]
    Auto,
    /// ONNX Runtime, or an error.
    OnnxRuntime,
    /// The one that is compiled in.
    Builtin,
}

impl BackendChoice {
    /// Tries `library` first. `passed_over` learns of each ONNX Runtime that cannot be used.
    pub fn resolve(
        self,
        library: Option<&Path>,
        passed_over: &mut Vec<BackendError>,
    ) -> Result<Backend, BackendError> {
        if self == Self::Builtin {
            return Ok(Backend::Builtin);
        }
        match OnnxRuntime::find(library, |why| passed_over.push(why)) {
            Some(runtime) => Ok(Backend::OnnxRuntime(runtime)),
            None if self == Self::Auto => Ok(Backend::Builtin),
            None => {
                let causes: String = passed_over.iter().map(|why| format!(" ({why})")).collect();
                Err(BackendError(format!(
                    "no usable ONNX Runtime was found{causes}. Use backend=builtin, or set \
                     onnxruntime-path"
                )))
            }
        }
    }
}

impl From<Backend> for BackendChoice {
    fn from(backend: Backend) -> Self {
        match backend {
            Backend::Builtin => Self::Builtin,
            Backend::OnnxRuntime(_) => Self::OnnxRuntime,
        }
    }
}
