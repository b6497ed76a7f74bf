#!/usr/bin/env python3
"""Write one large Pit program out of many varied copies of ledger and the benchmarks.

    irregular.py COPIES OUT

It is for timing builds, not for running. Each copy has its own names, and so its own record layouts. Each of its
`function`s opens with a test of its own, since the linker would compile equal functions only once.
"""

import random
import re
import string
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
WORD = re.compile(r"(?<![\\\w$])[a-z_]\w{2,}", re.IGNORECASE)
DECLARED = re.compile(r"\b(?:def|var|function) (\w+)|[{,]\s*(\w+):")
FUNCTION_HEAD = re.compile(r"\bfunction\b[ \w]*\([^()]*\) \{")
IMPORT = re.compile(r"(\buse\([^)]*\))")


def sources(root: Path) -> dict[Path, str]:
    """The Pit files and manifests under a directory, by relative path, without its tests."""
    files = (file for pattern in ("*.ce", "*.cm", "cell.toml") for file in sorted(root.rglob(pattern)))
    texts = {file.relative_to(root): file.read_text() for file in files}
    return {path: text for path, text in texts.items() if "tests" not in path.parts}


def vary(files: dict[Path, str], reserved: set[str], rng: random.Random) -> dict[Path, str]:
    declared = {name for text in files.values() for names in DECLARED.findall(text) for name in names}
    renamed = {
        name: f"{''.join(rng.choices(string.ascii_lowercase, k=2))}_{name}" for name in sorted(declared - reserved)
    }

    def rewrite(source: str) -> str:
        parts = IMPORT.split(source)
        parts[::2] = [WORD.sub(lambda word: renamed.get(word[0], word[0]), part) for part in parts[::2]]
        test = " if (word_count == {}) disrupt;"
        body = FUNCTION_HEAD.sub(lambda head: head[0] + test.format(rng.randrange(100, 10**6)), "".join(parts))
        return f"def word_count = length(args);\n{body}"

    return {path: text if path.suffix == ".toml" else rewrite(text) for path, text in files.items()}


def main() -> None:
    copies, out = int(sys.argv[1]), Path(sys.argv[2])
    mains = (main for suite in ("programs", "styles") for main in REPOSITORY.glob(f"benches/{suite}/*/main.ce"))
    roots = [REPOSITORY / "examples/ledger", *sorted(main.parent for main in mains)]
    originals = {root.name: sources(root) for root in roots}
    reserved = {word for text in sources(REPOSITORY / "runtime/library").values() for word in WORD.findall(text)}
    rng = random.Random(1)

    packages = {
        f"{name}{copy}": vary(files, reserved, rng) for copy in range(copies) for name, files in originals.items()
    }
    written = {Path(name, "cell.toml"): "" for name in packages}
    written |= {name / path: text for name, files in packages.items() for path, text in files.items()}
    written[Path("cell.toml")] = "[dependencies]\n" + "".join(f'{name} = "./{name}"\n' for name in packages)
    written[Path("main.ce")] = "".join(f'$start(null, "{name}/main")\n' for name in packages)
    for path, text in written.items():
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        (out / path).write_text(text)


if __name__ == "__main__":
    main()
