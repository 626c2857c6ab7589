//! What a provider binary answers the same way every time, kept on disk so that it need not be asked.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::process::Process;
use super::protocol::messages::{SchemaResponse, read};
use super::{grpc, protocol};
use crate::trace::method::{IDENTITY_SCHEMAS, SCHEMA, VALIDATE_PROVIDER};

const NEEDS_PRIMING: &str = "needs-priming";

/// The answers of one binary, in a folder named for its SHA-256.
#[derive(Clone)]
pub(crate) struct SchemaCache(pub PathBuf);

impl SchemaCache {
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

    /// A cache that cannot be written only costs time.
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
pub(crate) async fn prime(process: &Process, cache: &SchemaCache) {
    // A large schema takes longer to read than this one fact about it.
    let is_needed = cache.get(NEEDS_PRIMING).map(|answer| answer[..] == [1]).or_else(|| {
        let capabilities = read::<SchemaResponse>(cache.get(SCHEMA)?).capabilities;
        let is_needed = !capabilities.is_some_and(|it| it.schema_is_optional);
        cache.put(NEEDS_PRIMING, &[is_needed.into()]);
        Some(is_needed)
    });
    if is_needed == Some(true) {
        process.client.call(&protocol::path(process.protocol, SCHEMA), grpc::frame(&[])).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identity_schemas_with_an_error_are_asked_for_again() {
        let dir = tempfile::tempdir().unwrap();
        let cache = SchemaCache(dir.path().into());
        let (with_a_warning, with_an_error) = ([0x12, 2, 0x08, 2], [0x12, 2, 0x08, 1]);
        cache.put("key", &with_a_warning);
        assert_eq!(cache.answer("key", IDENTITY_SCHEMAS).unwrap(), with_a_warning[..]);
        cache.put("key", &with_an_error);
        assert_eq!(cache.answer("key", IDENTITY_SCHEMAS), None);
    }

    #[test]
    fn a_damaged_entry_is_forgotten() {
        let dir = tempfile::tempdir().unwrap();
        let cache = SchemaCache(dir.path().into());
        cache.put("key", b"value");
        assert_eq!(cache.get("key").unwrap(), "value");
        let entry = fs::read(dir.path().join("key")).unwrap();
        fs::write(dir.path().join("key"), &entry[1..]).unwrap();
        assert_eq!(cache.get("key"), None);
    }
}
