//! `--segments`, `--keep-channel` and `--rhythm`.

use crate::folder::{FRAMES, Folder, RATE_HZ, assert_close, element};

const SECOND: usize = RATE_HZ as usize;
const TABLE: &str = "start,end,action\n0.5,2,keep\n1.5,1.75,mute\n";

#[test]
fn spans_are_kept_or_muted_to_the_sample_and_the_rest_is_anonymized() {
    let folder = Folder::new();
    folder.write("list.csv", TABLE);
    let said = folder.says("anonymize in.wav out.wav --segments list.csv --report report", 0);
    assert!(said.contains("the original sound is kept in the 1.5 s"), "{said}");
    let (input, output) = (folder.samples("in.wav"), folder.samples("out.wav"));
    assert_eq!(output.len(), FRAMES);
    assert_close(&output[..8000], &element().run(RATE_HZ, &input[..8000]));
    assert!(
        output[8000..24_000] == input[8000..24_000]
            && output[28_000..32_000] == input[28_000..32_000]
    );
    assert!(output[24_000..28_000].iter().all(|&sample| sample == 0.0));
    let untouched = output[32_000..].iter().zip(&input[32_000..]).filter(|(a, b)| a == b);
    assert!(untouched.count() < 1000);
    folder.run("grep -qF '\"kept_seconds\":[[0.5,2.0]]' report");
}

#[test]
fn a_list_means_the_same_however_it_was_saved() {
    let folder = Folder::new();
    let run = |list: &[u8]| {
        folder.write("list", list);
        folder.run("anonymize in.wav - --segments list 2>/dev/null")
    };
    let expected = run(TABLE.as_bytes());
    let utf16: Vec<_> =
        format!("\u{feff}{TABLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for list in [
        &utf16[..],
        b"Interview 4\r\nNote;Start (s);Duration;Voice\r\ncaf\xe9;0,5;1,500; KEEP \r\n;1,5;0,25;Mute\r\n;;;\r\n",
        b"0.500000\t2.000000\tkeep\n1.500000\t1.750000\tmute\n",
        b"file|from|to|speaker\nin|0:00.5|00:00:02|keep\n./in.wav|0:01,5|1.75 s|mute\nother|0|3|keep",
        b";; by a diarizer\nSPEAKER in 1 0.5 1.5 <NA> <NA> keep <NA> <NA>\nSPEAKER in 1 1.5 .25 <NA> <NA> mute <NA>",
    ] {
        assert!(run(list) == expected, "{}", String::from_utf8_lossy(list));
    }
}

#[test]
fn a_list_that_may_not_mean_what_it_says_is_refused() {
    let folder = Folder::new();
    for (rows, cause) in [
        ("1,2,mutte,", "line 2: \"mutte\" is not one of"),
        ("2,1,mute,", "does not end after its start"),
        ("1500,1750,mute,", "starts at 1500 s"),
        ("\"1,500\",2000,mute,", "may set off thousands or decimals"),
        ("-1,nan,mute,", "is not a time"),
        ("1e308:0,1e308:1,mute,", "is not a time"),
        ("1,2,,", "no action"),
        ("1,2,keep,another.wav", "the segments are for \"another.wav\""),
    ] {
        folder.write("list", format!("start,end,action,file\n{rows}"));
        folder.refuses("anonymize in.wav out.wav --segments list", cause);
    }
    folder.run("mkdir in; cp in.wav in");
    folder.refuses("anonymize in out --segments list", "\"another.wav\", which is not there");
}

#[test]
fn speakers_get_different_voices_and_are_never_kept_by_an_overlap() {
    let folder = Folder::new();
    folder.write("list", "start,end,speaker,voice\n0,4,,keep\n0,1,Ann,\n1,2,Bo,\n2,3,,neutral\n");
    folder.says("unnamed in.wav out.wav --segments list", 0);
    let (input, output) = (folder.samples("in.wav"), folder.samples("out.wav"));
    for (second, voice) in ["deep", "bright", "neutral"].into_iter().enumerate() {
        let part = second * SECOND..(second + 1) * SECOND;
        let vae = speech_privacy_tests::Subject::element("vaeanonymize").with("voice", voice);
        assert_close(&output[part.clone()], &vae.run(RATE_HZ, &input[part]));
    }
}

#[test]
fn a_kept_channel_is_untouched_and_stays_out_of_the_other() {
    let folder = Folder::new();
    folder.run(
        "ffmpeg -i in.wav -filter_complex 'asplit[a][b];[b]areverse[c];[a][c]amerge' call.wav",
    );
    let said = folder.says("anonymize call.wav out.wav --keep-channel 2 --report report", 0);
    assert!(said.contains("channel 2 keeps its original sound"), "{said}");
    let channel = |name, first| -> Vec<_> {
        folder.samples(name).into_iter().skip(first).step_by(2).collect()
    };
    assert!(channel("out.wav", 1) == channel("call.wav", 1));
    assert_close(&channel("out.wav", 0), &element().run(RATE_HZ, &channel("call.wav", 0)));
    folder.run("grep -qF '\"kept_channels\":[2]' report");
    folder.refuses("anonymize in.wav x.wav --keep-channel 1", "all its channels would be kept");
    folder.refuses("anonymize call.wav x.wav --keep-channel 3", "no channel 3");
}

#[test]
fn standardized_rhythm_brings_a_slow_reading_near_a_fast_one() {
    let folder = Folder::new();
    std::fs::copy(speech_privacy_tests::speech::AUDIOBOOK.path(), folder.path("in.wav")).unwrap();
    folder.run(
        "ffmpeg -i in.wav -af atempo=0.75,apad=pad_dur=0.5 -ac 2 slow.wav
         for name in in slow; do anonymize $name.wav $name.flac --rhythm standardize; done",
    );
    let ratio = |end| {
        folder.samples(&format!("slow.{end}")).len() as f32
            / 2.0
            / folder.samples(&format!("in.{end}")).len() as f32
    };
    assert!(ratio("wav") > 1.4 && (0.8..1.2).contains(&ratio("flac")), "{}", ratio("flac"));
    folder.refuses(
        "anonymize in.wav x.wav --rhythm standardize --keep-channel 1",
        "moves every time",
    );
}
