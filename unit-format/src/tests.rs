//! Random control flow through the builder, and random damage through the validator.

use fastrand::Rng;

use crate::builder::{Builder, Constants, Draft, Signature};
use crate::{Constant, Function, FunctionRecord, Opcode, OpenError, Operand, OwnedUnit, Position, Source, Unit};

const HERE: Position = Position { line: 1, column: 1 };
const VARIABLES: usize = 4;
/// How many blocks a run may enter by a branch.
const FUEL: usize = 40;

/// A block that copies variables, shows some, and then leaves, jumps or branches on the next toss.
struct Model {
    /// A variable, and the variable or else the number that it is given.
    writes: Vec<(usize, Result<usize, f64>)>,
    shows: Option<usize>,
    successors: Vec<usize>,
}

/// Forward edges go anywhere, and back edges to a dominator, found here from the definition.
fn random_graph(random: &mut Rng) -> Vec<Model> {
    let count = random.usize(2..24);
    let mut dominators = vec![u32::MAX; count];
    dominators[0] = 0;
    let block = |index: usize| {
        dominators[index] |= 1 << index;
        let mine = dominators[index];
        let successor = |_| match random.usize(1..=index.max(1)) {
            back if back <= index && mine >> back & 1 != 0 && random.u8(..3) == 0 => Some(back),
            _ => Some(index + random.usize(1..4)).filter(|&next| next < count),
        };
        let mut successors: Vec<_> = (0..2).filter_map(successor).collect();
        if successors.iter().all(|&next| next > index) {
            successors.truncate(random.usize(1..=3));
        } else if successors.len() == 1 {
            successors.push(successors[0]);
        }
        successors.iter().filter(|&&next| next > index).for_each(|&next| dominators[next] &= mine);
        let writes = (0..random.usize(..3)).map(|_| {
            (
                random.usize(..VARIABLES),
                if random.bool() { Ok(random.usize(..VARIABLES)) } else { Err(random.u8(..3).into()) },
            )
        });
        Model { writes: writes.collect(), shows: random.bool().then(|| random.usize(..VARIABLES)), successors }
    };
    (0..count).map(block).collect()
}

fn build(graph: &[Model]) -> OwnedUnit {
    let (mut builder, mut draft) = (Builder::new(false, 0), Draft::default());
    let variables = [(); VARIABLES].map(|()| draft.variable());
    let labels: Vec<_> = graph.iter().map(|_| draft.label()).collect();
    draft.jump(labels[0], HERE);
    for (block, &label) in graph.iter().zip(&labels) {
        draft.enter(label);
        for &(target, source) in &block.writes {
            let value =
                source.map_or_else(|number| builder.constants.number(number), |source| draft.read(variables[source]));
            draft.write(variables[target], value);
        }
        if let Some(shown) = block.shows.map(|shown| draft.read(variables[shown])) {
            draft.op(Opcode::Display, 0, &[shown], HERE);
        }
        match block.successors[..] {
            [next] => draft.jump(labels[next], HERE),
            [truthy, falsy] => draft.branch(Constants::NULL, labels[truthy], labels[falsy], HERE),
            _ => draft.exit(Opcode::Return, &[Constants::NULL], HERE),
        }
    }
    builder.add_function(&mut draft, Signature::default()).unwrap();
    builder.finish().unwrap()
}

fn run_model(graph: &[Model], tosses: &[bool]) -> Vec<Constant<'static>> {
    let (mut values, mut shown, mut tosses) = ([Constant::Null; VARIABLES], Vec::new(), tosses.iter());
    let mut next = Some(0);
    while let Some(block) = next.map(|index| &graph[index]) {
        for &(target, source) in &block.writes {
            values[target] = source.map_or_else(Constant::Number, |source| values[source]);
        }
        shown.extend(block.shows.map(|variable| values[variable]));
        next = choose(&block.successors, &mut tosses);
    }
    shown
}

fn choose<'toss, Block: Copy>(successors: &[Block], tosses: &mut impl Iterator<Item = &'toss bool>) -> Option<Block> {
    successors.get(if successors.len() == 2 { usize::from(*tosses.next()?) } else { 0 }).copied()
}

fn run_unit<'unit>(unit: Unit<'unit>, tosses: &[bool]) -> Vec<Constant<'unit>> {
    let function = unit.function(0);
    let (mut values, mut shown, mut tosses) = (vec![Constant::Null; function.ops.len()], Vec::new(), tosses.iter());
    let (mut next, mut arguments) = (Some(0), Vec::new());
    while let Some(block) = next {
        for (index, pc) in function.pcs(block).enumerate() {
            let operands = function.operands(pc).iter().map(|operand| match operand.source() {
                Source::Result(pc) => values[pc as usize],
                Source::Constant(index) => unit.constant(index),
            });
            match function.ops[pc as usize].opcode() {
                Opcode::Phi => values[pc as usize] = arguments[index],
                Opcode::Display => shown.extend(operands),
                _ => arguments = operands.collect(),
            }
        }
        next = choose(function.successors(block), &mut tosses);
    }
    shown
}

/// Each phi joins two different values, and leads to something that is shown.
fn assert_minimal(function: Function<'_>) {
    let mut inputs = vec![Vec::new(); function.ops.len()];
    let mut used = Vec::<Operand>::new();
    for block in 0..function.blocks.len() as u32 {
        for pc in function.pcs(block) {
            if function.ops[pc as usize].opcode() == Opcode::Jump {
                let phis = function.pcs(function.successors(block)[0]);
                phis.zip(function.operands(pc)).for_each(|(phi, &operand)| inputs[phi as usize].push(operand));
            } else {
                used.extend(function.operands(pc));
            }
        }
    }
    while let Some(operand) = used.pop() {
        if let Source::Result(phi) = operand.source() {
            let mut others = std::mem::take(&mut inputs[phi as usize]);
            others.retain(|&other| other != operand);
            assert!(others.is_empty() || others.iter().any(|&other| other != others[0]), "v{phi} is trivial");
            used.extend(others);
        }
    }
    assert!(inputs.iter().all(Vec::is_empty), "a phi is dead");
}

#[test]
fn ssa_form_keeps_the_meaning_of_variables_with_the_fewest_phis() {
    for seed in 0..3000 {
        let mut random = Rng::with_seed(seed);
        let graph = random_graph(&mut random);
        let unit = build(&graph);
        assert_minimal(unit.view().function(0));
        for _ in 0..4 {
            let tosses = [(); FUEL].map(|()| random.bool());
            assert_eq!(run_unit(unit.view(), &tosses), run_model(&graph, &tosses), "seed {seed}\n{}", unit.view());
        }
    }
}

/// A body that makes a closure over a cell, and a function with a handler. Its listing is in the test below.
fn sample(builtin: bool) -> OwnedUnit {
    let (mut builder, mut draft) = (Builder::new(builtin, 0), Draft::default());
    builder.add_import(crate::Import { path: "é", starts: false, position: HERE });
    let (variable, key, name) = (builder.add_variable("shared"), builder.constants.text("key"), builder.name("x"));
    let module = draft.op(Opcode::Import, 0, &[], HERE);
    let cell = draft.op(Opcode::NewCell, 0, &[], HERE);
    let closure = draft.op(Opcode::Closure, 1, &[cell], HERE);
    let record = draft.op(Opcode::NewRecord, 0, &[key, closure], HERE);
    draft.op(Opcode::SetVariable, variable, &[record], HERE);
    draft.exit(Opcode::Return, &[module], HERE);
    builder.add_function(&mut draft, Signature { name: "<top>", ..Signature::default() }).unwrap();

    let outcome = draft.op(Opcode::Attempt, 2, &[key], HERE);
    let disrupted = draft.op(Opcode::Is, pit_abi::Kinds::DISRUPTED.0.into(), &[outcome], HERE);
    let (handler, finish) = (draft.label(), draft.label());
    draft.branch(disrupted, handler, finish, HERE);
    draft.enter(handler);
    draft.exit(Opcode::Return, &[key], HERE);
    draft.enter(finish);
    draft.exit(Opcode::Return, &[outcome], HERE);
    let outer = Signature { name: "f", captures: 1, ..Signature::default() };
    builder.add_function(&mut draft, outer).unwrap();

    let parameter = draft.op(Opcode::Parameter, 0, &[], HERE);
    let cell = draft.op(Opcode::Capture, 0, &[], HERE);
    let value = draft.op(Opcode::GetCell, 0, &[cell], HERE);
    let sum = draft.op(Opcode::Add, 0, &[parameter, value], HERE);
    draft.name_operands([name, 0]);
    draft.exit(Opcode::Return, &[sum], HERE);
    builder.add_function(&mut draft, Signature { parameters: 1, flags: FunctionRecord::GUARDED, ..outer }).unwrap();
    builder.finish().unwrap()
}

#[test]
fn a_unit_reads_back_but_a_built_in_one_is_refused() {
    let listing = "use \"é\"\nvariable shared\n\
        function f0 <top>\n  b0:\n    v0 = import[\"é\"]\n    v1 = new_cell\n    v2 = closure[f1] v1\n    \
        v3 = new_record \"key\", v2\n    set_variable[shared] v3\n    return v0\n\
        function f1 f\n  b0:\n    v0 = attempt[f2] \"key\"\n    v1 = is[disrupted] v0\n    branch v1 -> b1, b2\n  \
        b1:\n    return \"key\"\n  b2:\n    return v0\n\
        function f2 f (guarded)\n  b0:\n    v0 = parameter[0]\n    v1 = capture[0]\n    v2 = get_cell v1\n    \
        v3 = add v0, v2\n    return v3\n";
    assert_eq!(OwnedUnit::from_bytes(sample(false).bytes()).unwrap().view().to_string(), listing);
    assert_eq!(OwnedUnit::from_bytes(sample(true).bytes()).err(), Some(OpenError::Builtin));
}

#[test]
fn every_flipped_bit_and_every_cut_is_seen() {
    let mut bytes = sample(false).bytes().to_vec();
    for bit in 0..bytes.len() * 8 {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(OwnedUnit::from_bytes(&bytes).is_err(), "bit {bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(OwnedUnit::from_bytes(&bytes[..bit / 8]).is_err());
    }
    bytes.extend([0; 8]);
    assert_eq!(OwnedUnit::from_bytes(&bytes).err(), Some(OpenError::Damaged));
}

fn reopen(unit: &Unit<'_>) -> Result<OwnedUnit, OpenError> {
    OwnedUnit::from_bytes(bytemuck::cast_slice(&unit.write()))
}

#[test]
fn misused_values_are_refused_under_a_good_checksum() {
    let sample = sample(false);
    let unit = sample.view();
    // An index in the pool of operands, and the pc to put there.
    for (slot, pc, function, rule) in [
        (4, 1, 0, "a cell is used as a value"),
        (4, 4, 0, "an operand is not a result that dominates its use"),
        (2, 3, 0, "an operand is not a result that dominates its use"),
        (1, 0, 0, "an operation's operands are malformed"),
        (0, 0, 2, "a value is used as a cell"),
        (8, 0, 1, "an operand is not a result that dominates its use"),
        (7, 0, 1, "an attempt's result is not tested at once"),
    ] {
        let mut operands = unit.operands.to_vec();
        operands[slot] = Operand::result(pc);
        let expected = OpenError::Invalid { rule, function: Some(function) };
        assert_eq!(reopen(&Unit { operands: &operands, ..unit }).err(), Some(expected), "slot {slot}");
    }
    let mut ops = unit.ops.to_vec();
    ops[unit.op_count() - 2].opcode = Opcode::Element as u16;
    let expected = OpenError::Invalid { rule: "an operation is for built-in units only", function: Some(2) };
    assert_eq!(reopen(&Unit { ops: &ops, ..unit }).err(), Some(expected));
}

fn mutated<Row: bytemuck::Pod>(rows: &[Row], random: &mut Rng) -> Vec<Row> {
    let mut rows = rows.to_vec();
    let words: &mut [u32] = bytemuck::cast_slice_mut(&mut rows);
    if !words.is_empty() && random.u8(..6) == 0 {
        let word = &mut words[random.usize(..words.len())];
        *word = [word.wrapping_add(1), word.wrapping_sub(1), random.u32(..64), *word ^ 1 << random.u32(..32)]
            [random.usize(..4)];
    }
    rows
}

#[test]
fn whatever_passes_validation_can_be_read_in_full() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..20_000 {
        let random = &mut Rng::with_seed(seed);
        let original = if seed % 2 == 0 { sample(false) } else { build(&random_graph(random)) };
        let unit = original.view();
        let damaged = Unit {
            functions: &mutated(unit.functions, random),
            blocks: &mutated(unit.blocks, random),
            ops: &mutated(unit.ops, random),
            operands: &mutated(unit.operands, random),
            constants: &mutated(unit.constants, random),
            imports: &mutated(unit.imports, random),
            operand_names: &mutated(unit.operand_names, random),
            function_names: &mutated(unit.function_names, random),
            variable_names: &mutated(unit.variable_names, random),
            name_ends: &mutated(unit.name_ends, random),
            ..unit
        };
        let Ok(reopened) = reopen(&damaged) else {
            refused += 1;
            continue;
        };
        accepted += usize::from(reopened.bytes() != original.bytes());
        let unit = reopened.view();
        assert!(unit.to_string().contains("function f0"));
        for function in (0..unit.function_count()).map(|index| unit.function(index)) {
            for pc in 0..function.ops.len() as u32 {
                assert_eq!(unit.position(&function, pc), HERE);
                assert!(unit.operand_names(&function, pc).iter().all(|name| unit.names.contains(name)));
            }
        }
    }
    assert!(accepted > 100 && refused > 5000, "{accepted} accepted, {refused} refused");
}
