//===- Diagnostics.cpp - Errors as users read them ------------------------===//

#include "frontend/Diagnostics.h"

using namespace mlir;

namespace ingot::frontend {

constexpr unsigned MostErrorsShown = 20;
constexpr unsigned MostCallsShown = 8;

DiagnosticLog::DiagnosticLog(MLIRContext *context, const Source &source)
    : source(source), handler(context, [this](Diagnostic &diagnostic) {
        add(diagnostic);
        return success();
      }) {
  context->printOpOnDiagnostic(false);
}

std::string DiagnosticLog::format(Location location, StringRef severity,
                                  StringRef message) const {
  std::string tail = (": " + severity + ": " + message + "\n").str();
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return source.getName().str() + tail;
  StringRef file = place.getFilename();
  const Source *found = source.find(file);
  return (file + ":" + Twine(place.getLine()) + ":" + Twine(place.getColumn()) +
          tail)
             .str() +
         (found ? found->quote(place.getLine(), place.getColumn()) : "");
}

void DiagnosticLog::add(Diagnostic &diagnostic) {
  if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
    return;
  Location location = diagnostic.getLocation();
  std::string entry = format(location, "error", diagnostic.str());
  if (!seen.insert(entry).second || ++errorCount > MostErrorsShown)
    return;
  text += entry;
  for (unsigned depth = 0; depth < MostCallsShown && isa<CallSiteLoc>(location);
       ++depth) {
    location = cast<CallSiteLoc>(location).getCaller();
    text += format(location, "note", "called from here");
  }
  for (Diagnostic &note : diagnostic.getNotes())
    text += format(note.getLocation(), "note", note.str());
}

std::string DiagnosticLog::getText() const {
  if (errorCount > MostErrorsShown)
    return text + "and " + std::to_string(errorCount - MostErrorsShown) +
           " more errors";
  return StringRef(text).rtrim('\n').str();
}

static bool areTransposed(StringRef a, StringRef b) {
  auto [first, second] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  size_t i = first - a.begin();
  return a.size() == b.size() && i + 1 < a.size() && a[i] == b[i + 1] &&
         a[i + 1] == b[i] && a.drop_front(i + 2) == b.drop_front(i + 2);
}

std::string suggest(StringRef name, ArrayRef<StringRef> candidates) {
  StringRef best;
  // Any one-letter name is one edit from any other, which suggests nothing.
  auto limit =
      static_cast<unsigned>(name.size() == 1 ? 0 : (name.size() + 2) / 3);
  for (StringRef candidate : candidates) {
    unsigned distance = areTransposed(name, candidate)
                            ? 1
                            : name.edit_distance_insensitive(candidate);
    // Earlier candidates win ties.
    if (candidate != name &&
        (distance < limit || (best.empty() && distance == limit))) {
      best = candidate;
      limit = distance;
    }
  }
  return best.empty() ? "" : ("; did you mean '" + best + "'?").str();
}

std::string listNames(ArrayRef<StringRef> names) {
  std::string list;
  for (auto [index, name] : llvm::enumerate(names)) {
    if (index != 0)
      list += index + 1 == names.size() ? " and " : ", ";
    list += ("'" + name + "'").str();
  }
  return list;
}

std::string suggestOrList(StringRef name, ArrayRef<StringRef> candidates,
                          StringRef lead) {
  std::string suggestion = suggest(name, candidates);
  if (!suggestion.empty() || candidates.empty())
    return suggestion;
  return ("; " + lead + " " + listNames(candidates)).str();
}

} // namespace ingot::frontend
