// The tokens of Pit that a regular expression cannot tell: those that depend on white space or on what comes next.
// The rules are those of docs/language.md, "Reading the source".

#include <string.h>

#include "tree_sitter/parser.h"

// In the order of `externals` in grammar.js. The last two are never produced: that they are valid says where we are.
enum Token { LINE_END, FLOOR_DIVIDE, FLOOR_DIVIDE_ASSIGN, FUNCTINO, NAME_WITH_BANG, AFTER_BRACE, IN_ERROR };

static const char *const FUNCTINOS[] = {"+!",  "-!",  "*!", "/!",  "%!",  "<!",  ">!",
                                        "<=!", ">=!", "=!", "!=!", "&&!", "||!", "[]!"};

static bool is_among(int32_t character, const char *set) {
  return character > 0 && character < 128 && strchr(set, character);
}

static bool is_space(int32_t character) { return is_among(character, " \t\n\v\f\r"); }

static bool is_digit(int32_t character) { return character >= '0' && character <= '9'; }

static bool is_word_part(int32_t character) {
  return is_digit(character) || is_among(character, "_$") || ((character | 32) >= 'a' && (character | 32) <= 'z');
}

static bool is_name_part(int32_t character) { return is_word_part(character) || is_among(character, "?!"); }

static bool eat(TSLexer *lexer, int32_t character) {
  if (lexer->lookahead != character) return false;
  lexer->advance(lexer, false);
  return true;
}

static bool eat_word(TSLexer *lexer, const char *word) {
  while (*word && eat(lexer, *word)) word++;
  return !*word && !is_name_part(lexer->lookahead);
}

static bool produce(TSLexer *lexer, enum Token token) {
  lexer->result_symbol = token;
  return true;
}

// After a `//` that closely follows an operand. It divides if an operand follows, and not prose.
static bool scan_division(TSLexer *lexer) {
  lexer->mark_end(lexer);
  if (eat(lexer, '=')) {
    lexer->mark_end(lexer);
    return lexer->lookahead == ' ' && produce(lexer, FLOOR_DIVIDE_ASSIGN);
  }
  eat(lexer, ' ');
  bool is_signed = eat(lexer, '-') || eat(lexer, '+');
  if (eat(lexer, '.')) return is_digit(lexer->lookahead) && produce(lexer, FLOOR_DIVIDE);
  if (!is_word_part(lexer->lookahead)) return lexer->lookahead == '(' && produce(lexer, FLOOR_DIVIDE);
  while (is_word_part(lexer->lookahead)) lexer->advance(lexer, false);
  bool is_spaced = false;
  while (eat(lexer, ' ')) is_spaced = true;
  bool is_prose = !is_signed && is_spaced && is_word_part(lexer->lookahead) && !eat_word(lexer, "in");
  return !is_prose && produce(lexer, FLOOR_DIVIDE);
}

// Whether what starts a line goes on with the operand that ends the line above.
static bool continues_operand(TSLexer *lexer) {
  int32_t first = lexer->lookahead;
  if (first == 'i') return eat_word(lexer, "in");
  if (first == 'd') return eat_word(lexer, "disruption");
  lexer->advance(lexer, false);
  if (first == '+' || first == '-') return lexer->lookahead != first;
  if (first == '!') return lexer->lookahead == '=';
  if (first == '.') return !is_digit(lexer->lookahead);
  return is_among(first, "([?:,=*%&|<>\\");
}

// It has no width, so the comments and the token after it are only looked at.
static bool scan_line_end(TSLexer *lexer, bool has_line_ended, bool follows_operand) {
  while (eat(lexer, '/')) {
    if (eat(lexer, '/')) {
      while (!lexer->eof(lexer) && lexer->lookahead != '\n') lexer->advance(lexer, false);
    } else if (eat(lexer, '*')) {
      for (bool is_after_star = false; !lexer->eof(lexer) && !(is_after_star && eat(lexer, '/'));) {
        is_after_star = lexer->lookahead == '*';
        has_line_ended |= lexer->lookahead == '\n';
        lexer->advance(lexer, false);
      }
    } else {
      return has_line_ended && !follows_operand;
    }
    for (; is_space(lexer->lookahead); lexer->advance(lexer, false)) has_line_ended |= lexer->lookahead == '\n';
  }
  if (lexer->eof(lexer) || lexer->lookahead == '}') return true;
  return has_line_ended && lexer->lookahead != ';' && !(follows_operand && continues_operand(lexer));
}

// An operator and a `!` are a functino only before a space or a bracket: `-!x` is two operators.
static bool scan_functino(TSLexer *lexer) {
  char spelling[4] = {0};
  for (size_t length = 0; length < 3 && is_among(lexer->lookahead, "+-*/%<>=!&|[]"); length++) {
    spelling[length] = (char)lexer->lookahead;
    lexer->advance(lexer, false);
    for (size_t index = 0; index < sizeof FUNCTINOS / sizeof *FUNCTINOS; index++) {
      if (strcmp(spelling, FUNCTINOS[index]) != 0) continue;
      lexer->mark_end(lexer);
      return (is_space(lexer->lookahead) || is_among(lexer->lookahead, "()]},;")) && produce(lexer, FUNCTINO);
    }
  }
  return false;
}

// A name may end in `!`, unless that starts a `!=`.
static bool scan_name_with_bang(TSLexer *lexer) {
  bool ends_in_bang = false;
  while (is_name_part(lexer->lookahead)) {
    bool is_bang = lexer->lookahead == '!';
    lexer->advance(lexer, false);
    if (is_bang && lexer->lookahead == '=') break;
    lexer->mark_end(lexer);
    ends_in_bang = is_bang;
  }
  return ends_in_bang && produce(lexer, NAME_WITH_BANG);
}

bool tree_sitter_pit_external_scanner_scan(void *state, TSLexer *lexer, const bool *valid) {
  (void)state;
  if (valid[IN_ERROR]) return false;
  lexer->mark_end(lexer);
  bool has_line_ended = false;
  unsigned gap = 0;
  for (; is_space(lexer->lookahead); lexer->advance(lexer, true)) {
    has_line_ended |= lexer->lookahead == '\n';
    gap += lexer->lookahead == ' ' ? 1 : 2;
  }
  if (valid[FLOOR_DIVIDE] && !valid[AFTER_BRACE] && gap <= 1 && eat(lexer, '/')) {
    return eat(lexer, '/') && scan_division(lexer);
  }
  if (valid[LINE_END] && (has_line_ended || lexer->eof(lexer) || lexer->lookahead == '}')) {
    return scan_line_end(lexer, has_line_ended, valid[FLOOR_DIVIDE]) && produce(lexer, LINE_END);
  }
  if (is_word_part(lexer->lookahead)) {
    return valid[NAME_WITH_BANG] && !is_digit(lexer->lookahead) && scan_name_with_bang(lexer);
  }
  if (valid[FUNCTINO]) return scan_functino(lexer);
  return valid[LINE_END] && lexer->lookahead == '/' && scan_line_end(lexer, false, true) && produce(lexer, LINE_END);
}

// The scanner has no state.
void *tree_sitter_pit_external_scanner_create(void) { return NULL; }

void tree_sitter_pit_external_scanner_destroy(void *state) { (void)state; }

unsigned tree_sitter_pit_external_scanner_serialize(void *state, char *buffer) {
  (void)state, (void)buffer;
  return 0;
}

void tree_sitter_pit_external_scanner_deserialize(void *state, const char *buffer, unsigned length) {
  (void)state, (void)buffer, (void)length;
}
