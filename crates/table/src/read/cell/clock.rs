//! Times of day, and durations that are written like them.

use super::text::narrow;
use super::unit::is_among;

pub(crate) const DAY: f64 = 86_400.;
const MORNING: [&str; 6] = ["am", "a.m.", "a. m.", "午前", "上午", "오전"];
const AFTERNOON: [&str; 6] = ["pm", "p.m.", "p. m.", "午後", "下午", "오후"];

const SPANS: [(f64, &str); 4] = [
    (DAY, "d day days"),
    (3600., "h hr hrs hour hours std"),
    (60., "m min mins minute minutes"),
    (1., "s sec secs second seconds"),
];

/// Days, with `12:30` as hours and minutes, and as minutes and seconds.
pub(super) fn readings(text: &str) -> [Option<f64>; 2] {
    if text.len() > 32 {
        return [None, None];
    }
    let (sign, text) = text.strip_prefix(['-', '−']).map_or((1., text), |rest| (-1., rest));
    seconds(&narrow(text).to_lowercase()).map(|seconds| Some(sign * seconds? / DAY))
}

/// Seconds as `4:52:58`, with up to this many `decimals`.
pub(crate) fn text(seconds: f64, decimals: i32) -> String {
    let parts = 10f64.powi(decimals);
    let ticks = (seconds.abs() * parts).round();
    let (whole, sign) = ((ticks / parts) as u64, if seconds < 0. && ticks > 0. { "-" } else { "" });
    let fraction = (ticks % parts / parts).to_string();
    format!("{sign}{}:{:02}:{:02}{}", whole / 3600, whole / 60 % 60, whole % 60, &fraction[1..])
}

/// The same in seconds, for text in lower case.
pub(super) fn seconds(text: &str) -> [Option<f64>; 2] {
    let without = |marks: [&str; 6]| {
        marks.iter().find_map(|mark| text.strip_suffix(mark).or(text.strip_prefix(mark)))
    };
    let (text, half) = match (without(MORNING), without(AFTERNOON)) {
        (Some(rest), _) => (rest, Some(0.)),
        (_, Some(rest)) => (rest, Some(12.)),
        _ => (text, None),
    };
    let text = text.trim_end_matches("uhr").trim_end_matches(['z', 'h', '分', '秒']).trim();
    // With one point and nothing else, `18.30` is a number.
    let dotted = !text.contains(':') && (half.is_some() || text.matches('.').count() == 2);
    let parts: Vec<_> = text.split(|c| ":h時时分".contains(c) || (dotted && c == '.')).collect();
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let sixtieths = |part: &str| {
        let (whole, fraction) = part.split_once(['.', ',']).unwrap_or((part, "0"));
        let value = format!("{whole}.{fraction}").parse::<f64>().ok();
        value.filter(|value| whole.len() == 2 && digits(whole) && digits(fraction) && *value < 60.)
    };
    let first = parts[0].parse::<f64>().ok().filter(|_| {
        parts[0].len() <= 3 + usize::from(parts.len() == 3 && !dotted) && digits(parts[0])
    });
    let rest: Option<Vec<_>> = parts[1..].iter().map(|part| sixtieths(part)).collect();
    let (Some(first), Some(rest)) = (first, rest) else { return [None, None] };
    let hours = match half {
        Some(_) if first > 12. => return [None, None],
        Some(half) => first % 12. + half,
        None => first,
    };
    match (&rest[..], half) {
        (&[], Some(_)) => [Some(hours * 3600.); 2],
        (&[minutes], Some(_)) => [Some(hours * 3600. + minutes * 60.); 2],
        (&[second], None) => {
            let as_hours = hours <= 24. && second.fract() == 0.;
            [as_hours.then_some(hours * 3600. + second * 60.), Some(first * 60. + second)]
        }
        (&[minutes, seconds], _) => [Some(hours * 3600. + minutes * 60. + seconds); 2],
        _ => [None, None],
    }
}

/// The days in `2h 5m`, `PT45M`, `1 hour, 30 minutes` or `3 days 12:00:00`.
pub(super) fn duration(text: &str) -> Option<f64> {
    let text = narrow(text).to_lowercase();
    let mut rest = text.strip_prefix("pt").unwrap_or(&text);
    let mut total = None;
    while !rest.is_empty() {
        let (count, more) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        if more.starts_with(':') {
            return Some((total? + seconds(rest)[0]?) / DAY);
        }
        let (span, more) =
            more.split_at(more.find(|c: char| c.is_ascii_digit()).unwrap_or(more.len()));
        let (length, _) =
            SPANS.iter().find(|(_, names)| is_among(span.trim_matches([' ', ',']), names))?;
        (total, rest) = (Some(total.unwrap_or(0.) + count.parse::<f64>().ok()? * length), more);
    }
    total.map(|seconds| seconds / DAY)
}
