//! Buffered reading of a file, a pipe or a socket, as bytes, as lines or as one text.

use alloc::vec::Vec;
use core::ffi::c_int;

use super::files::File;
use super::wide_input::WideInput;
use crate::system::descriptors::{Answer, Refusal};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub trait Input {
    /// Appends what one read gives, and says how many bytes that was: none only at the end.
    fn read_more(&mut self, buffer: &mut Vec<u8>) -> Answer<usize>;
}

impl Input for File {
    fn read_more(&mut self, buffer: &mut Vec<u8>) -> Answer<usize> {
        // Whoever is to type the input must see the prompt first.
        crate::output::flush();
        File::read_more(self, buffer)
    }
}

/// After a refusal, any call can be made again, and nothing has been lost.
pub struct Reader<I = File> {
    input: I,
    buffer: Vec<u8>,
    /// Where the bytes that have not been given out begin.
    start: usize,
    /// How many of those are known to hold no line's end.
    searched: usize,
    /// Whether the encoding is settled.
    has_begun: bool,
    is_at_start: bool,
    /// Present if the input is being read as text, and began with the mark of UTF-16 or UTF-32.
    wide: Option<WideInput>,
}

impl<I: Input> Reader<I> {
    pub const fn new(input: I) -> Self {
        Self { input, buffer: Vec::new(), start: 0, searched: 0, has_begun: false, is_at_start: true, wide: None }
    }

    pub fn input(&mut self) -> &mut I {
        &mut self.input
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
        Ok(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes))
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

    /// The same, but the first line loses its byte-order mark.
    pub fn unmarked_line(&mut self) -> Answer<Option<&[u8]>> {
        let mark = if self.is_at_start { BYTE_ORDER_MARK } else { &[] };
        Ok(self.line()?.map(|line| line.strip_prefix(mark).unwrap_or(line)))
    }

    /// Reads until some whole lines are waiting, as UTF-8 without a byte-order mark, and gives their length: zero at the
    /// end, and nothing if a line goes on for more than `longest` bytes.
    pub fn find_lines(&mut self, longest: usize) -> Answer<Option<usize>> {
        if !self.begin_text()? {
            return Ok(Some(0));
        }
        let length = loop {
            if let Some(index) = memchr::memrchr(b'\n', &self.waiting()[self.searched..]) {
                break self.searched + index + 1;
            }
            self.searched = self.waiting().len();
            if self.searched > longest {
                return Ok(None);
            }
            if !self.read_more()? {
                break self.searched;
            }
        };
        let is_marked = self.is_at_start && self.waiting().starts_with(BYTE_ORDER_MARK);
        Ok(Some(length - self.advance(if is_marked { BYTE_ORDER_MARK.len() } else { 0 }).len()))
    }

    /// Learns the encoding, unless reading has begun. Gives false if it finds the input empty.
    #[inline]
    fn begin_text(&mut self) -> Answer<bool> {
        if self.has_begun || !self.is_at_start {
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

    /// What has been read and not given out.
    pub fn waiting(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Gives out some of what is waiting.
    pub fn advance(&mut self, count: usize) -> &[u8] {
        (self.start, self.searched) = (self.start + count, 0);
        self.is_at_start &= count == 0;
        &self.buffer[self.start - count..self.start]
    }

    /// Frees the buffer if nothing is waiting in it.
    pub fn shrink(&mut self) {
        if self.waiting().is_empty() {
            (self.buffer, self.start) = (Vec::new(), 0);
        }
    }

    /// Whether there was more to read.
    pub fn read_more(&mut self) -> Answer<bool> {
        self.buffer.drain(..core::mem::take(&mut self.start));
        let Some(wide) = &mut self.wide else { return Ok(self.input.read_more(&mut self.buffer)? > 0) };
        let (has_ended, length) = (self.input.read_more(&mut wide.bytes)? == 0, self.buffer.len());
        wide.convert(&mut self.buffer, has_ended);
        Ok(!has_ended || self.buffer.len() > length)
    }
}

impl Reader<File> {
    /// Moves the file's own position back to the first byte that has not been given out.
    pub fn give_back(&mut self) -> Answer<()> {
        if self.waiting().is_empty() { Ok(()) } else { self.seek(0, libc::SEEK_CUR).map(drop) }
    }

    /// Gives the new position. Text that is being converted has none, and can only be left for the start or the end.
    pub fn seek(&mut self, mut offset: i64, base: c_int) -> Answer<i64> {
        if base == libc::SEEK_CUR {
            if self.wide.is_some() {
                return Err(Refusal(libc::ESPIPE));
            }
            offset = offset.saturating_sub(self.waiting().len() as i64);
        }
        let position = self.input.seek(offset, base)?;
        self.buffer.clear();
        (self.start, self.searched, self.wide) = (0, 0, None);
        (self.has_begun, self.is_at_start) = (position != 0, position == 0);
        Ok(position)
    }
}
