//===- Lexer.cpp - Source text to tokens ----------------------------------===//

#include "frontend/syntax/Lexer.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;
using namespace ingot::frontend;

constexpr StringLiteral ReservedWords[] = {
    "and", "assert", "break", "else",   "for", "if",   "in",
    "let", "not",    "or",    "return", "var", "while"};

/// Longer marks come before their prefixes.
constexpr StringLiteral Marks[] = {
    "//=", "//", "+=", "-=", "*=", "/=", "%=", "^=", "==", "!=", "<=", ">=",
    "..",  "+",  "-",  "*",  "/",  "%",  "^",  "@",  "=",  "<",  ">",  "(",
    ")",   "[",  "]",  "{",  "}",  ",",  ":",  ";",  ".",  "'"};

/// Marks from other languages and from word processors, and ours for them.
constexpr std::pair<StringLiteral, StringLiteral> ForeignMarks[] = {
    {"**", "^"},      {"&&", "and"},    {"&", "and"},     {"||", "or"},
    {"|", "or"},      {"~", "not"},     {"!", "not"},     {".*", "*"},
    {"./", "/"},      {".^", "^"},      {"\u2212", "-"},  {"\u2013", "-"},
    {"\u00D7", "*"},  {"\u00B7", "*"},  {"\u00F7", "/"},  {"\u00B2", "^2"},
    {"\u00B3", "^3"}, {"\u2264", "<="}, {"\u2265", ">="}, {"\u2260", "!="},
    {"\u2019", "'"},  {"\u2032", "'"},  {"\u201C", "\""}, {"\u201D", "\""}};

namespace {
class Lexer {
public:
  Lexer(MLIRContext *context, const Source &source)
      : context(context), source(source), rest(source.getText()) {}

  std::vector<Token> run();

private:
  /// Returns whether it passed a line break.
  bool skipBlanks();
  Token::Kind lexToken();
  Token::Kind lexNumber();
  Token::Kind lexString();
  Token::Kind lexUnexpected();
  void skipName();
  Token::Kind fail(StringRef at, const Twine &message);

  MLIRContext *context;
  const Source &source;
  StringRef rest;
};
} // namespace

/// The code point that starts `text` and its length, which is 0 if it is not
/// UTF-8.
static std::pair<uint32_t, size_t> decode(StringRef text) {
  const llvm::UTF8 *next = text.bytes_begin();
  llvm::UTF32 code = 0;
  if (text.empty() ||
      llvm::convertUTF8Sequence(&next, text.bytes_end(), &code,
                                llvm::strictConversion) != llvm::conversionOK)
    return {0, 0};
  return {code, next - text.bytes_begin()};
}

/// Beyond ASCII, a name may hold anything but spaces, punctuation, operators
/// and superscripts, all of which would be misread as part of it.
static bool isNameCharacter(uint32_t code) {
  if (code < 0x80)
    return llvm::isAlnum(static_cast<char>(code)) || code == '_';
  constexpr uint32_t Micro = 0xB5, Partial = 0x2202, Nabla = 0x2207,
                     Infinity = 0x221E;
  if (llvm::is_contained({Micro, Partial, Nabla, Infinity}, code))
    return true;
  constexpr std::pair<uint32_t, uint32_t> Excluded[] = {
      {0x80, 0xBF},     {0xD7, 0xD7},     {0xF7, 0xF7},     {0x2000, 0x207F},
      {0x2190, 0x2BFF}, {0x3000, 0x3003}, {0xFE00, 0xFF20}, {0xFFF0, 0xFFFF}};
  return llvm::sys::unicode::isPrintable(static_cast<int>(code)) &&
         llvm::none_of(Excluded, [&](auto range) {
           return range.first <= code && code <= range.second;
         });
}

static bool isLineBreak(char c) { return c == '\n' || c == '\r'; }

Token::Kind Lexer::fail(StringRef at, const Twine &message) {
  emitError(source.getLocation(context, at.data() - source.getText().data()),
            message);
  return Token::Invalid;
}

bool Lexer::skipBlanks() {
  bool passedBreak = false;
  while (!rest.empty()) {
    if (rest.front() == '#') {
      rest = rest.drop_until(isLineBreak);
    } else if (llvm::isSpace(rest.front())) {
      passedBreak |= isLineBreak(rest.front());
      rest = rest.drop_front();
    } else if (!rest.consume_front("\u00A0")) {
      break;
    }
  }
  return passedBreak;
}

void Lexer::skipName() {
  for (auto next = decode(rest); isNameCharacter(next.first);
       next = decode(rest))
    rest = rest.drop_front(next.second);
}

Token::Kind Lexer::lexNumber() {
  StringRef start = rest;
  Token::Kind kind = Token::Integer;
  rest = rest.drop_while(llvm::isDigit);
  if (!rest.starts_with("..") && rest.consume_front(".")) {
    kind = Token::Float;
    rest = rest.drop_while(llvm::isDigit);
  }
  if (StringRef exponent = rest; exponent.consume_front_insensitive("e")) {
    if (!exponent.consume_front("-"))
      exponent.consume_front("+");
    if (!exponent.empty() && llvm::isDigit(exponent.front())) {
      kind = Token::Float;
      rest = exponent.drop_while(llvm::isDigit);
    }
  }
  size_t remaining = rest.size();
  skipName();
  if (rest.size() != remaining)
    return fail(start, "'" + start.drop_back(rest.size()) +
                           "' is not a number; numbers look like 12, 0.5 or "
                           "1e-3, and a product needs '*'");
  return kind;
}

Token::Kind Lexer::lexString() {
  StringRef start = rest;
  rest = rest.drop_front().drop_until(
      [](char c) { return c == '"' || isLineBreak(c); });
  if (!rest.consume_front("\""))
    return fail(start, "this string does not end on its line");
  if (start.drop_back(rest.size()).contains('\\'))
    return fail(start, "a string cannot hold a backslash");
  return Token::String;
}

Token::Kind Lexer::lexUnexpected() {
  StringRef start = rest;
  auto [code, length] = decode(rest);
  if (length == 0 || code == 0) {
    // Every later token would be wrong as well.
    rest = rest.take_back(0);
    return fail(start,
                "the source is not UTF-8 text; save it in that encoding");
  }
  rest = rest.drop_front(length);
  if (code < 0x80 && llvm::isPrint(start.front()))
    return fail(start, "unexpected '" + start.take_front(length) + "'");
  return fail(start,
              "unexpected character U+" + llvm::utohexstr(code, false, 4));
}

Token::Kind Lexer::lexToken() {
  StringRef start = rest;
  StringRef digits = rest.starts_with(".") ? rest.drop_front() : rest;
  if (!digits.empty() && llvm::isDigit(digits.front()))
    return lexNumber();
  if (rest.starts_with("\""))
    return lexString();
  skipName();
  if (rest.size() != start.size())
    return llvm::is_contained(ReservedWords, start.drop_back(rest.size()))
               ? Token::Symbol
               : Token::Name;
  for (auto [foreign, own] : ForeignMarks)
    if (!rest.starts_with("!=") && rest.consume_front(foreign))
      return fail(start, "unexpected '" + foreign + "'; write " + own);
  for (StringRef mark : Marks)
    if (rest.consume_front(mark))
      return Token::Symbol;
  return lexUnexpected();
}

std::vector<Token> Lexer::run() {
  std::vector<Token> tokens;
  while (true) {
    bool startsLine = skipBlanks() || tokens.empty();
    StringRef start = rest;
    if (rest.empty())
      break;
    Token::Kind kind = lexToken();
    tokens.push_back({kind, start.drop_back(rest.size()), startsLine});
  }
  // An error at the end is shown after the last token, not on a blank line.
  StringRef last =
      tokens.empty() ? source.getText().take_front(0) : tokens.back().text;
  tokens.push_back({Token::End, last.take_back(0), true});
  return tokens;
}

std::vector<Token> ingot::frontend::tokenize(MLIRContext *context,
                                             const Source &source) {
  return Lexer(context, source).run();
}
