//===- Imports.cpp - Reading the files and libraries that a source names --===//

#include "frontend/Imports.h"

#include "frontend/Diagnostics.h"
#include "frontend/syntax/Parser.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace ingot::frontend;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

constexpr std::pair<StringLiteral, StringLiteral> Libraries[] = {
#include "frontend/Library.inc"
};

constexpr unsigned DeepestImport = 100;
constexpr size_t MostSourceMiB = 16;

namespace {
class Loader {
public:
  Loader(MLIRContext *context, Source &root, ModuleCheck check)
      : context(context), root(root), check(check) {}

  /// Parses `source`, and loads its imports.
  FailureOr<ast::Module> parse(const Source &source, bool isLibrary);

private:
  using Loaded = std::shared_ptr<const ast::Module>;

  Loaded loadLibrary(const ast::Identifier &name);
  /// For a library that imports a file, which is embedded too.
  Loaded loadPart(const ast::Identifier &file, const Source &importer);
  Loaded loadFile(const ast::Identifier &file, const Source &importer);
  /// `key` is the same for every way of naming the source.
  Loaded load(StringRef key, const std::string &name, StringRef text,
              Location location, bool isLibrary = false);

  MLIRContext *context;
  Source &root;
  ModuleCheck check;
  /// Null for a source that failed, or is still being loaded.
  llvm::StringMap<Loaded> loaded;
  SmallVector<std::string> active;
};
} // namespace

Loader::Loaded Loader::load(StringRef key, const std::string &name,
                            StringRef text, Location location, bool isLibrary) {
  if (llvm::is_contained(active, key) || active.size() == DeepestImport) {
    emitError(location) << "importing '" << name
                        << "' here makes a cycle, or a chain of more than "
                        << DeepestImport << " files";
    return nullptr;
  }
  if (auto [entry, isNew] = loaded.try_emplace(key); !isNew)
    return entry->second;

  active.push_back(key.str());
  FailureOr<ast::Module> parsed = parse(root.addImport(name, text), isLibrary);
  active.pop_back();
  if (failed(parsed))
    return nullptr;
  auto module = std::make_shared<ast::Module>(std::move(*parsed));

  for (ast::Function &function : module->functions)
    function.home = module.get();
  for (ast::Model &model : module->models)
    model.home = module.get();
  return loaded[key] = module;
}

Loader::Loaded Loader::loadLibrary(const ast::Identifier &name) {
  SmallVector<StringRef> names;
  for (auto [library, text] : Libraries) {
    if (library == name.text)
      return load(library, "<" + name.text + ">", text, name.location,
                  /*isLibrary=*/true);
    if (!library.contains('/'))
      names.push_back(library);
  }
  emitError(name.location)
      << "there is no library '" << name.text << "'"
      << suggestOrList(name.text, names,
                       "a file's name takes quotes, and the library has");
  return nullptr;
}

Loader::Loaded Loader::loadPart(const ast::Identifier &file,
                                const Source &importer) {
  SmallString<32> name(path::parent_path(importer.getName().trim("<>")));
  path::append(name, file.text);
  path::replace_extension(name, "");
  return loadLibrary({std::string(name), file.location});
}

Loader::Loaded Loader::loadFile(const ast::Identifier &file,
                                const Source &importer) {
  SmallString<128> name(path::is_absolute(file.text)
                            ? ""
                            : path::parent_path(importer.getName()));
  path::append(name, file.text);
  SmallString<128> realName;
  std::error_code error = fs::real_path(name, realName);
  // A pipe or a device might never end.
  if (!error && !fs::is_regular_file(realName)) {
    emitError(file.location) << "'" << name << "' is not a regular file";
    return nullptr;
  }
  if (uint64_t size = 0;
      !fs::file_size(name, size) && size > MostSourceMiB << 20) {
    emitError(file.location)
        << "'" << name << "' is larger than " << MostSourceMiB << " MiB";
    return nullptr;
  }
  auto buffer = llvm::MemoryBuffer::getFile(name);
  if (!buffer) {
    emitError(file.location)
        << "cannot read '" << name << "': " << buffer.getError().message();
    return nullptr;
  }
  return load(realName, std::string(name), (*buffer)->getBuffer(),
              file.location);
}

FailureOr<ast::Module> Loader::parse(const Source &source, bool isLibrary) {
  if (source.getText().size() > MostSourceMiB << 20)
    return emitError(source.getLocation(context, 0))
           << "this source is larger than " << MostSourceMiB
           << " MiB; pass its data as arguments";
  FailureOr<ast::Module> module = Parser(context, source).parseModule();
  if (failed(module))
    return failure();
  module->isLibrary = isLibrary;
  bool hasFailed = false;
  llvm::StringMap<Loaded> byName;
  for (ast::Import &imported : module->imports) {
    imported.name = path::stem(imported.source.text);
    imported.module = !imported.isFile ? loadLibrary(imported.source)
                      : isLibrary      ? loadPart(imported.source, source)
                                       : loadFile(imported.source, source);
    if (imported.module &&
        byName.try_emplace(imported.name, imported.module).first->second !=
            imported.module) {
      emitError(imported.source.location)
          << "another import is already named '" << imported.name << "'";
      hasFailed = true;
    }
    hasFailed |= !imported.module;
  }
  if (hasFailed || failed(check(*module)))
    return failure();
  return module;
}

FailureOr<ast::Module> ingot::frontend::loadModule(MLIRContext *context,
                                                   Source &source,
                                                   ModuleCheck check) {
  return Loader(context, source, check).parse(source, /*isLibrary=*/false);
}
