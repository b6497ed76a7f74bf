; Where two patterns match one node, the later one wins.

(identifier) @variable
(property) @property
(parameter name: (identifier) @variable.parameter)
(arrow_function parameter: (identifier) @variable.parameter)
(_ label: (identifier) @label)

((identifier) @constant (#match? @constant "^[A-Z][A-Z0-9_]+$"))

(call function: (identifier) @function)
(call function: (member key: (property) @function.method))
(function_declaration name: (identifier) @function)
(function_expression name: (identifier) @function)
(variable name: (identifier) @function value: [(arrow_function) (function_expression)])
(method key: (property) @function.method)
(pair key: (property) @function.method value: [(arrow_function) (function_expression)])
(functino) @function.builtin

((identifier) @variable.builtin (#match? @variable.builtin "^([$]|args$|log$)"))
(call function: (identifier) @keyword (#eq? @keyword "use"))

[(null) (true) (false)] @constant.builtin
(number) @number @constant.numeric
[(text) (template)] @string
(regex) @string.regexp
(escape) @string.escape
[(comment) (shebang)] @comment

[
  "break" "continue" "def" "delete" "disrupt" "disruption" "do" "else" "for" "function" "go" "if" "in" "return" "var" "while"
] @keyword

[
  "=" "+=" "-=" "*=" "/=" "//=" "%=" "**=" "&=" "|=" "&&=" "||=" "=>" "?" "||" "\\/" "&&" "/\\" "==" "!=" "<" "<=" ">" ">="
  "|" "&" "&&&" "+" "-" "*" "/" "//" "%" "**" "!" "++" "--"
] @operator

["(" ")" "[" "]" "{" "}"] @punctuation.bracket
["," "." ":" ";"] @punctuation.delimiter
(substitution ["${" "}"] @punctuation.special)
