//! Calls, and the conventions on both sides of them.

use pit_abi::helpers::{ENTRY_ARGUMENTS, Helper};
use pit_abi::object::Elements;
use pit_abi::{Kinds, Native};
use pit_facts::{ContextId, Convention, Fact, Signature, SiteKind};
use pit_unit_format::Opcode;

use super::build::word_type;
use super::sites::Sites;
use super::{Activation, Known, Knowns, Lowering};
use crate::Options;
use crate::ir::{Callee, Comparison, Function, Inst, IntOp, Op, Regions, Routine, Symbol, Type, Value, Values};

pub(super) fn return_type(signature: &Signature, options: &Options) -> Type {
    let is_free = signature.convention == Convention::Clone && !signature.callable.has_tail_call;
    if is_free { options.natural_type(signature.result) } else { word_type(signature.result) }
}

/// How much of the generic convention the possible callees read.
#[derive(Clone, Copy)]
struct Reach {
    parameters: usize,
    is_variadic: bool,
    /// A callee may have parameters beyond its `length`.
    has_optional: bool,
}

impl<'program> Lowering<'program> {
    /// Declares the function's parameters. Gives its closure and its arguments.
    pub fn receive(&mut self, id: ContextId) -> (Option<Value>, Knowns) {
        let context = self.reader.signature(id);
        let is_entry = context.convention == Convention::Entry;
        let is_static = self.reader.static_site(context.closure).is_some();
        let parameter =
            |this: &mut Self, ty, fact: Fact| Known { value: this.add_parameter(Function::ENTRY, ty, fact), fact };
        // Nothing reads a static closure, and callers pass anything for it.
        let own = if is_static { Fact::of(Kinds::FUNCTION) } else { context.closure };
        let closure = (is_entry || !is_static).then(|| parameter(self, Type::Reference, own).value);
        let closure = closure.filter(|_| !is_static);
        if context.callable.is_variadic {
            let words: Knowns = (0..=ENTRY_ARGUMENTS).map(|_| parameter(self, Type::Reference, Fact::ANY)).collect();
            let fact = context.parameters[0];
            let value = self.routine(Routine::Helper(Helper::Arguments), &words, fact);
            return (closure, Knowns::from_slice(&[Known { value, fact }]));
        }
        let argument = |&fact: &Fact| match self.constant(fact) {
            _ if is_entry => parameter(self, word_type(fact), fact),
            Some(value) => Known { value, fact },
            None => parameter(self, self.options.natural_type(fact), fact),
        };
        (closure, context.parameters.iter().map(argument).collect())
    }

    /// A `call`, `tail_call`, `callback` or `apply`.
    pub fn call(&mut self, activation: &Activation<'program>, pc: u32, operands: &[Known]) -> Option<Value> {
        let opcode = activation.code.opcode(pc);
        let (callee, arguments) = (operands[0], &operands[1..]);
        let is_function = self.is(callee, Kinds::FUNCTION);
        // Most callees can only be missing, and then the panic need not keep them in a register.
        let culprit =
            if callee.fact.is(Kinds::FUNCTION | Kinds::NULL) { self.literal(pit_abi::Value::NULL) } else { callee };
        self.guard(is_function, Native::CannotCall, &[culprit]);
        if !callee.fact.may_be(Kinds::FUNCTION) {
            return None;
        }
        let (exact, result) = (activation.code.callee(pc), activation.walk.result(pc));
        self.function.calls.all += 1;
        self.function.calls.exact += u32::from(exact.is_some());
        let cases = activation.code.callees(pc);
        if !cases.is_empty() && matches!(opcode, Opcode::Call | Opcode::Callback) {
            return self.call_one_of(cases, cases.len() > 1, opcode, operands, result);
        }
        let reach = self.reach(callee.fact);
        let args = match opcode {
            Opcode::Apply => self.spread_array(callee.value, arguments[0], reach),
            Opcode::Callback if reach.has_optional => self.trimmed(callee.value, arguments, reach),
            _ => self.entry_arguments(callee.value, arguments, reach),
        };
        let target = exact.map_or(Callee::Closure, |context| Callee::Direct(self.symbol(Symbol::Code(context))));
        let op =
            if opcode == Opcode::TailCall { Op::TailCall(target) } else { Op::Call { callee: target, collects: true } };
        Some(self.emit_call(op, word_type(result), &args, result))
    }

    /// Calls the context whose closure the callee is. If it `is_tested`, only tests tell which that is.
    fn call_one_of(
        &mut self,
        cases: &[ContextId],
        is_tested: bool,
        opcode: Opcode,
        operands: &[Known],
        result: Fact,
    ) -> Option<Value> {
        let ((&id, others), callee) = (cases.split_first()?, operands[0].value);
        let context = self.reader.signature(id);
        let length = usize::from(context.callable.length);
        let count = if opcode == Opcode::Callback { operands.len().min(1 + length) } else { operands.len() };
        let call = |this: &mut Self| {
            let returned = if this.options.optimize { this.reader.result(id) } else { result };
            let closure = if is_tested { this.narrow(callee) } else { callee };
            let value =
                this.call_context(id, Some(closure), &operands[1..count], returned).filter(|_| !returned.is_none())?;
            Some(this.as_promised(value, returned))
        };
        if others.is_empty() {
            return call(self);
        }
        let is_static = |&case: &ContextId| self.reader.static_site(self.reader.signature(case).closure).is_some();
        let is_this = match self.reader.static_site(context.closure) {
            Some(site) if others.iter().all(is_static) => {
                let op = Op::IsStatic(self.symbol(Symbol::StaticFunction(site)));
                self.op(op, Type::Flag, &[callee])
            }
            Some(site) => {
                let function = self.static_function(site);
                self.compare(Comparison::Equal, callee, function)
            }
            None => {
                let mut sites: Sites = self.reader.members(operands[0].fact, SiteKind::Function).collect();
                sites.retain(|&mut site| {
                    self.reader.objects(site).callable.is_some_and(|it| it.name == context.callable.name)
                });
                self.has_any_shape(callee, &self.samples(&sites))
            }
        };
        self.choose(is_this, result, |this, is_this| {
            if is_this { call(this) } else { this.call_one_of(others, is_tested, opcode, operands, result) }
        })
    }

    /// It may do anything, until the callee's own effects are known.
    fn emit_call(&mut self, op: Op, ty: Type, args: &[Value], result: Fact) -> Value {
        self.emit(Inst { regions: Regions::ALL, kinds: result.kinds, ..Inst::new(op, ty, args) })
    }

    /// Calls a known context, or inlines it. The closure is needed unless it is static.
    pub fn call_context(
        &mut self,
        id: ContextId,
        closure: Option<Value>,
        arguments: &[Known],
        result: Fact,
    ) -> Option<Value> {
        let context = self.reader.signature(id);
        let closure = closure.filter(|_| self.reader.static_site(context.closure).is_none());
        let null = self.literal(pit_abi::Value::NULL);
        let padded = arguments.iter().copied().chain(std::iter::repeat(null)).take(context.parameters.len());
        let args = match context.convention {
            Convention::Inlined => {
                let mut arguments: Knowns = if context.callable.is_variadic {
                    Knowns::from_slice(&[self.gather(arguments)])
                } else {
                    padded.collect()
                };
                for argument in &mut arguments {
                    argument.value = self.as_promised(argument.value, argument.fact);
                }
                self.function.calls.inlined += 1;
                let (frame, cursor) = (self.frame(), self.cursor);
                let returns = self.activate(id, closure, arguments, Some(frame));
                self.cursor = cursor;
                return self.merge_results(returns, context.result);
            }
            Convention::Entry => {
                let reach = Reach {
                    parameters: context.parameters.len(),
                    is_variadic: context.callable.is_variadic,
                    has_optional: false,
                };
                self.entry_arguments(closure.unwrap_or(null.value), arguments, reach)
            }
            Convention::Clone | Convention::Guarded => {
                let mut args = Values::from_iter(closure);
                for (argument, &fact) in padded.zip(&context.parameters) {
                    if fact.value().is_none() && self.reader.static_site(fact).is_none() {
                        args.push(self.convert(argument, self.options.natural_type(fact)));
                    }
                }
                args
            }
        };
        let symbol = self.symbol(Symbol::Code(id));
        let op = if context.convention == Convention::Guarded {
            Op::Attempt { code: symbol, collects: true }
        } else {
            Op::Call { callee: Callee::Direct(symbol), collects: true }
        };
        let ty = return_type(&context, self.options);
        Some(self.emit_call(op, if ty == Type::Float { ty } else { word_type(result) }, &args, result))
    }

    fn gather(&mut self, arguments: &[Known]) -> Known {
        Known { value: self.new_array(Elements::Any, arguments), fact: Fact::of(Kinds::ARRAY) }
    }

    fn reach(&self, callee: Fact) -> Reach {
        let Some(sites) = self.sites(callee, SiteKind::Function) else {
            return Reach { parameters: ENTRY_ARGUMENTS, is_variadic: true, has_optional: true };
        };
        let samples = self.samples(&sites);
        let callables = samples.iter().filter_map(|&site| self.reader.objects(site).callable);
        Reach {
            parameters: callables.clone().map(|callable| callable.parameters as usize).max().unwrap_or(0),
            is_variadic: callables.clone().any(|callable| callable.is_variadic),
            has_optional: callables.clone().any(|callable| callable.is_builtin),
        }
    }

    fn entry_arguments(&mut self, closure: Value, arguments: &[Known], reach: Reach) -> Values {
        let null = self.literal(pit_abi::Value::NULL);
        let count = if reach.is_variadic { ENTRY_ARGUMENTS } else { reach.parameters };
        let padded = arguments.iter().copied().chain(std::iter::repeat(null)).take(count);
        let mut args: Values = [closure].into_iter().chain(padded.map(|argument| self.word(argument))).collect();
        if reach.is_variadic {
            let count = arguments.len();
            args.push(if count > ENTRY_ARGUMENTS {
                self.gather(arguments).value
            } else {
                self.function.word(count as u64)
            });
        }
        args
    }

    /// The arguments of a callback, less those past its `length`.
    fn trimmed(&mut self, closure: Value, arguments: &[Known], reach: Reach) -> Values {
        let mut args = self.entry_arguments(closure, arguments, reach);
        let length = self.op(Op::Arity, Type::Word, &[closure]);
        let null = self.function.word(pit_abi::Value::NULL.0);
        for index in 0..arguments.len().min(args.len() - 1) {
            let position = self.function.word(index as u64);
            let is_wanted = self.compare(Comparison::Less, position, length);
            args[1 + index] = self.select(is_wanted, args[1 + index], null);
        }
        if reach.is_variadic {
            args[1 + ENTRY_ARGUMENTS] = self.int(IntOp::Min, args[1 + ENTRY_ARGUMENTS], length);
        }
        args
    }

    fn spread_array(&mut self, closure: Value, array: Known, reach: Reach) -> Values {
        let element = |index| {
            let index = self.literal(pit_abi::Value::integer(index));
            Known { value: self.native(Native::Field, &[array, index], Fact::ANY), fact: Fact::ANY }
        };
        let elements: Knowns = (0..ENTRY_ARGUMENTS as i64).map(element).collect();
        let mut args = self.entry_arguments(closure, &elements, reach);
        if reach.is_variadic {
            args[1 + ENTRY_ARGUMENTS] = array.value;
        }
        args
    }

    /// An operation whose first operand sends it either through the prelude or to `usual`.
    pub fn with_overload(
        &mut self,
        activation: &Activation<'program>,
        pc: u32,
        operands: &[Known],
        usual: impl Fn(&mut Self, Known) -> Value,
    ) -> Option<Value> {
        let (kinds, _) = activation.code.mcode.ops[pc as usize].opcode().overload()?;
        let (first, result) = (operands[0], activation.walk.result(pc));
        let is_overloaded = self.is(first, kinds);
        self.choose(is_overloaded, result, |this, is_overloaded| {
            if !is_overloaded {
                return Some(usual(this, Known { fact: first.fact.without(kinds), ..first }));
            }
            if !first.fact.is(kinds) {
                this.mark_cold();
            }
            let callee = activation.code.callee(pc)?;
            let returned = if this.options.optimize { this.reader.result(callee) } else { result };
            let value = this.call_context(callee, None, operands, returned)?;
            Some(value).filter(|_| !returned.is_none())
        })
    }

    pub fn import(&mut self, body: ContextId, variable: Option<u32>, result: Fact) -> Option<Value> {
        let region = Regions::variable(0);
        let fact = result.or(Fact::NULL);
        let kept = Known { value: self.get_variable(variable, region, fact)?, fact };
        let is_first = self.is(kept, Kinds::NULL);
        self.choose(is_first, result, |this, is_first| {
            if !is_first {
                return Some(kept.value);
            }
            let returned = Known { value: this.call_context(body, None, &[], fact)?, fact };
            let value = this.native(Native::FinishModule, &[returned], result);
            this.set_variable(variable, region, Known { value, fact: result });
            Some(value)
        })
    }
}
