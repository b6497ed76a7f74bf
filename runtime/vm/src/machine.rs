//! The running program, and all that its actors share. Each part is made when first needed, and is never freed.

use std::sync::{Mutex, OnceLock};

use pit_abi::Value;
use pit_abi::shape::Shape;
use pit_runtime::{Function, shapes, text};
use pit_unit_format::{FunctionRecord, Program};
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::decode::decode;
use crate::observer::Observer;

static MACHINE: OnceLock<Machine> = OnceLock::new();

pub(crate) struct Machine {
    pub program: Program<'static>,
    pub observer: Option<Observer>,
    /// Where each module's variables start among an actor's, and then where they end. A module's first holds its result.
    variable_starts: Vec<u32>,
    bodies: Vec<OnceLock<Value>>,
    /// The prelude's functions by name, each with its index.
    builtins: FxHashMap<&'static str, (u32, OnceLock<Value>)>,
    /// Equal constants are one object, so that comparing them, as keys above all, seldom reads their characters.
    texts: Mutex<FxHashMap<&'static str, Value>>,
}

impl Machine {
    pub fn install(program: Program<'static>, observer: Option<Observer>) -> &'static Self {
        let mut variable_starts = vec![0];
        for module in &program.modules {
            variable_starts.push(variable_starts[variable_starts.len() - 1] + 1 + module.unit.variable_count());
        }
        let prelude = program.modules[program.prelude as usize].unit;
        let builtins = (0..prelude.function_count())
            .filter(|&index| prelude.function(index).has_flag(FunctionRecord::EXPORTED))
            .map(|index| (prelude.function_name(index), (index, OnceLock::new())))
            .collect();
        let bodies = vec![OnceLock::new(); program.modules.len()];
        let machine = Self { program, observer, variable_starts, bodies, builtins, texts: Mutex::default() };
        assert!(MACHINE.set(machine).is_ok(), "a process runs one program");
        Self::get()
    }

    pub fn get() -> &'static Self {
        MACHINE.get().expect("a program is running")
    }

    pub fn variable_count(&self) -> usize {
        self.variable_starts[self.program.modules.len()] as usize
    }

    /// The actor's variable that holds a module's result, once its body has run.
    pub fn result_variable(&self, module: u32) -> u32 {
        self.variable_starts[module as usize]
    }

    pub fn variable(&self, module: u32, index: u32) -> u32 {
        self.result_variable(module) + 1 + index
    }

    /// A file's body, as a function of no parameters.
    pub fn body(&self, module: u32) -> Value {
        *self.bodies[module as usize].get_or_init(|| Function::immortal(self.shape(module, 0)).value())
    }

    pub fn builtin(&self, name: &str) -> Value {
        let (index, value) = self.builtins.get(name).unwrap_or_else(|| panic!("the prelude has no function `{name}`"));
        *value.get_or_init(|| Function::immortal(self.shape(self.program.prelude, *index)).value())
    }

    pub fn text(&self, characters: &'static str) -> Value {
        *self.texts.lock().unwrap().entry(characters).or_insert_with(|| text::immortal(characters))
    }

    /// A new shape for the closures of a function.
    pub fn shape(&self, module: u32, function: u32) -> &'static Shape {
        let unit = self.program.modules[module as usize].unit;
        let record = unit.function(function).record;
        let routine = std::ptr::from_ref(Routine::new(module, function));
        let flags = if unit.is_builtin() { Shape::BUILTIN } else { 0 };
        shapes::function(routine.cast(), record.captures, record.length as u8, flags)
    }
}

/// A function that may not have been decoded yet. A function's shape has one for its `code`.
pub(crate) struct Routine {
    code: OnceLock<Code>,
    module: u32,
    function: u32,
}

impl Routine {
    pub fn new(module: u32, function: u32) -> &'static Self {
        Box::leak(Box::new(Self { code: OnceLock::new(), module, function }))
    }

    #[inline(always)]
    pub fn of(function: Function) -> &'static Self {
        // SAFETY: every function's shape comes from `Machine::shape`. Threads may share a routine, since all that its
        // code refers to is immortal and never changes.
        unsafe { &*function.shape().code.cast() }
    }

    #[inline(always)]
    pub fn code(&'static self) -> &'static Code {
        self.code.get_or_init(|| decode(Machine::get(), self.module, self.function))
    }
}
