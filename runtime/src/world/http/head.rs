//! Reading the head of a request or a response, and what it says of the body and the connection.

use core::mem::MaybeUninit;

use httparse::{Header, ParserConfig, Status};

use super::{Body, Expected, alphanumerics_and};
use crate::world::{Attempt, Setback};

const HEADER_LIMIT: usize = 100;
static HOST_BYTES: [bool; 256] = alphanumerics_and(b"-._~:[]%!$&'()*+;=");

pub type Room<'b> = [MaybeUninit<Header<'b>>; HEADER_LIMIT];

pub fn room<'b>() -> Room<'b> {
    [const { MaybeUninit::uninit() }; HEADER_LIMIT]
}

pub enum StartLine<'b> {
    Request { method: &'b str, target: &'b str },
    Response { status: u16 },
}

pub struct Head<'h, 'b> {
    pub start: StartLine<'b>,
    pub headers: &'h [Header<'b>],
    /// Whether it is of HTTP/1.0.
    pub is_old: bool,
    /// Whether another message may follow on the connection.
    pub persists: bool,
    pub body: Body,
    pub(super) length: usize,
}

const fn malformed(reason: &'static str) -> Setback {
    Setback::Rejected(400, reason)
}

/// The head that `bytes` start with, once they hold all of it.
pub fn parse<'h, 'b>(
    bytes: &'b [u8],
    expected: Expected,
    limit: usize,
    room: &'h mut Room<'b>,
) -> Attempt<Option<Head<'h, 'b>>> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let (config, allowed) = (ParserConfig::default(), &bytes[..bytes.len().min(limit)]);
    let (status, start, version, headers) = match expected {
        Expected::Request => {
            let mut request = httparse::Request::new(&mut []);
            let status = config.parse_request_with_uninit_headers(&mut request, allowed, room);
            let (method, target) = request.method.zip(request.path).unwrap_or_default();
            (status, StartLine::Request { method, target }, request.version, request.headers)
        }
        Expected::Response => {
            let mut response = httparse::Response::new(&mut []);
            let status = config.parse_response_with_uninit_headers(&mut response, allowed, room);
            (status, StartLine::Response { status: response.code.unwrap_or(0) }, response.version, response.headers)
        }
    };
    let length = match status {
        Ok(Status::Complete(length)) => length,
        Ok(Status::Partial) if bytes.len() < limit => return Ok(None),
        Ok(Status::Partial) => return Err(Setback::Rejected(431, "the head is larger than the limit")),
        Err(httparse::Error::TooManyHeaders) => return Err(Setback::Rejected(431, "there are over 100 headers")),
        Err(_) => return Err(malformed("the head is malformed")),
    };
    let mut head = Head { start, headers, is_old: version == Some(0), persists: false, body: Body::NONE, length };
    if let Expected::Request = expected {
        head.check_request(&bytes[..length])?;
    }
    head.body = head.framing()?;
    let asks = |option: &[u8]| {
        let mut options = head.values("connection").flat_map(|value| value.split(|&byte| byte == b','));
        options.any(|given| given.trim_ascii().eq_ignore_ascii_case(option))
    };
    head.persists = head.body != Body::UntilClose && !asks(b"close") && (!head.is_old || asks(b"keep-alive"));
    Ok(Some(head))
}

impl<'b> Head<'_, 'b> {
    fn values(&self, name: &'static str) -> impl Iterator<Item = &'b [u8]> {
        self.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name)).map(|header| header.value)
    }

    /// The value of a header that may not be repeated.
    fn only(&self, name: &'static str) -> Attempt<Option<&'b [u8]>> {
        let mut values = self.values(name);
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(malformed("Host, Content-Length or Transfer-Encoding is repeated")),
        }
    }

    fn check_request(&self, bytes: &[u8]) -> Attempt<()> {
        // With no early exit, this is a loop of vectors.
        let pairs = bytes.iter().zip(&bytes[1..]);
        if pairs.fold(bytes[0] == b'\n', |any, (&before, &byte)| any | (byte == b'\n') & (before != b'\r')) {
            return Err(malformed("a line ends without CR"));
        }
        match self.only("host")? {
            Some(host) if host.iter().all(|&byte| HOST_BYTES[usize::from(byte)]) => Ok(()),
            None if self.is_old => Ok(()),
            _ => Err(malformed("Host is missing or malformed")),
        }
    }

    fn framing(&self) -> Attempt<Body> {
        let unframed = match self.start {
            StartLine::Request { .. } => Body::NONE,
            StartLine::Response { status: ..200 | 204 | 304 } => return Ok(Body::NONE),
            StartLine::Response { .. } => Body::UntilClose,
        };
        match (self.only("transfer-encoding")?, self.only("content-length")?) {
            (None, None) => Ok(unframed),
            (None, Some(digits)) => {
                let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'));
                digits
                    .and_then(|digits| digits.parse().ok())
                    .map(Body::Bytes)
                    .ok_or(malformed("Content-Length is malformed"))
            }
            (Some(coding), None) if coding.eq_ignore_ascii_case(b"chunked") && !self.is_old => Ok(Body::ChunkSize),
            (Some(_), None) => Err(malformed("the only Transfer-Encoding is chunked, in HTTP/1.1")),
            (Some(_), Some(_)) => Err(malformed("there is both a Transfer-Encoding and a Content-Length")),
        }
    }
}
