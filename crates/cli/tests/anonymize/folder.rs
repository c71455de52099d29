//! A folder to run commands in.

use std::ffi::OsString;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use speech_privacy_neural::STUDIO;
use speech_privacy_tests::{Subject, speech};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_speech-privacy");
/// Of `in.wav`, which is mono.
pub const FRAMES: usize = 56_040;
pub const RATE_HZ: u32 = 16_000;

/// How the command says that it chose the live model.
pub const LIVE_MODEL: &str = "speech-privacy: used the live model";

/// Every installed model but studio, which the command would choose, and which is slow.
static QUICK_MODELS: LazyLock<PathBuf> = LazyLock::new(|| {
    let store = Path::new(env!("CARGO_TARGET_TMPDIR")).join("quick-models");
    fs::remove_dir_all(&store).ok();
    fs::create_dir_all(&store).unwrap();
    for name in ["words", "names", "speakers", "all-MiniLM-L6-v2"] {
        std::os::unix::fs::symlink(STUDIO.folder().with_file_name(name), store.join(name)).unwrap();
    }
    store
});

/// It starts with real speech in `in.wav`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::copy(speech::CARDS.path(), folder.path("in.wav")).unwrap();
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn names(&self) -> Vec<OsString> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names
    }

    /// A shell that runs `script` here. Its commands are a quiet `ffmpeg`, `anonymize` with the
    /// quickest method, `unnamed`, which names no method, `scan` and `check`.
    pub fn shell(&self, script: &str) -> Command {
        let functions = r#"set -eo pipefail
            unnamed() { "$0" anonymize "$@"; }
            anonymize() { unnamed --method pitch "$@"; }
            scan() { "$0" scan "$@"; }
            check() { "$0" check "$@"; }
            ffmpeg() { command ffmpeg -v error -nostdin -y "$@"; }"#;
        let mut command = Command::new("bash");
        command.args(["-c", &format!("{functions}\n{script}"), PROGRAM]);
        command.current_dir(&self.0).env("LC_ALL", "C.UTF-8");
        command.env("SPEECH_PRIVACY_MODELS", &*QUICK_MODELS);
        command
    }

    /// Runs a script that must succeed with no word but of its model, and returns its standard output.
    #[track_caller]
    pub fn run(&self, script: &str) -> Vec<u8> {
        let Output { status, stdout, stderr } = self.shell(script).output().unwrap();
        let complaint = String::from_utf8_lossy(&stderr);
        let is_quiet = complaint.lines().all(|line| line.starts_with(LIVE_MODEL));
        assert!(status.success() && is_quiet, "{script}: {status}: {complaint}");
        stdout
    }

    /// Runs a script that must end with `code`, and returns its standard error.
    #[track_caller]
    pub fn says(&self, script: &str, code: i32) -> String {
        let Output { status, stderr, .. } = self.shell(script).output().unwrap();
        let said = String::from_utf8(stderr).unwrap();
        assert_eq!(status.code(), Some(code), "{script}: {said}");
        said
    }

    /// Runs a script that must fail with one line that holds `cause`, and leave no trace.
    #[track_caller]
    pub fn refuses(&self, script: &str, cause: &str) {
        let (names, input) = (self.names(), self.read("in.wav"));
        let Output { status, stdout, stderr } = self.shell(script).output().unwrap();
        let complaint = String::from_utf8(stderr).unwrap();
        assert!(complaint.starts_with("speech-privacy: "), "{script}: {complaint}");
        assert!(complaint.contains(cause), "{script}: {complaint}");
        assert_eq!((status.code(), complaint.lines().count()), (Some(1), 1), "{complaint}");
        assert_eq!((stdout.len(), self.names()), (0, names), "{script}");
        assert!(self.read("in.wav") == input, "{script} changed its input");
    }

    /// Writes `name` at 16 kHz: each of `parts` in a synthetic voice, with a pause after it. Gives
    /// the frames of each one's speech.
    pub fn speak(&self, name: &str, parts: &[&str]) -> Vec<Range<usize>> {
        let (samples, places) = speech::synthetic(parts);
        self.write("spoken", samples.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>());
        self.run(&format!("ffmpeg -f f32le -ar 16000 -i spoken -bitexact {name}; rm spoken"));
        places
    }

    /// Interleaved, at the file's own rate.
    pub fn samples(&self, name: &str) -> Vec<f32> {
        let bytes = self.run(&format!("ffmpeg -i {name} -f f32le -"));
        bytes.as_chunks().0.iter().map(|&raw| f32::from_le_bytes(raw)).collect()
    }

    /// Such as `pcm_s16le,16000,1`.
    pub fn layout(&self, name: &str) -> String {
        let fields = "stream=codec_name,sample_rate,channels";
        let text = self.run(&format!("ffprobe -v error -show_entries {fields} -of csv=p=0 {name}"));
        String::from_utf8(text).unwrap().trim().to_owned()
    }
}

pub fn element() -> Subject {
    Subject::element("pitchstandardize")
}

/// The same but for rounding to 16 bits.
#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32]) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ");
    let worst = actual.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    assert!(worst <= 1.0 / 32768.0, "samples differ by {worst}");
}
