//! Small random changes to valid input, which get further into a parser than random bytes do.

use rand::{Rng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

const VALUES: &str = r#"[null, true, false, 0, 1, 2, 3, -1, 0.5, 1e-320, 1e308, -1e308, 255, 65536,
    2147483648, 4294967296, 9223372036854775807, 18446744073709551615, "", "\u001b[2J", "é", "F16",
    "F64", "I32", "U8", "BOOL", "F4", "date", "number", [], {}, [0], [0, 0], [4294967296, 4294967296, 0]]"#;

#[rustfmt::skip]
const PIECES: [&str; 60] = [
    ",", ";", "\t", "|", "\n", "\r", "\r\n", "\"", " \"", "\"\"", " ", "\u{a0}", "\u{feff}", "\0", "-", "−", "+",
    ".", "/", ":", "(", ")", "%", "$", "€", "'", "e", "E308", "e-400", "0", "00", "1", "12", "31", "999",
    "1,234", "1.234", "0000", "9999", "99999999999999999999", "inf", "NaN", "NA", "?", "none", "T", "Z",
    "+23:59", "23:59:60", " PM", " UTC", "Feb", "sept", "Mon ", "3rd", "İ", "ß", "😀", "class", "size",
];

/// Inserts, overwrites, cuts or repeats a few stretches.
pub fn text(bytes: &mut Vec<u8>, rng: &mut ChaCha8Rng) {
    for _ in 0..1 << rng.random_range(0..5) {
        let start = rng.random_range(0..=bytes.len());
        let longest = 1 << rng.random_range(1..6);
        let end = bytes.len().min(start + rng.random_range(0..longest));
        let piece = PIECES[rng.random_range(0..PIECES.len())].as_bytes().to_vec();
        let (end, new) = match rng.random_range(0..20) {
            0 => (end, vec![rng.random()]),
            1..4 => (end, Vec::new()),
            4..6 => (end, bytes[start..end].repeat(rng.random_range(2..40))),
            6..10 => (end, piece),
            _ => (start, piece),
        };
        bytes.splice(start..end, new);
    }
}

/// Changes a safetensors file: mostly a value in its header or in tealight's metadata, else its bytes.
pub fn safetensors(file: &[u8], rng: &mut ChaCha8Rng) -> serde_json::Result<Vec<u8>> {
    let (len, rest) = file.split_first_chunk().expect("the file is one that was just saved");
    let (header, data) = rest.split_at(u64::from_le_bytes(*len) as usize);
    let (mut header, mut data): (Value, _) = (serde_json::from_slice(header)?, data.to_vec());
    let (values, part) = (serde_json::from_str::<Vec<Value>>(VALUES)?, rng.random_range(0..10));
    let mut change = |value: &mut Value| {
        (0..rng.random_range(1..4)).for_each(|_| json(value, &values, rng));
    };
    match (part, &mut header["__metadata__"]["tealight"]) {
        (0..6, Value::String(text)) => {
            let mut stamp = serde_json::from_str(text)?;
            change(&mut stamp);
            *text = stamp.to_string();
        }
        (6..8, _) => change(&mut header),
        (8, _) => {
            let at = rng.random_range(0..data.len() - 4);
            data[at..at + 4].fill(*[0x7f, 0xff, 0x80].choose(rng).unwrap_or(&0));
        }
        _ => {}
    }
    let header = serde_json::to_vec(&header)?;
    let mut file = [&(header.len() as u64).to_le_bytes(), &header[..], &data].concat();
    if part == 9 {
        text(&mut file, rng);
    }
    Ok(file)
}

/// Walks down at random, then replaces, removes or repeats what it finds.
fn json(value: &mut Value, values: &[Value], rng: &mut ChaCha8Rng) {
    let (here, place) = (rng.random_ratio(1, 8), rng.random_range(0..usize::MAX));
    match value {
        Value::Array(items) if !items.is_empty() && rng.random_ratio(15, 16) => {
            let place = place % items.len();
            match (here, rng.random()) {
                (false, _) => json(&mut items[place], values, rng),
                (true, true) => drop(items.remove(place)),
                (true, false) => items.push(items[place].clone()),
            }
        }
        Value::Object(fields) if !fields.is_empty() && rng.random_ratio(15, 16) => {
            let key = fields.keys().nth(place % fields.len()).cloned().unwrap_or_default();
            if here { drop(fields.remove(&key)) } else { json(&mut fields[&key], values, rng) }
        }
        _ => *value = values[place % values.len()].clone(),
    }
}
