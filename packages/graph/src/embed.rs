//! Files that are built into a program. Each stands as a module that returns its contents, so that units, the cache and
//! the linker need know nothing of them.

use std::fmt::Write;
use std::path::Path;

use pit_diagnostics::{Code, Diagnostic, Diagnostics};
use pit_library::BYTES_MODULE;
use pit_packages::{Embedding, file_error};

use crate::disk::read;

/// At four characters a byte, the module of such a file is still within the front end's limit.
const EMBED_LIMIT: usize = pit_frontend::SOURCE_LIMIT / 8;

/// The source of the module that stands for a file.
pub fn embedding_module(file: &Path, embedding: Embedding) -> Result<Vec<u8>, Diagnostics> {
    module_of(&read(file, EMBED_LIMIT)?, embedding).map(String::into_bytes).map_err(|error| file_error(file, error))
}

fn module_of(contents: &[u8], embedding: Embedding) -> Result<String, Diagnostic> {
    if contents.len() > EMBED_LIMIT {
        let message = format!("the file is larger than {} MiB, the most that can be embedded", EMBED_LIMIT >> 20);
        return Err(Diagnostic::new(Code::Limit, None, message).help("read it at run time with the `file` module"));
    }
    Ok(match embedding {
        Embedding::Text => format!("return {}", literal(text_of(contents)?.chars())),
        Embedding::Blob => {
            let bytes = literal(contents.iter().copied().map(char::from));
            format!("def blob_of = use(\"{BYTES_MODULE}\")\nreturn blob_of({bytes})")
        }
    })
}

/// The same text whichever editor saved the file, and however git checked it out.
fn text_of(contents: &[u8]) -> Result<String, Diagnostic> {
    let text = str::from_utf8(contents).map_err(|error| {
        let line = 1 + contents[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        Diagnostic::new(Code::Unreadable, None, format!("line {line} is not UTF-8, so the file cannot be a text"))
            .help("save it as UTF-8, or embed its bytes with `blob:` in place of `text:`")
    })?;
    Ok(text.strip_prefix('\u{FEFF}').unwrap_or(text).replace("\r\n", "\n"))
}

fn literal(characters: impl Iterator<Item = char>) -> String {
    let mut literal = String::from('"');
    for character in characters {
        if character.is_ascii_control() || matches!(character, '"' | '\\') {
            write!(literal, "\\x{:02x}", u32::from(character)).expect("a string takes any write");
        } else {
            literal.push(character);
        }
    }
    literal + "\""
}
