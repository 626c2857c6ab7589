//! Keeps the part of a provider's standard error that explains its death, however much it writes.

use crate::trace::crash_start;

/// At least this much of the end is kept, which is room for a dump of every goroutine.
const KEPT: usize = 2 << 20;
const LONGEST_CRASH: usize = 256 << 10;
const LAST_LINES: usize = 2 << 10;

#[derive(Default)]
pub(super) struct Tail {
    end: Vec<u8>,
    /// The start of a crash text that is too long to be kept whole.
    crash: Option<Vec<u8>>,
}

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.end.extend_from_slice(bytes);
        if self.end.len() > 2 * KEPT {
            let cut = self.end.len() - KEPT;
            if let Some(start) = crash_start(&self.end).filter(|start| *start < cut) {
                self.crash = Some(self.end[start..start + LONGEST_CRASH].into());
            }
            self.end.drain(..cut);
        }
    }

    fn crash(&self) -> Option<&[u8]> {
        let start = crash_start(&self.end);
        start
            .map(|start| &self.end[start..self.end.len().min(start + LONGEST_CRASH)])
            .or(self.crash.as_deref())
    }

    pub fn has_crash(&self) -> bool {
        self.crash().is_some()
    }

    /// The crash text, or else the last lines.
    pub fn explanation(&self) -> String {
        String::from_utf8_lossy(
            self.crash().unwrap_or(&self.end[self.end.len().saturating_sub(LAST_LINES)..]),
        )
        .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_survives_a_dump_of_any_length() {
        let mut tail = Tail::default();
        tail.push(b"SIGQUIT: quit\n");
        for _ in 0..10_000 {
            tail.push("goroutine 1 [select]:\n".repeat(40).as_bytes());
        }
        assert!(tail.explanation().starts_with("SIGQUIT: quit\n"));
    }

    #[test]
    fn a_crash_survives_a_flood_before_it() {
        let mut tail = Tail::default();
        let line = format!("[DEBUG] panic: not yet {}\n", "x".repeat(1000));
        for _ in 0..10_000 {
            tail.push(line.as_bytes());
        }
        tail.push(b"panic: now\n\ngoroutine 1 [running]:\n");
        assert!(tail.end.len() <= 2 * KEPT);
        assert_eq!(tail.explanation(), "panic: now\n\ngoroutine 1 [running]:\n");
    }
}
