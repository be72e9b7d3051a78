// Runs three examples: compiled now if EXAMPLES names their folder.

#include <ingot/ingot.hpp>

#include <iostream>

#ifdef EXAMPLES
#define KERNEL(file, name, object)                                             \
  ingot::compile_file(EXAMPLES "/" file, device)[name]
#else
#include "adam.h"
#include "descend.h"
#include "lorenz_sweep.h"
#define KERNEL(file, name, object) ingot::load(object, device)
#endif

int main() {
  ingot::Device device("cpu");
  auto pair = [&](double value) {
    return device.upload(std::vector(2, value));
  };
  ingot::Array w = pair(1), z;
  KERNEL("adam.ing", "adam", adam_object)(w, pair(0), pair(0), pair(5), 1);
  ingot::Array u = device.upload(std::vector(4, 1.0), {2, 2});
  KERNEL("descend.ing", "descend", descend_object)(
      u, device.upload_csc({2, 2}, std::vector{0, 1, 1}, std::vector{0},
                           std::vector{5.0}));
  KERNEL("lorenz.ing", "sweep", lorenz_sweep_object)(pair(21), z,
                                                     ingot::Array());
  for (const ingot::Array &result : {w, u, z})
    std::cout << result.to_vector<double>()[0] << '\n';
}
