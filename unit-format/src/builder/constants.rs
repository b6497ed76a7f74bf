//! The constants that drafts use. Only those that finished code still names reach the unit, in order of first use.

use rustc_hash::FxHashMap;

use crate::{Constant, ConstantRecord, Operand, Source, Strings};

#[derive(Clone, Copy)]
enum Entry {
    Plain(Constant<'static>),
    /// An index among `Constants::texts`.
    Text(u32),
}

/// Equal constants are the same operand.
pub struct Constants {
    /// Each with its index in the unit, once it has one.
    entries: Vec<(Entry, Option<u32>)>,
    numbers: FxHashMap<u64, Operand>,
    texts: Strings,
    text_operands: Vec<Operand>,
    pub(super) kept: Vec<ConstantRecord>,
    pub(super) kept_texts: String,
}

impl Default for Constants {
    fn default() -> Self {
        let fixed = [Constant::Null, Constant::Logical(false), Constant::Logical(true)];
        Self {
            entries: fixed.map(|constant| (Entry::Plain(constant), None)).to_vec(),
            numbers: FxHashMap::default(),
            texts: Strings::default(),
            text_operands: Vec::new(),
            kept: Vec::new(),
            kept_texts: String::new(),
        }
    }
}

fn add(entries: &mut Vec<(Entry, Option<u32>)>, entry: Entry) -> Operand {
    entries.push((entry, None));
    Operand::constant(entries.len() as u32 - 1)
}

impl Constants {
    pub const NULL: Operand = Operand::constant(0);

    pub const fn logical(truth: bool) -> Operand {
        Operand::constant(1 + truth as u32)
    }

    /// Null if `number` is not finite.
    pub fn number(&mut self, number: f64) -> Operand {
        if !number.is_finite() {
            return Self::NULL;
        }
        // Adding zero turns negative zero into zero. Whole numbers differ only in their high bits, which hash poorly.
        let number = number + 0.0;
        let slot = self.numbers.entry(number.to_bits().swap_bytes());
        *slot.or_insert_with(|| add(&mut self.entries, Entry::Plain(Constant::Number(number))))
    }

    pub fn text(&mut self, text: &str) -> Operand {
        let index = self.texts.intern(text);
        if index as usize == self.text_operands.len() {
            self.text_operands.push(add(&mut self.entries, Entry::Text(index)));
        }
        self.text_operands[index as usize]
    }

    #[inline]
    pub fn get(&self, operand: Operand) -> Option<Constant<'_>> {
        let Source::Constant(index) = operand.source() else { return None };
        Some(match self.entries[index as usize].0 {
            Entry::Plain(constant) => constant,
            Entry::Text(text) => Constant::Text(self.texts.get(text)),
        })
    }

    /// The constant's index in the unit.
    pub(super) fn keep(&mut self, index: u32) -> u32 {
        let (entry, kept) = &mut self.entries[index as usize];
        *kept.get_or_insert_with(|| {
            let (kind, length, payload) = match *entry {
                Entry::Plain(Constant::Logical(truth)) => (ConstantRecord::LOGICAL, 0, truth.into()),
                Entry::Plain(Constant::Number(number)) => (ConstantRecord::NUMBER, 0, number.to_bits()),
                Entry::Plain(_) => (ConstantRecord::NULL, 0, 0),
                Entry::Text(text) => {
                    let (text, start) = (self.texts.get(text), self.kept_texts.len());
                    self.kept_texts.push_str(text);
                    (ConstantRecord::TEXT, text.len() as u32, start as u64)
                }
            };
            self.kept.push(ConstantRecord { kind, length, payload });
            self.kept.len() as u32 - 1
        })
    }
}
