//! A stream of UTF-8, from a file that may be gzipped or in UTF-16.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::read::MultiGzDecoder;

pub(super) type Stream<'a> = Box<dyn BufRead + 'a>;

const BUFFER: usize = 64 << 10;

/// The first bytes, and a stream that still begins with them. A failure shows again when it is read on.
pub(super) fn peek<'a>(mut stream: Stream<'a>, length: u64) -> (Vec<u8>, Stream<'a>) {
    let mut head = Vec::new();
    let rest = match stream.by_ref().take(length).read_to_end(&mut head) {
        Ok(_) => stream,
        Err(cause) => buffered(Broken(cause.to_string())),
    };
    (head.clone(), Box::new(Cursor::new(head).chain(rest)))
}

fn buffered<'a>(reader: impl Read + 'a) -> Stream<'a> {
    Box::new(BufReader::with_capacity(BUFFER, reader))
}

pub(super) fn open<'a>(reader: impl Read + 'a) -> Stream<'a> {
    let (mut head, mut stream) = peek(buffered(reader), 2);
    if head == [0x1f, 0x8b] {
        (head, stream) = peek(buffered(MultiGzDecoder::new(stream)), 2);
    }
    // Without a mark, UTF-16 shows in the zero byte of its first character.
    let unit = match head[..] {
        [0xff, 0xfe] | [1..=0xff, 0] => u16::from_le_bytes,
        [0xfe, 0xff] | [0, 1..=0xff] => u16::from_be_bytes,
        _ => return stream,
    };
    buffered(Utf16 { stream, unit, undecoded: Vec::new(), decoded: Cursor::default() })
}

struct Broken(String);

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other(self.0.clone()))
    }
}

struct Utf16<'a> {
    stream: Stream<'a>,
    unit: fn([u8; 2]) -> u16,
    /// Half a unit, or half a surrogate pair.
    undecoded: Vec<u8>,
    decoded: Cursor<Vec<u8>>,
}

impl Read for Utf16<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty() {
            let more = self.stream.fill_buf()?;
            let length = more.len();
            if length == 0 {
                return Ok(0);
            }
            self.undecoded.extend_from_slice(more);
            self.stream.consume(length);
            let mut units: Vec<u16> = self.undecoded.as_chunks().0.iter().copied().map(self.unit).collect();
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
            self.undecoded.drain(..2 * units.len());
            self.decoded = Cursor::new(String::from_utf16_lossy(&units).into_bytes());
        }
        self.decoded.read(buffer)
    }
}
