//! Keeps the part of a provider's standard error that explains its death, however much it writes.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// At least this much of the end is kept, which is room for a dump of every goroutine.
const KEPT: usize = 2 << 20;
const LONGEST_CRASH: usize = 256 << 10;
const LAST_LINES: usize = 2 << 10;

/// Where the Go runtime's account of a crash starts.
pub(crate) fn crash_start(text: &[u8]) -> Option<usize> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(panic: |fatal error: |runtime: goroutine stack exceeds|SIG[A-Z]+: )")
            .expect("valid")
    });
    START.find(text).map(|found| found.start())
}

#[derive(Default)]
pub(super) struct Tail(Vec<u8>);

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        if self.0.len() > 2 * KEPT {
            self.0.drain(..self.0.len() - KEPT);
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The crash text, or else the last lines.
    pub fn explanation(&self) -> String {
        let start = crash_start(&self.0).unwrap_or(self.0.len().saturating_sub(LAST_LINES));
        String::from_utf8_lossy(&self.0[start..self.0.len().min(start + LONGEST_CRASH)]).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_survives_a_flood_before_it() {
        let mut tail = Tail::default();
        let line = format!("[DEBUG] panic: not yet {}\n", "x".repeat(1000));
        (0..10_000).for_each(|_| tail.push(line.as_bytes()));
        tail.push(b"panic: now\n\ngoroutine 1 [running]:\n");
        assert!(tail.bytes().len() <= 2 * KEPT);
        assert_eq!(tail.explanation(), "panic: now\n\ngoroutine 1 [running]:\n");
    }
}
