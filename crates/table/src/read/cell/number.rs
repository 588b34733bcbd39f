//! Numbers as people and spreadsheets write them.

use super::scale::Convention;
use super::text::narrow;
use super::unit;
use std::borrow::Cow;

const GROUP_MARKS: [char; 3] = [' ', '\'', '’'];
/// Estimated, provisional, revised, unreliable and a break in the series. A lone `b` may be billions.
const FLAGS: &str = "e p r u ep pe be bp";
/// Bounds in words, with the sign that each stands for: before the number, and after it.
const LEADING: [(&str, &str); 6] = [
    ("less than ", "<"),
    ("under ", "<"),
    ("below ", "<"),
    ("more than ", ">"),
    ("over ", ">"),
    ("above ", ">"),
];
const TRAILING: &str =
    "more older over above up higher greater less fewer younger under below lower";

/// A number, and what was written around it.
#[derive(Debug, Default)]
pub(crate) struct Written {
    /// Its value with a decimal point, and with a decimal comma.
    pub readings: [Option<f64>; 2],
    pub unit: Option<String>,
    /// Whether it is only a bound, such as `<4` or `10+`.
    pub is_bound: bool,
    /// Whether it has a statistician's flag after it, such as the `p` of `57 p` for provisional.
    pub is_flagged: bool,
    /// Whether it has a percent sign. Its readings are then hundredths of what is written.
    pub is_percent: bool,
}

/// Whether `text` is a number with no more around it than a currency.
pub(crate) fn is_number(text: &str) -> bool {
    Written::of(text).is_some_and(|written| written.is_plain())
}

impl Written {
    pub fn of(text: &str) -> Option<Self> {
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Some(Self { readings: [Some(text.parse().ok()?); 2], ..Self::default() });
        }
        // The commonest form. Three decimals could be thousands instead.
        if let Some((whole, 1 | 2 | 4..)) =
            text.split_once('.').map(|(whole, rest)| (whole, rest.len()))
            && whole.ends_with(|c: char| c.is_ascii_digit())
            && let Ok(number) = text.parse::<f64>()
        {
            return Some(Self { readings: [Some(number + 0.), None], ..Self::default() });
        } else if text.is_ascii() && !text.contains(|c: char| c.is_ascii_digit() || c == '-') {
            return None;
        }
        let text = narrow(text);
        let (text, is_flagged) = without_flag(&text).map_or((&*text, false), |rest| (rest, true));
        let text = respelled(text).map_or(Cow::from(text), Into::into);
        let (before, digits, after) = split(&text)?;
        let bound = before.trim_start_matches(['<', '>', '≤', '≥', '=', '~', '≈']);
        let (bound, before) = before.split_at(before.len() - bound.len());
        let bracketed = before.contains('(') && after.contains(')');
        let is_sign = |c: char| "+-−–".contains(c);
        let negative = bracketed || before.contains(['-', '−', '–']);
        if before.matches(is_sign).count() > 1 || bound == "=" {
            return None;
        }
        let before = before.replace(|c| is_sign(c) || (bracketed && c == '('), "");
        let after = if bracketed { after.replacen(')', "", 1) } else { after.into() };
        let or_more = after.starts_with('+');
        let after = after[usize::from(or_more)..].trim_start();
        // Shifting the exponent makes 12.3% the very same number as 0.123.
        let (after, exponent) = after.strip_prefix('%').map_or((after, ""), |rest| (rest, "e-2"));
        let unit = unit::between(&before, after)?;
        // What is below a limit of detection is taken for half of it, as laboratories do.
        let factor = match (negative, bound.starts_with(['<', '≤'])) {
            (true, _) => -1.,
            (false, true) => 0.5,
            (false, false) => 1.,
        };
        let readings = [('.', ','), (',', '.')].map(|(decimal, thousands)| {
            let size: f64 = (plain(digits, decimal, thousands)? + exponent).parse().ok()?;
            Some(factor * size + 0.)
        });
        let is_bound = or_more || !bound.is_empty();
        (readings != [None, None]).then_some(Self {
            readings,
            unit,
            is_bound,
            is_flagged,
            is_percent: !exponent.is_empty(),
        })
    }

    pub fn is_plain(&self) -> bool {
        !self.is_bound && !self.is_flagged && self.unit.as_deref().is_none_or(unit::is_currency)
    }

    /// Whether the mark in `2.166` or `2,166` is a point, if the conventions read it differently.
    pub fn ambiguous_point(&self) -> Option<bool> {
        let [point, comma] = [self.readings[0]?, self.readings[1]?];
        (point != comma).then_some(point.abs() < comma.abs())
    }

    /// The convention that an ambiguous number suggests by itself, if any does.
    pub fn likely(&self, doubts_points: bool) -> Convention {
        let has_point = self.ambiguous_point()?;
        let money = self.unit.as_deref().filter(|unit| unit::is_currency(unit));
        let smaller = self.readings[usize::from(!has_point)]?.abs();
        // Only small prices, such as those of fuel, are given to a thousandth.
        let is_thousands =
            money.is_some_and(|money| smaller >= 10. || !has_point && "$£¥₹₩".contains(money));
        match has_point {
            true if doubts_points => is_thousands.then_some(true),
            true => Some(false),
            false => is_thousands.then_some(false),
        }
    }
}

/// `text` without the flag that ends it, as in `36 e`, `12*` or `4.5 [p]`.
fn without_flag(text: &str) -> Option<&str> {
    let bracketed = || {
        let (rest, flag) = text.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
        (flag.len() == 1
            && flag.bytes().all(|byte| byte.is_ascii_lowercase())
            && !"gklmst".contains(flag))
        .then_some(rest)
    };
    let lettered = || {
        text.rsplit_once(' ').filter(|(_, flag)| unit::is_among(flag, FLAGS)).map(|(rest, _)| rest)
    };
    let starred =
        Some(text.trim_end_matches(['*', '†', '‡'])).filter(|rest| rest.len() < text.len());
    starred.or_else(bracketed).or_else(lettered).map(str::trim_end)
}

/// A bound in words, with a sign in their place. `10 or younger` is about 10.
fn bound_in_words(text: &str) -> Option<String> {
    let text =
        Some(text).filter(|text| text.len() < 40 && text.contains(' '))?.to_ascii_lowercase();
    let leading = LEADING
        .iter()
        .find_map(|(words, sign)| Some(format!("{sign}{}", text.strip_prefix(words)?)));
    let (number, end) = [" or ", " and ", " & "]
        .iter()
        .find_map(|joint| text.rsplit_once(joint))
        .unwrap_or_default();
    leading.or_else(|| unit::is_among(end, TRAILING).then(|| format!("~{number}")))
}

/// A trade's own way to write a number, in the usual way.
fn respelled(text: &str) -> Option<String> {
    if let Some(bound) = bound_in_words(text) {
        return Some(bound);
    }
    if let Some(rest) = text.strip_suffix('-').map(str::trim_end) {
        // Ledgers put the minus last, and accountants write `$ -` for nothing.
        let is_amount = rest.ends_with(|c: char| c.is_ascii_digit()) && !rest.contains('-');
        return match unit::is_currency(rest) && !rest.contains(char::is_alphanumeric) {
            true => Some(format!("{rest}0")),
            false => is_amount.then(|| format!("-{rest}")),
        };
    } else if let Some((value, tolerance)) = text.split_once('±') {
        return split(tolerance).map(|(_, _, unit)| value.trim_end().to_owned() + unit);
    }
    let (feet, inches) = text.split_once(['\'', '′']).or_else(|| text.split_once(" ft"))?;
    let inches = ["\"", "″", "''", "in"].iter().find_map(|mark| inches.strip_suffix(mark))?;
    let (feet, inches) = (feet.parse::<u8>().ok()?, inches.trim().parse::<u8>().ok()?);
    (inches < 12).then(|| format!("{} in", 12 * u32::from(feet) + u32::from(inches)))
}

/// What comes before the number, its digits with their marks and exponent, and what follows.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let first = text.find(is_digit)?;
    // The point of `.5` is the number's, and that of `Rs.500` is not.
    let bare =
        text[..first].strip_suffix(['.', ',']).filter(|rest| !rest.ends_with(char::is_alphabetic));
    let (before, rest) = text.split_at(bare.map_or(first, str::len));
    let ends = |&(at, c): &(usize, char)| {
        let next = &rest[at + c.len_utf8()..];
        !match c {
            '0'..='9' | '.' | ',' => true,
            'e' | 'E' => next.strip_prefix(['+', '-']).unwrap_or(next).starts_with(is_digit),
            '+' | '-' => rest[..at].ends_with(['e', 'E']),
            _ => GROUP_MARKS.contains(&c) && next.starts_with(is_digit),
        }
    };
    let (digits, after) =
        rest.split_at(rest.char_indices().find(ends).map_or(rest.len(), |end| end.0));
    // `12,-` is a price with no cents.
    match (digits.strip_suffix(['.', ',']), after.strip_prefix(['-', '–'])) {
        (Some(digits), Some(after)) => Some((before, digits, after)),
        _ => Some((before, digits, after)),
    }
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
    (well_grouped && !rest.contains(thousands))
        .then(|| groups.concat() + &rest.replace(decimal, "."))
}
