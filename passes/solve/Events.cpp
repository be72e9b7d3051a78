//===- Events.cpp - Running the handlers of a solve -----------------------===//

#include "passes/solve/Events.h"

using namespace mlir;

namespace ingot::ode {

/// Roots that are no more than this many resolutions apart are a tie.
constexpr int TieWidth = 4;

Events::Events(Locals &locals, Model &model, SolveOp op, Position &now,
               Ending &ending, Val direction, Recorder *log)
    : locals(locals), e(locals.getEmitter()), model(model), op(op), now(now),
      ending(ending), direction(direction), log(log),
      count(e.integer(e.getI32Type(), 0)) {
  locals.add({&count});
  for (AtOp clause : op.getClauses().getOps<AtOp>())
    timetables[clause] = std::make_unique<Timetable>(
        locals, op, clause.getTimes(), direction, /*visitsAll=*/false);
}

bool Events::watchesStates() const {
  return SolveOp(op).getClause<WhenOp>() ||
         SolveOp(op).getClause<AfterStepOp>();
}

void Events::forEachClause(function_ref<void(Operation &, size_t)> visit) {
  size_t id = 0;
  for (Operation &clause : op.getClauses().getOps()) {
    visit(clause, id);
    if (isa<WhenOp, AfterStepOp, AtOp>(clause) &&
        !clause.getRegions().back().empty())
      ++id;
  }
}

void Events::handle(size_t id, Region &handler, ArrayRef<Val> extra) {
  if (log) {
    auto clause = op.getClause<LogOp>();
    Val slot = count.to(e.getIndexType());
    locals.ifThen(slot < e(clause.getLimit()), [&] {
      log->put(slot, e.boolean(true), e.boolean(true),
               join({e.real(model.getReal(), static_cast<double>(id))},
                    model.evaluate(clause.getValues(), now.time, now.states,
                                   {e.index(static_cast<int64_t>(id)),
                                    extra.empty() ? e.index(0) : extra[0]})));
    });
  }
  count = minimum(count, INT32_MAX - 1) + 1;
  ending.endIf(model.handle(handler, now.time, now.states, extra),
               Status::Stopped);
}

void Events::fireTimed(size_t id, AtOp clause) {
  Timetable &table = *timetables.find(clause)->second;
  locals.whileLoop([&] { return ending.isRunning() & table.isDueBy(now.time); },
                   [&] {
                     if (!clause.getHandler().empty())
                       handle(id, clause.getHandler(), table.getSlot());
                     table.advance();
                   });
}

void Events::fireAtStart() {
  forEachClause([&](Operation &clause, size_t id) {
    if (auto timed = dyn_cast<AtOp>(clause))
      fireTimed(id, timed);
  });
}

void Events::startWatching() {
  auto clauses = op.getClauses().getOps<WhenOp>();
  levels.assign(llvm::range_size(clauses), e.real(model.getReal(), 0));
  for (auto [clause, level] : llvm::zip_equal(clauses, levels))
    crossings.emplace_back(locals, model, clause, level, now);
  locals.add({&levels});
}

Val Events::findTarget(Val end) const {
  for (const auto &[clause, table] : timetables)
    end = select(table->isDueBy(end), table->getTime(), end);
  return end;
}

Val Events::allowForRounding(Val time) const {
  double epsilon = 0;
  for (Operation &clause : SolveOp(op).getClauses().getOps())
    if (isa<AtOp, SaveOp>(clause) && !clause.getRegion(0).empty())
      epsilon = std::max(
          epsilon, getEpsilon(getElementTypeOrSelf(clause.getOperand(0))));
  return 2 * epsilon * abs(time) * direction + time;
}

Watch Events::getWatch() {
  Watch watch{.memory = levels};
  if (!watchesStates())
    return watch;
  watch.isAlarmed = [this](const Step &step, Vals &memory) {
    Val time = step.getSpan().end;
    Val isAlarmed = e.boolean(false);
    for (auto [crossing, level] : llvm::zip_equal(crossings, memory)) {
      Val start = std::exchange(level, crossing.evaluate(time, step.getEnd()));
      isAlarmed =
          crossing.screen(step, start, level, /*isHasty=*/true) | isAlarmed;
    }
    for (AfterStepOp clause : op.getClauses().getOps<AfterStepOp>())
      isAlarmed =
          model.evaluate(clause.getCondition(), time, step.getEnd())[0] |
          isAlarmed;
    return isAlarmed;
  };
  return watch;
}

void Events::screen(const Step &step, Finding &finding) {
  finding.isSuspect = e.boolean(false);
  for (auto [crossing, start] : llvm::zip_equal(crossings, levels)) {
    Val end = crossing.evaluate(step.getSpan().end, step.getEnd());
    finding.levels.push_back(end);
    finding.suspicions.push_back(
        crossing.screen(step, start, end, /*isHasty=*/false));
    finding.isSuspect = finding.suspicions.back() | finding.isSuspect;
    crossing.forgetRoot();
    Crossing::Root &root = crossing.root;
    locals.add({&root.fraction, &root.pilesUp, &root.side, &root.quantum});
  }
  locals.add({&finding.levels});
}

Val Events::search(const Interpolant &path, Finding &finding) {
  Val first = e.real(model.getReal(), 1);
  for (auto [number, crossing] : llvm::enumerate(crossings)) {
    locals.ifThen(finding.suspicions[number],
                  [&] { crossing.search(path, finding.levels[number]); });
    first = lesser(crossing.getFraction(), first);
  }
  return first;
}

Val Events::fire(const Span &span, Val fraction, Finding &finding) {
  Val hasRoot = e.boolean(false);
  for (Crossing &crossing : crossings)
    hasRoot = (crossing.getFraction() <= 1) | hasRoot;
  fired.assign(crossings.size(), e.boolean(false));
  locals.add({&fired});
  locals.ifElse(
      hasRoot,
      [&] {
        Val latest = lesser(TieWidth * span.getResolution() + fraction, 1);
        for (auto [crossing, isDue, level] :
             llvm::zip_equal(crossings, fired, finding.levels)) {
          isDue = crossing.getFraction() <= latest;
          level = crossing.evaluate(now.time, now.states);
          ending.endIf(isDue & crossing.pilesUp(), Status::StepTooSmall);
        }
      },
      [&] { levels = finding.levels; });

  Val countBefore = count;
  size_t number = 0;
  forEachClause([&](Operation &clause, size_t id) {
    if (auto timed = dyn_cast<AtOp>(clause))
      fireTimed(id, timed);
    else if (auto when = dyn_cast<WhenOp>(clause))
      locals.ifThen(fired[number++] & ending.isRunning(),
                    [&] { handle(id, when.getHandler()); });
    else if (auto after = dyn_cast<AfterStepOp>(clause))
      locals.ifThen(
          model.evaluate(after.getCondition(), now.time, now.states)[0] &
              ending.isRunning(),
          [&] { handle(id, after.getHandler()); });
  });
  if (count.get() == countBefore.get())
    return hasRoot;
  return hasRoot | notEqual(count, countBefore) | equal(count, INT32_MAX);
}

void Events::resume(const Span &span, Val fraction, const Finding &finding) {
  for (auto [number, crossing] : llvm::enumerate(crossings))
    crossing.resume(span, fraction, fired[number], finding.levels[number]);
}

void Events::finish() {
  if (!log)
    return;
  Val limit = e(op.getClause<LogOp>().getLimit());
  Val slot = count.to(e.getIndexType());
  Locals::Scope scope(locals, {&slot});
  locals.whileLoop([&] { return slot < limit; },
                   [&] {
                     log->putUnreached(slot, e.boolean(true));
                     slot = slot + 1;
                   });
}

} // namespace ingot::ode
