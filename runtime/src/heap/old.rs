//! Where survivors go: bump allocation into the holes of blocks, much as in Immix.
//!
//! A block is far more than a small actor needs, so a heap's first survivors go to little chunks instead. Chunks have
//! no marks of their own: a full collection that moves objects empties them all.

use alloc::vec::Vec;
use core::mem::take;
use core::ops::Range;

use super::block::Block;
use super::object::{IN_BLOCK, Object};
use super::{poison, stress_interval};
use crate::system::memory::Span;

/// An object larger than this does not skip holes to find one that it fits.
const SMALL_SIZE: usize = 256;
/// A block with fewer bytes free than this is not worth a visit.
const LEAST_REUSE: usize = 1 << 10;
const FIRST_CHUNK_SIZE: usize = 256;
/// A heap whose chunks add up to this moves on to blocks.
const CHUNKS_LIMIT: usize = 16 << 10;

#[derive(Default)]
pub struct OldSpace {
    /// The free memory being filled.
    hole: Range<usize>,
    /// [`IN_BLOCK`] once the heap uses blocks, and zero until then.
    pub placement: u64,
    /// The rest of an empty block, for objects that are not small and do not fit the hole.
    overflow: Range<usize>,
    /// The block in which to look for the next hole.
    current: Option<Block>,
    chunks: Vec<Span>,
    blocks: Vec<Block>,
    /// The blocks with holes that have not been visited since the last full collection.
    recyclable: Vec<Block>,
}

#[inline(always)]
fn bump(free: &mut Range<usize>, size: usize) -> Option<Object> {
    let start = free.start;
    (start + size <= free.end).then(|| {
        free.start += size;
        Object(start)
    })
}

impl OldSpace {
    /// Room for an object that is not large.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> Object {
        bump(&mut self.hole, size).unwrap_or_else(|| self.allocate_elsewhere(size))
    }

    #[cold]
    #[inline(never)]
    fn allocate_elsewhere(&mut self, size: usize) -> Object {
        if self.placement == IN_BLOCK && size > SMALL_SIZE {
            // Skipping to a hole that is large enough could waste many smaller ones.
            if let Some(hole) = self.hole.is_empty().then(|| self.next_hole()).flatten() {
                self.hole = hole;
                return self.allocate(size);
            }
            if self.overflow.len() < size {
                self.overflow = self.new_block();
            }
            self.overflow.start += size;
            return Object(self.overflow.start - size);
        }
        loop {
            self.hole = self.new_chunk(size).or_else(|| self.next_hole()).unwrap_or_else(|| self.new_block());
            if let Some(object) = bump(&mut self.hole, size) {
                return object;
            }
        }
    }

    fn new_chunk(&mut self, size: usize) -> Option<Range<usize>> {
        if self.placement == IN_BLOCK {
            return None;
        }
        let total: usize = self.chunks.iter().map(Span::size).sum();
        (total < CHUNKS_LIMIT).then(|| {
            let chunk = Span::new(size.max(total).max(FIRST_CHUNK_SIZE));
            let room = chunk.start()..chunk.end();
            self.chunks.push(chunk);
            room
        })
    }

    #[inline(always)]
    fn next_hole(&mut self) -> Option<Range<usize>> {
        let hole = self.current.and_then(|block| block.hole_from(self.hole.end));
        hole.or_else(|| self.recycle().and_then(|block| block.hole_from(block.room().start)))
    }

    #[inline(never)]
    fn recycle(&mut self) -> Option<Block> {
        self.current = self.recyclable.pop();
        self.recyclable.last().into_iter().for_each(|next| next.prefetch_census());
        self.current.inspect(|block| block.reopen())
    }

    fn new_block(&mut self) -> Range<usize> {
        let block = Block::acquire();
        self.blocks.push(block);
        self.placement = IN_BLOCK;
        block.room()
    }

    fn close_holes(&mut self) {
        (self.hole, self.overflow, self.current) = (0..0, 0..0, None);
        self.recyclable.clear();
    }

    /// Starts a full collection that moves objects, during which survivors go only to new memory. Gives the chunks that it will empty.
    pub fn begin_moving(&mut self) -> Vec<Span> {
        self.close_holes();
        if stress_interval() != 0 {
            self.blocks.iter().for_each(|block| block.condemn());
        }
        take(&mut self.chunks)
    }

    pub fn sweep(&mut self, emptied: Vec<Span>) {
        if stress_interval() != 0 {
            emptied.iter().for_each(|chunk| poison(chunk.start()..chunk.end()));
        }
        if self.placement != IN_BLOCK {
            return;
        }
        self.close_holes();
        self.blocks.retain(|&block| {
            match block.sweep() {
                None => {
                    block.release();
                    return false;
                }
                Some(..LEAST_REUSE) => {}
                Some(_) => self.recyclable.push(block),
            }
            true
        });
    }
}

impl Drop for OldSpace {
    fn drop(&mut self) {
        self.blocks.drain(..).for_each(Block::release);
    }
}
