//! A codebook of all its sentences shows what the command read.

use crate::{Folder, printed, refuses};

const SENTENCES: [&str; 2] = ["Café, \"please\"; now", "Rain?"];

#[test]
fn a_file_gives_the_same_sentences_however_it_was_saved() {
    let csv = "id,text\n1,\"Café, \"\"please\"\"; now\"\n2,Rain?\n";
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let titled = "\u{feff}sep=;\r\nText\r\n\r\nID; Text ;\r\n1;\"Café, \"\"please\"\"; now\";\r\n;;\r\n2;Rain?;";
    let jsonl = r#"{"text":"Caf\u00e9, \"please\"; now"}"#.to_owned() + "\n\n{\"Text\":\"Rain?\"}";
    let cases: [(&str, Vec<u8>, &str); 7] = [
        ("one-column.csv", "text\nCafé, \"please\"; now\n\"Rain?\"\n".into(), ""),
        ("old-mac.txt", "Café, \"please\"; now\r\rRain?".into(), ""),
        ("titled.CSV", titled.into(), ""),
        (
            "excel.txt",
            utf16("id\ttext\r\n1\t\"Café, \"\"please\"\"; now\"\r\n2\tRain?\r\n"),
            "--column text",
        ),
        ("bare.tsv", "\"1\tCafé, \"please\"; now\n2\tRain?\n".into(), "--column 2"),
        (
            "western.csv",
            csv.chars().map(|letter| letter as u8).collect(),
            "--encoding windows-1252",
        ),
        ("objects.jsonl", jsonl.into(), ""),
    ];
    let folder = Folder::new();
    for (name, bytes, options) in cases {
        folder.write(name, bytes);
        let fit = printed(&folder, &format!("sp text fit codebook {name} - {options}"));
        let fit: serde_json::Value = serde_json::from_str(&fit).unwrap();
        assert_eq!(fit["names"], serde_json::json!(SENTENCES), "{name}");
    }
}

#[test]
fn a_file_that_could_be_misread_is_refused_by_its_line() {
    let folder = Folder::new();
    for (name, bytes, cause) in [
        ("a.txt", &b"Fine\nCaf\xe9\n"[..], "line 2 is not UTF-8"),
        ("b.txt", b"H\0i\0", "utf-16le"),
        ("c.txt", b"\n \n", "no sentence"),
        ("a.csv", b"id,text\n1,\"Open\n2,Next\n", "line 2 has a quote"),
        ("b.csv", b"id,text\n\n1,Well, yes\n", "line 3 has more cells"),
        ("c.csv", b"id,words\n1,Fine\n", "no header has"),
        ("d.csv", b"text,Text\nOne,Two\n", "2 columns are named"),
        ("a.jsonl", b"{\"text\":\"Fine\"}\nSecret\n", "line 2 is not a JSON object"),
        ("b.jsonl", b"{\"words\":\"Fine\"}\n", "line 1 has no \"text\""),
    ] {
        folder.write(name, bytes);
        refuses(&folder, &format!("text privatize {name} out"), cause);
    }
    folder.write("a.csv", "Fine\nWell, yes\n");
    refuses(&folder, "text privatize a.csv out --column 1", "line 2 has 2 cells");
    for (label, cause) in [("", "line 3 has no label"), ("Good", "line 3 spells the label")] {
        folder.write("a.csv", format!("text,label\nFine,good\nNice,{label}\n"));
        refuses(&folder, "text fit labels a.csv out --label-column label", cause);
    }
}
