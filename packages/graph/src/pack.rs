//! The cached units of one root program, in one file: thousands of small files would cost more than compiling them.
//!
//! It is a checksum of the index, the number of rows, the rows sorted by key, and the units. Each unit checks itself.

use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;
use pit_cache::{Cache, Key};
use pit_unit_format::OwnedUnit;

use crate::file::File;
use crate::origin::Origin;

const KIND: &str = "units";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    checksum: [u8; 32],
    rows: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    key: Key,
    /// The unit's content hash, which ties the row to it.
    hash: [u8; 32],
    start: u64,
    end: u64,
    has_warnings: u64,
}

#[derive(Default)]
pub struct Pack {
    home: Option<(Cache, Key)>,
    map: Option<Arc<Mmap>>,
    rows: Vec<Row>,
}

fn index(bytes: &[u8]) -> Option<&[Row]> {
    let (header, rest) = bytes.split_at_checked(size_of::<Header>())?;
    let header: Header = bytemuck::pod_read_unaligned(header);
    let rows = rest.get(..(header.rows as usize).checked_mul(size_of::<Row>())?)?;
    (blake3::hash(rows) == header.checksum).then(|| bytemuck::cast_slice(rows))
}

impl Pack {
    /// Empty if there is none, or if it is damaged.
    pub fn open(cache: Option<&Cache>, root_file: &Path) -> Self {
        let home = cache.map(|cache| (cache.clone(), blake3::hash(root_file.as_os_str().as_encoded_bytes()).into()));
        let map = home.as_ref().and_then(|(cache, name)| cache.map(KIND, name)).map(Arc::new);
        let rows = map.as_ref().and_then(|map| index(map)).unwrap_or_default().to_vec();
        Self { home, map, rows }
    }

    /// The unit, if it is here and whole, and whether compiling it gave warnings.
    pub fn get(&self, key: &Key) -> Option<(OwnedUnit, bool)> {
        let row = self.rows[self.rows.binary_search_by_key(&key, |row| &row.key).ok()?];
        let unit = OwnedUnit::from_cache(self.map.clone()?, row.start as usize..row.end as usize).ok()?;
        (unit.view().hash() == row.hash).then_some((unit, row.has_warnings != 0))
    }

    /// Writes the pack again if any unit had to be compiled. It leaves out prebuilt units.
    pub fn save(&self, files: &[File]) {
        let Some((cache, name)) = &self.home else { return };
        let cacheable = files.iter().filter(|file| !matches!(file.origin, Origin::Prebuilt(_)));
        let mut units: Vec<_> = cacheable.filter_map(|file| Some((file, file.unit.as_ref()?))).collect();
        if units.iter().all(|(file, _)| file.was_cached) {
            return;
        }
        units.sort_unstable_by_key(|(file, _)| &file.key);
        units.dedup_by_key(|(file, _)| file.key);
        let mut end = (size_of::<Header>() + units.len() * size_of::<Row>()) as u64;
        let row = |&(file, unit): &(&File, &OwnedUnit)| {
            let start = end;
            end += unit.bytes().len() as u64;
            Row { key: file.key, hash: unit.view().hash(), start, end, has_warnings: file.has_warnings().into() }
        };
        let rows: Vec<Row> = units.iter().map(row).collect();
        let rows_bytes = bytemuck::cast_slice(&rows);
        let header = Header { checksum: blake3::hash(rows_bytes).into(), rows: rows.len() as u64 };
        let parts =
            [bytemuck::bytes_of(&header), rows_bytes].into_iter().chain(units.iter().map(|(_, unit)| unit.bytes()));
        // A cache that cannot be written only costs time.
        _ = cache.write_parts(KIND, name, &parts.collect::<Vec<_>>());
    }
}
