//! The currency or the unit beside a number.

use super::text::fold;

const SYMBOLS: &str = "$€£¥₹₩¢₽₺₪₫₱₴₦₡₲₵₸₾฿";
/// What else may come before an amount. Any other word there makes a code, such as `item 3`.
const CURRENCIES: &str = "aed ars aud bdt bgn brl cad chf clp cny cop czk dkk egp hkd huf idr ils kes \
    krw mxn myr ngn nok nzd pen php pkr pln rmb ron rub sar sek sgd thb try twd uah vnd zar \
    fr sfr ft kč kr ksh lei rm rp s/ tl zł руб 円 元 원";
const ALIASES: [(&str, &str); 7] = [
    ("$", "usd us$ dollar dollars"),
    ("€", "eur euro euros"),
    ("£", "gbp"),
    ("¥", "jpy yen 円"),
    ("₹", "inr rs"),
    ("r$", "brl"),
    ("₩", "krw 원"),
];
/// Endings that make a rank or a time, and not a measure.
const NO_UNITS: &str = "st nd rd th am pm a.m p.m";
/// Endings that multiply a number.
const MAGNITUDES: [(f64, &str); 8] = [
    (1e3, "k thousand tsd"),
    (1e4, "万"),
    (1e5, "lakh"),
    (1e6, "m mn million mio"),
    (1e7, "crore"),
    (1e8, "億 亿"),
    (1e9, "b bn billion mrd"),
    (1e12, "tn trillion"),
];
/// Endings that may, or that mean different sizes in different places.
const UNCLEAR_MAGNITUDES: &str = "mm mil cr";

pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// One spelling for each unit, as far as letter case, a full stop or a currency's names go.
fn canonical(text: &str) -> String {
    let folded = fold(text.trim_end_matches('.'));
    let alias = ALIASES.iter().find(|(_, names)| is_among(&folded, names));
    alias.map_or(folded, |(symbol, _)| (*symbol).into())
}

/// The unit of a number that stands between these texts: the outer `None` if they make it no number.
pub(super) fn between(before: &str, after: &str) -> Option<Option<String>> {
    let is_rand = before == "R ";
    let [before, after] = [before.trim(), after.trim()];
    if before.len() + after.len() > 32 {
        return None;
    }
    let [first, last] = [before, after].map(canonical);
    let fits_before = before.is_empty() || is_currency(&first) || is_rand;
    (fits_before && (after.is_empty() || is_unit(&last))).then(|| match (&*first, &*last) {
        ("", "") => None,
        ("", only) | (only, "") => Some(only.into()),
        _ if first == last => Some(first.clone()),
        _ => Some(format!("{first} {last}")),
    })
}

/// `kg`, `°c`, `m2`, `l/100km`, `sq ft` or a rating's `/10`, but not the rest of `1h30` or of `3 mar 2024`.
fn is_unit(text: &str) -> bool {
    if ["/", "/ ", "out of "]
        .iter()
        .any(|of| text.strip_prefix(of).is_some_and(|top| is_among(top, "5 10 100")))
    {
        return true;
    }
    let starts = |c: char| c.is_alphabetic() || "°‰\"'′″".contains(c) || SYMBOLS.contains(c);
    let name = text.split('/').next().unwrap_or(text).trim_end_matches(['2', '3']);
    text.trim_start_matches(['/', ' ']).starts_with(starts)
        && !name.contains(|c: char| c.is_ascii_digit() || ",;:@_-(".contains(c))
        && name.split_whitespace().count() <= 2
        && !is_among(text, NO_UNITS)
}

pub(crate) fn is_currency(unit: &str) -> bool {
    let has_symbol = unit.contains(|c| SYMBOLS.contains(c));
    (has_symbol && unit.chars().count() <= 4 && !unit.contains([' ', '/']))
        || is_among(unit, CURRENCIES)
}

pub(crate) fn is_magnitude(unit: &str) -> bool {
    is_among(unit, UNCLEAR_MAGNITUDES) || multiple(unit).is_some_and(|(money, _)| money.is_none())
}

/// The currency, if any, and the multiplier in a unit such as `k`, `$ m` or `mio. €`.
pub(crate) fn multiple(unit: &str) -> Option<(Option<String>, f64)> {
    let mut words =
        MAGNITUDES.iter().flat_map(|(size, names)| names.split(' ').map(move |name| (*size, name)));
    words.find_map(|(size, name)| {
        let rest = canonical(
            unit.strip_suffix(name).or(unit.strip_prefix(name))?.trim_matches([' ', '.']),
        );
        // The `m` of `mx$` multiplies nothing.
        let is_money = is_currency(&rest) && (rest.chars().count() == 1 || unit.contains(' '));
        (rest.is_empty() || is_money).then(|| (Some(rest).filter(|rest| !rest.is_empty()), size))
    })
}

/// Whether two units are one, or a word and its plural.
pub(crate) fn same(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    match long.strip_prefix(short) {
        Some("") => true,
        Some("s") => short.len() >= 2,
        Some("e" | "n" | "en" | "es" | "er") => short.len() >= 3,
        _ => false,
    }
}
