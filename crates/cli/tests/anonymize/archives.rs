//! Folders and `wav.scp` lists.

use serde_json::Value;

use crate::folder::Folder;

/// Short recordings in `in/`, in several folders and formats.
fn archive() -> Folder {
    let folder = Folder::new();
    folder.run(
        "mkdir -p in/ann 'in/b ob' in/.git; echo x >in/.git/x; ffmpeg -i in.wav -t 1 in/ann/1.wav
         for name in ann/2.wav 'b ob/1.wav'; do cp in/ann/1.wav \"in/$name\"; done
         for end in flac ogg opus m4a mp3 aiff webm; do ffmpeg -i in/ann/1.wav in/top.$end; done",
    );
    folder
}

pub fn report(folder: &Folder, name: &str) -> Vec<Value> {
    let text = String::from_utf8(folder.read(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_tree_is_mirrored_and_bad_files_are_named_and_never_copied() {
    let folder = archive();
    folder
        .run("echo secret >in/notes.txt; head -c 9000 in.wav >in/ann/cut.wav; mkfifo in/pipe.wav");
    let said = folder.says("anonymize in out --keep-names --report report", 3);
    for part in ["\"notes.txt\"", "\"ann/cut.wav\"", "truncated", "regular file", "3 of 13"] {
        assert!(said.contains(part), "{said}");
    }
    assert_eq!(
        folder.says("cd out; find * -type f | sort | tr '\\n' , >&2", 0),
        "ann/1.wav,ann/2.wav,b ob/1.wav,top.aiff.wav,top.flac,top.m4a,top.mp3,top.ogg,top.opus,top.webm,"
    );
    assert!(folder.read("out/ann/1.wav") == folder.run("anonymize in/ann/1.wav -"));
    let lines = report(&folder, "report");
    assert_eq!(
        (lines.len(), lines.iter().filter(|line| line["error"].is_string()).count()),
        (13, 3)
    );
    assert_eq!(lines[0]["settings"]["properties"]["formants"], "standardize");
    let hash = lines[0]["output_sha256"].as_str().unwrap();
    assert!(folder.run("sha256sum out/ann/1.wav").starts_with(hash.as_bytes()));
}

#[test]
fn an_archive_may_have_more_files_than_the_process_may_open() {
    let folder = Folder::new();
    folder.run("mkdir in; ffmpeg -i in.wav -t 0.1 in/0.wav");
    folder.run("for name in $(seq 80); do cp in/0.wav in/$name.wav; done");
    folder.says("ulimit -n 64; anonymize in out --jobs 2", 0);
    assert_eq!(folder.run("md5sum out/* | cut -c-32 | uniq -c | awk '{print $1}'"), b"81\n");
}

#[test]
fn a_killed_run_resumes_to_the_same_tree() {
    let folder = archive();
    folder.run(
        "ffmpeg -stream_loop 40 -i in.wav in/long.wav; anonymize in whole --report whole.json
         \"$0\" anonymize --method pitch in out --jobs 1 &
         until [ $(ls out 2>/dev/null | wc -l) -ge 3 ]; do sleep 0.01; done
         sleep 0.05; { kill -KILL $!; wait $! || true; } 2>/dev/null
         [ $(ls out | wc -l) -lt 11 ]; [ -z \"$(diff -r out whole | grep -v '^Only in whole')\" ]
         [ -z \"$(find out -name '.speech-privacy-*')\" ]
         echo abandoned >out/.speech-privacy-abc; printf '{\"input\":\"lo' >>out.ledger.jsonl
         early=$(ls out/*); before=$(stat -c '%i %y' $early)
         anonymize in out --report out.json
         diff -r out whole; cmp out.json whole.json; [ \"$before\" = \"$(stat -c '%i %y' $early)\" ]
         before=$(stat -c '%i %y' out/*); anonymize in out; [ \"$before\" = \"$(stat -c '%i %y' out/*)\" ]",
    );
}

#[test]
fn only_a_folder_begun_with_the_same_settings_is_resumed() {
    let folder = archive();
    folder.run("cp -r in copy; anonymize in out --shard 1/9");
    folder.refuses("anonymize in copy", "files that this command did not make");
    folder.refuses("anonymize in out --set target-pitch=200", "other settings (target-pitch)");
    folder.refuses("anonymize in out --keep-names", "other settings (keep_names)");
    folder.refuses("anonymize in in/ann/../new", "inside the other");
    folder.refuses("anonymize in out --report in/top.mp3", "is the input");
    assert!(
        folder
            .says("anonymize in one --format flac --keep-names", 3)
            .contains("another file would also")
    );
}

#[test]
fn the_documented_gnu_parallel_command_gives_the_same_tree() {
    let folder = archive();
    let manual = include_str!("../../../../docs/archives.md");
    let command = manual.lines().find(|line| line.starts_with("parallel ")).unwrap();
    folder.run(&format!(
        "rm in/top.*[^c]; mv in calls; export PATH=$(dirname \"$0\"):$PATH PARALLEL_HOME=$PWD
         {command}
         unnamed calls whole; diff -r anonymous whole"
    ));
    assert_eq!(folder.run("cat report-*.jsonl | wc -l"), b"4\n");
}

#[test]
fn a_key_gives_stable_pseudonyms_and_is_never_reported() {
    let folder = archive();
    folder.run("rm in/top.*; echo hunter2 >a.key; echo other >b.key");
    let sameness = |per: &str| {
        let options = format!("--key-file a.key --voice-per {per} --keep-names --report report");
        folder.run(&format!("unnamed in {per} {options}"));
        let read = |name: &str| folder.read(format!("{per}/{name}.wav"));
        [read("ann/1") == read("ann/2"), read("ann/1") == read("b ob/1")]
    };
    assert_eq!(["file", "folder", "all"].map(sameness), [[false; 2], [true, false], [true; 2]]);
    assert!(
        folder.read("all/ann/1.wav")
            == folder.run("unnamed in/ann/1.wav - --set voice-key=hunter2")
    );
    folder.run("! grep -r 'hunter2\\|a.key' report all*");
    assert_eq!(report(&folder, "report")[0]["model_sha256"].as_str().unwrap().len(), 64);
    folder.refuses(
        "unnamed in all --key-file b.key --voice-per all --keep-names",
        "other settings (key)",
    );
    folder.refuses("unnamed in new --voice-per file", "needs --key-file");
}

#[test]
fn a_kaldi_list_gives_the_challenge_s_layout_and_runs_no_command() {
    let folder = archive();
    folder.run("mkdir -p data/dev");
    let list =
        "\u{feff}a-1 in/top.flac\r\n\r\nb-1\tin/b ob/1.wav \r\nc touch ran |\r\n../d in.wav\r\n";
    folder.write("data/dev/wav.scp", list);
    let said = folder.says("anonymize data/dev/wav.scp data --suffix _x", 3);
    assert!(said.contains("line 4 is a command") && said.contains("line 5 has an id"), "{said}");
    assert_eq!(folder.run("ls data/dev_x/*; [ ! -e ran ]"), b"a-1.wav\nb-1.wav\n");
}

#[test]
fn a_kaldi_list_s_usual_decoders_are_read_as_their_files() {
    let folder = Folder::new();
    folder.run(
        "mkdir dev; ffmpeg -i in.wav 'a b.flac'; ffmpeg -i in.wav -af areverse back.wav
         ffmpeg -i in.wav -i back.wav -filter_complex amerge two.wav",
    );
    folder.write(
        "dev/wav.scp",
        "f flac -c -d -s 'a b.flac' |\nA sph2pipe -f wav -p -c 1 two.wav |\n\
         B /tools/sph2pipe -c 2 -f wav two.wav|\nC sph2pipe -c 3 two.wav |\n\
         part sph2pipe -t 1:2 in.wav |\nmore flac -cds in.wav | touch ran |\nsub flac -cd $(>ran) |\n",
    );
    let said = folder.says("anonymize dev/wav.scp out", 3);
    for part in ["no channel 3", "line 5 is a command", "line 6 is", "line 7 is", "4 of 7"] {
        assert!(said.contains(part), "{said}");
    }
    for (id, original) in [("f", "in"), ("A", "in"), ("B", "back")] {
        folder.run(&format!("anonymize {original}.wav - | cmp - out/dev_anon/wav/{id}.wav"));
    }
    folder
        .run("[ ! -e ran ]; [ -s out.dev_anon.ledger.jsonl ]; [ $(find out -type f | wc -l) = 3 ]");
}
