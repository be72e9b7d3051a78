// Prints where twice.ing ran, its launches and its result.

#include <ingot/ingot.hpp>

#include <iostream>

int main(int argc, char **argv) try {
  ingot::Device device(argv[argc - 1]);
  ingot::Array y;
  ingot::compile_file(argv[1], device)["twice"](
      device.upload(std::vector<float>{1, 2, 3}), y);
  std::cout << device.name() << ' ' << device.counter(INGOT_COUNTER_LAUNCHES)
            << ' ' << y.to_vector<float>()[2] << '\n';
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
