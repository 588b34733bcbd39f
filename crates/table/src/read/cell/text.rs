//! Cells as names, categories and words.

use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

const MISSING: [&str; 11] =
    ["", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n"];
/// Spreadsheets' errors that do not end in `!` or `?`, as the rest do in every language.
const ERRORS: [&str; 9] =
    ["#nv", "#n/d", "#n/b", "#н/д", "#saknas", "#i/t", "#yok", "#getting_data", "#error"];
const GAPS: [&str; 16] = [
    ".",
    "..",
    "...",
    "…",
    ":",
    "none",
    "missing",
    "suppressed",
    "withheld",
    "confidential",
    "redacted",
    "(d)",
    "(s)",
    "(x)",
    "[c]",
    "[x]",
];
/// No and yes, as people and the world's spreadsheets write them.
const TRUTHS: [[&str; 2]; 13] = [
    ["0", "1"],
    ["false", "true"],
    ["no", "yes"],
    ["f", "t"],
    ["n", "y"],
    ["falsch", "wahr"],
    ["nein", "ja"],
    ["faux", "vrai"],
    ["non", "oui"],
    ["falso", "verdadero"],
    ["falso", "verdadeiro"],
    ["falso", "vero"],
    ["onwaar", "waar"],
];

/// Whether `text` marks a missing cell in any column.
pub(crate) fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(text)) || is_error(text)
}

/// `#DIV/0!`, `#¡VALOR!`, `#NAME?`, LibreOffice's `Err:502`, or the `####` of a narrow column.
fn is_error(text: &str) -> bool {
    let Some(name) = text.strip_prefix('#') else {
        return text.strip_prefix("Err:").is_some_and(|code| code.parse::<u16>().is_ok());
    };
    let shouted = name.ends_with(['!', '?']) && !name.contains(char::is_lowercase);
    (shouted && (4..=24).contains(&name.len()))
        || ERRORS.contains(&&*text.to_lowercase())
        || (name.len() > 2 && name.bytes().all(|byte| byte == b'#'))
}

/// Whether it does among numbers or dates. These further marks could well be the name of a class.
pub(crate) fn is_gap(text: &str) -> bool {
    is_missing(text) || is_dash(text) || GAPS.iter().any(|mark| mark.eq_ignore_ascii_case(text))
}

/// Most files mean a missing number by it, but accountants mean zero.
pub(crate) fn is_dash(text: &str) -> bool {
    matches!(text, "-" | "--" | "–" | "—" | "−")
}

/// Whether a category's key means yes or no, if it means either.
pub(crate) fn truth(key: &str) -> Option<bool> {
    TRUTHS.iter().find_map(|pair| pair.iter().position(|word| *word == key)).map(|side| side == 1)
}

/// The place of the one among `keys` that means the same yes or no as `key`, if they have one of each.
pub(crate) fn synonym<'a>(keys: impl Iterator<Item = &'a str>, key: &str) -> Option<usize> {
    let own = truth(key)?;
    match keys
        .take(8)
        .enumerate()
        .filter_map(|(place, key)| Some((place, truth(key)?)))
        .collect::<Vec<_>>()[..]
    {
        [first, second] if first.1 != second.1 => {
            Some(if first.1 == own { first.0 } else { second.0 })
        }
        _ => None,
    }
}

/// Whether `keys` are no more than yes and no, in several spellings. A letter counts only beside its opposite.
pub(crate) fn are_truths(keys: &[String]) -> bool {
    let has = |word: &str| keys.iter().any(|key| key == word);
    let fits = |key: &String| {
        let is_letter = key.len() == 1 && key.starts_with(char::is_alphabetic);
        TRUTHS
            .iter()
            .any(|pair| pair.contains(&&**key) && (!is_letter || pair.iter().all(|word| has(word))))
    };
    keys.iter().all(fits)
        && [false, true].iter().all(|&side| keys.iter().any(|key| truth(key) == Some(side)))
}

pub(crate) fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What names are compared by: no letter case or width, single spaces, and accents joined to their letters.
pub(crate) fn fold(text: &str) -> String {
    match text.is_ascii() {
        true => single_spaced(text).to_ascii_lowercase(),
        false => single_spaced(&text.nfkc().collect::<String>()).to_lowercase().nfc().collect(),
    }
}

/// What categories are compared by. `1`, `1.0` and `1,0` are one category.
pub(crate) fn category(text: &str) -> String {
    let folded = fold(text);
    let plain = folded.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,".contains(&byte));
    // Longer codes have more digits than an f64.
    let number = (plain && folded.len() <= 15).then(|| folded.replace(',', ".").parse::<f64>());
    if let Some(Ok(number)) = number { (number + 0.).to_string() } else { folded }
}

/// The key that a model of format version 1 has for `text`, where that can differ from its category.
pub(crate) fn category_with_width(text: &str) -> Option<String> {
    (!text.is_ascii()).then(|| single_spaced(text).to_lowercase().nfc().collect())
}

/// `text` with ASCII for full-width characters, for other spaces and for other scripts' digits.
///
/// Unicode's own folding would make `10²` into `102`.
pub(super) fn narrow(text: &str) -> Cow<'_, str> {
    const ZEROS: [u32; 5] = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50];
    let ascii = |c: char| match (c, u32::from(c)) {
        ('\u{ff01}'..='\u{ff5e}', code) => char::from((code - 0xfee0) as u8),
        ('\u{3000}' | '\u{a0}' | '\u{2009}' | '\u{202f}', _) => ' ',
        ('\u{66b}', _) => '.',
        ('\u{66c}', _) => ',',
        ('￥', _) => '¥',
        ('￦', _) => '₩',
        (_, code) => ZEROS
            .iter()
            .find_map(|zero| char::from_digit(code.checked_sub(*zero)?, 10))
            .unwrap_or(c),
    };
    if text.is_ascii() { text.into() } else { text.chars().map(ascii).collect() }
}

/// The words of folded text. In a script that has no spaces, each character is one.
pub(crate) fn words(folded: &str) -> impl Iterator<Item = &str> {
    // Combining marks, and those of the scripts of India, belong to their words.
    let apart = |c: char| {
        !c.is_alphanumeric() && !matches!(c, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{dff}')
    };
    folded.split(apart).flat_map(|run| run.split_inclusive(is_unspaced))
}

/// A name's words in lower case: `CustomerID` and `customer_id` both end in `id`.
pub(crate) fn name_words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_small) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((after_small && c.is_uppercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() || c == '#' { c } else { ' ' });
        after_small = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Thai, Japanese or Chinese.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// The start of `text`, short enough for a message.
pub(crate) fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(60)]
}
