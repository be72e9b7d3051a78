//===- Keys.cpp - All that compiled code depends on -----------------------===//

#include "codegen/cache/Keys.h"

#include "codegen/backend/HostCode.h"
#include "codegen/cache/BuildId.h"
#include "runtime/Message.h"

#include "llvm/Support/Path.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;
namespace path = llvm::sys::path;

/// Adds `file`, and the files that it imports in the order of loading. One that
/// is met again has kept its first name, and is added by number.
static void
addFiles(Record &key, const frontend::Source &root,
         const frontend::Source &file, const frontend::ast::Module *tree,
         DenseMap<const frontend::ast::Module *, int64_t> &numbers) {
  // The name is compiled into messages.
  key.add(file.getName(), file.getText());
  if (!tree)
    return;
  for (const frontend::ast::Import &imported : tree->imports) {
    // A library is part of the build.
    if (!imported.isFile)
      continue;
    auto [number, isNew] =
        numbers.try_emplace(imported.module.get(), numbers.size());
    key.add(number->second);
    if (!isNew)
      continue;
    SmallString<128> name;
    if (!path::is_absolute(imported.source.text))
      name = path::parent_path(file.getName());
    path::append(name, imported.source.text);
    const frontend::Source *source = root.find(name);
    if (!source)
      rt::fail(INGOT_ERROR_INTERNAL, "the text of '", name.str(),
               "' was not kept, which is a bug in Ingot");
    addFiles(key, root, *source, imported.module.get(), numbers);
  }
}

Record codegen::beginKey(const frontend::Source &source,
                         const frontend::ast::Module *tree, Target target,
                         Options options) {
  // A new option does not compile until it is part of the key.
  auto [isDeterministic, isFastMath, isUnchecked, reportsProgress,
        keepsAssociation] = options;
  Record key;
  key.add(getBuildId(), describeProcessor(), target.getName(), isDeterministic,
          isFastMath, isUnchecked, reportsProgress, keepsAssociation);
  DenseMap<const frontend::ast::Module *, int64_t> numbers;
  addFiles(key, source, source, tree, numbers);
  return key;
}
