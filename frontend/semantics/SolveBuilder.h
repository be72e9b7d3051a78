//===- SolveBuilder.h - A call of solve -----------------------------------===//

#ifndef INGOT_FRONTEND_SEMANTICS_SOLVEBUILDER_H
#define INGOT_FRONTEND_SEMANTICS_SOLVEBUILDER_H

#include "dialects/ode/OdeOps.h"
#include "frontend/semantics/Models.h"

namespace ingot::frontend {

/// The arguments of a call of solve, checked.
struct SolveRequest {
  /// Its inputs are those that were passed, for all trajectories.
  Instance instance;
  ode::Method method = ode::Method::Tsit5;
  llvm::SmallVector<mlir::Value, 2> tolerances;
  mlir::Value maxSteps;
  /// Null if no log is asked for.
  mlir::Value maxEvents;
  /// An `i64`.
  mlir::Value seed;
  ode::ScheduleAttr schedule;
  /// The trajectory axes.
  Shape shape;
  /// The values below, and the inputs, have either all of those axes or none,
  /// and then their own.
  Operand t0, t1;
  std::optional<Operand> dt, saveat, tstops;
};

/// Emits the `ode.ensemble` of a request.
class SolveBuilder {
public:
  SolveBuilder(Translator &translator, const SolveRequest &request)
      : translator(translator), arrays(translator.arrays), e(translator.e),
        request(request), instance(request.instance) {}

  /// The solution. Fails after an error.
  mlir::FailureOr<Record> build();

private:
  /// The part of `operand` that has `rank` axes, for this trajectory.
  Operand takePart(const Operand &operand, size_t rank);
  Item toItem(mlir::Value scalar) { return Operand{scalar, {instance.real}}; }
  /// The values of the inputs that may change, as `ode.solve` lists them.
  mlir::FailureOr<llvm::SmallVector<mlir::Value>> packVariables(Instance &own);
  /// A copy of the instance with `values` for those.
  Instance unpackVariables(mlir::ValueRange values);

  using Yielded = mlir::FailureOr<llvm::SmallVector<mlir::Value>>;
  using Body =
      llvm::function_ref<Yielded(ModelScope &, Instance &, std::vector<Item>)>;
  /// Fills a region that takes the time and the states. `body` runs after the
  /// model's code, and gets the derivatives.
  void emitRegion(mlir::Region &region, Body body, bool takesIndex = false);
  void emitEvent(const ast::Event &event, const Item &start);
  /// Returns the observables, each with an axis of `count` before its own.
  Record emitRecording(mlir::Region &region, mlir::Value count);
  void emitClauses(const Item &start, Record &saved, Record &logged);
  /// The solution of one trajectory.
  mlir::FailureOr<Record> emitTrajectory();

  Translator &translator;
  ArrayBuilder &arrays;
  Emitter &e;
  const SolveRequest &request;
  Instance instance;
  Vals point;
  /// Places among the inputs: the states, then the parameters that may change.
  llvm::SmallVector<size_t> variables;
  llvm::SmallVector<mlir::Value> startValues;
  bool hasFailed = false;
};

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_SOLVEBUILDER_H
