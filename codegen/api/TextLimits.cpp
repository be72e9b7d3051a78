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
  /// Of the line that is being read, if it defines an alias.
  Expansion *defined = nullptr;
  /// The depth that the last token reached.
  size_t reached = 0;
};
} // namespace

static bool isInName(char c) {
  return llvm::isAlnum(c) || StringRef("_$.").contains(c);
}

StringRef Scanner::takeToken() {
  size_t size = 1;
  if (rest.front() == '"') {
    while (size < rest.size() && rest[size] != '"')
      size += rest[size] == '\\' ? 2 : 1;
    ++size;
  } else if (rest.starts_with("//")) {
    size = rest.find('\n');
  } else if (rest.starts_with("->") || rest.starts_with("<=")) {
    size = 2;
  } else if (isInName(rest.front()) ||
             StringRef("!#%").contains(rest.front())) {
    size = rest.find_if_not(isInName, 1);
  }
  StringRef token = rest.take_front(size);
  rest = rest.drop_front(token.size());
  return token;
}

void Scanner::visitAlias(StringRef name) {
  if (StringRef after = rest.ltrim();
      open.empty() && after.consume_front("=")) {
    defined = &aliases[name];
    rest = after.ltrim();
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
    } else if (first == '\n' && open.empty()) {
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
