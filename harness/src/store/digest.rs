//! SHA-256 of streams and of names.

use std::io::{self, Read, Write};

use sha2::{Digest, Sha256};

/// Copies `from` to `to`, and returns the SHA-256 of what passed.
pub(super) fn copy(mut from: impl Read, mut to: impl Write) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 256 * 1024];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(hex::encode(hasher.finalize())),
            Ok(length) => {
                hasher.update(&buffer[..length]);
                to.write_all(&buffer[..length])?;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// A short file name that stands for `key`.
pub(super) fn name(key: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(key)[..12])
}

/// Whether provoke may have given a folder this name. The cache's folder may hold other things of the user's.
pub(super) fn is_name(text: &str) -> bool {
    text.len() == 24 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
