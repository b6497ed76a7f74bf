//! Arenas: many small values or lists in one allocation.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The place of a `T` in an [`Arena`].
pub struct Id<T>(u32, PhantomData<T>);

impl<T> Id<T> {
    pub const fn new(index: usize) -> Self {
        Self(index as u32, PhantomData)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

// Deriving these would ask them of `T`.
impl<T> Copy for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Eq for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// A run of neighbours in an [`Arena`].
pub struct List<T> {
    start: u32,
    end: u32,
    marker: PhantomData<T>,
}

impl<T> List<T> {
    pub const fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32, marker: PhantomData }
    }

    pub const fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub const fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub const fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn ids(self) -> impl Iterator<Item = Id<T>> {
        self.range().map(Id::new)
    }
}

impl<T> Copy for List<T> {}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::new(0, 0)
    }
}

/// A list is staged until it is complete, so that the lists inside it can be built meanwhile.
pub struct Arena<T> {
    items: Vec<T>,
    pub(crate) staged: Vec<T>,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T> Arena<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity), staged: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, item: T) -> Id<T> {
        self.items.push(item);
        Id::new(self.items.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Id<T>, &T)> {
        self.items.iter().enumerate().map(|(index, item)| (Id::new(index), item))
    }

    /// Where a list that is staged from now on begins.
    pub fn mark(&self) -> usize {
        self.staged.len()
    }

    #[inline]
    pub fn stage(&mut self, item: T) {
        self.staged.push(item);
    }

    /// Makes a list of all that was staged since `mark`.
    #[inline]
    pub fn commit(&mut self, mark: usize) -> List<T> {
        let start = self.items.len();
        self.items.extend(self.staged.drain(mark..));
        List::new(start, self.items.len())
    }
}

impl<T> Index<Id<T>> for Arena<T> {
    type Output = T;
    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        &self.items[id.index()]
    }
}

impl<T> IndexMut<Id<T>> for Arena<T> {
    #[inline]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.items[id.index()]
    }
}

impl<T> Index<List<T>> for Arena<T> {
    type Output = [T];
    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &self.items[list.range()]
    }
}
