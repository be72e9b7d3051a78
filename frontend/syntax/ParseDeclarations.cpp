//===- ParseDeclarations.cpp - Kernels, functions and models --------------===//

#include "frontend/syntax/Parser.h"

#include "frontend/Diagnostics.h"
#include "frontend/semantics/Types.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using namespace ingot::frontend::ast;

//===----------------------------------------------------------------------===//
// Types and parameters
//===----------------------------------------------------------------------===//

LogicalResult Parser::parseSizes(TypeName &type) {
  Location location = getLocation();
  auto parseSize = [&]() -> LogicalResult {
    if (int64_t size = 0;
        peek().kind == Token::Integer && !peek().text.getAsInteger(10, size)) {
      take();
      type.sizes.emplace_back(size);
      return success();
    }
    FailureOr<Identifier> name = expectName("a size's name or a number");
    if (succeeded(name))
      type.sizes.emplace_back(*name);
    return name;
  };
  if (takeIf("[") && failed(parseList("]", parseSize)))
    return failure();
  if (type.sizes.size() > array::MaxRank)
    return fail(location,
                "an array has at most " + Twine(array::MaxRank) + " axes");
  return success();
}

FailureOr<TypeName> Parser::parseType() {
  Location location = getLocation();
  TypeName type;
  type.format = array::symbolizeFormat(peek().text);
  if (type.format) {
    take();
    if (failed(expect("<")))
      return failure();
  }
  FailureOr<Identifier> element = expectName("a type");
  if (failed(element))
    return failure();
  type.element = parseElementType(context, element->text);
  if (!type.element)
    return fail(element->location,
                "unknown type '" + element->text + "'" +
                    suggestOrList(element->text, getElementTypeNames(),
                                  "the types are"));
  if (type.format && failed(expect(">")))
    return failure();

  if (failed(parseSizes(type)))
    return failure();
  if (type.format && type.sizes.size() != 2)
    return fail(location, "a sparse type has two sizes, as in csr<f32>[R, C]");
  return type;
}

FailureOr<TypeDeclaration> Parser::parseTypeDeclaration() {
  bracketDepth = 1;
  TypeDeclaration declaration;
  do {
    FailureOr<Identifier> name = expectName("a parameter's name");
    if (failed(name))
      return failure();
    declaration.names.push_back(*name);
  } while (takeIf(","));
  if (failed(expect("=")))
    return failure();
  FailureOr<TypeName> type = parseType();
  if (failed(type) || failed(expectEnd()))
    return failure();
  declaration.type = std::move(*type);
  declaration.type.isInSource = false;
  return declaration;
}

LogicalResult Parser::parseParameter(Function &function) {
  host::Access access = host::Access::In;
  if (peek(1).kind == Token::Name && (isAt("out") || isAt("inout")))
    access = *host::symbolizeAccess(take().text);
  FailureOr<Identifier> name = expectName("a parameter's name");
  if (failed(name))
    return failure();
  Parameter parameter{*name, access};
  if (takeIf(":")) {
    FailureOr<TypeName> type = parseType();
    if (failed(type))
      return failure();
    parameter.type = std::move(*type);
  }
  if (takeIf("=") && failed(parseInto(parameter.defaultValue)))
    return failure();
  function.parameters.push_back(std::move(parameter));
  return success();
}

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

bool Parser::isAtDeclaration() const {
  return (peek().is("kernel") || peek().is("fn") || peek().is("ode")) &&
         peek(1).kind == Token::Name && !peek(1).startsLine;
}

LogicalResult Parser::parseImport(Module &module) {
  take();
  Location location = getLocation();
  bool isFile = peek().kind == Token::String;
  if (isAtBreak() || (!isFile && peek().kind != Token::Name))
    return failExpecting("a library's name, or a file's in quotes");
  StringRef text = take().text;
  module.imports.push_back(
      {{(isFile ? text.drop_front().drop_back() : text).str(), location},
       isFile});
  if (!isAtBreak() && !isAt(";"))
    return failExpecting("the end of the line");
  return success();
}

LogicalResult Parser::parseDeclaration(Module &module) {
  if (peek().is("import"))
    return parseImport(module);
  tokens[next].startsLine = false;
  if (!isAt("kernel") && !isAt("fn") && !isAt("ode"))
    return failExpecting("'kernel', 'fn', 'ode' or 'import'");
  StringRef keyword = take().text;
  FailureOr<Identifier> name = expectName("a name");
  if (failed(name))
    return failure();
  if (keyword == "ode") {
    Model &model = module.models.emplace_back(Model{*name});
    differentiated = &model.differentiated;
    return parseBlock([&] { return parseMember(model); });
  }
  Function &function =
      module.functions.emplace_back(Function{*name, keyword == "kernel"});
  differentiated = &function.differentiated;
  if (failed(expect("(")) ||
      failed(parseList(")", [&] { return parseParameter(function); })))
    return failure();
  return parseBody(function);
}

FailureOr<Module> Parser::parseModule() {
  Module module;
  while (peek().kind != Token::End) {
    size_t start = next;
    if (peek().is(";"))
      take();
    else if (failed(parseDeclaration(module)))
      while (peek().kind != Token::End && (next == start || !isAtDeclaration()))
        take();
  }
  if (hasFailed)
    return failure();
  return module;
}
