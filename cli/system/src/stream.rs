//! Writing to a descriptor that was inherited, and so may be non-blocking.

use std::io::{self, Write};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};

/// macOS refuses a longer write.
const WRITE_LIMIT: usize = i32::MAX as usize;

/// Waits for room, and has no buffer. The descriptor's mode is left alone, since other processes share it.
pub struct Blocking<Stream>(pub Stream);

impl<Stream: AsFd> Write for Blocking<Stream> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match rustix::io::write(&self.0, &bytes[..bytes.len().min(WRITE_LIMIT)]) {
                Err(Errno::AGAIN) => retry_on_intr(|| poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None))?,
                outcome => return Ok(outcome?),
            };
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::net::UnixStream;

    use super::*;

    #[test]
    fn a_full_stream_is_waited_for() {
        let (writer, mut reader) = UnixStream::pair().unwrap();
        writer.set_nonblocking(true).unwrap();
        let sent = vec![7; 8 << 20];
        let mut received = Vec::new();
        std::thread::scope(|scope| {
            scope.spawn(|| reader.read_to_end(&mut received).unwrap());
            Blocking(writer).write_all(&sent).unwrap();
        });
        assert!(received == sent);
    }
}
