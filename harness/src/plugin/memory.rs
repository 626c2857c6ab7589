//! What a provider binary answers the same way every time, kept on disk so that it need not be asked.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::grpc;
use super::process::Process;
use super::protocol::{self, IDENTITY_SCHEMAS, SCHEMA, VALIDATE_PROVIDER};

/// The memory of one binary, in a folder named for its SHA-256.
#[derive(Clone)]
pub(crate) struct Memory(pub PathBuf);

impl Memory {
    /// The name under which the answer to a request is kept, if it is.
    pub fn key(method: &str, request: &[u8], env: &[(String, String)]) -> Option<String> {
        match method {
            SCHEMA | IDENTITY_SCHEMAS => Some(method.into()),
            // aws checks its whole schema in this call. Defaults come from the environment.
            VALIDATE_PROVIDER => {
                let digest = Sha256::new_with_prefix(request).chain_update(format!("{env:?}")).finalize();
                Some(format!("{method}-{}", hex::encode(&digest[..16])))
            }
            _ => None,
        }
    }

    /// An entry ends with its own checksum, so that a damaged one is asked for again.
    pub fn get(&self, key: &str) -> Option<Bytes> {
        let mut entry = Bytes::from(fs::read(self.0.join(key)).ok()?);
        let checksum = entry.split_off(entry.len().checked_sub(32)?);
        (Sha256::digest(&entry)[..] == checksum).then_some(entry)
    }

    /// The answer that is kept under `key`. An answer with errors does not count, since they may pass.
    pub fn answer(&self, key: &str, method: &str) -> Option<Bytes> {
        self.get(key).filter(|answer| protocol::errors(method, answer).is_empty())
    }

    /// A memory that cannot be written only costs time.
    pub fn put(&self, key: &str, value: &[u8]) {
        let _ = tempfile::NamedTempFile::new_in(&self.0).and_then(|mut file| {
            file.write_all(value)?;
            file.write_all(&Sha256::digest(value))?;
            Ok(file.persist(self.0.join(key))?)
        });
    }

    pub fn protocol(&self) -> Option<u8> {
        self.get("protocol")?.first().copied()
    }

    pub fn set_protocol(&self, protocol: u8) {
        self.put("protocol", &[protocol]);
    }
}

/// Asks a new process for the schema that is already known, unless the provider says that it works without.
/// Some build their tables of resources only then.
pub(crate) async fn prime(process: &Process, memory: &Memory) {
    let Some(schema) = memory.get(SCHEMA) else { return };
    let capabilities = protocol::field(&schema, 6).unwrap_or_default();
    if !protocol::fields(&capabilities).any(|field| field.number == 2 && field.encoded.last() == Some(&1)) {
        process.client.call(&protocol::path(process.protocol, SCHEMA), grpc::frame(&[])).await;
    }
}

/// Drops the schemas of the types that are not among `words`. Decoding them is most of what the CLI does
/// with a large provider.
pub(super) fn trim(method: &str, answer: &Bytes, words: &BTreeSet<String>) -> Vec<u8> {
    let maps_by_type: &[u32] = match method {
        SCHEMA => &[2, 3, 8, 9, 11],
        IDENTITY_SCHEMAS => &[1],
        _ => &[],
    };
    let is_used = |entry: &Bytes| {
        protocol::field(entry, 1)
            .is_some_and(|name| str::from_utf8(&name).is_ok_and(|name| words.contains(name)))
    };
    let kept = protocol::fields(answer)
        .filter(|field| !maps_by_type.contains(&field.number) || is_used(&field.contents));
    kept.map(|field| field.encoded).collect::<Vec<_>>().concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_keeps_the_provider_block_and_the_types_in_use() {
        let (provider, used, unused) = ([0x0a, 1, 7], [0x12, 3, 0x0a, 1, b'a'], [0x1a, 3, 0x0a, 1, b'b']);
        let schema = Bytes::from([&provider[..], &unused, &used].concat());
        assert_eq!(trim(SCHEMA, &schema, &["a".into()].into()), [&provider[..], &used].concat());
    }

    #[test]
    fn identity_schemas_with_an_error_are_asked_for_again() {
        let dir = tempfile::tempdir().unwrap();
        let memory = Memory(dir.path().into());
        let (with_a_warning, with_an_error) = ([0x12, 2, 0x08, 2], [0x12, 2, 0x08, 1]);
        memory.put("key", &with_a_warning);
        assert_eq!(memory.answer("key", IDENTITY_SCHEMAS).unwrap(), with_a_warning[..]);
        memory.put("key", &with_an_error);
        assert_eq!(memory.answer("key", IDENTITY_SCHEMAS), None);
    }

    #[test]
    fn a_damaged_entry_is_forgotten() {
        let dir = tempfile::tempdir().unwrap();
        let memory = Memory(dir.path().into());
        memory.put("key", b"value");
        assert_eq!(memory.get("key").unwrap(), "value");
        let entry = fs::read(dir.path().join("key")).unwrap();
        fs::write(dir.path().join("key"), &entry[1..]).unwrap();
        assert_eq!(memory.get("key"), None);
    }
}
