//! Buffered reading of a file or a pipe, by count or by line.

use alloc::vec::Vec;

use super::files::{Answer, File};

pub struct Reader {
    file: File,
    buffer: Vec<u8>,
    /// Where the bytes that have not been given out begin.
    start: usize,
}

impl Reader {
    pub const fn new(file: File) -> Self {
        Self { file, buffer: Vec::new(), start: 0 }
    }

    /// The next `count` bytes, or fewer at the end.
    pub fn take(&mut self, count: usize) -> Answer<&[u8]> {
        while self.waiting().len() < count && self.read_more()? {}
        Ok(self.advance(count.min(self.waiting().len())))
    }

    /// The next line without its LF or CR LF, or nothing at the end. The buffer grows only to fit the longest line.
    pub fn line(&mut self) -> Answer<Option<&[u8]>> {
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
        Ok(self.file.read_more(&mut self.buffer)? > 0)
    }
}
