//===- DeviceCode.cpp - The code that a launch can reach ------------------===//

#include "passes/escape/DeviceCode.h"

#include "passes/analysis/Flow.h"

#include "mlir/IR/SymbolTable.h"

using namespace mlir;
using namespace ingot;

DeviceCode::DeviceCode(Operation *root) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isEntryPoint(op))
      return WalkResult::advance();
    scopes.try_emplace(op);
    return WalkResult::skip();
  });
  // Breadth first, so that each scope is reached by a shortest path.
  SymbolTableCollection symbols;
  for (size_t next = 0; next < scopes.size(); ++next) {
    Operation *scope = (scopes.begin() + next)->first;
    auto visit = [&](Operation *op) {
      op->getAttrDictionary().walk([&](SymbolRefAttr name) {
        Operation *function = symbols.lookupNearestSymbolFrom(op, name);
        if (!isa_and_present<FunctionOpInterface>(function))
          return;
        Mention mention{op, scope, function};
        scopes[scope].mentions.push_back(mention);
        scopes.insert({function, {mention, {}}});
      });
    };
    for (Region &region : scope->getRegions())
      region.walk(visit);
  }
}

SetVector<Operation *> DeviceCode::findReachable(Operation *scope) const {
  SetVector<Operation *> reachable;
  reachable.insert(scope);
  for (size_t next = 0; next < reachable.size(); ++next)
    for (const Mention &mention : getMentions(reachable[next]))
      reachable.insert(mention.to);
  return reachable;
}

std::optional<Mention> DeviceCode::findRecursion() const {
  for (Operation *scope : getScopes()) {
    if (getMentions(scope).empty())
      continue;
    for (Operation *caller : findReachable(scope))
      for (const Mention &mention : getMentions(caller))
        if (mention.to == scope)
          return mention;
  }
  return std::nullopt;
}

void DeviceCode::explainPath(InFlightDiagnostic &error,
                             Operation *scope) const {
  for (Mention step = scopes.find(scope)->second.reachedBy; step.op;
       step = scopes.find(step.from)->second.reachedBy)
    error.attachNote(step.op->getLoc())
        << "'" << SymbolTable::getSymbolName(step.to).getValue()
        << "' is reached from here";
}
