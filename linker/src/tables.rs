//! Writes the tables of `pit_abi::tables`, which take a return address to its roots, its landing and its source.

use std::mem::offset_of;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use pit_abi::tables::{self, NO_FRAME};
use pit_codegen::Code;
use pit_image::{Atom, AtomId, RelocationKind};
use pit_optimize::ir::FrameId;
use pit_spine::{Body, FunctionId, Spine};
use rustc_hash::FxHashMap;

use crate::data::Data;
use crate::optimized::OptimizedFunction;

pub(crate) struct Tables<'link> {
    spine: &'link Spine<'link>,
    /// The function of the last frame, which the next is likely to be in too.
    body: Option<Body<'link>>,
    /// Where the sites of each piece of code are.
    code: Vec<Range<usize>>,
    /// These hold the fields of `tables::Site` and `tables::Frame`, in order.
    sites: Vec<[u32; 3]>,
    frames: Vec<[u32; 4]>,
    maps: Vec<u32>,
    map_starts: FxHashMap<&'link [u32], u32>,
    names: Vec<u8>,
    name_starts: FxHashMap<(FunctionId, [Option<&'link str>; 2]), u32>,
}

impl<'link> Tables<'link> {
    pub fn new(spine: &'link Spine<'link>) -> Self {
        let (code, sites, frames, maps, map_starts, names, name_starts) = Default::default();
        Self { spine, body: None, code, sites, frames, maps, map_starts, names, name_starts }
    }

    /// Code must come in the order of its addresses.
    pub fn add(&mut self, code: &'link Code<'_>, function: Option<&OptimizedFunction>) {
        let mut frame_rows = SecondaryMap::with_capacity(function.map_or(0, |function| function.frames.len()));
        for sites in code.sites.chunk_by(|&left, &right| std::ptr::eq(code.map(left), code.map(right))) {
            let map = *self.map_starts.entry(code.map(sites[0])).or_insert_with_key(|map| {
                self.maps.extend_from_slice(map);
                (self.maps.len() - map.len()) as u32
            });
            for site in sites {
                let frame = function.map_or(NO_FRAME, |function| self.frame(function, site.frame(), &mut frame_rows));
                self.sites.push([site.offset, map, frame]);
            }
        }
        self.code.push(self.sites.len() - code.sites.len()..self.sites.len());
    }

    /// The row of the innermost frame that a trace shows. Inlining is shallow, and so is this recursion.
    fn frame(
        &mut self,
        function: &OptimizedFunction,
        id: Option<FrameId>,
        rows: &mut SecondaryMap<FrameId, Option<u32>>,
    ) -> u32 {
        let Some(id) = id else { return NO_FRAME };
        if let Some(row) = rows[id] {
            return row;
        }
        let origin = function.frames[id].origin;
        let caller = self.frame(function, function.frames[id].caller, rows);
        self.body.take_if(|body| body.id != origin.function);
        let body = *self.body.get_or_insert_with(|| self.spine.body(origin.function));
        if body.is_builtin() {
            return caller;
        }
        let operands = body.module.unit.operand_names(&body.code, origin.pc);
        // The C library can be very slow to compare empty texts, whose addresses may not be mapped.
        let key = (origin.function, operands.map(|name| Some(name).filter(|name| !name.is_empty())));
        let names = *self.name_starts.entry(key).or_insert_with(|| {
            let start = self.names.len() as u32;
            for name in [body.name(), body.module.path, operands[0], operands[1]] {
                self.names.extend(name.bytes().chain([tables::NAME_END]));
            }
            start
        });
        let position = body.position(origin.pc);
        rows[id] = Some(self.frames.len() as u32);
        self.frames.push([names, position.line, position.column, caller]);
        self.frames.len() as u32 - 1
    }

    /// Takes the atom of each piece of code in turn, or nothing for one that was stripped.
    pub fn into_atom(self, atoms: impl Iterator<Item = Option<AtomId>>) -> Atom<'static> {
        let mut data = Data::zeroed(size_of::<tables::Tables>());
        data.put(offset_of!(tables::Tables, code), size_of::<tables::Tables>() as u32);
        let kept: Vec<_> = atoms
            .zip(self.code)
            .filter_map(|(atom, sites)| Some((atom.filter(|_| !sites.is_empty())?, sites)))
            .collect();
        data.reserve(
            size_of_val(&kept[..])
                + size_of_val(&self.sites[..])
                + size_of_val(&self.frames[..])
                + size_of_val(&self.maps[..])
                + self.names.len(),
        );
        let mut sites_end = 0;
        for &(atom, ref sites) in &kept {
            sites_end += sites.len() as u32;
            let row = data.append(&[0u8; size_of::<tables::Code>()]);
            data.relocate(row + offset_of!(tables::Code, start), RelocationKind::Relative32, atom, 0);
            data.put(row + offset_of!(tables::Code, sites_end), sites_end);
        }
        let sites_start = data.append(&self.sites[..0]);
        kept.into_iter().for_each(|(_, sites)| _ = data.append(&self.sites[sites]));
        let starts = [
            (offset_of!(tables::Tables, sites), sites_start),
            (offset_of!(tables::Tables, maps), data.append(&self.maps)),
            (offset_of!(tables::Tables, frames), data.append(&self.frames)),
            (offset_of!(tables::Tables, names), data.append(&self.names)),
        ];
        starts.into_iter().for_each(|(field, start)| data.put(field, start as u32));
        data.into_atom("call tables".into())
    }
}
