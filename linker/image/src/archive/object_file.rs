//! What the two formats have in common: sections, and how they divide into pieces.

use std::ops::Range;

use crate::layout::MAX_BYTES;
use crate::{Atom, RelocationKind, Section};

/// A tentative definition, such as C's `int count;` under `-fcommon`, has no section. So each is given one, whose number
/// is this plus its symbol's.
pub(super) const FIRST_COMMON: u32 = 1 << 31;
/// That of a constructor which states none. Lower numbers run earlier.
pub(super) const LAST_PRIORITY: u32 = 65536;

/// Why a file cannot be linked, in words that follow its name.
pub(super) struct Fault(pub String);

/// A byte in one of a member's sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct SectionOffset {
    pub(super) section: u32,
    pub(super) offset: u64,
}

/// A relocation whose target has no atom yet.
#[derive(Clone, Copy)]
pub(crate) struct Reference<'a> {
    pub offset: u32,
    pub kind: RelocationKind,
    /// The instruction wants the address of a slot that points at the referent.
    pub through_slot: bool,
    pub referent: Referent<'a>,
    pub addend: i64,
}

#[derive(Clone, Copy)]
pub(crate) enum Referent<'a> {
    Place(SectionOffset),
    /// The C name of a symbol that is undefined or weak in this member. An optional one is null if nothing defines it.
    Name {
        name: &'a str,
        is_optional: bool,
        /// Where this member defines it, weakly.
        default: Option<SectionOffset>,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Global<'a> {
    pub name: &'a str,
    pub place: SectionOffset,
    pub strength: Strength,
}

/// Of two definitions of one name, the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    Weak,
    Common { size: u64 },
    Strong,
}

pub(super) struct InputSection<'a> {
    pub name: &'a str,
    /// `None` for thread-local data, unwind tables and the like.
    pub kind: Option<Section>,
    pub alignment: u64,
    pub size: u64,
    pub bytes: &'a [u8],
    pub literals: Option<Literals>,
}

impl<'a> InputSection<'a> {
    pub fn common(name: &'a str, alignment: u64, size: u64) -> Self {
        Self { name, kind: Some(Section::ZeroFill), alignment, size, bytes: &[], literals: None }
    }
}

/// How a section that pools the literals of many functions is divided.
#[derive(Clone, Copy)]
pub(super) enum Literals {
    Fixed(u64),
    Strings,
}

/// A decoded piece, with its offset in its section.
pub(super) type Part<'a> = (u64, Atom<'a>, Vec<Reference<'a>>);

/// An object file, whatever its format.
pub(super) trait ObjectFile<'a> {
    fn globals(&self) -> Result<Vec<Global<'a>>, Fault>;
    /// The names that it cannot do without, and does not define.
    fn needs(&self) -> Result<Vec<&'a str>, Fault>;
    fn section(&self, index: u32) -> Result<InputSection<'a>, Fault>;
    /// Where symbols start pieces, in order.
    fn starts(&self) -> &[SectionOffset];
    /// Whether every reference between two pieces has a relocation, so that either can go without the other.
    fn is_divisible(&self) -> bool;
    fn name(&self, place: SectionOffset) -> Option<&'a str>;
    /// Their offsets count from the start of the range.
    fn references(&self, section: u32, range: Range<u64>) -> Result<Vec<Reference<'a>>, Fault>;
    /// The functions to call before `main`, with their priorities.
    fn constructors(&self) -> Result<Vec<(u32, Reference<'a>)>, Fault>;

    /// Code is always divided at its symbols, so that reports and debuggers see each function.
    fn piece_around(&self, place: SectionOffset) -> Result<Range<u64>, Fault> {
        let section = self.section(place.section)?;
        if place.offset > section.size {
            return Err(damaged(format_args!("a symbol is outside section {}", section.name)));
        }
        let Range { start, end } = match section.literals {
            Some(Literals::Fixed(size)) => {
                let start = place.offset - place.offset % size;
                start..start.saturating_add(size)
            }
            Some(Literals::Strings) => {
                let (before, after) = section.bytes.split_at(section.bytes.len().min(place.offset as usize));
                let head = before.iter().rev().take_while(|&&byte| byte != 0).count() as u64;
                let tail = after.iter().take_while(|&&byte| byte != 0).count() as u64;
                place.offset - head..place.offset.saturating_add(tail + 1)
            }
            None if self.is_divisible() || section.kind == Some(Section::Code) => {
                let starts = starts_within(self.starts(), place.section, section.size);
                let (before, after) = starts.split_at(starts.partition_point(|&start| start <= place));
                before.last().map_or(0, |it| it.offset)..after.first().map_or(section.size, |it| it.offset)
            }
            None => 0..section.size,
        };
        Ok(start..end.min(section.size))
    }

    /// Decodes the piece from `start` to `end`; or all of its section's code, if that cannot be divided.
    fn read(&self, start: SectionOffset, end: u64) -> Result<Vec<Part<'a>>, Fault> {
        let section = self.section(start.section)?;
        let mut bounds = vec![start.offset, end];
        if section.kind == Some(Section::Code) && section.literals.is_none() && !self.is_divisible() {
            let starts = starts_within(self.starts(), start.section, section.size).iter().map(|it| it.offset);
            bounds = [0].into_iter().chain(starts.filter(|&offset| offset > 0)).collect();
            bounds.dedup();
            bounds.push(section.size);
        }
        let first = bounds[0];
        let name_at = |offset| self.name(SectionOffset { offset, ..start }).unwrap_or(section.name);
        let unfit = |reason| Fault(format!("`{}`, in section {}, {reason}", name_at(start.offset), section.name));
        let kind = section.kind.ok_or_else(|| unfit("is of a kind that pit cannot link"))?;
        if end - start.offset > MAX_BYTES {
            return Err(unfit("is larger than an image may be"));
        }
        // A piece keeps whatever alignment it had within its section.
        let alignment = 1_u64 << (section.alignment.max(1) | first).trailing_zeros();
        let alignment = u32::try_from(alignment).ok().filter(|&it| it <= Atom::MAX_ALIGNMENT);
        let mut alignment = alignment.ok_or_else(|| unfit("asks for more alignment than a page has"))?;

        let mut parts = Vec::with_capacity(bounds.len() - 1);
        for &[from, to] in bounds.array_windows() {
            let (name, alignment) = (name_at(from), std::mem::replace(&mut alignment, 1));
            let atom = match (kind, section.bytes.get(from as usize..to as usize)) {
                (Section::ZeroFill, _) => Atom::zeroed(name, alignment, to - from),
                (_, Some(bytes)) => Atom::new(name, kind, alignment, bytes),
                (_, None) => return Err(damaged(format_args!("section {} is cut short", section.name))),
            };
            parts.push((from, atom, Vec::new()));
        }
        if kind != Section::ZeroFill {
            for reference in self.references(start.section, first..bounds[bounds.len() - 1])? {
                let offset = first + u64::from(reference.offset);
                let (from, atom, references) = &mut parts[bounds.partition_point(|&bound| bound <= offset) - 1];
                // Code that was not compiled to be position-independent has pointers among its plain constants.
                if reference.kind == RelocationKind::Absolute64 && kind == Section::ReadOnly {
                    atom.section = Section::ReadOnlyPointers;
                }
                references.push(Reference { offset: (offset - *from) as u32, ..reference });
            }
        }
        Ok(parts)
    }
}

fn starts_within(starts: &[SectionOffset], section: u32, size: u64) -> &[SectionOffset] {
    let index_of = |offset| starts.partition_point(|&start| start < SectionOffset { section, offset });
    &starts[index_of(0)..index_of(size)]
}

pub(super) fn damaged(reason: impl std::fmt::Display) -> Fault {
    Fault(format!("it is damaged: {reason}"))
}

/// `advice` says what the relocation is for, or how to avoid it.
pub(super) fn unsupported_relocation(number: u32, symbol: &str, advice: &str) -> Fault {
    Fault(format!("it refers to `{symbol}` by a relocation of type {number}, which pit lacks{advice}"))
}

pub(super) const THREAD_LOCAL: &str = ": thread-local variables cannot be linked, so use this as a shared library";

pub(super) fn not_an_object() -> Fault {
    Fault("it is a shared library or an executable, not an archive or an object file".to_owned())
}

pub(super) fn text(name: &[u8]) -> Result<&str, Fault> {
    str::from_utf8(name).map_err(|_| damaged("a name is not UTF-8"))
}

impl From<object::Error> for Fault {
    fn from(error: object::Error) -> Self {
        damaged(error)
    }
}
