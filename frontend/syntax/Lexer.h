//===- Lexer.h - Source text to tokens ------------------------------------===//

#ifndef INGOT_FRONTEND_SYNTAX_LEXER_H
#define INGOT_FRONTEND_SYNTAX_LEXER_H

#include "frontend/Source.h"

namespace ingot::frontend {

struct Token {
  enum Kind : uint8_t {
    /// Words such as `kernel` and `out` are names. The parser knows them by
    /// their place.
    Name,
    /// A reserved word or a punctuation mark.
    Symbol,
    Integer,
    Float,
    /// `text` includes the quotes.
    String,
    /// Already reported.
    Invalid,
    End
  };

  bool is(llvm::StringRef spelling) const {
    return (kind == Name || kind == Symbol) && text == spelling;
  }

  Kind kind;
  llvm::StringRef text;
  /// Only the parser knows whether a line break ends a statement.
  bool startsLine;
};

/// The tokens point into `source`, and the last is `End`. Reports errors.
std::vector<Token> tokenize(mlir::MLIRContext *context, const Source &source);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SYNTAX_LEXER_H
