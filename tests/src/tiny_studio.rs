//! Studio packs that are quick enough for the shared suites, and need no published weights.
//!
//! They have the real pack's voices and run on the real engine. Their graphs give each frame's
//! level, and their vocoders play a buzz at that level.

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use speech_privacy_infer::writer::Writer;

const PRIOR_WIDTH: usize = 192;
const VOCODER_HOP: usize = 256;

/// Operators in a row. Each takes what the one before gave, and then constants.
struct Chain(Writer, String);

enum Constant {
    Integers(Vec<i64>),
    Floats(Vec<usize>, Vec<f32>),
}

impl Chain {
    fn new(input: &str) -> Self {
        let mut graph = Writer::default();
        let input = graph.input(input);
        Self(graph, input)
    }

    fn then(self, operator: &str, constants: impl IntoIterator<Item = Constant>) -> Self {
        let Self(mut graph, last) = self;
        let write = |constant| match constant {
            Constant::Integers(values) => graph.numbers(&values),
            Constant::Floats(shape, values) => graph.floats(&shape, values),
        };
        let inputs: Vec<_> = [last].into_iter().chain(constants.into_iter().map(write)).collect();
        let output = graph.node(operator, &inputs.iter().map(String::as_str).collect::<Vec<_>>());
        Self(graph, output)
    }

    fn finish(mut self, output: &str) -> Vec<u8> {
        self.0.name_last(output);
        self.0.finish([output]).unwrap()
    }
}

fn integers(values: &[i64]) -> Constant {
    Constant::Integers(values.into())
}

fn floats(shape: &[usize], value: impl Fn(usize) -> f32) -> Constant {
    Constant::Floats(shape.into(), (0..shape.iter().product()).map(value).collect())
}

/// Each frame's priors are its level, which saturates, and its log odds of speech are 4.
fn content_encoder(donors: usize) -> Vec<u8> {
    let width = donors * PRIOR_WIDTH + 1;
    let is_odds = |at: usize| f32::from(at == width - 1);
    Chain::new("samples")
        .then("Slice", [integers(&[40]), integers(&[-40])])
        .then("Reshape", [integers(&[-1, 160])])
        .then("Pow", [floats(&[], |_| 2.0)])
        .then("MatMul", [floats(&[160, 1], |_| 16.0 / 160.0)])
        .then("Sqrt", [])
        .then("Tanh", [])
        .then("MatMul", [floats(&[1, width], |at| 1.0 - is_odds(at))])
        .then("Add", [floats(&[width], |at| 4.0 * is_odds(at))])
        .finish("frames")
}

fn vocoder() -> Vec<u8> {
    let buzz = |at: usize| {
        let phase = TAU * (2 * at % VOCODER_HOP) as f32 / VOCODER_HOP as f32;
        0.2 * (phase.sin() + 0.5 * (2.0 * phase).sin()) / PRIOR_WIDTH as f32
    };
    Chain::new("priors")
        .then("Reshape", [integers(&[PRIOR_WIDTH as i64, -1])])
        .then("Transpose", [])
        .then("MatMul", [floats(&[PRIOR_WIDTH, VOCODER_HOP], buzz)])
        .finish("samples")
}

/// Each step's envelope is flat at its level over the chunk's, which saturates. All is voiced
/// speech in another language.
fn multilingual() -> Vec<u8> {
    let (bands, envelope, frame, width) = (80, 64, 72, 146);
    // Only a step's first spectrum is centred on it.
    let is_envelope = |at: usize| at < 2 * frame && at % frame < envelope;
    let bias = |column: usize| match column {
        71 | 143 | 144 => 4.0,
        145 => -4.0,
        _ => 0.0,
    };
    let Chain(mut graph, level) =
        Chain::new("mels").then("MatMul", [floats(&[bands, 1], |band| f32::from(band < 20) / 7.0)]);
    graph.input("blend");
    let mean = graph.node("ReduceMean", &[&level]);
    let over = graph.node("Sub", &[&level, &mean]);
    Chain(graph, over)
        .then("Add", [floats(&[], |_| 1.0)])
        .then("Tanh", [])
        .then("Reshape", [integers(&[-1, 2])])
        .then("MatMul", [floats(&[2, width], |at| 3.0 * f32::from(is_envelope(at)))])
        .then("Add", [floats(&[width], bias)])
        .finish("steps")
}

/// Other test programs may be reading the same file.
fn replace(path: &Path, bytes: &[u8]) {
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap()).unwrap();
    std::fs::write(&draft, bytes).unwrap();
    draft.persist(path).unwrap();
}

/// As in version 1, it has no model for other languages.
pub static ENGLISH: LazyLock<PathBuf> = LazyLock::new(|| write("tiny-studio", false));
/// It takes nothing for English.
pub static MULTILINGUAL: LazyLock<PathBuf> = LazyLock::new(|| write("tiny-multilingual", true));

/// Gives the pack's folder, beside the test programs.
fn write(name: &str, is_multilingual: bool) -> PathBuf {
    let folder = std::env::current_exe().unwrap().with_file_name(name);
    std::fs::create_dir_all(&folder).unwrap();
    let mut manifest: Value =
        serde_json::from_str(include_str!("../../models/studio/manifest.json")).unwrap();
    let donors = manifest["donors"].as_array_mut().unwrap();
    for donor in donors.iter_mut() {
        donor["weights"]["tensors"] = json!([]);
        donor["octave"] = json!(vec![0; PRIOR_WIDTH]);
    }
    let record = |name: &str, graph: Vec<u8>| {
        replace(&folder.join(name).with_extension("onnx"), &graph);
        json!({"bytes": graph.len(), "sha256": format!("{:x}", Sha256::digest(&graph))})
    };
    manifest["ear"] = record("ear", content_encoder(donors.len()));
    manifest["mouth"] = record("mouth", vocoder());
    if is_multilingual {
        manifest["multilingual"]["model"] = record("multilingual", multilingual());
        manifest["multilingual"]["weights"]["tensors"] = json!([]);
    } else {
        manifest.as_object_mut().unwrap().remove("multilingual");
    }
    manifest["content_weights"]["tensors"] = json!([]);
    manifest["rendering"]["noise"] = json!(0);
    replace(&folder.join("manifest.json"), manifest.to_string().as_bytes());
    folder
}
