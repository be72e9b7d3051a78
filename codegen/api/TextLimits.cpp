//===- TextLimits.cpp - Bounding the work of MLIR's parser ----------------===//

#include "codegen/api/TextLimits.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace ingot;

constexpr size_t MostDepth = 1000;
constexpr size_t MostAliasUses = 100'000;

namespace {
class Scanner {
public:
  explicit Scanner(StringRef text) : rest(text) {}

  /// Stops at the first token that is past a limit, and names that.
  std::string scan();
  StringRef getRest() const { return rest; }

private:
  /// What an alias stands for, with the aliases in it written out.
  struct Expansion {
    size_t depth = 0, uses = 0;
  };
  struct Bracket {
    char closer;
    /// The depth just inside it.
    size_t depth;
  };

  StringRef takeToken();
  /// At the top level, that ends the definition of an alias.
  bool startsOp(StringRef token) const;
  void visitAlias(StringRef name);
  /// Whether an affine expression could stand here.
  bool isInList() const {
    return !open.empty() && StringRef(")]").contains(open.back().closer);
  }

  StringRef rest;
  SmallVector<Bracket> open;
  /// Each operator of an affine expression nests it one deeper.
  size_t depth = 0;
  llvm::StringMap<Expansion> aliases;
  /// Of the alias whose definition is being read.
  Expansion *defined = nullptr;
  /// The depth that the last token reached.
  size_t reached = 0;
};
} // namespace

static bool isInName(char c) {
  return llvm::isAlnum(c) || StringRef("_$.").contains(c);
}

/// It must end a token wherever MLIR's lexer does.
StringRef Scanner::takeToken() {
  size_t size = 1;
  char first = rest.front();
  if (first == '"') {
    while (size < rest.size() && rest[size] != '"')
      size += rest[size] == '\\' ? 2 : 1;
    ++size;
  } else if (rest.starts_with("//")) {
    size = rest.find_first_of("\r\n");
  } else if (rest.starts_with("->") || rest.starts_with("<=")) {
    size = 2;
  } else if (rest.starts_with("0x")) {
    size = rest.find_if_not(llvm::isHexDigit, 2);
  } else if (llvm::isDigit(first)) {
    size = rest.find_if_not(llvm::isDigit);
  } else if (StringRef("!#%^").contains(first)) {
    size = rest.find_if_not([](char c) { return isInName(c) || c == '-'; }, 1);
  } else if (llvm::isAlpha(first) || first == '_' || first == '@') {
    size = rest.find_if_not(isInName, 1);
  }
  StringRef token = rest.take_front(size);
  rest = rest.drop_front(token.size());
  return token;
}

bool Scanner::startsOp(StringRef token) const {
  if (token.starts_with("\""))
    return rest.ltrim().starts_with("(");
  return token == "module" || token.starts_with("%") ||
         (llvm::isAlpha(token.front()) && token.contains('.'));
}

void Scanner::visitAlias(StringRef name) {
  Scanner ahead(rest);
  auto isBlank = [](StringRef text) {
    return llvm::isSpace(text.front()) || text.starts_with("//");
  };
  while (open.empty() && !ahead.rest.empty() && isBlank(ahead.rest))
    ahead.takeToken();
  if (open.empty() && ahead.rest.starts_with("=")) {
    defined = &aliases[name];
    return;
  }
  Expansion used = aliases.lookup(name);
  reached = depth + used.depth;
  if (defined)
    defined->uses += used.uses + 1;
}

std::string Scanner::scan() {
  static constexpr StringLiteral Operators[] = {"+",   "-",        "*",
                                                "mod", "floordiv", "ceildiv"};
  while (!rest.empty()) {
    StringRef token = takeToken();
    char first = token.front();
    StringRef what = "brackets are";
    reached = 0;
    if (size_t kind = StringRef("([{<").find(first);
        token.size() == 1 && kind != StringRef::npos) {
      open.push_back({")]}>"[kind], ++depth});
    } else if (!open.empty() && token.size() == 1 &&
               first == open.back().closer) {
      depth = open.pop_back_val().depth - 1;
    } else if (first == ',' && !open.empty()) {
      depth = open.back().depth;
    } else if (isInList() && llvm::is_contained(Operators, token)) {
      what = "operators are";
      ++depth;
    } else if (first == '!' || first == '#') {
      what = "aliases are";
      visitAlias(token);
    } else if (open.empty() && startsOp(token)) {
      defined = nullptr;
    }
    reached = std::max(reached, depth);
    if (reached > MostDepth)
      return (what + " nested too deeply; the limit is " + Twine(MostDepth))
          .str();
    if (!defined)
      continue;
    defined->depth = std::max(defined->depth, reached);
    if (defined->uses > MostAliasUses)
      return ("this alias stands for too many others; the limit is " +
              Twine(MostAliasUses))
          .str();
  }
  return {};
}

LogicalResult codegen::checkTextLimits(MLIRContext *context,
                                       const frontend::Source &source) {
  Scanner scanner(source.getText());
  std::string complaint = scanner.scan();
  if (complaint.empty())
    return success();
  StringRef read = source.getText().drop_back(scanner.getRest().size() + 1);
  return emitError(FileLineColLoc::get(context, source.getName(),
                                       read.count('\n') + 1,
                                       read.size() - read.rfind('\n')),
                   complaint);
}
