//===- Dispatchers.cpp - A kernel's dispatchers, cached or compiled -------===//

#include "codegen/api/Dispatchers.h"

#include "codegen/backend/Dispatcher.h"
#include "codegen/backend/HostCode.h"

using namespace ingot;
using namespace ingot::codegen;

Dispatchers::Dispatchers(Session &session, ingot_device *device,
                         FindOwner findOwner)
    : session(session), target(Target::forDevice(device)),
      findOwner(std::move(findOwner)),
      batcher(device, [this](const rt::DispatcherRequest &request) {
        return load(request);
      }) {}

Dispatchers::~Dispatchers() = default;

VariantCode Dispatchers::findOrCompile(const rt::DispatcherRequest &request) {
  Record fields;
  fields.add("dispatcher", request.blockSize, request.wordCount);
  for (const rt::DispatcherRequest::Member &member : request.members)
    fields.add(
        findOwner(member.executable).getVariantKey(member.deviceFunction));
  Digest key = fields.hash();
  if (std::optional<std::string> entry = session.cache.find(key))
    if (std::optional<VariantCode> cached = decodeVariant(*entry))
      return std::move(*cached);

  std::scoped_lock lock(session.mutex);
  std::vector<VariantCode> members;
  members.reserve(request.members.size());
  for (const rt::DispatcherRequest::Member &member : request.members)
    members.push_back(findOwner(member.executable)
                          .getCompilation()
                          .compileToBitcode(member.deviceFunction));
  VariantCode fresh =
      buildDispatcher(session.context, target, members.front().name + "_each",
                      request, members);
  session.cache.store(key, encode(fresh));
  return fresh;
}

rt::DeviceCode Dispatchers::load(const rt::DispatcherRequest &request) {
  VariantCode code = findOrCompile(request);
  return loadVariant(
      std::move(code),
      target.kind == DeviceKind::Cuda
          ? nullptr
          : jits.emplace_back(std::make_unique<HostJit>()).get());
}
