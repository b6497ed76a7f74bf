// The TextMate grammar, through the engine that VS Code uses.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

/** @param {string} path */
const read = (path) => readFileSync(new URL(path, import.meta.url));

await oniguruma.loadWASM(read("../node_modules/vscode-oniguruma/release/onig.wasm"));
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(read("../vscode/pit.tmLanguage.json").toString()),
});
const grammar = await registry.loadGrammar("source.pit");
assert(grammar);

// A line, a part of it, and the start of the innermost scope that the part must have.
const CASES = [
  ["a = b // c", "//", "keyword.operator"],
  ["a = b  // c", "//", "comment"],
  ["a = b // two words", "//", "comment"],
  ["else // c", "//", "comment"],
  ["a = b / c / d", "c", "variable"],
  ["f(/[/]'/i, x)", "'", "string.regexp"],
  ["f(/[/]'/i, x)", "x", "variable"],
  ["reduce(a, /!, b / c)", "/!", "support.function"],
  ["`a ${{k: 1}.k} z`", "1", "constant.numeric"],
  ["`a ${{k: 1}.k} z`", "z", "string.template"],
  ["'a\\'b' + c", "c", "variable"],
  ["if (empty?(a!=b)) return", "?", "entity.name.function"],
  ["if (empty?(a!=b)) return", "!", "keyword.operator"],
  ["r.if = null", "if", "variable.other.property"],
  ["def twice = n => 2 * n", "twice", "entity.name.function"],
];

for (const [line, part, expected] of CASES) {
  test(`${part} in ${line}`, () => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, textmate.INITIAL);
    const scope = tokens.find((token) => token.endIndex > line.indexOf(part))?.scopes.at(-1);
    assert(scope?.startsWith(expected), `it is ${scope}`);
    assert.equal(ruleStack.depth, 1);
  });
}
