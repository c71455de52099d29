//! ONNX Runtime, missing or unfit. A process loads it only once, so each case needs its own.

use crate::folder::Folder;

/// A library that tells its version, and kills the process that starts it.
fn make_runtime(folder: &Folder, version: &str) {
    folder.write(
        "fake.c",
        "#include <stdlib.h>
         static const char *version(void) { return VERSION; }
         static void *base[] = {abort, version};
         void *OrtGetApiBase(void) { return base; }",
    );
    folder.run(&format!("cc -shared -fPIC -DVERSION='\"{version}\"' fake.c -o {version}.so"));
}

#[test]
fn an_unfit_runtime_is_named_and_never_started() {
    let folder = Folder::new();
    make_runtime(&folder, "1.16.3");
    make_runtime(&folder, "1.29.0");
    folder.run("mkfifo pipe.so; echo 'int other;' | cc -shared -x c - -o other.so");
    let builtin = folder.run("unnamed in.wav - --set backend=builtin");
    for (library, cause) in [
        ("1.16.3.so", "version 1.16.3, and 1.17 or a later"),
        ("1.29.0.so", "sends telemetry; start the program with ORT_DISABLE_TELEMETRY=1"),
        ("./absent.so", "No such file"),
        ("other.so", "not ONNX Runtime"),
        ("in.wav", "invalid ELF header"),
        ("pipe.so", "not a regular file"),
    ] {
        let command = format!("unset ORT_DISABLE_TELEMETRY; ORT_DYLIB_PATH={library} unnamed");
        folder.refuses(&format!("{command} in.wav out.wav --set backend=onnxruntime"), cause);
        let named = format!("{command} in.wav - --set onnxruntime-path={library} 2>said");
        assert!(folder.run(&named) == builtin, "{library}");
        assert!(String::from_utf8(folder.read("said")).unwrap().contains(cause));
        folder.run(&format!("{command} in.wav -; {command} in.wav - --method pitch"));
    }
}

#[test]
fn neither_back_end_touches_the_network() {
    let folder = Folder::new();
    // The first run brings GStreamer's registry up to date, which loads other people's plugins.
    folder.run("unnamed in.wav out.wav");
    for backend in ["builtin", "onnxruntime"] {
        folder.run(&format!(
            "unset ORT_DISABLE_TELEMETRY
             strace -f -o calls -e trace=network,openat \\
               \"$0\" anonymize in.wav out.wav --set backend={backend}"
        ));
        let calls = String::from_utf8_lossy(&folder.read("calls")).into_owned();
        assert!(calls.contains("\"in.wav\"") && !calls.contains("AF_INET"), "{calls}");
        assert_eq!(calls.contains("libonnxruntime"), backend == "onnxruntime");
    }
}

#[test]
fn missing_or_damaged_studio_weights_name_the_command_that_brings_them() {
    let folder = Folder::new();
    folder.run("mkdir -p store/studio");
    let command = "SPEECH_PRIVACY_MODELS=store unnamed in.wav out.wav --set model=studio";
    folder.refuses(command, "Run `speech-privacy models get studio`");
    for (bytes, cause) in [(1000, "it has 1000 bytes"), (377_607_901, "it is damaged")] {
        folder.run(&format!("truncate --size={bytes} store/studio/model.safetensors"));
        folder.refuses(command, cause);
    }
}
