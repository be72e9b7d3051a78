//===- Bounds.cpp - What the host knows of a device's integers ------------===//

#include "passes/analysis/Bounds.h"

#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "passes/analysis/Flow.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace mlir;
using namespace ingot;
using Rounding = HostNumber::Rounding;

unsigned Bounds::getWidth(Value value) {
  return ConstantIntRanges::getStorageBitwidth(value.getType());
}

bool Bounds::isInteger(Value value) {
  return value.getType().isIntOrIndex() && getWidth(value) <= 64;
}

static bool isSize(Value value) {
  return isa_and_present<memref::DimOp, tensor::DimOp, host::SizeOp>(
      value.getDefiningOp());
}

static Interval getUnknown(Value value, bool isCarried = false) {
  unsigned width = Bounds::getWidth(value);
  Interval whole =
      Interval::ofType(width, width <= 8 ? Blame() : Blame{value, isCarried});
  if (isSize(value))
    whole.low = {0};
  return whole;
}

static Interval getConstant(const APInt &value) {
  return Interval::exactly(static_cast<double>(value.getSExtValue()))
      .roundOutwards();
}

Bounds::Bounds(Emitter &e, Operation *start)
    : emitter(&e), start(start), constants(std::make_unique<Bounds>()) {}

bool Bounds::isOnHost(Value value) const {
  return start && dominance.properlyDominates(value, start) &&
         !start->isAncestor(value.getParentBlock()->getParentOp());
}

Interval Bounds::readOnHost(Value value, const Interval &range) {
  Val integer = (*emitter)(value);
  if (value.getType().isIndex())
    integer = integer.to(emitter->getI64Type());
  HostNumber number(
      emitter->make<arith::SIToFPOp>(emitter->getF64Type(), integer),
      range.low.value.getLeast(), range.high.value.getMost());
  return Interval::exactly(number).roundOutwards();
}

Interval Bounds::get(Value value) {
  if (!isInteger(value))
    return Interval::ofType(64, {value});
  if (depth >= MostDepth)
    return getUnknown(value);
  // A value that is met again on the way to its own bounds is unknown there.
  auto [entry, isNew] =
      intervals.try_emplace(value, getUnknown(value, /*isCarried=*/true));
  if (!isNew)
    return entry->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Interval interval = compute(value);
  return intervals[value] = interval;
}

Interval Bounds::compute(Value value) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return getConstant(constant);
  if (getWidth(value) == 1) {
    Truth truth = getTruth(value);
    return {{HostNumber::choose(truth.isNever, 0, -1)},
            {HostNumber::choose(truth.isAlways, -1, 0)}};
  }
  if (isOnHost(value))
    return readOnHost(value, constants->get(value));

  Operation *op = value.getDefiningOp();
  if (std::optional<Interval> known =
          op ? computeArithmetic(op) : computeIndex(cast<BlockArgument>(value)))
    return *known;
  if (auto branch = dyn_cast_if_present<scf::IfOp>(op)) {
    unsigned number = cast<OpResult>(value).getResultNumber();
    return computeSelect(branch.getCondition(),
                         branch.thenYield().getOperand(number),
                         branch.elseYield().getOperand(number));
  }
  auto sources = findSources(value);
  if (!sources)
    return computeByInterface(value);
  std::optional<Interval> joined;
  for (OpOperand *source : *sources) {
    if (source->get() == value)
      continue;
    auto test = dyn_cast<scf::ConditionOp>(source->getOwner());
    Interval one = test ? assume(source->get(), test.getCondition(), !op)
                        : get(source->get());
    joined = joined ? joined->join(one) : one;
  }
  return joined.value_or(getUnknown(value));
}

std::optional<Interval> Bounds::computeIndex(BlockArgument index) {
  auto below = [&](const Bound &first, const Interval &end) {
    return Interval{first, (end + Interval::exactly(-1)).roundOutwards().high};
  };
  Operation *owner = index.getOwner()->getParentOp();
  unsigned number = index.getArgNumber();
  if (auto map = dyn_cast<fuse::MapOp>(owner))
    return below({0}, get(map.getExtents()[number]));
  if (auto reduce = dyn_cast<fuse::ReduceOp>(owner);
      reduce && index.getParentRegion() == &reduce.getTerms())
    return below({0}, get(reduce.getExtents()[number]));
  if (auto loop = dyn_cast<scf::ForOp>(owner);
      loop && index == loop.getInductionVar() && !loop.getUnsignedCmp()) {
    Bound first = get(loop.getLowerBound()).low;
    return below(first, get(loop.getUpperBound()));
  }
  return std::nullopt;
}

/// The `x` of `max(x, 0 - x)`, or null.
static Value matchAbs(Operation *max) {
  for (unsigned side : {0, 1})
    if (Value x = max->getOperand(side);
        matchPattern(max->getOperand(1 - side),
                     m_Op<arith::SubIOp>(m_Zero(), matchers::m_Val(x))))
      return x;
  return {};
}

std::optional<Interval> Bounds::computeArithmetic(Operation *op) {
  if (op->getNumResults() != 1)
    return std::nullopt;
  unsigned width = getWidth(op->getResult(0));
  auto in = [&](unsigned number) { return get(op->getOperand(number)); };
  auto bits = [&](unsigned number) {
    return in(number).toUnsigned(getWidth(op->getOperand(number)));
  };
  auto fit = [&](const Interval &exact) { return exact.fit(width, op); };
  // These cannot exceed their operands, so an unknown end harms no other.
  auto narrow = [&](const Interval &exact) {
    return width == 64 ? exact.roundOutwards() : fit(exact);
  };
  auto fitUnsigned = [&](const Interval &exact) {
    // These never exceed the larger operand, so its sign bit is what matters.
    if (in(0).low.value.getLeast() >= 0 && in(1).low.value.getLeast() >= 0)
      return narrow(exact);
    return fit(exact);
  };
  auto divide = [&](Rounding rounding) {
    return narrow(in(0).divide(in(1), rounding));
  };
  using Result = std::optional<Interval>;
  auto shift = [&](auto apply) -> Result {
    APInt count;
    if (!matchPattern(op->getOperand(1), m_ConstantInt(&count)) ||
        count.uge(width))
      return std::nullopt;
    return apply(Interval::exactly(std::ldexp(1, count.getSExtValue())));
  };

  return TypeSwitch<Operation *, Result>(op)
      .Case<arith::AddIOp, LLVM::AddOp>(
          [&](auto) { return in(0).add(in(1), width, op); })
      .Case<arith::SubIOp, LLVM::SubOp>(
          [&](auto) { return in(0).subtract(in(1), width, op); })
      .Case<arith::MulIOp, LLVM::MulOp>(
          [&](auto) { return fit(in(0) * in(1)); })
      .Case<arith::DivSIOp, LLVM::SDivOp>(
          [&](auto) { return divide(Rounding::TowardZero); })
      .Case([&](arith::FloorDivSIOp) { return divide(Rounding::Down); })
      .Case([&](arith::CeilDivSIOp) { return divide(Rounding::Up); })
      .Case<arith::DivUIOp, LLVM::UDivOp>([&](auto) {
        return fitUnsigned(bits(0).divide(bits(1), Rounding::Down));
      })
      .Case([&](arith::CeilDivUIOp) {
        return fitUnsigned(bits(0).divide(bits(1), Rounding::Up));
      })
      .Case<arith::RemSIOp, LLVM::SRemOp>(
          [&](auto) { return narrow(in(0).remainder(in(1))); })
      .Case<arith::RemUIOp, LLVM::URemOp>(
          [&](auto) { return fitUnsigned(bits(0).remainder(bits(1))); })
      .Case<arith::MinSIOp, LLVM::SMinOp>(
          [&](auto) { return in(0).min(in(1)); })
      .Case<arith::MaxSIOp, LLVM::SMaxOp>([&](auto) {
        Value x = matchAbs(op);
        return x ? fit(get(x).abs()) : in(0).max(in(1));
      })
      .Case<arith::MinUIOp, LLVM::UMinOp>(
          [&](auto) { return fitUnsigned(bits(0).min(bits(1))); })
      .Case<arith::MaxUIOp, LLVM::UMaxOp>(
          [&](auto) { return fitUnsigned(bits(0).max(bits(1))); })
      .Case<math::AbsIOp, LLVM::AbsOp>([&](auto) { return fit(in(0).abs()); })
      .Case<arith::AndIOp, LLVM::AndOp>(
          [&](auto) { return fitUnsigned({{0}, bits(0).min(bits(1)).high}); })
      .Case<arith::ShLIOp, LLVM::ShlOp>([&](auto) {
        return shift([&](const Interval &scale) { return fit(in(0) * scale); });
      })
      .Case<arith::ShRSIOp, LLVM::AShrOp>([&](auto) {
        return shift([&](const Interval &scale) {
          return narrow(in(0).divide(scale, Rounding::Down));
        });
      })
      .Case<arith::ShRUIOp, LLVM::LShrOp>([&](auto) {
        return shift([&](const Interval &scale) {
          return fitUnsigned(bits(0).divide(scale, Rounding::Down));
        });
      })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp, LLVM::SExtOp,
            LLVM::TruncOp>([&](auto) {
        return width >= getWidth(op->getOperand(0)) ? in(0) : fit(in(0));
      })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp, LLVM::ZExtOp>([&](auto) {
        return width == getWidth(op->getOperand(0)) ? in(0) : fit(bits(0));
      })
      .Case<arith::SelectOp, LLVM::SelectOp>([&](auto) {
        if (Result remainder = computeFlooredRemainder(op))
          return *remainder;
        return computeSelect(op->getOperand(0), op->getOperand(1),
                             op->getOperand(2));
      })
      .Case<memref::DimOp, tensor::DimOp>([&](auto dim) -> Result {
        if (std::optional<int64_t> axis = dim.getConstantIndex())
          return getExtent(dim.getSource(), *axis);
        return std::nullopt;
      })
      .Default(std::nullopt);
}

Interval Bounds::computeByInterface(Value value) {
  auto op = value.getDefiningOp<InferIntRangeInterface>();
  if (!op || !llvm::all_of(op->getOperands(), isInteger))
    return getUnknown(value);
  SmallVector<ConstantIntRanges> operands;
  for (Value operand : op->getOperands()) {
    unsigned width = getWidth(operand);
    auto toInteger = [&](double end) {
      return APInt(64, end >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(end),
                   /*isSigned=*/true)
          .truncSSat(width);
    };
    Interval range = get(operand);
    operands.push_back(
        ConstantIntRanges::fromSigned(toInteger(range.low.value.getLeast()),
                                      toInteger(range.high.value.getMost())));
  }
  Interval result = getUnknown(value);
  op.inferResultRanges(operands, [&](Value of, const ConstantIntRanges &range) {
    // An end that is larger than this is most likely the limit of some type.
    constexpr double Telling = 0x1p24;
    if (of != value)
      return;
    if (Bound low = getConstant(range.smin()).low;
        low.value.getLeast() >= -Telling)
      result.low = low;
    result.high.value = getConstant(range.smax()).high.value;
    if (result.high.value.getMost() <= Telling)
      result.high.blame = {};
  });
  return result;
}

Interval Bounds::getExtent(Value array, int64_t axis) {
  // An array that is made in the size of another adds nothing new, so a loop
  // that does so is no cycle.
  SetVector<std::pair<Value, int64_t>> alike;
  alike.insert({array, axis});
  std::optional<Interval> joined;
  auto add = [&](const Interval &one) {
    joined = joined ? joined->join(one) : one;
  };
  const Interval any{{0}, Interval::ofType(64, {array}).high};
  for (size_t next = 0; next < alike.size(); ++next) {
    auto [value, along] = alike[next];
    auto type = cast<ShapedType>(value.getType());
    if (!type.hasRank() || along < 0 || along >= type.getRank())
      return any;
    Operation *op = value.getDefiningOp();
    if (!type.isDynamicDim(along)) {
      add(getConstant(APInt(64, type.getDimSize(along))));
    } else if (isOnHost(value)) {
      Val number = emitter->index(along);
      add(readOnHost(isa<TensorType>(type)
                         ? emitter->make<tensor::DimOp>(value, number)
                         : emitter->make<memref::DimOp>(value, number),
                     any));
    } else if (isa_and_present<memref::AllocOp, memref::AllocaOp,
                               tensor::EmptyOp>(op)) {
      Value size = op->getOperand(type.getDynamicDimIndex(along));
      auto dim = strip(size).getDefiningOp<ShapedDimOpInterface>();
      std::optional<int64_t> from =
          dim ? getConstantIntValue(dim.getDimension()) : std::nullopt;
      if (from && !isOnHost(dim->getResult(0)))
        alike.insert({dim.getShapedValue(), *from});
      else
        add(get(size).max(Interval::exactly(0)));
    } else if (isa_and_present<memref::CastOp, tensor::CastOp, arith::SelectOp>(
                   op)) {
      for (Value operand : op->getOperands().take_back(2))
        alike.insert({operand, along});
    } else if (auto sources = findSources(value)) {
      for (OpOperand *source : *sources)
        alike.insert({source->get(), along});
    } else {
      return any;
    }
  }
  return joined.value_or(any);
}
