//! From text to a function. Values and blocks keep their numbers. It checks the syntax alone; the verifier does the rest.

use std::iter::Peekable;
use std::str::FromStr;

use cranelift_entity::{EntityRef, PrimaryMap};
use pit_abi::Kinds;
use pit_facts::ContextId;
use pit_spine::{FunctionId, Origin, TextId};

use super::print::{NAMED_WORDS, usual_others};
use super::syntax::{Word, numbered};
use crate::cfg;
use crate::ir::{
    Block, BlockData, Exit, Family, Frame, FrameId, Function, Inst, Op, Symbol, SymbolRef, Type, Value, Values, Words,
};

type Tokens<'text> = Peekable<std::vec::IntoIter<&'text str>>;

/// Punctuation is only for the reader.
fn tokens(line: &str) -> Tokens<'_> {
    let code = line.split_once(';').map_or(line, |(code, _)| code);
    let words = code.split([' ', '\t', ',', '(', ')', ':']).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().into_iter().peekable()
}

/// Makes a table long enough to have this key.
fn reach<Key: EntityRef, Item>(table: &mut PrimaryMap<Key, Item>, key: Key, filler: impl Fn(usize) -> Item) -> Key {
    table.extend((table.len()..=key.index()).map(filler));
    key
}

struct Parser {
    function: Function,
    block: Block,
}

impl FromStr for Function {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser { function: Self::new(ContextId::new(0), Type::Word), block: Self::ENTRY };
        // Constants are numbered after every value that has a name.
        for value in text.lines().flat_map(tokens).filter_map(|token| numbered::<Value>(token, "v")) {
            reach(&mut parser.function.insts, value, |_| Inst::new(Op::Parameter, Type::Unit, &[]));
        }
        for (index, line) in text.lines().enumerate() {
            let tokens = &mut tokens(line);
            if tokens.peek().is_some() && (parser.line(tokens).is_none() || tokens.next().is_some()) {
                return Err(format!("line {} is not IR: {}", index + 1, line.trim()));
            }
        }
        cfg::reorder(&mut parser.function);
        Ok(parser.function)
    }
}

impl Parser {
    fn line(&mut self, tokens: &mut Tokens<'_>) -> Option<()> {
        let first = tokens.next()?;
        let exit = match first {
            "function" => {
                tokens.next_if_eq(&"->")?;
                self.function.returns = Word::read(tokens.next()?)?;
                return Some(());
            }
            "steps" => {
                let symbol = self.symbol(Word::read(tokens.next()?)?);
                let step = |token| Some(u32::try_from(u64::read(token)?).ok()?.to_be_bytes());
                self.function.symbols[symbol] = Symbol::Steps(tokens.map(step).collect::<Option<_>>()?);
                return Some(());
            }
            "unreachable" => Exit::Unreachable,
            "jump" => Exit::Jump(self.block_named(tokens.next()?)?, self.operands(tokens)),
            "branch" => {
                let flag = self.operand(tokens.next()?)?;
                Exit::Branch(flag, [self.block_named(tokens.next()?)?, self.block_named(tokens.next()?)?])
            }
            "return" => Exit::Return(self.operand(tokens.next()?)?),
            _ if first.starts_with("block") => return self.block_header(first, tokens),
            _ => return self.instruction(first, tokens),
        };
        self.function.blocks[self.block].exit = exit;
        Some(())
    }

    fn block_named(&mut self, name: &str) -> Option<Block> {
        Some(reach(&mut self.function.blocks, numbered(name, "block")?, |_| BlockData::default()))
    }

    fn symbol(&mut self, symbol: SymbolRef) -> SymbolRef {
        reach(&mut self.function.symbols, symbol, |index| Symbol::Text(TextId::new(index)))
    }

    fn block_header(&mut self, name: &str, tokens: &mut Tokens<'_>) -> Option<()> {
        self.block = self.block_named(name)?;
        while let Some(param) = tokens.peek().and_then(|token| numbered(token, "v")) {
            tokens.next();
            self.function.insts[param] = result(tokens)?;
            self.function.blocks[self.block].params.push(param);
        }
        self.function.blocks[self.block].is_cold = tokens.next_if_eq(&"cold").is_some();
        self.function.blocks[self.block].is_likely = tokens.next_if_eq(&"likely").is_some();
        Some(())
    }

    fn instruction(&mut self, first: &str, tokens: &mut Tokens<'_>) -> Option<()> {
        let (value, mut inst, op) = match numbered(first, "v") {
            Some(value) => (value, result(tokens)?, tokens.next_if_eq(&"=").and_then(|_| tokens.next())?),
            None => (self.function.insts.push(Inst::reached()), Inst::new(Op::Parameter, Type::Unit, &[]), first),
        };
        (inst.op, inst.args) = (self.op(op)?, self.operands(tokens));
        if let Some(regions) = tokens.next_if(|token| token.starts_with('@')) {
            inst.regions = Word::read(&regions[1..])?;
        }
        if tokens.next_if_eq(&"of").is_some() {
            inst.subject = Family(tokens.next()?.parse().ok()?);
        }
        if tokens.next_if_eq(&"given").is_some() {
            inst.proof = Some(numbered(tokens.next()?, "v")?).into();
        }
        if tokens.next_if_eq(&"at").is_some() {
            let frame: FrameId = numbered(tokens.next()?, "")?;
            let count = if let Op::Replay { checks, .. } = inst.op { checks.into() } else { 1 };
            let at = |pc| Frame { origin: Origin { function: FunctionId::new(0), pc: pc as u32 }, caller: None };
            reach(&mut self.function.frames, FrameId::new(frame.index() + count), at);
            inst.frame = frame.into();
        }
        self.function.insts[value] = inst;
        self.function.blocks[self.block].insts.push(value);
        Some(())
    }

    fn op(&mut self, token: &str) -> Option<Op> {
        let mut op = Op::read(token)?;
        if let Some(&mut symbol) = op.symbol_mut() {
            self.symbol(symbol);
        }
        Some(op)
    }

    fn operands(&mut self, tokens: &mut Tokens<'_>) -> Values {
        std::iter::from_fn(|| self.operand(tokens.peek()?).inspect(|_| _ = tokens.next())).collect()
    }

    fn operand(&mut self, token: &str) -> Option<Value> {
        if let Some(op @ Op::Address(_, tag)) = self.op(token) {
            let kinds = if tag == 0 { Kinds::NONE } else { pit_abi::Value(tag).kind() };
            return Some(self.function.constant(op, Type::Word, kinds));
        }
        let named = NAMED_WORDS.iter().find(|&&(name, _)| name == token).map(|(_, word)| word.0);
        let word = named.or(token.parse::<i64>().ok().map(|integer| integer as u64)).or(Word::read(token));
        (numbered(token, "v"))
            .or_else(|| word.map(|bits| self.function.word(bits)))
            .or_else(|| token.parse().ok().map(|truth| self.function.flag(truth)))
            .or_else(|| token.parse().ok().map(|number| self.function.float(number)))
    }
}

/// A parameter with the type and the claims that come next.
fn result(tokens: &mut Tokens<'_>) -> Option<Inst> {
    let mut inst = Inst::new(Op::Parameter, Word::read(tokens.next()?)?, &[]);
    if tokens.next_if_eq(&"is").is_some() {
        inst.kinds = Word::read(tokens.next()?)?;
    }
    if tokens.next_if_eq(&"in").is_some() {
        let interval = match tokens.next()? {
            "nothing" => Words::NONE,
            interval => {
                let (low, high) = interval.split_once("..")?;
                Words::between(low.parse().ok()?, high.parse().ok()?)
            }
        };
        let others = match tokens.next_if_eq(&"or") {
            Some(_) => Word::read(tokens.next()?)?,
            None => usual_others(inst.kinds),
        };
        inst.words = interval.and_any(others);
    }
    if tokens.next_if_eq(&"from").is_some() {
        inst.family = Family(tokens.next()?.parse().ok()?);
    }
    inst.is_total = tokens.next_if_eq(&"total").is_some();
    inst.is_read = tokens.next_if_eq(&"read").is_some();
    Some(inst)
}
