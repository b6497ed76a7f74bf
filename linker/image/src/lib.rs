//! Gathers atoms of code and data, strips them and lays them out.
//!
//! An [`Image`] starts from the runtime's static library and takes the program's [`Atom`]s and any object files.
//! [`Image::strip`] finds what `main` reaches. A writer (`pit-elf` or `pit-macho`) then turns the image into a [`Layout`], gives each
//! [`Section`] a [`Position`], and returns the file with its map as a [`Linked`].
//!
//! The bytes depend only on the atoms and the order in which they were defined, never on their ids.

mod archive;
mod atom;
mod bytes;
pub mod c_library;
mod encoder;
mod error;
mod frames;
mod image;
mod indirect;
mod initial;
mod layout;
mod linked;
mod names;
mod read;
mod relocate;
mod strip;
mod target;

pub use archive::{MemberId, Source, universal_slice};
pub use atom::{Atom, AtomId, Origin, Relocation, RelocationKind, Section};
pub use bytes::Bytes;
pub use encoder::{DebugSections, Encoder, Output};
pub use error::Error;
pub use frames::{Frame, FrameRegisters};
pub use image::Image;
pub use initial::InitialValue;
pub use layout::{Extent, Fixup, FixupTarget, Function, Layout, Position};
pub use linked::{Content, Linked, PlacedAtom, Span};
pub use names::Import;
pub use target::{Arch, Libc, Os, Target, UnknownTarget};
