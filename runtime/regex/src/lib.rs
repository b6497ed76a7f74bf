//! ECMAScript's regexes, as under its `u` flag, over texts of one or four bytes a character.
//!
//! ```text
//! body, flags -> syntax -> tree -> compile -> form -> matching
//! ```
//!
//! The form is plain words with no addresses in them, so the linker can compile a literal and put the result in an
//! image. `matching` reads only the form: an image that makes no regex as it runs has neither parser nor Unicode data.
//!
//! ```
//! use core::ops::ControlFlow;
//! use pit_regex::{Flags, Text, compile};
//!
//! let regex = compile(r"(\d+)-\d+", Flags::default()).unwrap();
//! let mut found = Vec::new();
//! let padded = [&[0; Text::MARGIN][..], b"due 2031-04"].concat();
//! let scanned = regex.form().scan(&Text::narrow(&padded), 0, &mut |groups| {
//!     found.extend(groups.iter());
//!     ControlFlow::Continue(())
//! });
//! assert_eq!((scanned, found), (Ok(()), vec![Some(4..11), Some(4..8)]));
//! ```

#![no_std]

extern crate alloc;

mod compile;
mod form;
mod matching;
mod syntax;

pub use self::compile::{Compiled, compile};
pub use self::form::Form;
pub use self::matching::{Groups, Limit, Text, Visitor};
pub use self::syntax::{Flags, Malformed, check};
