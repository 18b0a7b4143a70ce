//! A real ONNX model that is small enough to write here: it gives each word its topic's direction.

use std::path::Path;

use serde_json::json;

/// The words of each line mean the same.
pub(crate) const TOPICS: [&str; 8] = [
    "weather forecasts rain umbrella storm",
    "certificates rotates expired handshake",
    "release changelog publish version",
    "kitchen",
    "sales",
    "whales",
    "pointer",
    "violin",
];

/// Words that it knows, and that mean nothing.
const FILLERS: &str = "the and for with will need tomorrow coming today about";

pub(crate) fn write(folder: &Path, topics: &[&str]) {
    for (name, bytes) in files(topics) {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), bytes).unwrap();
    }
}

pub(crate) fn files(topics: &[&str]) -> [(&'static str, Vec<u8>); 2] {
    let mut words =
        Vec::from_iter(["[UNK]"].into_iter().chain(FILLERS.split(' ')).map(|it| (it, None)));
    for (topic, line) in topics.iter().enumerate() {
        words.extend(line.split(' ').map(|word| (word, Some(topic))));
    }
    let vocabulary: serde_json::Map<_, _> =
        words.iter().enumerate().map(|(id, (word, _))| (word.to_string(), id.into())).collect();
    let tokenizer = json!({
        "version": "1.0", "truncation": null, "padding": null, "added_tokens": [],
        "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": null, "decoder": null,
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    });
    let weights = words.iter().flat_map(|(_, topic)| {
        (0..topics.len()).flat_map(move |at| f32::from(u8::from(*topic == Some(at))).to_le_bytes())
    });
    let network = network([words.len(), topics.len()], &Vec::from_iter(weights));
    [("tokenizer.json", tokenizer.to_string().into()), ("onnx/model.onnx", network)]
}

/// One `Gather` from a table, in the Protocol Buffers of `onnx.proto`.
fn network([rows, columns]: [usize; 2], weights: &[u8]) -> Vec<u8> {
    let node =
        [bytes(1, b"table"), bytes(1, b"input_ids"), bytes(2, b"states"), bytes(4, b"Gather")];
    let table =
        [number(1, rows), number(1, columns), number(2, 1), bytes(8, b"table"), bytes(9, weights)];
    let graph = [
        bytes(1, &node.concat()),
        bytes(5, &table.concat()),
        bytes(11, &bytes(1, b"input_ids")),
        bytes(12, &bytes(1, b"states")),
    ];
    [number(1, 8), bytes(7, &graph.concat()), bytes(8, &number(2, 17))].concat()
}

fn number(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn bytes(field: usize, value: &[u8]) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(value.len()), value].concat()
}

fn varint(value: usize) -> Vec<u8> {
    if value < 128 {
        return vec![value as u8];
    }
    [vec![value as u8 | 128], varint(value >> 7)].concat()
}
