//! The names that are in scope everywhere, and what the front end makes of each.

use std::sync::LazyLock;

use pit_abi::{Kinds, Native};
use pit_unit_format::{Arity, Opcode};
use rustc_hash::FxHashMap;

pub struct Global {
    pub name: &'static str,
    /// The function of the prelude that stands behind it.
    pub function: &'static str,
    pub form: Form,
    /// Whether a call of it runs no Pit code of the program's, keeps no argument, and changes no contents.
    pub is_quiet: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Function,
    /// A direct call with as many arguments as the opcode takes is that operation.
    Operation(Opcode),
    /// A direct call with one argument is `is`.
    Predicate(Kinds),
    /// `logical`.
    Truth,
    Pi,
    /// Naming it calls its function.
    Getter,
    Use,
    Log,
    Start,
    Unsupported,
}

const fn loud(name: &'static str, form: Form) -> Global {
    Global { name, function: name, form, is_quiet: false }
}

const fn quiet(name: &'static str, form: Form) -> Global {
    Global { is_quiet: true, ..loud(name, form) }
}

const fn backed_by(function: &'static str, global: Global) -> Global {
    Global { function, ..global }
}

const DATA: Kinds = Kinds::LOGICAL.or(Kinds::NUMBER).or(Kinds::TEXT).or(Kinds::ARRAY).or(Kinds::RECORD).or(Kinds::BLOB);

const SPECIAL: &[Global] = &[
    loud("length", Form::Operation(Opcode::Length)),
    loud("push", Form::Operation(Opcode::Push)),
    loud("pop", Form::Operation(Opcode::Pop)),
    quiet("floor", Form::Operation(Opcode::Floor)),
    quiet("abs", Form::Operation(Opcode::Abs)),
    quiet("min", Form::Operation(Opcode::Min)),
    quiet("max", Form::Operation(Opcode::Max)),
    quiet("logical", Form::Truth),
    quiet("is_null", Form::Predicate(Kinds::NULL)),
    quiet("is_logical", Form::Predicate(Kinds::LOGICAL)),
    quiet("is_true", Form::Predicate(Kinds::TRUE)),
    quiet("is_false", Form::Predicate(Kinds::FALSE)),
    quiet("is_number", Form::Predicate(Kinds::NUMBER)),
    quiet("is_text", Form::Predicate(Kinds::TEXT)),
    quiet("is_array", Form::Predicate(Kinds::ARRAY)),
    quiet("is_record", Form::Predicate(Kinds::RECORD)),
    quiet("is_function", Form::Predicate(Kinds::FUNCTION)),
    quiet("is_blob", Form::Predicate(Kinds::BLOB)),
    quiet("is_pattern", Form::Predicate(Kinds::REGEX)),
    quiet("is_actor", Form::Predicate(Kinds::ACTOR)),
    quiet("is_data", Form::Predicate(DATA)),
    backed_by("is_record", quiet("is_object", Form::Predicate(Kinds::RECORD))),
    backed_by("record", loud("object", Form::Function)),
    backed_by("whole", quiet("integer", Form::Function)),
    backed_by("isa", quiet("is_proto", Form::Function)),
    backed_by("send", loud("$send", Form::Function)),
    backed_by("_args", loud("args", Form::Getter)),
    backed_by("_self", loud("$self", Form::Getter)),
    backed_by("_self", loud("$me", Form::Getter)),
    backed_by("_overling", loud("$overling", Form::Getter)),
    loud("pi", Form::Pi),
    loud("use", Form::Use),
    loud("log", Form::Log),
    loud("$start", Form::Start),
    loud("normalize", Form::Unsupported),
    loud("$portal", Form::Unsupported),
    loud("$contact", Form::Unsupported),
];

const QUIET_FUNCTIONS: &str = "ceiling character codepoint ends_with extract fraction is_character is_digit is_fit \
    is_integer is_letter is_lower is_stone is_upper is_whitespace isa lower meme modulo neg number print proto \
    remainder repeat reverse round search sign splat starts_with stone text trim trunc upper whole";

const LOUD_FUNCTIONS: &str = "apply array arrfor call every fallback filter find format parallel race record reduce \
    replace send sequence some sort $clock $couple $delay $receiver $stop $time_limit $unneeded";

/// Each spelling, and its function in the prelude.
pub const FUNCTINOS: [(&str, &str); 14] = [
    ("+!", "_add"),
    ("-!", "_subtract"),
    ("*!", "_multiply"),
    ("/!", "_divide"),
    ("%!", "_modulo"),
    ("<!", "_less"),
    (">!", "_greater"),
    ("<=!", "_less_equal"),
    (">=!", "_greater_equal"),
    ("=!", "_equal"),
    ("!=!", "_not_equal"),
    ("&&!", "_and"),
    ("||!", "_or"),
    ("[]!", "_get"),
];

/// Each log channel that is always on, and its function in the prelude.
pub const CHANNELS: [(&str, &str); 4] =
    [("console", "print"), ("warn", "_log_warn"), ("error", "_log_error"), ("panic", "_log_panic")];

/// The function for any other channel that is turned on. It takes the channel's name first.
pub const OTHER_CHANNEL: &str = "_log_channel";

/// What a program's body hands the operand of its `return` to.
pub const PROGRAM_RESULT: &str = "_program_result";

/// What a line that is counted calls, with the number of its counter.
pub const COUNT_LINE: &str = "_count_line";

static GLOBALS: LazyLock<FxHashMap<&str, Global>> = LazyLock::new(|| {
    let special = SPECIAL.iter().map(|global| Global { ..*global });
    let quiet = QUIET_FUNCTIONS.split(' ').map(|name| quiet(name, Form::Function));
    let loud = LOUD_FUNCTIONS.split(' ').map(|name| loud(name, Form::Function));
    special.chain(quiet).chain(loud).map(|global| (global.name, global)).collect()
});

pub fn global(name: &str) -> Option<&'static Global> {
    GLOBALS.get(name)
}

/// What a program writes to name a function of the prelude, if it can name it.
pub fn written_name(function: &str) -> Option<String> {
    let global = || all().filter(|global| global.function == function).map(|global| global.name).max();
    let functino = || FUNCTINOS.into_iter().find(|&(_, other)| other == function).map(|(name, _)| name);
    let channel = || CHANNELS.into_iter().find(|&(_, other)| other == function).map(|(name, _)| format!("log.{name}"));
    global().or_else(functino).map(str::to_owned).or_else(channel)
}

/// In no particular order.
pub fn all() -> impl Iterator<Item = &'static Global> {
    GLOBALS.values()
}

/// Every function that the prelude must export for the units of modules and programs, in no particular order.
pub fn prelude_names() -> impl Iterator<Item = &'static str> {
    let backed = all().filter(|global| !matches!(global.form, Form::Pi | Form::Use | Form::Log | Form::Unsupported));
    let unnamed = FUNCTINOS.into_iter().chain(CHANNELS).map(|(_, function)| function);
    backed.map(|global| global.function).chain(unnamed).chain([OTHER_CHANNEL, PROGRAM_RESULT, COUNT_LINE])
}

/// The opcode and immediate of a built-in unit's call of `__name`, if there is one for so many arguments.
pub fn primitive(name: &str, arguments: usize) -> Option<(Opcode, u32)> {
    let privileged = Opcode::ALL.iter().find(|opcode| opcode.is_privileged() && opcode.name() == name);
    match privileged {
        Some(Opcode::Callback) => (2..=3).contains(&arguments).then_some((Opcode::Callback, 0)),
        Some(Opcode::CallC) => (arguments >= 2).then_some((Opcode::CallC, 0)),
        Some(&opcode) => takes(opcode, arguments).then_some((opcode, 0)),
        None => Native::from_name(name)
            .filter(|native| native.arity() == arguments)
            .map(|native| (Opcode::Native, native as u32)),
    }
}

pub fn takes(opcode: Opcode, operands: usize) -> bool {
    matches!(opcode.arity(), Arity::Exactly(count) if usize::from(count) == operands)
}
