//! Reading messages. `lsp-server`'s own reader gives up at text that is not Unicode, but editors do send it: Neovim
//! passes on a buffer's bytes as they are, and VS Code half of a surrogate pair.

use std::io::{BufRead, Read};

use lsp_server::Message;

/// Nothing once the input has ended. A frame that holds no message is passed over.
pub fn read(input: &mut impl BufRead) -> Option<Message> {
    loop {
        let (length, mut body) = (content_length(input)?, Vec::new());
        input.take(length).read_to_end(&mut body).ok()?;
        let text = String::from_utf8_lossy(&body);
        match serde_json::from_str(&text).or_else(|_| serde_json::from_str(&without_lone_surrogates(&text))) {
            Ok(message) => return Some(message),
            Err(error) => eprintln!("pit lsp: a message cannot be read: {error}"),
        }
    }
}

fn content_length(input: &mut impl BufRead) -> Option<u64> {
    let mut length = None;
    for line in input.split(b'\n') {
        match String::from_utf8_lossy(&line.ok()?).split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => length = value.trim().parse().ok(),
            None if length.is_some() => return length,
            _ => {}
        }
    }
    None
}

/// U+FFFD takes the place of each, and is one UTF-16 unit as they are.
fn without_lone_surrogates(mut json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    while let Some(at) = json.find('\\') {
        let escape = &json[at..];
        let (kept, length) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (&escape[..12], 12),
            (Some(0xD800..=0xDFFF), _) => ("\\uFFFD", 6),
            _ => (&escape[..escape.ceil_char_boundary(2)], escape.ceil_char_boundary(2)),
        };
        mended.extend([&json[..at], kept]);
        json = &escape[length..];
    }
    mended + json
}
