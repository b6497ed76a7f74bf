// The syntax of Pit, for editors. What depends on white space or on the next character is in src/scanner.c.

// From the loosest to the tightest.
const BINARY_OPERATORS = [
  ["||", "\\/"],
  ["&&", "/\\"],
  ["==", "!="],
  ["<", "<=", ">", ">=", "in"],
  ["|"],
  ["&", "&&&"],
  ["+", "-"],
  ["*", "/", "//", "%"],
];
const ASSIGNMENT = 1;
const TERNARY = 2;
const BINARY = 3;
const POWER = BINARY + BINARY_OPERATORS.length;
const PREFIX = POWER + 1;
const POSTFIX = PREFIX + 1;

/** @param {RuleOrLiteral} element */
const commaSeparated = (element) => optional(seq(element, repeat(seq(",", element)), optional(",")));

/** @param {GrammarSymbols<string>} $ @param {string} quote @param {RegExp} plain */
const quoted = ($, quote, plain) =>
  seq(quote, repeat(choice(token.immediate(prec(1, plain)), $.escape)), token.immediate(quote));

export default grammar({
  name: "pit",
  word: ($) => $.identifier,
  extras: ($) => [/[\s\uFEFF]/, $.comment],
  externals: ($) => [$._line_end, "//", "//=", $.functino, $._name_with_bang, $._after_brace, $._in_error],
  supertypes: ($) => [$.statement, $.expression],
  inline: ($) => [$._name, $._end],

  conflicts: ($) => [
    [$.block, $.record],
    [$._operand, $.parameter],
    [$._operand, $._field],
    [$._operand, $._key],
    [$._operand, $._property],
    [$._property, $.labelled_statement],
    [$.function_declaration, $.function_expression],
    [$.array, $._key],
  ],

  rules: {
    source_file: ($) => seq(optional($.shebang), repeat($.statement)),
    shebang: () => /#!.*/,
    comment: () => token(choice(/\/\/[^\n]*/, /\/\*[^*]*\*+([^/*][^*]*\*+)*\//)),

    statement: ($) =>
      choice(
        $.declaration,
        $.function_declaration,
        $.block,
        $.if_statement,
        $.while_statement,
        $.do_statement,
        $.for_statement,
        $.labelled_statement,
        $.break_statement,
        $.continue_statement,
        $.return_statement,
        $.go_statement,
        $.disrupt_statement,
        $.expression_statement,
        $.empty_statement,
      ),
    _end: ($) => choice(";", $._line_end),

    declaration: ($) => seq(choice("var", "def"), $.variable, repeat(seq(",", $.variable)), $._end),
    variable: ($) => seq(field("name", $._name), "=", field("value", $.expression)),
    // At the start of a statement, `function` and `{` never start an expression.
    function_declaration: ($) => prec.dynamic(1, seq("function", field("name", $._name), $._function)),
    block: ($) => prec.dynamic(1, prec.right(seq("{", repeat($.statement), "}", optional($._after_brace)))),

    if_statement: ($) =>
      prec.right(
        seq(
          "if",
          $._condition,
          field("consequence", $.statement),
          optional(seq("else", field("alternative", $.statement))),
        ),
      ),
    while_statement: ($) => seq("while", $._condition, field("body", $.statement)),
    do_statement: ($) => prec.right(seq("do", field("body", $.statement), "while", $._condition, optional(";"))),
    for_statement: ($) =>
      seq(
        "for",
        "(",
        field("start", optional($._expressions)),
        ";",
        field("condition", optional($._expressions)),
        ";",
        field("step", optional($._expressions)),
        ")",
        field("body", $.statement),
      ),
    _condition: ($) => seq("(", field("condition", $._expressions), ")"),
    labelled_statement: ($) =>
      seq(field("label", $._name), ":", choice($.while_statement, $.do_statement, $.for_statement)),
    break_statement: ($) => seq("break", field("label", optional($._name)), $._end),
    continue_statement: ($) => seq("continue", field("label", optional($._name)), $._end),
    return_statement: ($) => seq("return", optional($._expressions), $._end),
    go_statement: ($) => seq("go", optional($._expressions), $._end),
    disrupt_statement: ($) => seq("disrupt", $._end),
    expression_statement: ($) => seq($._expressions, $._end),
    empty_statement: () => ";",

    _expressions: ($) => choice($.expression, $.sequence),
    sequence: ($) => seq($.expression, repeat1(seq(",", $.expression))),
    expression: ($) => choice($._operand, $.arrow_function, $.assignment, $.ternary, $.binary, $.unary, $.update),
    _operand: ($) =>
      choice(
        $._name,
        $.null,
        $.true,
        $.false,
        $.number,
        $.text,
        $.template,
        $.regex,
        $.functino,
        $.array,
        $.record,
        $.function_expression,
        $.parenthesized,
        $.member,
        $.index,
        $.call,
      ),

    assignment: ($) =>
      prec.right(
        ASSIGNMENT,
        seq(
          field("left", $._operand),
          field("operator", choice("=", "+=", "-=", "*=", "/=", "//=", "%=", "**=", "&=", "|=", "&&=", "||=")),
          field("right", $.expression),
        ),
      ),
    ternary: ($) =>
      prec.right(
        TERNARY,
        seq(
          field("condition", $.expression),
          "?",
          field("consequence", $.expression),
          ":",
          field("alternative", $.expression),
        ),
      ),
    binary: ($) => {
      /** @param {string} operator */
      const joined = (operator) =>
        seq(field("left", $.expression), field("operator", operator), field("right", $.expression));
      const leftward = BINARY_OPERATORS.flatMap((operators, level) =>
        operators.map((operator) => prec.left(BINARY + level, joined(operator))),
      );
      return choice(...leftward, prec.right(POWER, joined("**")));
    },
    unary: ($) => prec(PREFIX, seq(field("operator", choice("!", "-", "+", "delete")), $.expression)),
    update: ($) =>
      choice(prec(PREFIX, seq(choice("++", "--"), $.expression)), prec(POSTFIX, seq($._operand, choice("++", "--")))),

    parenthesized: ($) => seq("(", $._expressions, ")"),
    member: ($) => prec(POSTFIX, seq(field("record", $._operand), ".", field("key", $._property))),
    index: ($) => prec(POSTFIX, seq(field("container", $._operand), "[", field("key", optional($._expressions)), "]")),
    call: ($) => prec(POSTFIX, seq(field("function", $._operand), field("arguments", $.arguments))),
    arguments: ($) => seq("(", commaSeparated($.expression), ")"),

    array: ($) => seq("[", commaSeparated($.expression), "]"),
    record: ($) => prec.right(seq("{", commaSeparated($._field), "}", optional($._after_brace))),
    _field: ($) => choice($.pair, $.method, $._name),
    pair: ($) => seq(field("key", $._key), ":", field("value", $.expression)),
    method: ($) => seq(field("key", $._key), $._function),
    _key: ($) => choice($._property, $.text, seq("[", $.expression, "]")),

    function_expression: ($) => seq("function", field("name", optional($._name)), $._function),
    _function: ($) => prec.right(seq(field("parameters", $.parameters), field("body", $.block), optional($.handler))),
    handler: ($) => seq("disruption", field("body", $.block)),
    arrow_function: ($) =>
      prec.right(
        ASSIGNMENT,
        seq(
          choice(field("parameter", $._name), field("parameters", $.parameters)),
          "=>",
          field("body", choice($.block, $.expression)),
        ),
      ),
    parameters: ($) => seq("(", commaSeparated($.parameter), ")"),
    parameter: ($) => seq(field("name", $._name), optional(seq(choice("=", "|"), field("default", $.expression)))),

    _name: ($) => choice($.identifier, alias($._name_with_bang, $.identifier)),
    _property: ($) => choice(alias($.identifier, $.property), alias($._name_with_bang, $.property)),
    identifier: () => /[A-Za-z_$]([A-Za-z0-9_$?!]*[A-Za-z0-9_$?])?/,
    null: () => "null",
    true: () => "true",
    false: () => "false",
    number: () => /0x[\da-fA-F_]+|0o[0-7_]+|0b[01_]+|(\d[\d_]*(\.\d[\d_]*)?|\.\d[\d_]*)([eE][+-]?\d[\d_]*)?/,
    text: ($) => choice(quoted($, '"', /[^"\\\n]+/), quoted($, "'", /[^'\\\n]+/)),
    template: ($) =>
      seq(
        "`",
        repeat(choice(token.immediate(prec(1, /[^`\\$]+/)), token.immediate("$"), $.escape, $.substitution)),
        token.immediate("`"),
      ),
    substitution: ($) => seq(token.immediate("${"), $._expressions, "}"),
    escape: () => token.immediate(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]+\}|\r\n|[\s\S])/),
    // oxlint-disable-next-line no-useless-escape -- tree-sitter reads it with Rust's rules, in which classes nest.
    regex: () => /\/([^*/\\\[\n]|\\.|\[([^\]\\\n]|\\.)*\])([^/\\\[\n]|\\.|\[([^\]\\\n]|\\.)*\])*\/[a-z]*/,
  },
});
