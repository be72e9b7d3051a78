//===- Models.h - One evaluation of a model -------------------------------===//

#ifndef INGOT_FRONTEND_SEMANTICS_MODELS_H
#define INGOT_FRONTEND_SEMANTICS_MODELS_H

#include "frontend/semantics/Translator.h"

namespace ingot::frontend {

/// The parameters and states of `model`, in the order written.
llvm::SmallVector<const ast::ModelMember *> getInputs(const ast::Model &model);

llvm::SmallVector<const ast::ModelMember *>
getMembers(const ast::Model &model, ast::ModelMember::Kind kind);

/// A model with values for one trajectory.
struct Instance {
  const ast::Model *model;
  /// The type of the states. Null if it is unknown, as all values then are.
  mlir::Type real;
  /// In the order of `getInputs`, once the defaults have been filled in.
  Record inputs;
  llvm::StringMap<mlir::Value> sizes;
  /// Gives the noise of a channel. Where it is empty, noise is NaN.
  std::function<Val(Val channel)> drawNoise;
};

/// While this lives, names are those of the model at one time.
class ModelScope {
public:
  ModelScope(Translator &translator, Instance &instance, const Item &time);

  // Each scope is for one of these three.

  /// Binds the size names of `input` to `shape`, its own axes.
  mlir::LogicalResult bindSizes(const ast::ModelMember &input, Shape &shape);
  /// Gives the instance all of its inputs, in their types and order.
  void fillInputs();
  /// Runs the model's code. Returns the derivatives, in the order of the
  /// states. An algebraic state has its equation's right side instead.
  std::vector<Item> run();

  // After `run`.

  /// `t`, the states, the scalar parameters and what the code has named.
  Record getObservables();
  /// The level of a `when`, as a scalar of the states' type, or the condition
  /// of an `after step`. Null if it is unknown.
  Val evaluateTrigger(const ast::Event &event);
  /// The times of an `at`, as an array with one axis.
  mlir::FailureOr<Operand> evaluateTimes(const ast::Event &event);
  /// Changes the instance's inputs, and returns whether to stop.
  Item runHandler(const ast::Event &event, const Item &index);

private:
  static Translator::Frame makeFrame(const Instance &instance,
                                     Translator::Frame *caller);
  /// `value` as `input` holds it: of its shape, and of the states' type.
  Item conform(const Argument &value, const ast::ModelMember &input);
  void declareNoise(const ast::ModelMember &noise);

  Translator &translator;
  ArrayBuilder &arrays;
  Instance &instance;
  Translator::Frame frame;
  llvm::SaveAndRestore<Translator::Frame *> inFrame;
  llvm::SaveAndRestore<bool> inModel;
  llvm::SaveAndRestore<llvm::StringRef> unfrozen;
  ArrayBuilder::Scope scope;
  Val noiseChannels;
};

/// The places, among the states of `model`, of those that have no derivative.
llvm::SmallVector<int32_t> findAlgebraicStates(const ast::Model &model);

/// Whether a handler of `model` may change `input`.
bool isVariable(const ast::Model &model, const ast::ModelMember &input);

/// A list of times with at least one axis, of `f32` or `f64`.
mlir::FailureOr<Operand> toTimes(ArrayBuilder &arrays,
                                 const Argument &argument);

} // namespace ingot::frontend

#endif // INGOT_FRONTEND_SEMANTICS_MODELS_H
