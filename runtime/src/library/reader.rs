//! Buffered reading of a file or a pipe, as bytes, as lines or as one text.

use alloc::vec::Vec;

use super::files::File;
use super::wide_input::WideInput;
use crate::system::descriptors::Answer;

pub struct Reader {
    file: File,
    buffer: Vec<u8>,
    /// Where the bytes that have not been given out begin.
    start: usize,
    has_begun: bool,
    /// Present if the input is being read as text, and began with the mark of UTF-16 or UTF-32.
    wide: Option<WideInput>,
}

impl Reader {
    pub const fn new(file: File) -> Self {
        Self { file, buffer: Vec::new(), start: 0, has_begun: false, wide: None }
    }

    /// The next `count` bytes, or fewer at the end.
    pub fn take(&mut self, count: usize) -> Answer<&[u8]> {
        self.has_begun |= count > 0;
        while self.waiting().len() < count && self.read_more()? {}
        Ok(self.advance(count.min(self.waiting().len())))
    }

    /// All the rest, as UTF-8 without a byte-order mark.
    pub fn text(&mut self) -> Answer<&[u8]> {
        let bytes = if self.begin_text()? { self.take(usize::MAX)? } else { &[] };
        Ok(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes))
    }

    /// The next line as UTF-8 without its LF or CR LF, or nothing at the end. The buffer grows only to fit the longest line.
    pub fn line(&mut self) -> Answer<Option<&[u8]>> {
        if !self.begin_text()? {
            return Ok(None);
        }
        let mut searched = 0;
        let length = loop {
            if let Some(index) = memchr::memchr(b'\n', &self.waiting()[searched..]) {
                break searched + index + 1;
            }
            searched = self.waiting().len();
            if !self.read_more()? {
                break searched;
            }
        };
        Ok(match self.advance(length) {
            [] => None,
            [line @ .., b'\r', b'\n'] | [line @ .., b'\n'] | line => Some(line),
        })
    }

    /// Learns the encoding, unless reading has begun. Gives false if it finds the input empty.
    #[inline]
    fn begin_text(&mut self) -> Answer<bool> {
        if self.has_begun {
            return Ok(true);
        }
        while WideInput::is_undecided(&self.buffer) && self.read_more()? {}
        self.has_begun = !self.buffer.is_empty();
        if let Some(mut wide) = WideInput::after_mark(&self.buffer) {
            self.buffer.clear();
            wide.convert(&mut self.buffer, false);
            self.wide = Some(wide);
        }
        Ok(self.has_begun)
    }

    fn waiting(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    fn advance(&mut self, count: usize) -> &[u8] {
        self.start += count;
        &self.buffer[self.start - count..self.start]
    }

    /// Whether there was more to read.
    fn read_more(&mut self) -> Answer<bool> {
        // Whoever is to type the input must see the prompt first.
        crate::output::flush();
        self.buffer.drain(..core::mem::take(&mut self.start));
        let Some(wide) = &mut self.wide else { return Ok(self.file.read_more(&mut self.buffer)? > 0) };
        let (has_ended, length) = (self.file.read_more(&mut wide.bytes)? == 0, self.buffer.len());
        wide.convert(&mut self.buffer, has_ended);
        Ok(!has_ended || self.buffer.len() > length)
    }
}
