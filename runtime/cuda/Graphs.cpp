//===- Graphs.cpp - Flowcharts as CUDA graphs -----------------------------===//
//
// A loop is a WHILE node and a branch an IF node, each behind a kernel of one
// thread that sets its condition. There is no way out of a body, so what
// follows a check is in an IF node of its own.
//
//===----------------------------------------------------------------------===//

#include "runtime/cuda/Graphs.h"

#include "runtime/cuda/CudaFunction.h"

#include <cstdlib>

namespace ingot::rt::cuda {

/// Sets `condition` to whether `flag` is not 0 and `faults` is. Either address
/// may be null, to leave it out. The driver provides the function it calls.
static constexpr const char *SetterPtx = R"(
.version 6.3
.target sm_75
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 condition, .param .b32 value);
.visible .entry ingot_steer(.param .b64 condition, .param .b64 flag,
                            .param .b64 faults) {
  .reg .pred %isGiven, %holds;
  .reg .b32 %value;
  .reg .b64 %word, %count;
  .param .b64 first;
  .param .b32 second;

  mov.b32 %value, 1;
  ld.param.b64 %word, [flag];
  setp.ne.b64 %isGiven, %word, 0;
  @%isGiven ld.b32 %value, [%word];

  mov.b64 %count, 0;
  ld.param.b64 %word, [faults];
  setp.ne.b64 %isGiven, %word, 0;
  @%isGiven ld.b64 %count, [%word];

  setp.ne.b32 %holds, %value, 0;
  setp.eq.and.b64 %holds, %count, 0, %holds;
  selp.b32 %value, 1, 0, %holds;
  ld.param.b64 %word, [condition];
  st.param.b64 [first], %word;
  st.param.b32 [second], %value;
  call.uni cudaGraphSetConditional, (first, second);
  ret;
}
)";
static_assert(offsetof(FaultRecord, count) == 0);

namespace {

using ProductCapturer = std::function<OwnedGraph(const Flowchart::Multiply &)>;

/// Where a graph's next node goes.
struct Place {
  Graph graph;
  std::vector<Node> earlier;
};

class GraphBuilder {
public:
  GraphBuilder(const Flowchart &chart, const FunctionFinder &find,
               ProductCapturer capture, LoadedFunction &setter, Context context)
      : driver(Driver::get()), chart(chart), find(find),
        capture(std::move(capture)), setter(setter), context(context) {}

  void build(Place &place) {
    Sequence sequence{place};
    add(chart.steps, sequence);
  }

private:
  /// Nodes that run one after another.
  struct Sequence {
    Place &outer;
    /// The body that the last check opened.
    std::optional<Place> checked;
    /// Whether a check has come since the last node.
    bool isCheckDue = false;
  };

  Place &findPlace(Sequence &sequence);
  void add(const Flowchart::Steps &steps, Sequence &sequence);
  void add(const Flowchart::Launch &launch, Sequence &sequence);
  void add(const Flowchart::Multiply &multiply, Sequence &sequence);
  void add(Flowchart::Check check, Sequence &sequence);
  void add(const Flowchart::Choice &choice, Sequence &sequence);
  /// Without a flag, it is for a check.
  void addSetter(Condition condition, ConditionalType type, const int32_t *flag,
                 Place &place);
  /// Returns the node's condition and its empty body.
  std::pair<Condition, Place> addConditional(ConditionalType type,
                                             const int32_t *flag, Place &place);

  const Driver &driver;
  const Flowchart &chart;
  const FunctionFinder &find;
  ProductCapturer capture;
  LoadedFunction &setter;
  Context context;
};

class LoadedGraph final : public LoadedFlowchart {
public:
  LoadedGraph(Graph graph, Context context, StreamHandle ownStream)
      : driver(Driver::get()), context(context), ownStream(ownStream) {
    driver.check(driver.graphInstantiate(&runnable, graph, 0),
                 "prepare a graph");
  }

  // The driver lets a launch that is under way finish.
  ~LoadedGraph() override {
    ignoreFailure([&] {
      ContextScope scope(driver, context);
      RelaxedCaptureScope relaxed(driver);
      driver.graphExecDestroy(runnable);
    });
  }

  void launch(Stream stream) override {
    ContextScope scope(driver, context);
    driver.check(driver.graphLaunch(runnable, stream ? stream : ownStream),
                 "launch a graph");
  }

private:
  const Driver &driver;
  Context context;
  StreamHandle ownStream;
  GraphExec runnable = nullptr;
};

} // namespace

static OwnedGraph createGraph(const Driver &driver) {
  Graph graph = nullptr;
  driver.check(driver.graphCreate(&graph, 0), "create a graph");
  return OwnedGraph(graph);
}

void GraphBuilder::addSetter(Condition condition, ConditionalType type,
                             const int32_t *flag, Place &place) {
  // A fault must not skip a branch, whose results the next launches read.
  bool heedsFaults = !flag || type == ConditionalType::While;
  std::array<uint64_t, 3> words = {
      condition, reinterpret_cast<uintptr_t>(flag),
      heedsFaults ? reinterpret_cast<uintptr_t>(chart.faults) : 0};
  place.earlier = {
      addLaunch(setter, {1, 1, words}, place.graph, place.earlier)};
}

std::pair<Condition, Place> GraphBuilder::addConditional(ConditionalType type,
                                                         const int32_t *flag,
                                                         Place &place) {
  Condition condition = 0;
  driver.check(driver.conditionCreate(&condition, place.graph, context, 0, 0),
               "create a graph's condition");
  addSetter(condition, type, flag, place);
  NodeParameters<ConditionalNode> parameters = {
      .type = NodeType::Conditional,
      .fields = {.condition = condition, .type = type, .context = context}};
  Node node = nullptr;
  driver.check(driver.addConditionalNode(&node, place.graph,
                                         place.earlier.data(),
                                         place.earlier.size(), &parameters),
               "add a condition to a graph");
  place.earlier = {node};
  return {condition, {parameters.fields.bodies[0], {}}};
}

Place &GraphBuilder::findPlace(Sequence &sequence) {
  if (std::exchange(sequence.isCheckDue, false))
    sequence.checked =
        addConditional(ConditionalType::If, nullptr, sequence.outer).second;
  return sequence.checked ? *sequence.checked : sequence.outer;
}

void GraphBuilder::add(const Flowchart::Steps &steps, Sequence &sequence) {
  for (const Flowchart::Step &step : steps)
    std::visit([&](const auto &action) { add(action, sequence); }, step.action);
}

void GraphBuilder::add(const Flowchart::Launch &launch, Sequence &sequence) {
  Place &place = findPlace(sequence);
  place.earlier = {addLaunch(find(launch.function),
                             {launch.gridSize, launch.blockSize, launch.words},
                             place.graph, place.earlier)};
}

void GraphBuilder::add(const Flowchart::Multiply &multiply,
                       Sequence &sequence) {
  OwnedGraph product = capture(multiply);
  if (!product)
    fail(INGOT_ERROR_DEVICE, "a product cannot be captured");
  Place &place = findPlace(sequence);
  Node node = nullptr;
  driver.check(driver.addChildGraphNode(&node, place.graph,
                                        place.earlier.data(),
                                        place.earlier.size(), product.get()),
               "add a product to a graph");
  place.earlier = {node};
}

void GraphBuilder::add(Flowchart::Check check, Sequence &sequence) {
  sequence.isCheckDue = true;
}

void GraphBuilder::add(const Flowchart::Choice &choice, Sequence &sequence) {
  add(choice.head, sequence);
  auto [condition, place] = addConditional(
      choice.isLoop ? ConditionalType::While : ConditionalType::If, choice.flag,
      findPlace(sequence));
  Sequence body{place};
  add(choice.body, body);
  if (choice.isLoop) {
    add(choice.head, body);
    // Outside any check, since a loop that skipped this would never end.
    addSetter(condition, ConditionalType::While, choice.flag, place);
  }
  sequence.isCheckDue = body.checked || body.isCheckDue;
}

bool areGraphsWanted() {
  const char *variable = std::getenv("INGOT_CUDA_GRAPHS");
  std::string_view setting = variable && *variable ? variable : "1";
  if (setting != "0" && setting != "1")
    fail(INGOT_ERROR_USAGE, "INGOT_CUDA_GRAPHS must be 0 or 1, not '", setting,
         "'");
  return setting == "1";
}

LoadedFunction *GraphMaker::getSetter() {
  std::call_once(hasLooked, [&] {
    ignoreFailure([&] {
      const Driver &driver = Driver::get();
      Condition condition = 0;
      if (driver.conditionCreate(&condition, createGraph(driver).get(), context,
                                 0, 0) == Result::Success)
        setter = device.load({.name = "ingot_steer", .image = SetterPtx});
    });
  });
  return setter.get();
}

std::unique_ptr<LoadedFlowchart> GraphMaker::load(const Flowchart &chart,
                                                  const FunctionFinder &find) {
  const Driver &driver = Driver::get();
  ContextScope scope(driver, context);
  RelaxedCaptureScope relaxed(driver);
  if (!getSetter())
    return nullptr;
  OwnedGraph graph = createGraph(driver);
  Place place{graph.get(), {}};
  auto captureProduct =
      std::bind_front(&ProductGraphs::captureAside, &products);
  try {
    GraphBuilder(chart, find, captureProduct, *setter, context).build(place);
    return std::make_unique<LoadedGraph>(graph.get(), context, ownStream);
  } catch (const Error &) {
    // Drivers and cuBLAS differ in what they allow in a graph. Nothing has run
    // yet, and the host will meet any error that has another cause.
    return nullptr;
  }
}

bool GraphMaker::capture(const Flowchart &chart, const FunctionFinder &find,
                         StreamHandle stream) {
  const Driver &driver = Driver::get();
  ContextScope scope(driver, context);
  RelaxedCaptureScope relaxed(driver);
  if (!getSetter())
    return false;
  CaptureStatus status = CaptureStatus::None;
  Graph graph = nullptr;
  const Node *earlier = nullptr;
  size_t count = 0;
  driver.check(
      driver.getCaptureInfo(stream, &status, nullptr, &graph, &earlier, &count),
      "find the graph that is being captured");
  if (status != CaptureStatus::Active)
    fail(INGOT_ERROR_DEVICE, "the capture of the stream has already failed");
  Place place{graph, {earlier, earlier + count}};
  auto captureProduct =
      std::bind_front(&ProductGraphs::captureInPlace, &products);
  GraphBuilder(chart, find, captureProduct, *setter, context).build(place);
  driver.check(driver.updateCaptureDependencies(stream, place.earlier.data(),
                                                place.earlier.size(),
                                                ReplaceDependencies),
               "go on capturing the stream");
  return true;
}

} // namespace ingot::rt::cuda
