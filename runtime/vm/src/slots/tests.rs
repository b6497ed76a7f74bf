use fastrand::Rng;
use pit_frontend::Kind;
use pit_unit_format::OwnedUnit;

use super::*;

fn compile_function(body: &str) -> OwnedUnit {
    let source = format!("return function(p) {{\nvar a = 0, b = p, c = 2, d = 3\n{body}\n}}");
    pit_frontend::compile(source.as_bytes(), Kind::Module).unwrap_or_else(|errors| panic!("{errors:?}\n{source}")).unit
}

/// Assignments among a few variables, under every kind of branch, loop and jump.
fn statement(random: &mut Rng, depth: u32, loops: u32) -> String {
    let [x, y, z] = [(); 3].map(|()| random.choice(["a", "b", "c", "d"]).unwrap());
    let mut block = |loops| (0..random.u32(1..4)).map(|_| statement(random, depth + 1, loops)).collect::<String>();
    if depth < 4 {
        match (x, y) {
            ("a", "a") => return format!("l{loops}: while ({z} < p) {{ {} }}", block(loops + 1)),
            ("a", "b") => return format!("l{loops}: do {{ {} }} while ({z} < p);", block(loops + 1)),
            ("a", "c") => return format!("l{loops}: for (; p({z}); {z}++) {{ {} }}", block(loops + 1)),
            ("b", "a" | "b") => return format!("if ({z}) {{ {} }} else {{ {} }}", block(loops), block(loops)),
            ("b", "c") => return format!("if (p({z})) {{ {} }}", block(loops)),
            _ => {}
        }
    }
    match random.u32(0..9) {
        0 if loops > 0 => format!("if ({x}) break l{};", random.u32(0..loops)),
        1 if loops > 0 => format!("if ({x}) continue l{};", random.u32(0..loops)),
        2 => format!("if ({x} == {y}) return {z};"),
        3 | 4 => format!("{x} = {y};"),
        5 => format!("{x} = {y} && {z}++;"),
        _ => format!("{x} = {y} + {z};"),
    }
}

/// Follows every path, tracking the value that each slot is sure to hold, and checks that each read finds its own.
fn check(function: &Function<'_>) -> Result<(), String> {
    let slots = Slots::assign(function);
    let slot = |pc: u32| slots.of(pc).0 as usize;
    let mut entries: Vec<Option<Vec<Option<u32>>>> = vec![None; function.blocks.len()];
    entries[0] = Some(vec![None; slots.scratch.0 as usize]);
    let mut waiting = vec![0];
    while let Some(block) = waiting.pop() {
        let mut frame = entries[block as usize].clone().unwrap();
        for pc in function.pcs(block) {
            if let Some(lost) = inputs(function, pc).find(|&input| frame[slot(input as u32)] != Some(input as u32)) {
                return Err(format!("v{lost} is gone when {pc} reads it"));
            }
            match function.ops[pc as usize].opcode() {
                Opcode::Jump => {
                    let phis = function.pcs(function.successors(block)[0]).take(function.operands(pc).len());
                    phis.for_each(|phi| frame[slot(phi)] = Some(phi));
                }
                Opcode::Phi | Opcode::Branch => {}
                _ => frame[slot(pc)] = Some(pc),
            }
        }
        for &successor in function.successors(block) {
            let known = &mut entries[successor as usize];
            let both = known.as_ref().unwrap_or(&frame).iter().zip(&frame);
            let met = Some(both.map(|(old, new)| old.filter(|_| old == new)).collect());
            if *known != met {
                *known = met;
                waiting.push(successor);
            }
        }
    }
    Ok(())
}

#[test]
fn no_live_value_is_overwritten() {
    for seed in 0..3000 {
        let random = &mut Rng::with_seed(seed);
        let body: String = (0..4).map(|_| statement(random, 0, 0)).collect();
        let unit = compile_function(&format!("{body} return a + c"));
        check(&unit.view().function(1)).unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{}", unit.view()));
    }
}

#[test]
fn a_counting_loop_needs_no_moves() {
    let unit = compile_function("for (a = 0; a < p; a++) { if (a % 2 == 0) b += a } return b");
    let function = unit.view().function(1);
    let slots = Slots::assign(&function);
    let inner_jumps: Vec<_> = jumps(&function).filter(|&(block, ..)| block != 0).collect();
    assert!(inner_jumps.iter().any(|&(_, jump, target)| target < jump));
    for (_, jump, first_phi) in inner_jumps {
        for (phi, operand) in (first_phi..).zip(inputs(&function, jump)) {
            assert_eq!(slots.of(phi), slots.of(operand as u32), "v{phi} in\n{}", unit.view());
        }
    }
}

#[test]
fn a_long_function_has_a_small_frame() {
    let unit = compile_function(&"if (a < b) a = a * b + p(c, d); else d = a - 1;\n".repeat(2000));
    assert!(Slots::assign(&unit.view().function(1)).scratch < Slot(12));
}
