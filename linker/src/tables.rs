//! Writes the tables of `pit_abi::tables`, which take a return address to its roots, its landing and its source.

use std::mem::offset_of;

use cranelift_entity::SecondaryMap;
use pit_abi::tables::{self, NO_FRAME};
use pit_codegen::Code;
use pit_image::{Atom, AtomId, RelocationKind};
use pit_optimize::ir::FrameId;
use pit_spine::{FunctionId, Spine};
use rustc_hash::FxHashMap;

use crate::Outline;
use crate::data::Data;

pub(crate) struct Tables<'link> {
    spine: &'link Spine<'link>,
    /// Each function's atom, and where its sites end.
    code: Vec<(AtomId, u32)>,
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
        Self { spine, code, sites, frames, maps, map_starts, names, name_starts }
    }

    /// Code must come in the order of its addresses.
    pub fn add(&mut self, atom: AtomId, code: &'link Code, function: Option<&Outline>) {
        let mut frame_rows = SecondaryMap::new();
        for &site in &code.sites {
            let map = *self.map_starts.entry(code.map(site)).or_insert_with_key(|map| {
                self.maps.extend_from_slice(map);
                (self.maps.len() - map.len()) as u32
            });
            let frame = function.map_or(NO_FRAME, |function| self.frame(function, site.frame(), &mut frame_rows));
            self.sites.push([site.offset, map, frame]);
        }
        if !code.sites.is_empty() {
            self.code.push((atom, self.sites.len() as u32));
        }
    }

    /// The row of the innermost frame that a trace shows. Inlining is shallow, and so is this recursion.
    fn frame(&mut self, function: &Outline, id: Option<FrameId>, rows: &mut SecondaryMap<FrameId, Option<u32>>) -> u32 {
        let Some(id) = id else { return NO_FRAME };
        if let Some(row) = rows[id] {
            return row;
        }
        let origin = function.frames[id].origin;
        let (caller, body) = (self.frame(function, function.frames[id].caller, rows), self.spine.body(origin.function));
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

    pub fn into_atom(self) -> Atom<'static> {
        let mut data = Data::zeroed(size_of::<tables::Tables>());
        data.put(offset_of!(tables::Tables, code), size_of::<tables::Tables>() as u32);
        for (atom, sites_end) in self.code {
            let row = data.append(&[0u8; size_of::<tables::Code>()]);
            data.relocate(row + offset_of!(tables::Code, start), RelocationKind::Relative32, atom, 0);
            data.put(row + offset_of!(tables::Code, sites_end), sites_end);
        }
        let starts = [
            (offset_of!(tables::Tables, sites), data.append(&self.sites)),
            (offset_of!(tables::Tables, maps), data.append(&self.maps)),
            (offset_of!(tables::Tables, frames), data.append(&self.frames)),
            (offset_of!(tables::Tables, names), data.append(&self.names)),
        ];
        starts.into_iter().for_each(|(field, start)| data.put(field, start as u32));
        data.into_atom("call tables".into())
    }
}
