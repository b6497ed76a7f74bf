#!/usr/bin/env python3
"""Writes each kernel in each style, with a JavaScript twin, as cases for benches/compare. README.md has the notation."""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent
from typing import Literal

HERE = Path(__file__).parent
SITE_COUNT = 100
LATIN, CYRILLIC = "abcdefghijklmnop", "абвгдежзийклмноп"


@dataclass(frozen=True)
class Style:
    objects: Literal["records", "closures", "prototypes", "arrays"] = "records"
    rows: Literal["literal", "json", "message", "optional", "sites"] = "literal"
    shares_lists: bool = False
    letters: str = LATIN
    unit: float = 1


STYLES = {
    "plain": Style(),
    "closures": Style("closures"),
    "prototypes": Style("prototypes"),
    "shared": Style("prototypes", shares_lists=True),
    "enclosed": Style("closures", shares_lists=True),
    "json": Style(rows="json"),
    "message": Style(rows="message"),
    "wide": Style(letters=CYRILLIC),
    "fractions": Style(unit=0.375),
    "optional": Style(rows="optional"),
    "nested": Style("arrays"),
    "sites": Style(rows="sites"),
}


@dataclass
class Method:
    name: str
    parameters: list[str]
    body: str


@dataclass
class Class:
    name: str
    parameters: list[str]
    parent: str | None
    fields: dict[str, str] = field(default_factory=dict)
    methods: dict[str, Method] = field(default_factory=dict)
    # The names of the methods that it defines itself.
    own: list[str] = field(default_factory=list)


CLASS = re.compile(r"^class (\w+)\((.*)\)(?: extends (\w+))? \{\n((?:.*\n)*?)\}\n", re.MULTILINE)
METHOD = re.compile(r"^  (\w+)\((.*?)\) \{(?: (.*) \}$|\n((?:.*\n)*?)  \}$)", re.MULTILINE)
ROW = re.compile(r"^function row\(i\) \{\n  return \{(.*)\}\n\}\n", re.MULTILINE)
RECEIVER = r"([@\w]+(?:\[\w+\])?)"


def listed(text: str) -> list[str]:
    """Splits at the commas that no bracket holds."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def rewrite_calls(source: str, head: str, rewrite: Callable[[re.Match[str], list[str]], str]) -> str:
    """Replaces each `HEAD(arguments)`, from the last to the first, so that arguments are rewritten before their call."""
    for match in reversed(list(re.finditer(head + r"\(", source))):
        end, depth = match.end(), 1
        while depth:
            depth += (source[end] == "(") - (source[end] == ")")
            end += 1
        source = source[: match.start()] + rewrite(match, listed(source[match.end() : end - 1])) + source[end:]
    return source


def call(name: str, arguments: list[str]) -> str:
    return f"{name}({', '.join(arguments)})"


def function(head: str, parameters: list[str], body: str) -> str:
    return f"{call(head, parameters)} {{\n{indent(body.rstrip(), '  ')}\n}}"


def parse_classes(source: str) -> dict[str, Class]:
    classes: dict[str, Class] = {}
    for name, parameters, parent, body in CLASS.findall(source):
        made = classes[name] = Class(name, listed(parameters), parent or None)
        if parent:
            made.fields, made.methods = dict(classes[parent].fields), dict(classes[parent].methods)
        made.fields.update(re.findall(r"^  @(\w+) = (.*)$", body, re.MULTILINE))
        for method, method_parameters, line, lines in METHOD.findall(body):
            made.methods[method] = Method(method, listed(method_parameters), line or re.sub(r"(?m)^    ", "", lines))
            made.own.append(method)
    return classes


def with_lists(source: str, style: Style, is_script: bool) -> str:
    """Spells the operations on lists, as methods of the shared class or on plain arrays."""
    shared = {"list": "new List()", "add": "{0}->append({1})", "at": "{0}->item({1})", "size": "{0}->count()"}
    shared |= {"each": "{0}->visit({1})", "take": "{0}->remove_last()"}
    plain = {"list": "[]", "add": "{0}[] = {1}", "at": "{0}[{1}]", "size": "length({0})"}
    plain |= {"each": "arrfor({0}, {1})", "take": "pop({0})"}
    script = plain | {"add": "{0}.push({1})", "each": "{0}.forEach({1})", "take": "{0}.pop()"}
    forms = shared if style.shares_lists else script if is_script else plain
    return rewrite_calls(source, rf"\b({'|'.join(forms)})", lambda match, given: forms[match[1]].format(*given))


def with_rows(source: str, style: Style, is_script: bool) -> str:
    """Spells the making of the input's rows, and each `row~field`."""
    definition = ROW.search(source)
    assert definition, "a kernel defines `row`"
    fields = dict(pair.split(": ", 1) for pair in listed(definition[1]))
    maker, read = definition[0], r"\1.\2"
    if style.objects == "arrays":
        maker = function("function row", ["i"], f"return [{', '.join(fields.values())}]") + "\n"
        source = re.sub(r"~(\w+)", lambda match: f"[{list(fields).index(match[1])}]", source)
    elif style.rows == "optional":
        numbers = [name for name in fields if name != "label"]
        stores = "".join(f"if (full.{name} != 0) made.{name} = full.{name}\n" for name in numbers)
        body = f"def full = {{{definition[1]}}}\ndef made = {{label: full.label}}\n{stores}return made"
        maker = function("function row", ["i"], body) + "\n"
        source, read = source.replace("~label", ".label"), rf"(\1.\2 {'??' if is_script else '|'} 0)"
    elif style.rows == "sites":
        copies = [definition[0].replace("row(i)", f"row{site}(i)") for site in range(SITE_COUNT)]
        names = ", ".join(f"row{site}" for site in range(SITE_COUNT))
        maker = f"{''.join(copies)}def makers = [{names}]\ndef row = i => makers[i % {SITE_COUNT}](i)\n"
    return re.sub(RECEIVER + r"~(\w+)", read, source.replace(definition[0], maker))


def as_closures(made: Class) -> str:
    variables = "".join(f"var my_{name} = {value}\n" for name, value in made.fields.items())
    methods = "".join(function(f"function {it.name}", it.parameters, it.body) + "\n" for it in made.methods.values())
    exported = f"{{{', '.join(made.methods)}}}"
    body = re.sub(r"\bself->", "", variables + methods).replace("@", "my_")
    body += f"def self = {exported}\nreturn self" if re.search(r"\bself\b", body) else f"return {exported}"
    return function(f"function new_{made.name}", made.parameters, body) + "\n"


def as_prototype(made: Class) -> str:
    own = [made.methods[name] for name in made.own]
    methods = (
        "{\n" + indent(",\n".join(function(it.name, ["self", *it.parameters], it.body) for it in own), "  ") + "\n}"
    )
    stores = "".join(f"self.{name} = {value}\n" for name, value in made.fields.items())
    maker = function(f"function new_{made.name}", made.parameters, f"def self = meme({made.name})\n{stores}return self")
    prototype = f"meme({made.parent}, {methods})" if made.parent else methods
    return f"def {made.name} = {prototype}\n{maker}\n".replace("@", "self.")


def as_functions(made: Class, kind: int, style: Style) -> str:
    """Plain data, whose first field is its kind, and a function for each method."""
    fields = {"kind": str(kind), **made.fields}
    pairs = ", ".join(f"{name}: {value}" for name, value in fields.items())
    literal = f"[{', '.join(fields.values())}]" if style.objects == "arrays" else f"{{{pairs}}}"
    parts = [function(f"function new_{made.name}", made.parameters, f"return {literal}")]
    for it in (made.methods[name] for name in made.own):
        parts.append(function(f"function {made.name}_{it.name}", ["self", *it.parameters], it.body))
    source = "\n".join(parts) + "\n"
    if style.objects == "arrays":
        return re.sub(r"@(\w+)", lambda match: f"self[{list(fields).index(match[1])}]", source)
    return source.replace("@", "self.")


def dispatchers(classes: dict[str, Class], style: Style) -> tuple[dict[str, str], str]:
    """The function to call for each method's name, and those among them that choose by kind."""
    targets, source = {}, ""
    kind = "self[0]" if style.objects == "arrays" else "self.kind"
    for name in dict.fromkeys(name for made in classes.values() for name in made.methods):
        owners = {
            index: next(owner for owner in classes.values() if owner.methods.get(name) is made.methods[name])
            for index, made in enumerate(classes.values())
            if name in made.methods
        }
        first = next(iter(owners.values()))
        if all(owner is first for owner in owners.values()):
            targets[name] = f"{first.name}_{name}"
            continue
        parameters = ["self", *first.methods[name].parameters]
        arms = [
            (index, call(f"{owner.name}_{name}", parameters)) for index, owner in owners.items() if owner is not first
        ]
        tests = "".join(f"if ({kind} == {index}) return {arm}\n" for index, arm in arms)
        targets[name] = f"any_{name}"
        otherwise = f"return {call(f'{first.name}_{name}', parameters)}"
        source += function(f"function any_{name}", parameters, tests + otherwise) + "\n"
    return targets, source


def with_pit_objects(source: str, style: Style) -> str:
    classes = parse_classes(source)
    targets, choosers = dispatchers(classes, style)

    def definition(match: re.Match[str]) -> str:
        made = classes[match[1]]
        if style.objects == "closures":
            return as_closures(made)
        if style.objects == "prototypes":
            return as_prototype(made)
        return as_functions(made, list(classes).index(made.name), style)

    def method_call(match: re.Match[str], given: list[str]) -> str:
        receiver, name = match.groups()
        if style.objects == "closures":
            return call(f"{receiver}.{name}", given)
        return call(f"{receiver}.{name}" if style.objects == "prototypes" else targets[name], [receiver, *given])

    source = rewrite_calls(CLASS.sub(definition, source), r"([\w.]+(?:\[\w+\])*)->(\w+)", method_call)
    return re.sub(r"\bnew (\w+)", r"new_\1", source) + (choosers if style.objects in ("records", "arrays") else "")


def as_script_class(made: Class) -> str:
    stores = "".join(f"this.{name} = {value}\n" for name, value in made.fields.items())
    parts = [function("constructor", made.parameters, stores)]
    parts += [function(it.name, it.parameters, it.body) for it in made.methods.values()]
    body = re.sub(r"\bself\b", "this", "\n".join(parts)).replace("@", "this.")
    return f"class {made.name} {{\n{indent(body, '  ')}\n}}\n"


def constants(style: Style) -> str:
    return f'def UNIT = {style.unit}\ndef LETTERS = "{style.letters}"\n'


def program(kernel: str, style: Style) -> dict[str, str]:
    """The files of a cell's Pit program, by name."""
    files, head = {}, constants(style)
    if style.shares_lists:
        files["list.cm"] = with_pit_objects((HERE / "list.kernel").read_text(), style) + "return {new_List}\n"
        head += 'def lists = use("list")\ndef new_List = lists.new_List\n'
    start = "main(array(ROWS, row), number(args[0]))"
    if style.rows == "json":
        head += 'def json = use("json")\n'
        start = "main(json.decode(json.encode(array(ROWS, row))), number(args[0]))"
    elif style.rows == "message":
        start = "$receiver(message => message.rows && main(message.rows, number(args[0])))\n"
        start += "send($self, {rows: array(ROWS, row)})"
    body = with_pit_objects(with_lists(with_rows(kernel, style, False), style, False), style)
    return files | {"main.ce": f"{head}{body}{start}\n"}


def twin(kernel: str, style: Style) -> str:
    """The same data and lists in JavaScript, where objects are always instances of classes."""
    source = with_lists(with_rows(kernel, style, True), style, True)
    source = constants(style) + ((HERE / "list.kernel").read_text() if style.shares_lists else "") + source
    classes = parse_classes(source)
    source = CLASS.sub(lambda match: as_script_class(classes[match[1]]), source).replace("->", ".")
    builtins = {"length": "{0}.length", "array": "new Array({0}).fill(null)", "print": "console.log({0})"}
    builtins |= {name: f"Math.{name}({{0}})" for name in ("abs", "floor", "min", "max")}
    source = rewrite_calls(
        source, rf"\b({'|'.join(builtins)})", lambda it, given: builtins[it[1]].format(", ".join(given))
    )
    source = re.sub(r"\bvar\b", "let", re.sub(r"\bdef\b", "const", source))
    source = re.sub(r" ([=!]=) (?!null)", r" \1= ", source)
    rows = "Array.from({length: ROWS}, (_, i) => row(i))"
    copies = {"json": f"JSON.parse(JSON.stringify({rows}))", "message": f"structuredClone({rows})"}
    return f"{source}main({copies.get(style.rows, rows)}, Number(process.argv[2]))\n"


def write_cells(directory: Path) -> list[Path]:
    cells = []
    for path in sorted(HERE.glob("kernels/*.kernel")):
        kernel = path.read_text()
        sizes = re.search(r"^// Sizes: (\d+) and (\d+)\.$", kernel, re.MULTILINE)
        assert sizes, f"{path} gives no sizes"
        for name, style in STYLES.items():
            cell = directory / f"{path.stem}-{name}"
            cell.mkdir(parents=True, exist_ok=True)
            files = {"twin.js": twin(kernel, style), "case.txt": f"small: {sizes[1]}\nfull: {sizes[2]}\n"}
            for file, text in (program(kernel, style) | files).items():
                (cell / file).write_text(text, encoding="utf-8")
            cells.append(cell)
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where to write the cells, whose names it prints")
    print(*(cell.name for cell in write_cells(parser.parse_args().directory)), sep="\n")
