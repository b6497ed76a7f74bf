//! Numbers as text.

use pit_abi::Value;

/// Room to write one number.
pub struct Digits {
    whole: itoa::Buffer,
    fraction: ryu_js::Buffer,
}

impl Digits {
    #[inline]
    pub fn new() -> Self {
        Self { whole: itoa::Buffer::new(), fraction: ryu_js::Buffer::new() }
    }

    /// The ASCII form of a value that is a number. It is ECMAScript's.
    #[inline]
    pub fn of(&mut self, number: Value) -> &[u8] {
        if number.is_integer() { self.whole.format(number.0 as i64).as_bytes() } else { self.of_double(number) }
    }

    #[inline(never)]
    fn of_double(&mut self, number: Value) -> &[u8] {
        let number = number.as_number().unwrap_or_default();
        match Value::number(number) {
            whole if whole.is_integer() => self.whole.format(whole.0 as i64).as_bytes(),
            _ => self.fraction.format_finite(number).as_bytes(),
        }
    }
}

impl Default for Digits {
    fn default() -> Self {
        Self::new()
    }
}
