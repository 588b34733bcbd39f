//! Numbers as spreadsheets write them.

/// Squares and sums of smaller numbers stay finite.
const LARGEST: f64 = 1e100;
const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The value of `text` with a decimal point, and with a decimal comma.
pub(super) fn readings(text: &str) -> [Option<f64>; 2] {
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return [None, None];
    }
    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let text = without_currency(bracketed.unwrap_or(text));
    let (sign, text) = match text.strip_prefix(['-', '−']) {
        Some(rest) => (-1., rest),
        None => {
            (if bracketed.is_some() { -1. } else { 1. }, text.strip_prefix('+').unwrap_or(text))
        }
    };
    // Shifting the exponent makes 12.3% the very same number as 0.123.
    let (text, exponent) = text.strip_suffix('%').map_or((text, ""), |rest| (rest, "e-2"));
    [('.', ','), (',', '.')].map(|(decimal, thousands)| {
        let digits = plain(without_currency(text), decimal, thousands)? + exponent;
        digits.parse().ok().filter(|size| *size < LARGEST).map(|size: f64| sign * size + 0.)
    })
}

fn without_currency(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || CURRENCIES.contains(&c))
}

/// `text` as Rust writes a number, if any groups of digits are where they should be.
fn plain(text: &str, decimal: char, thousands: char) -> Option<String> {
    let (whole, rest) = text.split_at(text.find([decimal, 'e', 'E']).unwrap_or(text.len()));
    let groups: Vec<_> = whole.split(|c| c == thousands || GROUP_MARKS.contains(&c)).collect();
    let well_grouped = match &groups[..] {
        // Groups of two are India's.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3
        }
        _ => true,
    };
    let digits = groups.concat();
    (well_grouped && digits.bytes().all(|byte| byte.is_ascii_digit()) && !rest.contains(thousands))
        .then(|| digits + &rest.replace(decimal, "."))
}
