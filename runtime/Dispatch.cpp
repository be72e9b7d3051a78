//===- Dispatch.cpp - Many recorded launches as one -----------------------===//

#include "runtime/Dispatch.h"

#include <algorithm>
#include <optional>

namespace ingot::rt {

/// A grid this large runs for so long that its own launch costs nothing, while
/// a dispatcher would give it the registers of its hungriest member.
static constexpr int64_t LoneGridSize = int64_t{1} << 16;
/// Bounds a dispatcher's code, and the time to compile it.
static constexpr size_t MaxMembers = 16;

const Dispatcher *DispatcherCache::find(const DispatcherRequest &request) {
  std::scoped_lock lock(listMutex);
  for (const Dispatcher &dispatcher : dispatchers) {
    const DispatcherRequest &has = dispatcher.request;
    if (has.blockSize == request.blockSize &&
        has.wordCount >= request.wordCount &&
        std::ranges::all_of(request.members, [&](auto member) {
          return has.find(member) < has.members.size();
        }))
      return &dispatcher;
  }
  return nullptr;
}

const Dispatcher &DispatcherCache::get(const DispatcherRequest &request) {
  if (const Dispatcher *known = find(request))
    return *known;
  std::scoped_lock compiling(compileMutex);
  if (const Dispatcher *known = find(request))
    return *known;
  auto start = std::chrono::steady_clock::now();
  std::unique_ptr<LoadedFunction> function = device.load(compile(request));
  addCompileTime(&device, std::chrono::steady_clock::now() - start);
  std::scoped_lock publishing(listMutex);
  dispatchers.push_back({request, std::move(function)});
  return dispatchers.back();
}

size_t StepMerger::getLargestTable() const {
  return device.hasLargeParameters() ? MaxLargeGpuWords : MaxGpuWords;
}

/// Each parameter of a member may take two words however few entries there are.
/// This leaves at least a third of a table for those.
static bool leavesRoom(size_t parameters, size_t tableWords) {
  return 3 * parameters <= tableWords;
}

bool StepMerger::goesAlone(const Item &item) const {
  const Recording::Step &step = *item.step;
  return item.member.executable->getResident().getKernel().isCooperative ||
         device.getKind() == DeviceKind::Cpu ||
         step.function == Recording::ProductStep ||
         step.gridSize >= LoneGridSize ||
         !leavesRoom(step.count, getLargestTable());
}

/// Moves to `group` the first pending item, and those that can join it.
void StepMerger::takeGroup() {
  group.clear();
  request.members.clear();
  table.clear();
  request.blockSize = pending.front().step->blockSize;
  auto admit = [&](const Item &item) {
    if (item.step->blockSize != request.blockSize)
      return false;
    if (request.find(item.member) < request.members.size())
      return true;
    if (request.members.size() == MaxMembers ||
        !leavesRoom(request.countParameters() + item.step->count,
                    getLargestTable()))
      return false;
    request.members.push_back(item.member);
    return true;
  };
  size_t kept = 0;
  for (const Item &item : pending) {
    if (!admit(item)) {
      pending[kept++] = item;
      continue;
    }
    group.push_back(item);
    table.add(item.member, item.step->gridSize,
              item.call->getWords(*item.step));
  }
  pending.resize(kept);
  // The driver copies the whole table, however little of it is used.
  request.wordCount =
      table.countWords() <= MaxGpuWords ? MaxGpuWords : getLargestTable();
}

void StepMerger::launchGroup(Stream stream) {
  const Dispatcher &dispatcher = dispatchers.get(request);
  for (size_t first = 0; first < group.size();) {
    TableWriter::Table written = table.write(dispatcher.request, first);
    std::vector<Region> regions;
    std::optional<FaultLog::Writer> writer;
    for (const Item &item : std::span(group).subspan(first, written.launches)) {
      if (device.getKind() == DeviceKind::Sim)
        item.call->listRegions(regions);
      if (item.call->mayFault() && !writer)
        writer.emplace(device.getFaults(), stream);
    }
    // A parameter is read from the address of its word, however long it is.
    dispatcher.function->launch({written.gridSize, request.blockSize,
                                 std::span(written.words, 1), stream, regions});
    device.count(INGOT_COUNTER_LAUNCHES);
    first += written.launches;
  }
}

void StepMerger::flush(Stream stream) {
  for (const Item &item : pending) {
    if (goesAlone(item))
      item.call->play(*item.step);
  }
  std::erase_if(pending, [&](const Item &item) { return goesAlone(item); });

  while (!pending.empty()) {
    takeGroup();
    if (group.size() == 1)
      group.front().call->play(*group.front().step);
    else
      launchGroup(stream);
  }
}

} // namespace ingot::rt
