//! The output appears whole or not at all, and nothing else is harmed.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::Duration;

use crate::folder::{Folder, PROGRAM};

#[test]
fn the_input_is_not_overwritten_under_any_name() {
    let folder = Folder::new();
    folder.run("ln -s in.wav soft.wav; ln in.wav hard.wav");
    for arguments in [
        "in.wav ./in.wav",
        "in.wav soft.wav",
        "hard.wav in.wav",
        "- in.wav <in.wav",
        "in.wav - >>in.wav",
    ] {
        folder.refuses(&format!("anonymize {arguments}"), "is the input");
    }
}

#[test]
fn paths_are_only_paths() {
    let folder = Folder::new();
    let expected = folder.run("anonymize in.wav -");
    for name in [&b"a ! fakesink \"b\" 'c' $(d) %20 #?\\\n"[..], b"caf\xe9", b"-x", b"file:x"] {
        let [input, output] = [".in", ".wav"]
            .map(|end| OsStr::from_bytes(&[name, end.as_bytes()].concat()).to_owned());
        folder.write(&input, folder.read("in.wav"));
        let mut command = Command::new(PROGRAM);
        command.current_dir(folder.path("")).args(["anonymize", "--method=pitch", "--"]);
        command.args([&input, &output]);
        assert!(command.status().unwrap().success(), "{input:?}");
        assert!(folder.read(&output) == expected, "{input:?}");
    }
}

#[test]
fn an_earlier_output_is_replaced_only_by_a_success() {
    let folder = Folder::new();
    folder.run(
        "echo earlier >real.wav; chmod 640 real.wav; ln -s real.wav out.wav
         ffmpeg -i in.wav cut.flac; truncate --size=-2000 cut.flac",
    );
    folder.refuses("anonymize cut.flac out.wav", "truncated");
    assert_eq!(folder.read("real.wav"), b"earlier\n");

    folder.run("anonymize in.wav out.wav; umask 027; anonymize in.wav new.wav");
    assert!(folder.read("real.wav") == folder.read("new.wav"));
    assert_eq!(folder.run("stat -c %a real.wav new.wav"), b"640\n640\n");
    assert_eq!(folder.names(), ["cut.flac", "in.wav", "new.wav", "out.wav", "real.wav"]);
}

#[test]
fn a_failure_to_write_is_named() {
    let folder = Folder::new();
    folder.run("mkdir folder.wav; touch kept.wav; chmod a-w kept.wav");
    folder.refuses("anonymize in.wav kept.wav", "it is read-only");
    folder.refuses("anonymize in.wav absent/out.wav", "its folder does not exist");
    folder.refuses("anonymize in.wav folder.wav", "Is a directory");
    folder.refuses("anonymize in.wav - >/dev/full", "standard output: No space left on device");
    // A limit on file size stands for a disk that fills part of the way through.
    for output in ["out.wav", "out.flac", "out.mp3", "out.ogg", "out.opus", "out.m4a", "-"] {
        folder.refuses(&format!("ulimit -f 8; anonymize in.wav {output}"), "File too large");
    }
}

/// Stands for a file system such as NFS, where a draft needs a name.
const NO_NAMELESS_FILES: &str = "#define _GNU_SOURCE
    #include <errno.h>
    #include <linux/fcntl.h>
    int openat(int, const char *, int, ...);
    int open64(const char *path, int flags, int mode) {
        if ((flags & O_TMPFILE) != O_TMPFILE) return openat(AT_FDCWD, path, flags, mode);
        errno = EOPNOTSUPP;
        return -1;
    }";

/// Starts on hours of silence, and returns once a draft with a name exists.
fn start_long_job(folder: &Folder, signal_options: &str) -> Child {
    folder.run("ffmpeg -i in.wav -f wav - >long.wav; truncate --size=1G long.wav");
    folder.run(&format!("echo '{NO_NAMELESS_FILES}' | cc -shared -fPIC -x c - -o nfs.so"));
    let script =
        format!("exec env {signal_options} LD_PRELOAD=./nfs.so \"$0\" anonymize long.wav out.wav");
    let mut child = folder.shell(&script).spawn().unwrap();
    let has_begun = |name: &OsStr| {
        name.as_bytes().starts_with(b".") && fs::metadata(folder.path(name)).unwrap().len() > 0
    };
    while !folder.names().iter().any(|name| has_begun(name)) {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

#[test]
fn a_signal_leaves_no_partial_output() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let folder = Folder::new();
        let mut child = start_long_job(&folder, "--default-signal");
        folder.run(&format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(folder.names(), ["in.wav", "long.wav", "nfs.so"]);
    }
}

#[test]
fn nohup_is_respected() {
    let folder = Folder::new();
    let mut child = start_long_job(&folder, "--default-signal=TERM --ignore-signal=HUP");
    folder.run(&format!("kill -HUP {0}; kill -TERM {0}", child.id()));
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
}

#[test]
fn a_terminal_gets_progress_and_never_audio() {
    let folder = Folder::new();
    let on_terminal = |arguments: &str| {
        let script = format!("script -qc '\"$PROGRAM\" anonymize {arguments}' /dev/null");
        let output = folder.shell(&script).env("PROGRAM", PROGRAM).env("TERM", "xterm").output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert!(on_terminal("in.wav out.wav").contains("Anonymizing"));
    assert!(on_terminal("in.wav -").contains("standard output: it is a terminal"));
    assert!(on_terminal("- out.wav").contains("standard input: it is a terminal"));
}
