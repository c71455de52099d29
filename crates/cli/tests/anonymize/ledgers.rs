//! What an archive's results are called, and which of them a later run trusts.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::archives::report;
use crate::folder::Folder;

/// As format 1 was written for `--method pitch`, with no other option.
const FORMAT_1: &str = r#"{"format":null,"format_version":1,"kept_channels":[],"key":null,"keyed":false,"mean_pitch":null,"method":"pitch","model":null,"properties":{"channel-mode":"mix","engine":"phase-vocoder","formants":"preserve","source-pitch":"0","target-pitch":"170"},"rhythm":"keep","segments":"44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a","voice_per":null}
"#;
/// The same for no options but `--segments`, with the list that its test has.
const FORMAT_1_WITH_SEGMENTS: &str = r#"{"format":null,"format_version":1,"kept_channels":[],"key":null,"keyed":false,"mean_pitch":null,"method":"vae","model":"c80493aa20f8f066f108f63b4481cfa81cbc723f929a567f6264f9381beedb0e","properties":{"channel-mode":"mix","prosody":"replace","vocoder":"source-filter","voice":"neutral"},"rhythm":"keep","segments":"9b53c74f82792b20dc41eea41cae42226709fe1a63124987b58de300518b0802","voice_per":null}
"#;

/// Two different recordings, `day1/call.wav` and `day2/call.wav`, that are equally long.
fn days() -> Folder {
    let folder = Folder::new();
    folder.run(
        "mkdir day1 day2; cp in.wav day1/call.wav; ffmpeg -i in.wav -af areverse day2/call.wav",
    );
    folder
}

fn inode(folder: &Folder, name: &str) -> u64 {
    fs::metadata(folder.path(name)).unwrap().ino()
}

fn edit_ledger(folder: &Folder, edit: impl Fn(&mut Value)) {
    let mut lines = report(folder, "out.ledger.jsonl");
    lines.iter_mut().for_each(edit);
    folder.write(
        "out.ledger.jsonl",
        lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
    );
}

#[test]
fn the_output_folder_names_nobody_and_the_ledger_beside_it_has_the_names() {
    let folder = days();
    folder.run(
        "mkdir -p in/Ann; cp in.wav in/Ann/555-0100.WAV; cp in.wav in/Bo.wav; cp day2/* in
         anonymize in out/ --report report; ! grep -rq 'Ann/\\|555-0100' out
         for part in 1 2; do anonymize in parts --shard $part/2; done; diff -r out parts",
    );
    let names = String::from_utf8(folder.run("ls -A out")).unwrap();
    let is_neutral = |name: &str| {
        name.strip_suffix(".wav").is_some_and(|stem| u128::from_str_radix(stem, 16).is_ok())
    };
    assert_eq!(names.lines().filter(|name| is_neutral(name)).count(), 3);
    assert_eq!(names.lines().count(), 3);
    let (ledger, first) = (report(&folder, "out.ledger.jsonl"), &report(&folder, "report")[0]);
    let record = ledger.iter().find(|line| line["input"] == "Ann/555-0100.WAV").unwrap();
    assert_eq!(record["output"], first["output"]);
    let text = |field: &str| record[field].as_str().unwrap();
    folder.run(&format!(
        "printf '%s  %s\\n' {} in.wav {} out/{} | sha256sum -c; [ $(stat -c %a out.ledger.jsonl) = 600 ]",
        text("input_sha256"),
        text("output_sha256"),
        text("output")
    ));
    folder.refuses("anonymize in out --report out/report", "cannot be in OUT");
    folder.refuses("anonymize in out --ledger out/ledger", "cannot be in OUT");
    folder.refuses("anonymize in out --report out.ledger.jsonl", "are the same");
    folder.refuses("anonymize in out --ledger in.wav", "it is no ledger");
    folder.run("mv out.ledger.jsonl moved; anonymize in out --ledger moved; cp in/Bo.wav out");
    folder.refuses("anonymize in out --ledger moved", "it holds \"Bo.wav\"");
}

#[test]
fn another_recording_of_the_same_name_is_done_too_and_replaces_nothing() {
    let folder = days();
    folder.run(
        "for day in day1 day2; do anonymize $day out; anonymize $day/call.wav $day.wav; done
         diff <(md5sum out/* | cut -c-32 | sort) <(md5sum day?.wav | cut -c-32 | sort)
         anonymize day1 named --keep-names",
    );
    let said = folder.says("anonymize day2 named --keep-names", 3);
    assert!(said.contains("is the result of") && said.contains("day1/call.wav"), "{said}");
    folder.run("cmp named/call.wav day1.wav");
}

#[test]
fn a_changed_original_or_result_is_done_again_whatever_its_date() {
    let folder = days();
    folder.run(
        "anonymize day1 out; anonymize day1 named --keep-names; anonymize in.wav first.wav
         for result in out/* named/*; do cp in.wav $result; done
         anonymize day1 out; anonymize day1 named --keep-names
         cmp out/* first.wav; cmp named/* first.wav
         cp day2/call.wav day1; touch -d 2099-01-01 named/* out/*
         anonymize day1 named --keep-names; anonymize day2/call.wav - | cmp - named/call.wav",
    );
    assert!(folder.says("anonymize day1 out", 0).contains("has changed, and its earlier result"));
    assert_eq!(folder.run("anonymize day1 out; ls out | wc -l"), b"2\n");
}

#[test]
fn an_emptied_folder_starts_again_and_the_old_names_stay_in_the_ledger() {
    let folder = days();
    folder.run("anonymize day1 out; rm out/*; anonymize day2 out --set target-pitch=200");
    folder.run("grep -q day1 out.ledger.jsonl; anonymize day2 out --set target-pitch=200");
    folder.refuses("anonymize day2 out", "other settings (target-pitch)");
}

#[test]
fn a_ledger_of_format_1_resumes_with_the_defaults_of_its_time() {
    let folder = days();
    let then = "anonymize --set formants=preserve";
    folder.run(&format!(
        "mkdir in out; for name in done copied other cut new; do cp in.wav in/$name.wav; done
         {then} in.wav right.wav; cp right.wav out/done.wav; cp in.wav out/copied.wav
         {then} day2/call.wav out/other.wav; ffmpeg -i right.wav -t 2 out/cut.wav"
    ));
    folder.write("out/.speech-privacy.json", FORMAT_1);
    folder.refuses("anonymize in out --set formants=standardize", "other settings (formants)");
    folder.refuses("anonymize in out --set target-pitch=200", "other settings (target-pitch)");
    let done = inode(&folder, "out/done.wav");
    for _ in 0..2 {
        let said = folder.says("anonymize in out", 0);
        assert!(said.contains("formants=preserve was the default"), "{said}");
        folder.run(
            "for name in $(ls in); do cmp right.wav out/$name; done; diff <(ls in) <(ls -A out)",
        );
        assert_eq!(inode(&folder, "out/done.wav"), done);
    }
    folder.run(&format!("{then} in out --keep-names"));
    assert_eq!(report(&folder, "out.ledger.jsonl").len(), 6);
}

#[test]
fn a_ledger_of_format_1_still_knows_its_segments() {
    let folder = days();
    let list = |end| {
        format!(
            "SPEAKER call 1 0 1 <NA> <NA> Ann <NA> <NA>\nSPEAKER call 1 1 {end} <NA> <NA> mute <NA> <NA>\n"
        )
    };
    folder.run("mkdir out");
    folder.write("out/.speech-privacy.json", FORMAT_1_WITH_SEGMENTS);
    folder.write("list", list(0.25));
    folder.refuses("unnamed day1 out --segments list", "other settings (segments)");
    folder.write("list", list(0.5));
    folder.says("unnamed day1 out --segments list", 0);
    folder
        .run("unnamed day1/call.wav - --segments list --set prosody=replace | cmp - out/call.wav");
}

#[test]
fn a_property_that_is_added_or_removed_breaks_no_ledger() {
    let folder = days();
    let forget = |line: &mut Value| {
        if let Some(properties) = line.get_mut("properties").and_then(Value::as_object_mut) {
            properties.remove("target-pitch").unwrap();
            properties.insert("retired".into(), json!("1"));
        }
    };
    folder.run("anonymize day1 out");
    edit_ledger(&folder, forget);
    folder.run("anonymize day1 out");
    assert_eq!(report(&folder, "out.ledger.jsonl").len(), 2);
    folder.refuses("anonymize day1 out --set target-pitch=200", "other settings (target-pitch)");

    let mut old = serde_json::from_str(FORMAT_1).unwrap();
    forget(&mut old);
    folder.run("mkdir old");
    folder.write("old/.speech-privacy.json", old.to_string());
    folder.says("anonymize day1 old; [ -s old/call.wav ]", 0);
}

#[test]
fn a_number_is_the_same_setting_however_many_digits_it_was_written_with() {
    let folder = days();
    folder.run("mkdir out");
    let begun = FORMAT_1.replace(r#""170""#, r#""200.30000305175781""#);
    folder.write("out/.speech-privacy.json", begun);
    folder.refuses("anonymize day1 out --set target-pitch=200.2", "other settings (target-pitch)");
    folder.says("anonymize day1 out --set target-pitch=200.3; [ -s out/call.wav ]", 0);
}

#[test]
fn an_archive_with_stretched_results_gets_no_others() {
    let folder = days();
    folder.run("mkdir out");
    let begun = FORMAT_1.replace(r#""rhythm":"keep""#, r#""rhythm":"standardize""#);
    folder.write("out/.speech-privacy.json", begun);
    folder.refuses("anonymize day1 out", "begun with --rhythm standardize");
}

#[test]
fn what_an_earlier_built_in_model_made_is_made_again() {
    let folder = days();
    folder.run("unnamed day1 out --keep-names");
    let before = inode(&folder, "out/call.wav");
    edit_ledger(&folder, |line| {
        let field = if line.get("model").is_some() { "model" } else { "model_sha256" };
        line[field] = json!("0".repeat(64));
    });
    assert!(folder.says("unnamed day1 out --keep-names", 0).contains("an earlier built-in model"));
    assert_ne!(inode(&folder, "out/call.wav"), before);
}
