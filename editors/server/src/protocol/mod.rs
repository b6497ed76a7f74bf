//! The protocol's ways of naming files and places, and of framing messages.

mod frames;
mod lines;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use lsp_types::{MarkupContent, MarkupKind, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

pub use self::frames::read;
pub use self::lines::Lines;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The path as the client spells it. For a buffer that is no file, it is a relative path that names none.
pub fn path_of(uri: &Uri) -> PathBuf {
    if !uri.scheme().is_some_and(|scheme| scheme.eq_lowercase("file")) {
        return uri.as_str().into();
    }
    OsString::from_vec(percent_decode_str(uri.path().as_str()).collect()).into()
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    let escaped = percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED);
    path.is_absolute().then(|| format!("file://{escaped}").parse().ok())?
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// A block of code. Its fence is longer than any run of backquotes in it.
pub fn code_block(code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}pit\n{code}\n{fence}")
}
