//! The answers that actors owe, so that one which stops can tell those who wait.
//!
//! Most messages are answered before the next is taken. So the scheduler keeps each actor's latest debt beside it, and
//! only the earlier ones come here.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::address::Id;
use super::{Callback, ReturnAddress};

#[derive(Default)]
pub struct Debts {
    /// For each debtor and creditor, a serial number.
    owed: BTreeMap<(Id, ReturnAddress), u64>,
    serial: u64,
    /// How many there were after the last look for creditors that have stopped.
    swept_count: usize,
}

impl Debts {
    #[inline(never)]
    pub fn add(&mut self, debtor: Id, creditor: ReturnAddress, is_alive: impl Fn(Id) -> bool) {
        self.serial += 1;
        self.owed.insert((debtor, creditor), self.serial);
        if self.owed.len() > 2 * self.swept_count {
            self.owed.retain(|(_, creditor), _| is_alive(creditor.actor));
            self.swept_count = self.owed.len();
        }
    }

    #[inline(never)]
    pub fn settle(&mut self, debtor: Id, creditor: ReturnAddress) {
        self.owed.remove(&(debtor, creditor));
    }

    /// Removes an actor's debts, and gives the creditors in the order in which it took their messages.
    pub fn take_all(&mut self, debtor: Id) -> impl Iterator<Item = ReturnAddress> + use<> {
        let least = ReturnAddress { actor: Id::default(), callback: Callback::COMMAND_LINE };
        let mut debts = Vec::new();
        while let Some((&(owner, creditor), &serial)) = self.owed.range((debtor, least)..).next()
            && owner == debtor
        {
            self.settle(debtor, creditor);
            debts.push((serial, creditor));
        }
        debts.sort_unstable_by_key(|&(serial, _)| serial);
        debts.into_iter().map(|(_, creditor)| creditor)
    }
}
