//! tealight's entry in a file's metadata: the version, the kind, the details and the checksum.

use super::stored::Reader;
use crate::Result;
use crate::internal::{ensure, printable};
use crc32fast::Hasher;
use safetensors::{Dtype, View, tensor::Metadata};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;

const VERSION: u64 = 3;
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
        let mut checksum = Checksum::of(&covered);
        for (name, tensor) in tensors {
            checksum.begin(name, tensor.dtype(), tensor.shape()).update(&tensor.data());
        }
        Ok(format!("{covered}{CHECKSUM}{}}}", checksum.0.finalize()))
    }

    pub fn parse(text: &str) -> serde_json::Result<Self> {
        Ok(Self { text: text.into(), ..serde_json::from_str(text)? })
    }

    /// The version is one that we read, and the checksum, if there is one, is right. The file's
    /// numbers begin at `start`.
    pub fn verify(&self, header: &Metadata, start: u64, file: &mut Reader) -> Result<()> {
        let version = self.format_version;
        ensure!(
            (1..=VERSION).contains(&version),
            "it has format version {version}, and this tealight reads 1 to {VERSION}; upgrade tealight"
        );
        let Some(saved) = self.checksum else { return Ok(()) };
        let mut checksum = Checksum::of(self.text.rsplit_once(CHECKSUM).map_or("", |it| it.0));
        for (name, tensor) in BTreeMap::from_iter(header.tensors()) {
            let (crc, (from, to)) =
                (checksum.begin(&name, tensor.dtype, &tensor.shape), tensor.data_offsets);
            file.in_chunks(start + from as u64..start + to as u64, 1 << 18, |bytes| {
                crc.update(bytes);
                Ok(())
            })?;
        }
        ensure!(
            saved == checksum.0.finalize(),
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
struct Checksum(Hasher);

impl Checksum {
    fn of(text: &str) -> Self {
        let mut crc = Hasher::new();
        crc.update(text.as_bytes());
        Self(crc)
    }

    /// Adds a tensor's description, and is then ready for its bytes.
    fn begin(&mut self, name: &str, dtype: Dtype, shape: &[usize]) -> &mut Hasher {
        self.0.update(format!("{name} {dtype} {shape:?}").as_bytes());
        &mut self.0
    }
}
