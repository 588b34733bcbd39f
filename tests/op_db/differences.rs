//! The samples that meet a difference which `docs/pytorch.md` lists. They are counted apart.

use serde_json::Value;

/// Some words of an error of ours, and the words with which the page begins that difference.
const REFUSALS: [(&str, &str); 7] = [
    ("which would both grow", "An operator broadcasts only"),
    ("must broadcast to one of the three", "An operator broadcasts only"),
    ("or add a missing dimension with unsqueeze", "The layers for images"),
    ("batch_norm takes [batch, channels, ..]", "The layers for images"),
    ("expected scores of shape [rows, classes]", "The layers for images"),
    ("eps is -", "A negative `eps`"),
    ("eps of group_norm is -", "A negative `eps`"),
];

/// How the page begins the difference that a sample meets, given its fault if it has one.
pub fn listed(entry: &str, sample: &Value, fault: Option<&str>) -> Option<&'static str> {
    let kwargs = &sample["kwargs"];
    let dropped = match entry.contains("dropout") {
        true if kwargs["training"] != false => kwargs["p"].as_f64().unwrap_or(0.5),
        _ => kwargs["dropout_p"].as_f64().unwrap_or(0.),
    };
    // Only the shape can be compared. If the numbers agree too, that is luck.
    if dropped > 0. && dropped < 1. && fault.is_none_or(|it| it.starts_with("output 0[")) {
        return Some("The seed belongs");
    }
    let fault = fault?;
    REFUSALS.iter().find(|(words, _)| fault.contains(words)).map(|(_, difference)| *difference)
}
