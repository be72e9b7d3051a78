//===- Deal.h - Each thread's part of a task ------------------------------===//

#ifndef INGOT_PASSES_CROWD_DEAL_H
#define INGOT_PASSES_CROWD_DEAL_H

#include "passes/crowd/Gang.h"
#include "passes/crowd/Tasks.h"

namespace ingot::crowd {

/// How many points a thread starts at once if it takes them in a loop.
inline constexpr int64_t PointsAtOnce = 4;

/// Gives the body of `task` two more arguments, for `deal` to set: the number
/// of the point, and how many its thread has taken before, if that is constant.
void addTurnArguments(const Task &task);

/// Replaces `task` with each thread's part of it.
void deal(const Task &task, Gang &gang);

} // namespace ingot::crowd

#endif // INGOT_PASSES_CROWD_DEAL_H
