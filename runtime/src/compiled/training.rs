//! The counters of [`pit_abi::training`]. Only `pit profile --save` links them.

use alloc::vec;
use alloc::vec::Vec;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64};

use pit_abi::Value;
use pit_abi::profile::COUNTERS_VARIABLE;
use pit_abi::shape::Shape;
use pit_abi::training::{NUMBER_WORDS, NumberCounter, SHAPE_WORDS, SIZE_WORDS};

use super::profile::relative;
use crate::natives::coverage::map_counters;
use crate::{Actor, Array, Function, Record, shapes, system, text};

static COUNTERS: AtomicPtr<AtomicU64> = AtomicPtr::new(null_mut());
/// The same file, open for appending.
static FILE: AtomicI32 = AtomicI32::new(-1);

#[unsafe(no_mangle)]
extern "C" fn pit_start_training() {
    COUNTERS.store(map_counters().as_ptr().cast_mut(), Relaxed);
    let path = system::environment(COUNTERS_VARIABLE).unwrap_or(b"\0");
    // SAFETY: the environment's bytes end with a zero.
    FILE.store(unsafe { libc::open(path.as_ptr().cast(), libc::O_WRONLY | libc::O_APPEND | libc::O_CLOEXEC) }, Relaxed);
}

/// # Safety
///
/// The file must have so many words from this index on.
unsafe fn counters<const WORDS: usize>(index: usize) -> &'static [AtomicU64; WORDS] {
    // SAFETY: the caller's promise. The file was mapped before the program started, and stays so.
    unsafe { &*COUNTERS.load(Relaxed).add(index).cast() }
}

/// Threads may lose each other's counts, which matters less than the time that a locked instruction takes.
fn increment(counter: &AtomicU64) {
    counter.store(counter.load(Relaxed).wrapping_add(1), Relaxed);
}

/// # Safety
///
/// The index must be one that the linker planned for this helper.
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_count_run(_: &mut Actor, index: usize) {
    // SAFETY: the caller's promise.
    let [runs] = unsafe { counters(index) };
    increment(runs);
}

/// # Safety
///
/// As for [`pit_count_run`].
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_count_number(_: &mut Actor, index: usize, value: Value) {
    let counter = match value.as_number() {
        None => NumberCounter::Others,
        Some(_) if value.is_integer() => NumberCounter::Integers,
        Some(number) if number as i64 as f64 == number => NumberCounter::WholeDoubles,
        Some(_) => NumberCounter::Fractions,
    };
    // SAFETY: the caller's promise.
    increment(&unsafe { counters::<NUMBER_WORDS>(index) }[counter as usize]);
}

/// # Safety
///
/// As for [`pit_count_run`].
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_count_shape(_: &mut Actor, index: usize, value: Value) {
    // SAFETY: the caller's promise.
    let [ways @ .., others] = unsafe { counters::<SHAPE_WORDS>(index) };
    let record_shape = Record::of(value).map(Record::shape);
    let Some(shape) = record_shape.or_else(|| Function::of(value).map(Function::shape)) else {
        return increment(others);
    };
    let address = relative(from_ref(shape) as usize);
    for [known, count] in ways.as_chunks().0 {
        if known.load(Relaxed) == 0 && known.compare_exchange(0, address, Relaxed, Relaxed).is_ok() {
            record_shape.inspect(|shape| describe(shape, address));
        }
        if known.load(Relaxed) == address {
            return increment(count);
        }
    }
    increment(others);
}

/// # Safety
///
/// As for [`pit_count_run`].
#[unsafe(no_mangle)]
unsafe extern "C" fn pit_count_size(_: &mut Actor, index: usize, container: Value) {
    let size = Array::of(container).map(Array::len).or_else(|| Record::of(container).map(Record::count));
    let class = size.unwrap_or(0).next_power_of_two().ilog2() as usize;
    // SAFETY: the caller's promise.
    increment(&unsafe { counters::<SIZE_WORDS>(index) }[class.min(SIZE_WORDS - 1)]);
}

#[cold]
fn describe(shape: &'static Shape, address: u64) {
    let mut keys = vec![Value::NULL; shape.slots.into()];
    shapes::sorted_entries(shape).for_each(|entry| keys[usize::from(entry.slot)] = entry.key);
    let mut words = Vec::from([address, shape.flags.into(), keys.len() as u64]);
    for key in &keys {
        words.push(text::length(*key) as u64);
        words.extend(text::chars(key).iter().map(u64::from));
    }
    // SAFETY: the vector has that many bytes. If the write fails, the profile only lacks the shape.
    unsafe { libc::write(FILE.load(Relaxed), words.as_ptr().cast(), size_of_val(&words[..])) };
}
