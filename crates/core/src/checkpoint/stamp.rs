//! tealight's entry in a file's metadata: the version, the kind, the details and the checksum.

use crate::Result;
use crate::internal::{ensure, printable};
use safetensors::{SafeTensors, View};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;

const VERSION: u64 = 2;
/// One key holds everything, because safetensors writes several in an order that varies.
pub(super) const KEY: &str = "tealight";
/// The last field. It covers the text before it.
const CHECKSUM: &str = r#","checksum":"#;

#[derive(Deserialize)]
pub(super) struct Stamp {
    pub format_version: u64,
    pub kind: String,
    checksum: Option<u32>,
    #[serde(skip)]
    text: String,
}

impl Stamp {
    /// The entry for a file of these tensors.
    pub fn text(
        kind: &str,
        details: &impl Serialize,
        tensors: &BTreeMap<&str, impl View>,
    ) -> serde_json::Result<String> {
        let (kind, details) = (serde_json::to_string(kind)?, serde_json::to_string(details)?);
        let covered = format!(r#"{{"format_version":{VERSION},"kind":{kind},"details":{details}"#);
        Ok(format!("{covered}{CHECKSUM}{}}}", checksum(&covered, tensors)))
    }

    pub fn parse(text: &str) -> serde_json::Result<Self> {
        Ok(Self { text: text.into(), ..serde_json::from_str(text)? })
    }

    /// The version is one that we read, and the checksum, if there is one, is right.
    pub fn verify(&self, file: &SafeTensors) -> Result<()> {
        let version = self.format_version;
        ensure!(
            (1..=VERSION).contains(&version),
            "it has format version {version}, and this tealight reads 1 to {VERSION}; upgrade tealight"
        );
        let covered = self.text.rsplit_once(CHECKSUM).map_or("", |(covered, _)| covered);
        ensure!(
            self.checksum.is_none_or(|saved| saved == checksum(covered, &file.iter().collect())),
            "it does not match its checksum, so it has changed since it was saved. If it is damaged, save or copy it again. If you edited it on purpose, delete the \"checksum\" field from the JSON under {KEY:?} in its metadata"
        );
        Ok(())
    }

    pub fn expect(&self, kind: &str) -> Result<()> {
        let found = &self.kind;
        ensure!(found == kind, "it is a tealight {} file, not a {kind} file", printable(found));
        Ok(())
    }

    pub fn details<D: DeserializeOwned>(&self) -> serde_json::Result<D> {
        #[derive(Deserialize)]
        struct Entry<D> {
            details: D,
        }
        serde_json::from_str(&self.text).map(|entry: Entry<D>| entry.details)
    }
}

/// CRC-32 of what a file means and not of its layout, so another tool may write the same out again.
fn checksum(text: &str, tensors: &BTreeMap<&str, impl View>) -> u32 {
    let mut crc = crc32fast::Hasher::new();
    crc.update(text.as_bytes());
    for (name, tensor) in tensors {
        crc.update(format!("{name} {} {:?}", tensor.dtype(), tensor.shape()).as_bytes());
        crc.update(&tensor.data());
    }
    crc.finalize()
}
