//! Programs that grow in one direction, each with what it prints.
//!
//! They start from `length(args)`, which is zero but unknown to the compiler, so that they do not fold away.

/// A program of one or more files.
pub struct Generated {
    pub files: Vec<(String, String)>,
    pub output: String,
}

const MODULUS: usize = 1009;

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn single(source: String, output: impl std::fmt::Display) -> Generated {
    Generated { files: vec![("main.ce".into(), source)], output: format!("{output}\n") }
}

/// Statements that work on `x`, and the value that they leave in it.
struct Body(String, usize);

impl Body {
    fn at_top_level(self) -> Generated {
        single(format!("var x = length(args)\n{}print(x)\n", self.0), self.1)
    }

    fn in_function(self) -> Generated {
        single(format!("function f(start) {{\nvar x = start\n{}return x\n}}\nprint(f(length(args)))\n", self.0), self.1)
    }
}

fn sum_below(count: usize) -> usize {
    (0..count).sum()
}

fn mixed(count: usize) -> usize {
    (0..count).fold(0, |x, i| (x * 3 + i) % MODULUS)
}

fn arithmetic(lines: usize) -> Body {
    Body(each(lines, |i| format!("x = (x * 3 + {i}) % {MODULUS}\n")), mixed(lines))
}

fn calls(lines: usize) -> Body {
    let calls = each(lines, |i| format!("x = mix(x, {i})\n"));
    Body(format!("function mix(a, b) {{ return (a * 3 + b) % {MODULUS} }}\n{calls}"), mixed(lines))
}

fn live_variables(count: usize) -> Body {
    let declarations = each(count, |i| format!("var v{i} = x + {i}\n"));
    Body(declarations + &each(count, |i| format!("x += v{i}\n")), sum_below(count))
}

fn ifs(lines: usize) -> Body {
    let source = each(lines, |i| format!("if (x > {}) x -= 5; else x += 7\n", i % 50));
    Body(source, (0..lines).fold(0, |x: i64, i| if x > i as i64 % 50 { x - 5 } else { x + 7 }) as usize)
}

fn loops(lines: usize) -> Body {
    let loops = each(lines, |i| format!("for (i = 0; i < {}; i++) x += i\n", i % 5));
    Body(format!("var i = 0\n{loops}"), (0..lines).map(|i| sum_below(i % 5)).sum())
}

pub fn arithmetic_at_top_level(lines: usize) -> Generated {
    arithmetic(lines).at_top_level()
}

pub fn arithmetic_in_function(lines: usize) -> Generated {
    arithmetic(lines).in_function()
}

pub fn calls_at_top_level(lines: usize) -> Generated {
    calls(lines).at_top_level()
}

pub fn calls_in_function(lines: usize) -> Generated {
    calls(lines).in_function()
}

pub fn live_variables_at_top_level(count: usize) -> Generated {
    live_variables(count).at_top_level()
}

pub fn live_variables_in_function(count: usize) -> Generated {
    live_variables(count).in_function()
}

/// Each object is live across every later allocation, so the collector must be told of them all.
pub fn live_objects_in_function(count: usize) -> Generated {
    let declarations = each(count, |i| format!("var v{i} = [x + {i}]\n"));
    Body(declarations + &each(count, |i| format!("x += v{i}[length(args)]\n")), sum_below(count)).in_function()
}

/// Declares `count` variables, runs one statement for each, and then adds up what `read` gives of each.
fn variables(count: usize, [declare, between, read]: [fn(usize) -> String; 3]) -> Body {
    let uses = each(count, |i| format!("x += {}\n", read(i)));
    Body(each(count, declare) + &each(count, between) + &uses, sum_below(count))
}

fn declare(i: usize) -> String {
    format!("var v{i} = (x + {i}) % 1000003\n")
}

fn read(i: usize) -> String {
    format!("v{i}")
}

fn rare_print(i: usize) -> String {
    format!("if (x % 1000003 == {}) print(x)\n", i + 1)
}

pub fn live_across_ifs(count: usize) -> Generated {
    variables(count, [declare, rare_print, read]).in_function()
}

pub fn live_across_loops(count: usize) -> Generated {
    variables(count, [declare, |i| format!("while (x > {i}) x -= 1\n"), read]).in_function()
}

/// Each loop is copied, and what it leaves is used only after them all.
pub fn sums_of_loops(count: usize) -> Generated {
    let loops = each(count, |i| format!("var v{i} = {i}\nfor (i = 0; i < x; i++) v{i} += a[i]\n"));
    let uses = each(count, |i| format!("x += v{i}\n"));
    Body(format!("def a = [1, 2, x]\nvar i = 0\n{loops}{uses}"), sum_below(count)).in_function()
}

/// That the last read found something shows that each before it did.
pub fn chain_of_fields(count: usize) -> Generated {
    let (reads, calls) = ("r = r.next\n".repeat(count), "var i = 0\nfor (; i < 2; i++) print(f(i ? ring : null))");
    let function = format!("function f(start) {{\nvar r = start\n{reads}if (r != null) return 1\nreturn 0\n}}");
    single(format!("{function}\ndef ring = {{next: null}}\nring.next = ring\n{calls}\n"), "0\n1")
}

pub fn assigned_in_ifs(count: usize) -> Generated {
    variables(count, [declare, |i| format!("if (args[{i}]) v{i} = 0\n"), read]).in_function()
}

pub fn assigned_before_breaks(count: usize) -> Generated {
    assigned_before_exits(count, "break")
}

pub fn assigned_before_continues(count: usize) -> Generated {
    assigned_before_exits(count, "continue")
}

/// Every way out of the loop's body has set one more variable. The one that is taken is halfway.
fn assigned_before_exits(count: usize, exit: &str) -> Generated {
    let (declarations, uses) = (each(count, |i| format!("var v{i} = 0\n")), each(count, |i| format!("x += v{i}\n")));
    let steps = each(count, |i| format!("v{i} = x + {i}\nif (v{i} == {}) {exit}\n", count / 2));
    let body = format!("{declarations}var turn = x\nwhile (turn++ < 2) {{\n{steps}}}\n{uses}");
    Body(body, sum_below(count / 2 + 1)).in_function()
}

pub fn assigned_in_one_arm(count: usize) -> Generated {
    let (declarations, uses) = (each(count, |i| format!("var v{i} = 0\n")), each(count, |i| format!("x += v{i}\n")));
    let arms = each(count, |i| format!("if (x + {} == {i}) v{i} = {i}\nelse ", count / 2));
    Body(format!("{declarations}{arms}print(x)\n{uses}"), count / 2).in_function()
}

pub fn records_across_ifs(count: usize) -> Generated {
    variables(count, [|i| format!("def v{i} = {{a: x + {i}}}\n"), rare_print, |i| format!("v{i}.a")]).in_function()
}

/// A type takes as many turns of the loop to reach the first variable as there are variables.
pub fn shift_register(count: usize) -> Generated {
    let (declarations, shifts) =
        (each(count + 1, |i| format!("var v{i} = 7\n")), each(count, |i| format!("v{i} = v{}\n", i + 1)));
    Body(format!("{declarations}while (x++ < 3) {{\n{shifts}v{count} = 'text'\n}}\nx = v0\n"), 7).in_function()
}

/// Likewise, through the heap.
pub fn chain_of_arrays(count: usize) -> Generated {
    let (declarations, shifts) =
        (each(count + 1, |i| format!("def v{i} = [7]\n")), each(count, |i| format!("v{i}[x] = v{}[x]\n", i + 1)));
    Body(format!("{declarations}{shifts}v{count}[x] = 'text'\nx = v0[x]\n"), 7).in_function()
}

pub fn module_variables(count: usize) -> Generated {
    captured(count).at_top_level()
}

pub fn handled_variables(count: usize) -> Generated {
    let (declarations, sum) = (each(count, declare), each(count, |i| format!("x += v{i}\n")));
    Body(format!("function g() {{\n{declarations}disrupt\n}} disruption {{\n{sum}}}\ng()\n"), sum_below(count))
        .at_top_level()
}

pub fn pushes(lines: usize) -> Generated {
    let pushes = each(lines, |i| format!("all[] = {{id: x + {i}}}\n"));
    Body(format!("def all = []\n{pushes}x = length(all)\n"), lines).in_function()
}

pub fn pushes_to_many_arrays(count: usize) -> Generated {
    let names = each(count, |i| format!("def a{i} = all[{i}]\n"));
    let pushes = each(count, |i| format!("a{i}[] = i\n")).repeat(2);
    let source = format!(
        "def all = array({count}, () => [])\n{names}var i = 0\nfor (i = 0; i < start + 3; i++) {{\n{pushes}}}\n\
         x = reduce(all, (sum, one) => sum + length(one), 0)\n"
    );
    Body(source, 6 * count).in_function()
}

/// As deep as the language promises, with this many values in each frame.
pub fn recursion_through_proxy(count: usize) -> Generated {
    let before = each(count, |i| format!("def v{i} = (depth + {i}) % {MODULUS}\n"));
    let after = each(count, |i| format!("x += v{i}\n"));
    let proxy = format!(
        "function proxy(name, given) {{\ndef depth = given[0]\nif (depth == 0) return 0\n{before}\
         var x = proxy.next(depth - 1)\n{after}return x\n}}\nprint(proxy.next(99990 + length(args)))\n"
    );
    single(proxy, (1..=99_990).flat_map(|depth| (0..count).map(move |i| (depth + i) % MODULUS)).sum::<usize>())
}

pub fn float_chain(lines: usize) -> Generated {
    Body("x = (x * 2 + 1) / 2 + 0.5\n".repeat(lines), lines).in_function()
}

pub fn early_returns(count: usize) -> Generated {
    Body(each(count, |i| format!("if (x == {}) return {i}\n", count - 1 - i)), count - 1).in_function()
}

pub fn ifs_at_top_level(lines: usize) -> Generated {
    ifs(lines).at_top_level()
}

pub fn ifs_in_function(lines: usize) -> Generated {
    ifs(lines).in_function()
}

pub fn ifs_in_loop(lines: usize) -> Generated {
    let Body(source, result) = ifs(lines);
    Body(format!("var turn = 0\nfor (turn = x; turn < 1; turn++) {{\n{source}}}\n"), result).in_function()
}

pub fn loops_at_top_level(lines: usize) -> Generated {
    loops(lines).at_top_level()
}

pub fn loops_in_function(lines: usize) -> Generated {
    loops(lines).in_function()
}

pub fn field_updates(lines: usize) -> Generated {
    let updates = each(lines, |i| format!("r.a = (r.a * 3 + {i}) % {MODULUS}\n"));
    Body(format!("def all = [{{a: 0}}, {{a: 1}}]\ndef r = all[x]\n{updates}x = r.a\n"), mixed(lines)).in_function()
}

pub fn captured_variables(count: usize) -> Generated {
    captured(count).in_function()
}

fn captured(count: usize) -> Body {
    let declarations = each(count, |i| format!("var v{i} = x\nfunction f{i}() {{ v{i} += {i}; return v{i} }}\n"));
    Body(declarations + &each(count, |i| format!("x += f{i}()\n")), sum_below(count))
}

/// `weight` is an expression in `e`, an element, and is added up over them all.
fn literal(count: usize, element: impl Fn(usize) -> String, weight: &str, total: usize) -> Generated {
    let elements = each(count, |i| element(i) + ",\n");
    let sum = format!("x = reduce(all, (sum, e) => sum + {weight}, x)");
    Body(format!("def all = [\n{elements}]\n{sum}\n"), total).at_top_level()
}

pub fn literal_of_numbers(count: usize) -> Generated {
    literal(count, |i| i.to_string(), "e", sum_below(count))
}

pub fn literal_of_texts(count: usize) -> Generated {
    literal(count, |i| format!("'text {i:07}'"), "length(e)", 12 * count)
}

pub fn literal_of_records(count: usize) -> Generated {
    literal(count, |i| format!("{{id: {i}, name: 'n{i}'}}"), "e.id", sum_below(count))
}

pub fn literal_of_expressions(count: usize) -> Generated {
    literal(count, |i| format!("x + {i}"), "e", sum_below(count))
}

pub fn literal_of_fields(count: usize) -> Generated {
    let fields = each(count, |i| format!("k{i}: {i},\n"));
    let sum = "x = reduce(array(all), (sum, key) => sum + all[key], x)";
    Body(format!("def all = {{\n{fields}}}\n{sum}\n"), sum_below(count)).at_top_level()
}

pub fn chain_of_imports(count: usize) -> Generated {
    let mut program = single("def m = use('m0')\nprint(m.f(length(args)))\n".into(), count);
    program
        .files
        .extend((0..count).map(|i| {
            (format!("m{i}.cm"), format!("def next = use('m{}')\nreturn {{f: x => next.f(x) + 1}}\n", i + 1))
        }));
    program.files.push((format!("m{count}.cm"), "return {f: x => x}\n".into()));
    program
}

pub fn fan_of_imports(count: usize) -> Generated {
    let source = each(count, |i| format!("def m{i} = use('m{i}')\nx = m{i}.f(x)\n"));
    let mut program = Body(source, sum_below(count)).at_top_level();
    program.files.extend((0..count).map(|i| (format!("m{i}.cm"), format!("return {{f: x => x + {i}}}\n"))));
    program
}

pub fn chain_of_calls(count: usize) -> Generated {
    let functions = each(count, |i| format!("function f{i}(a) {{ return f{}(a) + 1 }}\n", i + 1));
    Body(format!("{functions}function f{count}(a) {{ return a }}\nx = f0(x)\n"), count).at_top_level()
}

pub fn callers_of_one_function(count: usize) -> Generated {
    let callee = "function size(r, k) { if (k < 0) print(r); return r.size + k }";
    let callers = each(count, |i| format!("function f{i}(a) {{ return size({{size: a}}, {i}) }}\nx = f{i}(x)\n"));
    Body(format!("{callee}\n{callers}"), sum_below(count)).at_top_level()
}

pub fn layouts_at_one_access(count: usize) -> Generated {
    literal(count, |i| format!("{{k{i}: x, size: {i}}}"), "e.size", sum_below(count))
}

pub fn closures_in_one_table(count: usize) -> Generated {
    literal(count, |i| format!("a => a + {i}"), "e(0)", sum_below(count))
}

pub fn nested_loops(depth: usize) -> Generated {
    let counters = each(depth, |i| format!("var i{i} = 0\n"));
    let heads = each(depth, |i| format!("for (i{i} = length(args); i{i} < 1; i{i}++) {{ x += {i}\n"));
    Body(counters + &heads + &"}\n".repeat(depth), sum_below(depth)).in_function()
}

pub fn nested_closures(depth: usize) -> Generated {
    let heads = each(depth, |i| format!("function f{i}(a{i}) {{\n"));
    let sum = each(depth, |i| format!(" + a{i}"));
    let tails: String = (0..depth).rev().map(|i| format!("}}\nx = f{i}({i})\nreturn x\n")).collect();
    Body(format!("{heads}return x{sum}\n{tails}"), sum_below(depth)).in_function()
}

/// Each level's closure is inlined in several places, and is called through its entry too.
pub fn nested_callers(depth: usize) -> Generated {
    let level = |inner: String, i: usize| {
        let calls = format!("a{i} == 1 ? g() : a{i} == 2 ? g() : a{i} == 3 ? apply(g, []) : g()");
        format!("(function(a{i}) {{ def g = () => {inner}; return {calls} }} disruption {{ return 0 }})(length(args))")
    };
    single(format!("print({})\n", (0..depth).fold("1".to_owned(), level)), 1)
}

/// Two chains of reads that look alike, whose ends are a method's record and its argument.
pub fn twin_reads(lines: usize) -> Generated {
    let reads = "a = a[a]; b = b[b]\n".repeat(lines);
    let source = format!("function t(r) {{\nvar a = r, b = r\n{reads}return a.f(b)\n}}\n");
    Body(source + "if (x > 0) t({})\n", 0).in_function()
}

pub fn else_if_chain(count: usize) -> Generated {
    let arms = each(count, |i| format!("if (x == {}) x = {i}\nelse ", count - 1 - i));
    Body(arms + "x = -1\n", count - 1).in_function()
}

pub fn and_chain(count: usize) -> Generated {
    Body(format!("x = {}7\n", each(count, |i| format!("x != {} &&\n", i + 1))), 7).in_function()
}
