//! Downloads come from a hub of the test's own, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::{fs, thread};

use speech_privacy_neural::published::MINILM;

use crate::{Folder, printed};

const TOKENIZER: &str = "store/all-MiniLM-L6-v2/tokenizer.json";
const CUT_AT: usize = 300_000;

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    CutShort,
    Rest,
    IgnoringRange,
    Altered,
}

/// Serves the tokenizer once for each answer, and reports the requests.
fn hub(answers: &'static [Answer]) -> (u16, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, (report, requests)) = (listener.local_addr().unwrap().port(), channel());
    thread::spawn(move || {
        for (&answer, stream) in answers.iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let _ = report
                .send(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
            let mut file = fs::read(MINILM.folder().join("tokenizer.json")).unwrap();
            file[9] ^= u8::from(answer == Answer::Altered);
            let (status, body) =
                if answer == Answer::Rest { (206, &file[CUT_AT..]) } else { (200, &file[..]) };
            write!(stream, "HTTP/1.1 {status} OK\r\nContent-Length: {}\r\n\r\n", body.len())
                .unwrap();
            stream
                .write_all(if answer == Answer::CutShort { &body[..CUT_AT] } else { body })
                .unwrap();
        }
    });
    (port, requests)
}

/// A store that lacks only the tokenizer.
fn store() -> Folder {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("store/all-MiniLM-L6-v2")).unwrap();
    let graph = MINILM.folder().canonicalize().unwrap().join("onnx");
    std::os::unix::fs::symlink(graph, folder.path("store/all-MiniLM-L6-v2/onnx")).unwrap();
    folder
}

/// All that the command says, and then its exit code.
fn models(folder: &Folder, port: u16, variables: &str, arguments: &str) -> String {
    let script = format!(
        "env -i SPEECH_PRIVACY_MODELS=store HF_HOME=hf HF_ENDPOINT=http://127.0.0.1:{port}/ \
        {variables} \"$0\" models {arguments} 2>&1 && echo 0 || echo $?"
    );
    printed(folder, &script)
}

#[track_caller]
fn assert_ends(said: String, code: u8, text: &str) {
    assert!(said.ends_with(&format!("\n{code}\n")) && said.contains(text), "{said}");
}

#[test]
fn a_download_that_was_cut_short_resumes() {
    for answers in [&[Answer::CutShort, Answer::Rest], &[Answer::CutShort, Answer::IgnoringRange]] {
        let (folder, (port, requests)) = (store(), hub(answers));
        let get = || models(&folder, port, "HF_TOKEN=mine", "get all-MiniLM-L6-v2");
        assert_ends(get(), 1, "cut short");
        assert_ends(models(&folder, port, "", "list"), 0, "not downloaded");
        assert_ends(get(), 0, "is in store");
        assert_ends(models(&folder, port, "", "verify"), 0, "is whole");
        let second = requests.iter().nth(1).unwrap();
        assert!(second.starts_with("GET /Xenova/all-MiniLM-L6-v2/resolve/main/tokenizer.json "));
        assert!(second.contains(&format!("bytes={CUT_AT}-")) && second.contains("Bearer mine"));
    }
}

#[test]
fn a_file_with_another_hash_is_never_kept() {
    let (folder, (port, _)) = (store(), hub(&[Answer::Altered]));
    assert_ends(models(&folder, port, "", "get all-MiniLM-L6-v2"), 1, "SHA-256");
    assert_eq!(fs::read_dir(folder.path("store/all-MiniLM-L6-v2")).unwrap().count(), 1);
}

#[test]
fn a_damaged_file_is_replaced_offline_from_a_folder_or_the_hubs_cache() {
    let (folder, (port, _)) = (store(), hub(&[]));
    let offline = |arguments: &str| models(&folder, port, "HF_HUB_OFFLINE=1", arguments);
    folder.write(TOKENIZER, "{}");
    assert_ends(offline("verify"), 1, "it has 2 bytes");
    assert_ends(offline("get all-MiniLM-L6-v2"), 1, "HF_HUB_OFFLINE");
    assert_ends(offline(&format!("get all-MiniLM-L6-v2 --from {:?}", MINILM.folder())), 0, "is in");
    let cache = "hf/hub/models--Xenova--all-MiniLM-L6-v2/snapshots/abc";
    folder.run(&format!("mkdir -p {cache}; mv {TOKENIZER} {cache}"));
    assert_ends(offline("get all-MiniLM-L6-v2"), 0, "is in");
    assert!(folder.read(TOKENIZER) == folder.read(format!("{cache}/tokenizer.json")));
}
