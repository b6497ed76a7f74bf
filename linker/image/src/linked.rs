//! A finished executable, and the map of what is in it and why.

use crate::image::Body;
use crate::{AtomId, Import, Layout, Origin, Output, RelocationKind, Section, Source};

/// An executable file with its map. The map is worked out on request, so a link without a report does not pay for it.
pub struct Linked<'a> {
    pub bytes: Vec<u8>,
    layout: Layout<'a>,
    structures: Vec<Span>,
}

/// An atom that is in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedAtom<'l> {
    pub id: AtomId,
    pub name: &'l str,
    pub origin: Origin,
    /// The file that it is from, if that is one of the user's.
    pub source: Option<Source<'l>>,
    pub section: Section,
    pub address: u64,
    pub size: u64,
    /// The atom through which stripping first came here, or `None` for a root.
    pub reached_by: Option<AtomId>,
}

/// A run of bytes in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub offset: u64,
    pub size: u64,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Atom(AtomId),
    /// A part of the file format, such as "headers", "symbols" or "signature".
    Structure(&'static str),
    Padding,
}

impl<'a> Linked<'a> {
    pub fn new(output: Output, layout: Layout<'a>) -> Self {
        Self { bytes: output.bytes, layout, structures: output.structures }
    }

    /// Every atom in the image, in address order.
    pub fn atoms(&self) -> impl Iterator<Item = PlacedAtom<'_>> {
        let mut sections = Section::ALL;
        sections.sort_by_key(|&section| self.layout.position(section).address);
        sections.into_iter().flat_map(|section| self.layout.atoms(section)).filter_map(|&id| self.atom(id))
    }

    /// `None` if the atom was stripped or is an import.
    pub fn atom(&self, id: AtomId) -> Option<PlacedAtom<'_>> {
        let node = &self.layout.nodes[id.index()];
        let referrer = node.reached_by?;
        let Body::Defined(atom, origin) = &node.body else { return None };
        Some(PlacedAtom {
            id,
            name: &atom.name,
            origin: *origin,
            source: self.layout.source(*origin),
            section: atom.section,
            address: self.layout.address(id),
            size: atom.size,
            reached_by: (referrer != id).then_some(referrer),
        })
    }

    /// The atoms in the image that `id` refers to, once for each reference.
    pub fn references(&self, id: AtomId) -> impl Iterator<Item = AtomId> {
        let targets = self.layout.nodes[id.index()].relocations().iter().map(|relocation| relocation.target);
        targets.filter(|&target| self.atom(target).is_some())
    }

    /// Whether `id` keeps `other` in the image without using it, as the functions of one section keep each other.
    pub fn only_keeps(&self, id: AtomId, other: AtomId) -> bool {
        let relocations = self.layout.nodes[id.index()].relocations().iter();
        relocations.filter(|it| it.target == other).all(|it| it.kind == RelocationKind::Keep)
    }

    /// What the image takes from shared libraries, sorted by name.
    pub fn imports(&self) -> &[Import<'a>] {
        self.layout.imports()
    }

    /// Spans that cover the file exactly, in order.
    pub fn spans(&self) -> Vec<Span> {
        let atoms = self.atoms().filter(|atom| atom.section != Section::ZeroFill).map(|atom| Span {
            offset: self.layout.position_of(atom.id).file_offset,
            size: atom.size,
            content: Content::Atom(atom.id),
        });
        let mut owned: Vec<Span> = atoms.chain(self.structures.iter().copied()).filter(|span| span.size > 0).collect();
        owned.sort_by_key(|span| span.offset);

        let padding = |from: u64, to: u64| {
            let size = to.checked_sub(from).expect("two parts of the image overlap");
            (size > 0).then_some(Span { offset: from, size, content: Content::Padding })
        };
        let mut spans = Vec::with_capacity(owned.len() * 2);
        let mut end = 0;
        for span in owned {
            spans.extend(padding(end, span.offset));
            spans.push(span);
            end = span.offset + span.size;
        }
        spans.extend(padding(end, self.bytes.len() as u64));
        spans
    }
}
