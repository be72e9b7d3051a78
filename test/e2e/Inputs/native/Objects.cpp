// Calls kernels that were compiled ahead of time, with only the runtime.

#include "centre.h"
#include "descend.h"
#include "pick.h"
#include "relax.h"
#include "sim_pick.h"

#include <ingot/ingot.hpp>

#include <cmath>
#include <iostream>
#include <numeric>
#include <source_location>

static void
require(bool holds,
        std::source_location place = std::source_location::current()) {
  if (!holds)
    throw std::runtime_error("line " + std::to_string(place.line()));
}

static void requireError(std::string_view wanted, auto body) {
  try {
    body();
  } catch (const ingot::Error &error) {
    if (std::string_view(error.what()).find(wanted) == std::string::npos)
      throw;
    return;
  }
  throw std::runtime_error("no error: " + std::string(wanted));
}

static void useOwnWorkspace(const ingot::Device &device) {
  constexpr int Rows = 300, Columns = 1000, Count = Rows * Columns;
  std::vector<double> values(Count);
  std::iota(values.begin(), values.end(), 0);
  ingot::Kernel centre = ingot::load(centre_object, device);
  ingot::Array x = device.upload(values, {Rows, Columns});
  ingot::Array y = device.allocate<double>({Rows, Columns});

  size_t bytes = centre.workspace_size(x, y);
  require(bytes > 0);
  ingot::Array room = device.allocate<uint8_t>({bytes + 1});
  auto *memory = static_cast<char *>(room.layout().data);
  uint64_t allocations = device.counter(INGOT_COUNTER_ALLOCATIONS);
  centre.with_workspace(memory, bytes)(x, y, ingot::arg("double", 6));
  require(device.counter(INGOT_COUNTER_ALLOCATIONS) == allocations);
  require(std::abs(y.to_vector<double>()[7] -
                   3 * std::sin(7 - (Count - 1) / 2.0)) < 1e-9);

  requireError("but was given",
               [&] { centre.with_workspace(memory, bytes - 1)(x, y); });
  requireError("not aligned",
               [&] { centre.with_workspace(memory + 1, bytes)(x, y); });
  requireError("overlaps the workspace",
               [&] { centre.with_workspace(y.layout().data, bytes)(x, y); });
  requireError("needs a value for 'x' and 'y'", [&] { centre(); });
  requireError("must be", [&] { centre(device.upload(values), y); });
}

static void useTypedViews(const ingot::Device &device) {
  ingot::Array u = device.upload(std::vector<float>{1, 2, 3, 4}, {2, 2});
  ingot::Sparse g = device.upload_csr({2, 2}, std::vector{0, 1, 1},
                                      std::vector{1}, std::vector{10.F});
  const ingot_layout &parts = g.layout();
  ingot_array *weights = nullptr, *gradient = nullptr;
  require(
      !descend_view_U(static_cast<float *>(u.layout().data), 2, 2, &weights));
  require(!descend_view_G(static_cast<float *>(parts.data), 2, 2, 1,
                          static_cast<int32_t *>(parts.major),
                          static_cast<int32_t *>(parts.minor), &gradient));
  ingot::Kernel descend = ingot::load(descend_object, device);
  require(!descend_call(descend.get(), weights, gradient, 0.5, nullptr));
  require(u.to_vector<float>() == std::vector<float>{1, -3, 3, 4});
  ingot_array_release(weights);
  ingot_array_release(gradient);
}

int main(int argc, char **argv) try {
  ingot::Device device(argv[argc - 1]);
  useOwnWorkspace(device);
  useTypedViews(device);

  requireError("index 5 is out of range", [&] {
    ingot::load(pick_object, device)(device.upload(std::vector{1.F, 2.F}),
                                     device.upload(std::vector<int64_t>{0, 5}),
                                     ingot::Array());
    device.wait();
  });

  ingot::Kernel relax = ingot::load(relax_object, device);
  ingot::Array total;
  relax(100, total);
  require(std::abs(total.to_vector<double>()[0] - 100 * std::exp(-1)) < 1e-4);
  requireError("compiled for 100, not 99", [&] { relax(99, total); });

  if (device.name() != "sim")
    requireError("it was compiled for sim",
                 [&] { ingot::load(sim_pick_object, device); });
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
